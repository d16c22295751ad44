//! Classes. Fields, private methods and static blocks are gathered into two initializer functions,
//! one for instances and one for the class, which are compiled along with the code around them.

use super::literal::MemberHead;
use super::{FunctionState, List, Parser};
use crate::ast::*;
use crate::scope::{Access, BindingKind, ScopeKind};
use crate::token::Kind;
use crate::{Name, Parsed, Span, raise_syntax_error};
use std::mem::{replace, swap};

struct Initializer<'a> {
    state: FunctionState,
    /// Installed before any field.
    methods: List<'a, Stmt<'a>>,
    /// The statements that run the extra initializers of method decorators.
    added: List<'a, Stmt<'a>>,
    fields: List<'a, Stmt<'a>>,
}

struct ClassBody<'a> {
    derived: bool,
    constructor: Option<FunctionId>,
    members: List<'a, ClassMember<'a>>,
    decorated: List<'a, Decorated<'a>>,
    /// For instances, then for the class.
    initializers: [Initializer<'a>; 2],
}

impl<'a> Parser<'a, '_, '_> {
    /// After `export default`, `is_declaration` is `None`: the class is one if it has a name.
    pub(super) fn parse_class(&mut self, is_declaration: Option<bool>) -> Parsed<&'a Class<'a>> {
        self.check_stack()?;
        let start = self.get_position();
        let decorators = self.parse_decorators()?;
        self.parse_class_after_decorators(decorators, start, is_declaration)
    }

    pub(super) fn parse_class_after_decorators(
        &mut self,
        decorators: &'a [Expr<'a>],
        start: u32,
        is_declaration: Option<bool>,
    ) -> Parsed<&'a Class<'a>> {
        let was_strict = replace(&mut self.function.context_flags.strict, true);
        self.expect_keyword(Name::CLASS)?;
        let is_named =
            is_declaration == Some(true) || !(self.is_at(Kind::LeftBrace) || self.is_at_keyword(Name::EXTENDS));
        let name_start = self.get_position();
        let is_declaration = is_declaration.unwrap_or(is_named);
        let name = if is_named { Some(self.parse_binding_identifier()?) } else { None };
        if let (Some(name), true) = (name, is_declaration) {
            self.declare_binding(name, BindingKind::Let, name_start)?;
        }
        let scope = self.enter_scope(ScopeKind::Block);
        let outer_cover = self.cover_error.take();
        let heritage = if self.eat_keyword(Name::EXTENDS)? { Some(self.parse_left_hand_side()?) } else { None };
        self.raise_cover_error(outer_cover)?;

        let body_scope = self.enter_scope(ScopeKind::Block);
        let initializers = [(); 2].map(|()| {
            let state = self.create_inner_state(Signature::from_kind(FunctionKind::Initializer));
            Initializer { state, methods: self.new_list(), added: self.new_list(), fields: self.new_list() }
        });
        let mut body = ClassBody {
            derived: heritage.is_some(),
            constructor: None,
            members: self.new_list(),
            decorated: self.new_list(),
            initializers,
        };
        self.expect(Kind::LeftBrace)?;
        while !self.is_at(Kind::RightBrace) {
            if !self.eat(Kind::Semicolon)? {
                self.with_in(true, |parser| parser.parse_class_member(&mut body))?;
            }
        }
        let span = Span { start, end: self.get_token().end };
        let [instance_initializer, static_initializer] = body.initializers.map(|i| self.finish_initializer(i, span));
        self.function.scope = self.function.scopes[scope].parent.expect("a class scope has a parent");
        self.function.context_flags.strict = was_strict;
        self.advance()?;

        if let Some(name) = name {
            self.function.scopes[scope].add_binding(name, BindingKind::Const).initialized_at = span.end;
            if is_declaration {
                self.mark_initialized(&self.create_node(name_start, ExprKind::Variable(name)), false);
            }
        }
        let constructor = body.constructor;
        let members = body.members.into_bump_slice();
        Ok(self.alloc(Class {
            name,
            span,
            scope,
            body_scope,
            heritage,
            constructor,
            members,
            instance_initializer,
            static_initializer,
            decorators,
            decorated: body.decorated.into_bump_slice(),
        }))
    }

    fn finish_initializer(&mut self, initializer: Initializer<'a>, span: Span) -> Option<usize> {
        let Initializer { state, mut methods, added, fields } = initializer;
        methods.extend(added.into_iter().chain(fields));
        if methods.is_empty() {
            return None;
        }
        let outer = replace(&mut self.function, state);
        self.add_reference(Name::THIS, span.start, Access::Read);
        let function = self.finish_function(span, span.start, &[], methods.into_bump_slice());
        self.function = outer;
        self.capture_free_names(&function.info);
        self.initializers.push(function);
        Some(self.initializers.len() - 1)
    }

    /// Runs `parse` as a part of an initializer.
    fn with_initializer_state<T>(
        &mut self,
        initializer: &mut Initializer<'a>,
        parse: impl FnOnce(&mut Self) -> T,
    ) -> T {
        swap(&mut self.function, &mut initializer.state);
        let result = parse(self);
        swap(&mut self.function, &mut initializer.state);
        result
    }

    /// Declares an internal name, through which a member passes a value to its initializer.
    fn create_internal_name(&mut self, initializer: &mut Initializer<'a>, prefix: &str) -> Name {
        let position = self.get_position();
        let count = self.function.scopes[self.function.scope].bindings.len();
        let name = self.shared.lexer.names.intern(format!("{prefix}%{position}.{count}").as_bytes());
        self.function.scopes[self.function.scope].add_binding(name, BindingKind::Internal);
        self.with_initializer_state(initializer, |parser| parser.add_reference(name, position, Access::Read));
        name
    }

    /// Declares the variable that holds one of a private element's functions, which decorators may replace.
    fn declare_private_function(
        &mut self,
        initializer: &mut Initializer<'a>,
        name: Name,
        kind: MethodKind,
        is_decorated: bool,
    ) -> Name {
        let variable = self.create_internal_name(initializer, "");
        let position = self.get_position();
        initializer.methods.push(Stmt { kind: StmtKind::PrivateMethod { name, kind, variable }, position });
        if is_decorated {
            self.add_reference(variable, position, Access::Write);
        }
        variable
    }

    fn parse_class_member(&mut self, body: &mut ClassBody<'a>) -> Parsed<()> {
        let position = self.get_position();
        let decorators = self.parse_decorators()?;
        let is_static = self.eat_modifier(Name::STATIC)?;
        if is_static && decorators.is_empty() && self.is_at(Kind::LeftBrace) {
            let initializer = &mut body.initializers[1];
            let signature = Signature::from_kind(FunctionKind::StaticBlock);
            let block = self
                .with_initializer_state(initializer, |parser| parser.parse_inner_function(signature, position, None))?;
            initializer.fields.push(Stmt { kind: StmtKind::StaticBlock(block), position });
            return Ok(());
        }
        let is_accessor = self.eat_modifier(Name::ACCESSOR)?;
        let head = self.parse_member_head(true)?;
        let is_method = head.has_modifier() || self.is_at(Kind::LeftParen);
        match head.key {
            Key::Text(b"prototype") if is_static => {
                return raise_syntax_error(position, "Classes may not have a static property named 'prototype'");
            }
            Key::Text(b"constructor") if !is_static && (is_accessor || !decorators.is_empty()) => {
                return raise_syntax_error(position, "A class constructor takes no decorators");
            }
            Key::Text(b"constructor") if is_method && !is_static => return self.parse_constructor(body, &head),
            Key::Text(b"constructor") if is_method => {}
            Key::Text(b"constructor") | Key::Private(Name::PRIVATE_CONSTRUCTOR) => {
                return raise_syntax_error(position, "Classes may not have a field named 'constructor'");
            }
            Key::Private(name) => self.declare_private(body, name, &head, is_static)?,
            _ => {}
        }
        let kind = match () {
            () if is_accessor && is_method => return self.raise_unexpected_token(),
            () if is_accessor => ElementKind::Accessor,
            () if is_method => ElementKind::ALL[head.kind as usize],
            () => ElementKind::Field,
        };
        let initializer = &mut body.initializers[usize::from(is_static)];
        let mut key = head.key;
        let state = (!decorators.is_empty()).then(|| self.create_internal_name(initializer, ""));
        body.members.extend(state.map(|state| ClassMember::Decorators(decorators, state)));
        if let (Key::Computed(computed), true) = (key, !is_method || state.is_some()) {
            let variable = self.create_internal_name(initializer, "");
            body.members.push(ClassMember::FieldKey { key: computed, variable });
            key = Key::Computed(self.alloc(self.create_node(position, ExprKind::Variable(variable))));
        }
        let mut element = Decorated { kind, key, is_static, state: Name::UNDEFINED, functions: &[] };
        if is_method {
            self.parse_method(body, &mut element, &head, state.is_some())?
        } else {
            self.parse_field(body, &mut element, state, position)?
        }
        if let Some(state) = state {
            let initializer = &mut body.initializers[usize::from(is_static)];
            let list = if is_method { &mut initializer.added } else { &mut initializer.fields };
            list.push(Stmt { kind: StmtKind::AddedInitializers(state), position });
            body.decorated.push(Decorated { state, ..element });
        }
        Ok(())
    }

    fn parse_method(
        &mut self,
        body: &mut ClassBody<'a>,
        element: &mut Decorated<'a>,
        head: &MemberHead<'a>,
        is_decorated: bool,
    ) -> Parsed<()> {
        let Decorated { key, is_static, .. } = *element;
        let kind = head.kind;
        let function = self.parse_inner_function(head.signature, head.start, None)?;
        body.members.push(if let Key::Private(name) = key {
            let variable =
                self.declare_private_function(&mut body.initializers[usize::from(is_static)], name, kind, is_decorated);
            element.functions = self.alloc([variable]);
            ClassMember::PrivateMethod { name, kind, function, is_static, variable }
        } else {
            ClassMember::Method { key, kind, function, is_static }
        });
        Ok(())
    }

    /// A field, or an auto-accessor and the private field behind it.
    fn parse_field(
        &mut self,
        body: &mut ClassBody<'a>,
        element: &mut Decorated<'a>,
        state: Option<Name>,
        position: u32,
    ) -> Parsed<()> {
        let Decorated { mut key, is_static, .. } = *element;
        let initializer = &mut body.initializers[usize::from(is_static)];
        if element.kind == ElementKind::Accessor {
            let storage = self.create_internal_name(initializer, "#");
            let mut variables = None;
            if let Key::Private(name) = key {
                let arena = self.arena;
                let halves = [MethodKind::Getter, MethodKind::Setter];
                element.functions = arena.alloc(*variables.insert(
                    halves.map(|kind| self.declare_private_function(initializer, name, kind, state.is_some())),
                ));
            }
            body.members.push(ClassMember::AutoAccessor { key, storage, is_static, variables });
            key = Key::Private(storage);
        }
        let value = if self.eat(Kind::Assign)? {
            Some(self.with_initializer_state(initializer, Self::parse_assignment)?)
        } else {
            None
        };
        let value = value.map(|value| self.alloc(value));
        let value =
            state.map(|state| self.alloc(self.create_node(position, ExprKind::Decorated(state, value)))).or(value);
        initializer.fields.push(Stmt { kind: StmtKind::Field(self.alloc(key), value), position });
        self.expect_semicolon()
    }

    fn parse_constructor(&mut self, body: &mut ClassBody<'a>, head: &MemberHead<'a>) -> Parsed<()> {
        if head.has_modifier() {
            return raise_syntax_error(head.start, "Class constructor may not be an accessor, a generator or async");
        }
        let kind = if body.derived { FunctionKind::DerivedConstructor } else { FunctionKind::BaseConstructor };
        match body.constructor.replace(self.parse_inner_function(Signature::from_kind(kind), head.start, None)?) {
            Some(_) => raise_syntax_error(head.start, "A class may only have one constructor"),
            None => Ok(()),
        }
    }

    fn declare_private(
        &mut self,
        body: &mut ClassBody<'a>,
        name: Name,
        head: &MemberHead,
        is_static: bool,
    ) -> Parsed<()> {
        self.with_initializer_state(&mut body.initializers[usize::from(is_static)], |parser| {
            parser.add_reference(name, head.start, Access::Read)
        });
        if head.kind != MethodKind::Method && self.function.scopes[self.function.scope].find_index(name).is_some() {
            // A getter and a setter may share a name.
            let mut earlier = body.members.iter().filter_map(|member| match *member {
                ClassMember::PrivateMethod { name: other, kind, is_static, .. } if other == name => {
                    Some((kind, is_static))
                }
                _ => None,
            });
            let completes = |(kind, other)| kind != MethodKind::Method && kind != head.kind && other == is_static;
            if earlier.next().is_some_and(completes) && earlier.next().is_none() {
                return Ok(());
            }
        }
        self.declare_binding(name, BindingKind::Internal, head.start)
    }
}

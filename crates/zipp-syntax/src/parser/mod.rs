//! The recursive-descent parser: its state, its entry points and its view of tokens.

mod class;
mod declare;
mod decorator;
mod expression;
mod function;
mod literal;
mod module;
mod pattern;
mod statement;

use crate::ast::*;
use crate::lexer::Lexer;
use crate::module::ModuleRecord;
use crate::scope::{BODY, BindingKind, PARAMETERS, ScopeId, Scopes};
use crate::token::{Kind, Token};
use crate::{Arena, Name, Parsed, Source, Span, raise_limit_error, raise_syntax_error};
use std::rc::Rc;

type List<'a, T> = bumpalo::collections::Vec<'a, T>;

/// The syntax that the enclosing code allows in a function or an `eval`.
#[derive(Clone, Copy, Default, Debug)]
pub struct ContextFlags {
    pub strict: bool,
    pub new_target: bool,
    pub super_property: bool,
    pub super_call: bool,
    pub forbids_arguments: bool,
}

impl ContextFlags {
    /// Returns the initial flags of a function of `kind` that is nested in this context.
    pub fn for_function(self, kind: FunctionKind) -> ContextFlags {
        use FunctionKind::*;
        let own = ContextFlags {
            strict: self.strict,
            new_target: true,
            super_property: kind != Plain,
            super_call: kind == DerivedConstructor,
            forbids_arguments: matches!(kind, Initializer | StaticBlock),
        };
        if kind.inherits_this() { self } else { own }
    }
}

#[derive(Clone, Copy)]
pub enum Goal<'g> {
    Script,
    /// A module, which also produces a [`ModuleRecord`].
    Module,
    Eval(ContextFlags),
    /// The body of a function with these parameters, as a CommonJS module is.
    FunctionBody(&'g [&'g str]),
    /// A whole function, as `new Function` writes it. Its parameter list must end at this position.
    DynamicFunction(u32),
}

/// Checks a regular expression's pattern and flags, and returns the error message.
pub type RegExpChecker = fn(&[u8], &[u8]) -> Result<(), String>;

#[derive(Clone, Copy)]
pub struct ParseOptions {
    /// The lowest address that the machine stack may reach.
    pub stack_limit: usize,
    pub check_regexp: RegExpChecker,
}

/// State that the parsers of nested functions share.
struct Shared<'s> {
    lexer: Lexer<'s>,
    options: ParseOptions,
    /// The start positions of known arrow functions, so that nested ones are not parsed speculatively again.
    arrow_starts: hashbrown::HashSet<u32>,
    /// The position of the last assignment operator. Any node that starts before it and ends now contains it.
    last_assignment: Option<u32>,
    is_module: bool,
    reads_caller: bool,
    module: ModuleRecord,
}

/// The state of the function being parsed.
struct FunctionState {
    signature: Signature,
    context_flags: ContextFlags,
    /// `await` is not an identifier.
    await_reserved: bool,
    /// An arrow's parameters follow the rule of the code around them.
    await_reserved_in_parameters: bool,
    in_parameters: bool,
    simple_parameters: bool,
    scopes: Scopes,
    scope: ScopeId,
    /// Each label in force, and whether it names a loop.
    labels: Vec<(Name, bool)>,
    loop_depth: u32,
    switch_depth: u32,
    suspensions: u32,
}

impl FunctionState {
    fn reserves_await(&self) -> bool {
        self.await_reserved || (self.in_parameters && self.await_reserved_in_parameters)
    }

    fn new(signature: Signature, context_flags: ContextFlags) -> Self {
        FunctionState {
            signature,
            context_flags,
            await_reserved: signature.is_async || signature.kind == FunctionKind::StaticBlock,
            await_reserved_in_parameters: false,
            in_parameters: false,
            simple_parameters: true,
            scopes: Scopes::for_function(),
            scope: BODY,
            labels: Vec::new(),
            loop_depth: 0,
            switch_depth: 0,
            suspensions: 0,
        }
    }
}

struct Parser<'a, 'p, 's> {
    shared: &'p mut Shared<'s>,
    arena: &'a Arena,
    function: FunctionState,
    inner: Vec<Rc<FunctionInfo>>,
    /// The inner functions that an earlier parse found, which this one skips.
    preparsed: &'p [Rc<FunctionInfo>],
    /// `in` is an operator here.
    allow_in: bool,
    /// A cover grammar error, which is discarded if the object literal is reinterpreted as a pattern.
    cover_error: Option<(u32, &'static str)>,
    /// Class initializers, which own memory outside the arena.
    initializers: Vec<Function<'a>>,
}

/// A parsed function, and the class initializers inside it.
pub struct Program<'a> {
    pub function: Function<'a>,
    pub initializers: Vec<Function<'a>>,
    /// Empty unless the function is a module.
    pub module: ModuleRecord,
}

fn with_parser<'a>(
    arena: &'a Arena,
    source: &'a Source,
    end: usize,
    options: ParseOptions,
    (function, preparsed): (FunctionState, &[Rc<FunctionInfo>]),
    run: impl FnOnce(&mut Parser<'a, '_, '_>) -> Parsed<Function<'a>>,
) -> Parsed<Program<'a>> {
    let mut names = source.names.borrow_mut();
    let mut lexer = Lexer::new(&source.text()[..end], &mut names);
    let is_module = source.is_module.get();
    lexer.html_comments = !is_module;
    let mut shared = Shared {
        lexer,
        options,
        arrow_starts: Default::default(),
        last_assignment: None,
        is_module,
        reads_caller: false,
        module: ModuleRecord::default(),
    };
    let mut parser = Parser::new(&mut shared, arena, function, preparsed);
    let function = run(&mut parser)?;
    let initializers = parser.initializers;
    source.reads_caller.update(|reads| reads || shared.reads_caller);
    Ok(Program { function, initializers, module: shared.module })
}

/// Parses a whole source. Private names that it leaves free are for the caller to check.
pub fn parse<'a>(arena: &'a Arena, source: &'a Source, goal: Goal, options: ParseOptions) -> Parsed<Program<'a>> {
    let Ok(end) = i32::try_from(source.text().len()) else { return raise_limit_error(0, "Source text is too long") };
    let in_function = ContextFlags::default().for_function(FunctionKind::Plain);
    let (kind, context_flags) = match goal {
        Goal::Script => (FunctionKind::Script, ContextFlags::default()),
        Goal::Module => (FunctionKind::Module, ContextFlags { strict: true, ..ContextFlags::default() }),
        Goal::Eval(context_flags) => (FunctionKind::Eval, context_flags),
        Goal::FunctionBody(_) | Goal::DynamicFunction(_) => (FunctionKind::Plain, in_function),
    };
    source.is_module.set(kind == FunctionKind::Module);
    let state =
        FunctionState::new(Signature { is_async: source.is_module.get(), ..Signature::from_kind(kind) }, context_flags);
    with_parser(arena, source, end as usize, options, (state, &[]), |parser| {
        parser.shared.lexer.seek(0)?;
        let span = Span { start: 0, end: end as u32 };
        let mut parameters = parser.new_list();
        match goal {
            Goal::DynamicFunction(parameters_end) => return parser.parse_dynamic_function(parameters_end),
            Goal::FunctionBody(names) => parameters.extend(names.iter().map(|text| {
                let name = parser.shared.lexer.names.intern(text.as_bytes());
                parser.function.scopes[PARAMETERS].add_binding(name, BindingKind::Parameter);
                Expr { kind: ExprKind::Variable(name), span: Span::default(), parenthesized: false, assigns: false }
            })),
            Goal::Module => return parser.parse_module(span),
            Goal::Script | Goal::Eval(_) => {}
        }
        let body = parser.parse_function_statements(Kind::End)?;
        Ok(parser.finish_function(span, 0, parameters.into_bump_slice(), body))
    })
}

/// Parses again a function that an earlier parse checked.
pub fn reparse<'a>(
    arena: &'a Arena,
    source: &'a Source,
    info: &FunctionInfo,
    stack_limit: usize,
) -> Parsed<Program<'a>> {
    let options = ParseOptions { stack_limit, check_regexp: |_, _| Ok(()) };
    let strict = info.strict;
    let context_flags =
        ContextFlags { strict, new_target: true, super_property: true, super_call: true, forbids_arguments: false };
    let state = FunctionState::new(info.signature, context_flags);
    with_parser(arena, source, info.span.end as usize, options, (state, &info.inner), |parser| {
        parser.shared.lexer.seek(info.parameters_start)?;
        if info.signature.kind == FunctionKind::Module {
            parser.parse_module(info.span)
        } else {
            parser.parse_parameters_and_body(info.span.start, None)
        }
    })
}

impl<'a, 'p, 's> Parser<'a, 'p, 's> {
    fn new(
        shared: &'p mut Shared<'s>,
        arena: &'a Arena,
        function: FunctionState,
        preparsed: &'p [Rc<FunctionInfo>],
    ) -> Self {
        let (inner, initializers) = Default::default();
        Parser { shared, arena, function, inner, preparsed, allow_in: true, cover_error: None, initializers }
    }

    fn get_token(&self) -> &Token {
        &self.shared.lexer.token
    }

    fn get_position(&self) -> u32 {
        self.get_token().start
    }

    fn get_span_from(&self, start: u32) -> Span {
        Span { start, end: self.shared.lexer.previous_end }
    }

    fn is_strict(&self) -> bool {
        self.function.context_flags.strict
    }

    fn new_list<T>(&self) -> List<'a, T> {
        List::new_in(self.arena)
    }

    fn alloc<T>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    fn get_name_text(&self, name: Name) -> &'a [u8] {
        self.arena.alloc_slice_copy(self.shared.lexer.names.get_text(name))
    }

    fn check_stack(&self) -> Parsed<()> {
        crate::check_stack(self.shared.options.stack_limit, self.get_position())
    }

    fn advance(&mut self) -> Parsed<()> {
        self.shared.lexer.advance()
    }

    fn peek_token(&mut self) -> Parsed<Token> {
        self.shared.lexer.peek_token()
    }

    fn is_at(&self, kind: Kind) -> bool {
        self.get_token().kind == kind
    }

    fn is_at_keyword(&self, name: Name) -> bool {
        self.get_token().is_keyword(name)
    }

    fn eat(&mut self, kind: Kind) -> Parsed<bool> {
        if self.is_at(kind) { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn eat_keyword(&mut self, name: Name) -> Parsed<bool> {
        if self.is_at_keyword(name) { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn expect(&mut self, kind: Kind) -> Parsed<()> {
        if self.is_at(kind) { self.advance() } else { self.raise_unexpected_token() }
    }

    fn expect_keyword(&mut self, name: Name) -> Parsed<()> {
        if self.is_at_keyword(name) { self.advance() } else { self.raise_unexpected_token() }
    }

    /// After an item of a list: consumes the comma, unless the list ends here with `close`.
    fn expect_separator(&mut self, close: Kind) -> Parsed<()> {
        if self.is_at(close) { Ok(()) } else { self.expect(Kind::Comma) }
    }

    fn is_at_statement_end(&self) -> bool {
        self.get_token().newline_before
            || matches!(self.get_token().kind, Kind::Semicolon | Kind::RightBrace | Kind::End)
    }

    fn expect_semicolon(&mut self) -> Parsed<()> {
        if self.is_at_statement_end() { self.eat(Kind::Semicolon).map(drop) } else { self.raise_unexpected_token() }
    }

    fn raise_error<T>(&self, message: &str) -> Parsed<T> {
        raise_syntax_error(self.get_position(), message)
    }

    #[cold]
    fn raise_unexpected_token<T>(&self) -> Parsed<T> {
        let token = self.get_token();
        let text = String::from_utf8_lossy(&self.shared.lexer.text[token.start as usize..token.end as usize]);
        self.raise_error(&match token.kind {
            Kind::End => "Unexpected end of input".into(),
            Kind::Number | Kind::BigInt => "Unexpected number".into(),
            Kind::String => "Unexpected string".into(),
            Kind::Backtick => "Unexpected template string".into(),
            Kind::Word if !token.name.is_reserved() => format!("Unexpected identifier '{text}'"),
            _ => format!("Unexpected token '{text}'"),
        })
    }

    /// Runs `parse` with `in` allowed or not.
    fn with_in<T>(&mut self, allow: bool, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.allow_in, allow);
        let result = parse(self);
        self.allow_in = outer;
        result
    }
}

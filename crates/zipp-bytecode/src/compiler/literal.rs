//! Arrays, objects, templates and closures.

use super::Compiler;
use super::variable::SlotLayout;
use crate::environment::{Storage, Variable};
use crate::*;
use std::rc::Rc;
use zipp_syntax::ast::{Expr, ExprKind, FunctionId, FunctionInfo, Key, MethodKind, Property};
use zipp_syntax::scope::BindingKind;
use zipp_syntax::{Name, Parsed, Span};

/// The maximum length of an array literal that is built from registers. Longer ones are built by appending.
const MAX_ARRAY_REGISTERS: usize = 32;

/// The source of an anonymous function's `name`.
#[derive(Clone, Copy)]
pub(super) enum NameHint<'h> {
    None,
    Variable(Name),
    Text(MethodKind, &'h [u8]),
    Computed(MethodKind, Reg),
}

impl<'h> NameHint<'h> {
    pub fn from_target(target: &Expr) -> Self {
        match target.kind {
            ExprKind::Variable(name) if !target.parenthesized => NameHint::Variable(name),
            _ => NameHint::None,
        }
    }

    pub fn from_key(kind: MethodKind, key: Key<'h>, computed: Reg) -> Self {
        match (key, kind) {
            (Key::Text(text), _) => NameHint::Text(kind, text),
            (Key::Private(name), MethodKind::Method) => NameHint::Variable(name),
            _ => NameHint::Computed(kind, computed),
        }
    }
}

impl<'a> Compiler<'_, 'a> {
    pub(super) fn compile_array_literal(&mut self, dst: Reg, items: &[Expr<'a>]) -> Parsed<()> {
        if items.len() > 4
            && let Some(constants) = items.iter().map(|item| self.as_constant(item)).collect()
        {
            let list = self.add_constant(Constant::List(constants));
            self.emit_runtime(RuntimeOp::CopyArray, dst, [], list);
            return Ok(());
        }
        let is_plain = |item: &&Expr| !matches!(item.kind, ExprKind::Spread(_) | ExprKind::Hole);
        let (head, tail) = items.split_at(items.iter().take(MAX_ARRAY_REGISTERS).take_while(is_plain).count());
        self.with_temp_scope(|c| c.compile_values(head).map(|registers| c.emit_new_array(dst, registers)))?;
        for item in tail.iter() {
            let (op, value) = match item.kind {
                ExprKind::Spread(iterable) => (RuntimeOp::AppendSpread, iterable),
                _ => (RuntimeOp::Append, item),
            };
            self.with_temp_scope(|c| c.compile_value(value).map(|value| c.emit_runtime_effect(op, [dst, value], 0)))?;
        }
        Ok(())
    }

    fn as_constant(&self, expr: &Expr<'a>) -> Option<Constant> {
        match expr.kind {
            ExprKind::Number(number) => Some(Constant::Number(number)),
            ExprKind::String(text) => Some(Constant::String(text.into())),
            _ => self.as_special(expr).map(Constant::Special),
        }
    }

    /// Evaluates `items` into consecutive registers, and returns their range.
    pub(super) fn compile_values(&mut self, items: &[Expr<'a>]) -> Parsed<RegRange> {
        let registers = self.allocate_temps(items.len());
        for (dst, item) in registers.iter().zip(items) {
            self.compile_expression(dst, item)?;
        }
        Ok(registers)
    }

    pub(super) fn new_object(&mut self, dst: Reg, properties: usize) {
        let feedback_slot = self.add_feedback_slot(FeedbackSlotKind::Allocate, None);
        self.emit(Instr::NewObject { dst, capacity: properties.min(u8::MAX.into()) as u8, site: feedback_slot });
    }

    /// Evaluates `key`, converts it to a property key, and returns its register.
    pub(super) fn compile_key(&mut self, key: Key<'a>) -> Parsed<Reg> {
        let dst = self.allocate_temp();
        match key {
            Key::Text(text) => self.load_constant(dst, Constant::String(text.into())),
            Key::Private(name) => self.emit_load_variable(dst, self.resolve_variable(name, 0)),
            Key::Computed(expr) => {
                self.compile_expression(dst, expr)?;
                self.emit_if(Predicate::Object, true, dst, |c| {
                    c.emit_runtime(RuntimeOp::ToPropertyKey, dst, [dst, dst], 0)
                });
            }
        }
        Ok(dst)
    }

    /// Emits the definition of a data property or field. `compile` stores the value in the register that it receives.
    pub(super) fn emit_define_property(
        &mut self,
        object: Reg,
        key: Key<'a>,
        compile: impl FnOnce(&mut Self, Reg, NameHint) -> Parsed<()>,
    ) -> Parsed<()> {
        let computed = if let Key::Text(_) = key { Reg::NONE } else { self.compile_key(key)? };
        let src = self.allocate_temp();
        compile(self, src, NameHint::from_key(MethodKind::Method, key, computed))?;
        match key {
            Key::Text(text) => {
                let key = self.add_string_constant(text);
                self.set_named(FeedbackSlotKind::Define, object, key, src);
            }
            Key::Computed(_) => self.set_keyed(FeedbackSlotKind::Define, object, computed, src),
            Key::Private(_) => self.set_keyed(FeedbackSlotKind::DefinePrivate, object, computed, src),
        }
        Ok(())
    }

    pub(super) fn define_method(
        &mut self,
        object: Reg,
        key: Key<'a>,
        kind: MethodKind,
        id: FunctionId,
        flags: u32,
    ) -> Parsed<()> {
        let computed = self.compile_key(key)?;
        let function = self.allocate_temp();
        self.compile_closure(function, id, NameHint::from_key(kind, key, computed), object);
        self.emit_runtime_effect(RuntimeOp::DefineMethod, [object, computed, function], kind as u32 | flags);
        Ok(())
    }

    pub(super) fn compile_object_literal(&mut self, dst: Reg, properties: &[Property<'a>]) -> Parsed<()> {
        let spreads = properties.iter().filter(|property| matches!(property, Property::Spread(_))).count();
        let properties = if let [Property::Spread(first), rest @ ..] = properties {
            self.with_temp_scope(|c| {
                c.compile_value(first)
                    .map(|source| c.emit_runtime(RuntimeOp::SpreadObject, dst, [source], properties.len() as u32))
            })?;
            rest
        } else {
            self.new_object(dst, properties.len() + 5 * spreads.min(2));
            properties
        };
        for property in properties.iter() {
            self.with_temp_scope(|c| match *property {
                Property::Value(key, value) => {
                    c.emit_define_property(dst, key, |c, src, hint| c.compile_named_expression(src, &value, hint))
                }
                Property::Method(key, MethodKind::Method, id) => c.emit_define_property(dst, key, |c, src, hint| {
                    c.compile_closure(src, id, hint, dst);
                    Ok(())
                }),
                Property::Method(key, kind, id) => c.define_method(dst, key, kind, id, ENUMERABLE),
                Property::Prototype(value) => {
                    c.compile_value(&value).map(|v| c.emit_runtime_effect(RuntimeOp::InitPrototype, [dst, v], 0))
                }
                Property::Spread(value) => {
                    c.compile_value(&value).map(|v| c.emit_runtime_effect(RuntimeOp::CopyProperties, [dst, v], 0))
                }
            })?;
        }
        Ok(())
    }

    /// Creates the closure of function `id` in `dst`. `home` holds its home object if it is a method.
    pub(super) fn compile_closure(&mut self, dst: Reg, id: FunctionId, hint: NameHint, home: Reg) {
        let info = self.program.function.info.inner[id.0 as usize].clone();
        let hint = info.signature.own_name.map_or(hint, NameHint::Variable);
        self.with_home(info.uses_home_object.then_some(home).filter(|&home| home != Reg::NONE), None, |c| {
            let shared_info = c.create_shared_info(info.span, info, hint, Body::Source);
            c.emit_new_closure(dst, shared_info, hint);
        });
    }

    /// Calls `compile` in a scope that binds the home object for methods, and the field initializer for a constructor.
    pub(super) fn with_home<T>(
        &mut self,
        home: Option<Reg>,
        fields: Option<Storage>,
        compile: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(src) = home else { return compile(self) };
        let outer = self.environment.clone();
        let result = self.with_temp_scope(|c| {
            let variable = |name, storage| Variable {
                name,
                kind: BindingKind::Internal,
                storage,
                fixed: true,
                initialized_at: None,
            };
            let mut variables = vec![variable(Name::HOME, Storage::Slot(0))];
            variables.extend(fields.map(|storage| variable(Name::FIELDS, storage)));
            let mut layout = SlotLayout::new(0);
            layout.total = variables.len() as u32;
            let cell = c.emit_new_scope(&layout);
            c.emit(Instr::SetScoped { scope: cell.0, src, depth: 0, slot: 0 });
            c.push_environment(variables, None, cell);
            compile(c)
        });
        self.environment = outer;
        result
    }

    pub(super) fn create_shared_info(
        &self,
        text: Span,
        info: Rc<FunctionInfo>,
        hint: NameHint,
        body: Body,
    ) -> SharedFunctionInfo {
        let name = match hint {
            NameHint::None | NameHint::Computed(..) => [].into(),
            NameHint::Variable(name) => self.get_name_text(name),
            NameHint::Text(kind, text) => [kind.get_name_prefix().as_bytes(), text].concat().into(),
        };
        let context_flags = self.shared_info.context_flags.for_function(info.signature.kind);
        SharedFunctionInfo {
            source: self.shared_info.source.clone(),
            info,
            name,
            class: self.class,
            text,
            environment: self.environment.clone(),
            context_flags,
            body,
        }
    }

    pub(super) fn emit_new_closure(&mut self, dst: Reg, shared_info: SharedFunctionInfo, hint: NameHint) {
        let index = self.out.functions.len() as u32;
        self.out.functions.push(Rc::new(shared_info));
        self.emit(Instr::NewClosure { dst, scope: self.get_current_scope(), index });
        if let NameHint::Computed(kind, key) = hint {
            self.emit_runtime_effect(RuntimeOp::SetFunctionName, [dst, key], kind as u32);
        }
    }
}

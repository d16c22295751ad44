//! Assignment targets and destructuring.

use super::Compiler;
use super::emit::Label;
use super::literal::NameHint;
use super::variable::Resolved;
use crate::*;
use crate::{VALUE_PLACEHOLDER, abbreviate_source};
use zipp_syntax::ast::{Expr, ExprKind, Key, LogicalOp, Property};
use zipp_syntax::{Name, Parsed, Span};

/// A reference whose parts have been evaluated.
#[derive(Clone, Copy)]
pub(super) enum AssignmentTarget {
    Variable(Resolved),
    /// `object` holds the dynamic object that binds `name`, or `undefined` if `fallback` applies.
    Dynamic {
        object: Reg,
        name: Name,
        fallback: Resolved,
    },
    Named {
        object: Reg,
        key: u32,
    },
    Keyed {
        object: Reg,
        key: Reg,
    },
    Private {
        object: Reg,
        key: Reg,
    },
    Super {
        base: RegRange,
        key: Reg,
        /// The constant index of the key, if the key is a property name.
        name: Option<u32>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Assign,
    Initialize,
}

impl<'a> Compiler<'_, 'a> {
    /// Evaluates the parts of the reference `expr`. If `later_assigns` is true, variables may be reassigned before the
    /// reference is used, so their values are copied.
    pub(super) fn compile_target_reference(
        &mut self,
        expr: &Expr<'a>,
        later_assigns: bool,
    ) -> Parsed<AssignmentTarget> {
        let reference = match expr.kind {
            ExprKind::Variable(name) => {
                self.set_position(expr.span.start);
                return Ok(match self.resolve_static(name, expr.span.start) {
                    Some(resolved) => AssignmentTarget::Variable(resolved),
                    None => {
                        let fallback = self.resolve_variable(name, expr.span.start);
                        AssignmentTarget::Dynamic { object: self.find_dynamic_object(name), name, fallback }
                    }
                });
            }
            ExprKind::Member(object, name) => AssignmentTarget::Named {
                object: self.compile_operand(object, later_assigns)?,
                key: self.add_name(name),
            },
            ExprKind::Index(object, key) => {
                let object = self.compile_operand(object, later_assigns || key.assigns)?;
                AssignmentTarget::Keyed { object, key: self.compile_operand(key, later_assigns)? }
            }
            ExprKind::PrivateMember(object, name) => AssignmentTarget::Private {
                object: self.compile_operand(object, later_assigns)?,
                key: self.emit_read_internal(name),
            },
            ExprKind::SuperMember(key) => {
                let base = self.allocate_temps(2);
                self.emit_load_variable(Reg(base.first.0 + 1), self.resolve_variable(Name::THIS, 0));
                let name = match key.kind {
                    ExprKind::String(text @ [first, ..]) if !first.is_ascii_digit() => {
                        Some(self.add_string_constant(text))
                    }
                    _ => None,
                };
                let key = self.compile_operand(key, later_assigns)?;
                let home = self.emit_read_internal(Name::HOME);
                self.emit_runtime(RuntimeOp::GetPrototype, base.first, [home], 0);
                AssignmentTarget::Super { base, key, name }
            }
            // Annex B: a call as a target is evaluated, and then fails.
            _ => {
                let object = self.compile_value(expr)?;
                self.throw_error(ErrorType::Reference, "Invalid left-hand side in assignment");
                AssignmentTarget::Keyed { object, key: object }
            }
        };
        self.set_position(self.get_key_position(expr));
        Ok(reference)
    }

    /// Returns the source position that errors and stack traces report for `expr`: that of its property name.
    pub(super) fn get_key_position(&self, expr: &Expr<'a>) -> u32 {
        match expr.kind {
            ExprKind::Member(object, name) | ExprKind::PrivateMember(object, name) => {
                let length = self.shared_info.source.names.borrow().get_text(name).len() as u32;
                expr.span.end.saturating_sub(length + u32::from(expr.parenthesized)).max(object.span.end)
            }
            ExprKind::Index(object, _) => object.span.end,
            _ => expr.span.start,
        }
    }

    /// Emits a branch between the dynamic object that binds a name and the statically resolved variable.
    pub(super) fn emit_if_found(
        &mut self,
        object: Reg,
        found: impl FnOnce(&mut Self),
        fallback: impl FnOnce(&mut Self),
    ) {
        let end = self.new_label();
        self.emit_if(Predicate::Object, true, object, |c| {
            found(c);
            c.emit_jump(end);
        });
        fallback(self);
        self.bind_label(end);
    }

    pub(super) fn emit_load_target(&mut self, dst: Reg, reference: AssignmentTarget) {
        match reference {
            AssignmentTarget::Variable(resolved) => self.emit_load_variable(dst, resolved),
            AssignmentTarget::Dynamic { object, name, fallback } => {
                let key = self.add_name(name);
                self.emit_if_found(
                    object,
                    |c| c.emit_runtime(RuntimeOp::GetBinding, dst, [object], key),
                    |c| c.emit_load_variable(dst, fallback),
                );
            }
            AssignmentTarget::Named { object, key } => self.get_named(dst, object, key),
            AssignmentTarget::Keyed { object, key } => self.get_keyed(FeedbackSlotKind::Get, dst, object, key),
            AssignmentTarget::Private { object, key } => self.get_keyed(FeedbackSlotKind::GetPrivate, dst, object, key),
            AssignmentTarget::Super { base, key, name } => self.with_temp_scope(|c| {
                let found = c.allocate_temp();
                let this = Reg(base.first.0 + 1);
                let end = c.new_label();
                if let Some(name) = name {
                    c.find_inherited(FeedbackSlotKind::FindValue, found, base.first, name);
                    c.emit_jump_unless(Predicate::Is(Special::Undefined), found, end);
                    c.emit_super_accessor_call(FeedbackSlotKind::FindGetter, found, base, name, RegRange::EMPTY, end);
                }
                c.emit_runtime(RuntimeOp::GetSuper, found, [base.first, key, this], 0);
                c.bind_label(end);
                c.emit_mov(dst, found);
            }),
        }
    }

    fn find_inherited(&mut self, kind: FeedbackSlotKind, dst: Reg, prototype: Reg, name: u32) {
        let feedback_slot = self.add_feedback_slot(kind, Some(name));
        self.emit(Instr::GetNamed { dst, object: prototype, site: feedback_slot });
    }

    /// Emits a call of the `super` getter or setter and a jump to `done`, taken if the inline cache finds the accessor.
    fn emit_super_accessor_call(
        &mut self,
        kind: FeedbackSlotKind,
        dst: Reg,
        base: RegRange,
        name: u32,
        args: RegRange,
        done: Label,
    ) {
        self.find_inherited(kind, dst, base.first, name);
        self.emit_if(Predicate::Is(Special::Undefined), false, dst, |c| {
            c.compile_call(dst, dst, Reg(base.first.0 + 1), args, Span::default());
            c.emit_jump(done);
        });
    }

    fn emit_store_target(&mut self, reference: AssignmentTarget, mode: Mode, src: Reg) {
        match reference {
            AssignmentTarget::Variable(resolved) if mode == Mode::Initialize => {
                self.emit_initialize_variable(resolved, src)
            }
            AssignmentTarget::Variable(resolved) => self.emit_assign_variable(resolved, src),
            AssignmentTarget::Dynamic { object, name, fallback } => {
                let key = self.add_name(name);
                self.emit_if_found(
                    object,
                    |c| c.emit_runtime_effect(RuntimeOp::SetBinding, [object, src], key),
                    |c| c.emit_assign_variable(fallback, src),
                );
            }
            AssignmentTarget::Named { object, key } => self.set_named(FeedbackSlotKind::Set, object, key, src),
            AssignmentTarget::Keyed { object, key } => self.set_keyed(FeedbackSlotKind::Set, object, key, src),
            AssignmentTarget::Private { object, key } => self.set_keyed(FeedbackSlotKind::SetPrivate, object, key, src),
            AssignmentTarget::Super { base, key, name } => self.with_temp_scope(|c| {
                let scratch = c.allocate_temp();
                let end = c.new_label();
                if let Some(name) = name {
                    let args = RegRange { first: c.emit_copy(src), count: 1 };
                    c.emit_super_accessor_call(FeedbackSlotKind::FindSetter, scratch, base, name, args, end);
                }
                c.emit_new_array(scratch, base);
                c.emit_runtime_effect(RuntimeOp::SetSuper, [scratch, key, src], 0);
                c.bind_label(end);
            }),
        }
    }

    fn compile_assignment_target(
        &mut self,
        target: &Expr<'a>,
        mode: Mode,
        later_assigns: bool,
    ) -> Parsed<AssignmentTarget> {
        match (mode, target.kind) {
            (Mode::Initialize, ExprKind::Variable(name)) => {
                Ok(AssignmentTarget::Variable(self.resolve_variable(name, u32::MAX)))
            }
            _ => self.compile_target_reference(target, later_assigns),
        }
    }

    /// Returns the register that a store to `reference` can write directly, without a check.
    fn get_direct_register(reference: AssignmentTarget, mode: Mode) -> Option<Reg> {
        match (reference, mode) {
            (AssignmentTarget::Variable(resolved), Mode::Initialize) => resolved.get_register(),
            (AssignmentTarget::Variable(resolved), Mode::Assign) => resolved.get_writable_register(),
            _ => None,
        }
    }

    /// Compiles `target = value` and returns the register that holds the result.
    pub(super) fn compile_assignment(&mut self, target: &Expr<'a>, mode: Mode, value: &Expr<'a>) -> Parsed<Reg> {
        if target.is_pattern() {
            let src = self.compile_operand(value, true)?;
            self.destructured = value.span;
            return self.bind_value(target, mode, src).map(|()| src);
        }
        let reference = self.compile_assignment_target(target, mode, value.assigns)?;
        let position = self.out.position;
        let direct = Self::get_direct_register(reference, mode).filter(|_| writes_result_last(value));
        let src = match (direct, NameHint::from_target(target)) {
            (None, _) if !is_anonymous_function(value) => self.compile_value(value)?,
            (_, hint) => {
                let dst = direct.unwrap_or_else(|| self.allocate_temp());
                self.compile_named_expression(dst, value, hint).map(|()| dst)?
            }
        };
        self.set_position(position).emit_store_target(reference, mode, src);
        Ok(src)
    }

    /// Evaluates a `target` that is read and then written, converting its key exactly once.
    fn compile_read_write_target(&mut self, target: &Expr<'a>, later_assigns: bool) -> Parsed<AssignmentTarget> {
        let mut reference = self.compile_target_reference(target, later_assigns)?;
        if let AssignmentTarget::Keyed { object, key }
        | AssignmentTarget::Super { base: RegRange { first: object, .. }, key, .. } = &mut reference
        {
            let object = *object;
            let converted = self.emit_copy(*key);
            self.emit_if(Predicate::Object, true, converted, |c| {
                c.emit_runtime(RuntimeOp::ToPropertyKey, converted, [converted, object], 0);
            });
            *key = converted;
        }
        Ok(reference)
    }

    pub(super) fn compile_compound_assignment(
        &mut self,
        op: ArithOp,
        target: &Expr<'a>,
        value: &Expr<'a>,
    ) -> Parsed<Reg> {
        let reference = self.compile_read_write_target(target, value.assigns)?;
        let position = self.out.position;
        let direct = Self::get_direct_register(reference, Mode::Assign).filter(|_| !value.assigns);
        let dst = direct.unwrap_or_else(|| self.allocate_temp());
        self.emit_load_target(dst, reference);
        let rhs = self.compile_value(value)?;
        self.set_position(position).emit(Instr::Arith { op, dst, lhs: dst, rhs });
        self.emit_store_target(reference, Mode::Assign, dst);
        Ok(dst)
    }

    pub(super) fn compile_logical_assignment(
        &mut self,
        op: LogicalOp,
        target: &Expr<'a>,
        value: &Expr<'a>,
    ) -> Parsed<Reg> {
        let reference = self.compile_read_write_target(target, value.assigns)?;
        let dst = self.allocate_temp();
        let end = self.new_label();
        self.emit_load_target(dst, reference);
        self.emit_short_circuit(op, dst, end);
        self.compile_named_expression(dst, value, NameHint::from_target(target))?;
        self.emit_store_target(reference, Mode::Assign, dst);
        self.bind_label(end);
        Ok(dst)
    }

    /// Compiles `++` or `--`. Returns the register of the new value, and stores the previous value in `old`, if
    /// present.
    pub(super) fn compile_update(&mut self, increment: bool, target: &Expr<'a>, old: Option<Reg>) -> Parsed<Reg> {
        let reference = self.compile_read_write_target(target, false)?;
        let dst = Self::get_direct_register(reference, Mode::Assign).unwrap_or_else(|| self.allocate_temp());
        self.emit_load_target(dst, reference);
        if let Some(old) = old {
            self.emit(Instr::Unary { op: UnaryOp::ToNumeric, dst: old, src: dst });
        }
        let op = if increment { UnaryOp::Increment } else { UnaryOp::Decrement };
        self.emit(Instr::Unary { op, dst, src: old.unwrap_or(dst) });
        self.emit_store_target(reference, Mode::Assign, dst);
        Ok(dst)
    }

    /// Stores the value in `src` to `target`, which may be a pattern.
    pub(super) fn bind_value(&mut self, target: &Expr<'a>, mode: Mode, src: Reg) -> Parsed<()> {
        self.bind_element(target, mode, |_| Ok(src))
    }

    /// Evaluates a pattern's element, then `fetch`, then any default, and stores the result.
    /// The register that `fetch` returns is overwritten by the default.
    pub(super) fn bind_element(
        &mut self,
        element: &Expr<'a>,
        mode: Mode,
        fetch: impl FnOnce(&mut Self) -> Parsed<Reg>,
    ) -> Parsed<()> {
        self.check_stack()?;
        let (target, default) = match element.kind {
            ExprKind::Assign(target, default) => (target, Some(default)),
            _ => (element, None),
        };
        self.with_temp_scope(|c| {
            let reference = if target.is_pattern() {
                None
            } else {
                Some(c.compile_assignment_target(target, mode, element.assigns)?)
            };
            let src = fetch(c)?;
            if let Some(default) = default {
                let hint = NameHint::from_target(target);
                c.emit_if(Predicate::Is(Special::Undefined), true, src, |c| {
                    c.compile_named_expression(src, default, hint)
                })?;
            }
            c.set_position(target.span.start);
            match (reference, target.kind) {
                (Some(reference), _) => c.emit_store_target(reference, mode, src),
                (None, ExprKind::Array(items)) => c.compile_array_pattern(items, mode, src)?,
                (None, ExprKind::Object(properties)) => c.compile_object_pattern(properties, mode, src)?,
                (None, _) => unreachable!("a pattern is an array or an object"),
            }
            Ok(())
        })
    }

    fn compile_object_pattern(&mut self, properties: &[Property<'a>], mode: Mode, object: Reg) -> Parsed<()> {
        let span = std::mem::take(&mut self.destructured);
        let subject =
            abbreviate_source(self.shared_info.source.slice(span)).unwrap_or_else(|| VALUE_PLACEHOLDER.into());
        let part = match properties.first() {
            Some(Property::Value(Key::Text(key), _)) => format!("property '{}' of ", String::from_utf8_lossy(key)),
            _ => String::new(),
        };
        let message = format!("Cannot destructure {part}'{subject}' as it is {VALUE_PLACEHOLDER}.");
        self.emit_if(Predicate::Nullish, true, object, |c| c.emit_throw_with_value(object, &message));
        let excluded_keys = matches!(properties.last(), Some(Property::Spread(_))).then(|| self.allocate_temp());
        if let Some(excluded_keys) = excluded_keys {
            self.emit_new_array(excluded_keys, RegRange::EMPTY);
        }
        for property in properties {
            self.with_temp_scope(|c| {
                let (key, element) = match property {
                    Property::Value(key, element) => (*key, element),
                    Property::Prototype(element) => (Key::Text(b"__proto__"), element),
                    Property::Spread(target) => {
                        return c.bind_element(target, mode, |c| {
                            let rest = c.allocate_temp();
                            c.new_object(rest, 0);
                            c.emit_runtime_effect(
                                RuntimeOp::CopyProperties,
                                [rest, object, excluded_keys.expect("the rest is last")],
                                0,
                            );
                            Ok(rest)
                        });
                    }
                    Property::Method(..) => unreachable!("the parser rejects methods in patterns"),
                };
                let computed = if excluded_keys.is_some() || !matches!(key, Key::Text(_)) {
                    Some(c.compile_key(key)?)
                } else {
                    None
                };
                if let Some((excluded_keys, key)) = excluded_keys.zip(computed) {
                    c.emit_runtime_effect(RuntimeOp::Append, [excluded_keys, key], 0);
                }
                c.bind_element(element, mode, |c| {
                    let dst = c.allocate_temp();
                    match (key, computed) {
                        (Key::Text(text), _) => c.get_text(dst, object, text),
                        (_, key) => c.get_keyed(FeedbackSlotKind::Get, dst, object, key.expect("it is computed")),
                    }
                    Ok(dst)
                })
            })?;
        }
        Ok(())
    }
}

pub(super) fn is_anonymous_function(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Function(_) | ExprKind::Class(_))
}

/// Returns whether the code for `expr` writes its destination only after it has read all of its operands.
fn writes_result_last(expr: &Expr) -> bool {
    use ExprKind::*;
    let is_leaf = matches!(expr.kind, Null | Bool(_) | Number(_) | String(_) | Variable(_) | Function(_));
    is_leaf || matches!(expr.kind, Unary(..) | Binary(..) | Member(..) | Index(..) | PrivateMember(..) | Call(_))
}

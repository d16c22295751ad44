//! Calls and `new`, and the uses of `arguments` that need no object.

use super::Compiler;
use super::assignment::AssignmentTarget;
use super::control::Control;
use super::emit::Label;
use crate::*;
use zipp_syntax::ast::{self, Call, Expr, ExprKind};
use zipp_syntax::{ContextFlags, Name, Parsed, Span};

/// The maximum argument count that is passed in registers. Longer lists are passed in an array.
const MAX_ARGUMENT_REGISTERS: usize = 1024;

const EMPTY: Predicate = Predicate::Is(Special::Empty);

fn needs_array(args: &[Expr]) -> bool {
    args.len() > MAX_ARGUMENT_REGISTERS || args.iter().any(|arg| matches!(arg.kind, ExprKind::Spread(_)))
}

impl<'a> Compiler<'_, 'a> {
    /// Evaluates the callee `expr`, and returns the registers of the function and its receiver.
    pub(super) fn compile_callee(&mut self, expr: &Expr<'a>, later_assigns: bool) -> Parsed<(Reg, Reg)> {
        self.check_stack()?;
        match expr.kind {
            ExprKind::Optional(inner) => {
                let (callee, this) = self.compile_callee(inner, later_assigns)?;
                self.emit_optional_chain_check(callee);
                return Ok((callee, this));
            }
            ExprKind::Chain(inner) => {
                let callee = self.allocate_temp();
                let this = self.emit_special(Special::Undefined);
                self.compile_optional_chain(callee, Special::Undefined, |c| {
                    let (function, receiver) = c.compile_callee(inner, false)?;
                    c.emit_mov(callee, function);
                    if let Some(receiver) = Some(receiver).filter(|&receiver| receiver != Reg::NONE) {
                        c.emit_mov(this, receiver);
                    }
                    Parsed::Ok(())
                })?;
                return Ok((callee, this));
            }
            ExprKind::Variable(name) if self.resolve_static(name, 0).is_none() => {}
            ExprKind::Member(..) | ExprKind::Index(..) | ExprKind::PrivateMember(..) | ExprKind::SuperMember(_) => {}
            _ => return Ok((self.compile_operand(expr, later_assigns)?, Reg::NONE)),
        }
        let reference = self.compile_target_reference(expr, later_assigns)?;
        let callee = self.allocate_temp();
        self.emit_load_target(callee, reference);
        let this = match reference {
            AssignmentTarget::Named { object, .. }
            | AssignmentTarget::Keyed { object, .. }
            | AssignmentTarget::Private { object, .. } => object,
            AssignmentTarget::Super { base, .. } => Reg(base.first.0 + 1),
            AssignmentTarget::Dynamic { object, .. } => {
                self.emit_runtime(RuntimeOp::BindingReceiver, object, [object], 0);
                object
            }
            AssignmentTarget::Variable(_) => Reg::NONE,
        };
        Ok((callee, this))
    }

    pub(super) fn compile_call(&mut self, dst: Reg, callee: Reg, this: Reg, args: RegRange, subject: Span) {
        let feedback_slot = self.add_feedback_slot_with_source(FeedbackSlotKind::Call, None, subject);
        self.emit(Instr::Call { dst, callee, this, args, site: feedback_slot });
    }

    /// Records the calls that are in tail position in the `return` operand `operand`.
    pub(super) fn find_tail_calls(&mut self, operand: &Expr<'a>) {
        let may_drop_frame = self.options.tail_calls
            && self.function.info.strict
            && self.resumption.is_none()
            && self.try_depth == 0
            && !self.get_kind().is_class_constructor()
            && !self.controls.iter().any(|control| matches!(control, Control::Cleanup(_)));
        self.tail_calls.clear();
        let mut pending = if may_drop_frame { vec![operand] } else { Vec::new() };
        while let Some(expr) = pending.pop() {
            match expr.kind {
                ExprKind::Call(Call { callee, .. }) | ExprKind::TaggedTemplate(callee, _) => {
                    self.tail_calls.push(callee.span)
                }
                ExprKind::Conditional([_, then, otherwise]) => pending.extend([then, otherwise]),
                ExprKind::Logical(_, _, last) | ExprKind::Sequence([.., last]) | ExprKind::Chain(last) => {
                    pending.push(last)
                }
                _ => {}
            }
        }
    }

    fn compile_argument_array(&mut self, args: &[Expr<'a>]) -> Parsed<Reg> {
        let array = self.allocate_temp();
        match args {
            [Expr { kind: ExprKind::Spread(iterable), span, .. }] => {
                self.compile_expression(array, iterable)?;
                self.set_position(span.start).emit_runtime(RuntimeOp::CreateListFromArrayLike, array, [array], 0);
            }
            _ => self.compile_array_literal(array, args)?,
        }
        Ok(array)
    }

    pub(super) fn call_expression(&mut self, dst: Reg, call: &Call<'a>) -> Parsed<()> {
        let (callee, this) = self.compile_callee(&call.callee, call.args.iter().any(|arg| arg.assigns))?;
        let position = self.get_key_position(&call.callee);
        let subject = call.callee.span;
        let is_tail = self.tail_calls.contains(&subject);
        if let ExprKind::Variable(Name::EVAL) = call.callee.kind {
            return self.eval_call(dst, [callee, this], call.args, position, is_tail);
        }
        if let (false, [Expr { kind: ExprKind::Spread(iterable), .. }]) = (is_tail, call.args) {
            let end = self.new_label();
            if self.spreads_own_arguments(call.args) {
                self.emit_if_forwardable(end, |c| {
                    c.set_position(position).compile_call(dst, callee, this, RegRange::FORWARDED, subject);
                    Ok(())
                })?;
            }
            let iterable = self.compile_value(iterable)?;
            self.set_position(position).emit_runtime(RuntimeOp::CallIterable, dst, [callee, this, iterable], 0);
            self.bind_label(end);
        } else if let [leading @ .., Expr { kind: ExprKind::Spread(iterable), .. }] = call.args
            && !is_tail
            && !needs_array(leading)
        {
            let receiver = if this == Reg::NONE { self.emit_special(Special::Undefined) } else { self.emit_copy(this) };
            let count = self.compile_values(leading)?.count + 1;
            self.emit_new_array(receiver, RegRange { first: receiver, count });
            let iterable = self.compile_value(iterable)?;
            self.set_position(position).emit_runtime(
                RuntimeOp::CallTrailingSpread,
                dst,
                [callee, receiver, iterable],
                0,
            );
        } else if is_tail || needs_array(call.args) {
            let array = self.compile_argument_array(call.args)?;
            self.set_position(position).emit_runtime(
                if is_tail { RuntimeOp::TailCall } else { RuntimeOp::CallSpread },
                dst,
                [callee, this, array],
                0,
            );
        } else if let (ExprKind::Member(_, Name::APPLY), [receiver, list]) = (call.callee.kind, call.args)
            && self.is_lazy_arguments(list)
        {
            let args = self.allocate_temps(2);
            let general = self.new_label();
            let end = self.new_label();
            self.compile_expression(args.first, receiver)?;
            self.emit_jump_unless(EMPTY, self.lazy_arguments.expect("it is lazy"), general);
            self.emit_jump_unless(Predicate::FunctionApply, callee, general);
            self.set_position(position).compile_call(dst, this, args.first, RegRange::FORWARDED, subject);
            self.emit_jump(end);
            self.bind_label(general);
            self.compile_expression(Reg(args.first.0 + 1), list)?;
            self.set_position(position).compile_call(dst, callee, this, args, subject);
            self.bind_label(end);
        } else {
            let args = self.compile_values(call.args)?;
            self.set_position(position).compile_call(dst, callee, this, args, subject);
        }
        Ok(())
    }

    fn eval_call(
        &mut self,
        dst: Reg,
        [callee, this]: [Reg; 2],
        args: &[Expr<'a>],
        position: u32,
        is_tail: bool,
    ) -> Parsed<()> {
        let array = self.compile_argument_array(args)?;
        let target = self.allocate_temp();
        let pair = self.allocate_temps(2);
        self.emit_mov(pair.first, callee);
        if this == Reg::NONE {
            self.load_undefined(Reg(pair.first.0 + 1))
        } else {
            self.emit_mov(Reg(pair.first.0 + 1), this)
        }
        self.emit_new_array(target, pair);
        let context_flags = ContextFlags { strict: self.is_strict(), ..self.shared_info.context_flags };
        self.out.eval_sites.push(EvalSite { environment: self.environment.clone(), context_flags, is_tail });
        let scope = self.get_current_scope();
        let feedback_slot = self.out.eval_sites.len() as u32 - 1;
        self.set_position(position).emit_runtime(RuntimeOp::CallEval, dst, [target, array, scope], feedback_slot);
        Ok(())
    }

    pub(super) fn compile_tagged_template(
        &mut self,
        dst: Reg,
        tag: &Expr<'a>,
        template: &ast::Template<'a>,
    ) -> Parsed<()> {
        let (callee, this) = self.compile_callee(tag, template.substitutions.iter().any(|value| value.assigns))?;
        let string = |text: &[u8]| Constant::String(text.into());
        let cooked = template.cooked.iter().map(|text| text.map_or(Constant::Special(Special::Undefined), string));
        let texts =
            self.add_constant(Constant::List(cooked.chain(template.raw.iter().map(|text| string(text))).collect()));
        let first = self.allocate_temp();
        self.emit_runtime(RuntimeOp::TemplateObject, first, [], texts);
        let count = self.compile_values(template.substitutions)?.count.saturating_add(1);
        if self.tail_calls.contains(&tag.span) {
            let array = self.allocate_temp();
            self.emit_new_array(array, RegRange { first, count });
            self.set_position(tag.span.end).emit_runtime(RuntimeOp::TailCall, dst, [callee, this, array], 0);
        } else {
            self.set_position(tag.span.end).compile_call(dst, callee, this, RegRange { first, count }, tag.span);
        }
        Ok(())
    }

    /// Emits a construct call. If `args` is `None`, it forwards the current function's arguments.
    fn emit_construct(
        &mut self,
        dst: Reg,
        [callee, new_target]: [Reg; 2],
        args: Option<&[Expr<'a>]>,
        subject: Span,
    ) -> Parsed<()> {
        let position = self.out.position;
        let end = self.new_label();
        if args.is_some_and(|args| self.spreads_own_arguments(args)) {
            self.emit_if_forwardable(end, |c| c.emit_construct(dst, [callee, new_target], None, subject))?;
        }
        let (array, args) = match args {
            Some(args) if needs_array(args) => (Some(self.compile_argument_array(args)?), RegRange::EMPTY),
            Some(args) => (None, self.compile_values(args)?),
            None => (None, RegRange::FORWARDED),
        };
        let this = self.allocate_temp();
        let feedback_slot =
            self.set_position(position).add_feedback_slot_with_source(FeedbackSlotKind::Call, None, subject);
        self.emit(Instr::CreateThis { dst: this, callee, new_target, site: feedback_slot });
        match array {
            Some(array) => {
                let pair = self.emit_copy(new_target);
                debug_assert_eq!(pair.0, this.0 + 1);
                self.emit_new_array(pair, RegRange { first: this, count: 2 });
                self.emit_runtime(RuntimeOp::ConstructSpread, dst, [callee, pair, array], 0);
            }
            None => self.emit(Instr::Construct { dst, callee, this, new_target, args }),
        }
        self.emit_if(Predicate::Object, false, dst, |c| {
            // A derived constructor receives no `this`, so its result is a primitive only if it returns one explicitly.
            c.emit_require_object(this, "Derived constructors may only return object or undefined");
            c.emit_mov(dst, this);
        });
        self.bind_label(end);
        Ok(())
    }

    fn spreads_own_arguments(&self, args: &[Expr<'a>]) -> bool {
        matches!(args, [Expr { kind: ExprKind::Spread(list), .. }] if self.is_lazy_arguments(list))
    }

    /// Emits `forward` and a jump to `end`, guarded by a check that spreading `arguments` yields the actual arguments.
    fn emit_if_forwardable(&mut self, end: Label, forward: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.emit_if(EMPTY, true, self.lazy_arguments.expect("it is lazy"), |c| {
            // `arguments` uses the array iterator, so test that on an array.
            let sample = c.allocate_temp();
            c.emit_new_array(sample, RegRange::EMPTY);
            c.emit_if(Predicate::PlainArray, true, sample, |c| forward(c).map(|()| c.emit_jump(end)))
        })
    }

    pub(super) fn new_expression(&mut self, dst: Reg, call: &Call<'a>) -> Parsed<()> {
        let position = self.out.position;
        let callee = self.compile_operand(&call.callee, call.args.iter().any(|arg| arg.assigns))?;
        self.set_position(position).emit_construct(dst, [callee, callee], Some(call.args), call.callee.span)
    }

    pub(super) fn compile_super_call(&mut self, dst: Reg, args: Option<&[Expr<'a>]>) -> Parsed<()> {
        let function = self.emit_read_internal(Name::CALLEE);
        let new_target = self.emit_read_internal(Name::NEW_TARGET);
        let parent = self.allocate_temp();
        let result = self.allocate_temp();
        self.emit_runtime(RuntimeOp::GetPrototype, parent, [function], 0);
        self.emit_construct(result, [parent, new_target], args, Span::default())?;
        let this = self.resolve_variable(Name::THIS, 0);
        self.load_unchecked(parent, this);
        self.emit_if(EMPTY, false, parent, |c| {
            c.throw_error(ErrorType::Reference, "Super constructor may only be called once")
        });
        self.emit_initialize_variable(this, result);
        self.emit_field_initialization(result);
        self.emit_mov(dst, result);
        Ok(())
    }

    pub(super) fn is_lazy_arguments(&self, expr: &Expr<'a>) -> bool {
        matches!(expr.kind, ExprKind::Variable(Name::ARGUMENTS))
            && self.lazy_arguments.is_some()
            && self.resolve_static(Name::ARGUMENTS, 0).and_then(|resolved| resolved.get_register())
                == self.lazy_arguments
    }

    pub(super) fn compile_argument_count(&mut self, dst: Reg) {
        let arguments = self.lazy_arguments.expect("it is lazy");
        let end = self.new_label();
        self.emit_if(EMPTY, true, arguments, |c| {
            c.emit(Instr::ArgumentCount { dst });
            c.emit_jump(end);
        });
        self.get_text(dst, arguments, b"length");
        self.bind_label(end);
    }

    pub(super) fn compile_argument_at(&mut self, dst: Reg, key: &Expr<'a>) -> Parsed<()> {
        let arguments = self.lazy_arguments.expect("it is lazy");
        let end = self.new_label();
        let index = self.compile_value(key)?;
        let found = self.allocate_temp();
        self.emit_if(EMPTY, true, arguments, |c| {
            c.emit(Instr::GetArgument { dst: found, index });
            c.emit_jump_unless(EMPTY, found, end);
        });
        self.materialize_if_arguments(arguments);
        self.get_keyed(FeedbackSlotKind::Get, found, arguments, index);
        self.bind_label(end);
        self.emit_mov(dst, found);
        Ok(())
    }
}

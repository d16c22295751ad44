//! Expressions, for their value, for their effect, or as a condition.

use super::Compiler;
use super::assignment::{AssignmentTarget, Mode};
use super::concatenation::is_string_literal;
use super::emit::Label;
use super::literal::NameHint;
use super::variable::Resolved;
use crate::*;
use smallvec::SmallVec;
use zipp_syntax::ast::{self, BinaryOp, Expr, ExprKind, LogicalOp};
use zipp_syntax::{Name, Parsed};

fn to_arith_op(op: BinaryOp) -> Option<ArithOp> {
    Some(match op {
        BinaryOp::Add => ArithOp::Add,
        BinaryOp::Sub => ArithOp::Sub,
        BinaryOp::Mul => ArithOp::Mul,
        BinaryOp::Div => ArithOp::Div,
        BinaryOp::Mod => ArithOp::Mod,
        BinaryOp::Pow => ArithOp::Pow,
        BinaryOp::BitAnd => ArithOp::BitAnd,
        BinaryOp::BitOr => ArithOp::BitOr,
        BinaryOp::BitXor => ArithOp::BitXor,
        BinaryOp::Shl => ArithOp::Shl,
        BinaryOp::Sar => ArithOp::Sar,
        BinaryOp::Shr => ArithOp::Shr,
        _ => return None,
    })
}

/// Returns the comparison that implements `op`, and the result of it for which `op` is true.
fn to_compare_op(op: BinaryOp) -> Option<(CompareOp, bool)> {
    Some(match op {
        BinaryOp::Eq | BinaryOp::Ne => (CompareOp::Eq, op == BinaryOp::Eq),
        BinaryOp::StrictEq | BinaryOp::StrictNe => (CompareOp::StrictEq, op == BinaryOp::StrictEq),
        BinaryOp::Lt => (CompareOp::Lt, true),
        BinaryOp::Le => (CompareOp::Le, true),
        BinaryOp::Gt => (CompareOp::Gt, true),
        BinaryOp::Ge => (CompareOp::Ge, true),
        _ => return None,
    })
}

impl<'a> Compiler<'_, 'a> {
    /// Evaluates `expr` and returns its register. That may be a variable's register, so it is valid only until other
    /// code runs.
    pub(super) fn compile_value(&mut self, expr: &Expr<'a>) -> Parsed<Reg> {
        self.check_stack()?;
        match expr.kind {
            ExprKind::Variable(name) => {
                if let Some(resolved) = self.resolve_static(name, expr.span.start) {
                    return Ok(self.set_position(expr.span.start).emit_read_variable(resolved));
                }
            }
            ExprKind::Assign(target, value) => return self.compile_assignment(target, Mode::Assign, value),
            ExprKind::BinaryAssign(op, target, value) => {
                return self.compile_compound_assignment(
                    to_arith_op(op).expect("only arithmetic compounds"),
                    target,
                    value,
                );
            }
            ExprKind::LogicalAssign(op, target, value) => return self.compile_logical_assignment(op, target, value),
            ExprKind::Update { increment, prefix, target } => {
                let old = (!prefix).then(|| self.allocate_temp());
                return self.compile_update(increment, target, old).map(|new| old.unwrap_or(new));
            }
            _ => {}
        }
        let dst = self.allocate_temp();
        self.compile_expression(dst, expr).map(|()| dst)
    }

    /// Evaluates `expr` into a register that stays valid across later code, which assigns variables if `later_assigns`
    /// is true.
    pub(super) fn compile_operand(&mut self, expr: &Expr<'a>, later_assigns: bool) -> Parsed<Reg> {
        let first_free = self.out.next_register;
        let reg = self.compile_value(expr)?;
        let is_variable = u32::from(reg.0) < first_free && reg != Reg::THIS;
        Ok(if later_assigns && is_variable { self.emit_copy(reg) } else { reg })
    }

    pub(super) fn compile_for_effect(&mut self, expr: &Expr<'a>) -> Parsed<()> {
        self.check_stack()?;
        self.with_temp_scope(|c| match expr.kind {
            ExprKind::Update { increment, target, .. } => c.compile_update(increment, target, None).map(drop),
            ExprKind::Sequence(items) => {
                for item in items.iter() {
                    c.compile_for_effect(item)?;
                }
                Ok(())
            }
            ExprKind::Logical(op @ (LogicalOp::And | LogicalOp::Or), left, right) => {
                let end = c.new_label();
                c.compile_branch(left, op == LogicalOp::Or, end)?;
                c.compile_for_effect(right).map(|()| c.bind_label(end))
            }
            _ => c.compile_value(expr).map(drop),
        })
    }

    pub(super) fn compile_expression(&mut self, dst: Reg, expr: &Expr<'a>) -> Parsed<()> {
        self.compile_named_expression(dst, expr, NameHint::None)
    }

    /// Evaluates `expr` into `dst`. An anonymous function or class takes its name from `hint`.
    pub(super) fn compile_named_expression(&mut self, dst: Reg, expr: &Expr<'a>, hint: NameHint) -> Parsed<()> {
        self.check_stack()?;
        let first_free = self.out.next_register;
        self.set_position(expr.span.start);
        match expr.kind {
            ExprKind::Null => self.emit(Instr::LoadSpecial { dst, value: Special::Null }),
            ExprKind::Hole => self.emit(Instr::LoadSpecial { dst, value: Special::Empty }),
            ExprKind::Bool(true) => self.emit(Instr::LoadSpecial { dst, value: Special::True }),
            ExprKind::Bool(false) => self.emit(Instr::LoadSpecial { dst, value: Special::False }),
            ExprKind::Number(number) => match as_exact_int32(number) {
                Some(value) => self.emit(Instr::LoadInt { dst, value }),
                None => self.load_constant(dst, Constant::Number(number)),
            },
            ExprKind::BigInt(text) => self.load_constant(dst, Constant::BigInt(text.into())),
            ExprKind::String(text) => self.load_constant(dst, Constant::String(text.into())),
            ExprKind::RegExp(parts) => {
                let parts = self.add_constant(Constant::List(parts.map(|text| Constant::String(text.into())).into()));
                self.emit_runtime(RuntimeOp::NewRegExp, dst, [], parts);
            }
            ExprKind::Template(template) => self.compile_template_literal(dst, template)?,
            ExprKind::TaggedTemplate(tag, template) => self.compile_tagged_template(dst, tag, template)?,
            ExprKind::Array(items) => self.compile_array_literal(dst, items)?,
            ExprKind::Object(properties) => self.compile_object_literal(dst, properties)?,
            ExprKind::Function(id) => self.compile_closure(dst, id, hint, Reg::NONE),
            ExprKind::Class(class) => self.compile_class(dst, class, hint)?,
            ExprKind::Member(object, Name::LENGTH) if self.is_lazy_arguments(object) => {
                self.compile_argument_count(dst)
            }
            ExprKind::Index(object, key) if self.is_lazy_arguments(object) => self.compile_argument_at(dst, key)?,
            ExprKind::Variable(_)
            | ExprKind::Member(..)
            | ExprKind::PrivateMember(..)
            | ExprKind::Index(..)
            | ExprKind::SuperMember(_) => {
                let reference = self.compile_target_reference(expr, false)?;
                self.emit_load_target(dst, reference);
            }
            ExprKind::Unary(op, operand) => self.compile_unary(dst, op, operand)?,
            ExprKind::Binary(op, left, right) => self.compile_binary(dst, op, left, right)?,
            ExprKind::Logical(op, ..) => {
                let end = self.new_label();
                let operands = flatten_logical_operands(op, expr);
                for (index, operand) in operands.iter().enumerate() {
                    self.compile_expression(dst, operand)?;
                    if index + 1 < operands.len() {
                        self.emit_short_circuit(op, dst, end);
                    }
                }
                self.bind_label(end);
            }
            ExprKind::PrivateIn(name, object) => {
                let object = self.compile_value(object)?;
                let key = self.emit_read_internal(name);
                self.get_keyed(FeedbackSlotKind::HasPrivate, dst, object, key);
            }
            ExprKind::Conditional(_) => {
                let end = self.new_label();
                let mut rest = expr;
                while let ExprKind::Conditional([test, then, fallback]) = rest.kind {
                    let next = self.new_label();
                    self.compile_branch(test, false, next)?;
                    self.compile_expression(dst, then)?;
                    self.emit_jump(end);
                    self.bind_label(next);
                    rest = fallback;
                }
                self.compile_expression(dst, rest)?;
                self.bind_label(end);
            }
            ExprKind::Assign(..)
            | ExprKind::BinaryAssign(..)
            | ExprKind::LogicalAssign(..)
            | ExprKind::Update { .. } => {
                let src = self.compile_value(expr)?;
                self.emit_mov(dst, src);
            }
            ExprKind::Sequence(items) => {
                let (last, others) = items.split_last().expect("a sequence is not empty");
                for item in others.iter() {
                    self.compile_for_effect(item)?;
                }
                self.compile_expression(dst, last)?;
            }
            ExprKind::Call(call) => self.call_expression(dst, call)?,
            ExprKind::New(call) => self.new_expression(dst, call)?,
            ExprKind::SuperCall(args) => self.compile_super_call(dst, Some(args))?,
            ExprKind::Optional(inner) => {
                self.compile_expression(dst, inner)?;
                self.emit_optional_chain_check(dst);
            }
            ExprKind::Chain(inner) => {
                self.compile_optional_chain(dst, Special::Undefined, |c| c.compile_expression(dst, inner))?
            }
            ExprKind::Yield(operand) => self.compile_yield_expression(dst, operand)?,
            ExprKind::YieldStar(operand) => self.compile_yield_star(dst, operand)?,
            ExprKind::Import(phase, args) => {
                let mut args = self.compile_values(args)?.iter();
                let operands = [(); 2].map(|()| args.next().unwrap_or(Reg::NONE));
                self.set_position(expr.span.start).emit_runtime(RuntimeOp::Import, dst, operands, phase as u32);
            }
            ExprKind::Decorated(state, value) => {
                match value {
                    Some(value) => self.compile_named_expression(dst, value, hint)?,
                    None => self.load_undefined(dst),
                }
                let state = self.emit_read_internal(state);
                self.emit_runtime(RuntimeOp::InitialValue, dst, [state, Reg::THIS, dst], 0);
            }
            ExprKind::ImportMeta => self.emit_runtime(RuntimeOp::ImportMeta, dst, [], 0),
            ExprKind::Await(operand) => {
                let value = self.compile_value(operand)?;
                self.set_position(expr.span.start).emit_await(dst, value);
            }
            ExprKind::Spread(_) => unreachable!("lists handle their own spreads"),
        }
        self.out.next_register = first_free;
        Ok(())
    }

    /// Calls `compile` for an optional chain, which evaluates to `short_result` if the operand of a `?.` is nullish.
    pub(super) fn compile_optional_chain<T>(
        &mut self,
        dst: Reg,
        short_result: Special,
        compile: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let exit = self.new_label();
        let end = self.new_label();
        let outer = self.chain_exit.replace(exit);
        let result = compile(self);
        self.chain_exit = outer;
        self.emit_jump(end);
        self.bind_label(exit);
        self.emit(Instr::LoadSpecial { dst, value: short_result });
        self.bind_label(end);
        result
    }

    pub(super) fn emit_optional_chain_check(&mut self, value: Reg) {
        self.emit_jump_if(Predicate::Nullish, value, self.chain_exit.expect("a link is inside its chain"));
    }

    pub(super) fn emit_short_circuit(&mut self, op: LogicalOp, value: Reg, end: Label) {
        match op {
            LogicalOp::And => self.emit_jump_unless(Predicate::Truthy, value, end),
            LogicalOp::Or => self.emit_jump_if(Predicate::Truthy, value, end),
            LogicalOp::Coalesce => self.emit_jump_unless(Predicate::Nullish, value, end),
        }
    }

    fn compile_unary(&mut self, dst: Reg, op: ast::UnaryOp, operand: &Expr<'a>) -> Parsed<()> {
        let op = match op {
            ast::UnaryOp::Minus => UnaryOp::Negate,
            ast::UnaryOp::Plus => UnaryOp::ToNumber,
            ast::UnaryOp::BitNot => UnaryOp::BitNot,
            ast::UnaryOp::Not => {
                return self
                    .compile_value(operand)
                    .map(|src| self.emit(Instr::Test { test: Predicate::Truthy, when: false, dst, src }));
            }
            ast::UnaryOp::TypeOf => {
                return self
                    .compile_typeof_operand(operand)
                    .map(|src| self.emit_runtime(RuntimeOp::TypeOf, dst, [src], 0));
            }
            ast::UnaryOp::Void => return self.compile_for_effect(operand).map(|()| self.load_undefined(dst)),
            ast::UnaryOp::Delete => return self.compile_delete(dst, operand),
        };
        self.compile_value(operand).map(|src| self.emit(Instr::Unary { op, dst, src }))
    }

    /// Evaluates `operand` like `compile_value`, except that an unresolvable name evaluates to `undefined`.
    fn compile_typeof_operand(&mut self, operand: &Expr<'a>) -> Parsed<Reg> {
        let ExprKind::Variable(name) = operand.kind else { return self.compile_value(operand) };
        let Resolved::Global(_) = self.resolve_variable(name, 0) else { return self.compile_value(operand) };
        let dst = self.allocate_temp();
        let global = |c: &mut Self| c.load_global(dst, name, FeedbackSlotKind::TypeOfGlobal);
        match self.compile_target_reference(operand, false)? {
            reference @ AssignmentTarget::Dynamic { object, .. } => {
                self.emit_if_found(object, |c| c.emit_load_target(dst, reference), global)
            }
            _ => global(self),
        }
        Ok(dst)
    }

    fn compile_delete(&mut self, dst: Reg, operand: &Expr<'a>) -> Parsed<()> {
        match operand.kind {
            ExprKind::Chain(inner) => {
                return self.compile_optional_chain(dst, Special::True, |c| c.compile_delete(dst, inner));
            }
            ExprKind::Variable(name) if !name.is_internal() => {}
            ExprKind::Member(..) | ExprKind::Index(..) | ExprKind::SuperMember(_) => {}
            _ => {
                return self
                    .compile_for_effect(operand)
                    .map(|()| self.emit(Instr::LoadSpecial { dst, value: Special::True }));
            }
        }
        let named = |c: &mut Self, object, index| {
            let site = c.add_feedback_slot(FeedbackSlotKind::Delete, Some(index));
            c.emit(Instr::GetNamed { dst, object, site });
        };
        let variable = |c: &mut Self, resolved| match resolved {
            Resolved::Global(name) => {
                let name = c.add_name(name);
                c.emit_runtime(RuntimeOp::DeleteGlobal, dst, [], name);
            }
            Resolved::Local { .. } => c.emit(Instr::LoadSpecial { dst, value: Special::False }),
        };
        match self.compile_target_reference(operand, false)? {
            AssignmentTarget::Variable(resolved) => variable(self, resolved),
            AssignmentTarget::Dynamic { object, name, fallback } => {
                let key = self.add_name(name);
                self.emit_if_found(object, |c| named(c, object, key), |c| variable(c, fallback));
            }
            AssignmentTarget::Named { object, key } => named(self, object, key),
            AssignmentTarget::Keyed { object, key } => self.get_keyed(FeedbackSlotKind::Delete, dst, object, key),
            AssignmentTarget::Private { .. } | AssignmentTarget::Super { .. } => {
                self.throw_error(ErrorType::Reference, "Unsupported reference to 'super'");
            }
        }
        Ok(())
    }

    /// Compiles an equality test against a constant or a `typeof` name as a predicate on one operand, if it is one.
    fn as_predicate(&mut self, op: CompareOp, left: &Expr<'a>, right: &Expr<'a>) -> Parsed<Option<(Predicate, Reg)>> {
        if !matches!(op, CompareOp::Eq | CompareOp::StrictEq) {
            return Ok(None);
        }
        for (subject, other) in [(left, right), (right, left)] {
            if let (ExprKind::Unary(ast::UnaryOp::TypeOf, operand), ExprKind::String(text)) = (subject.kind, other.kind)
                && let Some(&name) = TypeName::ALL.iter().find(|name| name.as_str().as_bytes() == text)
            {
                return Ok(Some((Predicate::TypeOf(name), self.compile_typeof_operand(operand)?)));
            }
            let test = match (op, self.as_special(other)) {
                (CompareOp::StrictEq, Some(special)) => Predicate::Is(special),
                (_, Some(Special::Null | Special::Undefined)) => Predicate::LooselyNull,
                _ => continue,
            };
            return Ok(Some((test, self.compile_value(subject)?)));
        }
        Ok(None)
    }

    pub(super) fn as_special(&self, expr: &Expr<'a>) -> Option<Special> {
        match expr.kind {
            ExprKind::Null => Some(Special::Null),
            ExprKind::Bool(value) => Some(if value { Special::True } else { Special::False }),
            ExprKind::Unary(ast::UnaryOp::Void, Expr { kind: ExprKind::Number(_), .. }) => Some(Special::Undefined),
            ExprKind::Variable(name @ Name::UNDEFINED) => {
                matches!(self.resolve_static(name, 0), Some(Resolved::Global(_))).then_some(Special::Undefined)
            }
            _ => None,
        }
    }

    fn compile_binary(&mut self, dst: Reg, op: BinaryOp, left: &Expr<'a>, right: &Expr<'a>) -> Parsed<()> {
        if let Some(op) = to_arith_op(op) {
            return self.compile_arithmetic(dst, op, left, right);
        }
        let comparison = to_compare_op(op);
        if let Some((op, when)) = comparison
            && let Some((test, src)) = self.as_predicate(op, left, right)?
        {
            self.emit(Instr::Test { test, when, dst, src });
            return Ok(());
        }
        let lhs = self.compile_operand(left, right.assigns)?;
        let rhs = self.compile_value(right)?;
        self.set_position(left.span.end);
        match comparison {
            Some((op, when)) => self.emit(Instr::Compare { op, when, dst, lhs, rhs }),
            None if op == BinaryOp::In => self.get_keyed(FeedbackSlotKind::Has, dst, rhs, lhs),
            None => {
                let key = self.add_constant(Constant::Symbol(SymbolConstant::HasInstance));
                let feedback_slot = self.add_feedback_slot(FeedbackSlotKind::InstanceOf, Some(key));
                self.emit(Instr::InstanceOf { dst, value: lhs, constructor: rhs, site: feedback_slot });
            }
        }
        Ok(())
    }

    /// Compiles `left op right`. It iterates over the left operands, because generated code nests thousands of them.
    fn compile_arithmetic(&mut self, dst: Reg, op: ArithOp, mut left: &Expr<'a>, right: &Expr<'a>) -> Parsed<()> {
        let mut steps = SmallVec::<(ArithOp, &Expr<'a>), 4>::from([(op, right)]);
        while let ExprKind::Binary(op, inner, right) = left.kind
            && let Some(op) = to_arith_op(op)
        {
            steps.push((op, right));
            left = inner;
        }
        let mut lhs = self.compile_operand(left, steps[steps.len() - 1].1.assigns)?;
        let partial = if steps.len() > 1 { self.allocate_temp() } else { dst };
        let addition_count = steps.iter().take_while(|&&(op, _)| op == ArithOp::Add).count();
        let mut is_string = is_string_literal(left);
        while let Some((op, right)) = steps.pop() {
            if (1..addition_count).contains(&steps.len()) && (is_string || matches!(right.kind, ExprKind::String(_))) {
                let operands: Vec<_> = [right].into_iter().chain(steps.iter().rev().map(|step| step.1)).collect();
                return self.compile_string_additions(dst, lhs, &operands);
            }
            is_string = op == ArithOp::Add && (is_string || is_string_literal(right));
            let rhs = self.with_temp_scope(|c| c.compile_value(right))?;
            let dst = if steps.is_empty() { dst } else { partial };
            self.set_position(right.span.start).emit(Instr::Arith { op, dst, lhs, rhs });
            lhs = dst;
        }
        Ok(())
    }

    /// Emits a jump to `target` that is taken if the truthiness of `condition` equals `when`.
    pub(super) fn compile_branch(&mut self, condition: &Expr<'a>, when: bool, target: Label) -> Parsed<()> {
        self.check_stack()?;
        let first_free = self.out.next_register;
        match condition.kind {
            ExprKind::Bool(value) if value == when => self.emit_jump(target),
            ExprKind::Number(number) if (number != 0.0) == when => self.emit_jump(target),
            ExprKind::Bool(_) | ExprKind::Number(_) => {}
            ExprKind::Unary(ast::UnaryOp::Not, operand) => self.compile_branch(operand, !when, target)?,
            ExprKind::Logical(op @ (LogicalOp::And | LogicalOp::Or), ..) => {
                let decisive = op == LogicalOp::Or;
                let end = self.new_label();
                let operands = flatten_logical_operands(op, condition);
                let (last, others) = operands.split_last().expect("there are at least two");
                let decided = if decisive == when { target } else { end };
                for operand in others.iter() {
                    self.compile_branch(operand, decisive, decided)?;
                }
                self.compile_branch(last, when, target)?;
                self.bind_label(end);
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let (op, sense) = to_compare_op(op).expect("it is a comparison");
                let when = when == sense;
                let target = target.0;
                let instr = match self.as_predicate(op, left, right)? {
                    Some((test, src)) => Instr::JumpTest { test, when, src, target },
                    None => {
                        let lhs = self.compile_operand(left, right.assigns)?;
                        let rhs = self.compile_value(right)?;
                        Instr::JumpCompare { op, when, lhs, rhs, target }
                    }
                };
                self.set_position(left.span.end).emit(instr);
            }
            _ => {
                let src = self.compile_value(condition)?;
                self.emit(Instr::JumpTest { test: Predicate::Truthy, when, src, target: target.0 });
            }
        }
        self.out.next_register = first_free;
        Ok(())
    }
}

pub(super) fn as_exact_int32(number: f64) -> Option<i32> {
    (f64::from(number as i32).to_bits() == number.to_bits()).then_some(number as i32)
}

/// Returns the operands of a chain of the logical operator `op`, in evaluation order.
fn flatten_logical_operands<'e, 'a>(op: LogicalOp, mut expr: &'e Expr<'a>) -> SmallVec<&'e Expr<'a>, 4> {
    let mut operands = SmallVec::new();
    while let ExprKind::Logical(inner, left, right) = expr.kind
        && inner == op
    {
        operands.push(right);
        expr = left;
    }
    operands.push(expr);
    operands.reverse();
    operands
}

//! Arithmetic, specialized for each instruction's type feedback.

use super::*;
use crate::baseline::{get_float_op, get_integer_op};
use zipp_asm::{Alu, Cond, FloatOp, FloatUnary};
use zipp_bytecode::{ArithOp, Predicate, UnaryOp};
use zipp_vm::arith;
use zipp_vm::code::type_feedback::*;

/// How many levels of additions may fold into one truncation. Their sum stays exact in a double.
const MAX_TRUNCATION_DEPTH: u32 = 6;
/// A product with a factor below these bounds stays exact in a double, alone and inside such a sum.
const MAX_EXACT_FACTOR: u32 = 1 << 20;
const MAX_EXACT_NESTED_FACTOR: u32 = 1 << 14;
/// Every double below this can be divided and multiplied back without rounding errors above one.
const MAX_INLINE_REMAINDER_OPERAND: f64 = (1u64 << 52) as f64;
/// The feedback bits of operands that are neither numbers nor oddballs.
const NON_NUMERIC: u8 = STRING | IDENTITY | BIGINT;

/// The 32 bits that a number was converted from.
#[derive(Clone, Copy)]
pub struct IntegerSource {
    pub bits: NodeId,
    pub is_signed: bool,
}

impl Builder<'_> {
    /// Returns the feedback bits for an operand of type `ty`, for an instruction that has not run.
    fn infer_feedback(&self, ty: Type) -> u8 {
        match ty {
            Type::DOUBLE | Type::NUMBER => DOUBLE,
            Type::STRING => STRING,
            _ if ty.is_subtype_of(Type::INT32) => INT32,
            _ if ty.is_subtype_of(Type::INT32 | Type::BOOLEAN | Type::NULLISH) => ODDBALL,
            _ if ty.intersects(Type::INT32) && !self.cx.options.jit_eager => INT32,
            _ => BIGINT,
        }
    }

    /// Returns the feedback bits to specialize the current instruction for, widened by its deopts.
    pub(super) fn predict_operands(&self, operands: &[NodeId]) -> u8 {
        let mut feedback = self.get_type_feedback();
        if feedback == 0 {
            feedback = operands.iter().fold(0, |all, &operand| all | self.infer_feedback(self.graph[operand].ty));
        }
        if feedback == INT32 && self.has_failed(DeoptReason::Overflow) {
            feedback |= OVERFLOW;
        }
        // The interpreter widens the feedback after a deopt. These rules are for failures that it does not explain.
        match self.get_failure_count() {
            2 if feedback & !(INT32 | OVERFLOW) == 0 => feedback | OVERFLOW | DOUBLE,
            ..=2 => feedback,
            _ => feedback | BIGINT,
        }
    }

    pub(super) fn find_integer_source(&mut self, number: NodeId) -> Option<IntegerSource> {
        let node = &self.graph[number];
        match node.op {
            _ if node.repr == Repr::Int32 => Some(IntegerSource { bits: number, is_signed: true }),
            Op::Constant(_) => {
                let value = self.graph.as_int32(number)?;
                Some(IntegerSource { bits: self.graph.make_int32(value), is_signed: true })
            }
            Op::UnsignedToFloat64 => Some(IntegerSource { bits: node.inputs[0], is_signed: false }),
            Op::ToFloat64 { .. } => self.find_integer_source(node.inputs[0]),
            _ => None,
        }
    }

    /// Recomputes the low 32 bits of an expression over integers with wrapping operations, and so without its checks.
    fn build_wrapping_form(&mut self, number: NodeId, depth: u32) -> Option<NodeId> {
        let op = self.graph[number].op;
        let inputs = self.graph[number].inputs.clone();
        let max_factor = if depth == 0 { MAX_EXACT_FACTOR } else { MAX_EXACT_NESTED_FACTOR };
        let is_small_factor =
            |&input: &NodeId| self.graph.as_int32(input).is_some_and(|factor| factor.unsigned_abs() < max_factor);
        let is_remainder =
            op == Op::CheckedInt(ArithOp::Mod) || op == Op::CallMath(arith::compute_remainder as *const () as usize);
        let is_quotient = matches!(op, Op::CheckedInt(ArithOp::Div) | Op::Float(FloatOp::Div));
        let alu = match op {
            _ if depth == MAX_TRUNCATION_DEPTH => return Some(self.find_integer_source(number)?.bits),
            Op::CheckedInt(ArithOp::Add) | Op::Float(FloatOp::Add) => Alu::Add,
            Op::CheckedInt(ArithOp::Sub) | Op::Float(FloatOp::Sub) => Alu::Sub,
            Op::ToFloat64 { .. } => return self.build_wrapping_form(inputs[0], depth),
            Op::CheckedInt(ArithOp::Mul) | Op::Float(FloatOp::Mul) if inputs.iter().any(is_small_factor) => {
                let factors = [self.find_integer_source(inputs[0])?.bits, self.find_integer_source(inputs[1])?.bits];
                return Some(self.emit_int32(Op::Int(Alu::Mul), &factors));
            }
            _ if depth == 0 && (is_remainder || is_quotient) => {
                let lhs = self.find_integer_source(inputs[0]).filter(|lhs| lhs.is_signed)?;
                let rhs = self.find_integer_source(inputs[1]).filter(|rhs| rhs.is_signed)?;
                return Some(self.emit_int32(Op::TruncatedDivide { remainder: is_remainder }, &[lhs.bits, rhs.bits]));
            }
            _ => return Some(self.find_integer_source(number)?.bits),
        };
        let operands =
            [self.build_wrapping_form(inputs[0], depth + 1)?, self.build_wrapping_form(inputs[1], depth + 1)?];
        Some(self.emit_int32(Op::Int(alu), &operands))
    }

    /// Applies ECMAScript's `ToInt32` to a number, or also to `undefined`, `null` or a boolean if `allow_oddballs`.
    pub(super) fn truncate_to_int32(&mut self, value: NodeId, allow_oddballs: bool) -> NodeId {
        self.build_wrapping_form(value, 0).unwrap_or_else(|| self.emit_int32(Op::Truncate { allow_oddballs }, &[value]))
    }

    /// Returns the number that `bits` is as a uint32. If `speculates_int32`, it deoptimizes unless that is an int32.
    pub(super) fn convert_from_unsigned(&mut self, bits: NodeId, speculates_int32: bool) -> NodeId {
        if !speculates_int32 {
            return self.emit_float64(Op::UnsignedToFloat64, &[bits]);
        }
        let zero = self.graph.make_int32(0);
        self.emit_int32(Op::CheckedInt(ArithOp::Shr), &[bits, zero])
    }

    pub(super) fn build_arithmetic(&mut self, op: ArithOp, lhs: NodeId, rhs: NodeId) -> Option<NodeId> {
        if let Some((lhs, rhs)) = self.graph.as_number(lhs).zip(self.graph.as_number(rhs)) {
            return Some(self.make_value(Value::from_number(arith::evaluate_number_binary(op, lhs, rhs))));
        }
        let feedback = self.predict_operands(&[lhs, rhs]);
        // An operation that has never run must not turn its users' int32s into doubles, or add a call.
        if self.get_type_feedback() == 0 && !self.cx.options.jit_eager {
            self.mark_cold();
            if feedback & !(INT32 | ODDBALL) != 0 && feedback != STRING && self.prune_unreached_path() {
                return Some(NO_NODE);
            }
        }
        if op == ArithOp::Add && feedback == STRING {
            let inputs = [self.guard_string(lhs), self.guard_string(rhs)];
            return Some(self.emit_tagged(Op::Concat, &inputs, Type::STRING));
        }
        let is_part = |operand: NodeId| self.graph[operand].ty.is_subtype_of(Type::STRING | Type::NUMBER);
        if op == ArithOp::Add
            && is_part(lhs)
            && is_part(rhs)
            && [lhs, rhs].iter().any(|&operand| self.graph[operand].ty == Type::STRING)
        {
            return Some(self.build_concatenation(&[lhs, rhs]));
        }
        // Adding a primitive to a string runs no user code.
        let has_string = [lhs, rhs].iter().any(|&operand| self.graph[operand].ty == Type::STRING);
        if op == ArithOp::Add && has_string && feedback & (IDENTITY | BIGINT) == 0 {
            for operand in [lhs, rhs] {
                let tagged = self.box_value(operand);
                self.emit_guard(Test::Predicate(Predicate::Object).to_failing(), &[tagged]);
            }
            return Some(self.emit_slow_call(alias::IMMUTABLE, Type::STRING));
        }
        (feedback & NON_NUMERIC == 0).then(|| self.build_number_arithmetic(op, feedback, lhs, rhs))
    }

    fn build_number_arithmetic(&mut self, op: ArithOp, feedback: u8, lhs: NodeId, rhs: NodeId) -> NodeId {
        let allow_oddballs = feedback & ODDBALL != 0;
        if let Some(alu) = get_integer_op(op).filter(|_| op.is_bitwise()) {
            let inputs = [lhs, rhs].map(|operand| self.truncate_to_int32(operand, allow_oddballs));
            let bits = self.emit_int32(Op::Int(alu), &inputs);
            let clears_sign = self.graph.as_int32(inputs[1]).is_some_and(|count| count & 31 != 0);
            if op != ArithOp::Shr || clears_sign {
                return bits;
            }
            return self.convert_from_unsigned(bits, feedback & OVERFLOW == 0 && self.get_type_feedback() != 0);
        }
        if feedback == INT32 && op != ArithOp::Pow {
            let inputs = [lhs, rhs].map(|operand| self.convert_to_int32(operand));
            return self.emit_int32(Op::CheckedInt(op), &inputs);
        }
        let inputs = [lhs, rhs].map(|mut operand| {
            // Knowing that the operands are int32s lets a later truncation skip the doubles.
            if feedback == INT32 | OVERFLOW && self.graph[operand].repr != Repr::Float64 {
                operand = self.convert_to_int32(operand);
            }
            self.convert_to_float64(operand, allow_oddballs)
        });
        if op == ArithOp::Mod && feedback & DOUBLE != 0 {
            return self.build_float_remainder(inputs[0], inputs[1]);
        }
        let function = if op == ArithOp::Mod { arith::compute_remainder } else { arith::pow };
        self.emit_float64(get_float_op(op).map_or(Op::CallMath(function as usize), Op::Float), &inputs)
    }

    /// Computes the remainder of positive integers inline. A quotient that was rounded up makes it negative, and then
    /// the runtime computes it, as for all other operands.
    fn build_float_remainder(&mut self, dividend: NodeId, divisor: NodeId) -> NodeId {
        let zero = self.graph.make_float64(0.0);
        let limit = self.graph.make_float64(MAX_INLINE_REMAINDER_OPERAND);
        let is_suitable =
            |constant: f64| constant.fract() == 0.0 && (1.0..MAX_INLINE_REMAINDER_OPERAND).contains(&constant);
        let mut misses = Vec::new();
        for operand in [dividend, divisor] {
            if self.graph.as_number(operand).is_some_and(is_suitable) {
                continue;
            }
            let floor = self.emit_float64(Op::FloatUnary(FloatUnary::Floor), &[operand]);
            for (cond, bound) in [(Cond::Eq, floor), (Cond::Gt, zero), (Cond::Lt, limit)] {
                misses.extend(self.emit_branch(Test::Float(cond).to_passing(), &[operand, bound], Vec::new()));
            }
        }
        let quotient = self.emit_float64(Op::Float(FloatOp::Div), &[dividend, divisor]);
        let quotient = self.emit_float64(Op::FloatUnary(FloatUnary::Floor), &[quotient]);
        let product = self.emit_float64(Op::Float(FloatOp::Mul), &[quotient, divisor]);
        let remainder = self.emit_float64(Op::Float(FloatOp::Sub), &[dividend, product]);
        misses.extend(self.emit_branch(Test::Float(Cond::Ge).to_passing(), &[remainder, zero], Vec::new()));
        self.join_with_fallback(remainder, misses, |b| {
            b.mark_cold();
            b.emit_float64(Op::CallMath(arith::compute_remainder as *const () as usize), &[dividend, divisor])
        })
    }

    pub(super) fn build_unary(&mut self, op: UnaryOp, operand: NodeId) -> Option<NodeId> {
        let feedback = self.predict_operands(&[operand]);
        let allow_oddballs = feedback & ODDBALL != 0;
        let (binary_op, constant) = match op {
            UnaryOp::ToTemplatePart | UnaryOp::ToAdditionPart => return Some(self.build_part_conversion(operand)),
            _ if feedback & NON_NUMERIC != 0 => return None,
            UnaryOp::ToNumber | UnaryOp::ToNumeric => {
                return Some(match feedback {
                    _ if self.graph[operand].ty.is_subtype_of(Type::NUMBER) => operand,
                    INT32 => self.convert_to_int32(operand),
                    _ => self.convert_to_float64(operand, allow_oddballs),
                });
            }
            UnaryOp::Negate if feedback != INT32 => {
                let number = self.convert_to_float64(operand, allow_oddballs);
                return Some(self.emit_float64(Op::FloatUnary(FloatUnary::Negate), &[number]));
            }
            UnaryOp::Negate => (ArithOp::Mul, -1),
            UnaryOp::BitNot => (ArithOp::BitXor, -1),
            UnaryOp::Increment => (ArithOp::Add, 1),
            UnaryOp::Decrement => (ArithOp::Sub, 1),
        };
        let constant = self.graph.make_int32(constant);
        Some(self.build_number_arithmetic(binary_op, feedback, operand, constant))
    }
}

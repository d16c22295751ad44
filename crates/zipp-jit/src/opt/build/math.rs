//! The lowerings of `Math` functions and of the tests on `Number`.

use super::*;
use zipp_asm::{Alu, Cond, FloatOp, FloatUnary};
use zipp_bytecode::ArithOp;
use zipp_vm::function::NumberTest;
use zipp_vm::{BuiltinId, arith};

/// `Math.min` and `Math.max` are lowered for up to this many arguments.
const MAX_EXTREMUM_ARGUMENTS: usize = 4;

impl Builder<'_> {
    pub(super) fn build_math_builtin(&mut self, builtin: BuiltinId, arguments: &[NodeId]) -> Option<NodeId> {
        let are_int32 = arguments.iter().all(|&argument| self.graph[argument].ty == Type::INT32);
        let speculates_int32 = !self.has_failed(DeoptReason::Overflow) && !self.has_failed(DeoptReason::NotInt32);
        Some(match (builtin, arguments) {
            // A quotient is an integer only because of its check, which a truncation of it would drop.
            (BuiltinId::MathFloor | BuiltinId::MathCeil | BuiltinId::MathTrunc | BuiltinId::MathRound, &[value])
                if are_int32 && self.graph[value].op != Op::CheckedInt(ArithOp::Div) =>
            {
                value
            }
            (BuiltinId::MathFloor | BuiltinId::MathCeil | BuiltinId::MathTrunc | BuiltinId::MathRound, &[value]) => {
                let rounded = self.build_rounding(builtin, value);
                if speculates_int32 { self.convert_to_int32(rounded) } else { rounded }
            }
            (BuiltinId::MathAbs, &[value]) if are_int32 && speculates_int32 => {
                let value = self.convert_to_int32(value);
                let zero = self.graph.make_int32(0);
                let negate = |b: &mut Self, _| b.emit_int32(Op::CheckedInt(ArithOp::Sub), &[zero, value]);
                self.emit_if_else(Test::Int(Cond::Lt).to_passing(), &[value, zero], negate, |_| value)
            }
            (BuiltinId::MathAbs, [_]) => self.apply_float_op(Op::FloatUnary(FloatUnary::Abs), arguments),
            (BuiltinId::MathSqrt, [_]) => self.apply_float_op(Op::FloatUnary(FloatUnary::Sqrt), arguments),
            (BuiltinId::MathFround, [_]) => self.apply_float_op(Op::FloatUnary(FloatUnary::Single), arguments),
            (BuiltinId::MathUnary(function), [_]) => self.apply_float_op(Op::CallMath(function.0 as usize), arguments),
            (BuiltinId::MathPow, [_, _]) => {
                self.apply_float_op(Op::CallMath(arith::pow as *const () as usize), arguments)
            }
            (BuiltinId::MathImul, [_, _]) | (BuiltinId::MathClz32, [_]) => {
                let inputs: Inputs = arguments.iter().map(|&argument| self.truncate_to_int32(argument, true)).collect();
                self.emit_int32(
                    if builtin == BuiltinId::MathImul { Op::Int(Alu::Mul) } else { Op::LeadingZeros },
                    &inputs,
                )
            }
            (BuiltinId::MathMin | BuiltinId::MathMax, &[first, ref others @ ..])
                if (2..=MAX_EXTREMUM_ARGUMENTS).contains(&arguments.len()) =>
            {
                let is_double = |&argument: &NodeId| matches!(self.graph[argument].ty, Type::NUMBER | Type::DOUBLE);
                let uses_int32 = are_int32 || (speculates_int32 && !arguments.iter().any(is_double));
                let cond = if builtin == BuiltinId::MathMin { Cond::Lt } else { Cond::Gt };
                let select = if uses_int32 { Self::select_int32 } else { Self::select_float64 };
                others.iter().fold(first, |best, &other| select(self, cond, best, other))
            }
            _ => return None,
        })
    }

    pub(super) fn build_number_test(&mut self, test: NumberTest, value: NodeId) -> NodeId {
        let number = self.convert_to_float64(value, false);
        let subtrahend = match test {
            NumberTest::NaN => return self.emit_test(Test::Float(Cond::Eq).to_failing(), &[number, number]),
            NumberTest::Finite => number,
            NumberTest::Integer => self.emit_float64(Op::FloatUnary(FloatUnary::Floor), &[number]),
        };
        // The difference is NaN for an infinity.
        let inputs = [self.emit_float64(Op::Float(FloatOp::Sub), &[number, subtrahend]), self.graph.make_float64(0.0)];
        self.emit_test(Test::Float(Cond::Eq).to_passing(), &inputs)
    }

    fn apply_float_op(&mut self, op: Op, arguments: &[NodeId]) -> NodeId {
        let inputs: Inputs = arguments.iter().map(|&argument| self.convert_to_float64(argument, true)).collect();
        self.emit_float64(op, &inputs)
    }

    fn build_rounding(&mut self, builtin: BuiltinId, value: NodeId) -> NodeId {
        let op = match builtin {
            BuiltinId::MathFloor => FloatUnary::Floor,
            BuiltinId::MathTrunc => FloatUnary::Trunc,
            _ => FloatUnary::Ceil,
        };
        let number = self.convert_to_float64(value, true);
        let rounded = self.emit_float64(Op::FloatUnary(op), &[number]);
        if builtin != BuiltinId::MathRound {
            return rounded;
        }
        // `Math.round` is the ceiling, less one if the number is below the midpoint.
        let subtract = |b: &mut Self, amount: f64| {
            let amount = b.graph.make_float64(amount);
            b.emit_float64(Op::Float(FloatOp::Sub), &[rounded, amount])
        };
        let midpoint = subtract(self, 0.5);
        self.emit_if_else(Test::Float(Cond::Gt).to_passing(), &[midpoint, number], |b, _| subtract(b, 1.0), |_| rounded)
    }

    /// Returns `lhs` if `lhs cond rhs` holds, and otherwise `rhs`.
    fn select_int32(&mut self, cond: Cond, lhs: NodeId, rhs: NodeId) -> NodeId {
        let [lhs, rhs] = [lhs, rhs].map(|operand| self.convert_to_int32(operand));
        self.emit_if_else(Test::Int(cond).to_passing(), &[lhs, rhs], |_, _| lhs, |_| rhs)
    }

    /// Returns the minimum if `cond` is `Lt`, and the maximum if it is `Gt`.
    fn select_float64(&mut self, cond: Cond, lhs: NodeId, rhs: NodeId) -> NodeId {
        let [lhs, rhs] = [lhs, rhs].map(|operand| self.convert_to_float64(operand, true));
        // For two zeros or a NaN, the sum is the maximum, and the negated sum of the negations is the minimum.
        let resolve_tie = |b: &mut Self| {
            let orient = |b: &mut Self, number| match cond {
                Cond::Lt => b.emit_float64(Op::FloatUnary(FloatUnary::Negate), &[number]),
                _ => number,
            };
            let terms = [orient(b, lhs), orient(b, rhs)];
            let sum = b.emit_float64(Op::Float(FloatOp::Add), &terms);
            let inputs = [b.emit_float64(Op::FloatUnary(FloatUnary::Abs), &[sum]), b.graph.make_float64(0.0)];
            b.emit_if_else(Test::Float(Cond::Gt).to_passing(), &inputs, |_, _| lhs, |b| orient(b, sum))
        };
        let precedes = Test::Float(cond).to_passing();
        self.emit_if_else(
            precedes,
            &[lhs, rhs],
            |_, _| lhs,
            |b| b.emit_if_else(precedes, &[rhs, lhs], |_, _| rhs, resolve_tie),
        )
    }
}

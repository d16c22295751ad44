//! Conversions, and integer operations that take more than one instruction.

use super::*;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_bytecode::ArithOp;
use zipp_vm::Value;

fn truncate_float(e: &mut Emitter, dst: Reg, src: FloatReg) {
    e.emit_block(|e, end| {
        let huge = e.emit_out_of_line(end, move |e| {
            e.float_to_bits(dst, src);
            e.call_preserving(runtime::truncate, dst, 0, Some(dst));
        });
        e.float_truncate(dst, src, huge);
    });
}

/// Converts `undefined`, `null` or a boolean, and jumps to `exit` for any cell.
fn convert_oddball_to_float(e: &mut Emitter, dst: FloatReg, value: Reg, exit: Label) {
    e.emit_block(|e, end| {
        e.branch(NoBits, U8, value, Value::OTHER_TAG, exit);
        for (oddball, number) in [(Value::UNDEFINED, f64::NAN), (Value::TRUE, 1.0)] {
            e.float_from_bits(dst, number.to_bits());
            e.branch(Eq, W64, value, oddball.to_bits(), end);
        }
        e.float_from_bits(dst, 0);
    });
}

fn convert_tagged_to_float(e: &mut Emitter, dst: FloatReg, value: Reg, allow_oddballs: bool, exit: Option<Label>) {
    e.emit_block(|e, end| {
        let other = exit.map(|exit| {
            if allow_oddballs {
                e.emit_out_of_line(end, move |e| convert_oddball_to_float(e, dst, value, exit))
            } else {
                exit
            }
        });
        e.unbox_number(dst, value, other);
    });
}

impl Backend<'_> {
    pub(super) fn emit_conversion(&mut self, node: &Node, o: &Operands) {
        let e = &mut self.e;
        let input = &self.graph[node.inputs[0]];
        let exit = o.exit.map(|exit| exit.1);
        let dst = o.get_dst();
        let value = o.get_reg(0);
        match (node.op, input.repr) {
            (Op::Box { .. }, Repr::Int32) => e.box_int(dst, value),
            (Op::Box { allow_integral_double: true }, _) => e.box_double(dst, o.get_float(0)),
            (Op::Box { allow_integral_double: false }, _) => e.box_number(dst, o.get_float(0)),
            (Op::ToFloat64 { .. }, _) if input.ty == Type::INT32 => e.float_from_int(W32, o.get_float_dst(), value),
            (Op::ToFloat64 { allow_oddballs }, _) => {
                convert_tagged_to_float(e, o.get_float_dst(), value, allow_oddballs, exit)
            }
            (Op::ToInt32, Repr::Float64) => e.float_to_int(dst, o.get_float(0), o.get_exit()),
            (_, Repr::Float64) => truncate_float(e, dst, o.get_float(0)),
            // After a guard that always fails, the input has the unreachable type.
            (op, _) if input.ty == Type::INT32 || (op == Op::ToInt32 && exit.is_none()) => e.load(W32, dst, value),
            (Op::Truncate { allow_oddballs }, _) => e.emit_block(|e, end| {
                let float = FloatReg(o.temps[0]);
                let other = e.emit_out_of_line(end, move |e| {
                    convert_tagged_to_float(e, float, value, allow_oddballs, exit);
                    truncate_float(e, dst, float);
                });
                e.branch_int(false, value, other);
                e.load(W32, dst, value);
            }),
            _ => e.unbox_int(dst, value, false, FloatReg(o.temps[0]), o.get_exit()),
        }
    }
}

fn as_positive_constant(src: Src) -> Option<u32> {
    if let Src::Imm(value @ 1..=0x7fff_ffff) = src { Some(value as u32) } else { None }
}

/// Emits a signed division by a `right` that is neither 0 nor -1. `dst` and `temp` must differ from both operands.
fn emit_division(e: &mut Emitter, remainder: bool, dst: Reg, left: Reg, right: Src, temp: Reg) {
    let Some(divisor) = as_positive_constant(right) else {
        e.mov(temp, right);
        return e.divide(remainder, dst, left, temp);
    };
    // Multiply by the rounded-up reciprocal, and add one to a negative quotient.
    let shift = 31 + divisor.next_power_of_two().trailing_zeros();
    e.sign_extend(dst, left);
    e.alu(Alu::Mul, W64, dst, dst, (1u64 << shift) / u64::from(divisor) + 1);
    e.alu(Alu::Sar, W64, dst, dst, shift);
    e.alu(Alu::Shr, W32, temp, left, 31);
    e.alu(Alu::Add, W32, dst, dst, temp);
    if remainder {
        e.alu(Alu::Mul, W32, temp, dst, divisor);
        e.alu(Alu::Sub, W32, dst, left, temp);
    }
}

/// Jumps to `target` if the divisor is 0 or -1, for which the processor may trap.
fn check_divisor(e: &mut Emitter, o: &Operands, target: Label) {
    if as_positive_constant(o.inputs[1]).is_none() {
        e.mov(o.get_temp(), o.inputs[1]);
        e.alu(Alu::Add, W32, o.get_temp(), o.get_temp(), 1);
        e.branch(BelowEq, W32, o.get_temp(), 1, target);
    }
}

pub(super) fn emit_truncated_division(e: &mut Emitter, remainder: bool, o: &Operands) {
    let dst = o.get_dst();
    let left = o.get_reg(0);
    let temp = o.get_temp();
    e.emit_block(|e, end| {
        let special = e.emit_out_of_line(end, move |e| {
            e.mov(dst, 0);
            if !remainder {
                e.branch(Ne, W32, temp, 0, end);
                e.alu(Alu::Sub, W32, dst, dst, left);
            }
        });
        check_divisor(e, o, special);
        emit_division(e, remainder, dst, left, o.inputs[1], temp);
    });
}

pub(super) fn emit_checked_arithmetic(e: &mut Emitter, op: ArithOp, o: &Operands) {
    let dst = o.get_dst();
    let left = o.get_reg(0);
    let right = o.inputs[1];
    let exit = o.get_exit();
    match (op, as_positive_constant(right)) {
        (ArithOp::Add, _) => return e.checked(Alu::Add, dst, left, right, exit),
        (ArithOp::Sub, _) => return e.checked(Alu::Sub, dst, left, right, exit),
        (ArithOp::Mul, Some(_)) => return e.checked(Alu::Mul, dst, left, right, exit),
        (ArithOp::Mul, None) => e.checked(Alu::Mul, dst, left, right, exit),
        (ArithOp::Mod, Some(divisor)) if divisor.is_power_of_two() => {
            return e.emit_block(|e, end| {
                let temp = o.get_temp();
                let negative = e.emit_out_of_line(end, move |e| {
                    emit_division(e, true, dst, left, right, temp);
                    e.branch(Eq, W32, dst, 0, exit);
                });
                e.branch(Lt, W32, left, 0, negative);
                e.alu(Alu::And, W32, dst, left, divisor - 1);
            });
        }
        (ArithOp::Div | ArithOp::Mod, _) => {
            check_divisor(e, o, exit);
            emit_division(e, op == ArithOp::Mod, dst, left, right, o.get_temp());
            if op == ArithOp::Div {
                e.alu(Alu::Mul, W32, o.get_temp(), dst, right);
                e.branch(Ne, W32, o.get_temp(), left, exit);
            }
        }
        _ => {
            if right == Src::Imm(0) {
                e.mov(dst, left)
            } else {
                e.alu(Alu::Shr, W32, dst, left, right)
            }
            return e.branch(Lt, W32, dst, 0, exit);
        }
    }
    // A zero result is negative if an operand that determines the sign is.
    e.emit_block(|e, end| {
        let temp = o.get_temp();
        let zero = e.emit_out_of_line(end, move |e| {
            e.alu(Alu::Or, W32, temp, left, if op == ArithOp::Mod { left.into() } else { right });
            e.branch(Lt, W32, temp, 0, exit);
        });
        e.branch(Eq, W32, dst, 0, zero);
    });
}

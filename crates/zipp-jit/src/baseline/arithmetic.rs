//! Baseline arithmetic and comparisons. The int32 path is always inline. Another path is inlined only if the type
//! feedback already includes it, so that inline code never needs to record feedback.

use super::Compiler;
use crate::emit::get_condition;
use zipp_asm::Cond::*;
use zipp_asm::Width::*;
use zipp_asm::abi::{FLOAT_ARGS, RESULT, TEMPS};
use zipp_asm::{Alu, FloatOp, Label, Src};
use zipp_bytecode::{ArithOp, CompareOp, Reg, UnaryOp};
use zipp_vm::code::type_feedback;
use zipp_vm::{CellKind, Value};

const LEFT: zipp_asm::Reg = TEMPS[0];
const RIGHT: zipp_asm::Reg = TEMPS[1];

pub fn get_integer_op(op: ArithOp) -> Option<Alu> {
    use ArithOp::*;
    Some(match op {
        Add => Alu::Add,
        Sub => Alu::Sub,
        Mul => Alu::Mul,
        BitAnd => Alu::And,
        BitOr => Alu::Or,
        BitXor => Alu::Xor,
        Shl => Alu::Shl,
        Sar => Alu::Sar,
        Shr => Alu::Shr,
        Div | Mod | Pow => return None,
    })
}

pub fn get_float_op(op: ArithOp) -> Option<FloatOp> {
    [FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div].get(op as usize).copied()
}

impl Compiler<'_> {
    fn has_feedback(&self, bits: u8) -> bool {
        self.linked.type_feedback[self.pc as usize].get() & bits != 0
    }

    pub(super) fn emit_record_feedback(&mut self, bits: u8) {
        if !self.has_feedback(bits) {
            self.e.mov(TEMPS[2], self.linked.type_feedback[self.pc as usize].as_ptr() as usize);
            self.e.update(Alu::Or, U8, TEMPS[2].at(0), bits);
        }
    }

    /// Loads two int32 operands, or jumps to `otherwise`. Returns the second one, as an immediate if it is constant.
    fn load_int_operands(&mut self, [lhs, rhs]: [Reg; 2], otherwise: Label) -> Src {
        self.load(LEFT, lhs);
        self.e.branch_int(false, LEFT, otherwise);
        let right = match self.get_source(rhs) {
            Src::Imm(bits) if bits as u64 >= Value::NUMBER_TAG => Src::from(bits as i32),
            _ => {
                self.load(RIGHT, rhs);
                self.e.branch_int(false, RIGHT, otherwise);
                RIGHT.into()
            }
        };
        self.emit_record_feedback(type_feedback::INT32);
        right
    }

    fn load_float_operands(&mut self, operands: [Reg; 2], slow: Label) {
        for (reg, dst) in operands.into_iter().zip(FLOAT_ARGS) {
            self.load(LEFT, reg);
            self.e.unbox_number(dst, LEFT, Some(slow));
        }
    }

    pub(super) fn emit_arith(&mut self, op: ArithOp, dst: Reg, lhs: Reg, rhs: Reg) {
        self.with_slow_path(|c, slow, done| {
            let float = get_float_op(op).filter(|_| c.has_feedback(type_feedback::DOUBLE));
            let other = if float.is_some() { c.e.label() } else { slow };
            let right = c.load_int_operands([lhs, rhs], other);
            match (op, get_integer_op(op)) {
                (_, Some(alu)) if op.is_bitwise() => c.e.alu(alu, W32, RESULT, LEFT, right),
                (_, Some(alu)) => c.e.checked(alu, RESULT, LEFT, right, other),
                (ArithOp::Mod, _) => {
                    c.e.mov(RIGHT, right);
                    c.e.branch(Lt, W32, LEFT, 0, other);
                    c.e.branch(Le, W32, RIGHT, 0, other);
                    c.e.divide(true, RESULT, LEFT, RIGHT);
                }
                _ => c.e.jump(other),
            }
            match op {
                // The product may be negative zero.
                ArithOp::Mul => c.e.emit_block(|e, fine| {
                    e.branch(Ne, W32, RESULT, 0, fine);
                    e.alu(Alu::Or, W32, LEFT, LEFT, right);
                    e.branch(Lt, W32, LEFT, 0, other);
                }),
                ArithOp::Shr => c.e.branch(Lt, W32, RESULT, 0, other),
                _ => {}
            }
            c.e.box_int(RESULT, RESULT);
            c.store(dst, RESULT);
            if let Some(op) = float {
                c.e.jump(done);
                c.e.bind(other);
                c.load_float_operands([lhs, rhs], slow);
                c.e.float_alu(op, FLOAT_ARGS[0], FLOAT_ARGS[0], FLOAT_ARGS[1]);
                c.e.box_number(RESULT, FLOAT_ARGS[0]);
                c.store(dst, RESULT);
            }
        });
    }

    pub(super) fn emit_unary(&mut self, op: UnaryOp, dst: Reg, src: Reg) {
        self.with_slow_path(|c, slow, _| {
            c.load(LEFT, src);
            if matches!(op, UnaryOp::ToTemplatePart | UnaryOp::ToAdditionPart) {
                c.e.emit_block(|e, is_part| {
                    e.branch_number(true, LEFT, is_part);
                    e.branch_kind(false, LEFT, Eq, CellKind::String, slow);
                });
                return c.store(dst, LEFT);
            }
            if matches!(op, UnaryOp::ToNumber | UnaryOp::ToNumeric) && c.has_feedback(type_feedback::DOUBLE) {
                c.e.branch_number(false, LEFT, slow);
                return c.store(dst, LEFT);
            }
            c.e.branch_int(false, LEFT, slow);
            c.emit_record_feedback(type_feedback::INT32);
            match op {
                UnaryOp::ToNumber | UnaryOp::ToNumeric | UnaryOp::ToTemplatePart | UnaryOp::ToAdditionPart => {
                    return c.store(dst, LEFT);
                }
                UnaryOp::Increment => c.e.checked(Alu::Add, LEFT, LEFT, 1, slow),
                UnaryOp::Decrement => c.e.checked(Alu::Sub, LEFT, LEFT, 1, slow),
                UnaryOp::BitNot => c.e.alu(Alu::Xor, W32, LEFT, LEFT, -1),
                UnaryOp::Negate => {
                    c.e.branch(Eq, W32, LEFT, 0, slow);
                    c.e.checked(Alu::Mul, LEFT, LEFT, -1, slow);
                }
            }
            c.e.box_int(LEFT, LEFT);
            c.store(dst, LEFT);
        });
    }

    pub(super) fn emit_compare(&mut self, op: CompareOp, when: bool, operands: [Reg; 2], target: Label, slow: Label) {
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::StrictEq);
        let identity = if op == CompareOp::StrictEq {
            type_feedback::IDENTITY | type_feedback::STRING | type_feedback::ODDBALL
        } else {
            type_feedback::IDENTITY
        };
        if is_equality && self.has_feedback(identity) {
            let left = self.load(LEFT, operands[0]);
            let right = self.load(RIGHT, operands[1]);
            if op == CompareOp::StrictEq {
                return self.e.branch_strict_equal(when, left, right, RESULT, target);
            }
            for side in [left, right] {
                self.e.branch_kind(false, side, AboveEq, CellKind::FIRST_OBJECT, slow);
            }
            return self.e.branch(Eq.is(when), W64, left, right, target);
        }
        let has_doubles = self.has_feedback(type_feedback::DOUBLE);
        let other = if has_doubles { self.e.label() } else { slow };
        let end = self.e.label();
        let right = self.load_int_operands(operands, other);
        self.e.branch(get_condition(op).is(when), W32, LEFT, right, target);
        if has_doubles {
            self.e.jump(end);
            self.e.bind(other);
            self.load_float_operands(operands, slow);
            self.e.float_branch(get_condition(op), when, FLOAT_ARGS[0], FLOAT_ARGS[1], target);
        }
        self.e.bind(end);
    }
}

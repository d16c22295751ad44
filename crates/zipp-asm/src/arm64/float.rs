//! Double-precision arithmetic. `d31` is the scratch register.

use super::control::Flags;
use super::{Access, Masm, SCRATCH, number};
use crate::Width::{self, W32, W64};
use crate::{Alu, Cond, FloatOp, FloatReg, FloatUnary, Label, Mem, Reg, Src};
use dynasmrt::DynasmApi;

/// Returns the hardware number of `reg`.
pub(super) fn v(reg: FloatReg) -> u8 {
    if reg.0 < 8 { reg.0 } else { reg.0 + 8 }
}

impl Masm {
    pub fn float_mov(&mut self, dst: FloatReg, src: FloatReg) {
        if dst != src {
            emit!(self ; fmov D(v(dst)), D(v(src)));
        }
    }

    pub fn float_load(&mut self, width: Width, dst: FloatReg, mem: Mem) {
        self.emit_access(Access::FloatLoad, width, v(dst).into(), mem);
        if width == W32 {
            emit!(self ; fcvt D(v(dst)), S(v(dst)));
        }
    }

    pub fn float_store(&mut self, width: Width, mem: Mem, src: FloatReg) {
        if width == W32 {
            emit!(self ; fcvt s31, D(v(src)));
        }
        self.emit_access(Access::FloatStore, width, if width == W32 { 31 } else { v(src).into() }, mem);
    }

    pub fn float_from_bits(&mut self, dst: FloatReg, src: impl Into<Src>) {
        let src = match src.into() {
            Src::Mem(mem) => return self.float_load(W64, dst, mem),
            src => self.load_into_register_or_zero(W64, src, SCRATCH),
        };
        emit!(self ; fmov D(v(dst)), X(number(src) as u8));
    }

    pub fn float_to_bits(&mut self, dst: Reg, src: FloatReg) {
        emit!(self ; fmov X(dst.0), D(v(src)));
    }

    pub fn float_from_sum(&mut self, dst: FloatReg, [left, right]: [Reg; 2], limit: Mem, too_large: Label) {
        self.alu(Alu::Add, W64, SCRATCH, left, right);
        self.branch(Cond::AboveEq, W64, SCRATCH, limit, too_large);
        self.float_from_bits(dst, SCRATCH);
    }

    pub fn float_from_int(&mut self, width: Width, dst: FloatReg, src: Reg) {
        if width == W64 { emit!(self ; scvtf D(v(dst)), X(src.0)) } else { emit!(self ; scvtf D(v(dst)), W(src.0)) }
    }

    /// Converts `src` to an int32 modulo 2^32, and sets the zero flag if the conversion is exact.
    fn fjcvtzs(&mut self, dst: Reg, src: FloatReg) {
        emit!(self ; fjcvtzs W(dst.0), D(v(src)));
    }

    pub fn float_truncate(&mut self, dst: Reg, src: FloatReg, out_of_range: Label) {
        if self.has_jsconv {
            return self.fjcvtzs(dst, src);
        }
        // The conversion saturates, and adding or subtracting 1 overflows only for a saturated result.
        emit!(self ; fcvtzs x16, D(v(src)) ; cmp x16, 1 ; ccmn x16, 1, 1, vc ; mov W(dst.0), w16);
        self.jump_on_flags(Flags::Overflow, true, out_of_range);
    }

    pub fn float_to_int(&mut self, dst: Reg, src: FloatReg, inexact: Label) {
        if self.has_jsconv {
            self.fjcvtzs(dst, src);
        } else {
            emit!(self ; fcvtzs W(dst.0), D(v(src)) ; scvtf d31, W(dst.0) ; fmov x16, d31 ; fmov x17, D(v(src)) ; cmp x16, x17);
        }
        self.jump_on_flags(Flags::Equal, false, inexact);
    }

    pub fn float_alu(&mut self, op: FloatOp, dst: FloatReg, left: FloatReg, right: FloatReg) {
        let dst = v(dst);
        let left = v(left);
        let right = v(right);
        match op {
            FloatOp::Add => emit!(self ; fadd D(dst), D(left), D(right)),
            FloatOp::Sub => emit!(self ; fsub D(dst), D(left), D(right)),
            FloatOp::Mul => emit!(self ; fmul D(dst), D(left), D(right)),
            FloatOp::Div => emit!(self ; fdiv D(dst), D(left), D(right)),
        }
    }

    pub fn float_unary(&mut self, op: FloatUnary, dst: FloatReg, src: FloatReg) {
        let dst = v(dst);
        let src = v(src);
        match op {
            FloatUnary::Abs => emit!(self ; fabs D(dst), D(src)),
            FloatUnary::Negate => emit!(self ; fneg D(dst), D(src)),
            FloatUnary::Sqrt => emit!(self ; fsqrt D(dst), D(src)),
            FloatUnary::Floor => emit!(self ; frintm D(dst), D(src)),
            FloatUnary::Ceil => emit!(self ; frintp D(dst), D(src)),
            FloatUnary::Trunc => emit!(self ; frintz D(dst), D(src)),
            FloatUnary::RoundToEven => emit!(self ; frintn D(dst), D(src)),
            FloatUnary::Single => emit!(self ; fcvt S(dst), D(src) ; fcvt D(dst), S(dst)),
        }
    }

    pub fn float_branch(&mut self, cond: Cond, when: bool, left: FloatReg, right: FloatReg, target: Label) {
        emit!(self ; fcmp D(v(left)), D(v(right)));
        // An unordered comparison sets the carry and overflow flags, so all of these conditions are false for it.
        match cond {
            Cond::Eq => self.jump_on_flags(Flags::Equal, when, target),
            Cond::Lt => self.jump_on_flags(Flags::Minus, when, target),
            Cond::Le => self.jump_on_flags(Flags::Higher, !when, target),
            Cond::Gt => self.jump_on_flags(Flags::Greater, when, target),
            _ => self.jump_on_flags(Flags::GreaterOrEqual, when, target),
        }
    }
}

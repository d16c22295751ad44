//! Operations on sixteen bytes at once. `v31` is the scratch register.

use super::float::v;
use super::{Masm, SCRATCH, SCRATCH2};
use crate::Width::{self, U16, W64};
use crate::{Cond, FloatReg, Label, Mem, Reg, VectorOp};
use dynasmrt::DynasmApi;

impl Masm {
    pub fn vector_load(&mut self, width: Width, dst: FloatReg, mem: Mem) {
        let dst = v(dst);
        self.address(SCRATCH2, mem);
        emit!(self ; ldr Q(dst), [x17]);
        if width == U16 {
            emit!(self ; ldr q31, [x17, 16] ; uqxtn V(dst).B8, V(dst).H8 ; uqxtn2 V(dst).B16, v31.H8);
        }
    }

    pub fn vector_alu(&mut self, op: VectorOp, dst: FloatReg, left: FloatReg, right: FloatReg) {
        let dst = v(dst);
        let left = v(left);
        let right = v(right);
        match op {
            VectorOp::And => emit!(self ; and V(dst).B16, V(left).B16, V(right).B16),
            VectorOp::Or => emit!(self ; orr V(dst).B16, V(left).B16, V(right).B16),
            VectorOp::Equal => emit!(self ; cmeq V(dst).B16, V(left).B16, V(right).B16),
            VectorOp::Lookup => emit!(self ; tbl V(dst).B16, {V(left).B16 * 1}, V(right).B16),
        }
    }

    pub fn vector_shift_nibbles(&mut self, dst: FloatReg, src: FloatReg) {
        emit!(self ; ushr V(v(dst)).B16, V(v(src)).B16, 4);
    }

    pub fn vector_first(&mut self, dst: Reg, src: FloatReg, none: Label) {
        // Narrowing leaves four bits for each byte.
        emit!(self ; shrn v31.B8, V(v(src)).H8, 4 ; fmov x16, d31);
        self.branch(Cond::Eq, W64, SCRATCH, 0, none);
        emit!(self ; rbit x16, x16 ; clz x16, x16 ; lsr W(dst.0), w16, 2);
    }
}

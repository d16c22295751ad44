//! Operations on sixteen bytes at once, in the floating-point registers.

use super::{FLOAT_SCRATCH, Masm, Rm};
use crate::Width::{U16, W32};
use crate::{Cond, FloatReg, Label, Mem, Reg, VectorOp, Width};
use dynasmrt::DynasmApi;

impl Masm {
    /// Loads 16 bytes or, if `width` is `U16`, narrows 16 code units, saturating any above 255 to 0 or 255.
    pub fn vector_load(&mut self, width: Width, dst: FloatReg, mem: Mem) {
        self.encode(0xf3, W32, &[0x0f, 0x6f], dst.0, Rm::Mem(mem));
        if width == U16 {
            self.encode(0xf3, W32, &[0x0f, 0x6f], FLOAT_SCRATCH.0, Rm::Mem(Mem { offset: mem.offset + 16, ..mem }));
            self.encode(0x66, W32, &[0x0f, 0x67], dst.0, Rm::Reg(FLOAT_SCRATCH.0));
        }
    }

    pub fn vector_alu(&mut self, op: VectorOp, dst: FloatReg, left: FloatReg, right: FloatReg) {
        let opcode: &[u8] = match op {
            VectorOp::And => &[0x0f, 0xdb],
            VectorOp::Or => &[0x0f, 0xeb],
            VectorOp::Equal => &[0x0f, 0x74],
            VectorOp::Lookup => &[0x0f, 0x38, 0x00],
        };
        self.emit_three_operand(0x66, opcode, dst, left, right);
    }

    /// Shifts each byte of `src` right by four bits. The high nibbles of `dst` are undefined.
    pub fn vector_shift_nibbles(&mut self, dst: FloatReg, src: FloatReg) {
        self.float_mov(dst, src);
        self.encode(0x66, W32, &[0x0f, 0x71], 2, Rm::Reg(dst.0));
        self.out.push(4);
    }

    /// Sets `dst` to the index of the first all-ones byte in the mask `src`, or jumps to `none` if all bytes are zero.
    pub fn vector_first(&mut self, dst: Reg, src: FloatReg, none: Label) {
        self.encode(0x66, W32, &[0x0f, 0xd7], dst.0, Rm::Reg(src.0));
        self.branch(Cond::Eq, W32, dst, 0, none);
        // This is `tzcnt` where that exists, and otherwise `bsf`.
        self.encode(0xf3, W32, &[0x0f, 0xbc], dst.0, Rm::Reg(dst.0));
    }
}

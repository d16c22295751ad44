//! Double-precision arithmetic.

use super::{FLOAT_SCRATCH, Masm, Rm, SCRATCH};
use crate::Width::{W32, W64};
use crate::{Cond, FloatOp, FloatReg, FloatUnary, Label, Mem, Reg, Src, Width};
use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};

impl Masm {
    fn emit_sse(&mut self, prefix: u8, opcode: u8, dst: FloatReg, src: FloatReg) {
        self.encode(prefix, W32, &[0x0f, opcode], dst.0, Rm::Reg(src.0));
    }

    pub fn float_mov(&mut self, dst: FloatReg, src: FloatReg) {
        if dst != src {
            self.emit_sse(0, 0x28, dst, src);
        }
    }

    /// Loads `mem` into `dst` as a double. If `width` is `W32`, `mem` holds a single-precision number.
    pub fn float_load(&mut self, width: Width, dst: FloatReg, mem: Mem) {
        self.encode(if width == W64 { 0xf2 } else { 0xf3 }, W32, &[0x0f, 0x10], dst.0, Rm::Mem(mem));
        if width == W32 {
            self.emit_sse(0xf3, 0x5a, dst, dst);
        }
    }

    pub fn float_store(&mut self, width: Width, mem: Mem, src: FloatReg) {
        if width == W64 {
            return self.encode(0xf2, W32, &[0x0f, 0x11], src.0, Rm::Mem(mem));
        }
        self.emit_sse(0x66, 0x5a, FLOAT_SCRATCH, src);
        self.encode(0xf3, W32, &[0x0f, 0x11], FLOAT_SCRATCH.0, Rm::Mem(mem));
    }

    pub fn float_from_bits(&mut self, dst: FloatReg, src: impl Into<Src>) {
        let rm = self.resolve_rm(src.into());
        self.encode(0x66, W64, &[0x0f, 0x6e], dst.0, rm);
    }

    pub fn float_to_bits(&mut self, dst: Reg, src: FloatReg) {
        self.encode(0x66, W64, &[0x0f, 0x7e], src.0, Rm::Reg(dst.0));
    }

    /// Sets the bits of `dst` to `left + right`, or jumps to `too_large` if the sum is not below `limit`.
    pub fn float_from_sum(&mut self, dst: FloatReg, [left, right]: [Reg; 2], limit: Mem, too_large: Label) {
        self.address(SCRATCH, left.indexed(right, 0, 0));
        self.branch(Cond::AboveEq, W64, SCRATCH, limit, too_large);
        self.float_from_bits(dst, SCRATCH);
    }

    pub fn float_from_int(&mut self, width: Width, dst: FloatReg, src: Reg) {
        // Clearing `dst` breaks the false dependency on its previous value.
        self.emit_sse(0, 0x57, dst, dst);
        self.encode(0xf2, width, &[0x0f, 0x2a], dst.0, Rm::Reg(src.0));
    }

    /// Truncates `src` to an int32 modulo 2^32, with 0 for NaN. It may jump to `out_of_range` instead, for NaN and for
    /// magnitudes of at least 2^63.
    pub fn float_truncate(&mut self, dst: Reg, src: FloatReg, out_of_range: Label) {
        self.encode(0xf2, W64, &[0x0f, 0x2c], dst.0, Rm::Reg(src.0));
        self.emit_in_place(super::integer::CMP, W64, Rm::Reg(dst.0), Src::Imm(1));
        dynasm!(self.out ; .arch x64 ; jo =>out_of_range);
        self.load(W32, dst, dst);
    }

    /// Converts `src` to an int32, or jumps to `inexact` if it is not exactly an int32 or is negative zero.
    pub fn float_to_int(&mut self, dst: Reg, src: FloatReg, inexact: Label) {
        self.encode(0xf2, W32, &[0x0f, 0x2c], dst.0, Rm::Reg(src.0));
        self.float_from_int(W32, FLOAT_SCRATCH, dst);
        self.emit_sse(0, 0x57, FLOAT_SCRATCH, src);
        self.float_to_bits(SCRATCH, FLOAT_SCRATCH);
        self.branch(Cond::Ne, W64, SCRATCH, 0, inexact);
    }

    pub fn float_alu(&mut self, op: FloatOp, dst: FloatReg, left: FloatReg, right: FloatReg) {
        self.emit_three_operand(0xf2, &[0x0f, [0x58, 0x5c, 0x59, 0x5e][op as usize]], dst, left, right);
    }

    /// Emits an SSE instruction with the prefix 0x66 or 0xf2, in its three-operand AVX form if AVX is available.
    pub(super) fn emit_three_operand(
        &mut self,
        prefix: u8,
        opcode: &[u8],
        dst: FloatReg,
        left: FloatReg,
        mut right: FloatReg,
    ) {
        if self.has_avx {
            let form = (opcode.len() as u8 - 1, if prefix == 0x66 { 1 } else { 3 }, opcode[opcode.len() - 1]);
            return self.encode_vex(form, W32, dst.0, left.0, Rm::Reg(right.0));
        }
        if dst == right && dst != left {
            self.float_mov(FLOAT_SCRATCH, right);
            right = FLOAT_SCRATCH;
        }
        self.float_mov(dst, left);
        self.encode(prefix, W32, opcode, dst.0, Rm::Reg(right.0));
    }

    pub fn float_unary(&mut self, op: FloatUnary, dst: FloatReg, src: FloatReg) {
        self.float_mov(dst, src);
        match op {
            FloatUnary::Abs | FloatUnary::Negate => {
                let (mask, opcode) = if op == FloatUnary::Abs { (u64::MAX >> 1, 0x54) } else { (1 << 63, 0x57) };
                self.float_from_bits(FLOAT_SCRATCH, mask);
                self.emit_sse(0, opcode, dst, FLOAT_SCRATCH);
            }
            FloatUnary::Sqrt => self.emit_sse(0xf2, 0x51, dst, dst),
            FloatUnary::Single => {
                for prefix in [0xf2, 0xf3] {
                    self.emit_sse(prefix, 0x5a, dst, dst);
                }
            }
            FloatUnary::RoundToEven | FloatUnary::Floor | FloatUnary::Ceil | FloatUnary::Trunc => {
                self.encode(0x66, W32, &[0x0f, 0x3a, 0x0b], dst.0, Rm::Reg(dst.0));
                self.out.push(match op {
                    FloatUnary::Floor => 9,
                    FloatUnary::Ceil => 10,
                    FloatUnary::Trunc => 11,
                    _ => 8,
                });
            }
        }
    }

    /// Jumps to `target` if `left cond right` equals `when`. `cond` is `Eq` or a signed comparison, and is false for
    /// NaN.
    pub fn float_branch(&mut self, cond: Cond, when: bool, left: FloatReg, right: FloatReg, target: Label) {
        let (first, second) = if matches!(cond, Cond::Lt | Cond::Le) { (right, left) } else { (left, right) };
        self.emit_sse(0x66, 0x2e, first, second);
        match cond {
            Cond::Eq if when => {
                let unordered = self.label();
                dynasm!(self.out ; .arch x64 ; jp BYTE =>unordered ; je =>target ; =>unordered);
            }
            Cond::Eq => dynasm!(self.out ; .arch x64 ; jp =>target ; jne =>target),
            Cond::Lt | Cond::Gt => self.jump_on_flags(Cond::Above.is(when), target),
            _ => self.jump_on_flags(Cond::AboveEq.is(when), target),
        }
    }
}

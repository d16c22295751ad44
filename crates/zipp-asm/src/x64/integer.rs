//! Moves and integer arithmetic.

use super::{FLOAT_SCRATCH, Masm, Rm, SCRATCH, to_immediate};
use crate::Width::*;
use crate::{Alu, Label, Mem, Reg, Src, Width};
use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};

const RAX: Reg = Reg(0);
const RCX: Reg = Reg(1);
const RDX: Reg = Reg(2);
pub(super) const CMP: u8 = 7;

fn get_opcode_digit(op: Alu) -> u8 {
    match op {
        Alu::Add => 0,
        Alu::Or => 1,
        Alu::And | Alu::Shl => 4,
        Alu::Sub | Alu::Shr => 5,
        Alu::Xor => 6,
        Alu::Sar => 7,
        Alu::Mul => unreachable!("it has an opcode of its own"),
    }
}

fn reads_register(src: Src, reg: Reg) -> bool {
    match src {
        Src::Reg(other) => other == reg,
        Src::Mem(mem) => mem.base == reg || mem.index.is_some_and(|index| index.0 == reg),
        Src::Imm(_) => false,
    }
}

impl Masm {
    pub fn mov(&mut self, dst: Reg, src: impl Into<Src>) {
        self.load(W64, dst, src);
    }

    pub fn load(&mut self, width: Width, dst: Reg, src: impl Into<Src>) {
        let src = src.into();
        if let Src::Imm(value) = src {
            let is_wide = width == W64 && u32::try_from(value).is_err();
            self.out.extend((is_wide || dst.0 >= 8).then_some(0x40 | u8::from(is_wide) << 3 | dst.0 >> 3));
            self.out.push(0xb8 | dst.0 & 7);
            self.out.extend(&value.to_le_bytes()[..if is_wide { 8 } else { 4 }]);
        } else if (width, src) != (W64, Src::Reg(dst)) {
            let opcode: &[u8] = match width {
                I8 => &[0x0f, 0xbe],
                U8 => &[0x0f, 0xb6],
                I16 => &[0x0f, 0xbf],
                U16 => &[0x0f, 0xb7],
                W32 | W64 => &[0x8b],
            };
            let rm = self.resolve_rm(src);
            self.encode(0, width, opcode, dst.0, rm);
        }
    }

    pub fn store(&mut self, width: Width, mem: Mem, src: impl Into<Src>) {
        let src = src.into();
        let size = [1, 1, 2, 2, 4, 4][width as usize];
        let prefix = if size == 2 { 0x66 } else { 0 };
        let wide = u8::from(size > 1);
        if let Some(value) = to_immediate(width, src) {
            self.encode(prefix, width, &[0xc6 | wide], 0, Rm::Mem(mem));
            self.out.extend(&value.to_le_bytes()[..size]);
        } else {
            let reg = self.load_into_register(width, src);
            self.encode(prefix, width, &[0x88 | wide], reg.0, Rm::Mem(mem));
        }
    }

    /// Returns a register that holds `address` until the next load or store, which must not store a 64-bit immediate.
    pub fn temporary_base(&mut self, address: usize) -> Reg {
        self.mov(SCRATCH, address);
        SCRATCH
    }

    pub fn address(&mut self, dst: Reg, mem: Mem) {
        self.encode(0, W64, &[0x8d], dst.0, Rm::Mem(mem));
    }

    pub fn sign_extend(&mut self, dst: Reg, src: Reg) {
        self.encode(0, W64, &[0x63], dst.0, Rm::Reg(src.0));
    }

    /// Emits `target = target op src`, where `digit` selects the operation in the `add`/`cmp` opcode group.
    pub(super) fn emit_in_place(&mut self, digit: u8, width: Width, target: Rm, src: Src) {
        let wide = u8::from(width != U8);
        match (to_immediate(width, src), src, target) {
            (Some(value), ..) => {
                let is_short = width == U8 || i8::try_from(value).is_ok();
                self.encode(
                    0,
                    width,
                    &[if width == U8 {
                        0x80
                    } else if is_short {
                        0x83
                    } else {
                        0x81
                    }],
                    digit,
                    target,
                );
                self.out.extend(&value.to_le_bytes()[..if is_short { 1 } else { 4 }]);
            }
            (_, Src::Mem(mem), Rm::Reg(reg)) => self.encode(0, width, &[digit << 3 | 2 | wide], reg, Rm::Mem(mem)),
            _ => {
                let reg = self.load_into_register(width, src);
                self.encode(0, width, &[digit << 3 | wide], reg.0, target);
            }
        }
    }

    /// Emits `mem = mem op src`, where `op` is an addition, a subtraction or a bitwise OR.
    pub fn update(&mut self, op: Alu, width: Width, mem: Mem, src: impl Into<Src>) {
        self.emit_in_place(get_opcode_digit(op), width, Rm::Mem(mem), src.into());
    }

    /// Emits `dst = left op right`. A shift count is taken modulo the bit width.
    pub fn alu(&mut self, op: Alu, width: Width, dst: Reg, left: Reg, right: impl Into<Src>) {
        match (op, right.into()) {
            (Alu::Shl | Alu::Sar | Alu::Shr, right) => self.shift(op, width, dst, left, right),
            (Alu::Add, Src::Reg(right)) if dst != left => {
                self.encode(0, width, &[0x8d], dst.0, Rm::Mem(left.indexed(right, 0, 0)))
            }
            (Alu::Add, right)
                if dst != left
                    && let Some(value) = to_immediate(width, right) =>
            {
                self.encode(0, width, &[0x8d], dst.0, Rm::Mem(left.at(value)))
            }
            (_, right) => self.with_flags(op, width, dst, left, right),
        }
    }

    fn with_flags(&mut self, op: Alu, width: Width, dst: Reg, mut left: Reg, mut right: Src) {
        if let (Alu::Mul, Some(value)) = (op, to_immediate(width, right)) {
            self.encode(0, width, &[0x69], dst.0, Rm::Reg(left.0));
            return self.out.push_i32(value);
        }
        if right == Src::Reg(dst) && op != Alu::Sub {
            (left, right) = (dst, left.into());
        } else if dst != left && reads_register(right, dst) {
            self.load(width, SCRATCH, right);
            right = SCRATCH.into();
        }
        self.mov(dst, left);
        if op == Alu::Mul {
            let rm = self.resolve_rm(right);
            self.encode(0, width, &[0x0f, 0xaf], dst.0, rm);
        } else {
            self.emit_in_place(get_opcode_digit(op), width, Rm::Reg(dst.0), right);
        }
    }

    /// Emits a signed 32-bit addition, subtraction or multiplication that jumps to `overflow` on overflow, with `dst`
    /// undefined.
    pub fn checked(&mut self, op: Alu, dst: Reg, left: Reg, right: impl Into<Src>, overflow: Label) {
        self.with_flags(op, W32, dst, left, right.into());
        dynasm!(self.out ; .arch x64 ; jo =>overflow);
    }

    fn shift(&mut self, op: Alu, width: Width, dst: Reg, left: Reg, count: Src) {
        if let Src::Imm(count) = count {
            let count = count as u8 & if width == W64 { 63 } else { 31 };
            if dst != left || count == 0 {
                self.load(width, dst, left);
            }
            self.encode(0, width, &[0xc1], get_opcode_digit(op), Rm::Reg(dst.0));
            return self.out.push(count);
        }
        if self.has_bmi2 {
            let count = self.load_into_register(W32, count);
            let prefix = match op {
                Alu::Shl => 1,
                Alu::Sar => 2,
                _ => 3,
            };
            return self.encode_vex((2, prefix, 0xf7), width, dst.0, count.0, Rm::Reg(left.0));
        }
        self.float_from_bits(FLOAT_SCRATCH, RCX);
        self.mov(SCRATCH, left);
        self.load(W32, RCX, count);
        self.encode(0, width, &[0xd3], get_opcode_digit(op), Rm::Reg(SCRATCH.0));
        self.float_to_bits(RCX, FLOAT_SCRATCH);
        self.load(width, dst, SCRATCH);
    }

    /// Emits a signed 32-bit division or remainder. The caller must exclude a zero `right` and overflow.
    pub fn divide(&mut self, is_remainder: bool, dst: Reg, left: Reg, right: Reg) {
        self.mov(SCRATCH, right);
        dynasm!(self.out ; .arch x64 ; push rax ; push rdx);
        self.mov(RAX, left);
        dynasm!(self.out ; .arch x64 ; cdq ; idiv r11d);
        self.load(W32, SCRATCH, if is_remainder { RDX } else { RAX });
        dynasm!(self.out ; .arch x64 ; pop rdx ; pop rax);
        self.mov(dst, SCRATCH);
    }

    /// Reverses the order of the four or eight bytes in `reg`.
    #[expect(clippy::useless_conversion, reason = "dynasm converts each register number")]
    pub fn swap_bytes(&mut self, width: Width, reg: Reg) {
        match width {
            W64 => dynasm!(self.out ; .arch x64 ; bswap Rq(reg.0)),
            _ => dynasm!(self.out ; .arch x64 ; bswap Rd(reg.0)),
        }
    }

    /// Counts the leading zeros in the low 32 bits of `src`.
    pub fn leading_zeros(&mut self, dst: Reg, src: Reg) {
        if self.has_lzcnt {
            return self.encode(0xf3, W32, &[0x0f, 0xbd], dst.0, Rm::Reg(src.0));
        }
        // Append a 1 bit, so that `bsr` is defined for zero too.
        self.load(W32, SCRATCH, src);
        dynasm!(self.out ; .arch x64 ; lea r11, [r11 + r11 + 1] ; bsr r11, r11);
        self.mov(dst, 32);
        self.alu(Alu::Sub, W32, dst, dst, SCRATCH);
    }
}

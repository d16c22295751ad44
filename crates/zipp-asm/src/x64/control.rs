//! Branches, calls and frames.

use super::integer::CMP;
use super::{Masm, Rm, to_immediate};
use crate::{Alu, Cond, Label, Mem, Reg, Src, Width};
use dynasmrt::{DynasmLabelApi, dynasm};

impl Masm {
    pub(super) fn jump_on_flags(&mut self, cond: Cond, target: Label) {
        match cond {
            Cond::Eq | Cond::NoBits => dynasm!(self.out ; .arch x64 ; je =>target),
            Cond::Ne | Cond::AnyBits => dynasm!(self.out ; .arch x64 ; jne =>target),
            Cond::Lt => dynasm!(self.out ; .arch x64 ; jl =>target),
            Cond::Ge => dynasm!(self.out ; .arch x64 ; jge =>target),
            Cond::Le => dynasm!(self.out ; .arch x64 ; jle =>target),
            Cond::Gt => dynasm!(self.out ; .arch x64 ; jg =>target),
            Cond::Below => dynasm!(self.out ; .arch x64 ; jb =>target),
            Cond::AboveEq => dynasm!(self.out ; .arch x64 ; jae =>target),
            Cond::BelowEq => dynasm!(self.out ; .arch x64 ; jbe =>target),
            Cond::Above => dynasm!(self.out ; .arch x64 ; ja =>target),
        }
    }

    /// Jumps to `target` if `left cond right` holds. `left` is a register or memory. `U8` comparisons must be unsigned.
    pub fn branch(&mut self, cond: Cond, width: Width, left: impl Into<Src>, right: impl Into<Src>, target: Label) {
        let left = self.resolve_rm(left.into());
        let right = right.into();
        let wide = u8::from(width != Width::U8);
        match (cond, to_immediate(width, right), left) {
            (Cond::NoBits | Cond::AnyBits, Some(mask), _) => {
                self.encode(0, width, &[0xf6 | wide], 0, left);
                self.out.extend(&mask.to_le_bytes()[..1 + 3 * usize::from(wide)]);
            }
            (Cond::NoBits | Cond::AnyBits, None, _) => {
                let mask = self.load_into_register(width, right);
                self.encode(0, width, &[0x84 | wide], mask.0, left);
            }
            (_, Some(0), Rm::Reg(reg)) => self.encode(0, width, &[0x84 | wide], reg, left),
            _ => self.emit_in_place(CMP, width, left, right),
        }
        self.jump_on_flags(cond, target);
    }

    /// Subtracts `amount` from the 32-bit `counter`, and jumps to `remaining` unless the result is negative.
    pub fn decrement_and_branch(&mut self, counter: Mem, amount: i32, remaining: Label) {
        self.update(Alu::Sub, Width::W32, counter, amount);
        self.jump_on_flags(Cond::Ge, remaining);
    }

    pub fn jump(&mut self, target: Label) {
        dynasm!(self.out ; .arch x64 ; jmp =>target);
    }

    pub fn jump_to(&mut self, target: impl Into<Src>) {
        let rm = self.resolve_rm(target.into());
        self.encode(0, Width::W32, &[0xff], 4, rm);
    }

    /// Jumps to `targets[index]`, which must exist. Overwrites `index`.
    pub fn jump_table(&mut self, index: Reg, targets: &[Label]) {
        let table = self.label();
        dynasm!(self.out ; .arch x64 ; lea r11, [=>table]);
        // Each entry is the distance from itself to its target.
        self.address(super::SCRATCH, super::SCRATCH.indexed(index, 2, 0));
        self.encode(0, Width::W64, &[0x63], index.0, Rm::Mem(super::SCRATCH.at(0)));
        self.alu(Alu::Add, Width::W64, index, index, super::SCRATCH);
        self.jump_to(index);
        self.bind(table);
        for &target in targets.iter() {
            dynasm!(self.out ; .arch x64 ; .rel32 =>target);
        }
    }

    /// Calls generated code at `target`. It needs a frame, and the return address is the offset after this instruction.
    pub fn call(&mut self, target: impl Into<Src>) {
        let rm = self.resolve_rm(target.into());
        self.encode(0, Width::W32, &[0xff], 2, rm);
    }

    /// Calls a C function, and leaves its integer result in [`super::abi::RESULT`].
    pub fn call_c(&mut self, target: impl Into<Src>) {
        self.call(target);
    }

    /// Pushes a frame. The frame register then points to its saved value, which the return address follows.
    pub fn enter_frame(&mut self) {
        dynasm!(self.out ; .arch x64 ; push rbp ; mov rbp, rsp);
    }

    pub fn leave_frame(&mut self) {
        dynasm!(self.out ; .arch x64 ; leave);
    }

    pub fn ret(&mut self) {
        dynasm!(self.out ; .arch x64 ; ret);
    }

    /// Returns [`super::abi::RESULT`] to a C caller.
    pub fn ret_to_c(&mut self) {
        self.ret();
    }

    pub fn trap(&mut self) {
        dynasm!(self.out ; .arch x64 ; int3);
    }

    pub fn align_loop(&mut self) {
        const NOPS: [&[u8]; 4] = [&[0x90], &[0x66, 0x90], &[0x0f, 0x1f, 0x40, 0], &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0]];
        let padding = self.offset().wrapping_neg() as usize % 16;
        for &nop in NOPS.iter().filter(|nop| padding & nop.len() != 0) {
            self.out.extend(nop);
        }
    }
}

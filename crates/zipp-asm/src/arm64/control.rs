//! Branches, calls and frames.

use super::abi::{ARGS, RESULT};
use super::integer::{ANDS, SUBS};
use super::{Masm, SCRATCH, SCRATCH2, ZERO, number};
use crate::Width::{self, *};
use crate::{Cond, Label, Mem, Reg, Src};
use dynasmrt::DynasmApi;

/// The condition codes. Flipping the low bit inverts a condition.
#[derive(Clone, Copy)]
pub(super) enum Flags {
    Equal = 0,
    HigherOrSame = 2,
    Minus = 4,
    Overflow = 6,
    Higher = 8,
    GreaterOrEqual = 10,
    Greater = 12,
}

impl Masm {
    pub(super) fn jump_on_flags(&mut self, flags: Flags, when: bool, target: Label) {
        self.emit_conditional_branch(0x5400_0000 | flags as u32 | u32::from(!when), 1, target);
    }

    /// Returns a register that holds `src`, extended so that a comparison of `width` is exact. It may use `scratch`.
    fn load_comparand(&mut self, width: Width, src: Src, scratch: Reg) -> Reg {
        if let (Src::Reg(reg), W32 | W64) = (src, width) {
            return reg;
        }
        self.load(width, scratch, src);
        scratch
    }

    pub fn branch(&mut self, cond: Cond, width: Width, left: impl Into<Src>, right: impl Into<Src>, target: Label) {
        let left = left.into();
        let is_mask = matches!(cond, Cond::NoBits | Cond::AnyBits);
        let right = match right.into() {
            Src::Imm(value) if width == U8 => Src::from(value as u8),
            right => right,
        };
        let left = match (left, right) {
            (Src::Reg(reg), Src::Imm(_)) if is_mask => reg,
            _ => self.load_comparand(width, left, SCRATCH),
        };
        let right = if let Src::Imm(_) = right { right } else { self.load_comparand(width, right, SCRATCH2).into() };
        if let (Cond::Eq | Cond::Ne, Src::Imm(0)) = (cond, right) {
            let opcode = 0x3400_0000 | u32::from(width == W64) << 31 | u32::from(cond == Cond::Ne) << 24;
            return self.emit_conditional_branch(opcode | number(left), 1 << 24, target);
        }
        if is_mask {
            self.emit_logical(ANDS, width, ZERO, left, right)
        } else {
            self.add(SUBS, width, ZERO, left, right)
        }
        let (flags, when) = match cond {
            Cond::Eq | Cond::NoBits => (Flags::Equal, true),
            Cond::Ne | Cond::AnyBits => (Flags::Equal, false),
            Cond::Ge | Cond::Lt => (Flags::GreaterOrEqual, cond == Cond::Ge),
            Cond::Gt | Cond::Le => (Flags::Greater, cond == Cond::Gt),
            Cond::AboveEq | Cond::Below => (Flags::HigherOrSame, cond == Cond::AboveEq),
            Cond::Above | Cond::BelowEq => (Flags::Higher, cond == Cond::Above),
        };
        self.jump_on_flags(flags, when, target);
    }

    pub fn decrement_and_branch(&mut self, counter: Mem, amount: i32, remaining: Label) {
        self.load(W32, SCRATCH, counter);
        self.add(SUBS, W32, SCRATCH, SCRATCH, amount.into());
        self.store(W32, counter, SCRATCH);
        self.jump_on_flags(Flags::GreaterOrEqual, true, remaining);
    }

    pub fn jump(&mut self, target: Label) {
        self.keep_branches_in_range(0);
        self.emit_jump_without_island(target);
    }

    pub fn jump_to(&mut self, target: impl Into<Src>) {
        let target = self.load_into_register(W64, target.into(), SCRATCH);
        emit!(self ; br X(target.0));
    }

    pub fn jump_table(&mut self, index: Reg, targets: &[Label]) {
        self.keep_branches_in_range(12 + 4 * targets.len() as u32);
        // The table consists of jumps, and starts after these three instructions.
        emit!(self ; adr x16, 12 ; add x16, x16, X(index.0), lsl 2 ; br x16);
        for &target in targets.iter() {
            self.emit_jump_without_island(target);
        }
    }

    pub fn call(&mut self, target: impl Into<Src>) {
        let target = self.load_into_register(W64, target.into(), SCRATCH);
        emit!(self ; blr X(target.0));
    }

    pub fn call_c(&mut self, target: impl Into<Src>) {
        self.call(target);
        self.mov(RESULT, ARGS[0]);
    }

    pub fn enter_frame(&mut self) {
        emit!(self ; stp x29, x30, [sp, -16]! ; mov x29, sp);
    }

    pub fn leave_frame(&mut self) {
        emit!(self ; mov sp, x29 ; ldp x29, x30, [sp], 16);
    }

    pub fn ret(&mut self) {
        emit!(self ; ret);
    }

    pub fn ret_to_c(&mut self) {
        self.mov(ARGS[0], RESULT);
        self.ret();
    }

    pub fn trap(&mut self) {
        emit!(self ; brk 0);
    }

    pub fn align_loop(&mut self) {
        while !self.offset().is_multiple_of(16) {
            emit!(self ; nop);
        }
    }
}

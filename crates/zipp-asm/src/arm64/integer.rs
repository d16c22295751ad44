//! Moves and integer arithmetic.

use super::abi::STACK;
use super::control::Flags;
use super::{Access, Masm, SCRATCH, SCRATCH2, ZERO, number};
use crate::Width::{self, *};
use crate::{Alu, Label, Mem, Reg, Src};
use dynasmrt::DynasmApi;
use dynasmrt::aarch64::{encode_logical_immediate_32bit, encode_logical_immediate_64bit};

// The opcode bits that select an instruction of the `add` family or the `logical` family.
const ADD: u32 = 0;
const ADDS: u32 = 1 << 29;
const SUB: u32 = 2 << 29;
pub(super) const SUBS: u32 = 3 << 29;
const AND: u32 = 0;
const ORR: u32 = 1 << 29;
const EOR: u32 = 2 << 29;
pub(super) const ANDS: u32 = 3 << 29;

/// Returns the immediate fields of a logical instruction for `value`, or `None` if `value` is not encodable.
fn encode_logical_immediate(width: Width, value: i64) -> Option<u32> {
    let fields = if width == W64 {
        encode_logical_immediate_64bit(value as u64)
    } else {
        encode_logical_immediate_32bit(value as u32)
    };
    fields.map(|fields| u32::from(fields) << 10)
}

impl Masm {
    pub fn mov(&mut self, dst: Reg, src: impl Into<Src>) {
        self.load(W64, dst, src);
    }

    pub fn load(&mut self, width: Width, dst: Reg, src: impl Into<Src>) {
        match (src.into(), width) {
            (Src::Imm(value), W64) if u32::try_from(value).is_err() => self.load_constant(W64, dst, value),
            (Src::Imm(value), _) => self.load_constant(W32, dst, value),
            (Src::Mem(mem), I8 | I16) => self.emit_access(Access::LoadSigned, width, number(dst), mem),
            (Src::Mem(mem), _) => self.emit_access(Access::Load, width, number(dst), mem),
            (Src::Reg(src), W64) if src == dst => {}
            (Src::Reg(src), W64) if src == STACK || dst == STACK => self.add(ADD, W64, dst, src, 0.into()),
            (Src::Reg(src), W32 | W64) => self.emit_logical(ORR, width, dst, ZERO, src.into()),
            (Src::Reg(src), I8 | U8) => self.emit_bit_field(width == I8, W32, dst, src, 0, 7),
            (Src::Reg(src), I16 | U16) => self.emit_bit_field(width == I16, W32, dst, src, 0, 15),
        }
    }

    /// Loads `value` into `dst` with `movz` or `movn`, followed by `movk` for each halfword that differs.
    fn load_constant(&mut self, width: Width, dst: Reg, value: i64) {
        const MOVN: u32 = 0x1280_0000;
        const MOVZ: u32 = 0x5280_0000;
        const MOVK: u32 = 0x7280_0000;
        let part = |index: u32| (value >> (16 * index)) as u16;
        let unlike = |fill: u16| (0..if width == W64 { 4 } else { 2 }).filter(move |&index| part(index) != fill);
        let (fill, opcode) = if unlike(u16::MAX).count() < unlike(0).count() { (u16::MAX, MOVN) } else { (0, MOVZ) };
        if unlike(fill).count() > 1 && encode_logical_immediate(width, value).is_some() {
            return self.emit_logical(ORR, width, dst, ZERO, Src::Imm(value));
        }
        let mut set = |opcode: u32, index: u32, bits: u16| {
            self.encode(opcode | index << 21 | u32::from(bits) << 5, width, dst, Reg(0))
        };
        let first = unlike(fill).next().unwrap_or(0);
        set(opcode, first, part(first) ^ fill);
        for index in unlike(fill).skip(1) {
            set(MOVK, index, part(index));
        }
    }

    pub fn store(&mut self, width: Width, mem: Mem, src: impl Into<Src>) {
        let src = self.load_into_register_or_zero(width, src.into(), SCRATCH);
        self.emit_access(Access::Store, width, number(src), mem);
    }

    /// Returns a register that holds `address` until the next load or store, which must not store a 64-bit immediate.
    pub fn temporary_base(&mut self, address: usize) -> Reg {
        self.mov(SCRATCH2, address);
        SCRATCH2
    }

    pub fn address(&mut self, dst: Reg, Mem { base, index, offset }: Mem) {
        let Some((index, shift)) = index else { return self.add(ADD, W64, dst, base, offset.into()) };
        self.add_registers(ADD, W64, dst, base, index, shift);
        if offset != 0 {
            self.add(ADD, W64, dst, dst, offset.into());
        }
    }

    pub fn sign_extend(&mut self, dst: Reg, src: Reg) {
        self.emit_bit_field(true, W64, dst, src, 0, 31);
    }

    /// Emits `sbfm` if `signed` is true, and `ubfm` otherwise.
    fn emit_bit_field(&mut self, signed: bool, width: Width, dst: Reg, src: Reg, rotation: u32, top: u32) {
        let opcode = if signed { 0x1300_0000 } else { 0x5300_0000 };
        self.encode(opcode | u32::from(width == W64) << 22 | rotation << 16 | top << 10, width, dst, src);
    }

    /// Adds or subtracts. `left` may be the stack pointer, and so may `dst` if no flags are set.
    pub(super) fn add(&mut self, op: u32, width: Width, dst: Reg, left: Reg, right: Src) {
        if let Src::Imm(value) = right {
            let value = if width == W64 { value } else { (value as i32).into() };
            // The opposite operation on the negated number sets the same flags.
            let opcode = 0x1100_0000 | if value < 0 { op ^ SUB } else { op };
            let size = value.unsigned_abs();
            if size & !0xfff == 0 {
                return self.encode(opcode | (size as u32) << 10, width, dst, left);
            } else if size & !0xff_f000 == 0 {
                return self.encode(opcode | 1 << 22 | (size as u32) >> 12 << 10, width, dst, left);
            }
        }
        let right = self.load_into_register(width, right, SCRATCH2);
        self.add_registers(op, width, dst, left, right, 0);
    }

    fn add_registers(&mut self, op: u32, width: Width, dst: Reg, left: Reg, right: Reg, shift: u8) {
        // Only the form that extends its second operand can name the stack pointer.
        let form = if dst == STACK || left == STACK { 0x0b20_6000 } else { 0x0b00_0000 };
        self.encode(form | op | number(right) << 16 | u32::from(shift) << 10, width, dst, left);
    }

    pub(super) fn emit_logical(&mut self, op: u32, width: Width, dst: Reg, left: Reg, right: Src) {
        if let Src::Imm(value) = right
            && let Some(fields) = encode_logical_immediate(width, value)
        {
            return self.encode(0x1200_0000 | op | fields, width, dst, left);
        }
        self.emit_three_register(0x0a00_0000 | op, width, dst, left, right);
    }

    fn emit_three_register(&mut self, opcode: u32, width: Width, dst: Reg, left: Reg, right: Src) {
        let right = self.load_into_register_or_zero(width, right, SCRATCH2);
        self.encode(opcode | number(right) << 16, width, dst, left);
    }

    pub fn update(&mut self, op: Alu, width: Width, mem: Mem, src: impl Into<Src>) {
        self.load(width, SCRATCH, mem);
        self.alu(op, width, SCRATCH, SCRATCH, src);
        self.store(width, mem, SCRATCH);
    }

    pub fn alu(&mut self, op: Alu, width: Width, dst: Reg, left: Reg, right: impl Into<Src>) {
        let right = right.into();
        let top = if width == W64 { 63 } else { 31 };
        match (op, right) {
            (Alu::Add, _) => self.add(ADD, width, dst, left, right),
            (Alu::Sub, _) => self.add(SUB, width, dst, left, right),
            (Alu::And, _) => self.emit_logical(AND, width, dst, left, right),
            (Alu::Or, _) => self.emit_logical(ORR, width, dst, left, right),
            (Alu::Xor, _) => self.emit_logical(EOR, width, dst, left, right),
            (Alu::Mul, _) => self.emit_three_register(0x1b00_7c00, width, dst, left, right),
            (Alu::Shl, Src::Imm(count)) => {
                self.emit_bit_field(false, width, dst, left, (count as u32).wrapping_neg() & top, !count as u32 & top)
            }
            (Alu::Shr | Alu::Sar, Src::Imm(count)) => {
                self.emit_bit_field(op == Alu::Sar, width, dst, left, count as u32 & top, top)
            }
            (Alu::Shl, _) => self.emit_three_register(0x1ac0_2000, width, dst, left, right),
            (Alu::Shr, _) => self.emit_three_register(0x1ac0_2400, width, dst, left, right),
            (Alu::Sar, _) => self.emit_three_register(0x1ac0_2800, width, dst, left, right),
        }
    }

    pub fn checked(&mut self, op: Alu, dst: Reg, left: Reg, right: impl Into<Src>, overflow: Label) {
        if op == Alu::Mul {
            let right = self.load_into_register(W32, right.into(), SCRATCH2);
            emit!(self ; smull x16, W(left.0), W(right.0) ; cmp x16, w16, sxtw ; mov W(dst.0), w16);
            return self.jump_on_flags(Flags::Equal, false, overflow);
        }
        self.add(if op == Alu::Add { ADDS } else { SUBS }, W32, dst, left, right.into());
        self.jump_on_flags(Flags::Overflow, true, overflow);
    }

    pub fn divide(&mut self, is_remainder: bool, dst: Reg, left: Reg, right: Reg) {
        if is_remainder {
            emit!(self ; sdiv w16, W(left.0), W(right.0) ; msub W(dst.0), w16, W(right.0), W(left.0));
        } else {
            emit!(self ; sdiv W(dst.0), W(left.0), W(right.0));
        }
    }

    pub fn swap_bytes(&mut self, width: Width, reg: Reg) {
        match width {
            Width::W64 => emit!(self ; rev X(reg.0), X(reg.0)),
            _ => emit!(self ; rev W(reg.0), W(reg.0)),
        }
    }

    pub fn leading_zeros(&mut self, dst: Reg, src: Reg) {
        emit!(self ; clz W(dst.0), W(src.0));
    }
}

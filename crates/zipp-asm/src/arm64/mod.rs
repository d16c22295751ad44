//! The ARM64 back end. It needs only ARMv8.0, and uses `fjcvtzs` where that exists.
//!
//! Families of instructions that differ in a field are encoded here; single ones go through [`emit!`].
//!
//! Invariant: [`SCRATCH`] holds an operation's first operand or its result, and [`SCRATCH2`] an address or
//! its second operand. Reading a memory operand overwrites `SCRATCH2`, so the first operand is read first.

#![expect(clippy::useless_conversion, reason = "dynasm converts each register number")]

/// Assembles instructions that refer to no label.
macro_rules! emit {
    ($masm:ident $($code:tt)*) => {{
        $masm.keep_branches_in_range(0);
        dynasmrt::dynasm!($masm.out ; .arch aarch64 $($code)*);
    }};
}

mod control;
mod float;
mod integer;
mod labels;
mod vector;

use crate::Width::{self, *};
use crate::{Mem, Reg, Src};
use dynasmrt::{DynasmApi, SimpleAssembler};

/// The register assignments. x18 is unused, because some platforms reserve it.
pub mod abi {
    use crate::{FloatReg, Reg};

    pub const FRAME: Reg = Reg(29);
    pub const STACK: Reg = Reg(31);
    pub const ARGS: [Reg; 6] = [Reg(0), Reg(1), Reg(2), Reg(3), Reg(4), Reg(5)];
    pub const RESULT: Reg = Reg(8);
    pub const TEMPS: [Reg; 4] = [Reg(9), Reg(10), Reg(11), Reg(12)];
    pub const PINNED: [Reg; 2] = [Reg(27), Reg(28)];
    pub const CALLEE_SAVED: [Reg; 10] =
        [Reg(19), Reg(20), Reg(21), Reg(22), Reg(23), Reg(24), Reg(25), Reg(26), Reg(27), Reg(28)];
    pub const FLOAT_ARGS: [FloatReg; 2] = [FloatReg(0), FloatReg(1)];
    /// The number of allocatable floating-point registers. Their numbering skips the eight callee-saved ones.
    pub const FLOAT_COUNT: u8 = 23;
    pub const REG_LIMIT: usize = 32;

    pub fn general() -> impl Iterator<Item = Reg> {
        (0..16).chain(19..27).map(Reg)
    }
}

const SCRATCH: Reg = Reg(16);
const SCRATCH2: Reg = Reg(17);
/// The zero register. It shares its encoding with the stack pointer, and the instruction determines which is meant.
const ZERO: Reg = Reg(63);

pub fn is_this_processor() -> bool {
    cfg!(all(target_arch = "aarch64", target_endian = "little"))
}

pub struct Masm {
    out: SimpleAssembler,
    labels: labels::Labels,
    has_jsconv: bool,
}

impl Default for Masm {
    fn default() -> Self {
        let has_jsconv = cfg_select! {
            target_arch = "aarch64" => std::arch::is_aarch64_feature_detected!("jsconv"),
            _ => false,
        };
        Masm { has_jsconv, ..Masm::without_extensions() }
    }
}

/// The opcode bits that select a load or a store.
#[derive(Clone, Copy)]
enum Access {
    Store = 0x3800_0000,
    Load = 0x3840_0000,
    LoadSigned = 0x38c0_0000,
    FloatStore = 0x3c00_0000,
    FloatLoad = 0x3c40_0000,
}

impl Masm {
    pub fn without_extensions() -> Self {
        Masm { out: SimpleAssembler::new(), labels: labels::Labels::default(), has_jsconv: false }
    }

    pub fn offset(&self) -> u32 {
        self.out.offset().0 as u32
    }

    fn emit_word(&mut self, word: u32) {
        self.keep_branches_in_range(0);
        self.out.push_u32(word);
    }

    /// Emits `opcode` with `width` in the top bit, and `dst` and `src` in the low register fields.
    fn encode(&mut self, opcode: u32, width: Width, dst: Reg, src: Reg) {
        self.emit_word(opcode | u32::from(width == W64) << 31 | number(src) << 5 | number(dst));
    }

    /// Emits a load or a store. `reg` is the number of a general-purpose or floating-point register.
    fn emit_access(&mut self, access: Access, width: Width, reg: u32, Mem { mut base, index, mut offset }: Mem) {
        let size = [0, 0, 1, 1, 2, 3][width as usize];
        let opcode = access as u32 | size << 30 | reg;
        let is_scaled = |offset: i32| offset & !(0xfff << size) == 0;
        if let (Some((index, shift)), 0) = (index, offset)
            && [0, size].contains(&shift.into())
        {
            return self
                .emit_word(opcode | 0x20_6800 | number(index) << 16 | u32::from(shift > 0) << 12 | number(base) << 5);
        }
        if !is_scaled(offset) && !(-256..256).contains(&offset) {
            let low = Some(offset & 0xfff).filter(|&low| is_scaled(low)).unwrap_or(0);
            self.address(SCRATCH2, base.at(offset - low));
            (base, offset) = (SCRATCH2, low);
        }
        if index.is_some() {
            self.address(SCRATCH2, Mem { base, index, offset: 0 });
            base = SCRATCH2;
        }
        let displacement = if is_scaled(offset) { 1 << 24 | offset >> size << 10 } else { (offset & 0x1ff) << 12 };
        self.emit_word(opcode | displacement as u32 | number(base) << 5);
    }

    /// Returns a register other than the stack pointer that holds `src`, loading it into `scratch` if necessary.
    fn load_into_register(&mut self, width: Width, src: Src, scratch: Reg) -> Reg {
        match src {
            Src::Reg(reg) if reg != abi::STACK => reg,
            _ => {
                self.load(width, scratch, src);
                scratch
            }
        }
    }

    /// Like `load_into_register`, but returns the zero register for an immediate 0.
    fn load_into_register_or_zero(&mut self, width: Width, src: Src, scratch: Reg) -> Reg {
        if src == Src::Imm(0) { ZERO } else { self.load_into_register(width, src, scratch) }
    }
}

fn number(reg: Reg) -> u32 {
    u32::from(reg.0 & 31)
}

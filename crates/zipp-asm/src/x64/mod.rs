//! The x86-64 back end. It needs SSE4.1, and uses AVX, BMI2 and LZCNT where they exist.
//!
//! dynasmrt keeps the buffer, the labels and the jumps. Operands are encoded here, because its macros
//! need one form for each addressing mode and give run-time displacements four bytes.

mod control;
mod float;
mod integer;
mod vector;

use crate::{Label, Mem, Reg, Src, Width};
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler};

/// The register assignments.
pub mod abi {
    use crate::{FloatReg, Reg};

    pub const FRAME: Reg = Reg(5);
    pub const STACK: Reg = Reg(4);
    /// The C calling convention's integer arguments.
    pub const ARGS: [Reg; 6] = [Reg(7), Reg(6), Reg(2), Reg(1), Reg(8), Reg(9)];
    /// The register that holds a call's result. It is not in `ARGS`.
    pub const RESULT: Reg = Reg(0);
    /// Temporary registers, which are distinct from `ARGS` and `RESULT`.
    pub const TEMPS: [Reg; 4] = [Reg(3), Reg(10), Reg(12), Reg(13)];
    /// Callee-saved registers that the assembler never uses.
    pub const PINNED: [Reg; 2] = [Reg(14), Reg(15)];
    pub const CALLEE_SAVED: [Reg; 5] = [Reg(3), Reg(12), Reg(13), Reg(14), Reg(15)];
    /// The floating-point arguments of a C call. The first also holds the result.
    pub const FLOAT_ARGS: [FloatReg; 2] = [FloatReg(0), FloatReg(1)];
    /// The number of allocatable floating-point registers. All are caller-saved.
    pub const FLOAT_COUNT: u8 = 15;
    /// The exclusive upper bound of the register numbers.
    pub const REG_LIMIT: usize = 16;

    /// Iterates over the allocatable general-purpose registers.
    pub fn general() -> impl Iterator<Item = Reg> {
        [RESULT].into_iter().chain(ARGS).chain(TEMPS)
    }
}

const SCRATCH: Reg = Reg(11);
const FLOAT_SCRATCH: crate::FloatReg = crate::FloatReg(15);

macro_rules! has_feature {
    ($name:tt) => {
        cfg_select! {
            target_arch = "x86_64" => is_x86_feature_detected!($name),
            _ => false,
        }
    };
}

pub fn is_this_processor() -> bool {
    has_feature!("sse4.1")
}

pub struct Masm {
    out: VecAssembler<X64Relocation>,
    has_avx: bool,
    has_bmi2: bool,
    has_lzcnt: bool,
}

/// The r/m operand of a ModRM byte.
#[derive(Clone, Copy)]
enum Rm {
    Reg(u8),
    Mem(Mem),
}

impl Rm {
    /// Returns the REX.X and REX.B bits of this operand.
    fn get_rex_bits(self) -> u8 {
        match self {
            Rm::Reg(reg) => reg >> 3,
            Rm::Mem(mem) => mem.base.0 >> 3 | mem.index.map_or(0, |(index, _)| index.0 >> 3 << 1),
        }
    }
}

impl Default for Masm {
    fn default() -> Self {
        let has_avx = has_feature!("avx");
        let has_bmi2 = has_feature!("bmi2");
        let has_lzcnt = has_feature!("lzcnt");
        Masm { has_avx, has_bmi2, has_lzcnt, ..Masm::without_extensions() }
    }
}

impl Masm {
    /// Creates an assembler that uses only the baseline instruction set.
    pub fn without_extensions() -> Self {
        // Reserve capacity for a typical function, to avoid reallocations.
        Masm {
            out: VecAssembler::new_with_capacity(0, 4096, 0, 0, 256, 0, 256),
            has_avx: false,
            has_bmi2: false,
            has_lzcnt: false,
        }
    }

    pub fn offset(&self) -> u32 {
        self.out.offset().0 as u32
    }

    pub fn label(&mut self) -> Label {
        self.out.new_dynamic_label()
    }

    pub fn bind(&mut self, label: Label) {
        self.out.dynamic_label(label);
    }

    pub fn finish(self) -> Vec<u8> {
        self.out.finalize().expect("every label is bound")
    }

    /// Emits a legacy-encoded instruction. `prefix` is 0 if it has no prefix.
    fn encode(&mut self, prefix: u8, width: Width, opcode: &[u8], reg: u8, rm: Rm) {
        if prefix != 0 {
            self.out.push(prefix);
        }
        let rex = u8::from(width == Width::W64) << 3 | reg >> 3 << 2 | rm.get_rex_bits();
        if rex != 0 || (matches!(width, Width::I8 | Width::U8) && (reg >= 4 || matches!(rm, Rm::Reg(4..)))) {
            self.out.push(0x40 | rex);
        }
        self.out.extend(opcode);
        self.encode_operands(reg, rm);
    }

    /// Emits a VEX-encoded instruction. `map` and `prefix` are the values of the VEX fields.
    fn encode_vex(&mut self, (map, prefix, opcode): (u8, u8, u8), width: Width, reg: u8, other: u8, rm: Rm) {
        let inverted = !(reg >> 3 << 2 | rm.get_rex_bits()) << 5;
        self.out.extend([
            0xc4,
            inverted | map,
            u8::from(width == Width::W64) << 7 | (!other & 15) << 3 | prefix,
            opcode,
        ]);
        self.encode_operands(reg, rm);
    }

    fn encode_operands(&mut self, reg: u8, rm: Rm) {
        let Mem { base, index, offset } = match rm {
            Rm::Reg(other) => return self.out.push(0xc0 | (reg & 7) << 3 | other & 7),
            Rm::Mem(mem) => mem,
        };
        let mode = if offset == 0 && base.0 & 7 != 5 {
            0
        } else if i8::try_from(offset).is_ok() {
            1
        } else {
            2
        };
        if index.is_some() || base.0 & 7 == 4 {
            let (index, shift) = index.unwrap_or((abi::STACK, 0));
            self.out.extend([mode << 6 | (reg & 7) << 3 | 4, shift << 6 | (index.0 & 7) << 3 | base.0 & 7]);
        } else {
            self.out.push(mode << 6 | (reg & 7) << 3 | base.0 & 7);
        }
        self.out.extend(&offset.to_le_bytes()[..[0, 1, 4][usize::from(mode)]]);
    }

    /// Converts `src` to an r/m operand. An immediate is loaded into the scratch register.
    fn resolve_rm(&mut self, src: Src) -> Rm {
        match src {
            Src::Reg(reg) => Rm::Reg(reg.0),
            Src::Mem(mem) => Rm::Mem(mem),
            Src::Imm(_) => {
                self.mov(SCRATCH, src);
                Rm::Reg(SCRATCH.0)
            }
        }
    }

    fn load_into_register(&mut self, width: Width, src: Src) -> Reg {
        let Src::Reg(reg) = src else {
            self.load(width, SCRATCH, src);
            return SCRATCH;
        };
        reg
    }
}

/// Returns `src` as a 32-bit immediate, or `None` if it is not encodable at `width`.
fn to_immediate(width: Width, src: Src) -> Option<i32> {
    let Src::Imm(value) = src else { return None };
    if width == Width::W64 { i32::try_from(value).ok() } else { Some(value as i32) }
}

//! The operands and operations that every back end takes.

pub use dynasmrt::DynamicLabel as Label;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Reg(pub u8);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FloatReg(pub u8);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Mem {
    pub base: Reg,
    pub index: Option<(Reg, u8)>,
    pub offset: i32,
}

impl Reg {
    pub fn at(self, offset: impl TryInto<i32>) -> Mem {
        Mem { base: self, index: None, offset: offset.try_into().ok().expect("the offset fits") }
    }

    /// Returns the memory operand `self + (index << shift) + offset`.
    pub fn indexed(self, index: Reg, shift: u8, offset: usize) -> Mem {
        Mem { index: Some((index, shift)), ..self.at(offset) }
    }
}

/// A source operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Src {
    Reg(Reg),
    Imm(i64),
    Mem(Mem),
}

impl From<Reg> for Src {
    fn from(reg: Reg) -> Src {
        Src::Reg(reg)
    }
}

impl From<Mem> for Src {
    fn from(mem: Mem) -> Src {
        Src::Mem(mem)
    }
}

macro_rules! immediates {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Src {
            fn from(value: $integer) -> Src { Src::Imm(value as i64) }
        }
    )*};
}
immediates!(u8 i32 u32 u64 usize);

/// The size of an operation, and how a narrow load extends. Arithmetic takes `W32` and `W64`;
/// comparisons and updates of memory also take `U8`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Width {
    I8,
    U8,
    I16,
    U16,
    W32,
    W64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Alu {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Sar,
    Shr,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Ge,
    Le,
    Gt,
    /// This and the next three conditions are unsigned comparisons.
    Below,
    AboveEq,
    BelowEq,
    Above,
    /// This and the next condition test the bitwise AND of the operands.
    NoBits,
    AnyBits,
}

impl Cond {
    /// Returns this condition if `holds` is true, and its inverse otherwise.
    pub fn is(self, holds: bool) -> Cond {
        use Cond::*;
        [Eq, Ne, Lt, Ge, Le, Gt, Below, AboveEq, BelowEq, Above, NoBits, AnyBits][self as usize ^ usize::from(!holds)]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatUnary {
    Abs,
    Negate,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundToEven,
    /// Rounds to the nearest single-precision number.
    Single,
}

/// An operation on each of the sixteen bytes of a floating-point register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum VectorOp {
    And,
    Or,
    /// Sets each byte to all ones if the operands' bytes are equal, and to zero otherwise.
    Equal,
    /// Selects the byte of the left operand that the right operand's byte indexes. Each index must be below 16.
    Lookup,
}

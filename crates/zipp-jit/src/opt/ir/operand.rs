//! The operand types of the opcode table.

use super::types::Type;
use crate::exit::Repr;
use zipp_vm::function::ValueType;

/// What an operation requires of an input, or guarantees of its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum OperandType {
    /// No value.
    Void,
    /// A value in any representation.
    Any,
    /// A value in a general-purpose register.
    Bits,
    Int32,
    Float64,
    Word,
    /// A tagged value of this type.
    Typed(Type),
    /// An int32 that has passed `Test::IN_BOUNDS`.
    CheckedIndex,
    /// A cell that has passed `Test::Shape`, with no change of shape since.
    ShapeChecked,
    /// A cell that has passed `Test::ElementsKind`, with no change of elements kind since.
    ElementsChecked,
    /// An instance whose class is proven, by a `Proof` or by a typed array's elements kind.
    ClassChecked,
    /// A typed array or a `DataView` that has passed `Test::Attached`, with no call since.
    Attached,
}

impl OperandType {
    pub const TAGGED: OperandType = OperandType::Typed(Type::ANY);
    pub const VALUE: OperandType = OperandType::Typed(Type::VALUE);

    /// Returns what a typed function's parameter of type `ty` requires.
    pub fn from_parameter(ty: ValueType) -> OperandType {
        match ty {
            ValueType::Int32 => OperandType::Int32,
            ValueType::Float64 => OperandType::Float64,
            ValueType::Instance(_) => OperandType::ClassChecked,
            _ => OperandType::Typed(Type::from_value_type(ty)),
        }
    }

    pub fn accepts_repr(self, repr: Repr) -> bool {
        use OperandType::*;
        match self {
            Void => repr == Repr::None,
            Any => repr != Repr::None,
            Bits => !matches!(repr, Repr::None | Repr::Float64),
            Int32 | CheckedIndex => repr == Repr::Int32,
            Float64 => repr == Repr::Float64,
            Word => repr == Repr::Word,
            Typed(_) | ShapeChecked | ElementsChecked | ClassChecked | Attached => repr == Repr::Tagged,
        }
    }
}

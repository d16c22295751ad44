//! The tests that guards, branches and `Pi` nodes share. A test refines its first operand.

use super::alias::{self, AliasSet};
use super::operand::OperandType;
use super::types::{Partition, Type};
use zipp_asm::Cond;
use zipp_bytecode::{Predicate, Special};
use zipp_vm::CellKind;
use zipp_vm::object::ElementsKind;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Test {
    /// Compares two int32s.
    Int(Cond),
    /// Compares two doubles. It fails if either is NaN.
    Float(Cond),
    /// Compares the bits of two operands.
    Identical,
    StrictEqual,
    /// Strict equality with a Latin-1 atom, whose `length` and first eight bytes (`prefix`) are known.
    EqualsAtom {
        prefix: u64,
        length: u32,
    },
    Predicate(Predicate),
    /// Tests for any cell. The empty value is not one.
    Cell,
    /// Tests an element for the empty value. A guard that `is_fusable` may merge with the element's next type guard.
    Hole {
        is_fusable: bool,
    },
    /// Tests a value's prototype chain for a prototype. Deoptimizes at a proxy.
    Inherits,
    /// Tests a cell for one of `ids`, whose last entry may repeat. Cells of these shapes have the type `ty`.
    /// `aliases` is empty if a watchpoint keeps the shapes stable.
    Shape {
        ids: [u32; 4],
        aliases: AliasSet,
        ty: Type,
    },
    Kind(CellKind),
    /// Tests a cell for an elements kind from `first` to `last`, inclusive.
    ElementsKind {
        first: ElementsKind,
        last: ElementsKind,
    },
    /// Tests that the buffer at `buffer_offset` in a typed array or a `DataView` is not detached.
    Attached {
        buffer_offset: u32,
    },
    /// Tests for a type that the bytecode or another node guarantees. Only assertions execute it.
    HasType(Type),
}

/// A test together with its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Condition {
    pub test: Test,
    pub expected: bool,
}

impl Test {
    /// The unsigned comparison of an index with a length.
    pub const IN_BOUNDS: Test = Test::Int(Cond::Below);
    pub const IS_EMPTY: Test = Test::Predicate(Predicate::Is(Special::Empty));

    pub const fn with_result(self, expected: bool) -> Condition {
        Condition { test: self, expected }
    }

    pub const fn to_passing(self) -> Condition {
        self.with_result(true)
    }

    pub const fn to_failing(self) -> Condition {
        self.with_result(false)
    }

    /// Returns what the test's machine code requires of its first operand.
    pub fn get_subject_type(self) -> OperandType {
        match self {
            Test::Int(_) => OperandType::Int32,
            Test::Float(_) => OperandType::Float64,
            Test::Identical | Test::HasType(_) => OperandType::Bits,
            Test::Cell
            | Test::Hole { .. }
            | Test::Predicate(Predicate::Is(_) | Predicate::Nullish | Predicate::Int32) => OperandType::TAGGED,
            // These dereference whatever has a cell's tag, as the empty value does.
            Test::Predicate(_) | Test::StrictEqual | Test::EqualsAtom { .. } | Test::Inherits => OperandType::VALUE,
            Test::Shape { .. } | Test::Kind(_) | Test::ElementsKind { .. } => OperandType::Typed(Type::CELL),
            Test::Attached { .. } => OperandType::ClassChecked,
        }
    }

    /// Returns what the test's machine code requires of its other operands.
    pub fn get_comparand_type(self) -> OperandType {
        if self == Test::Inherits { OperandType::Bits } else { self.get_subject_type() }
    }

    /// Returns the mutable state that the result depends on. A write to it ends the fact.
    pub fn get_reads(self) -> AliasSet {
        match self {
            Test::Shape { aliases, .. } => aliases,
            Test::ElementsKind { last: ElementsKind::Int32, .. } => alias::INT32_ARRAYS,
            Test::ElementsKind { last: ElementsKind::Number, .. } => alias::NUMBER_ARRAYS,
            Test::ElementsKind { last, .. } if last >= ElementsKind::TypedGeneral => alias::IMMUTABLE,
            Test::ElementsKind { .. }
            | Test::Inherits
            | Test::Attached { .. }
            | Test::Predicate(Predicate::PlainArray) => alias::CALLS,
            Test::Int(_)
            | Test::Float(_)
            | Test::Identical
            | Test::StrictEqual
            | Test::EqualsAtom { .. }
            | Test::Predicate(_)
            | Test::Cell
            | Test::Hole { .. }
            | Test::Kind(_)
            | Test::HasType(_) => alias::IMMUTABLE,
        }
    }

    /// Returns the types of the first operand for which the test can pass and can fail.
    pub fn get_partition(self) -> Partition {
        match self {
            Test::Predicate(predicate) => Partition::from_predicate(predicate),
            Test::Cell => Partition::from_exact(Type::CELL),
            Test::Hole { .. } => Partition::from_exact(Type::EMPTY),
            Test::Kind(kind) => Partition::from_exact(Type::from_kind(kind)),
            Test::HasType(ty) => Partition::from_exact(ty),
            Test::Shape { ty, .. } => Partition::from_necessary(ty),
            Test::EqualsAtom { .. } => Partition::from_necessary(Type::STRING),
            Test::Inherits => Partition::from_necessary(Type::OBJECT),
            Test::ElementsKind { first, last } => Partition::from_necessary(match (first, last) {
                (ElementsKind::TypedGeneral, _) | (_, ElementsKind::Dense | ElementsKind::Sparse) => Type::OBJECT,
                _ if first > ElementsKind::TypedGeneral => Type::INSTANCE,
                _ => Type::ARRAY,
            }),
            Test::Int(_) | Test::Float(_) | Test::Identical | Test::StrictEqual | Test::Attached { .. } => {
                Partition::UNKNOWN
            }
        }
    }
}

impl Condition {
    /// Returns the type of a value of type `ty` that satisfies the condition.
    pub fn refine_type(self, ty: Type) -> Type {
        let partition = self.test.get_partition();
        ty & if self.expected { partition.may_pass } else { partition.may_fail }
    }

    /// Whether every value of type `ty` satisfies the condition.
    pub fn is_proven_by(self, ty: Type) -> bool {
        self.test.get_partition().fold_test(ty) == Some(self.expected)
    }

    /// Whether the refined type expresses everything that the condition establishes.
    pub fn is_type_fact(self) -> bool {
        self.is_proven_by(self.refine_type(Type::ANY))
    }
}

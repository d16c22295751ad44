//! The type lattice.
//!
//! Invariant: a node's type holds wherever the node's value is available. A narrower type that holds only on some
//! paths belongs to a separate node: a guard, a `Pi` or a `Proof`.

use std::fmt;
use zipp_bytecode::{Predicate, Special, TypeName};
use zipp_vm::function::ValueType;
use zipp_vm::watchpoint::Representation;
use zipp_vm::{CellKind, Value};

const FIRST_CELL_BIT: u32 = 7;
const LAST_CELL_KIND: CellKind = CellKind::Undetectable;

/// Returns the type bits for the cell kinds from `first` to `last`, inclusive.
const fn compute_cell_bits(first: CellKind, last: CellKind) -> u32 {
    (2 << (FIRST_CELL_BIT + last as u32)) - (1 << (FIRST_CELL_BIT + first as u32))
}

bitflags::bitflags! {
    /// The set of values that a node may have, with one bit for each cell kind. `INT32` and `DOUBLE` describe how a
    /// tagged number is boxed. The empty set is the type of a value in unreachable code.
    ///
    /// Wider sets come first, because the printer uses the first names that cover a type.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct Type: u32 {
        /// Any tagged value.
        const ANY = Self::VALUE.bits() | Self::EMPTY.bits();
        /// Any tagged value except the empty value.
        const VALUE = Self::NUMBER.bits() | Self::NULLISH.bits() | Self::BOOLEAN.bits() | Self::CELL.bits();
        const CELL = compute_cell_bits(CellKind::String, LAST_CELL_KIND);
        const OBJECT = compute_cell_bits(CellKind::FIRST_OBJECT, LAST_CELL_KIND);
        const CALLABLE = compute_cell_bits(CellKind::FIRST_CALLABLE, LAST_CELL_KIND);
        /// The engine's own cells, which scripts cannot observe.
        const INTERNAL = compute_cell_bits(CellKind::Bytes, CellKind::Foreign);
        const NUMBER = Self::INT32.bits() | Self::DOUBLE.bits();
        const NULLISH = Self::UNDEFINED.bits() | Self::NULL.bits();

        const INT32 = 1;
        const DOUBLE = 1 << 1;
        const UNDEFINED = 1 << 2;
        const NULL = 1 << 3;
        const BOOLEAN = 1 << 4;
        /// The marker for a hole, an uninitialized binding or a pending exception. Its bits are a null pointer's.
        const EMPTY = 1 << 5;
        /// The type of every `Word` node.
        const WORD = 1 << 6;

        const STRING = Self::from_kind(CellKind::String).bits();
        const SYMBOL = Self::from_kind(CellKind::Symbol).bits();
        const BIGINT = Self::from_kind(CellKind::BigInt).bits();
        const BACKING_STORE = Self::from_kind(CellKind::BackingStore).bits();
        const SCOPE = Self::from_kind(CellKind::Scope).bits();
        const ACCESSOR = Self::from_kind(CellKind::Accessor).bits();
        const WATCHPOINT = Self::from_kind(CellKind::Watchpoint).bits();
        const CODE = Self::from_kind(CellKind::Code).bits();
        /// The state of a `for…in` loop, which is the only foreign cell that bytecode holds in a register.
        const ENUMERATOR = Self::from_kind(CellKind::Foreign).bits();
        const PLAIN_OBJECT = Self::from_kind(CellKind::Object).bits();
        const ARRAY = Self::from_kind(CellKind::Array).bits();
        const INSTANCE = Self::from_kind(CellKind::Instance).bits();
        const CLOSURE = Self::from_kind(CellKind::Closure).bits();
        const NATIVE_FUNCTION = Self::from_kind(CellKind::NativeFunction).bits();
        const CALLABLE_INSTANCE = Self::from_kind(CellKind::CallableInstance).bits();
        const UNDETECTABLE = Self::from_kind(CellKind::Undetectable).bits();
    }
}

/// The types for which a test can succeed and can fail.
#[derive(Clone, Copy)]
pub struct Partition {
    pub may_pass: Type,
    pub may_fail: Type,
}

impl Partition {
    /// The partition of a test that reveals nothing about its operand's type.
    pub const UNKNOWN: Partition = Partition::from_necessary(Type::all());

    /// Describes a test that succeeds exactly for the values of `ty`.
    pub const fn from_exact(ty: Type) -> Partition {
        Partition { may_pass: ty, may_fail: ty.complement() }
    }

    /// Describes a test that succeeds only for some values of `ty`.
    pub const fn from_necessary(ty: Type) -> Partition {
        Partition { may_pass: ty, may_fail: Type::all() }
    }

    /// Describes `predicate`. Undetectable objects have a cell kind of their own, so they need no special case.
    pub fn from_predicate(predicate: Predicate) -> Partition {
        Partition::from_exact(match predicate {
            Predicate::Truthy => {
                let always_truthy = (Type::OBJECT - Type::UNDETECTABLE) | Type::SYMBOL;
                return Partition { may_pass: !(Type::NULLISH | Type::UNDETECTABLE), may_fail: !always_truthy };
            }
            Predicate::Is(Special::True | Special::False) => return Partition::from_necessary(Type::BOOLEAN),
            Predicate::PlainArray => return Partition::from_necessary(Type::ARRAY),
            Predicate::TypedArray => return Partition::from_necessary(Type::INSTANCE),
            Predicate::FunctionApply => return Partition::from_necessary(Type::CALLABLE),
            Predicate::Nullish => Type::NULLISH,
            Predicate::LooselyNull => Type::NULLISH | Type::UNDETECTABLE,
            Predicate::Is(Special::Undefined) => Type::UNDEFINED,
            Predicate::Is(Special::Null) => Type::NULL,
            Predicate::Is(Special::Empty) => Type::EMPTY,
            Predicate::Int32 => Type::INT32,
            Predicate::Object => Type::OBJECT,
            Predicate::TypeOf(TypeName::Undefined) => Type::UNDEFINED | Type::UNDETECTABLE,
            Predicate::TypeOf(TypeName::Boolean) => Type::BOOLEAN,
            Predicate::TypeOf(TypeName::Number) => Type::NUMBER,
            Predicate::TypeOf(TypeName::String) => Type::STRING,
            Predicate::TypeOf(TypeName::Symbol) => Type::SYMBOL,
            Predicate::TypeOf(TypeName::BigInt) => Type::BIGINT,
            Predicate::TypeOf(TypeName::Object) => (Type::OBJECT - Type::CALLABLE) | Type::NULL,
            Predicate::TypeOf(TypeName::Function) => Type::CALLABLE - Type::UNDETECTABLE,
        })
    }

    /// Returns the test's result for an operand of type `ty`, if the type determines it.
    pub fn fold_test(self, ty: Type) -> Option<bool> {
        match (ty.intersects(self.may_pass), ty.intersects(self.may_fail)) {
            (true, false) => Some(true),
            (false, true) => Some(false),
            // Unreachable code is left as it is.
            _ => None,
        }
    }
}

impl Type {
    pub const fn from_kind(kind: CellKind) -> Type {
        Type::from_bits_retain(compute_cell_bits(kind, kind))
    }

    /// Returns the type of a cell whose header has the bits `header`.
    pub fn from_header(header: u64) -> Type {
        let kind = (header >> (8 * crate::layout::KIND)) as u8;
        Type::from_bits_retain(1 << (FIRST_CELL_BIT + u32::from(kind)))
    }

    pub fn from_value(value: Value) -> Type {
        match value {
            _ if let Some(kind) = value.get_kind() => Type::from_kind(kind),
            Value::EMPTY => Type::EMPTY,
            Value::UNDEFINED => Type::UNDEFINED,
            Value::NULL => Type::NULL,
            _ if value.is_int() => Type::INT32,
            _ if value.is_number() => Type::DOUBLE,
            _ => Type::BOOLEAN,
        }
    }

    pub fn from_field_representation(representation: Representation) -> Type {
        match representation {
            Representation::Int32 => Type::INT32,
            Representation::Number => Type::NUMBER,
            Representation::Cell => Type::CELL,
            Representation::Any => Type::VALUE,
        }
    }

    pub fn from_value_type(ty: ValueType) -> Type {
        match ty {
            ValueType::Any => Type::VALUE,
            ValueType::Int32 => Type::INT32,
            ValueType::Float64 => Type::NUMBER,
            ValueType::Boolean => Type::BOOLEAN,
            ValueType::String => Type::STRING,
            ValueType::Object => Type::OBJECT,
            ValueType::Instance(_) => Type::INSTANCE,
        }
    }

    pub fn is_subtype_of(self, other: Type) -> bool {
        other.contains(self)
    }

    /// Whether values of this type are engine pointers, whose layout follows from the guards on the object that they
    /// were loaded from, and not from the type alone.
    pub fn is_derived_pointer(self) -> bool {
        self.is_subtype_of(Type::INTERNAL | Type::WORD)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let join_names = |ty: Type| {
            // A set that includes the internal cells has all of them, so no unnamed bit is left over.
            let names: Vec<String> = ty.iter_names().map(|(name, _)| name.to_lowercase()).collect();
            names.join("|")
        };
        let included = join_names(*self);
        let excluded = format!("value-{}", join_names(Type::VALUE - *self).replace('|', "-"));
        if self.is_empty() {
            f.write_str("unreachable")
        } else if self.is_subtype_of(Type::VALUE) && *self != Type::VALUE && excluded.len() < included.len() {
            f.write_str(&excluded)
        } else {
            f.write_str(&included)
        }
    }
}

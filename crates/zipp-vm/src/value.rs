//! NaN-boxed values.
//!
//! ```text
//! 0000 pppp pppp pppp   a cell's address, or one of the small constants
//! 0002 .... to fffc     a double, plus 2^49
//! fffe 0000 iiii iiii   an int32
//! ```
//! A number that fits an int32 may still be boxed as a double.

use crate::cell::{Cell, CellKind};
use crate::{BigInt, Obj, Str, Symbol};
use std::marker::PhantomData;
use zipp_bytecode::Special;
use zipp_heap::{Gc, Header};

/// A JavaScript value. `==` compares bits; [`crate::compare`] has the language's equality.
///
/// It may reference a cell, so it is not `Send`. The `Trace` derive depends on that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64, PhantomData<*const Header>);

/// A decoded value, for pattern matching.
#[derive(Clone, Copy)]
pub enum Unpacked {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    String(Str),
    Symbol(Gc<Symbol>),
    BigInt(Gc<BigInt>),
    Object(Obj),
}

impl Value {
    pub const NUMBER_TAG: u64 = 0xfffe << 48;
    pub const DOUBLE_OFFSET: u64 = 1 << 49;
    /// Set in `null`, `undefined` and the booleans.
    pub const OTHER_TAG: u64 = 2;
    /// The only bit in which `undefined` and `null` differ.
    pub const UNDEFINED_BIT: u64 = 8;

    /// Not a JavaScript value: a hole, an uninitialized binding, or a throw returned to compiled code.
    pub const EMPTY: Value = Value::from_raw_bits(0);
    /// Not a JavaScript value: see [`crate::iterator::Step`].
    pub const DONE: Value = Value::from_raw_bits(14);
    pub const NULL: Value = Value::from_raw_bits(2);
    pub const UNDEFINED: Value = Value::from_raw_bits(10);
    pub const FALSE: Value = Value::from_raw_bits(6);
    pub const TRUE: Value = Value::from_raw_bits(7);
    pub const NAN: Value = Value::from_double(f64::NAN);

    #[inline(always)]
    const fn from_raw_bits(bits: u64) -> Value {
        Value(bits, PhantomData)
    }

    #[inline(always)]
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// # Safety
    /// The bits are those of a live value.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Value {
        Value::from_raw_bits(bits)
    }

    #[inline(always)]
    pub const fn from_int32(value: i32) -> Value {
        Value::from_raw_bits(Value::NUMBER_TAG | value as u32 as u64)
    }

    /// Boxes `value` as a double even if it is an integer.
    #[inline(always)]
    pub const fn from_double(value: f64) -> Value {
        Value::from_raw_bits(if value.is_nan() { f64::NAN } else { value }.to_bits() + Value::DOUBLE_OFFSET)
    }

    #[inline(always)]
    pub fn from_number(value: f64) -> Value {
        // `as` saturates, which takes x86 four more instructions, and any int will do for a value out of range.
        let int = cfg_select! {
            // SAFETY: every x86-64 processor has SSE2.
            target_arch = "x86_64" => unsafe { std::arch::x86_64::_mm_cvttsd_si32(std::arch::x86_64::_mm_set_sd(value)) },
            _ => value as i32,
        };
        if f64::from(int).to_bits() == value.to_bits() { Value::from_int32(int) } else { Value::from_double(value) }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self == Value::EMPTY
    }

    /// Returns `None` for the empty value.
    #[inline(always)]
    pub fn to_option(self) -> Option<Value> {
        (!self.is_empty()).then_some(self)
    }

    #[inline(always)]
    pub fn is_undefined(self) -> bool {
        self == Value::UNDEFINED
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self == Value::NULL
    }

    #[inline(always)]
    pub fn is_nullish(self) -> bool {
        self.0 & !Value::UNDEFINED_BIT == Value::NULL.0
    }

    #[inline(always)]
    pub fn is_int(self) -> bool {
        self.0 >= Value::NUMBER_TAG
    }

    #[inline(always)]
    pub fn is_number(self) -> bool {
        self.0 & Value::NUMBER_TAG != 0
    }

    #[inline(always)]
    pub fn as_bool(self) -> Option<bool> {
        (self.0 & !1 == Value::FALSE.0).then_some(self == Value::TRUE)
    }

    #[inline(always)]
    pub fn as_int(self) -> Option<i32> {
        self.is_int().then_some(self.0 as i32)
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<f64> {
        match self.as_int() {
            Some(int) => Some(int.into()),
            None => self.is_number().then(|| f64::from_bits(self.0 - Value::DOUBLE_OFFSET)),
        }
    }

    /// Converts a double that is exactly an int32 to the int32 encoding, and returns any other value unchanged.
    #[inline(always)]
    pub fn normalize(self) -> Value {
        if self.is_int() { self } else { self.as_number().map_or(self, Value::from_number) }
    }

    #[inline(always)]
    pub fn as_cell(self) -> Option<Gc<Header>> {
        let is_cell = self.0 & (Value::NUMBER_TAG | Value::OTHER_TAG) == 0 && self.0 != 0;
        // SAFETY: what is neither a number nor a constant is a cell's address.
        is_cell.then(|| unsafe { Gc::from_address(self.0 as usize) })
    }

    /// Returns `None` if the value is a cell.
    pub fn as_immediate(self) -> Option<Immediate> {
        self.as_cell().is_none().then_some(Immediate(self.0))
    }

    #[inline(always)]
    pub fn get_kind(self) -> Option<CellKind> {
        self.as_cell().map(CellKind::from_cell)
    }

    /// Keeps the value's cell, if it has one, visible to the stack scan up to this point.
    #[inline(always)]
    pub fn keep_alive(self) {
        zipp_heap::keep_address_alive(self.0 as usize);
    }

    /// Returns the cell, if it is a `T`.
    #[inline(always)]
    pub fn downcast<T: Cell>(self) -> Option<Gc<T>> {
        // SAFETY: `T::is` vouches for the layout.
        self.as_cell().filter(|&cell| T::is(cell)).map(|cell| unsafe { cell.cast() })
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<Obj> {
        self.downcast().map(Obj)
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<Str> {
        self.downcast().map(Str)
    }

    #[inline(always)]
    pub fn as_symbol(self) -> Option<Gc<Symbol>> {
        self.downcast()
    }

    #[inline(always)]
    pub fn as_bigint(self) -> Option<Gc<BigInt>> {
        self.downcast()
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self.as_object().is_some()
    }

    #[inline(always)]
    pub fn is_string(self) -> bool {
        self.as_string().is_some()
    }

    #[inline(always)]
    pub fn is_callable(self) -> bool {
        self.get_kind() >= Some(CellKind::FIRST_CALLABLE)
    }

    #[inline]
    pub fn unpack(self) -> Unpacked {
        let cell = || {
            let object = self.as_object().map(Unpacked::Object);
            let text = || self.as_string().map(Unpacked::String).or_else(|| self.as_symbol().map(Unpacked::Symbol));
            object.or_else(text).or_else(|| self.as_bigint().map(Unpacked::BigInt))
        };
        match self {
            Value::UNDEFINED => Unpacked::Undefined,
            Value::NULL => Unpacked::Null,
            Value::TRUE | Value::FALSE => Unpacked::Bool(self == Value::TRUE),
            _ => self.as_number().map(Unpacked::Number).or_else(cell).expect("a JavaScript value"),
        }
    }
}

/// A value that is not a cell, and so may be sent to another thread.
#[derive(Clone, Copy)]
pub struct Immediate(u64);

impl From<Immediate> for Value {
    fn from(immediate: Immediate) -> Value {
        Value::from_raw_bits(immediate.0)
    }
}

impl Default for Value {
    fn default() -> Self {
        Value::UNDEFINED
    }
}

impl<T> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(cell: Gc<T>) -> Value {
        Value::from_raw_bits(cell.get_address() as u64)
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(value: bool) -> Value {
        Value::from_raw_bits(Value::FALSE.0 | u64::from(value))
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(value: f64) -> Value {
        Value::from_number(value)
    }
}

macro_rules! from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Value {
            #[inline(always)]
            fn from(value: $integer) -> Value {
                i32::try_from(value).map_or_else(|_| Value::from_double(value as f64), Value::from_int32)
            }
        }
    )*};
}
from_integers!(i32 u32 i64 u64 usize);

impl From<Special> for Value {
    #[inline(always)]
    fn from(special: Special) -> Value {
        [Value::UNDEFINED, Value::NULL, Value::FALSE, Value::TRUE, Value::EMPTY][special as usize]
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (*self, self.as_number(), self.as_bool()) {
            (_, Some(number), _) => write!(f, "{number}"),
            (_, _, Some(boolean)) => write!(f, "{boolean}"),
            (Value::EMPTY, ..) => f.write_str("empty"),
            (Value::NULL, ..) => f.write_str("null"),
            (Value::UNDEFINED, ..) => f.write_str("undefined"),
            _ => write!(f, "{:#x}", self.0),
        }
    }
}

//! Typed functions: Rust functions that compiled code calls directly, with unboxed arguments and no frame state.
//!
//! A typed function runs no JavaScript, throws nothing and fires no watchpoint. One that returns an `Option` may *bail
//! out* with `None`, before any side effect; its caller then performs the operation generically.

use crate::object::Class;
use crate::{Context, Data, Gc, Instance, Obj, Str, Value};

bitflags::bitflags! {
    /// A set of kinds of mutable state.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct State: u8 {
        /// The entries of maps and sets.
        const COLLECTIONS = 1;
        /// Internal slots that only ordinary calls write, such as a date's time value.
        const INTERNAL_SLOTS = 2;
        /// The lengths, elements kinds and elements of arrays.
        const ARRAYS = 4;
        const TYPED_ELEMENTS = 8;
        /// The tables of dictionary objects.
        const DICTIONARIES = 16;
        /// The state of built-in iterators, of the random number generator, and of the latest pattern match.
        const ITERATORS = 32;
        /// Everything, including the named properties of any object.
        const ALL = 127;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Effects {
    pub reads: State,
    pub writes: State,
    /// The function may allocate, and so collect. Flattening a rope allocates.
    pub allocates: bool,
    /// The function returns a new object of the current realm, so two calls are never equivalent.
    pub creates_object: bool,
}

impl Effects {
    pub const NONE: Effects =
        Effects { reads: State::empty(), writes: State::empty(), allocates: false, creates_object: false };
    pub const ALLOCATES: Effects = Effects { allocates: true, ..Effects::NONE };
    pub const CREATES_OBJECT: Effects = Effects { creates_object: true, ..Effects::ALLOCATES };

    pub const fn with_reads(self, reads: State) -> Effects {
        Effects { reads, ..self }
    }

    pub const fn with_writes(self, writes: State) -> Effects {
        Effects { writes, ..self }
    }
}

/// The type of a parameter or a result.
#[derive(Clone, Copy, Debug)]
pub enum ValueType {
    Any,
    Int32,
    Float64,
    Boolean,
    String,
    Object,
    Instance(fn() -> &'static Class),
}

/// A Rust type that stands for the JavaScript values of [`TypedValue::TYPE`].
pub trait TypedValue: Into<Value> {
    const TYPE: ValueType;
}

/// A type that a typed function can take.
///
/// # Safety
/// Its C representation is the one that compiled code has for [`TypedValue::TYPE`].
pub unsafe trait TypedParameter: TypedValue {}

/// A type that a typed function can return. Only `i32` and `f64` are returned unboxed.
pub trait TypedResult {
    type Raw;
    const TYPE: ValueType;
    const CAN_BAIL_OUT: bool = false;

    fn into_raw(self) -> Self::Raw;
}

macro_rules! typed_values {
    ($([$($generics:tt)*] $type:ty => $value_type:expr, returned as $raw:ty;)*) => {$(
        impl<$($generics)*> TypedValue for $type {
            const TYPE: ValueType = $value_type;
        }

        impl<$($generics)*> TypedResult for $type {
            type Raw = $raw;
            const TYPE: ValueType = $value_type;

            #[inline(always)]
            fn into_raw(self) -> $raw {
                self.into()
            }
        }
    )*};
}

typed_values! {
    [] Value => ValueType::Any, returned as Value;
    [] i32 => ValueType::Int32, returned as i32;
    [] f64 => ValueType::Float64, returned as f64;
    [] bool => ValueType::Boolean, returned as Value;
    [] Str => ValueType::String, returned as Value;
    [] Obj => ValueType::Object, returned as Value;
    [T: Data] Gc<Instance<T>> => ValueType::Instance(Instance::<T>::get_static_class), returned as Value;
}

// SAFETY: a tagged value is one word, and a cell's is its address. Numbers follow the C calling convention.
unsafe impl TypedParameter for Value {}
// SAFETY: as above.
unsafe impl TypedParameter for i32 {}
// SAFETY: as above.
unsafe impl TypedParameter for f64 {}
// SAFETY: as above.
unsafe impl TypedParameter for Str {}
// SAFETY: as above.
unsafe impl TypedParameter for Obj {}
// SAFETY: as above.
unsafe impl<T: Data> TypedParameter for Gc<Instance<T>> {}

impl<T: TypedValue> TypedResult for Option<T> {
    type Raw = Value;
    const TYPE: ValueType = T::TYPE;
    const CAN_BAIL_OUT: bool = true;

    #[inline(always)]
    fn into_raw(self) -> Value {
        self.map_or(Value::EMPTY, Into::into)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub parameters: &'static [ValueType],
    pub result: ValueType,
    /// The result is boxed, and is the empty value after a bailout.
    pub can_bail_out: bool,
}

/// A function that takes the context and then `Parameters`.
pub trait TypedCode<Parameters> {
    const SIGNATURE: Signature;
    /// An `extern "C"` function that calls it.
    const ENTRY: unsafe extern "C" fn();
}

macro_rules! typed_code {
    ($entry:ident($($argument:ident: $parameter:ident),*)) => {
        extern "C" fn $entry<F, R, $($parameter),*>(cx: &mut Context, $($argument: $parameter),*) -> R::Raw
        where
            F: Fn(&mut Context, $($parameter),*) -> R + Copy,
            R: TypedResult,
        {
            const { assert!(size_of::<F>() == 0, "a typed function captures nothing") };
            // SAFETY: `F` has no bytes, it is `Copy`, and `TypedFunction::new` has received a value of it.
            let function: F = unsafe { std::mem::zeroed() };
            function(cx, $($argument),*).into_raw()
        }

        impl<F, R, $($parameter: TypedParameter),*> TypedCode<($($parameter,)*)> for F
        where
            F: Fn(&mut Context, $($parameter),*) -> R + Copy,
            R: TypedResult,
        {
            const SIGNATURE: Signature = Signature {
                parameters: &[$(<$parameter as TypedValue>::TYPE),*],
                result: R::TYPE,
                can_bail_out: R::CAN_BAIL_OUT,
            };
            // SAFETY: the entry is called only with the signature above.
            const ENTRY: unsafe extern "C" fn() = unsafe {
                std::mem::transmute::<extern "C" fn(&mut Context, $($parameter),*) -> R::Raw, unsafe extern "C" fn()>(
                    $entry::<F, R, $($parameter),*>,
                )
            };
        }
    };
}

typed_code!(call_nullary());
typed_code!(call_unary(first: A));
typed_code!(call_binary(first: A, second: B));
typed_code!(call_ternary(first: A, second: B, third: C));

/// Typed functions are equal if they have the same entry.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TypedFunction {
    pub entry: unsafe extern "C" fn(),
    /// The name that the IR printer shows.
    pub name: &'static str,
    pub signature: Signature,
    pub effects: Effects,
    /// As the variant of a builtin, its first parameter is `this`.
    pub takes_receiver: bool,
}

impl TypedFunction {
    pub const fn new<Parameters, F: TypedCode<Parameters> + Copy>(name: &'static str, effects: Effects, _: F) -> Self {
        TypedFunction { entry: F::ENTRY, name, signature: F::SIGNATURE, effects, takes_receiver: false }
    }

    pub const fn new_method<Parameters, F: TypedCode<Parameters> + Copy>(
        name: &'static str,
        effects: Effects,
        function: F,
    ) -> Self {
        TypedFunction { takes_receiver: true, ..TypedFunction::new(name, effects, function) }
    }
}

impl PartialEq for TypedFunction {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::fn_addr_eq(self.entry, other.entry)
    }
}

impl Eq for TypedFunction {}

impl std::hash::Hash for TypedFunction {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.entry as usize).hash(state);
    }
}

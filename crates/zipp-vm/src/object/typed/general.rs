//! The typed functions through which optimized code accesses an array of [`super::ElementsKind::TypedGeneral`]: one over
//! a resizable or immutable buffer, or one of `Float16` or 64-bit elements.

use super::TypedArray;
use crate::function::{Effects, State};
use crate::*;

const READS_LENGTH: Effects = Effects::NONE.with_reads(State::INTERNAL_SLOTS);

fn get_int32_length(array: &TypedArray) -> Option<i32> {
    array.get_length()?.try_into().ok()
}

pub static GET_LENGTH: TypedFunction =
    TypedFunction::new("get_typed_length", READS_LENGTH, |_: &mut Context, array: Obj| {
        get_int32_length(&*array.as_instance::<TypedArray>()?)
    });

/// Bails out unless the array has `element_type` and, if `is_store` is not zero, is mutable.
pub static GET_ACCESSIBLE_LENGTH: TypedFunction = TypedFunction::new(
    "get_accessible_length",
    READS_LENGTH,
    |_: &mut Context, array: Obj, element_type: i32, is_store: i32| {
        let array = array.as_instance::<TypedArray>()?;
        let is_accessible = array.element as i32 == element_type && (is_store == 0 || !array.buffer.is_immutable);
        get_int32_length(&array).filter(|_| is_accessible)
    },
);

pub static LOAD_ELEMENT: TypedFunction = TypedFunction::new(
    "load_typed_element",
    Effects::ALLOCATES.with_reads(State::INTERNAL_SLOTS.union(State::TYPED_ELEMENTS)),
    |cx: &mut Context, array: Obj, index: i32| {
        let array = array.as_instance::<TypedArray>()?;
        Some(usize::try_from(index).ok().and_then(|index| array.get(cx, index)).unwrap_or_default())
    },
);

/// Bails out if the value needs a conversion.
pub static STORE_ELEMENT: TypedFunction = TypedFunction::new(
    "store_typed_element",
    READS_LENGTH.with_writes(State::TYPED_ELEMENTS),
    |cx: &mut Context, array: Obj, index: i32, value: Value| {
        let array = array.as_instance::<TypedArray>().filter(|array| !array.buffer.is_immutable)?;
        let has_element_type = if array.element.is_bigint() { value.as_bigint().is_some() } else { value.is_number() };
        has_element_type.then_some(())?;
        array.set(cx, usize::try_from(index).unwrap_or(usize::MAX), value).ok().map(|()| value)
    },
);

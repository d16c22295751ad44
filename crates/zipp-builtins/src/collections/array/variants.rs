//! The typed variants of array methods, for simple arrays.

use super::search::find;
use zipp_vm::function::{Effects, State};
use zipp_vm::*;

/// Whether an array is simple depends on protectors, which only calls fire.
const READS_ARRAYS: Effects = Effects::ALLOCATES.with_reads(State::ARRAYS.union(State::INTERNAL_SLOTS));

pub(super) const INDEX_OF: &[TypedFunction] = &[TypedFunction::new_method("array_index_of", READS_ARRAYS, find_index)];

/// A hole and NaN need the generic search, in which they equal `undefined` and NaN.
pub(super) const INCLUDES: &[TypedFunction] =
    &[TypedFunction::new_method("array_includes", READS_ARRAYS, |cx: &mut Context, list: Obj, search_value: Value| {
        let is_special = search_value.is_undefined() || search_value.as_number().is_some_and(f64::is_nan);
        if is_special { None } else { find_index(cx, list, search_value).map(|index| index >= 0) }
    })];

pub(super) const SHIFT: &[TypedFunction] = &[TypedFunction::new_method(
    "array_shift",
    Effects::NONE.with_writes(State::ARRAYS),
    |cx: &mut Context, list: Obj| {
        list.as_simple_array(cx)?;
        Some(list.shift().and_then(Value::to_option).unwrap_or_default())
    },
)];

const COPIES: Effects = Effects { creates_object: true, ..READS_ARRAYS.with_reads(State::ALL) };

pub(super) const SLICE: &[TypedFunction] = &[
    TypedFunction::new_method("array_slice", COPIES, |cx: &mut Context, list: Obj| slice(cx, list, 0, i32::MAX)),
    TypedFunction::new_method("array_slice", COPIES, |cx: &mut Context, list: Obj, start: i32| {
        slice(cx, list, start, i32::MAX)
    }),
    TypedFunction::new_method("array_slice", COPIES, slice),
];

#[inline(always)]
fn slice(cx: &mut Context, list: Obj, start: i32, end: i32) -> Option<Obj> {
    let array = list.as_simple_array(cx)?;
    let shape = cx.get_array_shape();
    (list.get_shape() == shape && cx.is_protector_known_intact(&realm::ARRAY_SPECIES)).then_some(())?;
    let length = i32::try_from(array.len()).ok()?;
    let [start, end] =
        [start, end].map(|index| if index < 0 { (index + length).max(0) } else { index.min(length) } as usize);
    let range = start..end.max(start);
    let store = array.get_elements().copy_range(cx, range.clone(), 0);
    Some(object::Array::from_store(cx, shape, list.get_elements_kind(), store, range.len()))
}

/// Bails out at a proxy, which may stand for an array.
pub(super) const IS_ARRAY: &[TypedFunction] =
    &[TypedFunction::new("is_array", Effects::NONE, |_: &mut Context, value: Value| {
        let Some(object) = value.as_object() else { return Some(false) };
        let is_proxy = object.get_exotic().is_some_and(Exotic::overrides_get_prototype_of);
        (!is_proxy).then(|| object.as_array().is_some())
    })];

fn find_index(cx: &mut Context, list: Obj, search_value: Value) -> Option<i32> {
    let length = list.as_simple_array(cx)?.len().into();
    find(cx, (list, length), 0..length, search_value).ok()?.as_int()
}

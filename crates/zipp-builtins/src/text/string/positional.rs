//! The methods that slice a string or search it, at positions that have been converted to int32s. Each is both the last
//! step of a builtin and a typed variant of it.

use crate::text::search::{index_of, last_index_of};
use zipp_vm::function::Effects;
use zipp_vm::*;

/// Past the end of any string. It stands for an absent position, and for any larger one.
pub(super) const END: i32 = i32::MAX;

/// The variants of a method with and without its last argument, a position.
macro_rules! variants {
    ($function:ident($first:ty, $default:expr)) => {
        &[
            TypedFunction::new_method(
                stringify!($function),
                Effects::ALLOCATES,
                |cx: &mut Context, text: Str, first: $first| $function(cx, text, first, $default),
            ),
            TypedFunction::new_method(stringify!($function), Effects::ALLOCATES, $function),
        ]
    };
}

pub(super) const SLICE: &[TypedFunction] = variants!(slice(i32, END));
pub(super) const SUBSTR: &[TypedFunction] = variants!(substr(i32, END));
pub(super) const SUBSTRING: &[TypedFunction] = variants!(substring(i32, END));
pub(super) const INDEX_OF: &[TypedFunction] = variants!(find_first_index(Str, 0));
pub(super) const LAST_INDEX_OF: &[TypedFunction] = variants!(find_last_index(Str, END));
pub(super) const INCLUDES: &[TypedFunction] = variants!(includes(Str, 0));
pub(super) const STARTS_WITH: &[TypedFunction] = variants!(starts_with(Str, 0));
pub(super) const ENDS_WITH: &[TypedFunction] = variants!(ends_with(Str, END));

#[inline(always)]
fn clamp_position(text: Str, position: i32) -> usize {
    (position.max(0) as usize).min(text.len())
}

/// A negative `position` counts from the end.
#[inline(always)]
fn resolve_position(text: Str, position: i32) -> usize {
    clamp_position(text, if position < 0 { position + text.len() as i32 } else { position })
}

/// <https://tc39.es/ecma262/#sec-string.prototype.slice>
#[inline(always)]
pub(super) fn slice(cx: &mut Context, text: Str, start: i32, end: i32) -> Str {
    let start = resolve_position(text, start);
    text.substring(cx, start..resolve_position(text, end).max(start))
}

/// <https://tc39.es/ecma262/#sec-string.prototype.substr>
#[inline(always)]
pub(super) fn substr(cx: &mut Context, text: Str, start: i32, length: i32) -> Str {
    let start = resolve_position(text, start);
    text.substring(cx, start..text.len().min(start + clamp_position(text, length)))
}

/// <https://tc39.es/ecma262/#sec-string.prototype.substring>
#[inline(always)]
pub(super) fn substring(cx: &mut Context, text: Str, start: i32, end: i32) -> Str {
    text.substring(cx, clamp_position(text, start.min(end))..clamp_position(text, start.max(end)))
}

/// <https://tc39.es/ecma262/#sec-string.prototype.indexof>
#[inline(always)]
pub(super) fn find_first_index(cx: &mut Context, text: Str, needle: Str, start: i32) -> i32 {
    let found = index_of(text.to_flat(cx).as_units(), needle.to_flat(cx).as_units(), clamp_position(text, start));
    found.map_or(-1, |index| index as i32)
}

/// <https://tc39.es/ecma262/#sec-string.prototype.lastindexof>
pub(super) fn find_last_index(cx: &mut Context, text: Str, needle: Str, start: i32) -> i32 {
    let found = last_index_of(text.to_flat(cx).as_units(), needle.to_flat(cx).as_units(), clamp_position(text, start));
    found.map_or(-1, |index| index as i32)
}

#[inline(always)]
pub(super) fn includes(cx: &mut Context, text: Str, needle: Str, start: i32) -> bool {
    find_first_index(cx, text, needle, start) >= 0
}

#[inline(always)]
pub(super) fn starts_with(cx: &mut Context, text: Str, needle: Str, start: i32) -> bool {
    let start = clamp_position(text, start);
    let end = start + needle.len();
    end <= text.len() && text.to_flat(cx).as_units().slice(start..end) == needle.to_flat(cx).as_units()
}

#[inline(always)]
pub(super) fn ends_with(cx: &mut Context, text: Str, needle: Str, end: i32) -> bool {
    let start = clamp_position(text, end).checked_sub(needle.len());
    start.is_some_and(|start| starts_with(cx, text, needle, start as i32))
}

/// <https://tc39.es/ecma262/#sec-string.prototype.codepointat>
pub(super) fn find_code_point(cx: &mut Context, text: Str, position: i32) -> Value {
    let index = usize::try_from(position).ok().filter(|&index| index < text.len());
    index.map_or(Value::UNDEFINED, |index| crate::text::code_point_at(text.to_flat(cx).as_units(), index).0.into())
}

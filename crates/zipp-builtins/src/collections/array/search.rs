//! Finding elements, in arrays and typed arrays alike.

use super::{as_fast_array, get_element};
use zipp_vm::object::ElementsKind;
use zipp_vm::*;

/// The index that `offset` names, counting from the end if it is negative.
pub(crate) fn resolve_relative_index(offset: f64, length: u64) -> Option<u64> {
    let index = if offset < 0.0 { length as f64 + offset } else { offset };
    (0.0..length as f64).contains(&index).then_some(index as u64)
}

/// <https://tc39.es/ecma262/#sec-array.prototype.at>
pub(crate) fn at(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let offset = args.get(0).to_integer_or_infinity(cx)?;
    resolve_relative_index(offset, length).map_or(Ok(Value::UNDEFINED), |index| list.get(cx, index))
}

/// The first of `indexes` whose element is strictly equal to `search_value`, or -1.
#[inline]
pub(super) fn find(
    cx: &mut Context,
    (list, length): (Obj, u64),
    mut indexes: impl Iterator<Item = u64>,
    search_value: Value,
) -> JsResult<Value> {
    if let Some(array) = as_fast_array(cx, list, length) {
        let store = array.get_elements();
        let at = |index: u64| store.get(index as usize);
        let found = match search_value.unpack() {
            Unpacked::Number(number) if list.get_elements_kind() == ElementsKind::Int32 => {
                let search_value = Value::from_number(number + 0.0);
                indexes.find(|&index| at(index) == search_value)
            }
            Unpacked::Number(number) => indexes.find(|&index| at(index).as_number() == Some(number)),
            Unpacked::String(text) => {
                let length = text.len();
                let has_length = |other: &Str| other.len() == length;
                indexes
                    .find(|&index| at(index).as_string().filter(has_length).is_some_and(|other| text.equals(cx, other)))
            }
            Unpacked::BigInt(_) => indexes
                .find(|&index| at(index).to_option().is_some_and(|value| search_value.strictly_equals(cx, value))),
            _ => indexes.find(|&index| at(index) == search_value),
        };
        return Ok(found.map_or(Value::from_int32(-1), Value::from));
    }
    let typed = list.as_instance::<object::typed::TypedArray>();
    for index in indexes {
        let value = match typed {
            Some(typed) => typed.get(cx, index as usize),
            None => get_element(cx, list, index)?,
        };
        if value.is_some_and(|value| search_value.strictly_equals(cx, value)) {
            return Ok(index.into());
        }
    }
    Ok(Value::from_int32(-1))
}

/// The search of a typed array for a number other than NaN.
fn find_number(list: Obj, range: std::ops::Range<u64>, search_value: Value) -> Option<Option<usize>> {
    let typed = list.as_instance::<object::typed::TypedArray>().filter(|typed| !typed.element.is_bigint())?;
    let number = search_value.as_number().filter(|number| !number.is_nan())?;
    Some(typed.find_number(range.start as usize..range.end as usize, number))
}

/// An empty list does not convert the argument.
fn start_of(cx: &mut Context, length: u64, args: Args) -> JsResult<u64> {
    if length == 0 { Ok(0) } else { args.get(1).to_relative_index(cx, length, 0) }
}

/// <https://tc39.es/ecma262/#sec-array.prototype.indexof>
pub(crate) fn index_of(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let start = start_of(cx, length, args)?;
    if let Some(found) = find_number(list, start..length, args.get(0)) {
        return Ok(found.map_or(Value::from_int32(-1), Value::from));
    }
    find(cx, (list, length), start..length, args.get(0))
}

/// <https://tc39.es/ecma262/#sec-array.prototype.lastindexof>
pub(crate) fn last_index_of(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let last = if args.len() > 1 && length > 0 { args.get(1).to_integer_or_infinity(cx)? } else { -1.0 };
    let end = ((if last < 0.0 { length as f64 + last } else { last } + 1.0) as u64).min(length);
    find(cx, (list, length), (0..end).rev(), args.get(0))
}

/// <https://tc39.es/ecma262/#sec-array.prototype.includes>
pub(crate) fn includes(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let search_value = args.get(0);
    let start = start_of(cx, length, args)?;
    if let Some(found) = find_number(list, start..length, search_value) {
        return Ok(found.is_some().into());
    }
    if as_fast_array(cx, list, length).is_some()
        && !search_value.is_undefined()
        && !search_value.as_number().is_some_and(f64::is_nan)
    {
        return find(cx, (list, length), start..length, search_value)
            .map(|index| (index != Value::from_int32(-1)).into());
    }
    for index in start..length {
        if cx.poll().and_then(|()| list.get(cx, index))?.same_value_zero(cx, search_value) {
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

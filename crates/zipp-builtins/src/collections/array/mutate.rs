//! The methods that change an array in place.

use super::{as_fast_array, check_length, get_element};
use std::ops::Range;
use zipp_vm::object::{ElementsKind, MAX_DENSE_LENGTH};
use zipp_vm::*;

fn set_or_delete(cx: &mut Context, list: Obj, index: u64, value: Option<Value>) -> JsResult<()> {
    match value {
        Some(value) => list.set(cx, index, value),
        None => list.delete_or_throw(cx, index),
    }
}

/// Copies the elements and holes of `range` to `to`.
fn move_range(cx: &mut Context, list: Obj, range: Range<u64>, to: u64, backwards: bool) -> JsResult<()> {
    let count = range.end - range.start;
    for offset in (0..count).map(|step| if backwards { count - 1 - step } else { step }) {
        get_element(cx, list, range.start + offset).and_then(|value| set_or_delete(cx, list, to + offset, value))?;
    }
    Ok(())
}

/// Puts `items` where `range` is, moving what follows, and returns the new length.
fn replace_range(cx: &mut Context, list: Obj, length: u64, range: Range<u64>, items: &[Value]) -> JsResult<u64> {
    let resumes = range.start + items.len() as u64;
    let new_length = check_length(cx, resumes + length - range.end)?;
    if let Some(array) = as_fast_array(cx, list, length).filter(|_| new_length <= MAX_DENSE_LENGTH as u64) {
        let mut store = array.get_elements();
        let old = length as usize;
        let new = new_length as usize;
        if new > store.get_capacity() {
            cx.reserve(8 * new)?;
            store = store.copy_with_capacity(cx, old, store::get_grown_capacity(new));
            array.set_elements(store);
        }
        if range.start == 0 && items.is_empty() && range.end < length / 8 {
            for _ in range {
                _ = list.shift();
            }
            return Ok(new_length);
        }
        if resumes != range.end {
            store.copy_from(resumes as usize, store, range.end as usize..old);
        }
        for (index, &item) in (range.start as usize..).zip(items) {
            list.widen_elements_kind(ElementsKind::for_value(item));
            store.set(index, item);
        }
        store.fill(new.min(old)..old, Value::EMPTY);
        array.length.set(new as u32);
        return Ok(new_length);
    }
    if resumes != range.end {
        move_range(cx, list, range.end..length, resumes, resumes > range.end)?;
    }
    for index in (new_length..length).rev() {
        cx.poll().and_then(|()| list.delete_or_throw(cx, index))?;
    }
    for (index, &item) in (range.start..).zip(items) {
        list.set(cx, index, item)?;
    }
    list.set(cx, cx.keys.length, new_length).map(|()| new_length)
}

/// <https://tc39.es/ecma262/#sec-array.prototype.push>
#[inline]
pub(super) fn push(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    match *args {
        [item] if list.as_simple_array(cx).is_some() => list.push(cx, item).map(|()| (length + 1).into()),
        [first, second] if list.as_simple_array(cx).is_some() && length + 2 < MAX_DENSE_LENGTH as u64 => {
            list.push(cx, first).and_then(|()| list.push(cx, second)).map(|()| (length + 2).into())
        }
        _ => replace_range(cx, list, length, length..length, &args).map(Value::from),
    }
}

/// <https://tc39.es/ecma262/#sec-array.prototype.pop>
#[inline]
pub(super) fn pop(cx: &mut Context, list: Obj, length: u64, _: Args) -> JsResult<Value> {
    let Some(last) = length.checked_sub(1) else { return take_element(cx, list, 0, 0) };
    let Some(array) = list.as_simple_array(cx) else { return take_element(cx, list, length, last) };
    let value = array.get_elements().get(last as usize);
    array.get_elements().set(last as usize, Value::EMPTY);
    array.length.set(last as u32);
    Ok(value.to_option().unwrap_or_default())
}

/// <https://tc39.es/ecma262/#sec-array.prototype.shift>
#[inline]
pub(super) fn shift(cx: &mut Context, list: Obj, length: u64, _: Args) -> JsResult<Value> {
    match list.as_simple_array(cx) {
        Some(_) => Ok(list.shift().and_then(Value::to_option).unwrap_or_default()),
        None => take_element(cx, list, length, 0),
    }
}

/// Removes and returns one element. An empty list only has its length set.
fn take_element(cx: &mut Context, list: Obj, length: u64, index: u64) -> JsResult<Value> {
    let value = if length == 0 { Value::UNDEFINED } else { list.get(cx, index)? };
    replace_range(cx, list, length, index..length.min(index + 1), &[]).map(|_| value)
}

/// <https://tc39.es/ecma262/#sec-array.prototype.unshift>
pub(super) fn unshift(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    replace_range(cx, list, length, 0..0, &args).map(Value::from)
}

/// The elements that `splice` or `toSpliced` removes.
pub(super) fn resolve_spliced_range(cx: &mut Context, length: u64, args: Args) -> JsResult<Range<u64>> {
    let start = args.get(0).to_relative_index(cx, length, 0)?;
    let count = if args.len() == 1 { length } else { args.get(1).to_length(cx)? };
    Ok(start..length.min(start + count))
}

/// <https://tc39.es/ecma262/#sec-array.prototype.splice>
pub(super) fn splice(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let range = resolve_spliced_range(cx, length, args)?;
    check_length(cx, length + args.get_rest(2).len() as u64 - (range.end - range.start))?;
    let removed = super::copy::create_subarray(cx, list, length, range.clone())?;
    replace_range(cx, list, length, range, args.get_rest(2)).map(|_| removed.into())
}

/// <https://tc39.es/ecma262/#sec-array.prototype.reverse>
pub(super) fn reverse(cx: &mut Context, list: Obj, length: u64, _: Args) -> JsResult<Value> {
    let store = as_fast_array(cx, list, length).map(|array| array.get_elements());
    for (low, high) in (0..length / 2).map(|low| (low, length - 1 - low)) {
        if let Some(store) = store {
            let value = store.get(low as usize);
            store.set(low as usize, store.get(high as usize));
            store.set(high as usize, value);
        } else if let values @ ((Some(_), _) | (_, Some(_))) =
            (get_element(cx, list, low)?, get_element(cx, list, high)?)
        {
            set_or_delete(cx, list, low, values.1)?;
            set_or_delete(cx, list, high, values.0)?;
        }
    }
    Ok(list.into())
}

/// <https://tc39.es/ecma262/#sec-array.prototype.fill>
pub(super) fn fill(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let value = args.get(0).normalize();
    let start = args.get(1).to_relative_index(cx, length, 0)?;
    let end = args.get(2).to_relative_index(cx, length, length)?.max(start);
    match as_fast_array(cx, list, length) {
        Some(array) => {
            list.widen_elements_kind(ElementsKind::for_value(value));
            array.get_elements().fill(start as usize..end as usize, value);
        }
        None => {
            for index in start..end {
                cx.poll().and_then(|()| list.set(cx, index, value))?;
            }
        }
    }
    Ok(list.into())
}

/// The elements that `copyWithin` copies, and where to.
pub(crate) fn resolve_copied_range(cx: &mut Context, length: u64, args: Args) -> JsResult<(Range<u64>, u64)> {
    let to = args.get(0).to_relative_index(cx, length, 0)?;
    let start = args.get(1).to_relative_index(cx, length, 0)?;
    let end = args.get(2).to_relative_index(cx, length, length)?;
    Ok((start..end.clamp(start, start + length - to), to))
}

/// <https://tc39.es/ecma262/#sec-array.prototype.copywithin>
pub(super) fn copy_within(cx: &mut Context, list: Obj, length: u64, args: Args) -> JsResult<Value> {
    let (range, to) = resolve_copied_range(cx, length, args)?;
    match as_fast_array(cx, list, length).map(|array| array.get_elements()) {
        Some(store) => store.copy_from(to as usize, store, range.start as usize..range.end as usize),
        None => move_range(cx, list, range.clone(), to, range.start < to && to < range.end)?,
    }
    Ok(list.into())
}

//! A stable sort whose comparisons may throw, collect or contradict each other.

use super::{as_fast_array, get_element, get_object_and_length, subtraction};
use zipp_vm::object::{Array, ElementsKind};
use zipp_vm::*;

/// Shorter runs are extended by insertion before merging starts.
const MIN_RUN: usize = 32;

pub(crate) fn get_comparator(cx: &mut Context, value: Value) -> JsResult<Option<Value>> {
    if value.is_undefined() || value.is_callable() {
        return Ok(Some(value).filter(|value| value.is_callable()));
    }
    Err(cx.throw_type_error("The comparison function must be either a function or undefined"))
}

/// Sorts the start of `items`, and returns how much of it: its natural run, or `MIN_RUN` if that is more.
fn find_next_run(items: &mut [Value], less: &mut impl FnMut(Value, Value) -> JsResult<bool>) -> JsResult<usize> {
    let &mut [first, second, ..] = items else { return Ok(items.len()) };
    let descends = less(second, first)?;
    let mut end = 2;
    while end < items.len() && less(items[end], items[end - 1])? == descends {
        end += 1;
    }
    if descends {
        items[..end].reverse();
    }
    while end < items.len().min(MIN_RUN) {
        let item = items[end];
        let mut low = 0;
        let mut high = end;
        while low < high {
            let middle = low.midpoint(high);
            if less(item, items[middle])? { high = middle } else { low = middle + 1 }
        }
        // The distance is too short for a call to `memmove` to pay.
        let mut carried = item;
        for slot in &mut items[low..=end] {
            carried = std::mem::replace(slot, carried);
        }
        end += 1;
    }
    Ok(end)
}

fn merge_sort(items: &mut [Value], mut less: impl FnMut(Value, Value) -> JsResult<bool>) -> JsResult<()> {
    if items.len() <= MIN_RUN {
        return find_next_run(items, &mut less).map(drop);
    }
    let mut bounds = vec![0];
    let mut start = 0;
    let mut left = Vec::new();
    while start < items.len() {
        start += find_next_run(&mut items[start..], &mut less)?;
        bounds.push(start);
    }
    while bounds.len() > 2 {
        for pair in bounds.windows(3).step_by(2) {
            let mut to = pair[0];
            let mut right = pair[1];
            let end = pair[2];
            if !less(items[right], items[right - 1])? {
                continue;
            }
            items[to..right].clone_into(&mut left);
            for &item in &left {
                while right < end && less(items[right], item)? {
                    items[to] = items[right];
                    (to, right) = (to + 1, right + 1);
                }
                items[to] = item;
                to += 1;
            }
        }
        bounds = bounds.iter().copied().step_by(2).filter(|&bound| bound < start).chain([start]).collect();
    }
    Ok(())
}

/// Sorts `values` by `comparator`, or else as strings, with `undefined` last.
pub(crate) fn sort_values(cx: &mut Context, values: &mut ValueList, comparator: Option<Value>) -> JsResult<()> {
    // `values` keeps everything alive while this copy is shuffled.
    let mut items: Vec<Value> = values.iter().copied().filter(|value| !value.is_undefined()).collect();
    sort_items(cx, &mut items, comparator)?;
    for index in 0..values.len() {
        values.set(index, items.get(index).copied().unwrap_or_default());
    }
    Ok(())
}

/// Sorts `items`, none of which is `undefined`. They must be rooted, unless they are on the stack and at most `MIN_RUN`.
fn sort_items(cx: &mut Context, items: &mut [Value], comparator: Option<Value>) -> JsResult<()> {
    if let Some(comparator) = comparator {
        if items.len() > 2 && subtraction::try_sort(cx, items, comparator) {
            return Ok(());
        }
        merge_sort(
            items,
            #[inline(always)]
            |a, b| {
                let order = comparator.call(cx, Value::UNDEFINED, &[a, b])?;
                order.as_int().map_or_else(|| Ok(order.to_number(cx)? < 0.0), |order| Ok(order < 0))
            },
        )?;
    } else if items.iter().all(|item| item.as_int() >= Some(0)) {
        // Padding with zeros orders numbers as their text, and then the shorter goes first.
        let as_text = |number: u64| {
            let more = number.checked_ilog10().unwrap_or(0);
            (number * 10u64.pow(9 - more)) << 4 | u64::from(more)
        };
        items.sort_by_cached_key(|item| as_text(item.to_bits() & u64::from(u32::MAX)));
    } else if items.len() > 1 {
        let mut texts = ValueList::with_capacity(cx, items.len())?;
        for item in items.iter() {
            item.to_string(cx).map(|text| texts.push(cx, text))?;
        }
        // Flattening allocates, so all strings are flattened before any is borrowed.
        let strings = || texts.iter().filter_map(|text| text.as_string());
        for string in strings() {
            string.to_flat(cx);
        }
        let units = strings().map(|string| string.try_borrow_units(cx).expect("the string was flattened"));
        let mut keyed: Vec<_> = units.zip(items.iter().copied()).collect();
        keyed.sort_by(|left, right| left.0.compare(right.0));
        for (item, (_, value)) in items.iter_mut().zip(keyed) {
            *item = value;
        }
    }
    Ok(())
}

/// Copies the elements of `list` to `buffer`, if they fit and none is a hole or `undefined`.
#[inline]
fn copy_short_list<'b>(cx: &Context, list: Obj, length: u64, buffer: &'b mut [Value]) -> Option<&'b mut [Value]> {
    let items = buffer.get_mut(..usize::try_from(length).ok()?)?;
    let store = as_fast_array(cx, list, length)?.get_elements();
    for (item, value) in items.iter_mut().zip(store.iter(0..length as usize)) {
        *item = value.to_option().filter(|value| !value.is_undefined())?;
    }
    Some(items)
}

/// <https://tc39.es/ecma262/#sec-array.prototype.sort>
pub(super) fn sort(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let comparator = get_comparator(cx, args.get(0))?;
    let (list, length) = get_object_and_length(cx, this, "sort")?;
    if let Some(items) = copy_short_list(cx, list, length, &mut [Value::EMPTY; MIN_RUN]) {
        sort_items(cx, items, comparator)?;
        return write_sorted(cx, list, length, items);
    }
    let packed = list.get_packed_elements(number::saturate_to_usize(length));
    let mut values = packed.map_or_else(ValueList::new, |store| ValueList::from_range(cx, store, 0..length as usize));
    for index in (0..length).take_while(|_| packed.is_none()) {
        if let Some(value) = get_element(cx, list, index)? {
            values.push(cx, value);
        }
    }
    sort_values(cx, &mut values, comparator)?;
    write_sorted(cx, list, length, &values)
}

/// Stores `values` at the start of `list`, deletes its other elements below `length`, and returns it.
#[inline]
fn write_sorted(cx: &mut Context, list: Obj, length: u64, values: &[Value]) -> JsResult<Value> {
    if let Some(array) = as_fast_array(cx, list, length) {
        list.widen_elements_kind(
            values.iter().map(|&value| ElementsKind::for_value(value)).fold(ElementsKind::Int32, Ord::max),
        );
        array.get_elements().fill_from(0, values.iter().copied());
        array.get_elements().fill(values.len()..length as usize, Value::EMPTY);
    } else {
        for (index, &value) in values.iter().enumerate() {
            list.set(cx, index as u64, value)?;
        }
        for index in values.len() as u64..length {
            cx.poll().and_then(|()| list.delete_or_throw(cx, index))?;
        }
    }
    Ok(list.into())
}

/// <https://tc39.es/ecma262/#sec-array.prototype.tosorted>
pub(super) fn to_sorted(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let comparator = get_comparator(cx, args.get(0))?;
    let (list, length) = get_object_and_length(cx, this, "toSorted")?;
    let mut values = super::copy::read_elements(cx, list, length)?;
    sort_values(cx, &mut values, comparator).map(|()| Array::from_list(cx, values).into())
}

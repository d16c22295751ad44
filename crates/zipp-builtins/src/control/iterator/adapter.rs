//! The iterator methods that give another, lazy iterator.

use super::helper::{Helper, HelperRef, Step};
use super::{get_flattenable, open_receiver, require_count, require_enum_option, require_integer};
use crate::control::require_object;
use zipp_vm::iterator::IteratorRecord;
use zipp_vm::object::Array;
use zipp_vm::*;

pub(super) const METHODS: &[Prop] = &[
    Prop::method("map", 1, |cx, this, args| with_callback(cx, this, args, map)),
    Prop::method("filter", 1, |cx, this, args| with_callback(cx, this, args, filter)),
    Prop::method("take", 1, |cx, this, args| with_count(cx, this, args, take)),
    Prop::method("drop", 1, |cx, this, args| with_count(cx, this, args, drop_first)),
    Prop::method("flatMap", 1, |cx, this, args| with_callback(cx, this, args, flat_map)),
    Prop::method("chunks", 1, chunks),
    Prop::method("windows", 1, windows),
];

fn with_callback(cx: &mut Context, this: Value, args: Args, step: Step) -> JsResult<Value> {
    let (source, callback) = open_receiver(cx, this, |cx| args.get(0).require_callable(cx))?;
    Ok(Helper::create(cx, Some(source), callback, 0, step))
}

fn with_count(cx: &mut Context, this: Value, args: Args, step: Step) -> JsResult<Value> {
    let (source, count) =
        open_receiver(cx, this, |cx| args.get(0).to_number(cx).and_then(|count| require_count(cx, count)))?;
    Ok(Helper::create(cx, Some(source), Value::UNDEFINED, count, step))
}

#[inline]
fn call_back(cx: &mut Context, helper: HelperRef, value: Value) -> JsResult<Value> {
    let index = helper.count.replace(helper.count.get() + 1);
    helper
        .operand
        .get()
        .call(cx, Value::UNDEFINED, &[value, index.into()])
        .or_else(|abrupt| helper.close_source(cx, Err(abrupt)))
}

fn map(cx: &mut Context, helper: HelperRef) -> JsResult<Option<Value>> {
    Helper::pull_value(cx, helper)?.map(|value| call_back(cx, helper, value)).transpose()
}

fn filter(cx: &mut Context, helper: HelperRef) -> JsResult<Option<Value>> {
    while let Some(value) = Helper::pull_value(cx, helper)? {
        if call_back(cx, helper, value)?.to_boolean() {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

fn take(cx: &mut Context, helper: HelperRef) -> JsResult<Option<Value>> {
    let Some(left) = helper.count.get().checked_sub(1) else { return helper.close_source(cx, Ok(None)) };
    helper.count.set(left);
    Helper::pull_value(cx, helper)
}

fn drop_first(cx: &mut Context, helper: HelperRef) -> JsResult<Option<Value>> {
    for _ in 0..helper.count.take() {
        if helper.source.get().map_or(Ok(None), |source| source.step(cx))?.is_none() {
            return Ok(None);
        }
    }
    Helper::pull_value(cx, helper)
}

/// The next value of the inner iterators that `open_next` gives in turn.
fn flatten(
    cx: &mut Context,
    helper: HelperRef,
    open_next: impl Fn(&mut Context) -> JsResult<Option<IteratorRecord>>,
) -> JsResult<Option<Value>> {
    loop {
        let value = helper.inner.get().map_or(Ok(None), |inner| inner.step_value(cx));
        if let Some(value) = value.or_else(|abrupt| helper.close_source(cx, Err(abrupt)))? {
            return Ok(Some(value));
        }
        let Some(inner) = open_next(cx)? else { return Ok(None) };
        helper.inner.set(helper, Some(inner));
    }
}

fn flat_map(cx: &mut Context, helper: HelperRef) -> JsResult<Option<Value>> {
    flatten(cx, helper, |cx| {
        let mapped = map(cx, helper)?;
        mapped
            .map(|mapped| get_flattenable(cx, mapped, false).or_else(|abrupt| helper.close_source(cx, Err(abrupt))))
            .transpose()
    })
}

/// <https://tc39.es/ecma262/#sec-iterator.concat>
pub(super) fn concat(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let pairs = Array::from_values(cx, &[]);
    for &iterable in args.iter() {
        let method = require_object(cx, iterable)?.get(cx, WellKnownSymbol::Iterator)?.require_callable(cx)?;
        for value in [iterable, method] {
            pairs.push(cx, value)?;
        }
    }
    Ok(Helper::create(cx, None, pairs.into(), 0, |cx, helper| {
        flatten(cx, helper, |cx| {
            let pairs = helper.operand.get().to_object(cx)?;
            let pair = pairs.shift().zip(pairs.shift());
            pair.map(|(iterable, method)| IteratorRecord::from_method(cx, iterable, method)).transpose()
        })
    }))
}

fn require_size(cx: &mut Context, size: Value) -> JsResult<u64> {
    let size = require_integer(cx, size, false)?;
    if (1.0..=u32::MAX.into()).contains(&size) {
        Ok(size as u64)
    } else {
        Err(cx.throw_range_error("The size must be from 1 to 2^32 - 1"))
    }
}

/// Adds the source's values until there are as many as the helper's count, and returns whether there were enough.
fn fill(cx: &mut Context, helper: HelperRef, values: &mut ValueList) -> JsResult<bool> {
    while (values.len() as u64) < helper.count.get() {
        let Some(value) = Helper::pull_value(cx, helper)? else { return Ok(false) };
        values.push(cx, value);
    }
    Ok(true)
}

/// <https://tc39.es/proposal-iterator-chunking/#sec-iterator.prototype.chunks>
fn chunks(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (source, size) = open_receiver(cx, this, |cx| require_size(cx, args.get(0)))?;
    Ok(Helper::create(cx, Some(source), Value::UNDEFINED, size, |cx, helper| {
        let mut chunk = ValueList::new();
        fill(cx, helper, &mut chunk)?;
        Ok((!chunk.is_empty()).then(|| Array::from_list(cx, chunk).into()))
    }))
}

/// <https://tc39.es/proposal-iterator-chunking/#sec-iterator.prototype.windows>
fn windows(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (source, (size, choice)) = open_receiver(cx, this, |cx| {
        Ok((require_size(cx, args.get(0))?, require_enum_option(cx, args.get(1), &["only-full", "allow-partial"])?))
    })?;
    // The operand says whether the first window may be short, and is then the last window.
    Ok(Helper::create(cx, Some(source), (choice == 1).into(), size, |cx, helper| {
        let operand = helper.operand.get();
        let size = helper.count.get() as usize;
        let mut window =
            operand.as_backing_store().map_or_else(ValueList::new, |last| ValueList::from_range(cx, last, 1..size));
        let is_full = fill(cx, helper, &mut window)?;
        let result =
            (is_full || (operand == Value::TRUE && !window.is_empty())).then(|| Array::from_values(cx, &window).into());
        helper.operand.set(helper, if is_full { window.into_store(cx).into() } else { Value::FALSE });
        Ok(result)
    }))
}

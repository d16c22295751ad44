//! The iterator methods that run it and give one answer.

use super::{close_on_error, open_receiver, require_count, require_integer};
use zipp_vm::iterator::IteratorRecord;
use zipp_vm::object::Array;
use zipp_vm::*;

pub(super) const METHODS: &[Prop] = &[
    Prop::method("reduce", 1, reduce),
    Prop::method("toArray", 0, to_array),
    Prop::method("forEach", 1, |cx, this, args| find(cx, this, args, None).map(|_| Value::UNDEFINED)),
    Prop::method("some", 1, |cx, this, args| Ok(find(cx, this, args, Some(true))?.is_some().into())),
    Prop::method("every", 1, |cx, this, args| Ok(find(cx, this, args, Some(false))?.is_none().into())),
    Prop::method("find", 1, |cx, this, args| Ok(find(cx, this, args, Some(true))?.unwrap_or_default())),
    Prop::method("includes", 1, includes),
    Prop::method("join", 1, join),
];

/// Visits values and their indexes until `visit` gives true or fails, and then closes the iterator.
#[inline]
fn scan(
    cx: &mut Context,
    iterator: IteratorRecord,
    mut visit: impl FnMut(&mut Context, Value, u64) -> JsResult<bool>,
) -> JsResult<Option<Value>> {
    let mut index = 0;
    while let Some(value) = iterator.step_value(cx)? {
        if close_on_error(cx, iterator.object, |cx| visit(cx, value, index))? {
            return iterator.object.close_iterator(cx, Ok(Some(value)));
        }
        index += 1;
    }
    Ok(None)
}

/// The first value for which the callback returns `expected`.
fn find(cx: &mut Context, this: Value, args: Args, expected: Option<bool>) -> JsResult<Option<Value>> {
    let (iterator, callback) = open_receiver(cx, this, |cx| args.get(0).require_callable(cx))?;
    scan(cx, iterator, |cx, value, index| {
        Ok(Some(callback.call(cx, Value::UNDEFINED, &[value, index.into()])?.to_boolean()) == expected)
    })
}

/// <https://tc39.es/ecma262/#sec-iterator.prototype.reduce>
fn reduce(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (iterator, reducer) = open_receiver(cx, this, |cx| args.get(0).require_callable(cx))?;
    let mut total = args.get_rest(1).first().copied();
    scan(cx, iterator, |cx, value, index| {
        total =
            Some(total.map_or(Ok(value), |total| reducer.call(cx, Value::UNDEFINED, &[total, value, index.into()]))?);
        Ok(false)
    })?;
    total.ok_or_else(|| cx.throw_type_error("Reduce of a done iterator with no initial value"))
}

fn to_array(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    let (iterator, array) = open_receiver(cx, this, |cx| Ok(Array::from_values(cx, &[])))?;
    scan(cx, iterator, |cx, value, _| array.push(cx, value).map(|()| false)).map(|_| array.into())
}

/// <https://tc39.es/proposal-iterator-includes/>
fn includes(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (iterator, skipped) = open_receiver(cx, this, |cx| match args.get(1) {
        Value::UNDEFINED => Ok(0),
        count => require_integer(cx, count, true).and_then(|count| require_count(cx, count)),
    })?;
    Ok(scan(cx, iterator, |cx, value, index| Ok(index >= skipped && value.same_value_zero(cx, args.get(0))))?
        .is_some()
        .into())
}

/// <https://tc39.es/proposal-iterator-join/>
fn join(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let (iterator, separator) = open_receiver(cx, this, |cx| {
        if args.get(0).is_undefined() { Ok(cx.new_string(",")) } else { args.get(0).to_string(cx) }
    })?;
    let mut out = StringBuilder::new();
    scan(cx, iterator, |cx, value, index| {
        if index > 0 {
            out.push_string(cx, separator);
        }
        if !value.is_nullish() {
            value.to_string(cx).map(|text| out.push_string(cx, text))?;
        }
        out.check_length(cx).map(|()| false)
    })?;
    out.finish(cx).map(Value::from)
}

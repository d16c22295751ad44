//! <https://tc39.es/ecma262/#sec-iterator-objects>

mod adapter;
mod consumer;
mod helper;
mod zip;

pub(super) use helper::HELPER_PROTOTYPE;

use super::require_object;
use crate::fundamental::set_on_heir;
use zipp_vm::iterator::IteratorRecord;
use zipp_vm::*;

pub(super) static CONSTRUCTOR: IntrinsicSpec = IntrinsicSpec::function(
    NativeFn::new_constructor("Iterator", 0, construct),
    &[&[
        Prop::prototype(Intrinsic::IteratorPrototype),
        Prop::method("from", 1, from),
        Prop::method("concat", 0, adapter::concat),
        Prop::method("zip", 1, zip::zip),
        Prop::method("zipKeyed", 1, zip::zip_keyed),
    ]],
);

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[
    &[
        Prop::accessor(
            "constructor",
            |cx, _, _| Ok(cx.get_intrinsic(Intrinsic::Iterator).into()),
            |cx, this, args| set_on_heir(cx, this, Intrinsic::IteratorPrototype, cx.keys.constructor, args.get(0)),
        ),
        Prop::accessor(
            "[Symbol.toStringTag]",
            |cx, _, _| Ok(cx.new_string("Iterator").into()),
            |cx, this, args| {
                set_on_heir(cx, this, Intrinsic::IteratorPrototype, WellKnownSymbol::ToStringTag, args.get(0))
            },
        ),
        Prop::method("[Symbol.iterator]", 0, |_, this, _| Ok(this)).with_builtin_id(BuiltinId::ReturnReceiver),
        Prop::method("[Symbol.dispose]", 0, |cx, this, _| call_return(cx, this).map(|_| Value::UNDEFINED)),
    ],
    consumer::METHODS,
    adapter::METHODS,
]);

pub(super) static WRAPPER_PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("next", 0, |cx, this, _| {
        let IteratorRecord { object, next } = this.require_instance::<Wrapped>(cx)?.iterator;
        next.call(cx, object.into(), &[])
    }),
    Prop::method("return", 0, |cx, this, _| {
        let object = this.require_instance::<Wrapped>(cx)?.iterator.object;
        Ok(call_return(cx, object.into())?.unwrap_or_else(|| cx.create_iterator_result(Value::UNDEFINED, true)))
    }),
]])
.with_parent(Intrinsic::IteratorPrototype);

/// What `Iterator.from` makes of an iterator that lacks the helpers.
#[derive(Trace)]
struct Wrapped {
    iterator: IteratorRecord,
}

impl Data for Wrapped {
    const NAME: &'static str = "Iterator";
}

fn construct(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let new_target = args.require_new(cx, "Iterator")?;
    if new_target == args.get_callee() {
        return Err(cx.throw_type_error("Abstract class Iterator not directly constructable"));
    }
    let prototype = new_target.get_prototype_from_constructor(cx, Intrinsic::IteratorPrototype)?;
    Ok(Obj::create(cx, Some(prototype)).into())
}

fn call_return(cx: &mut Context, iterator: Value) -> JsResult<Option<Value>> {
    iterator.get_method(cx, cx.keys.return_)?.map(|method| method.call(cx, iterator, &[])).transpose()
}

/// <https://tc39.es/ecma262/#sec-getiteratorflattenable>
fn get_flattenable(cx: &mut Context, value: Value, allow_strings: bool) -> JsResult<IteratorRecord> {
    if !(allow_strings && value.is_string()) {
        require_object(cx, value)?;
    }
    match value.get_method(cx, WellKnownSymbol::Iterator)? {
        Some(method) => IteratorRecord::from_method(cx, value, method),
        None => require_object(cx, value).and_then(|object| IteratorRecord::from_iterator(cx, object)),
    }
}

/// <https://tc39.es/ecma262/#sec-iterator.from>
fn from(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let iterator = get_flattenable(cx, args.get(0), true)?;
    let ancestor = cx.get_intrinsic(Intrinsic::IteratorPrototype);
    if iterator.object.inherits_from(cx, ancestor)? {
        return Ok(iterator.object.into());
    }
    let prototype = cx.get_intrinsic(Intrinsic::WrapForValidIteratorPrototype);
    Ok(Instance::new(cx, prototype, Wrapped { iterator }).into())
}

/// Closes the iterator if `work` fails.
#[inline]
fn close_on_error<T>(cx: &mut Context, iterator: Obj, work: impl FnOnce(&mut Context) -> JsResult<T>) -> JsResult<T> {
    work(cx).or_else(|abrupt| iterator.close_iterator(cx, Err(abrupt)))
}

/// Checks a method's arguments before it looks for `next`, and closes the receiver if they are wrong.
fn open_receiver<T>(
    cx: &mut Context,
    this: Value,
    check: impl FnOnce(&mut Context) -> JsResult<T>,
) -> JsResult<(IteratorRecord, T)> {
    let object = require_object(cx, this)?;
    let checked = close_on_error(cx, object, check)?;
    Ok((IteratorRecord::from_iterator(cx, object)?, checked))
}

/// A number of values, which may be infinite.
fn require_count(cx: &mut Context, count: f64) -> JsResult<u64> {
    match count.trunc() {
        f64::INFINITY | 0.0..=number::MAX_SAFE_INTEGER => Ok(count as u64),
        _ => {
            let message = format!("{} must be positive", Value::from_number(count).to_display_string(cx));
            Err(cx.throw_range_error(&message))
        }
    }
}

/// An integer or an infinity, without conversion.
fn require_integer(cx: &mut Context, value: Value, allow_infinity: bool) -> JsResult<f64> {
    value.as_number().filter(|number| number.trunc() == *number && (allow_infinity || number.is_finite())).ok_or_else(
        || {
            let message = format!("{} is not an integer", value.to_display_string(cx));
            cx.throw_type_error(&message)
        },
    )
}

/// Which of `choices` an option names, without conversion. The first is the default.
fn require_enum_option(cx: &mut Context, value: Value, choices: &[&str]) -> JsResult<usize> {
    let text = value.as_string().map(|text| text.to_utf8(cx));
    let chosen = choices.iter().position(|&choice| value.is_undefined() || text.as_deref() == Some(choice));
    chosen.ok_or_else(|| cx.throw_type_error(&format!("The option must be one of: {}", choices.join(", "))))
}

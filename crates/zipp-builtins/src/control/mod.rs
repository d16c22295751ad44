//! Iterators, generators, promises and disposal.

mod async_iterator;
mod disposable;
mod from_async;
mod generator;
mod iterator;
mod promise;

pub(crate) use from_async::from_async;
pub(crate) use promise::describe_combinator;

use zipp_vm::*;

pub(crate) const GLOBALS: &[Prop] = &[
    Prop::intrinsic("Iterator", Intrinsic::Iterator),
    Prop::intrinsic("Promise", Intrinsic::Promise),
    Prop::intrinsic("DisposableStack", Intrinsic::DisposableStack),
    Prop::intrinsic("AsyncDisposableStack", Intrinsic::AsyncDisposableStack),
    Prop::method("queueMicrotask", 1, queue_microtask).with_attributes(Attributes::DEFAULT),
];

pub(crate) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    Some(match intrinsic {
        Intrinsic::Iterator => &iterator::CONSTRUCTOR,
        Intrinsic::IteratorPrototype => &iterator::PROTOTYPE,
        Intrinsic::IteratorHelperPrototype => &iterator::HELPER_PROTOTYPE,
        Intrinsic::WrapForValidIteratorPrototype => &iterator::WRAPPER_PROTOTYPE,
        Intrinsic::AsyncIteratorPrototype => &async_iterator::PROTOTYPE,
        Intrinsic::AsyncFromSyncIteratorPrototype => &async_iterator::FROM_SYNC_PROTOTYPE,
        Intrinsic::GeneratorFunction => &generator::FUNCTION,
        Intrinsic::GeneratorFunctionPrototype => &generator::FUNCTION_PROTOTYPE,
        Intrinsic::GeneratorPrototype => &generator::PROTOTYPE,
        Intrinsic::AsyncFunction => &generator::ASYNC_FUNCTION,
        Intrinsic::AsyncFunctionPrototype => &generator::ASYNC_FUNCTION_PROTOTYPE,
        Intrinsic::AsyncGeneratorFunction => &generator::ASYNC_GENERATOR_FUNCTION,
        Intrinsic::AsyncGeneratorFunctionPrototype => &generator::ASYNC_GENERATOR_FUNCTION_PROTOTYPE,
        Intrinsic::AsyncGeneratorPrototype => &generator::ASYNC_GENERATOR_PROTOTYPE,
        Intrinsic::Promise => &promise::CONSTRUCTOR,
        Intrinsic::PromisePrototype => &promise::PROTOTYPE,
        Intrinsic::DisposableStack => &disposable::CONSTRUCTOR,
        Intrinsic::DisposableStackPrototype => &disposable::PROTOTYPE,
        Intrinsic::DisposableStackDispose => &disposable::DISPOSE,
        Intrinsic::AsyncDisposableStack => &disposable::ASYNC_CONSTRUCTOR,
        Intrinsic::AsyncDisposableStackPrototype => &disposable::ASYNC_PROTOTYPE,
        Intrinsic::AsyncDisposableStackDispose => &disposable::DISPOSE_ASYNC,
        _ => return None,
    })
}

/// <https://html.spec.whatwg.org/#dom-queuemicrotask>
fn queue_microtask(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let callback = args.get(0).require_callable(cx)?;
    cx.enqueue_call(callback, None);
    Ok(Value::UNDEFINED)
}

fn require_object(cx: &mut Context, value: Value) -> JsResult<Obj> {
    value.as_object().ok_or_else(|| {
        let message = format!("{} is not an object", value.to_display_string(cx));
        cx.throw_type_error(&message)
    })
}

/// Visits each own enumerable property, symbols included, checking each key just before it is read.
fn for_each_enumerable(
    cx: &mut Context,
    object: Obj,
    mut visit: impl FnMut(&mut Context, Value, Value) -> JsResult<()>,
) -> JsResult<()> {
    for &name in object.get_own_keys(cx)?.iter() {
        let key = name.to_property_key(cx)?;
        if object.get_own_property(cx, key)?.is_some_and(|property| property.is_enumerable()) {
            object.get(cx, key).and_then(|value| visit(cx, name, value))?;
        }
    }
    Ok(())
}

/// An object with no prototype that pairs keys with values.
fn create_keyed_object(
    cx: &mut Context,
    keys: store::BackingStore,
    values: impl Iterator<Item = Value>,
) -> JsResult<Value> {
    let object = Obj::create(cx, None);
    for (key, value) in keys.iter_all().zip(values) {
        key.to_property_key(cx).and_then(|key| object.create_data_property(cx, key, value))?;
    }
    Ok(object.into())
}

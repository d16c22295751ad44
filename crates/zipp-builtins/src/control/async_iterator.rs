//! The prototype of async iterators, and the adapter that makes one from an ordinary iterator.

use super::promise::run_with_promise;
use zipp_vm::asynchronous::AsyncFromSync;
use zipp_vm::iterator::{IteratorRecord, require_result_object};
use zipp_vm::job::{Continuation, Outcome};
use zipp_vm::promise::{Promise, PromiseRef, from_stored_value};
use zipp_vm::*;

pub(super) static PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("[Symbol.asyncIterator]", 0, |_, this, _| Ok(this)),
    Prop::method("[Symbol.asyncDispose]", 0, dispose),
]]);

pub(super) static FROM_SYNC_PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("next", 1, next),
    Prop::method("return", 1, return_),
    Prop::method("throw", 1, throw),
]])
.with_parent(Intrinsic::AsyncIteratorPrototype);

/// <https://tc39.es/ecma262/#sec-%asynciteratorprototype%-%symbol.asyncdispose%>
fn dispose(cx: &mut Context, this: Value, _: Args) -> JsResult<Value> {
    run_with_promise(cx, |cx, promise| {
        let Some(method) = this.get_method(cx, cx.keys.return_)? else {
            return Promise::resolve(cx, promise, Ok(Value::UNDEFINED));
        };
        let finish = |cx: &mut Context, data: [Value; 3], outcome: Outcome| {
            Promise::resolve(cx, from_stored_value(data[0]), outcome.map(|_| Value::UNDEFINED))
        };
        let result = method.call(cx, this, &[])?;
        cx.await_value(result, Continuation::new(finish, &[promise.into()]))
    })
}

fn call_sync_iterator(
    cx: &mut Context,
    this: Value,
    step: impl FnOnce(&mut Context, IteratorRecord, PromiseRef) -> JsResult<()>,
) -> JsResult<Value> {
    let iterator = this.require_instance::<AsyncFromSync>(cx)?.iterator;
    run_with_promise(cx, |cx, promise| step(cx, iterator, promise))
}

fn next(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    call_sync_iterator(cx, this, |cx, iterator, promise| {
        forward_result(cx, iterator.object, iterator.next, args, promise, true)
    })
}

fn return_(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    call_sync_iterator(cx, this, |cx, iterator, promise| {
        match Value::from(iterator.object).get_method(cx, cx.keys.return_)? {
            Some(method) => forward_result(cx, iterator.object, method, args, promise, false),
            None => {
                let result = cx.create_iterator_result(args.get(0), true);
                Promise::resolve(cx, promise, Ok(result))
            }
        }
    })
}

fn throw(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    call_sync_iterator(cx, this, |cx, iterator, promise| {
        match Value::from(iterator.object).get_method(cx, cx.keys.throw)? {
            Some(method) => forward_result(cx, iterator.object, method, args, promise, true),
            None => {
                iterator.object.close_iterator(cx, Ok(()))?;
                Err(cx.throw_type_error("The iterator does not provide a 'throw' method"))
            }
        }
    })
}

/// Calls a method of the iterator, and then <https://tc39.es/ecma262/#sec-asyncfromsynciteratorcontinuation>.
fn forward_result(
    cx: &mut Context,
    iterator: Obj,
    method: Value,
    args: Args,
    promise: PromiseRef,
    close_on_rejection: bool,
) -> JsResult<()> {
    let result = method
        .call(cx, iterator.into(), &args[..args.len().min(1)])
        .and_then(|result| require_result_object(cx, result))?;
    let done = result.get(cx, cx.keys.done)?.to_boolean();
    let value = result.get(cx, cx.keys.value)?;
    let to_close = if close_on_rejection && !done { iterator.into() } else { Value::UNDEFINED };
    let awaited = cx.await_value(value, Continuation::new(unwrap, &[promise.into(), done.into(), to_close]));
    close_on_failure(cx, to_close, awaited)
}

fn close_on_failure<T>(cx: &mut Context, iterator: Value, result: JsResult<T>) -> JsResult<T> {
    match iterator.as_object() {
        Some(iterator) if result.is_err() => iterator.close_iterator(cx, result),
        _ => result,
    }
}

fn unwrap(cx: &mut Context, [promise, done, to_close]: [Value; 3], outcome: Outcome) -> JsResult<()> {
    let result =
        outcome.map(|value| cx.create_iterator_result(value, done.to_boolean())).map_err(|thrown| cx.throw(thrown));
    let result = close_on_failure(cx, to_close, result);
    cx.catch_completion(result).and_then(|outcome| Promise::resolve(cx, from_stored_value(promise), outcome))
}

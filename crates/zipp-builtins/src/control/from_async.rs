//! <https://tc39.es/ecma262/#sec-array.fromasync>, as a machine that each `await` moves on.

use super::promise::{reject_on_failure, run_with_promise};
use std::cell::Cell;
use zipp_vm::asynchronous::AsyncFromSync;
use zipp_vm::cell::Foreign;
use zipp_vm::iterator::{IteratorRecord, require_result_object};
use zipp_vm::job::{Continuation, Outcome};
use zipp_vm::object::Array;
use zipp_vm::promise::{Promise, PromiseRef};
use zipp_vm::*;

/// What is being awaited.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    IteratorResult,
    Element,
    Mapped,
    /// The iterator's `return`, after a failure.
    Closing,
}

#[derive(Trace)]
struct Collection {
    promise: PromiseRef,
    target: Obj,
    /// `None` for an array-like source.
    iterator: Option<IteratorRecord>,
    source: Value,
    length: u64,
    mapper: Value,
    receiver: Value,
    index: Cell<u64>,
    stage: Cell<Stage>,
}

type CollectionRef = Gc<Foreign<Collection>>;

pub(crate) fn from_async(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    run_with_promise(cx, |cx, promise| {
        let mut source = args.get(0);
        let mapper = args.get(1);
        let receiver = args.get(2);
        if !mapper.is_undefined() {
            mapper.require_callable(cx)?;
        }
        let asynchronous = source.get_method(cx, WellKnownSymbol::AsyncIterator)?;
        let method =
            asynchronous.map_or_else(|| source.get_method(cx, WellKnownSymbol::Iterator), |method| Ok(Some(method)))?;
        let mut length = 0;
        if method.is_none() {
            let list = source.to_object(cx)?;
            (source, length) = (list.into(), list.get_array_like_length(cx)?);
        }
        let target = match this.is_constructor() {
            true => this.construct(cx, method.is_none().then_some(length.into()).as_slice(), None)?,
            false => Array::with_length(cx, length, None)?,
        };
        let mut iterator = method.map(|method| IteratorRecord::from_method(cx, source, method)).transpose()?;
        if let (Some(inner), None) = (iterator, asynchronous) {
            let adapter = AsyncFromSync::wrap(cx, inner);
            iterator = Some(IteratorRecord::from_iterator(cx, adapter)?);
        }
        let index = Cell::new(0);
        let stage = Cell::new(Stage::Element);
        let state =
            Foreign::new(cx, Collection { promise, target, iterator, source, length, mapper, receiver, index, stage });
        request_next(cx, state)
    })
}

fn await_value(cx: &mut Context, state: CollectionRef, stage: Stage, value: Value) -> JsResult<()> {
    state.stage.set(stage);
    cx.await_value(value, Continuation::new(resume, &[state.into()]))
}

fn request_next(cx: &mut Context, state: CollectionRef) -> JsResult<()> {
    let (stage, value) = match state.iterator {
        Some(iterator) => (Stage::IteratorResult, iterator.next.call(cx, iterator.object.into(), &[])?),
        None if state.index.get() < state.length => (Stage::Element, state.source.get(cx, state.index.get())?),
        None => return finish(cx, state),
    };
    await_value(cx, state, stage, value)
}

fn finish(cx: &mut Context, state: CollectionRef) -> JsResult<()> {
    state.target.set(cx, cx.keys.length, state.index.get())?;
    Promise::resolve(cx, state.promise, Ok(state.target.into()))
}

fn resume(cx: &mut Context, [state, failure, _]: [Value; 3], outcome: Outcome) -> JsResult<()> {
    let state: CollectionRef = state.downcast().expect("it was stored here");
    let outcome = if state.stage.get() == Stage::Closing { Err(failure) } else { outcome };
    let awaited = outcome.map_err(|thrown| cx.throw(thrown));
    let result = match state.stage.get() {
        Stage::IteratorResult => awaited.and_then(|result| take_result(cx, state, result)),
        Stage::Element | Stage::Mapped => take_value(cx, state, awaited),
        Stage::Closing => awaited.map(drop),
    };
    reject_on_failure(cx, state.promise, result)
}

fn take_result(cx: &mut Context, state: CollectionRef, result: Value) -> JsResult<()> {
    let result = require_result_object(cx, result)?;
    if result.get(cx, cx.keys.done)?.to_boolean() {
        return finish(cx, state);
    }
    let value = result.get(cx, cx.keys.value)?;
    take_value(cx, state, Ok(value))
}

/// Maps a value or stores it. A failure here closes the iterator.
fn take_value(cx: &mut Context, state: CollectionRef, value: JsResult<Value>) -> JsResult<()> {
    let index = state.index.get();
    let needs_mapping = state.stage.get() != Stage::Mapped && !state.mapper.is_undefined();
    let taken = value.and_then(|value| match needs_mapping {
        true => state
            .mapper
            .call(cx, state.receiver, &[value, index.into()])
            .and_then(|mapped| await_value(cx, state, Stage::Mapped, mapped)),
        false => state.target.create_data_property(cx, index, value),
    });
    match cx.catch_completion(taken)? {
        Ok(()) if needs_mapping => Ok(()),
        Ok(()) => {
            state.index.set(index + 1);
            request_next(cx, state)
        }
        Err(failure) => close(cx, state, failure),
    }
}

/// <https://tc39.es/ecma262/#sec-asynciteratorclose>
fn close(cx: &mut Context, state: CollectionRef, failure: Value) -> JsResult<()> {
    state.stage.set(Stage::Closing);
    let closing = state.iterator.map(|iterator| {
        let result = Value::from(iterator.object).invoke(cx, cx.keys.return_, &[])?;
        cx.await_value(result, Continuation::new(resume, &[state.into(), failure]))
    });
    if cx.catch_completion(closing.transpose())? == Ok(Some(())) { Ok(()) } else { Err(cx.throw(failure)) }
}

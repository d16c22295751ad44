//! Async functions and async generators: suspended calls that promises resume.

use crate::cell::Foreign;
use crate::coroutine::{ResumeMode, Suspension, can_resume, resume};
use crate::iterator::IteratorRecord;
use crate::job::{Continuation, Outcome};
use crate::promise::{self, Promise, PromiseRef};
use crate::scope::Scope;
use crate::*;
use std::cell::Cell;
use zipp_bytecode::coroutine::OWNER;

pub(crate) fn start_async_function(cx: &mut Context, call: Gc<Scope>) -> Value {
    Scope::set(call, OWNER, Promise::create(cx, None).into());
    call.get(OWNER)
}

pub(crate) fn finish_async_function(cx: &mut Context, call: Gc<Scope>, outcome: Outcome) -> JsResult<Value> {
    Promise::resolve(cx, promise::from_stored_value(call.get(OWNER)), outcome).map(|()| call.get(OWNER))
}

/// Arranges for a call that is about to suspend to be resumed with what `value` settles to.
pub(crate) fn suspend_on_await(cx: &mut Context, call: Gc<Scope>, value: Value) -> JsResult<Value> {
    let continuation = Continuation::new(resume_after_await, &[call.into()]);
    if cx.has_promise_hook() {
        return cx.await_with_hook(value, call.get(OWNER), continuation).map(|()| call.get(OWNER));
    }
    cx.await_value(value, continuation).map(|()| call.get(OWNER))
}

fn resume_after_await(cx: &mut Context, data: [Value; 3], outcome: Outcome) -> JsResult<()> {
    let call = Scope::get_ancestor(data[0], 0);
    let (Ok(value) | Err(value)) = outcome;
    let mode = if outcome.is_ok() { ResumeMode::Next } else { ResumeMode::Throw };
    let outer_promise = std::mem::replace(&mut cx.jobs.resumed_promise, call.get(OWNER));
    let step = cx.with_roots(&call, |cx| resume(cx, call, mode, value));
    cx.jobs.resumed_promise = outer_promise;
    match call.get(OWNER).as_instance() {
        Some(generator) => match AsyncGenerator::complete_step(cx, generator, step)? {
            true => AsyncGenerator::drain_queue(cx, generator),
            false => Ok(()),
        },
        None => step.map(drop),
    }
}

/// A call of `next`, `throw` or `return` that has not been answered.
#[derive(Trace)]
struct Request {
    mode: ResumeMode,
    value: Value,
    promise: PromiseRef,
    next: Slot<Option<Gc<Foreign<Request>>>>,
}

/// <https://tc39.es/ecma262/#sec-asyncgenerator-objects>
#[derive(Trace)]
pub struct AsyncGenerator {
    /// `None` once it has finished.
    call: Slot<Option<Gc<Scope>>>,
    first: Slot<Option<Gc<Foreign<Request>>>>,
    last: Slot<Option<Gc<Foreign<Request>>>>,
    /// It is running or awaiting, and will come to new requests by itself.
    is_busy: Cell<bool>,
}

impl Data for AsyncGenerator {
    const NAME: &'static str = "AsyncGenerator";
}

type AsyncGeneratorRef = Gc<Instance<AsyncGenerator>>;

impl AsyncGenerator {
    pub(crate) fn create(cx: &mut Context, function: Obj, call: Gc<Scope>) -> JsResult<Value> {
        let prototype = function.get_prototype_from_constructor(cx, Intrinsic::AsyncGeneratorPrototype)?;
        let data = AsyncGenerator {
            call: Slot::new(Some(call)),
            first: Slot::new(None),
            last: Slot::new(None),
            is_busy: Cell::new(false),
        };
        Scope::set(call, OWNER, Instance::new(cx, prototype, data).into());
        Ok(call.get(OWNER))
    }

    /// `next`, `throw` or `return`.
    pub fn enqueue_request(
        cx: &mut Context,
        generator: AsyncGeneratorRef,
        mode: ResumeMode,
        value: Value,
    ) -> JsResult<PromiseRef> {
        let promise = Promise::create(cx, None);
        let request = Some(Foreign::new(cx, Request { mode, value, promise, next: Slot::new(None) }));
        match generator.last.get() {
            Some(last) => last.next.set(last, request),
            None => generator.first.set(generator, request),
        }
        generator.last.set(generator, request);
        if !generator.is_busy.replace(true) {
            AsyncGenerator::drain_queue(cx, generator)?;
        }
        Ok(promise)
    }

    /// Serves requests until there are none or the generator awaits.
    fn drain_queue(cx: &mut Context, generator: AsyncGeneratorRef) -> JsResult<()> {
        while let Some(request) = generator.first.get() {
            let Request { mode, value, .. } = **request;
            let step = match (generator.call.get().filter(|&call| can_resume(call, mode)), mode) {
                (Some(call), _) => resume(cx, call, mode, value),
                (None, ResumeMode::Next) => Ok((Value::UNDEFINED, None)),
                (None, ResumeMode::Throw) => Err(cx.throw(value)),
                (None, ResumeMode::Return) => cx
                    .await_value(value, Continuation::new(AsyncGenerator::complete_awaited_return, &[generator.into()]))
                    .map(|()| (value, Some(Suspension::Await))),
            };
            if !AsyncGenerator::complete_step(cx, generator, step)? {
                return Ok(());
            }
        }
        generator.is_busy.set(false);
        Ok(())
    }

    /// Goes on after awaiting a value that the generator was told to return without running.
    fn complete_awaited_return(cx: &mut Context, data: [Value; 3], outcome: Outcome) -> JsResult<()> {
        let generator = data[0].as_instance().expect("a generator was stored here");
        let step = outcome.map(|value| (value, None)).map_err(|thrown| cx.throw(thrown));
        AsyncGenerator::complete_step(cx, generator, step).and_then(|_| AsyncGenerator::drain_queue(cx, generator))
    }

    /// Answers the first request with how the call stopped, unless it only awaits. Returns whether it did.
    fn complete_step(
        cx: &mut Context,
        generator: AsyncGeneratorRef,
        step: JsResult<(Value, Option<Suspension>)>,
    ) -> JsResult<bool> {
        let step = cx.catch_completion(step)?;
        match step {
            Ok((_, Some(Suspension::Await))) => return Ok(false),
            Ok((_, Some(_))) => {}
            _ => generator.call.set(generator, None),
        }
        let request = generator.first.get().expect("it runs only for a request");
        generator.first.set(generator, request.next.get());
        if request.next.get().is_none() {
            generator.last.set(generator, None);
        }
        let outcome = step.map(|(value, why)| cx.create_iterator_result(value, why.is_none()));
        Promise::resolve(cx, request.promise, outcome).map(|()| true)
    }
}

/// <https://tc39.es/ecma262/#sec-async-from-sync-iterator-objects>
#[derive(Trace)]
pub struct AsyncFromSync {
    pub iterator: IteratorRecord,
}

impl Data for AsyncFromSync {
    const NAME: &'static str = "Async-from-Sync Iterator";
}

impl AsyncFromSync {
    pub fn wrap(cx: &mut Context, iterator: IteratorRecord) -> Obj {
        let prototype = cx.get_intrinsic(Intrinsic::AsyncFromSyncIteratorPrototype);
        Instance::new(cx, prototype, AsyncFromSync { iterator }).into()
    }
}

//! Promises, and the jobs that they queue.

use crate::convert::{from_js, to_js};
use crate::error::Caught;
use crate::{Error, Handle, Result, Scope};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zipp_vm::promise::{Promise, from_stored_value};
use zipp_vm::{Context, Prop, Value};

pub(crate) const GLOBALS: &[Prop] = &[Prop::method("queueMicrotask", 1, |cx, _, args| {
    let callback = args.get(0).require_callable(cx)?;
    cx.enqueue_call(callback, None);
    Ok(Value::UNDEFINED)
})];

/// The right to [`settle`](Scope::settle) a promise.
#[derive(Debug)]
pub struct Deferred(Handle);

impl Scope<'_> {
    /// Runs promise handlers and other jobs until none is left.
    ///
    /// It stops at a job that throws or is ended, and the rest stay queued. Once all have run, it fails with the
    /// earliest rejection that nothing has handled; call it again for the next.
    pub fn run_jobs(&mut self) -> Result<()> {
        self.enter(|cx| {
            cx.run_jobs().catch_abrupt(cx)?;
            cx.take_unhandled_rejection().map_or(Ok(()), |(_, reason)| Err(cx.throw(reason))).catch_abrupt(cx)
        })
    }

    /// Runs all jobs, and then returns the result of `await value`, or [`Error::Pending`].
    pub fn wait<T: DeserializeOwned>(&mut self, value: &Handle) -> Result<T> {
        self.enter(|cx| {
            let value = value.get_value(cx).and_then(|value| wait(cx, value))?;
            from_js(cx, value)
        })
    }

    /// A pending promise, for work that the host finishes later.
    ///
    /// ```
    /// # use zipp_engine::{Engine, Error, Handle};
    /// # let mut engine = Engine::new()?;
    /// let (promise, deferred) = engine.promise()?;
    /// engine.set_global("answer", promise)?;
    /// let doubled: Handle = engine.eval("answer.then(x => 2 * x)")?;
    /// assert!(matches!(engine.wait::<u32>(&doubled), Err(Error::Pending)));
    ///
    /// engine.settle(deferred, Ok(21))?;
    /// assert_eq!(engine.wait::<u32>(&doubled)?, 42);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn promise(&mut self) -> Result<(Handle, Deferred)> {
        self.enter(|cx| {
            let promise = Promise::create(cx, None);
            let promise = Handle::new(cx, promise.into());
            Ok((promise.clone(), Deferred(promise)))
        })
    }

    /// Resolves or rejects a [`promise`](Scope::promise). Its handlers run with the next jobs.
    pub fn settle(&mut self, deferred: Deferred, outcome: Result<impl Serialize>) -> Result<()> {
        self.enter(|cx| {
            let promise = from_stored_value(deferred.0.get_value(cx)?);
            let outcome = match outcome.and_then(|value| to_js(cx, &value)) {
                Ok(value) => Ok(value),
                Err(error) => Err(error.to_value(cx).catch_abrupt(cx)?),
            };
            Promise::resolve(cx, promise, outcome).catch_abrupt(cx)
        })
    }
}

pub(crate) fn wait(cx: &mut Context, value: Value) -> Result<Value> {
    let promise = Promise::coerce(cx, value).catch_abrupt(cx)?;
    let _alive = Handle::new(cx, promise.into());
    promise.mark_handled();
    cx.run_jobs().catch_abrupt(cx)?;
    promise.get_outcome().ok_or(Error::Pending)?.map_err(|reason| cx.throw(reason)).catch_abrupt(cx)
}

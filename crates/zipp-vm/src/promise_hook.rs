//! A host's function that observes the life of each promise, for `async_hooks` and `v8.promiseHooks`.

use crate::cell::Foreign;
use crate::job::Continuation;
use crate::promise::Promise;
use crate::*;

/// The hook's first argument. The second is the promise, and the third the parent of a new one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PromiseEvent {
    Created,
    BeforeReaction,
    AfterReaction,
    Settled,
}

impl Context {
    /// An exception from `hook` is dropped, since no operation on promises may observe it.
    pub fn set_promise_hook(&mut self, hook: Option<Obj>) {
        self.jobs.promise_hook = hook;
        self.jobs.parent_promise = Value::UNDEFINED;
    }

    #[inline(always)]
    pub(crate) fn has_promise_hook(&self) -> bool {
        self.jobs.promise_hook.is_some()
    }

    /// Makes `parent` the parent of the next promise that is created.
    #[inline(always)]
    pub fn set_parent_promise(&mut self, parent: Value) {
        if self.has_promise_hook() {
            self.jobs.parent_promise = parent;
        }
    }

    #[inline(always)]
    pub(crate) fn report_promise_event(&mut self, event: PromiseEvent, promise: Value) {
        if let Some(hook) = self.jobs.promise_hook {
            self.call_promise_hook(hook, event, promise);
        }
    }

    #[cold]
    #[inline(never)]
    fn call_promise_hook(&mut self, hook: Obj, event: PromiseEvent, promise: Value) {
        let parent = std::mem::take(&mut self.jobs.parent_promise);
        if promise.as_instance::<Promise>().is_none() || self.termination.is_some() {
            return;
        }
        let result = Value::from(hook).call(self, Value::UNDEFINED, &[(event as i32).into(), promise, parent]);
        // The caller cannot fail, so a termination takes effect at the next poll.
        if self.catch_completion(result).is_err()
            && let Some(reason) = self.take_termination()
        {
            self.request_termination(reason);
        }
    }

    /// Runs `job`, which resolves `promise`, between the two events of a reaction.
    #[inline(always)]
    pub fn run_reaction(&mut self, promise: Value, job: impl FnOnce(&mut Context) -> JsResult<()>) -> JsResult<()> {
        self.report_promise_event(PromiseEvent::BeforeReaction, promise);
        job(self)?;
        self.report_promise_event(PromiseEvent::AfterReaction, promise);
        Ok(())
    }

    /// Like [`Context::await_value`], but creates the promises that it elides. `owner` is the awaiting function's.
    #[cold]
    pub(crate) fn await_with_hook(&mut self, value: Value, owner: Value, continuation: Continuation) -> JsResult<()> {
        self.set_parent_promise(if owner.as_instance::<Promise>().is_some() { owner } else { Value::UNDEFINED });
        let awaited = Promise::coerce(self, value)?;
        self.set_parent_promise(awaited.into());
        let derived = Promise::create(self, None);
        let resume = |cx: &mut Context, [stored, derived, _]: [Value; 3], outcome| {
            let job: Gc<Foreign<Continuation>> = stored.downcast().expect("it was stored here");
            cx.run_reaction(derived, |cx| (job.run)(cx, job.data, outcome))
        };
        let stored = Foreign::new(self, continuation);
        Promise::subscribe(self, awaited, Continuation::new(resume, &[stored.into(), derived.into()]));
        Ok(())
    }
}

//! The queue of jobs that run once the script's stack is empty, and the rejections that nobody has handled.

use crate::promise::{Promise, PromiseRef};
use crate::*;
use std::cell::Cell;
use std::collections::VecDeque;

/// A value, or what was thrown or rejected with.
pub type Outcome = Result<Value, Value>;

type Run = fn(&mut Context, [Value; 3], Outcome) -> JsResult<()>;

/// Work that waits for an outcome: some Rust code and the values that it needs.
#[derive(Clone, Copy, Trace)]
#[repr(C)]
pub struct Continuation {
    /// First, so that it is read in the pieces in which the whole was written, and the read need not wait.
    pub data: [Value; 3],
    pub run: Run,
}

impl Continuation {
    #[inline]
    pub fn new(run: Run, data: &[Value]) -> Continuation {
        Continuation { run, data: std::array::from_fn(|index| data.get(index).copied().unwrap_or_default()) }
    }
}

#[derive(Default)]
pub(crate) struct Jobs {
    queue: VecDeque<(Continuation, Outcome)>,
    /// How many jobs have been added since the last collection. The others hold only old cells.
    young_count: Cell<usize>,
    /// Promises that had no handler when they were rejected, each with the async context of that time.
    rejected: VecDeque<(PromiseRef, Value)>,
    /// A promise of `Atomics.waitAsync` is pending.
    pub(crate) has_waits: bool,
    context: Value,
    /// `FinalizationRegistry` cleanup jobs, which run after the microtask checkpoint.
    cleanup_queue: VecDeque<Continuation>,
    /// The specification's `[[KeptAlive]]` list: `WeakRef` targets that live until the microtask checkpoint ends.
    kept_objects: hashbrown::HashSet<Value>,
    /// The promise of the async function that the current job has resumed, if any.
    pub(crate) resumed_promise: Value,
    /// The function that [`Context::set_promise_hook`] installed.
    pub(crate) promise_hook: Option<Obj>,
    /// While there is a hook, the promise from which the next new one derives.
    pub(crate) parent_promise: Value,
}

// SAFETY: a minor collection skips only the entries that an earlier collection traced, whose cells are old.
unsafe impl Trace for Jobs {
    fn trace(&self, tracer: &mut Tracer) {
        let young = self.young_count.take();
        for (job, Ok(value) | Err(value)) in
            self.queue.iter().rev().take(if tracer.is_major() { usize::MAX } else { young })
        {
            job.trace(tracer);
            value.trace(tracer);
        }
        for (promise, context) in &self.rejected {
            promise.trace(tracer);
            context.trace(tracer);
        }
        self.context.trace(tracer);
        self.cleanup_queue.trace(tracer);
        for target in &self.kept_objects {
            target.trace(tracer);
        }
        self.resumed_promise.trace(tracer);
        self.promise_hook.trace(tracer);
        self.parent_promise.trace(tracer);
    }
}

impl Context {
    /// A value of the host's that follows asynchronous work: a job runs with the one that it was made under.
    pub fn get_async_context(&mut self) -> &mut Value {
        &mut self.jobs.context
    }

    #[inline(always)]
    pub(crate) fn bind_async_context(&mut self, job: Continuation) -> Continuation {
        #[cold]
        fn stored(cx: &mut Context, run: Run, a: Value, b: Value, c: Value) -> Value {
            cell::Foreign::new(cx, Continuation { run, data: [a, b, c] }).into()
        }
        let restore = |cx: &mut Context, [job, context, _]: [Value; 3], outcome| {
            let job: Gc<cell::Foreign<Continuation>> = job.downcast().expect("it was stored here");
            cx.jobs.context = context;
            (job.run)(cx, job.data, outcome)
        };
        // Passed one by one, the parts stay in registers.
        let (Continuation { run, data: [a, b, c] }, context) = (job, self.jobs.context);
        if context.is_undefined() { job } else { Continuation::new(restore, &[stored(self, run, a, b, c), context]) }
    }

    #[inline(always)]
    pub fn enqueue(&mut self, job: Continuation, outcome: Outcome) {
        let job = self.bind_async_context(job);
        self.enqueue_unbound(job, outcome);
    }

    #[inline(always)]
    pub(crate) fn enqueue_unbound(&mut self, job: Continuation, outcome: Outcome) {
        self.jobs.young_count.update(|young| young.saturating_add(1));
        if self.jobs.queue.len() == self.jobs.queue.capacity() {
            self.grow_job_queue();
        }
        self.jobs.queue.push_back((job, outcome));
    }

    /// The queue is outside the heap, and may be as large as the heap's limit.
    #[cold]
    fn grow_job_queue(&mut self) {
        self.jobs.queue.reserve(1);
        if self.jobs.queue.capacity() * size_of::<(Continuation, Outcome)>() > self.heap.get_limit() {
            self.request_termination(Termination::HeapLimit);
        }
    }

    /// Queues a call of `function` with one argument, or none.
    pub fn enqueue_call(&mut self, function: Value, argument: Option<Value>) {
        let call = |cx: &mut Context, [function, argument, _]: [Value; 3], _| {
            cx.with_roots(&(), |cx| function.call(cx, Value::UNDEFINED, argument.to_option().as_slice()).map(drop))
        };
        self.enqueue(Continuation::new(call, &[function, argument.unwrap_or(Value::EMPTY)]), Ok(Value::UNDEFINED));
    }

    /// Runs a job in the realm of the function that it calls, which is where the job's own errors are made.
    #[inline]
    pub fn with_job_realm<T>(&mut self, function: Value, run: impl FnOnce(&mut Context) -> JsResult<T>) -> JsResult<T> {
        let mut realm = self.realm;
        if let Some(function) = function.as_object().filter(|_| self.has_many_realms) {
            let found = function.get_function_realm(self);
            realm = self.catch_completion(found)?.unwrap_or(realm);
        }
        self.with_realm(realm, run)
    }

    /// Performs a microtask checkpoint, and then runs each cleanup job followed by another checkpoint. If a job throws,
    /// the rest stay queued.
    pub fn run_jobs(&mut self) -> JsResult<()> {
        loop {
            self.resolve_async_waits();
            let Some((job, outcome)) = self.jobs.queue.pop_front().or_else(|| self.finish_checkpoint()) else {
                return Ok(());
            };
            self.poll()?;
            self.jobs.context = Value::UNDEFINED;
            (job.run)(self, job.data, outcome)?;
        }
    }

    /// Releases the kept objects, and returns the next cleanup job.
    #[inline(never)]
    fn finish_checkpoint(&mut self) -> Option<(Continuation, Outcome)> {
        if !self.jobs.kept_objects.is_empty() {
            self.jobs.kept_objects = Default::default();
        }
        Some((self.jobs.cleanup_queue.pop_front()?, Ok(Value::UNDEFINED)))
    }

    /// <https://tc39.es/ecma262/#sec-addtokeptobjects>
    pub fn add_kept_object(&mut self, target: Value) {
        self.jobs.kept_objects.insert(target);
    }

    /// Queues `job` to run after the microtask checkpoint. This allocates no cell, so [`Trace::sweep`] may call it.
    pub fn enqueue_cleanup(&mut self, job: Continuation) {
        self.jobs.cleanup_queue.push_back(job);
    }

    /// Calls `operation`, and then runs the jobs that it queued, ahead of those that were already waiting.
    pub fn with_nested_jobs<T>(&mut self, operation: impl FnOnce(&mut Context) -> JsResult<T>) -> JsResult<T> {
        let outer_count = self.jobs.queue.len();
        let outer_context = self.jobs.context;
        let result = operation(self).and_then(|value| {
            while let Some((job, outcome)) = self.jobs.queue.remove(outer_count) {
                self.poll()?;
                self.jobs.context = Value::UNDEFINED;
                (job.run)(self, job.data, outcome)?;
            }
            Ok(value)
        });
        self.jobs.context = outer_context;
        if self.termination.is_some() {
            self.jobs.queue.truncate(outer_count);
        }
        result
    }

    pub(crate) fn record_rejection(&mut self, promise: PromiseRef) {
        let rejected = &mut self.jobs.rejected;
        if rejected.len() == rejected.capacity() {
            rejected.retain(|(promise, _)| !promise.is_handled());
            rejected.reserve(rejected.len());
        }
        rejected.push_back((promise, self.jobs.context));
    }

    /// The earliest rejected promise that still has no handler, and its reason. A host asks after [`Context::run_jobs`].
    pub fn take_unhandled_rejection(&mut self) -> Option<(Obj, Value)> {
        let (promise, context) =
            std::iter::from_fn(|| self.jobs.rejected.pop_front()).find(|entry| !entry.0.is_handled())?;
        self.jobs.context = context;
        Some((promise.into(), Promise::get_outcome(&promise)?.err()?))
    }
}

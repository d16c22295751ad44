//! The event loop, in Node's order: timers, then input and output, then immediates. Ticks and then jobs
//! run after every callback.

pub mod async_scope;
mod queue;
pub mod thread_pool;
pub mod timers;
pub mod waiters;

use crate::native::*;
use crate::node::process;
use async_scope::AsyncScope;
use queue::Queue;
use std::cell::Cell;
use zipp_vm::Trace;
use zipp_vm::job::{Continuation, Outcome};

#[derive(Clone, Copy, Trace)]
struct Task {
    job: Continuation,
    value: Value,
    on_error: bool,
    scope: AsyncScope,
}

impl Task {
    fn new(cx: &mut Context, job: Continuation, outcome: Outcome, resource_type: &str) -> JsResult<Task> {
        let (Ok(value) | Err(value)) = outcome;
        Ok(Task { job, value, on_error: outcome.is_err(), scope: AsyncScope::open(cx, resource_type)? })
    }

    fn run(self, cx: &mut Context) -> JsResult<()> {
        let outcome = if self.on_error { Err(self.value) } else { Ok(self.value) };
        self.scope.run(cx, |cx| (self.job.run)(cx, self.job.data, outcome))?;
        self.scope.emit_destroy(cx)
    }
}

/// The times are in milliseconds since [`timers::ORIGIN`].
#[derive(Default, Trace)]
struct Timing {
    start_time: Cell<Option<f64>>,
    exit_time: Cell<Option<f64>>,
    idle_time: Cell<f64>,
    iteration_count: Cell<u64>,
    event_count: Cell<u64>,
}

#[derive(Default, Trace)]
struct Tasks {
    ticks: Queue<Task>,
    completions: Queue<Task>,
    /// The handles that were closed in this iteration.
    closed_handles: Queue<AsyncScope>,
    timing: Timing,
    is_test262: Cell<bool>,
}

/// The arguments of a later call, as one value.
fn pack_arguments(cx: &mut Context, arguments: &[Value]) -> Value {
    if arguments.is_empty() { Value::UNDEFINED } else { Array::from_values(cx, arguments).into() }
}

fn call_packed(cx: &mut Context, function: Value, this: Value, packed: Value) -> JsResult<()> {
    let arguments = packed.get_optional().map_or(Ok(ValueList::new()), |list| list.to_list(cx))?;
    function.call(cx, this, &arguments).map(drop)
}

pub fn next_tick(cx: &mut Context, function: Value, arguments: &[Value]) -> JsResult<()> {
    let call =
        |cx: &mut Context, [function, packed, _]: [Value; 3], _| call_packed(cx, function, Value::UNDEFINED, packed);
    let job = Continuation::new(call, &[function, pack_arguments(cx, arguments)]);
    let task = Task::new(cx, job, Ok(Value::UNDEFINED), "TickObject")?;
    let ticks = &cx.get_extension::<Tasks>().ticks;
    ticks.push(task);
    // The queue is outside the heap, and may be as large as the heap's limit.
    if ticks.len() * size_of::<Task>() > cx.options.max_heap {
        Err(cx.terminate(Termination::HeapLimit))
    } else {
        Ok(())
    }
}

/// Reports the outcome of an operation when the loop next turns to input and output.
pub fn enqueue_completion(cx: &mut Context, job: Continuation, outcome: Outcome) -> JsResult<()> {
    let task = Task::new(cx, job, outcome, FILE_REQUEST.provider)?;
    cx.get_extension::<Tasks>().completions.push(task);
    Ok(())
}

/// The names of a kind of resource.
#[derive(Clone, Copy, Trace)]
pub struct ResourceType {
    /// In `process.getActiveResourcesInfo()`.
    pub name: &'static str,
    /// In `async_hooks`.
    pub provider: &'static str,
}

pub const FILE_REQUEST: ResourceType = ResourceType { name: "FSReqCallback", provider: "FSREQCALLBACK" };

pub const EXPORTS: &[Prop] = &[
    // Returns a name and an object, or `undefined`, for each resource that keeps the program alive.
    function!("getActiveResources", 0, |cx, _| {
        let request_count = cx.get_extension::<Tasks>().completions.len();
        let mut resources = vec![(FILE_REQUEST.name, Value::UNDEFINED); request_count];
        resources.extend(waiters::list_active(cx));
        resources.extend(timers::list_active(cx).map(|name| (name, Value::UNDEFINED)));
        let mut list = ValueList::new();
        for (name, owner) in resources {
            let entry = object!(cx, "name" => name, "owner" => owner);
            list.push(cx, entry);
        }
        list
    }),
    function!("getLoopTiming", 0, |cx, _| {
        let timing = &cx.get_extension::<Tasks>().timing;
        object!(cx, "loopStart" => timing.start_time.get().unwrap_or(-1.0), "loopExit" => timing.exit_time.get().unwrap_or(-1.0),
            "idleTime" => timing.idle_time.get(), "loopCount" => timing.iteration_count.get(), "events" => timing.event_count.get())
    }),
    function!("now", 0, |cx, _| timers::get_elapsed_time()),
    function!("getTimeOrigin", 0, |cx, _| timers::get_time_origin()),
];

/// Unhandled rejections are ignored, and `Atomics.waitAsync` keeps the program alive.
pub fn enable_test262_mode(cx: &mut Context) {
    cx.get_extension::<Tasks>().is_test262.set(true);
}

/// Hands what a callback threw to the program's handlers. Fails if the program must end.
pub fn run_guarded(cx: &mut Context, result: JsResult<()>) -> JsResult<()> {
    cx.catch_completion(result)?.or_else(|error| process::handle_uncaught_exception(cx, error, false))
}

/// What follows every callback.
pub fn drain_microtasks(cx: &mut Context, result: JsResult<()>) -> JsResult<()> {
    run_guarded(cx, result)?;
    let tasks = cx.get_extension::<Tasks>();
    loop {
        while let Some(tick) = tasks.ticks.pop() {
            let result = cx.poll().and_then(|()| tick.run(cx));
            run_guarded(cx, result)?;
        }
        let result = cx.run_jobs();
        let is_done = result.is_ok() && tasks.ticks.is_empty();
        run_guarded(cx, result)?;
        *cx.get_async_context() = Value::UNDEFINED;
        if is_done {
            let Some((promise, reason)) = cx.take_unhandled_rejection() else { return Ok(()) };
            if !tasks.is_test262.get() {
                let result = process::handle_unhandled_rejection(cx, promise, reason);
                run_guarded(cx, result)?;
            }
        }
    }
}

pub fn is_alive(cx: &mut Context) -> bool {
    let tasks = cx.get_extension::<Tasks>();
    !tasks.completions.is_empty()
        || !tasks.closed_handles.is_empty()
        || (tasks.is_test262.get() && cx.has_async_waits())
        || timers::has_pending(cx)
        || waiters::has_pending(cx)
}

/// One turn, which waits for something to happen.
pub fn run_iteration(cx: &mut Context) -> JsResult<()> {
    let tasks = cx.get_extension::<Tasks>();
    tasks.timing.start_time.update(|time| time.or_else(|| Some(timers::get_elapsed_time())));
    timers::run_timeouts(cx)?;
    tasks.timing.iteration_count.update(|count| count + 1);
    let may_wait = tasks.completions.is_empty() && tasks.closed_handles.is_empty() && is_alive(cx);
    let timeout = if may_wait { timers::get_next_timeout(cx) } else { Some(Default::default()) };
    let count = tasks.completions.len();
    waiters::wait(cx, timeout)?;
    for task in (0..count).map_while(|_| tasks.completions.pop()) {
        let result = task.run(cx);
        drain_microtasks(cx, result)?;
    }
    timers::run_immediates(cx)?;
    while let Some(scope) = tasks.closed_handles.pop() {
        let result = scope.emit_destroy(cx);
        drain_microtasks(cx, result)?;
    }
    Ok(())
}

/// Runs until nothing keeps the program alive.
pub fn run(cx: &mut Context) -> JsResult<()> {
    while is_alive(cx) {
        run_iteration(cx)?;
    }
    cx.get_extension::<Tasks>().timing.exit_time.set(Some(timers::get_elapsed_time()));
    Ok(())
}

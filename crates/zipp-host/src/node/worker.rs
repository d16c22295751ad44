//! Worker threads, for `js/worker_threads.js`. Each worker is an engine of its own.

use super::clone::Message;
use super::process::environment;
use crate::event_loop::waiters::{TaskSender, Waiter};
use crate::native::errors::{System, throw_error};
use crate::native::*;
use crate::{Entry, FLAG_PARSER, Goal, Run, builtin, lock, program};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::os::fd::RawFd;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use zipp_console::Stream;
use zipp_vm::Trace;

const MEGABYTE: f64 = (1 << 20) as f64;
const MIN_STACK_SIZE: usize = 1 << 20;

#[derive(Default, Trace)]
struct WorkerState {
    /// Zero on the main thread.
    id: Cell<u32>,
    /// The uncaught error that ended the worker, and that error's own properties.
    failure: RefCell<Option<Message>>,
    /// The descriptors to close when the worker ends. It is `None` if they are not tracked.
    open_fds: RefCell<Option<HashSet<RawFd>>>,
    parent: RefCell<Option<Parent>>,
}

struct Parent {
    sender: TaskSender,
    control: Arc<Mutex<Control>>,
}

/// In a worker whose parent reads its `stdout` or `stderr` property, sends the parent a copy of `bytes`.
pub fn copy_output_to_parent(cx: &mut Context, stream: Stream, bytes: &[u8]) {
    if let Some(parent) = &*cx.get_extension::<WorkerState>().parent.borrow()
        && !bytes.is_empty()
        && lock(&parent.control).is_output_observed[stream as usize]
    {
        let (bytes, name) = (bytes.to_vec(), if stream == Stream::Out { "stdout" } else { "stderr" });
        parent.sender.post(move |cx| {
            let chunk = super::buffer::from_bytes(cx, &bytes)?;
            Ok(object!(cx, "streamName" => name, "chunk" => chunk).into())
        });
    }
}

/// Records that this thread has opened or closed `fd`. Returns false if that contradicts the earlier records.
pub fn set_descriptor_tracked(cx: &mut Context, fd: RawFd, is_open: bool) -> bool {
    let state = cx.get_extension::<WorkerState>();
    let mut open_fds = state.open_fds.borrow_mut();
    open_fds.as_mut().is_none_or(|fds| if is_open { fds.insert(fd) } else { fds.remove(&fd) })
}

pub fn is_worker(cx: &mut Context) -> bool {
    cx.get_extension::<WorkerState>().id.get() > 0
}

/// In a worker, keeps an uncaught error for the parent. Returns whether this is a worker.
pub fn record_failure(cx: &mut Context, error: Value) -> bool {
    if is_worker(cx) {
        let message = builtin::get_export(cx, "internal/ports", "describeFailure")
            .and_then(|describe| describe.call(cx, Value::UNDEFINED, &[error]))
            .and_then(|description| Message::write(cx, description, Value::UNDEFINED));
        cx.get_extension::<WorkerState>().failure.replace(cx.catch_completion(message).ok().and_then(Result::ok));
    }
    is_worker(cx)
}

/// The means to stop a worker once it has started, and whether that has been requested.
#[derive(Default)]
struct Control {
    running: Option<(Interrupter, TaskSender)>,
    must_stop: bool,
    /// Indexed by [`Stream`].
    is_output_observed: [bool; 2],
}

#[derive(Trace)]
struct Thread(Arc<Mutex<Control>>);

impl Data for Thread {
    const NAME: &'static str = "Worker";
}

static THREAD: Class = Class::without_constructor(
    "Thread",
    &[&[
        function!("observeOutput", 1, |cx, this, args| {
            lock(&this.require_instance::<Thread>(cx)?.0).is_output_observed[usize::from(args.get(0).to_boolean())] =
                true
        }),
        function!("stop", 0, |cx, this, _| {
            let thread = this.require_instance::<Thread>(cx)?;
            let mut control = lock(&thread.0);
            control.must_stop = true;
            if let Some((interrupter, sender)) = &control.running {
                interrupter.interrupt();
                sender.post(|cx| Err(cx.terminate(Termination::Interrupted)));
            }
        }),
    ]],
);

fn run_worker(cx: &mut Context, run: &Run, setup: Message, control: &Mutex<Control>) -> JsResult<i32> {
    let waiter = Waiter::open(cx, Value::UNDEFINED);
    waiter.set_ref(cx, false);
    let running = (cx.get_interrupter(), waiter.get_task_sender(cx)?);
    let mut control = lock(control);
    if control.must_stop {
        return Err(cx.terminate(Termination::Interrupted));
    }
    control.running = Some(running);
    drop(control);
    crate::configure(cx, run);
    let setup = setup.read(cx)?;
    builtin::get_export(cx, "internal/ports", "becomeWorker")?.call(cx, Value::UNDEFINED, &[setup])?;
    let started = crate::start(cx, run, "[worker eval]");
    program::run_to_completion(cx, started)
}

fn throw_invalid_flags(cx: &mut Context, flags: &str) -> Abrupt {
    throw_error(cx, "ERR_WORKER_INVALID_EXEC_ARGV", &format!("Initiated Worker with invalid execArgv flags: {flags}"))
}

/// Converts the `execArgv`, `nodeOptions`, `source`, `isCode` and `resourceLimits` of `setup`.
fn create_run(cx: &mut Context, setup: Value) -> JsResult<Run> {
    let flags = setup.get(cx, "execArgv")?.get_string_list(cx)?;
    let node_options = setup.get(cx, "nodeOptions")?.coerce_to_string(cx)?;
    let parsed = FLAG_PARSER.get().map_or_else(|| Ok(Run::default()), |parse| parse(&flags, &node_options));
    let parsed = parsed.map_err(|invalid| throw_invalid_flags(cx, &invalid))?;
    if setup.get_boolean_option(cx, "hasOwnFlags")?
        && let Some(flag) = flags.iter().find(|flag| flag.starts_with("--title"))
    {
        return Err(throw_invalid_flags(cx, flag));
    }
    let source = setup.get(cx, "source")?.coerce_to_string(cx)?;
    let is_code = setup.get_boolean_option(cx, "isCode")?;
    let heap_limit = setup.get(cx, "resourceLimits")?.get_option(cx, "maxOldGenerationSizeMb")?.as_number();
    let max_heap = heap_limit.map_or(cx.options.max_heap, |megabytes| (megabytes.max(2.0) * MEGABYTE) as usize);
    Ok(Run {
        options: Options { can_block: true, max_heap, ..cx.options.clone() },
        entry: if is_code { Entry::Text { code: source, print_result: false } } else { Entry::File(source.into()) },
        goal: if is_code && parsed.goal != Goal::Script { parsed.goal } else { Goal::Detected },
        includes: Vec::new(),
        env_files: Vec::new(),
        check_only: false,
        test262: false,
        ..parsed
    })
}

/// The arguments are the setup object, its transfer list, the callback for output and for the exit, and `process.env`
/// if it is to be shared.
fn start(cx: &mut Context, args: Args) -> JsResult<Obj> {
    let run = create_run(cx, args.get(0))?;
    let stack_megabytes = args.get(0).get(cx, "resourceLimits")?.get_option(cx, "stackSizeMb")?.as_number();

    let stack_size =
        stack_megabytes.map_or(crate::THREAD_STACK_SIZE, |size| ((size * MEGABYTE) as usize).max(MIN_STACK_SIZE));
    let shared_environment = args.get(3).as_object().map(|object| environment::share(cx, object)).transpose()?;
    let setup = Message::write(cx, args.get(0), args.get(1))?;
    let id = args.get(0).get(cx, "threadId")?.to_uint32(cx)?;
    let tracks_descriptors = args.get(0).get_boolean_option(cx, "trackUnmanagedFds")?;
    let control = Arc::<Mutex<Control>>::default();
    let thread = THREAD.create_instance(cx, Thread(control.clone()));
    let waiter = Waiter::open(cx, args.get(2));
    let sender = waiter.get_task_sender(cx).inspect_err(|_| waiter.close(cx))?;
    let thread_main = move || {
        let mut status = 1;
        let mut failure = None;
        let mut is_out_of_memory = true;
        if let Some(mut cx) = crate::new_engine(run.options.clone(), false) {
            let state = cx.get_extension::<WorkerState>();
            state.id.set(id);
            state.parent.replace(Some(Parent { sender: sender.clone(), control: control.clone() }));
            state.open_fds.replace(tracks_descriptors.then(HashSet::new));
            if let Some(shared) = shared_environment {
                environment::adopt(&mut cx, shared);
            }
            let result = run_worker(&mut cx, &run, setup, &control);
            is_out_of_memory = cx.get_termination() == Some(Termination::HeapLimit);
            if !is_out_of_memory {
                status = crate::shut_down(&mut cx, result);
                failure = state.failure.take();
            }
            for fd in state.open_fds.take().into_iter().flatten() {
                // SAFETY: the worker opened it, and has ended.
                unsafe { libc::close(fd) };
            }
        }
        sender.post(move |cx| {
            let failure = failure.map(|error| error.read(cx)).transpose()?;
            Ok(object!(cx, "status" => status, "failure" => failure, "isOutOfMemory" => is_out_of_memory).into())
        });
    };
    let spawned = std::thread::Builder::new().stack_size(stack_size).spawn(thread_main);
    spawned.inspect_err(|_| waiter.close(cx)).or_throw(cx, "pthread_create", &[])?;
    Ok(object!(cx, "waiter" => waiter, "thread" => thread))
}

pub const EXPORTS: &[Prop] = &[
    function!("startThread", 4, |cx, args| start(cx, args)?),
    function!("allocateThreadId", 0, |cx, _| {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        NEXT_ID.fetch_add(1, Ordering::Relaxed)
    }),
    function!("threadId", 0, |cx, _| cx.get_extension::<WorkerState>().id.get()),
];

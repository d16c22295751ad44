//! Callbacks that wait for a descriptor to become ready, or for a task from another thread.
//!
//! The poller is created on first use. Readiness is edge-triggered: a callback that leaves input unread must call
//! [`Waiter::schedule`] to be run again.

use super::async_scope::AsyncScope;
use super::{ResourceType, Tasks, drain_microtasks};
use crate::descriptor::borrow_fd;
use crate::native::errors::System;
use crate::native::*;
use crate::{lock, output};
use hashbrown::HashMap;
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};
use std::cell::{Cell, OnceCell, RefCell};
use std::io::ErrorKind;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::{Arc, Mutex};
use std::task::Wake;
use std::time::{Duration, Instant};
use zipp_vm::Trace;

const WAKER_TOKEN: Token = Token(usize::MAX);
const EVENT_CAPACITY: usize = 1024;

type CrossThreadTask = Box<dyn FnOnce(&mut Context, WaiterRef) -> JsResult<()> + Send>;
pub type WaiterRef = Gc<Instance<Waiter>>;

#[derive(Trace)]
pub struct Waiter {
    id: usize,
    /// The callback. A waiter that only receives tasks from [`TaskSender::post_task`] may hold any value here.
    pub payload: Value,
    scope: AsyncScope,
    /// Set if the program may observe this waiter, as the resource `owner`.
    resource_type: Cell<Option<ResourceType>>,
    owner: Slot<Value>,
    has_ref: Cell<bool>,
    is_open: Cell<bool>,
    is_scheduled: Cell<bool>,
    registered_fd: Cell<Option<RawFd>>,
    /// Owns `registered_fd`, if another waiter had already registered the original descriptor.
    duplicate_fd: Cell<Option<OwnedFd>>,
}

impl Data for Waiter {
    const NAME: &'static str = "Waiter";
}

struct TaskQueue {
    tasks: Mutex<Vec<(usize, CrossThreadTask)>>,
    waker: mio::Waker,
}

impl Wake for TaskQueue {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        // This fails only if the poller has been dropped.
        let _ = self.waker.wake();
    }
}

/// Posts tasks to one waiter from any thread. A task for a closed waiter is dropped.
#[derive(Clone)]
pub struct TaskSender {
    queue: Arc<TaskQueue>,
    waiter_id: usize,
}

impl TaskSender {
    /// Calls the waiter's callback with the result of `create_argument`, on the engine's thread.
    pub fn post(&self, create_argument: impl FnOnce(&mut Context) -> JsResult<Value> + Send + 'static) {
        self.post_task(|cx, waiter| {
            let argument = create_argument(cx)?;
            waiter.payload.call(cx, waiter.into(), &[argument]).map(drop)
        });
    }

    pub fn post_task(&self, task: impl FnOnce(&mut Context, WaiterRef) -> JsResult<()> + Send + 'static) {
        let mut tasks = lock(&self.queue.tasks);
        tasks.push((self.waiter_id, Box::new(task)));
        if tasks.len() == 1 {
            self.queue.wake_by_ref();
        }
    }
}

struct Poller {
    poll: Poll,
    events: Events,
    task_queue: Arc<TaskQueue>,
}

#[derive(Default)]
struct Waiters {
    open: RefCell<HashMap<usize, WaiterRef>>,
    /// The waiters that were opened since the last collection.
    young_ids: RefCell<Vec<usize>>,
    scheduled_ids: RefCell<Vec<usize>>,
    next_id: Cell<usize>,
    /// The number of open waiters that keep the program alive.
    ref_count: Cell<usize>,
    poller: OnceCell<RefCell<Poller>>,
}

// SAFETY: a minor collection skips only the waiters that an earlier collection traced, which are old.
unsafe impl Trace for Waiters {
    fn trace(&self, tracer: &mut Tracer) {
        let open = self.open.borrow();
        let young_ids = self.young_ids.take();
        if tracer.is_major() {
            open.values().for_each(|waiter| waiter.trace(tracer));
        } else {
            young_ids.iter().filter_map(|id| open.get(id)).for_each(|waiter| waiter.trace(tracer));
        }
    }
}

fn with_poller<T>(cx: &mut Context, operation: impl FnOnce(&mut Poller) -> T) -> JsResult<T> {
    let waiters = cx.get_extension::<Waiters>();
    if let Some(poller) = waiters.poller.get() {
        return Ok(operation(&mut poller.borrow_mut()));
    }
    let poll = Poll::new().or_throw(cx, "epoll_create", &[])?;
    let waker = mio::Waker::new(poll.registry(), WAKER_TOKEN).or_throw(cx, "eventfd", &[])?;
    let task_queue = Arc::new(TaskQueue { tasks: Mutex::default(), waker });
    cx.set_waker(task_queue.clone().into());
    let poller = Poller { poll, events: Events::with_capacity(EVENT_CAPACITY), task_queue };
    Ok(operation(&mut waiters.poller.get_or_init(|| poller.into()).borrow_mut()))
}

impl Waiter {
    /// Returns a waiter that keeps the program alive until it is closed or unreferenced.
    pub fn open(cx: &mut Context, payload: Value) -> WaiterRef {
        let waiters = cx.get_extension::<Waiters>();
        let id = waiters.next_id.replace(waiters.next_id.get() + 1);
        let waiter = Waiter {
            id,
            payload,
            scope: AsyncScope::new(cx),
            resource_type: Cell::new(None),
            owner: Slot::new(Value::UNDEFINED),
            has_ref: Cell::new(false),
            is_open: Cell::new(true),
            is_scheduled: Cell::new(false),
            registered_fd: Cell::new(None),
            duplicate_fd: Cell::new(None),
        };
        let waiter = CLASS.create_instance(cx, waiter);
        waiters.open.borrow_mut().insert(id, waiter);
        waiters.young_ids.borrow_mut().push(id);
        waiter.set_ref(cx, true);
        waiter
    }

    /// Calls `callback` whenever `fd` becomes readable or writable. Close the waiter before the descriptor.
    pub fn watch_descriptor(cx: &mut Context, fd: RawFd, callback: Value) -> JsResult<WaiterRef> {
        let waiter = Waiter::open(cx, callback);
        let result = with_poller(cx, |poller| {
            let interest = Interest::READABLE | Interest::WRITABLE;
            let register =
                |fd| poller.poll.registry().register(&mut SourceFd(&fd), Token(waiter.id), interest).map(|()| fd);
            match register(fd) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    let duplicate = borrow_fd(fd).try_clone_to_owned()?;
                    let result = register(duplicate.as_raw_fd());
                    waiter.duplicate_fd.set(Some(duplicate));
                    result
                }
                result => result,
            }
        });
        let registered = result.and_then(|result| result.or_throw(cx, "epoll_ctl", &[]));
        waiter.registered_fd.set(Some(registered.inspect_err(|_| waiter.close(cx))?));
        Ok(waiter)
    }

    /// Shows `waiter` to `async_hooks` and `process.getActiveResourcesInfo`. `owner` is `undefined` for a request.
    pub fn describe(cx: &mut Context, waiter: WaiterRef, resource_type: ResourceType, owner: Value) -> JsResult<()> {
        waiter.resource_type.set(Some(resource_type));
        waiter.owner.set(waiter, owner);
        waiter.scope.with_resource(waiter.into()).emit_init(cx, resource_type.provider)
    }

    pub fn set_ref(&self, cx: &mut Context, has_ref: bool) {
        let has_ref = has_ref && self.is_open.get();
        let had_ref = self.has_ref.replace(has_ref);
        cx.get_extension::<Waiters>().ref_count.update(|count| count + usize::from(has_ref) - usize::from(had_ref));
    }

    /// Runs the callback in the next iteration of the event loop.
    pub fn schedule(&self, cx: &mut Context) {
        if !self.is_scheduled.replace(true) {
            cx.get_extension::<Waiters>().scheduled_ids.borrow_mut().push(self.id);
        }
    }

    pub fn close(&self, cx: &mut Context) {
        let waiters = cx.get_extension::<Waiters>();
        self.set_ref(cx, false);
        if self.is_open.replace(false) && self.resource_type.get().is_some() {
            cx.get_extension::<Tasks>().closed_handles.push(self.scope);
        }
        if let (Some(fd), Some(poller)) = (self.registered_fd.take(), waiters.poller.get()) {
            // The program may have closed the descriptor, which also deregisters it.
            let _ = poller.borrow().poll.registry().deregister(&mut SourceFd(&fd));
        }
        self.duplicate_fd.take();
        waiters.open.borrow_mut().remove(&self.id);
    }

    pub fn get_task_sender(&self, cx: &mut Context) -> JsResult<TaskSender> {
        with_poller(cx, |poller| TaskSender { queue: poller.task_queue.clone(), waiter_id: self.id })
    }
}

const HANDLE_TYPES: [(&str, &str); 8] = [
    ("FSEventWrap", "FSEVENTWRAP"),
    ("MessagePort", "MESSAGEPORT"),
    ("PipeWrap", "PIPEWRAP"),
    ("ProcessWrap", "PROCESSWRAP"),
    ("TCPServerWrap", "TCPSERVERWRAP"),
    ("TCPSocketWrap", "TCPWRAP"),
    ("TTYWrap", "TTYWRAP"),
    ("Worker", "WORKER"),
];

static CLASS: Class = Class::without_constructor(
    "Waiter",
    &[&[
        function!("keepAlive", 1, |cx, this, args| this
            .require_instance::<Waiter>(cx)?
            .set_ref(cx, args.get(0).to_boolean())),
        function!("hasRef", 0, |cx, this, _| {
            let waiter = this.require_instance::<Waiter>(cx)?;
            waiter.is_open.get().then_some(waiter.has_ref.get())
        }),
        function!("describe", 2, |cx, this, args| {
            let waiter = this.require_instance::<Waiter>(cx)?;
            let name = args.get(0).coerce_to_string(cx)?;
            if let Some(&(name, provider)) = HANDLE_TYPES.iter().find(|known| known.0 == name) {
                Waiter::describe(cx, waiter, ResourceType { name, provider }, args.get(1))?;
            }
            this
        }),
        function!("schedule", 0, |cx, this, _| this.require_instance::<Waiter>(cx)?.schedule(cx)),
        function!("close", 0, |cx, this, _| this.require_instance::<Waiter>(cx)?.close(cx)),
    ]],
);

pub const EXPORTS: &[Prop] = &[function!("watchDescriptor", 2, |cx, args| {
    let fd = args.get(0).to_int32(cx)?;
    Waiter::watch_descriptor(cx, fd, args.get(1))?
})];

pub(super) fn has_pending(cx: &mut Context) -> bool {
    cx.get_extension::<Waiters>().ref_count.get() > 0
}

/// Returns the name and the owner of each described waiter that keeps the program alive, oldest first.
pub(super) fn list_active(cx: &mut Context) -> Vec<(&'static str, Value)> {
    let mut active: Vec<_> = cx.get_extension::<Waiters>().open.borrow().values().copied().collect();
    active.retain(|waiter| waiter.has_ref.get());
    active.sort_by_key(|waiter| waiter.id);
    active.iter().filter_map(|waiter| Some((waiter.resource_type.get()?.name, waiter.owner.get()))).collect()
}

fn run_task(cx: &mut Context, id: usize, task: impl FnOnce(&mut Context, WaiterRef) -> JsResult<()>) -> JsResult<()> {
    let Some(waiter) = cx.get_extension::<Waiters>().open.borrow().get(&id).copied() else { return Ok(()) };
    cx.get_extension::<Tasks>().timing.event_count.update(|count| count + 1);
    let result = if waiter.resource_type.get().is_some() {
        waiter.scope.with_resource(waiter.into()).run(cx, |cx| task(cx, waiter))
    } else {
        *cx.get_async_context() = waiter.scope.get_context();
        task(cx, waiter)
    };
    drain_microtasks(cx, result)
}

/// Waits for an event for at most `timeout`, and runs the callbacks that are ready.
pub(super) fn wait(cx: &mut Context, mut timeout: Option<Duration>) -> JsResult<()> {
    let waiters = cx.get_extension::<Waiters>();
    let has_poller = waiters.poller.get().is_some();
    if cx.has_async_waits() {
        // A notification that came before the poller existed woke nothing.
        let deadline = if has_poller { cx.get_next_wait_deadline() } else { Some(Instant::now()) };
        timeout = timeout.into_iter().chain(deadline.map(|time| time.saturating_duration_since(Instant::now()))).min();
    }
    let mut ready_ids = waiters.scheduled_ids.take();
    if !ready_ids.is_empty() {
        timeout = Some(Duration::ZERO);
    }
    let idle_start = (timeout != Some(Duration::ZERO)).then(|| {
        output::flush();
        Instant::now()
    });
    let mut tasks = Vec::new();
    match timeout {
        Some(duration) if !has_poller && !cx.has_async_waits() => std::thread::sleep(duration),
        _ => with_poller(cx, |poller| {
            // After EINTR there are no events, and the loop polls again.
            let _ = poller.poll.poll(&mut poller.events, timeout);
            for event in &poller.events {
                match event.token() {
                    WAKER_TOKEN => tasks = std::mem::take(&mut *lock(&poller.task_queue.tasks)),
                    Token(id) => ready_ids.push(id),
                }
            }
        })?,
    }
    if let Some(start) = idle_start {
        cx.get_extension::<Tasks>().timing.idle_time.update(|time| time + start.elapsed().as_secs_f64() * 1e3);
    }
    for id in ready_ids {
        run_task(cx, id, |cx, waiter| {
            waiter.is_scheduled.set(false);
            waiter.payload.call(cx, waiter.into(), &[]).map(drop)
        })?;
    }
    // As in Node, the oldest of several ports receives first.
    tasks.sort_by_key(|task| task.0);
    for (id, task) in tasks {
        run_task(cx, id, task)?;
    }
    if cx.has_async_waits() { drain_microtasks(cx, Ok(())) } else { Ok(()) }
}

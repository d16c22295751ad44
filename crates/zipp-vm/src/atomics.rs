//! Atomic access to buffers, and agents that wait on shared ones: <https://tc39.es/ecma262/#sec-atomics-object>
//!
//! [`Context::run_jobs`] settles the promises of `Atomics.waitAsync`. An event loop gives its waker to
//! [`Context::set_waker`], and runs the jobs when it is woken or [`Context::get_next_wait_deadline`] passes.

use crate::promise::{Promise, PromiseRef};
use crate::*;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::thread::Thread;
use std::time::Duration;
use zipp_os::Instant;

/// How long a blocked agent sleeps before it checks whether it must end.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Replaces an element with what `change` makes of it, if anything, and returns the old bits.
#[inline]
pub fn update_atomically(element: &[Cell<u8>], change: impl Fn(u64) -> Option<u64>) -> u64 {
    assert!(element.as_ptr().addr().is_multiple_of(element.len()));
    macro_rules! update_as {
        ($atomic:ty) => {{
            // SAFETY: the cells are aligned, as many as the atomic has bytes, and may be written while shared.
            let atomic = unsafe { <$atomic>::from_ptr(element.as_ptr().cast_mut().cast()) };
            let (Ok(old) | Err(old)) = atomic.try_update(SeqCst, SeqCst, |old| change(old as _).map(|new| new as _));
            old as _
        }};
    }
    match element.len() {
        1 => update_as!(AtomicU8),
        2 => update_as!(AtomicU16),
        4 => update_as!(AtomicU32),
        8 => update_as!(AtomicU64),
        _ => unreachable!("no element has another size"),
    }
}

/// The address that is waited on, and the order of arrival.
type WaiterId = (usize, u64);

enum Waiter {
    Blocked(Thread),
    Async(Arc<NotificationQueue>),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The waiters of every agent. Whoever removes one decides how its wait ends.
static WAITERS: Mutex<BTreeMap<WaiterId, Waiter>> = Mutex::new(BTreeMap::new());

/// Joins the waiters, unless the wait is over at once.
fn add_waiter(
    element: &[Cell<u8>],
    expected: u64,
    timeout: Duration,
    waiter: Waiter,
) -> Result<WaiterId, &'static str> {
    static ARRIVALS: AtomicU64 = AtomicU64::new(0);
    let mut waiters = lock(&WAITERS);
    if update_atomically(element, |_| None) != expected {
        return Err("not-equal");
    } else if timeout.is_zero() {
        return Err("timed-out");
    }
    let waiter_id = (element.as_ptr().addr(), ARRIVALS.fetch_add(1, SeqCst));
    waiters.insert(waiter_id, waiter);
    Ok(waiter_id)
}

fn remove_waiter(waiter_id: WaiterId) -> bool {
    lock(&WAITERS).remove(&waiter_id).is_some()
}

/// Blocks until the element is notified, and says how the wait ended.
pub fn wait(cx: &mut Context, element: &[Cell<u8>], expected: u64, timeout: Duration) -> JsResult<&'static str> {
    let waiter_id = match add_waiter(element, expected, timeout, Waiter::Blocked(std::thread::current())) {
        Ok(waiter_id) => waiter_id,
        Err(outcome) => return Ok(outcome),
    };
    let start = Instant::now();
    while lock(&WAITERS).contains_key(&waiter_id) {
        let left = timeout.saturating_sub(start.elapsed());
        let polled = cx.poll();
        if left.is_zero() || polled.is_err() {
            let outcome = if remove_waiter(waiter_id) { "timed-out" } else { "ok" };
            return polled.map(|()| outcome);
        }
        std::thread::park_timeout(left.min(POLL_INTERVAL));
    }
    Ok("ok")
}

/// Wakes the earliest waiters on an element, and says how many there were.
pub fn notify(cx: &mut Context, element: &[Cell<u8>], count: usize) -> usize {
    let address = element.as_ptr().addr();
    let mut woken = 0;
    for (waiter_id, waiter) in lock(&WAITERS).extract_if((address, 0)..=(address, u64::MAX), |_, _| true).take(count) {
        woken += 1;
        match waiter {
            Waiter::Blocked(thread) => thread.unpark(),
            Waiter::Async(notifications) => notifications.post_notification(waiter_id),
        }
    }
    // An agent's own promises settle at once.
    cx.resolve_async_waits();
    woken
}

/// How other agents tell an engine which of its waits they have ended.
struct NotificationQueue {
    has_notifications: AtomicBool,
    notified: Mutex<Vec<WaiterId>>,
    thread: Thread,
    waker: Mutex<Option<Waker>>,
}

impl NotificationQueue {
    fn post_notification(&self, waiter_id: WaiterId) {
        lock(&self.notified).push(waiter_id);
        self.has_notifications.store(true, SeqCst);
        lock(&self.waker).as_ref().map_or_else(|| self.thread.unpark(), Waker::wake_by_ref);
    }
}

#[derive(Trace)]
struct AsyncWait {
    promise: PromiseRef,
    /// Keeps the address from being used again.
    array: Value,
    deadline: Option<Instant>,
}

#[derive(Trace)]
struct AsyncWaits {
    notifications: Arc<NotificationQueue>,
    pending: RefCell<BTreeMap<WaiterId, AsyncWait>>,
    deadlines: RefCell<BTreeSet<(Instant, WaiterId)>>,
}

impl Default for AsyncWaits {
    fn default() -> Self {
        let (has_notifications, notified, waker, pending, deadlines) = Default::default();
        let notifications =
            Arc::new(NotificationQueue { has_notifications, notified, thread: std::thread::current(), waker });
        AsyncWaits { notifications, pending, deadlines }
    }
}

impl Drop for AsyncWaits {
    fn drop(&mut self) {
        for &waiter_id in self.pending.get_mut().keys() {
            _ = remove_waiter(waiter_id);
        }
    }
}

impl AsyncWaits {
    fn resolve_wait(&self, cx: &mut Context, waiter_id: WaiterId, outcome: &str) {
        let outcome = cx.new_string(outcome);
        let Some(wait) = self.pending.borrow_mut().remove(&waiter_id) else { return };
        wait.deadline.map(|deadline| self.deadlines.borrow_mut().remove(&(deadline, waiter_id)));
        Promise::settle(cx, wait.promise, Ok(outcome.into()));
    }

    fn pop_expired(&self) -> Option<WaiterId> {
        let mut deadlines = self.deadlines.borrow_mut();
        deadlines.first().filter(|first| first.0 <= Instant::now())?;
        Some(deadlines.pop_first()?.1)
    }
}

/// A promise of how the wait on an element of `array` ends, or else how it has ended already.
pub fn wait_async(
    cx: &mut Context,
    array: Value,
    element: &[Cell<u8>],
    expected: u64,
    timeout: Duration,
) -> Result<PromiseRef, &'static str> {
    let waits = cx.get_extension::<AsyncWaits>();
    let promise = Promise::create(cx, None);
    let waiter_id = add_waiter(element, expected, timeout, Waiter::Async(waits.notifications.clone()))?;
    let deadline = Instant::now().checked_add(timeout);
    waits.deadlines.borrow_mut().extend(deadline.map(|deadline| (deadline, waiter_id)));
    waits.pending.borrow_mut().insert(waiter_id, AsyncWait { promise, array, deadline });
    cx.jobs.has_waits = true;
    Ok(promise)
}

impl Context {
    /// What another agent wakes when it has work for [`Context::run_jobs`]. By default it unparks the engine's thread.
    pub fn set_waker(&mut self, waker: Waker) {
        *lock(&self.get_extension::<AsyncWaits>().notifications.waker) = Some(waker);
    }

    /// Whether a promise of `Atomics.waitAsync` is pending.
    pub fn has_async_waits(&self) -> bool {
        self.jobs.has_waits
    }

    /// When the first of them times out.
    pub fn get_next_wait_deadline(&mut self) -> Option<Instant> {
        let waits = self.jobs.has_waits.then(|| self.get_extension::<AsyncWaits>())?;
        waits.deadlines.borrow().first().map(|first| first.0)
    }

    #[inline]
    pub(crate) fn resolve_async_waits(&mut self) {
        #[cold]
        fn resolve_wait(cx: &mut Context) {
            let waits = cx.get_extension::<AsyncWaits>();
            if waits.notifications.has_notifications.swap(false, SeqCst) {
                let notified = std::mem::take(&mut *lock(&waits.notifications.notified));
                for waiter_id in notified {
                    waits.resolve_wait(cx, waiter_id, "ok");
                }
            }
            while let Some(waiter_id) = waits.pop_expired() {
                waits.resolve_wait(cx, waiter_id, if remove_waiter(waiter_id) { "timed-out" } else { "ok" });
            }
            cx.jobs.has_waits = !waits.pending.borrow().is_empty();
        }
        if self.jobs.has_waits {
            resolve_wait(self);
        }
    }
}

//! `setTimeout`, `setInterval` and `setImmediate`.

use super::async_scope::AsyncScope;
use super::{Queue, call_packed, drain_microtasks, pack_arguments};
use crate::native::*;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use zipp_vm::Trace;

const MAX_DELAY: f64 = i32::MAX as f64;

/// When the program first looked at the clock.
pub static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Returns the milliseconds since [`ORIGIN`].
pub fn get_elapsed_time() -> f64 {
    ORIGIN.elapsed().as_nanos() as f64 / 1e6
}

/// Returns [`ORIGIN`] in milliseconds since 1970. It is the same in every thread.
pub(super) fn get_time_origin() -> f64 {
    static TIME: LazyLock<f64> = LazyLock::new(|| {
        std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as f64 / 1e3 - get_elapsed_time()
    });
    *TIME
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Timeout,
    Interval,
    Immediate,
}

/// The millisecond at which a timer is due, and its turn among those.
type ScheduleKey = (u64, u64);
type TimerRef = Gc<Instance<Timer>>;

#[derive(Trace)]
struct Timer {
    callback: Slot<Value>,
    arguments: Value,
    scope: AsyncScope,
    kind: Cell<Kind>,
    delay: Cell<u64>,
    /// `None` unless it is waiting.
    turn: Cell<Option<ScheduleKey>>,
    is_cleared: Cell<bool>,
    has_ref: Cell<bool>,
}

impl Data for Timer {
    const NAME: &'static str = "Timeout";
}

#[derive(Default)]
struct Timers {
    has_warned_negative: Cell<bool>,
    has_warned_nan: Cell<bool>,
    waiting: RefCell<BTreeMap<ScheduleKey, TimerRef>>,
    /// The turns assigned since the last collection.
    young: RefCell<Vec<ScheduleKey>>,
    immediates: Queue<TimerRef>,
    /// The waiting timers whose number the program has asked for. `waiting` holds them too.
    by_id: RefCell<hashbrown::HashMap<u64, TimerRef>>,
    count: Cell<u64>,
    /// How many timeouts and how many immediates keep the program alive.
    ref_count: [Cell<usize>; 2],
    has_iterated: Cell<bool>,
    /// The timer whose callback is on the stack.
    running: Cell<Option<TimerRef>>,
}

// SAFETY: a minor collection skips only the entries that an earlier collection traced, whose cells are old.
unsafe impl Trace for Timers {
    fn trace(&self, tracer: &mut Tracer) {
        let waiting = self.waiting.borrow();
        self.young.take().iter().filter_map(|turn| waiting.get(turn)).for_each(|timer| timer.trace(tracer));
        if tracer.is_major() {
            waiting.values().for_each(|timer| timer.trace(tracer));
        }
        self.immediates.trace(tracer);
        self.running.trace(tracer);
    }
}

fn get_current_time() -> u64 {
    ORIGIN.elapsed().as_millis() as u64
}

impl Timers {
    fn allocate_id(&self) -> u64 {
        self.count.update(|count| count + 1);
        self.count.get()
    }

    /// Changes a timer, and keeps the count of those that keep the program alive.
    fn update_timer(&self, timer: &Timer, change: impl FnOnce()) {
        let counts = || usize::from(timer.turn.get().is_some() && timer.has_ref.get());
        let before = counts();
        change();
        self.ref_count[usize::from(timer.kind.get() == Kind::Immediate)].update(|alive| alive + counts() - before);
    }

    fn schedule(&self, timer: TimerRef) {
        let turn = (
            if timer.kind.get() == Kind::Immediate { 0 } else { get_current_time() + timer.delay.get() },
            self.allocate_id(),
        );
        timer.turn.get().and_then(|earlier| self.waiting.borrow_mut().remove(&earlier));
        self.update_timer(&timer, || timer.turn.set(Some(turn)));
        if timer.kind.get() == Kind::Immediate {
            return self.immediates.push(timer);
        }
        self.waiting.borrow_mut().insert(turn, timer);
        self.young.borrow_mut().push(turn);
    }

    fn cancel(&self, timer: TimerRef) {
        timer.turn.get().and_then(|turn| self.waiting.borrow_mut().remove(&turn));
        self.by_id.borrow_mut().remove(&timer.scope.get_id());
        self.update_timer(&timer, || timer.turn.set(None));
    }

    fn fire(&self, cx: &mut Context, timer: TimerRef) -> JsResult<()> {
        if timer.kind.get() == Kind::Interval {
            self.schedule(timer)
        } else {
            self.cancel(timer)
        }
        self.running.set(Some(timer));
        let scope = timer.scope.with_resource(timer.into());
        let mut result = scope.run(cx, |cx| call_packed(cx, timer.callback.get(), timer.into(), timer.arguments));
        self.running.set(None);
        if timer.turn.get().is_none() {
            result = result.and_then(|()| scope.emit_destroy(cx));
        }
        drain_microtasks(cx, result)
    }
}

pub(super) fn has_pending(cx: &mut Context) -> bool {
    cx.get_extension::<Timers>().ref_count.iter().any(|alive| alive.get() > 0)
}

/// Returns the class name of each timer that keeps the program alive, or is running.
pub(super) fn list_active(cx: &mut Context) -> impl Iterator<Item = &'static str> + use<> {
    let timers = cx.get_extension::<Timers>();
    let is_unlisted_timeout = |timer: TimerRef| {
        timer.kind.get() == Kind::Timeout
            && timer.has_ref.get()
            && !timer.is_cleared.get()
            && timer.turn.get().is_none()
    };
    let timeout_count = timers.ref_count[0].get() + usize::from(timers.running.get().is_some_and(is_unlisted_timeout));
    std::iter::repeat_n("Timeout", timeout_count).chain(std::iter::repeat_n("Immediate", timers.ref_count[1].get()))
}

/// How long the loop may wait; `None` is for ever.
pub(super) fn get_next_timeout(cx: &mut Context) -> Option<Duration> {
    let timers = cx.get_extension::<Timers>();
    let due = if timers.ref_count[1].get() > 0 { 0 } else { timers.waiting.borrow().first_key_value()?.0.0 };
    // Whole milliseconds, so that a timer set late in one does not fire early.
    Some(Duration::from_millis(due.saturating_sub(get_current_time())))
}

pub(super) fn run_timeouts(cx: &mut Context) -> JsResult<()> {
    let timers = cx.get_extension::<Timers>();
    let is_first = !timers.has_iterated.replace(true);
    if timers.waiting.borrow().is_empty() {
        return Ok(());
    }
    // Node takes over a millisecond to start its loop, so there the shortest timeouts precede the first immediates.
    let (time, last) = (get_current_time() + u64::from(is_first), timers.count.get());
    let due = || {
        timers
            .waiting
            .borrow()
            .first_key_value()
            .filter(|(turn, _)| turn.0 <= time && turn.1 <= last)
            .map(|first| *first.1)
    };
    std::iter::from_fn(due).try_for_each(|timer| timers.fire(cx, timer))
}

pub(super) fn run_immediates(cx: &mut Context) -> JsResult<()> {
    let timers = cx.get_extension::<Timers>();
    let due = (0..timers.immediates.len()).map_while(|_| timers.immediates.pop());
    due.filter(|timer| timer.turn.get().is_some()).try_for_each(|timer| timers.fire(cx, timer))
}

#[cold]
fn warn_about_delay(cx: &mut Context, delay: f64) -> JsResult<()> {
    let timers = cx.get_extension::<Timers>();
    let (problem, warning_type) = match delay {
        0.0.. => ("does not fit into a 32-bit signed integer", "TimeoutOverflowWarning"),
        ..0.0 if !timers.has_warned_negative.replace(true) => ("is a negative number", "TimeoutNegativeWarning"),
        _ if delay.is_nan() && !timers.has_warned_nan.replace(true) => ("is not a number", "TimeoutNaNWarning"),
        _ => return Ok(()),
    };
    let message = format!("{} {problem}.\nTimeout duration was set to 1.", Value::from(delay).to_display_string(cx));
    crate::node::process::emit_warning(cx, &message, warning_type)
}

fn start(cx: &mut Context, kind: Kind, args: Args) -> JsResult<Value> {
    let (callback, is_immediate) = (args.get(0).require_function(cx, "callback")?, kind == Kind::Immediate);
    let delay = if is_immediate || args.get(1).is_undefined() { 0.0 } else { args.get(1).to_number(cx)? };
    if !(0.0..=MAX_DELAY).contains(&delay) {
        warn_about_delay(cx, delay)?;
    }
    let timer = Timer {
        callback: Slot::new(callback),
        arguments: pack_arguments(cx, args.get_rest(2 - usize::from(is_immediate))),
        scope: AsyncScope::new(cx),
        kind: Cell::new(kind),
        delay: Cell::new(clamp_delay(delay)),
        turn: Cell::new(None),
        is_cleared: Cell::new(false),
        has_ref: Cell::new(true),
    };
    let timer = if is_immediate { &IMMEDIATE } else { &TIMEOUT }.create_instance(cx, timer);
    cx.get_extension::<Timers>().schedule(timer);
    timer.scope.with_resource(timer.into()).emit_init(cx, if is_immediate { "Immediate" } else { "Timeout" })?;
    Ok(timer.into())
}

fn clamp_delay(delay: f64) -> u64 {
    if (1.0..=MAX_DELAY).contains(&delay) { delay as u64 } else { 1 }
}

fn clear_timer(cx: &mut Context, timer: TimerRef) -> JsResult<()> {
    let timers = cx.get_extension::<Timers>();
    // `fire` reports the end of a timer that is running.
    let was_waiting = timer.turn.get().is_some() && timers.running.get() != Some(timer);
    timer.is_cleared.set(true);
    timers.cancel(timer);
    if was_waiting { timer.scope.emit_destroy(cx) } else { Ok(()) }
}

/// Ignores a `handle` that is not a timer of the kind that `is_immediate` selects, or its number.
fn clear(cx: &mut Context, handle: Value, is_immediate: bool) -> JsResult<()> {
    let timers = cx.get_extension::<Timers>();
    let by_number = || timers.by_id.borrow().get(&handle.to_display_string(cx).parse::<u64>().ok()?).copied();
    match handle.as_instance::<Timer>().or_else(by_number) {
        Some(timer) if (timer.kind.get() == Kind::Immediate) == is_immediate => clear_timer(cx, timer),
        _ => Ok(()),
    }
}

fn set_ref(cx: &mut Context, this: Value, has_ref: bool) -> Value {
    if let Some(timer) = this.as_instance::<Timer>() {
        cx.get_extension::<Timers>().update_timer(&timer, || timer.has_ref.set(has_ref));
    }
    this
}

fn as_timeout(value: Value) -> Option<TimerRef> {
    value.as_instance::<Timer>().filter(|timer| timer.kind.get() != Kind::Immediate)
}

/// One of the undocumented fields of Node's `Timeout` that packages use.
macro_rules! field {
    ($name:literal, |$cx:ident, $timer:ident, $value:ident| $get:expr, $set:expr) => {
        Prop::accessor(
            $name,
            code!(|$cx, this, _| as_timeout(this).map(|$timer| $get)),
            code!(|$cx, this, args| if let (Some($timer), $value) = (as_timeout(this), args.get(0)) {
                $set
            }),
        )
    };
}

const COMMON_METHODS: &[Prop] = &[
    getter!("_destroyed", |cx, this| this.as_instance::<Timer>().map(|timer| timer.turn.get().is_none())),
    function!("ref", 0, |cx, this, _| set_ref(cx, this, true)),
    function!("unref", 0, |cx, this, _| set_ref(cx, this, false)),
    function!("hasRef", 0, |cx, this, _| this.require_instance::<Timer>(cx)?.has_ref.get()),
    function!("[Symbol.dispose]", 0, |cx, this, _| this
        .require_instance::<Timer>(cx)
        .and_then(|timer| clear_timer(cx, timer))?),
];

const TIMEOUT_METHODS: &[Prop] = &[
    function!("close", 0, |cx, this, _| clear(cx, this, false).map(|()| this)?),
    field!(
        "_onTimeout",
        |cx, timer, value| timer.callback.get(),
        if value.is_callable() { timer.callback.set(timer, value) } else { clear_timer(cx, timer)? }
    ),
    field!(
        "_idleTimeout",
        |cx, timer, value| if timer.is_cleared.get() { -1 } else { timer.delay.get() as i64 },
        match value.to_number(cx)? {
            ..0.0 => clear_timer(cx, timer)?,
            delay => timer.delay.set(clamp_delay(delay)),
        }
    ),
    field!(
        "_repeat",
        |cx, timer, value| if timer.kind.get() == Kind::Interval { timer.delay.get().into() } else { Value::NULL },
        {
            timer.kind.set(if value.to_boolean() { Kind::Interval } else { Kind::Timeout });
            let timers = cx.get_extension::<Timers>();
            if value.to_boolean() && !timer.is_cleared.get() && timers.running.get() == Some(timer) {
                timer.delay.set(clamp_delay(value.to_number(cx)?));
                timers.schedule(timer);
            }
        }
    ),
    function!("refresh", 0, |cx, this, _| {
        let timer = this.require_instance::<Timer>(cx)?;
        if !timer.is_cleared.get() && timer.kind.get() != Kind::Immediate {
            cx.get_extension::<Timers>().schedule(timer);
        }
        this
    }),
    function!("[Symbol.toPrimitive]", 0, |cx, this, _| {
        let timer = this.require_instance::<Timer>(cx)?;
        if timer.turn.get().is_some() {
            cx.get_extension::<Timers>().by_id.borrow_mut().insert(timer.scope.get_id(), timer);
        }
        timer.scope.get_id()
    }),
];

static TIMEOUT: Class = Class::without_constructor("Timeout", &[COMMON_METHODS, TIMEOUT_METHODS]);
static IMMEDIATE: Class = Class::without_constructor("Immediate", &[COMMON_METHODS]);

static FUNCTIONS: [NativeFn; 6] = [
    NativeFn::new("setTimeout", 2, |cx, _, args| start(cx, Kind::Timeout, args)),
    NativeFn::new("setInterval", 2, |cx, _, args| start(cx, Kind::Interval, args)),
    NativeFn::new("setImmediate", 1, |cx, _, args| start(cx, Kind::Immediate, args)),
    NativeFn::new("clearTimeout", 1, code!(|cx, _, args| clear(cx, args.get(0), false)?)),
    NativeFn::new("clearInterval", 1, code!(|cx, _, args| clear(cx, args.get(0), false)?)),
    NativeFn::new("clearImmediate", 1, code!(|cx, _, args| clear(cx, args.get(0), true)?)),
];

/// Both the globals and the `timers` module.
pub const EXPORTS: &[Prop] = &[
    value!("setTimeout", |cx| get_shared_function(cx, &FUNCTIONS[0])),
    value!("setInterval", |cx| get_shared_function(cx, &FUNCTIONS[1])),
    value!("setImmediate", |cx| get_shared_function(cx, &FUNCTIONS[2])),
    value!("clearTimeout", |cx| get_shared_function(cx, &FUNCTIONS[3])),
    value!("clearInterval", |cx| get_shared_function(cx, &FUNCTIONS[4])),
    value!("clearImmediate", |cx| get_shared_function(cx, &FUNCTIONS[5])),
];

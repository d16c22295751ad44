//! The engine as the host sees it, and the two transitions: into the engine, and back out to the host's code.
//!
//! Invariant: a raw value never reaches the host's code, and only the outermost call clears a termination.
//! Invariant: a panic never unwinds through the VM. It ends the script, and resumes at the outermost call.

use crate::convert::{from_js, new_string, to_js};
use crate::error::Caught;
use crate::{Builder, Error, Exception, Handle, Interrupter, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use zipp_syntax::{Goal, Source};
use zipp_vm::{Collection, Context, IntoKey, JsResult, PropertyKey, Trace, Value};

/// A JavaScript engine: one heap and one global object. Dropping it frees them, and every host function.
pub type Engine = Scope<'static>;

/// Access to an engine. An [`Engine`] owns one, and a host function borrows one.
pub struct Scope<'a>(Access<'a>);

enum Access<'a> {
    Owned(Box<Context>),
    Borrowed(&'a mut Context),
}

#[derive(Default, Trace)]
struct Panic(Cell<Option<Box<dyn Any + Send>>>);

impl Engine {
    /// An engine with the default settings, for the calling thread.
    pub fn new() -> Result<Engine> {
        Engine::builder().build()
    }

    /// Settings to change before making an engine.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn from_owned(cx: Box<Context>) -> Engine {
        Scope(Access::Owned(cx))
    }
}

impl<'a> Scope<'a> {
    pub(crate) fn with_borrowed(cx: &'a mut Context) -> Self {
        Scope(Access::Borrowed(cx))
    }

    #[inline]
    pub(crate) fn context(&mut self) -> &mut Context {
        let cx = match &mut self.0 {
            Access::Owned(cx) => &mut **cx,
            Access::Borrowed(cx) => cx,
        };
        assert!(cx.is_on_scanned_stack(), "an engine must be used on its thread's own stack");
        cx
    }

    #[inline]
    pub(crate) fn enter<T>(&mut self, run: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
        let is_outermost = matches!(self.0, Access::Owned(_));
        let cx = self.context();
        let result = cx.get_termination().map_or_else(|| run(cx), |reason| Err(Error::from_termination(reason)));
        if cx.has_stack_space() && cx.get_termination().is_none() {
            return result;
        }
        settle(cx, is_outermost).and(result)
    }

    /// Runs a script, and returns the value of its last statement. Its declarations stay for later scripts.
    ///
    /// Promise handlers wait for [`run_jobs`](Scope::run_jobs).
    pub fn eval<T: DeserializeOwned>(&mut self, text: &str) -> Result<T> {
        self.eval_named("<script>", text)
    }

    /// Like [`eval`](Scope::eval), with a `name` that appears in stack traces and is the referrer of `import()`.
    pub fn eval_named<T: DeserializeOwned>(&mut self, name: &str, text: &str) -> Result<T> {
        self.enter(|cx| {
            let script = cx.compile_file(&create_source(name, text), Goal::Script).catch_abrupt(cx)?;
            run_script(cx, script)
        })
    }

    /// Reads a global variable, however it was declared. One that does not exist is `undefined`.
    pub fn global<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.enter(|cx| {
            let key = create_key(cx, name)?;
            let value = cx.get_global(key).catch_abrupt(cx)?;
            from_js(cx, value.unwrap_or_default())
        })
    }

    /// Assigns to a global variable, or creates one.
    pub fn set_global(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        self.enter(|cx| {
            let (key, value) = (create_key(cx, name)?, to_js(cx, &value)?);
            let is_declared = cx.has_global_lexical(key);
            if is_declared { cx.set_global(key, value, true) } else { cx.realm.get_global().set(cx, key, value) }
                .catch_abrupt(cx)
        })
    }

    /// `object[key]`, where the key is a string, an index or a handle to a symbol.
    pub fn get<T: DeserializeOwned>(&mut self, object: &Handle, key: impl Serialize) -> Result<T> {
        self.enter(|cx| {
            let (object, key) = (object.get_value(cx)?, to_js(cx, &key)?);
            let value = key.to_property_key(cx).and_then(|key| object.get(cx, key)).catch_abrupt(cx)?;
            from_js(cx, value)
        })
    }

    /// `object[key] = value`, as strict code does it.
    pub fn set(&mut self, object: &Handle, key: impl Serialize, value: impl Serialize) -> Result<()> {
        self.enter(|cx| {
            let (object, key, value) = (object.get_value(cx)?, to_js(cx, &key)?, to_js(cx, &value)?);
            key.to_property_key(cx).and_then(|key| object.put(cx, key, value, true)).catch_abrupt(cx)
        })
    }

    /// Copies data into the engine, where it can be used many times.
    pub fn create(&mut self, value: impl Serialize) -> Result<Handle> {
        self.enter(|cx| to_js(cx, &value).map(|value| Handle::new(cx, value)))
    }

    /// Creates a JavaScript `Map` with a copy of each key and value in `entries`. By contrast,
    /// [`create`](Scope::create) turns a Rust map into a plain object, whose keys are strings.
    pub fn create_map<K: Serialize, V: Serialize>(
        &mut self,
        entries: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Handle> {
        self.enter(|cx| {
            let mut keys_and_values = zipp_vm::ValueList::new();
            for (key, value) in entries {
                let key = to_js(cx, &key)?;
                keys_and_values.push(cx, key);
                let value = to_js(cx, &value)?;
                keys_and_values.push(cx, value);
            }
            let map = zipp_builtins::create_map(cx, &keys_and_values).catch_abrupt(cx)?;
            Ok(Handle::new(cx, map))
        })
    }

    /// Returns whether `handle` refers to a `Map`.
    pub fn is_map(&mut self, handle: &Handle) -> Result<bool> {
        self.enter(|cx| handle.get_value(cx).map(crate::convert::is_map))
    }

    /// Copies a value out of the engine.
    pub fn read<T: DeserializeOwned>(&mut self, handle: &Handle) -> Result<T> {
        self.enter(|cx| handle.get_value(cx).and_then(|value| from_js(cx, value)))
    }

    /// The value that was thrown, if a script of this engine threw it.
    ///
    /// ```
    /// # let mut engine = zipp_engine::Engine::new()?;
    /// let error = engine.eval::<()>("throw Object.assign(new RangeError('too far'), { code: 7 })").unwrap_err();
    /// let exception = error.exception().unwrap();
    /// assert_eq!((&*exception.name, &*exception.message), ("RangeError", "too far"));
    /// let value = engine.thrown_value(exception).unwrap();
    /// assert_eq!(engine.get::<u32>(&value, "code")?, 7);
    /// # Ok::<(), zipp_engine::Error>(())
    /// ```
    pub fn thrown_value(&mut self, exception: &Exception) -> Option<Handle> {
        exception.value(self.context())
    }

    /// A way for any thread to end the running call, or if there is none the next, with [`Error::Interrupted`].
    ///
    /// One match of a regular expression, one operation on huge BigInts and a host function run to their end first.
    ///
    /// ```
    /// # use zipp_engine::{Engine, Error};
    /// let mut engine = Engine::new()?;
    /// let interrupter = engine.interrupter();
    /// std::thread::spawn(move || interrupter.interrupt());
    /// assert!(matches!(engine.eval::<()>("for (;;) {}"), Err(Error::Interrupted)));
    /// assert_eq!(engine.eval::<u32>("6 * 7")?, 42);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn interrupter(&mut self) -> Interrupter {
        self.context().get_interrupter()
    }

    /// Clears an interrupt that arrived between calls, such as a late timeout.
    pub fn clear_interrupt(&mut self) {
        let _ = self.enter(|_| Ok(()));
    }

    /// Starts the counts for [`Builder::max_instructions`] and [`Builder::max_eval_bytes`] again from zero.
    pub fn renew_quotas(&mut self) {
        self.context().reset_quotas();
    }

    /// Runs a major collection, and returns the number of live bytes.
    pub fn collect_garbage(&mut self) -> usize {
        let cx = self.context();
        crate::error::release_thrown_values(cx);
        cx.collect(Collection::Major);
        cx.heap.get_retained_bytes()
    }
}

impl std::fmt::Debug for Scope<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Scope").finish_non_exhaustive()
    }
}

/// Reports a termination, even one that was requested after the script's last poll.
#[cold]
fn settle(cx: &mut Context, is_outermost: bool) -> Result<()> {
    if cx.get_termination().is_none() {
        let polled = cx.poll();
        let _ = cx.catch_completion(polled);
    }
    let reason = if is_outermost { cx.take_termination() } else { cx.get_termination() };
    if is_outermost && let Some(panic) = cx.get_extension::<Panic>().0.take() {
        resume_unwind(panic);
    }
    reason.map_or(Ok(()), |reason| Err(Error::from_termination(reason)))
}

/// Runs the host's code on a script's behalf.
#[inline]
pub(crate) fn call_out<T>(cx: &mut Context, run: impl FnOnce(&mut Context) -> Result<T>) -> JsResult<T> {
    let result = catch_unwind(AssertUnwindSafe(|| run(cx))).unwrap_or_else(|panic| {
        cx.get_extension::<Panic>().0.set(Some(panic));
        Err(Error::Interrupted)
    });
    match (cx.get_termination(), result) {
        (Some(reason), _) => Err(cx.terminate(reason)),
        (None, Ok(value)) => Ok(value),
        (None, Err(error)) => error.to_value(cx).and_then(|thrown| Err(cx.throw(thrown))),
    }
}

pub(crate) fn create_source(name: &str, text: &str) -> Rc<Source> {
    Source::new(name, strip_bom(text).into())
}

/// Drops a byte order mark.
pub(crate) fn strip_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

pub(crate) fn run_script<T: DeserializeOwned>(cx: &mut Context, script: Value) -> Result<T> {
    let value = cx.with_roots(&(), |cx| script.call(cx, cx.realm.get_global().into(), &[])).catch_abrupt(cx)?;
    from_js(cx, value)
}

pub(crate) fn create_key(cx: &mut Context, name: &str) -> Result<PropertyKey> {
    if name.len() < 1 << 16 { Ok(name.into_key(cx)) } else { new_string(cx, name).map(|name| name.into_key(cx)) }
}

//! Failures, as the host sees them and as scripts do.

use crate::Handle;
use std::cell::RefCell;
use std::fmt::{self, Display};
use std::sync::{Arc, Weak};
use zipp_console::InspectOptions;
use zipp_vm::{Abrupt, Attributes, Context, Intrinsic, JsResult, Termination, Trace, Value};

/// The result of anything that uses an engine.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a use of an engine failed. The engine can be used again after any of these.
///
/// A limit or an interrupt ends the whole outermost call: scripts run no `catch` or `finally` for it, and a host
/// function cannot swallow it. Any other error that a host function returns is thrown to its caller.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A script threw, or a promise was rejected.
    Thrown(Arc<Exception>),
    /// By an [`Interrupter`](crate::Interrupter).
    Interrupted,
    /// See [`Builder::max_heap`](crate::Builder::max_heap).
    HeapLimit,
    /// See [`Builder::max_instructions`](crate::Builder::max_instructions).
    InstructionLimit,
    /// See [`Builder::max_eval_bytes`](crate::Builder::max_eval_bytes).
    EvalLimit,
    /// A value is not of the type that was requested. Scripts see a `TypeError`.
    Conversion(Box<str>),
    /// A [`Handle`] belongs to another engine.
    WrongEngine,
    /// A promise is still pending, and no job is left that could settle it.
    Pending,
    /// The system could not reserve the engine's memory, or a host function returned an I/O error.
    Io(std::io::Error),
}

/// A thrown value's description. [`Scope::thrown_value`](crate::Scope::thrown_value) returns the value itself.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Exception {
    /// Such as `TypeError`. It is empty if the value has no `name`.
    pub name: String,
    /// The value's `message`, or else the value as `console.log` shows it.
    pub message: String,
    /// The value's `stack`, in V8's format.
    pub stack: Option<String>,
    /// Where it was thrown, or where the syntax error is, as `file:line:column`.
    pub location: Option<String>,
}

impl Error {
    /// An error for a host function to throw, such as `Error::new("RangeError", "too far")`.
    pub fn new(name: &str, message: impl Display) -> Error {
        Error::Thrown(Arc::new(Exception { name: name.into(), message: message.to_string(), ..Default::default() }))
    }

    /// Returns the exception, if this error is a thrown value.
    pub fn exception(&self) -> Option<&Exception> {
        if let Error::Thrown(exception) = self { Some(exception) } else { None }
    }

    pub(crate) fn from_conversion(message: impl Display) -> Error {
        Error::Conversion(message.to_string().into())
    }

    pub(crate) fn from_termination(reason: Termination) -> Error {
        match reason {
            Termination::HeapLimit => Error::HeapLimit,
            Termination::InstructionLimit => Error::InstructionLimit,
            Termination::EvalLimit => Error::EvalLimit,
            Termination::Interrupted | Termination::Exit(_) => Error::Interrupted,
        }
    }

    /// Takes what was thrown. A termination stays in force until the outermost call returns.
    #[cold]
    pub(crate) fn catch_abrupt(cx: &mut Context, abrupt: Abrupt) -> Error {
        let described = cx.catch(abrupt).and_then(|thrown| Ok((Arc::new(describe(cx, thrown)?), thrown)));
        let Ok((exception, thrown)) = described else {
            return Error::from_termination(cx.get_termination().expect("only a termination cannot be caught"));
        };
        let all = cx.get_extension::<ThrownValues>();
        let mut all = all.0.borrow_mut();
        if all.len() == all.capacity() {
            all.retain(|entry| entry.0.strong_count() > 0);
            let live = all.len();
            all.reserve(live);
        }
        all.push((Arc::downgrade(&exception), Handle::new(cx, thrown)));
        Error::Thrown(exception)
    }

    /// Converts this error to the value that a script catches, or to a termination.
    pub(crate) fn to_value(&self, cx: &mut Context) -> JsResult<Value> {
        let reason = match self {
            Error::Thrown(exception) => {
                let original = exception.value(cx).and_then(|handle| handle.get_value(cx).ok());
                return Ok(original.unwrap_or_else(|| create(cx, &exception.name, &exception.message)));
            }
            Error::Conversion(_) | Error::WrongEngine => return Ok(create(cx, "TypeError", &self.to_string())),
            Error::Pending | Error::Io(_) => return Ok(create(cx, "Error", &self.to_string())),
            Error::Interrupted => Termination::Interrupted,
            Error::HeapLimit => Termination::HeapLimit,
            Error::InstructionLimit => Termination::InstructionLimit,
            Error::EvalLimit => Termination::EvalLimit,
        };
        Err(cx.terminate(reason))
    }
}

/// Carries a result of the VM's out to the host.
pub(crate) trait Caught<T> {
    fn catch_abrupt(self, cx: &mut Context) -> Result<T>;
}

impl<T> Caught<T> for JsResult<T> {
    #[inline]
    fn catch_abrupt(self, cx: &mut Context) -> Result<T> {
        self.map_err(|abrupt| Error::catch_abrupt(cx, abrupt))
    }
}

/// The value behind each exception. They are kept here so that errors can go to other threads.
#[derive(Default, Trace)]
struct ThrownValues(
    // A `Handle` is a root by itself.
    #[trace(unsafe_skip)] RefCell<Vec<(Weak<Exception>, Handle)>>,
);

/// Releases the thrown values whose errors have been dropped.
pub(crate) fn release_thrown_values(cx: &mut Context) {
    cx.get_extension::<ThrownValues>().0.borrow_mut().retain(|entry| entry.0.strong_count() > 0);
}

impl Exception {
    pub(crate) fn value(&self, cx: &mut Context) -> Option<Handle> {
        let all = cx.get_extension::<ThrownValues>();
        all.0.borrow().iter().rfind(|entry| std::ptr::eq(entry.0.as_ptr(), self)).map(|entry| entry.1.clone())
    }
}

fn describe(cx: &mut Context, thrown: Value) -> JsResult<Exception> {
    let location = cx.get_throw_position(thrown).map(|origin| origin.to_string());
    let mut text = |key| {
        let Some(object) = thrown.as_object() else { return Ok(None) };
        let read = object.get(cx, key);
        Ok(cx.catch_completion(read)?.ok().and_then(Value::as_string).map(|text| text.to_utf8(cx)))
    };
    let (name, message, stack) = (text("name")?.unwrap_or_default(), text("message")?, text("stack")?);
    let message = match message {
        Some(message) => message,
        None if thrown.is_object() => {
            let formatted =
                InspectOptions::get_current(cx).and_then(|options| zipp_console::inspect(cx, thrown, options));
            cx.catch_completion(formatted)?.unwrap_or_else(|_| thrown.to_display_string(cx))
        }
        None => thrown.to_display_string(cx),
    };
    Ok(Exception { name, message, stack, location })
}

fn create(cx: &mut Context, name: &str, message: &str) -> Value {
    let prototype = match name {
        "EvalError" => Intrinsic::EvalErrorPrototype,
        "RangeError" => Intrinsic::RangeErrorPrototype,
        "ReferenceError" => Intrinsic::ReferenceErrorPrototype,
        "SyntaxError" => Intrinsic::SyntaxErrorPrototype,
        "TypeError" => Intrinsic::TypeErrorPrototype,
        "URIError" => Intrinsic::UriErrorPrototype,
        _ => Intrinsic::ErrorPrototype,
    };
    let error = cx.new_error(prototype, message);
    if prototype == Intrinsic::ErrorPrototype && !matches!(name, "" | "Error") {
        let name = cx.new_string(&name[..name.floor_char_boundary(1 << 20)]);
        error.init(cx, cx.keys.name, name, Attributes::HIDDEN);
    }
    error.into()
}

/// `Name: message`. The alternate form, `{:#}`, adds the stack, or at least the location.
impl Display for Exception {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let stack = self.stack.as_ref().filter(|stack| out.alternate() && stack.contains(&self.message));
        match (stack, &*self.name, &*self.message) {
            (Some(stack), ..) => out.write_str(stack)?,
            (None, "", message) => write!(out, "Uncaught {message}")?,
            (None, name, "") => out.write_str(name)?,
            (None, name, message) => write!(out, "{name}: {message}")?,
        }
        match &self.location {
            Some(location) if out.alternate() && stack.is_none_or(|stack| !stack.contains("\n    at ")) => {
                write!(out, "\n    at {location}")
            }
            _ => Ok(()),
        }
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Error::Thrown(exception) => return exception.fmt(out),
            Error::Io(error) => return error.fmt(out),
            Error::Conversion(message) => message,
            Error::Interrupted => "the script was interrupted",
            Error::HeapLimit => "the script reached the heap limit",
            Error::InstructionLimit => "the script reached the instruction limit",
            Error::EvalLimit => "the script reached the limit on run-time compilation",
            Error::WrongEngine => "the handle belongs to another engine",
            Error::Pending => "the promise is pending, and no job is left to settle it",
        })
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::Io(error)
    }
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::from_conversion(message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::from_conversion(message)
    }
}

//! Errors with Node's `code`s, for bad arguments and failed system calls.

use super::*;
use rustix::io::Errno;
use zipp_console::InspectOptions;

/// What the modules written in JavaScript use.
pub const EXPORTS: &[Prop] = &[
    function!("coded", 3, |cx, args| {
        let (code, message) = (args.get(1).coerce_to_string(cx)?, args.get(2).into_value(cx));
        let error = args.get(0).construct(cx, &[message], None)?;
        add_code(cx, error, &code)
    }),
    function!("invalidType", 3, |cx, args| describe_argument(cx, args, throw_invalid_type)?),
    function!("invalidValue", 3, |cx, args| describe_argument(cx, args, throw_invalid_value)?),
    function!("outOfRange", 3, |cx, args| describe_argument(cx, args, throw_out_of_range)?),
    function!("checkFunction", 2, |cx, args| if args.get(0).is_callable() {
        args.get(0)
    } else {
        args.get(1).coerce_to_string(cx).and_then(|name| args.get(0).require_function(cx, &name))?
    }),
    function!("checkString", 2, |cx, args| args
        .get(1)
        .coerce_to_string(cx)
        .and_then(|name| args.get(0).require_string(cx, &name))?),
    function!("abortError", 1, |cx, args| create_abort_error(cx, args.get(0))?),
];

fn describe_argument(
    cx: &mut Context,
    args: Args,
    throw: fn(&mut Context, &str, &str, Value) -> Abrupt,
) -> JsResult<Value> {
    let (name, expected) = (args.get(0).coerce_to_string(cx)?, args.get(1).coerce_to_string(cx)?);
    let abrupt = throw(cx, &name, &expected, args.get(2));
    cx.catch(abrupt)
}

/// For an operation that an `AbortSignal` has ended.
pub fn create_abort_error(cx: &mut Context, signal: Value) -> JsResult<Value> {
    let (error, reason) =
        (cx.new_error(Intrinsic::ErrorPrototype, "The operation was aborted"), signal.get_option(cx, "reason")?);
    fill!(cx, error, "code" => "ABORT_ERR", "name" => "AbortError");
    if !reason.is_undefined() {
        error.init(cx, cx.keys.cause, reason, Attributes::HIDDEN);
    }
    Ok(error.into())
}

/// The error's `toString`, which also heads its stack trace.
pub static CODED_TO_STRING: NativeFn = NativeFn::new(
    "toString",
    0,
    code!(|cx, this, _| {
        let [name, code, message] =
            ["name", "code", "message"].map(|key| this.get(cx, key).and_then(|value| value.coerce_to_string(cx)));
        format!("{} [{}]: {}", name?, code?, message?)
    }),
);

fn add_code(cx: &mut Context, error: Obj, code: &str) -> Obj {
    let to_string = CODED_TO_STRING.instantiate(cx, Default::default());
    error.init(cx, cx.keys.to_string, to_string, Attributes::HIDDEN);
    fill!(cx, error, "code" => code);
    error
}

#[cold]
pub fn throw_coded(cx: &mut Context, prototype: Intrinsic, code: &str, message: &str) -> Abrupt {
    let error = cx.new_error(prototype, message);
    add_code(cx, error, code);
    cx.throw(error)
}

pub fn throw_error(cx: &mut Context, code: &str, message: &str) -> Abrupt {
    throw_coded(cx, Intrinsic::ErrorPrototype, code, message)
}

pub fn throw_type_error(cx: &mut Context, code: &str, message: &str) -> Abrupt {
    throw_coded(cx, Intrinsic::TypeErrorPrototype, code, message)
}

pub fn throw_dom_exception(cx: &mut Context, name: &str, message: &str) -> Abrupt {
    let parts = [message.into_value(cx), name.into_value(cx)];
    let created = crate::builtin::get_export(cx, "internal/web", "DOMException")
        .and_then(|class| class.construct(cx, &parts, None));
    created.map_or_else(|abrupt| abrupt, |error| cx.throw(error))
}

fn inspect_value(cx: &mut Context, value: Value, depth: f64) -> String {
    let text = InspectOptions::get_current(cx)
        .and_then(|options| zipp_console::inspect(cx, value, InspectOptions { depth, ..options }));
    cx.catch_completion(text).ok().and_then(Result::ok).unwrap_or_default()
}

/// Reads `object.constructor.name`, through any getters and proxies.
fn get_class_name(cx: &mut Context, object: Value) -> Option<String> {
    let name = object.get(cx, "constructor").and_then(|constructor| constructor.get_option(cx, "name"));
    cx.catch_completion(name).ok()?.ok()?.as_string().filter(|name| !name.is_empty()).map(|name| name.to_utf8(cx))
}

fn get_argument_kind(name: &str) -> &str {
    if name.contains('.') { "property" } else { "argument" }
}

/// `expected` follows "must be".
#[cold]
pub fn throw_invalid_type(cx: &mut Context, name: &str, expected: &str, value: Value) -> Abrupt {
    let received = match value.unpack() {
        Unpacked::Undefined | Unpacked::Null => value.to_display_string(cx),
        Unpacked::Object(function) if value.is_callable() => {
            format!(
                "function {}",
                function.peek_property(cx, cx.keys.name).map(|own| own.value.to_display_string(cx)).unwrap_or_default()
            )
        }

        Unpacked::Object(_) => get_class_name(cx, value)
            .map_or_else(|| inspect_value(cx, value, -1.0), |name| format!("an instance of {name}")),
        Unpacked::String(text) if text.len() > 28 => {
            format!("type string ('{}...')", text.substring(cx, 0..25).to_utf8(cx))
        }
        _ => format!(
            "type {} ({})",
            format!("{:?}", value.get_type_name()).to_lowercase(),
            inspect_value(cx, value, 0.0)
        ),
    };
    let subject =
        if name.ends_with(" argument") { name.into() } else { format!("\"{name}\" {}", get_argument_kind(name)) };
    throw_type_error(cx, "ERR_INVALID_ARG_TYPE", &format!("The {subject} must be {expected}. Received {received}"))
}

#[cold]
pub fn throw_invalid_value(cx: &mut Context, name: &str, fault: &str, value: Value) -> Abrupt {
    let message =
        format!("The {} '{name}' {fault}. Received {:.128}", get_argument_kind(name), inspect_value(cx, value, 2.0));
    throw_type_error(cx, "ERR_INVALID_ARG_VALUE", &message)
}

#[cold]
pub fn throw_out_of_range(cx: &mut Context, name: &str, range: &str, value: Value) -> Abrupt {
    let numeric_separator =
        value.as_bigint().is_some() || value.as_number().is_some_and(|number| number.abs() > 4294967296.0);
    let text = InspectOptions::get_current(cx)
        .and_then(|options| zipp_console::inspect(cx, value, InspectOptions { numeric_separator, ..options }));
    let message =
        format!("The value of \"{name}\" is out of range. It must be {range}. Received {}", text.unwrap_or_default());
    throw_coded(cx, Intrinsic::RangeErrorPrototype, "ERR_OUT_OF_RANGE", &message)
}

pub fn create_checked_string(cx: &mut Context, units: Units) -> JsResult<Str> {
    if units.len() > string::MAX_LENGTH {
        let message = format!("Cannot create a string longer than {:#x} characters", string::MAX_LENGTH);
        return Err(throw_error(cx, "ERR_STRING_TOO_LONG", &message));
    }
    cx.reserve(units.len()).map(|()| Str::new(cx, units))
}

macro_rules! system_errors {
    ($($name:ident $text:literal)*) => { pub const SYSTEM_ERRORS: &[(i32, &str, &str)] = &[$((libc::$name, stringify!($name), $text)),*]; };
}

system_errors! {
    E2BIG "argument list too long" EACCES "permission denied" EAGAIN "resource temporarily unavailable"
    EBADF "bad file descriptor" EBUSY "resource busy or locked" ECANCELED "operation canceled"
    ECONNRESET "connection reset by peer" EEXIST "file already exists" EFAULT "bad address in system call argument"
    EFBIG "file too large" EINTR "interrupted system call" EINVAL "invalid argument" EIO "i/o error"
    EISDIR "illegal operation on a directory" ELOOP "too many symbolic links encountered" EMFILE "too many open files"
    EMLINK "too many links" ENAMETOOLONG "name too long" ENFILE "file table overflow" ENODEV "no such device"
    ENOENT "no such file or directory" ENOEXEC "exec format error" ENOMEM "not enough memory"
    ENOSPC "no space left on device" ENOSYS "function not implemented" ENOTDIR "not a directory"
    ENOTEMPTY "directory not empty" ENOTSUP "operation not supported on socket" ENOTTY "inappropriate ioctl for device"
    ENXIO "no such device or address" EOVERFLOW "value too large for defined data type" EPERM "operation not permitted"
    EPIPE "broken pipe" ERANGE "result too large" EROFS "read-only file system" ESPIPE "invalid seek"
    ESRCH "no such process" ETIMEDOUT "connection timed out" ETXTBSY "text file is busy"
    EXDEV "cross-device link not permitted" ENOBUFS "no buffer space available"
    EADDRINUSE "address already in use" EADDRNOTAVAIL "address not available" EAFNOSUPPORT "address family not supported"
    EALREADY "connection already in progress" ECONNABORTED "software caused connection abort"
    ECONNREFUSED "connection refused" EDESTADDRREQ "destination address required" EDQUOT "disk quota exceeded"
    EHOSTDOWN "host is down" EHOSTUNREACH "host is unreachable" EILSEQ "illegal byte sequence"
    EISCONN "socket is already connected" EMSGSIZE "message too long" ENETDOWN "network is down"
    ENETUNREACH "network is unreachable" ENODATA "no data available" ENOPROTOOPT "protocol not available"
    ENOTCONN "socket is not connected" ENOTSOCK "socket operation on non-socket" EPROTO "protocol error"
    EPROTONOSUPPORT "protocol not supported" EPROTOTYPE "protocol wrong type for socket"
    ESHUTDOWN "cannot send after transport endpoint shutdown" ESOCKTNOSUPPORT "socket type not supported"
    ESTALE "stale file handle"
}

/// The name and the description.
pub fn describe_errno(number: i32) -> (&'static str, &'static str) {
    SYSTEM_ERRORS
        .iter()
        .find(|known| known.0 == number)
        .map_or(("UNKNOWN", "unknown error"), |known| (known.1, known.2))
}

/// The result of a system call.
pub trait System<T> {
    /// Throws as Node does for `syscall` on these paths.
    fn or_throw(self, cx: &mut Context, syscall: &str, paths: &[&Path]) -> JsResult<T>;
}

impl<T, E: Into<std::io::Error>> System<T> for Result<T, E> {
    fn or_throw(self, cx: &mut Context, syscall: &str, paths: &[&Path]) -> JsResult<T> {
        self.map_err(|error| {
            let error = create_system_error(cx, error.into(), syscall, paths);
            cx.throw(error)
        })
    }
}

#[cold]
pub fn create_system_error(cx: &mut Context, error: std::io::Error, syscall: &str, paths: &[&Path]) -> Obj {
    let number = error.raw_os_error().unwrap_or(Errno::INVAL.raw_os_error());
    let (code, description) = describe_errno(number);
    let quoted: Vec<_> = paths.iter().map(|path| format!(" '{}'", path.display())).collect();
    let error =
        cx.new_error(Intrinsic::ErrorPrototype, &format!("{code}: {description}, {syscall}{}", quoted.join(" ->")));
    fill!(cx, error, "errno" => -number, "code" => code, "syscall" => syscall);
    for (key, &path) in ["path", "dest"].into_iter().zip(paths) {
        fill!(cx, error, key => path);
    }
    error
}

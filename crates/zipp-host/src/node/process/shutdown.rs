//! How a program ends: its exit code and events, uncaught errors, and warnings.

use super::{State, emit_warning};

use crate::native::*;
use crate::{RejectionMode, builtin, event_loop, output, report};

/// The exit status when a handler of uncaught errors itself throws, as in Node.
const HANDLER_FAILED: i32 = 7;
/// The exit status when `process._fatalException` is not a function.
const HANDLER_MISSING: i32 = 6;

pub(super) const PROPERTIES: &[Prop] = &[
    Prop::accessor(
        "exitCode",
        code!(|cx, _, _| cx.get_extension::<State>().exit_code.get()),
        code!(|cx, _, args| set_exit_code(cx, args.get(0))?),
    )
    .with_attributes(Attributes::ENUMERABLE),
    function!("_fatalException", 2, |cx, args| dispatch_exception(cx, args.get(0), args.get(1).to_boolean())?),
    getter!("_exiting", |cx, _| cx.get_extension::<State>().is_exiting.get()),
    function!("exit", 1, |cx, args| {
        if !args.get(0).is_undefined() {
            set_exit_code(cx, args.get(0))?;
        }
        let status = emit_exit(cx, 0)?;
        builtin::require(cx, "process")?.invoke(cx, "reallyExit", &[status.into()])?
    }),
    Prop::method("reallyExit", 1, |cx, _, args| {
        args.get(0).to_int32(cx).and_then(|status| Err(cx.terminate(Termination::Exit(status))))
    })
    .with_attributes(Attributes::DEFAULT),
    Prop::method("abort", 0, |_, _, _| {
        output::drain();
        std::process::abort()
    })
    .with_attributes(Attributes::DEFAULT),
    deferred!("emitWarning", "internal/process"),
];

fn set_exit_code(cx: &mut Context, code: Value) -> JsResult<()> {
    let number = if code.as_string().is_some_and(|text| !text.is_empty()) { code.to_number(cx)? } else { f64::NAN };
    let code = if number.is_nan() { code } else { number.into() };
    let status = code
        .get_optional()
        .map(|code| code.require_integer(cx, "code", -MAX_SAFE_INTEGER..=MAX_SAFE_INTEGER))
        .transpose()?;
    cx.get_extension::<State>().exit_code.set(status.map(|status| status as i32));
    Ok(())
}

/// Whether anything was listening.
pub fn emit(cx: &mut Context, event: &str, arguments: &[Value]) -> JsResult<bool> {
    let Some(process) = cx.get_extension::<State>().object.get() else { return Ok(false) };
    let mut all = [event.into_value(cx); 3];
    all[1..=arguments.len()].copy_from_slice(arguments);
    Value::from(process).invoke(cx, "emit", &all[..=arguments.len()]).map(Value::to_boolean)
}

/// Emits `exit`, once, and returns the status that its listeners leave.
fn emit_exit(cx: &mut Context, default: i32) -> JsResult<i32> {
    let state = cx.get_extension::<State>();
    if !state.is_exiting.replace(true) {
        emit(cx, "exit", &[state.exit_code.get().unwrap_or(default).into()])?;
    }
    Ok(state.exit_code.get().unwrap_or(default))
}

/// Runs the loop until the program has nothing left to do, and returns its status.
pub fn finish(cx: &mut Context, default: impl FnOnce() -> i32) -> JsResult<i32> {
    loop {
        event_loop::run(cx)?;
        let result = output::report_deferred_error(cx);
        event_loop::drain_microtasks(cx, result)?;
        let status = cx.get_extension::<State>().exit_code.get().unwrap_or(0);
        let result = emit(cx, "beforeExit", &[status.into()]);
        event_loop::drain_microtasks(cx, result.map(drop))?;
        if !event_loop::is_alive(cx) {
            let result = emit_exit(cx, default()).and_then(|status| cx.run_jobs().map(|()| status));
            let status = *result.as_ref().unwrap_or(&0);
            return event_loop::run_guarded(cx, result.map(drop)).map(|()| status);
        }
    }
}

/// Passes `error` to the program's handlers, and returns whether there is one.
fn dispatch_exception(cx: &mut Context, error: Value, is_rejection: bool) -> JsResult<bool> {
    let arguments = [error, if is_rejection { "unhandledRejection" } else { "uncaughtException" }.into_value(cx)];
    emit(cx, "uncaughtExceptionMonitor", &arguments)?;
    match cx.get_extension::<State>().capture_callback.get().get_optional() {
        Some(callback) => callback.call(cx, Value::UNDEFINED, &[error]).map(|_| true),
        None => emit(cx, "uncaughtException", &arguments),
    }
}

/// Calls `process._fatalException`, which packages wrap. Returns `None` if it is not a function.
fn call_exception_handler(cx: &mut Context, error: Value, is_rejection: bool) -> JsResult<Option<bool>> {
    let Some(process) = cx.get_extension::<State>().object.get() else { return Ok(Some(false)) };
    let handler = process.get(cx, "_fatalException")?;
    let call = || handler.call(cx, process.into(), &[error, is_rejection.into()]).map(Value::to_boolean);
    handler.is_callable().then(call).transpose()
}

/// Passes an error to the program's handlers. If it has none, reports the error and ends it.
pub fn handle_uncaught_exception(cx: &mut Context, error: Value, is_rejection: bool) -> JsResult<()> {
    let location = cx.get_throw_position(error);
    let handled = call_exception_handler(cx, error, is_rejection);
    let (status, error, location) = match cx.catch_completion(handled)? {
        Ok(Some(true)) => return Ok(()),
        Ok(None) if crate::node::worker::is_worker(cx) => return Err(cx.terminate(Termination::Exit(HANDLER_MISSING))),
        Ok(None) => (HANDLER_MISSING, error, location),
        Ok(Some(false)) => {
            cx.get_extension::<State>().exit_code.set(Some(1));
            let status = emit_exit(cx, 1);
            (cx.catch_completion(status)?.unwrap_or(1), error, location)
        }
        Err(second) if crate::node::worker::is_worker(cx) => {
            cx.get_extension::<State>().exit_code.set(Some(1));
            let status = emit_exit(cx, 1);
            (cx.catch_completion(status)?.unwrap_or(1), second, None)
        }
        Err(second) => (HANDLER_FAILED, second, cx.get_throw_position(second)),
    };
    report::print_uncaught(cx, error, location);
    Err(cx.terminate(Termination::Exit(status)))
}

fn raise_rejection(cx: &mut Context, mut reason: Value) -> JsResult<()> {
    if !reason.as_object().map_or(Ok(false), |object| object.has_own_property(cx, cx.keys.stack))? {
        let description = reason.to_display_string(cx);
        // Programs match this message, so it is Node's.
        let message = format!(
            "This error originated either by throwing inside of an async function without a catch block, or by \
             rejecting a promise which was not handled with .catch(). The promise rejected with the reason \
             \"{description}\"."
        );
        let error = cx.new_error(Intrinsic::ErrorPrototype, &message);
        fill!(cx, error, "code" => "ERR_UNHANDLED_REJECTION", "name" => "UnhandledPromiseRejection");
        reason = error.into();
    }
    handle_uncaught_exception(cx, reason, true)
}

pub fn handle_unhandled_rejection(cx: &mut Context, promise: Obj, reason: Value) -> JsResult<()> {
    let state = cx.get_extension::<State>();
    let mode = state.rejection_mode.get();
    if mode == RejectionMode::Strict {
        raise_rejection(cx, reason)?;
    }
    match (mode, emit(cx, "unhandledRejection", &[reason, promise.into()])?) {
        (RejectionMode::Throw, false) => return raise_rejection(cx, reason),
        (RejectionMode::WarnWithErrorCode, false) => state.exit_code.set(Some(1)),
        (RejectionMode::Warn, _) | (RejectionMode::Strict, false) => {}
        _ => return Ok(()),
    }
    let description = reason.get_option(cx, "stack")?.get_optional().unwrap_or(reason).to_display_string(cx);
    emit_warning(cx, &description, "UnhandledPromiseRejectionWarning")
}

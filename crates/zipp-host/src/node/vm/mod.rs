//! Compiling and running scripts, for `js/vm.js`, which validates the arguments.

mod context;

use super::process::signals::InterruptTrap;
use crate::native::*;
use context::{create_context, get_context};
use std::rc::Rc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use zipp_syntax::{Goal, Source};
use zipp_vm::Trace;
use zipp_vm::error::ErrorData;
use zipp_vm::function::Closure;

const WATCH_INTERVAL: Duration = Duration::from_millis(2);
/// Offsets are applied by padding the text, so they are limited.
const MAX_OFFSET: i32 = 1 << 24;

pub const EXPORTS: &[Prop] = &[
    function!("createContext", 3, |cx, args| create_context(
        cx,
        args.get(0).as_object(),
        args.get(1).to_boolean(),
        args.get(2).to_boolean()
    )?),
    function!("isContext", 1, |cx, args| get_context(cx, args.get(0)).is_some()),
    // The arguments are the code, the file name, the line offset and the column offset.
    function!("compileScript", 4, |cx, args| {
        let (source, column_offset) = create_source(cx, args)?;
        let function = create_closure(cx, &source);
        let function = add_excerpt(cx, function, &source, column_offset)?;
        SCRIPT.create_instance(cx, Script { function: Slot::new(function), column_offset })
    }),
    // The same arguments, and then the parameter names and the context.
    function!("compileFunction", 6, |cx, args| {
        let (source, column_offset) = create_source(cx, args)?;
        let names = args.get(4).get_string_list(cx)?;
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let realm = get_context(cx, args.get(5)).map_or(cx.realm, |context| context.realm);
        let function = cx.with_realm(realm, |cx| cx.compile_file(&source, Goal::FunctionBody(&names)));
        add_excerpt(cx, function, &source, column_offset)?
    }),
];

#[derive(Trace)]
struct Script {
    /// Compiled for the realm that it last ran in.
    function: Slot<Gc<Closure>>,
    column_offset: usize,
}

impl Data for Script {
    const NAME: &'static str = "Script";
}

static SCRIPT: Class =
    Class::without_constructor("Script", &[&[function!("run", 4, |cx, this, args| run(cx, this, args)?)]]);

/// Returns the padded source, and the number of spaces before its first line.
fn create_source(cx: &mut Context, args: Args) -> JsResult<(Rc<Source>, usize)> {
    let code = args.get(0).to_string(cx)?.to_wtf8(cx);
    let max_offset = if code.starts_with(b"#!") { 0 } else { MAX_OFFSET };
    let line_offset = args.get(2).to_int32(cx)?.clamp(0, max_offset) as usize;
    let column_offset = args.get(3).to_int32(cx)?.clamp(0, max_offset) as usize;
    let text = [vec![b'\n'; line_offset], vec![b' '; column_offset], code].concat();
    Ok((Source::from_wtf8(args.get(1).coerce_to_string(cx)?, text, Rc::default()), column_offset))
}

fn create_closure(cx: &mut Context, source: &Rc<Source>) -> JsResult<Gc<Closure>> {
    cx.compile_file(source, Goal::Script).map(|function| function.downcast().expect("a script is a closure"))
}

/// If `result` is an error that `source` threw, starts its `stack` with the line of source text, as Node does.
fn add_excerpt<T>(cx: &mut Context, result: JsResult<T>, source: &Rc<Source>, column_offset: usize) -> JsResult<T> {
    let error = match cx.catch_completion(result)? {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    let position = cx.get_throw_position(error).filter(|position| Rc::ptr_eq(&position.source, source));
    if let Some(position) = position.filter(|_| error.as_instance::<ErrorData>().is_some())
        && let Some(stack) = error.get(cx, cx.keys.stack)?.as_string().map(|stack| stack.to_utf8(cx))
    {
        let location = source.get_location(position.offset);
        let is_first_line = source.text().iter().take(location.line as usize - 1).all(|&byte| byte == b'\n');
        let padding = if is_first_line { column_offset } else { 0 };
        let line = source.get_line_text(location.line);
        let indent = " ".repeat((location.column as usize - 1).saturating_sub(padding));
        let heading = format!("{}:{}\n", source.name, location.line);
        if !stack.starts_with(&heading) {
            let stack = format!("{heading}{}\n{indent}^\n\n{stack}", line.get(padding..).unwrap_or_default());
            let stack = stack.into_value(cx);
            error.put(cx, cx.keys.stack, stack, false)?;
        }
    }
    Err(cx.throw(error))
}

/// The arguments are the context or `undefined`, the timeout or zero, `breakOnSigint` and `displayErrors`.
fn run(cx: &mut Context, script: Value, args: Args) -> JsResult<Value> {
    let script = script.require_instance::<Script>(cx)?;
    let context = get_context(cx, args.get(0));
    let timeout = args.get(1).to_uint32(cx)?;
    let realm = context.map_or(cx.realm, |context| context.realm);
    let source = script.function.get().code.shared.source.clone();
    if script.function.get().code.realm != realm {
        script.function.set(script, cx.with_realm(realm, |cx| create_closure(cx, &source))?);
    }
    let evaluate = |cx: &mut Context| Value::from(script.function.get()).call(cx, realm.get_global().into(), &[]);
    let has_own_queue = context.is_some_and(|context| context.runs_microtasks_after_evaluation);
    let result = run_with_limits(cx, timeout, args.get(2).to_boolean(), |cx| {
        if has_own_queue { cx.with_nested_jobs(evaluate) } else { evaluate(cx) }
    });
    if args.get(3).to_boolean() { add_excerpt(cx, result, &source, script.column_offset) } else { result }
}

/// Ends the script after so long, unless that is zero, or at a `SIGINT` if it `breaks`.
fn run_with_limits(
    cx: &mut Context,
    milliseconds: u32,
    breaks: bool,
    run: impl FnOnce(&mut Context) -> JsResult<Value>,
) -> JsResult<Value> {
    if milliseconds == 0 && !breaks {
        return run(cx);
    }
    let ((finished, watched), interrupter, trap) =
        (channel::<()>(), cx.get_interrupter(), breaks.then(InterruptTrap::set));
    let deadline = (milliseconds > 0).then(|| Instant::now() + Duration::from_millis(milliseconds.into()));
    let watch = move || {
        while watched.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let fault = match deadline {
                Some(deadline) if Instant::now() >= deadline => {
                    ("ERR_SCRIPT_EXECUTION_TIMEOUT", format!("timed out after {milliseconds}ms"))
                }
                _ if trap.as_ref().is_some_and(InterruptTrap::has_sprung) => {
                    ("ERR_SCRIPT_EXECUTION_INTERRUPTED", "was interrupted by `SIGINT`".into())
                }
                _ => continue,
            };
            interrupter.interrupt();
            return Some(fault);
        }
        None
    };
    let watchdog = errors::System::or_throw(std::thread::Builder::new().spawn(watch), cx, "pthread_create", &[])?;
    let result = run(cx);
    drop(finished);
    let Ok(Some((code, fault))) = watchdog.join() else { return result };
    // The script may have ended without noticing.
    let result = cx.poll().and(result);
    match cx.take_termination() {
        Some(Termination::Interrupted) => {
            let error = cx.new_error(Intrinsic::ErrorPrototype, &format!("Script execution {fault}"));
            fill!(cx, error, "code" => code);
            Err(cx.throw(error))
        }
        other => other.map_or(result, |reason| Err(cx.terminate(reason))),
    }
}

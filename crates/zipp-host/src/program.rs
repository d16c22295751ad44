//! Starting a program, from a file or from text, and running it to its end.

use crate::loader::source::{self, Format};
use crate::loader::{commonjs, esm, module_class, resolve};
use crate::native::*;
use crate::node::{path::to_absolute, process};
use crate::{event_loop, globals, report};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use zipp_syntax::{Goal, Source};
use zipp_vm::job::Continuation;
use zipp_vm::promise::{Promise, PromiseRef};

/// The exit status of a module whose top-level `await` can never end, as in Node.
const UNSETTLED_AWAIT_EXIT_CODE: i32 = 13;

/// The evaluation of the main module, if that is an ES module.
pub type Started = JsResult<Option<PromiseRef>>;

/// The real path of the file that a command line names, with any extension that it leaves out.
pub fn resolve_entry(cx: &mut Context, file: &Path) -> JsResult<PathBuf> {
    if file.metadata().is_ok_and(|data| !data.is_dir()) {
        let real_path = (!resolve::preserves_symlinks(cx, true)).then(|| file.canonicalize().ok()).flatten();
        return Ok(real_path.unwrap_or_else(|| to_absolute(file)));
    }
    let request = to_absolute(file).display().to_string();
    commonjs::find_module(cx, Path::new("/"), &request)?
        .map_or_else(|| Err(commonjs::throw_not_found(cx, &request, Value::UNDEFINED)?), Ok)
}

pub fn read(cx: &mut Context, path: &Path) -> JsResult<Rc<Source>> {
    source::read(cx, path, &path.to_string_lossy())
}

/// With no format, it is the one that Node would choose.
pub fn start_file(cx: &mut Context, file: &Path, format: Option<Format>) -> Started {
    let path = resolve_entry(cx, file)?;
    let (format, text) = (format.map_or_else(|| source::format_of(cx, &path), Ok)?, read(cx, &path)?);
    match source::compile_common_js(cx, &text, format)? {
        Some(function) => commonjs::run_main(cx, function, &path).map(|()| None),
        None => esm::start(cx, &text).map(Some),
    }
}

/// Starts a file through the loader, whose steps a preloaded module may have replaced.
pub fn start_through_hooks(cx: &mut Context, file: &Path) -> Started {
    let path = resolve_entry(cx, file)?;
    let (format, text) = (source::format_of(cx, &path)?, read(cx, &path));
    if let Ok(text) = cx.catch_completion(text)?
        && let compiled = source::compile_common_js(cx, &text, format)
        && cx.catch_completion(compiled)? == Ok(None)
    {
        return esm::start(cx, &text).map(Some);
    }
    let request = path.into_value(cx);
    module_class::invoke(cx, "runMain", &[request]).map(|_| None)
}

/// Defines a global `require` for `path`, and returns the module that it belongs to.
pub fn expose_require(cx: &mut Context, path: &Path) -> JsResult<Obj> {
    let module = commonjs::new_module(cx, path, Value::UNDEFINED)?;
    let require = commonjs::new_require(cx, module.into());
    cache_lazy_property(cx, Value::UNDEFINED, "require", require).map(|_| module)
}

pub fn prepare_for_text(cx: &mut Context, name: &str) -> JsResult<()> {
    let (global, module) = (cx.realm.get_global(), expose_require(cx, &to_absolute(Path::new(name)))?);
    for (name, property) in globals::MODULE_GLOBALS {
        if !global.has_property(cx, *name)? {
            global.define_all(cx, &[std::slice::from_ref(property)]);
        }
    }
    let variables = object!(cx, "module" => module, "exports" => module.get(cx, "exports")?, "__filename" => name, "__dirname" => ".");
    global.copy_data_properties(cx, variables.into(), &[])
}

/// Runs text as a script, or as a module if that is what it is.
pub fn start_text(cx: &mut Context, name: &str, text: String, format: Option<Format>, prints: bool) -> Started {
    let (plain, format) = (Source::new(name, text.clone()), format.unwrap_or(Format::Either));
    // Text has no extension to say that it is TypeScript, so it is if it parses only as that.
    let parsed = source::compile_unless_module(cx, &plain, Goal::Script, format)
        .and_then(|script| script.map_or_else(|| cx.parse_module(&plain).map(drop), |_| Ok(())));
    let erased = cx.catch_completion(parsed)?.is_err().then(|| source::erase_types(cx, name, text)).transpose();
    let text = cx.catch_completion(erased)?.ok().flatten().map_or(plain, |erased| Source::new(name, erased));
    let Some(script) = source::compile_unless_module(cx, &text, Goal::Script, format)? else {
        return esm::start(cx, &text).map(Some);
    };
    prepare_for_text(cx, name)?;
    let value = script.call(cx, cx.realm.get_global().into(), &[])?;
    prints.then(|| Value::from(zipp_console::create_console(cx)).invoke(cx, "log", &[value])).transpose().map(|_| None)
}

/// Runs the loop until a promise has settled, or nothing is left that could settle it.
pub fn wait_for(cx: &mut Context, promise: PromiseRef) -> JsResult<Value> {
    promise.mark_handled();
    event_loop::drain_microtasks(cx, Ok(()))?;
    while promise.get_outcome().is_none() && event_loop::is_alive(cx) {
        event_loop::run_iteration(cx)?;
    }
    promise
        .get_outcome()
        .ok_or_else(|| cx.terminate(Termination::Exit(UNSETTLED_AWAIT_EXIT_CODE)))?
        .map_err(|error| cx.throw(error))
}

/// Runs the event loop to its end, and returns the exit status.
pub fn run_to_completion(cx: &mut Context, started: Started) -> JsResult<i32> {
    let evaluation = started.as_ref().ok().copied().flatten();
    let result = started.and_then(|_| match evaluation.map(|promise| (promise, promise.get_outcome())) {
        Some((promise, Some(Err(error)))) => {
            promise.mark_handled();
            Err(cx.throw(error))
        }
        // In Node a module runs inside a job, so the jobs that it makes come before its ticks.
        Some((promise, _)) => {
            Promise::subscribe(
                cx,
                promise,
                Continuation::new(|cx, _, outcome| outcome.map(drop).map_err(|error| cx.throw(error)), &[]),
            );
            cx.run_jobs()
        }
        None => Ok(()),
    });
    event_loop::drain_microtasks(cx, result)?;
    process::finish(cx, || match evaluation {
        Some(promise) if promise.get_outcome().is_none() => {
            report::print("Warning: Detected unsettled top-level await");
            UNSETTLED_AWAIT_EXIT_CODE
        }
        _ => 0,
    })
}

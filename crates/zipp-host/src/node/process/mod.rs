//! The `process` object.

mod credentials;
pub mod environment;
mod shutdown;
pub mod signals;
mod usage;

pub mod warnings;

pub use shutdown::{finish, handle_uncaught_exception, handle_unhandled_rejection};
pub use warnings::emit_warning;

use crate::native::errors::System;
use crate::native::*;
use crate::node::os;
use crate::{RejectionMode, WarningOptions, builtin, event_loop, loader};
use std::cell::{Cell, RefCell};
use std::path::Path;
use zipp_vm::Trace;

/// The release of Node whose interfaces this host follows.
pub const NODE_VERSION: &str = "26.15.1";

#[derive(Default, Trace)]
pub struct State {
    /// `None` until the program first asks for it.
    object: Cell<Option<Obj>>,
    /// What follows the executable in `argv`.
    pub arguments: RefCell<Vec<String>>,
    pub flags: RefCell<Vec<String>>,
    pub warnings: RefCell<WarningOptions>,
    pub rejection_mode: Cell<RejectionMode>,
    pub title: RefCell<Option<String>>,
    pub test_reporter: RefCell<Option<String>>,
    exit_code: Cell<Option<i32>>,
    is_exiting: Cell<bool>,
    /// Receives uncaught exceptions in place of the listeners, unless it is nullish.
    capture_callback: Cell<Value>,
}

pub fn create(cx: &mut Context) -> JsResult<Value> {
    static PROCESS: Class = Class::without_constructor("process", &[&[Prop::tag("process")]]);
    let emitter = builtin::require(cx, "events")?;
    let inherited = emitter.get(cx, "prototype")?.as_object();
    PROCESS.get_prototype(cx).ordinary_set_prototype_of(cx, inherited);
    let process = PROCESS.create_plain_instance(cx);
    emitter.call(cx, process.into(), &[])?;
    process.define_all(
        cx,
        &[PROPERTIES, credentials::PROPERTIES, shutdown::PROPERTIES, usage::PROPERTIES, crate::source_map::PROPERTIES],
    );
    cx.get_extension::<State>().object.set(Some(process));
    builtin::register_module(cx, "process", process.into());
    let warnings = cx.get_extension::<State>().warnings.borrow().clone();
    for (name, is_set) in [
        ("noDeprecation", warnings.no_deprecation),
        ("throwDeprecation", warnings.throw_deprecation),
        ("traceDeprecation", warnings.trace_deprecation),
        ("traceProcessWarnings", warnings.prints_stack),
    ] {
        if is_set {
            fill!(cx, process, name => true);
        }
    }
    if super::worker::is_worker(cx) {
        return Ok(process.into());
    }
    signals::listen(cx, process)?;
    if std::env::var_os("NODE_CHANNEL_FD").is_some() {
        builtin::get_export(cx, "internal/channel", "connectToParent")?.call(
            cx,
            Value::UNDEFINED,
            &[process.into()],
        )?;
    }
    Ok(process.into())
}

fn get_executable_path() -> String {
    std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned()
}

fn umask(mask: Option<u32>) -> u32 {
    let earlier = rustix::process::umask(rustix::fs::Mode::from_bits_truncate(mask.unwrap_or(0) as _));
    if mask.is_none() {
        rustix::process::umask(earlier);
    }
    earlier.bits() as _
}

const PROPERTIES: &[Prop] = &[
    value!("title", |cx| cx.get_extension::<State>().title.take().unwrap_or("zipp".into())),
    value!("version", |cx| format!("v{NODE_VERSION}")),
    value!("versions", |cx| object!(cx, "node" => NODE_VERSION, "zipp" => env!("CARGO_PKG_VERSION"))),
    value!("arch", |cx| os::ARCH),
    value!("platform", |cx| os::PLATFORM),
    value!("release", |cx| object!(cx, "name" => "node")),
    value!("config", |cx| object!(cx, "target_defaults" => Obj::new_plain(cx, 0), "variables" => object!(cx,
            "host_arch" => os::ARCH, "target_arch" => os::ARCH,
            "v8_enable_i18n_support" => i32::from(cfg!(feature = "intl")),
            "v8_enable_temporal_support" => i32::from(cfg!(feature = "temporal"))))),
    value!(
        "features",
        |cx| object!(cx, "inspector" => false, "debug" => false, "ipv6" => true, "tls" => false, "require_module" => true, "typescript" => "strip")
    ),
    value!("env", |cx| environment::create(cx)),
    value!("argv", |cx| {
        let arguments = cx.get_extension::<State>().arguments.borrow().clone();
        create_array(cx, [get_executable_path()].into_iter().chain(arguments))
    }),
    value!("execArgv", |cx| {
        let flags = cx.get_extension::<State>().flags.borrow().clone();
        create_array(cx, flags)
    }),
    value!("argv0", |cx| std::env::args_os().next().unwrap_or_default().to_string_lossy().into_owned()),
    value!("execPath", |cx| get_executable_path()),
    value!("pid", |cx| std::process::id()),
    value!("ppid", |cx| std::os::unix::process::parent_id()),
    deferred!("mainModule", |cx| loader::commonjs::get_main_module(cx)),
    deferred!("allowedNodeEnvironmentFlags", "internal/process"),
    deferred!("stdout", |cx| get_standard_stream(cx, 1)?),
    deferred!("stdin", |cx| get_standard_stream(cx, 0)?),
    deferred!("stderr", |cx| get_standard_stream(cx, 2)?),
    function!("cwd", 0, |cx, _| std::env::current_dir().or_throw(cx, "uv_cwd", &[])?),
    function!("chdir", 1, |cx, args| {
        let (to, from) = (args.get(0).require_text(cx, "directory")?, std::env::current_dir().unwrap_or_default());
        std::env::set_current_dir(&to).or_throw(cx, "chdir", &[&from, Path::new(&to)])?
    }),
    function!("umask", 1, |cx, args| umask(
        args.get(0).get_optional().map(|_| crate::node::fs::parse_mode(cx, args.get(0), 0)).transpose()?
    )),
    function!("nextTick", 1, |cx, args| args
        .get(0)
        .require_function(cx, "callback")
        .and_then(|callback| event_loop::next_tick(cx, callback, args.get_rest(1)))?),
    function!("kill", 2, |cx, args| signals::kill(cx, args)?),
    function!("_kill", 2, |cx, args| {
        let result = signals::send(args.get(0).to_int32(cx)?, args.get(1).to_int32(cx)?);
        result.err().and_then(|error| error.raw_os_error()).map_or(0, |errno| -errno)
    }),
    function!("getBuiltinModule", 1, |cx, args| {
        let name = args.get(0).require_text(cx, "id")?;
        builtin::is_builtin(&name).then(|| builtin::require_public(cx, &name)).transpose()?
    }),
    deferred!("loadEnvFile", "internal/process"),
    deferred!("openStdin", "internal/process"),
    deferred!("ref", "internal/process"),
    deferred!("unref", "internal/process"),
    deferred!("_rawDebug", "internal/process"),
    deferred!("availableMemory", "internal/process"),
    deferred!("constrainedMemory", "internal/process"),
    deferred!("hasUncaughtExceptionCaptureCallback", "internal/process"),
    deferred!("setUncaughtExceptionCaptureCallback", "internal/process"),
    deferred!("binding", "internal/process"),
    deferred!("dlopen", "internal/process"),
    deferred!("execve", "internal/process"),
    deferred!("getActiveResourcesInfo", "internal/process"),
    deferred!("_getActiveHandles", "internal/process"),
    deferred!("_getActiveRequests", "internal/process"),
    deferred!("finalization", "internal/process"),
];

pub const INTERNAL: &[Prop] = &[
    // The arguments are the path, `argv`, and the `NAME=value` pairs. It returns only to throw.
    function!("execve", 3, |cx, args| {
        let path = args.get(0).coerce_to_string(cx)?;
        let error =
            super::child::replace_process(&path, &args.get(1).get_string_list(cx)?, &args.get(2).get_string_list(cx)?);
        Err::<(), _>(error).or_throw(cx, "execve", &[Path::new(&path)])?
    }),
    function!("getTestReporter", 0, |cx, _| cx.get_extension::<State>().test_reporter.take()),
    function!("setCaptureCallback", 1, |cx, args| cx.get_extension::<State>().capture_callback.set(args.get(0))),
];

fn get_standard_stream(cx: &mut Context, fd: i32) -> JsResult<Value> {
    builtin::get_export(cx, "internal/stdio", "standardStream")?.call(cx, Value::UNDEFINED, &[fd.into()])
}

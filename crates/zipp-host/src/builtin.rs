//! The built-in modules. Each is made when a program first asks for it.

use crate::event_loop::{self, async_scope, timers, waiters};
use crate::loader::module_class;
use crate::native::errors::throw_error;
use crate::native::*;
use crate::node::*;
use zipp_syntax::{Goal, Source};

enum Kind {
    Table(&'static [&'static [Prop]]),
    Factory(fn(&mut Context) -> JsResult<Value>),
    /// A CommonJS module, whose `require` also reaches the `internal/` ones.
    Script(&'static str),
    /// An export of another.
    Submodule(&'static str, &'static str),
}

macro_rules! script {
    ($file:literal) => {
        Kind::Script(include_str!(concat!("js/", $file, ".js")))
    };
}

static MODULES: &[(&str, Kind)] = &[
    ("assert", script!("assert")),
    ("assert/strict", Kind::Submodule("assert", "strict")),
    ("async_hooks", script!("async_hooks")),
    ("buffer", Kind::Table(&[buffer::EXPORTS, text::BASE64])),
    ("child_process", script!("child_process")),
    ("console", Kind::Factory(|cx| Ok(zipp_console::create_console(cx).into()))),
    ("constants", script!("constants")),
    ("crypto", script!("crypto")),
    ("diagnostics_channel", script!("diagnostics_channel")),
    ("events", script!("events")),
    ("fs", Kind::Table(&[fs::ON_PATHS, fs::TRUNCATE, fs::OPEN, fs::ON_DESCRIPTORS, fs::EXTRA_EXPORTS])),
    ("fs/promises", Kind::Table(&[fs::PROMISES, fs::TRUNCATE_PROMISE, fs::EXTRA_PROMISE_EXPORTS])),
    ("module", Kind::Factory(|cx| Ok(module_class::CLASS.get_constructor(cx).into()))),
    ("net", Kind::Submodule("internal/net", "net")),
    ("os", Kind::Factory(os::create_module)),
    ("path", Kind::Table(&[path::Posix::EXPORTS])),
    ("path/posix", Kind::Factory(|cx| require(cx, "path"))),
    ("path/win32", Kind::Table(&[path::Style::<true>::EXPORTS])),
    ("perf_hooks", script!("perf/index")),
    ("process", Kind::Factory(process::create)),
    ("querystring", Kind::Table(&[url::query::QUERYSTRING])),
    ("readline", script!("readline")),
    ("readline/promises", Kind::Submodule("readline", "promises")),
    ("stream", script!("stream/index")),
    ("stream/consumers", script!("stream/consumers")),
    ("stream/promises", Kind::Submodule("stream", "promises")),
    ("stream/web", script!("webstreams/index")),
    ("string_decoder", Kind::Table(&[text::STRING_DECODER_EXPORTS])),
    ("sys", Kind::Factory(|cx| require(cx, "util"))),
    ("timers", Kind::Table(&[timers::EXPORTS, &[deferred!("promises", |cx| require(cx, "timers/promises")?)]])),
    ("timers/promises", script!("timers")),
    ("tty", Kind::Submodule("internal/stdio", "tty")),
    ("url", Kind::Table(&[url::EXPORTS, url::file::EXPORTS])),
    ("util", Kind::Table(&[util::EXPORTS])),
    ("util/types", Kind::Table(&[util::TYPES])),
    ("v8", script!("v8")),
    ("vm", script!("vm")),
    ("worker_threads", script!("worker_threads")),
    ("node:test", script!("test/index")),
    ("node:test/reporters", script!("test/reporters")),
    ("internal/block-list", script!("block-list")),
    ("internal/console", script!("console")),
    ("internal/circular-require", script!("circular-require")),
    ("internal/diff", script!("diff")),
    ("internal/keypress", script!("keypress")),
    ("internal/legacy-url", script!("legacy-url")),
    ("internal/perf/histogram", script!("perf/histogram")),
    ("internal/perf/timeline", script!("perf/timeline")),
    ("internal/promise-hooks", script!("promise-hooks")),
    ("internal/stream/web-adapters", script!("stream/web-adapters")),
    ("internal/test/context", script!("test/context")),
    ("internal/test/mock", script!("test/mock")),
    ("internal/test/runner", script!("test/runner")),
    ("internal/thread-messaging", script!("thread-messaging")),
    ("internal/webstreams/base", script!("webstreams/base")),
    ("internal/webstreams/bytes", script!("webstreams/bytes")),
    ("internal/webstreams/pipe", script!("webstreams/pipe")),
    ("internal/webstreams/readable", script!("webstreams/readable")),
    ("internal/webstreams/transform", script!("webstreams/transform")),
    ("internal/webstreams/writable", script!("webstreams/writable")),
    ("internal/assertion-error", script!("assertion-error")),
    ("internal/blob", script!("blob")),
    ("internal/channel", script!("channel")),
    ("internal/compare", script!("compare")),
    ("internal/errors", Kind::Table(&[errors::EXPORTS])),
    ("internal/file-streams", script!("file-streams")),
    ("internal/files", script!("files")),
    ("internal/fs-copy", script!("fs-copy")),
    ("internal/glob", script!("glob")),
    ("internal/line-editor", script!("line-editor")),
    (
        "internal/native",
        Kind::Table(&[
            crate::output::EXPORTS,
            crate::cgroup::EXPORTS,
            crate::stack::INTERNAL,
            async_scope::EXPORTS,
            event_loop::EXPORTS,
            module_class::INTERNAL,
            process::warnings::INTERNAL,
            vm::EXPORTS,
            waiters::EXPORTS,
            fs::INTERNAL,
            net::EXPORTS,
            tty::EXPORTS,
            util::INTERNAL,
            crypto::EXPORTS,
            child::EXPORTS,
            clone::INTERNAL,
            port::EXPORTS,
            process::INTERNAL,
            worker::EXPORTS,
            crate::repl::EXPORTS,
        ]),
    ),
    ("internal/native-files", Kind::Table(&[fs::OPEN_PROMISE, fs::DESCRIPTOR_PROMISES])),
    ("internal/parse-args", script!("parse-args")),
    ("internal/ports", script!("ports")),
    ("internal/process", script!("process")),
    ("internal/repl", script!("repl")),
    ("internal/socket", script!("socket")),
    ("internal/stdio", script!("stdio")),
    ("internal/stream/base", script!("stream/base")),
    ("internal/stream/duplex", script!("stream/duplex")),
    ("internal/stream/operators", script!("stream/operators")),
    ("internal/stream/pipeline", script!("stream/pipeline")),
    ("internal/stream/readable", script!("stream/readable")),
    ("internal/stream/writable", script!("stream/writable")),
    ("internal/net", script!("net")),
    ("internal/spawn-options", script!("spawn-options")),
    ("internal/stream/compose", script!("stream/compose")),
    ("internal/stream/finished", script!("stream/finished")),
    ("internal/unsupported", script!("unsupported")),
    ("internal/v8-serialize", script!("v8-serialize")),
    ("internal/validate", script!("validate")),
    ("internal/util", script!("util")),
    ("internal/watch", script!("watch")),
    ("internal/web", script!("web")),
];

/// Node's other modules, whose exports are the placeholders in `js/unsupported.js`.
const UNSUPPORTED: &[&str] = &[
    "cluster",
    "dgram",
    "dns",
    "dns/promises",
    "domain",
    "http",
    "http2",
    "https",
    "inspector",
    "inspector/promises",
    "punycode",
    "repl",
    "tls",
    "trace_events",
    "wasi",
    "zlib",
    "node:sea",
    "node:sqlite",
];

pub fn get_public_names() -> impl Iterator<Item = &'static str> {
    MODULES
        .iter()
        .map(|module| module.0)
        .filter(|name| !name.starts_with("internal/"))
        .chain(UNSUPPORTED.iter().copied())
}

/// The name without `node:`, if a specifier means a built-in module.
pub fn get_public_name(specifier: &str) -> Option<&str> {
    // A name that requires the prefix is listed with it, so it does not match without it.
    specifier.strip_prefix("node:").or_else(|| get_public_names().find(|&name| name == specifier))
}

/// Whether `specifier` names one of Node's modules, implemented or not.
pub fn is_builtin(specifier: &str) -> bool {
    get_public_names()
        .any(|name| name == specifier || specifier.strip_prefix("node:") == Some(name) && !name.starts_with("node:"))
}

/// Loads a module that a program names.
pub fn require_public(cx: &mut Context, specifier: &str) -> JsResult<Value> {
    if !is_builtin(specifier) {
        return Err(throw_error(cx, "ERR_UNKNOWN_BUILTIN_MODULE", &format!("No such built-in module: {specifier}")));
    }
    let name = specifier.strip_prefix("node:").unwrap_or(specifier);
    match MODULES.iter().find(|module| module.0 == name || module.0 == specifier) {
        Some(module) => require(cx, module.0),
        None => get_export(cx, "internal/unsupported", name),
    }
}

pub fn require(cx: &mut Context, name: &str) -> JsResult<Value> {
    let Some(entry) = MODULES.iter().find(|module| module.0 == name) else {
        return Err(cx.throw_type_error(&format!("There is no module {name}")));
    };
    if let Some(exports) = get_singleton(cx, entry) {
        return Ok(exports);
    }
    let exports = match entry.1 {
        Kind::Table(tables) => create_object_with(cx, tables).into(),
        Kind::Factory(make) => make(cx)?,
        Kind::Submodule(module, name) => get_export(cx, module, name)?,
        Kind::Script(text) => {
            static REQUIRE: NativeFn = NativeFn::new("require", 1, |cx, _, args| {
                args.get(0).coerce_to_string(cx).and_then(|name| require(cx, &name))
            });
            let function = cx.compile_function(
                &Source::new(format!("node:{}", name.trim_start_matches("node:")), text.into()),
                Goal::FunctionBody(&["require", "module"]),
            )?;
            let arguments = [get_shared_function(cx, &REQUIRE), Obj::new_plain(cx, 1).into()];
            function.call(cx, Value::UNDEFINED, &arguments)?;
            arguments[1].get(cx, "exports")?
        }
    };
    Ok(set_singleton(cx, entry, exports))
}

/// Registers a module's exports early, for a module whose initialization requires them.
pub fn register_module(cx: &mut Context, name: &str, exports: Value) {
    MODULES.iter().find(|module| module.0 == name).map(|entry| set_singleton(cx, entry, exports));
}

pub fn get_export(cx: &mut Context, module: &str, name: &str) -> JsResult<Value> {
    require(cx, module)?.get(cx, name)
}

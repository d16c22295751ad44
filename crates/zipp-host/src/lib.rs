//! What a command-line program expects: Node's modules and globals, its loaders and its event loop.
//!
//! Invariant: starting costs next to nothing. Modules, globals and threads are made on first use.

mod agent;
mod builtin;
mod cgroup;
mod cpu_profile;
mod descriptor;
mod event_loop;
mod globals;
mod loader;
mod native;
mod node;
mod output;
mod program;
mod repl;
mod report;
mod source_map;
mod stack;
mod test262;

use loader::source::{self, Format};
use native::errors::System;
use native::*;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use zipp_syntax::Source;

/// The exit status of a program that passes the heap limit.
const OUT_OF_MEMORY: i32 = 3;
const THREAD_STACK_SIZE: usize = 8 << 20;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What the program's text is taken to be.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Goal {
    /// Whatever Node would take it for.
    #[default]
    Detected,
    /// CommonJS, unless its extension or its syntax says that it is a module.
    PreferCommonJs,
    CommonJs,
    Module,
    Script,
}

#[derive(Default)]
pub enum Entry {
    File(PathBuf),
    Text {
        code: String,
        print_result: bool,
    },
    #[default]
    Stdin,
    Repl,
}

impl Entry {
    fn get_file(&self) -> Option<&Path> {
        if let Entry::File(file) = self { Some(file) } else { None }
    }
}

/// The response to a rejected promise that has no handler: the value of `--unhandled-rejections`.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum RejectionMode {
    /// Emit `unhandledRejection`, and raise an uncaught exception if it has no listener.
    #[default]
    Throw,
    /// Always raise an uncaught exception.
    Strict,
    Warn,
    WarnWithErrorCode,
    None,
}

impl std::str::FromStr for RejectionMode {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<RejectionMode, &'static str> {
        match name {
            "throw" => Ok(RejectionMode::Throw),
            "strict" => Ok(RejectionMode::Strict),
            "warn" => Ok(RejectionMode::Warn),
            "warn-with-error-code" => Ok(RejectionMode::WarnWithErrorCode),
            "none" => Ok(RejectionMode::None),
            _ => Err("invalid value for --unhandled-rejections; use throw, strict, warn, warn-with-error-code or none"),
        }
    }
}

#[derive(Clone, Default)]
pub struct WarningOptions {
    pub is_silent: bool,
    pub prints_stack: bool,
    pub no_deprecation: bool,
    pub throw_deprecation: bool,
    pub trace_deprecation: bool,
    pub pending_deprecation: bool,
    /// The file to which warnings are appended, instead of standard error.
    pub output_file: Option<String>,
    /// The codes and types of the warnings that are not printed.
    pub disabled: Vec<String>,
}

/// Parses a worker's `execArgv` and `NODE_OPTIONS`. The error names the invalid flag.
pub type FlagParser = fn(&[String], &str) -> Result<Run, String>;

static FLAG_PARSER: OnceLock<FlagParser> = OnceLock::new();

#[derive(Default)]
pub struct Run {
    pub options: Options,
    pub entry: Entry,
    pub goal: Goal,
    /// What follows the program on the command line.
    pub arguments: Vec<String>,
    /// What precedes it.
    pub flags: Vec<String>,
    /// Scripts to run first.
    pub includes: Vec<PathBuf>,
    /// Modules to `require` first.
    pub requires: Vec<String>,
    /// Modules to `import` first.
    pub imports: Vec<String>,
    pub env_files: Vec<String>,
    /// Extra conditions for `exports` and `imports`.
    pub conditions: Vec<String>,
    /// Whether the path of a module other than the main one keeps its symbolic links.
    pub preserve_symlinks: bool,
    pub preserve_symlinks_main: bool,
    pub title: Option<String>,
    /// The name of the reporter of `node:test`.
    pub test_reporter: Option<String>,
    pub warnings: WarningOptions,
    pub rejection_mode: RejectionMode,
    pub stack_trace_limit: Option<u32>,
    /// Check the program's syntax, and run nothing.
    pub check_only: bool,
    /// Behave as test262 asks of a host.
    pub test262: bool,
    pub source_maps: bool,
    pub expose_gc: bool,
    pub print_stats: bool,
    /// Where to write the main thread's profile, which the options must ask for.
    pub cpu_profile: Option<PathBuf>,
}

/// Runs a program, and returns the exit status. The engine is left for the process's exit to free.
pub fn run(run: &Run, flag_parser: FlagParser) -> i32 {
    FLAG_PARSER.get_or_init(|| flag_parser);
    descriptor::raise_limit();
    node::process::signals::ignore_write_signals();
    let Some(cx) = new_engine(run.options.clone(), run.test262).map(Box::leak) else { return 1 };
    configure(cx, run);
    let started = start(cx, run, "[eval]");
    let result = program::run_to_completion(cx, started);
    let status = shut_down(cx, result);
    output::drain();
    node::tty::restore();
    cx.explain().lines().for_each(report::print);
    if let Some(file) = &run.cpu_profile
        && let Err(error) = cpu_profile::write(cx, file)
    {
        report::print(&format!("zipp: cannot write {}: {error}", file.display()));
        return status.max(1);
    }
    if run.print_stats {
        report::print_stats(&cx.stats);
        for (cause, count) in cx.list_runtime_calls() {
            report::print(&format!("{cause}: {count}"));
        }
    }
    status
}

/// Whether the process may not make writable memory executable, because of `PR_SET_MDWE`.
fn is_executable_memory_denied() -> bool {
    cfg_select! {
        // SAFETY: this only reads a flag of the process.
        target_os = "linux" => unsafe { libc::prctl(libc::PR_GET_MDWE, 0usize, 0usize, 0usize, 0usize) > 0 },
        _ => false,
    }
}

/// Returns the default heap limit, or three quarters of the cgroup's memory limit if that is lower.
pub fn get_default_heap_limit() -> usize {
    let default_limit = Options::default().max_heap;
    cgroup::get_memory_limit().map_or(default_limit, |limit| default_limit.min(limit / 4 * 3))
}

/// Lowers the heap limit until the system grants the address space. Prints the error if it never does.
fn new_engine(mut options: Options, test262: bool) -> Option<Box<Context>> {
    const MIN_HEAP_LIMIT: usize = 32 << 20;
    std::sync::LazyLock::force(&event_loop::timers::ORIGIN);
    if is_executable_memory_denied() {
        options.jit = JitMode::Off;
    }
    let mut cx = loop {
        match zipp_engine::new_context(options.clone()) {
            Ok(cx) => break cx,
            Err(_) if options.max_heap > MIN_HEAP_LIMIT => options.max_heap /= 2,
            Err(error) => {
                report::print(&format!("Error: cannot reserve address space for the heap: {error}"));
                return None;
            }
        }
    };
    cx.realm
        .get_global()
        .define_all(&mut cx, if test262 { &[zipp_console::GLOBALS, test262::GLOBALS] } else { globals::GLOBALS });
    cx.set_module_loader(if test262 { &test262::LOADER } else { &loader::esm::LOADER });
    cx.set_stack_formatter(stack::format);
    zipp_console::set_sink(&mut cx, &output::SINK);
    zipp_console::set_host(&mut cx, |cx, name, arguments| {
        builtin::get_export(cx, "internal/console", name)?.call(cx, Value::UNDEFINED, arguments)
    });
    if test262 {
        event_loop::enable_test262_mode(&mut cx);
    }
    Some(cx)
}

/// Reports how a program ended, and returns its exit status.
fn shut_down(cx: &mut Context, result: JsResult<i32>) -> i32 {
    match (cx.catch_completion(result), cx.take_termination()) {
        (_, Some(Termination::Exit(status))) | (Ok(Ok(status)), _) => status,
        (_, Some(Termination::Interrupted)) => 1,
        (Ok(Err(thrown)), _) => {
            let location = cx.get_throw_position(thrown);
            report::print_uncaught(cx, thrown, location);
            1
        }
        (Err(_), _) => {
            let limit = cx.options.max_heap >> 20;
            report::print(&format!(
                "Error: JavaScript heap out of memory (the limit is {limit} MB; see --max-heap-mb)"
            ));
            OUT_OF_MEMORY
        }
    }
}

/// Does what the flags ask for before the program.
fn prepare_context(cx: &mut Context, run: &Run) -> JsResult<()> {
    if run.source_maps {
        source_map::enable(cx, true);
    }
    if let Some(limit) = run.stack_trace_limit {
        cx.get_intrinsic(Intrinsic::Error).set(cx, "stackTraceLimit", limit)?;
    }
    if run.expose_gc {
        const GC: &[Prop] = &[function!("gc", 0, |cx, _| cx.collect(Collection::Major))];
        cx.realm.get_global().define_all(cx, &[GC]);
    }
    for file in &run.env_files {
        let file = file.into_value(cx);
        builtin::require(cx, "process")?.invoke(cx, "loadEnvFile", &[file])?;
    }
    for include in &run.includes {
        let text = program::resolve_entry(cx, include).and_then(|path| program::read(cx, &path))?;
        source::run_script(cx, &text)?;
    }
    for request in &run.requires {
        let request = request.into_value(cx);
        loader::module_class::invoke(cx, "_load", &[request])?;
    }
    run.imports.iter().try_for_each(|specifier| {
        let specifier = cx.new_string(specifier);
        module::import(cx, specifier).and_then(|promise| program::wait_for(cx, promise)).map(drop)
    })
}

/// Records the parts of `run` that the program can observe.
fn configure(cx: &mut Context, run: &Run) {
    let state = cx.get_extension::<node::process::State>();
    let entry_path = run.entry.get_file().map(|file| node::path::to_absolute(file).display().to_string());
    state.arguments.replace(entry_path.into_iter().chain(run.arguments.iter().cloned()).collect());
    state.flags.replace(run.flags.clone());
    state.warnings.replace(run.warnings.clone());
    state.rejection_mode.set(run.rejection_mode);
    state.title.replace(run.title.clone());
    state.test_reporter.replace(run.test_reporter.clone());
    if !run.conditions.is_empty() || run.preserve_symlinks || run.preserve_symlinks_main {
        loader::resolve::configure(cx, run);
    }
}

/// `text_name` is the file name of an [`Entry::Text`].
fn start(cx: &mut Context, run: &Run, text_name: &str) -> program::Started {
    let file = run.entry.get_file();
    let format = match run.goal {
        Goal::Detected | Goal::Script => None,
        Goal::PreferCommonJs => Some(file.and_then(source::format_by_extension).unwrap_or(Format::Either)),
        Goal::CommonJs => Some(Format::CommonJs),
        Goal::Module => Some(Format::Module),
    };
    if run.check_only {
        return check_syntax(cx, file, run.goal, format).map(|()| None);
    }
    prepare_context(cx, run)?;
    match &run.entry {
        Entry::Text { code, print_result: prints } => program::start_text(cx, text_name, code.clone(), format, *prints),
        Entry::Repl => repl::start(cx),
        Entry::Stdin => read_stdin(cx).and_then(|text| program::start_text(cx, "[stdin]", text, format, false)),
        Entry::File(file) if run.goal == Goal::Script => {
            let path = program::resolve_entry(cx, file)?;
            (!run.test262).then(|| program::expose_require(cx, &path)).transpose()?;
            program::read(cx, &path).and_then(|text| source::run_script(cx, &text)).map(|_| None)
        }
        Entry::File(file) if format.is_none() && run.requires.len() + run.imports.len() > 0 => {
            program::start_through_hooks(cx, file)
        }
        Entry::File(file) => program::start_file(cx, file, format),
    }
}

fn read_stdin(cx: &mut Context) -> JsResult<String> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut std::io::stdin(), &mut bytes)
        .or_throw(cx, "read", &[])
        .map(|_| source::decode(bytes))
}

fn check_syntax(cx: &mut Context, file: Option<&Path>, goal: Goal, format: Option<Format>) -> JsResult<()> {
    let (text, format) = match file.map(|file| program::resolve_entry(cx, file)).transpose()? {
        Some(path) => (program::read(cx, &path)?, format.map_or_else(|| source::format_of(cx, &path), Ok)?),
        None => (Source::new("[stdin]", read_stdin(cx)?), format.unwrap_or(Format::Either)),
    };
    if goal == Goal::Script {
        return cx.compile_file(&text, zipp_syntax::Goal::Script).map(drop);
    }
    source::compile_common_js(cx, &text, format)?.map_or_else(|| cx.parse_module(&text).map(drop), |_| Ok(()))
}

//! The command line and `NODE_OPTIONS`.

use clap::error::{ContextKind, ErrorKind};
use clap::{Parser, ValueEnum};
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use zipp_host::{Entry, Goal, RejectionMode, Run, WarningOptions};
use zipp_vm::{JitMode, JsonMode, Options};

const USAGE: &str = "zipp [OPTIONS] FILE [ARGS]...      Run a file as Node would
       zipp js [OPTIONS] FILE [ARGS]...   Run it as CommonJS, unless it is an ES module
       zipp mjs [OPTIONS] FILE [ARGS]...  Run it as an ES module
       zipp [OPTIONS] -e CODE [ARGS]...   Run code
       zipp [OPTIONS] - [ARGS]...         Run standard input
       zipp                               Start the REPL";
const TUNING: &str = "Testing and tuning the engine";

#[derive(Clone, Copy, Default, ValueEnum)]
enum Jit {
    Off,
    Baseline,
    #[default]
    Full,
}

#[derive(Clone, Copy, PartialEq, Default, ValueEnum)]
enum Collector {
    #[default]
    Generational,
    MajorOnly,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Json {
    #[default]
    Auto,
    Lazy,
    Eager,
}

#[derive(Clone, Copy, ValueEnum)]
enum InputType {
    Commonjs,
    Module,
}

/// A fast JavaScript engine, which runs JavaScript and TypeScript programs written for Node.
#[derive(Parser, Default)]
#[command(name = "zipp", version, disable_version_flag = true, override_usage = USAGE, args_override_self = true)]
struct Flags {
    /// The file to run, or - for standard input, and then its own arguments
    #[arg(trailing_var_arg = true, value_name = "FILE")]
    rest: Vec<OsString>,
    /// Run this code
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
    eval: Option<String>,
    /// Run code, passed here or to --eval, and print its value
    #[arg(short, long, value_name = "CODE", allow_negative_numbers = true)]
    print: Option<Option<String>>,
    /// Start the REPL even if standard input is not a terminal
    #[arg(short, long)]
    interactive: bool,
    /// Load a CommonJS module first (repeatable)
    #[arg(short, long, value_name = "MODULE")]
    require: Vec<String>,
    /// Load an ES module first (repeatable)
    #[arg(long, value_name = "MODULE")]
    import: Vec<String>,
    /// What kind of module the program is
    #[arg(long, value_enum, value_name = "TYPE")]
    input_type: Option<InputType>,
    /// Add the variables in this file to the environment (repeatable)
    #[arg(long, value_name = "FILE")]
    env_file: Vec<String>,
    /// Like --env-file, but a missing file is no error (repeatable)
    #[arg(long, value_name = "FILE")]
    env_file_if_exists: Vec<String>,
    /// Show the original source locations in stack traces
    #[arg(long)]
    enable_source_maps: bool,
    /// Print no warnings
    #[arg(long)]
    no_warnings: bool,
    /// Print no warnings with this code or type (repeatable)
    #[arg(long, value_name = "CODE|TYPE")]
    disable_warning: Vec<String>,
    /// Print the stack trace of each warning
    #[arg(long)]
    trace_warnings: bool,
    /// Emit no deprecation warnings
    #[arg(long)]
    no_deprecation: bool,
    /// Throw deprecation warnings as errors
    #[arg(long)]
    throw_deprecation: bool,
    /// Print the stack trace of each deprecation warning
    #[arg(long)]
    trace_deprecation: bool,
    /// Emit the deprecation warnings that code under node_modules causes too
    #[arg(long)]
    pending_deprecation: bool,
    /// Append warnings to this file instead of printing them
    #[arg(long, value_name = "FILE")]
    redirect_warnings: Option<String>,
    /// What a rejected promise with no handler does: throw, strict, warn, warn-with-error-code or none
    #[arg(long, value_name = "MODE", default_value = "throw")]
    unhandled_rejections: RejectionMode,
    /// Do not resolve symbolic links in the paths of modules, except the main one
    #[arg(long)]
    preserve_symlinks: bool,
    /// Do not resolve symbolic links in the path of the main module
    #[arg(long)]
    preserve_symlinks_main: bool,
    /// The output format of node:test
    #[arg(long, value_name = "NAME", value_parser = ["spec", "tap", "dot"])]
    test_reporter: Option<String>,
    /// The initial value of process.title
    #[arg(long, value_name = "TITLE")]
    title: Option<String>,
    /// The machine stack that scripts may use, in kilobytes, if the thread has as much
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    stack_size: Option<u32>,
    /// Match this condition in `exports` and `imports` (repeatable)
    #[arg(short = 'C', long, value_name = "NAME")]
    conditions: Vec<String>,
    /// The initial value of Error.stackTraceLimit
    #[arg(long, value_name = "N")]
    stack_trace_limit: Option<u32>,
    /// The same as --jit=off
    #[arg(long, hide = true)]
    jitless: bool,
    /// V8 tuning flags that cannot change a result, and flags for features that are always on
    #[arg(long = "no-opt", hide = true, action = clap::ArgAction::Count, aliases = [
        "opt", "sparkplug", "no-sparkplug", "maglev", "no-maglev", "turbofan", "no-turbofan", "lazy", "no-lazy",
        "optimize-for-size", "single-threaded", "single-threaded-gc", "no-concurrent-recompilation", "no-flush-bytecode",
        "experimental-strip-types", "experimental-require-module", "experimental-detect-module", "experimental-modules",
        "experimental-json-modules", "experimental-top-level-await", "experimental-worker", "zero-fill-buffers",
    ])]
    ignored_switch_count: u8,
    /// V8 tuning flags that take a size
    #[arg(long = "max-semi-space-size", hide = true, aliases = ["min-semi-space-size", "initial-heap-size", "initial-old-space-size", "v8-pool-size"])]
    ignored_sizes: Vec<u64>,
    /// Define gc(), which collects garbage
    #[arg(long)]
    expose_gc: bool,
    /// Write a profile that Chrome's DevTools opens, to CPU.PID.cpuprofile
    #[arg(long)]
    cpu_prof: bool,
    /// The file for --cpu-prof
    #[arg(long, value_name = "FILE", requires = "cpu_prof")]
    cpu_prof_name: Option<PathBuf>,
    /// Print the version
    #[arg(short = 'v', long, short_alias = 'V', action = clap::ArgAction::Version)]
    version: (),
    /// Run FILE as a pure Script, whose declarations are global
    #[arg(long)]
    script_goal: bool,
    /// Check the syntax of FILE, and run nothing
    #[arg(short, long)]
    check: bool,
    /// Run this file first, as a Script in the same realm (repeatable)
    #[arg(long, value_name = "FILE")]
    include: Vec<PathBuf>,
    /// Act as a test262 host, with $262 and print
    #[arg(long)]
    test262: bool,
    /// Make proper tail calls in strict code (--test262 implies it)
    #[arg(long)]
    tail_calls: bool,
    /// Make Atomics.wait throw instead of blocking, as on a browser's main thread
    #[arg(long)]
    no_block: bool,
    /// End the program if more than N megabytes stay alive
    #[arg(long, alias = "max-old-space-size", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_heap_mb: Option<u32>,
    /// The highest tier that code may reach
    #[arg(help_heading = TUNING, long, value_enum, default_value = "full")]
    jit: Jit,
    /// Enter the highest allowed tier immediately, compiling synchronously
    #[arg(help_heading = TUNING, long)]
    jit_eager: bool,
    /// Move up a tier after N calls or 8N loop iterations, compiling synchronously
    #[arg(help_heading = TUNING, long, value_name = "N")]
    jit_threshold: Option<u32>,
    /// Force exits from optimized code
    #[arg(help_heading = TUNING, long)]
    deopt_stress: bool,
    /// Verify the optimizer's IR, and assert its types and proofs in optimized code
    #[arg(help_heading = TUNING, long)]
    jit_checked: bool,
    /// Optimize in the background, and install each result after a delay that SEED determines
    #[arg(help_heading = TUNING, long, value_name = "SEED")]
    jit_delay: Option<u64>,
    /// When JSON.parse builds containers as they are read; `lazy` does at any size
    #[arg(help_heading = TUNING, long, value_enum, default_value = "auto")]
    json: Json,
    /// Which collections to run
    #[arg(help_heading = TUNING, long, value_enum, default_value = "generational")]
    gc: Collector,
    /// Collect after every few allocations
    #[arg(help_heading = TUNING, long)]
    gc_stress: bool,
    /// Check each minor collection against a full mark, and poison freed cells
    #[arg(help_heading = TUNING, long)]
    gc_verify: bool,
    /// Print what the compilers did with each hot function to stderr at the end
    #[arg(help_heading = TUNING, long)]
    explain: bool,
    /// Print counts of compilations, deopts and collections to stderr at the end
    #[arg(help_heading = TUNING, long)]
    stats: bool,
    /// Print each function's bytecode to stderr
    #[arg(help_heading = TUNING, long)]
    print_bytecode: bool,
    /// Print each optimized function's IR to stderr
    #[arg(help_heading = TUNING, long)]
    print_ir: bool,
    /// Print the IR after each of the optimizer's passes too
    #[arg(help_heading = TUNING, long)]
    print_ir_passes: bool,
    /// Write /tmp/perf-PID.map, so that perf names compiled code
    #[arg(help_heading = TUNING, long, alias = "perf-basic-prof")]
    perf_map: bool,
}

/// Splits at spaces outside double quotes. Inside them, a backslash escapes the next character.
fn split_node_options(text: &str) -> Result<Vec<OsString>, clap::Error> {
    let mut words = vec![String::new()];
    let mut is_quoted = false;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        let last_index = words.len() - 1;
        match character {
            '"' => is_quoted = !is_quoted,
            ' ' if !is_quoted => words.push(String::new()),
            '\\' if is_quoted => words[last_index].extend(characters.next()),
            _ => words[last_index].push(character),
        }
    }
    let words: Vec<OsString> = words.into_iter().filter(|word| !word.is_empty()).map(Into::into).collect();
    if words.is_empty() {
        return Ok(words);
    }
    let flags = parse_flags(&words)?;
    if is_quoted
        || !flags.rest.is_empty()
        || flags.eval.is_some()
        || flags.print.is_some()
        || flags.check
        || flags.interactive
    {
        return Err(clap::Error::raw(ErrorKind::InvalidValue, format!("{text} is not allowed in NODE_OPTIONS\n")));
    }
    Ok(words)
}

/// Accepts Node's alternative spellings: `-pe`, and underscores in a long flag's name.
fn parse_flags(words: &[OsString]) -> Result<Flags, clap::Error> {
    let mut normalized = vec![OsString::from("zipp")];
    for word in words {
        let is_code = normalized.last().is_some_and(|previous| previous == "-e" || previous == "--eval");
        normalized.push(match word.to_str().filter(|_| !is_code) {
            Some("-pe") => "-p".into(),
            Some(text) if text.starts_with("--") => {
                let (name, value) = text.split_at(text.find('=').unwrap_or(text.len()));
                (name.replace('_', "-") + value).into()
            }
            _ => word.clone(),
        });
    }
    Flags::try_parse_from(normalized)
}

pub fn parse_for_worker(exec_argv: &[String], node_options: &str) -> Result<Run, String> {
    parse(exec_argv.iter().map(Into::into).collect(), node_options)
        .map_err(|error| error.get(ContextKind::InvalidArg).map_or_else(|| error.to_string(), ToString::to_string))
}

/// `words` is the command line without the executable.
pub fn parse(mut words: Vec<OsString>, node_options: &str) -> Result<Run, clap::Error> {
    let command = words.first().and_then(|word| {
        [("js", Goal::PreferCommonJs), ("mjs", Goal::Module)].into_iter().find(|known| word == known.0)
    });
    words.drain(..usize::from(command.is_some()));
    // Describing the flags to clap takes a tenth of start-up, so it waits until there is one.
    let has_flags = words.first().is_some_and(|first| first.as_encoded_bytes().starts_with(b"-"));
    let mut args = if has_flags || !node_options.is_empty() {
        let extra_words = split_node_options(node_options)?;
        let args = parse_flags(&[&extra_words[..], &words].concat())?;
        // The program's own arguments are passed on as they were written.
        Flags { rest: words[words.len().saturating_sub(args.rest.len())..].into(), ..args }
    } else {
        Flags { rest: words.clone(), ..Flags::default() }
    };
    let text = |words: &[OsString]| words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut flags: Vec<String> = text(&words[..words.len() - args.rest.len()]);
    flags.pop_if(|last| last == "--");
    let entry = match args.eval.or(args.print.clone().flatten()) {
        Some(code) => Entry::Text { code, print_result: args.print.is_some() },
        None if args.rest.first().is_some_and(|file| file != "-") => Entry::File(args.rest.remove(0).into()),
        None if args.rest.is_empty() && (args.interactive || std::io::stdin().is_terminal()) => Entry::Repl,
        None => Entry::Stdin,
    };
    let goal = match args.input_type {
        _ if args.script_goal && command.is_none_or(|command| command.1 != Goal::Module) => Goal::Script,
        Some(InputType::Module) => Goal::Module,
        Some(InputType::Commonjs) => Goal::CommonJs,
        None if args.test262 && command.is_some_and(|command| command.1 != Goal::Module) => Goal::CommonJs,
        None => command.map_or(Goal::Detected, |command| command.1),
    };
    let options = Options {
        jit: match args.jit {
            _ if args.jitless => JitMode::Off,
            Jit::Off => JitMode::Off,
            Jit::Baseline => JitMode::Baseline,
            Jit::Full => JitMode::Full,
        },
        jit_eager: args.jit_eager,
        json: match args.json {
            Json::Auto => JsonMode::Auto,
            Json::Lazy => JsonMode::Lazy,
            Json::Eager => JsonMode::Eager,
        },
        jit_threshold: args.jit_threshold,
        deopt_stress: args.deopt_stress,
        jit_checked: args.jit_checked,
        jit_delay_seed: args.jit_delay,
        gc_stress: args.gc_stress,
        gc_verify: args.gc_verify,
        gc_major_only: args.gc == Collector::MajorOnly,
        print_bytecode: args.print_bytecode,
        print_ir: args.print_ir,
        print_ir_passes: args.print_ir_passes,
        explain: args.explain,
        count_runtime_calls: args.stats,
        cpu_profile: args.cpu_prof,
        perf_map: args.perf_map,
        max_heap: args
            .max_heap_mb
            .map_or_else(zipp_host::get_default_heap_limit, |megabytes| (megabytes as usize) << 20),
        max_stack: args.stack_size.map_or(Options::default().max_stack, |kilobytes| (kilobytes as usize) << 10),
        undetectable_objects: args.test262,
        tail_calls: args.tail_calls || args.test262,
        can_block: !args.no_block,
        ..Options::default()
    };
    let cpu_profile = args.cpu_prof.then(|| {
        let file = args.cpu_prof_name.unwrap_or_else(|| format!("CPU.{}.cpuprofile", std::process::id()).into());
        // The program may change its directory.
        std::path::absolute(&file).unwrap_or(file)
    });
    Ok(Run {
        options,
        entry,
        goal,
        arguments: text(&args.rest),
        flags,
        includes: args.include,
        requires: args.require,
        imports: args.import,
        env_files: args
            .env_file
            .into_iter()
            .chain(args.env_file_if_exists.into_iter().filter(|file| Path::new(file).exists()))
            .collect(),
        conditions: args.conditions,
        warnings: WarningOptions {
            is_silent: args.no_warnings,
            prints_stack: args.trace_warnings,
            no_deprecation: args.no_deprecation,
            throw_deprecation: args.throw_deprecation,
            trace_deprecation: args.trace_deprecation,
            pending_deprecation: args.pending_deprecation,
            output_file: args.redirect_warnings,
            disabled: args.disable_warning,
        },
        preserve_symlinks: args.preserve_symlinks,
        preserve_symlinks_main: args.preserve_symlinks_main,
        title: args.title,
        test_reporter: args.test_reporter,
        rejection_mode: args.unhandled_rejections,
        stack_trace_limit: args.stack_trace_limit,
        check_only: args.check,
        test262: args.test262,
        source_maps: args.enable_source_maps,
        expose_gc: args.expose_gc,
        print_stats: args.stats,
        cpu_profile,
    })
}

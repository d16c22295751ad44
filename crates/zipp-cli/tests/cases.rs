//! Each program in tests/cases prints what Node printed for it, in every mode.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Its programs fill the heap or the stack on purpose, which the stress modes would make far too slow.
const HEAVY_AREA: &str = "limits";
/// Each of its programs must show that a compiler mode took effect. Elsewhere, it is enough that one program does.
const JIT_AREA: &str = "jit";

#[derive(Default)]
struct Mode {
    flags: &'static [&'static str],
    /// The line of `--stats` that shows that the mode took effect.
    counter: &'static str,
    is_compiler_mode: bool,
    includes_heavy_area: bool,
}

/// Returns what runs a cross build, if this is one. It is slow, so it gets only [`JIT_AREA`].
fn get_emulator() -> Option<String> {
    std::env::var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER").ok()
}

fn list_directory(directory: &Path) -> Vec<PathBuf> {
    directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// A case is any file that has a `.out` file beside it.
fn list_programs(mode: &Mode) -> Vec<PathBuf> {
    let is_included = |area: &PathBuf| match area.file_name().unwrap().to_str().unwrap() {
        name if get_emulator().is_some() => name == JIT_AREA,
        HEAVY_AREA => mode.includes_heavy_area,
        "intl" => cfg!(all(feature = "intl", feature = "temporal")),
        _ => true,
    };
    let areas = list_directory(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases"));
    let files = areas.into_iter().filter(is_included).flat_map(|area| list_directory(&area));
    files
        .filter(|file| file.is_file() && *file != file.with_extension("out") && file.with_extension("out").exists())
        .collect()
}

fn make_command(program: &Path, mode: &Mode) -> Command {
    let zipp = env!("CARGO_BIN_EXE_zipp");
    let emulator = get_emulator();
    let mut command = Command::new(emulator.as_deref().unwrap_or(zipp));
    command.args(emulator.and(Some(zipp)));
    match program.extension().unwrap().to_str().unwrap() {
        "js" => command.arg("js"),
        "mjs" | "mts" => command.arg("mjs"),
        _ => &mut command,
    };
    command.args(mode.flags).arg("--stats").arg(program);
    command
}

fn read_counter(stats: &str, counter: &str) -> u64 {
    let parse_line = |line: &str| line.replace(' ', "_").strip_prefix(counter)?.strip_prefix(":_")?.parse::<u64>().ok();
    stats.lines().filter_map(parse_line).sum()
}

fn run_cases(mode: &Mode) {
    let mut failures = Vec::new();
    let mut total_count = 0;
    for program in list_programs(mode) {
        let output = make_command(&program, mode).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        let count = read_counter(&stderr, mode.counter);
        if !output.status.success() || output.stdout != std::fs::read(program.with_extension("out")).unwrap() {
            failures.push(format!("{}: {}\n{stderr}", program.display(), output.status));
        } else if count == 0 && mode.is_compiler_mode && program.parent().unwrap().ends_with(JIT_AREA) {
            failures.push(format!("{}: {} is 0", program.display(), mode.counter));
        }
        total_count += count;
    }
    assert!(failures.is_empty(), "{:?}\n{}", mode.flags, failures.join("\n"));
    assert!(total_count > 0, "{:?} never took effect", mode.flags);
}

fn run_cases_with(flags: &'static [&'static str], counter: &'static str) {
    run_cases(&Mode { flags, counter, ..Mode::default() });
}

#[test]
fn by_default() {
    run_cases(&Mode { counter: "minor_collections", includes_heavy_area: true, ..Mode::default() });
}

#[test]
fn interpreted() {
    run_cases_with(&["--jit=off"], "functions_compiled");
}

#[test]
fn with_only_major_collections() {
    run_cases_with(&["--gc=major-only"], "major_collections");
}

#[test]
fn with_lazy_json() {
    run_cases_with(&["--json=lazy"], "lazy_containers");
    run_cases_with(&["--json=lazy", "--gc-stress", "--gc-verify", "--jit-threshold", "5"], "lazy_containers");
}

#[test]
fn with_eager_json() {
    run_cases_with(&["--json=eager"], "functions_compiled");
}

#[test]
fn under_gc_stress() {
    run_cases_with(&["--gc-stress", "--gc-verify", "--jit-threshold", "20"], "minor_collections");
}

#[cfg(all(feature = "jit", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod compiled {
    use super::{Mode, run_cases};

    fn run_compiler_mode(flags: &'static [&'static str], counter: &'static str) {
        run_cases(&Mode { flags, counter, is_compiler_mode: true, ..Mode::default() });
    }

    #[test]
    fn in_baseline_code() {
        run_compiler_mode(&["--jit=baseline", "--jit-eager"], "baseline_compilations");
    }

    #[test]
    fn optimized_eagerly() {
        run_compiler_mode(&["--jit-eager"], "optimized_compilations");
    }

    #[test]
    fn optimized_on_thin_feedback() {
        run_compiler_mode(&["--jit-threshold", "2"], "optimized_compilations");
    }

    #[test]
    fn optimized_in_background_with_assertions() {
        run_compiler_mode(&["--jit-threshold", "10", "--jit-delay", "1", "--jit-checked"], "optimized_compilations");
    }

    #[test]
    fn under_deopt_stress() {
        run_compiler_mode(&["--deopt-stress", "--jit-threshold", "10"], "deopts");
    }
}

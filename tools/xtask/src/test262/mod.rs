//! `cargo xtask test262`: see docs/conformance.md.

mod checkout;
mod execute;
mod expected;
mod metadata;

use crate::Result;
use crate::workspace::{self, Binary};
use execute::{Outcome, Worker};
use expected::Expected;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{collections::BTreeMap, ffi::OsString, fs, num::NonZero, process, sync::mpsc, thread, time::Duration};

/// Without `--failures`, no more differences than this are printed.
const MAX_PRINTED_DIFFERENCES: usize = 40;

#[derive(clap::Args)]
pub struct Options {
    /// Files or directories, relative to the suite's test/ [default: all].
    paths: Vec<PathBuf>,
    /// A checkout or archive of test262 [default: ../shared/data/test262.tar.xz, or else a clone].
    #[arg(long, value_name = "DIR|ARCHIVE")]
    suite: Option<PathBuf>,
    /// Use this binary instead of building the quick profile.
    #[arg(long, value_name = "PATH")]
    zipp: Option<PathBuf>,
    /// The binary is for ARM64, and runs under qemu.
    #[arg(long)]
    arm64: bool,
    /// Run only this many of the tests, picked by --seed.
    #[arg(long, value_name = "N")]
    sample: Option<NonZero<usize>>,
    #[arg(long, default_value_t = 0, requires = "sample")]
    seed: u64,
    /// Processes at a time [default: one for each core].
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Seconds before a silent process counts as hung.
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    timeout: NonZero<u64>,
    /// Print every failure, expected or not, with its first error line.
    #[arg(long, short)]
    failures: bool,
    /// Rewrite the list of expected failures to match this run.
    #[arg(long)]
    update: bool,
    /// Flags for zipp.
    #[arg(last = true)]
    flags: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<bool> {
    let list = workspace::get_root().join("tests/test262-expected.txt");
    let expected = Expected::parse(&workspace::read_file(&list)?)?;
    let suite = checkout::locate(options.suite.as_deref())?;
    let mut tests = checkout::list_tests(&suite, &options.paths)?;
    if let Some(size) = options.sample {
        tests.sort_by_cached_key(|test| get_shuffle_key(test, options.seed));
        tests.truncate(size.get());
    }
    let zipp = Binary::new(options.zipp.as_deref(), "zipp", "quick", options.arm64)?;
    let scratch = workspace::get_target_directory().join(format!("test262/scratch-{}", process::id()));
    let outcomes = run_all(options, &zipp, &suite, &scratch, &tests);
    fs::remove_dir_all(scratch)?;
    let mut outcomes = outcomes?;
    outcomes.sort_by(|a, b| (&a.test, a.mode).cmp(&(&b.test, b.mode)));

    let whole_suite = options.paths.is_empty() && options.sample.is_none();
    let differences = expected.get_differences(&outcomes, whole_suite);
    print_details(&outcomes, &differences, options.failures);
    print_summary(&outcomes);
    println!("{} differences from {}", differences.len(), list.display());
    if options.update {
        fs::write(&list, expected.format_updated(&outcomes, whole_suite))?;
        println!("The list is updated; give a reason for each entry marked unexplained.");
    }
    Ok(options.update || differences.is_empty())
}

/// A hash that is the same on every machine and toolchain.
fn get_shuffle_key(test: &str, seed: u64) -> u64 {
    test.bytes().fold(seed, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29))
}

fn run_all(options: &Options, zipp: &Binary, suite: &Path, scratch: &Path, tests: &[String]) -> Result<Vec<Outcome>> {
    let jobs = options.jobs.map_or_else(thread::available_parallelism, Ok)?;
    let next = &AtomicUsize::new(0);
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for job in 0..jobs.get() {
            let (sender, timeout) = (sender.clone(), Duration::from_secs(options.timeout.get()));
            let worker = Worker { zipp, flags: &options.flags, suite, timeout, scratch: scratch.join(job.to_string()) };
            fs::create_dir_all(&worker.scratch)?;
            scope.spawn(move || {
                while let Some(test) = tests.get(next.fetch_add(1, Ordering::Relaxed))
                    && sender.send(worker.run(test)).is_ok()
                {}
            });
        }
        drop(sender);
        let mut outcomes = Vec::new();
        for (index, result) in results.into_iter().enumerate() {
            outcomes.extend(result?);
            print_progress(index + 1, tests.len());
        }
        Ok(outcomes)
    })
}

fn print_progress(done: usize, total: usize) {
    const WIDTH: usize = 40;
    if io::stderr().is_terminal() && (done.is_multiple_of(16) || done == total) {
        let end = if done == total { "\n" } else { "" };
        eprint!("\r[{:<WIDTH$}] {done}/{total}{end}", "=".repeat(done * WIDTH / total));
    }
}

fn print_details(outcomes: &[Outcome], differences: &[String], all_failures: bool) {
    if all_failures {
        for Outcome { test, mode, failure, .. } in outcomes {
            failure.iter().for_each(|failure| println!("FAIL {test}:{mode}  {failure}"));
        }
        differences.iter().filter(|line| !line.starts_with("FAIL")).for_each(|line| println!("{line}"));
    } else {
        differences.iter().take(MAX_PRINTED_DIFFERENCES).for_each(|line| println!("{line}"));
        if differences.len() > MAX_PRINTED_DIFFERENCES {
            println!("… and {} more; --failures prints them all", differences.len() - MAX_PRINTED_DIFFERENCES);
        }
    }
}

fn print_summary(outcomes: &[Outcome]) {
    let print = |label: &str, outcomes: &[&Outcome]| {
        let (total, passed) = (outcomes.len(), outcomes.iter().filter(|outcome| outcome.failure.is_none()).count());
        // Rounded down, so that 100.00% means all.
        if let Some(hundredths) = (passed * 10_000).checked_div(total) {
            println!("{label:<44}{passed:>7} /{total:>7}{:>9.2}%", hundredths as f64 / 100.0);
        }
    };
    let mut areas = BTreeMap::<String, Vec<&Outcome>>::new();
    for outcome in outcomes {
        let directories = outcome.test.split('/').filter(|part| !part.ends_with(".js"));
        areas.entry(directories.take(2).collect::<Vec<_>>().join("/")).or_default().push(outcome);
    }
    areas.iter().for_each(|(area, outcomes)| print(area, outcomes));
    let is_core = |outcome: &&Outcome| {
        !outcome
            .test
            .split('/')
            .chain(outcome.features.iter().map(String::as_str))
            .any(|name| name == "intl402" || name == "Temporal")
    };
    println!();
    print("all executions", &outcomes.iter().collect::<Vec<_>>());
    print("outside intl402 and Temporal", &outcomes.iter().filter(is_core).collect::<Vec<_>>());
}

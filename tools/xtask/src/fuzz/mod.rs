//! `cargo xtask fuzz`: see docs/fuzzing.md.

mod engine;
mod grammar;
mod guards;
mod judge;
mod program;
mod random;

use crate::{Result, workspace};
use engine::Engine;
use grammar::Grammar;
use guards::Matrix;
use judge::{Finding, Judge, MODES, NODE, Verdict, create_node_engine, format_flags};
use program::Program;
use random::Random;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, num::NonZero, thread};

const SHRINKING_TIMEOUT: Duration = Duration::from_secs(30);
/// By default, one seed in this many uses the grammar, whose programs take several times as long.
const GRAMMAR_PERIOD: u64 = 8;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Generator {
    Grammar,
    Guards,
}

#[derive(clap::Args)]
pub struct Options {
    /// The first program's seed; the others' count up from it [default: from the clock].
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this long [default: 1, unless --programs is given].
    #[arg(long, value_name = "M")]
    minutes: Option<f64>,
    /// Stop after this many programs.
    #[arg(long, value_name = "N")]
    programs: Option<u64>,
    /// Stop after this many findings.
    #[arg(long, value_name = "N", default_value_t = 5)]
    findings: u64,
    /// Use only this generator [default: the grammar for one seed in eight, and otherwise the guard matrix].
    #[arg(long, value_enum)]
    generator: Option<Generator>,
    /// Run each program in only N of the modes, which its seed selects.
    #[arg(long, value_name = "N", default_value_t = MODES.len())]
    modes: usize,
    /// Compare the modes on this file instead. --seed gives the delay of background compilation.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["minutes", "programs"])]
    replay: Option<PathBuf>,
    /// Print the program for --seed, and run nothing.
    #[arg(long, requires = "seed")]
    print: bool,
    /// The profile to build the engine in. `quick` is slower, and verifies the optimizer's graphs.
    #[arg(long, default_value = "release")]
    profile: String,
    /// Build for ARM64, and run under qemu.
    #[arg(long)]
    arm64: bool,
    /// Use this build of fuzz-engine instead of making one.
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    /// The second oracle, which is left out if it is missing or older than Node 26.
    #[arg(long, value_name = "PATH", default_value = NODE)]
    node: PathBuf,
    /// Leave out the second oracle.
    #[arg(long)]
    no_node: bool,
    /// Programs at a time [default: one for each core].
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

#[derive(Default)]
struct Totals {
    started: u64,
    too_large: u64,
    optimized: u64,
    deoptimized: u64,
    checked: u64,
    findings: u64,
}

impl Totals {
    fn add_verdict(&mut self, verdict: &Verdict) {
        self.too_large += u64::from(verdict.is_too_large);
        self.optimized += u64::from(verdict.was_optimized);
        self.deoptimized += u64::from(verdict.was_deoptimized);
        self.checked += u64::from(verdict.was_checked);
        self.findings += u64::from(verdict.finding.is_some());
    }
}

struct Fuzzer<'o> {
    options: &'o Options,
    grammar: Grammar,
    matrix: Matrix,
}

impl Fuzzer<'_> {
    /// Returns the text of the program for `seed`, and its tree if it comes from the grammar.
    fn generate_program(&self, seed: u64) -> (String, Option<Program<'_>>) {
        match self.options.generator {
            Some(Generator::Guards) => (self.matrix.generate_program(seed), None),
            // The matrix needs consecutive numbers to cover its cells.
            None if !seed.is_multiple_of(GRAMMAR_PERIOD) => {
                (self.matrix.generate_program(seed - seed / GRAMMAR_PERIOD), None)
            }
            Some(Generator::Grammar) | None => {
                let tree = Program::generate(&self.grammar, seed);
                (tree.format_text(), Some(tree))
            }
        }
    }

    fn select_modes(&self, seed: u64) -> Vec<&'static str> {
        let mut random = Random::new(!seed);
        let mut modes = MODES.to_vec();
        while modes.len() > self.options.modes {
            modes.remove(random.generate_below(modes.len() as u32) as usize);
        }
        modes.push(NODE);
        modes
    }

    /// Shrinks a failing program if it has a tree, writes it to a file, and prints how to run that.
    fn report_finding(&self, judge: &mut Judge, seed: u64, mut finding: Finding) -> Result<()> {
        let (mut text, tree) = self.generate_program(seed);
        let mode = finding.mode;
        if let Some(mut tree) = tree {
            let deadline = Instant::now() + SHRINKING_TIMEOUT;
            tree.shrink(|candidate| {
                let verdict = (Instant::now() < deadline).then(|| judge.compare_modes(candidate, seed, &[mode]).ok());
                let Some(smaller) =
                    verdict.flatten().and_then(|verdict| verdict.finding).filter(|found| found.mode == mode)
                else {
                    return false;
                };
                finding = smaller;
                true
            });
            text = tree.format_text();
        }
        let directory = workspace::get_target_directory().join("fuzz");
        fs::create_dir_all(&directory)?;
        let file = directory.join(format!("{seed}.js"));
        fs::write(&file, text)?;
        let target_flag = if self.options.arm64 { " --arm64" } else { "" };
        println!("seed {seed}, {}: {}", format_flags(mode, seed), finding.description);
        println!(
            "    cargo xtask fuzz --profile {}{target_flag} --seed {seed} --replay {}",
            self.options.profile,
            file.display()
        );
        Ok(())
    }
}

pub fn run(options: &Options) -> Result<bool> {
    let fuzzer = Fuzzer { options, grammar: Grammar::new(), matrix: Matrix::new() };
    let first_seed = options.seed.unwrap_or(SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as u64 * 1000);
    if options.print {
        print!("{}", fuzzer.generate_program(first_seed).0);
        return Ok(true);
    }
    let binary = workspace::Binary::new(options.engine.as_deref(), "fuzz-engine", &options.profile, options.arm64)?;
    let has_node =
        !options.no_node && create_node_engine(&options.node).run("", "").is_ok_and(|run| run.output.is_ok());
    let create_judge = || Judge {
        zipp: Engine::new(binary.create_command()),
        node: has_node.then(|| create_node_engine(&options.node)),
    };
    if let Some(file) = &options.replay {
        let verdict =
            create_judge().compare_modes(&workspace::read_file(file)?, first_seed, &fuzzer.select_modes(first_seed))?;
        if let Some(finding) = &verdict.finding {
            println!("{}: {}", format_flags(finding.mode, first_seed), finding.description);
        }
        return Ok(verdict.finding.is_none());
    }

    println!("Fuzzing from seed {first_seed}, {} Node", if has_node { "with" } else { "without" });
    let start = Instant::now();
    let minutes = options.minutes.or(options.programs.is_none().then_some(1.0));
    let totals = Mutex::<Totals>::default();
    let take_seed = || {
        let mut totals = totals.lock().unwrap();
        let is_finished = totals.findings >= options.findings
            || options.programs.is_some_and(|limit| totals.started >= limit)
            || minutes.is_some_and(|limit| start.elapsed().as_secs_f64() >= 60.0 * limit);
        let seed = (!is_finished).then_some(first_seed + totals.started)?;
        totals.started += 1;
        Some(seed)
    };
    let run_programs = || -> Result<()> {
        let mut judge = create_judge();
        while let Some(seed) = take_seed() {
            let verdict = judge.compare_modes(&fuzzer.generate_program(seed).0, seed, &fuzzer.select_modes(seed))?;
            totals.lock().unwrap().add_verdict(&verdict);
            if let Some(finding) = verdict.finding {
                fuzzer.report_finding(&mut judge, seed, finding)?;
            }
        }
        Ok(())
    };
    let job_count = options.jobs.map_or_else(thread::available_parallelism, Ok)?.get();
    thread::scope(|scope| {
        let threads: Vec<_> = (0..job_count).map(|_| scope.spawn(run_programs)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no job panics"))
    })?;
    let Totals { started, too_large, optimized, deoptimized, checked, findings } = totals.into_inner().unwrap();
    println!(
        "{started} programs in {:.0?}: {optimized} reached optimized code, {checked} with assertions, {deoptimized} deoptimized, {too_large} were too large to compare",
        start.elapsed()
    );
    println!("{findings} findings");
    Ok(findings == 0)
}

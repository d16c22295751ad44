//! `cargo xtask bench`: see docs/benchmarks.md.

mod builtins;
mod host;
pub mod measure;
mod octane;
mod suite;
mod table;

use crate::{Result, workspace};
use clap::ValueEnum;
use measure::Sample;
use std::{ffi::OsString, path::PathBuf};
use suite::{Program, Suite};
use table::{Row, compute_median};

const PEERS: &str = r#"{ "dependencies": { "node": "26.15.1", "bun": "1.5.0" } }"#;
const CHECKED_MODES: [Option<&str>; 4] = [Some("--jit=off"), Some("--jit=baseline"), None, Some("--jit-eager")];

struct Engine {
    name: &'static str,
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Options {
    /// The suites to run [default: all].
    suites: Vec<Suite>,
    /// Use this binary instead of building one.
    #[arg(long, value_name = "PATH")]
    zipp: Option<PathBuf>,
    /// Compare with this other build of zipp instead of with Node and Bun.
    #[arg(long, value_name = "PATH", conflicts_with = "check")]
    baseline: Option<PathBuf>,
    /// Runs of each program in each engine [default: 3, or 101 for startup].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Run only the programs with these names.
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Run only zipp, once in each JIT mode, and report pass or fail.
    #[arg(long)]
    check: bool,
    /// Flags for `zipp js`.
    #[arg(last = true)]
    flags: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<bool> {
    let suites = if options.suites.is_empty() { Suite::value_variants() } else { &options.suites };
    let mut work =
        suites.iter().map(|&suite| Ok((suite, suite.get_programs(&options.only)?))).collect::<Result<Vec<_>>>()?;
    work.retain(|(_, programs)| !programs.is_empty());
    let exists = |name: &String| work.iter().flat_map(|(_, programs)| programs).any(|program| program.name == *name);
    if let Some(name) = options.only.iter().find(|name| !exists(name)) {
        return Err(format!("no program is called {name}").into());
    }
    let make_command = |zipp: PathBuf| [&[zipp.into(), "js".into()], &options.flags[..]].concat();
    let zipp = make_command(workspace::get_zipp_path(options.zipp.as_deref(), "release")?);
    let mut passed = true;
    for (suite, programs) in work {
        passed &= if options.check {
            check(suite, &programs, &zipp)
        } else {
            let mut engines = vec![Engine { name: "zipp", command: zipp.clone() }];
            if let Some(baseline) = &options.baseline {
                engines.push(Engine {
                    name: "Base",
                    command: make_command(workspace::get_zipp_path(Some(baseline), "release")?),
                });
            } else {
                let peers = workspace::npm_install("bench/peers", PEERS)?.join("node_modules/.bin");
                engines.extend(
                    ["Node", "Bun"].map(|name| Engine { name, command: vec![peers.join(name.to_lowercase()).into()] }),
                );
            }
            compare(suite, &programs, &engines, options.runs.unwrap_or(suite.get_default_runs()))
        };
    }
    Ok(passed)
}

/// Runs each program that no figure depends on.
pub fn train(zipp: &std::path::Path) -> Result<()> {
    Suite::Training
        .get_programs(&[])?
        .iter()
        .try_for_each(|program| measure::measure_sample(&[zipp.into()], program).map(drop))
}

fn compare(suite: Suite, programs: &[Program], engines: &[Engine], runs: u32) -> bool {
    let peer_names: Vec<&str> = engines[1..].iter().map(|engine| engine.name).collect();
    table::print_heading(&suite.get_name(), suite.get_unit(), &peer_names);
    let (mut rows, mut passed) = (Vec::new(), true);
    for program in programs {
        match interleave(suite, program, engines, runs).and_then(|samples| summarize(suite, program, &samples)) {
            Ok(measured) => rows.extend(measured.into_iter().inspect(table::print_row)),
            Err(error) => {
                println!("{:<34}FAILED {error}", program.name);
                passed = false;
            }
        }
    }
    if !rows.is_empty() {
        let label = if suite == Suite::Octane { "throughput geomean" } else { "geomean" };
        table::print_geomean(if passed { label } else { "geomean (incomplete)" }, &rows);
    }
    passed
}

/// Runs the engines in turn, starting each round with a different one, and checks that they agree.
fn interleave(suite: Suite, program: &Program, engines: &[Engine], runs: u32) -> Result<Vec<Vec<Sample>>> {
    let mut samples: Vec<Vec<Sample>> = engines.iter().map(|_| Vec::new()).collect();
    let mut agreement = OutputCheck { suite, first: None };
    for round in 0..runs as usize {
        for index in (round..round + engines.len()).map(|turn| turn % engines.len()) {
            let Engine { name, command } = &engines[index];
            let sample = agreement.run(name, command, program);
            samples[index].push(sample.map_err(|error| format!("in {name}: {error}"))?);
        }
    }
    Ok(samples)
}

fn summarize(suite: Suite, program: &Program, samples: &[Vec<Sample>]) -> Result<Vec<Row>> {
    if suite == Suite::Builtins {
        return Ok(builtins::collect_rows(samples));
    }
    let medians = |measurement: &dyn Fn(&Sample) -> f64| {
        samples.iter().map(|runs| compute_median(runs.iter().map(measurement))).collect::<Vec<_>>()
    };
    let peak_mib = Some(medians(&|sample| sample.peak_mib));
    if suite != Suite::Octane {
        let speed = medians(&|sample| sample.milliseconds);
        return Ok(vec![Row { name: program.name.clone(), speed, peak_mib, in_geomean: true }]);
    }
    let rows = octane::parse_scores(&samples[0][0].output)?.into_iter().enumerate().map(|(index, (name, _))| {
        let speed = medians(&|sample| octane::parse_scores(&sample.output).map_or(f64::NAN, |scores| scores[index].1));
        let in_geomean = octane::is_throughput(name);
        Row { name: name.into(), speed, peak_mib: peak_mib.clone().filter(|_| in_geomean), in_geomean }
    });
    Ok(rows.collect())
}

fn check(suite: Suite, programs: &[Program], zipp: &[OsString]) -> bool {
    let mut failures = 0;
    for program in programs {
        let mut agreement = OutputCheck { suite, first: None };
        for flag in CHECKED_MODES {
            let mode = flag.unwrap_or("default");
            let command: Vec<_> = zipp.iter().cloned().chain(flag.map(OsString::from)).collect();
            let result = agreement.run(mode, &command, program);
            failures += usize::from(result.is_err());
            let outcome = result.map_or_else(|error| format!("FAILED {error}"), |_| "pass".into());
            println!("{:<34}{mode:<16}{outcome}", program.name);
        }
    }
    println!("{}: {failures} of {} runs failed", suite.get_name(), programs.len() * CHECKED_MODES.len());
    failures == 0
}

/// Holds every run of a program to the output of the first.
struct OutputCheck {
    suite: Suite,
    /// Who ran first, and the part of their output that must not vary.
    first: Option<(&'static str, String)>,
}

impl OutputCheck {
    fn run(&mut self, who: &'static str, command: &[OsString], program: &Program) -> Result<Sample> {
        let sample = measure::measure_sample(command, program)?;
        let output = match self.suite {
            Suite::Octane => {
                octane::parse_scores(&sample.output)?.iter().map(|(name, _)| format!("{name}\n")).collect()
            }
            Suite::Builtins => {
                builtins::parse_timings(&sample.output).map(|(name, size, _)| format!("{name} {size}\n")).collect()
            }
            _ => sample.output.clone(),
        };
        let (first, expected) = self.first.get_or_insert_with(|| (who, output.clone()));
        let (ours, other) = (output.split('\n').chain(["<end>"]), expected.split('\n').chain(["<end>"]));
        match ours.zip(other).find(|(ours, other)| ours != other) {
            Some((ours, other)) => Err(format!("printed {ours:?} where {first} printed {other:?}").into()),
            None => Ok(sample),
        }
    }
}

//! Developer tools, run as `cargo xtask …`. They drive binaries, and link none of the engine.

mod bench;
mod dist;
mod fuzz;
mod json_suite;
mod node_tests;
mod pgo;
mod test262;
mod wasm;
mod workspace;

use clap::Parser;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time zipp beside Node and Bun.
    Bench(bench::Options),
    /// Compare the tiers on generated programs.
    Fuzz(fuzz::Options),
    /// Run the ECMAScript conformance suite.
    Test262(test262::Options),
    /// Run JSONTestSuite through JSON.parse.
    JsonSuite(json_suite::Options),
    /// Run Node's own tests.
    NodeTests(node_tests::Options),
    /// Build zipp with profile-guided optimization.
    Pgo(pgo::Options),
    /// Build the WebAssembly module and its playground.
    Wasm(wasm::Options),
    /// Make a release archive for this machine.
    Dist(dist::Options),
    #[command(hide = true)]
    Measure(bench::measure::Options),
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Test262(options) => test262::run(&options),
        Task::JsonSuite(options) => json_suite::run(&options),
        Task::NodeTests(options) => node_tests::run(&options),
        Task::Pgo(options) => pgo::run(&options),
        Task::Wasm(options) => wasm::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::Measure(options) => bench::measure::launch(&options),
    };
    match passed {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

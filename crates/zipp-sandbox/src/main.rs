//! `zipp-sandbox`: runs a script that is not trusted.

#[cfg(target_os = "linux")]
mod linux;

use clap::{Parser, value_parser};
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs JavaScript that you do not trust, in a confined process and within limits.
///
/// The script has ECMAScript and `console`, and no access to files, processes or the network.
#[derive(Parser, Clone)]
#[command(version)]
struct Settings {
    /// The most time that the script may take
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u32).range(1..))]
    timeout_ms: u32,
    /// The most memory that it may keep alive, buffers included
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = value_parser!(u64).range(1..=8192))]
    max_heap_mb: u64,
    /// The most bytecode instructions that it may run
    #[arg(long, value_name = "N", default_value_t = 5_000_000_000, value_parser = value_parser!(u64).range(100..))]
    max_instructions: u64,
    /// The most that it may print
    #[arg(long, value_name = "N", default_value_t = 8192)]
    max_output_kb: u32,
    /// The most source that eval and Function may compile; 0 forbids them
    #[arg(long, value_name = "N", default_value_t = 1024)]
    max_eval_kb: u32,
    /// Allow the script to import, and so read, the files under this directory
    #[arg(long, value_name = "DIRECTORY")]
    imports: Option<PathBuf>,
    /// Be the confined child
    #[arg(long, hide = true)]
    child: bool,
    /// A script, or an ES module
    file: PathBuf,
}

/// The exit status when there is no way to confine the script.
const UNCONFINED: u8 = 4;

fn main() -> ExitCode {
    let settings = Settings::parse();
    ExitCode::from(cfg_select! {
        target_os = "linux" => linux::run(settings),
        _ => {{
            eprintln!("zipp-sandbox: cannot run {}: confinement needs Linux", settings.file.display());
            UNCONFINED
        }}
    })
}

//! Wall time and peak memory of one process.
//!
//! Linux counts what a process held before `exec` in its peak. So the program is forked from a fresh
//! copy of this tool, which holds almost nothing, and never from the one that has read the suites.

use super::suite::Program;
use crate::{Result, workspace};
use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::{env, io, mem::MaybeUninit, time::Instant};

const TIMEOUT_SECONDS: u32 = 600;
const RSS_UNITS_PER_MIB: f64 = if cfg!(target_os = "macos") { 1024.0 * 1024.0 } else { 1024.0 };

#[derive(clap::Args)]
pub struct Options {
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub struct Sample {
    pub milliseconds: f64,
    pub peak_mib: f64,
    pub output: String,
}

/// Runs `command FILE`. Fails, with the end of its stderr, unless it exits with 0.
/// A shell line may exit with any status, which ends its output.
pub fn measure_sample(command: &[OsString], program: &Program) -> Result<Sample> {
    let mut launcher = Command::new(env::current_exe()?);
    launcher.args(["measure", "--"]).env_remove("FORCE_COLOR");
    match program.shell_line.as_ref().map(|line| line.replace("$JS", "\"$@\"")) {
        Some(line) => {
            launcher.current_dir(&program.file).args(["sh", "-c", &format!("{line}; echo $?"), "sh"]).args(command)
        }
        None => launcher.args(command).arg(&program.file),
    };
    let result = launcher.output()?;
    let errors = String::from_utf8_lossy(&result.stderr);
    if !result.status.success() {
        let lines: Vec<_> = errors.lines().filter(|line| !line.is_empty()).map(|line| format!("{line:.200}")).collect();
        return Err(lines[lines.len().saturating_sub(16)..].join("\n    ").into());
    }
    let (milliseconds, peak) = errors.lines().last().and_then(|line| line.split_once(' ')).ok_or("no figures")?;
    let output = String::from_utf8_lossy(&result.stdout).into_owned();
    Ok(Sample { milliseconds: milliseconds.parse()?, peak_mib: peak.parse()?, output })
}

/// The fresh copy's job: run the command, then print its figures as the last line of stderr.
pub fn launch(options: &Options) -> Result<bool> {
    let mut command = Command::new(&options.command[0]);
    // SAFETY: `alarm` is async-signal-safe. The hook also makes std use `fork`, where `vfork` would lend the
    // child all of this process's pages.
    unsafe {
        command.args(&options.command[1..]).pre_exec(|| {
            libc::alarm(TIMEOUT_SECONDS);
            Ok(())
        })
    };
    let start = Instant::now();
    let child = command.spawn().map_err(workspace::add_path_context(options.command[0].as_ref()))?.id();
    let (mut status, mut usage) = (0, MaybeUninit::<libc::rusage>::uninit());
    // SAFETY: both pointers are valid for writes, and `usage` is read only once `wait4` has filled it.
    let usage = unsafe {
        if libc::wait4(child as libc::pid_t, &mut status, 0, usage.as_mut_ptr()) < 0 {
            return Err(io::Error::last_os_error().into());
        }
        usage.assume_init()
    };
    let (elapsed, status) = (start.elapsed(), ExitStatus::from_raw(status));
    match status.signal() {
        _ if status.success() => {
            eprintln!("\n{} {}", elapsed.as_secs_f64() * 1e3, usage.ru_maxrss as f64 / RSS_UNITS_PER_MIB)
        }
        Some(libc::SIGALRM) => eprintln!("\nstill running after {TIMEOUT_SECONDS} s"),
        _ => eprintln!("\n{status}"),
    }
    Ok(status.success())
}

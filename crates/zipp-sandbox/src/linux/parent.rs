//! Spawns and supervises the child, and reports its exit reason.

use super::ExitReason;
use super::confine::Memory;
use super::imports::{self, Imports};
use super::relay::{Relay, escape_control_characters};
use crate::{Settings, UNCONFINED};
use std::io::{self, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

const FAILED: u8 = 1;
const USAGE_ERROR: u8 = 2;
const LIMIT_EXCEEDED: u8 = 3;
const CRASHED: u8 = 5;

/// How often the child's memory is looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// How long the last output of a child that was ended waits for a slow reader.
const OUTPUT_DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
/// A source's positions have 31 bits.
const MAX_SOURCE: u64 = 1 << 31;

pub fn report(message: std::fmt::Arguments) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "zipp-sandbox: {}", escape_control_characters(&message.to_string()));
}

pub fn run(settings: Settings) -> u8 {
    let (status, message) = match prepare(&settings) {
        Err(message) => (USAGE_ERROR, Some(message)),
        Ok((script, imports)) => match supervise(&settings, script, imports) {
            Ok(exit_reason) => describe_exit(exit_reason, &settings),
            Err(error) => (UNCONFINED, Some(format!("cannot run a confined process: {error}"))),
        },
    };
    message.inspect(|message| report(format_args!("{message}")));
    status
}

fn prepare(settings: &Settings) -> Result<(String, Imports), String> {
    let max_bytes = settings.get_max_heap().min(MAX_SOURCE);
    let script = imports::read(&settings.file, max_bytes);
    let script = script.map_err(|error| format!("cannot read {}: {error}", settings.file.display()))?;
    let imports =
        Imports::new(settings.imports.as_deref(), max_bytes).map_err(|error| format!("--imports: {error}"))?;
    Ok((script, imports))
}

fn supervise(settings: &Settings, script: String, imports: Imports) -> io::Result<ExitReason> {
    let deadline = Instant::now() + Duration::from_millis(settings.timeout_ms.into());
    let mut child = Command::new("/proc/self/exe")
        .arg("--child")
        .args(std::env::args_os().skip(1))
        .env_clear()
        .envs(std::env::var_os("TZ").map(|zone| ("TZ", zone)))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let relay = Relay {
        to_child: child.stdin.take().expect("it is piped"),
        from_child: BufReader::new(child.stdout.take().expect("it is piped")),
        imports,
        remaining_output: u64::from(settings.max_output_kb) << 10,
    };
    // The relay has a thread of its own, so that no full pipe can delay the timeout.
    let (sender, relayed) = channel();
    std::thread::Builder::new().spawn(move || sender.send(relay.run(&script)))?;
    let exit_reason = watch(&mut child, &relayed, deadline, settings.get_max_memory());
    child.kill()?;
    child.wait()?;
    let _ = relayed.recv_timeout(OUTPUT_DRAIN_TIMEOUT);
    exit_reason
}

fn watch(
    child: &mut Child,
    relayed: &Receiver<Option<ExitReason>>,
    deadline: Instant,
    memory: u64,
) -> io::Result<ExitReason> {
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        match relayed.recv_timeout(left.min(WATCH_INTERVAL)) {
            Ok(Some(exit_reason)) => return Ok(exit_reason),
            // The child cannot close its pipe, so it is exiting.
            Ok(None) => return child.wait().map(get_exit_reason),
            Err(RecvTimeoutError::Disconnected) => return Ok(ExitReason::Crashed),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Some(status) = child.try_wait()? {
            // It ended in time, and the reader of its output may take as long as it likes.
            return Ok(relayed.recv().unwrap_or(Some(ExitReason::Crashed)).unwrap_or(get_exit_reason(status)));
        }
        if Instant::now() >= deadline {
            return Ok(ExitReason::Time);
        }
        if Memory::for_process(child.id())?.resident > memory {
            return Ok(ExitReason::Memory);
        }
    }
}

fn get_exit_reason(status: std::process::ExitStatus) -> ExitReason {
    use ExitReason::*;
    let reportable = [Finished, Failed, Unconfined, Heap, Memory, Instructions, Eval];
    reportable.into_iter().find(|&exit_reason| status.code() == Some(exit_reason as i32)).unwrap_or(Crashed)
}

fn describe_exit(exit_reason: ExitReason, settings: &Settings) -> (u8, Option<String>) {
    let Settings { timeout_ms, max_heap_mb, max_instructions, max_output_kb, max_eval_kb, .. } = settings;
    let limit = match exit_reason {
        ExitReason::Finished => return (0, None),
        ExitReason::Failed => return (FAILED, None),
        ExitReason::Unconfined => return (UNCONFINED, Some("confinement failed, so the script did not run".into())),
        ExitReason::Crashed => return (CRASHED, Some("the engine crashed, which is a bug in zipp".into())),
        ExitReason::Time => format!("time limit of {timeout_ms} ms (--timeout-ms)"),
        ExitReason::Heap => format!("heap limit of {max_heap_mb} MB (--max-heap-mb)"),
        ExitReason::Memory => {
            format!(
                "memory limit of {} MB, which follows from the heap limit (--max-heap-mb)",
                settings.get_max_memory() >> 20
            )
        }
        ExitReason::Instructions => format!("instruction limit of {max_instructions} (--max-instructions)"),
        ExitReason::Output => format!("output limit of {max_output_kb} KB (--max-output-kb)"),
        ExitReason::Eval => format!("run-time compilation limit of {max_eval_kb} KB (--max-eval-kb)"),
    };
    (LIMIT_EXCEEDED, Some(format!("the script reached the {limit}")))
}

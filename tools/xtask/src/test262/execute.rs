//! Runs one test in its own processes and judges it by the suite's INTERPRETING.md.

use super::metadata::{Metadata, Mode};
use crate::{Result, workspace};
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::{fs::symlink, net::UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::{ffi::OsString, fs, time::Duration};

/// A process that writes this much to stderr is taken to be in a loop.
const MAX_STDERR: u64 = 1 << 22;

/// One execution: a test in one mode.
pub struct Outcome {
    pub test: String,
    pub mode: Mode,
    pub features: Vec<String>,
    /// Why it failed, in one line.
    pub failure: Option<String>,
}

pub struct Worker<'a> {
    pub zipp: &'a workspace::Binary,
    pub flags: &'a [OsString],
    pub suite: &'a Path,
    pub timeout: Duration,
    /// An empty directory of this worker's own.
    pub scratch: PathBuf,
}

struct Finished {
    /// `None` if it had to be killed.
    status: Option<ExitStatus>,
    stdout: String,
    stderr: String,
}

impl Worker<'_> {
    pub fn run(&self, test: &str) -> Result<Vec<Outcome>> {
        let original = self.suite.join("test").join(test);
        let source = workspace::read_file(&original)?;
        let metadata = Metadata::parse(&source);
        let outcomes = metadata.get_modes().iter().map(|&mode| {
            let file = if mode == Mode::Strict { self.write_strict_copy(test, &source)? } else { original.clone() };
            let failure = self.check_outcome(&file, mode, &metadata)?;
            Ok(Outcome { test: test.into(), mode, features: metadata.features.clone(), failure })
        });
        outcomes.collect()
    }

    /// Leaves the suite untouched: a copy that may import goes among links to its neighbours.
    fn write_strict_copy(&self, test: &str, source: &str) -> Result<PathBuf> {
        let mut directory = self.scratch.clone();
        if source.contains("./") {
            let parent = Path::new(test).parent().unwrap_or(Path::new(""));
            directory.push(format!("beside-{}", parent.to_string_lossy().replace('/', "-")));
            if !directory.exists() {
                fs::create_dir(&directory)?;
                for neighbour in workspace::list_directory(&self.suite.join("test").join(parent))? {
                    symlink(&neighbour, directory.join(neighbour.file_name().unwrap_or_default()))?;
                }
            }
        }
        let copy = directory.join("strict-copy.js");
        create_anew(&copy)?.write_all(format!("\"use strict\";\n{source}").as_bytes())?;
        Ok(copy)
    }

    fn check_outcome(&self, file: &Path, mode: Mode, metadata: &Metadata) -> Result<Option<String>> {
        let command = || {
            let mut command = self.zipp.create_command();
            command.args(if mode == Mode::Module { &["mjs"][..] } else { &["js", "--script-goal"] });
            command
                .arg("--test262")
                .args(self.flags)
                .args(metadata.has_flag("CanBlockIsFalse").then_some("--no-block"));
            command
        };
        if let Some(negative) = &metadata.negative {
            let parsed = self.finish(command(), ["--check".as_ref(), file])?;
            let as_required =
                if negative.while_parsing { parsed.has_thrown(&negative.error) } else { parsed.succeeded() };
            if !as_required {
                let expected = if negative.while_parsing { &negative.error } else { "no error" };
                return Ok(Some(format!("expected {expected} while parsing, got {}", parsed.describe())));
            }
        }
        let mut command = command();
        for include in metadata.get_harness_files() {
            command.arg("--include").arg(self.suite.join("harness").join(include));
        }
        Ok(self.finish(command, [file])?.get_failure(metadata))
    }

    fn finish<const N: usize>(&self, mut command: Command, arguments: [&Path; N]) -> Result<Finished> {
        let stdout = self.scratch.join("stdout");
        // Unlike a pipe, a socket can be read with a timeout; it closes when the process ends.
        let (reader, writer) = UnixStream::pair()?;
        reader.set_read_timeout(Some(self.timeout))?;
        command.args(arguments).stdin(Stdio::null()).stdout(create_anew(&stdout)?).stderr(OwnedFd::from(writer));
        let mut child = command.spawn().map_err(workspace::add_path_context(&self.zipp.path))?;
        drop(command);
        let mut stderr = Vec::new();
        let ended = reader.take(MAX_STDERR).read_to_end(&mut stderr).is_ok_and(|length| (length as u64) < MAX_STDERR);
        if !ended {
            child.kill()?;
        }
        let status = child.wait()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Finished { status: ended.then_some(status), stdout: text(&fs::read(stdout)?), stderr: text(&stderr) })
    }
}

/// Replaces a file instead of truncating it, which would make ext4 flush it to disk.
fn create_anew(path: &Path) -> Result<fs::File> {
    if path.exists() {
        fs::remove_file(path)?;
    }
    Ok(fs::File::create(path)?)
}

impl Finished {
    fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// The first line that reports an error, as `Name: message` or a bare `Name`.
    fn get_error_line(&self) -> Option<&str> {
        let is_name = |name: &str| name.ends_with("Error") && name.chars().all(char::is_alphanumeric);
        self.stderr.lines().find(|line| line.split(':').next().is_some_and(is_name))
    }

    fn has_thrown(&self, name: &str) -> bool {
        self.status.and_then(|status| status.code()) == Some(1)
            && self.get_error_line().and_then(|line| line.split(':').next()) == Some(name)
    }

    fn describe(&self) -> String {
        let start: Vec<_> = self.stderr.lines().filter(|line| !line.trim().is_empty()).take(2).collect();
        match (self.status, self.get_error_line()) {
            (None, _) => "timeout".into(),
            _ if self.succeeded() => "no error".into(),
            (Some(status), Some(line)) if status.code() == Some(1) => format!("{line:.300}"),
            (Some(status), _) => format!("{status}: {:.300}", start.join(" ")),
        }
    }

    fn get_failure(&self, metadata: &Metadata) -> Option<String> {
        if let Some(negative) = &metadata.negative {
            return (!self.has_thrown(&negative.error))
                .then(|| format!("expected {}, got {}", negative.error, self.describe()));
        }
        if !self.succeeded() {
            return Some(self.describe());
        }
        if !metadata.has_flag("async") {
            return None;
        }
        let completed = self.stdout.lines().any(|line| line == "Test262:AsyncTestComplete");
        let failure = self.stdout.lines().find_map(|line| line.strip_prefix("Test262:AsyncTestFailure:"));
        failure.or((!completed).then_some("the async test never completed")).map(|line| format!("{line:.300}"))
    }
}

#[test]
fn only_the_expected_outcome_passes() {
    use std::os::unix::process::ExitStatusExt;
    let passes = |yaml: &str, status: i32, stdout: &str, stderr: &str| {
        let finished =
            Finished { status: Some(ExitStatus::from_raw(status)), stdout: stdout.into(), stderr: stderr.into() };
        finished.get_failure(&Metadata::parse(&format!("/*---\n{yaml}\n---*/"))).is_none()
    };
    let (negative, exit_1) = ("negative:\n  phase: runtime\n  type: TypeError", 1 << 8);
    assert!(passes(negative, exit_1, "", "a.js:1\nTypeError: no\n"));
    assert!(!passes(negative, exit_1, "", "Test262Error: expected a\nTypeError: no\n"));
    assert!(!passes(negative, libc::SIGABRT, "", "TypeError: no\n"));
    assert!(!passes(negative, 0, "", ""));
    assert!(passes("flags: [async]", 0, "Test262:AsyncTestComplete\n", ""));
    assert!(!passes("flags: [async]", 0, "Test262:AsyncTestComplete\nTest262:AsyncTestFailure:x\n", ""));
    assert!(!passes("flags: [async]", 0, "", ""));
}

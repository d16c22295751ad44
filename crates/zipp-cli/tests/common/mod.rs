//! Runs `zipp` in a directory of the test's own.
#![allow(dead_code, reason = "each test file uses a part")]

use std::path::{Path, PathBuf};
use std::process::Command;

pub const ZIPP: &str = env!("CARGO_BIN_EXE_zipp");

/// Names and texts. They stay for the rest of the test.
type Files<'a> = &'a [(&'a str, &'a str)];

pub fn create_directory(files: Files) -> PathBuf {
    let directory =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("cli-{}", std::thread::current().name().unwrap()));
    std::fs::create_dir_all(&directory).unwrap();
    for (path, text) in files.iter().map(|(name, text)| (directory.join(name), text)) {
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap();
    }
    directory
}

pub fn create_command(files: Files) -> Command {
    let mut command = Command::new(ZIPP);
    command.current_dir(create_directory(files)).env_remove("FORCE_COLOR");
    command
}

fn collect_output(command: &mut Command) -> (i32, String, String) {
    let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().expect("no signal ends it"), text(output.stdout), text(output.stderr))
}

/// The status, stdout and stderr.
pub fn run_zipp(arguments: &str, files: Files) -> (i32, String, String) {
    collect_output(create_command(files).args(arguments.split(' ')))
}

/// The stdout of a quiet shell script in which `$0` is `zipp`.
#[track_caller]
pub fn run_shell(script: &str, files: Files) -> String {
    let (status, stdout, stderr) = collect_output(
        Command::new("sh").args(["-c", script, ZIPP]).current_dir(create_directory(files)).env_remove("FORCE_COLOR"),
    );
    assert_eq!((status, &*stderr), (0, ""));
    stdout
}

#[track_caller]
pub fn assert_prints(arguments: &str, files: Files, expected: &str) {
    assert_eq!(run_zipp(arguments, files), (0, expected.into(), String::new()));
}

#[track_caller]
pub fn assert_fails(arguments: &str, files: Files, expected_status: i32, parts: &[&str]) {
    let (status, _, stderr) = run_zipp(arguments, files);
    assert!(status == expected_status && parts.iter().all(|part| stderr.contains(part)), "{status}: {stderr:.2000}");
}

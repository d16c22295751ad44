//! The command, as its users run it.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

/// Creates a temporary directory that contains `files`.
fn create_directory(files: &[(&str, &str)]) -> PathBuf {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let directory =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("sandbox-{}", COUNT.fetch_add(1, Ordering::Relaxed)));
    let _ = std::fs::remove_dir_all(&directory);
    for (name, text) in files {
        std::fs::create_dir_all(directory.join(name).parent().unwrap()).unwrap();
        std::fs::write(directory.join(name), text).unwrap();
    }
    directory
}

fn create_command(directory: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zipp-sandbox"));
    command.current_dir(directory).args(arguments.split_whitespace());
    command
}

/// The exit status, the output and the errors.
fn collect_output(mut command: Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn run(flags: &str, script: &str) -> (i32, String, String) {
    collect_output(create_command(&create_directory(&[("main.js", script)]), &format!("{flags} main.js")))
}

fn assert_limit(flags: &str, script: &str, limit: &str) {
    let (status, output, errors) =
        run(flags, &format!("console.log('start'); try {{ {script} }} finally {{ console.log('end') }}"));
    assert!(
        status == 3 && errors.starts_with(&format!("zipp-sandbox: the script reached the {limit}")),
        "{script}: {errors}"
    );
    assert!(output.starts_with("start\n"), "{script}");
}

#[test]
fn scripts_and_modules_run() {
    let script =
        "\u{feff}#!/usr/bin/env zipp\r\nconsole.log([1, 2].map(x => x * 2)); queueMicrotask(() => console.error('é'))";
    assert_eq!(run("", script), (0, "[ 2, 4 ]\n".into(), "é\n".into()));
    assert_eq!(
        run("", "console.log(await 1, this, Date.now() > 1e12, Math.random() < 1)").1,
        "1 undefined true true\n"
    );
    let hosts = "console.log([typeof require, typeof process, typeof fetch, typeof Worker].join())";
    assert_eq!(run("", hosts).1, "undefined,undefined,undefined,undefined\n");
    let mut zoned = create_command(&create_directory(&[("-a b.js", "console.log(new Date(0).getHours())")]), "--");
    zoned.arg(Path::new("-a b.js")).env("TZ", "Asia/Tokyo");
    assert_eq!(collect_output(zoned).1, "9\n");
}

#[test]
fn failures_are_reported() {
    assert_eq!(run("", "\nthrow new TypeError('no')"), (1, "".into(), "TypeError: no\n    at main.js:2:7\n".into()));
    assert_eq!(run("", "Promise.reject(5)"), (1, "".into(), "Uncaught 5\n".into()));
    assert_eq!(run("", "await new Promise(() => {})").2, "Error: a top-level await never settled\n");
    assert!(
        run("", "(function f() { [0].sort(f); +{ valueOf: f } })()").2.starts_with("RangeError: Maximum call stack")
    );
    assert!(run("", "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)").2.starts_with("TypeError"));
    assert_eq!(collect_output(create_command(&create_directory(&[("a", "")]), "missing.js")).0, 2);
}

const INFINITE_JOBS: &str = "(function again() { Promise.resolve().then(again) })()";

#[test]
fn the_deadline_ends_anything() {
    for script in ["for (;;) {}", INFINITE_JOBS, "/(a+)+$/.test('a'.repeat(99) + '!')"] {
        assert_limit("--timeout-ms 1000", script, "time limit of 1000 ms");
    }
}

#[test]
fn instructions_are_limited() {
    for script in ["for (;;) {}", INFINITE_JOBS] {
        assert_limit("--max-instructions 100000", script, "instruction limit of 100000");
    }
}

#[test]
fn memory_is_limited() {
    for script in [
        "for (const all = []; ; ) all.push({ all })",
        "for (const all = []; ; ) all.push(new Uint8Array(1e6))",
        "new SharedArrayBuffer(2 ** 31)",
    ] {
        assert_limit("--max-heap-mb 16", script, "heap limit of 16 MB");
    }
    // Backtracking takes memory outside the heap.
    assert_limit("--max-heap-mb 16", "/^(?:(a)|b)*$/.test('a'.repeat(9e6) + '!')", "memory limit of 160 MB");
}

#[test]
fn run_time_compilation_is_limited() {
    assert_limit("--max-eval-kb 0", "Function('')", "run-time compilation limit of 0 KB");
    assert_limit("", "for (;;) eval(' '.repeat(9999))", "run-time compilation limit of 1024 KB");
}

#[test]
fn output_is_limited() {
    assert_limit("--max-output-kb 64", "for (;;) console.log('more')", "output limit of 64 KB");
    let (status, output, _) = run("--max-output-kb 1", "console.log('€'.repeat(1e6))");
    assert_eq!((status, output), (3, "€".repeat(341)));
    assert_eq!(run("--max-output-kb 1", "console.log('x'.repeat(1023))").0, 0);
    assert_eq!(run("--max-output-kb 1", "throw 'x'.repeat(1e6)").0, 3);
}

#[test]
fn control_codes_are_removed() {
    let text = r"'\x1b[31mred\x1b[0m\x1b]0;title\x07\ta\rb\x08\x9b\0\x7f\x1b'";
    let script = format!("console.log({text});\nthrow {text}");
    assert_eq!(run("", &script), (1, "red\tab\n".into(), "Uncaught red\tab\n    at main.js:2:1\n".into()));
}

#[test]
fn imports_are_restricted_to_the_import_directory() {
    let probe = "for (const name of ['../secret.js', '../absent.js', './link.js', '../app-old/a.js', 'app-old/../app/lib/a.js',
        './lib', 'node:fs']) await import(name).then(() => console.log(name), e => console.log(e.message.split('\\': ')[1]))";
    let root = create_directory(&[
        ("app/main.js", "import n from './lib/a.js'; console.log(n)"),
        ("app/lib/a.js", "export { default } from '../n.json' with { type: 'json' }"),
        ("app/n.json", "7"),
        ("app/probe.js", probe),
        ("app-old/a.js", ""),
        ("secret.js", ""),
    ]);
    std::os::unix::fs::symlink("../secret.js", root.join("app/link.js")).unwrap();
    assert_eq!(collect_output(create_command(&root, "--imports app ./app/main.js")).1, "7\n");
    assert_eq!(collect_output(create_command(&root.join("app/lib"), "--imports .. ../main.js")).1, "7\n");
    let mut absolute = create_command(&root, "--imports app");
    absolute.arg(root.join("app/lib/../main.js"));
    assert_eq!(collect_output(absolute).1, "7\n");
    assert!(
        collect_output(create_command(&root, "app/main.js")).2.contains("no directory was specified with --imports")
    );
    let rejections = "there is no such file in the directory specified with --imports\n".repeat(7);
    assert_eq!(collect_output(create_command(&root, "--imports app app/probe.js")).1, rejections);
}

#[test]
fn the_child_is_confined_and_ends_though_nobody_reads() {
    let root = create_directory(&[("main.js", "for (let i = 0; i < 1e5; i++) console.log('more'); for (;;) {}")]);
    let mut command = create_command(&root, "--timeout-ms 2000 main.js");
    let mut parent = command.env("SECRET", "1").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut output = BufReader::new(parent.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();

    let read = |process: &Path, file: &str| std::fs::read_to_string(process.join(file)).unwrap_or_default();
    let mut processes = std::fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
    let child =
        processes.find(|process| read(process, "status").contains(&format!("PPid:\t{}\n", parent.id()))).unwrap();
    let status = read(&child, "status");
    assert!(
        ["Seccomp:\t2\n", "NoNewPrivs:\t1\n", "Threads:\t1\n"].iter().all(|line| status.contains(line)),
        "{status}"
    );
    assert!(
        read(&child, "limits")
            .lines()
            .any(|line| line.split_whitespace().eq(["Max", "open", "files", "0", "0", "files"]))
    );
    assert!(!read(&child, "environ").contains("SECRET"));
    assert_eq!(parent.wait().unwrap().code(), Some(3));
}

#[test]
fn startup_fails_without_confinement() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    for (call, layer) in [(libc::SYS_landlock_create_ruleset, "Landlock"), (libc::SYS_seccomp, "seccomp")] {
        // What this thread starts sees a kernel without the call.
        let without_call = move || {
            let (missing, processor) = (SeccompAction::Errno(libc::ENOSYS as u32), std::env::consts::ARCH.try_into());
            let filter =
                SeccompFilter::new([(call, Vec::new())].into(), SeccompAction::Allow, missing, processor.unwrap());
            seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
            run("", "console.log('ran')")
        };
        let (status, output, errors) = std::thread::spawn(without_call).join().unwrap();
        assert!(
            status == 4 && output.is_empty() && errors.contains(layer) && errors.contains("did not run"),
            "{errors}"
        );
    }
}

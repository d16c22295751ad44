//! The REPL, in a pseudo-terminal.

mod common;

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::ptr::null_mut;

const TIMEOUT_SECONDS: u32 = 120;

struct Session {
    terminal: File,
    child: Child,
    /// The output since the last expected text.
    output: String,
}

impl Session {
    fn start() -> Session {
        let (mut ours, mut other, mut command) = (0, 0, common::create_command(&[]));
        // SAFETY: `openpty` returns two new descriptors, and the hook makes only system calls.
        let (terminal, other) = unsafe {
            assert_eq!(libc::openpty(&mut ours, &mut other, null_mut(), null_mut(), null_mut()), 0);
            command.pre_exec(|| {
                _ = (libc::setsid(), libc::ioctl(0, libc::TIOCSCTTY as _, 0), libc::alarm(TIMEOUT_SECONDS));
                Ok(())
            });
            (File::from_raw_fd(ours), OwnedFd::from_raw_fd(other))
        };
        command.stdin(other.try_clone().unwrap()).stdout(other.try_clone().unwrap()).stderr(other);
        let child = command.env("HOME", common::create_directory(&[])).env("NO_COLOR", "1").spawn().unwrap();
        drop(command);
        let mut session = Session { terminal, child, output: String::new() };
        session.send_keys("", "> ");
        session
    }

    #[track_caller]
    fn send_keys(&mut self, keys: &str, expected: &str) {
        self.terminal.write_all(keys.as_bytes()).unwrap();
        while !self.output.contains(expected) {
            let mut chunk = [0; 4096];
            let count = self.terminal.read(&mut chunk).unwrap_or(0);
            assert!(count > 0, "{expected:?} is not in {:?}", self.output);
            self.output += &String::from_utf8_lossy(&chunk[..count]);
        }
        self.output = self.output.split_once(expected).unwrap().1.into();
    }

    /// Sends `keys`, then waits for the line `expected` and the next prompt.
    #[track_caller]
    fn send_line(&mut self, keys: &str, expected: &str) {
        self.send_keys(&format!("{keys}\r"), &format!("\n{expected}\r\n"));
        self.send_keys("", "> ");
    }
}

#[test]
fn a_session_edits_awaits_and_remembers() {
    let mut session = Session::start();
    session.send_line("let answer = 6 * 7", "undefined");
    session.send_line("{ a: ans\t }", "{ a: 42 }");
    session.send_line("_.a + Math.flo\t(1.5)", "43");
    session.send_line("x13\x1b[D2\x01\x1b[3~", "123");
    session.send_keys("function twice(n) {\r", "| ");
    session.send_line("return 2 * n }", "undefined");
    session.send_line("const { setTimeout: sleep } = await import('timers/promises'); twice(await sleep(1, 4))", "8");
    session.send_line("typeof sleep", "'function'");
    session.send_line("null.a", "Uncaught TypeError: Cannot read properties of null (reading 'a')");
    session.send_keys("console.log(7 * 11); for (;;);\r", "77\r\n");
    session.send_keys("\x03", "interrupted by `SIGINT`");
    session.send_keys("", "> ");
    session.send_line("path.join('a', `${answer}`)", "'a/42'");
    session.send_keys("\x04", "\n");
    assert!(session.child.wait().unwrap().success());

    let mut session = Session::start();
    session.send_line("var answer = 1", "undefined");
    session.send_line("\x1b[A\x1b[A", "'a/1'");
    session.send_keys("\x03", "To exit");
    session.send_keys("\x03", "\n");
    assert!(session.child.wait().unwrap().success());
}

//! A long-lived process that runs each program that it is sent in a fresh engine.
//!
//! A request is a line with zipp's flags, a tab and the program. Its response is a line with the numbers of optimized
//! compilations and of deopts, each before a tab, and the output. In both, `\r` stands for a line break.

use crate::{Result, workspace};
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(20);

pub struct Run {
    pub optimized: u64,
    pub deopts: u64,
    /// What it printed, or else how it crashed or hung.
    pub output: std::result::Result<String, String>,
}

pub struct Engine {
    command: Command,
    running: Option<(Child, BufReader<UnixStream>)>,
}

impl Engine {
    pub fn new(command: Command) -> Self {
        Engine { command, running: None }
    }

    fn start(&mut self) -> Result<(Child, BufReader<UnixStream>)> {
        // Unlike a pipe, a socket can be read with a timeout.
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(TIMEOUT))?;
        let child = self
            .command
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::piped())
            .spawn();
        // The command keeps its ends open, which would hide the process's death.
        self.command.stdin(Stdio::null()).stdout(Stdio::null());
        Ok((child.map_err(workspace::add_path_context(self.command.get_program().as_ref()))?, BufReader::new(ours)))
    }

    pub fn run(&mut self, flags: &str, program: &str) -> Result<Run> {
        let (mut child, mut socket) = self.running.take().map_or_else(|| self.start(), Ok)?;
        let request = format!("{flags}\t{}\n", program.replace('\n', "\r"));
        let mut response = String::new();
        let status = socket.get_mut().write_all(request.as_bytes()).and_then(|()| socket.read_line(&mut response));
        if let [optimized, deopts, output] =
            response.strip_suffix('\n').unwrap_or("").splitn(3, '\t').collect::<Vec<_>>()[..]
        {
            self.running = Some((child, socket));
            return Ok(Run {
                optimized: optimized.parse()?,
                deopts: deopts.parse()?,
                output: Ok(output.replace('\r', "\n")),
            });
        }
        let has_hung = status.is_err_and(|error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut));
        if has_hung {
            child.kill()?;
        }
        let mut errors = Vec::new();
        child.stderr.take().map(|mut stderr| stderr.read_to_end(&mut errors)).transpose()?;
        let status = child.wait()?;
        let errors = String::from_utf8_lossy(&errors);
        let first_lines = errors.trim().lines().take(2).collect::<Vec<_>>().join(" ");
        let failure = if has_hung { format!("no response in {TIMEOUT:?}") } else { format!("{status}: {first_lines}") };
        Ok(Run { optimized: 0, deopts: 0, output: Err(failure) })
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // The process ends when its input does.
        self.running.take().map(|(child, _)| child).map(|mut child| child.wait());
    }
}

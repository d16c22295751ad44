//! The parent's end of the pipes: it prints for the child, and reads its imports.

use super::ExitReason;
use super::imports::Imports;
use super::pipe::{self, Kind};
use std::io::{self, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout};

/// Longer than any path.
const MAX_NAME_LENGTH: u64 = 4096;

pub struct Relay {
    pub to_child: ChildStdin,
    pub from_child: BufReader<ChildStdout>,
    pub imports: Imports,
    pub remaining_output: u64,
}

/// Removes escape sequences, and then every control character but the newline and the tab.
pub fn escape_control_characters(text: &str) -> String {
    zipp_console::strip_escapes(text).replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

impl Relay {
    /// Serves the child until it exits, or returns the reason to terminate it.
    pub fn run(mut self, script: &str) -> Option<ExitReason> {
        // A write fails only if the child has exited, which the next read detects.
        let _ = pipe::send(&mut self.to_child, Kind::Source, script);
        loop {
            match self.serve() {
                Ok(None) => {}
                Ok(exit_reason) => return exit_reason,
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return None,
                Err(_) => return Some(ExitReason::Crashed),
            }
        }
    }

    fn serve(&mut self) -> io::Result<Option<ExitReason>> {
        let (kind, length) = pipe::receive_head(&mut self.from_child)?;
        let kept = length.min(if kind == Kind::Source { MAX_NAME_LENGTH } else { self.remaining_output });
        let text = pipe::receive_text(&mut self.from_child, kept)?;
        if kind == Kind::Source {
            io::copy(&mut (&mut self.from_child).take(length - kept), &mut io::sink())?;
            let _ = match self.imports.read(&text) {
                Ok(source) => pipe::send(&mut self.to_child, Kind::Source, &source),
                Err(message) => pipe::send(&mut self.to_child, Kind::Error, &message),
            };
            return Ok(None);
        }
        self.remaining_output -= kept;
        // A character that the limit cuts in two is left out.
        let text = escape_control_characters(if kept < length { text.trim_end_matches('\u{fffd}') } else { &text });
        let stream: &mut dyn Write = if kind == Kind::Out { &mut io::stdout() } else { &mut io::stderr() };
        Ok(match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
            Ok(()) => (kept < length).then_some(ExitReason::Output),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Some(ExitReason::Finished),
            Err(error) => {
                super::parent::report(format_args!("cannot write the script's output: {error}"));
                Some(ExitReason::Failed)
            }
        })
    }
}

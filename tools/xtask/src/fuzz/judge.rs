//! Runs one program in several modes, and compares each output with the interpreter's.

use super::engine::Engine;
use crate::Result;
use std::path::Path;
use std::process::Command;

pub const INTERPRETER: &str = "--jit=off";
pub const NODE: &str = "node";
/// The flags of each mode that is compared with the interpreter. `SEED` stands for the program's seed.
pub const MODES: [&str; 8] = [
    "--jit-threshold 5",
    "--jit-threshold 2",
    "--jit-eager",
    "--jit=baseline --jit-threshold 2",
    "--jit-threshold 5 --jit-checked",
    "--jit-threshold 2 --jit-delay SEED",
    "--jit-threshold 5 --deopt-stress",
    "--jit-threshold 4 --gc-stress --gc-verify",
];
/// What the interpreter prints for a program whose strings keep doubling. Such a program is not compared.
const TOO_LARGE: [&str; 2] = ["out of memory", "Invalid string length"];
/// The first line of a program that is a module. The Node oracle runs only scripts.
const MODULE_MARKER: &str = "export {};";
const EXCERPT_CONTEXT: usize = 40;
const EXCERPT_LENGTH: usize = 100;

pub struct Finding {
    /// One of [`MODES`], [`INTERPRETER`] or [`NODE`].
    pub mode: &'static str,
    pub description: String,
}

#[derive(Default)]
pub struct Verdict {
    pub finding: Option<Finding>,
    pub is_too_large: bool,
    pub was_optimized: bool,
    pub was_deoptimized: bool,
    /// Optimized code was compiled with assertions.
    pub was_checked: bool,
}

/// The engine processes of one thread.
pub struct Judge {
    pub zipp: Engine,
    pub node: Option<Engine>,
}

pub fn create_node_engine(node: &Path) -> Engine {
    let mut command = Command::new(node);
    command.args(["--eval", include_str!("node.js")]);
    Engine::new(command)
}

pub fn format_flags(mode: &str, seed: u64) -> String {
    mode.replace("SEED", &seed.to_string())
}

/// An error prints as `⟦name: message⟧`, and engines word their messages differently.
fn strip_error_messages(output: &str) -> String {
    let strip_message = |part: &str| match (part.find(": "), part.find('⟧')) {
        (Some(start), Some(end)) if start < end => part[..start].to_owned() + &part[end..],
        _ => part.to_owned(),
    };
    output.split_inclusive('⟦').map(strip_message).collect()
}

fn describe_first_difference(expected: &str, actual: &str) -> Option<String> {
    let list_lines = |text| str::lines(text).chain(["(end of output)"]);
    let mut pairs = list_lines(expected).zip(list_lines(actual)).enumerate();
    let (index, (expected, actual)) = pairs.find(|(_, (expected, actual))| expected != actual)?;
    let common_length = expected.chars().zip(actual.chars()).take_while(|(lhs, rhs)| lhs == rhs).count();
    let excerpt = |line: &str| -> String {
        line.chars().skip(common_length.saturating_sub(EXCERPT_CONTEXT)).take(EXCERPT_LENGTH).collect()
    };
    Some(format!("line {} has {:?} where the interpreter has {:?}", index + 1, excerpt(actual), excerpt(expected)))
}

impl Judge {
    /// Compares `modes` with the interpreter, up to the first that differs.
    pub fn compare_modes(&mut self, program: &str, seed: u64, modes: &[&'static str]) -> Result<Verdict> {
        let mut verdict = Verdict::default();
        let expected = match self.zipp.run(INTERPRETER, program)?.output {
            Ok(output) if TOO_LARGE.iter().any(|message| output.contains(message)) => {
                return Ok(Verdict { is_too_large: true, ..verdict });
            }
            Ok(output) if !output.starts_with("'uncaught' ⟦SyntaxError") => output,
            Ok(description) | Err(description) => {
                return Ok(Verdict { finding: Some(Finding { mode: INTERPRETER, description }), ..verdict });
            }
        };
        for &mode in modes {
            let (run, expected) = match &mut self.node {
                _ if mode != NODE => (self.zipp.run(&format_flags(mode, seed), program)?, &expected),
                Some(node) if !program.starts_with(MODULE_MARKER) => {
                    (node.run("", program)?, &strip_error_messages(&expected))
                }
                _ => continue,
            };
            verdict.was_optimized |= run.optimized > 0;
            verdict.was_deoptimized |= run.deopts > 0 && !mode.contains("--deopt-stress");
            verdict.was_checked |= run.optimized > 0 && mode.contains("--jit-checked");
            if let Some(description) =
                run.output.map_or_else(Some, |output| describe_first_difference(expected, &output))
            {
                verdict.finding = Some(Finding { mode, description });
                break;
            }
        }
        Ok(verdict)
    }
}

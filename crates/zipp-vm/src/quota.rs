//! Limits on the work that a script may do: the instructions that it runs, and the source that it compiles.
//!
//! Instructions are counted where the interpreter would look for a hotter tier, so an engine without that limit
//! pays nothing for it. A call is charged for its whole function and an iteration for its whole loop, whichever
//! branches they take.

use crate::code::Code;
use crate::*;

/// A budget that has always run out.
pub(crate) const EXHAUSTED_BUDGET: i32 = -1;

impl Context {
    /// Resets the quotas of the script.
    pub fn reset_quotas(&mut self) {
        (self.instructions_run, self.eval_bytes) = (0, 0);
    }

    /// Counts instructions that `code` is about to run, and has it come back to count the next ones.
    #[cold]
    pub(crate) fn count_instructions(&mut self, code: Gc<Code>, count: usize) -> JsResult<()> {
        let Some(limit) = self.options.max_instructions else { return Ok(()) };
        code.budget.set(EXHAUSTED_BUDGET);
        self.instructions_run = self.instructions_run.saturating_add(count as u64);
        if self.instructions_run > limit { Err(self.terminate(Termination::InstructionLimit)) } else { Ok(()) }
    }

    /// Counts source that the script has made.
    pub(crate) fn count_eval(&mut self, bytes: usize) -> JsResult<()> {
        self.eval_bytes = self.eval_bytes.saturating_add(bytes as u64);
        match self.options.max_eval_bytes {
            Some(limit) if self.eval_bytes > limit => Err(self.terminate(Termination::EvalLimit)),
            _ => Ok(()),
        }
    }
}

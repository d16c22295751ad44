//! Counts of the times that execution has left its fast paths, by cause. `--stats` prints them.

use crate::Context;
use crate::cache::FeedbackSlotKind;
use hashbrown::HashMap;
use zipp_bytecode::Instr;

/// One cause of a call to the runtime.
#[derive(Clone, Copy)]
pub enum RuntimeCall {
    /// Compiled code has called this builtin generically.
    Builtin(&'static str),
    /// Compiled code has run this instruction's slow path.
    SlowPath(Instr),
    /// Compiled code has left an access to the runtime.
    Access(FeedbackSlotKind),
    /// An access in any tier has had no stub that applies.
    CacheMiss(FeedbackSlotKind),
}

impl RuntimeCall {
    fn format_cause(self) -> String {
        match self {
            RuntimeCall::Builtin(name) => format!("builtin {name}"),
            RuntimeCall::SlowPath(Instr::Runtime { op, .. }) => format!("slow path {op:?}"),
            RuntimeCall::SlowPath(Instr::Arith { op, .. }) => format!("slow path {op:?}"),
            RuntimeCall::SlowPath(Instr::Unary { op, .. }) => format!("slow path {op:?}"),
            RuntimeCall::SlowPath(instr) => format!("slow path {}", instr.get_name()),
            RuntimeCall::Access(kind) => format!("runtime access {kind:?}"),
            RuntimeCall::CacheMiss(kind) => format!("cache miss {kind:?}"),
        }
    }
}

#[derive(Default)]
pub(crate) struct RuntimeCallCounts(HashMap<String, u64>);

impl Context {
    /// Counts a call if [`crate::Options::count_runtime_calls`] is set.
    #[inline(always)]
    pub fn count_runtime_call(&mut self, describe: impl FnOnce() -> RuntimeCall) {
        if self.options.count_runtime_calls {
            self.record_runtime_call(describe());
        }
    }

    #[cold]
    fn record_runtime_call(&mut self, call: RuntimeCall) {
        *self.runtime_call_counts.0.entry(call.format_cause()).or_default() += 1;
    }

    /// Returns each cause with its count, the most frequent first.
    pub fn list_runtime_calls(&self) -> Vec<(&str, u64)> {
        let mut counts: Vec<_> = self.runtime_call_counts.0.iter().map(|(cause, &count)| (&cause[..], count)).collect();
        counts.sort_unstable_by_key(|&(cause, count)| (std::cmp::Reverse(count), cause));
        counts
    }
}

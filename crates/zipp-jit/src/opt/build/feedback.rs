//! Reads the current instruction's type feedback and deopt history, and registers watchpoints.

use super::*;
use crate::deopt_history::DeoptHistory;
use zipp_vm::cache::FeedbackSlot;
use zipp_vm::watchpoint::Watchpoint;

/// A speculation is dropped once it has failed this often. The first failure usually improves the feedback.
const MAX_SPECULATION_FAILURES: u32 = 2;
/// An instruction that has deoptimized this often, for any reasons, is compiled without speculation.
const MAX_INSTRUCTION_FAILURES: u32 = 4;
/// A function that has been invalidated this often has its unreached code compiled too.
const MAX_INVALIDATIONS_WITH_PRUNING: u32 = 5;
/// How many of the latest dependencies are searched for a duplicate.
const RECENT_DEPENDENCY_COUNT: usize = 32;

impl Builder<'_> {
    /// Returns the bits of [`zipp_vm::code::type_feedback`] that the current instruction has recorded.
    pub(super) fn get_type_feedback(&self) -> u8 {
        self.get_frame().code.get_linked().type_feedback[self.get_frame().pc as usize].get()
    }

    /// Returns the deopts that have happened at the current instruction.
    pub(super) fn get_deopt_history(&self) -> DeoptHistory {
        let frame = self.get_frame();
        if self.is_specialized() { DeoptHistory::default() } else { frame.tiering.get_deopt_history(frame.pc) }
    }

    /// Whether the current function is a self-hosted builtin that is specialized for its call site. A builtin's own
    /// feedback mixes all of its callers', so it speculates afresh, and the first deopt is recorded at the call.
    pub(super) fn is_specialized(&self) -> bool {
        let [.., caller, callee] = &self.frames[..] else { return false };
        callee.code.is_self_hosted() && caller.tiering.get_deopt_history(caller.pc).is_empty()
    }

    pub(super) fn get_failure_count(&self) -> u32 {
        self.get_deopt_history().count_failures()
    }

    pub(super) fn has_failed(&self, reason: DeoptReason) -> bool {
        self.get_deopt_history().has_failed(reason)
    }

    /// Whether the current instruction may emit guards that deoptimize for one of `reasons`.
    pub(super) fn may_speculate_on(&self, reasons: &[DeoptReason]) -> bool {
        let history = self.get_deopt_history();
        history.count_reasons(reasons) < MAX_SPECULATION_FAILURES && self.may_speculate()
    }

    pub(super) fn may_speculate(&self) -> bool {
        self.get_failure_count() < MAX_INSTRUCTION_FAILURES
    }

    /// For an instruction that has never run: ends the path with a deopt and returns true, unless such deopts have
    /// already happened here or too often in this function.
    pub(super) fn prune_unreached_path(&mut self) -> bool {
        let prunes = !self.cx.options.jit_eager
            && self.get_deopt_history().is_empty()
            && self.frames[0].tiering.invalidations.get() < MAX_INVALIDATIONS_WITH_PRUNING;
        if prunes {
            self.emit_deopt();
        }
        prunes
    }

    /// Calls `build` with the feedback slot at `index` of the current function.
    pub(super) fn with_feedback_slot<T>(&mut self, index: u32, build: impl FnOnce(&mut Self, &FeedbackSlot) -> T) -> T {
        let code = self.get_frame().code;
        build(self, &code.get_linked().feedback_slots[index as usize])
    }

    /// Keeps `value` alive for as long as the compiled code.
    pub(super) fn add_root(&mut self, value: Value) {
        if value.as_cell().is_some() {
            self.job.roots.borrow_mut().push(value);
        }
    }

    /// Has the code invalidated when `watchpoint` next fires.
    pub(super) fn depend_on(&mut self, watchpoint: Gc<Watchpoint>) {
        let mut dependencies = self.job.dependencies.borrow_mut();
        if dependencies.iter().rev().take(RECENT_DEPENDENCY_COUNT).all(|&(known, _)| known != watchpoint) {
            dependencies.push((watchpoint, watchpoint.get_version()));
            self.job.roots.borrow_mut().push(watchpoint.into());
        }
    }

    /// Depends on `protector` and returns true, unless it has ever fired.
    pub(super) fn try_depend_on(&mut self, protector: Gc<Watchpoint>) -> bool {
        if protector.is_valid() {
            self.depend_on(protector);
        }
        protector.is_valid()
    }

    /// Records a line for `--explain`, at the innermost instruction that is not in a self-hosted builtin. A line
    /// about an `allocation` is shown only if that is removed.
    pub(super) fn record_note(&self, allocation: Option<NodeId>, format_text: impl FnOnce(&Self) -> String) {
        if self.cx.options.explain {
            let frame = self.frames.iter().rfind(|frame| !frame.code.is_self_hosted()).unwrap_or(self.get_frame());
            let note = crate::explain::Note::new(frame.code, frame.pc, format_text(self));
            self.job.notes.borrow_mut().push((allocation, note));
        }
    }

    /// Records for `--explain` that the current instruction is compiled as a call to the runtime.
    pub(super) fn record_generic_lowering(&self, cause: &str) {
        self.record_note(None, |b| {
            let cause =
                if b.get_failure_count() >= MAX_SPECULATION_FAILURES { "speculation has failed" } else { cause };
            let frame = b.get_frame();
            format!("generic {}: {cause}", crate::explain::describe_instruction(frame.code, frame.pc))
        });
    }
}

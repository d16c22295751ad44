//! The inlining policy and its budget. Sizes are in bytecode instructions.

use super::*;
use zipp_vm::cache::FeedbackSlot;

/// A function of at most this size is no larger than the code that calls it.
const SMALL_FUNCTION_SIZE: usize = 24;
const MAX_FUNCTION_SIZE: usize = 220;
const MAX_RECURSIVE_FUNCTION_SIZE: usize = 48;
const MAX_TOTAL_SIZE: usize = 900;
/// Small functions and self-hosted builtins may exceed the ordinary budget, up to this.
const MAX_EXTENDED_TOTAL_SIZE: usize = 2 * MAX_TOTAL_SIZE;
/// The outermost function's own size counts against the budget, divided by this.
const OWN_SIZE_DIVISOR: usize = 4;
const MAX_DEPTH: usize = 7;
pub const MAX_INLINED_ARGUMENTS: usize = 16;
/// A function with a loop and more calls than this gains little from its caller, and more from a budget of its own.
const MAX_CALLS_BESIDE_LOOP: usize = 3;
/// A call site is cold if the function's hottest site has run this many times as often.
const COLD_SITE_RATIO: u32 = 40;
const COLD_SITE_RATIO_FOR_SMALL_FUNCTIONS: u32 = 8 * COLD_SITE_RATIO;

#[derive(Clone, Copy, Default)]
pub struct Inliner {
    total_size: usize,
}

pub fn count_calls(instructions: &[Instr]) -> usize {
    instructions.iter().filter(|instr| matches!(instr, Instr::Call { .. } | Instr::Construct { .. })).count()
}

fn needs_own_budget(instructions: &[Instr]) -> bool {
    instructions.iter().any(|instr| matches!(instr, Instr::Loop { .. }))
        && count_calls(instructions) > MAX_CALLS_BESIDE_LOOP
}

impl Builder<'_> {
    fn can_inline(&self, code: Gc<Code>, size: usize) -> bool {
        let max_activations = if size <= MAX_RECURSIVE_FUNCTION_SIZE || code.is_self_hosted() { 2 } else { 1 };
        let has_feedback = code.interpreted_calls.get() > 1 || code.has_machine_code.get();
        code.realm == self.cx.realm
            && !code.shared.info.signature.is_resumable()
            && self.frames.len() <= MAX_DEPTH
            && self.frames.iter().filter(|frame| frame.code == code).count() < max_activations
            && self.cx.has_stack_space()
            && (has_feedback || self.cx.options.jit_eager)
    }

    pub(super) fn should_inline(&self, code: Gc<Code>, arguments: &[NodeId], site: Option<&FeedbackSlot>) -> bool {
        let Some(linked) = code.try_get_linked() else { return false };
        let instructions = &linked.bytecode.instructions;
        let size = instructions.len();
        let total_size = self.inliner.total_size;
        let is_warm = |ratio: u32| {
            site.is_none_or(|site| site.kinds_or_call_count.get() >= self.get_frame().max_call_count / ratio)
        };
        // A callback can be inlined in turn, and an allocation can be removed.
        let enables_optimization = |&argument: &NodeId| {
            self.graph.is_allocation(argument) || self.as_constant(argument).is_some_and(Value::is_callable)
        };
        if arguments.len() > MAX_INLINED_ARGUMENTS || size > MAX_FUNCTION_SIZE || !self.can_inline(code, size) {
            false
        } else if size <= SMALL_FUNCTION_SIZE && self.frames.iter().all(|frame| frame.code != code) {
            total_size < MAX_EXTENDED_TOTAL_SIZE && is_warm(COLD_SITE_RATIO_FOR_SMALL_FUNCTIONS)
        } else if code.is_self_hosted() || self.get_frame().code.is_self_hosted() {
            // Only a builtin's caller knows which callback it calls.
            total_size < MAX_EXTENDED_TOTAL_SIZE
        } else if needs_own_budget(instructions) && !arguments.iter().any(enables_optimization) {
            false
        } else {
            let own_size = self.frames[0].get_instructions().len();
            total_size + size + own_size / OWN_SIZE_DIVISOR <= MAX_TOTAL_SIZE && is_warm(COLD_SITE_RATIO)
        }
    }

    /// Builds the body of `code` in place of a call, and returns its result.
    pub(super) fn inline_call(&mut self, code: Gc<Code>, header: CallHeader, arguments: Arguments) -> NodeId {
        self.inliner.total_size += code.get_linked().bytecode.instructions.len();
        self.job.inlined_calls.update(|count| count + 1);
        self.record_note(None, |_| format!("inlined {}", crate::explain::get_function_name(code)));
        let caller_state = self.state;
        let parent = self.add_call_state();
        self.push_frame(code, Some(parent), arguments);
        self.bind_call(header);
        if self.block.is_some() {
            self.build_frame();
        }
        let returns = self.frames.pop().expect("the callee's frame was pushed").returns;
        self.state = caller_state;
        self.join_paths(returns, NO_NODE)
    }
}

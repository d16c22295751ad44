//! Loop headers, and loop peeling.
//!
//! A back edge to a head that has no header yet is an ordinary jump, after which the loop is built again. That one rule
//! peels a first iteration, and also keeps the graph reducible when an OSR entry is inside an outer loop.
//!
//! The guards of a peeled iteration dominate the loop, so GVN removes their invariant copies from it. Unlike hoisting,
//! that runs no guard that the program would not have reached.

use super::inlining::Inliner;
use super::*;
use std::ops::Range;
use zipp_bytecode::RuntimeOp;

/// The most bytecode instructions and calls in a loop that is peeled.
const MAX_PEELED_SIZE: usize = 48;
const MAX_PEELED_CALLS: usize = 1;
/// The size limit for a loop whose hoisted guards have failed, which has no other way to lose its invariant ones.
const MAX_PEELED_SIZE_AFTER_DEOPT: usize = 200;
/// No loop is peeled in a graph that has more nodes than this.
const MAX_GRAPH_SIZE_FOR_PEELING: usize = 4000;

pub struct OpenLoop {
    header: BlockId,
    /// The register of each of the header's phis.
    registers: Vec<Reg>,
}

/// A loop whose first iteration is being built.
pub struct PeeledLoop {
    body: Range<u32>,
    /// The inlining budget before that iteration. The loop itself must be able to inline as much.
    inliner: Inliner,
}

/// Returns the pc of the jump that precedes the loop at `head`. Speculation in the preheader deoptimizes to it.
pub fn get_entry_pc(head: u32) -> u32 {
    head - 1
}

/// Returns an operand of `instr` that always holds one of the engine's own cells, and its type.
fn find_typed_operand(instr: Instr) -> Option<(Reg, Type)> {
    match instr {
        Instr::GetScoped { scope, .. } | Instr::SetScoped { scope, .. } => Some((scope, Type::SCOPE)),
        Instr::Runtime { op: RuntimeOp::ForInKey, a, .. } => Some((a, Type::ENUMERATOR)),
        _ => None,
    }
}

impl Builder<'_> {
    /// Starts the loop from the current pc to `back_edge`, or its peeled iteration.
    pub(super) fn enter_loop(&mut self, back_edge: u32) {
        let body = self.get_frame().pc..back_edge;
        if let Some(peeled) = self.get_frame_mut().peeled_loop.take_if(|peeled| peeled.body == body) {
            self.inliner = peeled.inliner;
        } else if self.should_peel(&body) {
            self.get_frame_mut().peeled_loop = Some(PeeledLoop { body, inliner: self.inliner });
            return;
        }
        self.open_loop(body);
    }

    fn should_peel(&self, body: &Range<u32>) -> bool {
        let frame = self.get_frame();
        let instructions = &frame.get_instructions()[body.start as usize..body.end as usize];
        let is_worthwhile = if frame.tiering.get_deopt_history(get_entry_pc(body.start)).is_empty() {
            instructions.len() <= MAX_PEELED_SIZE && inlining::count_calls(instructions) <= MAX_PEELED_CALLS
        } else {
            instructions.len() <= MAX_PEELED_SIZE_AFTER_DEOPT
        };
        // A resumed call enters a loop in its middle, so one iteration's guards do not dominate the next.
        let prevents_peeling = |instr: &Instr| matches!(instr, Instr::Loop { .. } | Instr::SaveRegisters { .. });
        let is_peeling =
            |frame: &Frame| frame.peeled_loop.as_ref().is_some_and(|peeled| peeled.body.contains(&frame.pc));
        is_worthwhile
            && self.graph.nodes.len() <= MAX_GRAPH_SIZE_FOR_PEELING
            && !instructions.iter().any(prevents_peeling)
            && !self.frames.iter().any(is_peeling)
    }

    fn open_loop(&mut self, body: Range<u32>) {
        let code = self.get_frame().code;
        let instructions = &code.get_linked().bytecode.instructions[body.start as usize..body.end as usize];
        let mut is_assigned = vec![false; self.get_frame().registers.len()];
        for instr in instructions {
            instr.for_each_def(|register| is_assigned[register.index()] = true);
        }
        // A register that the loop never assigns has on entry the type that its uses need. Declaring that here lets
        // those uses be hoisted. A loop that suspends assigns every register, when it restores them.
        for (register, ty) in instructions.iter().filter_map(|&instr| find_typed_operand(instr)) {
            if !is_assigned[register.index()] {
                let declared = self.declare_type(self.get_register(register), ty);
                self.set_register(register, declared);
            }
        }

        self.get_frame_mut().pc = get_entry_pc(body.start);
        self.state = None;
        let entry = LoopEntry { state: self.get_state(), history: self.get_deopt_history() };
        self.get_frame_mut().pc = body.start;
        let header = self.add_block();
        self.emit_terminator(Op::Jump, &[], &[header]);
        self.block = Some(header);
        self.graph.get_block_mut(header).loop_entry = Some(entry);
        self.forget_unstable_shapes();

        let live_registers = self.get_frame().analysis.liveness.get_live_in(body.start);
        let registers: Vec<Reg> = live_registers.iter().filter(|register| is_assigned[register.index()]).collect();
        for &register in &registers {
            let phi = self.add_phi(header, &[self.get_register(register)], Type::ANY);
            self.set_register(register, phi);
        }
        self.get_frame_mut().open_loops.insert(body.start, OpenLoop { header, registers });
    }

    pub(super) fn build_back_edge(&mut self, head: u32) {
        let Some(OpenLoop { header, registers }) = self.get_frame_mut().open_loops.remove(&head) else {
            return self.emit_jump(head);
        };
        for (index, register) in registers.into_iter().enumerate() {
            let phi = self.graph.get_block(header).phis[index];
            let value = self.get_register(register);
            self.graph[phi].inputs.push(value);
        }
        self.emit_terminator(Op::Loop, &[], &[header]);
    }
}

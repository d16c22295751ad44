//! Builds the graph by abstract interpretation of bytecode, in one forward pass with inlining.
//!
//! [`frame`] holds the abstract frame state, [`nodes`] and [`control`] emit nodes and blocks, [`feedback`] reads type
//! feedback and deopt history, and [`inlining`] decides what to inline. The other modules lower one kind of operation.
//!
//! Invariant: within one instruction, every deopt precedes every side effect, so that the interpreter can run the
//! instruction again.
//! Invariant: guarding a value does not change the register that holds it. Each instruction emits the guards that it
//! needs and uses their results, and GVN replaces the redundant ones with their proofs.

mod allocation;
mod arithmetic;
mod builtin;
mod call;
mod comparison;
mod control;
mod element;
mod feedback;
mod for_in;
mod frame;
mod inlining;
mod instruction;
mod iteration;
mod loops;
mod math;
mod nodes;
mod property;
mod reflection;
mod shapes;
mod string;
mod threading;
mod transpiler;
mod typed;
mod typed_call;

use super::Job;
use super::ir::*;
use crate::compiled::TieringState;
use crate::deopt_history::DeoptReason;
use control::{Edge, Join};
use frame::{Arguments, CallHeader, Frame};
use hashbrown::HashMap;
use shapes::KnownShapes;
use smallvec::SmallVec;
use zipp_bytecode::{Instr, Reg};
use zipp_vm::code::Code;
use zipp_vm::exec::frame::{Frame as VmFrame, FramePointer};
use zipp_vm::function::Closure;
use zipp_vm::{Context, Gc, Value};

struct Builder<'b> {
    cx: &'b mut Context,
    job: &'b Job,
    graph: Graph,
    /// The block being built, or `None` in unreachable code.
    block: Option<BlockId>,
    /// Blocks in the order in which they were finished, which becomes their final order.
    finished_blocks: Vec<BlockId>,
    /// The outermost function, and then those being inlined.
    frames: Vec<Frame>,
    /// The frame state for a deopt at the current instruction, once a node has needed one.
    state: Option<StateId>,
    /// The latest merge of paths within the current instruction.
    last_join: Option<Join>,
    inliner: inlining::Inliner,
    alias_classes: alias::AliasClasses,
    known_shapes: KnownShapes,
    /// Whether to rely on watchpoints for the stability of shapes, and for the types and constness of fields.
    trusts_layouts: bool,
    /// The source of each key that a `for…in` loop has produced.
    enumerated_keys: HashMap<NodeId, for_in::KeySource>,
    /// The code of each closure that a guard has refined.
    guarded_closures: HashMap<NodeId, Gc<Code>>,
    /// The root of the value that the latest chain of comparisons with string constants tests.
    switch_subject: Option<NodeId>,
}

/// After this many watchpoints have fired under a running function, its objects' layouts are taken to be unstable.
const MAX_FIRED_WATCHPOINTS: u32 = 2;
const INITIAL_NODE_CAPACITY: usize = 512;

/// Builds the graph of `job.code`, for entry at the loop that `osr_frame` is in, or else for a call.
pub fn build_graph(
    cx: &mut Context,
    job: &Job,
    closure: Option<Gc<Closure>>,
    osr_frame: Option<FramePointer>,
) -> Graph {
    let mut graph = Graph::default();
    graph.code = job.code.get_address();
    graph.undetectable_objects = cx.options.undetectable_objects;
    graph.is_checked = cx.options.jit_checked;
    graph.prints_passes = cx.options.print_ir_passes;
    if cx.options.print_ir || graph.prints_passes {
        let entry = osr_frame.map_or(String::new(), |frame| format!(" at loop {}", frame.pc));
        graph.print_as = Some(format!("{}{entry}", job.code.get_name()));
    }
    graph.nodes.reserve(INITIAL_NODE_CAPACITY);
    graph.blocks.push(Block::default());
    let mut builder = Builder {
        trusts_layouts: TieringState::get_or_create(cx, job.code).fired_watchpoint_count.get() < MAX_FIRED_WATCHPOINTS,
        cx,
        job,
        graph,
        block: Some(0),
        finished_blocks: Vec::new(),
        frames: Vec::new(),
        state: None,
        last_join: None,
        inliner: Default::default(),
        alias_classes: Default::default(),
        known_shapes: KnownShapes::new(),
        enumerated_keys: HashMap::new(),
        guarded_closures: HashMap::new(),
        switch_subject: None,
    };
    match osr_frame {
        None => builder.enter_function(),
        Some(frame) => builder.enter_at_loop(frame),
    }
    if let Some(closure) = closure {
        builder.specialize_for_closure(closure);
    }
    builder.build_frame();
    builder.finish_graph()
}

impl Builder<'_> {
    fn enter_function(&mut self) {
        let callee = self.emit_tagged(Op::Incoming(0), &[], Type::CLOSURE);
        let this = self.emit_tagged(Op::Incoming(1), &[], Type::VALUE);
        let address = self.emit_node(Op::Incoming(2), &[], Repr::Word, Type::WORD);
        let count = self.emit_int32(Op::Incoming(3), &[]);
        let new_target = self.emit_tagged(Op::Incoming(4), &[], Type::VALUE);
        self.push_frame(self.job.code, None, Arguments::Passed { address, count });
        self.bind_call(CallHeader { callee, this, new_target });
    }

    /// Loads the live registers from a baseline frame. They have no type, except that a register that holds a number
    /// in `sample` is guarded as one, and that the loop's preheader declares its scopes and enumerators.
    fn enter_at_loop(&mut self, sample: FramePointer) {
        let frame_address = self.emit_node(Op::Incoming(0), &[], Repr::Word, Type::WORD);
        let get_field = |offset| Field::new(OperandType::Word, offset, alias::IMMUTABLE);
        let address = self.emit_word_load(get_field(std::mem::offset_of!(VmFrame, argv)), frame_address);
        let count = self.emit_int32_load(get_field(std::mem::offset_of!(VmFrame, argc)), frame_address);
        self.push_frame(self.job.code, None, Arguments::Passed { address, count });
        self.get_frame_mut().pc = loops::get_entry_pc(sample.pc);
        let analysis = self.get_frame().analysis.clone();
        let live_registers = analysis.liveness.get_live_in(sample.pc);
        for register in live_registers.iter() {
            let value =
                self.emit_load(get_field(size_of::<VmFrame>() + 8 * register.index()), frame_address, Type::ANY);
            self.set_register(register, value);
        }
        // The guards below deoptimize with the registers as they were loaded.
        self.get_state();
        let history = self.get_deopt_history();
        for register in live_registers.iter() {
            let loaded = self.get_register(register);
            if sample.get(register).is_int() && !history.has_failed(DeoptReason::NotInt32) {
                let unboxed = self.convert_to_int32(loaded);
                self.set_register(register, unboxed);
            } else if sample.get(register).is_number() && history.count_failures() == 0 {
                let unboxed = self.convert_to_float64(loaded, false);
                self.set_register(register, unboxed);
            }
        }
    }

    /// While a function has only one closure, that closure and its scope are constants.
    fn specialize_for_closure(&mut self, closure: Gc<Closure>) {
        let code = self.job.code;
        let Some(watchpoint) = code.get_sole_closure(self.cx) else { return };
        self.depend_on(watchpoint);
        let callee = self.make_value(closure.into());
        self.set_register(Reg::CALLEE, callee);
        // An OSR entry is past the instruction that loads the scope.
        let mut instructions = code.get_linked().bytecode.instructions.iter();
        if self.job.entry.is_some()
            && let Some(&Instr::ClosureScope { dst, .. }) =
                instructions.find(|instr| matches!(instr, Instr::ClosureScope { .. }))
        {
            let scope = self.make_value(closure.scope);
            self.set_register(dst, scope);
        }
    }

    /// Renumbers the blocks in the order in which they were finished, and propagates coldness.
    fn finish_graph(self) -> Graph {
        let Builder { mut graph, finished_blocks, .. } = self;
        let mut new_ids = vec![0; graph.blocks.len()];
        for (&old_id, new_id) in finished_blocks.iter().zip(0..) {
            new_ids[old_id as usize] = new_id;
        }
        graph.blocks = finished_blocks.iter().map(|&old_id| std::mem::take(graph.get_block_mut(old_id))).collect();
        for block in &mut graph.blocks {
            for id in block.predecessors.iter_mut().chain(&mut block.successors) {
                *id = new_ids[*id as usize];
            }
        }
        for id in graph.get_block_ids().skip(1) {
            let mut forward_predecessors = graph.get_block(id).predecessors.iter().filter(|&&other| other < id);
            let is_cold = forward_predecessors.all(|&predecessor| graph.get_block(predecessor).is_cold);
            graph.get_block_mut(id).is_cold |= is_cold;
        }
        graph
    }
}

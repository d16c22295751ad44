//! Allocates registers, lays out the blocks, and emits machine code and exits.

mod assertions;
mod calls;
mod lower;
mod memory;
mod numbers;
mod operation;
mod saves;

use super::ir::*;
use crate::compiled::{CallSite, CodeOrigin};
use crate::emit::Emitter;
use crate::exit::{Exit, FrameLayout, Location};
use crate::layout::*;
use crate::runtime;
use lower::{Inst, Lowered};
use regalloc2::{self as ra, Allocation, InstOrEdit, RegClass};
use smallvec::SmallVec;
use zipp_asm::Width::W64;
use zipp_asm::abi::{FRAME, RESULT, STACK};
use zipp_asm::{Alu, Cond, FloatReg, Label, Mem, Reg, Src};

/// regalloc2's checker takes quadratic time, so it runs only on functions with fewer instructions than this.
const MAX_CHECKED_INSTRUCTIONS: usize = 300;

pub struct Output {
    pub bytes: Vec<u8>,
    pub calls: Vec<CallSite>,
    pub exits: Vec<Exit>,
    pub frames: Vec<FrameLayout>,
    /// The allocations that escape analysis removed. Only `--explain` uses this and `unboxed_phi_count`.
    pub virtual_objects: Vec<NodeId>,
    pub unboxed_phi_count: usize,
}

/// The locations of one node's result, inputs and temporaries.
#[derive(Default)]
struct Operands {
    result: u8,
    /// A floating-point register appears as the general one with its number.
    inputs: SmallVec<Src, 5>,
    temps: SmallVec<u8, 3>,
    exit: Option<(u32, Label)>,
}

impl Operands {
    fn get_dst(&self) -> Reg {
        Reg(self.result)
    }

    fn get_float_dst(&self) -> FloatReg {
        FloatReg(self.result)
    }

    fn get_reg(&self, index: usize) -> Reg {
        if let Src::Reg(reg) = self.inputs[index] { reg } else { unreachable!("the input has a register") }
    }

    fn get_float(&self, index: usize) -> FloatReg {
        FloatReg(self.get_reg(index).0)
    }

    fn get_temp(&self) -> Reg {
        Reg(self.temps[0])
    }

    fn get_exit(&self) -> Label {
        self.exit.expect("the node has a state").1
    }
}

struct Backend<'g> {
    graph: &'g Graph,
    e: Emitter,
    labels: Vec<Label>,
    /// The label of the block that is emitted next.
    next: Option<Label>,
    is_poll_last: bool,
    /// The label of the code that returns the value in the result register.
    epilogue: Label,
    exits: Vec<(Exit, Label)>,
    calls: Vec<CallSite>,
}

fn get_spill_offset(slot: ra::SpillSlot) -> i32 {
    -8 * (slot.index() as i32 + 1)
}

fn convert_to_src(allocation: Allocation) -> Src {
    allocation
        .as_stack()
        .map_or_else(|| Reg(allocation.index() as u8 & 63).into(), |slot| FRAME.at(get_spill_offset(slot)).into())
}

pub fn compile(graph: &mut Graph, max_operands: usize) -> Option<Output> {
    let lowered = Lowered::new(graph, max_operands)?;
    let machine = lower::describe_machine();
    let options =
        ra::RegallocOptions { verbose_log: false, validate_ssa: cfg!(debug_assertions), algorithm: ra::Algorithm::Ion };
    let allocated =
        ra::run(&lowered, &machine, &options).inspect_err(|error| debug_assert!(false, "{error:?}\n{graph}")).ok()?;
    if (cfg!(debug_assertions) || graph.is_checked) && lowered.insts.len() < MAX_CHECKED_INSTRUCTIONS {
        let mut checker = ra::checker::Checker::new(&lowered, &machine);
        checker.prepare(&allocated);
        checker.run().expect("the allocation is sound");
    }

    let mut e = Emitter::new(graph.undetectable_objects);
    e.compares_prefixes = true;
    e.has_live_floats = graph
        .blocks
        .iter()
        .flat_map(|block| block.phis.iter().chain(&block.nodes))
        .flat_map(|id| graph[*id].inputs.iter().chain([id]))
        .any(|&id| graph[id].repr == Repr::Float64);
    let mut labels: Vec<Label> = graph.blocks.iter().map(|_| e.label()).collect();
    let epilogue = e.label();
    let contents = |block: usize| allocated.block_insts_and_edits(&lowered, ra::Block::new(block));
    let ends_with = |block: usize, op| graph.blocks[block].nodes.last().is_some_and(|&last| graph[last].op == op);
    // A block that only jumps on is not emitted.
    let is_skipped = |block: usize| block > 0 && ends_with(block, Op::Jump) && contents(block).count() == 2;
    for block in (0..labels.len()).rev().filter(|&block| is_skipped(block)) {
        labels[block] = labels[graph.blocks[block].successors[0] as usize];
    }
    let mut order: Vec<usize> = (0..labels.len()).filter(|&block| !is_skipped(block)).collect();
    order[1..].sort_by_key(|&block| graph.blocks[block].is_cold || ends_with(block, Op::Deopt));

    let mut b =
        Backend { graph, e, labels, next: None, is_poll_last: false, epilogue, exits: Vec::new(), calls: Vec::new() };
    let (saved, slots) = saves::find_saved_registers(&lowered, &allocated);
    let overflow = b.emit_prologue((8 * (slots + lowered.max_arguments)).next_multiple_of(16));
    for (position, &block) in order.iter().enumerate() {
        if graph.blocks[block].loop_entry.is_some() {
            b.e.align_loop();
        }
        b.e.bind(b.labels[block]);
        b.next = order.get(position + 1).map(|&next| b.labels[next]);
        // If no move comes between a loop's poll and its jump, the poll can be the jump.
        b.is_poll_last = ends_with(block, Op::Loop)
            && matches!(contents(block).collect::<Vec<_>>()[..], [.., InstOrEdit::Inst(poll), InstOrEdit::Inst(_)] if matches!(lowered.insts[poll.index()], Inst::Node(_)));
        for item in contents(block) {
            match item {
                InstOrEdit::Edit(&ra::Edit::Move { from, to }) => b.emit_move(from, to),
                InstOrEdit::Inst(inst) if let Some(saved) = saved.get(&inst) => b.emit_saving_call(
                    &graph.blocks[block],
                    lowered.insts[inst.index()],
                    allocated.inst_allocs(inst),
                    saved,
                ),
                InstOrEdit::Inst(inst) => {
                    b.emit_instruction(&graph.blocks[block], lowered.insts[inst.index()], allocated.inst_allocs(inst))
                }
            }
        }
    }
    let (bytes, calls, exits) = b.finish(overflow);
    let virtual_objects =
        graph.nodes.iter().zip(0..).filter(|(node, _)| node.op == Op::VirtualObject).map(|(_, id)| id).collect();
    let unboxed_phi_count =
        graph.blocks.iter().flat_map(|block| &block.phis).filter(|&&phi| graph[phi].repr != Repr::Tagged).count();
    Some(Output { bytes, calls, exits, virtual_objects, unboxed_phi_count, frames: std::mem::take(&mut graph.frames) })
}

impl Backend<'_> {
    fn emit_prologue(&mut self, frame_size: usize) -> Label {
        let overflow = self.e.label();
        self.e.enter_frame();
        self.e.alu(Alu::Add, W64, RESULT, STACK, -(frame_size as i32));
        self.e.branch(Cond::Below, W64, RESULT, get_stack_limit(), overflow);
        self.e.mov(STACK, RESULT);
        overflow
    }

    fn finish(mut self, overflow: Label) -> (Vec<u8>, Vec<CallSite>, Vec<Exit>) {
        self.e.flush();
        self.e.bind(overflow);
        self.e.mov(OPERANDS[0], self.graph.code);
        self.e.mov(RESULT, runtime::handle_interrupt as *const () as usize);
        self.e.call(Stub::Runtime.get_slot());
        self.e.bind(self.epilogue);
        self.e.leave_frame();
        self.e.ret();
        // The return address of its call identifies an exit. Its start identifies a frame that will return to it.
        let ordinary_calls = self.calls.len();
        let mut starts = Vec::new();
        for ((_, label), exit) in self.exits.iter().zip(0..) {
            self.e.bind(*label);
            starts.push(self.e.offset());
            self.e.call(Stub::Deopt.get_slot());
            self.calls.extend([starts[exit as usize], self.e.offset()].map(|offset| CallSite {
                offset,
                origin: CodeOrigin::Exit(exit),
                lazy_exit: None,
            }));
            self.e.trap();
        }
        for call in self.calls[..ordinary_calls].iter_mut() {
            call.lazy_exit = call.lazy_exit.map(|exit| starts[exit as usize]);
        }
        (self.e.finish(), self.calls, self.exits.into_iter().map(|exit| exit.0).collect())
    }

    fn emit_move(&mut self, from: Allocation, to: Allocation) {
        let is_float = [from, to].iter().any(|side| side.as_reg().is_some_and(|reg| reg.class() == RegClass::Float));
        match (convert_to_src(to), convert_to_src(from), is_float) {
            (Src::Reg(to), Src::Reg(from), true) => self.e.float_mov(FloatReg(to.0), FloatReg(from.0)),
            (Src::Reg(to), Src::Mem(from), true) => self.e.float_load(W64, FloatReg(to.0), from),
            (Src::Mem(to), Src::Reg(from), true) => self.e.float_store(W64, to, FloatReg(from.0)),
            (Src::Reg(to), from, _) => self.e.mov(to, from),
            (Src::Mem(to), from, _) => self.e.store(W64, to, from),
            (Src::Imm(_), ..) => unreachable!("an allocation is a register or a slot"),
        }
    }

    fn get_immediate(&self, node: NodeId) -> Option<Src> {
        self.graph
            .as_bits(node)
            .map(|bits| if self.graph[node].repr == Repr::Int32 { (bits as u32).into() } else { bits.into() })
    }

    fn emit_jump(&mut self, target: Label) {
        if self.next != Some(target) {
            self.e.jump(target);
        }
    }

    fn get_successor_label(&self, block: &Block, index: usize) -> Label {
        self.labels[block.successors[index] as usize]
    }

    fn get_argument_slot(position: u32) -> Mem {
        STACK.at(8 * position)
    }

    /// Emits a call that saves and restores the registers in `saved`. `allocations[0]` is the location of its result.
    fn emit_saving_call(&mut self, block: &Block, inst: Inst, allocations: &[Allocation], saved: &saves::Saved) {
        let locations: Vec<Allocation> = allocations.iter().map(|&allocation| saved.get_location(allocation)).collect();
        for reg in saved.iterate_saved() {
            self.emit_move(reg, saved.get_location(reg));
        }
        self.emit_instruction(block, inst, &locations);
        let is_float = allocations[0].as_reg().is_some_and(|reg| reg.class() == RegClass::Float);
        let result = if is_float {
            lower::make_float_preg(zipp_asm::abi::FLOAT_ARGS[0])
        } else {
            lower::make_general_preg(RESULT)
        };
        self.emit_move(Allocation::reg(result), allocations[0]);
        for reg in saved.iterate_restored() {
            self.emit_move(saved.get_location(reg), reg);
        }
    }

    fn emit_instruction(&mut self, block: &Block, inst: Inst, allocations: &[Allocation]) {
        let number = |allocation: &Allocation| allocation.as_reg().map_or(0, |reg| reg.hw_enc() as u8);
        match inst {
            Inst::Entry => {}
            Inst::Jump if self.is_poll_last => {}
            Inst::Jump => self.emit_jump(self.get_successor_label(block, 0)),
            Inst::Constant(node) => match (self.get_immediate(node), self.graph[node].repr) {
                (Some(bits), Repr::Float64) => self.e.float_from_bits(FloatReg(number(&allocations[0])), bits),
                (Some(bits), _) => self.e.mov(Reg(number(&allocations[0])), bits),
                (None, _) => unreachable!("the node is a constant"),
            },
            Inst::Argument(position, node) => {
                let value = self.get_immediate(node).unwrap_or_else(|| convert_to_src(allocations[0]));
                self.e.store(W64, Backend::get_argument_slot(position), value);
            }
            Inst::Node(id) => {
                let graph = self.graph;
                let node = &self.graph[id];
                let mut rest = allocations.iter();
                let mut operands = Operands::default();
                let mut take = || *rest.next().expect("lowering gave it this operand");
                operands.result = if lower::defines_register(node) { number(&take()) } else { 0 };
                for index in 0..lower::count_register_inputs(node) {
                    operands.inputs.push(
                        self.get_immediate(node.inputs[index])
                            .filter(|_| lower::is_immediate(graph, node, index))
                            .unwrap_or_else(|| convert_to_src(take())),
                    );
                }
                let temporaries = lower::count_temporaries(graph, node);
                operands.temps.extend((0..temporaries.general + temporaries.float).map(|_| number(&take())));
                if let Some(frame) = node.state {
                    let locate = |allocation: Allocation| {
                        allocation.as_stack().map_or(Location::Register(number(&allocation)), |slot| {
                            Location::Stack(get_spill_offset(slot))
                        })
                    };
                    let values = graph.iterate_deopt_values(node).map(|value| {
                        let virtual_object = node
                            .materializations
                            .iter()
                            .position(|object| object.allocation == value)
                            .map(|index| Location::VirtualObject(index as u32));
                        (
                            virtual_object
                                .or(graph.as_bits(value).map(Location::Constant))
                                .unwrap_or_else(|| locate(take())),
                            graph[value].repr,
                        )
                    });
                    let objects =
                        node.materializations.iter().map(|object| (object.header, object.words.len())).collect();
                    let label = self.e.label();
                    operands.exit = Some((self.exits.len() as u32, label));
                    self.exits.push((
                        Exit {
                            kind: graph.get_exit_kind(node),
                            frame,
                            values: values.collect(),
                            objects,
                            is_reported: false.into(),
                        },
                        label,
                    ));
                }
                self.emit_operation(block, node, &operands);
            }
        }
    }
}

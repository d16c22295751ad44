//! The graph as the register allocator sees it.
//!
//! A node's operands are, in order: its result, the inputs that need a register, its temporaries, and
//! the values of its frame state that are not constants. A constant is loaded anew for each use. A refinement shares
//! the virtual register of its root, and defines none.

use crate::layout::OPERANDS;
use crate::opt::ir::*;
use regalloc2 as ra;
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, RegClass, VReg};
use zipp_asm::{FloatReg, Reg, abi};

/// The largest constant index that is folded into a displacement.
pub const MAX_IMMEDIATE_INDEX: u64 = (1 << 24) - 1;

#[derive(Clone, Copy)]
pub enum Inst {
    /// Defines the incoming registers.
    Entry,
    Constant(NodeId),
    /// Stores a call's argument at this position; its one operand is left out if it is a constant.
    Argument(u32, NodeId),
    Node(NodeId),
    Jump,
}

#[derive(Default)]
pub struct Lowered {
    pub insts: Vec<Inst>,
    operands: Vec<Operand>,
    operand_ends: Vec<u32>,
    clobbers: Vec<PRegSet>,
    blocks: Vec<LoweredBlock>,
    /// For each instruction: whether it ends a block, and if so whether it has successors.
    ends: Vec<Option<bool>>,
    vregs: usize,
    pub max_arguments: usize,
    pub saving_calls: hashbrown::HashSet<ra::Inst>,
}

struct LoweredBlock {
    range: ra::InstRange,
    predecessors: Vec<ra::Block>,
    successors: Vec<ra::Block>,
    params: Vec<VReg>,
    passed: Vec<VReg>,
    is_cold: bool,
}

pub fn make_general_preg(reg: Reg) -> PReg {
    PReg::new(reg.0.into(), RegClass::Int)
}

pub fn make_float_preg(reg: FloatReg) -> PReg {
    PReg::new(reg.0.into(), RegClass::Float)
}

fn collect_float_pregs() -> PRegSet {
    (0..abi::FLOAT_COUNT).map(|number| make_float_preg(FloatReg(number))).collect()
}

pub fn describe_machine() -> ra::MachineEnv {
    let preferred_regs_by_class =
        [abi::general().map(make_general_preg).collect(), collect_float_pregs(), PRegSet::empty()];
    ra::MachineEnv {
        preferred_regs_by_class,
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

fn make_vreg(graph: &Graph, number: usize, node: NodeId) -> VReg {
    VReg::new(number, if graph[node].repr == Repr::Float64 { RegClass::Float } else { RegClass::Int })
}

/// Returns the virtual register that holds the value of `node`.
fn get_vreg(graph: &Graph, node: NodeId) -> VReg {
    make_vreg(graph, graph.get_root(node) as usize, node)
}

/// Whether the first operand of `node` is its result.
pub fn defines_register(node: &Node) -> bool {
    node.repr != Repr::None && !node.op.get_effects().refines
}

/// Whether the input at `index` of `node` is a constant that its code takes as an immediate.
pub fn is_immediate(graph: &Graph, node: &Node, index: usize) -> bool {
    let input = node.inputs[index];
    let Some(bits) = graph.as_bits(input).filter(|_| graph[input].repr != Repr::Float64) else { return false };
    match node.op {
        Op::Int(_) | Op::CheckedInt(_) | Op::TruncatedDivide { .. } | Op::Store { .. } | Op::LoadMegamorphic { .. } => {
            index == 1
        }
        Op::Argument => index >= 2,
        // An address can encode a constant base or a constant index, and not both.
        Op::LoadTypedElement(_) | Op::StoreTypedElement(_) if index == 0 => graph.as_bits(node.inputs[1]).is_none(),
        Op::LoadElement | Op::StoreElement | Op::LoadTypedElement(_) | Op::StoreTypedElement(_) => {
            index == 2 || (index == 1 && bits <= MAX_IMMEDIATE_INDEX)
        }
        Op::Allocate { .. } | Op::Call { .. } | Op::CallTyped { .. } | Op::Return => true,
        op => {
            index == 1 && op.get_test().is_some_and(|test| !matches!(test, Test::StrictEqual | Test::EqualsAtom { .. }))
        }
    }
}

fn may_be_in_memory(op: Op, index: usize) -> bool {
    use zipp_bytecode::ArithOp::{Add, Sub};
    match op {
        Op::Int(_) | Op::CheckedInt(Add | Sub) => index == 1,
        Op::Allocate { .. } => true,
        _ => index == 1 && matches!(op.get_test(), Some(Test::Int(_) | Test::Identical)),
    }
}

/// Returns the register in which a C function takes each input of `node`. The first general one is the context's.
pub fn assign_argument_registers(graph: &Graph, node: &Node) -> impl Iterator<Item = PReg> {
    let mut general = OPERANDS.into_iter().map(make_general_preg);
    let mut float = abi::FLOAT_ARGS.into_iter().map(make_float_preg);
    node.inputs.iter().map(move |&input| {
        let next = if graph[input].repr == Repr::Float64 { float.next() } else { general.next() };
        next.expect("a typed function has few parameters")
    })
}

/// Counts the inputs of `node` that are operands of its own instruction. A call's arguments are stored before it.
pub fn count_register_inputs(node: &Node) -> usize {
    if let Op::Call { registers, .. } = node.op { registers.count_ones() as usize } else { node.inputs.len() }
}

/// How many registers of each class a node's code needs, beside its result and its inputs.
#[derive(Default)]
pub struct Temporaries {
    pub general: usize,
    pub float: usize,
}

pub fn count_temporaries(graph: &Graph, node: &Node) -> Temporaries {
    use zipp_bytecode::ArithOp::{Add, Shr, Sub};
    let get_subject = || &graph[node.inputs[0]];
    let general = match node.op {
        Op::ToInt32 | Op::Truncate { .. } => {
            let may_be_boxed_double = get_subject().repr == Repr::Tagged && get_subject().ty != Type::INT32;
            return Temporaries { general: 0, float: may_be_boxed_double.into() };
        }
        Op::Store { .. } | Op::StoreElement => needs_barrier(graph, node).into(),
        Op::LoadTypedElement(access) | Op::StoreTypedElement(access) => access.is_big_endian.into(),
        Op::CheckedInt(Add | Sub | Shr) => 0,
        Op::GrowPropertyStore(_) => 3,
        Op::CheckedInt(_)
        | Op::TruncatedDivide { .. }
        | Op::ExtendArray
        | Op::Concat
        | Op::LoadMegamorphic { .. }
        | Op::Allocate { .. }
        | Op::Switch(_) => 1,
        op => match op.get_test() {
            None
            | Some(
                Test::Int(_) | Test::Float(_) | Test::Identical | Test::Hole { .. } | Test::IS_EMPTY | Test::Kind(_),
            ) => 0,
            Some(Test::Cell) => get_subject().ty.contains(Type::EMPTY).into(),
            Some(Test::Shape { ids: [first, .., last], .. }) => (first != last).into(),
            Some(Test::ElementsKind { first, last }) => (first != last).into(),
            Some(
                Test::StrictEqual
                | Test::EqualsAtom { .. }
                | Test::Predicate(_)
                | Test::Attached { .. }
                | Test::HasType(_),
            ) => 1,
            Some(Test::Inherits) => 2,
        },
    };
    Temporaries { general, float: 0 }
}

/// Whether `store` needs a write barrier. Even a constant that compiled code embeds may still be young.
pub fn needs_barrier(graph: &Graph, store: &Node) -> bool {
    graph[store.inputs[store.inputs.len() - 1]].ty.intersects(Type::CELL)
}

impl Lowered {
    fn push_instruction(&mut self, inst: Inst, operands: &[Operand], clobbers: PRegSet) {
        self.insts.push(inst);
        self.operands.extend(operands);
        self.operand_ends.push(self.operands.len() as u32);
        self.clobbers.push(clobbers);
        self.ends.push(None);
    }

    fn allocate_vreg_number(&mut self) -> usize {
        self.vregs += 1;
        self.vregs - 1
    }

    fn lower_to_register(&mut self, graph: &Graph, node: NodeId) -> VReg {
        if graph.as_bits(node).is_none() {
            return get_vreg(graph, node);
        }
        let loaded = make_vreg(graph, self.allocate_vreg_number(), node);
        self.push_instruction(Inst::Constant(node), &[Operand::reg_def(loaded)], PRegSet::empty());
        loaded
    }

    fn lower_node(&mut self, graph: &Graph, block: &Block, id: NodeId, operands: &mut Vec<Operand>) {
        let node = &graph[id];
        if matches!(node.op, Op::Pi(_) | Op::Proof) {
            return;
        }
        let result = get_vreg(graph, id);
        let mut clobbers = PRegSet::empty();
        let mut fixed = Vec::<PReg>::new();
        let saves =
            block.saves_registers && matches!(node.op, Op::Call { .. } | Op::CallMath(_) | Op::CallTyped { .. });
        operands.clear();
        if let Op::Call { .. } = node.op {
            for (&argument, position) in node.inputs[count_register_inputs(node)..].iter().zip(0..) {
                let operand = graph
                    .as_bits(argument)
                    .is_none()
                    .then(|| Operand::reg_use(self.lower_to_register(graph, argument)));
                self.push_instruction(Inst::Argument(position, argument), operand.as_slice(), PRegSet::empty());
                self.max_arguments = self.max_arguments.max(position as usize + 1);
            }
        }
        match node.op {
            _ if saves => operands.push(Operand::reg_def(result)),
            Op::Call { registers, .. } => {
                operands.push(Operand::reg_fixed_def(result, make_general_preg(abi::RESULT)));
                fixed.extend(
                    OPERANDS
                        .iter()
                        .enumerate()
                        .filter(|(index, _)| registers >> index & 1 != 0)
                        .map(|(_, &reg)| make_general_preg(reg)),
                );
                clobbers = abi::general().filter(|&reg| reg != abi::RESULT).map(make_general_preg).collect::<PRegSet>()
                    | collect_float_pregs();
            }
            Op::CallMath(_) | Op::CallTyped { .. } | Op::CallIteratorFastPath(_) => {
                fixed.extend(assign_argument_registers(graph, node));
                let out = match node.repr {
                    Repr::Float64 => make_float_preg(abi::FLOAT_ARGS[0]),
                    _ => make_general_preg(abi::RESULT),
                };
                operands.push(Operand::reg_fixed_def(result, out));
                clobbers = abi::general()
                    .filter(|reg| !abi::CALLEE_SAVED.contains(reg))
                    .map(make_general_preg)
                    .collect::<PRegSet>()
                    | collect_float_pregs();
                clobbers.remove(out);
            }
            _ if !defines_register(node) => {}
            // These write their result last, so it may share a register with an input.
            Op::Int(_)
            | Op::Float(_)
            | Op::FloatUnary(_)
            | Op::Load(_)
            | Op::LoadElement
            | Op::LoadTypedElement(_)
            | Op::LoadIndexedSlot { .. }
            | Op::Box { .. }
            | Op::LeadingZeros => operands.push(Operand::reg_def(result)),
            Op::ToInt32 | Op::Truncate { .. } if count_temporaries(graph, node).float == 0 && node.state.is_none() => {
                operands.push(Operand::reg_def(result))
            }
            _ => operands.push(Operand::reg_def_at_start(result)),
        }
        for index in (0..count_register_inputs(node)).filter(|&index| !is_immediate(graph, node, index)) {
            let input = self.lower_to_register(graph, node.inputs[index]);
            operands.push(match (fixed.get(index), node.op) {
                (Some(&reg), _) => Operand::reg_fixed_use(input, reg),
                _ if saves || may_be_in_memory(node.op, index) => Operand::any_use(input),
                _ => Operand::reg_use(input),
            });
        }
        let Temporaries { general, float } = count_temporaries(graph, node);
        for class in std::iter::repeat_n(RegClass::Int, general).chain(std::iter::repeat_n(RegClass::Float, float)) {
            operands.push(Operand::reg_temp(VReg::new(self.allocate_vreg_number(), class)));
        }
        let position = if matches!(node.op, Op::Call { .. }) && !saves { OperandPos::Late } else { OperandPos::Early };
        let kept = graph.iterate_deopt_values(node).filter(|&value| graph.needs_location(value, node));
        operands.extend(
            kept.map(|value| Operand::new(get_vreg(graph, value), OperandConstraint::Any, OperandKind::Use, position)),
        );
        self.saving_calls.extend(saves.then(|| ra::Inst::new(self.insts.len())));
        self.push_instruction(Inst::Node(id), operands, clobbers);
    }

    /// Returns `None` if the graph needs more than `max_operands` operands, or too many virtual registers.
    pub fn new(graph: &Graph, max_operands: usize) -> Option<Lowered> {
        let mut out = Lowered { vregs: graph.nodes.len(), ..Lowered::default() };
        let mut operands = Vec::new();
        let incoming = |&id: &NodeId| {
            if let Op::Incoming(index) = graph[id].op {
                Some(Operand::reg_fixed_def(get_vreg(graph, id), make_general_preg(OPERANDS[usize::from(index)])))
            } else {
                None
            }
        };
        for (block, id) in graph.blocks.iter().zip(0..) {
            let first = ra::Inst::new(out.insts.len());
            if id == 0 {
                out.push_instruction(
                    Inst::Entry,
                    &block.nodes.iter().filter_map(incoming).collect::<Vec<_>>(),
                    PRegSet::empty(),
                );
            }
            let (&last, others) = block.nodes.split_last()?;
            for &node in others.iter().filter(|node| incoming(node).is_none()) {
                out.lower_node(graph, block, node, &mut operands);
            }
            // A jump that passes values may have no operands, so a loop's poll comes just before it.
            let mut passed = Vec::new();
            out.lower_node(graph, block, last, &mut operands);
            if let (Op::Jump | Op::Loop, &[next]) = (graph[last].op, &block.successors[..]) {
                let edge = graph.get_block(next).predecessors.iter().position(|&other| other == id)?;
                passed.extend(
                    graph.get_block(next).phis.iter().map(|&phi| out.lower_to_register(graph, graph[phi].inputs[edge])),
                );
                out.push_instruction(Inst::Jump, &[], PRegSet::empty());
            }
            *out.ends.last_mut()? = Some(!block.successors.is_empty());
            let blocks = |ids: &[BlockId]| ids.iter().map(|&id| ra::Block::new(id as usize)).collect();
            out.blocks.push(LoweredBlock {
                range: ra::InstRange::new(first, ra::Inst::new(out.insts.len())),
                predecessors: blocks(&block.predecessors),
                successors: blocks(&block.successors),
                params: block.phis.iter().map(|&phi| get_vreg(graph, phi)).collect(),
                passed,
                is_cold: block.is_cold || graph[last].op == Op::Deopt,
            });
            if out.operands.len() > max_operands || out.vregs > VReg::MAX / 2 {
                return None;
            }
        }
        Some(out)
    }
}

impl ra::Function for Lowered {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> ra::Block {
        ra::Block::new(0)
    }

    fn block_insns(&self, block: ra::Block) -> ra::InstRange {
        self.blocks[block.index()].range
    }

    fn block_succs(&self, block: ra::Block) -> &[ra::Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: ra::Block) -> &[ra::Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: ra::Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: ra::Inst) -> bool {
        self.ends[inst.index()] == Some(false)
    }

    fn is_branch(&self, inst: ra::Inst) -> bool {
        self.ends[inst.index()] == Some(true)
    }

    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].passed
    }

    fn inst_operands(&self, inst: ra::Inst) -> &[Operand] {
        let start = inst.index().checked_sub(1).map_or(0, |before| self.operand_ends[before]);
        &self.operands[start as usize..self.operand_ends[inst.index()] as usize]
    }

    fn inst_clobbers(&self, inst: ra::Inst) -> PRegSet {
        self.clobbers[inst.index()]
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: ra::Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}

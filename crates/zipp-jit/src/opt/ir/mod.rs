//! The optimizer's SSA graph. It holds addresses but never dereferences one, so any thread can work on it.
//!
//! Blocks are numbered so that every edge goes forward, except a loop's one back edge. A block that branches is the
//! only predecessor of its successors. Constants belong to no block.
//!
//! # Refinements
//!
//! Safety conditions are SSA edges. `Guard`, `Pi` and `Proof` nodes return their first input, and an operation that
//! relies on one takes that result:
//!
//! ```text
//! v1 = Guard Cell v0          v0 is the *root* of v1 and v2. All three share one register.
//! v2 = Guard Kind(String) v1
//! v3 = Load string+8 v2       It cannot move above either guard, because it uses v2.
//! ```
//!
//! A pass may look through refinements to learn a value's identity. It may replace a refinement only with a node that
//! proves as much.

pub mod alias;
mod condition;
mod field;
mod operand;
mod ops;
mod printer;
mod types;

pub use crate::exit::Repr;
pub use alias::AliasSet;
pub use condition::{Condition, Test};
pub use field::Field;
pub use operand::OperandType;
pub use ops::{CallTarget, Op, TypedAccess};
pub use types::{Partition, Type};

use crate::deopt_history::{DeoptHistory, DeoptReason};
use crate::exit::{ExitKind, FrameLayout};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use zipp_vm::Value;

pub type NodeId = u32;
pub type BlockId = u32;
pub type StateId = u32;
pub type Inputs = SmallVec<NodeId, 4>;
pub const NO_NODE: NodeId = u32::MAX;

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub inputs: Inputs,
    pub repr: Repr,
    pub ty: Type,
    /// The frame state that a deopt resumes in.
    pub state: Option<StateId>,
    /// The contents of the virtual objects that the frame state refers to.
    pub materializations: Vec<Materialization>,
}

impl Node {
    /// Changes the operation to one that cannot deoptimize.
    pub fn make_infallible(&mut self, op: Op) {
        self.op = op;
        self.state = None;
        self.materializations.clear();
    }
}

/// The contents of a virtual object at one point.
#[derive(Clone)]
pub struct Materialization {
    pub allocation: NodeId,
    pub header: u64,
    /// The words after the header.
    pub words: Vec<NodeId>,
}

impl Materialization {
    pub fn get_type(&self) -> Type {
        Type::from_header(self.header)
    }

    pub fn get_shape_id(&self) -> u32 {
        self.header as u32
    }

    pub fn set_shape_id(&mut self, shape_id: u32) {
        self.header = self.header >> 32 << 32 | u64::from(shape_id);
    }
}

/// What speculation in a loop's preheader needs.
#[derive(Clone, Copy)]
pub struct LoopEntry {
    /// The frame state just before the loop.
    pub state: StateId,
    /// The deopts that have resumed in that state.
    pub history: DeoptHistory,
}

#[derive(Default)]
pub struct Block {
    pub phis: Vec<NodeId>,
    /// The last node is the terminator.
    pub nodes: Vec<NodeId>,
    pub predecessors: SmallVec<BlockId, 2>,
    pub successors: SmallVec<BlockId, 2>,
    /// Present in a loop header, whose first predecessor is the preheader.
    pub loop_entry: Option<LoopEntry>,
    pub is_cold: bool,
    /// Calls in this block save and restore the live registers, and so clobber none.
    pub saves_registers: bool,
}

impl Block {
    pub fn get_terminator(&self) -> NodeId {
        *self.nodes.last().expect("a finished block has a terminator")
    }

    /// Returns the phis and then the other nodes.
    pub fn iterate_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.phis.iter().chain(&self.nodes).copied()
    }
}

pub struct JumpTable {
    pub lowest_case: i32,
    /// For each case, an index into the block's successors.
    pub successor_indices: Vec<u32>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    /// The layout of each frame state, by [`StateId`].
    pub frames: Vec<FrameLayout>,
    /// The values of each frame state, by [`StateId`].
    pub state_values: Vec<Vec<NodeId>>,
    pub jump_tables: Vec<JumpTable>,
    constants: HashMap<(u64, Repr), NodeId>,
    /// The ids of the shapes that a watchpoint keeps objects from leaving.
    pub stable_shapes: HashSet<u32>,
    /// The address of the outermost function's `Code` cell.
    pub code: usize,
    pub undetectable_objects: bool,
    /// Verify the graph after each pass, and assert its types and proofs at run time.
    pub is_checked: bool,
    /// The name to print the final graph under, if it is to be printed.
    pub print_as: Option<String>,
    /// Print the graph after each pass too.
    pub prints_passes: bool,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl std::ops::IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}

impl Graph {
    pub fn get_block(&self, id: BlockId) -> &Block {
        &self.blocks[id as usize]
    }

    pub fn get_block_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id as usize]
    }

    pub fn get_block_ids(&self) -> std::ops::Range<BlockId> {
        0..self.blocks.len() as BlockId
    }

    /// Creates a node that is in no block yet. The type of an untagged node follows from `repr`, not from `ty`.
    pub fn add_node(&mut self, op: Op, inputs: &[NodeId], repr: Repr, ty: Type) -> NodeId {
        let ty = match repr {
            Repr::Int32 => Type::INT32,
            Repr::Float64 => Type::NUMBER,
            Repr::Word => Type::WORD,
            Repr::None | Repr::Tagged => ty,
        };
        self.nodes.push(Node { op, inputs: inputs.into(), repr, ty, state: None, materializations: Vec::new() });
        self.nodes.len() as NodeId - 1
    }

    /// Creates a `Pi` node that is in no block yet.
    pub fn add_pi(&mut self, condition: Condition, inputs: &[NodeId]) -> NodeId {
        let subject = &self[inputs[0]];
        self.add_node(Op::Pi(condition), inputs, subject.repr, condition.refine_type(subject.ty))
    }

    /// Inserts `node` just before the terminator of `block`.
    pub fn append_node(&mut self, block: BlockId, node: NodeId) {
        let nodes = &mut self.get_block_mut(block).nodes;
        nodes.insert(nodes.len() - 1, node);
    }

    pub fn make_constant(&mut self, bits: u64, repr: Repr, ty: Type) -> NodeId {
        if let Some(&existing) = self.constants.get(&(bits, repr)) {
            return existing;
        }
        let node = self.add_node(Op::Constant(bits), &[], repr, ty);
        self.constants.insert((bits, repr), node);
        node
    }

    pub fn make_int32(&mut self, value: i32) -> NodeId {
        self.make_constant((value as u32).into(), Repr::Int32, Type::INT32)
    }

    pub fn make_float64(&mut self, value: f64) -> NodeId {
        let canonical = if value.is_nan() { f64::NAN } else { value };
        self.make_constant(canonical.to_bits(), Repr::Float64, Type::NUMBER)
    }

    /// Returns the constant for `value`. If it is a cell, the caller must keep it alive.
    pub fn make_tagged(&mut self, value: Value) -> NodeId {
        self.make_constant(value.to_bits(), Repr::Tagged, Type::from_value(value))
    }

    /// Returns `id`, then the node that it refines, and so on down to the root.
    pub fn iterate_refinements(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self[id].op.get_effects().refines.then(|| self[id].inputs[0]))
    }

    /// Returns the node that computes the value of `id`, looking through refinements.
    pub fn get_root(&self, mut id: NodeId) -> NodeId {
        while self[id].op.get_effects().refines {
            id = self[id].inputs[0];
        }
        id
    }

    pub fn get_root_node(&self, id: NodeId) -> &Node {
        &self[self.get_root(id)]
    }

    /// Returns the guard or `Pi` that most recently refined `id`, and its condition.
    pub fn find_condition(&self, id: NodeId) -> Option<(NodeId, Condition)> {
        self.iterate_refinements(id).find_map(|id| match self[id].op {
            Op::Guard(condition) | Op::Pi(condition) => Some((id, condition)),
            _ => None,
        })
    }

    /// Returns the bits of a constant, refined or not.
    pub fn as_bits(&self, id: NodeId) -> Option<u64> {
        if let Op::Constant(bits) = self.get_root_node(id).op { Some(bits) } else { None }
    }

    /// Returns the value of a constant number in any representation.
    pub fn as_number(&self, id: NodeId) -> Option<f64> {
        let root = self.get_root_node(id);
        match (root.op, root.repr) {
            (Op::Constant(bits), Repr::Int32) => Some((bits as i32).into()),
            (Op::Constant(bits), Repr::Float64) => Some(f64::from_bits(bits)),
            // SAFETY: reading a number dereferences no pointer.
            (Op::Constant(bits), Repr::Tagged) => unsafe { Value::from_bits(bits) }.as_number(),
            _ => None,
        }
    }

    pub fn as_int32(&self, id: NodeId) -> Option<i32> {
        Value::from_number(self.as_number(id)?).as_int()
    }

    pub fn is_allocation(&self, id: NodeId) -> bool {
        matches!(self.get_root_node(id).op, Op::Allocate { .. })
    }

    /// Returns the indices of `state` and of the states that it is inlined in, innermost first.
    pub fn iterate_states(&self, state: Option<StateId>) -> impl Iterator<Item = usize> {
        let get_parent = |&state: &usize| self.frames[state].parent.map(|parent| parent as usize);
        std::iter::successors(state.map(|state| state as usize), get_parent)
    }

    /// Returns the values that a deopt at `node` reads: those of its frame states, outermost first, and then the
    /// words of its materializations.
    pub fn iterate_deopt_values<'g>(&'g self, node: &'g Node) -> impl Iterator<Item = NodeId> {
        let states: SmallVec<usize, 8> = self.iterate_states(node.state).collect();
        let frame_values = states.into_iter().rev().flat_map(|state| &self.state_values[state]);
        frame_values.chain(node.materializations.iter().flat_map(|object| &object.words)).copied()
    }

    /// Whether the value `id` needs a register or a stack slot when `user` runs.
    pub fn needs_location(&self, id: NodeId, user: &Node) -> bool {
        !matches!(self.get_root_node(id).op, Op::Constant(_) | Op::VirtualObject)
            && user.materializations.iter().all(|object| object.allocation != id)
    }

    /// Returns the initial contents of `allocation`, if it is an `Allocate` node.
    pub fn describe_allocation(&mut self, allocation: NodeId) -> Option<Materialization> {
        let Op::Allocate { size, header } = self[allocation].op else { return None };
        let mut words = self[allocation].inputs.to_vec();
        words.resize(size as usize / 8 - 1, self.make_tagged(Value::EMPTY));
        Some(Materialization { allocation, header, words })
    }

    /// Returns the branch that is the only way into `block`, and the condition that holds there.
    pub fn find_entry_condition(&self, block: BlockId) -> Option<(NodeId, Condition)> {
        let [predecessor] = self.get_block(block).predecessors[..] else { return None };
        let predecessor = self.get_block(predecessor);
        let branch = predecessor.get_terminator();
        let Op::Branch(test) = self[branch].op else { return None };
        Some((branch, test.with_result(predecessor.successors[0] == block)))
    }

    /// Replaces the test of `branch` with a constant one that returns `result`. Pruning then removes the other edge.
    pub fn fold_branch(&mut self, branch: NodeId, result: bool) {
        let inputs = [self.make_int32(1), self.make_int32(result.into())];
        self[branch].inputs = inputs[..].into();
        self[branch].make_infallible(Op::Branch(Test::Identical));
    }

    /// Returns how a deopt at `node` resumes, and which speculation it disproves.
    pub fn get_exit_kind(&self, node: &Node) -> ExitKind {
        let subject = node.inputs.first().map(|&input| &self[input]);
        let takes_element = subject.is_some_and(|subject| subject.op == Op::LoadElement);
        ExitKind::Eager(match node.op {
            Op::Call { target, .. } => return ExitKind::Lazy { after_step: target == CallTarget::IteratorStep },
            Op::Stress | Op::Loop => return ExitKind::Poll,
            Op::Deopt => DeoptReason::Unreached,
            Op::CheckedInt(_) => DeoptReason::Overflow,
            Op::Concat => DeoptReason::StringLength,
            Op::ExtendArray => DeoptReason::OutOfBounds,
            Op::Guard(Condition { test: Test::Hole { .. }, .. }) => DeoptReason::Hole,
            // Only a guard that has been fused with a hole guard takes an element directly.
            _ if takes_element => DeoptReason::HoleOrType,
            Op::ToInt32 if subject.is_some_and(|subject| subject.repr == Repr::Float64) => DeoptReason::Overflow,
            Op::ToInt32 => DeoptReason::NotInt32,
            Op::ToFloat64 { .. } | Op::Truncate { .. } => DeoptReason::NotNumber,
            op => match op.get_test() {
                Some(Test::IN_BOUNDS) => DeoptReason::OutOfBounds,
                Some(Test::IS_EMPTY) => DeoptReason::Missing,
                Some(Test::Int(_) | Test::Float(_)) => DeoptReason::Range,
                Some(Test::Identical) if subject.is_some_and(|subject| subject.repr == Repr::Tagged) => {
                    DeoptReason::Identity
                }
                Some(Test::Shape { .. }) => DeoptReason::Shape,
                Some(Test::ElementsKind { .. }) => DeoptReason::ElementsKind,
                Some(Test::Attached { .. }) => DeoptReason::Detached,
                Some(Test::Inherits) => DeoptReason::Proxy,
                _ => DeoptReason::Type,
            },
        })
    }
}

//! Global value numbering, with guard elimination, load elimination and store-to-load forwarding.
//!
//! Two nodes are congruent if they have the same operation and their inputs have the same roots. A node that reads
//! memory is available only until the next write to one of its alias classes.
//!
//! Invariant: a node is replaced only with its proof. For a guard, that is a dominating guard or `Pi`. If the earlier
//! node lacks a type or a refinement that the redundant node's users rely on, the redundant node becomes a `Proof`
//! that depends on both.

use super::control_flow::ControlFlow;
use super::{Replacements, Simplified, simplify_node};
use crate::opt::ir::*;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// For each alias class, the timestamp of its latest write.
type WriteTimes = [u32; AliasSet::BITS as usize];

/// How many earlier nodes one lookup examines, so that a large graph takes linear time.
const MAX_CANDIDATES: usize = 12;

#[derive(Clone, Copy)]
struct Definition {
    block: BlockId,
    node: NodeId,
    timestamp: u32,
}

struct ValueNumbering<'g> {
    graph: &'g mut Graph,
    control_flow: &'g ControlFlow,
    replacements: Replacements,
    definitions: HashMap<(Op, Inputs), SmallVec<Definition, 1>>,
    /// For each root, the refinements that narrow its type.
    type_refinements: HashMap<NodeId, SmallVec<Definition, 2>>,
    /// Checked arithmetic may replace its wrapping counterpart. Before DCE, that would keep needless checks alive.
    reuses_checked_arithmetic: bool,
    block: BlockId,
    /// The nodes of `block` that stay.
    nodes: Vec<NodeId>,
    write_times: WriteTimes,
    timestamp: u32,
}

pub fn number_values(graph: &mut Graph, control_flow: &ControlFlow) {
    ValueNumbering::new(graph, control_flow, false).visit_blocks();
}

pub fn number_values_after_dce(graph: &mut Graph, control_flow: &ControlFlow) {
    ValueNumbering::new(graph, control_flow, true).visit_blocks();
}

/// Removes the parts of an operation that do not affect its value. A guard and a `Pi` prove the same fact.
fn normalize_op(op: Op) -> Op {
    match op {
        Op::Guard(Condition { test, expected }) | Op::Pi(Condition { test, expected }) => {
            let test = match test {
                Test::Shape { ids, .. } => Test::Shape { ids, aliases: alias::IMMUTABLE, ty: Type::CELL },
                Test::Hole { .. } => Test::IS_EMPTY,
                _ => test,
            };
            Op::Pi(test.with_result(expected))
        }
        Op::Load(field) => Op::Load(Field { holder: OperandType::Any, ..field }),
        _ => op,
    }
}

impl<'g> ValueNumbering<'g> {
    fn new(graph: &'g mut Graph, control_flow: &'g ControlFlow, reuses_checked_arithmetic: bool) -> Self {
        ValueNumbering {
            replacements: Replacements::new(graph),
            definitions: HashMap::with_capacity(graph.nodes.len()),
            graph,
            control_flow,
            type_refinements: HashMap::new(),
            reuses_checked_arithmetic,
            block: 0,
            nodes: Vec::new(),
            write_times: [0; _],
            timestamp: 0,
        }
    }

    fn visit_blocks(mut self) {
        let mut write_times_at_exit = Vec::<WriteTimes>::with_capacity(self.graph.blocks.len());
        let mut loops = self.control_flow.loops.iter().peekable();
        for block in self.graph.get_block_ids() {
            self.block = block;
            self.merge_write_times(&write_times_at_exit);
            if let Some(current_loop) = loops.next_if(|candidate| candidate.header == block) {
                self.record_writes(current_loop.compute_writes(self.graph));
            }
            if let Some((branch, condition)) = self.graph.find_entry_condition(block) {
                self.insert_pi(condition, &self.graph[branch].inputs.clone());
            }
            for id in std::mem::take(&mut self.graph.get_block_mut(block).nodes) {
                self.visit_node(id);
            }
            self.graph.get_block_mut(block).nodes = std::mem::take(&mut self.nodes);
            write_times_at_exit.push(self.write_times);
        }
        self.replacements.rewrite_uses(self.graph);
    }

    /// A class counts as written at a merge if its latest write differs between the predecessors.
    fn merge_write_times(&mut self, write_times_at_exit: &[WriteTimes]) {
        let predecessors = self.graph.get_block(self.block).predecessors.iter();
        let mut incoming = predecessors.filter_map(|&predecessor| write_times_at_exit.get(predecessor as usize));
        let Some(first) = incoming.next() else { return };
        let mut differing: AliasSet = 0;
        for other in incoming {
            for class in 0..first.len() {
                differing |= AliasSet::from(other[class] != first[class]) << class;
            }
        }
        self.write_times = *first;
        self.record_writes(differing);
    }

    fn record_writes(&mut self, writes: AliasSet) {
        self.timestamp += 1;
        for class in alias::iterate_classes(writes) {
            self.write_times[class] = self.timestamp;
        }
    }

    /// A `Proof` exists for its inputs' refinements, so it is congruent only to one with the very same inputs.
    fn make_key(&self, op: Op, inputs: &[NodeId]) -> (Op, Inputs) {
        let inputs = inputs.iter().map(|&input| if op == Op::Proof { input } else { self.graph.get_root(input) });
        (normalize_op(op), inputs.collect())
    }

    fn make_definition(&self, node: NodeId) -> Definition {
        Definition { block: self.block, node, timestamp: self.timestamp }
    }

    /// Records that `node` is the result of `op` on `inputs` from here on.
    fn define_value(&mut self, op: Op, inputs: &[NodeId], node: NodeId) {
        let definition = self.make_definition(node);
        self.definitions.entry(self.make_key(op, inputs)).or_default().push(definition);
    }

    fn find_congruent(&self, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
        let candidates = self.definitions.get(&self.make_key(op, inputs))?;
        let latest_write = alias::iterate_classes(op.get_effects().reads).map(|class| self.write_times[class]).max();
        let is_available = |candidate: &&Definition| {
            candidate.timestamp >= latest_write.unwrap_or(0) && self.control_flow.dominates(candidate.block, self.block)
        };
        candidates.iter().rev().take(MAX_CANDIDATES).find(is_available).map(|candidate| candidate.node)
    }

    /// Returns a dominating node that establishes `condition` for `inputs`.
    fn find_proof(&self, condition: Condition, inputs: &[NodeId]) -> Option<NodeId> {
        self.find_congruent(Op::Pi(condition), inputs).or_else(|| {
            let candidates = self.type_refinements.get(&self.graph.get_root(inputs[0]))?;
            // The earliest proof leaves its users the most freedom to move.
            let mut recent = candidates[candidates.len().saturating_sub(MAX_CANDIDATES)..].iter();
            let proof = recent.find(|candidate| {
                condition.is_proven_by(self.graph[candidate.node].ty)
                    && self.control_flow.dominates(candidate.block, self.block)
            });
            proof.map(|proof| proof.node)
        })
    }

    /// Adds a `Pi` at the current position, as the proof for later guards. DCE removes it if none uses it.
    fn insert_pi(&mut self, condition: Condition, inputs: &[NodeId]) {
        if inputs.iter().any(|&input| self.graph.as_bits(input).is_none()) {
            let pi = self.graph.add_pi(condition, inputs);
            self.keep_node(pi);
        }
    }

    fn visit_node(&mut self, id: NodeId) {
        self.replacements.resolve_inputs(self.graph, id);
        if let Simplified::Replaced(replacement) = simplify_node(self.graph, id, true) {
            return self.replacements.replace_node(id, replacement);
        }
        let node = &self.graph[id];
        let earlier = match node.op {
            Op::Guard(condition) | Op::Pi(condition) => self.find_proof(condition, &node.inputs),
            Op::Branch(test) => {
                let is_proven = |&result: &bool| self.find_proof(test.with_result(result), &node.inputs).is_some();
                if let Some(result) = [true, false].into_iter().find(is_proven) {
                    self.graph.fold_branch(id, result);
                }
                None
            }
            op if op.get_effects().gvn_eligible => self.find_congruent(op, &node.inputs),
            _ => None,
        };
        match earlier.filter(|&earlier| self.graph[earlier].repr == self.graph[id].repr) {
            Some(earlier) if self.proves_as_much(earlier, id) => self.replacements.replace_node(id, earlier),
            Some(earlier) => self.convert_to_proof(id, earlier),
            None => self.keep_node(id),
        }
    }

    /// Whether the users of `id` lose nothing that they may rely on if they take the equal value `earlier` instead.
    fn proves_as_much(&self, earlier: NodeId, id: NodeId) -> bool {
        let graph = &*self.graph;
        let node = &graph[id];
        let is_inherited =
            |input: NodeId, source: NodeId| graph.iterate_refinements(source).any(|other| other == input);
        graph[earlier].ty.is_subtype_of(node.ty) && match node.op {
            Op::Proof => true,
            // A refinement passes on its subject's. Those that are only types have been compared above.
            Op::Guard(_) | Op::Pi(_) => graph.iterate_refinements(node.inputs[0]).all(|input| {
                is_inherited(input, earlier)
                    || matches!(graph[input].op, Op::Guard(condition) | Op::Pi(condition) if condition.is_type_fact())
            }),
            _ if node.ty.is_derived_pointer() => {
                node.inputs.iter().zip(&graph[earlier].inputs).all(|(&input, &other)| is_inherited(input, other))
            }
            _ => true,
        }
    }

    fn convert_to_proof(&mut self, id: NodeId, earlier: NodeId) {
        let earlier_type = self.graph[earlier].ty;
        let node = &mut self.graph[id];
        node.make_infallible(Op::Proof);
        node.inputs.insert(0, earlier);
        node.ty &= earlier_type;
        match self.find_congruent(Op::Proof, &self.graph[id].inputs) {
            Some(proof) if self.proves_as_much(proof, id) => self.replacements.replace_node(id, proof),
            _ => self.keep_node(id),
        }
    }

    /// Appends `id` to the current block, and records what it writes and what it makes available.
    fn keep_node(&mut self, id: NodeId) {
        self.nodes.push(id);
        let op = self.graph[id].op;
        let inputs = self.graph[id].inputs.clone();
        let effects = op.get_effects();
        self.record_writes(effects.writes);
        if effects.gvn_eligible {
            self.define_value(op, &inputs, id);
        }
        match op {
            Op::Guard(_) | Op::Pi(_) if self.graph[id].ty != self.graph[inputs[0]].ty => {
                let definition = self.make_definition(id);
                self.type_refinements.entry(self.graph.get_root(id)).or_default().push(definition);
            }
            Op::Store { field, .. } => self.define_value(Op::Load(field), &inputs[..1], inputs[1]),
            Op::StoreElement => self.define_value(Op::LoadElement, &inputs[..2], inputs[2]),
            Op::SetShape { to, to_aliases, .. } => {
                let test = Test::Shape { ids: [to; 4], aliases: to_aliases, ty: self.graph[inputs[0]].ty };
                self.insert_pi(test.to_passing(), &inputs);
            }
            Op::CheckedInt(op) if self.reuses_checked_arithmetic => {
                if let Some(alu) = crate::baseline::get_integer_op(op) {
                    self.define_value(Op::Int(alu), &inputs, id);
                }
            }
            // An int32 is its own truncation.
            Op::ToInt32 => self.define_value(Op::Truncate { allow_oddballs: false }, &inputs, id),
            _ => {}
        }
    }
}

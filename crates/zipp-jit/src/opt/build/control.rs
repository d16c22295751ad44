//! Blocks, branches and merges.

use super::*;
use crate::opt::passes::fold_test;
use zipp_bytecode::{Predicate, TypeName};

/// An edge into code that has not been built yet: an unfinished block, and the state at its end.
#[derive(Clone)]
pub struct Edge {
    pub block: BlockId,
    /// The frame's registers, or the one result of a path within an instruction.
    pub values: Vec<NodeId>,
    known_shapes: KnownShapes,
}

/// A merge of paths within one instruction, which tail duplication can undo.
pub struct Join {
    pub block: BlockId,
    pub paths: Vec<Edge>,
}

/// What happens where a condition that a fast path needs does not hold.
pub enum OnFailure {
    Deopt,
    /// The edge is added to these, which then go to a generic path.
    Branch(Vec<Edge>),
}

impl OnFailure {
    pub fn new(speculates: bool) -> OnFailure {
        if speculates { OnFailure::Deopt } else { OnFailure::Branch(Vec::new()) }
    }
}

impl Builder<'_> {
    /// Builds the current frame from its pc on, until every path has ended.
    pub(super) fn build_frame(&mut self) {
        loop {
            let pc = self.get_frame().pc;
            self.merge_pending_edges(pc);
            if self.block.is_some() {
                if let Some(&back_edge) = self.get_frame().analysis.back_edges.get(&pc) {
                    self.enter_loop(back_edge);
                }
                self.build_instruction_at(pc);
                self.duplicate_tail();
            }
            match (self.block, self.get_frame().pending_edges.first_key_value()) {
                (Some(_), _) => self.get_frame_mut().pc = pc + 1,
                (None, Some((&next, _))) => self.get_frame_mut().pc = next,
                (None, None) => return,
            }
        }
    }

    pub(super) fn build_instruction_at(&mut self, pc: u32) {
        self.get_frame_mut().pc = pc;
        self.state = None;
        let instr = self.get_instruction();
        // An inlined function's return value is its call's result, so a join just before it can still be undone.
        if !matches!(instr, Instr::Return { .. }) {
            self.last_join = None;
        }
        self.build_instruction(instr);
    }

    /// Merges the edges into `pc`, except those that jump threading sends further.
    fn merge_pending_edges(&mut self, pc: u32) {
        let Some(mut edges) = self.get_frame_mut().pending_edges.remove(&pc) else { return };
        let registers = std::mem::take(&mut self.get_frame_mut().registers);
        edges.extend(self.take_edge(registers));
        if edges.len() > 1 {
            edges = edges.into_iter().filter_map(|edge| self.thread_jump(pc, edge)).collect();
        }
        let analysis = self.get_frame().analysis.clone();
        self.last_join = None;
        self.get_frame_mut().registers =
            self.merge_edges(edges, analysis.liveness.get_live_in(pc).iter().map(Reg::index));
    }

    pub(super) fn add_block(&mut self) -> BlockId {
        self.graph.blocks.push(Block::default());
        self.graph.blocks.len() as BlockId - 1
    }

    pub(super) fn mark_cold(&mut self) {
        if let Some(block) = self.block {
            self.graph.get_block_mut(block).is_cold = true;
        }
    }

    /// Ends the current block.
    pub(super) fn emit_terminator(&mut self, op: Op, inputs: &[NodeId], successors: &[BlockId]) {
        self.emit_effect(op, inputs);
        let Some(block) = self.block.take() else { return };
        self.finished_blocks.push(block);
        self.graph.get_block_mut(block).successors = successors.into();
        for &successor in successors {
            self.graph.get_block_mut(successor).predecessors.push(block);
        }
    }

    pub(super) fn emit_deopt(&mut self) {
        self.emit_terminator(Op::Deopt, &[], &[]);
    }

    /// Suspends the current path, and returns it as an edge that carries `values`.
    pub(super) fn take_edge(&mut self, values: Vec<NodeId>) -> Option<Edge> {
        self.block.take().map(|block| Edge { block, values, known_shapes: std::mem::take(&mut self.known_shapes) })
    }

    /// Continues building at `edge`, and returns its values.
    pub(super) fn resume_edge(&mut self, edge: Option<Edge>) -> Vec<NodeId> {
        self.block = edge.as_ref().map(|edge| edge.block);
        let Some(edge) = edge else { return Vec::new() };
        self.known_shapes = edge.known_shapes;
        edge.values
    }

    /// Continues at the merge of `edges`, with a phi for each of the `live` values that differs between them.
    pub(super) fn merge_edges(&mut self, mut edges: Vec<Edge>, live: impl Iterator<Item = usize>) -> Vec<NodeId> {
        if edges.len() <= 1 {
            return self.resume_edge(edges.pop());
        }
        let mut merged = Edge { block: self.add_block(), ..edges[0].clone() };
        merged.known_shapes.retain(|fact| edges.iter().all(|edge| edge.known_shapes.contains(fact)));
        for index in live.filter(|&index| edges.iter().any(|edge| edge.values[index] != edges[0].values[index])) {
            let inputs: Vec<NodeId> = edges.iter().map(|edge| edge.values[index]).collect();
            merged.values[index] = self.find_common_refinement(&inputs).unwrap_or_else(|| {
                let ty: Type = inputs.iter().map(|&input| self.graph[input].ty).collect();
                // A phi may end up unboxed, and its number then be boxed either way.
                self.add_phi(merged.block, &inputs, if ty.intersects(Type::DOUBLE) { ty | Type::NUMBER } else { ty })
            });
        }
        for edge in &edges {
            self.block = Some(edge.block);
            self.emit_terminator(Op::Jump, &[], &[merged.block]);
        }
        self.resume_edge(Some(merged))
    }

    /// Returns the node that all of `values` refine, if they have the same root.
    fn find_common_refinement(&self, values: &[NodeId]) -> Option<NodeId> {
        let is_refined_by =
            |common: NodeId, value: NodeId| self.graph.iterate_refinements(value).any(|id| id == common);
        self.graph
            .iterate_refinements(values[0])
            .find(|&common| values.iter().all(|&value| is_refined_by(common, value)))
    }

    pub(super) fn add_phi(&mut self, block: BlockId, inputs: &[NodeId], ty: Type) -> NodeId {
        let phi = self.graph.add_node(Op::Phi, inputs, Repr::Tagged, ty);
        self.graph.get_block_mut(block).phis.push(phi);
        phi
    }

    /// Merges the current path, whose result is `result`, with other `paths` within the same instruction.
    pub(super) fn join_paths(&mut self, mut paths: Vec<Edge>, result: NodeId) -> NodeId {
        paths.extend(self.take_edge(vec![result]));
        let joined_paths = (paths.len() > 1).then(|| paths.clone());
        let result = self.merge_edges(paths, 0..1).first().copied().unwrap_or_else(|| self.make_undefined());
        if let Some((block, paths)) = self.block.zip(joined_paths) {
            self.last_join = Some(Join { block, paths });
        }
        result
    }

    /// Merges the current path, whose result is `result`, with the `misses` of its tests, after those have run
    /// `fallback`.
    pub(super) fn join_with_fallback(
        &mut self,
        result: NodeId,
        misses: Vec<Edge>,
        fallback: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        let hit = Vec::from_iter(self.take_edge(vec![result]));
        self.merge_edges(misses, 0..0);
        let fallback_result = fallback(self);
        self.join_paths(hit, fallback_result)
    }

    /// Continues where `condition` holds, and returns the edge where it does not, which carries `values`.
    pub(super) fn emit_branch(&mut self, condition: Condition, inputs: &[NodeId], values: Vec<NodeId>) -> Option<Edge> {
        self.block?;
        let inputs = self.prepare_test_inputs(condition.test, inputs);
        match fold_test(&self.graph, condition.test, &inputs) {
            Some(result) if result == condition.expected => None,
            Some(_) => self.take_edge(values),
            None => {
                let successors = [self.add_block(), self.add_block()];
                self.emit_terminator(Op::Branch(condition.test), &inputs, &successors);
                self.block = Some(successors[usize::from(!condition.expected)]);
                let block = successors[usize::from(condition.expected)];
                Some(Edge { block, values, known_shapes: self.known_shapes.clone() })
            }
        }
    }

    /// Continues where `condition` holds, and returns `inputs[0]` refined by it. The other edge goes to `misses`.
    pub(super) fn branch_to_misses(
        &mut self,
        condition: Condition,
        inputs: &[NodeId],
        misses: &mut Vec<Edge>,
    ) -> NodeId {
        misses.extend(self.emit_branch(condition, inputs, Vec::new()));
        self.emit_pi(condition, inputs)
    }

    /// Continues where `condition` holds, and returns `inputs[0]` refined by it.
    pub(super) fn require_condition(
        &mut self,
        condition: Condition,
        inputs: &[NodeId],
        on_failure: &mut OnFailure,
    ) -> NodeId {
        match on_failure {
            OnFailure::Deopt => self.emit_guard(condition, inputs),
            OnFailure::Branch(misses) => self.branch_to_misses(condition, inputs, misses),
        }
    }

    /// Merges the current path, whose result is `result`, with the failures of its conditions, after those have run
    /// `fallback`.
    pub(super) fn join_with_failures(
        &mut self,
        result: NodeId,
        on_failure: OnFailure,
        fallback: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        match on_failure {
            OnFailure::Branch(misses) if !misses.is_empty() => self.join_with_fallback(result, misses, fallback),
            _ => result,
        }
    }

    /// Returns the result of `then` where `condition` holds, and that of `otherwise` elsewhere. `then` receives
    /// `inputs[0]`, refined by `condition`.
    pub(super) fn emit_if_else(
        &mut self,
        condition: Condition,
        inputs: &[NodeId],
        then: impl FnOnce(&mut Self, NodeId) -> NodeId,
        otherwise: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        let mut misses = Vec::new();
        let refined = self.branch_to_misses(condition, inputs, &mut misses);
        let result = if self.block.is_some() { then(self, refined) } else { NO_NODE };
        self.join_with_fallback(result, misses, |b| if b.block.is_some() { otherwise(b) } else { NO_NODE })
    }

    /// Queues `edge` for the instruction at `pc` of the frame at `depth`.
    pub(super) fn add_pending_edge(&mut self, depth: usize, pc: u32, edge: Option<Edge>) {
        if let Some(edge) = edge {
            self.frames[depth].pending_edges.entry(pc).or_default().push(edge);
        }
    }

    pub(super) fn add_local_edge(&mut self, pc: u32, edge: Option<Edge>) {
        self.add_pending_edge(self.frames.len() - 1, pc, edge);
    }

    pub(super) fn emit_jump(&mut self, target: u32) {
        let edge = self.take_edge(self.get_frame().registers.clone());
        self.add_local_edge(target, edge);
    }

    pub(super) fn emit_jump_if(&mut self, mut condition: Condition, inputs: &[NodeId], target: u32) {
        let mut inputs = Inputs::from(inputs);
        // Branch on a comparison itself, and not on the boolean that it produced.
        if condition.test == Test::Predicate(Predicate::Truthy)
            && let Op::Test(inner) = self.graph[inputs[0]].op
            && inner.test.get_reads() == alias::IMMUTABLE
        {
            condition = inner.test.with_result(condition.expected == inner.expected);
            inputs = self.graph[inputs[0]].inputs.clone();
        }
        let fall_through = condition.test.with_result(!condition.expected);
        let edge = self.emit_branch(fall_through, &inputs, self.get_frame().registers.clone());
        self.add_local_edge(target, edge);
    }

    pub(super) fn build_switch(&mut self, discriminant: NodeId, table_index: u32) {
        let code = self.get_frame().code;
        let table = &code.get_linked().bytecode.jump_tables[table_index as usize];
        if let Some(case) = self.graph.as_int32(discriminant) {
            if let Some(&target) = table.targets.get(case.wrapping_sub(table.low).cast_unsigned() as usize) {
                self.emit_jump(target);
            }
            return;
        }
        let index = if self.may_speculate_on(&[DeoptReason::NotInt32, DeoptReason::Overflow]) {
            self.convert_to_int32(discriminant)
        } else {
            self.convert_to_case(discriminant, table.low.wrapping_sub(1))
        };
        let mut targets = table.targets.to_vec();
        targets.sort_unstable();
        targets.dedup();
        // The first successor is the fall-through.
        let get_successor_index = |target: &u32| targets.partition_point(|other| other < target) as u32 + 1;
        let successor_indices = table.targets.iter().map(get_successor_index).collect();
        self.graph.jump_tables.push(JumpTable { lowest_case: table.low, successor_indices });
        let successors: Vec<BlockId> = (0..=targets.len()).map(|_| self.add_block()).collect();
        self.emit_terminator(Op::Switch(self.graph.jump_tables.len() as u32 - 1), &[index], &successors);
        for (&target, &block) in targets.iter().zip(&successors[1..]) {
            let values = self.get_frame().registers.clone();
            self.add_local_edge(target, Some(Edge { block, values, known_shapes: self.known_shapes.clone() }));
        }
        self.block = Some(successors[0]);
    }

    /// Returns the int32 that `discriminant` equals, or `default` if there is none.
    fn convert_to_case(&mut self, discriminant: NodeId, default: i32) -> NodeId {
        let tagged = self.box_value(discriminant);
        let default = self.graph.make_int32(default);
        let convert_number = |b: &mut Self, number| {
            let integer = b.truncate_to_int32(number, false);
            let inputs = [b.convert_to_float64(number, false), b.convert_to_float64(integer, false)];
            b.emit_if_else(Test::Float(zipp_asm::Cond::Eq).to_passing(), &inputs, |_, _| integer, |_| default)
        };
        let is_number = Test::Predicate(Predicate::TypeOf(TypeName::Number)).to_passing();
        let case = self.emit_if_else(is_number, &[tagged], convert_number, |_| default);
        self.convert_to_int32(case)
    }
}

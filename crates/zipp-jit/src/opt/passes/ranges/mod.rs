//! Range analysis. It removes the overflow, negative-zero and bounds checks, and the branches, that the ranges of
//! int32 values make redundant.
//!
//! A value's interval follows from its operation, and is narrowed where a comparison dominates the use. A redundant
//! guard becomes a `Pi` with the same inputs, so its users stay below everything that the proof used. Later passes
//! keep every node that can deoptimize, since an interval may rest on its check.

mod interval;

use super::Replacements;
use super::control_flow::ControlFlow;
use crate::opt::ir::{BlockId, Condition, Graph, NodeId, Op, Repr, Test};
use hashbrown::HashMap;
use interval::Interval;
use zipp_asm::{Alu, Cond};
use zipp_bytecode::ArithOp;
use zipp_vm::object::ElementsKind;

/// How many of the latest comparisons of one value are considered.
const MAX_CONSTRAINTS: usize = 16;
const NON_NEGATIVE: Interval = Interval::new(0, Interval::INT32.max);

/// In the blocks that `block` dominates, `value cond other` holds.
#[derive(Clone, Copy)]
struct Constraint {
    block: BlockId,
    cond: Cond,
    other: NodeId,
    /// `other` is a length, and so is not negative.
    is_bounds_guard: bool,
}

struct RangeAnalysis<'g> {
    graph: &'g mut Graph,
    control_flow: &'g ControlFlow,
    block: BlockId,
    /// By root. These hold wherever the value is available.
    intervals: Vec<Interval>,
    constraints: HashMap<NodeId, Vec<Constraint>>,
}

pub fn remove_range_guards(graph: &mut Graph, control_flow: &ControlFlow) {
    let mut replacements = Replacements::new(graph);
    let intervals = vec![Interval::INT32; graph.nodes.len()];
    let mut analysis = RangeAnalysis { graph, control_flow, block: 0, intervals, constraints: HashMap::new() };
    for block in analysis.graph.get_block_ids() {
        analysis.enter_block(block);
        let mut nodes = std::mem::take(&mut analysis.graph.get_block_mut(block).nodes);
        nodes.retain(|&id| {
            replacements.resolve_inputs(analysis.graph, id);
            let replacement = analysis.find_unchanged_operand(id);
            match replacement {
                Some(operand) => replacements.replace_node(id, operand),
                None => analysis.visit_node(id),
            }
            replacement.is_none()
        });
        analysis.graph.get_block_mut(block).nodes = nodes;
    }
    replacements.rewrite_uses(graph);
}

/// Returns the condition that holds with the operands of `cond` exchanged, for a signed ordering.
fn mirror_comparison(cond: Cond) -> Option<Cond> {
    match cond {
        Cond::Lt => Some(Cond::Gt),
        Cond::Gt => Some(Cond::Lt),
        Cond::Le => Some(Cond::Ge),
        Cond::Ge => Some(Cond::Le),
        _ => None,
    }
}

fn get_element_interval(kind: ElementsKind) -> Interval {
    match kind {
        ElementsKind::TypedInt8 => Interval::new(i8::MIN.into(), i8::MAX.into()),
        ElementsKind::TypedUint8 | ElementsKind::TypedUint8Clamped => Interval::new(0, u8::MAX.into()),
        ElementsKind::TypedInt16 => Interval::new(i16::MIN.into(), i16::MAX.into()),
        ElementsKind::TypedUint16 => Interval::new(0, u16::MAX.into()),
        _ => Interval::INT32,
    }
}

impl RangeAnalysis<'_> {
    fn iterate_constraints(&self, id: NodeId) -> impl Iterator<Item = &Constraint> {
        let constraints = self.constraints.get(&self.graph.get_root(id)).into_iter();
        let recent = constraints.flat_map(|constraints| constraints.iter().rev().take(MAX_CONSTRAINTS));
        recent.filter(|constraint| self.control_flow.dominates(constraint.block, self.block))
    }

    fn get_global_interval(&self, id: NodeId) -> Interval {
        match self.graph.as_int32(id) {
            Some(value) => Interval::from_constant(value),
            None => self.intervals.get(self.graph.get_root(id) as usize).copied().unwrap_or(Interval::INT32),
        }
    }

    /// Returns the interval of `id` at the current position.
    fn get_local_interval(&self, id: NodeId) -> Interval {
        let global = self.get_global_interval(id);
        let mut local = global;
        for constraint in self.iterate_constraints(id) {
            let mut other = self.get_global_interval(constraint.other);
            if constraint.is_bounds_guard {
                other.min = other.min.max(0);
            }
            local = local.constrain(constraint.cond, other);
        }
        // Contradictory constraints mean that the code is unreachable.
        if local.min <= local.max { local } else { global }
    }

    fn record_comparison(&mut self, cond: Cond, id: NodeId) {
        let is_bounds_guard = cond == Cond::Below && matches!(self.graph[id].op, Op::Guard(_));
        let [lhs, rhs] = [0, 1].map(|index| self.graph.get_root(self.graph[id].inputs[index]));
        let mirrored = mirror_comparison(cond).map(|cond| (rhs, cond, lhs));
        for (value, cond, other) in [(lhs, cond, rhs)].into_iter().chain(mirrored) {
            if self.graph.as_bits(value).is_none() {
                let constraint = Constraint { block: self.block, cond, other, is_bounds_guard };
                self.constraints.entry(value).or_default().push(constraint);
            }
        }
    }

    fn enter_block(&mut self, block: BlockId) {
        self.block = block;
        if let Some((branch, Condition { test: Test::Int(cond), expected })) = self.graph.find_entry_condition(block) {
            self.record_comparison(cond.is(expected), branch);
        }
        let is_loop = self.graph.get_block(block).predecessors.iter().any(|&predecessor| predecessor >= block);
        for &phi in self.graph.get_block(block).phis.iter().filter(|&&phi| self.graph[phi].repr == Repr::Int32) {
            let inputs = self.graph[phi].inputs.iter().map(|&input| self.get_global_interval(input));
            let interval =
                if is_loop { self.bound_induction_variable(phi) } else { inputs.reduce(Interval::compute_union) };
            self.intervals[phi as usize] = interval.unwrap_or(Interval::INT32);
        }
    }

    /// A counter whose step is checked for overflow never passes its initial value in the other direction.
    fn bound_induction_variable(&self, phi: NodeId) -> Option<Interval> {
        let graph = &*self.graph;
        let [initial, next] = graph[phi].inputs[..] else { return None };
        let next = graph.get_root_node(next);
        let Op::CheckedInt(op @ (ArithOp::Add | ArithOp::Sub)) = next.op else { return None };
        let step = graph.as_int32(next.inputs[1]).filter(|_| graph.get_root(next.inputs[0]) == phi)?;
        let initial = self.get_global_interval(initial);
        let increases = (step > 0) == (op == ArithOp::Add);
        Some(if increases {
            Interval { min: initial.min, ..Interval::INT32 }
        } else {
            Interval { max: initial.max, ..Interval::INT32 }
        })
    }

    fn is_in_bounds(&self, index: NodeId, length: NodeId) -> bool {
        let interval = self.get_local_interval(index);
        let is_upper_bound =
            |constraint: &Constraint| constraint.cond == Cond::Lt && constraint.other == self.graph.get_root(length);
        interval.min >= 0
            && (interval.max < self.get_local_interval(length).min
                || self.iterate_constraints(index).any(is_upper_bound))
    }

    fn fold_comparison(&self, cond: Cond, id: NodeId) -> Option<bool> {
        let [lhs, rhs] = [0, 1].map(|index| self.graph[id].inputs[index]);
        if cond == Cond::Below && self.is_in_bounds(lhs, rhs) {
            return Some(true);
        }
        Interval::fold_comparison(cond, self.get_local_interval(lhs), self.get_local_interval(rhs))
    }

    /// Returns the operand of a mask, a sign extension or a sign check whose interval makes the operation an identity.
    fn find_unchanged_operand(&self, id: NodeId) -> Option<NodeId> {
        let graph = &*self.graph;
        let [mut operand, rhs] = graph[id].inputs[..] else { return None };
        let unchanged = match (graph[id].op, graph.as_int32(rhs)?) {
            (Op::CheckedInt(ArithOp::Shr), 0) => NON_NEGATIVE,
            (Op::Int(Alu::And), mask @ 1..) if mask & mask.wrapping_add(1) == 0 => Interval::new(0, mask.into()),
            (Op::Int(Alu::Sar), shift @ 1..32)
                if graph[operand].op == Op::Int(Alu::Shl) && graph[operand].inputs[1] == rhs =>
            {
                operand = graph[operand].inputs[0];
                Interval::new(Interval::INT32.min >> shift, Interval::INT32.max >> shift)
            }
            _ => return None,
        };
        self.get_local_interval(operand).is_subset_of(unchanged).then_some(operand)
    }

    fn visit_node(&mut self, id: NodeId) {
        match self.graph[id].op {
            Op::Guard(condition @ Condition { test: Test::Int(cond), expected }) => {
                if self.fold_comparison(cond, id) == Some(expected) {
                    self.graph[id].make_infallible(Op::Pi(condition));
                } else {
                    self.record_comparison(cond.is(expected), id);
                }
            }
            Op::Branch(Test::Int(cond)) if let Some(result) = self.fold_comparison(cond, id) => {
                self.graph.fold_branch(id, result);
            }
            _ if self.graph[id].repr == Repr::Int32 => self.intervals[id as usize] = self.bound_operation(id),
            _ => {}
        }
    }

    /// Returns the interval of an int32 operation, and drops its check if that cannot fail.
    fn bound_operation(&mut self, id: NodeId) -> Interval {
        let get_operands = || [0, 1].map(|index| self.get_local_interval(self.graph[id].inputs[index]));
        match self.graph[id].op {
            Op::Int(alu) => {
                let [lhs, rhs] = get_operands();
                Interval::apply_wrapping_alu(alu, lhs, rhs)
            }
            Op::CheckedInt(op) if let Some(alu) = crate::baseline::get_integer_op(op) => {
                let [lhs, rhs] = get_operands();
                let exact = Interval::apply_alu(alu, lhs, rhs);
                let may_be_negative_zero = alu == Alu::Mul && lhs.min.min(rhs.min) < 0 && lhs.min.max(rhs.min) <= 0;
                if exact.is_subset_of(Interval::INT32) && !may_be_negative_zero {
                    self.graph[id].make_infallible(Op::Int(alu));
                }
                exact.clamp_to_int32()
            }
            Op::CheckedInt(ArithOp::Mod) | Op::TruncatedDivide { remainder: true } => {
                let [dividend, divisor] = get_operands();
                self.bound_remainder(id, dividend, divisor)
            }
            Op::LoadTypedElement(access) => get_element_interval(access.kind),
            Op::CharCodeAt => Interval::new(0, u16::MAX.into()),
            Op::LeadingZeros => Interval::new(0, u32::BITS.into()),
            _ => Interval::INT32,
        }
    }

    fn bound_remainder(&mut self, id: NodeId, dividend: Interval, divisor: Interval) -> Interval {
        let largest = (divisor.max.max(-divisor.min) - 1).max(0);
        if dividend.min >= 0 && divisor.min > 0 {
            if divisor.as_constant().is_some_and(|divisor| divisor.count_ones() == 1) {
                self.graph[id].inputs[1] = self.graph.make_int32(largest as i32);
                self.graph[id].make_infallible(Op::Int(Alu::And));
            } else {
                self.graph[id].make_infallible(Op::TruncatedDivide { remainder: true });
            }
        }
        Interval::new(if dividend.min >= 0 { 0 } else { -largest }, largest)
    }
}

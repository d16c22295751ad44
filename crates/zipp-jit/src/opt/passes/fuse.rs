//! Peephole rules that replace operations, or pairs of them, with cheaper ones.

use super::control_flow::ControlFlow;
use crate::opt::ir::{Condition, Graph, Node, NodeId, Op, Repr, Test, Type};
use zipp_asm::FloatOp;

/// How many nodes after a hole guard are searched for a type guard to fuse it with.
const MAX_FUSION_DISTANCE: usize = 32;
const FUSABLE_HOLE_GUARD: Op = Op::Guard(Condition { test: Test::Hole { is_fusable: true }, expected: false });

pub fn fuse_operations(graph: &mut Graph, _: &ControlFlow) {
    for block in graph.get_block_ids() {
        let mut nodes = std::mem::take(&mut graph.get_block_mut(block).nodes);
        for index in 0..nodes.len() {
            match graph[nodes[index]].op {
                FUSABLE_HOLE_GUARD => fuse_hole_guard(graph, &mut nodes[index..]),
                Op::Float(FloatOp::Div) => multiply_by_reciprocal(graph, nodes[index]),
                _ => {}
            }
        }
        graph.get_block_mut(block).nodes = nodes;
    }
}

/// A guard for a cell or a number rejects holes too. If one soon follows the hole guard at `nodes[0]`, it takes that
/// guard's position and frame state, and the hole guard becomes a `Proof`.
fn fuse_hole_guard(graph: &mut Graph, nodes: &mut [NodeId]) {
    let hole_guard = nodes[0];
    let element = graph[hole_guard].inputs[0];
    // Unboxing an element of an int32 array needs no tag test, so there is nothing to fuse with.
    let needs_tag_test = graph[hole_guard].ty != Type::INT32;
    let rejects_holes = |node: &Node| {
        node.inputs[..] == [hole_guard]
            && (node.op == Op::Guard(Test::Cell.to_passing()) || (node.op.is_conversion() && needs_tag_test))
    };
    let candidates = nodes.iter().take(MAX_FUSION_DISTANCE).map(|&id| &graph[id]);
    let distance = candidates.take_while(|node| !matches!(node.op, Op::Call { .. })).position(rejects_holes);
    let Some(distance) = distance.filter(|_| graph[element].op == Op::LoadElement) else { return };
    let fused = nodes[distance];
    nodes[..=distance].rotate_right(1);
    graph[fused].inputs[0] = element;
    graph[fused].state = graph[hole_guard].state;
    graph[fused].materializations = std::mem::take(&mut graph[hole_guard].materializations);
    graph[hole_guard].make_infallible(Op::Proof);
    graph[hole_guard].inputs.push(fused);
}

/// The reciprocal of a power of two is exact, so multiplying by it has the same result as dividing.
fn multiply_by_reciprocal(graph: &mut Graph, division: NodeId) {
    const SIGN_AND_EXPONENT_BITS: u32 = 12;
    if let Some(divisor) = graph.as_number(graph[division].inputs[1])
        && divisor.to_bits() << SIGN_AND_EXPONENT_BITS == 0
        && divisor.is_normal()
        && divisor.recip().is_normal()
    {
        graph[division].op = Op::Float(FloatOp::Mul);
        graph[division].inputs[1] = graph.make_float64(divisor.recip());
    }
}

/// Returns the int32 that the double `id` was converted from.
fn find_integer_source(graph: &mut Graph, id: NodeId) -> Option<NodeId> {
    match graph[id].op {
        Op::ToFloat64 { .. } => Some(graph[id].inputs[0]).filter(|&source| graph[source].repr == Repr::Int32),
        _ => graph.as_int32(id).map(|value| graph.make_int32(value)),
    }
}

/// Compares int32s instead of the doubles that were converted from them.
pub fn compare_as_integers(graph: &mut Graph, _: &ControlFlow) {
    for block in graph.get_block_ids() {
        let branch = graph.get_block(block).get_terminator();
        if let Op::Branch(Test::Float(cond)) = graph[branch].op
            && let Some(lhs) = find_integer_source(graph, graph[branch].inputs[0])
            && let Some(rhs) = find_integer_source(graph, graph[branch].inputs[1])
        {
            graph[branch].op = Op::Branch(Test::Int(cond));
            graph[branch].inputs = [lhs, rhs][..].into();
        }
    }
}

//! Dead code elimination.

use super::control_flow::ControlFlow;
use crate::opt::ir::{Graph, Node, NodeId, Op, Type};

/// Also removes arithmetic that would deoptimize on overflow, if its result is unused.
pub fn remove_dead_nodes(graph: &mut Graph, _: &ControlFlow) {
    // Converting anything but a number could run user code, so that speculation must be checked.
    sweep_nodes(graph, |graph, node| node.op.is_conversion() && !graph[node.inputs[0]].ty.is_subtype_of(Type::NUMBER));
}

/// Keeps every node that can deoptimize, because range analysis derives facts from its success.
pub fn remove_dead_infallible_nodes(graph: &mut Graph, _: &ControlFlow) {
    sweep_nodes(graph, |_, node| node.state.is_some());
}

/// Drops the inputs that only constrain code motion, and what was computed for them. No node may move afterwards.
pub fn remove_witnesses(graph: &mut Graph, control_flow: &ControlFlow) {
    for node in graph.nodes.iter_mut().filter(|node| matches!(node.op, Op::Pi(_) | Op::Proof)) {
        node.inputs.truncate(1);
    }
    remove_dead_infallible_nodes(graph, control_flow);
}

/// A deopt needs no refinement, and can box a number itself.
fn strip_deopt_values(graph: &mut Graph) {
    let strip_value = |id: NodeId| {
        let root = graph.get_root(id);
        if let Op::Box { .. } = graph[root].op { graph.get_root(graph[root].inputs[0]) } else { root }
    };
    let stripped: Vec<NodeId> = (0..graph.nodes.len() as NodeId).map(strip_value).collect();
    let objects = graph.nodes.iter_mut().flat_map(|node| &mut node.materializations);
    for value in graph.state_values.iter_mut().flatten().chain(objects.flat_map(|object| &mut object.words)) {
        *value = stripped[*value as usize];
    }
}

fn sweep_nodes(graph: &mut Graph, must_keep: impl Fn(&Graph, &Node) -> bool) {
    strip_deopt_values(graph);
    let mut is_live = vec![false; graph.nodes.len()];
    let mut is_state_live = vec![false; graph.frames.len()];
    let placed = graph.blocks.iter().flat_map(|block| &block.nodes).copied();
    let mut worklist: Vec<NodeId> =
        placed.filter(|&id| graph[id].op.get_effects().required || must_keep(graph, &graph[id])).collect();
    while let Some(id) = worklist.pop() {
        if std::mem::replace(&mut is_live[id as usize], true) {
            continue;
        }
        let node = &graph[id];
        worklist.extend(node.inputs.iter().chain(node.materializations.iter().flat_map(|object| &object.words)));
        for state in graph.iterate_states(node.state) {
            if std::mem::replace(&mut is_state_live[state], true) {
                break;
            }
            worklist.extend(&graph.state_values[state]);
        }
    }
    for block in &mut graph.blocks {
        block.phis.retain(|&id| is_live[id as usize]);
        block.nodes.retain(|&id| is_live[id as usize]);
    }
}

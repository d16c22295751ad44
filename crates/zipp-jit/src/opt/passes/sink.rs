//! Allocation sinking. An allocation moves down to the last of the stores that initialize it, so that it is written
//! once, with its final shape and no write barriers. A deopt on the way materializes it.

use super::control_flow::ControlFlow;
use crate::opt::ir::*;

/// How many nodes an allocation may move past.
const MAX_DISTANCE: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    block: BlockId,
    index: usize,
}

pub fn sink_allocations(graph: &mut Graph, _: &ControlFlow) {
    for block in graph.get_block_ids() {
        // Going backwards keeps the indices that are still to be visited valid.
        for index in (0..graph.get_block(block).nodes.len()).rev() {
            let start = Position { block, index };
            if matches!(graph[graph.get_block(block).nodes[index]].op, Op::Allocate { .. })
                && let Some(end) = find_last_initializer(graph, start)
            {
                sink_allocation(graph, start, end);
            }
        }
    }
}

fn is_initializer(graph: &Graph, node: &Node, allocation: NodeId) -> bool {
    match (node.op, &node.inputs[..]) {
        (Op::Store { field, .. }, &[_, value]) => {
            field.get_word_index().is_some() && value != allocation && graph[value].repr == Repr::Tagged
        }
        (op, _) => matches!(op, Op::SetShape { .. }),
    }
}

/// Returns the last store that runs on every path from the allocation at `start`, before anything else uses it.
fn find_last_initializer(graph: &Graph, start: Position) -> Option<Position> {
    let allocation = graph.get_block(start.block).nodes[start.index];
    let uses_allocation = |id: NodeId| graph[id].inputs.contains(&allocation);
    let mut last = None;
    // Every path from the allocation passes through a block only if no edge so far has jumped beyond it.
    let mut furthest_successor = start.block;
    let mut distance = 0;
    for id in start.block..graph.blocks.len() as BlockId {
        let block = graph.get_block(id);
        let is_dominated = block.predecessors.iter().all(|predecessor| (start.block..id).contains(predecessor));
        if id > start.block && (!is_dominated || block.phis.iter().any(|&phi| uses_allocation(phi))) {
            break;
        }
        let first_index = if id == start.block { start.index + 1 } else { 0 };
        for (index, &node) in block.nodes.iter().enumerate().skip(first_index) {
            distance += 1;
            match uses_allocation(node) {
                true if furthest_successor == id && is_initializer(graph, &graph[node], allocation) => {
                    last = Some(Position { block: id, index });
                }
                false if distance < MAX_DISTANCE => {}
                _ => return last,
            }
        }
        if block.successors.iter().any(|&successor| successor <= id) {
            break;
        }
        furthest_successor = block.successors.iter().copied().fold(furthest_successor, BlockId::max);
    }
    last
}

fn sink_allocation(graph: &mut Graph, start: Position, end: Position) {
    let allocation = graph.get_block(start.block).nodes[start.index];
    let mut contents = graph.describe_allocation(allocation).expect("the node at start is an allocation");
    for block in start.block..=end.block {
        let mut kept = Vec::new();
        for (index, id) in std::mem::take(&mut graph.get_block_mut(block).nodes).into_iter().enumerate() {
            let position = Position { block, index };
            let node = &graph[id];
            match node.op {
                _ if position == start => {}
                _ if position < start || position > end => kept.push(id),
                Op::Store { field, .. } if node.inputs[0] == allocation => {
                    contents.words[field.get_word_index().expect("an initializer is past the header")] = node.inputs[1];
                }
                Op::SetShape { to, .. } if node.inputs[0] == allocation => contents.set_shape_id(to),
                _ => {
                    if graph.iterate_deopt_values(node).any(|value| value == allocation) {
                        graph[id].materializations.push(contents.clone());
                    }
                    kept.push(id);
                }
            }
            if position == end {
                kept.push(allocation);
            }
        }
        graph.get_block_mut(block).nodes = kept;
    }
    graph[allocation].op = Op::Allocate { size: 8 * (contents.words.len() as u32 + 1), header: contents.header };
    graph[allocation].inputs = contents.words.into();
}

//! Turns branches with a constant result into jumps, and removes the blocks that become unreachable.

use super::fold_test;
use crate::opt::ir::{BlockId, Graph, Op};

/// Returns whether any edge was removed.
pub fn prune_edges(graph: &mut Graph) -> bool {
    let mut is_reachable = vec![false; graph.blocks.len()];
    is_reachable[0] = true;
    let mut changed = false;
    for id in graph.get_block_ids() {
        if !is_reachable[id as usize] {
            continue;
        }
        let terminator = graph.get_block(id).get_terminator();
        if let Op::Branch(test) = graph[terminator].op
            && let Some(result) = fold_test(graph, test, &graph[terminator].inputs)
        {
            graph[terminator].make_infallible(Op::Jump);
            graph[terminator].inputs.clear();
            graph.get_block_mut(id).successors.remove(usize::from(result));
            changed = true;
        }
        for &successor in &graph.get_block(id).successors {
            is_reachable[successor as usize] = true;
        }
    }
    if changed {
        remove_unreachable_blocks(graph, &is_reachable);
    }
    changed
}

fn remove_unreachable_blocks(graph: &mut Graph, is_reachable: &[bool]) {
    let mut next_id = 0..;
    let new_ids: Vec<Option<BlockId>> =
        is_reachable.iter().map(|&is_reachable| if is_reachable { next_id.next() } else { None }).collect();
    let get_new_id = |&id: &BlockId| new_ids[id as usize];
    for (mut block, _) in std::mem::take(&mut graph.blocks).into_iter().zip(is_reachable).filter(|(_, keep)| **keep) {
        for &phi in &block.phis {
            let mut predecessors = block.predecessors.iter();
            graph[phi].inputs.retain(|_| predecessors.next().and_then(get_new_id).is_some());
        }
        block.predecessors = block.predecessors.iter().filter_map(get_new_id).collect();
        block.successors = block.successors.iter().filter_map(get_new_id).collect();
        graph.blocks.push(block);
    }
}

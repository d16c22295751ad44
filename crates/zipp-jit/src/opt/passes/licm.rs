//! Loop-invariant code motion.
//!
//! Invariant: a node moves only if its opcode is `movable`, all of its inputs are defined outside the loop, and the
//! loop writes nothing that it reads. Guards and `Pi` nodes are inputs, so no node can move above the test that makes
//! it safe.
//!
//! In a peeled loop, GVN has already removed the invariant guards. In any other loop they are hoisted speculatively,
//! and deoptimize to the loop's entry. A reason that has caused a deopt there is not hoisted again.

use super::control_flow::{ControlFlow, Loop, find_defining_blocks};
use crate::exit::ExitKind;
use crate::opt::ir::{AliasSet, BlockId, Graph, LoopEntry, NodeId};

pub fn hoist_invariants(graph: &mut Graph, control_flow: &ControlFlow) {
    let mut defining_blocks = find_defining_blocks(graph);
    for current_loop in control_flow.loops.iter().rev() {
        let writes = current_loop.compute_writes(graph);
        let header = graph.get_block(current_loop.header);
        let preheader = header.predecessors[0];
        let entry = header.loop_entry.expect("a loop header has an entry state");
        // A block that only some iterations run would pay for a hoisted node on every entry.
        for &block in current_loop.blocks.iter().filter(|&&block| control_flow.dominates(block, current_loop.latch)) {
            let mut nodes = std::mem::take(&mut graph.get_block_mut(block).nodes);
            nodes.retain(|&id| {
                if !is_invariant(graph, id, current_loop, writes, &defining_blocks) || !may_speculate(graph, id, entry)
                {
                    return true;
                }
                graph[id].state = graph[id].state.map(|_| entry.state);
                graph.append_node(preheader, id);
                defining_blocks[id as usize] = preheader;
                false
            });
            graph.get_block_mut(block).nodes = nodes;
        }
    }
}

fn is_invariant(graph: &Graph, id: NodeId, current_loop: &Loop, writes: AliasSet, defining_blocks: &[BlockId]) -> bool {
    let effects = graph[id].op.get_effects();
    effects.movable
        && effects.reads & writes == 0
        && graph[id].inputs.iter().all(|&input| defining_blocks[input as usize] < current_loop.header)
}

fn may_speculate(graph: &Graph, id: NodeId, entry: LoopEntry) -> bool {
    /// After this many deopts at a loop's entry, for any reasons, no guard is hoisted there.
    const MAX_ENTRY_FAILURES: u32 = 3;
    let node = &graph[id];
    node.state.is_none()
        || (entry.history.count_failures() < MAX_ENTRY_FAILURES
            && matches!(graph.get_exit_kind(node), ExitKind::Eager(reason) if !entry.history.has_failed(reason)))
}

//! Selects the blocks whose calls save the live registers themselves.
//!
//! The register allocator otherwise spills whatever is live across a call, on every path.

use super::control_flow::ControlFlow;
use crate::opt::ir::{BlockId, Graph, Op};

/// With more calls than this, most iterations of a loop make one.
const MAX_CALLS_IN_LOOP: usize = 3;

fn count_hot_calls(graph: &Graph, block: BlockId) -> usize {
    let block = graph.get_block(block);
    block.nodes.iter().filter(|&&node| !block.is_cold && matches!(graph[node].op, Op::Call { .. })).count()
}

pub fn select_saving_blocks(graph: &mut Graph, control_flow: &ControlFlow) {
    for block in &mut graph.blocks {
        block.saves_registers = block.is_cold;
    }
    for current_loop in &control_flow.loops {
        let calling_blocks: Vec<BlockId> =
            current_loop.blocks.iter().copied().filter(|&block| count_hot_calls(graph, block) > 0).collect();
        let call_count: usize = calling_blocks.iter().map(|&block| count_hot_calls(graph, block)).sum();
        let always_calls = calling_blocks.iter().any(|&block| control_flow.dominates(block, current_loop.latch));
        if call_count <= MAX_CALLS_IN_LOOP && !always_calls {
            for block in calling_blocks {
                graph.get_block_mut(block).saves_registers = true;
            }
        }
    }
}

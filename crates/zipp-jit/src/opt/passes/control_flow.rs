//! The dominator tree and the loop forest.

use crate::opt::ir::{AliasSet, BlockId, Graph};

pub struct Loop {
    pub header: BlockId,
    /// The block that ends with the back edge.
    pub latch: BlockId,
    /// The blocks that can reach the back edge, in order.
    pub blocks: Vec<BlockId>,
}

impl Loop {
    fn new(graph: &Graph, header: BlockId, latch: BlockId) -> Loop {
        let mut is_member = vec![false; (latch - header) as usize + 1];
        let mut worklist = vec![latch];
        while let Some(block) = worklist.pop() {
            let was_member = std::mem::replace(&mut is_member[(block - header) as usize], true);
            if !was_member && block != header {
                worklist.extend(&graph.get_block(block).predecessors);
            }
        }
        let blocks = (header..=latch).filter(|block| is_member[(block - header) as usize]).collect();
        Loop { header, latch, blocks }
    }

    /// Returns the alias classes that an iteration may write.
    pub fn compute_writes(&self, graph: &Graph) -> AliasSet {
        let nodes = self.blocks.iter().flat_map(|&block| &graph.get_block(block).nodes);
        nodes.fold(0, |writes, &node| writes | graph[node].op.get_effects().writes)
    }
}

/// A block's subtree of the dominator tree, as an interval of preorder numbers.
#[derive(Clone, Copy)]
struct Subtree {
    preorder: u32,
    size: u32,
}

pub struct ControlFlow {
    subtrees: Vec<Subtree>,
    /// Sorted by header, so an outer loop precedes the loops that it contains.
    pub loops: Vec<Loop>,
}

fn find_common_dominator(dominators: &[BlockId], mut lhs: BlockId, mut rhs: BlockId) -> BlockId {
    while lhs != rhs {
        let later = lhs.max(rhs);
        lhs = lhs.min(rhs);
        rhs = dominators[later as usize];
    }
    lhs
}

impl ControlFlow {
    pub fn new(graph: &Graph) -> ControlFlow {
        let block_count = graph.blocks.len();
        let mut dominators = vec![0; block_count];
        let mut loops = Vec::new();
        for id in graph.get_block_ids().skip(1) {
            let predecessors = graph.get_block(id).predecessors.iter().copied();
            let forward = predecessors.clone().filter(|&predecessor| predecessor < id);
            let dominator = forward.reduce(|lhs, rhs| find_common_dominator(&dominators, lhs, rhs));
            dominators[id as usize] = dominator.expect("every block is reachable");
            loops.extend(predecessors.filter(|&latch| latch >= id).map(|latch| Loop::new(graph, id, latch)));
        }
        let mut subtrees = vec![Subtree { preorder: 0, size: 1 }; block_count];
        for block in (1..block_count).rev() {
            subtrees[dominators[block] as usize].size += subtrees[block].size;
        }
        let mut next_child_preorder = vec![1; block_count];
        for block in 1..block_count {
            let dominator = dominators[block] as usize;
            subtrees[block].preorder = next_child_preorder[dominator];
            next_child_preorder[dominator] += subtrees[block].size;
            next_child_preorder[block] = subtrees[block].preorder + 1;
        }
        ControlFlow { subtrees, loops }
    }

    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let subtree = self.subtrees[dominator as usize];
        self.subtrees[block as usize].preorder.wrapping_sub(subtree.preorder) < subtree.size
    }
}

/// Returns the block that defines each node. A constant counts as defined in the entry block.
pub fn find_defining_blocks(graph: &Graph) -> Vec<BlockId> {
    let mut defining_blocks = vec![0; graph.nodes.len()];
    for block in graph.get_block_ids() {
        for node in graph.get_block(block).iterate_nodes() {
            defining_blocks[node as usize] = block;
        }
    }
    defining_blocks
}

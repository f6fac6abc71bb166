//! Finds where lanes that part at a jump meet again: at its immediate post-dominator, as both
//! vendors' compilers arrange. A way that ends in a trap holds nobody up, so it does not count.

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::code::{Instruction, Op};

pub fn find(instructions: &mut [Instruction], blocks: &[usize]) {
    let block_at = |index: usize| NodeIndex::new(blocks.partition_point(|&start| start < index));
    // The end of the function stands for its return.
    let exit = block_at(instructions.len());
    let mut reversed = DiGraph::<(), ()>::new();
    for _ in blocks {
        reversed.add_node(());
    }
    for bounds in blocks.windows(2) {
        let last = &instructions[bounds[1] - 1];
        let next = block_at(bounds[1]);
        let successors = match &last.op {
            Op::Jump { target, .. } => [Some(block_at(*target)), last.guard.map(|_| next)],
            Op::Return => [Some(exit), None],
            op => [(!op.ends_path()).then_some(next), None],
        };
        for successor in successors.into_iter().flatten() {
            reversed.add_edge(successor, block_at(bounds[0]), ());
        }
    }
    let tree = dominators::simple_fast(&reversed, exit);
    for bounds in blocks.windows(2) {
        if let Op::Jump { join, .. } = &mut instructions[bounds[1] - 1].op {
            let meeting = tree.immediate_dominator(block_at(bounds[0]));
            *join = meeting.filter(|&block| block != exit).map(|block| blocks[block.index()]);
        }
    }
}

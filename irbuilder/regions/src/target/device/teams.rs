//! A teams construct that is not fused with a loop. The launch has made its teams.

use directives::Leaf;
use hir::*;

use super::reduce;
use crate::common::rewrite;
use crate::target::lowering::privates::privatize;
use crate::target::lowering::{Forking, Lowering};

pub fn lower(cx: &mut Lowering, construct: &mut Construct, body: Block) -> Block {
    let mut block = Block::new();
    for kind in construct.kinds() {
        if let ClauseKind::Reduction(reduction) = kind {
            reduce::checked_bytes(cx, &mut block, reduction);
        }
    }
    let privates = privatize(cx, &mut block, construct);
    block.push(Stmt::block(body));
    let finish = reduce::across_teams(cx, &privates.partials, false, construct.span);
    if cx.forking == Forking::Together && !finish.is_empty() {
        block.push(Stmt::construct(rewrite::like(construct, Leaf::Parallel, Vec::new()), finish));
    } else {
        block.extend(finish);
    }
    block
}

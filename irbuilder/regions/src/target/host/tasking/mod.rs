//! Tasks and cancellation on the host, through libomp.

pub mod cancel;
mod captures;
mod depend;
pub mod reduction;
mod task;
mod taskloop;

use directives::{Flag, Leaf};
use hir::*;

use self::depend::{dependences, lower_depobj, wait_for};
use self::reduction::{begin_taskgroup, end_taskgroup, reduced_items};
use self::task::lower_task;
use self::taskloop::lower_taskloop;
use super::caller::kmp;
use crate::common::rewrite;
use crate::target::lowering::Lowering;

/// Lowers a tasking construct, and refuses any other.
pub fn lower(cx: &mut Lowering, construct: &mut Construct, body: Block) -> Block {
    match construct.leaf {
        Leaf::Task => lower_task(cx, construct, body),
        Leaf::Taskloop => lower_taskloop(cx, construct, body),
        Leaf::Taskgroup => lower_taskgroup(cx, construct, body),
        Leaf::Taskwait => lower_taskwait(cx, construct),
        Leaf::Depobj => lower_depobj(cx, construct),
        Leaf::Taskyield => {
            vec![kmp(cx, rt::__kmpc_omp_taskyield, construct.span, [Expr::i32(0)]).eval()]
        }
        _ => cx.refuse(construct),
    }
}

fn lower_taskwait(cx: &mut Lowering, construct: &mut Construct) -> Block {
    let (span, mut block) = (construct.span, Block::new());
    if construct.take_flag(Flag::Nowait) {
        let kinds =
            construct.take(|kind| matches!(kind, ClauseKind::Depend(_)).then(|| kind.clone()));
        return lower_task(cx, &mut rewrite::like(construct, Leaf::Task, kinds), block);
    }
    let wait = match dependences(cx, &mut block, construct) {
        Some(dependences) => wait_for(cx, dependences, span),
        None => kmp(cx, rt::__kmpc_omp_taskwait, span, []).eval(),
    };
    block.push(wait);
    block
}

fn lower_taskgroup(cx: &mut Lowering, construct: &mut Construct, body: Block) -> Block {
    let mut block = Block::new();
    let items = reduced_items(cx, &mut block, construct);
    block.push(begin_taskgroup(cx, &items, construct.span));
    block.extend([Stmt::block(body), end_taskgroup(cx, construct.span)]);
    block
}

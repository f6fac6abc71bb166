//! `lastprivate(conditional:)`. Each thread notes the iteration in which it last assigned the
//! variable, and the latest of those wins.

use hir::*;
use source::Span;

use super::buffer::with_team_buffer;
use super::shared::SharedLoop;
use crate::common::loops::number;
use crate::common::rewrite;
use crate::target::lowering::Lowering;

/// Returns what follows the loop. Each thread must run its chunks in rising order.
pub fn track_assignments(cx: &mut Lowering, shared: &mut SharedLoop, span: Span) -> Block {
    let mut after = Block::new();
    for (variable, original) in std::mem::take(&mut shared.privates.conditional) {
        let stamp = cx.module.define(&mut shared.block, number(0));
        let note = cx.module.place(stamp).assign(cx.module.load(shared.space.index) + 1);
        rewrite::each_stmt_mut(&mut shared.body, |stmt| match &stmt.kind {
            StmtKind::Assign(place, _) if place.root() == Some(variable) => {
                stmt.kind =
                    Expr::zero(Type::Void).after(vec![stmt.clone(), note.clone()]).eval().kind;
                false
            }
            StmtKind::Construct(inner, _) => !rewrite::privatizes(inner, variable),
            _ => true,
        });

        let is_first = cx.is_first_thread();
        let start = |module: &mut Module, memory: Expr| {
            vec![memory.deref_as(Type::U64).assign(module.load(stamp))]
        };
        let compete = |cx: &mut Lowering, memory: Expr| {
            let (latest, mine) = (memory.deref_as(Type::U64), cx.module.load(stamp));
            let is_later = latest.clone().load().compare(Comparison::LessEqual, mine.clone());
            let win = vec![
                latest.assign(mine.clone()),
                original.deref().assign(cx.module.load(variable)),
            ];
            let contest = vec![Stmt::when(mine.convert(Type::Bool).and(is_later), win)];
            vec![cx.runtime.critical(cx, ".lastprivate", contest, span)]
        };
        after.push(with_team_buffer(cx, number(8), is_first, span, start, compete));
    }
    after
}

//! `lastprivate(conditional:)`. Each thread notes the iteration in which it last assigned the
//! variable, and the latest of those wins.

use hir::*;
use source::Span;

use super::SharedLoop;
use crate::common::loops::number;
use crate::common::rewrite;
use crate::target::lowering::Lowering;

impl Lowering<'_> {
    /// Returns what follows the loop. Each thread must run its chunks in rising order.
    pub(super) fn track_assignments(&mut self, shared: &mut SharedLoop, span: Span) -> Block {
        let mut after = Block::new();
        for (variable, original) in std::mem::take(&mut shared.privates.conditional) {
            let stamp = self.module.define(&mut shared.block, number(0));
            let note = self.module.place(stamp).assign(self.module.load(shared.space.index) + 1);
            rewrite::each_stmt_mut(&mut shared.body, |stmt| match &stmt.kind {
                StmtKind::Assign(place, _) if place.root() == Some(variable) => {
                    stmt.kind =
                        Expr::zero(Type::Void).after(vec![stmt.clone(), note.clone()]).eval().kind;
                    false
                }
                StmtKind::Construct(inner, _) => !rewrite::privatizes(inner, variable),
                _ => true,
            });

            let is_first = self.is_first_thread();
            let start = |module: &Module, memory: Expr| {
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
            after.push(self.with_team_buffer(number(8), is_first, span, start, compete));
        }
        after
    }

    /// Every thread of the team runs this. The source allocates and fills a buffer, then all use it.
    pub(super) fn with_team_buffer(
        &mut self,
        bytes: Expr,
        is_source: Expr,
        span: Span,
        fill: impl FnOnce(&Module, Expr) -> Block,
        use_it: impl FnOnce(&mut Lowering, Expr) -> Block,
    ) -> Stmt {
        let mut block = Block::new();
        let is_source = self.module.keep(&mut block, is_source);
        let variable = self.module.define(&mut block, Expr::null());
        let (place, memory) = (self.module.place(variable), self.module.load(variable));
        let allocated = self.runtime.allocate(self, bytes, 16, None);
        let filled = [vec![place.clone().assign(allocated)], fill(self.module, memory.clone())];
        block.push(Stmt::when(is_source.clone(), filled.concat()));
        block.push(place.assign(self.runtime.broadcast(
            self,
            memory.clone(),
            is_source.clone(),
            span,
        )));
        block.extend(use_it(self, memory.clone()));
        block.push(self.barrier(span));
        block.push(Stmt::when(is_source, vec![self.free(memory)]));
        Stmt::block(block)
    }
}

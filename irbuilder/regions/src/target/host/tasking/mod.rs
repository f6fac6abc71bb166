//! Tasks and cancellation on the host, through libomp.

mod cancel;
mod captures;
mod depend;
mod reduction;
mod task;
mod taskloop;

use directives::{Flag, Leaf};
use hir::*;
use source::Span;

use super::Caller;
use crate::common::rewrite;
use crate::target::lowering::Lowering;

impl Lowering<'_> {
    /// Lowers a tasking construct, and refuses any other.
    pub fn lower_tasking(&mut self, construct: &mut Construct, body: Block) -> Block {
        match construct.leaf {
            Leaf::Task => self.lower_task(construct, body),
            Leaf::Taskloop => self.lower_taskloop(construct, body),
            Leaf::Taskgroup => self.lower_taskgroup(construct, body),
            Leaf::Taskwait => self.lower_taskwait(construct),
            Leaf::Depobj => self.lower_depobj(construct),
            Leaf::Taskyield => {
                vec![self.kmp(rt::__kmpc_omp_taskyield, construct.span, [Expr::i32(0)]).eval()]
            }
            _ => self.refuse(construct),
        }
    }

    /// Calls a function of libomp that begins with a location and the caller's number.
    fn kmp<const REST: usize, const ALL: usize>(
        &mut self,
        function: rt::Function<ALL>,
        span: Span,
        rest: [Expr; REST],
    ) -> Expr {
        let arguments = Caller::new(self, span).with(rest);
        self.module.call_runtime(function, arguments)
    }

    fn lower_taskwait(&mut self, construct: &mut Construct) -> Block {
        let (span, mut block) = (construct.span, Block::new());
        if construct.take_flag(Flag::Nowait) {
            let kinds =
                construct.take(|kind| matches!(kind, ClauseKind::Depend(_)).then(|| kind.clone()));
            return self.lower_task(&mut rewrite::like(construct, Leaf::Task, kinds), block);
        }
        let wait = match self.dependences(&mut block, construct) {
            Some(dependences) => self.wait_for(dependences, span),
            None => self.kmp(rt::__kmpc_omp_taskwait, span, []).eval(),
        };
        block.push(wait);
        block
    }

    fn lower_taskgroup(&mut self, construct: &mut Construct, body: Block) -> Block {
        let mut block = Block::new();
        let items = self.reduced_items(&mut block, construct);
        block.push(self.begin_taskgroup(&items, construct.span));
        block.extend([Stmt::block(body), self.end_taskgroup(construct.span)]);
        block
    }
}

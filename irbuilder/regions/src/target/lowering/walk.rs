//! Lowers the constructs of one function, outermost first. What a construct becomes is walked in its
//! turn, so lowering may spell one construct by others.

use directives::Leaf;
use hir::visit::VisitorMut;
use hir::*;

use super::scope::Scope;
use super::state::Lowering;
use super::worksharing::{blocks, loops};
use crate::common::rewrite;

pub fn lower_body(cx: &mut Lowering, body: &mut Block) {
    if rewrite::contains(body, |_| true) {
        cx.scope = Scope::new(cx.module, cx.function, body);
        lower_block(cx, body);
    }
}

/// For a part of the function at hand.
pub fn lower_block(cx: &mut Lowering, block: &mut Block) {
    Walk(cx).block(block);
}

fn lower_construct(cx: &mut Lowering, mut construct: Construct, body: Block) -> Block {
    let lowered = match construct.leaf {
        Leaf::Distribute => loops::lower_distribute(cx, &mut construct, body),
        Leaf::For => loops::lower_for(cx, &mut construct, body),
        Leaf::Simd => loops::lower_simd(cx, &mut construct, body),
        Leaf::Sections => blocks::lower_sections(cx, &mut construct, body),
        Leaf::Single => blocks::lower_single(cx, &mut construct, body),
        Leaf::Scope => blocks::lower_scope(cx, &mut construct, body),
        Leaf::Masked => blocks::lower_masked(cx, &mut construct, body),
        Leaf::Critical => blocks::lower_critical(cx, &mut construct, body),
        Leaf::Barrier => vec![cx.barrier(construct.span)],
        _ => cx.runtime.lower(cx, &mut construct, body),
    };
    construct.finish(&mut cx.diagnostics);
    lowered
}

struct Walk<'a, 'b>(&'a mut Lowering<'b>);

impl VisitorMut for Walk<'_, '_> {
    fn block(&mut self, block: &mut Block) {
        let mark = self.0.scope.mark();
        self.walk_block(block);
        self.0.scope.leave(mark);
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        if self.0.runtime.hold(self.0, stmt) {
            return;
        }
        if let Some((construct, body)) = rewrite::take_construct(stmt) {
            stmt.kind = StmtKind::Block(lower_construct(self.0, construct, body));
        }
        self.walk_stmt(stmt);
        self.0.scope.note(stmt);
    }
}

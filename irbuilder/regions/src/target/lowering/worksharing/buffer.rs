//! Memory that one thread fills and all of its team then use.

use hir::*;
use source::Span;

use crate::target::lowering::Lowering;

/// Every thread of the team runs this. The source allocates and fills a buffer, then all use it.
pub fn with_team_buffer(
    cx: &mut Lowering,
    bytes: Expr,
    is_source: Expr,
    span: Span,
    fill: impl FnOnce(&mut Module, Expr) -> Block,
    use_it: impl FnOnce(&mut Lowering, Expr) -> Block,
) -> Stmt {
    let mut block = Block::new();
    let is_source = cx.module.keep(&mut block, is_source);
    let variable = cx.module.define(&mut block, Expr::null());
    let (place, memory) = (cx.module.place(variable), cx.module.load(variable));
    let allocated = cx.runtime.allocate(cx, bytes, 16, None);
    let filled = [vec![place.clone().assign(allocated)], fill(cx.module, memory.clone())];
    block.push(Stmt::when(is_source.clone(), filled.concat()));
    block.push(place.assign(cx.runtime.broadcast(cx, memory.clone(), is_source.clone(), span)));
    block.extend(use_it(cx, memory.clone()));
    block.push(cx.barrier(span));
    block.push(Stmt::when(is_source, vec![cx.free(memory)]));
    Stmt::block(block)
}

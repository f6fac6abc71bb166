//! Reductions on the host. libomp combines the threads' copies in a tree, through a function of
//! two lists of them, or has a few threads take turns at the originals.

use hir::*;
use source::Span;

use super::caller::{Caller, named_lock};
use crate::target::lowering::{Lowering, Partial};

pub fn across_threads(cx: &mut Lowering, partials: &[Partial], span: Span) -> Block {
    let mut block = Block::new();
    if partials.is_empty() {
        return block;
    }
    let partials: Vec<Partial> =
        partials.iter().map(|it| it.detached(cx.module, &mut block)).collect();
    let (caller, lock) = (Caller::new(cx, span), named_lock(cx, ".reduction"));
    let module = &mut *cx.module;

    // The list holds each copy's address and its length.
    let ty = Type::I64.array(2 * partials.len() as u64);
    let list = module.declare(&mut block, ty.clone());
    let lists = [(); 2].map(|()| module.temporary(ty.clone().pointer()));
    let mut combiner = Block::new();
    for (position, partial) in (0..).step_by(2).zip(&partials) {
        let word = |list: Place, offset: i64| list.index(Expr::i64(position + offset));
        block.push(word(module.place(list), 0).assign(partial.copy.clone().convert(Type::I64)));
        block.push(word(module.place(list), 1).assign(partial.count.clone()));
        let [to, from] = lists
            .map(|list| word(module.load(list).deref(), 0).load().convert(Type::byte_pointer()));
        let count = match partial.count.as_int() {
            Some(_) => partial.count.clone(),
            None => word(module.load(lists[0]).deref(), 1).load(),
        };
        combiner.push(Partial { count, ..partial.clone() }.apply(
            module,
            partial.recipe.combine,
            to,
            from,
        ));
    }
    let symbol = Symbol::new("reduction.lists", Linkage::Internal);
    let combiner = module.define_function(symbol, lists.into(), Type::Void, combiner, Span::NONE);

    let mut merges: Block = partials.iter().map(|partial| partial.merge(module)).collect();
    let (count, bytes) = (Expr::i32(partials.len() as i32), module.size(&ty));
    let arguments =
        [count, bytes, module.address(list), module.function_pointer(combiner), lock.clone()];
    merges.push(cx.invoke(rt::__kmpc_end_reduce_nowait, caller.with([lock])));
    block.push(Stmt::when(cx.test(rt::__kmpc_reduce_nowait, caller.with(arguments)), merges));
    vec![Stmt::block(block)]
}

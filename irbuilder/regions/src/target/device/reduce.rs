//! Reductions on a device, through the type-blind routines of `devicertl`.

use hir::*;
use source::Span;

use super::site::site;
use crate::common::bytes::copy_bytes;
use crate::common::items::extent;
use crate::common::loops::number;
use crate::target::lowering::{Lowering, Partial};

/// The arguments that describe an element to the runtime: its size, scratch memory, and combiner.
fn element_arguments(cx: &mut Lowering, block: &mut Block, partial: &Partial) -> [Expr; 3] {
    let module = &mut *cx.module;
    let bytes = module.size_of(&partial.element).unwrap_or_default();
    let scratch = module.define(block, Expr::zero(Type::U32.array(2 * bytes.div_ceil(4))));
    module[scratch].align = Some(module.align_of(&partial.element).max(4));
    [number(bytes), module.address(scratch), module.function_pointer(partial.recipe.combine)]
}

/// Totals the region's copies in those of its first thread, which it returns.
pub fn into_first_thread(
    cx: &mut Lowering,
    block: &mut Block,
    partials: &[Partial],
    span: Span,
) -> Vec<Partial> {
    let mut totals = Vec::new();
    for partial in partials {
        let total = partial.detached(cx.module, block);
        let [bytes, scratch, combine] = element_arguments(cx, block, &total);
        let arguments =
            [total.copy.clone(), total.count.clone(), bytes, scratch, combine, site(cx, span)];
        block.push(cx.invoke(rt::__ferry_reduce, arguments));
        totals.push(total);
    }
    totals
}

pub fn across_threads(cx: &mut Lowering, partials: &[Partial], span: Span) -> Block {
    let mut block = Block::new();
    let totals = into_first_thread(cx, &mut block, partials, span);
    if !totals.is_empty() {
        let merges = totals.iter().map(|total| total.merge(cx.module)).collect();
        block.push(Stmt::when(cx.is_first_thread(), merges));
    }
    block
}

/// The size of a reduction across teams, as a `U64`. The host sized its workspace, so the kernel
/// stops if mapped data has made the section longer here.
pub fn checked_bytes(cx: &mut Lowering, block: &mut Block, reduction: &Reduction) -> Expr {
    let item = &reduction.item;
    let Some((first, count)) = extent(cx.module, item) else { return number(0) };
    let bytes = (count * cx.module.size(&first.ty)).convert(Type::U64);
    if let Some(reserved) = reduction.workspace.and_then(|it| it.bytes) {
        let reserved = cx.module.load(reserved);
        let message =
            format!("the reduction of `{}` is longer on the device than on the host", item.text);
        let message = cx.module.string(message.as_bytes());
        block.push(Stmt::when(
            reserved.less_than(bytes.clone()),
            vec![cx.invoke(rt::__ferry_fail, [message])],
        ));
    }
    bytes
}

/// Every thread of the region runs this, where the first holds the team's totals.
pub fn across_teams(cx: &mut Lowering, partials: &[Partial], span: Span) -> Block {
    let (mut stores, mut gathers) = (Block::new(), Block::new());
    for partial in partials {
        let Some(slots) = partial.workspace.map(|it| cx.module.load(it.results)) else {
            cx.diagnostics
                .unsupported(partial.span, "a reduction across teams or gangs in this position");
            continue;
        };
        let bytes = partial.bytes(cx.module);
        let own = slots
            .clone()
            .offset_bytes(cx.ask(rt::omp_get_team_num).convert(Type::I64) * bytes.clone());
        stores.push(if partial.count.as_int() == Some(1) {
            // A copy of bytes has no alignment, and on a GPU would store them one by one.
            let [to, from] =
                [own, partial.copy.clone()].map(|it| it.deref_as(partial.element.clone()));
            to.assign(from.load())
        } else {
            copy_bytes(own, partial.copy.clone(), bytes)
        });
        let [bytes, scratch, combine] = element_arguments(cx, &mut gathers, partial);
        let arguments = [
            partial.original.clone(),
            slots.clone(),
            partial.count.clone(),
            bytes,
            scratch,
            combine,
            site(cx, span),
        ];
        let gather = cx.invoke(rt::__ferry_gather, arguments);
        gathers.push(match &partial.spacing {
            Some(spacing) => {
                Stmt::branch(spacing.has_gaps(), gather_apart(cx, partial, slots), vec![gather])
            }
            None => gather,
        });
    }
    let Some(kernel) = cx.module[cx.function].kernel.filter(|_| !stores.is_empty()) else {
        return Block::new();
    };
    let arguments = [cx.module.load(kernel.word).convert(Type::byte_pointer()), site(cx, span)];
    vec![
        Stmt::when(cx.is_first_thread(), stores),
        Stmt::when(cx.test(rt::__ferry_is_last_team, arguments), gathers),
    ]
}

/// For an original with gaps, which the runtime cannot index: each thread takes some elements, and
/// adds every team's total to them in order.
fn gather_apart(cx: &mut Lowering, partial: &Partial, slots: Expr) -> Block {
    let Some(spacing) = &partial.spacing else { return Block::new() };
    let [thread, threads, teams] =
        [rt::omp_get_thread_num, rt::omp_get_num_threads, rt::omp_get_num_teams]
            .map(|routine| cx.ask(routine).convert(Type::I64));
    let (module, mut block) = (&mut *cx.module, Block::new());
    let (position, team) =
        (module.define(&mut block, thread), module.declare(&mut block, Type::I64));
    let [to, from] = spacing.offsets(module.load(position));
    let total = slots.offset_bytes(module.load(team) * partial.bytes(module) + from);
    let combine =
        module.call(partial.recipe.combine, [partial.original.clone().offset_bytes(to), total]);
    let each = Stmt::count(team, Expr::i64(0), teams, vec![combine.eval()]);
    let step = module.place(position).assign(module.load(position) + threads);
    block.push(Stmt::repeat(
        module.load(position).less_than(spacing.count()),
        vec![each],
        vec![step],
    ));
    block
}

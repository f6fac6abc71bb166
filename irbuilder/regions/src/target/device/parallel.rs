//! `parallel` on a device, in each of the three ways that [`Forking`] names.

use directives::{Leaf, ReductionKind, Role, Setting};
use hir::uses::{free_variables, loop_depth};
use hir::*;

use crate::common::counts::take_count;
use crate::common::loops::{Header, Nest};
use crate::common::rewrite;
use crate::target::lowering::outline::outline;
use crate::target::lowering::walk::lower_block;
use crate::target::lowering::worksharing::blocks::{insist, replicate};
use crate::target::lowering::{Forking, Lowering};

/// Takes the clauses that act before the region starts, in whichever way it runs, and evaluates them
/// at the end of `before`. Yields the number of threads that they ask for, as a `U32`, or 0.
fn begin(cx: &mut Lowering, construct: &mut Construct, before: &mut Block) -> Expr {
    // A device binds its threads itself, and gives a nested region one thread.
    construct
        .clauses
        .retain(|it| !matches!(it.kind, ClauseKind::ProcBind(_) | ClauseKind::Sizes(_)));
    let requested = take_count(construct, Setting::NumThreads).unwrap_or(Expr::i32(0));
    cx.module.keep(before, requested.convert(Type::U32))
}

fn region(cx: &mut Lowering, construct: &mut Construct, body: Block, requested: &Expr) -> Block {
    insist(cx, construct, requested).into_iter().chain(replicate(cx, construct, body)).collect()
}

/// The address of room for a thread's context, which a region in line saves and restores.
pub fn saved_context(module: &mut Module, block: &mut Block) -> Expr {
    let saved = module.declare(block, Type::U64.array(8));
    module.address(saved)
}

pub fn lower(cx: &mut Lowering, construct: &mut Construct, body: Block) -> Block {
    let mut block = Block::new();
    let requested = begin(cx, construct, &mut block);
    let inside = region(cx, construct, body, &requested);
    if cx.forking == Forking::Alone {
        let saved = saved_context(cx.module, &mut block);
        block.push(cx.invoke(rt::__ferry_enter_alone, [saved.clone()]));
        block.extend([Stmt::block(inside), cx.invoke(rt::__ferry_leave, [saved])]);
    } else {
        let outlined = outline(cx, &mut block, inside, 0, construct.span);
        block.push(
            cx.invoke(rt::__ferry_parallel, [outlined.function, outlined.captures, requested]),
        );
    }
    block
}

/// The numbers that a construct reduces with an operator of the language.
fn reduced_numbers(construct: &Construct) -> impl Iterator<Item = VarId> {
    construct.kinds().filter_map(|kind| match kind {
        ClauseKind::Reduction(Reduction { item, operator, kind: ReductionKind::Plain, .. })
            if !matches!(operator, Operator::Declared(_))
                && !item.place.ty.is_aggregate()
                && item.sections.is_empty() =>
        {
            item.place.as_variable()
        }
        _ => None,
    })
}

/// The variables that only a region's first thread reaches, as it adds the region's total to them.
fn totals(module: &Module, parallel: &Construct, body: &[Stmt]) -> Vec<VarId> {
    let mut totals = Vec::from_iter(reduced_numbers(parallel));
    let mut clauses = parallel.clauses.clone();
    if let Some((looping, nest)) = rewrite::sole_construct(body).filter(|it| it.0.leaf == Leaf::For)
        && let Some(Nest { before, headers, .. }) = Nest::peek(module, nest, loop_depth(looping))
    {
        // Every thread evaluates these, before it has its copies.
        let bounds = headers.iter().flat_map(Header::bounds).map(|it| it.clone().eval());
        let evaluated = free_variables(module, &Vec::from_iter(before.into_iter().chain(bounds)));
        totals.extend(reduced_numbers(looping).filter(|it| !evaluated.contains_key(it)));
        clauses.extend(looping.clauses.iter().cloned());
    }
    clauses.retain(|clause| match &clause.kind {
        ClauseKind::Reduction(it) => {
            it.item.place.as_variable().is_none_or(|it| !totals.contains(&it))
        }
        kind => !matches!(kind, ClauseKind::Listed(Role::Shared, _)),
    });
    let others =
        Stmt::construct(Construct { clauses, ..parallel.sibling(Leaf::Parallel) }, Block::new());
    let named = free_variables(module, &[others]);
    totals.retain(|it| !named.contains_key(it));
    totals
}

/// Lowers the inside of a team kernel's region. What is left of the construct marks the region for
/// the pass `team`: it has its number of threads, and lists its [`totals`] as `lastprivate`. So does
/// the mark around the workers' code.
/// Returns whether `stmt` is either.
pub fn hold(cx: &mut Lowering, stmt: &mut Stmt) -> bool {
    if let StmtKind::Construct(workers, code) = &mut stmt.kind
        && workers.leaf == Leaf::Parallel
        && workers.value(Setting::Workers).is_some()
    {
        lower_block(cx, code);
        return true;
    }
    let is_held = |leaf| leaf == Leaf::Parallel && cx.forking == Forking::Together;
    let Some((mut construct, body)) = rewrite::take_if(stmt, is_held) else { return false };
    let mut before = Block::new();
    let requested = begin(cx, &mut construct, &mut before);
    let totals = totals(cx.module, &construct, &body);
    cx.forking = Forking::Alone;
    let mut inside = region(cx, &mut construct, body, &requested);
    let requested = ClauseKind::Value(Setting::NumThreads, requested);
    lower_block(cx, &mut inside);
    cx.forking = Forking::Together;
    let mut mark = rewrite::like(&construct, Leaf::Parallel, vec![requested]);
    totals.into_iter().for_each(|it| rewrite::list(cx.module, &mut mark, Role::LastPrivate, it));
    *stmt = Stmt::construct(mark, inside);
    rewrite::precede(stmt, before);
    construct.finish(&mut cx.diagnostics);
    true
}

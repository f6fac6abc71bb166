//! Moves an independent loop outside a dependent one that has nothing else in it. The nest is then
//! one launch, in which each thread runs the dependent loop for itself.
//!
//! ```text
//! for j {                              =>  for i {
//!   for i { a[j][i] += a[j - 1][i] }         for j { a[j][i] += a[j - 1][i] }
//! }                                        }
//! ```
//!
//! That is legal just when the loop is independent in its new place too: then no dependence runs
//! from one of its iterations to another, and the rest keep their order.

use dependence::Nest;
use directives::Flag;
use hir::*;

use super::places::{self, Kind, Region};
use super::split::is_free;
use super::{tight, versions};
use crate::common::context::Context;
use crate::common::loops::marked::*;
use crate::common::loops::report;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    places::each_region(cx, |cx, region, block| {
        if region.kind == Kind::Kernels {
            rewrite::each_stmt_mut(block, |stmt| match as_loop(stmt) {
                Some((construct, _)) if construct.has_flag(Flag::SerialVersion) => false,
                Some((construct, _)) if !is_sequential(construct) => !improve(cx, region, stmt),
                _ => true,
            });
        }
    });
}

/// Returns whether the nest's outermost loop is parallel now. If not, those inside it are launches
/// of their own, and nothing has changed.
fn improve(cx: &mut Context, region: &Region, stmt: &mut Stmt) -> bool {
    let has_pair = |it: &Stmt| as_loop(it).is_some() && movable(it).len() > 1;
    let is_vouched = as_loop(stmt).is_some_and(|it| is_parallel(it.0));
    if !visit::any_stmt(std::slice::from_ref(stmt), has_pair) {
        return true;
    }
    let module = &*cx.module;
    let Some((nest, test)) = places::analyse_apart(module, region.names, stmt) else { return true };
    let mut is_parallel = is_vouched || nest.judge(0).is_ok();
    let mut current = stmt.clone();
    let apart = test.as_int().is_none().then(|| ClauseKind::Flag(Flag::Apart));
    as_loop_mut(&mut current).into_iter().zip(apart).for_each(|((it, _), flag)| add(it, flag));
    let mut moved = Vec::new();
    // Outer loops come first, and a move leaves each construct where it was.
    for position in 0.. {
        let Some(looping) = nth_loop(&current, position) else { break };
        let span = looping.span;
        if let Some(better) = interchanged(module, region, &current, position) {
            (current, is_parallel) = (better, true);
            moved.push(span);
        } else if !is_parallel {
            return false;
        }
    }
    if let Some(&outermost) = moved.first() {
        as_loop_mut(&mut current)
            .into_iter()
            .filter(|_| test.as_int().is_none())
            .for_each(|it| _ = it.0.take_flag(Flag::Apart));
        *stmt = versions::choose(test.clone(), vec![current], stmt);
        versions::explain(cx, region, outermost, &test);
    }
    for span in moved {
        report::explain(
            cx,
            &region.construct,
            span,
            "interchanged",
            "with an independent loop inside it",
        );
    }
    true
}

fn nth_loop(nest: &Stmt, position: usize) -> Option<&Stmt> {
    fn search<'a>(block: &'a [Stmt], left: &mut usize) -> Option<&'a Stmt> {
        block.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Construct(..) if std::mem::replace(left, left.wrapping_sub(1)) == 0 => {
                Some(stmt)
            }
            StmtKind::Construct(_, inner) | StmtKind::Block(inner) => search(inner, left),
            StmtKind::For(counted) => search(&counted.body, left),
            StmtKind::If(_, then, otherwise) => {
                search(then, left).or_else(|| search(otherwise, left))
            }
            _ => None,
        })
    }
    search(std::slice::from_ref(nest), &mut { position })
}

/// The loops from this one inwards that have nothing between them, and no clause or later use of
/// their variables that ties them to their place.
fn movable(looping: &Stmt) -> Vec<&For> {
    let mut loops = Vec::new();
    let mut next = as_loop(looping);
    while let Some((_, body)) = next
        .filter(|(it, body)| it.leaf == directives::Leaf::Loop && is_free(it) && owns_counter(body))
    {
        let Some((_, counted)) = tight::only_loop(body) else { break };
        loops.push(counted);
        next = rewrite::sole_construct(&counted.body);
    }
    loops
}

/// The nest with an independent loop in the place of its construct at `position`, if that is dependent.
fn interchanged(module: &Module, region: &Region, root: &Stmt, position: usize) -> Option<Stmt> {
    let loops = Some(movable(nth_loop(root, position)?)).filter(|it| it.len() > 1)?;
    let nest = places::analyse(module, region.names, root, &[])?;
    let ids = loops.iter().map(|it| nest.find(it)).collect::<Option<Vec<_>>>()?;
    nest.judge(ids[0]).err()?;
    let is_free_of_test = |nest: &Nest, id| {
        nest.judge(id).is_ok_and(|it| !it.needs_test() && it.accumulators.is_empty())
    };
    let is_worthy = |&(level, &id): &(usize, &usize)| {
        nest.count(id).is_none_or(|it| it >= FEWEST_FOR_THREADS)
            && nest.has_steady_bounds(id, ids[0])
            && !ids[..level].iter().any(|&it| nest.has_obstacle(it))
            && nest.judge(id).is_ok()
    };
    ids.iter().enumerate().skip(1).filter(is_worthy).find_map(|(level, _)| {
        let mut block = vec![root.clone()];
        let wanted = std::ptr::from_ref(nth_loop(&block[0], position)?);
        rewrite::each_stmt_mut(&mut block, |stmt| {
            let is_it = std::ptr::eq(stmt, wanted);
            as_loop_mut(stmt)
                .into_iter()
                .filter(|_| is_it)
                .for_each(|it| tight::move_loop(it.1, level, 0));
            !is_it
        });
        let nest = places::analyse(module, region.names, &block[0], &[])?;
        let outer = nest.find(first_loop(as_loop(nth_loop(&block[0], position)?)?.1)?.0)?;
        is_free_of_test(&nest, outer).then(|| block[0].clone())
    })
}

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
//! from one of its iterations to another, and the rest keep their order. Inside a parallel loop it
//! would save no launch, and have a core of `cpu` walk across its rows, so it is not done there.

use std::slice::from_ref;

use dependence::{LoopId, Nest};
use directives::Flag;
use hir::*;

use super::places::{self, Kind, Region};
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
    let has_pair = |it: &Stmt| movable(it).len() > 1;
    if as_loop(stmt).is_some_and(|it| is_parallel(it.0))
        || !visit::any_stmt(from_ref(stmt), has_pair)
    {
        return true;
    }
    let Some((nest, test)) = places::analyse_apart(cx.module, region.names, stmt) else {
        return true;
    };
    if nest.judge(0).is_ok() {
        return true;
    }
    let Some(better) = interchanged(cx.module, region, &nest, stmt, test.as_int().is_none()) else {
        return false;
    };
    report::explain(
        cx,
        &region.construct,
        stmt.span,
        "interchanged",
        "with an independent loop inside it",
    );
    versions::explain(cx, region, stmt.span, &test);
    *stmt = versions::choose(test, vec![better], stmt);
    true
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

/// The nest with an independent loop outermost. `is_tested` says that a test will show its bases apart.
fn interchanged(
    module: &Module,
    region: &Region,
    nest: &Nest,
    root: &Stmt,
    is_tested: bool,
) -> Option<Stmt> {
    let loops = movable(root).into_iter().map(|it| nest.find(it)).collect::<Option<Vec<_>>>()?;
    let is_worthy = |&(level, &looping): &(usize, &LoopId)| {
        nest.count(looping).is_none_or(|it| it >= FEWEST_FOR_THREADS)
            && nest.has_steady_bounds(looping, 0)
            && !loops[..level].iter().any(|&it| nest.has_obstacle(it))
            && nest.judge(looping).is_ok()
    };
    loops.iter().enumerate().skip(1).filter(is_worthy).find_map(|(level, _)| {
        let mut moved = root.clone();
        tight::move_loop(as_loop_mut(&mut moved)?.1, level, 0);
        let mut nest = places::analyse(module, region.names, &moved, &[])?;
        if is_tested {
            nest.trust_bases();
        }
        let is_sure = nest.judge(0).is_ok_and(|it| !it.needs_test() && it.accumulators.is_empty());
        is_sure.then_some(moved)
    })
}

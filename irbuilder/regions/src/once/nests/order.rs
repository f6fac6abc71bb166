//! Of the loops that one construct collapses, makes innermost the one whose neighbouring iterations
//! touch neighbouring data, since those go to neighbouring threads. Loops whose levels the program
//! names keep their order.
//!
//! ```text
//! #loop concurrent collapse(2) {           =>  #loop concurrent collapse(2) {
//!   for i { for j { a[j][i] = b[j][i] } }        for j { for i { a[j][i] = b[j][i] } }
//! }                                            }
//! ```

use directives::Role;
use hir::*;

use super::places::{self, Region};
use super::tight;
use crate::common::context::Context;
use crate::common::loops::marked::*;
use crate::common::loops::report;
use crate::common::rewrite;

/// The order of the source stands unless another moves less than this share of the memory.
const WORTHWHILE: f64 = 0.9;

pub fn run(cx: &mut Context) {
    places::each_region(cx, |cx, region, block| {
        rewrite::each_stmt_mut(block, |stmt| {
            if let Some(mut sectors) = sectors_by_level(cx.module, region, stmt)
                && let Some((construct, body)) = as_loop_mut(stmt)
                && let Some((_, span)) = first_loop(body)
                && sort(body, &mut sectors)
            {
                let innermost =
                    associated(construct, body).last().map(|it| &cx.module[it.variable].name);
                let reason = format!(
                    "so that neighbouring threads take neighbouring values of `{}`",
                    innermost.map_or("", |it| it)
                );
                report::explain(cx, &region.construct, span, "interchanged", reason);
            }
            true
        });
    });
}

/// Moves the cheapest loop innermost, and the next one around it, since a warp may span several short
/// rows. Returns whether any moved.
fn sort(body: &mut Block, sectors: &mut [f64]) -> bool {
    let mut has_moved = false;
    for level in (1..sectors.len()).rev() {
        let best =
            (0..level).rev().min_by(|&a, &b| sectors[a].total_cmp(&sectors[b])).unwrap_or(level);
        if sectors[best] < WORTHWHILE * sectors[level] {
            tight::move_loop(body, best, level);
            sectors[best..=level].rotate_left(1);
            has_moved = true;
        }
    }
    has_moved
}

/// What the nest moves with each of its loops innermost, if they may change places.
fn sectors_by_level(module: &Module, region: &Region, stmt: &Stmt) -> Option<Vec<f64>> {
    let (construct, body) = as_loop(stmt)?;
    let depth = uses::loop_depth(construct);
    let fixes_order = |kind: &ClauseKind| match kind {
        ClauseKind::Listed(Role::LastPrivate, item) => {
            uses::loop_variables(body, depth).iter().any(|&it| item.place.root() == Some(it))
        }
        _ => matches!(kind, ClauseKind::Level(_) | ClauseKind::Sizes(_) | ClauseKind::Schedule(_)),
    };
    // A loop inside that has the threads has its own order.
    if depth < 2
        || !is_parallel(construct)
        || construct.kinds().any(fixes_order)
        || any_parallel(body, |_, _| true)
    {
        return None;
    }
    let nest = places::analyse(module, region.names, stmt, &[])?;
    let loops = tight::chain(body)
        .take(depth)
        .map(|it| nest.find(it.1).filter(|&it| nest.has_steady_bounds(it, 0)));
    let loops = loops.collect::<Option<Vec<_>>>().filter(|it| it.len() == depth)?;
    Some(loops.iter().map(|&it| nest.sectors(0, Some(it))).collect())
}

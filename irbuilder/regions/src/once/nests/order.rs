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
            if let Some(best) = best_level(cx.module, region, stmt)
                && let Some((construct, body)) = as_loop_mut(stmt)
            {
                let (span, counter) = (construct.span, associated(construct, body)[best].variable);
                tight::move_loop(body, best, uses::loop_depth(construct) - 1);
                let reason = format!(
                    "so that neighbouring threads take neighbouring values of `{}`",
                    cx.module[counter].name
                );
                report::explain(
                    cx,
                    &region.construct,
                    first_loop(body).map_or(span, |it| it.1),
                    "interchanged",
                    reason,
                );
            }
            true
        });
    });
}

/// The level of the loop that should be innermost, if another is.
fn best_level(module: &Module, region: &Region, stmt: &Stmt) -> Option<usize> {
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
    let sectors = Vec::from_iter(loops.iter().map(|&it| nest.sectors(0, Some(it))));
    let best = (0..depth).rev().min_by(|&a, &b| sectors[a].total_cmp(&sectors[b]))?;
    (sectors[best] < WORTHWHILE * sectors[depth - 1]).then_some(best)
}

//! Warns of a reduction whose result cannot leave its `target` region, as the scalar is the
//! region's own copy. The standard says so, and the programmer seldom means it.
//!
//! ```text
//! #compute {                          =>  the same, and a warning that
//!   #teams reduction(add: s) { ... }      the result in `s` is lost
//! }
//! ```

use directives::{Category, Leaf, Standard};
use hir::uses::{Usage, free_variables};
use hir::*;

use crate::common::context::Context;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| check_regions(cx, body));
}

fn check_regions(cx: &mut Context, body: &[Stmt]) {
    visit::each_stmt(body, |stmt| match &stmt.kind {
        StmtKind::Construct(target, region)
            if target.leaf == Leaf::Compute && target.standard == Standard::OpenMp =>
        {
            check(cx, target, region)
        }
        _ => {}
    });
}

fn check(cx: &mut Context, target: &Construct, region: &Block) {
    let mut reduced: Vec<(VarId, &str, source::Span)> = Vec::new();
    visit::each_stmt(region, |stmt| {
        let StmtKind::Construct(construct, _) = &stmt.kind else { return };
        for kind in construct.kinds() {
            if let ClauseKind::Reduction(Reduction { item, .. }) = kind
                && let Some(variable) = item.place.as_variable()
                && is_copied(cx.module, target, variable)
                && reduced.iter().all(|it| it.0 != variable)
            {
                reduced.push((variable, &cx.module[variable].name, item.span));
            }
        }
    });
    if !reduced.is_empty() {
        let from_outside = free_variables(cx.module, region);
        reduced.retain(|(variable, ..)| from_outside.contains_key(variable));
    }
    for (variable, name, span) in reduced {
        let mut rest = region.clone();
        rewrite::each_stmt_mut(&mut rest, |stmt| {
            if matches!(&stmt.kind, StmtKind::Construct(it, _) if rewrite::privatizes(it, variable))
            {
                rewrite::take_construct(stmt);
            }
            true
        });
        let is_used = free_variables(cx.module, &rest)
            .get(&variable)
            .is_some_and(|it| it.contains(Usage::READ));
        if !is_used {
            cx.diagnostics
                .warning(
                    span,
                    format!("the result in `{name}` is lost when the `target` region ends"),
                )
                .name("lost-reduction")
                .note(target.span, "a scalar that no clause lists here is the region's own copy")
                .help(format!("add `map(tofrom: {name})` to `target`"));
        }
    }
}

/// Whether the region gets a copy of the variable, and no clause has asked for that.
fn is_copied(module: &Module, target: &Construct, variable: VarId) -> bool {
    let ty = &module[variable].ty;
    let is_stated = |kind: &ClauseKind| match kind {
        ClauseKind::Map(Map { item, .. })
        | ClauseKind::Listed(_, item)
        | ClauseKind::Reduction(Reduction { item, .. }) => {
            rewrite::base_variable(&item.place) == Some(variable)
        }
        ClauseKind::DefaultMap { category, .. } => *category == Category::Scalar,
        _ => false,
    };
    !ty.is_aggregate()
        && !ty.is_pointer()
        && mapping::residence(module, variable) == Residence::Unstated
        && !target.kinds().any(is_stated)
}

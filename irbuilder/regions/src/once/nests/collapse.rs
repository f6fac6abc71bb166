//! Joins parallel loops that have nothing between them, so that gangs and threads share all their
//! iterations and the kernel needs no barrier.
//!
//! ```text
//! #loop concurrent { for j {              =>  #loop concurrent collapse(2) {
//!   #loop concurrent { for i ... }              for j { for i ... }
//! } }                                         }
//! ```

use directives::{Constant, Flag, Leaf, Level, Role, Standard};
use hir::*;
use source::Span;

use super::places::{self, Kind};
use crate::common::context::Context;
use crate::common::loops::marked::*;
use crate::common::loops::{Nest, report};
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    places::each_region(cx, |cx, region, block| {
        let is_serial =
            |it: &Stmt| matches!(&it.kind, StmtKind::Construct(it, _) if it.has_flag(Flag::Serial));
        if region.kind == Kind::Parallel && visit::any_stmt(block, is_serial) {
            return;
        }
        rewrite::each_stmt_mut(block, |stmt| {
            if let Some((outer, body)) = as_loop_mut(stmt).filter(|it| is_parallel(it.0)) {
                while let Some(inner) = absorb(cx.module, outer, body) {
                    report::explain(
                        cx,
                        &region.construct,
                        inner,
                        "collapsed",
                        "with the loop around it",
                    );
                }
            }
            true
        });
    });
}

/// The body of the innermost of `depth` loops that have nothing between them.
fn tight_body(block: &mut Block, depth: usize) -> Option<&mut Block> {
    if depth == 0 {
        return Some(block);
    }
    let mut busy = block.iter_mut().filter(|stmt| !rewrite::is_idle(stmt));
    match (busy.next().map(|it| &mut it.kind), busy.next()) {
        (Some(StmtKind::Block(inner)), None) => tight_body(inner, depth),
        (Some(StmtKind::For(counted)), None) => tight_body(&mut counted.body, depth - 1),
        _ => None,
    }
}

/// Whether a construct's clauses mean the same for any number of loops.
fn is_plain(construct: &Construct) -> bool {
    !construct.kinds().any(|it| {
        matches!(
            it,
            ClauseKind::Sizes(_)
                | ClauseKind::Schedule(_)
                | ClauseKind::Constant(Constant::Dimension, _)
        )
    })
}

/// Whether the iterations of `inner` need nothing that they share within one of `outer`'s.
fn shares_nothing(outer: &Construct, inner: &Construct) -> bool {
    let is_shared_array = |kind: &ClauseKind| match kind {
        ClauseKind::Listed(Role::Private | Role::LastPrivate, item) => {
            (!item.sections.is_empty() || item.place.ty.is_aggregate())
                && !item.place.as_variable().is_some_and(|it| rewrite::privatizes(inner, it))
        }
        _ => false,
    };
    let is_outers =
        |it: &Reduction| reductions(outer).any(|outer| same_item(&outer.item, &it.item));
    !outer.kinds().any(is_shared_array) && reductions(inner).all(is_outers)
}

/// Collapses the loop construct that is all of this one's body into it, if that changes nothing.
/// Returns where its loop stands.
fn absorb(module: &Module, outer: &mut Construct, body: &mut Block) -> Option<Span> {
    let depth = uses::loop_depth(outer);
    let (inner, nest) = rewrite::sole_construct(tight_body(body, depth)?)?;
    let (_, span) = first_loop(nest)?;
    let (outer_levels, inner_levels) = (stated_levels(outer), stated_levels(inner));
    if inner.leaf != Leaf::Loop
        || !(is_parallel(inner)
            && is_plain(inner)
            && is_plain(outer)
            && shares_nothing(outer, inner))
        || outer_levels.contains(&Level::Lanes)
    {
        return None;
    }
    let depth_of_both = depth + uses::loop_depth(inner);
    let mut merged = body.clone();
    let inner = rewrite::dissolve(tight_body(&mut merged, depth)?, Leaf::Loop)?;
    Nest::peek(module, &merged, depth_of_both).filter(|it| !it.is_ragged(module))?;
    *body = merged;
    outer.take_constant(Constant::Collapse);
    add(outer, ClauseKind::Constant(Constant::Collapse, depth_of_both as u32));
    // A level that either loop left open is open still.
    match (outer_levels.is_empty(), inner_levels.is_empty()) {
        _ if outer.standard == Standard::OpenMp => {}
        (true, false) => add(outer, ClauseKind::Level(Level::Teams)),
        (false, true) => add(outer, ClauseKind::Level(Level::Lanes)),
        _ => {}
    }
    for clause in inner.clauses {
        let is_new = match &clause.kind {
            ClauseKind::Reduction(_)
            | ClauseKind::Constant(Constant::Collapse, _)
            | ClauseKind::Flag(_) => false,
            ClauseKind::Value(setting, _) => outer.value(*setting).is_none(),
            other => rewrite::privatized(other).is_none_or(|it| !rewrite::privatizes(outer, it)),
        };
        outer.clauses.extend(is_new.then_some(clause));
    }
    Some(span)
}

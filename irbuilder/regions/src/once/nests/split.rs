//! Cuts a loop of `kernels` into several, where some statements keep the others from running in
//! parallel. This is known as loop distribution.
//!
//! ```text
//! #loop unmarked { for i {    =>  #loop unmarked { for i { a[i] = 2 * b[i] } }
//!   a[i] = 2 * b[i]               #loop unmarked { for i { s[i] = s[i - 1] + a[i] } }
//!   s[i] = s[i - 1] + a[i]
//! } }
//! ```

use dependence::Part;
use hir::*;

use super::places::{self, Kind, Region};
use super::versions;
use crate::common::context::Context;
use crate::common::loops::marked::*;
use crate::common::loops::{Header, report};
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    places::each_region(cx, |cx, region, block| {
        if region.kind == Kind::Kernels {
            split_in(cx, region, block);
        }
    });
}

fn split_in(cx: &mut Context, region: &Region, block: &mut Block) {
    rewrite::each_stmt_mut(block, |stmt| {
        let Some((construct, body)) = as_loop(stmt) else { return true };
        if !is_free(construct) {
            return is_sequential(construct);
        }
        let Some((nest, test)) = places::analyse_apart(cx.module, region.names, stmt) else {
            return false;
        };
        if nest.judge(0).is_ok() {
            return false;
        }
        let Some(parts) = nest.parts() else { return true };
        let parts = Block::from_iter(parts.iter().filter_map(|it| keep(stmt, it)));
        let (span, reason) = (
            first_loop(body).map_or(stmt.span, |it| it.1),
            format!(
                "into {} loops, so that some of its statements can run in parallel",
                parts.len()
            ),
        );
        report::explain(cx, &region.construct, span, "split", reason);
        versions::explain(cx, region, span, &test);
        *stmt = versions::choose(test, parts, stmt);
        false
    });
}

/// A copy of a statement with only what belongs to a part, unless that is nothing.
fn keep(stmt: &Stmt, part: &Part) -> Option<Stmt> {
    let kept = |block: &Block| {
        let kept = Block::from_iter(block.iter().filter_map(|it| keep(it, part)));
        let is_declaration = |it: &Stmt| matches!(it.kind, StmtKind::Let(_) | StmtKind::Bind(..));
        (!kept.iter().all(is_declaration)).then_some(kept)
    };
    let kind = match &stmt.kind {
        _ if part.leaves_out(stmt) => return None,
        StmtKind::Block(inner) => StmtKind::Block(kept(inner)?),
        StmtKind::Construct(construct, body) => StmtKind::Construct(construct.clone(), kept(body)?),
        StmtKind::For(counted) => {
            Header::of(counted).around(kept(&counted.body)?, counted.hints).kind
        }
        other => other.clone(),
    };
    Some(Stmt { kind, span: stmt.span })
}

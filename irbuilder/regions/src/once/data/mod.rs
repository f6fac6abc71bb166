//! Turns data directives into calls of the offloading runtime, by the plans that `mapping` makes.
//!
//! ```text
//! #enter_data map(to: a[0 : n])  =>  offload enter on -1
//!                                        "a[0:n]" (a, a, n * 8) to
//! ```
//!
//! Compute constructs have data clauses too, so the pass `kernels` uses the modules here.

pub mod deferred;
mod directive;
pub mod entries;
pub mod explain;
pub mod operands;
pub mod queues;
pub mod words;

use deferred::Deferral;
use directives::{Leaf, Standard};
use hir::*;

use crate::common::context::Context;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| {
        rewrite::each_stmt_mut(body, |stmt| match &mut stmt.kind {
            StmtKind::Construct(compute, region) if compute.leaf == Leaf::Compute => {
                refuse_nested(cx, region);
                false
            }
            _ => {
                lower(cx, stmt);
                true
            }
        });
    });
}

fn lower(cx: &mut Context, stmt: &mut Stmt) {
    let Some((mut construct, body)) = rewrite::take_if(stmt, Leaf::is_data_directive) else {
        return;
    };
    let deferral = Deferral::take(cx, &mut construct);
    let block = directive::lower(cx, &mut construct, body);
    stmt.kind = StmtKind::Block(match deferral {
        Some(deferral) => deferral.wrap(cx.module, block, &[]),
        None => block,
    });
    construct.finish(cx.diagnostics);
}

/// Only the host can call the offloading runtime.
fn refuse_nested(cx: &mut Context, region: &mut Block) {
    rewrite::each_stmt_mut(region, |stmt| {
        let offloads = |leaf: Leaf| leaf == Leaf::Compute || leaf.is_data_directive();
        if let Some((nested, _)) = rewrite::take_if(stmt, offloads) {
            let what = match nested.standard {
                Standard::OpenMp => "a `target` construct inside a region that is offloaded",
                Standard::OpenAcc => "this directive inside a region that is offloaded",
            };
            cx.diagnostics.unsupported(nested.span, what);
        }
        true
    });
}

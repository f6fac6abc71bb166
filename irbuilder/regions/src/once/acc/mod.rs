//! Spells OpenACC's compute constructs and loops as the leaves that OpenMP has, so that everything
//! after is shared. A gang is a team, and its workers and vector lanes are the team's threads.
//!
//! [`auto`] settles which loops are parallel, and [`levels`] which of them get gangs and threads.

mod addresses;
mod auto;
mod dependence;
mod gangs;
mod kernels;
mod levels;
mod parameters;
mod pointers;
mod queued;
mod scalars;
mod sums;
mod tile;

use directives::{Leaf, Level, Standard};
use hir::*;
use scalars::Surroundings;
use source::Span;

use crate::common::context::Context;
use crate::common::rewrite;

/// The state for one function.
struct Acc<'a, 'b> {
    cx: &'a mut Context<'b>,
    around: Surroundings,
    /// The compute construct at hand, to which explanations belong.
    region: (DirectiveId, Span),
    guard: Option<auto::Guard>,
}

fn is_acc(stmt: &Stmt, leaves: &[Leaf]) -> bool {
    matches!(&stmt.kind, StmtKind::Construct(it, _) if it.standard == Standard::OpenAcc && leaves.contains(&it.leaf))
}

pub fn apply(cx: &mut Context, function: FunctionId, body: &mut Block) {
    parameters::narrow(cx.module, body);
    spell_loops(cx, function, body);
    queued::spare_copies_back(cx.module, body);
    queued::await_values(cx.module, body);
    pointers::apply(cx, body);
}

fn spell_loops(cx: &mut Context, function: FunctionId, body: &mut Block) {
    const STARTS: [Leaf; 3] = [Leaf::Compute, Leaf::Kernels, Leaf::Loop];
    if !visit::any_stmt(body, |stmt| is_acc(stmt, &STARTS)) {
        return;
    }
    let attributes = cx.module[function].attributes;
    let around = Surroundings::new(body);
    let mut acc = Acc { cx, around, region: (DirectiveId(0), Span::NONE), guard: None };
    rewrite::each_stmt_mut(body, |stmt| {
        if !is_acc(stmt, &STARTS) {
            return true;
        }
        let Some((construct, body)) = rewrite::take_construct(stmt) else { return false };
        acc.region = (construct.directive, construct.span);
        stmt.kind = StmtKind::Block(match construct.leaf {
            Leaf::Compute => acc.parallel(construct, body),
            Leaf::Kernels => acc.kernels(construct, body),
            _ => acc.orphan(Stmt::construct(construct, body), attributes),
        });
        false
    });
}

fn stated_levels(construct: &Construct) -> Vec<Level> {
    let level = |kind: &ClauseKind| match kind {
        ClauseKind::Level(level) => Some(*level),
        _ => None,
    };
    construct.kinds().filter_map(level).collect()
}

/// The outermost counted loop of a loop construct's body.
fn first_loop(body: &[Stmt]) -> Option<&Stmt> {
    body.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::For(_) => Some(stmt),
        StmtKind::Block(inner) => first_loop(inner),
        _ => None,
    })
}

impl Acc<'_, '_> {
    fn explain(&mut self, looping: Span, decision: &str, reason: String) {
        let line = self.cx.sources.locate(looping).map_or(0, |location| location.line);
        let (subject, decision) = (format!("loop at line {line}"), decision.to_owned());
        self.cx.module.explanations.push(Explanation {
            directive: self.region.0,
            span: self.region.1,
            subject,
            decision,
            reason,
        });
    }

    /// A loop in a routine, which has the levels that the routine was declared with.
    fn orphan(&mut self, looping: Stmt, attributes: Attributes) -> Block {
        let mut block = vec![looping];
        self.settle(&mut block, auto::Search::default());
        let has_gangs = attributes.contains(Attributes::GANG_ROUTINE);
        let has_threads = has_gangs || attributes.contains(Attributes::THREAD_ROUTINE);
        self.assign(&mut block, &levels::Room::in_routine(has_gangs, has_threads));
        block
    }
}

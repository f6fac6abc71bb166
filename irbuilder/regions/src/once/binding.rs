//! Chooses the levels of each `loop` construct, and spells it as the leaves that name them.
//!
//! A loop that binds to teams takes their threads too, unless something inside it can use them.
//!
//! ```text
//! #teams {               =>  #teams {
//!   #loop { for i ... }        #distribute { #parallel { #for concurrent nowait { for i ... } } }
//! }                          }
//! ```

use directives::{Constant, Flag, Leaf, Level, ReductionKind, Role};
use hir::visit::VisitorMut;
use hir::*;

use crate::common::context::Context;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|_, _, body| Binder { around: None }.block(body));
}

struct Binder {
    /// The innermost enclosing construct.
    around: Option<Leaf>,
}

impl VisitorMut for Binder {
    fn stmt(&mut self, stmt: &mut Stmt) {
        if rewrite::leaf_of(stmt) == Some(Leaf::Loop)
            && let Some((construct, body)) = rewrite::take_construct(stmt)
        {
            *stmt = self.bind(construct, body);
        }
        let around = self.around;
        self.around = rewrite::leaf_of(stmt).or(around);
        self.walk_stmt(stmt);
        self.around = around;
        if let StmtKind::Construct(teams, body) = &mut stmt.kind
            && teams.leaf == Leaf::Teams
        {
            lift_reductions(teams, body);
        }
    }
}

impl Binder {
    fn bind(&self, mut construct: Construct, body: Block) -> Stmt {
        let stated = construct.take(|kind| match kind {
            ClauseKind::Level(level) => Some(*level),
            _ => None,
        });
        // What earlier passes noted of the loop no longer matters.
        construct.clauses.retain(|it| {
            !matches!(
                it.kind,
                ClauseKind::Flag(
                    Flag::Concurrent | Flag::Unmarked | Flag::Proven | Flag::SerialVersion
                )
            )
        });
        for clause in &mut construct.clauses {
            if let ClauseKind::Reduction(
                reduction @ Reduction { kind: ReductionKind::Implied, .. },
            ) = &mut clause.kind
            {
                reduction.kind = ReductionKind::Plain;
            }
        }
        let has_inner =
            rewrite::contains(&body, |leaf| matches!(leaf, Leaf::Loop | Leaf::Parallel));
        let leaves: &[Leaf] = match (stated.first(), self.around) {
            (Some(Level::Teams), _) | (None, Some(Leaf::Teams)) if has_inner => &[Leaf::Distribute],
            (Some(Level::Teams), _) | (None, Some(Leaf::Teams)) => {
                &[Leaf::Distribute, Leaf::Parallel, Leaf::For]
            }
            (Some(Level::Threads), Some(Leaf::Distribute)) | (None, Some(Leaf::Distribute)) => {
                &[Leaf::Parallel, Leaf::For]
            }
            (Some(Level::Threads), _) | (None, Some(Leaf::Parallel)) => &[Leaf::For],
            _ if has_inner => return sequential(construct, body),
            _ => &[Leaf::Simd],
        };
        let mut body = body;
        for (position, &leaf) in leaves.iter().enumerate().rev() {
            let is_innermost = position + 1 == leaves.len();
            let mut one = Construct { leaf, is_continuation: position > 0, ..construct.clone() };
            one.clauses.retain(|clause| match clause.kind {
                ClauseKind::Constant(Constant::Collapse, _)
                | ClauseKind::Listed(Role::LastPrivate, _)
                | ClauseKind::Reduction(_) => leaf != Leaf::Parallel,
                _ => is_innermost,
            });
            if leaf == Leaf::For {
                let ends_region = position > 0 || construct.is_continuation;
                let flags =
                    [Flag::Concurrent].into_iter().chain(ends_region.then_some(Flag::Nowait));
                let span = one.span;
                one.clauses
                    .extend(flags.map(|flag| rewrite::implied(ClauseKind::Flag(flag), span)));
            }
            body = vec![Stmt::construct(one, body)];
        }
        body.remove(0)
    }
}

/// A `simd` loop with one lane, which may hold any construct.
fn sequential(mut construct: Construct, body: Block) -> Stmt {
    let one_lane = ClauseKind::Constant(Constant::Safelen, 1);
    construct.clauses.push(rewrite::implied(one_lane, construct.span));
    Stmt::construct(Construct { leaf: Leaf::Simd, is_continuation: false, ..construct }, body)
}

/// Teams reduce cheaply only as they end, so a loop that is all they run hands them its reductions.
fn lift_reductions(teams: &mut Construct, body: &mut Block) {
    let Some((inner, _)) = rewrite::sole_construct_mut(body) else { return };
    if inner.leaf != Leaf::Distribute {
        return;
    }
    let is_reduction = |clause: &mut Clause| matches!(clause.kind, ClauseKind::Reduction(_));
    for clause in inner.clauses.extract_if(.., is_reduction) {
        if !rewrite::privatized(&clause.kind).is_some_and(|it| rewrite::privatizes(teams, it)) {
            teams.clauses.push(clause);
        }
    }
}

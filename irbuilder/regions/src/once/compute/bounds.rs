//! `num_teams` and `thread_limit`, which the host evaluates once, for the launch and for the
//! region's host version alike.

use directives::{Leaf, Setting};
use hir::uses::{Uses, free_variables_of};
use hir::*;

use crate::common::context::Context;
use crate::common::counts::{clamped, take_count};
use crate::common::rewrite;

/// Each is an `I32`, and cheap to repeat.
#[derive(Default)]
pub struct Bounds {
    pub has_teams: bool,
    pub teams: Option<Expr>,
    pub thread_limit: Option<Expr>,
}

fn set(construct: &mut Construct, setting: Setting, value: Expr) {
    let kind = ClauseKind::Value(setting, value.convert(Type::I64));
    construct.clauses.push(rewrite::implied(kind, construct.span));
}

impl Bounds {
    /// Evaluates the clauses at the end of `block`, and has the teams construct use those values.
    pub fn hoist(
        cx: &mut Context,
        block: &mut Block,
        compute: &mut Construct,
        body: &mut Block,
        outside: &Uses,
    ) -> Bounds {
        let limit = compute.take_value(Setting::ThreadLimit);
        let own_limit = limit.map(|limit| cx.module.keep(block, clamped(limit)));
        let mut bounds = Bounds { thread_limit: own_limit.clone(), ..Bounds::default() };
        rewrite::each_stmt_mut(body, |stmt| {
            let StmtKind::Construct(teams, _) = &mut stmt.kind else { return true };
            if teams.leaf != Leaf::Teams {
                return false;
            }
            let count = take_count(teams, Setting::NumTeams);
            let limit = teams.take_value(Setting::ThreadLimit).map(clamped);
            let is_known = |value| {
                free_variables_of(cx.module, value).keys().all(|it| outside.contains_key(it))
            };
            let is_second = bounds.has_teams
                && [&count, &limit, &bounds.teams].into_iter().any(Option::is_some);
            if is_second || !count.iter().chain(&limit).all(is_known) {
                cx.diagnostics.unsupported(
                    teams.span,
                    "a bound on teams or gangs that is settled inside the region",
                );
                return false;
            }
            bounds.has_teams = true;
            bounds.teams = count.map(|count| cx.module.keep(block, count));
            let limit = limit.into_iter().chain(own_limit.clone()).reduce(Expr::min);
            bounds.thread_limit = limit.map(|limit| cx.module.keep(block, limit));
            bounds.teams.iter().for_each(|count| set(teams, Setting::NumTeams, count.clone()));
            bounds
                .thread_limit
                .iter()
                .for_each(|limit| set(teams, Setting::ThreadLimit, limit.clone()));
            false
        });
        bounds
    }

    /// The region's host version. If it can tell which thread runs it, it stays in a construct,
    /// which gives it a thread of its own. libomp keeps a thread limit in a task, so that takes one.
    pub fn on_host(&self, compute: &Construct, body: Block, observes: bool) -> Stmt {
        if !observes {
            return Stmt::block(body);
        }
        let mut own = rewrite::like(compute, Leaf::Compute, Vec::new());
        let Some(limit) = self.thread_limit.clone().filter(|_| !self.has_teams) else {
            return Stmt::construct(own, body);
        };
        set(&mut own, Setting::ThreadLimit, limit);
        let at_once = ClauseKind::Value(Setting::If, Expr::bool(false));
        Stmt::construct(
            rewrite::like(compute, Leaf::Task, vec![at_once]),
            vec![Stmt::construct(own, body)],
        )
    }
}

/// The body as the kernel runs it, where the launch has honoured the bounds.
pub fn for_kernel(module: &mut Module, mut body: Block) -> Block {
    let has_teams = |block: &[Stmt]| rewrite::contains(block, |leaf| leaf == Leaf::Teams);
    rewrite::each_stmt_mut(&mut body, |stmt| match &mut stmt.kind {
        StmtKind::Construct(teams, _) if teams.leaf == Leaf::Teams => {
            teams.take_value(Setting::NumTeams);
            teams.take_value(Setting::ThreadLimit);
            false
        }
        // A metadirective may choose teams on one device, and on another code that must run once.
        StmtKind::If(_, then, otherwise) => {
            if has_teams(then) != has_teams(otherwise) {
                let alone = if has_teams(then) { otherwise } else { then };
                let is_first = module.call_runtime(rt::omp_get_team_num, []).is_zero();
                *alone = vec![Stmt::when(is_first, std::mem::take(alone))];
            }
            true
        }
        _ => true,
    });
    body
}

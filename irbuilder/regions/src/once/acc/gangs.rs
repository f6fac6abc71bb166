//! Settles how many gangs a launch has, and what each has of its own, now that its loops have their
//! levels. With no gang loop, one gang will do.
//!
//! ```text
//! #compute { #teams {                 =>  #compute copy(s) { #teams {
//!   #distribute reduction(+: s) ...         #distribute reduction(+: s) ...
//! } }                                     } }
//!
//! #compute { #teams { x = 1 } }       =>  #compute { #teams num_teams(1) { x = 1 } }
//! ```

use directives::{Flag, Leaf, ReductionKind, Role, Setting};
use hir::uses::{Usage, free_variables};
use hir::*;

use super::clauses::{Launch, copy, each_launch, lists};
use super::sizes::take_all;
use crate::common::context::Context;
use crate::common::loops::marked::{add, calls};
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    each_launch(cx, |cx, Launch { compute, teams, body }| {
        count_gangs(cx, teams, body);
        share_reductions(cx.module, compute, teams, body);
        copy_for_each_gang(cx.module, compute, teams, body);
        let mut unstated = Vec::new();
        for clause in &mut teams.clauses {
            if let ClauseKind::Reduction(
                reduction @ Reduction { kind: ReductionKind::Implied, .. },
            ) = &mut clause.kind
            {
                reduction.kind = ReductionKind::Plain;
                unstated.extend(reduction.item.place.as_variable());
            }
        }
        count_once(cx.module, body, &unstated);
        Block::new()
    });
}

fn count_gangs(cx: &mut Context, teams: &mut Construct, body: &[Stmt]) {
    let counts = take_all(teams, Setting::NumTeams);
    let (is_serial, is_of_kernels) =
        (teams.take_flag(Flag::Serial), teams.take_flag(Flag::OfKernels));
    let calls_gangs = calls(cx.module, body, Attributes::GANG_ROUTINE);
    if calls_gangs && counts.len() > 1 {
        cx.diagnostics.unsupported(teams.span, "a gang routine under several dimensions of gangs");
    }
    let has_gang_loop =
        !is_serial && (calls_gangs || rewrite::contains(body, |it| it == Leaf::Distribute));
    let count = match counts.into_iter().reduce(|all, one| all * one) {
        // Only `parallel` runs its body once in each gang.
        Some(count) if has_gang_loop || !is_of_kernels => Some(count),
        _ if has_gang_loop => cx.default_sizes[0].map(|count| Expr::i64(count.into())),
        _ => Some(Expr::i64(1)),
    };
    count.into_iter().for_each(|it| add(teams, ClauseKind::Value(Setting::NumTeams, it)));
}

/// The result of a loop's reduction goes back to the host, unless the gang owns the variable.
fn share_reductions(module: &Module, compute: &mut Construct, teams: &Construct, body: &mut Block) {
    let outside = free_variables(module, body);
    rewrite::each_stmt_mut(body, |stmt| {
        let StmtKind::Construct(looping, _) = &mut stmt.kind else { return true };
        if looping.leaf != Leaf::Distribute {
            return true;
        }
        looping.clauses.retain(|clause| {
            let ClauseKind::Reduction(Reduction { item, .. }) = &clause.kind else {
                return true;
            };
            let Some(variable) = rewrite::base_variable(&item.place) else { return true };
            if rewrite::privatizes(teams, variable) {
                return false;
            }
            if outside.contains_key(&variable) && !lists(compute, variable) {
                copy(compute, item.clone());
            }
            true
        });
        true
    });
}

/// The launch makes one copy of a `firstprivate` item. Gangs that may change it copy that.
fn copy_for_each_gang(module: &Module, compute: &Construct, teams: &mut Construct, body: &[Stmt]) {
    let uses = free_variables(module, body);
    for clause in &compute.clauses {
        if let ClauseKind::Listed(Role::FirstPrivate, item) = &clause.kind
            && let Some(usage) = rewrite::base_variable(&item.place).and_then(|it| uses.get(&it))
            && (!item.sections.is_empty()
                || item.place.as_variable().is_some_and(|it| module[it].describes_own_data())
                || (item.place.ty.is_aggregate() && *usage != Usage::READ))
        {
            teams.clauses.push(clause.clone());
        }
    }
}

/// Of the gangs that repeat some code, only the first keeps what that adds to a `reduced` variable.
/// The loops have their levels.
fn count_once(module: &mut Module, block: &mut Block, reduced: &[VarId]) {
    if !reduced.is_empty() {
        let gang =
            module.call_runtime(rt::omp_get_team_num, []).convert(Type::U32).convert(Type::I64);
        keep_in_first(module, block, reduced, &gang, &Expr::i64(0));
    }
}

/// `first` is the number of the first gang that does the same work as this one.
fn keep_in_first(
    module: &mut Module,
    block: &mut Block,
    reduced: &[VarId],
    gang: &Expr,
    first: &Expr,
) {
    rewrite::each_stmt_mut(block, |stmt| match &mut stmt.kind {
        StmtKind::Construct(looping, nest) if looping.leaf == Leaf::Distribute => {
            if let [Some(below), Some(across)] = [Setting::GangsBelow, Setting::GangsAcross]
                .map(|it| looping.value(it).map(|it| it.clone().convert(Type::I64)))
            {
                let position = (gang.clone() / below.clone()).binary(BinaryOp::Remainder, across);
                keep_in_first(module, nest, reduced, gang, &(first.clone() + position * below));
            }
            false
        }
        StmtKind::Assign(place, value)
            if place.as_variable().is_some_and(|it| reduced.contains(&it)) =>
        {
            let mut guarded = Block::new();
            let store = place.clone().assign(module.keep(&mut guarded, value.clone()));
            guarded.push(Stmt::when(gang.clone().equals(first.clone()), vec![store]));
            stmt.kind = StmtKind::Block(guarded);
            false
        }
        _ => true,
    });
}

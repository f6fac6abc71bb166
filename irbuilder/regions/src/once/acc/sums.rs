//! A scalar into which `parallel` or `serial` only accumulates comes back, with the value that the
//! code gives in order. As each gang's own copy, which the standard makes it, it would be of no use.
//!
//! ```text
//! #compute { #teams {                  =>  #compute copy(s) { #teams reduction(+: s) {
//!   #loop { for i { s += a[i] } }            #loop { for i { s += a[i] } }
//! } }                                      } }
//! ```

use std::slice::from_ref;

use dependence::liveness::{self, Questions};
use dependence::reductions::accumulators;
use dependence::storage::Names;
use directives::{Flag, Leaf, Level, ReductionKind, Setting};
use hir::uses::{Uses, free_variables};
use hir::visit::Visitor;
use hir::*;
use rustc_hash::FxHashSet;
use source::Span;

use super::clauses::{Launch, as_launch, copy, is_acc, lists};
use super::surroundings::Surroundings;
use crate::common::context::Context;
use crate::common::loops::marked::*;
use crate::common::loops::report;
use crate::common::rewrite;
use crate::once::promises;

/// A loop of the region that accumulates into a scalar from outside, with no clause for that.
struct Sum {
    variable: VarId,
    span: Span,
    looping: Option<Construct>,
}

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, function, body| {
        let mut sums = Vec::new();
        visit::each_stmt(body, |stmt| {
            if let (StmtKind::Construct(compute, region), true) =
                (&stmt.kind, is_acc(stmt, &[Leaf::Compute]))
            {
                sums.push((compute.directive, find(cx.module, compute, region)));
            }
        });
        if sums.iter().all(|it| it.1.is_empty()) {
            return;
        }
        let mut dead = Questions::from_iter(
            sums.iter()
                .map(|(directive, all)| (*directive, all.iter().map(|it| it.variable).collect())),
        );
        let names = Names::of(cx.module, &cx.module[function].parameters, body);
        liveness::keep_dead(cx.module, &names, function, body, &mut dead);
        let around = Surroundings::new(cx.module, body);
        let mut sums = sums.into_iter();
        rewrite::each_stmt_mut(body, |stmt| {
            let Some((directive, mut found)) =
                is_acc(stmt, &[Leaf::Compute]).then(|| sums.next()).flatten()
            else {
                return true;
            };
            found.retain(|it| {
                !dead[&directive].contains(&it.variable) || around.may_be_mapped(it.variable)
            });
            as_launch(stmt)
                .into_iter()
                .zip([found])
                .for_each(|(launch, found)| bring_back(cx, launch, found));
            false
        });
    });
}

/// Whether a construct has a copy of a variable on the program's word, or by a proof.
fn provides_for(construct: &Construct, variable: VarId) -> bool {
    let is_guess = |kind: &ClauseKind| {
        matches!(kind, ClauseKind::Reduction(it) if it.kind == ReductionKind::Implied)
            && !construct.has_flag(Flag::Proven)
    };
    construct.kinds().any(|kind| rewrite::privatized(kind) == Some(variable) && !is_guess(kind))
}

/// The sums of the outermost loop constructs, and then those of the plain loops outside them.
fn find(module: &Module, compute: &Construct, region: &Block) -> Vec<Sum> {
    struct Finder<'a> {
        module: &'a Module,
        sums: Vec<Sum>,
    }
    impl Visitor for Finder<'_> {
        fn stmt(&mut self, stmt: &Stmt) {
            let (looping, span) = match as_loop(stmt) {
                Some((looping, nest)) => {
                    (Some(looping), first_loop(nest).map_or(stmt.span, |it| it.1))
                }
                None if matches!(stmt.kind, StmtKind::For(_) | StmtKind::While(_)) => {
                    (None, stmt.span)
                }
                None => return self.walk_stmt(stmt),
            };
            let mut variables =
                Vec::from_iter(accumulators(self.module, from_ref(stmt)).into_keys());
            variables.sort_unstable();
            variables.retain(|&variable| match looping {
                Some(looping) => !provides_for(looping, variable),
                None => !any_construct(from_ref(stmt), |it, _| provides_for(it, variable)),
            });
            self.sums.extend(variables.into_iter().map(|variable| Sum {
                variable,
                span,
                looping: looping.cloned(),
            }));
            if looping.is_none() {
                self.walk_stmt(stmt);
            }
        }
    }
    let Some((teams, body)) =
        rewrite::sole_construct(region).filter(|it| !it.0.has_flag(Flag::OfKernels))
    else {
        return Vec::new();
    };
    let mut finder = Finder { module, sums: Vec::new() };
    finder.block(body);
    let mut sums = finder.sums;
    let outer = if sums.is_empty() { Uses::default() } else { free_variables(module, body) };
    sums.retain(|sum| {
        outer.contains_key(&sum.variable)
            && ![compute, teams].iter().any(|it| rewrite::privatizes(it, sum.variable))
    });
    sums.sort_by_key(|sum| sum.looping.is_none());
    sums
}

fn bring_back(cx: &mut Context, Launch { compute, teams, body }: Launch, sums: Vec<Sum>) {
    let is_serial = teams.has_flag(Flag::Serial);
    let is_one_thread = is_serial
        || !(teams.value(Setting::NumTeams).is_some()
            || calls(cx.module, body, Attributes::GANG_ROUTINE)
            || any_parallel(body, |_, _| true));
    let operators = accumulators(cx.module, body);
    let mut settled = FxHashSet::default();
    for Sum { variable, span, looping } in sums {
        let (is_listed, operator) = (lists(compute, variable), operators.get(&variable));
        let (Some(operator), Some(looping)) = (operator, &looping) else {
            let has_gangs = !is_serial && looping.as_ref().is_some_and(may_take_gangs);
            let is_meant = looping.is_some() || operator.is_some();
            if is_meant && (!is_listed || has_gangs) && settled.insert(variable) {
                warn_of_lost_sum(cx, variable, span, is_listed);
            }
            continue;
        };
        if !settled.insert(variable) {
            continue;
        }
        let item = rewrite::whole(cx.module, variable, looping.span);
        if !is_listed {
            copy(compute, item.clone());
        }
        let reason = format!("the region has a reduction of `{}` that no clause states", item.text);
        report::explain(cx, compute, span, "reduced", reason);
        if !is_one_thread {
            // The standard promises no reduction that a clause does not state.
            let is_promised = |it: &Construct, nest: &[Stmt]| {
                promises::is_promised(nest)
                    && !provides_for(it, variable)
                    && free_variables(cx.module, nest).contains_key(&variable)
            };
            if any_construct(body, is_promised) {
                promises::mark_shared(body, variable, Access::AMONG_TEAMS);
            }
            add(
                teams,
                ClauseKind::Reduction(Reduction::new(
                    item,
                    operator.clone(),
                    ReductionKind::Implied,
                )),
            );
        }
    }
}

fn warn_of_lost_sum(cx: &mut Context, variable: VarId, span: Span, is_shared: bool) {
    let name = &cx.module[variable].name;
    let cause = if is_shared { "the gangs race for it" } else { "each gang has its own copy" };
    cx.diagnostics
        .warning(span, format!("what this loop accumulates in `{name}` is lost, as {cause}"))
        .name("lost-reduction")
        .help(format!(
            "set `{name}` before the region, and list it in the region's `reduction` clause"
        ));
}

fn any_construct(block: &[Stmt], test: impl Fn(&Construct, &[Stmt]) -> bool) -> bool {
    visit::any_stmt(block, |it| matches!(&it.kind, StmtKind::Construct(it, body) if test(it, body)))
}

fn may_take_gangs(looping: &Construct) -> bool {
    let levels = stated_levels(looping);
    is_parallel(looping) && (levels.is_empty() || levels.contains(&Level::Teams))
}

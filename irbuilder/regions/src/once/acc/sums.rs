//! A scalar into which `parallel` or `serial` only accumulates comes back, with the value that the
//! code gives in order. As each gang's own copy, which the standard makes it, it would be of no use.

use directives::{Flag, Leaf, Level, ReductionKind, Setting};
use hir::uses::free_variables;
use hir::*;
use source::Span;

use super::gangs::{copy, lists};
use super::levels::{calls, is_parallel};
use super::scalars::{Treatment, reduction};
use super::{Acc, first_loop, is_acc, stated_levels};
use crate::common::rewrite;
use crate::once::promises;

/// A loop of the region that accumulates into a scalar from outside, with no clause for that.
struct Sum {
    variable: VarId,
    span: Span,
    looping: Option<Construct>,
}

impl Acc<'_, '_> {
    /// Returns the variables that are now reduced across the gangs.
    pub(super) fn imply_reductions(
        &mut self,
        compute: &mut Construct,
        teams: &mut Construct,
        body: &mut Block,
    ) -> Vec<VarId> {
        let is_serial = teams.has_flag(Flag::Serial);
        let is_one_thread = is_serial
            || !(teams.value(Setting::NumTeams).is_some()
                || calls(self.cx.module, body, Attributes::GANG_ROUTINE)
                || any_construct(body, |it, _| is_parallel(it)));
        let mut sums = self.sums(body);
        sums.retain(|sum| {
            ![&*compute, teams].iter().any(|it| rewrite::privatizes(it, sum.variable))
                && (self.cx.module[sum.variable].global.is_some()
                    || self.around.is_read_after_region(compute, sum.variable)
                    || self.around.may_be_mapped(sum.variable))
        });
        sums.sort_by_key(|sum| sum.looping.is_none());
        let (mut settled, mut reduced) = (Vec::new(), Vec::new());
        for Sum { variable, span, looping } in sums {
            if settled.contains(&variable) {
                continue;
            }
            let module = &*self.cx.module;
            let is_listed = lists(compute, variable);
            let operator = reduction(module, body, variable);
            let (Some(operator), Some(looping)) = (operator.clone(), &looping) else {
                let has_gangs = !is_serial && looping.as_ref().is_some_and(may_take_gangs);
                let is_meant = looping.is_some() || operator.is_some();
                if is_meant && (!is_listed || has_gangs) {
                    self.warn_of_lost_sum(variable, span, is_listed);
                    settled.push(variable);
                }
                continue;
            };
            settled.push(variable);
            let item = rewrite::whole(module, variable, looping.span);
            if !is_listed {
                copy(compute, item.clone());
            }
            let reason =
                format!("the region has a reduction of `{}` that no clause states", item.text);
            self.explain(span, "reduced", reason);
            if !is_one_thread {
                // The standard promises no reduction that a clause does not state.
                if any_construct(body, |it, nest| {
                    promises::is_promised(nest)
                        && !rewrite::privatizes(it, variable)
                        && free_variables(self.cx.module, nest).contains_key(&variable)
                }) {
                    promises::mark_shared(body, variable, Access::AMONG_TEAMS);
                }
                let reduction = Reduction::new(item, operator, ReductionKind::Plain);
                teams.clauses.push(rewrite::implied(ClauseKind::Reduction(reduction), teams.span));
                reduced.push(variable);
            }
        }
        reduced
    }

    /// Those of the outermost loop constructs, and of the plain loops outside them.
    fn sums(&self, body: &Block) -> Vec<Sum> {
        let module = &*self.cx.module;
        let (outer, mut sums) = (free_variables(module, body), Vec::new());
        rewrite::each_stmt_mut(&mut body.clone(), |stmt| {
            let whole = std::slice::from_ref(&*stmt);
            match &stmt.kind {
                StmtKind::Construct(looping, nest) if is_acc(stmt, &[Leaf::Loop]) => {
                    let Some(counted) = first_loop(nest) else { return false };
                    for (variable, treatment) in self.around.treatments(module, counted) {
                        if matches!(treatment, Treatment::Reduction(_))
                            && !rewrite::privatizes(looping, variable)
                        {
                            let looping = Some(Construct::clone(looping));
                            sums.push(Sum { variable, span: counted.span, looping });
                        }
                    }
                    return false;
                }
                StmtKind::For(_) | StmtKind::While(_) => {
                    for variable in free_variables(module, whole).into_keys() {
                        if reduction(module, whole, variable).is_some()
                            && !any_construct(whole, |it, _| rewrite::privatizes(it, variable))
                        {
                            sums.push(Sum { variable, span: stmt.span, looping: None });
                        }
                    }
                }
                _ => {}
            }
            true
        });
        sums.retain(|sum| outer.contains_key(&sum.variable));
        sums
    }

    fn warn_of_lost_sum(&mut self, variable: VarId, span: Span, is_shared: bool) {
        let name = &self.cx.module[variable].name;
        let cause = if is_shared { "the gangs race for it" } else { "each gang has its own copy" };
        self.cx
            .diagnostics
            .warning(span, format!("what this loop accumulates in `{name}` is lost, as {cause}"))
            .name("lost-reduction")
            .help(format!(
                "set `{name}` before the region, and list it in the region's `reduction` clause"
            ));
    }
}

fn any_construct(block: &[Stmt], test: impl Fn(&Construct, &[Stmt]) -> bool) -> bool {
    visit::any_stmt(block, |it| matches!(&it.kind, StmtKind::Construct(it, body) if test(it, body)))
}

fn may_take_gangs(looping: &Construct) -> bool {
    let levels = stated_levels(looping);
    is_parallel(looping) && (levels.is_empty() || levels.contains(&Level::Teams))
}

/// Of the gangs that repeat some code, only the first keeps what that adds to a `reduced` variable.
/// The loops have their levels.
pub fn count_once(module: &mut Module, block: &mut Block, reduced: &[VarId]) {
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

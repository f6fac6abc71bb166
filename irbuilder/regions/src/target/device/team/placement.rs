//! Decides where each variable of a team kernel's sequential part lives: in every thread, in the
//! first thread alone, or in team memory.

use std::slice::from_ref;

use hir::uses::{Usage, free_variables};
use hir::*;
use rustc_hash::FxHashSet;

use super::steps::{Step, each_step};
use crate::common::rewrite;

/// The routines that do no more than give the same answer to all the threads that follow one piece
/// of sequential code.
const UNIFORM_ROUTINES: [rt::Prototype; 10] = [
    rt::omp_get_team_num.prototype(),
    rt::omp_get_num_teams.prototype(),
    rt::omp_get_thread_num.prototype(),
    rt::omp_get_num_threads.prototype(),
    rt::omp_get_max_threads.prototype(),
    rt::omp_get_thread_limit.prototype(),
    rt::omp_is_initial_device.prototype(),
    rt::__ferry_fills_workers.prototype(),
    rt::__ferry_worker.prototype(),
    rt::__ferry_workers.prototype(),
];

pub struct Placement {
    /// The scalars of which every thread has the same value.
    replicated: FxHashSet<VarId>,
    shared: FxHashSet<VarId>,
    /// The scalars that are in each thread's registers, whether or not only the first uses them.
    unshared: FxHashSet<VarId>,
}

fn written(module: &Module, block: &[Stmt]) -> impl Iterator<Item = VarId> + use<> {
    let uses = free_variables(module, block).into_iter();
    uses.filter_map(|(variable, usage)| usage.contains(Usage::WRITTEN).then_some(variable))
}

/// Whether a statement does nothing but assign variables, with the same values in any thread.
fn only_computes(module: &Module, stmt: &Stmt) -> bool {
    let has_effect = visit::any_expr(from_ref(stmt), |expr| match &expr.kind {
        ExprKind::Call(call) => !call
            .direct_callee()
            .is_some_and(|it| UNIFORM_ROUTINES.iter().any(|&routine| module[it].is(routine))),
        ExprKind::Intrinsic(intrinsic, _) => {
            use Intrinsic::*;
            !matches!(
                intrinsic,
                MakeComplex | RealPart | ImaginaryPart | MakeVector | Expect | Overflows(_)
            )
        }
        ExprKind::Load(place) => place.access.contains(Access::VOLATILE),
        ExprKind::Atomic(_) => true,
        _ => false,
    });
    !has_effect
        && !visit::any_stmt(from_ref(stmt), |stmt| match &stmt.kind {
            StmtKind::Assign(place, _) => place.root().is_none(),
            StmtKind::Bind(..)
            | StmtKind::Fence(_)
            | StmtKind::Assembly(_)
            | StmtKind::Unreachable => true,
            _ => false,
        })
}

/// The variables that a statement assigns by name, without declaring them.
fn assigned(module: &Module, stmt: &Stmt) -> Vec<VarId> {
    let mut roots = FxHashSet::default();
    visit::each_stmt(from_ref(stmt), |stmt| match &stmt.kind {
        StmtKind::Assign(place, _) => roots.extend(place.root()),
        StmtKind::For(counted) => roots.extend([counted.variable]),
        _ => {}
    });
    written(module, from_ref(stmt)).filter(|variable| roots.contains(variable)).collect()
}

impl Placement {
    pub fn new(module: &Module, parameters: &[VarId], steps: &[Step]) -> Placement {
        let (mut plain, mut regions) = (Vec::new(), Vec::new());
        let mut scalars = FxHashSet::from_iter(parameters.iter().copied());
        let (mut addressed, mut bound, mut lent) = (FxHashSet::default(), Vec::new(), Vec::new());
        each_step(steps, &mut |step| match step {
            Step::Declare(variable) => scalars.extend([*variable]),
            Step::Plain(stmt) => {
                addressed.extend(rewrite::addressed(from_ref(stmt)));
                plain.push(stmt);
            }
            Step::Region(region) => {
                let reached = rewrite::addressed(&region.body).into_iter();
                addressed.extend(reached.filter(|it| !region.totals.contains(it)));
                regions.push(region);
            }
            Step::Workers(workers) => lent.extend(workers.uses.iter().copied()),
            Step::Uniform(stmt) => {
                addressed.extend(rewrite::addressed(from_ref(stmt)));
                bound.extend(rewrite::bound(from_ref(stmt)));
            }
            _ => {}
        });
        scalars.retain(|&it| {
            let Variable { ty, global, .. } = &module[it];
            !ty.is_aggregate()
                && global.is_none()
                && !bound.contains(&it)
                && !addressed.contains(&it)
        });
        let mut replicated = scalars.clone();
        for region in &regions {
            for variable in written(module, &region.body).chain(region.totals.iter().copied()) {
                replicated.remove(&variable);
            }
        }

        // A statement that is guarded takes all that it writes from the other threads.
        let mut placement = Placement { replicated, shared: addressed, unshared: scalars };
        loop {
            let guarded: Vec<&Stmt> =
                plain.extract_if(.., |it| !placement.is_replicated(module, it)).collect();
            if guarded.is_empty() {
                break;
            }
            for variable in guarded.into_iter().flat_map(|stmt| written(module, from_ref(stmt))) {
                placement.replicated.remove(&variable);
            }
        }
        let used = |block| free_variables(module, block).into_keys();
        let Placement { replicated, shared, unshared } = &mut placement;
        shared.extend(plain.into_iter().map(from_ref).flat_map(used).chain(lent));
        for region in regions {
            shared.extend(used(&region.body).filter(|it| !region.totals.contains(it)));
        }
        unshared.retain(|it| replicated.contains(it) || !shared.contains(it));
        placement
    }

    pub fn is_shared(&self, variable: VarId) -> bool {
        self.shared.contains(&variable) && !self.replicated.contains(&variable)
    }

    pub fn is_replicated(&self, module: &Module, stmt: &Stmt) -> bool {
        only_computes(module, stmt)
            && assigned(module, stmt).iter().all(|it| self.replicated.contains(it))
    }

    /// Whether a statement writes what another thread can read, or reads what one can write.
    pub fn touches_memory(&self, module: &Module, stmt: &Stmt) -> bool {
        let is_settled = |place: &Place| {
            let group = place.access.group().map(|it| &module.access_groups[it]);
            place.as_variable().is_some_and(|it| self.unshared.contains(&it))
                || group.is_some_and(|it| it.constancy == Constancy::Unchanged)
        };
        !only_computes(module, stmt)
            || assigned(module, stmt).iter().any(|it| !self.unshared.contains(it))
            || visit::any_expr(
                from_ref(stmt),
                |it| matches!(&it.kind, ExprKind::Load(place) if !is_settled(place)),
            )
    }
}

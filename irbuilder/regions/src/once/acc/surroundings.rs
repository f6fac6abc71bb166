//! What the rest of a function does with the scalars of its regions.

use directives::Setting;
use hir::uses::{Usage, free_variables};
use hir::*;
use rustc_hash::FxHashSet;

use crate::common::rewrite;

pub struct Surroundings {
    /// A device may hold a copy of these: a clause maps them, or their address is taken.
    mapped: FxHashSet<VarId>,
    /// Bound to storage that may outlive the function, as Fortran's arguments are.
    bound: FxHashSet<VarId>,
    written_by_queues: FxHashSet<VarId>,
}

impl Surroundings {
    pub fn new(module: &Module, body: &[Stmt]) -> Surroundings {
        let (mut mapped, mut written_by_queues) = (rewrite::addressed(body), FxHashSet::default());
        visit::each_stmt(body, |stmt| {
            let StmtKind::Construct(construct, region) = &stmt.kind else { return };
            mapped.extend(construct.kinds().filter_map(|kind| match kind {
                ClauseKind::Map(map) => map.item.place.root(),
                _ => None,
            }));
            if construct.value(Setting::Async).is_some() {
                let uses = free_variables(module, region).into_iter();
                written_by_queues.extend(uses.filter(|it| it.1 != Usage::READ).map(|it| it.0));
            }
        });
        let bound = rewrite::bound(body);
        mapped.extend(bound.iter().filter(|&&it| module[it].outside.contains(Outside::MAPPED)));
        Surroundings { mapped, bound, written_by_queues }
    }

    /// Whether a device may hold a copy of a local variable.
    pub fn may_be_mapped(&self, variable: VarId) -> bool {
        self.mapped.contains(&variable)
    }

    /// Whether this function or another may copy a device's value to the variable.
    pub fn may_be_copied_to(&self, module: &Module, variable: VarId) -> bool {
        module[variable].global.is_some()
            || self.bound.contains(&variable)
            || self.may_be_mapped(variable)
    }

    /// Whether a queued region may be about to change the variable.
    pub fn is_written_by_queue(&self, variable: VarId) -> bool {
        self.written_by_queues.contains(&variable)
    }
}

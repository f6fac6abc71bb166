//! What a parallel loop must do about each variable that its iterations all write.

use directives::Role;
use hir::{ClauseKind, Operator, Type, VarId};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::algebra::Condition;
use crate::cause::{Cause, Dependence};
use crate::coverage::Coverage;
use crate::model::{Access, LoopId, Model, ObjectId};
use crate::reductions::common_operator;

/// A larger array is not copied for each iteration, or for each thread's part of a reduction.
const LARGEST_PRIVATE: u64 = 1 << 20;
const LARGEST_REDUCED: u64 = 256;

#[derive(Clone, Debug)]
pub enum Treatment {
    /// Each iteration writes it before reading it, and nothing reads it afterwards.
    Private,
    /// As `Private`, but every iteration writes all of it, and the last value is kept.
    Last,
    Reduction(Operator),
}

/// A variable that a loop writes by name, and all the loop's accesses to it.
pub struct Written<'m, 'a> {
    model: &'m Model<'a>,
    looping: LoopId,
    pub object: ObjectId,
    pub variable: VarId,
    pub accesses: Vec<&'m Access<'a>>,
}

/// All of them but the loop's counter.
pub fn written<'m, 'a>(model: &'m Model<'a>, looping: LoopId) -> Vec<Written<'m, 'a>> {
    let mut by_object: IndexMap<ObjectId, Vec<&Access>, FxBuildHasher> = IndexMap::default();
    for access in model.shared(looping) {
        if let Some(object) = access.location.object {
            by_object.entry(object).or_default().push(access);
        }
    }
    let counter = model.loops[looping].counter.map(|it| it.0);
    by_object.retain(|&object, accesses| {
        Some(object) != counter && accesses.iter().any(|it| it.is_write)
    });
    let each = by_object.into_iter();
    each.map(|(object, accesses)| Written {
        model,
        looping,
        object,
        variable: model.objects[object].variable,
        accesses,
    })
    .collect()
}

impl Written<'_, '_> {
    pub fn is_scalar(&self) -> bool {
        self.accesses[0].scalar.is_some()
    }

    fn has_clause(&self, test: impl Fn(&ClauseKind) -> Option<&hir::Item>) -> bool {
        let mut kinds =
            self.model.loops[self.looping].construct.into_iter().flat_map(|it| it.kinds());
        kinds.any(|kind| test(kind).is_some_and(|it| it.place.root() == Some(self.variable)))
    }

    /// Whether the loop's own clauses already see to it, or it needs none.
    pub fn is_provided_for(&self) -> bool {
        let is_atomic = self.accesses.iter().all(|it| it.is_atomic);
        (is_atomic && self.is_scalar())
            || self.has_clause(|kind| match kind {
                ClauseKind::Reduction(reduction) => Some(&reduction.item),
                ClauseKind::Listed(Role::LastPrivate, item) => Some(item),
                _ => None,
            })
    }

    fn is_dead_afterwards(&self) -> bool {
        self.has_clause(|kind| match kind {
            ClauseKind::Listed(Role::Scratch, item) => Some(item),
            _ => None,
        })
    }

    /// Whether a copy would serve each access: all are made by this name, within the loop itself.
    fn can_be_copied(&self) -> bool {
        let declared = &self.model.module[self.variable];
        let has_own_data = !matches!(declared.ty, Type::Descriptor(_))
            || self.accesses.iter().all(|it| it.location.reach.owner() == Some(self.variable));
        has_own_data
            && !self.model.module.has_owning_members(&declared.ty)
            && !matches!(&declared.ty, Type::Array(_, hir::Length::Unknown))
            && !matches!(&declared.ty, Type::Descriptor(it) if it.is_polymorphic)
            && self.accesses.iter().all(|it| !it.is_foreign && !it.is_atomic)
    }

    fn operator(&self) -> Option<Operator> {
        common_operator(
            self.accesses.iter().map(|it| it.update.as_ref().filter(|_| it.place.is_some())),
        )
    }

    /// Whether each iteration writes what it reads.
    pub fn is_set_before_use(&self) -> bool {
        self.can_be_copied()
            && match self.is_scalar() {
                true => !self.model.loops[self.looping].exposed.contains(&self.object),
                false => {
                    Coverage::of(self.model, self.looping, self.object, &self.accesses).is_some()
                }
            }
    }

    /// For a scalar: what it needs, and when that is right.
    pub fn as_scalar(&self) -> Result<(Treatment, Condition), Dependence> {
        let (name, span) = (self.accesses[0].location.name.clone(), self.accesses[0].span);
        if let Some(operator) = self.operator().filter(|_| self.can_be_copied()) {
            Ok((Treatment::Reduction(operator), Condition::TRUE))
        } else if !self.is_set_before_use() {
            Err(Dependence { cause: Cause::Carried(name), span })
        } else if self.is_dead_afterwards() {
            Ok((Treatment::Private, Condition::TRUE))
        } else if let Some(given) = self.model.loops[self.looping].settled.get(&self.object) {
            Ok((Treatment::Last, given.clone()))
        } else {
            Err(Dependence { cause: Cause::Outlives(name), span })
        }
    }

    /// For an array or a record: what would keep the iterations from meeting in it.
    pub fn as_aggregate(&self) -> Option<Treatment> {
        let ty = &self.model.module[self.variable].ty;
        let bytes = self.model.module.size_of(ty).filter(|_| !matches!(ty, Type::Descriptor(_)));
        let is_small =
            bytes.is_some_and(|it| it <= LARGEST_REDUCED) && !ty.innermost().is_aggregate();
        if !self.can_be_copied() || bytes > Some(LARGEST_PRIVATE) {
            None
        } else if let Some(operator) = self.operator().filter(|_| is_small) {
            Some(Treatment::Reduction(operator))
        } else {
            let coverage = Coverage::of(self.model, self.looping, self.object, &self.accesses)?;
            if self.is_dead_afterwards() {
                Some(Treatment::Private)
            } else {
                coverage.is_whole().then_some(Treatment::Last)
            }
        }
    }

    /// Whether all iterations write the same elements, so that they cannot be meant to share them.
    pub fn is_rewritten(&self) -> bool {
        let Written { model, looping, .. } = *self;
        self.accesses.iter().filter(|it| it.is_write).all(|write| {
            let used = model.atoms.closure([&write.location.offset]);
            let mut varying =
                used.into_iter().filter(|&it| model.is_within(model.atoms[it].home, looping));
            varying
                .all(|it| model.atoms[it].start.is_some() && model.atoms[it].home != Some(looping))
        })
    }
}

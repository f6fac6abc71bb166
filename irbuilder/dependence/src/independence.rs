//! Decides whether the iterations of one loop may run in any order.
//!
//! Each scalar that it writes must be private or a reduction. For the rest of memory, each write is
//! tested against each access: by their subscripts if they count from one address, and otherwise by
//! the language's rules, or by a test at run time that their ranges lie apart.

use hir::{Operator, Place, VarId, same_place};
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use crate::algebra::Condition;
use crate::bases;
use crate::cause::{Cause, Dependence};
use crate::footprints::{self, Array, Footprint};
use crate::model::{Access, LoopId, Model, ObjectId};
use crate::reductions::common_operator;
use crate::subscripts::{Order, Tester};
use crate::variables::{self, Treatment, Written};

/// An array with more accesses than this that differ by more than constants is left in order.
const MOST_FOOTPRINTS: usize = 200;

/// What it takes to run a loop in parallel.
#[derive(Default)]
pub struct Independence {
    pub variables: Vec<(VarId, Treatment)>,
    /// The elements into which the loop reduces, such as `y[i]` in `y[i] += a[i][j]`. Each
    /// iteration updates them, and they can be named before the loop.
    pub accumulators: Vec<(Place, Operator)>,
    /// Its test shows that different pointers and variables reach different bytes, wherever one is
    /// written. Otherwise they may, for instance, be equal.
    pub has_distinct_bases: bool,
    pub(crate) condition: Box<Condition>,
}

impl Independence {
    pub fn needs_test(&self) -> bool {
        !self.condition.is_true()
    }

    pub fn reduces(&self) -> bool {
        !self.accumulators.is_empty()
            || self.variables.iter().any(|it| matches!(it.1, Treatment::Reduction(_)))
    }
}

pub fn judge(model: &Model, looping: LoopId) -> Result<Independence, Dependence> {
    if let Some((obstacle, span)) = model.loops[looping].obstacle {
        return Err(Dependence { cause: Cause::Obstacle(obstacle), span });
    }
    let mut judge = Judge {
        model,
        looping,
        tester: Tester::new(model, looping),
        found: Independence::default(),
        conditions: vec![model.given.clone()],
        copied: model.loops[looping].counter.map(|it| it.0).into_iter().collect(),
    };
    let mut aggregates = FxHashMap::default();
    for written in variables::written(model, looping) {
        if written.is_provided_for() {
            judge.copied.insert(written.object);
        } else if written.is_scalar() {
            let (treatment, given) = written.as_scalar()?;
            judge.treat(&written, treatment);
            judge.conditions.push(given);
        } else {
            aggregates.insert(written.object, written);
        }
    }
    let arrays = judge.arrays();
    for array in &arrays {
        judge.test_within(array, &aggregates)?;
    }
    judge.test_between(&arrays)?;
    match Condition::all(judge.conditions) {
        never if never.is_false() => Err(Dependence { cause: Cause::Unfollowed, span: Span::NONE }),
        condition => Ok(Independence { condition: condition.into(), ..judge.found }),
    }
}

/// When all the nest's pointers and variables reach different bytes, wherever one is written.
pub fn bases_are_apart(model: &Model) -> Condition {
    let arrays = footprints::arrays(
        model,
        model.shared(0).filter(|it| may_have_other_names(model, it)).map(|it| (it, 0)),
    );
    let tester = Tester::new(model, 0);
    let Some(rivals) = bases::rivals(model, &arrays) else { return Condition::FALSE };
    Condition::all(rivals.into_iter().map(|mut pairs| {
        pairs.retain(|(a, b)| tester.never_meet(a, b, Order::Any).is_none());
        bases::are_apart(model, &pairs)
    }))
}

fn may_have_other_names(model: &Model, access: &Access) -> bool {
    access.scalar.is_none_or(|it| !model.names.is_only_named(model.objects[it].variable))
}

struct Judge<'m, 'a> {
    model: &'m Model<'a>,
    looping: LoopId,
    tester: Tester<'m, 'a>,
    found: Independence,
    conditions: Vec<Condition>,
    /// The variables of which iterations have copies, so that only other names for them matter.
    copied: FxHashSet<ObjectId>,
}

impl<'a> Judge<'_, 'a> {
    fn treat(&mut self, written: &Written, treatment: Treatment) {
        self.copied.insert(written.object);
        self.found.variables.push((written.variable, treatment));
    }

    fn is_copied(&self, access: &Access) -> bool {
        access.location.object.is_some_and(|it| self.copied.contains(&it))
    }

    /// The loop's accesses, each tagged with its accumulator's number, from 1, or else with 0.
    fn arrays(&mut self) -> Vec<Array<'a>> {
        let (model, looping) = (self.model, self.looping);
        let accesses =
            Vec::from_iter(model.shared(looping).filter(|it| may_have_other_names(model, it)));
        let is_at =
            |access: &Access, place: &Place| access.place.is_some_and(|it| same_place(it, place));
        let mut unconditional = model.loops[looping].last_write;
        while let Some(write) =
            unconditional.filter(|it| model.loops[looping].accesses.contains(it))
        {
            let write = &model.accesses[write];
            unconditional = write.previous_write;
            if let Some(place) = write.place.filter(|it| self.can_accumulate(write, it))
                && !self.found.accumulators.iter().any(|it| same_place(&it.0, place))
            {
                let updates =
                    accesses.iter().filter(|it| is_at(it, place)).map(|it| it.update.as_ref());
                if let Some((operator, given)) =
                    common_operator(updates).zip(self.is_reached(write))
                {
                    self.found.accumulators.push((place.clone(), operator));
                    self.conditions.push(given);
                }
            }
        }
        let tag = |access| {
            self.found
                .accumulators
                .iter()
                .position(|it| is_at(access, &it.0))
                .map_or(0, |it| it + 1)
        };
        footprints::arrays(model, accesses.iter().map(|&it| (it, tag(it))))
    }

    /// Whether a write updates one element in every iteration, by a name that holds outside the loop.
    fn can_accumulate(&self, write: &Access, place: &Place) -> bool {
        let (model, looping) = (self.model, self.looping);
        let is_outer = |(variable, _): (VarId, _)| {
            let is_inner = |(at, it): (ObjectId, &crate::model::Object)| {
                let is_changed = model.loops[looping].assigned.contains(&at)
                    && !model.module[variable].ty.is_aggregate();
                it.variable == variable && (model.is_within(it.home, looping) || is_changed)
            };
            !model.objects.iter().enumerate().any(is_inner)
                && model.loops[looping].counted.is_some_and(|it| it.variable != variable)
                && !model.bound_in_nest.contains(&variable)
        };
        write.update.is_some()
            && !write.is_atomic
            && !self.is_copied(write)
            && !model.is_within(write.location.home, looping)
            && model.is_steady(&write.location.address(), looping)
            && hir::uses::free_variables_of(model.module, &place.clone().load())
                .into_iter()
                .all(is_outer)
    }

    /// When each iteration makes a write that stands in inner loops, or could without harm.
    fn is_reached(&self, write: &Access) -> Option<Condition> {
        let (model, place) = (self.model, &write.location);
        let is_harmless = place.object.is_some()
            && place.base == place.origin
            && place.offset.as_constant().is_some();
        let inner =
            model.outwards(write.looping).take_while(|&it| it != self.looping && !is_harmless);
        let run = Condition::all(inner.map(|it| match model.span(it).cloned() {
            Some([least, greatest]) => Condition::not_negative(greatest - least),
            None => Condition::FALSE,
        }));
        (!run.is_false() && model.atoms.can_test(&run)).then_some(run)
    }

    fn never_meet(
        &self,
        write: &Footprint<'a>,
        other: &Footprint<'a>,
    ) -> Result<Condition, Dependence> {
        let (a, b) = (&write.access, &other.access);
        let commute = a.atomic_operator().is_some()
            && a.atomic_operator() == b.atomic_operator()
            && a.class == b.class;
        let is_own = self.is_copied(a) && a.location.object == b.location.object
            || write.tag > 0 && write.tag == other.tag;
        if commute || is_own || !self.model.may_overlap(a, b) {
            return Ok(Condition::TRUE);
        }
        // What is kept aside during the loop must not be touched even in the same iteration.
        let is_aside = write.tag + other.tag > 0 || self.is_copied(a) || self.is_copied(b);
        let order = if is_aside { Order::Any } else { Order::Different };
        let name = || a.location.name.clone();
        let (condition, cause) = match self.tester.never_meet(write, other, order) {
            Some(condition) if self.is_indirect(a) || self.is_indirect(b) => {
                (condition, Cause::Indirect(name()))
            }
            Some(condition) => (condition, Cause::Subscripts(name())),
            None => {
                let apart = self.model.are_apart(a, b);
                let same = if is_aside || apart.is_false() {
                    Condition::FALSE
                } else {
                    bases::coincide(write, other)
                };
                (apart.or(same), Cause::Overlap(name(), b.location.name.clone()))
            }
        };
        let cause = match cause {
            Cause::Indirect(name)
                if !self.model.is_steady(&a.location.origin.into(), self.looping)
                    && a.location.base == a.location.origin =>
            {
                Cause::Overlap(name.clone(), name)
            }
            other => other,
        };
        if condition.is_false() { Err(Dependence { cause, span: a.span }) } else { Ok(condition) }
    }

    fn is_indirect(&self, access: &Access) -> bool {
        let (place, atoms) = (&access.location, &self.model.atoms);
        let mut used = place.subscripts().flat_map(|it| it.atoms()).chain([place.origin]);
        used.any(|it| {
            atoms[it].start.is_none()
                && atoms[it].span.is_none()
                && self.model.is_within(atoms[it].home, self.looping)
        })
    }

    fn test_within(
        &mut self,
        array: &Array<'a>,
        aggregates: &FxHashMap<ObjectId, Written>,
    ) -> Result<(), Dependence> {
        let all = &array.footprints;
        if all.len() > MOST_FOOTPRINTS
            && all.iter().any(|it| it.access.is_write)
            && !self.tester.keep_to_own_parts(all)
        {
            return Err(Dependence { cause: Cause::TooManyTests, span: Span::NONE });
        } else if all.len() > MOST_FOOTPRINTS {
            return Ok(());
        }
        let mut conditions = Vec::new();
        for (at, write) in all.iter().enumerate().filter(|it| it.1.access.is_write) {
            for (_, other) in
                all.iter().enumerate().filter(|it| !it.1.access.is_write || it.0 >= at)
            {
                match self.never_meet(write, other) {
                    Ok(condition) => conditions.extend(Some(condition).filter(|it| !it.is_true())),
                    Err(dependence) => {
                        let object =
                            write.access.location.object.filter(|it| !self.copied.contains(it));
                        let written =
                            object.and_then(|it| aggregates.get(&it)).ok_or(dependence.clone())?;
                        self.treat(written, written.as_aggregate().ok_or(dependence)?);
                        self.found.accumulators.retain(|it| it.0.root() != Some(written.variable));
                        return self.test_within(array, aggregates);
                    }
                }
            }
        }
        let condition = Condition::all(conditions);
        match all.iter().map(|it| &it.access).find(|it| it.is_write) {
            Some(write) if !self.tester.is_worth_testing(&condition) => Err(Dependence {
                cause: Cause::Subscripts(write.location.name.clone()),
                span: write.span,
            }),
            _ => {
                self.conditions.push(condition);
                Ok(())
            }
        }
    }

    fn test_between(&mut self, arrays: &[Array<'a>]) -> Result<(), Dependence> {
        let rivals = bases::rivals(self.model, arrays)
            .ok_or(Dependence { cause: Cause::TooManyTests, span: Span::NONE })?;
        self.found.has_distinct_bases = !rivals.is_empty();
        for pairs in rivals {
            let condition = match bases::as_wholes(self.model, &pairs) {
                Some(condition) => condition,
                None => {
                    let each = pairs.iter().map(|(write, other)| self.never_meet(write, other));
                    let each = Condition::all(each.collect::<Result<Vec<_>, _>>()?);
                    self.found.has_distinct_bases &= each == bases::are_apart(self.model, &pairs);
                    each
                }
            };
            self.conditions.push(condition);
        }
        Ok(())
    }
}

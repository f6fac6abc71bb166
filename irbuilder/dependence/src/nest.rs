//! The questions that can be asked of a loop nest.

use hir::{Comparison, Expr, For, FunctionId, Module, Type, VarId};

use crate::algebra::Condition;
use crate::cause::Dependence;
use crate::independence::{self, Independence};
use crate::model::{self, LoopId, Model, Obstacle, Root};
use crate::parts::{self, Part};
use crate::storage::Names;
use crate::traffic;
use crate::variables::{self, Treatment};

/// A counted loop and all that it runs. Each test that it yields can be made just before that loop.
pub struct Nest<'a> {
    model: Model<'a>,
}

impl<'a> Nest<'a> {
    /// `trusts_bases` says that [`Nest::bases_are_apart`] holds.
    pub fn of(
        module: &'a Module,
        names: &'a Names,
        root: Root<'a>,
        trusts_bases: bool,
    ) -> Nest<'a> {
        Nest { model: model::build(module, names, root, trusts_bases) }
    }

    /// From now on, supposes that [`Nest::bases_are_apart`] holds.
    pub fn trust_bases(&mut self) {
        self.model.trusts_bases = true;
    }

    /// From now on, tests may call `__ferry_acc_is_apart`, which this is. Only the host can.
    pub fn ask_runtime(&mut self, is_apart: FunctionId) {
        self.model.runtime = Some(is_apart);
    }

    /// The test that a loop has at least so many iterations, if one can be made.
    pub fn is_as_long(&self, looping: LoopId, count: i128) -> Option<Expr> {
        let [least, greatest] = self.model.span(looping)?.clone();
        let condition = Condition::not_negative(
            greatest - least - (count - 1) * self.model.loops[looping].step?.abs(),
        );
        self.model.atoms.can_test(&condition).then(|| self.spell(&condition))
    }

    /// Whether a loop must keep its order whatever it touches, as one that may end early must.
    pub fn has_obstacle(&self, looping: LoopId) -> bool {
        self.model.loops[looping].obstacle.is_some()
    }

    /// The outermost loop is 0.
    pub fn find(&self, counted: &For) -> Option<LoopId> {
        self.model
            .loops
            .iter()
            .position(|it| it.counted.is_some_and(|it| std::ptr::eq(it, counted)))
    }

    /// Whether a loop may run in parallel, each time that the loops around it come to it.
    pub fn judge(&self, looping: LoopId) -> Result<Independence, Dependence> {
        independence::judge(&self.model, looping)
    }

    /// For a loop that is parallel on the program's word: what the scalars need that it writes, as
    /// far as that is clear.
    pub fn implied(&self, looping: LoopId) -> Vec<(VarId, Treatment)> {
        let written = variables::written(&self.model, looping).into_iter();
        let scalars = written.filter(|it| it.is_scalar() && !it.is_provided_for());
        scalars
            .filter_map(|it| {
                Some((it.variable, it.as_scalar().ok().filter(|it| it.1.is_true())?.0))
            })
            .collect()
    }

    /// The variables that pass a test, and of which each iteration writes all that it reads.
    pub fn set_before_use(&self, looping: LoopId, is_wanted: impl Fn(VarId) -> bool) -> Vec<VarId> {
        let written = variables::written(&self.model, looping).into_iter();
        written
            .filter(|it| is_wanted(it.variable) && it.is_set_before_use())
            .map(|it| it.variable)
            .collect()
    }

    /// Whether a loop's bounds keep their values while the loop `outer` runs, and it only counts.
    pub fn has_steady_bounds(&self, looping: LoopId, outer: LoopId) -> bool {
        let Model { loops, atoms, .. } = &self.model;
        let bounds = loops[looping].counter.and_then(|it| atoms[it.1].operands.as_ref());
        !matches!(loops[looping].obstacle, Some((Obstacle::ChangesCounter, _)))
            && bounds.is_some_and(|it| it.iter().all(|it| self.model.is_steady(it, outer)))
    }

    /// Whether all that is said of the nest holds with no test.
    pub fn is_certain(&self) -> bool {
        self.model.given.is_true()
    }

    /// The number of iterations, if that is a constant.
    pub fn count(&self, looping: LoopId) -> Option<i128> {
        self.model.count(looping)
    }

    /// An estimate of how often a loop starts.
    pub fn starts(&self, looping: LoopId) -> f64 {
        self.model.loops[looping].parent.map_or(1.0, |it| traffic::runs(&self.model, it))
    }

    /// An estimate of the memory traffic of the loop `scope`, if `lanes` has the threads.
    pub fn sectors(&self, scope: LoopId, lanes: Option<LoopId>) -> f64 {
        traffic::sectors(&self.model, scope, lanes)
    }

    /// The parts into which the outermost loop is best cut, if one of them is independent.
    pub fn parts(&self) -> Option<Vec<Part<'a>>> {
        parts::split(&self.model)
    }

    /// The test that all the verdicts need.
    pub fn test<'i>(&self, verdicts: impl IntoIterator<Item = &'i Independence>) -> Expr {
        self.spell(&Condition::all(verdicts.into_iter().map(|it| Condition::clone(&it.condition))))
    }

    /// The test that different pointers and variables reach different bytes, wherever one is written.
    pub fn bases_are_apart(&self) -> Expr {
        self.spell(&independence::bases_are_apart(&self.model))
    }

    fn spell(&self, condition: &Condition) -> Expr {
        let atoms = &self.model.atoms;
        let Model { module, runtime, .. } = self.model;
        let ask = |addresses| {
            runtime.map_or(Expr::bool(false), |it| !module.call(it, addresses).is_zero())
        };
        let test = atoms.test(condition, &ask);
        let mut used = condition.comparisons().into_iter().flat_map(|it| it.atoms());
        let span = self.model.span(0).filter(|_| used.any(|it| atoms[it].needs_iteration));
        let ends = span.and_then(|[least, greatest]| {
            atoms.compute(least, &Type::I64).zip(atoms.compute(greatest, &Type::I64))
        });
        match ends {
            Some((least, greatest)) => least.compare(Comparison::Greater, greatest).or(test),
            None => test,
        }
    }
}

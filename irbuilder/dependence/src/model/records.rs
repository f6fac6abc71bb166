//! What a walk leaves behind.

use std::mem::{Discriminant, discriminant};

use hir::visit::any_expr;
use hir::{
    Construct, Expr, ExprKind, For, FunctionId, Module, Operator, Place, PlaceKind, Stmt, VarId,
};
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use super::atoms::{Atoms, LoopId};
use super::location::{Location, ObjectId};
use crate::algebra::{Atom, Condition, Polynomial};
use crate::storage::{Class, Names};

pub struct Model<'a> {
    pub module: &'a Module,
    pub names: &'a Names,
    /// A test has shown that different pointers and variables reach different bytes.
    pub trusts_bases: bool,
    /// The runtime's function that tells whether a pointer's mapping lies apart, if it may be asked.
    pub runtime: Option<FunctionId>,
    pub atoms: Atoms,
    pub loops: Vec<Loop<'a>>,
    /// In the order of evaluation.
    pub accesses: Vec<Access<'a>>,
    pub objects: Vec<Object>,
    /// The statements that are neither loops nor blocks, and have only those around them.
    pub statements: Vec<&'a Stmt>,
    /// Control passes from one of them to another than the next.
    pub has_jumps: bool,
    /// When the values that the walk followed are right.
    pub given: Condition,
    /// Values that the loops around the nest are likely to keep from being negative.
    pub likely: Vec<Polynomial>,
    pub bound_in_nest: FxHashSet<VarId>,
}

pub struct Object {
    pub variable: VarId,
    pub address: Atom,
    /// The loop whose body declares it.
    pub home: Option<LoopId>,
    /// It belongs to a called function, which takes its address.
    pub is_lent: bool,
}

/// What keeps a loop in order, whatever it touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    EndsEarly,
    JumpsBack,
    ChangesBounds,
    ChangesCounter,
    Calls(Option<FunctionId>),
    Synchronizes,
    /// Assembly, a volatile access, or code that runs when a block ends.
    Opaque,
}

#[derive(Default)]
pub struct Loop<'a> {
    /// `None` for a `While`, and for the loops of called functions.
    pub counted: Option<&'a For>,
    pub construct: Option<&'a Construct>,
    /// What its construct makes private: each variable, and whether that means what it points at.
    pub private: FxHashSet<(VarId, bool)>,
    pub parent: Option<LoopId>,
    /// The first loop that begins after it ends.
    pub end: LoopId,
    /// The accesses that it makes.
    pub accesses: std::ops::Range<usize>,
    pub counter: Option<(ObjectId, Atom)>,
    /// The counter's constant step.
    pub step: Option<i128>,
    pub obstacle: Option<(Obstacle, Span)>,
    /// The variables that it changes, its counter aside.
    pub assigned: FxHashSet<ObjectId>,
    /// The scalars that an iteration may read before it sets them.
    pub exposed: FxHashSet<ObjectId>,
    /// The scalars that each iteration sets, and when.
    pub settled: FxHashMap<ObjectId, Condition>,
    /// The last of the writes to arrays that each iteration makes.
    pub last_write: Option<usize>,
}

#[derive(Clone)]
pub struct Access<'a> {
    pub location: Location,
    pub bytes: i128,
    pub class: Class,
    pub is_write: bool,
    /// The scalar variable, if this is one or a part of one.
    pub scalar: Option<ObjectId>,
    /// The operator, if this is the accumulator of an update.
    pub update: Option<Operator>,
    pub is_atomic: bool,
    /// The place, unless it stands in a called function.
    pub place: Option<&'a Place>,
    /// A called function names this global, so it would not see a private copy.
    pub is_foreign: bool,
    /// The innermost loop around it.
    pub looping: LoopId,
    /// Its position among the model's statements. `None` in a loop's header.
    pub statement: Option<usize>,
    pub guards: Vec<Polynomial>,
    /// The latest write to an array that must precede it.
    pub previous_write: Option<usize>,
    pub span: Span,
}

impl Access<'_> {
    /// The same for two atomic updates that may happen in either order.
    pub fn atomic_operator(&self) -> Option<Discriminant<Operator>> {
        self.update.as_ref().filter(|_| self.is_atomic).map(discriminant)
    }
}

/// The bytes that an access covers in the whole nest, counted from its origin.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Range {
    pub first: Polynomial,
    pub end: Polynomial,
    pub given: Condition,
}

impl Range {
    pub fn is_apart(&self, origin: Atom, other: &Range, others: Atom) -> Condition {
        let precedes = |(a, from): (&Range, Atom), (b, to): (&Range, Atom)| {
            Condition::not_negative(b.first.clone() + to - a.end.clone() - from)
        };
        let (one, two) = ((self, origin), (other, others));
        self.given.clone().and(other.given.clone()).and(precedes(one, two).or(precedes(two, one)))
    }
}

impl<'a> Model<'a> {
    pub fn new(module: &'a Module, names: &'a Names) -> Model<'a> {
        Model {
            module,
            names,
            trusts_bases: false,
            runtime: None,
            atoms: Atoms::default(),
            loops: Vec::new(),
            accesses: Vec::new(),
            objects: Vec::new(),
            statements: Vec::new(),
            has_jumps: false,
            given: Condition::TRUE,
            likely: Vec::new(),
            bound_in_nest: FxHashSet::default(),
        }
    }

    pub fn is_within(&self, inner: Option<LoopId>, outer: LoopId) -> bool {
        inner.is_some_and(|it| (outer..self.loops[outer].end).contains(&it))
    }

    /// A loop and those around it, innermost first.
    pub fn outwards(&self, looping: LoopId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(Some(looping), |&it| self.loops[it].parent)
    }

    /// Whether a value is the same throughout each run of a loop.
    pub fn is_steady(&self, value: &Polynomial, looping: LoopId) -> bool {
        value.atoms().all(|it| !self.is_within(self.atoms[it].home, looping))
    }

    /// The accesses of a loop to storage that its iterations share.
    pub fn shared(&self, looping: LoopId) -> impl Iterator<Item = &Access<'a>> {
        let all = self.accesses[self.loops[looping].accesses.clone()].iter();
        all.filter(move |it| !self.is_within(it.location.home, looping))
    }

    /// The least and the greatest value of a loop's counter.
    pub fn span(&self, looping: LoopId) -> Option<&[Polynomial; 2]> {
        self.atoms[self.loops[looping].counter?.1].span.as_ref()
    }

    /// The number of iterations, if that is a constant.
    pub fn count(&self, looping: LoopId) -> Option<i128> {
        let [least, greatest] = self.span(looping)?.clone();
        let length = (greatest - least).as_constant()?;
        Some((length.div_euclid(self.loops[looping].step?.abs()) + 1).max(0))
    }

    /// Values that are not negative whenever an access is made.
    pub fn facts(&self, access: &Access) -> Vec<Polynomial> {
        let (place, mut facts) = (&access.location, access.guards.clone());
        for atom in
            self.atoms.closure(place.subscripts().chain([&place.offset]).chain(&access.guards))
        {
            let meaning = &self.atoms[atom];
            facts.extend(meaning.facts.iter().cloned());
            // A counter's bounds are among the guards wherever they hold.
            if let (Some([least, greatest]), None) = (meaning.span.clone(), &meaning.start) {
                facts.extend([-least + atom, greatest - atom]);
            }
        }
        facts
    }

    /// Whether the language lets two accesses reach the same byte.
    pub fn may_overlap(&self, one: &Access, other: &Access) -> bool {
        let (a, b) = (&one.location, &other.location);
        let is_declared = |it: ObjectId| self.objects[it].home.is_some();
        let is_lent = |it: &Location| it.object.is_some_and(|it| self.objects[it].is_lent);
        match (a.object, b.object) {
            _ if a.origin == b.origin => {
                a.route.is_none() || b.route.is_none() || self.may_meet(a, b)
            }
            (Some(a), Some(b)) if a != b && (is_declared(a) || is_declared(b)) => false,
            // No pointer from before the nest leads to what the nest declares.
            (Some(own), None) if is_declared(own) && self.atoms[b.origin].home.is_none() => false,
            (None, Some(own)) if is_declared(own) && self.atoms[a.origin].home.is_none() => false,
            _ if !one.class.may_meet(other.class) => false,
            _ if is_lent(a) || is_lent(b) => a.reach.is_anywhere() || b.reach.is_anywhere(),
            _ => self.names.may_overlap(&a.reach, &b.reach),
        }
    }

    fn may_meet(&self, one: &Location, other: &Location) -> bool {
        one.reach == other.reach || self.names.may_overlap(&one.reach, &other.reach)
    }

    pub fn range(&self, access: &Access) -> Option<Range> {
        let Location { offset, given, origin, .. } = &access.location;
        let (first, one) = self.atoms.extreme(offset, false)?;
        let (end, two) = self.atoms.extreme(&(offset.clone() + access.bytes), true)?;
        let is_known =
            [&first, &end, &(*origin).into()].iter().all(|it| self.atoms.can_compute(it));
        is_known.then(|| Range { first, end, given: given.clone().and(one).and(two) })
    }

    /// When two accesses with different origins never reach the same byte.
    pub fn are_apart(&self, one: &Access, other: &Access) -> Condition {
        let (a, b) = (&one.location, &other.location);
        let are_named = a.object.is_some() && b.object.is_some();
        match self.range(one).zip(self.range(other)) {
            // Two names for one scalar, which a test would only confirm.
            _ if are_named
                && one.scalar.is_some()
                && other.scalar.is_some()
                && a.reach == b.reach =>
            {
                Condition::FALSE
            }
            Some(_) if self.trusts_bases => Condition::TRUE,
            Some((first, second)) => first.is_apart(a.origin, &second, b.origin),
            None => self.lie_in_different_mappings(one, other).unwrap_or(Condition::FALSE),
        }
    }

    /// An access whose range is unknown still keeps within the mapping that its pointer leads into.
    fn lie_in_different_mappings(&self, one: &Access, other: &Access) -> Option<Condition> {
        self.runtime?;
        let (unknown, other) = if self.range(one).is_none() { (one, other) } else { (other, one) };
        let origin = Polynomial::from(other.location.origin);
        let (ends, given) = match self.range(other) {
            Some(Range { first, end, given }) => {
                ([first, end].map(|it| it + origin.clone()), given)
            }
            None => ([origin.clone(), origin], Condition::TRUE),
        };
        let [first, end] = ends;
        let question = Condition::Unmapped([unknown.location.origin.into(), first, end]);
        // The host asks, and it has the device's values of variables alone.
        let reads_memory = |it: &Expr| matches!(&it.kind, ExprKind::Load(it) if !matches!(it.kind, PlaceKind::Var(_) | PlaceKind::Described(..)));
        let is_known = |it: Atom| {
            self.atoms[it].value.clone().is_some_and(|it| !any_expr(&[it.eval()], reads_memory))
        };
        question
            .comparisons()
            .into_iter()
            .flat_map(Polynomial::atoms)
            .all(is_known)
            .then(|| question.clone().and(given))
    }
}

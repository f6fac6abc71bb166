//! Where a walk stands: in which loops, with which variables in scope, and knowing what.

use std::rc::Rc;

use directives::Role;
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use super::atoms::{LoopId, Meaning};
use super::flow::{Set, State, Value};
use super::integers::{Arithmetic, Integer};
use super::location::{Location, ObjectId};
use super::records::{Loop, Model, Object, Obstacle};
use crate::algebra::{Atom, Condition};
use crate::storage::Reach;

/// What a walk takes for granted, from the walks before it.
#[derive(Default)]
pub struct Suppositions {
    /// The variables that each loop changes.
    pub assigned: Vec<FxHashSet<ObjectId>>,
    /// The numbers of the loads that read memory which the nest changes.
    pub changing: FxHashSet<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Label(LabelId),
    NextIteration(LoopId),
    Return,
}

/// A jump that has not landed yet, the loop that it is in, and what was known there.
pub type Jump = (Target, Option<LoopId>, State);

/// The declarations that are in scope in one call of a function.
#[derive(Default)]
pub struct Scope {
    /// For each variable, innermost last.
    locations: FxHashMap<VarId, Vec<Location>>,
    /// In the order in which they were made.
    pub declared: Vec<VarId>,
}

pub struct Point<'a, 's> {
    /// What has been found so far.
    pub model: Model<'a>,
    pub supposed: &'s Suppositions,
    pub state: State,
    /// The loops around the point, outermost first.
    pub stack: Vec<LoopId>,
    /// How many calls lead to it.
    pub calls: usize,
    pub scope: Scope,
    /// The variables from outside the nest.
    free: FxHashMap<VarId, Location>,
    /// The model's statement that it is in.
    pub statement: Option<usize>,
    pub span: Span,
}

impl<'a, 's> Point<'a, 's> {
    pub fn new(model: Model<'a>, supposed: &'s Suppositions) -> Self {
        let (state, stack, scope, free) = Default::default();
        Point {
            model,
            supposed,
            state,
            stack,
            calls: 0,
            scope,
            free,
            statement: None,
            span: Span::NONE,
        }
    }

    pub fn home(&self) -> Option<LoopId> {
        self.stack.last().copied()
    }

    pub fn arithmetic(&mut self) -> Arithmetic<'_> {
        Arithmetic { home: self.home(), atoms: &mut self.model.atoms, guards: &self.state.guards }
    }

    pub fn opaque(&mut self) -> Atom {
        self.model.atoms.opaque(self.home())
    }

    pub fn obstruct(&mut self, obstacle: Obstacle) {
        for &looping in &self.stack {
            let known = &mut self.model.loops[looping].obstacle;
            // If a call may change the bounds, the call is the cause.
            known.take_if(|it| it.0 == Obstacle::ChangesBounds);
            known.get_or_insert((obstacle, self.span));
        }
    }

    /// For code whose order the walk cannot follow.
    pub fn lose_track(&mut self, obstacle: Obstacle) {
        self.obstruct(obstacle);
        self.model.given = Condition::FALSE;
    }

    pub fn as_integer(&mut self, value: Value) -> Integer {
        match value {
            Value::Integer(integer) => integer,
            Value::Unknown(atom) => atom.into(),
            _ => self.arithmetic().opaque(),
        }
    }

    pub fn as_pointer(&mut self, value: Value) -> Location {
        match value {
            Value::Pointer(location) => *location,
            _ => Location::at(self.opaque(), Reach::anywhere(), Rc::default()),
        }
    }

    pub fn spell(&self, integer: &Integer) -> Option<Expr> {
        self.model.atoms.compute(&integer.value, &Type::I64).filter(|_| integer.given.is_true())
    }

    pub fn join(&mut self, other: State) {
        let (home, accesses) = (self.home(), &self.model.accesses);
        let arithmetic = &mut Arithmetic { home, atoms: &mut self.model.atoms, guards: &[] };
        let own = std::mem::take(&mut self.state);
        self.state = own.joined(other, arithmetic, |it| accesses[it].previous_write);
    }

    /// Returns the state before the loop, in which all that it changes is unknown.
    pub fn begin_loop(
        &mut self,
        counted: Option<&'a For>,
        construct: Option<&'a Construct>,
    ) -> (LoopId, State) {
        let id = self.model.loops.len();
        let start = self.model.accesses.len();
        self.model.loops.push(Loop {
            counted: counted.filter(|_| self.calls == 0),
            construct,
            private: construct
                .into_iter()
                .flat_map(Construct::kinds)
                .filter_map(private_item)
                .collect(),
            parent: self.home(),
            accesses: start..start,
            ..Loop::default()
        });
        self.forget(id);
        let after = self.state.clone();
        self.stack.push(id);
        self.forget(id);
        (id, after)
    }

    fn forget(&mut self, looping: LoopId) {
        let mut objects = Vec::from_iter(self.supposed.assigned.get(looping).into_iter().flatten());
        objects.sort_unstable();
        for &object in objects {
            let unknown = Value::Unknown(self.opaque());
            self.state.values.insert(object, unknown);
        }
    }

    pub fn end_loop(&mut self, id: LoopId, mut after: State, jumps: &mut [Jump]) {
        self.stack.pop();
        let (outer, depth) = (self.home(), self.stack.len());
        let (loops, accesses) = (self.model.loops.len(), self.model.accesses.len());
        let looping = &mut self.model.loops[id];
        for (_, from, state) in jumps.iter_mut().filter(|it| it.1 == Some(id)) {
            looping.obstacle.get_or_insert((Obstacle::EndsEarly, self.span));
            (*from, *state) = (outer, State { is_certain: false, ..after.clone() });
            after.is_certain = false;
        }
        (looping.end, looping.accesses.end) = (loops, accesses);
        let is_whole =
            looping.obstacle.is_none() && looping.counter.is_some() && !self.state.is_dead;
        if !self.state.is_dead {
            let set = self.state.set.iter().filter(|it| it.1.depth > depth);
            looping.settled = set.map(|(&object, set)| (object, set.given.clone())).collect();
            looping.last_write = self.state.last_write;
        }
        if let Some([least, greatest]) = self.model.span(id).filter(|_| is_whole).cloned() {
            after.last_write = self.state.last_write;
            let arithmetic =
                Arithmetic { atoms: &mut self.model.atoms, home: outer, guards: &after.guards };
            let length = greatest - least;
            let runs = Condition::from(arithmetic.is_never_negative(length.clone()))
                .or(Condition::not_negative(length));
            let private = &self.model.loops[id].private;
            for (&object, given) in &self.model.loops[id].settled {
                let is_set = after.set.get(&object).is_some_and(|it| it.depth == depth);
                let Object { variable, home, .. } = self.model.objects[object];
                if !is_set
                    && home != Some(id)
                    && !private.contains(&(variable, false))
                    && self.model.atoms.can_test(&runs)
                {
                    after.set.insert(object, Set { depth, given: given.clone().and(runs.clone()) });
                }
            }
        }
        self.state = after;
    }

    fn new_object(&mut self, variable: VarId, home: Option<LoopId>) -> Location {
        let module = self.model.module;
        let Variable { ty, name, .. } = &module[variable];
        let value = home.is_none().then(|| module.address(variable));
        let address = self.model.atoms.add(Meaning {
            home,
            value,
            operands: Some(Vec::new()),
            ..Meaning::default()
        });
        self.model.objects.push(Object { variable, address, home, is_lent: false });
        let reach = self.model.names.of_variable(module, variable);
        Location {
            ty: Some(ty.clone()),
            object: Some(self.model.objects.len() - 1),
            variable: Some(variable),
            home,
            spelled: home.is_none().then(|| module.place(variable)),
            ..Location::at(address, reach, name.as_str().into())
        }
    }

    pub fn enter(&mut self, variable: VarId, location: Location) {
        self.scope.locations.entry(variable).or_default().push(location);
        self.scope.declared.push(variable);
    }

    pub fn declare(&mut self, variable: VarId) -> Location {
        let location = self.new_object(variable, self.home());
        self.enter(variable, location.clone());
        location
    }

    pub fn named(&mut self, variable: VarId) -> Location {
        if let Some(declared) = self.scope.locations.get(&variable).and_then(|it| it.last()) {
            return declared.clone();
        }
        if !self.free.contains_key(&variable) {
            let location = self.new_object(variable, None);
            self.free.insert(variable, location);
        }
        self.free[&variable].clone()
    }

    /// Ends all but the first `outer` declarations in scope.
    pub fn end_declarations(&mut self, outer: usize) {
        for variable in self.scope.declared.split_off(outer) {
            let ended = self.scope.locations.get_mut(&variable).and_then(Vec::pop);
            let is_own = |it: &ObjectId| self.model.objects[*it].variable == variable;
            if let Some(object) = ended.and_then(|it| it.object).filter(is_own) {
                self.state.values.remove(&object);
            }
        }
    }
}

fn private_item(kind: &ClauseKind) -> Option<(VarId, bool)> {
    let ClauseKind::Listed(Role::Private, item) = kind else { return None };
    Some((item.place.as_variable()?, item.place.ty.is_pointer() && !item.sections.is_empty()))
}

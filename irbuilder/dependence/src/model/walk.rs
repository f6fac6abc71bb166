//! One walk through a nest, in the order of evaluation, which follows the values of integers and
//! pointers and records each access.

use std::rc::Rc;

use directives::{Leaf, Role};
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use super::atoms::{Atoms, Key, LoopId, Meaning};
use super::flow::{Set, State, Value};
use super::integers::{Arithmetic, Integer};
use super::location::{Location, ObjectId, Step};
use super::records::{Access, Loop, Model, Object, Obstacle};
use crate::algebra::{Atom, Condition, Polynomial};
use crate::calls::Callee;
use crate::reductions;
use crate::storage::{Class, Names, Reach};

/// Called functions are walked to this depth, until so many of their statements have been.
const DEEPEST_CALL: usize = 6;
const MOST_CALLED_STATEMENTS: usize = 20_000;

#[derive(Default)]
pub struct Suppositions {
    /// The variables that each loop changes.
    pub assigned: Vec<FxHashSet<ObjectId>>,
    /// The numbers of the loads that read memory which the nest changes.
    pub changing: FxHashSet<usize>,
}

/// The outermost loop of a nest.
#[derive(Clone, Copy)]
pub struct Root<'a> {
    pub construct: Option<&'a Construct>,
    pub counted: &'a For,
    /// The loops that run in order around it. They only tell which tests would always fail.
    pub around: &'a [For],
}

/// A load that was taken to read what the nest does not change.
pub struct Load {
    pub number: usize,
    pub access: usize,
    pub atoms: Vec<Atom>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    Label(LabelId),
    NextIteration(LoopId),
    Return,
}

/// What belongs to one call of a function.
#[derive(Default)]
struct Frame {
    /// The declarations in scope for each variable, and the order in which they were made.
    scope: FxHashMap<VarId, Vec<Location>>,
    declared: Vec<VarId>,
    /// The jumps that have not landed yet, each with the loop that it is in.
    jumps: Vec<(Target, Option<LoopId>, State)>,
    passed: FxHashSet<LabelId>,
    result: Option<Value>,
}

pub struct Walk<'a, 's> {
    model: Model<'a>,
    supposed: &'s Suppositions,
    loads: Vec<Load>,
    load_count: usize,
    state: State,
    frame: Frame,
    calls: usize,
    called_statements: usize,
    /// The variables from outside the nest.
    free: FxHashMap<VarId, Location>,
    /// The loops around the point, outermost first.
    stack: Vec<LoopId>,
    /// The construct that applies to the next counted loop.
    construct: Option<&'a Construct>,
    /// The accumulators of the updates that are being walked.
    updates: Vec<(&'a Place, Operator)>,
    /// The pointers that the outermost loop's first iteration follows.
    followed: FxHashSet<Atom>,
    statement: Option<usize>,
    span: Span,
}

impl<'a, 's> Walk<'a, 's> {
    pub fn run(
        module: &'a Module,
        names: &'a Names,
        supposed: &'s Suppositions,
        root: Root<'a>,
    ) -> (Model<'a>, Vec<Load>) {
        let model = Model {
            module,
            names,
            trusts_bases: false,
            atoms: Atoms::default(),
            loops: Vec::new(),
            accesses: Vec::new(),
            objects: Vec::new(),
            statements: Vec::new(),
            has_jumps: false,
            given: Condition::TRUE,
            likely: Vec::new(),
            bound_in_nest: FxHashSet::default(),
        };
        let mut walk = Walk {
            model,
            supposed,
            loads: Vec::new(),
            load_count: 0,
            state: State::default(),
            frame: Frame::default(),
            calls: 0,
            called_statements: 0,
            free: FxHashMap::default(),
            stack: Vec::new(),
            construct: root.construct,
            updates: Vec::new(),
            followed: FxHashSet::default(),
            statement: None,
            span: Span::NONE,
        };
        root.around.iter().for_each(|it| walk.expect_within(it));
        walk.loads.clear();
        walk.state.is_certain = true;
        walk.counted(root.counted);
        (walk.model, walk.loads)
    }

    /// Notes what the bounds of a loop around the nest suggest of its variable.
    fn expect_within(&mut self, outer: &'a For) {
        let is_plain = |bound: &Expr| {
            let has_effect = |it: &Expr| {
                matches!(
                    it.kind,
                    ExprKind::Call(_)
                        | ExprKind::Sequence(..)
                        | ExprKind::Atomic(_)
                        | ExprKind::Intrinsic(..)
                )
            };
            matches!(bound.ty, Type::Int { .. })
                && !visit::any_expr(&[bound.clone().eval()], has_effect)
        };
        let Some(step) =
            outer.step.as_int().filter(|_| is_plain(&outer.start) && is_plain(&outer.limit))
        else {
            return;
        };
        let location = self.named(outer.variable);
        let counter = self.load(None, location, &outer.start.ty);
        let counter = self.as_integer(counter).value;
        let [start, limit] = [&outer.start, &outer.limit].map(|it| self.integer(it).value);
        let is_open =
            matches!(outer.relation, Relation::Less | Relation::Greater | Relation::NotEqual);
        let [past, left] = [counter.clone() - start, limit - counter].map(|it| it * step.signum());
        self.model.likely.extend([past, left - i128::from(is_open)]);
    }

    fn home(&self) -> Option<LoopId> {
        self.stack.last().copied()
    }

    fn arithmetic(&mut self) -> Arithmetic<'_> {
        Arithmetic { home: self.home(), atoms: &mut self.model.atoms, guards: &self.state.guards }
    }

    fn opaque(&mut self) -> Atom {
        self.model.atoms.opaque(self.home())
    }

    fn obstruct(&mut self, obstacle: Obstacle) {
        for &looping in &self.stack {
            self.model.loops[looping].obstacle.get_or_insert((obstacle, self.span));
        }
    }

    /// For code whose order the walk cannot follow.
    fn lose_track(&mut self, obstacle: Obstacle) {
        self.obstruct(obstacle);
        self.model.given = Condition::FALSE;
    }

    // Control flow.

    fn block(&mut self, block: &'a [Stmt]) {
        let outer = self.frame.declared.len();
        visit::with_stack(|| block.iter().for_each(|stmt| self.stmt(stmt)));
        for variable in self.frame.declared.split_off(outer) {
            let ended = self.frame.scope.get_mut(&variable).and_then(Vec::pop);
            let is_own = |it: &ObjectId| self.model.objects[*it].variable == variable;
            if let Some(object) = ended.and_then(|it| it.object).filter(is_own) {
                self.state.values.remove(&object);
            }
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        if self.calls > 0 {
            self.called_statements += 1;
        } else if stmt.span != Span::NONE {
            self.span = stmt.span;
        }
        let is_structure = match &stmt.kind {
            StmtKind::Block(_) | StmtKind::For(_) | StmtKind::Let(_) | StmtKind::Bind(..) => true,
            StmtKind::Construct(construct, _) => construct.leaf == Leaf::Loop,
            _ => false,
        };
        let (outer, updates) = (self.statement, self.updates.len());
        if outer.is_none() && !is_structure && self.calls == 0 {
            self.statement = Some(self.model.statements.len());
            self.model.statements.push(stmt);
        }
        if let Some(update) = reductions::update(self.model.module, stmt) {
            self.updates.extend(update.places.iter().map(|&it| (it, update.operator.clone())));
        }
        self.execute(stmt);
        self.updates.truncate(updates);
        if outer.is_none() && !is_structure && self.calls == 0 {
            self.model.has_jumps |= !self.frame.jumps.is_empty();
        }
        self.statement = outer;
    }

    fn execute(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Let(variable) => _ = self.declare(*variable),
            StmtKind::Bind(variable, address) => {
                let Variable { ty, name, .. } = &self.model.module[*variable];
                let mut location = self.pointer(address).viewed_as(ty);
                if location.name.is_empty() {
                    location.name = name.as_str().into();
                }
                self.model.bound_in_nest.insert(*variable);
                self.enter(*variable, location);
            }
            StmtKind::Assign(place, value) => {
                let value = self.value(value);
                let location = self.locate(place);
                self.store(place, location, value);
            }
            StmtKind::Eval(value) => match &value.kind {
                ExprKind::Atomic(atomic) => self.atomic(atomic, true),
                _ => _ = self.value(value),
            },
            StmtKind::Block(block) => self.block(block),
            StmtKind::If(condition, then, otherwise) => {
                self.branch(condition, |it| it.block(then), |it| it.block(otherwise));
            }
            StmtKind::For(counted) => self.counted(counted),
            StmtKind::While(repeat) => self.uncounted(repeat),
            StmtKind::Break => {
                if let Some(looping) = self.home() {
                    self.model.loops[looping]
                        .obstacle
                        .get_or_insert((Obstacle::EndsEarly, self.span));
                }
                (self.state.is_dead, self.model.has_jumps) = (true, true);
            }
            StmtKind::Continue => self.jump(Target::NextIteration(self.home().unwrap_or(0))),
            StmtKind::Goto(label) => self.jump(Target::Label(*label)),
            StmtKind::Label(label) => {
                self.frame.passed.insert(*label);
                self.land(Target::Label(*label));
                if std::mem::take(&mut self.state.is_dead) {
                    self.state.set.clear();
                }
            }
            StmtKind::Switch(switch) => {
                self.value(&switch.value);
                let before = self.state.clone();
                for label in switch.cases.iter().map(|it| it.label).chain([switch.default]) {
                    self.state = before.clone();
                    self.jump(Target::Label(label));
                }
            }
            StmtKind::Return(value) => {
                let value = value.as_ref().map_or(Value::Other, |it| self.value(it));
                self.frame.result = Some(match self.frame.result.take() {
                    Some(earlier) => earlier.or(value, &mut self.arithmetic()),
                    None => value,
                });
                self.jump(Target::Return);
            }
            StmtKind::Unreachable => self.state.is_dead = true,
            StmtKind::Construct(construct, body)
                if matches!(construct.leaf, Leaf::Loop | Leaf::Simd) =>
            {
                self.construct = Some(construct);
                self.block(body);
            }
            StmtKind::Construct(_, body) | StmtKind::Defer(body) => {
                let is_deferred = matches!(stmt.kind, StmtKind::Defer(_));
                self.lose_track(if is_deferred {
                    Obstacle::Opaque
                } else {
                    Obstacle::Synchronizes
                });
                let skipped = self.state.clone();
                self.block(body);
                self.join(skipped);
            }
            StmtKind::Fence(_) | StmtKind::Offload(_) => self.obstruct(Obstacle::Synchronizes),
            StmtKind::GotoAddress(target) => {
                self.value(target);
                self.lose_track(Obstacle::JumpsBack);
            }
            StmtKind::Assembly(assembly) => {
                assembly.inputs.iter().for_each(|(_, value)| _ = self.value(value));
                let outputs = assembly.outputs.iter().map(|(_, place)| self.locate(place));
                let outputs = Vec::from_iter(outputs.map(|it| Value::Pointer(it.into())));
                self.touch_anything(outputs, Obstacle::Opaque);
            }
        }
    }

    fn join(&mut self, other: State) {
        let (home, accesses) = (self.home(), &self.model.accesses);
        let arithmetic = &mut Arithmetic { home, atoms: &mut self.model.atoms, guards: &[] };
        let own = std::mem::take(&mut self.state);
        self.state = own.joined(other, arithmetic, |it| accesses[it].previous_write);
    }

    fn jump(&mut self, target: Target) {
        match target {
            Target::Label(it) if self.frame.passed.contains(&it) => {
                self.lose_track(Obstacle::JumpsBack)
            }
            _ => self.frame.jumps.push((target, self.home(), self.state.clone())),
        }
        self.state.is_dead = true;
    }

    fn land(&mut self, target: Target) {
        for (_, from, state) in Vec::from_iter(self.frame.jumps.extract_if(.., |it| it.0 == target))
        {
            if from != self.home() {
                self.lose_track(Obstacle::JumpsBack);
            }
            self.join(state);
        }
    }

    fn branch<T>(
        &mut self,
        condition: &'a Expr,
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> T,
    ) -> [T; 2] {
        let [holds, fails] = self.condition(condition);
        let (was_certain, jumps) =
            (std::mem::take(&mut self.state.is_certain), self.frame.jumps.len());
        let mut other = self.state.clone();
        self.state.guards.extend(holds);
        let first = then(self);
        std::mem::swap(&mut self.state, &mut other);
        self.state.guards.extend(fails);
        let second = otherwise(self);
        let has_stayed = !(self.state.is_dead || other.is_dead) && self.frame.jumps.len() == jumps;
        self.join(other);
        self.state.is_certain = was_certain && has_stayed && !self.model.has_jumps;
        [first, second]
    }

    /// Evaluates a condition. Returns what is not negative if it holds, and if it fails.
    fn condition(&mut self, condition: &'a Expr) -> [Vec<Polynomial>; 2] {
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => {
                let [holds, fails] = self.condition(inner);
                [fails, holds]
            }
            ExprKind::Compare(comparison, operands)
                if matches!(operands[0].ty, Type::Int { bits: ..64, .. } | Type::I64) =>
            {
                let [left, right] = [&operands[0], &operands[1]].map(|it| self.integer(it));
                let lead = left.value - right.value;
                let is_exact = left.given.is_true() && right.given.is_true();
                if !is_exact || !lead.atoms().any(|it| self.model.atoms[it].start.is_some()) {
                    return Default::default();
                }
                let (lag, both) = (-lead.clone(), vec![lead.clone(), -lead.clone()]);
                match comparison {
                    Comparison::Equal => [both, Vec::new()],
                    Comparison::NotEqual => [Vec::new(), both],
                    Comparison::Less => [vec![lag - 1], vec![lead]],
                    Comparison::LessEqual => [vec![lag], vec![lead - 1]],
                    Comparison::Greater => [vec![lead - 1], vec![lag]],
                    Comparison::GreaterEqual => [vec![lead], vec![lag - 1]],
                }
            }
            _ => {
                self.value(condition);
                Default::default()
            }
        }
    }

    /// Returns the state before the loop, in which all that it changes is unknown.
    fn begin_loop(&mut self, counted: Option<&'a For>) -> (LoopId, State) {
        let id = self.model.loops.len();
        let start = self.model.accesses.len();
        self.model.loops.push(Loop {
            counted: counted.filter(|_| self.calls == 0),
            construct: counted.and_then(|_| self.construct.take()),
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

    fn end_loop(&mut self, id: LoopId, mut after: State) {
        self.stack.pop();
        let (outer, depth) = (self.home(), self.stack.len());
        let (loops, accesses) = (self.model.loops.len(), self.model.accesses.len());
        let looping = &mut self.model.loops[id];
        for (_, from, state) in self.frame.jumps.iter_mut().filter(|it| it.1 == Some(id)) {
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
            let runs = Condition::not_negative(greatest - least);
            let private = self.model.loops[id].construct.map_or(Vec::new(), private_variables);
            for (&object, given) in &self.model.loops[id].settled {
                let is_set = after.set.get(&object).is_some_and(|it| it.depth == depth);
                let Object { variable, home, .. } = self.model.objects[object];
                if !is_set
                    && home != Some(id)
                    && !private.contains(&variable)
                    && self.model.atoms.can_test(&runs)
                {
                    after.set.insert(object, Set { depth, given: given.clone().and(runs.clone()) });
                }
            }
        }
        self.state = after;
    }

    fn uncounted(&mut self, repeat: &'a While) {
        let (id, after) = self.begin_loop(None);
        self.state.is_certain = false;
        if repeat.tests_first {
            self.value(&repeat.condition);
        }
        self.block(&repeat.body);
        self.land(Target::NextIteration(id));
        self.block(&repeat.step);
        if !repeat.tests_first {
            self.value(&repeat.condition);
        }
        self.end_loop(id, after);
    }

    /// The bounds are evaluated within the loop, since threads may evaluate them at any time.
    fn counted(&mut self, counted: &'a For) {
        let variable = self.named(counted.variable);
        let ty = &counted.start.ty;
        let (id, mut after) = self.begin_loop(Some(counted));
        let object = variable.as_object();
        let unknown = Value::Unknown(self.opaque());
        self.state.values.extend(object.map(|it| (it, unknown)));
        let bounds = [&counted.start, &counted.limit, &counted.step].map(|it| self.value(it));
        let counter = self.model.atoms.opaque(Some(id));
        let is_changed = |it| self.supposed.assigned.get(id).is_some_and(|all| all.contains(&it));
        let value = match object {
            Some(object) if !is_changed(object) => {
                self.model.loops[id].counter = Some((object, counter));
                self.count(id, counter, counted, bounds)
            }
            _ => Err(Obstacle::ChangesCounter),
        };
        let value = value.unwrap_or_else(|obstacle| {
            self.model.loops[id].obstacle.get_or_insert((obstacle, self.span));
            Value::Unknown(counter)
        });
        let runs = self
            .model
            .span(id)
            .is_some_and(|it| it.iter().all(|it| self.model.atoms.can_compute(it)));
        self.state.is_certain &= id == 0 && runs;

        // The loop sets its counter even if it has no iteration.
        let guards = std::mem::replace(&mut self.state.guards, after.guards.clone());
        self.record(variable, ty, None, true);
        self.state.guards = guards;
        if let Some(object) = object {
            self.model.loops[id].assigned.remove(&object);
            self.state.values.insert(object, value);
            let outer = self.model.loops[id].parent;
            after.values.insert(object, Value::Unknown(self.model.atoms.opaque(outer)));
            if !self.model.loops[id]
                .construct
                .is_some_and(|it| private_variables(it).contains(&counted.variable))
            {
                after
                    .set
                    .insert(object, Set { depth: self.stack.len() - 1, given: Condition::TRUE });
            }
        }
        self.block(&counted.body);
        self.land(Target::NextIteration(id));
        self.end_loop(id, after);
    }

    /// Notes what the bounds say of a loop's counter, and returns the value of its variable.
    fn count(
        &mut self,
        id: LoopId,
        counter: Atom,
        counted: &For,
        [start, limit, step]: [Value; 3],
    ) -> Result<Value, Obstacle> {
        let as_integer = |value: &Value| match value {
            Value::Integer(integer) => Ok(integer.clone()),
            Value::Pointer(it) => Ok(Integer { value: it.address(), given: it.given.clone() }),
            Value::Unknown(atom) => Ok((*atom).into()),
            _ => Err(Obstacle::ChangesBounds),
        };
        let [first, last, stride] = [as_integer(&start)?, as_integer(&limit)?, as_integer(&step)?];
        self.model.loops[id].end = id + 1;
        if ![&first, &last, &stride].iter().all(|it| self.model.is_steady(&it.value, id)) {
            return Err(Obstacle::ChangesBounds);
        }
        let bounds = [&first, &last, &stride].map(|it| it.value.clone());
        self.model.atoms[counter].operands = Some(bounds.into());
        let mut given = first.given.and(last.given).and(stride.given);
        let step = stride.value.as_constant().map(|step| match counted.step.ty {
            Type::Int { bits, .. } => step << (128 - bits) >> (128 - bits),
            _ => step,
        });
        let rises = match counted.relation {
            Relation::Less | Relation::LessEqual => Some(true),
            Relation::Greater | Relation::GreaterEqual => Some(false),
            Relation::NotEqual | Relation::Through => step.map(|it| it > 0),
        };
        if step == Some(0) || step.is_some_and(|it| Some(it > 0) != rises) {
            return Err(Obstacle::ChangesCounter);
        }
        let is_open =
            matches!(counted.relation, Relation::Less | Relation::Greater | Relation::NotEqual);
        let inward = if rises == Some(true) { -1 } else { 1 } * i128::from(is_open);
        let (mut first, mut last) = (first.value, last.value);
        let mut value = None;
        if let Value::Pointer(from) = start {
            // It counts elements, of which there are no more than bytes divided by their size.
            let element = counted.start.ty.element().ok_or(Obstacle::ChangesCounter)?;
            let size = self.size(element);
            let distance = [Integer::from(last - first + inward), size.clone()];
            last = self.arithmetic().binary(BinaryOp::Divide, distance, &Type::I64).value;
            first = 0.into();
            let bytes = Integer { value: size.value * counter, given: given.clone() };
            let moved = from.viewed_as(element).moved(&counter.into(), bytes);
            value = Some(Value::Pointer(Location { spelled: None, ..moved }.into()));
        } else {
            last = last + inward;
        }
        let (own, limit) = (&counted.start.ty, &counted.limit.ty);
        let may_wrap = !matches!(own, Type::Int { bits: 32.., signed: true } | Type::Pointer(_));
        if may_wrap && counted.relation == Relation::NotEqual {
            let ahead = (last.clone() - first.clone()) * -inward + 1;
            given = given.and(Condition::not_negative(ahead));
        }
        // A negative counter is large to an unsigned comparison.
        if own.is_signed() && !limit.is_signed() && rises == Some(false) {
            given = given.and(Condition::not_negative(first.clone()));
        }
        self.model.loops[id].step = step;
        self.model.atoms[counter].start = Some(first.clone());
        if let Some(rises) = rises.filter(|_| self.model.atoms.can_test(&given)) {
            let [least, greatest] =
                if rises { [first.clone(), last] } else { [last, first.clone()] };
            let own = Polynomial::from(counter);
            self.state.guards.extend([own.clone() - least.clone(), greatest.clone() - counter]);
            if let Some(step) = step.filter(|it| it.abs() > 1) {
                let rest = own - first - Polynomial::from(self.opaque()) * step;
                self.state.guards.extend([rest.clone(), -rest]);
            }
            self.model.atoms[counter].span = Some([least, greatest]);
            self.model.given = std::mem::take(&mut self.model.given).and(given);
        }
        Ok(value.unwrap_or(Value::Integer(counter.into())))
    }

    // Variables.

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

    fn enter(&mut self, variable: VarId, location: Location) {
        self.frame.scope.entry(variable).or_default().push(location);
        self.frame.declared.push(variable);
    }

    fn declare(&mut self, variable: VarId) -> Location {
        let location = self.new_object(variable, self.home());
        self.enter(variable, location.clone());
        location
    }

    fn named(&mut self, variable: VarId) -> Location {
        if let Some(declared) = self.frame.scope.get(&variable).and_then(|it| it.last()) {
            return declared.clone();
        }
        if !self.free.contains_key(&variable) {
            let location = self.new_object(variable, None);
            self.free.insert(variable, location);
        }
        self.free[&variable].clone()
    }

    // Places.

    fn size(&mut self, ty: &Type) -> Integer {
        match (ty, self.model.module.size_of(ty)) {
            (_, Some(bytes)) => i128::from(bytes).into(),
            (Type::Array(element, length), None) => {
                let length = match *length {
                    Length::Variable(length) => {
                        let location = self.named(length);
                        let value = self.load(None, location, &Type::I64);
                        self.as_integer(value)
                    }
                    Length::Fixed(length) => i128::from(length).into(),
                    Length::Unknown => 0.into(),
                };
                self.bytes(length, element)
            }
            _ => self.arithmetic().opaque(),
        }
    }

    fn bytes(&mut self, count: Integer, element: &Type) -> Integer {
        let size = self.size(element);
        self.arithmetic().binary(BinaryOp::Multiply, [count, size], &Type::I64)
    }

    fn locate(&mut self, place: &'a Place) -> Location {
        let module = self.model.module;
        if place.access.contains(hir::Access::VOLATILE) {
            self.obstruct(Obstacle::Opaque);
        }
        let mut location = visit::with_stack(|| match &place.kind {
            PlaceKind::Var(variable) => self.named(*variable),
            PlaceKind::Deref(pointer) => self.pointer(pointer).viewed_as(&place.ty),
            PlaceKind::Field(whole, position) => {
                let mut location = self.locate(whole);
                let Type::Record(record) = whole.ty else { return location.viewed_as(&place.ty) };
                let field = &module[record].fields[*position as usize];
                // Bit-fields share bytes, so an access counts as one of the whole record.
                if field.bits.is_some() {
                    return Location { spelled: None, ..location };
                }
                if module[record].is_union {
                    return location.viewed_as(&place.ty);
                }
                let joint = match (module.language, &whole.kind) {
                    (SourceLanguage::Fortran, _) => "%",
                    (_, PlaceKind::Deref(_)) => "->",
                    _ => ".",
                };
                location.name = format!("{}{joint}{}", location.name, field.name).into();
                location.reach = Names::of_field(module, location.reach, &whole.ty, *position);
                location.spelled = location.spelled.map(|it| module.field(it, *position));
                location.part(Step::Field(*position), i128::from(field.offset).into(), &place.ty)
            }
            PlaceKind::Index(array, index) => {
                let (mut location, index) = (self.locate(array), self.integer(index));
                let spelled = location.spelled.take().zip(self.spell(&index));
                location.spelled = spelled.map(|(array, index)| array.index(index));
                let step = Step::Index(index.value.clone(), place.ty.clone());
                location.part(step, self.bytes(index, &place.ty), &place.ty)
            }
            PlaceKind::Described(descriptor, _) => self.locate(descriptor),
            PlaceKind::Element(descriptor, subscripts) => {
                self.element(descriptor, subscripts, &place.ty)
            }
        });
        if !location.offset.is_modest() {
            location.offset = self.opaque().into();
        }
        location
    }

    fn spell(&self, integer: &Integer) -> Option<Expr> {
        self.model.atoms.compute(&integer.value, &Type::I64).filter(|_| integer.given.is_true())
    }

    fn element(&mut self, descriptor: &'a Place, subscripts: &'a [Expr], ty: &Type) -> Location {
        let holder = self.locate(descriptor);
        let dimensions = 0..subscripts.len() as u8;
        let words =
            dimensions.flat_map(|it| [DescriptorWord::Lower(it), DescriptorWord::ByteStride(it)]);
        let words = Vec::from_iter([DescriptorWord::Data].into_iter().chain(words));
        let (values, is_unchanged) = self.words(descriptor, holder, &words);
        let mut values = values.into_iter();
        let data = values.next().unwrap_or(Value::Other);
        let mut location = Location { spelled: None, ..self.as_pointer(data) };
        if !is_unchanged {
            location.route = None;
        }
        for subscript in subscripts {
            let subscript = self.integer(subscript);
            let [lower, stride] =
                [(); 2].map(|()| self.as_integer(values.next().unwrap_or(Value::Other)));
            let step = Step::Subscript(subscript.value.clone());
            let index =
                self.arithmetic().binary(BinaryOp::Subtract, [subscript, lower], &Type::I64);
            let bytes = self.arithmetic().binary(BinaryOp::Multiply, [index, stride], &Type::I64);
            location = location.part(step, bytes, ty);
        }
        if subscripts.is_empty() { location.viewed_as(ty) } else { location }
    }

    // Accesses.

    fn record(&mut self, location: Location, ty: &Type, place: Option<&'a Place>, is_write: bool) {
        let bytes = match location.ty.clone().unwrap_or_else(|| ty.clone()) {
            Type::Array(_, Length::Unknown) => self.opaque().into(),
            whole => self.size(&whole).value,
        };
        self.record_bytes(location, ty, bytes, place, is_write);
    }

    fn record_bytes(
        &mut self,
        mut location: Location,
        ty: &Type,
        bytes: Polynomial,
        place: Option<&'a Place>,
        is_write: bool,
    ) {
        let module = self.model.module;
        let Some(looping) = self.home() else { return };
        let owner = location.object.map(|it| &module[self.model.objects[it].variable]);
        let scalar = location.object.filter(|_| owner.is_some_and(|it| !it.ty.is_aggregate()));
        if let Some(variable) = location.variable {
            let lists = |it: &&LoopId| {
                self.model.loops[**it].construct.is_some_and(|it| {
                    it.kinds().any(|kind| {
                        private_item(kind).is_some_and(|item| {
                            item.place.as_variable() == Some(variable)
                                && (location.object.is_some()
                                    != (item.place.ty.is_pointer() && !item.sections.is_empty()))
                        })
                    })
                })
            };
            location.home = location.home.max(self.stack.iter().rfind(lists).copied());
        }
        let depth = self.stack.len();
        if let Some(object) = location.object {
            let is_whole = location.as_object().is_some();
            if is_write && (scalar.is_some() || is_whole) {
                for &around in &self.stack {
                    if self.model.objects[object].home < Some(around) {
                        self.model.loops[around].assigned.insert(object);
                    }
                }
            }
            if is_write && is_whole && scalar.is_some() {
                self.state.set.insert(object, Set { depth, given: Condition::TRUE });
            } else if scalar.is_some() {
                let set = self.state.set.get(&object).filter(|it| it.given.is_true());
                for &around in &self.stack[set.map_or(0, |it| it.depth.min(depth))..] {
                    self.model.loops[around].exposed.insert(object);
                }
            }
        }
        if self.state.is_certain
            && location.subscripts().all(|it| it.as_constant() == Some(0))
            && location.route.is_some()
        {
            self.followed.insert(location.origin);
        }
        let is_it = |it: &&(&Place, Operator)| place.is_some_and(|place| std::ptr::eq(it.0, place));
        let update = self.updates.iter().find(is_it).map(|it| it.1.clone());
        let whole = location.ty.clone().unwrap_or_else(|| ty.clone());
        // A length that only the run knows is like a loop over single bytes.
        if bytes.as_constant().is_none() {
            let span = Some([0.into(), bytes.clone() - 1]);
            location.offset = location.offset
                + self.model.atoms.add(Meaning { home: Some(looping), span, ..Meaning::default() });
        }
        let position = self.model.accesses.len();
        let previous_write = self.state.last_write;
        // A write to a bit-field or to one word of a descriptor leaves the rest as it was.
        let is_bit_field = matches!(whole, Type::Record(_)) && whole != *ty;
        if is_write && scalar.is_none() && whole == *ty {
            self.state.last_write = Some(position);
        }
        self.model.accesses.push(Access {
            location,
            bytes: bytes.as_constant().unwrap_or(1),
            class: place.filter(|_| !is_bit_field).map_or(Class::Any, |it| Class::of(module, it)),
            is_write,
            scalar,
            update,
            is_atomic: false,
            place: place.filter(|_| self.calls == 0),
            is_foreign: self.calls > 0 && owner.is_some_and(|it| it.global.is_some()),
            looping,
            statement: self.statement,
            guards: self.state.guards.clone(),
            previous_write,
            span: self.span,
        });
    }

    fn store(&mut self, place: &'a Place, location: Location, value: Value) {
        self.record(location.clone(), &place.ty, Some(place), true);
        let Some(object) = location.object else { return };
        let Object { variable, home, .. } = self.model.objects[object];
        let is_whole = location.as_object().is_some();
        let value = match (&place.kind, &self.model.module[variable].ty) {
            (PlaceKind::Described(_, word), _) if is_whole && home.is_some() => {
                let mut words = match self.state.values.remove(&object) {
                    Some(Value::Descriptor(words)) => words,
                    _ => Vec::new(),
                };
                words.retain(|it| it.0 != *word);
                words.push((*word, value));
                Value::Descriptor(words)
            }
            (_, Type::Int { .. } | Type::Pointer(_)) if is_whole && value != Value::Other => value,
            (_, Type::Int { .. } | Type::Pointer(_)) => Value::Unknown(self.opaque()),
            (_, Type::Descriptor(_)) if is_whole => Value::Unknown(self.opaque()),
            _ => return,
        };
        self.state.values.insert(object, value);
    }

    /// Reads memory, and says whether to take it for something that the nest does not change.
    fn read(&mut self, place: Option<&'a Place>, location: &Location, ty: &Type) -> Option<Load> {
        self.record(location.clone(), ty, place, false);
        let number = self.load_count;
        self.load_count += 1;
        let is_followed = location.object.is_some_and(|it| self.state.values.contains_key(&it));
        let is_unchanged = !self.supposed.changing.contains(&number) && location.home.is_none();
        let access = self.model.accesses.len().wrapping_sub(1);
        (is_unchanged && !is_followed && location.given.is_true()).then_some(Load {
            number,
            access,
            atoms: Vec::new(),
        })
    }

    /// The atom for what an unchanging place holds.
    fn held(&mut self, location: &Location, key: Key, spelled: Option<Place>) -> Atom {
        let is_own = |it: ObjectId| !self.model.module[self.model.objects[it].variable].is_optional;
        let is_plain = location.route.as_ref().is_some_and(|route| {
            route.iter().all(|it| {
                *it != Step::Link && it.subscript().is_none_or(|it| it.as_constant().is_some())
            })
        });
        let is_safe =
            is_plain && location.object.is_some_and(is_own) && location.base == location.origin;
        let is_first = is_plain && location.subscripts().all(|it| it.as_constant() == Some(0));
        let is_reached =
            self.state.is_certain || is_first && self.followed.contains(&location.origin);
        let value = spelled.filter(|_| is_safe || is_reached).map(Place::load);
        let is_new = value.is_some();
        let atom = self.model.atoms.derived(key, &[location.address()], None);
        let meaning = &mut self.model.atoms[atom];
        if is_new && meaning.value.is_none() && meaning.home.is_none() {
            // The outermost loop's bounds are evaluated in any case.
            let is_in_header = self.model.loops[0].counter.is_none();
            meaning.needs_iteration |= !is_safe && !is_in_header;
            meaning.value = value;
        }
        atom
    }

    fn load(&mut self, place: Option<&'a Place>, location: Location, ty: &Type) -> Value {
        let load = self.read(place, &location, ty);
        if !matches!(ty, Type::Int { bits: ..=64, .. } | Type::Pointer(_)) {
            return Value::Other;
        }
        let is_exact = location.ty.as_ref() == Some(ty);
        let atom = match (location.as_object().and_then(|it| self.state.values.get(&it)), load) {
            (Some(Value::Unknown(atom)), _) => *atom,
            (Some(known), _) => return known.clone(),
            (None, Some(mut load)) if is_exact => {
                let key = Key::Load(location.address(), ty.clone());
                load.atoms.push(self.held(&location, key, location.spelled.clone()));
                self.loads.push(load);
                self.loads[self.loads.len() - 1].atoms[0]
            }
            (None, _) => self.opaque(),
        };
        match place.filter(|_| ty.is_pointer()) {
            Some(place) => Value::Pointer(self.follow(place, location, atom).into()),
            None => Value::Integer(atom.into()),
        }
    }

    /// What the pointer or the descriptor at `holder` leads to, if its value is `address`.
    fn follow(&mut self, place: &Place, holder: Location, address: Atom) -> Location {
        let Model { module, names, atoms, .. } = &self.model;
        let is_callees = self.calls > 0 && holder.home.is_some();
        let reach = match holder.as_object().map(|it| self.model.objects[it].variable) {
            _ if is_callees => Reach::anywhere(),
            Some(variable) => names.behind(module, &module.place(variable), holder.reach.clone()),
            // What a called function promises with `restrict` holds for that call alone.
            None => {
                let access = if self.calls > 0 { hir::Access::empty() } else { place.access };
                let somewhere = Place { access, ..Expr::null().deref_as(place.ty.clone()) };
                names.behind(module, &somewhere, holder.reach.clone())
            }
        };
        let is_unchanged = atoms[address].operands.is_some();
        let spelled = atoms[address].value.clone().map(|it| it.deref_as(Type::U8));
        let mut target = Location {
            spelled,
            variable: holder.variable,
            ..Location::at(address, reach, holder.name.clone())
        };
        if is_unchanged && target.reach.is_held_alone() {
            if matches!(place.ty, Type::Descriptor(_)) {
                (target.object, target.home) = (holder.object, holder.home);
            }
            if let Some(mut route) = holder.route {
                route.push(Step::Link);
                (target.base, target.route) = (holder.base, Some(route));
            }
        }
        target
    }

    /// Some words of a descriptor, and whether the nest leaves it alone.
    fn words(
        &mut self,
        place: &'a Place,
        holder: Location,
        words: &[DescriptorWord],
    ) -> (Vec<Value>, bool) {
        let mut load = self.read(Some(place), &holder, &place.ty);
        let known = match holder.as_object().and_then(|it| self.state.values.get(&it)) {
            Some(Value::Descriptor(known)) => known.clone(),
            _ => Vec::new(),
        };
        let mut values = Vec::new();
        for &word in words {
            if let Some((_, value)) = known.iter().find(|it| it.0 == word) {
                values.push(value.clone());
                continue;
            }
            let mut atom = |walk: &mut Self, word: DescriptorWord| {
                let Some(load) = &mut load else { return walk.opaque() };
                let spelled = holder.spelled.clone().map(|it| Place {
                    kind: PlaceKind::Described(it.into(), word),
                    ty: word.ty(),
                    access: hir::Access::empty(),
                });
                let atom = walk.held(&holder, Key::Word(holder.address(), word.offset()), spelled);
                walk.model.atoms[atom].word = Some(word);
                load.atoms.push(atom);
                atom
            };
            values.push(match (word, packed_size(self.model.module, &place.ty)) {
                (DescriptorWord::Data, _) => {
                    let address = atom(self, word);
                    Value::Pointer(self.follow(place, holder.clone(), address).into())
                }
                (DescriptorWord::ByteStride(dimension @ ..5), Some(size)) => {
                    let extents = (0..dimension).map(|it| atom(self, DescriptorWord::Extent(it)));
                    Value::Integer(extents.fold(Polynomial::from(size), |all, it| all * it).into())
                }
                _ => Value::Unknown(atom(self, word)),
            });
        }
        let is_unchanged = load.is_some();
        self.loads.extend(load.filter(|it| !it.atoms.is_empty()));
        (values, is_unchanged)
    }

    // Expressions.

    fn as_integer(&mut self, value: Value) -> Integer {
        match value {
            Value::Integer(integer) => integer,
            Value::Unknown(atom) => atom.into(),
            _ => self.arithmetic().opaque(),
        }
    }

    fn as_pointer(&mut self, value: Value) -> Location {
        match value {
            Value::Pointer(location) => *location,
            _ => Location::at(self.opaque(), Reach::anywhere(), Rc::default()),
        }
    }

    fn integer(&mut self, expr: &'a Expr) -> Integer {
        let value = self.value(expr);
        self.as_integer(value)
    }

    fn pointer(&mut self, expr: &'a Expr) -> Location {
        let value = self.value(expr);
        let is_lost = !matches!(value, Value::Pointer(_));
        let mut location = self.as_pointer(value);
        if is_lost && self.calls == 0 {
            location.reach = self.model.names.of_pointer(self.model.module, expr);
        }
        location
    }

    fn value(&mut self, expr: &'a Expr) -> Value {
        let ty = &expr.ty;
        let is_integer = matches!(ty, Type::Int { bits: ..=64, .. });
        if let Some(constant) = expr.as_int().filter(|_| is_integer) {
            return Value::Integer(self.arithmetic().constant(constant, ty));
        }
        visit::with_stack(|| match &expr.kind {
            ExprKind::Load(place) => match &place.kind {
                PlaceKind::Described(descriptor, word) => {
                    let holder = self.locate(descriptor);
                    self.words(descriptor, holder, &[*word]).0.remove(0)
                }
                _ => {
                    let location = self.locate(place);
                    self.load(Some(place), location, ty)
                }
            },
            ExprKind::Address(place) => {
                let mut location = self.locate(place);
                if let Some(object) = location.object.filter(|_| self.calls > 0) {
                    let Object { home, variable, is_lent, .. } = &mut self.model.objects[object];
                    *is_lent |= home.is_some() && !self.model.names.is_local(*variable);
                }
                if let PlaceKind::Described(..) = place.kind {
                    return Value::Other;
                }
                location.reach = Names::of_address(place, location.reach);
                Value::Pointer(location.into())
            }
            ExprKind::SizeOf(ty) => Value::Integer(self.size(ty)),
            ExprKind::Offset(operands) => {
                let element = ty.element().unwrap_or(&Type::U8);
                let mut location = self.pointer(&operands[0]).viewed_as(element);
                let count = self.integer(&operands[1]);
                let spelled = location.spelled.take().zip(self.spell(&count));
                location.spelled =
                    spelled.map(|(first, count)| first.address().offset(count).deref());
                let bytes = self.bytes(count.clone(), element);
                Value::Pointer(location.moved(&count.value, bytes).into())
            }
            ExprKind::Convert(inner) => match self.value(inner) {
                pointer @ Value::Pointer(_) if ty.is_pointer() => pointer,
                value if is_integer && matches!(inner.ty, Type::Int { bits: ..=64, .. }) => {
                    let operand = self.as_integer(value);
                    Value::Integer(self.arithmetic().convert(operand, &inner.ty, ty))
                }
                _ => Value::Other,
            },
            ExprKind::Unary(UnaryOp::Negate, inner) if is_integer => {
                let operands = [0.into(), self.integer(inner)];
                Value::Integer(self.arithmetic().binary(BinaryOp::Subtract, operands, ty))
            }
            ExprKind::Binary(op, operands) if is_integer => {
                let operands = [&operands[0], &operands[1]].map(|it| self.integer(it));
                Value::Integer(self.arithmetic().binary(*op, operands, ty))
            }
            ExprKind::Unary(_, inner) | ExprKind::Bitcast(inner) => {
                self.value(inner);
                Value::Other
            }
            ExprKind::Binary(_, operands) | ExprKind::Compare(_, operands) => {
                operands.iter().for_each(|it| _ = self.value(it));
                Value::Other
            }
            ExprKind::Conditional(operands) => {
                let [condition, then, otherwise] = &**operands;
                let first = self.model.accesses.len();
                let [one, other] =
                    self.branch(condition, |it| it.value(then), |it| it.value(otherwise));
                let chosen =
                    if is_integer { self.choice(operands, first, [&one, &other]) } else { None };
                chosen.unwrap_or_else(|| one.or(other, &mut self.arithmetic()))
            }
            ExprKind::Sequence(stmts, last) => {
                stmts.iter().for_each(|stmt| self.stmt(stmt));
                self.value(last)
            }
            ExprKind::Call(call) => {
                self.value(&call.callee);
                let callee = Callee::of(self.model.module, call);
                self.call(callee, &call.arguments, call.direct_callee(), ty)
            }
            ExprKind::Intrinsic(intrinsic, operands) => {
                self.call(Callee::of_intrinsic(*intrinsic, operands, ty), operands, None, ty)
            }
            ExprKind::Atomic(atomic) => {
                self.atomic(atomic, false);
                Value::Other
            }
            _ => Value::Other,
        })
    }

    /// The lesser or the greater of two values, if that is what a conditional chooses.
    fn choice(
        &mut self,
        operands: &[Expr; 3],
        first_access: usize,
        values: [&Value; 2],
    ) -> Option<Value> {
        let op = reductions::extreme_of(operands)?;
        let is_pure = self.model.accesses[first_access..].iter().all(|it| !it.is_write);
        let values = values.map(|it| self.as_integer(it.clone()));
        is_pure.then(|| Value::Integer(self.arithmetic().binary(op, values, &operands[1].ty)))
    }

    /// Updates whose results nobody sees may happen in any order.
    fn atomic(&mut self, atomic: &'a Atomic, is_discarded: bool) {
        let location = self.locate(&atomic.place);
        let mut operator = None;
        match &atomic.operation {
            AtomicOp::Load => {}
            AtomicOp::Store(new) => _ = self.value(new),
            AtomicOp::CompareExchange { desired, .. } => _ = self.value(desired),
            AtomicOp::Update { old, new } => {
                self.declare(*old);
                self.value(new);
                operator = reductions::atomic_update(self.model.module, *old, new)
                    .filter(|_| is_discarded);
            }
        }
        if operator.is_none() {
            self.obstruct(Obstacle::Synchronizes);
        }
        let first = self.model.accesses.len();
        self.record(location.clone(), &atomic.place.ty, Some(&atomic.place), false);
        self.store(&atomic.place, location, Value::Other);
        for access in self.model.accesses[first..]
            .iter_mut()
            .filter(|it| it.place.is_none_or(|it| std::ptr::eq(it, &atomic.place)))
        {
            (access.update, access.is_atomic) = (operator.clone(), true);
        }
    }

    // Calls.

    fn call(
        &mut self,
        callee: Callee<'a>,
        arguments: &'a [Expr],
        id: Option<FunctionId>,
        ty: &Type,
    ) -> Value {
        let mut values = Vec::new();
        for argument in arguments {
            values.push(match argument.ty.is_pointer() {
                true => Value::Pointer(self.pointer(argument).into()),
                false => self.value(argument),
            });
        }
        match callee {
            Callee::Computes => {}
            Callee::Fails => self.state.is_dead = true,
            Callee::MovesBytes => {
                let bytes = self.as_integer(values.remove(2));
                for (position, value) in values.into_iter().enumerate().rev() {
                    if let Value::Pointer(location) = value {
                        self.touch_bytes(*location, bytes.clone(), position == 0);
                    }
                }
            }
            Callee::StoresResults => {
                for (argument, value) in std::iter::zip(arguments, values) {
                    if let (Value::Pointer(location), Some(ty)) = (value, argument.ty.element()) {
                        let bytes = self.size(ty);
                        self.touch_bytes(location.viewed_as(ty), bytes, true);
                    }
                }
            }
            Callee::Visible(function, body)
                if self.calls < DEEPEST_CALL && self.called_statements < MOST_CALLED_STATEMENTS =>
            {
                return self.inline(function, body, values, ty);
            }
            Callee::Visible(..) | Callee::Unknown => {
                self.touch_anything(values, Obstacle::Calls(id))
            }
        }
        Value::Other
    }

    fn inline(
        &mut self,
        function: &'a Function,
        body: &'a Block,
        arguments: Vec<Value>,
        ty: &Type,
    ) -> Value {
        let (caller, had_jumps) = (std::mem::take(&mut self.frame), self.model.has_jumps);
        let first_object = self.model.objects.len();
        self.calls += 1;
        for (&parameter, argument) in std::iter::zip(&function.parameters, arguments) {
            let object = self.declare(parameter).object;
            self.state
                .values
                .extend(object.filter(|_| argument != Value::Other).map(|it| (it, argument)));
        }
        let first_loop = self.model.loops.len();
        self.block(body);
        self.land(Target::Return);
        self.calls -= 1;
        let objects = &self.model.objects;
        let outlasts = |&it: &ObjectId| {
            it < first_object || objects.get(it).is_none_or(|it| it.home.is_none())
        };
        self.state.values.retain(|it, _| outlasts(it));
        self.state.set.retain(|it, _| outlasts(it));
        self.model.has_jumps = had_jumps;
        let result = std::mem::replace(&mut self.frame, caller).result.unwrap_or(Value::Other);
        // A value from inside one of its loops means nothing outside.
        let has_loops = self.model.loops.len() > first_loop;
        if has_loops || *ty != function.signature.result { Value::Other } else { result }
    }

    fn touch_bytes(&mut self, location: Location, bytes: Integer, is_write: bool) {
        let module = self.model.module;
        let size = location.ty.as_ref().and_then(|it| module.size_of(it));
        let is_whole = size.is_some_and(|it| bytes.value.as_constant() == Some(it.into()));
        let mut location = if is_whole {
            location
        } else {
            Location { route: None, ty: Some(Type::U8), ..location }
        };
        location.given = location.given.and(bytes.given);
        let is_followed = |it: &ObjectId| {
            !matches!(
                module[self.model.objects[*it].variable].ty,
                Type::Array(..) | Type::Record(_)
            )
        };
        if let Some(object) = location
            .object
            .filter(|it| is_write && is_followed(it) && location.base == location.origin)
        {
            let unknown = Value::Unknown(self.opaque());
            self.state.values.insert(object, unknown);
        }
        let ty = location.ty.clone().unwrap_or(Type::U8);
        self.record_bytes(location, &ty, bytes.value, None, is_write);
    }

    /// For code that may read and write any memory, and all that its arguments point into.
    fn touch_anything(&mut self, arguments: Vec<Value>, obstacle: Obstacle) {
        self.obstruct(obstacle);
        let anywhere = Value::Pointer(self.as_pointer(Value::Other).into());
        for argument in arguments.into_iter().chain([anywhere]) {
            if let Value::Pointer(mut location) = argument {
                location.offset = self.opaque().into();
                for is_write in [false, true] {
                    let bytes = self.arithmetic().opaque();
                    self.touch_bytes(Location::clone(&location), bytes, is_write);
                }
            }
        }
    }
}

fn private_item(kind: &ClauseKind) -> Option<&Item> {
    match kind {
        ClauseKind::Listed(Role::Private, item) => Some(item),
        _ => None,
    }
}

fn private_variables(construct: &Construct) -> Vec<VarId> {
    construct.kinds().filter_map(|it| private_item(it)?.place.as_variable()).collect()
}

/// The size of an element, if a descriptor of this type always has its elements side by side.
fn packed_size(module: &Module, ty: &Type) -> Option<i128> {
    match ty {
        Type::Descriptor(it) if it.owns_data && !it.is_polymorphic && it.element != Type::U8 => {
            module.size_of(&it.element).map(i128::from)
        }
        _ => None,
    }
}

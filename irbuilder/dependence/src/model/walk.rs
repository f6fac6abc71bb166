//! One walk through a nest, in the order of evaluation, which follows the values of integers and
//! pointers through statements, expressions and calls.

use directives::Leaf;
use hir::*;
use rustc_hash::FxHashSet;
use source::Span;

use super::atoms::Key;
use super::counter;
use super::flow::{Set, Value};
use super::integers::Integer;
use super::location::{Location, ObjectId, Step};
use super::memory::{Load, Memory};
use super::point::{Jump, Point, Suppositions, Target};
use super::records::{Model, Object, Obstacle};
use crate::algebra::{Condition, Polynomial};
use crate::calls::Callee;
use crate::reductions;
use crate::storage::Names;

/// Called functions are walked to this depth, until so many of their statements have been.
const DEEPEST_CALL: usize = 6;
const MOST_CALLED_STATEMENTS: usize = 20_000;

/// The outermost loop of a nest.
#[derive(Clone, Copy)]
pub struct Root<'a> {
    pub construct: Option<&'a Construct>,
    pub counted: &'a For,
    /// The loops that run in order around it. They only tell which tests would always fail.
    pub around: &'a [For],
}

/// The control flow of one call of a function.
#[derive(Default)]
struct Frame {
    jumps: Vec<Jump>,
    passed: FxHashSet<LabelId>,
    result: Option<Value>,
}

pub struct Walk<'a, 's> {
    at: Point<'a, 's>,
    memory: Memory<'a>,
    frame: Frame,
    called_statements: usize,
    /// The construct that applies to the next counted loop.
    construct: Option<&'a Construct>,
}

impl<'a, 's> Walk<'a, 's> {
    pub fn run(
        module: &'a Module,
        names: &'a Names,
        supposed: &'s Suppositions,
        root: Root<'a>,
    ) -> (Model<'a>, Vec<Load>) {
        let (at, (memory, frame)) =
            (Point::new(Model::new(module, names), supposed), Default::default());
        let mut walk = Walk { at, memory, frame, called_statements: 0, construct: root.construct };
        root.around.iter().for_each(|it| walk.expect_within(it));
        walk.memory.loads.clear();
        walk.at.state.is_certain = true;
        walk.counted(root.counted);
        (walk.at.model, walk.memory.loads)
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
        let location = self.at.named(outer.variable);
        let counter = self.memory.load(&mut self.at, None, location, &outer.start.ty);
        let counter = self.at.as_integer(counter).value;
        let [start, limit] = [&outer.start, &outer.limit].map(|it| self.integer(it).value);
        let is_open =
            matches!(outer.relation, Relation::Less | Relation::Greater | Relation::NotEqual);
        let [past, left] = [counter.clone() - start, limit - counter].map(|it| it * step.signum());
        self.at.model.likely.extend([past, left - i128::from(is_open)]);
    }

    fn block(&mut self, block: &'a [Stmt]) {
        let outer = self.at.scope.declared.len();
        visit::with_stack(|| block.iter().for_each(|stmt| self.stmt(stmt)));
        self.at.end_declarations(outer);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        if self.at.calls > 0 {
            self.called_statements += 1;
        } else if stmt.span != Span::NONE {
            self.at.span = stmt.span;
        }
        let is_structure = match &stmt.kind {
            StmtKind::Block(_) | StmtKind::For(_) | StmtKind::Let(_) | StmtKind::Bind(..) => true,
            StmtKind::Construct(construct, _) => construct.leaf == Leaf::Loop,
            _ => false,
        };
        let (outer, updates) = (self.at.statement, self.memory.updates.len());
        if outer.is_none() && !is_structure && self.at.calls == 0 {
            self.at.statement = Some(self.at.model.statements.len());
            self.at.model.statements.push(stmt);
        }
        if let Some(update) = reductions::update(self.at.model.module, stmt) {
            self.memory
                .updates
                .extend(update.places.iter().map(|&it| (it, update.operator.clone())));
        }
        self.execute(stmt);
        self.memory.updates.truncate(updates);
        if outer.is_none() && !is_structure && self.at.calls == 0 {
            self.at.model.has_jumps |= !self.frame.jumps.is_empty();
        }
        self.at.statement = outer;
    }

    fn execute(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Let(variable) => _ = self.at.declare(*variable),
            StmtKind::Bind(variable, address) => {
                let Variable { ty, name, .. } = &self.at.model.module[*variable];
                let mut location = self.pointer(address).viewed_as(ty);
                if location.name.is_empty() {
                    location.name = name.as_str().into();
                }
                self.at.model.bound_in_nest.insert(*variable);
                self.at.enter(*variable, location);
            }
            StmtKind::Assign(place, value) => {
                let is_temporary =
                    place.as_variable().is_some_and(|it| self.at.model.module[it].name.is_empty());
                let value = match &value.kind {
                    ExprKind::Atomic(atomic) if is_temporary => {
                        self.atomic(atomic, true);
                        self.memory.atomic_results.extend(place.as_variable());
                        Value::Other
                    }
                    _ => self.value(value),
                };
                let location = self.locate(place);
                self.memory.store(&mut self.at, place, location, value);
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
                if let Some(looping) = self.at.home() {
                    self.at.model.loops[looping]
                        .obstacle
                        .get_or_insert((Obstacle::EndsEarly, self.at.span));
                }
                (self.at.state.is_dead, self.at.model.has_jumps) = (true, true);
            }
            StmtKind::Continue => self.jump(Target::NextIteration(self.at.home().unwrap_or(0))),
            StmtKind::Goto(label) => self.jump(Target::Label(*label)),
            StmtKind::Label(label) => {
                self.frame.passed.insert(*label);
                self.land(Target::Label(*label));
                if std::mem::take(&mut self.at.state.is_dead) {
                    self.at.state.set.clear();
                }
            }
            StmtKind::Switch(switch) => {
                self.value(&switch.value);
                let before = self.at.state.clone();
                for label in switch.cases.iter().map(|it| it.label).chain([switch.default]) {
                    self.at.state = before.clone();
                    self.jump(Target::Label(label));
                }
            }
            StmtKind::Return(value) => {
                let value = value.as_ref().map_or(Value::Other, |it| self.value(it));
                self.frame.result = Some(match self.frame.result.take() {
                    Some(earlier) => earlier.or(value, &mut self.at.arithmetic()),
                    None => value,
                });
                self.jump(Target::Return);
            }
            StmtKind::Unreachable => self.at.state.is_dead = true,
            StmtKind::Construct(construct, body)
                if matches!(construct.leaf, Leaf::Loop | Leaf::Simd) =>
            {
                self.construct = Some(construct);
                self.block(body);
            }
            StmtKind::Construct(_, body) | StmtKind::Defer(body) => {
                let is_deferred = matches!(stmt.kind, StmtKind::Defer(_));
                self.at.lose_track(if is_deferred {
                    Obstacle::Opaque
                } else {
                    Obstacle::Synchronizes
                });
                let skipped = self.at.state.clone();
                self.block(body);
                self.at.join(skipped);
            }
            StmtKind::Fence(_) | StmtKind::Offload(_) => self.at.obstruct(Obstacle::Synchronizes),
            StmtKind::GotoAddress(target) => {
                self.value(target);
                self.at.lose_track(Obstacle::JumpsBack);
            }
            StmtKind::Assembly(assembly) => {
                assembly.inputs.iter().for_each(|(_, value)| _ = self.value(value));
                let outputs = assembly.outputs.iter().map(|(_, place)| self.locate(place));
                let outputs = Vec::from_iter(outputs.map(|it| Value::Pointer(it.into())));
                self.memory.touch_anything(&mut self.at, outputs, Obstacle::Opaque);
            }
        }
    }

    fn jump(&mut self, target: Target) {
        match target {
            Target::Label(it) if self.frame.passed.contains(&it) => {
                self.at.lose_track(Obstacle::JumpsBack)
            }
            _ => self.frame.jumps.push((target, self.at.home(), self.at.state.clone())),
        }
        self.at.state.is_dead = true;
    }

    fn land(&mut self, target: Target) {
        for (_, from, state) in Vec::from_iter(self.frame.jumps.extract_if(.., |it| it.0 == target))
        {
            if from != self.at.home() {
                self.at.lose_track(Obstacle::JumpsBack);
            }
            self.at.join(state);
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
            (std::mem::take(&mut self.at.state.is_certain), self.frame.jumps.len());
        let mut other = self.at.state.clone();
        self.at.state.guards.extend(holds);
        let first = then(self);
        std::mem::swap(&mut self.at.state, &mut other);
        self.at.state.guards.extend(fails);
        let second = otherwise(self);
        let has_stayed =
            !(self.at.state.is_dead || other.is_dead) && self.frame.jumps.len() == jumps;
        self.at.join(other);
        self.at.state.is_certain = was_certain && has_stayed && !self.at.model.has_jumps;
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
                if !is_exact || !lead.atoms().any(|it| self.at.model.atoms[it].start.is_some()) {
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

    fn uncounted(&mut self, repeat: &'a While) {
        let (id, after) = self.at.begin_loop(None, None);
        self.at.state.is_certain = false;
        if repeat.tests_first {
            self.value(&repeat.condition);
        }
        self.block(&repeat.body);
        self.land(Target::NextIteration(id));
        self.block(&repeat.step);
        if !repeat.tests_first {
            self.value(&repeat.condition);
        }
        self.at.end_loop(id, after, &mut self.frame.jumps);
    }

    /// The bounds are evaluated within the loop, since threads may evaluate them at any time.
    fn counted(&mut self, counted: &'a For) {
        let variable = self.at.named(counted.variable);
        let ty = &counted.start.ty;
        let (id, mut after) = self.at.begin_loop(Some(counted), self.construct.take());
        let object = variable.as_object();
        let unknown = Value::Unknown(self.at.opaque());
        self.at.state.values.extend(object.map(|it| (it, unknown)));
        let bounds = [&counted.start, &counted.limit, &counted.step].map(|it| self.value(it));
        let counter = self.at.model.atoms.opaque(Some(id));
        let is_changed =
            |it| self.at.supposed.assigned.get(id).is_some_and(|all| all.contains(&it));
        let value = match object {
            Some(object) if !is_changed(object) => {
                self.at.model.loops[id].counter = Some((object, counter));
                counter::describe(&mut self.at, &mut self.memory, (id, counter), counted, bounds)
            }
            _ => Err(Obstacle::ChangesCounter),
        };
        let value = value.unwrap_or_else(|obstacle| {
            self.at.model.loops[id].obstacle.get_or_insert((obstacle, self.at.span));
            Value::Unknown(counter)
        });
        let runs = self
            .at
            .model
            .span(id)
            .is_some_and(|it| it.iter().all(|it| self.at.model.atoms.can_compute(it)));
        self.at.state.is_certain &= id == 0 && runs;

        // The loop sets its counter even if it has no iteration.
        let guards = std::mem::replace(&mut self.at.state.guards, after.guards.clone());
        self.memory.record(&mut self.at, variable, ty, None, true);
        self.at.state.guards = guards;
        if let Some(object) = object {
            self.at.model.loops[id].assigned.remove(&object);
            self.at.state.values.insert(object, value);
            let outer = self.at.model.loops[id].parent;
            after.values.insert(object, Value::Unknown(self.at.model.atoms.opaque(outer)));
            if !self.at.model.loops[id].private.contains(&(counted.variable, false)) {
                after
                    .set
                    .insert(object, Set { depth: self.at.stack.len() - 1, given: Condition::TRUE });
            }
        }
        self.block(&counted.body);
        self.land(Target::NextIteration(id));
        self.at.end_loop(id, after, &mut self.frame.jumps);
    }

    fn locate(&mut self, place: &'a Place) -> Location {
        let module = self.at.model.module;
        if place.access.contains(hir::Access::VOLATILE) {
            self.at.obstruct(Obstacle::Opaque);
        }
        let mut location = visit::with_stack(|| match &place.kind {
            PlaceKind::Var(variable) => self.at.named(*variable),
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
                let spelled = location.spelled.take().zip(self.at.spell(&index));
                location.spelled = spelled.map(|(array, index)| array.index(index));
                let step = Step::Index(index.value.clone(), place.ty.clone());
                let index = match array.ty {
                    // The last member of a record is often longer than it says.
                    Type::Array(_, Length::Fixed(2..) | Length::Variable(_))
                        if !matches!(array.kind, PlaceKind::Field(..))
                            || location.object.is_some() =>
                    {
                        let last = self.memory.length(&mut self.at, &array.ty).value - 1;
                        self.at.arithmetic().confined(index, [0.into(), last])
                    }
                    _ => index,
                };
                location.part(step, self.memory.bytes(&mut self.at, index, &place.ty), &place.ty)
            }
            PlaceKind::Described(descriptor, _) => self.locate(descriptor),
            PlaceKind::Element(descriptor, subscripts) => {
                self.element(descriptor, subscripts, &place.ty)
            }
        });
        if !location.offset.is_modest() {
            location.offset = self.at.opaque().into();
        }
        location
    }

    fn element(&mut self, descriptor: &'a Place, subscripts: &'a [Expr], ty: &Type) -> Location {
        let holder = self.locate(descriptor);
        let dimensions = 0..subscripts.len() as u8;
        let words = dimensions.flat_map(|it| {
            [DescriptorWord::Lower, DescriptorWord::Extent, DescriptorWord::ByteStride]
                .map(|word| word(it))
        });
        let words = Vec::from_iter([DescriptorWord::Data].into_iter().chain(words));
        let (values, is_unchanged) = self.memory.words(&mut self.at, descriptor, holder, &words);
        let mut values = values.into_iter();
        let data = values.next().unwrap_or(Value::Other);
        let mut location = Location { spelled: None, ..self.at.as_pointer(data) };
        if !is_unchanged {
            location.route = None;
        }
        for subscript in subscripts {
            let subscript = self.integer(subscript);
            let [lower, extent, stride] =
                [(); 3].map(|()| self.at.as_integer(values.next().unwrap_or(Value::Other)));
            let step = Step::Subscript(subscript.value.clone());
            let index =
                self.at.arithmetic().binary(BinaryOp::Subtract, [subscript, lower], &Type::I64);
            let index = self.at.arithmetic().confined(index, [0.into(), extent.value - 1]);
            let bytes =
                self.at.arithmetic().binary(BinaryOp::Multiply, [index, stride], &Type::I64);
            location = location.part(step, bytes, ty);
        }
        if subscripts.is_empty() { location.viewed_as(ty) } else { location }
    }

    fn integer(&mut self, expr: &'a Expr) -> Integer {
        let value = self.value(expr);
        self.at.as_integer(value)
    }

    fn pointer(&mut self, expr: &'a Expr) -> Location {
        let value = self.value(expr);
        let is_lost = !matches!(value, Value::Pointer(_));
        let mut location = self.at.as_pointer(value);
        if is_lost && self.at.calls == 0 {
            location.reach = self.at.model.names.of_pointer(self.at.model.module, expr);
        }
        location
    }

    fn value(&mut self, expr: &'a Expr) -> Value {
        let ty = &expr.ty;
        let is_integer = matches!(ty, Type::Int { bits: ..=64, .. });
        if let Some(constant) = expr.as_int().filter(|_| is_integer) {
            return Value::Integer(self.at.arithmetic().constant(constant, ty));
        }
        visit::with_stack(|| match &expr.kind {
            ExprKind::Load(place) => match &place.kind {
                PlaceKind::Described(descriptor, word) => {
                    let holder = self.locate(descriptor);
                    self.memory.words(&mut self.at, descriptor, holder, &[*word]).0.remove(0)
                }
                _ => {
                    let location = self.locate(place);
                    self.memory.load(&mut self.at, Some(place), location, ty)
                }
            },
            ExprKind::Address(place) => {
                let mut location = self.locate(place);
                if let Some(object) = location.object.filter(|_| self.at.calls > 0) {
                    let Object { home, variable, is_lent, .. } = &mut self.at.model.objects[object];
                    *is_lent |= home.is_some() && !self.at.model.names.is_local(*variable);
                }
                if let PlaceKind::Described(..) = place.kind {
                    return Value::Other;
                }
                location.reach = Names::of_address(place, location.reach);
                Value::Pointer(location.into())
            }
            ExprKind::SizeOf(ty) => Value::Integer(self.memory.size(&mut self.at, ty)),
            ExprKind::Offset(operands) => {
                let element = ty.element().unwrap_or(&Type::U8);
                let mut location = self.pointer(&operands[0]).viewed_as(element);
                let count = self.integer(&operands[1]);
                let spelled = location.spelled.take().zip(self.at.spell(&count));
                location.spelled =
                    spelled.map(|(first, count)| first.address().offset(count).deref());
                let bytes = self.memory.bytes(&mut self.at, count.clone(), element);
                Value::Pointer(location.moved(&count.value, bytes).into())
            }
            ExprKind::Convert(inner) => match self.value(inner) {
                pointer @ Value::Pointer(_) if ty.is_pointer() => pointer,
                value if is_integer && matches!(inner.ty, Type::Int { bits: ..=64, .. }) => {
                    let operand = self.at.as_integer(value);
                    Value::Integer(self.at.arithmetic().convert(operand, &inner.ty, ty))
                }
                _ => Value::Other,
            },
            ExprKind::Unary(UnaryOp::Negate, inner) if is_integer => {
                let operands = [0.into(), self.integer(inner)];
                Value::Integer(self.at.arithmetic().binary(BinaryOp::Subtract, operands, ty))
            }
            ExprKind::Binary(op, operands) if is_integer => {
                let operands = [&operands[0], &operands[1]].map(|it| self.integer(it));
                Value::Integer(self.at.arithmetic().binary(*op, operands, ty))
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
                let first = self.at.model.accesses.len();
                let [one, other] =
                    self.branch(condition, |it| it.value(then), |it| it.value(otherwise));
                let chosen =
                    if is_integer { self.choice(operands, first, [&one, &other]) } else { None };
                let chosen = chosen.or_else(|| self.bound_of_array(condition, [&one, &other], ty));
                chosen.unwrap_or_else(|| one.or(other, &mut self.at.arithmetic()))
            }
            ExprKind::Sequence(stmts, last) => {
                stmts.iter().for_each(|stmt| self.stmt(stmt));
                self.value(last)
            }
            ExprKind::Call(call) => {
                self.value(&call.callee);
                let callee = Callee::of(self.at.model.module, call);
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
        let is_pure = self.at.model.accesses[first_access..].iter().all(|it| !it.is_write);
        let values = values.map(|it| self.at.as_integer(it.clone()));
        is_pure.then(|| Value::Integer(self.at.arithmetic().binary(op, values, &operands[1].ty)))
    }

    /// Fortran's `lbound` and `ubound` ask whether an extent is 0. They change only if that does.
    fn bound_of_array(
        &mut self,
        condition: &'a Expr,
        values: [&Value; 2],
        ty: &Type,
    ) -> Option<Value> {
        let ExprKind::Compare(Comparison::Equal, operands) = &condition.kind else { return None };
        let [extent, zero] = &**operands;
        let is_word = matches!(&extent.kind, ExprKind::Load(it) if matches!(it.kind, PlaceKind::Described(_, DescriptorWord::Extent(_))));
        if !is_word || !matches!(zero.kind, ExprKind::Zero | ExprKind::Int(0)) || *ty != Type::I64 {
            return None;
        }
        let extent = self.integer(extent);
        let [one, other] = values.map(|it| self.at.as_integer(it.clone()));
        let given = extent.given.and(one.given).and(other.given);
        let (parts, atoms) = ([extent.value, one.value, other.value], &mut self.at.model.atoms);
        let value = match parts.each_ref().map(|it| atoms.compute(it, ty)) {
            [Some(extent), Some(one), Some(other)] => Some(extent.is_zero().select(one, other)),
            _ => None,
        };
        let atom = atoms.derived(Key::IfZero(parts.clone()), &parts, value);
        Some(Value::Integer(Integer { value: atom.into(), given }))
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
                self.at.declare(*old);
                self.value(new);
                operator = reductions::atomic_update(self.at.model.module, *old, new)
                    .filter(|_| is_discarded);
            }
        }
        if operator.is_none() {
            self.at.obstruct(Obstacle::Synchronizes);
        }
        let first = self.at.model.accesses.len();
        self.memory.record(
            &mut self.at,
            location.clone(),
            &atomic.place.ty,
            Some(&atomic.place),
            false,
        );
        self.memory.store(&mut self.at, &atomic.place, location, Value::Other);
        for access in self.at.model.accesses[first..]
            .iter_mut()
            .filter(|it| it.place.is_none_or(|it| std::ptr::eq(it, &atomic.place)))
        {
            (access.update, access.is_atomic) = (operator.clone(), true);
        }
    }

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
            Callee::Fails => self.at.state.is_dead = true,
            Callee::MovesBytes => {
                let bytes = self.at.as_integer(values.remove(2));
                for (position, value) in values.into_iter().enumerate().rev() {
                    if let Value::Pointer(location) = value {
                        self.memory.touch_bytes(
                            &mut self.at,
                            *location,
                            bytes.clone(),
                            position == 0,
                        );
                    }
                }
            }
            Callee::StoresResults => {
                for (argument, value) in std::iter::zip(arguments, values) {
                    if let (Value::Pointer(location), Some(ty)) = (value, argument.ty.element()) {
                        let bytes = self.memory.size(&mut self.at, ty);
                        self.memory.touch_bytes(&mut self.at, location.viewed_as(ty), bytes, true);
                    }
                }
            }
            Callee::Visible(function, body)
                if self.at.calls < DEEPEST_CALL
                    && self.called_statements < MOST_CALLED_STATEMENTS =>
            {
                return self.inline(function, body, values, ty);
            }
            Callee::Visible(..) | Callee::Unknown => {
                self.memory.touch_anything(&mut self.at, values, Obstacle::Calls(id))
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
        let (caller, had_jumps) = (std::mem::take(&mut self.frame), self.at.model.has_jumps);
        let scope = std::mem::take(&mut self.at.scope);
        let first_object = self.at.model.objects.len();
        self.at.calls += 1;
        for (&parameter, argument) in std::iter::zip(&function.parameters, arguments) {
            let object = self.at.declare(parameter).object;
            self.at
                .state
                .values
                .extend(object.filter(|_| argument != Value::Other).map(|it| (it, argument)));
        }
        let first_loop = self.at.model.loops.len();
        self.block(body);
        self.land(Target::Return);
        self.at.calls -= 1;
        let objects = &self.at.model.objects;
        let outlasts = |&it: &ObjectId| {
            it < first_object || objects.get(it).is_none_or(|it| it.home.is_none())
        };
        self.at.state.values.retain(|it, _| outlasts(it));
        self.at.state.set.retain(|it, _| outlasts(it));
        (self.at.model.has_jumps, self.at.scope) = (had_jumps, scope);
        let result = std::mem::replace(&mut self.frame, caller).result.unwrap_or(Value::Other);
        // A value from inside one of its loops means nothing outside.
        let has_loops = self.at.model.loops.len() > first_loop;
        if has_loops || *ty != function.signature.result { Value::Other } else { result }
    }
}

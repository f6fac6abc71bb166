//! Records the loads and stores of a walk, and gives each load its value.

use hir::*;
use rustc_hash::FxHashSet;

use super::atoms::{Key, LoopId, Meaning};
use super::flow::{Set, Value};
use super::integers::Integer;
use super::location::{Location, ObjectId, Step};
use super::point::Point;
use super::records::{Access, Model, Object, Obstacle};
use crate::algebra::{Atom, Condition, Polynomial};
use crate::storage::{Class, Reach};

/// A load that was taken to read what the nest does not change.
pub struct Load {
    pub number: usize,
    pub access: usize,
    pub atoms: Vec<Atom>,
}

#[derive(Default)]
pub struct Memory<'a> {
    pub loads: Vec<Load>,
    load_count: usize,
    /// The accumulators of the updates that are being walked.
    pub updates: Vec<(&'a Place, Operator)>,
    /// The temporaries that take what an atomic update found. Its order matters if one is read.
    pub atomic_results: FxHashSet<VarId>,
    /// The pointers that the outermost loop's first iteration follows.
    followed: FxHashSet<Atom>,
}

impl<'a> Memory<'a> {
    pub fn size(&mut self, at: &mut Point<'a, '_>, ty: &Type) -> Integer {
        match (ty, at.model.module.size_of(ty)) {
            (_, Some(bytes)) => i128::from(bytes).into(),
            (Type::Array(element, _), None) => {
                let length = self.length(at, ty);
                self.bytes(at, length, element)
            }
            _ => at.arithmetic().opaque(),
        }
    }

    pub fn length(&mut self, at: &mut Point<'a, '_>, array: &Type) -> Integer {
        match *array {
            Type::Array(_, Length::Variable(length)) => {
                let location = at.named(length);
                let value = self.load(at, None, location, &Type::I64);
                at.as_integer(value)
            }
            Type::Array(_, Length::Fixed(length)) => i128::from(length).into(),
            _ => 0.into(),
        }
    }

    pub fn bytes(&mut self, at: &mut Point<'a, '_>, count: Integer, element: &Type) -> Integer {
        let size = self.size(at, element);
        at.arithmetic().binary(BinaryOp::Multiply, [count, size], &Type::I64)
    }

    pub fn record(
        &mut self,
        at: &mut Point<'a, '_>,
        location: Location,
        ty: &Type,
        place: Option<&'a Place>,
        is_write: bool,
    ) {
        let bytes = match location.ty.clone().unwrap_or_else(|| ty.clone()) {
            Type::Array(_, Length::Unknown) => at.opaque().into(),
            whole => self.size(at, &whole).value,
        };
        self.record_bytes(at, location, ty, bytes, place, is_write);
    }

    fn record_bytes(
        &mut self,
        at: &mut Point<'a, '_>,
        mut location: Location,
        ty: &Type,
        bytes: Polynomial,
        place: Option<&'a Place>,
        is_write: bool,
    ) {
        let module = at.model.module;
        let Some(looping) = at.home() else { return };
        let owner = location.object.map(|it| &module[at.model.objects[it].variable]);
        let scalar = location.object.filter(|_| owner.is_some_and(|it| !it.ty.is_aggregate()));
        if let Some(variable) = location.variable {
            let lists = |it: &&LoopId| {
                at.model.loops[**it].private.contains(&(variable, location.object.is_none()))
            };
            location.home = location.home.max(at.stack.iter().rfind(lists).copied());
        }
        let depth = at.stack.len();
        if let Some(object) = location.object {
            let is_whole = location.as_object().is_some();
            if is_write && (scalar.is_some() || is_whole) {
                for &around in &at.stack {
                    if at.model.objects[object].home < Some(around) {
                        at.model.loops[around].assigned.insert(object);
                    }
                }
            }
            if is_write && is_whole && scalar.is_some() {
                at.state.set.insert(object, Set { depth, given: Condition::TRUE });
            } else if scalar.is_some() {
                let set = at.state.set.get(&object).filter(|it| it.given.is_true());
                for &around in &at.stack[set.map_or(0, |it| it.depth.min(depth))..] {
                    at.model.loops[around].exposed.insert(object);
                }
            }
        }
        if at.state.is_certain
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
                + at.model.atoms.add(Meaning { home: Some(looping), span, ..Meaning::default() });
        }
        let position = at.model.accesses.len();
        let previous_write = at.state.last_write;
        // A write to a bit-field or to one word of a descriptor leaves the rest as it was.
        let is_bit_field = matches!(whole, Type::Record(_)) && whole != *ty;
        if is_write && scalar.is_none() && whole == *ty {
            at.state.last_write = Some(position);
        }
        at.model.accesses.push(Access {
            location,
            bytes: bytes.as_constant().unwrap_or(1),
            class: place.filter(|_| !is_bit_field).map_or(Class::Any, |it| Class::of(module, it)),
            is_write,
            scalar,
            update,
            is_atomic: false,
            place: place.filter(|_| at.calls == 0),
            is_foreign: at.calls > 0 && owner.is_some_and(|it| it.global.is_some()),
            looping,
            statement: at.statement,
            guards: at.state.guards.clone(),
            previous_write,
            span: at.span,
        });
    }

    pub fn store(
        &mut self,
        at: &mut Point<'a, '_>,
        place: &'a Place,
        location: Location,
        value: Value,
    ) {
        self.record(at, location.clone(), &place.ty, Some(place), true);
        let Some(object) = location.object else { return };
        let Object { variable, home, .. } = at.model.objects[object];
        let is_whole = location.as_object().is_some();
        let value = match (&place.kind, &at.model.module[variable].ty) {
            (PlaceKind::Described(_, word), _) if is_whole && home.is_some() => {
                let mut words = match at.state.values.remove(&object) {
                    Some(Value::Descriptor(words)) => words,
                    _ => Vec::new(),
                };
                words.retain(|it| it.0 != *word);
                words.push((*word, value));
                Value::Descriptor(words)
            }
            (_, Type::Int { .. } | Type::Pointer(_)) if is_whole && value != Value::Other => value,
            (_, Type::Int { .. } | Type::Pointer(_)) => Value::Unknown(at.opaque()),
            (_, Type::Descriptor(_)) if is_whole => Value::Unknown(at.opaque()),
            _ => return,
        };
        at.state.values.insert(object, value);
    }

    /// Reads memory, and says whether to take it for something that the nest does not change.
    fn read(
        &mut self,
        at: &mut Point<'a, '_>,
        place: Option<&'a Place>,
        location: &Location,
        ty: &Type,
    ) -> Option<Load> {
        self.record(at, location.clone(), ty, place, false);
        if location.variable.is_some_and(|it| self.atomic_results.contains(&it)) {
            at.obstruct(Obstacle::Synchronizes);
        }
        let number = self.load_count;
        self.load_count += 1;
        let is_followed = location.object.is_some_and(|it| at.state.values.contains_key(&it));
        let is_unchanged = !at.supposed.changing.contains(&number) && location.home.is_none();
        let access = at.model.accesses.len().wrapping_sub(1);
        (is_unchanged && !is_followed && location.given.is_true()).then_some(Load {
            number,
            access,
            atoms: Vec::new(),
        })
    }

    /// The atom for what an unchanging place holds.
    fn held(
        &mut self,
        at: &mut Point<'a, '_>,
        location: &Location,
        key: Key,
        spelled: Option<Place>,
    ) -> Atom {
        let is_own = |it: ObjectId| !at.model.module[at.model.objects[it].variable].is_optional;
        let is_plain = location.route.as_ref().is_some_and(|route| {
            route.iter().all(|it| {
                *it != Step::Link && it.subscript().is_none_or(|it| it.as_constant().is_some())
            })
        });
        let is_safe =
            is_plain && location.object.is_some_and(is_own) && location.base == location.origin;
        let is_first = is_plain && location.subscripts().all(|it| it.as_constant() == Some(0));
        let is_reached =
            at.state.is_certain || is_first && self.followed.contains(&location.origin);
        let value = spelled.filter(|_| is_safe || is_reached).map(Place::load);
        let is_new = value.is_some();
        let atom = at.model.atoms.derived(key, &[location.address()], None);
        let meaning = &mut at.model.atoms[atom];
        if is_new && meaning.value.is_none() && meaning.home.is_none() {
            // The outermost loop's bounds are evaluated in any case.
            let is_in_header = at.model.loops.first().is_none_or(|it| it.counter.is_none());
            meaning.needs_iteration |= !is_safe && !is_in_header;
            meaning.value = value;
        }
        atom
    }

    pub fn load(
        &mut self,
        at: &mut Point<'a, '_>,
        place: Option<&'a Place>,
        location: Location,
        ty: &Type,
    ) -> Value {
        let load = self.read(at, place, &location, ty);
        if !matches!(ty, Type::Int { bits: ..=64, .. } | Type::Pointer(_)) {
            return Value::Other;
        }
        let is_exact = location.ty.as_ref() == Some(ty);
        let atom = match (location.as_object().and_then(|it| at.state.values.get(&it)), load) {
            (Some(Value::Unknown(atom)), _) => *atom,
            (Some(known), _) => return known.clone(),
            (None, Some(mut load)) if is_exact => {
                let key = Key::Load(location.address(), ty.clone());
                load.atoms.push(self.held(at, &location, key, location.spelled.clone()));
                self.loads.push(load);
                self.loads[self.loads.len() - 1].atoms[0]
            }
            (None, _) => at.opaque(),
        };
        match place.filter(|_| ty.is_pointer()) {
            Some(place) => Value::Pointer(self.follow(at, place, location, atom).into()),
            None => Value::Integer(atom.into()),
        }
    }

    /// What the pointer or the descriptor at `holder` leads to, if its value is `address`.
    fn follow(
        &self,
        at: &Point<'a, '_>,
        place: &Place,
        holder: Location,
        address: Atom,
    ) -> Location {
        let Model { module, names, atoms, .. } = &at.model;
        let is_callees = at.calls > 0 && holder.home.is_some();
        let reach = match holder.as_object().map(|it| at.model.objects[it].variable) {
            _ if is_callees => Reach::anywhere(),
            Some(variable) => names.behind(module, &module.place(variable), holder.reach.clone()),
            // What a called function promises with `restrict` holds for that call alone.
            None => {
                let access = if at.calls > 0 { hir::Access::empty() } else { place.access };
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
    pub fn words(
        &mut self,
        at: &mut Point<'a, '_>,
        place: &'a Place,
        holder: Location,
        words: &[DescriptorWord],
    ) -> (Vec<Value>, bool) {
        let mut load = self.read(at, Some(place), &holder, &place.ty);
        let known = match holder.as_object().and_then(|it| at.state.values.get(&it)) {
            Some(Value::Descriptor(known)) => known.clone(),
            _ => Vec::new(),
        };
        let mut values = Vec::new();
        for &word in words {
            if let Some((_, value)) = known.iter().find(|it| it.0 == word) {
                values.push(value.clone());
                continue;
            }
            let mut atom = |memory: &mut Self, at: &mut Point<'a, '_>, word: DescriptorWord| {
                let Some(load) = &mut load else { return at.opaque() };
                let spelled = holder.spelled.clone().map(|it| Place {
                    kind: PlaceKind::Described(it.into(), word),
                    ty: word.ty(),
                    access: hir::Access::empty(),
                });
                let atom =
                    memory.held(at, &holder, Key::Word(holder.address(), word.offset()), spelled);
                at.model.atoms[atom].word = Some(word);
                load.atoms.push(atom);
                atom
            };
            values.push(match (word, packed_size(at.model.module, &place.ty)) {
                (DescriptorWord::Data, _) => {
                    let address = atom(self, at, word);
                    Value::Pointer(self.follow(at, place, holder.clone(), address).into())
                }
                (DescriptorWord::ByteStride(dimension @ ..5), Some(size)) => {
                    let extents =
                        (0..dimension).map(|it| atom(self, at, DescriptorWord::Extent(it)));
                    Value::Integer(extents.fold(Polynomial::from(size), |all, it| all * it).into())
                }
                _ => Value::Unknown(atom(self, at, word)),
            });
        }
        let is_unchanged = load.is_some();
        self.loads.extend(load.filter(|it| !it.atoms.is_empty()));
        (values, is_unchanged)
    }

    pub fn touch_bytes(
        &mut self,
        at: &mut Point<'a, '_>,
        location: Location,
        bytes: Integer,
        is_write: bool,
    ) {
        let module = at.model.module;
        let size = location.ty.as_ref().and_then(|it| module.size_of(it));
        let is_whole = size.is_some_and(|it| bytes.value.as_constant() == Some(it.into()));
        let mut location = if is_whole {
            location
        } else {
            Location { route: None, ty: Some(Type::U8), ..location }
        };
        location.given = location.given.and(bytes.given);
        let is_followed = |it: &ObjectId| {
            !matches!(module[at.model.objects[*it].variable].ty, Type::Array(..) | Type::Record(_))
        };
        if let Some(object) = location
            .object
            .filter(|it| is_write && is_followed(it) && location.base == location.origin)
        {
            let unknown = Value::Unknown(at.opaque());
            at.state.values.insert(object, unknown);
        }
        let ty = location.ty.clone().unwrap_or(Type::U8);
        self.record_bytes(at, location, &ty, bytes.value, None, is_write);
    }

    /// For code that may read and write any memory, and all that its arguments point into.
    pub fn touch_anything(
        &mut self,
        at: &mut Point<'a, '_>,
        arguments: Vec<Value>,
        obstacle: Obstacle,
    ) {
        at.obstruct(obstacle);
        let anywhere = Value::Pointer(at.as_pointer(Value::Other).into());
        for argument in arguments.into_iter().chain([anywhere]) {
            if let Value::Pointer(mut location) = argument {
                location.offset = at.opaque().into();
                for is_write in [false, true] {
                    let bytes = at.arithmetic().opaque();
                    self.touch_bytes(at, Location::clone(&location), bytes, is_write);
                }
            }
        }
    }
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

//! Random record types, and variables of them whose pointers all lead to variables of their own.

use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use fastrand::Rng;

/// A case's variables lie end to end in one imaginary memory, and this is a place in it.
pub type Address = usize;

pub const POINTER_BYTES: usize = 8;

pub enum Type {
    Scalar {
        name: &'static str,
        bytes: usize,
    },
    Array(Rc<Type>, usize),
    /// To the first of this many elements.
    Pointer(Rc<Type>, usize),
    Record(Record),
}

pub struct Record {
    name: String,
    /// Member `i` is called `m{i}`. A bit-field, which no clause can name, is not among them.
    pub members: Vec<(usize, Rc<Type>)>,
    bytes: usize,
    alignment: usize,
}

impl Type {
    pub fn bytes(&self) -> usize {
        match self {
            Type::Scalar { bytes, .. } => *bytes,
            Type::Array(element, count) => element.bytes() * count,
            Type::Pointer(..) => POINTER_BYTES,
            Type::Record(record) => record.bytes,
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Type::Array(element, _) => element.alignment(),
            Type::Record(record) => record.alignment,
            Type::Scalar { .. } | Type::Pointer(..) => self.bytes(),
        }
    }

    fn declare(&self, declarator: &str) -> String {
        match self {
            Type::Scalar { name, .. } => format!("{name} {declarator}"),
            Type::Array(element, count) => element.declare(&format!("{declarator}[{count}]")),
            Type::Pointer(element, _) => element.declare(&format!("*{declarator}")),
            Type::Record(record) => format!("{} {declarator}", record.name),
        }
    }
}

pub struct Pointer {
    pub slot: Address,
    pub target: Range<Address>,
}

/// The variables of one case, with the C that declares them.
#[derive(Default)]
pub struct World {
    /// The variables that directives name. The rest are reached through pointers.
    pub roots: Vec<(String, Address, Rc<Type>)>,
    pub pointers: Vec<Pointer>,
    pub bytes: usize,
    pub declarations: String,
    records: usize,
    variables: usize,
}

impl World {
    pub fn random(rng: &mut Rng) -> World {
        let mut world = World::default();
        for _ in 0..rng.usize(1..3) {
            let record = world.record(rng, 2, true);
            let kind = if rng.usize(..4) == 0 { Rc::new(Type::Array(record, 2)) } else { record };
            let (name, address) = world.variable(&kind);
            world.roots.push((name, address, kind));
        }
        world
    }

    pub fn target(&self, slot: Address) -> &Range<Address> {
        &self.pointers.iter().find(|pointer| pointer.slot == slot).expect("a pointer").target
    }

    fn element(&mut self, rng: &mut Rng, depth: usize, has_pointers: bool) -> Rc<Type> {
        if depth > 0 && rng.usize(..5) < 2 {
            return self.record(rng, depth - 1, has_pointers);
        }
        let scalars = [("char", 1), ("short", 2), ("float", 4), ("long", 8)];
        let (name, bytes) = scalars[rng.usize(..scalars.len())];
        Rc::new(Type::Scalar { name, bytes })
    }

    fn record(&mut self, rng: &mut Rng, depth: usize, has_pointers: bool) -> Rc<Type> {
        let is_union = depth == 0 && rng.usize(..4) == 0;
        let has_pointers = has_pointers && !is_union;
        let (mut members, mut body) = (Vec::new(), String::new());
        let (mut end, mut alignment) = (0usize, 1);
        for index in 0..rng.usize(1..5) {
            let element = self.element(rng, depth, has_pointers);
            let count = rng.usize(1..if matches!(*element, Type::Record(_)) { 4 } else { 7 });
            let member = match rng.usize(..7) {
                0 | 1 => Rc::new(Type::Array(element, count)),
                2 | 3 if has_pointers => Rc::new(Type::Pointer(element, count)),
                _ => element,
            };
            let offset = if is_union { 0 } else { end.next_multiple_of(member.alignment()) };
            end = end.max(offset + member.bytes());
            alignment = alignment.max(member.alignment());
            write!(body, "{}; ", member.declare(&format!("m{index}"))).unwrap();
            members.push((offset, member));
            if !is_union && rng.usize(..8) == 0 {
                write!(body, "unsigned char bits{index} : 3; ").unwrap();
                end += 1;
            }
        }
        self.records += 1;
        let name = format!("{} r{}", if is_union { "union" } else { "struct" }, self.records);
        let bytes = end.next_multiple_of(alignment);
        let check = format!("_Static_assert(sizeof({name}) == {bytes}, \"layout\");");
        writeln!(self.declarations, "{name} {{ {body}}}; {check}").unwrap();
        Rc::new(Type::Record(Record { name, members, bytes, alignment }))
    }

    fn variable(&mut self, kind: &Type) -> (String, Address) {
        self.variables += 1;
        let (name, address) = (format!("v{}", self.variables), self.bytes);
        self.bytes += kind.bytes();
        writeln!(self.declarations, "{}; VARIABLE({name});", kind.declare(&name)).unwrap();
        self.give_targets(kind, address);
        (name, address)
    }

    fn give_targets(&mut self, kind: &Type, address: Address) {
        match kind {
            Type::Scalar { .. } => {}
            Type::Array(element, count) => (0..*count)
                .for_each(|index| self.give_targets(element, address + index * element.bytes())),
            Type::Record(record) => record.members.iter().for_each(|(offset, member)| {
                self.give_targets(member, address + offset);
            }),
            Type::Pointer(element, count) => {
                let array = Type::Array(element.clone(), *count);
                let (name, start) = self.variable(&array);
                writeln!(self.declarations, "POINTER({address}, {name});").unwrap();
                self.pointers.push(Pointer { slot: address, target: start..start + array.bytes() });
            }
        }
    }
}

//! Random lists of items for one directive.

use std::ops::Range;

use fastrand::Rng;

use crate::types::{Address, Type, World};

#[derive(Clone)]
pub struct Item {
    /// As the clause spells it.
    pub text: String,
    /// The object with which it begins.
    pub first: String,
    /// One range, unless it has a stride.
    pub runs: Vec<Range<Address>>,
    /// The variable that it is part of.
    pub object: Address,
    /// The pointers that its expression follows, in order.
    pub chain: Vec<Address>,
    /// How many members and subscripts it has.
    pub depth: usize,
}

impl Item {
    pub fn extent(&self) -> Range<Address> {
        self.runs[0].start..self.runs[self.runs.len() - 1].end
    }
}

struct Chooser<'a> {
    rng: &'a mut Rng,
    world: &'a World,
    allows_strides: bool,
    items: Vec<Item>,
}

/// As OpenMP requires, the items reach into at most one element of each array.
pub fn choose(rng: &mut Rng, world: &World, allows_strides: bool) -> Vec<Item> {
    let mut chooser = Chooser { rng, world, allows_strides, items: Vec::new() };
    while chooser.items.is_empty() {
        for (name, address, kind) in &world.roots {
            let (text, first, object) = (name.clone(), name.clone(), *address);
            let root = Item { text, first, runs: Vec::new(), object, chain: Vec::new(), depth: 0 };
            chooser.visit(kind, *address, root);
        }
    }
    chooser.rng.shuffle(&mut chooser.items);
    chooser.items
}

impl Chooser<'_> {
    fn visit(&mut self, kind: &Type, address: Address, mut place: Item) {
        place.runs = Vec::from_iter(Some(address..address + kind.bytes()));
        let odds = if matches!(kind, Type::Scalar { .. }) { 2 } else { 3 };
        let is_listed = self.rng.usize(..odds) == 0;
        if is_listed {
            self.items.push(place.clone());
        }
        match kind {
            Type::Scalar { .. } => {}
            Type::Record(record) => {
                for (index, (offset, member)) in record.members.iter().enumerate() {
                    if self.rng.usize(..3) > 0 {
                        self.visit(member, address + offset, step(&place, &format!(".m{index}")));
                    }
                }
            }
            Type::Array(..) if is_listed && self.rng.bool() => {}
            Type::Array(element, count) => self.elements(element, *count, address, place),
            Type::Pointer(element, count) => {
                place.object = self.world.target(address).start;
                place.chain.push(address);
                self.elements(element, *count, place.object, place);
            }
        }
    }

    fn elements(&mut self, element: &Type, count: usize, address: Address, place: Item) {
        let (lowest, bytes) = (self.rng.usize(..count), element.bytes());
        let first = step(&place, &format!("[{lowest}]"));
        let start = address + lowest * bytes;
        if self.rng.usize(..3) == 0 {
            return self.visit(element, start, first);
        }
        let stride = if self.allows_strides { self.rng.usize(1..3) } else { 1 };
        let length = self.rng.usize(1..=(count - lowest).div_ceil(stride));
        let (text, runs) = if stride == 1 {
            let whole = start..start + length * bytes;
            (format!("{}[{lowest}:{length}]", place.text), Vec::from_iter(Some(whole)))
        } else {
            let run =
                |index: usize| start + index * stride * bytes..start + (index * stride + 1) * bytes;
            (format!("{}[{lowest}:{length}:{stride}]", place.text), (0..length).map(run).collect())
        };
        self.items.push(Item { text, runs, ..first });
    }
}

fn step(place: &Item, suffix: &str) -> Item {
    let text = format!("{}{suffix}", place.text);
    Item { first: text.clone(), text, depth: place.depth + 1, ..place.clone() }
}

//! The motion clauses of `target update`, whose sections may have gaps.

use abi::map::MapFlags;
use hir::{Expr, Type};

use crate::Entry;
use crate::designator::{Designator, Step};
use crate::planner::Planner;
use crate::request::Request;
use crate::same::same;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contiguity {
    Contiguous,
    /// It depends on values known at run time.
    Unknown,
    Scattered,
}

pub fn contiguity(designator: &Designator) -> Contiguity {
    let mut found = Contiguity::Contiguous;
    // The bytes that one element of the section under review holds.
    let mut inner = designator.element_bytes.clone();
    for section in designator.steps.iter().rev().filter_map(Step::section) {
        let length = section.length.clone().unwrap_or(Expr::i64(1));
        if length.as_int() == Some(0) {
            return Contiguity::Contiguous;
        }
        let step = section.scale.clone() * section.stride.clone().unwrap_or(Expr::i64(1));
        if !same(&step, &inner) {
            let is_certain = [&step, &inner, &length].iter().all(|value| value.as_int().is_some());
            found = found.max(if is_certain { Contiguity::Scattered } else { Contiguity::Unknown });
        }
        inner = inner * length;
    }
    found
}

impl Planner<'_> {
    pub fn add_motion(&mut self, request: &Request) {
        if contiguity(&request.designator) == Contiguity::Contiguous {
            let piece = self.piece(request);
            let entry = self.entry(&piece);
            return self.plan.entries.push(entry);
        }
        let mut designator = request.designator.clone();
        self.settle(&mut designator);
        let last = self.links(&designator).pop().expect("an item has a link");
        let base = self.address(last.container, last.offset);

        let mut dimensions = Vec::new();
        for section in designator.steps.iter().filter_map(Step::section).cloned() {
            let stride = section.scale * section.stride.unwrap_or(Expr::i64(1));
            dimensions.push([section.length.unwrap_or(Expr::i64(1)), stride]);
        }
        dimensions.push([Expr::i64(1), designator.element_bytes]);
        let size = Expr::i64(dimensions.len() as i64);
        let begin = self.describe(dimensions);
        let flags = request.flags | MapFlags::NON_CONTIG;
        let origin = request.origin.clone();
        self.plan.entries.push(Entry { base, begin, size, flags, expansion: None, origin });
    }

    /// The address of an `abi::map::Dimension` for each count and stride. The offsets are all 0,
    /// since the entry's base is the section's first element.
    fn describe(&mut self, dimensions: Vec<[Expr; 2]>) -> Expr {
        let ty = Type::I64.array(3 * dimensions.len() as u64);
        let array = self.module.declare(&mut self.plan.setup, ty);
        let words =
            dimensions.into_iter().flat_map(|[count, stride]| [Expr::i64(0), count, stride]);
        for (index, word) in (0..).zip(words) {
            self.plan.setup.push(self.module.place(array).index(Expr::i64(index)).assign(word));
        }
        self.module.address(array)
    }
}

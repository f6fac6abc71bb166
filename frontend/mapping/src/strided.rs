//! Sections that may have gaps between their elements, or run backwards.

use abi::map::MapFlags;
use hir::{Block, Expr, Module, Type};

use crate::designator::{Designator, Step};
use crate::planner::Planner;

use crate::{Entry, Strides};
use hir::same;

/// Whether the item is sure to have no gaps.
pub fn is_contiguous(designator: &Designator) -> bool {
    let sections = || designator.steps.iter().rev().filter_map(Step::section);
    // The bytes that one element of the section under review holds.
    let mut inner = designator.element_bytes.clone();
    designator.is_packed
        || sections().any(|section| section.count().as_int() == Some(0))
        || sections().all(|section| {
            let follows = same(&section.byte_stride(), &inner);
            inner = inner.clone() * section.count();
            follows
        })
}

impl Planner<'_> {
    /// The strides of a settled item, and the bytes from its lowest to the end of its highest.
    pub fn measure(&mut self, designator: &Designator, exists: Expr) -> (Strides, Expr) {
        let zero = || Expr::i64(0);
        let (mut first, mut bytes) = (zero(), designator.element_bytes.clone());
        let (mut dimensions, mut fewest) = (Vec::new(), Expr::i64(1));
        for section in designator.steps.iter().filter_map(Step::section) {
            let count = self.keep(exists.clone().select(section.count(), zero()));
            let stride = self.keep(section.byte_stride());
            let reach = self.keep((count.clone() - 1) * stride.clone());
            first = first - reach.clone().min(zero());
            bytes = bytes + reach.clone().max(zero() - reach);
            fewest = fewest.min(count.clone());
            dimensions.push([count, stride]);
        }
        dimensions.push([Expr::i64(1), designator.element_bytes.clone()]);
        let fewest = self.keep(fewest);
        let has_elements = zero().less_than(fewest.clone());
        let first = self.keep(has_elements.clone().select(first, zero()));
        (Strides { first, dimensions }, self.keep(has_elements.select(bytes, fewest)))
    }
}

impl Strides {
    /// A `Bool`: whether the elements fill all of the `bytes` that they span.
    pub(crate) fn fill(&self, bytes: &Expr) -> Expr {
        let [_, element] = self.dimensions.last().expect("the element is a dimension").clone();
        let held = self.dimensions.iter().fold(element, |held, [count, _]| held * count.clone());
        !held.less_than(bytes.clone())
    }
}

impl Entry {
    /// The entry as the runtime reads it. One that has strides becomes `NON_CONTIG`, and its
    /// dimensions are declared at the end of `block`.
    pub fn encoded(mut self, module: &mut Module, block: &mut Block) -> Entry {
        let Some(Strides { first, dimensions }) = self.strides.take() else { return self };
        let number = |address: &Expr| address.clone().convert(Type::I64);
        let lead = [number(&self.begin) - number(&self.base) + first, Expr::i64(1), Expr::i64(1)];
        let rank = dimensions.len() as i64 + 1;
        let array = module.declare(block, Type::I64.array(3 * rank as u64));
        let words =
            dimensions.into_iter().flat_map(|[count, stride]| [Expr::i64(0), count, stride]);
        for (index, word) in (0..).zip(lead.into_iter().chain(words)) {
            block.push(module.place(array).index(Expr::i64(index)).assign(word));
        }
        let flags = self.flags | MapFlags::NON_CONTIG;
        Entry { begin: module.address(array), size: Expr::i64(rank), flags, ..self }
    }
}

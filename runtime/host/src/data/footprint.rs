//! The bytes of host memory that a mapping or an item stands for.
//!
//! The rows `a(1, :)` and `a(2, :)` of a Fortran array interleave, and have no byte in common. So
//! each may be mapped without the other, and whether data is present is a question about bytes.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::construct::Item;
use crate::section::Section;

/// A union of sections.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint(SmallVec<[Section; 1]>);

impl From<Range<u64>> for Footprint {
    /// An empty range stands for the byte that it points at.
    fn from(range: Range<u64>) -> Footprint {
        Footprint(smallvec![(range.start..range.end.max(range.start.saturating_add(1))).into()])
    }
}

impl Footprint {
    pub fn of(item: &Item) -> Footprint {
        item.section().map_or_else(|| item.range().into(), |section| Footprint(smallvec![section]))
    }

    /// The rest of the first run that ends after the address.
    fn run_from(&self, address: u64) -> Option<Range<u64>> {
        let runs = self.0.iter().filter_map(|section| section.run_from(address));
        runs.map(|run| run.start.max(address)..run.end).min_by_key(|run| (run.start, !run.end))
    }

    /// The runs that lie in both, in ascending order.
    pub fn shared<'a>(&'a self, other: &'a Footprint) -> impl Iterator<Item = Range<u64>> + 'a {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let own = self.run_from(next)?;
                let theirs = other.run_from(own.start)?;
                next = theirs.start;
                if theirs.start < own.end {
                    next = own.end.min(theirs.end);
                    return Some(theirs.start..next);
                }
            }
        })
    }

    pub fn meets(&self, other: &Footprint) -> bool {
        self.shared(other).next().is_some()
    }

    pub fn covers(&self, other: &Footprint) -> bool {
        let mut next = 0;
        while let Some(wanted) = other.run_from(next).filter(|_| self != other) {
            match self.run_from(wanted.start) {
                Some(own) if own.start == wanted.start => next = own.end,
                _ => return false,
            }
        }
        true
    }

    pub fn join(&mut self, other: Footprint) {
        if other.covers(self) {
            *self = other;
        } else if !self.covers(&other) {
            self.0.extend(other.0);
        }
    }

    pub fn has_gaps(&self) -> bool {
        !matches!(&self.0[..], [only] if !only.has_gaps())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use abi::map::{Dimension, MapFlags};

    use proptest::prelude::*;

    use super::*;

    /// A section of a 6 by 5 by 4 array of two-byte elements, and the set of its bytes.
    fn section(choices: [[u64; 3]; 3]) -> (Footprint, BTreeSet<u64>) {
        let (mut bytes, mut dimensions) = (BTreeSet::from([1000, 1001]), Vec::new());
        for ((extent, pitch), [step, count, first]) in
            [(4, 60), (5, 12), (6, 2)].into_iter().zip(choices)
        {
            let step = 1 + step % 3;
            let count = 1 + count % ((extent - 1) / step + 1);
            let first = first % (extent - (count - 1) * step);
            dimensions.push(Dimension { offset: first, count: 1, stride: pitch });
            dimensions.push(Dimension { offset: 0, count, stride: step * pitch });
            let moved = |byte| (0..count).map(move |index| byte + (first + index * step) * pitch);
            bytes = bytes.into_iter().flat_map(moved).collect();
        }
        dimensions.push(Dimension { offset: 0, count: 1, stride: 2 });
        let slot =
            Item::plain(dimensions.as_ptr() as u64, dimensions.len() as u64, MapFlags::NON_CONTIG);
        (Footprint::of(&Item { base: 1000, ..slot }.spanned().unwrap()), bytes)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_sets_of_bytes(choices: [[[u64; 3]; 3]; 3], is_union: bool) {
            let [(mut ours, mut own), (theirs, other), (more, bytes)] = choices.map(section);
            if is_union {
                ours.join(more);
                own.extend(bytes);
            }
            assert!(ours.shared(&theirs).flatten().eq(own.intersection(&other).copied()));
            assert_eq!(ours.covers(&theirs), own.is_superset(&other));
        }
    }
}

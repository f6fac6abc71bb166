//! Mappings by host address: an ordered index, behind a small cache that answers most lookups.
//!
//! A program asks about the same few arrays at each launch, and a mapper asks about one array over
//! and over, between questions about its rows.
//!
//! Mappings with gaps may interleave with any others. They are rare, and are searched one by one.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use super::footprint::Footprint;
use super::table::Mapping;
use crate::construct::Item;

type Slot = usize;

const CACHE_BITS: u32 = 8;

pub struct Ranges {
    /// By the start of the host range.
    index: BTreeMap<u64, Slot>,
    slots: Vec<Option<Mapping>>,
    /// Those with gaps, which have no place in the index.
    scattered: BTreeMap<u64, Mapping>,
    vacant: Vec<Slot>,
    /// Guesses, each checked before it is used: by a hash of the address, and the last two found.
    by_address: [Cell<Slot>; 1 << CACHE_BITS],
    recent: Cell<[Slot; 2]>,
}

impl Default for Ranges {
    fn default() -> Ranges {
        let (index, slots, scattered, vacant, recent) = Default::default();
        Ranges {
            index,
            slots,
            scattered,
            vacant,
            by_address: std::array::from_fn(|_| Cell::new(0)),
            recent,
        }
    }
}

/// The first and last byte. An empty range stands for the byte that it points at.
fn bounds(range: &Range<u64>) -> (u64, u64) {
    (range.start, range.end.saturating_sub(1).max(range.start))
}

impl Ranges {
    fn get(&self, slot: Slot) -> Option<&Mapping> {
        self.slots.get(slot)?.as_ref()
    }

    fn guess(&self, address: u64) -> &Cell<Slot> {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        &self.by_address[(address.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - CACHE_BITS)) as usize]
    }

    /// The last mapping that starts at or below the address.
    fn slot_below(&self, address: u64) -> Option<Slot> {
        let holds =
            |&slot: &Slot| self.get(slot).is_some_and(|found| found.host.contains(&address));
        let (guess, recent) = (self.guess(address), self.recent.get());
        if holds(&guess.get()) {
            return Some(guess.get());
        }
        let searched = || self.index.range(..=address).next_back().map(|(_, &slot)| slot);
        let slot = recent.into_iter().find(holds).or_else(searched)?;
        guess.set(slot);
        if slot != recent[0] {
            self.recent.set([slot, recent[0]]);
        }
        Some(slot)
    }

    /// The mapping with gaps that holds this byte.
    pub fn scattered_at(&self, address: u64) -> Option<&Mapping> {
        let mut near = self.scattered.range(..=address).rev().map(|(_, mapping)| mapping);
        near.find(|mapping| mapping.contains(&(address..address.saturating_add(1))))
    }

    /// The mapping with gaps that the program indexes from this address, on whichever side it lies.
    pub fn scattered_from(&self, address: u64) -> Option<&Mapping> {
        self.scattered.values().find(|mapping| mapping.origin == address)
    }

    pub fn below(&self, address: u64) -> Option<&Mapping> {
        self.get(self.slot_below(address)?)
    }

    pub fn above(&self, address: u64) -> Option<&Mapping> {
        self.get(*self.index.range(address..).next()?.1)
    }

    /// Steps down through the mappings that end after `first`. `last` is where to look next.
    fn next_down(&self, first: u64, last: &mut Option<u64>) -> Option<Slot> {
        let slot = self.slot_below((*last)?)?;
        let host = &self.get(slot)?.host;
        *last = (host.start > first).then(|| host.start - 1);
        (host.end > first).then_some(slot)
    }

    /// Those without gaps, highest first.
    fn solid_in(&self, range: &Range<u64>) -> impl Iterator<Item = &Mapping> + use<'_> {
        let (first, last) = bounds(range);
        let mut last = Some(last);
        std::iter::from_fn(move || self.get(self.next_down(first, &mut last)?))
    }

    /// The mappings that hold any byte of the item.
    pub fn touching(&self, item: &Item) -> impl Iterator<Item = &Mapping> + use<'_> {
        let is_plain = item.gaps.is_none() && self.scattered.is_empty();
        let (solid, others) = match is_plain {
            true => (Some(self.solid_in(&item.range())), Vec::new()),
            false => (None, self.search(item)),
        };
        solid.into_iter().flatten().chain(others)
    }

    fn search(&self, item: &Item) -> Vec<&Mapping> {
        let (range, footprint) = (item.range(), Footprint::of(item));
        if let Some(same) =
            self.scattered.get(&range.start).filter(|it| it.gaps.as_deref() == Some(&footprint))
        {
            return vec![same];
        }
        let (first, last) = bounds(&range);
        let scattered = self.scattered.range(..=last).rev().map(|(_, mapping)| mapping);
        let near =
            self.solid_in(&range).chain(scattered.filter(|mapping| mapping.host.end > first));
        near.filter(|mapping| mapping.footprint().meets(&footprint)).collect()
    }

    /// The mapping that begins at this address.
    pub fn get_mut(&mut self, start: u64) -> Option<&mut Mapping> {
        if self.scattered.contains_key(&start) {
            return self.scattered.get_mut(&start);
        }
        let slot = self.slot_below(start)?;
        self.slots[slot].as_mut().filter(|mapping| mapping.host.start == start)
    }

    pub fn all(&self) -> impl Iterator<Item = &Mapping> {
        self.index.values().filter_map(|&slot| self.get(slot)).chain(self.scattered.values())
    }

    /// It shares no byte with another.
    pub fn insert(&mut self, mapping: Mapping) {
        if mapping.gaps.is_some() {
            self.scattered.insert(mapping.host.start, mapping);
            return;
        }
        let slot = self.vacant.pop().unwrap_or(self.slots.len());
        self.index.insert(mapping.host.start, slot);
        self.recent.set([slot, self.recent.get()[0]]);
        match self.slots.get_mut(slot) {
            Some(vacant) => *vacant = Some(mapping),
            None => self.slots.push(Some(mapping)),
        }
    }

    pub fn remove(&mut self, start: u64) -> Option<Mapping> {
        let Some(slot) = self.index.remove(&start) else { return self.scattered.remove(&start) };
        self.vacant.push(slot);
        self.slots[slot].take()
    }
}

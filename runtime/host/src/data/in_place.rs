//! Which of a construct's absent items the device uses where they are, as managed memory.
//!
//! That is each one in managed memory, unless it holds a pointer that must be attached to a copy.
//! The host shares that pointer, so its holder needs a copy too.

use std::collections::{BTreeMap, BTreeSet};

use abi::map::MapFlags;
use device::managed::holds;
use smallvec::SmallVec;

use super::attach::ATTACHES;
use super::table::Table;
use crate::construct::Item;

/// Leaves those that need a copy.
pub fn remove_from(absent: &mut SmallVec<[&Item; 8]>, table: &Table, items: &[Item]) {
    if !absent.iter().any(|item| holds(item.begin)) {
        return;
    }
    let mut to_copies = BTreeSet::new();
    let mut to_managed = BTreeMap::<u64, Vec<u64>>::new();
    for item in items.iter().filter(|it| it.has(ATTACHES) && it.begin != 0 && holds(it.base)) {
        if holds(item.begin) && table.holding(item).is_none() {
            to_managed.entry(item.begin).or_default().push(item.base);
        } else if item.has(MapFlags::ATTACH) || item.size > 0 {
            to_copies.insert(item.base);
        }
    }
    let (mut in_place, copied): (Vec<&Item>, Vec<&Item>) =
        absent.iter().partition(|item| holds(item.begin));
    *absent = copied.into();
    // A holder is usually listed before what it points at, so one pass settles a whole chain.
    in_place.reverse();
    let mut settled = None;
    while !to_copies.is_empty() && settled.replace(absent.len()) != Some(absent.len()) {
        in_place.retain(|&item| {
            let needs_copy = to_copies.range(item.range()).next().is_some();
            if needs_copy {
                absent.push(item);
                to_copies.extend(to_managed.range(item.range()).flat_map(|(_, bases)| bases));
            }
            !needs_copy
        });
    }
}

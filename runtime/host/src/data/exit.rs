//! Leaving the data environment: count down, copy out, and free.

use abi::map::MapFlags;
use device::{Direction, Queue};
use smallvec::SmallVec;

use super::batch::Batch;
use super::table::Table;
use super::{Checked, Environment, faults};
use crate::construct::Item;
use crate::error::Result;

impl Environment {
    pub fn exit(&self, items: &[Item], queue: &mut dyn Queue) -> Result<()> {
        let counted = || items.iter().filter(|item| item.is_counted());
        let (mut table, ()) = self.check(|table| check(table, counted()))?;
        let stamp = table.stamp();

        let mut dead = SmallVec::<[u64; 8]>::new();
        for item in counted() {
            for mapping in table.overlapping_mut(&item.range()) {
                let was_dead = mapping.is_dead();
                mapping.release(item.flags, stamp);
                if mapping.is_dead() && !was_dead {
                    dead.push(mapping.host.start);
                }
            }
        }

        let mut batch = Batch::new(Direction::ToHost, stamp);
        for item in counted().filter(|item| item.has(MapFlags::FROM)) {
            let range = item.range();
            for mapping in table.overlapping(&range) {
                if mapping.is_dead() || item.has(MapFlags::ALWAYS) {
                    batch.copy(mapping, &range);
                }
            }
        }

        let outcome = self.run(&mut table, batch, &dead, queue);
        // Freeing may wait for the driver, so the lock goes first.
        let removed: SmallVec<[_; 8]> =
            dead.iter().filter_map(|&start| Some(table.remove(start)?.lifetime)).collect();
        drop(table);
        drop(removed);
        outcome
    }
}

/// An item that copies nothing may span several mappings, or more than one, and releases them.
fn check<'a>(table: &Table, items: impl Iterator<Item = &'a Item>) -> Result<Checked<()>> {
    for item in items {
        let range = item.range();
        let mut lowest = None;
        for mapping in table.overlapping(&range) {
            if mapping.busy {
                return Ok(Checked::Busy);
            }
            lowest = Some(mapping);
        }
        let must_be_whole =
            item.has(MapFlags::FROM | MapFlags::PRESENT) && !item.has(MapFlags::IMPLICIT);
        match lowest {
            None if item.has(MapFlags::PRESENT) && !table.is_unified => {
                return Err(faults::absent(item));
            }
            Some(mapping) if must_be_whole && !mapping.contains(&range) => {
                return Err(faults::partly_present(item, mapping));
            }
            _ => {}
        }
    }
    Ok(Checked::Ready(()))
}

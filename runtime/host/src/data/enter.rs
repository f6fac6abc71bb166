//! Entering the data environment: allocate, count, attach, and copy in.

use abi::map::MapFlags;
use device::{Direction, Queue};
use parking_lot::MutexGuard;
use smallvec::SmallVec;

use super::batch::Batch;
use super::table::{Stamp, Table};
use super::{Checked, Environment, faults, placement};
use crate::construct::{Item, Site};
use crate::error::Result;

const ATTACHES: MapFlags = MapFlags::PTR_AND_OBJ.union(MapFlags::ATTACH);

impl Environment {
    /// Returns the table still locked, for the caller to translate addresses.
    pub fn enter(
        &self,
        items: &[Item],
        site: Site,
        queue: &mut dyn Queue,
    ) -> Result<MutexGuard<'_, Table>> {
        if items.is_empty() {
            return Ok(self.table());
        }
        let (mut table, mut absent) = self.check(|table| find_absent(table, items))?;
        let stamp = table.stamp();
        let mut busy = placement::allocate(self.device, &mut table, &mut absent, site, stamp)?;
        drop(absent);

        let mut batch = Batch::new(Direction::ToDevice, stamp);
        for item in items.iter().filter(|item| item.has(ATTACHES)) {
            let changed = attach(&mut table, item, stamp, &mut batch);
            busy.extend(changed.filter(|start| busy.last() != Some(start)));
        }
        for item in items.iter().filter(|item| item.is_counted()) {
            let range = item.range();
            let Some(mapping) = table.overlapping_mut(&range).next() else { continue };
            mapping.retain(item.flags, stamp);
            if item.has(MapFlags::TO) && (mapping.created_by == stamp || item.has(MapFlags::ALWAYS))
            {
                batch.copy(mapping, &range);
            }
        }
        self.run(&mut table, batch, &busy, queue)?;
        Ok(table)
    }
}

/// The items that need new memory.
fn find_absent<'a>(table: &Table, items: &'a [Item]) -> Result<Checked<SmallVec<[&'a Item; 8]>>> {
    let mut absent = SmallVec::new();
    for item in items {
        let found = table.holding(item);
        let holder = item.has(ATTACHES).then(|| table.containing(item.base)).flatten();
        if found.into_iter().chain(holder).any(|mapping| mapping.busy) {
            return Ok(Checked::Busy);
        }
        if item.has(MapFlags::ATTACH) {
            continue;
        }
        match found {
            None if table.is_unified => {}
            None if item.has(MapFlags::PRESENT) => return Err(faults::absent(item)),
            None if item.size > 0 && item.origin() != 0 => absent.push(item),
            None if item.size > 0 && item.has(MapFlags::TO | MapFlags::FROM) => {
                return Err(faults::null(item));
            }
            Some(mapping) if item.size > 0 && !mapping.contains(&item.range()) => {
                let parts = || table.overlapping(&item.range());
                if parts().any(|part| part.busy) {
                    return Ok(Checked::Busy);
                }
                // A region may use a variable of which one part is mapped, and gets that part.
                if !item.has(MapFlags::IMPLICIT) || parts().count() > 1 {
                    return Err(faults::partly_present(item, parts().last().unwrap_or(mapping)));
                }
            }
            _ => {}
        }
    }
    Ok(Checked::Ready(absent))
}

/// Points the device's copy of the pointer at the item's base to the item's data. Returns the
/// start of the mapping that holds the pointer, if that changes.
fn attach(table: &mut Table, item: &Item, stamp: Stamp, batch: &mut Batch) -> Option<u64> {
    let pointer = item.base..item.base + size_of::<u64>() as u64;
    let data = table.holding(item);
    let data_is_new = data.is_some_and(|data| data.created_by == stamp);
    let value = data.map(|data| data.translate(item.origin()));
    let is_unified = table.is_unified;
    let holder = table.overlapping_mut(&pointer).next().filter(|found| found.contains(&pointer))?;
    let holder_is_new = holder.created_by == stamp;
    let is_forced = item.has(MapFlags::PTR_AND_OBJ | MapFlags::ALWAYS);
    if !(is_forced || holder_is_new || data_is_new || is_unified) {
        return None;
    }
    match value {
        Some(value) if holder.attached.insert(pointer.start, value) != Some(value) => {
            batch.attach(holder, pointer.start, value);
        }
        Some(_) if item.has(MapFlags::ATTACH) && item.size as u64 > pointer.end - pointer.start => {
        }
        // A pointer to unmapped memory keeps its value, which may be null.
        None if holder_is_new || is_unified => batch.copy(holder, &pointer),
        _ => return None,
    }
    // The rest of a descriptor: the bounds of the data.
    if item.has(MapFlags::ATTACH) {
        batch.copy(holder, &(pointer.end..pointer.start.saturating_add_signed(item.size)));
    }
    Some(holder.host.start)
}

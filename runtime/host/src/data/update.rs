//! `target update`: copies whatever part of each item is mapped, and counts nothing.

use abi::map::MapFlags;
use device::Direction;

use super::batch::Batch;
use super::table::Table;
use super::{Carry, Checked, Environment, faults};
use crate::construct::Item;
use crate::error::Result;
use crate::section::Section;

impl Environment {
    pub fn update(&self, items: &[Item], carry: Carry<'_>) -> Result<()> {
        let items = || items.iter().filter(|item| !item.has(MapFlags::ATTACH));
        let (mut table, ()) = self.check(|table| check(table, items()))?;
        let stamp = table.stamp();
        let mut batches =
            [(MapFlags::FROM, Direction::ToHost), (MapFlags::TO, Direction::ToDevice)]
                .map(|(flag, direction)| (flag, Batch::new(direction, stamp)));
        for item in items() {
            for (_, batch) in batches.iter_mut().filter(|(flag, _)| item.has(*flag)) {
                collect(&table, item, batch)?;
            }
        }
        drop(table);
        for (_, batch) in batches.into_iter().filter(|(_, batch)| !batch.is_empty()) {
            carry(batch)?;
        }
        Ok(())
    }
}

fn check<'a>(table: &Table, items: impl Iterator<Item = &'a Item>) -> Result<Checked<()>> {
    for item in items {
        let strided = item.has(MapFlags::NON_CONTIG).then(|| Section::of(item)).transpose()?;
        let item = strided.map_or(*item, |section| section.as_item(item));
        let range = item.range();
        if table.overlapping(&range).any(|mapping| mapping.is_busy()) {
            return Ok(Checked::Busy);
        }
        if item.has(MapFlags::PRESENT) && item.size > 0 && !table.is_unified {
            let lowest = table.overlapping(&range).last().ok_or_else(|| faults::absent(&item))?;
            if !lowest.contains(&range) {
                return Err(faults::partly_present(&item, lowest));
            }
        }
    }
    Ok(Checked::Ready(()))
}

fn collect(table: &Table, item: &Item, batch: &mut Batch) -> Result<()> {
    if !item.has(MapFlags::NON_CONTIG) {
        let range = item.range();
        table.overlapping(&range).for_each(|mapping| batch.copy(mapping, &range));
        return Ok(());
    }
    let section = Section::of(item)?;
    for mapping in table.overlapping(&section.extent) {
        if mapping.contains(&section.extent) && mapping.attached.is_empty() {
            batch.copy_section(mapping, &section);
        } else {
            section.try_for_each_run(|run| {
                batch.copy(mapping, &run);
                Ok(())
            })?;
        }
    }
    Ok(())
}

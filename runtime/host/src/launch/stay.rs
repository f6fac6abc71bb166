//! A region that no directive asks for, and that the host must run: it acts as if the device had.
//!
//! The host takes the device's values of whatever the region uses that is present, and sends back
//! what the region changes. Of the rest it gets its own values again, which may be the newer ones.

use std::cell::RefCell;
use std::ops::Range;

use abi::launch::LaunchFlags;
use abi::map::MapFlags;

use crate::construct::{Construct, Item, Items};
use crate::data::host_memory;
use crate::error::Result;
use crate::registry;
use crate::route::Route;

/// One item's present bytes.
struct Part {
    /// Contiguous, and with no flags.
    runs: Vec<Item>,
    own: Vec<u8>,
    devices: Vec<u8>,
}

type Stay = (Route, Vec<Part>);

thread_local! {
    /// The regions that this thread is in, and the device of each that has any.
    static STAYS: RefCell<Vec<Option<Stay>>> = const { RefCell::new(Vec::new()) };
}

pub fn begin(route: Option<Route>, construct: &Construct, flags: LaunchFlags) -> Result<()> {
    let stay = route.map(|route| Ok((route, borrow(route, construct, flags)?)));
    stay.transpose().map(|stay| STAYS.with_borrow_mut(|stays| stays.push(stay)))
}

fn borrow(route: Route, construct: &Construct, flags: LaunchFlags) -> Result<Vec<Part>> {
    if route.accelerator.data.table().all().next().is_none() {
        return Ok(Vec::new());
    }
    let mut items = Items::new();
    construct.gather(&mut items)?;
    for library in registry::libraries().iter().filter(|_| flags.contains(LaunchFlags::CALLS)) {
        for loan in library.loans().into_values() {
            // SAFETY: the address in such an entry is that of its mapper.
            unsafe { items.push_loan(loan)? };
        }
    }
    let table = route.accelerator.data.table();
    let is_data = |item: &&Item| !item.has(MapFlags::ATTACH | MapFlags::PRIVATE);
    let runs = items.iter().filter(is_data).map(|item| {
        let runs = table.present_runs(item).into_iter();
        let runs = runs.map(|run| Item { name: item.name, ..whole(run) });
        Vec::from_iter(runs.filter(host_memory::holds))
    });
    let part = |runs: Vec<Item>| Part { own: read(&runs), devices: Vec::new(), runs };
    let mut parts = Vec::from_iter(runs.filter(|runs| !runs.is_empty()).map(part));
    drop(table);
    copy(route, parts.iter(), MapFlags::FROM)?;
    parts.iter_mut().for_each(|part| part.devices = read(&part.runs));
    Ok(parts)
}

pub fn end() -> Result<()> {
    let Some((route, mut parts)) = STAYS.with_borrow_mut(Vec::pop).flatten() else { return Ok(()) };
    // The region may have freed an allocatable.
    parts.retain(|part| part.runs.iter().all(host_memory::holds));
    let (kept, changed): (Vec<_>, Vec<_>) =
        parts.iter().partition(|it| read(&it.runs) == it.devices);
    copy(route, changed.into_iter(), MapFlags::TO)?;
    for part in kept.into_iter().filter(|part| part.own != part.devices) {
        let mut own = &part.own[..];
        for run in &part.runs {
            let bytes = own.split_off(..run.size as usize).unwrap_or_default();
            // SAFETY: the run is the region's data, which a copy from the device has just changed.
            unsafe {
                std::ptr::copy_nonoverlapping(bytes.as_ptr(), run.begin as *mut u8, bytes.len())
            };
        }
    }
    Ok(())
}

fn whole(run: Range<u64>) -> Item {
    Item::plain(run.start, run.end - run.start, MapFlags::empty())
}

fn read(runs: &[Item]) -> Vec<u8> {
    // SAFETY: each run is host memory of the region's, which no other thread may be writing.
    let bytes = |run: &Item| unsafe {
        std::slice::from_raw_parts(run.begin as *const u8, run.size as usize)
    };
    Vec::from_iter(runs.iter().map(bytes)).concat()
}

fn copy<'a>(route: Route, parts: impl Iterator<Item = &'a Part>, flags: MapFlags) -> Result<()> {
    route.update(&Vec::from_iter(
        parts.flat_map(|part| &part.runs).map(|&run| Item { flags, ..run }),
    ))
}

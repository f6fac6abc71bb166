//! Tells at a glance that the host's access is to memory that nothing watches, as most are.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

const PAGE_BITS: u32 = 12;
const SLOTS: u64 = 1 << 16;

/// How many ranges touch the pages that fall in each slot.
static FILTER: [AtomicU32; SLOTS as usize] = [const { AtomicU32::new(0) }; _];

/// No range is empty.
fn slots(host: &Range<u64>) -> impl Iterator<Item = &'static AtomicU32> + use<> {
    let pages = host.start >> PAGE_BITS..=(host.end - 1) >> PAGE_BITS;
    pages.take(SLOTS as usize).map(|page| &FILTER[(page % SLOTS) as usize])
}

pub fn add(host: &Range<u64>) {
    slots(host).for_each(|slot| _ = slot.fetch_add(1, Relaxed));
}

pub fn remove(host: &Range<u64>) {
    slots(host).for_each(|slot| _ = slot.fetch_sub(1, Relaxed));
}

#[inline]
pub fn may_hold(host: &Range<u64>) -> bool {
    slots(host).any(|slot| slot.load(Relaxed) != 0)
}

//! Which addresses are managed memory. Every `free` in the process asks, so the answer takes no
//! lock and allocates nothing.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::Address;

/// Managed memory is whole, aligned runs of this many bytes.
pub const GRANULE: u64 = 1 << 16;
/// The entries on each of three levels, which together cover every address.
const FAN_OUT: usize = 1 << 16;

type Level<T> = OnceLock<Box<[T]>>;

static MARKS: Level<Level<Level<AtomicBool>>> = OnceLock::new();

fn path(address: Address) -> [usize; 3] {
    [48, 32, 16].map(|shift| (address >> shift) as usize % FAN_OUT)
}

pub fn holds(address: Address) -> bool {
    let [top, middle, leaf] = path(address);
    let mark = || Some(MARKS.get()?[top].get()?[middle].get()?[leaf].load(Acquire));
    mark().unwrap_or(false)
}

/// Whether the program has ever had any.
pub fn is_used() -> bool {
    MARKS.get().is_some()
}

/// The range is whole granules.
pub fn mark(range: Range<Address>, is_managed: bool) {
    fn made<T: Default>(level: &Level<T>) -> &[T] {
        level.get_or_init(|| (0..FAN_OUT).map(|_| T::default()).collect())
    }
    for [top, middle, leaf] in range.step_by(GRANULE as usize).map(path) {
        made(&made(&made(&MARKS)[top])[middle])[leaf].store(is_managed, Release);
    }
}

//! What is known of each byte of device memory.

use std::ops::Range;
use std::slice;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::arena::Plane;

/// New device memory is filled with this, which no UTF-8 text holds.
pub const GARBAGE: u8 = 0xfb;

/// Nothing has given the byte a value.
pub const UNWRITTEN: u8 = 0;
/// As `UNWRITTEN`, and it has been copied over the host's byte.
pub const SPILLED: u8 = 1;
/// The snapshot is the device's value. If the host's differs, that is the newer.
pub const AGREED: u8 = 2;
/// A kernel has written it. The snapshot is the host's value, which is the older.
pub const CHANGED: u8 = 3;
/// It has a value that is not meant to be the host's, such as an attached pointer.
pub const APART: u8 = 4;
/// As `AGREED`, by a copy to the host that replaced a newer value there.
pub const OVERWRITTEN: u8 = 5;
/// From here on: a kernel has copied garbage to it, and the state tells from where.
pub const CARRIED: u8 = 6;

/// The shadows of some neighbouring bytes. Any thread may change them at any time.
#[derive(Clone, Copy)]
pub struct Shadow<'a> {
    pub states: &'a [AtomicU8],
    pub snapshot: &'a [AtomicU8],
}

impl Shadow<'_> {
    #[inline]
    pub fn at(offset: u64, bytes: u64) -> Shadow<'static> {
        // SAFETY: the arena is always mapped.
        let plane = |plane: Plane| unsafe { memory(plane.at(offset) as u64, bytes) };
        Shadow { states: plane(Plane::States), snapshot: plane(Plane::Snapshot) }
    }

    pub fn part(self, range: Range<usize>) -> Self {
        Shadow { states: &self.states[range.clone()], snapshot: &self.snapshot[range] }
    }

    #[inline]
    pub fn set_states(self, state: u8) {
        self.states.iter().for_each(|byte| byte.store(state, Relaxed));
    }

    pub fn set_snapshot(self, values: &[AtomicU8]) {
        self.snapshot
            .iter()
            .zip(values)
            .for_each(|(byte, value)| byte.store(value.load(Relaxed), Relaxed));
    }

    /// Marks the words among `values` that point into `targets`, as when a kernel has attached a
    /// pointer itself. The host could do nothing with them.
    pub fn set_pointers_apart(self, values: &[AtomicU8], targets: &Range<u64>) {
        for (index, word) in values.as_chunks::<8>().0.iter().enumerate() {
            let value = u64::from_le_bytes(word.each_ref().map(|byte| byte.load(Relaxed)));
            if targets.contains(&value) {
                self.part(8 * index..8 * index + 8).set_states(APART);
            }
        }
    }

    /// Whether these are the values of the snapshot.
    #[inline]
    pub fn matches(self, values: &[AtomicU8]) -> bool {
        self.snapshot
            .iter()
            .zip(values)
            .all(|(old, value)| old.load(Relaxed) == value.load(Relaxed))
    }

    /// Whether a read gets garbage. A copy of an aggregate does only if all of it is garbage.
    #[inline]
    pub fn is_garbage(
        self,
        values: &[AtomicU8],
        is_aggregate: bool,
        test: impl Fn(u8) -> bool,
    ) -> bool {
        let mut bytes = self.states.iter().zip(values);
        let is_garbage = |(state, value): (&AtomicU8, &AtomicU8)| {
            test(state.load(Relaxed)) && value.load(Relaxed) == GARBAGE
        };
        // A library may have written a scalar, some of whose bytes then look like garbage.
        let is_partly_known = || self.states.iter().any(|state| !test(state.load(Relaxed)));
        match is_aggregate {
            false if bytes.clone().any(is_garbage) => is_partly_known() || bytes.all(is_garbage),
            false => false,
            true => bytes.all(is_garbage),
        }
    }
}

/// Memory that other threads may be writing.
///
/// # Safety
/// The range is mapped for as long as the result is used.
#[inline]
pub unsafe fn memory<'a>(address: u64, bytes: u64) -> &'a [AtomicU8] {
    // SAFETY: the caller vouches for the range.
    unsafe { slice::from_raw_parts(address as *const AtomicU8, bytes as usize) }
}

//! The clock that stamps accesses. It ticks whenever any thread synchronises.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

static CLOCK: AtomicU64 = AtomicU64::new(0);
static LAST_FENCE: AtomicU64 = AtomicU64::new(0);

#[inline]
pub fn now() -> u64 {
    CLOCK.load(Acquire)
}

/// A time that is later than every access so far.
pub fn tick() -> u64 {
    CLOCK.fetch_add(1, AcqRel) + 1
}

/// Publishes the thread's accesses, and returns its new horizon.
pub fn fence() -> u64 {
    LAST_FENCE.fetch_max(tick(), AcqRel)
}

pub fn last_fence() -> u64 {
    LAST_FENCE.load(Acquire)
}

//! What a queued copy does about the host's memory, which the host goes on using meanwhile.
//!
//! A copy to the device takes the values that the host has when it is met, as programs written for
//! NVIDIA's compiler expect. The exception is bytes that a queued copy to the host has yet to
//! write: those are read when the copy's turn comes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

/// All the snapshots together. Past this, the host waits for a copy instead.
const MOST_BYTES: u64 = 256 << 20;

static SNAPSHOT_BYTES: AtomicU64 = AtomicU64::new(0);
/// The host memory that each queued copy is to write, on any queue of any device.
static ARRIVALS: Mutex<BTreeMap<u64, Vec<Range<u64>>>> = Mutex::new(BTreeMap::new());

/// Lives from the time that a copy to the host is queued until it is done.
pub struct Arrival(u64);

impl Arrival {
    pub fn expect(ranges: Vec<Range<u64>>) -> Arrival {
        let mut arrivals = ARRIVALS.lock();
        let key = arrivals.last_key_value().map_or(0, |(last, _)| last + 1);
        arrivals.insert(key, ranges);
        Arrival(key)
    }

    /// Whether a queued copy has yet to write any of these bytes.
    pub fn is_due_in(bytes: &Range<u64>) -> bool {
        ARRIVALS.lock().values().flatten().any(|it| it.start < bytes.end && bytes.start < it.end)
            || (sanitizer::is_on() && sanitizer::is_due_in(bytes))
    }
}

impl Drop for Arrival {
    fn drop(&mut self) {
        ARRIVALS.lock().remove(&self.0);
    }
}

/// The host's side of a queued copy to the device.
pub struct Snapshot {
    bytes: Vec<u8>,
    /// What is read late, each with its offset in `bytes`.
    awaited: Vec<(Range<u64>, usize)>,
}

impl Snapshot {
    /// Copies each of `sources`, an address and a length, and changes the address to the copy's.
    /// `None` if that would take too much memory.
    ///
    /// # Safety
    /// Each source is host memory. What an [`Arrival`] has of it stays so until [`Self::complete`].
    pub unsafe fn take(sources: Vec<(&mut u64, u64)>) -> Option<Snapshot> {
        // The sanitizer follows the host's own addresses.
        if sanitizer::is_on() {
            return None;
        }
        let total = sources.iter().map(|(_, length)| length).sum::<u64>();
        let reserve = |held: u64| held.checked_add(total).filter(|&sum| sum <= MOST_BYTES);
        SNAPSHOT_BYTES.try_update(Ordering::Relaxed, Ordering::Relaxed, reserve).ok()?;
        let mut snapshot =
            Snapshot { bytes: Vec::with_capacity(total as usize), awaited: Vec::new() };
        let arrivals = pending_ranges();
        for (address, length) in sources {
            let (start, end, offset) = (*address, *address + length, snapshot.bytes.len());
            let first = arrivals.partition_point(|range| range.end <= start);
            for range in arrivals[first..].iter().take_while(|range| range.start < end) {
                let shared = range.start.max(start)..range.end.min(end);
                snapshot.awaited.push((shared.clone(), offset + (shared.start - start) as usize));
            }
            // SAFETY: the caller vouches for the source, and the buffer has room. Bytes that a
            // queue is writing meanwhile are read again.
            unsafe {
                let copy = snapshot.bytes.as_mut_ptr().add(offset);
                copy.copy_from_nonoverlapping(start as *const u8, length as usize);
                snapshot.bytes.set_len(offset + length as usize);
                *address = copy as u64;
            }
        }
        Some(snapshot)
    }

    /// Reads what earlier work has written since.
    pub fn complete(&mut self) {
        for (range, offset) in &self.awaited {
            // SAFETY: the range is part of a source, whose copy begins at or before the offset.
            unsafe {
                let copy = self.bytes.as_mut_ptr().add(*offset);
                copy.copy_from_nonoverlapping(
                    range.start as *const u8,
                    (range.end - range.start) as usize,
                );
            }
        }
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        SNAPSHOT_BYTES.fetch_sub(self.bytes.len() as u64, Ordering::Relaxed);
    }
}

/// What all the arrivals cover, in order and with no overlap.
fn pending_ranges() -> Vec<Range<u64>> {
    let mut ranges: Vec<Range<u64>> = ARRIVALS.lock().values().flatten().cloned().collect();
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let joins = next.start <= last.end;
        if joins {
            last.end = last.end.max(next.end);
        }
        joins
    });
    ranges
}

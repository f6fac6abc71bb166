//! Hands out the grains of one heap. Each has a bit in a map, so free neighbours are one free run
//! with no work. There is no lock, since a lane that waited for one could stall its own warp.
//!
//! A thread claims a run by setting its bits, and takes back those it set if another had any.
//! Threads draw their places from a counter, so that thousands can allocate at once without meeting.
//! The places wrap round a window of a few times what is live, which keeps the rest of the heap
//! whole and untouched.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::support::{GRAIN, Heap};

const WORD: u64 = u64::BITS as u64;
const LEAST_WINDOW: u64 = 4096;
/// After so many places, a thread searches the whole heap.
const MOST_GUESSES: u32 = 24;
/// A block of more than this part of the heap takes the first run that fits, to leave long ones.
const LARGE_PART: u64 = 64;

impl Heap {
    pub fn grains(&self) -> u64 {
        self.bytes.load(Relaxed) / GRAIN
    }

    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start.load(Relaxed)) < self.bytes.load(Relaxed)
    }

    /// The address of a block, or 0 if there is no free run of that length. Unless it may lie
    /// `anywhere`, it is in the upper half only if the lower has no room.
    #[inline(never)]
    pub fn take(&self, grains: u64, anywhere: bool) -> u64 {
        let total = self.grains();
        if self.live_grains.load(Relaxed) + grains > total {
            return 0;
        }
        let live = self.live_grains.fetch_add(grains, Relaxed) + grains;
        let mut guesses = if grains > total / LARGE_PART { 0 } else { MOST_GUESSES };
        let mut window = (4 * live).next_power_of_two().max(LEAST_WINDOW);
        let mut place = self.asked_grains.fetch_add(grains, Relaxed);
        let mut searched = 0;
        while searched + grains <= total {
            window = window.min(if anywhere { total } else { total / 2 });
            let first = if guesses > 0 { place % (window - grains + 1) } else { searched };
            match self.map().claim(first, first + grains) {
                Ok(()) => return self.start.load(Relaxed) + first * GRAIN,
                Err(past) if guesses == 0 => searched = past,
                Err(_) => {
                    guesses -= 1;
                    window += window / 2;
                    place = scramble(place);
                }
            }
        }
        self.live_grains.fetch_sub(grains, Relaxed);
        0
    }

    /// The block came from `take`.
    pub fn give_back(&self, start: u64, grains: u64) {
        let first = (start - self.start.load(Relaxed)) / GRAIN;
        self.map().clear(first, first + grains);
        self.live_grains.fetch_sub(grains, Relaxed);
    }

    fn map(&self) -> Map {
        Map((self.start.load(Relaxed) + self.bytes.load(Relaxed)) as *const AtomicU64)
    }
}

/// Sends neighbours far apart. The factor is 2^64 over the golden ratio.
fn scramble(place: u64) -> u64 {
    place.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
}

#[derive(Clone, Copy)]
struct Map(*const AtomicU64);

impl Map {
    /// The word of the grain `at`, and its bits from there up to `end`.
    fn part(self, at: u64, end: u64) -> (&'static AtomicU64, u64) {
        let count = (end - at).min(WORD - at % WORD);
        // SAFETY: callers keep to the heap's grains, and the map lasts while any kernel runs.
        (unsafe { &*self.0.add((at / WORD) as usize) }, u64::MAX >> (WORD - count) << (at % WORD))
    }

    /// Fails with a grain before which no such run can start.
    fn claim(self, first: u64, end: u64) -> Result<(), u64> {
        let past = |at: u64, word: u64, bits: u64| {
            let last = WORD - 1 - (word & bits).leading_zeros() as u64;
            at / WORD * WORD + last + (word >> last).trailing_ones() as u64
        };
        // Looking first spares other threads the bits of a claim that is bound to fail.
        let mut at = first;
        while at < end {
            let (word, bits) = self.part(at, end);
            let seen = word.load(Relaxed);
            if seen & bits != 0 {
                return Err(past(at, seen, bits));
            }
            at = next_word(at);
        }
        at = first;
        while at < end {
            let (word, bits) = self.part(at, end);
            let seen = word.fetch_or(bits, Acquire);
            if seen & bits != 0 {
                word.fetch_and(seen | !bits, Relaxed);
                self.clear(first, at);
                return Err(past(at, seen, bits));
            }
            at = next_word(at);
        }
        Ok(())
    }

    fn clear(self, mut at: u64, end: u64) {
        while at < end {
            let (word, bits) = self.part(at, end);
            word.fetch_and(!bits, Release);
            at = next_word(at);
        }
    }
}

fn next_word(grain: u64) -> u64 {
    (grain / WORD + 1) * WORD
}

//! Finds two accesses to the same bytes, by different threads, that nothing puts in order.
//!
//! Each word remembers its last write and one read, stamped from a clock that ticks whenever any
//! thread synchronises. Each thread has a *horizon*: it is taken to come after every access with an
//! earlier stamp. A barrier moves the horizon for the team's own accesses to the present, and a
//! fence moves the horizon for all accesses to the fence before it, whoever ran that.
//!
//! This sees more order than there is, so it reports no race that is not one, and a kernel that is
//! full of fences can hide some. Locks are fences too, so two threads that hold only different
//! locks are judged without them.

use std::slice;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};

use abi::check::Event;
use abi::host_thread::Site;
use parking_lot::Mutex;

use crate::arena::Plane;
use crate::report::Access;

pub const WORD: u64 = 4;
pub const BYTES_PER_BYTE: u64 = size_of::<History>() as u64 / WORD;
const SITE_BITS: u32 = 24;

static CLOCK: AtomicU64 = AtomicU64::new(0);
static LAST_FENCE: AtomicU64 = AtomicU64::new(0);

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

/// One run of a kernel, which comes after all earlier accesses.
pub struct Launch {
    pub(crate) start: u64,
    /// The locks that its threads have taken, in order.
    locks: Mutex<Vec<u64>>,
}

impl Launch {
    pub fn begin() -> Launch {
        Launch { start: tick(), locks: Mutex::default() }
    }

    /// The bit that stands for a lock. Locks that share one can hide a race, but not make one.
    pub(crate) fn lock_bit(&self, address: u64) -> u8 {
        let mut locks = self.locks.lock();
        let known = locks.iter().position(|&lock| lock == address);
        if known.is_none() && locks.len() < 7 {
            locks.push(address);
            return 1 << (locks.len() - 1);
        }
        1 << known.unwrap_or(7)
    }
}

/// A thread, as far as order goes.
#[derive(Clone, Copy)]
pub struct Actor {
    pub team: u32,
    pub thread: u32,
    pub locks: u8,
    pub launch_start: u64,
    pub team_horizon: u64,
    pub horizon: u64,
}

/// One access to a word. From its lowest bit: 4 for the bytes, 1 for atomic, 10 for the thread, 16
/// for the team, and 33 for the time.
#[derive(Clone, Copy)]
struct Stamp(u64);

impl Stamp {
    const ATOMIC: u64 = 1 << 4;
    const TIME_SHIFT: u32 = 31;

    fn thread(self) -> u32 {
        (self.0 >> 5) as u32 & 0x3ff
    }

    fn team(self) -> u32 {
        (self.0 >> 15) as u32 & 0xffff
    }
}

/// What a word remembers: first of its write, then of its read.
#[derive(Default)]
#[repr(C)]
pub struct History {
    stamps: [AtomicU64; 2],
    /// The locks that were held, above the low bits of the site's address.
    details: [AtomicU32; 2],
}

impl History {
    /// Of the words that hold these bytes of the arena.
    #[inline]
    pub fn at(offset: u64, bytes: u64) -> &'static [History] {
        let words = (offset % WORD + bytes).div_ceil(WORD) as usize;
        // SAFETY: the arena is always mapped, and a zeroed history is an empty one.
        unsafe { slice::from_raw_parts(Plane::Accesses.at(offset / WORD * WORD).cast(), words) }
    }

    /// Looks first, so that a page which was never written still costs nothing.
    pub fn forget(&self) {
        let used = self.stamps.iter().filter(|stamp| stamp.load(Relaxed) != 0);
        used.for_each(|stamp| stamp.store(0, Relaxed));
    }
}

/// The earlier of two accesses that race.
pub struct Rival {
    pub team: u32,
    pub thread: u32,
    pub wrote: bool,
    pub is_atomic: bool,
    pub held_lock: bool,
    /// Where its label is, if that is in the same image.
    pub site: Site,
}

impl Actor {
    #[inline]
    fn follows(&self, stamp: Stamp, details: &AtomicU32) -> bool {
        let time = stamp.0 >> Stamp::TIME_SHIFT;
        let is_teammate = stamp.team() == self.team;
        if time < self.launch_start
            || (is_teammate && (stamp.thread() == self.thread || time < self.team_horizon))
        {
            return true;
        }
        let locks = (details.load(Relaxed) >> SITE_BITS) as u8;
        time < self.horizon && (locks == 0 || self.locks == 0 || locks & self.locks != 0)
    }

    /// Records the access in `words`, of which the first holds its first byte.
    #[inline]
    pub fn record(&self, words: &[History], access: &Access) -> Option<Rival> {
        let (first, is_write) = (access.address % WORD, access.writes());
        let atomic = if access.event.contains(Event::ATOMIC) { Stamp::ATOMIC } else { 0 };
        let who = u64::from(self.team) << 15 | u64::from(self.thread) << 5;
        let now = CLOCK.load(Acquire) << Stamp::TIME_SHIFT | who | atomic;
        let details =
            u32::from(self.locks) << SITE_BITS | access.site as u32 & ((1 << SITE_BITS) - 1);
        // Nothing but a union takes a scalar apart, so its first word stands for it.
        let count = if access.event.contains(Event::AGGREGATE) { words.len() } else { 1 };
        for (word, start) in words.iter().take(count).zip((0..).step_by(WORD as usize)) {
            let (low, high) =
                (first.saturating_sub(start), (first + access.bytes - start).min(WORD));
            let bytes = (1 << high) - (1 << low);
            let mut is_read_remembered = false;
            for kind in 0..2 {
                let earlier = Stamp(word.stamps[kind].load(Acquire));
                if earlier.0 & bytes == 0 || self.follows(earlier, &word.details[kind]) {
                    continue;
                }
                if (kind == 0 || is_write) && earlier.0 & atomic == 0 {
                    return Some(rival(
                        earlier,
                        word.details[kind].load(Relaxed),
                        kind == 0,
                        access.site,
                    ));
                }
                // Keeping another thread's read lets this thread's own write meet it later.
                is_read_remembered |= kind == 1;
            }
            if is_write || !is_read_remembered {
                let kind = usize::from(!is_write);
                word.details[kind].store(details, Relaxed);
                word.stamps[kind].store(now | bytes, Relaxed);
            }
        }
        None
    }
}

#[cold]
fn rival(stamp: Stamp, details: u32, wrote: bool, near: Site) -> Rival {
    let distance =
        (details.wrapping_sub(near as u32) << (32 - SITE_BITS)) as i32 >> (32 - SITE_BITS);
    Rival {
        team: stamp.team(),
        thread: stamp.thread(),
        wrote,
        is_atomic: stamp.0 & Stamp::ATOMIC != 0,
        held_lock: details >> SITE_BITS != 0,
        site: near.wrapping_offset(distance as isize),
    }
}

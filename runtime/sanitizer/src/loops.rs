//! The loops that a thread is in, of those that are parallel on the program's word.
//!
//! Their iterations may run in any order, so two that the same thread happens to run are rivals too.

use std::ops::Range;

use abi::host_thread::Site;

use crate::clock;

/// Teams share one loop, and their threads another. Any deeper one is not followed.
const MOST_FOLLOWED: usize = 3;
/// The rest of a stamp's times are left for barriers and fences.
const LATEST_TICK: u64 = 1 << 32;

#[derive(Default)]
pub struct Loops {
    depth: usize,
    /// Each one's directive, and the times of the thread's earlier iterations of it.
    open: [(Site, Range<u64>); MOST_FOLLOWED],
}

impl Loops {
    pub fn begin(&mut self, directive: Site) {
        if let Some(slot) = self.open.get_mut(self.depth) {
            *slot = (directive, 0..0);
        }
        self.depth += 1;
    }

    pub fn iterate(&mut self) {
        if let Some((_, earlier)) = self.open.get_mut(self.depth.wrapping_sub(1))
            && clock::now() < LATEST_TICK
        {
            let now = clock::tick();
            *earlier = if earlier.start == 0 { now } else { earlier.start }..now;
        }
    }

    pub fn end(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }

    /// Outermost first.
    pub fn directives(&self) -> impl Iterator<Item = Site> {
        self.open.iter().take(self.depth).map(|(directive, _)| *directive)
    }

    #[inline]
    pub fn was_earlier_iteration(&self, time: u64) -> bool {
        self.open.iter().take(self.depth).any(|(_, earlier)| earlier.contains(&time))
    }
}

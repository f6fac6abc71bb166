//! One access of the program's, and who makes it.

use std::fmt;
use std::ops::Range;

use abi::check::Event;
use abi::host_thread::Site;

/// The arguments of a check. Its site is a C string.
pub struct Access {
    pub address: u64,
    pub bytes: u64,
    pub event: Event,
    pub site: Site,
}

impl Access {
    #[inline]
    pub fn writes(&self) -> bool {
        self.event.contains(Event::WRITE)
    }

    #[inline]
    pub fn reads(&self) -> bool {
        !self.writes() || self.event.contains(Event::UPDATE)
    }

    /// The sites of a fault that involves no other access.
    pub fn alone(&self) -> [Site; 2] {
        [self.site, std::ptr::null()]
    }

    #[inline]
    pub fn is_within(&self, range: &Range<u64>) -> bool {
        range.contains(&self.address) && self.bytes <= range.end - self.address
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Who {
    pub team: u32,
    pub thread: u32,
}

impl fmt::Display for Who {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "thread {} of team {}", self.thread, self.team)
    }
}

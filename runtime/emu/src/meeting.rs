//! Calls that several threads must make together, and when two of them are the same call.

use std::ffi::CStr;
use std::fmt;

use abi::host_thread::Site;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Barrier,
    WarpBarrier,
    Shuffle,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Kind::Barrier => "barrier",
            Kind::WarpBarrier => "warp barrier",
            Kind::Shuffle => "shuffle",
        })
    }
}

/// Its site is null, or a string in the image of the kernel that is running.
#[derive(Clone, Copy)]
pub struct Call {
    pub kind: Kind,
    pub site: Site,
}

impl Call {
    /// Sites are compared as text, since the optimiser may copy a call or its string.
    fn matches(&self, other: &Call) -> bool {
        let (own, others) = (self.site, other.site);
        self.kind == other.kind
            && (own == others
                || own.is_null()
                || others.is_null()
                // SAFETY: a site that is not null is a C string.
                || unsafe { CStr::from_ptr(own) == CStr::from_ptr(others) })
    }
}

/// The threads that have made a call and wait for the rest.
pub struct Meeting {
    pub call: Call,
    /// A thread that made exactly that call.
    pub witness: usize,
    pub arrived: usize,
}

impl Meeting {
    pub fn new(call: Call, witness: usize) -> Meeting {
        Meeting { call, witness, arrived: 0 }
    }

    /// Counts the thread, unless it has made another call.
    pub fn admit(&mut self, thread: usize, call: Call) -> bool {
        if !self.call.matches(&call) {
            return false;
        }
        if self.call.site.is_null() {
            (self.call, self.witness) = (call, thread);
        }
        self.arrived += 1;
        true
    }
}

/// The lanes that a mask names, lowest first.
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

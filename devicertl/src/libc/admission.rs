//! Makes teams take turns when the heap cannot hold the private arrays of all that run at once.
//!
//! Such arrays may fill a quarter of the heap, scattered over its lower half. Past that a thread
//! waits, unless its team holds the pass, which opens the other half to one team at a time. That team
//! waits for no memory, so it ends and frees what it has, whatever the waiting teams hold.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::primitives;

/// The team with the pass may be waiting for a lock that a waiting thread holds. So when the pass
/// has not changed for this long, a thread takes its chance.
const MOST_NANOSECONDS: u64 = 30_000_000_000;

static ADMITTED_GRAINS: AtomicU64 = AtomicU64::new(0);
/// A team's index in the high half, and its live blocks in the low. With none, the pass is free.
static PASS: AtomicU64 = AtomicU64::new(0);

#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Ticket {
    None,
    Admitted,
    Passed,
}

impl Ticket {
    #[inline(never)]
    pub fn obtain(grains: u64, heap_grains: u64) -> Ticket {
        let (most, team) = (heap_grains / 4, primitives::team_index() as u64);
        let (mut last_pass, mut since) = (0, 0);
        loop {
            if ADMITTED_GRAINS.load(Relaxed) + grains <= most {
                if ADMITTED_GRAINS.fetch_add(grains, Relaxed) + grains <= most {
                    return Ticket::Admitted;
                }
                ADMITTED_GRAINS.fetch_sub(grains, Relaxed);
            }
            let pass = PASS.load(Relaxed);
            if pass as u32 == 0 || pass >> 32 == team {
                let mine = team << 32 | (pass as u32 + 1) as u64;
                if PASS.compare_exchange(pass, mine, Relaxed, Relaxed).is_ok() {
                    return Ticket::Passed;
                }
            } else if pass != last_pass {
                (last_pass, since) = (pass, primitives::nanoseconds());
            } else if primitives::nanoseconds() - since > MOST_NANOSECONDS {
                return Ticket::None;
            }
            primitives::pause();
        }
    }

    /// Comes after the block is free.
    pub fn give_back(self, grains: u64) {
        match self {
            Ticket::None => {}
            Ticket::Admitted => _ = ADMITTED_GRAINS.fetch_sub(grains, Relaxed),
            Ticket::Passed => _ = PASS.fetch_sub(1, Relaxed),
        }
    }
}

//! Locks and critical sections, which exclude all the threads of the device.

use core::ptr::null;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::primitives::{self, Site};

const FREE: u32 = 0;

/// C's `omp_lock_t` and `omp_nest_lock_t` both have room for this.
#[repr(C)]
pub struct Lock {
    holder: AtomicU32,
    /// How often the holder of a nestable lock has set it.
    depth: AtomicU32,
}

impl Lock {
    /// Returns who held the lock before.
    fn try_take(&self, taker: u32) -> u32 {
        match self.holder.compare_exchange(FREE, taker, Relaxed, Relaxed) {
            Ok(_) => {
                primitives::fence_device();
                FREE
            }
            Err(holder) => holder,
        }
    }

    /// One of the program's own attempts, where the holder may be a lane of the same warp.
    fn attempt(&self, taker: u32) -> u32 {
        primitives::yield_to_lanes();
        self.try_take(taker)
    }

    /// `attempt` returns who held the lock before.
    fn take(&self, attempt: impl Fn() -> u32, site: Site) {
        loop {
            match attempt() {
                FREE => return,
                // SAFETY: the word is the lock's own.
                holder => unsafe { primitives::wait(self.holder.as_ptr(), holder, site) },
            }
        }
    }

    fn deepen(&self, by: i32) -> u32 {
        let depth = self.depth.load(Relaxed).wrapping_add_signed(by);
        self.depth.store(depth, Relaxed);
        depth
    }
}

/// A number that no other running thread of the kernel has, and never `FREE`.
fn identity() -> u32 {
    (primitives::team_index() << 11 | primitives::thread_index()) << 1 | 1
}

/// The caller has its turn.
#[unsafe(no_mangle)]
pub extern "C" fn __ferry_lock(lock: &Lock, site: Site) {
    lock.take(|| lock.try_take(1), site);
}

/// Where lanes run in lockstep, one that waited for another's lock would wait for ever. So they
/// enter a critical section in turns, of which this is the number.
#[unsafe(no_mangle)]
pub extern "C" fn __ferry_turns() -> u32 {
    if primitives::is_lockstep() { primitives::warp_size() } else { 1 }
}

#[unsafe(no_mangle)]
pub extern "C" fn __ferry_has_turn(turn: u32) -> u32 {
    if !primitives::is_lockstep() {
        return 1;
    }
    // Asking which lanes are active keeps the optimiser from folding the turns into one.
    let lane = primitives::thread_index() % primitives::warp_size();
    (lane == turn) as u32 & (primitives::active_lanes() >> turn) as u32
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_init_lock(lock: &Lock) {
    lock.holder.store(FREE, Relaxed);
    lock.depth.store(0, Relaxed);
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_init_lock_with_hint(lock: &Lock, _hint: u32) {
    omp_init_lock(lock);
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_destroy_lock(_: &Lock) {}

#[unsafe(no_mangle)]
pub extern "C" fn omp_set_lock(lock: &Lock) {
    lock.take(|| lock.attempt(1), null());
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_unset_lock(lock: &Lock) {
    primitives::fence_device();
    lock.holder.store(FREE, Relaxed);
    // A release that was copied into later branches could end up past the hub of its lock.
    primitives::rejoin();
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_test_lock(lock: &Lock) -> u32 {
    (lock.attempt(1) == FREE) as u32
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_init_nest_lock(lock: &Lock) {
    omp_init_lock(lock);
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_init_nest_lock_with_hint(lock: &Lock, _hint: u32) {
    omp_init_lock(lock);
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_destroy_nest_lock(_: &Lock) {}

#[unsafe(no_mangle)]
pub extern "C" fn omp_set_nest_lock(lock: &Lock) {
    if lock.holder.load(Relaxed) != identity() {
        lock.take(|| lock.attempt(identity()), null());
    }
    lock.deepen(1);
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_unset_nest_lock(lock: &Lock) {
    if lock.deepen(-1) == 0 {
        omp_unset_lock(lock);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_test_nest_lock(lock: &Lock) -> u32 {
    let holder = lock.attempt(identity());
    if holder == FREE || holder == identity() { lock.deepen(1) } else { 0 }
}

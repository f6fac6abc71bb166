//! Atomic access to objects that no instruction covers, such as a `double _Complex`, under locks
//! chosen by address. The signatures are libatomic's, and every access is sequentially consistent.

use core::sync::atomic::AtomicU64;

use super::string::memcmp;
use crate::locks::{__ferry_has_turn, __ferry_lock, __ferry_turns, Lock, omp_unset_lock};

const STRIPES: usize = 256;

/// A lock is two words, and free when they are zero.
static LOCKS: [AtomicU64; STRIPES] = [const { AtomicU64::new(0) }; STRIPES];

const _: () = assert!(size_of::<Lock>() == size_of::<AtomicU64>());

fn locked(object: *mut u8, mut work: impl FnMut()) {
    // SAFETY: a lock has the size of the word, and consists of atomics too.
    let lock = unsafe { &*LOCKS[object.addr() / 16 % STRIPES].as_ptr().cast::<Lock>() };
    let mut turn = 0;
    while turn < __ferry_turns() {
        if __ferry_has_turn(turn) != 0 {
            __ferry_lock(lock, core::ptr::null());
            work();
            omp_unset_lock(lock);
        }
        turn += 1;
    }
}

library! {
    unsafe fn __atomic_load(bytes: usize, object: *mut u8, result: *mut u8, _order: i32) {
        locked(object, || result.copy_from_nonoverlapping(object, bytes));
    }

    unsafe fn __atomic_store(bytes: usize, object: *mut u8, value: *const u8, _order: i32) {
        locked(object, || object.copy_from_nonoverlapping(value, bytes));
    }

    unsafe fn __atomic_compare_exchange(
        bytes: usize,
        object: *mut u8,
        expected: *mut u8,
        desired: *const u8,
        _success: i32,
        _failure: i32,
    ) -> bool {
        let mut is_equal = false;
        locked(object, || {
            is_equal = memcmp(object, expected, bytes) == 0;
            if is_equal {
                object.copy_from_nonoverlapping(desired, bytes);
            } else {
                expected.copy_from_nonoverlapping(object, bytes);
            }
        });
        is_equal
    }
}

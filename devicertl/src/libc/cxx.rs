//! What C++ code calls in libstdc++, under its mangled names: `new` and `delete`, the guards of static
//! variables, and the ways to give up.

#![allow(non_snake_case)]

use core::ffi::c_char;
use core::ptr::null;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU32};

use super::failure::{__assert_fail, __ferry_fail};
use super::heap::{__ferry_heap_allocate, __ferry_heap_free, aligned_alloc};
use crate::primitives;

unsafe extern "C" {
    #[link_name = "aligned_alloc"]
    safe fn host_aligned_alloc(alignment: u64, bytes: u64) -> *mut u8;
}

/// `std::nothrow`.
#[unsafe(export_name = "__ferry_libc__ZSt7nothrow")]
static NOTHROW: u8 = 0;

/// Has the counts of shared pointers change atomically.
#[unsafe(export_name = "__ferry_libc___libc_single_threaded")]
static IS_SINGLE_THREADED: u8 = 0;

/// The device link knows a throw by this call.
#[unsafe(no_mangle)]
#[inline(never)]
#[cold]
pub unsafe extern "C" fn __ferry_throw(message: *const c_char) -> ! {
    // SAFETY: the caller passes a string.
    unsafe { __ferry_fail(message) }
}

fn fail(message: &core::ffi::CStr) -> ! {
    // SAFETY: it is a string.
    unsafe { __ferry_fail(message.as_ptr()) }
}

fn allocate(bytes: u64) -> *mut u8 {
    __ferry_heap_allocate(bytes.max(1))
}

fn allocate_aligned(bytes: u64, alignment: u64) -> *mut u8 {
    match primitives::is_cpu() {
        true => host_aligned_alloc(alignment, bytes.max(1)),
        false => aligned_alloc(alignment, bytes.max(1)),
    }
}

fn or_stop(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        fail(c"device code threw `std::bad_alloc`: the device's heap is full (FERRY_HEAP_BYTES)");
    }
    block
}

/// Each operator has a form for an object and one for an array.
macro_rules! operators {
    ($($object:ident $array:ident ($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {
        $(library! {
            unsafe fn $object($($parameters)*) $(-> $result)? $body
            unsafe fn $array($($parameters)*) $(-> $result)? $body
        })*
    };
}

type Tag = *const u8;

#[allow(unused_unsafe, reason = "only `delete` needs it")]
mod operators {
    use super::*;

    operators! {
        _Znwm _Znam(bytes: u64) -> *mut u8 { or_stop(allocate(bytes)) }
        _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t(bytes: u64, _tag: Tag) -> *mut u8 { allocate(bytes) }
        _ZnwmSt11align_val_t _ZnamSt11align_val_t(bytes: u64, alignment: u64) -> *mut u8 {
            or_stop(allocate_aligned(bytes, alignment))
        }
        _ZnwmSt11align_val_tRKSt9nothrow_t _ZnamSt11align_val_tRKSt9nothrow_t(
            bytes: u64, alignment: u64, _tag: Tag
        ) -> *mut u8 {
            allocate_aligned(bytes, alignment)
        }
        _ZdlPv _ZdaPv(block: *mut u8) { __ferry_heap_free(block) }
        _ZdlPvm _ZdaPvm(block: *mut u8, _bytes: u64) { __ferry_heap_free(block) }
        _ZdlPvRKSt9nothrow_t _ZdaPvRKSt9nothrow_t(block: *mut u8, _tag: Tag) { __ferry_heap_free(block) }
        _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t(block: *mut u8, _alignment: u64) {
            __ferry_heap_free(block)
        }
        _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t(block: *mut u8, _bytes: u64, _alignment: u64) {
            __ferry_heap_free(block)
        }
        _ZdlPvSt11align_val_tRKSt9nothrow_t _ZdaPvSt11align_val_tRKSt9nothrow_t(
            block: *mut u8, _alignment: u64, _tag: Tag
        ) {
            __ferry_heap_free(block)
        }
    }
}

/// Compiled code reads only `is_done`.
#[repr(C)]
pub struct Guard {
    is_done: AtomicU8,
    state: AtomicU32,
}

const FRESH: u32 = 0;
const BUSY: u32 = 1;
const DONE: u32 = 2;

library! {
    /// Returns 1 to the one thread that is to initialise the variable. The others wait for it.
    fn __cxa_guard_acquire(guard: &Guard) -> i32 {
        let is_first = loop {
            primitives::yield_to_lanes();
            match guard.state.compare_exchange(FRESH, BUSY, Relaxed, Relaxed) {
                // SAFETY: the word is the guard's own.
                Err(BUSY) => unsafe { primitives::wait(guard.state.as_ptr(), BUSY, null()) },
                outcome => break outcome.is_ok(),
            }
        };
        primitives::fence_device();
        is_first as i32
    }

    fn __cxa_guard_release(guard: &Guard) {
        primitives::fence_device();
        guard.is_done.store(1, Relaxed);
        guard.state.store(DONE, Relaxed);
        primitives::rejoin();
    }

    fn _ZSt9terminatev() -> ! {
        fail(c"device code called `std::terminate`")
    }

    fn __cxa_pure_virtual() -> ! {
        fail(c"device code called a pure virtual function")
    }

    fn __cxa_deleted_virtual() -> ! {
        fail(c"device code called a deleted virtual function")
    }

    unsafe fn _ZSt21__glibcxx_assert_failPKciS0_S0_(
        file: *const c_char, line: i32, function: *const c_char, condition: *const c_char
    ) -> ! {
        __assert_fail(condition, file, line, function)
    }

    /// No exception is ever in flight.
    fn _ZSt19uncaught_exceptionsv() -> i32 { 0 }

    // The constructors and destructors of `std::allocator<char>`, which unoptimised code leaves to
    // the library.
    fn _ZNSaIcEC1Ev(_this: Tag) {}
    fn _ZNSaIcEC2Ev(_this: Tag) {}
    fn _ZNSaIcEC1ERKS_(_this: Tag, _other: Tag) {}
    fn _ZNSaIcEC2ERKS_(_this: Tag, _other: Tag) {}
    fn _ZNSaIcED1Ev(_this: Tag) {}
    fn _ZNSaIcED2Ev(_this: Tag) {}
}

//! `assert`, `abort` and `exit`, which stop the kernel and leave the host a message.

use core::ffi::{CStr, c_char};
use core::ptr::null;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::console::console;
use super::support::{FAILURE_BYTES, FAILURE_CLAIMED, FAILURE_WRITTEN, Failure};
use crate::primitives;

unsafe extern "C" {
    #[link_name = "__ferry_trap"]
    safe fn trap(site: primitives::Site) -> !;
}

/// Stops the kernel. The first thread to do so has `write` give the reason.
fn stop(write: impl FnOnce(Report) -> Report) -> ! {
    report(write);
    // SAFETY: the console is set up.
    let state = unsafe { &(*console()).failure_state };
    while state.load(Acquire) == FAILURE_CLAIMED {
        // SAFETY: the word is the console's.
        unsafe { primitives::wait(state.as_ptr(), FAILURE_CLAIMED, null()) };
    }
    trap(null())
}

/// Lanes in lockstep return from it together, so none waits for a writer that it keeps from running.
#[inline(never)]
fn report(write: impl FnOnce(Report) -> Report) {
    let console = console();
    // SAFETY: the console is set up, and only the thread that wins the exchange writes.
    unsafe {
        let state = &(*console).failure_state;
        if state.compare_exchange(0, FAILURE_CLAIMED, Relaxed, Relaxed).is_ok() {
            let failure = &raw mut (*console).failure;
            (*failure).team = primitives::team_index();
            (*failure).thread = primitives::thread_index();
            (*failure).length = 0;
            write(Report(failure));
            state.store(FAILURE_WRITTEN, Release);
        }
    }
}

/// The failure of the first thread to fail.
#[derive(Clone, Copy)]
struct Report(*mut Failure);

impl Report {
    fn byte(self, byte: u8) {
        // SAFETY: the failure is this thread's to write.
        unsafe {
            if ((*self.0).length as usize) < FAILURE_BYTES {
                (*self.0).message[(*self.0).length as usize] = byte;
                (*self.0).length += 1;
            }
        }
    }

    unsafe fn string(self, mut text: *const c_char) -> Report {
        // SAFETY: the caller passes null or a string.
        unsafe {
            while !text.is_null() && *text != 0 {
                self.byte(*text as u8);
                text = text.add(1);
            }
        }
        self
    }

    fn text(self, text: &CStr) -> Report {
        // SAFETY: it is a string.
        unsafe { self.string(text.as_ptr()) }
    }

    fn number(self, value: i32) -> Report {
        if value < 0 {
            self.byte(b'-');
        }
        let magnitude = value.unsigned_abs();
        let mut place = 1_000_000_000;
        while place > 0 {
            if place <= magnitude || place == 1 {
                self.byte(b'0' + (magnitude / place % 10) as u8);
            }
            place /= 10;
        }
        self
    }
}

/// Stops the kernel for a reason of the runtime's own.
#[unsafe(no_mangle)]
#[inline(never)]
#[cold]
pub unsafe extern "C" fn __ferry_fail(message: *const c_char) -> ! {
    // SAFETY: the caller passes a string.
    stop(|report| unsafe { report.string(message) })
}

library! {
    #[inline(never)]
    #[cold]
    unsafe fn __assert_fail(condition: *const c_char, file: *const c_char, line: i32, function: *const c_char) -> ! {
        stop(|report| {
            let report = report.text(c"assertion `").string(condition).text(c"` failed in ");
            report.string(function).text(c" at ").string(file).text(c":").number(line)
        })
    }

    unsafe fn abort() -> ! {
        __ferry_fail(c"device code called `abort`".as_ptr())
    }

    #[inline(never)]
    #[cold]
    fn exit(status: i32) -> ! {
        stop(|report| report.text(c"device code called `exit(").number(status).text(c")`"))
    }

    #[allow(non_snake_case)]
    #[inline(never)]
    #[cold]
    fn _FortranAStopStatement(code: i32, _is_error: bool, _is_quiet: bool) -> ! {
        stop(|report| report.text(c"device code reached a `stop`, with the code ").number(code))
    }

    #[allow(non_snake_case)]
    #[inline(never)]
    #[cold]
    unsafe fn _FortranAStopStatementText(
        text: *const u8, length: usize, _is_error: bool, _is_quiet: bool
    ) -> ! {
        stop(|report| {
            report.text(c"device code reached a `stop`: ");
            (0..length).for_each(|position| report.byte(*text.add(position)));
            report
        })
    }

    fn _exit(status: i32) -> ! {
        exit(status)
    }

    #[allow(non_snake_case)]
    fn _Exit(status: i32) -> ! {
        exit(status)
    }
}

//! Gets a call's format and operands to the host, which does the formatting.
//!
//! Usually a thread leaves a record in the console and goes on. One that finds the console full
//! has the host empty it. One that needs an answer, or whose record could never fit, does the same
//! and then sends its record through the mailbox.

use core::ptr::null_mut;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::record::{Call, Sink};
use super::support::{ASK_COUNT, ASK_EMPTY, ASK_PRINT, ASK_TAKE, Console, MAILBOX_WORDS, Mailbox};
use crate::primitives;

#[unsafe(export_name = "__ferry_console")]
static mut CONSOLE: *mut Console = null_mut();

pub fn console() -> *mut Console {
    // SAFETY: the host writes it once, before any kernel that reaches this line.
    unsafe { CONSOLE }
}

/// Returns the bytes printed if `wants_count`, which the link zeroes where the result is not used.
///
/// The arguments must be those that the format describes.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn __ferry_print(
    stream: u64,
    format: *const u8,
    arguments: *const u8,
    wants_count: u32,
) -> i32 {
    let console = console();
    // SAFETY: the caller's promise, and the console is set up.
    let (call, used, capacity) =
        unsafe { (Call::new(stream, format, arguments), &(*console).used, (*console).capacity) };
    let records = console.wrapping_add(1).cast::<u8>();
    let mut size = Size(1);
    let has_counts = call.record(&mut size);
    let converses = wants_count != 0 || has_counts || size.0 * 8 > capacity;
    let bytes = if converses { capacity + 8 } else { size.0 * 8 };
    let mut printed = 0;
    loop {
        let offset = used.fetch_add(bytes, Acquire);
        let fits = offset + bytes <= capacity;
        if fits {
            let start = records.wrapping_add(offset as usize).cast::<u64>();
            call.record(&mut Room { next: start.wrapping_add(1), words: size.0 - 1 });
            primitives::fence_host();
            // SAFETY: the word begins this thread's room, and the host reads it atomically.
            unsafe { AtomicU64::from_ptr(start) }.store(bytes, Release);
        }
        // The host cannot empty the console before the other lanes have finished their records.
        primitives::rejoin();
        let is_owner = !fits && offset <= capacity;
        if is_owner {
            let mailbox = records.wrapping_add(capacity as usize).cast();
            let mut line = Line { mailbox, words: 0 };
            line.ask(ASK_EMPTY, offset);
            if converses {
                call.record(&mut line);
                printed = line.ask(ASK_PRINT, line.words as u64) as i32;
                call.store_counts(|index| line.ask(ASK_COUNT, index));
            }
            used.swap(0, Release);
        }
        primitives::rejoin();
        if fits || (is_owner && converses) {
            return printed;
        }
        while used.load(Relaxed) > capacity {
            primitives::pause();
        }
    }
}

/// Counts a record's words.
struct Size(u64);

impl Sink for Size {
    fn word(&mut self, _: u64) {
        self.0 += 1;
    }
}

/// What is left of a record's place in the console. Another thread may have lengthened a text
/// since it was measured.
struct Room {
    next: *mut u64,
    words: u64,
}

impl Sink for Room {
    fn word(&mut self, word: u64) {
        if self.words > 0 {
            // SAFETY: the room was reserved for this record.
            unsafe { self.next.write(word) };
            self.next = self.next.wrapping_add(1);
            self.words -= 1;
        }
    }
}

/// The mailbox, while this thread owns the console.
struct Line {
    mailbox: *mut Mailbox,
    /// Written, and not yet sent.
    words: usize,
}

impl Line {
    #[inline(never)]
    fn ask(&self, request: u64, operand: u64) -> u64 {
        // SAFETY: the mailbox is this thread's, and the host's only while it holds a request. A
        // volatile read is the kind that no cache of a GPU may answer.
        unsafe {
            let (state, value) = (&(*self.mailbox).request, &raw mut (*self.mailbox).value);
            value.write(operand);
            primitives::fence_host();
            state.store(request, Release);
            primitives::fence_host();
            while state.as_ptr().read_volatile() != 0 {
                primitives::pause();
            }
            state.load(Acquire);
            primitives::fence_host();
            value.read_volatile()
        }
    }
}

impl Sink for Line {
    fn word(&mut self, word: u64) {
        if self.words == MAILBOX_WORDS {
            self.ask(ASK_TAKE, MAILBOX_WORDS as u64);
            self.words = 0;
        }
        // SAFETY: the mailbox is this thread's, and has room for the word.
        unsafe { (&raw mut (*self.mailbox).words).cast::<u64>().add(self.words).write(word) };
        self.words += 1;
    }
}

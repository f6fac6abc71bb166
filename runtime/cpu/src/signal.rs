//! A word that threads wait on. They spin at first, since the next launch or the last arrival at a
//! barrier is usually nearer than a wake-up from sleep would be.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, SeqCst};
use std::time::{Duration, Instant};
use std::{hint, ptr, thread};

use crate::crew;

const SPIN_TIME: Duration = Duration::from_micros(500);

#[derive(Default)]
pub struct Signal {
    pub word: AtomicU32,
    sleepers: AtomicU32,
}

impl Signal {
    /// Returns once the word's value satisfies `is_ready`.
    pub fn wait_until(&self, is_ready: impl Fn(u32) -> bool) {
        if !crew::is_crowded() && spin_until(|| is_ready(self.word.load(Acquire))) {
            return;
        }
        self.sleepers.fetch_add(1, SeqCst);
        while let value = self.word.load(SeqCst)
            && !is_ready(value)
        {
            futex(&self.word, libc::FUTEX_WAIT, value, None);
        }
        self.sleepers.fetch_sub(1, SeqCst);
    }

    /// Follows a sequentially consistent change to the word.
    pub fn wake(&self) {
        if self.sleepers.load(SeqCst) > 0 {
            futex(&self.word, libc::FUTEX_WAKE, i32::MAX as u32, None);
        }
    }
}

/// Waits briefly for a change to a word whose writer wakes nobody.
pub fn pause_while(word: &AtomicU32, value: u32) {
    if !spin_until(|| word.load(Acquire) != value) {
        futex(word, libc::FUTEX_WAIT, value, Some(&libc::timespec { tv_sec: 0, tv_nsec: 50_000 }));
    }
}

/// Gives up after a while, and soon when other threads need the core.
fn spin_until(is_ready: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..if crew::is_crowded() { 1 } else { 64 } {
            if is_ready() {
                return true;
            }
            hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() > SPIN_TIME {
            return false;
        }
        thread::yield_now();
    }
}

fn futex(word: &AtomicU32, operation: i32, value: u32, timeout: Option<&libc::timespec>) {
    let timeout = timeout.map_or(ptr::null(), ptr::from_ref);
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the word and the timeout are live. Callers look at the word again whatever happens.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, timeout) };
}

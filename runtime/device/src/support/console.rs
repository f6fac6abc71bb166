//! The buffer that kernels print into, and that the host empties whenever one of them ends.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use abi::support::{self, FAILURE_WRITTEN, STANDARD_ERROR};
use parking_lot::Mutex;

use super::format;
use crate::{Address, Device, Result, settings};

const PRINT_BYTES: u64 = 8 << 20;
const HEADER_BYTES: u64 = size_of::<support::Console>() as u64;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
}

pub struct Console {
    device: Arc<dyn Device>,
    address: Address,
    capacity: u64,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    running: usize,
    printed_bytes: u64,
}

/// Keeps the buffer from being reused while a kernel may write to it.
pub struct Session(Arc<Console>);

impl Console {
    pub fn new(device: Arc<dyn Device>) -> Result<Console> {
        let wanted = settings::number("FERRY_PRINT_BYTES", 1024..=1 << 32)?.unwrap_or(PRINT_BYTES);
        let capacity = wanted.next_multiple_of(8);
        let address = device.allocate_shared(HEADER_BYTES + capacity)?;
        // SAFETY: the host reaches the new memory at this address, and zeros make a valid header.
        unsafe {
            (address as *mut u8).write_bytes(0, (HEADER_BYTES + capacity) as usize);
            (*(address as *mut support::Console)).capacity = capacity;
        }
        Ok(Console { device, address, capacity, progress: Mutex::default() })
    }

    pub fn address(&self) -> Address {
        self.address
    }

    pub fn open(self: Arc<Console>) -> Session {
        self.progress.lock().running += 1;
        Session(self)
    }

    fn header(&self) -> *mut support::Console {
        self.address as *mut support::Console
    }

    /// The record at this offset, without its size, if it is complete. Since kernels can write
    /// anywhere, the size is checked.
    fn record(&self, offset: u64) -> Option<&[u8]> {
        let room = (self.capacity - offset).checked_sub(8)?;
        let start = (self.address + HEADER_BYTES + offset) as *mut u64;
        // SAFETY: the word is aligned and in the buffer, and kernels store to it atomically.
        let bytes = unsafe { AtomicU64::from_ptr(start) }.load(Acquire).checked_sub(8)?;
        // SAFETY: the record is in the buffer, and its kernel wrote its size last.
        (bytes <= room && bytes % 8 == 0)
            .then(|| unsafe { std::slice::from_raw_parts(start.add(1).cast(), bytes as usize) })
    }

    /// Stops at a record that a running kernel is still writing: that kernel's end prints the rest.
    fn print(&self, progress: &mut Progress) {
        while let Some(record) = self.record(progress.printed_bytes) {
            progress.printed_bytes += 8 + record.len() as u64;
            if let Some((stream, text)) = format::render(record) {
                // SAFETY: these are the C library's own streams. Using them keeps the kernel's
                // output in order with the program's.
                unsafe {
                    let file = if stream == STANDARD_ERROR { stderr } else { stdout };
                    libc::fwrite(text.as_ptr().cast(), 1, text.len(), file);
                }
            }
        }
    }

    /// No kernel may be running.
    fn reset(&self, progress: &mut Progress) {
        progress.printed_bytes = 0;
        // SAFETY: the buffer is this console's, and nothing else is using it.
        let lost = unsafe {
            let used = (*self.header()).used.swap(0, Relaxed).min(self.capacity);
            self.header().add(1).cast::<u8>().write_bytes(0, used as usize);
            (*self.header()).lost.swap(0, Relaxed)
        };
        if lost > 0 {
            eprintln!(
                "warning: the output of {lost} calls in device code was lost: \
                 set FERRY_PRINT_BYTES to more than {}",
                self.capacity
            );
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        // SAFETY: it came from `allocate_shared`, and no session is left. A device that fails here
        // has failed before, and that was reported.
        let _ = unsafe { self.device.free_shared(self.address) };
    }
}

impl Session {
    pub fn failure(&self) -> Option<String> {
        let header = self.0.header();
        // SAFETY: the header is the console's, and nothing writes a failure that is complete.
        let failure = unsafe {
            ((*header).failure_state.load(Acquire) == FAILURE_WRITTEN).then(|| (*header).failure)
        }?;
        let message = String::from_utf8_lossy(failure.message.get(..failure.length as usize)?);
        Some(format!("{message} (team {}, thread {})", failure.team, failure.thread))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let mut progress = self.0.progress.lock();
        self.0.print(&mut progress);
        progress.running -= 1;
        if progress.running == 0 {
            self.0.reset(&mut progress);
        }
    }
}

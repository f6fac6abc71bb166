//! Device memory that is really the host's: its blocks, and copies at the speed of all the cores.

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use device::pool::{Heap, LARGE_PAGE};
use device::{Address, Error, Result, Transfer};
use parking_lot::Mutex;

use crate::workers::{self, Helping};

/// A core's share of a copy at a time. Less would cost more to hand over than to copy.
const PIECE: u64 = 1 << 20;

/// Large blocks start at different multiples of this within their first page. In huge pages, arrays
/// that lie whole megabytes apart look alike to the processor's caches and store buffer, which
/// slows a stencil up to eightfold. The odd 256 bytes part them within small pages too.
const STAGGER: u64 = 4096 + 256;
const STAGGERS: u64 = 64;

/// The C library would leave a gap beside each block of the least size, to align the next. So those are
/// cut from slabs, which are kept.
const LEAST_BYTES: u64 = 256;
const SLAB_BYTES: u64 = 64 << 10;
static SPARE_LEAST: Mutex<Vec<Address>> = Mutex::new(Vec::new());

pub struct HostHeap {
    free_bytes: AtomicU64,
    large_blocks_made: AtomicU64,
}

impl HostHeap {
    pub fn new(capacity: u64) -> HostHeap {
        HostHeap { free_bytes: AtomicU64::new(capacity), large_blocks_made: AtomicU64::new(0) }
    }
}

fn layout(bytes: u64) -> Result<Layout> {
    let (size, alignment) = match bytes {
        ..LARGE_PAGE => (bytes, 256),
        _ => (bytes.saturating_add(STAGGER * STAGGERS), LARGE_PAGE),
    };
    Layout::from_size_align(size as usize, alignment as usize).map_err(|_| Error::OutOfMemory)
}

/// Null if there is no memory.
fn least_block() -> *mut u8 {
    let mut spare = SPARE_LEAST.lock();
    if spare.is_empty() {
        // SAFETY: the size is not 0.
        let slab =
            layout(SLAB_BYTES).map_or(0, |layout| unsafe { alloc::alloc(layout) } as Address);
        let blocks = (0..SLAB_BYTES / LEAST_BYTES).rev().map(|index| slab + index * LEAST_BYTES);
        spare.extend(blocks.filter(|_| slab != 0));
    }
    spare.pop().unwrap_or(0) as *mut u8
}

impl Heap for HostHeap {
    fn reserve(&self, bytes: u64) -> Result<Address> {
        let layout = layout(bytes)?;
        let claim = self.free_bytes.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes));
        claim.map_err(|_| Error::OutOfMemory)?;
        let block = match bytes {
            LEAST_BYTES => least_block(),
            // SAFETY: the size is not 0.
            _ => unsafe { alloc::alloc(layout) },
        };
        if block.is_null() {
            self.free_bytes.fetch_add(bytes, Relaxed);
            return Err(Error::OutOfMemory);
        }
        if bytes < LARGE_PAGE {
            return Ok(block as Address);
        }
        // Huge pages spare kernels most of their TLB misses. A refusal costs only speed.
        // SAFETY: the range is the new block, and the advice leaves its contents alone.
        unsafe { libc::madvise(block.cast(), layout.size(), libc::MADV_HUGEPAGE) };
        Ok(block as Address + self.large_blocks_made.fetch_add(1, Relaxed) % STAGGERS * STAGGER)
    }

    unsafe fn release(&self, address: Address, bytes: u64) -> Result<()> {
        let layout = layout(bytes)?;
        let start = address - address % layout.align() as u64;
        if bytes == LEAST_BYTES {
            SPARE_LEAST.lock().push(address);
        } else {
            // SAFETY: `reserve` made the block with this layout, and staggered it by less than the
            // alignment.
            unsafe { alloc::dealloc(start as *mut u8, layout) };
        }
        self.free_bytes.fetch_add(bytes, Relaxed);
        Ok(())
    }
}

pub fn installed_bytes() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let [pages, size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|n| unsafe { libc::sysconf(n) });
    pages.max(0) as u64 * size as u64
}

/// Fills the start of a block with bytes that are huge as numbers and wild as pointers. The rest
/// of a very large block is left alone, since the program may never touch it.
///
/// # Safety
/// The range is writable.
pub unsafe fn soil(address: Address, bytes: u64) {
    // SAFETY: the caller vouches for the range.
    unsafe { ptr::write_bytes(address as *mut u8, 0x7b, bytes.min(64 << 20) as usize) };
}

/// Large copies spread over the cores in the order that teams do, so that each page is first
/// touched near the core that will use it.
///
/// # Safety
/// Both ranges are valid.
pub unsafe fn copy(transfer: Transfer) {
    if transfer.is_empty() {
        return;
    }
    let copy_run = |destination: u64, source: u64, bytes: u64| {
        // SAFETY: each run lies in a row of the transfer.
        unsafe { ptr::copy(source as *const u8, destination as *mut u8, bytes as usize) }
    };
    let pieces = transfer.row_bytes.div_ceil(PIECE) as u32;
    for Transfer { destination, source, row_bytes, .. } in transfer.each_row() {
        if pieces < 4 || destination.abs_diff(source) < row_bytes {
            copy_run(destination, source, row_bytes);
            continue;
        }
        workers::share(pieces, workers::cores(), Helping::Always, &|claims| {
            for offset in claims.map(|piece| u64::from(piece) * PIECE) {
                copy_run(destination + offset, source + offset, PIECE.min(row_bytes - offset));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn large_blocks_do_not_lie_whole_megabytes_apart() {
        let heap = HostHeap::new(STAGGERS * LARGE_PAGE);
        let blocks: Vec<_> = (0..STAGGERS).map(|_| heap.reserve(LARGE_PAGE).unwrap()).collect();
        let offsets: BTreeSet<_> = blocks.iter().map(|block| block % (1 << 20)).collect();
        assert_eq!(offsets.len(), blocks.len());
        for block in blocks {
            assert_eq!(block % 256, 0);
            // SAFETY: the block is live and of this size, and its last byte is its own.
            unsafe {
                soil(block + LARGE_PAGE - 1, 1);
                heap.release(block, LARGE_PAGE).unwrap();
            }
        }
        assert_eq!(heap.free_bytes.into_inner(), STAGGERS * LARGE_PAGE);
    }
}

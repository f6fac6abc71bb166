//! The device's heap. It takes no lock, since a lane that waited for one could stall its own warp.
//!
//! Sizes are rounded up to classes, four to each doubling. A freed block joins its class's list,
//! and a new one comes from that list or from the untouched end of the heap. Blocks never merge.

use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};

use crate::primitives;

/// The alignment of blocks, the size of their headers, and the unit of sizes and positions.
const UNIT: u64 = 16;
/// Enough for any number of units that fits 32 bits.
const CLASSES: usize = 128;

#[repr(C)]
struct Heap {
    start: AtomicU64,
    bytes: AtomicU64,
    used_units: AtomicU64,
    /// The low half is the first free block's position, or 0. The high half counts changes, so that
    /// a block which left the list and came back does not pass for an unchanged list.
    lists: [AtomicU64; CLASSES],
}

#[unsafe(export_name = "__ferry_heap")]
static HEAP: Heap = Heap {
    start: AtomicU64::new(0),
    bytes: AtomicU64::new(0),
    used_units: AtomicU64::new(0),
    lists: [const { AtomicU64::new(0) }; CLASSES],
};

/// A block's position counts the units from the heap's start to the end of this.
#[repr(C)]
struct Header {
    class: AtomicU32,
    /// While the block is free.
    next: AtomicU32,
    /// In an allocation with a large alignment, the bytes back to the true block. Otherwise 0.
    padding: AtomicU64,
}

unsafe extern "C" {
    #[link_name = "malloc"]
    safe fn host_malloc(bytes: u64) -> *mut u8;
    #[link_name = "free"]
    fn host_free(block: *mut u8);
}

fn class_of(units: u64) -> usize {
    let shift = 61 - ((units - 1) | 4).leading_zeros();
    (4 * shift as u64 + ((units - 1) >> shift)) as usize
}

fn units_of(class: usize) -> u64 {
    let class = class as u64;
    if class < 8 { class + 1 } else { (class % 4 + 5) << (class / 4 - 1) }
}

fn block_at(position: u32) -> *mut u8 {
    (HEAP.start.load(Relaxed) + position as u64 * UNIT) as *mut u8
}

/// The block must be in the heap.
unsafe fn header_of(block: *mut u8) -> &'static Header {
    // SAFETY: the caller's promise, and the heap lasts as long as the image.
    unsafe { &*block.cast::<Header>().sub(1) }
}

fn changed(list: u64, first: u32) -> u64 {
    ((list >> 32) + 1) << 32 | first as u64
}

fn reuse(class: usize) -> *mut u8 {
    let mut list = HEAP.lists[class].load(Acquire);
    while list as u32 != 0 {
        let block = block_at(list as u32);
        // SAFETY: a header stays one for good. If another thread has taken it, the exchange fails.
        let next = unsafe { header_of(block) }.next.load(Relaxed);
        match HEAP.lists[class].compare_exchange(list, changed(list, next), Acquire, Acquire) {
            Ok(_) => return block,
            Err(now) => list = now,
        }
    }
    null_mut()
}

fn carve(class: usize) -> *mut u8 {
    let (units, total) = (units_of(class), HEAP.bytes.load(Relaxed) / UNIT);
    // Looking first keeps one request that is too large from spoiling the heap for the rest.
    if HEAP.used_units.load(Relaxed) + units > total {
        return null_mut();
    }
    let first = HEAP.used_units.fetch_add(units, Relaxed);
    if first + units > total {
        return null_mut();
    }
    let block = block_at(first as u32 + 1);
    // SAFETY: the block is new, and inside the heap.
    let header = unsafe { header_of(block) };
    header.class.store(class as u32, Relaxed);
    header.padding.store(0, Relaxed);
    block
}

/// The block that holds an allocation, and the bytes of it that the allocation may use.
unsafe fn extent(allocation: *mut u8) -> (*mut u8, u64) {
    // SAFETY: the caller passes a live allocation, which has a header, as its block does.
    unsafe {
        let padding = header_of(allocation).padding.load(Relaxed);
        let block = allocation.sub(padding as usize);
        let units = units_of(header_of(block).class.load(Relaxed) as usize);
        (block, (units - 1) * UNIT - padding)
    }
}

library! {
    #[inline(never)]
    fn malloc(bytes: u64) -> *mut u8 {
        if bytes >= HEAP.bytes.load(Relaxed) {
            return null_mut();
        }
        let mut class = class_of(bytes.div_ceil(UNIT) + 1);
        let mut block = reuse(class);
        if block.is_null() {
            block = carve(class);
        }
        while block.is_null() && class + 1 < CLASSES {
            class += 1;
            block = reuse(class);
        }
        if !block.is_null() {
            primitives::note_new_block(block, bytes);
        }
        block
    }

    #[inline(never)]
    unsafe fn free(allocation: *mut u8) {
        if allocation.is_null() {
            return;
        }
        let (block, _) = extent(allocation);
        let header = header_of(block);
        let position = ((block as u64 - HEAP.start.load(Relaxed)) / UNIT) as u32;
        let list = &HEAP.lists[header.class.load(Relaxed) as usize % CLASSES];
        let mut seen = list.load(Relaxed);
        loop {
            header.next.store(seen as u32, Relaxed);
            match list.compare_exchange(seen, changed(seen, position), Release, Relaxed) {
                Ok(_) => return,
                Err(now) => seen = now,
            }
        }
    }

    unsafe fn calloc(count: u64, each: u64) -> *mut u8 {
        let bytes = count.saturating_mul(each);
        let block = malloc(bytes);
        if !block.is_null() {
            block.write_bytes(0, bytes as usize);
        }
        block
    }

    unsafe fn realloc(old: *mut u8, bytes: u64) -> *mut u8 {
        if old.is_null() {
            return malloc(bytes);
        }
        let (_, room) = extent(old);
        if bytes <= room {
            primitives::note_new_block(old, bytes);
            return old;
        }
        let new = malloc(bytes);
        if !new.is_null() {
            new.copy_from_nonoverlapping(old, room as usize);
            primitives::note_filled(new, room);
            free(old);
        }
        new
    }

    unsafe fn aligned_alloc(alignment: u64, bytes: u64) -> *mut u8 {
        if !alignment.is_power_of_two() {
            return null_mut();
        }
        let block = malloc(bytes.saturating_add(alignment.saturating_sub(UNIT)));
        let padding = (block as u64).wrapping_neg() & (alignment - 1);
        if padding != 0 {
            header_of(block.add(padding as usize)).padding.store(padding, Relaxed);
        }
        block.add(padding as usize)
    }
}

/// Aligned to 16, or null if there is no room.
#[unsafe(no_mangle)]
pub extern "C" fn __ferry_heap_allocate(bytes: u64) -> *mut u8 {
    if primitives::is_cpu() { host_malloc(bytes) } else { malloc(bytes) }
}

/// The block must be null, or a live one of `__ferry_heap_allocate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ferry_heap_free(block: *mut u8) {
    // SAFETY: the block goes back to the allocator that it came from.
    unsafe { if primitives::is_cpu() { host_free(block) } else { free(block) } }
}

const _: () = assert!(size_of::<Header>() as u64 == UNIT);

//! `malloc` and its kin. Blocks come from a small heap that is always there, and once that is half
//! full from a large one, which the host takes back for data when it is empty.

use core::ptr::null_mut;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::admission::Ticket;
use super::support::{GRAIN, Heap};
use crate::primitives;

#[unsafe(export_name = "__ferry_heap")]
static MAIN: Heap = absent();
#[unsafe(export_name = "__ferry_spare_heap")]
static SPARE: Heap = absent();

const fn absent() -> Heap {
    let [start, bytes, live_grains, asked_grains] = [const { AtomicU64::new(0) }; 4];
    Heap { start, bytes, live_grains, asked_grains }
}

/// It lies just before each allocation, and describes the block that holds that.
#[repr(C)]
#[derive(Clone, Copy)]
struct Header {
    start: u64,
    grains: u32,
    ticket: Ticket,
}

/// Also the least alignment.
const HEADER_BYTES: u64 = size_of::<Header>() as u64;

unsafe extern "C" {
    #[link_name = "malloc"]
    safe fn host_malloc(bytes: u64) -> *mut u8;
    #[link_name = "free"]
    fn host_free(block: *mut u8);
}

fn header_of(allocation: *mut u8) -> *mut Header {
    allocation.cast::<Header>().wrapping_sub(1)
}

fn grains_for(bytes: u64, alignment: u64) -> u64 {
    bytes.saturating_add(alignment).div_ceil(GRAIN)
}

/// `alignment` is a power of two, and at least a header's size.
#[inline(never)]
fn allocate(bytes: u64, alignment: u64, ticket: Ticket) -> *mut u8 {
    let grains = grains_for(bytes, alignment);
    let prefers_main = MAIN.live_grains.load(Relaxed) + grains <= MAIN.grains() / 2;
    let (first, second) = if prefers_main { (&MAIN, &SPARE) } else { (&SPARE, &MAIN) };
    // Tickets share out the larger heap, and only that keeps a half for the team with the pass.
    let anywhere = matches!(ticket, Ticket::None);
    let mut start = first.take(grains, anywhere || first.grains() < second.grains());
    if start == 0 {
        start = second.take(grains, anywhere || second.grains() < first.grains());
    }
    if start == 0 {
        return null_mut();
    }
    let allocation = ((start + alignment) & !(alignment - 1)) as *mut u8;
    // SAFETY: the block is this thread's, and has room for a header before the allocation.
    unsafe { header_of(allocation).write(Header { start, grains: grains as u32, ticket }) };
    primitives::note_new_block(allocation, bytes);
    allocation
}

library! {
    fn malloc(bytes: u64) -> *mut u8 {
        allocate(bytes, HEADER_BYTES, Ticket::None)
    }

    #[inline(never)]
    unsafe fn free(allocation: *mut u8) {
        if allocation.is_null() {
            return;
        }
        let Header { start, grains, ticket } = header_of(allocation).read();
        let heap = if MAIN.holds(start) { &MAIN } else { &SPARE };
        heap.give_back(start, grains as u64);
        ticket.give_back(grains as u64);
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
        let Header { start, grains, .. } = header_of(old).read();
        let room = start + grains as u64 * GRAIN - old as u64;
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

    fn aligned_alloc(alignment: u64, bytes: u64) -> *mut u8 {
        if !alignment.is_power_of_two() {
            return null_mut();
        }
        allocate(bytes, alignment.max(HEADER_BYTES), Ticket::None)
    }
}

/// Aligned to 16, or null if there is no room.
#[unsafe(no_mangle)]
pub extern "C" fn __ferry_heap_allocate(bytes: u64) -> *mut u8 {
    if primitives::is_cpu() { host_malloc(bytes) } else { malloc(bytes) }
}

/// The same for a variable that ends before its kernel does. It may wait for others to end.
#[unsafe(no_mangle)]
pub extern "C" fn __ferry_heap_allocate_variable(bytes: u64) -> *mut u8 {
    if primitives::is_cpu() {
        return host_malloc(bytes);
    }
    let ticket = Ticket::obtain(grains_for(bytes, HEADER_BYTES), MAIN.grains().max(SPARE.grains()));
    allocate(bytes, HEADER_BYTES, ticket)
}

/// The block must be null, or a live one of those two.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ferry_heap_free(block: *mut u8) {
    // SAFETY: the block goes back to the allocator that it came from.
    unsafe { if primitives::is_cpu() { host_free(block) } else { free(block) } }
}

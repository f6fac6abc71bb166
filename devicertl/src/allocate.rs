//! OpenMP's allocators, which all draw on the device's heap. A block has its true start and its
//! size in the 16 bytes before it.

use core::ptr::null_mut;

use crate::{context, primitives};

unsafe extern "C" {
    safe fn __ferry_heap_allocate(bytes: u64) -> *mut u8;
    safe fn __ferry_heap_allocate_variable(bytes: u64) -> *mut u8;
    fn __ferry_heap_free(block: *mut u8);
    fn __ferry_fail(message: *const core::ffi::c_char) -> !;
}

const DEFAULT_ALLOCATOR: u64 = 1;

/// Marks the handle of an allocator that the program made. The other bits are its alignment.
const MADE: u64 = 1 << 62;

/// `omp_alloctrait_t`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Trait {
    key: u32,
    value: u64,
}

const ALIGNMENT_KEY: u32 = 2;
const POOL_SIZE_KEY: u32 = 4;
const DEFAULT_VALUE: u64 = u64::MAX;

/// Returns `omp_null_allocator` for a pool, which a device does not keep.
///
/// # Safety
/// `traits` must point at `count` traits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_init_allocator(_space: u64, count: i32, traits: *const Trait) -> u64 {
    let (mut align, mut position) = (1, 0);
    while position < count {
        // SAFETY: the caller's promise.
        let Trait { key, value } = unsafe { traits.add(position as usize).read() };
        match key {
            _ if value == DEFAULT_VALUE => {}
            ALIGNMENT_KEY if value.is_power_of_two() && value < MADE => align = value,
            ALIGNMENT_KEY | POOL_SIZE_KEY => return 0,
            _ => {}
        }
        position += 1;
    }
    MADE | align
}

/// A handle owns nothing.
#[unsafe(no_mangle)]
pub extern "C" fn omp_destroy_allocator(_allocator: u64) {}

#[repr(C)]
#[derive(Clone, Copy)]
struct Header {
    start: *mut u8,
    bytes: u64,
}

fn header_of(block: *mut u8) -> *mut Header {
    block.cast::<Header>().wrapping_sub(1)
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_aligned_alloc(align: u64, bytes: u64, allocator: u64) -> *mut u8 {
    let allocator = if allocator == 0 { omp_get_default_allocator() } else { allocator };
    let align = if allocator & MADE == 0 { align } else { align.max(allocator - MADE) };
    aligned(align, bytes, |total| __ferry_heap_allocate(total))
}

fn aligned(align: u64, bytes: u64, allocate: impl FnOnce(u64) -> *mut u8) -> *mut u8 {
    // The heap aligns to 16, so this leaves room for the header and for any padding.
    let align = align.max(size_of::<Header>() as u64);
    let start = match bytes.checked_add(align) {
        Some(total) if bytes > 0 => allocate(total),
        _ => null_mut(),
    };
    if start.is_null() {
        return start;
    }
    let block = start.wrapping_add((align - (start.addr() as u64 & (align - 1))) as usize);
    // SAFETY: the block starts at least a header past the start of what was allocated.
    unsafe { header_of(block).write(Header { start, bytes }) };
    block
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_alloc(bytes: u64, allocator: u64) -> *mut u8 {
    omp_aligned_alloc(1, bytes, allocator)
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_aligned_calloc(align: u64, count: u64, each: u64, allocator: u64) -> *mut u8 {
    let bytes = count.saturating_mul(each);
    let block = omp_aligned_alloc(align, bytes, allocator);
    if !block.is_null() {
        // SAFETY: the block is new, and this long.
        unsafe { block.write_bytes(0, bytes as usize) };
    }
    block
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_calloc(count: u64, each: u64, allocator: u64) -> *mut u8 {
    omp_aligned_calloc(1, count, each, allocator)
}

/// # Safety
/// `old` must be null or a live block of these routines.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_realloc(old: *mut u8, bytes: u64, allocator: u64, _: u64) -> *mut u8 {
    let new = omp_alloc(bytes, allocator);
    if old.is_null() || (new.is_null() && bytes > 0) {
        return new;
    }
    // SAFETY: both blocks are live, and neither is shorter than the copy.
    unsafe {
        let kept = bytes.min(header_of(old).read().bytes);
        new.copy_from_nonoverlapping(old, kept as usize);
        primitives::note_filled(new, kept);
        omp_free(old, allocator);
    }
    new
}

/// # Safety
/// `block` must be null or a live block of these routines.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_free(block: *mut u8, _allocator: u64) {
    if !block.is_null() {
        // SAFETY: the caller's promise.
        unsafe { __ferry_heap_free(header_of(block).read().start) };
    }
}

/// Storage that generated code cannot do without. `omp_free` frees it.
#[unsafe(export_name = "__ferry_allocate")]
pub extern "C" fn allocate_or_stop(bytes: u64, align: u64) -> *mut u8 {
    let block = aligned(align, bytes.max(1), |total| __ferry_heap_allocate_variable(total));
    if block.is_null() {
        let message =
            c"the device's heap has no room for the arrays of one team (FERRY_HEAP_BYTES)";
        // SAFETY: the message ends in a NUL.
        unsafe { __ferry_fail(message.as_ptr()) };
    }
    block
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_set_default_allocator(allocator: u64) {
    context::update(|context| context.allocator = allocator);
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_default_allocator() -> u64 {
    context::get().allocator.max(DEFAULT_ALLOCATOR)
}

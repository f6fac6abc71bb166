//! The arrays of one call that are not on its stack: see `irbuilder/backend/src/device/frames.rs`.
//!
//! Short ones take up a room that the function has on its stack. The first that does not fit there,
//! and all after it, are on the heap, where each begins with the address of the one before.

use crate::allocate::{allocate_or_stop, omp_free};

const ROOM_ALIGNMENT: u64 = 16;

/// It starts as zeros.
#[repr(C)]
pub struct Frame {
    room_used: u64,
    last_block: *mut u8,
}

#[unsafe(no_mangle)]
pub extern "C" fn __ferry_frame_take(
    frame: &mut Frame,
    room: *mut u8,
    room_bytes: u64,
    bytes: u64,
    align: u64,
) -> *mut u8 {
    let used = frame.room_used;
    if frame.last_block.is_null() && align <= ROOM_ALIGNMENT && bytes <= room_bytes - used {
        frame.room_used = used + bytes.next_multiple_of(ROOM_ALIGNMENT);
        return room.wrapping_add(used as usize);
    }
    let block = chain(frame.last_block, bytes, align.max(ROOM_ALIGNMENT));
    frame.last_block = block;
    block.wrapping_add(align.max(ROOM_ALIGNMENT) as usize)
}

#[inline(never)]
fn chain(earlier: *mut u8, bytes: u64, align: u64) -> *mut u8 {
    let block = allocate_or_stop(bytes.saturating_add(align), align);
    // SAFETY: the block is new and aligned, and the array starts `align` bytes into it.
    unsafe { block.cast::<*mut u8>().write(earlier) };
    block
}

/// What `__ferry_frame_release` goes back to: the last block, or else the bytes in use in the room.
#[unsafe(no_mangle)]
pub extern "C" fn __ferry_frame_mark(frame: &Frame) -> *mut u8 {
    if frame.last_block.is_null() { frame.room_used as *mut u8 } else { frame.last_block }
}

/// Ends the arrays that were taken since the mark, or all for a null one.
///
/// # Safety
/// Those arrays are not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ferry_frame_release(frame: &mut Frame, mark: *mut u8) {
    while !frame.last_block.is_null() && frame.last_block != mark {
        let block = frame.last_block;
        // SAFETY: `chain` made the block, and it is live.
        unsafe {
            frame.last_block = block.cast::<*mut u8>().read();
            omp_free(block, 0);
        }
    }
    if frame.last_block.is_null() {
        frame.room_used = mark.addr() as u64;
    }
}

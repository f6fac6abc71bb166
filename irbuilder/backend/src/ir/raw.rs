//! Reads what LLVM's C interface hands out as pointers.

use std::ffi::c_char;

use llvm_sys::core;
use llvm_sys::prelude::{LLVMMetadataRef, LLVMValueMetadataEntry};

/// # Safety
/// `length` bytes can be read at `start`, which may be null if there are none.
pub(super) unsafe fn text(start: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    // SAFETY: the caller vouches for the bytes.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into()
}

/// Each node with its kind.
///
/// # Safety
/// LLVM has just returned the list, with `count` entries. This frees it.
pub(super) unsafe fn take_metadata(
    list: *mut LLVMValueMetadataEntry,
    count: usize,
) -> Vec<(u32, LLVMMetadataRef)> {
    // SAFETY: each index is below the count, and the nodes belong to the context, not the list.
    unsafe {
        let entry = |index| {
            let kind = core::LLVMValueMetadataEntriesGetKind(list, index);
            (kind, core::LLVMValueMetadataEntriesGetMetadata(list, index))
        };
        let entries = (0..count as u32).map(entry).collect();
        core::LLVMDisposeValueMetadataEntries(list);
        entries
    }
}

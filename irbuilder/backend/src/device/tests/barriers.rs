//! Code that rustc's optimiser breaks. The build script compiles it as it does the device runtime.

#![no_std]

unsafe extern "C" {
    safe fn __ferry_thread_index() -> u32;
    safe fn __ferry_barrier(site: *const u8);
}

/// An optimiser that threads the two branches makes a barrier for each path.
#[unsafe(no_mangle)]
pub extern "C" fn lead_on_both_sides(before: &mut u32, after: &mut u32) {
    let leads = __ferry_thread_index() == 0;
    if leads {
        *before = 1;
    }
    __ferry_barrier(core::ptr::null());
    if leads {
        *after = 2;
    }
}

/// An optimiser that trusts `&mut` returns 7, though another thread may write in between.
#[unsafe(no_mangle)]
pub extern "C" fn load_after_barrier(shared: &mut u32) -> u32 {
    *shared = 7;
    __ferry_barrier(core::ptr::null());
    *shared
}

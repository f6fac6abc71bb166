//! The tasks of constructs with `nowait`.

use abi::launch::Ident;

use crate::libomp::{self, Entry, Task};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ferry_target_task_alloc(
    location: *const Ident,
    thread: i32,
    flags: i32,
    task_bytes: usize,
    shared_bytes: usize,
    entry: Entry,
) -> *mut Task {
    // SAFETY: the compiler passes what libomp asks for.
    unsafe { libomp::new_target_task(location, thread, flags, task_bytes, shared_bytes, entry) }
}

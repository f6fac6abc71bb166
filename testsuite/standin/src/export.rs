//! Turns a table of calls into a C interface.

use std::ffi::c_char;

use crate::fault::{Result, require};

/// Each row is a function's signature, and its work on the vendor's `DRIVER`. A row may trust the
/// pointers that it is given as far as the vendor's documents do.
macro_rules! export {
    ($($name:ident($($parameter:ident: $type:ty),* $(,)?) |$driver:pat_param| $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, reason = "some calls take only numbers")]
        unsafe extern "C" fn $name($($parameter: $type),*) -> u32 {
            let mut driver = DRIVER.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            // SAFETY: the caller follows the vendor's documents in what cannot be checked.
            driver.serve(stringify!($name), |$driver| unsafe { $body })
        }
    )*};
}

pub(crate) use export;

/// Stores a call's result.
///
/// # Safety
/// The place is null or writable.
pub unsafe fn put<T>(place: *mut T, value: T) -> Result {
    require(!place.is_null(), "a result has nowhere to go")?;
    // SAFETY: the caller vouches for the place.
    unsafe { place.write_unaligned(value) };
    Ok(())
}

/// Stores as much of the text as fits, and a NUL.
///
/// # Safety
/// The buffer has this capacity.
pub unsafe fn put_text(buffer: *mut c_char, capacity: usize, text: &str) -> Result {
    require(capacity > 0, "a buffer is empty")?;
    let length = text.len().min(capacity - 1);
    // SAFETY: the text and the NUL are within the capacity.
    unsafe {
        buffer.copy_from(text.as_ptr().cast(), length);
        put(buffer.add(length), 0)
    }
}

//! Turns a table of calls into a C interface.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

use crate::fault::{Result, require};

/// Each row is a function's names and signature, and its work on the vendor's `DRIVER`. A row may
/// trust the pointers that it is given as far as the vendor's documents do.
macro_rules! export {
    ($($($name:ident)|+ ($($signature:tt)*) => $body:expr;)*) => {$(
        $crate::export::export!(@names [$($name)+] ($($signature)*) $body);
    )*};
    (@names [$($name:ident)+] $signature:tt $body:expr) => {$(
        $crate::export::export!(@one $name $signature $body);
    )+};
    (@one $name:ident ($($parameter:ident: $type:ty),* $(,)?) $body:expr) => {
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, reason = "some calls take only numbers")]
        unsafe extern "C" fn $name($($parameter: $type),*) -> u32 {
            // SAFETY: the caller follows the vendor's documents in what cannot be checked.
            DRIVER.serve(stringify!($name), || unsafe { $body })
        }
    };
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

/// # Safety
/// The place is null or writable.
pub unsafe fn put_if_wanted<T>(place: *mut T, value: T) -> Result {
    // SAFETY: the contract is the same.
    if place.is_null() { Ok(()) } else { unsafe { put(place, value) } }
}

/// # Safety
/// The text is null or a C string, which outlives the result.
pub unsafe fn text<'a>(text: *const c_char) -> Result<Cow<'a, str>> {
    require(!text.is_null(), "a name is null")?;
    // SAFETY: the caller vouches for the string.
    Ok(unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

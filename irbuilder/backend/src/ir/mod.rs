//! Handles for rewriting LLVM IR. Inkwell builds IR well, but its typed values cannot stand for
//! whatever a pass meets, so the passes use these thin wrappers of the C interface.
//!
//! A handle is a plain pointer. As in LLVM itself, it must not be used once its value is erased or
//! its module is linked into another, and each method suits only the kinds of value that it names.

/// Calls LLVM's C interface.
macro_rules! llvm {
    ($($path:ident)::+ ($($argument:expr),* $(,)?)) => {
        // SAFETY: handles are live and of the kind that the function takes, as this module's
        // opening comment requires, and each pointer to Rust data outlives the call.
        unsafe { llvm_sys::$($path)::+($($argument),*) }
    };
}

mod builder;
mod global;
mod instruction;
mod module;
mod value;

use std::ffi::c_char;

pub(crate) use builder::Builder;
pub(crate) use instruction::{Block, Place};
pub(crate) use module::{Messages, ModuleExt, bytes_of, load, load_lazily, parse, parse_library};
pub(crate) use value::{Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

/// Copies bytes that LLVM owns.
fn bytes(start: *const c_char, length: usize) -> Vec<u8> {
    if length == 0 {
        return Vec::new();
    }
    // SAFETY: LLVM returned this pointer and length together, and nothing has changed since.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }.to_vec()
}

fn text(start: *const c_char, length: usize) -> String {
    String::from_utf8_lossy(&bytes(start, length)).into_owned()
}

/// Copies a C string that LLVM owns, which may be null.
fn c_text(start: *const c_char) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM returned a string that ends in a NUL.
    unsafe { std::ffi::CStr::from_ptr(start) }.to_string_lossy().into_owned()
}

/// The members of one of LLVM's linked lists.
fn list<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(next(item)))
}

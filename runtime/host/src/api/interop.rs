//! The `interop` construct. No foreign runtime is offered, so every object is `omp_interop_none`,
//! as the specification asks in that case, and only the dependences have an effect.

use std::ffi::{c_char, c_int, c_void};

use abi::launch::Ident;

use crate::libomp::{__kmpc_omp_wait_deps, Dependence};

/// `omp_irc_empty`.
const EMPTY: c_int = -1;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __tgt_interop_init(
    location: *const Ident,
    thread: i32,
    object: &mut *mut c_void,
    _kind: i32,
    device: i32,
    count: i32,
    dependences: *mut Dependence,
) {
    // SAFETY: the contract is the same.
    unsafe { __tgt_interop_destroy(location, thread, object, device, count, dependences) };
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __tgt_interop_use(
    location: *const Ident,
    thread: i32,
    _object: *mut *mut c_void,
    _device: i32,
    count: i32,
    dependences: *mut Dependence,
) {
    if count > 0 {
        // SAFETY: the compiler passes that many dependences.
        unsafe {
            __kmpc_omp_wait_deps(location, thread, count, dependences, 0, std::ptr::null_mut())
        };
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __tgt_interop_destroy(
    location: *const Ident,
    thread: i32,
    object: &mut *mut c_void,
    device: i32,
    count: i32,
    dependences: *mut Dependence,
) {
    // SAFETY: the contract is the same.
    unsafe { __tgt_interop_use(location, thread, object, device, count, dependences) };
    *object = std::ptr::null_mut();
}

fn report_empty<T>(code: Option<&mut c_int>, nothing: T) -> T {
    if let Some(code) = code {
        *code = EMPTY;
    }
    nothing
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_interop_int(_: *mut c_void, _: c_int, code: Option<&mut c_int>) -> isize {
    report_empty(code, 0)
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_interop_ptr(
    _: *mut c_void,
    _: c_int,
    code: Option<&mut c_int>,
) -> *mut c_void {
    report_empty(code, std::ptr::null_mut())
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_interop_str(
    _: *mut c_void,
    _: c_int,
    code: Option<&mut c_int>,
) -> *const c_char {
    report_empty(code, std::ptr::null())
}

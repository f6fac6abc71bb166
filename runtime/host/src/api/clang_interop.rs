//! `interop` in programs that Clang built. Every object is `omp_interop_none`, and only the
//! dependences have an effect.

use std::ffi::c_void;

use abi::launch::Ident;

use crate::libomp::{__kmpc_omp_wait_deps, Dependence};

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

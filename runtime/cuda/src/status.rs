//! Calls the driver and reads its answer. cust's `CUresult` is an enum that lacks the codes of
//! later drivers, so every call goes through a pointer that returns an integer instead.

use std::ffi::c_char;
use std::{mem, ptr};

use cust::sys::{self, CUresult};
use device::{Result, gpu};

pub const STUB_LIBRARY: u32 = CUresult::CUDA_ERROR_STUB_LIBRARY as u32;
pub const NO_DEVICE: u32 = CUresult::CUDA_ERROR_NO_DEVICE as u32;
pub const NOT_FOUND: u32 = CUresult::CUDA_ERROR_NOT_FOUND as u32;
pub const PTX_TOO_NEW: u32 = CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION as u32;

#[must_use]
pub struct Status {
    pub function: &'static str,
    pub code: u32,
}

impl Status {
    pub fn check(&self) -> Result<()> {
        if self.code == CUresult::CUDA_SUCCESS as u32 {
            return Ok(());
        }
        type Lookup<Code> = unsafe extern "C" fn(Code, *mut *const c_char) -> Code;
        let lookups: [Lookup<CUresult>; 2] = [sys::cuGetErrorName, sys::cuGetErrorString];
        let function = self.function.trim_end_matches("_v2");
        // SAFETY: the enum is an integer in C, and the driver gives null or a static string.
        unsafe {
            let [name, reason] = lookups.map(|lookup| {
                let mut text = ptr::null();
                mem::transmute::<Lookup<CUresult>, Lookup<u32>>(lookup)(self.code, &mut text);
                text
            });
            Err(gpu::failure(function, self.code, name, reason))
        }
    }
}

/// A function of cust's, whose parameters keep their types.
pub trait Binding {
    type Numeric;

    fn numeric(self) -> Self::Numeric;
}

macro_rules! bindings {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> Binding for unsafe extern "C" fn($first, $($rest),*) -> CUresult {
            type Numeric = unsafe extern "C" fn($first, $($rest),*) -> u32;

            fn numeric(self) -> Self::Numeric {
                // SAFETY: the function is C's, where the enum is a 32-bit integer.
                unsafe { mem::transmute::<Self, Self::Numeric>(self) }
            }
        }
        bindings!($($rest)*);
    };
}
bindings!(A B C D E F G H I J K);

macro_rules! inferred {
    ($_argument:expr) => {
        _
    };
}

/// Calls the driver, for a caller that tells its codes apart.
macro_rules! status {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        use $crate::status::{Binding, Status, inferred};
        let binding: unsafe extern "C" fn($(inferred!($argument)),*) -> _ = cust::sys::$function;
        Status { function: stringify!($function), code: binding.numeric()($($argument),*) }
    }};
}

macro_rules! call {
    ($($call:tt)*) => {
        $crate::status::status!($($call)*).check()
    };
}

pub(crate) use {call, inferred, status};

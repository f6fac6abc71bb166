//! Loads the CUDA device. It is a library of its own because it calls the driver directly, and a
//! program that did so would not start on a machine without one.

use std::error::Error as _;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::{Device, Error, Result};

/// What a plug-in returns from `ferry_plugin_version`, as a C string. Rust's own ABI crosses the
/// boundary, so the release's number is not enough: `build.rs` adds a fingerprint of what decides it.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("FERRY_FINGERPRINT"), "\0");

/// The type of a plug-in's `ferry_plugin_open`.
pub type Open = fn() -> Result<Vec<Box<dyn Device>>>;

/// The machine's NVIDIA GPUs: none if it has no driver.
pub fn open_cuda() -> Result<Vec<Box<dyn Device>>> {
    // SAFETY: the driver's initialisers ask nothing of the process.
    let Ok(driver) = (unsafe { Library::open(Some("libcuda.so.1"), RTLD_NOW | RTLD_GLOBAL) })
    else {
        return Ok(Vec::new());
    };
    // Devices last as long as the process, and so must their code.
    driver.into_raw();
    let runtime = object_holding(open_cuda as *const c_void as usize).unwrap_or_default();
    let path = runtime.with_file_name("libferry_cuda.so");
    let failed = |error| loader_error("the CUDA device", &error);
    // SAFETY: the plug-in is Ferry's own, and its version vouches for the type of `open`.
    unsafe {
        let plugin = Library::open(Some(&path), RTLD_NOW).map_err(failed)?;
        let version: extern "C" fn() -> *const c_char =
            *plugin.get(c"ferry_plugin_version").map_err(failed)?;
        let (found, wanted) =
            (CStr::from_ptr(version()).to_string_lossy(), VERSION.trim_end_matches('\0'));
        if found != wanted {
            return Err(Error::Failed(format!(
                "{} is from the build {found} of Ferry, but {} is from {wanted}; \
                 copy both from one toolchain",
                path.display(),
                runtime.display()
            )));
        }
        let open: Open = *plugin.get(c"ferry_plugin_open").map_err(failed)?;
        plugin.into_raw();
        open()
    }
}

/// The path of the executable or library that an address lies in.
pub fn object_holding(address: usize) -> Option<PathBuf> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` takes any address, and fills `info` when it succeeds.
    unsafe {
        (libc::dladdr(address as *const c_void, info.as_mut_ptr()) != 0).then(|| {
            OsStr::from_bytes(CStr::from_ptr(info.assume_init().dli_fname).to_bytes()).into()
        })
    }
}

/// An error with the dynamic loader's own reason.
pub fn loader_error(what: &str, error: &libloading::Error) -> Error {
    let reason = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    Error::Failed(format!("cannot load {what}: {reason}"))
}

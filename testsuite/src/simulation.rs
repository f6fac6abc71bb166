//! Puts a program on the stand-in drivers, whose kernels run on the simulator.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::{nvidia_folder, target_folder};

/// The names under which programs look for the vendors' drivers.
pub const DRIVER_NAMES: [&str; 2] = ["libcuda.so.1", "libamdhip64.so.7"];

/// How each line starts in which a stand-in reports a broken rule or a kernel's fault.
pub const COMPLAINT: &str = "stand-in: ";

/// Where `xtask` leaves the stand-in drivers.
pub fn folder() -> PathBuf {
    target_folder().join("standin")
}

/// The stand-in has `ptxas` compile each module as a driver would, unless `STANDIN_PTXAS` is empty.
pub fn environment() -> [(&'static str, OsString); 2] {
    let ptxas = std::env::var_os("STANDIN_PTXAS")
        .unwrap_or_else(|| nvidia_folder().join("bin/ptxas").into());
    [("LD_LIBRARY_PATH", folder().into()), ("STANDIN_PTXAS", ptxas)]
}

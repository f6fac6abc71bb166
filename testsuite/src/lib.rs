//! Builds and runs self-checking programs, for the tests under `programs/` and for `xtask`.

mod device;
mod process;
mod program;
pub mod simulation;

use std::path::{Path, PathBuf};

pub use device::Device;
pub use process::{Finished, run};
pub use program::{Expectation, PROGRAMS, Program, files_under};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is inside the repository")
}

pub fn programs_folder() -> PathBuf {
    repository().join("testsuite/programs")
}

/// Cargo's output folder.
pub fn target_folder() -> PathBuf {
    repository().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The toolchain under test.
pub fn toolchain() -> PathBuf {
    std::env::var_os("FERRY_TOOLCHAIN")
        .map_or_else(|| target_folder().join("toolchain"), Into::into)
}

pub fn ferry() -> PathBuf {
    toolchain().join("bin/ferry")
}

/// Where `cargo xtask set-up` keeps NVIDIA's `bin/ptxas` and `nvvm/libdevice`, for all clones.
pub fn nvidia_folder() -> PathBuf {
    let home = || std::env::home_dir().map_or_else(target_folder, |home| home.join(".cache"));
    let cache = std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from);
    cache.join("ferry/cuda-13.0.88")
}

/// The whole of NVIDIA's compiler, for the benchmarks' CUDA twins.
pub fn nvcc_folder() -> PathBuf {
    nvidia_folder().join("compiler")
}

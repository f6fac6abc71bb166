//! Installs what a build or the tests need and the machine lacks, and says so first.

use std::path::Path;

use anyhow::{Context, Result, bail};
use testsuite::nvcc_folder;
use xshell::{Shell, cmd};

/// Each needs all that those before it need.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Purpose {
    Build,
    Simulate,
    Test,
}

/// Debian's packages, each with a file that shows it to be there, or a program on the path.
const PACKAGES: &[(Purpose, &str, &str)] = &[
    (Purpose::Build, "g++", "g++"),
    (Purpose::Build, "libc6-dev", "/usr/include/stdio.h"),
    (Purpose::Build, "llvm-22-dev", "/usr/lib/llvm-22/include/llvm-c/Core.h"),
    (Purpose::Build, "lld-22", "ld.lld-22"),
    (Purpose::Build, "libomp-22-dev", LIBOMP),
    (Purpose::Build, "libflang-22-dev", FORTRAN_RUNTIME),
    (Purpose::Build, "rocm-device-libs", ROCM_BITCODE),
    (Purpose::Build, "libzstd-dev", "/usr/include/zstd.h"),
    (Purpose::Build, "zlib1g-dev", "/usr/include/zlib.h"),
    (Purpose::Build, "clang-22", "clang-22"),
    (Purpose::Build, "libclang-22-dev", "/usr/lib/llvm-22/lib/libclangSema.a"),
    (Purpose::Build, "libclang-cpp22-dev", "/usr/lib/llvm-22/lib/libclang-cpp.so"),
    (Purpose::Test, "clang-format-22", "clang-format-22"),
    (Purpose::Test, "clang-tidy-22", "clang-tidy-22"),
    (Purpose::Test, "clang-tools-22", "/usr/lib/llvm-22/bin/clang-linker-wrapper"),
    (Purpose::Test, "liboffload-22-dev", "/usr/lib/llvm-22/lib/libomptarget.so"),
    (Purpose::Test, "gfortran", "gfortran"),
    (Purpose::Test, "make", "make"),
    (Purpose::Test, "cmake", "cmake"),
    (Purpose::Test, "ninja-build", "ninja"),
    (Purpose::Test, "meson", "meson"),
    (Purpose::Test, "autoconf", "autoconf"),
    (Purpose::Test, "gdb", "gdb"),
    (Purpose::Test, "openmpi-bin", "mpirun"),
    (Purpose::Test, "libopenmpi-dev", "/usr/lib/x86_64-linux-gnu/openmpi/include/mpi.h"),
    (Purpose::Test, "libnetcdff-dev", "nf-config"),
    (Purpose::Test, "libhdf5-openmpi-dev", "h5pfc"),
];

pub const CLANG_HEADERS: &str = "/usr/lib/llvm-22/lib/clang/22/include";
pub const LIBOMP: &str = "/usr/lib/llvm-22/lib/libomp.so";
pub const FORTRAN_RUNTIME: &str =
    "/usr/lib/llvm-22/lib/clang/22/lib/x86_64-pc-linux-gnu/libflang_rt.runtime.a";
pub const ROCM_BITCODE: &str = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";
pub const LIBDEVICE: &str = "nvvm/libdevice/libdevice.10.bc";

/// NVIDIA's wheels, each with the file that is wanted from it.
const WHEELS: &[(Purpose, &str, &str)] = &[
    (Purpose::Build, "nvidia-nvvm==13.0.88", LIBDEVICE),
    (Purpose::Simulate, "nvidia-cuda-nvcc==13.0.88", "bin/ptxas"),
];

const NVCC_WHEELS: &[&str] = &[
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-nvvm==13.0.88",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cccl==13.0.85",
];

pub fn ensure(shell: &Shell, purpose: Purpose) -> Result<()> {
    let is_needed = |row: &&(Purpose, &str, &str)| row.0 <= purpose;
    let nvidia = testsuite::nvidia_folder();
    let wheels =
        Vec::from_iter(WHEELS.iter().filter(is_needed).filter(|it| !nvidia.join(it.2).exists()));
    let missing = PACKAGES.iter().filter(is_needed).filter(|(_, _, sign)| !is_present(sign));
    let mut packages = Vec::from_iter(missing.map(|&(_, name, _)| name));
    if !wheels.is_empty() && !succeeds(cmd!(shell, "python3 -m pip --version")) {
        packages.push("python3-pip");
    }
    if !packages.is_empty() {
        install_packages(shell, &packages)?;
    }
    for &(_, wheel, file) in wheels {
        fetch(shell, wheel, file)?;
    }
    if purpose == Purpose::Test {
        ensure_nvcc(shell)?;
    }
    if purpose == Purpose::Test && !succeeds(cmd!(shell, "cargo nextest --version")) {
        eprintln!("Installing cargo-nextest, which runs the tests.");
        cmd!(shell, "cargo install cargo-nextest --locked").run()?;
    }
    Ok(())
}

fn succeeds(command: xshell::Cmd) -> bool {
    command.quiet().ignore_stdout().ignore_stderr().run().is_ok()
}

fn is_present(sign: &str) -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders).any(|folder| folder.join(sign).exists())
}

fn install_packages(shell: &Shell, packages: &[&str]) -> Result<()> {
    let list = packages.join(" ");
    let system = shell.read_file("/etc/os-release").unwrap_or_default();
    if !system.lines().any(|line| line == "ID=debian") {
        bail!(
            "these are missing, as Debian names them: {list}\nInstall their equivalents, and try again."
        );
    }
    eprintln!("Installing these Debian packages with apt-get: {list}");
    let is_root = cmd!(shell, "id -u").quiet().read()? == "0";
    let apt = |arguments: &[&str]| {
        let command = if is_root { cmd!(shell, "env") } else { cmd!(shell, "sudo env") };
        let apt = "DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300";
        command.args(apt.split(' ')).args(arguments).run()
    };
    // A source that cannot be reached need not be the one that has these packages.
    if let Err(error) = apt(&["update"]) {
        eprintln!("Going on, though {error}");
    }
    Ok(apt(&[&["install", "--yes", "--no-install-recommends"], packages].concat())?)
}

/// Keeps one file of a wheel. It appears whole, or not at all.
fn fetch(shell: &Shell, wheel: &str, file: &str) -> Result<()> {
    let nvidia = testsuite::nvidia_folder();
    eprintln!(
        "Fetching {file} into {} from NVIDIA's wheel {wheel}, under NVIDIA's licence.",
        nvidia.display()
    );
    let destination = nvidia.join(file);
    shell.create_dir(destination.parent().unwrap_or(Path::new("/")))?;
    let unpacked = unpack(shell, &[wheel])?;
    std::fs::rename(unpacked.path().join("nvidia/cu13").join(file), destination)
        .with_context(|| format!("{wheel} has no {file}"))
}

pub fn ensure_nvcc(shell: &Shell) -> Result<()> {
    if nvcc_folder().exists() {
        return Ok(());
    }
    let wheels = NVCC_WHEELS.join(", ");
    eprintln!("Fetching {wheels} into {}, under NVIDIA's licence.", nvcc_folder().display());
    let unpacked = unpack(shell, NVCC_WHEELS)?;
    Ok(std::fs::rename(unpacked.path().join("nvidia/cu13"), nvcc_folder())?)
}

fn unpack(shell: &Shell, wheels: &[&str]) -> Result<tempfile::TempDir> {
    let unpacked = tempfile::tempdir_in(shell.create_dir(testsuite::nvidia_folder())?)?;
    let folder = unpacked.path();
    cmd!(
        shell,
        "python3 -m pip install --quiet --no-deps --only-binary :all: --target {folder} {wheels...}"
    )
    .env("PIP_ROOT_USER_ACTION", "ignore")
    .env("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    .run()?;
    Ok(unpacked)
}

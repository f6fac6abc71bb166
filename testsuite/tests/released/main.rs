//! What an earlier release wrote still links and runs. README.md says how the files were made.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use testsuite::{Device, ferry, repository, run, simulation, toolchain};

const LIMIT: Duration = Duration::from_secs(240);
const DEVICES: &str = "cpu emu32 sm_90";

const FROM_PROGRAM: &str = "on the host: 0\n11 14850 15\n";
const FROM_CALLER: &str = "35 24750 15\n";

fn stored() -> PathBuf {
    repository().join("testsuite/tests/released/stored")
}

/// Runs it on today's runtime, whatever its run path says.
fn check(executable: PathBuf, device: &Device, expected: &str) -> Result<()> {
    let libraries =
        std::env::join_paths([toolchain().join("lib"), stored(), simulation::folder()])?;
    let mut command = device.command(&executable);
    let output = run(command.env("LD_LIBRARY_PATH", libraries), LIMIT)?.succeeded()?;
    ensure!(output == expected, "on {}, it printed:\n{output}", device.0);
    Ok(())
}

/// The compiler runs among the stored files.
fn link_and_check(inputs: &str, devices: &str, expected: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let executable = folder.path().join("program");
    for device in Device::list(devices) {
        let mut compiler = Command::new(ferry());
        compiler.current_dir(stored()).args(["-fopenmp", "-O2", &device.flag()]);
        run(compiler.args(inputs.split(' ')).arg("-o").arg(&executable), LIMIT)?.succeeded()?;
        check(executable.clone(), &device, expected)?;
    }
    Ok(())
}

#[test]
fn an_executable_runs() -> Result<()> {
    Device::list(DEVICES)
        .iter()
        .try_for_each(|it| check(stored().join("program"), it, FROM_PROGRAM))
}

#[test]
fn objects_link() -> Result<()> {
    link_and_check("program.o library.o", DEVICES, FROM_PROGRAM)
}

#[test]
fn objects_link_with_a_shared_library() -> Result<()> {
    link_and_check("program.o -L. -lshared", DEVICES, FROM_PROGRAM)
}

#[test]
fn a_new_kernel_calls_into_a_static_library() -> Result<()> {
    link_and_check("../sources/caller.c -L. -lstatic", DEVICES, FROM_CALLER)
}

#[test]
fn a_new_program_uses_a_fortran_module() -> Result<()> {
    link_and_check("../sources/uses_shapes.f90 shapes.o", DEVICES, "length 100\n")
}

#[test]
fn objects_that_were_built_for_the_sanitizer_link() -> Result<()> {
    link_and_check("checked_program.o checked_library.o", "sanitizer", FROM_PROGRAM)
}

//! Tests of data mapping that need more than one self-checking program.

mod emitted;
mod libraries;
mod random_overlaps;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use testsuite::{programs_folder, run, toolchain};

const LIMIT: Duration = Duration::from_secs(300);

/// Runs the compiler in `folder`, and returns what it prints.
#[track_caller]
fn ferry(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(toolchain().join("bin/ferry"));
    command.args(["-fopenmp", "-I"]).arg(programs_folder()).args(arguments);
    succeed(command.current_dir(folder))
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    match run(command, LIMIT).and_then(|finished| finished.succeeded()) {
        Ok(output) => output,
        Err(error) => panic!("{command:?}: {error}"),
    }
}

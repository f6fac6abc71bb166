//! `cargo xtask simulate`: runs any built program on the stand-in drivers.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use testsuite::simulation;
use xshell::{Shell, cmd};

use crate::arguments::Arguments;
use crate::set_up::{self, Purpose};
use crate::toolchain;

/// By kernel, and then by what was counted.
pub type Counts = BTreeMap<String, BTreeMap<String, u64>>;

pub fn build_drivers(shell: &Shell) -> Result<()> {
    set_up::ensure(shell, Purpose::Simulate)?;
    cmd!(shell, "cargo build --quiet -p standin").quiet().run()?;
    let built = testsuite::target_folder().join("debug/libstandin.so");
    let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    // Copies, since the loader would take two links for one library, and each driver has its own end.
    for copy in simulation::DRIVER_NAMES.map(|name| simulation::folder().join(name)) {
        if modified(&copy) < modified(&built) {
            toolchain::copy(&built, &copy)?;
            toolchain::link(copy.file_name().unwrap_or_default(), &copy.with_extension(""))?;
        }
    }
    Ok(())
}

/// Adds up the stand-in's file, which has a line for each launch.
pub fn read_counts(launches: &Path) -> Result<Counts> {
    let mut all = Counts::new();
    for line in std::fs::read_to_string(launches)?.lines() {
        let (kernel, counts): (String, BTreeMap<String, u64>) = serde_json::from_str(line)?;
        let totals = all.entry(kernel).or_default();
        counts.into_iter().for_each(|(name, count)| *totals.entry(name).or_default() += count);
    }
    Ok(all)
}

pub fn run(shell: &Shell, mut arguments: Arguments) -> Result<ExitCode> {
    let words = arguments.trailing();
    let report = arguments.path("--counts")?;
    arguments.finish()?;
    let (program, words) = words.split_first().context("name a program after `--`")?;
    build_drivers(shell)?;

    let launches = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(program);
    command.args(words).envs(simulation::environment()).env("LD_LIBRARY_PATH", library_path()?);
    if report.is_some() {
        command.env("STANDIN_COUNTS", launches.path());
    }
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    if let Some(report) = report {
        let text = serde_json::to_string_pretty(&read_counts(launches.path())?)? + "\n";
        std::fs::write(&report, text)
            .with_context(|| format!("cannot write {}", report.display()))?;
    }
    // As a shell reports a signal.
    Ok(ExitCode::from(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8))
}

/// The stand-ins, and then the user's own folders. Cargo has put its output among those, where
/// another libferry.so may lie.
fn library_path() -> Result<std::ffi::OsString> {
    let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let cargos = testsuite::target_folder().join("debug");
    let own = std::env::split_paths(&inherited)
        .filter(|folder| !folder.starts_with(&cargos) && *folder != Path::new(""));
    Ok(std::env::join_paths([simulation::folder()].into_iter().chain(own))?)
}

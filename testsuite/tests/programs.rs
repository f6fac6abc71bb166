//! One test for each program under `programs/` and each of its devices, and one for each script.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, ensure};
use libtest_mimic::{Arguments, Trial};
use testsuite::{
    PROGRAMS, Program, ferry, files_under, nvidia_folder, programs_folder, repository, run,
    toolchain,
};

/// Only a hang comes near this.
const LIMIT: Duration = Duration::from_secs(240);

fn main() -> Result<ExitCode> {
    let arguments = Arguments::from_args();
    let folder = programs_folder();
    let name_of = |path: &Path| {
        path.strip_prefix(&folder).unwrap_or(path).with_extension("").display().to_string()
    };
    // nextest starts a process for each test, which need not read every other program.
    let only = arguments.filter.as_ref().filter(|_| arguments.exact);
    let mut trials = Vec::new();
    for path in files_under(&folder, PROGRAMS)? {
        let name = name_of(&path);
        if only.is_some_and(|only| !only.starts_with(&name)) {
            continue;
        }
        let program = Program::read(&path)?;
        for device in program.devices.clone() {
            let program = program.clone();
            trials
                .push(trial(format!("{name}::{}", device.0), move || program.test(&device, LIMIT)));
        }
    }
    for path in files_under(&folder, "sh")? {
        trials.push(trial(name_of(&path), move || script(&path)));
    }
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

fn trial(name: String, test: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    let checked = || {
        ensure!(ferry().exists(), "`cargo xtask test` builds the toolchain");
        test()
    };
    Trial::test(name, || checked().map_err(|error| format!("{error:#}").into()))
}

/// Runs in an empty folder, with `ferry` and `ptxas` on the path, and stops at the first failure.
fn script(path: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let first = [toolchain().join("bin"), nvidia_folder().join("bin")];
    let search = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&inherited)))?;
    let mut bash = Command::new("bash");
    bash.args(["-euxo", "pipefail"]).arg(path).current_dir(folder.path()).env("PATH", search);
    bash.env("BASH_ENV", programs_folder().join("check.bash"));
    bash.env("HERE", path.parent().unwrap_or(path)).env("TOOLCHAIN", toolchain());
    bash.env("STANDIN", testsuite::simulation::folder());
    run(bash.env("REPOSITORY", repository()), LIMIT)?.succeeded().map(drop)
}

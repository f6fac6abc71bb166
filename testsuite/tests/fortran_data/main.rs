//! Random Fortran programs that pass arrays and records of every kind through the data and
//! privatising clauses of both standards.
//!
//! Each case has a procedure with directives, and a model of it: plain Fortran in which every device
//! copy is a second array, and every transfer an assignment. gfortran runs both, serially. Without
//! directives Ferry must agree with the first, and with them it must agree with the model.
//!
//! `FERRY_TEST_CASES` sets the number of cases, and `FERRY_TEST_SEED` the first.

mod case;
mod kernels;
mod operand;
mod sections;
mod statements;
mod story;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use testsuite::Device;

const CASES_IN_A_PROGRAM: u64 = 20;
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Programs take turns at these: a device, an option for it, and one for the build without directives.
const BUILDS: [(&str, &str, &str); 8] = [
    ("cpu", "-O2", "-fcheck=bounds"),
    ("emu32", "-fsanitize=offload", "-O0"),
    ("cpu", "-O0", "-O2"),
    ("emu64", "-O0", "-O0"),
    ("emu32", "-O2", "-fcheck=bounds"),
    ("cpu", "-O0", "-O0"),
    ("emu32", "-fsanitize=offload", "-O0"),
    ("emu32", "-O0", "-O0"),
];

fn run(folder: &Path, command: &mut Command) -> Result<String> {
    testsuite::run(command.current_dir(folder), TIME_LIMIT)?.succeeded()
}

/// Each case prints one line. The first that differs is an error.
fn compare(command: &mut Command, expected: &str, seeds: Range<u64>) -> Result<()> {
    let finished = testsuite::run(command, TIME_LIMIT)?;
    let mut found = finished.output.lines();
    for (seed, expected) in seeds.zip(expected.lines()) {
        let line = found.next().unwrap_or_default();
        let rest = || Vec::from_iter(found.clone().take(12)).join("\n");
        ensure!(
            line == expected,
            "seed {seed} ({})\nexpected {expected}\nfound    {line}\n{}",
            finished.status,
            rest()
        );
    }
    finished.succeeded().map(drop)
}

fn check(seeds: Range<u64>, folder: &Path) -> Result<()> {
    let (device, option, serial_option) =
        BUILDS[(seeds.start / CASES_IN_A_PROGRAM) as usize % BUILDS.len()];
    let device = Device(device.into());
    for (name, is_modelled) in [("cases.f90", false), ("models.f90", true)] {
        std::fs::write(folder.join(name), case::program(seeds.clone(), is_modelled))?;
    }
    let build = |compiler: &Path, options: &[&str], name: &str| {
        run(folder, Command::new(compiler).args(options).args(["-w", "-o", name]))
            .map(|_| Command::new(folder.join(name)))
    };

    let mut reference =
        build("gfortran".as_ref(), &["models.f90", "-ffree-line-length-none"], "reference")?;
    let serial = run(folder, &mut reference)?;
    let modelled = run(folder, reference.arg("model"))?;
    ensure!(modelled.lines().count() == seeds.clone().count(), "the model printed\n{modelled}");

    let mut plain = build(&testsuite::ferry(), &["cases.f90", serial_option], "plain")?;
    compare(&mut plain, &serial, seeds.clone()).context("without directives")?;

    let options = ["cases.f90", "-fopenmp", "-fopenacc", "-mno-avx2", option, &device.flag()];
    let mut offloaded = build(&testsuite::ferry(), &options, "offloaded")?;
    // The cases read stale values, to prove that nothing was copied.
    offloaded.envs(device.environment()).env("FERRY_SANITIZE_IGNORE", "stale");
    compare(&mut offloaded, &modelled, seeds).with_context(|| format!("with {options:?}"))
}

#[test]
fn fortran_data_moves_as_modelled() -> Result<()> {
    let setting = |name, default| std::env::var(name).map_or(Ok(default), |text| text.parse());
    let first = setting("FERRY_TEST_SEED", 0)?;
    let end = first + setting("FERRY_TEST_CASES", 2 * CASES_IN_A_PROGRAM)?;
    let mut failures = 0;
    for start in (first..end).step_by(CASES_IN_A_PROGRAM as usize) {
        let folder = tempfile::tempdir()?;
        if let Err(error) = check(start..end.min(start + CASES_IN_A_PROGRAM), folder.path()) {
            eprintln!("{}: {error:#}\n", folder.keep().join("cases.f90").display());
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} programs failed");
    Ok(())
}

//! Compiles random directives over random record types, and compares every byte on the host and
//! the device, after each directive, with a model of the specification.
//!
//! `FERRY_TEST_CASES` sets the number of cases, and `FERRY_TEST_SEED` the first.

mod case;
mod items;
mod model;
mod spelling;
mod types;

use std::fmt::Write;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use testsuite::{Device, Program};

use crate::case::Case;
use crate::spelling::Standard;

const CASES_IN_A_PROGRAM: u64 = 25;
const TIME_LIMIT: Duration = Duration::from_secs(300);

fn check(seeds: Range<u64>, standard: Standard, device: &Device) -> Result<()> {
    let cases: Vec<Case> = seeds.clone().map(|seed| Case::new(seed, standard)).collect();
    let mut source = include_str!("prelude.c").to_owned();
    source.extend(cases.iter().map(|case| &*case.code));
    source += "int main(void) {\n";
    seeds.clone().try_for_each(|seed| writeln!(source, "case_{seed}();"))?;
    source += "}\n";

    let folder = tempfile::tempdir()?;
    let (path, executable) = (folder.path().join("records.c"), folder.path().join("records"));
    std::fs::write(&path, source)?;
    let program =
        Program::plain(path, ["-fopenmp", "-fopenacc", "-O0", "-w"].map(String::from).into());
    program.build(device, &executable, TIME_LIMIT)?.succeeded()?;
    let finished = testsuite::run(&mut device.command(&executable), TIME_LIMIT)?;

    let mut lines = finished.output.lines();
    for (seed, case) in seeds.zip(&cases) {
        for (expected, directive) in &case.expected {
            let found = lines.next().unwrap_or_default();
            let agrees = expected.len() == found.len()
                && expected
                    .bytes()
                    .zip(found.bytes())
                    .all(|(wanted, got)| wanted == b'?' || wanted == got);
            let (code, status) = (&case.code, finished.status);
            ensure!(
                agrees,
                "{code}\nseed {seed} ({status}), after {directive}\nexpected {expected}\nfound    {found}"
            );
        }
    }
    finished.succeeded().map(drop)
}

fn check_all(standard: Standard, device: &str, first: u64, count: u64) -> Result<()> {
    let setting = |name, default| std::env::var(name).map_or(Ok(default), |text| text.parse());
    let first = setting("FERRY_TEST_SEED", first)?;
    let end = first + setting("FERRY_TEST_CASES", count)?;
    (first..end).step_by(CASES_IN_A_PROGRAM as usize).try_for_each(|start| {
        check(start..end.min(start + CASES_IN_A_PROGRAM), standard, &Device(device.into()))
    })
}

#[test]
fn openmp_on_cpu() -> Result<()> {
    check_all(Standard::OpenMp, "cpu", 0, 25)
}

#[test]
fn openacc_on_cpu() -> Result<()> {
    check_all(Standard::OpenAcc, "cpu", 0, 25)
}

#[test]
fn openmp_on_the_emulator() -> Result<()> {
    check_all(Standard::OpenMp, "emu32", 25, 5)
}

//! Builds generated programs and runs them, for the tests of both generators.

use std::ops::Range;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use tempfile::TempDir;
use testsuite::Device;

const TIME_LIMIT: Duration = Duration::from_secs(300);

pub fn number(variable: &str, usual: u64) -> u64 {
    env::var(variable).map_or(usual, |text| text.parse().expect("a number"))
}

/// Tries all the batches of seeds, and then fails if any has.
pub fn each_batch(
    seeds: Range<u64>,
    length: u64,
    mut attempt: impl FnMut(Range<u64>) -> Result<()>,
) {
    let mut failures = String::new();
    for first in seeds.clone().step_by(length as usize) {
        let batch = first..seeds.end.min(first + length);
        if let Err(error) = attempt(batch.clone()) {
            failures += &format!("seeds {batch:?}: {error}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// One source file, in a folder of its own.
pub struct Trial {
    folder: TempDir,
    name: String,
}

impl Trial {
    pub fn new(ending: &str, text: &str) -> Trial {
        let (folder, name) = (tempfile::tempdir().unwrap(), format!("nests.{ending}"));
        fs::write(folder.path().join(&name), text).unwrap();
        Trial { folder, name }
    }

    fn perform(&self, step: &mut Command) -> Result<String> {
        testsuite::run(step.current_dir(&self.folder), TIME_LIMIT)?.succeeded()
    }

    /// Returns what the compiler says.
    pub fn compile(&self, flags: &[&str]) -> Result<String> {
        self.perform(Command::new(testsuite::ferry()).args(flags).arg(&self.name))
    }

    /// The seed decides the order of the device's threads.
    pub fn run(&self, flags: &[&str], target: &str, seed: u64) -> Result<()> {
        let device = Device(target.into());
        self.compile(&[flags, &[&device.flag()]].concat())?;
        let mut run = device.command(&self.folder.path().join("a.out"));
        run.env("OMP_TARGET_OFFLOAD", "mandatory").env("STANDIN_SEED", seed.to_string());
        // A whole GPU's teams would take most of the time, and a few sizes try more launches.
        run.env("STANDIN_PROCESSORS", (1 + seed / 20 % 5).to_string());
        run.env("FERRY_EMU_SEED", seed.to_string()).env("FERRY_CPU_THREADS", "4");
        self.perform(&mut run).map(drop)
    }
}

/// A module for each case, with a test for each device that calls `check(case, device)`.
macro_rules! on_each_device {
    (@ $check:ident $case:expr, [$($device:ident)*]) => {$(
        #[test]
        fn $device() {
            super::$check($case, stringify!($device));
        }
    )*};
    ($check:ident, $($module:ident: $case:expr),*) => {$(
        mod $module {
            crate::trial::on_each_device!(@ $check $case, [cpu emu32 emu64 sm_90 gfx942]);
        }
    )*};
}
pub(crate) use on_each_device;

//! Random nests give their serial results on the cpu device, the emulators and the simulator.
//!
//! `NESTS=N` checks the first N seeds in place of the usual few.

use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use nests::Model;
use testsuite::Device;

const USUAL_NESTS: u64 = 12;
const NESTS_IN_A_PROGRAM: u64 = 20;
const TIME_LIMIT: Duration = Duration::from_secs(300);

fn check(model: Model, target: &str) {
    let nests = env::var("NESTS").map_or(USUAL_NESTS, |text| text.parse().expect("a number"));
    let folder = tempfile::tempdir().unwrap();
    let mut failures = String::new();
    for first in (0..nests).step_by(NESTS_IN_A_PROGRAM as usize) {
        let seeds = first..nests.min(first + NESTS_IN_A_PROGRAM);
        fs::write(folder.path().join("nests.c"), nests::program(model, seeds.clone())).unwrap();
        let mut build = Command::new(testsuite::ferry());
        build.args([
            &format!("-f{}", model.name()),
            "-O2",
            &format!("--offload-arch={target}"),
            "nests.c",
        ]);
        let mut run = Device(target.into()).command(&folder.path().join("a.out"));
        run.env("OMP_TARGET_OFFLOAD", "mandatory").env("STANDIN_SEED", first.to_string());
        // A whole GPU's teams would take most of the time, and a few sizes try more launches.
        run.env("STANDIN_PROCESSORS", (1 + first / NESTS_IN_A_PROGRAM % 5).to_string());
        run.env("FERRY_EMU_SEED", first.to_string()).env("FERRY_CPU_THREADS", "4");
        let perform = |mut step: Command| {
            testsuite::run(step.current_dir(&folder), TIME_LIMIT)?.succeeded().map(drop)
        };
        if let Err(error) = [build, run].into_iter().try_for_each(perform) {
            failures += &format!("seeds {seeds:?}: {error}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

macro_rules! on_each_device {
    (@ $model:ident [$($device:ident)*]) => {$(
        #[test]
        fn $device() {
            super::check(nests::Model::$model, stringify!($device));
        }
    )*};
    ($devices:tt $($module:ident: $model:ident),*) => {$(
        mod $module {
            on_each_device!(@ $model $devices);
        }
    )*};
}

on_each_device!([cpu emu32 emu64 sm_90 gfx942] openmp: OpenMp, openacc: OpenAcc);

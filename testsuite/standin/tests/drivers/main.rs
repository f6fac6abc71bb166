//! Tests of the CUDA and HIP devices against the stand-in drivers.
//!
//! A driver is found through the loader's path and keeps its state for the process's life, so each
//! scenario runs in a process of its own: this program again, told its part by a variable.

mod clients;
mod programs;
mod rig;
mod scenarios;

use std::env;
use std::process::Command;

use libtest_mimic::{Arguments, Trial};

use crate::rig::{Rig, Vendor};
use crate::scenarios::{SCENARIOS, Scenario};

const PART: &str = "STANDIN_SCENARIO";

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}

fn main() {
    let cases = Vendor::ALL.into_iter().flat_map(|vendor| {
        let applies = move |scenario: &&Scenario| scenario.only.is_none_or(|only| only == vendor);
        let named = move |scenario: &'static Scenario| {
            (format!("{}::{}", vendor.name(), scenario.name), vendor, scenario)
        };
        SCENARIOS.iter().filter(applies).map(named)
    });
    if let Ok(part) = env::var(PART) {
        let (_, vendor, scenario) = { cases }.find(|(name, ..)| *name == part).expect("a scenario");
        return (scenario.run)(vendor);
    }
    let trials = cases.map(|(name, vendor, scenario)| {
        trial(name.clone(), move || {
            let mut command = Command::new(env::current_exe().unwrap());
            command.env(PART, name).envs(scenario.environment.iter().copied());
            let run = Rig::new(vendor).run(&mut command);
            assert!(run.output.status.success(), "{}", run.errors());
            assert_eq!(run.violations().len(), scenario.violations, "{:?}", run.violations());
        })
    });
    let trials =
        trials.chain(Vendor::ALL.into_iter().flat_map(programs::trials)).chain(clients::trials());
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

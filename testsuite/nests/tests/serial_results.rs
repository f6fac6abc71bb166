//! Random nests give their serial results on the cpu device, the emulators and the simulator.
//!
//! `NESTS=N` checks the first N seeds in place of the usual few.

mod trial;

use nests::Model;
use trial::Trial;

const USUAL_NESTS: u64 = 12;
const NESTS_IN_A_PROGRAM: u64 = 20;

fn check(model: Model, target: &str) {
    trial::each_batch(0..trial::number("NESTS", USUAL_NESTS), NESTS_IN_A_PROGRAM, |seeds| {
        let trial = Trial::new("c", &nests::program(model, seeds.clone()));
        trial.run(&[&format!("-f{}", model.name()), "-O2"], target, seeds.start)
    });
}

trial::on_each_device!(check, openmp: nests::Model::OpenMp, openacc: nests::Model::OpenAcc);

//! Nests whose parallelism Ferry must find give their serial results, and few of their independent
//! loops are left in order.
//!
//! `NESTS=N` checks N seeds of each language in place of the usual few, from `FIRST_NEST` on.

mod trial;

use std::collections::BTreeSet;

use nests::inferred::{self, Language};
use trial::{Trial, number};

const USUAL_NESTS: u64 = 10;
const NESTS_IN_A_PROGRAM: u64 = 100;
/// Explaining is cheap, as it generates no code.
const USUAL_EXPLAINED_NESTS: u64 = 200;
/// What the analysis reaches on the usual seeds. Raise it with the analysis.
const LEAST_PERCENT_PARALLEL: usize = 94;
const FLAGS: [&str; 4] = ["-fopenacc", "-stdpar", "-gpu=mem:separate", "-w"];

fn check(language: Language, target: &str) {
    // Each device gets other nests.
    let first = number("FIRST_NEST", 1000 * target.bytes().map(u64::from).sum::<u64>());
    let level = std::env::var("NEST_LEVEL").unwrap_or("-O2".into());
    let seeds = first..first + number("NESTS", USUAL_NESTS);
    trial::each_batch(seeds, NESTS_IN_A_PROGRAM, |seeds| {
        let trial = Trial::new(language.ending(), &inferred::program(language, seeds.clone()).text);
        trial.run(&[&FLAGS[..], &[&level]].concat(), target, seeds.start)
    });
}

/// The lines of the loops that `--explain` finds independent, if only after a test.
fn parallel_lines(explanation: &str) -> BTreeSet<usize> {
    let line = |row: &str| {
        let (line, verdict) = row.trim_start().strip_prefix("loop at line ")?.split_once(' ')?;
        line.parse().ok().filter(|_| !verdict.trim_start().starts_with("in order"))
    };
    explanation.lines().filter_map(line).collect()
}

#[test]
fn independent_loops_are_parallel() {
    let first = number("FIRST_NEST", 0);
    let (mut independent, mut serial) = (0, Vec::new());
    for language in Language::ALL {
        let seeds = first..first + number("NESTS", USUAL_EXPLAINED_NESTS);
        trial::each_batch(seeds, NESTS_IN_A_PROGRAM, |seeds| {
            let program = inferred::program(language, seeds);
            let trial = Trial::new(language.ending(), &program.text);
            let parallel = parallel_lines(
                &trial.compile(&[&FLAGS[..], &["--explain", "-fsyntax-only"]].concat())?,
            );
            independent += program.independent.len();
            let left = program.independent.iter().filter(|it| !parallel.contains(&it.line));
            serial.extend(left.map(|it| format!("{} {}", language.ending(), it.seed)));
            Ok(())
        });
    }
    let summary = format!(
        "{} of {independent} independent loops run in order, in: {}",
        serial.len(),
        serial.join(", ")
    );
    println!("{summary}");
    assert!(
        100 * (independent - serial.len()) >= LEAST_PERCENT_PARALLEL * independent,
        "{summary}"
    );
}

trial::on_each_device!(check, c: nests::inferred::Language::C, fortran: nests::inferred::Language::Fortran);

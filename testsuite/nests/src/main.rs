//! Prints a program of random nests.

use std::process::ExitCode;

use nests::Model;
use nests::inferred::{self, Language};

fn program(arguments: &[String]) -> Option<String> {
    let [name, first, count] = arguments else { return None };
    let first: u64 = first.parse().ok()?;
    let seeds = first..first.checked_add(count.parse().ok()?)?;
    match Language::ALL.into_iter().find(|language| language.ending() == name) {
        Some(language) => Some(inferred::program(language, seeds).text),
        None => Some(nests::program(Model::ALL.into_iter().find(|it| it.name() == name)?, seeds)),
    }
}

fn main() -> ExitCode {
    let Some(program) = program(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        eprintln!("usage: nests openmp|openacc|c|f90 FIRST-SEED COUNT");
        return ExitCode::FAILURE;
    };
    print!("{program}");
    ExitCode::SUCCESS
}

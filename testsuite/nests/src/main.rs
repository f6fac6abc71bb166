//! Prints a program of random nests.

use std::process::ExitCode;

use nests::Model;

fn program(arguments: &[String]) -> Option<String> {
    let [name, first, count] = arguments else { return None };
    let model = Model::ALL.into_iter().find(|model| model.name() == name)?;
    let first: u64 = first.parse().ok()?;
    Some(nests::program(model, first..first.checked_add(count.parse().ok()?)?))
}

fn main() -> ExitCode {
    let Some(program) = program(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        eprintln!("usage: nests openmp|openacc FIRST-SEED COUNT");
        return ExitCode::FAILURE;
    };
    print!("{program}");
    ExitCode::SUCCESS
}

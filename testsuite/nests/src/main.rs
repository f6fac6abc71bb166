//! Prints a program of random nests.

use std::process::ExitCode;

fn main() -> ExitCode {
    let numbers: Result<Vec<u32>, _> = std::env::args().skip(1).map(|text| text.parse()).collect();
    let Ok(&[first, count]) = numbers.as_deref() else {
        eprintln!("usage: nests FIRST-SEED COUNT");
        return ExitCode::FAILURE;
    };
    print!("{}", nests::program(first.into()..u64::from(first) + u64::from(count)));
    ExitCode::SUCCESS
}

//! Writes programs of random nests of constructs, each of which must give its serial result.
//!
//! A nest appears twice in its program, once without its directives. The two agree whatever the
//! numbers of teams and threads, because only code that runs once for each logical iteration has
//! effects, and those either commute or go to a cell of the result that nothing else writes.
//!
//! [`inferred`] writes nests that have no directive on their loops.

mod accumulators;
mod constructs;
pub mod inferred;
mod loops;
mod nest;
mod openacc;
mod statements;

use std::fmt::Write;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    OpenMp,
    OpenAcc,
}

impl Model {
    pub const ALL: [Model; 2] = [Model::OpenMp, Model::OpenAcc];

    /// As in the compiler's option for it.
    pub fn name(self) -> &'static str {
        match self {
            Model::OpenMp => "openmp",
            Model::OpenAcc => "openacc",
        }
    }
}

/// A C program with a nest for each seed. It names each nest that is wrong, and then exits with 1.
/// Given a seed as its argument, it runs only that nest.
pub fn program(model: Model, seeds: Range<u64>) -> String {
    let mut text = include_str!("prelude.c").to_string();
    let mut checks = String::new();
    for seed in seeds {
        let nest = nest::Nest::generate(model, seed);
        let offloaded = nest.text();
        let serial = offloaded.lines().filter(|line| !line.trim_start().starts_with("#pragma"));
        let serial = serial.collect::<Vec<_>>().join("\n").replace("nest_", "serial_");
        let _ = writeln!(text, "\n{offloaded}\n{serial}");
        let _ = writeln!(checks, "  check({seed}, {}, nest_{seed}, serial_{seed});", nest.cells);
    }
    let start = "int main(int count, char **arguments) {\n  only = count > 1 ? arguments[1] : 0;";
    format!("{text}\n{start}\n{checks}  return failures > 0;\n}}\n")
}

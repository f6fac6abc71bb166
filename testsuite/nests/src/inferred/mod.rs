//! Writes programs of loop nests that leave it to the compiler which loops are parallel.
//!
//! The generator runs each nest itself, and the program compares a digest of all that the nest leaves.
//! It also knows which loops are independent by construction, so a test can count those that were
//! left in order.

mod c;
mod fortran;
mod hazards;
mod model;
mod parts;
mod serial;
mod statements;
mod text;

use std::ops::Range;

use fastrand::Rng;

pub use self::model::Language;
use self::model::Nest;
use self::parts::Parts;
pub use self::text::Program;

impl Language {
    pub const ALL: [Language; 2] = [Language::C, Language::Fortran];

    /// That of a source file.
    pub fn ending(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Fortran => "f90",
        }
    }
}

/// The seed's first nest that keeps within its arrays, and its digest.
fn nest(language: Language, seed: u64) -> (Nest, i64) {
    let mut random = Rng::with_seed(2 * seed + language as u64);
    loop {
        let mut parts = Parts::new(random.fork(), seed, language);
        parts.nest.body = vec![statements::outermost(&mut parts)];
        if let Some(digest) = serial::digest(&parts.nest, false, true) {
            return (parts.nest, digest);
        }
    }
}

/// A program with a nest for each seed, for `-fopenacc -stdpar`. It names each nest that is wrong, and
/// then exits with 1.
pub fn program(language: Language, seeds: Range<u64>) -> Program {
    let nests = Vec::from_iter(seeds.map(|seed| nest(language, seed)));
    let mut program = Program::default();
    match language {
        Language::C => c::write(&nests, &mut program),
        Language::Fortran => fortran::write(&nests, &mut program),
    }
    program
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loops_that_count_as_independent_may_run_backwards() {
        for (language, seed) in
            Language::ALL.into_iter().flat_map(|it| (0..150).map(move |seed| (it, seed)))
        {
            let (nest, _) = nest(language, seed);
            let [forwards, backwards] = [false, true].map(|it| serial::digest(&nest, it, false));
            assert_eq!(forwards, backwards, "{language:?} {seed}");
        }
    }
}

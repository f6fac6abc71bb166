//! Feeds damaged copies of the test programs to a frontend, and what it accepts to `regions`.
//! A panic is a fault, and so is IR that the verifier refuses.
//!
//! `fuzz FIRST COUNT [c|f90|f]` tries that many seeds, and writes the first program that shows each
//! fault to `fuzz-SEED.c` or its kin.

mod languages;
mod mutate;

use std::collections::HashSet;
use std::panic;

use anyhow::{Context, Result, ensure};
use languages::Language;
use regions::{Pipeline, Stop, Target};
use source::{Diagnostics, Sources};

const LANGUAGES: [Language; 3] = [Language::C, Language::FreeForm, Language::FixedForm];

fn compile(language: Language, text: &str, target: Target) -> Result<(), String> {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let Some(mut module) = language.translate(text, &mut sources) else { return Ok(()) };
    let pipeline = Pipeline { stop: Stop::AtEnd, verifies: true, ..Pipeline::default() };
    pipeline.prepare(&mut module, &sources, &mut diagnostics);
    if !diagnostics.has_errors() {
        pipeline.lower(&module, &target, &sources, &mut diagnostics);
    }
    let internal = diagnostics.iter().find(|it| it.message.starts_with("internal error"));
    internal.map_or(Ok(()), |fault| Err(fault.message.clone()))
}

/// Calls `found` with the seed, the program and the fault.
fn try_seeds(
    language: Language,
    seeds: std::ops::Range<u64>,
    mut found: impl FnMut(u64, &str, String),
) -> Result<()> {
    let (programs, rare) = (language.corpus()?, language.rare_words());
    ensure!(!programs.is_empty(), "no test program compiles");
    let corpus = Vec::from_iter(programs.iter().map(|text| mutate::pieces(text)));
    for seed in seeds {
        let text = mutate::mutant(&corpus, &rare, &mut fastrand::Rng::with_seed(seed));
        let target = match seed % 3 {
            0 => Target::Host,
            1 => Target::Cpu,
            _ => Target::Gpu { arch: "sm_90".into() },
        };
        let outcome =
            panic::catch_unwind(|| compile(language, &text, target)).unwrap_or_else(|payload| {
                let message = payload.downcast_ref::<String>().map(String::as_str);
                Err(format!("panic: {}", message.or(payload.downcast_ref().copied()).unwrap_or("")))
            });
        if let Err(fault) = outcome {
            found(seed, &text, fault);
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let number = |index| std::env::args().nth(index)?.parse::<u64>().ok();
    let extension = std::env::args().nth(3).unwrap_or("c".into());
    let language = LANGUAGES.into_iter().find(|language| language.extension() == extension);
    let ((first, count), language) =
        number(1).zip(number(2)).zip(language).context("usage: fuzz FIRST COUNT [c|f90|f]")?;
    let mut kinds = HashSet::new();
    try_seeds(language, first..first + count, |seed, text, fault| {
        let summary = fault.lines().next().unwrap_or_default();
        // Names and numbers differ between programs that show one fault.
        if kinds
            .insert(summary.split('`').step_by(2).collect::<String>().replace(char::is_numeric, ""))
        {
            println!("fuzz-{seed}.{extension}: {summary}");
            std::fs::write(
                format!("fuzz-{seed}.{extension}"),
                language.prelude().to_owned() + text,
            )
            .expect("a writable folder");
        }
    })?;
    ensure!(kinds.is_empty(), "{} kinds of fault in {count} programs", kinds.len());
    println!("no fault in {count} programs");
    Ok(())
}

#[test]
fn damaged_programs_get_errors_or_valid_ir() {
    for language in LANGUAGES {
        try_seeds(language, 0..100, |seed, text, fault| panic!("seed {seed}: {fault}\n{text}"))
            .unwrap();
    }
}

//! Feeds damaged copies of the test programs to the C frontend, and what it accepts to `regions`.
//! A panic is a fault, and so is IR that the verifier refuses.
//!
//! `fuzz FIRST COUNT` tries that many seeds, and writes the first program that shows each fault to
//! `fuzz-SEED.c`.

mod mutate;

use std::collections::HashSet;
use std::panic;

use anyhow::{Context, Result, ensure};
use regions::Target;
use source::{Diagnostics, Sources};

/// Stands in for the system's headers, which would take most of the time.
const PRELUDE: &str = "#include <stddef.h>\n#define CHECK(holds) ((holds) ? (void)0 : exit(1))\n\
    void exit(int), free(void *), *malloc(size_t), *calloc(size_t, size_t), *memset();\n\
    int printf(const char *, ...), memcmp(), strcmp();\n";

/// The test programs that compile with no header but the compiler's own.
fn corpus() -> Result<Vec<String>> {
    let include = testsuite::repository().join("include");
    let is_kept = |line: &&str| {
        let header = line.strip_prefix("#include ").map(|name| name.trim_matches(['<', '>', '"']));
        header.is_none_or(|name| include.join(name).exists())
    };
    let mut programs = Vec::new();
    for path in testsuite::files_under(&testsuite::programs_folder(), "c")? {
        let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
        let text = Vec::from_iter(text.lines().filter(is_kept)).join("\n") + "\n";
        programs.extend(translate(&text, &mut Sources::default()).map(|_| text));
    }
    Ok(programs)
}

fn translate(text: &str, sources: &mut Sources) -> Option<hir::Module> {
    let mut options = c::Options::default();
    (options.preprocessor.openmp, options.preprocessor.openacc) = (true, true);
    options.preprocessor.system_folders.push(testsuite::repository().join("include"));
    let (text, mut diagnostics) = (PRELUDE.to_owned() + text, Diagnostics::default());
    let unit = c::preprocess::preprocess_text(
        "fuzz.c",
        text.as_bytes(),
        &options.preprocessor,
        sources,
        &mut diagnostics,
    );
    let module = unit.and_then(|unit| c::translate(unit, &options, sources, &mut diagnostics));
    for diagnostic in diagnostics.iter().take(2) {
        diagnostic.render(sources, false);
    }
    module
}

fn compile(text: &str, target: Target) -> Result<(), String> {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let Some(mut module) = translate(text, &mut sources) else { return Ok(()) };
    regions::prepare(&mut module, &sources, &mut diagnostics);
    if diagnostics.has_errors() {
        return Ok(());
    }
    let lowered = regions::lower(&module, target, &sources, &mut diagnostics);
    if diagnostics.has_errors() { Ok(()) } else { hir::verify(&lowered) }
}

/// Calls `found` with the seed, the program and the fault.
fn try_seeds(seeds: std::ops::Range<u64>, mut found: impl FnMut(u64, &str, String)) -> Result<()> {
    let programs = corpus()?;
    ensure!(!programs.is_empty(), "no test program compiles");
    let corpus = Vec::from_iter(programs.iter().map(|text| mutate::pieces(text)));
    for seed in seeds {
        let text = mutate::mutant(&corpus, &mut fastrand::Rng::with_seed(seed));
        let target = match seed % 3 {
            0 => Target::Host,
            1 => Target::Cpu,
            _ => Target::Gpu { arch: "sm_90".into() },
        };
        let outcome = panic::catch_unwind(|| compile(&text, target)).unwrap_or_else(|payload| {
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
    let (first, count) = number(1).zip(number(2)).context("usage: fuzz FIRST COUNT")?;
    let mut kinds = HashSet::new();
    try_seeds(first..first + count, |seed, text, fault| {
        let summary = fault.lines().next().unwrap_or_default();
        // Names and numbers differ between programs that show one fault.
        if kinds
            .insert(summary.split('`').step_by(2).collect::<String>().replace(char::is_numeric, ""))
        {
            println!("fuzz-{seed}.c: {summary}");
            std::fs::write(format!("fuzz-{seed}.c"), PRELUDE.to_owned() + text)
                .expect("a writable folder");
        }
    })?;
    ensure!(kinds.is_empty(), "{} kinds of fault in {count} programs", kinds.len());
    println!("no fault in {count} programs");
    Ok(())
}

#[test]
fn damaged_programs_get_errors_or_valid_ir() {
    try_seeds(0..100, |seed, text, fault| panic!("seed {seed}: {fault}\n{text}")).unwrap();
}

//! A snapshot of each pass: `tests/passes/PASS.c` is a small input, and `PASS.hir` is the module after
//! that pass, with its messages. `PASS.CASE.c` is one more case, and `.f90` is Fortran.
//!
//! A first line that holds `target: NAME` picks the target, which is otherwise `sm_90`.
//! `UPDATE_EXPECT=1 cargo test -p regions` rewrites the snapshots; read them before you commit.

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use regions::{Pipeline, Stop, Target, passes};
use source::{Diagnostics, Sources};

fn main() -> std::process::ExitCode {
    // Kernels are named by their file's path, which must be the same everywhere.
    std::env::set_current_dir("tests/passes").unwrap();
    let files = std::fs::read_dir(".").unwrap().map(|entry| entry.unwrap().file_name().into());
    let inputs: Vec<PathBuf> =
        files.filter(|it: &PathBuf| it.extension().unwrap() != "hir").collect();
    let untested =
        Vec::from_iter(passes::names().filter(|&pass| inputs.iter().all(|it| pass_of(it) != pass)));
    let mut trials = vec![Trial::test("every_pass_has_a_snapshot", move || match untested[..] {
        [] => Ok(()),
        _ => Err(format!("tests/passes has no input for {untested:?}").into()),
    })];
    trials.extend(
        inputs
            .into_iter()
            .map(|input| Trial::test(input.display().to_string(), move || check(&input))),
    );
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn pass_of(input: &Path) -> &str {
    input.file_prefix().unwrap().to_str().unwrap()
}

fn check(input: &Path) -> Result<(), Failed> {
    let pass = pass_of(input);
    let (before, after) = (
        compile(input, passes::names().take_while(|&it| it != pass).last()),
        compile(input, Some(pass)),
    );
    if before == after {
        return Err(format!("`{pass}` does nothing to this input:\n{after}").into());
    }
    expect_test::expect_file![std::path::absolute(input.with_extension("hir"))?].assert_eq(&after);
    Ok(())
}

/// The messages so far, and the module after this pass or else after the frontend.
fn compile(input: &Path, pass: Option<&str>) -> String {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let text = std::fs::read_to_string(input).unwrap();
    let module = if input.extension().unwrap() == "c" {
        let mut options = c::Options { name: input.display().to_string(), ..Default::default() };
        (options.preprocessor.openmp, options.preprocessor.openacc) = (true, true);
        c::compile(input, &options, &mut sources, &mut diagnostics)
    } else {
        let options = fortran::Options {
            openmp: true,
            openacc: true,
            has_devices: true,
            ..Default::default()
        };
        fortran::compile(input, text.as_bytes(), &options, &mut sources, &mut diagnostics)
            .map(|it| it.module)
    };
    let mut module = module.unwrap_or_else(|| panic!("{diagnostics:#?}"));
    if let Some(pass) = pass {
        let pipeline = Pipeline {
            stop: Stop::after(pass).expect("a pass has this name"),
            verifies: true,
            ..Pipeline::default()
        };
        pipeline.prepare(&mut module, &sources, &mut diagnostics);
        module = pipeline.lower(&module, &target_of(&text), &sources, &mut diagnostics);
    }
    let messages =
        String::from_iter(diagnostics.iter().map(|it| it.render(&sources, false) + "\n"));
    assert!(!messages.contains("internal error"), "{messages}");
    without_hashes(&(messages + &hir::print(&module)))
}

fn target_of(text: &str) -> Target {
    match text.lines().next().and_then(|line| line.split_once("target: ")).map(|it| it.1) {
        Some("host") => Target::Host,
        Some("cpu") => Target::Cpu,
        arch => Target::Gpu { arch: arch.unwrap_or("sm_90").to_owned() },
    }
}

/// Names end in a hash of the file and of the predefined macros, which would change every snapshot.
fn without_hashes(text: &str) -> String {
    regex_lite::Regex::new(r"_[0-9a-f]{16}|_[0-9a-f]*\.\.\.")
        .unwrap()
        .replace_all(text, "")
        .into_owned()
}

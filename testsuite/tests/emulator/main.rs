//! The emulator finds faults that would hang a GPU or give it wrong results.

use std::fs;
use std::process::Command;

use tempfile::TempDir;
use testsuite::repository;

const EMULATORS: [&str; 2] = ["emu32", "emu64"];

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

/// The command that builds `a.out` in the folder.
fn ferry(folder: &TempDir, source: &str, target: &str) -> Command {
    let mut command = Command::new(testsuite::ferry());
    command.args(["-fopenmp", "-O2", &format!("--offload-arch={target}")]).current_dir(folder);
    command.arg(repository().join("testsuite/tests/emulator").join(source));
    command
}

fn program(folder: &TempDir) -> Command {
    let mut command = Command::new(folder.path().join("a.out"));
    command.env("FERRY_DEVICE", "emu").env("OMP_TARGET_OFFLOAD", "mandatory");
    command
}

#[test]
fn faults_are_errors_at_their_lines() {
    let folder = TempDir::new().unwrap();
    let faults = [
        ("skipped", "only 63 of 64 threads reached this barrier: thread 5"),
        ("different", "waits at another barrier"),
        ("deadlock", "deadlock"),
        ("pointer", "used the bad address 0x8"),
    ];
    for target in EMULATORS {
        succeed(&mut ferry(&folder, "faults.c", target));
        for (fault, message) in faults {
            let output = program(&folder).arg(fault).output().unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            let marked = |line: &str| line.ends_with(&format!("// {fault}"));
            let line = include_str!("faults.c").lines().position(marked).unwrap() + 1;
            assert_eq!(output.status.code(), Some(1), "{target}: {errors}");
            let headline = errors.lines().next().unwrap_or_default();
            assert!(headline.contains(message), "{target}: {errors}");
            assert!(errors.contains(&format!("faults.c:{line}:")), "{target}: {errors}");
        }
    }
}

/// Whether a reduction is right on each emulator, once the device runtime has lost the line of
/// reduce.rs that has this comment.
fn reduction_is_right_without(comment: Option<&str>) -> [bool; 2] {
    let folder = TempDir::new().unwrap();
    let runtime = folder.path().join("devicertl");
    let sources = ["devicertl", "runtime/abi/src"];
    succeed(
        Command::new("cp")
            .args(["-R", "--parents"])
            .args(sources)
            .arg(folder.path())
            .current_dir(repository()),
    );
    if let Some(comment) = comment {
        let path = runtime.join("src/reduce.rs");
        let text = fs::read_to_string(&path).unwrap();
        let barrier =
            text.lines().find(|line| line.contains("barrier(") && line.ends_with(comment));
        fs::write(path, text.replacen(barrier.expect("the barrier's line"), "", 1)).unwrap();
    }
    let bitcode = folder.path().join("runtime.bc");
    let flags = fs::read_to_string(runtime.join("bitcode.flags")).unwrap();
    // The repository's folder selects the compiler whose bitcode Ferry reads.
    let mut rustc = Command::new("rustc");
    rustc.current_dir(repository()).args(flags.split_whitespace());
    succeed(rustc.arg(runtime.join("src/lib.rs")).arg("-o").arg(&bitcode));

    EMULATORS.map(|target| {
        succeed(ferry(&folder, "reduction.c", target).env("FERRY_DEVICE_RUNTIME", &bitcode));
        program(&folder).env("FERRY_EMU_SEED", "0").status().unwrap().success()
    })
}

#[test]
fn the_reduction_needs_each_of_its_barriers() {
    assert_eq!(reduction_is_right_without(None), [true; 2]);
    assert_eq!(reduction_is_right_without(Some("The slots are full.")), [false; 2]);
    assert_eq!(reduction_is_right_without(Some("The slots are free.")), [false; 2]);
}

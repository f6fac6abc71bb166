//! Compiles the device runtime, and the kernels of one test, to LLVM bitcode. The build fails if the
//! runtime or a primitive is not as the compiler will call it.

mod agreement;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// rustc must not optimise. It does not know that a barrier is convergent, so it would copy one
/// into the two arms of a branch, and `&mut` would let it carry a load across one.
const FLAGS: &str = include_str!("../../../devicertl/bitcode.flags");

const PRIMITIVES: &str = "src/device/primitives";

fn setting(name: &str) -> PathBuf {
    env::var_os(name).expect("cargo sets this for build scripts").into()
}

/// Leaves `NAME/devicertl.bc`, and returns the same code as text.
fn compile(source: &str, name: &str) -> String {
    let folder = setting("OUT_DIR").join(name);
    let status = Command::new(setting("RUSTC"))
        .current_dir(setting("CARGO_MANIFEST_DIR").join("../.."))
        .args(FLAGS.split_whitespace())
        .args(["--emit", "llvm-ir", source, "--out-dir"])
        .arg(&folder)
        .status()
        .expect("rustc runs");
    assert!(status.success(), "{source} does not compile to bitcode");
    read(&folder.join("devicertl.ll"))
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn main() {
    let mut code = compile("devicertl/src/lib.rs", "runtime");
    for file in fs::read_dir(PRIMITIVES).into_iter().flatten().flatten() {
        code += &read(&file.path());
    }
    for fault in agreement::faults(&code) {
        println!("cargo::error={fault}");
    }
    compile("irbuilder/backend/src/device/tests/barriers.rs", "barriers");
    println!("cargo::rerun-if-changed=../../devicertl/src");
    println!("cargo::rerun-if-changed=../../runtime/abi/src/support.rs");
    println!("cargo::rerun-if-changed=src/device/tests/barriers.rs");
    println!("cargo::rerun-if-changed={PRIMITIVES}");
}

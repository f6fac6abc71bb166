//! Compiles the device runtime to the bitcode that every device link starts from.

use std::env;
use std::path::Path;
use std::process::Command;

/// rustc must not optimise. It does not know that a barrier is convergent, so it would copy one
/// into the two arms of a branch, and `&mut` would let it carry a load across one.
const FLAGS: &str = include_str!("../../devicertl/bitcode.flags");

fn main() {
    let setting = |name| env::var_os(name).expect("cargo sets this for build scripts");
    let workspace = Path::new(&setting("CARGO_MANIFEST_DIR")).join("../..");
    for (source, bitcode) in [
        ("devicertl/src/lib.rs", "devicertl.bc"),
        ("irbuilder/backend/src/device/tests/barriers.rs", "barriers.bc"),
    ] {
        let status = Command::new(setting("RUSTC"))
            .current_dir(&workspace)
            .args(FLAGS.split_whitespace())
            .arg(source)
            .arg("-o")
            .arg(Path::new(&setting("OUT_DIR")).join(bitcode))
            .status()
            .expect("rustc runs");
        assert!(status.success(), "{source} does not compile to bitcode");
    }
    println!("cargo::rerun-if-changed=../../devicertl/src");
    println!("cargo::rerun-if-changed=../../runtime/abi/src/support.rs");
    println!("cargo::rerun-if-changed=src/device/tests/barriers.rs");
}

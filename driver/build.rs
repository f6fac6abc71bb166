//! With the `static-llvm` feature, links the parts of LLVM that Ferry uses into the compiler, which
//! then starts sooner and needs no package of LLVM. `llvm-sys` can do this too, but its choice
//! holds for the whole workspace, whose tests link far faster against the shared library.

use std::error::Error;
use std::process::Command;

const COMPONENTS: &str = "x86 nvptx amdgpu passes linker irreader bitwriter executionengine";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var_os("CARGO_FEATURE_STATIC_LLVM").is_none() {
        return Ok(());
    }
    let mut query = Command::new("llvm-config-22");
    let answer =
        query.args(["--link-static", "--libfiles"]).args(COMPONENTS.split(' ')).output()?;
    if !answer.status.success() {
        return Err(String::from_utf8_lossy(&answer.stderr).into());
    }
    let system = ["-l:libz.a", "-l:libzstd.a", "-lstdc++", "-lm", "-lc"];
    for argument in String::from_utf8(answer.stdout)?.split_whitespace().chain(system) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

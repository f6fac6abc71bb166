//! A toolchain that needs neither the checkout nor LLVM's packages: as an archive, or installed.

use std::path::Path;

use anyhow::{Context, Result};
use testsuite::{repository, target_folder};
use xshell::{Shell, cmd};

use crate::arguments::Arguments;
use crate::toolchain::{self, Profile};

fn lay_out(shell: &Shell, root: &Path) -> Result<()> {
    toolchain::build(shell, Profile::Release, root)?;
    for name in ["README.md", "docs", "examples"] {
        toolchain::copy(&repository().join(name), &root.join(name))?;
    }
    Ok(cmd!(shell, "strip {root}/bin/ferry").run()?)
}

pub fn archive(shell: &Shell) -> Result<()> {
    let name = concat!("ferry-", env!("CARGO_PKG_VERSION"), "-x86_64-linux");
    let folder = target_folder().join("dist");
    shell.remove_path(&folder)?;
    lay_out(shell, &folder.join(name))?;
    let tar = cmd!(shell, "tar --owner=0 --group=0 -C {folder} -cJf {folder}/{name}.tar.xz {name}");
    tar.env("XZ_OPT", "-T0").run()?;
    eprintln!("The archive is {}/{name}.tar.xz", folder.display());
    Ok(())
}

/// The toolchain keeps a folder of its own, since its `stddef.h` and `libomp` in a shared prefix
/// would be found by other compilers.
pub fn install(shell: &Shell, mut arguments: Arguments) -> Result<()> {
    let prefix = arguments.path("--prefix")?.context("say where, with `--prefix DIR`")?;
    arguments.finish()?;
    let bin = shell.create_dir(prefix.join("bin"))?;
    lay_out(shell, &prefix.join("lib/ferry"))?;
    for name in ["ferry", "ferry++"] {
        toolchain::link(Path::new("../lib/ferry/bin").join(name), &bin.join(name))?;
    }
    eprintln!("Installed as {}", bin.join("ferry").display());
    Ok(())
}

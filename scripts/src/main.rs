//! `cargo xtask`: the project's chores. It builds without LLVM, since it is what installs LLVM.

mod arguments;
mod bench;
mod dist;
mod glue;
mod gpu_kit;
mod jobs;
mod run_folder;
mod set_up;
mod simulate;
mod toolchain;

use std::process::ExitCode;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

use arguments::Arguments;
use set_up::Purpose;
use toolchain::Profile;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  example                     build the toolchain, then build and run examples/heat.c
  test [--debug] [FILTER...]  build the toolchain and run the tests; the rest goes to nextest
  set-up                      install the packages and NVIDIA's tools that the tests need
  check-glue                  run clang-format and clang-tidy on the C++ in frontend/cxx/clang
  build-toolchain [--debug] [--out DIR]
                              leave a relocatable toolchain in target/toolchain
  run-folder DIR [--devices cpu,emu32] [--timeout SECONDS] [--jobs N] [--containing TEXT]
             [--extensions c,F90] [--verbose] [-- FLAGS...]
                              build and run every program under DIR, and print a table
  simulate [--counts FILE] -- PROGRAM [ARGUMENT...]
                              run a built program's kernels on the simulator
  bench [--rounds N] [--flags FLAGS] [--programs A,B] [TABLE...]
                              compare with Clang, GCC and CUDA, as bench/bench.toml says
  gpu-kit [--arch sm_90] [--add PROGRAM.c]...
                              pack the tests for a machine that has only a GPU's driver
  dist                        make target/dist/ferry-VERSION-x86_64-linux.tar.xz
  install --prefix DIR        install what that archive holds";

fn main() -> ExitCode {
    match run(Arguments::new(std::env::args().skip(1))) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(mut arguments: Arguments) -> Result<ExitCode> {
    let shell = Shell::new()?;
    shell.change_dir(testsuite::repository());
    let done = match arguments.operand().as_deref() {
        Some("example") => arguments.finish().and_then(|()| example(&shell)),
        Some("test") => test(&shell, arguments),
        Some("set-up") => arguments.finish().and_then(|()| set_up::ensure(&shell, Purpose::Test)),
        Some("check-glue") => arguments.finish().and_then(|()| glue::check(&shell)),
        Some("build-toolchain") => {
            let profile = Profile::chosen(&mut arguments);
            let root = arguments.path("--out")?.unwrap_or_else(toolchain::usual_root);
            arguments.finish()?;
            toolchain::build(&shell, profile, &root)
        }
        Some("run-folder") => run_folder::run(&shell, arguments),
        Some("simulate") => return simulate::run(&shell, arguments),
        Some("bench") => bench::run(&shell, arguments),
        Some("gpu-kit") => gpu_kit::build(&shell, arguments),
        Some("dist") => arguments.finish().and_then(|()| dist::archive(&shell)),
        Some("install") => dist::install(&shell, arguments),
        Some("help") | None => {
            println!("{USAGE}");
            Ok(())
        }
        Some(other) => bail!("there is no command `{other}`\n\n{USAGE}"),
    };
    done.map(|()| ExitCode::SUCCESS)
}

fn example(shell: &Shell) -> Result<()> {
    let root = toolchain::usual_root();
    toolchain::build(shell, Profile::Release, &root)?;
    let program = testsuite::target_folder().join("heat");
    cmd!(shell, "{root}/bin/ferry -fopenmp -O2 examples/heat.c -o {program} -lm").run()?;
    Ok(cmd!(shell, "{program}").run()?)
}

fn test(shell: &Shell, mut arguments: Arguments) -> Result<()> {
    let root = toolchain::usual_root();
    set_up::ensure(shell, Purpose::Test)?;
    toolchain::build(shell, Profile::chosen(&mut arguments), &root)?;
    simulate::build_drivers(shell)?;
    let rest = arguments.rest();
    let nextest =
        cmd!(shell, "cargo nextest run --workspace {rest...}").env("FERRY_VERIFY_HIR", "1");
    let libdevice = root.join("lib/libdevice.10.bc");
    Ok(nextest.env("FERRY_TOOLCHAIN", &root).env("FERRY_LIBDEVICE", libdevice).run()?)
}

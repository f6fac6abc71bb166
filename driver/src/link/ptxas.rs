//! `-gpu=ptxinfo`: what NVIDIA's assembler makes of an image's kernels.

use std::path::{Path, PathBuf};
use std::process::Command;

use abi::image::Image;
use anyhow::{Result, ensure};

use crate::options::Options;
use crate::report;

/// Prints each kernel's registers, stack and spills. `image` is one for NVIDIA.
pub fn report(options: &Options, image: &[u8]) -> Result<()> {
    let Image { target, code, .. } = Image::decode(image).expect("the link has just encoded it");
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("image.ptx"), code.strip_suffix(&[0]).unwrap_or(code))?;
    // Since CUDA 13, `ptxas` starts at `sm_75`.
    let gpu = if matches!(target, "sm_70" | "sm_72") { "sm_75" } else { target };
    let toolkit = std::env::var_os("CUDA_HOME").map(|home| Path::new(&home).join("bin/ptxas"));
    let ptxas = toolkit.filter(|it| it.exists()).unwrap_or(PathBuf::from("ptxas"));
    let mut command = Command::new(ptxas);
    command.args(["-v", "-arch", gpu, "-o"]);
    command.args(["image.cubin", "image.ptx"].map(|name| folder.path().join(name)));
    match command.output() {
        Ok(output) => {
            let said = String::from_utf8_lossy(&output.stderr);
            report::say(said.trim_end());
            ensure!(output.status.success(), "`ptxas` failed on the code for {target}");
        }
        Err(_) if options.warnings.are_hidden => {}
        Err(error) => report::say(format_args!(
            "ferry: warning: `-gpu=ptxinfo` needs `ptxas`, on `PATH` or in `CUDA_HOME`: {error}"
        )),
    }
    Ok(())
}

//! Runs NVIDIA's assembler, where it is installed: for a cubin, and for `-gpu=ptxinfo`.

use std::path::{Path, PathBuf};
use std::process::Command;

use abi::image::Image;
use anyhow::{Context, Result, ensure};

use crate::options::Options;
use crate::report;

struct Assembled {
    cubin: Vec<u8>,
    /// Each kernel's registers, stack and spills.
    resources: String,
}

/// Gives an image for NVIDIA its cubin, so that no driver need compile it. The PTX will do without
/// one, so a `ptxas` that is missing, or does not know the GPU, is no error.
pub fn finish(options: &Options, encoded: Vec<u8>, is_named: bool) -> Vec<u8> {
    let is_asked = options.gpu.reports_resources;
    if !is_named && !is_asked {
        return encoded;
    }
    let image = Image::decode(&encoded).expect("the link has just encoded it");
    let own = assemble(options, image.code, image.target);
    let with_cubin = own.as_ref().ok().filter(|_| is_named).map(|Assembled { cubin, .. }| {
        Image { code: &[image.code, cubin].concat(), ..image.clone() }.encode()
    });
    // Since CUDA 13, `ptxas` starts at `sm_75`.
    let is_retired = is_asked && matches!(image.target, "sm_70" | "sm_72");
    match own
        .or_else(|it| if is_retired { assemble(options, image.code, "sm_75") } else { Err(it) })
    {
        Ok(Assembled { resources, .. }) if is_asked => report::say(resources.trim_end()),
        Err(error) if is_asked && !options.warnings.are_hidden => {
            report::say(format_args!("ferry: warning: `-gpu=ptxinfo` has no answer: {error:#}"));
        }
        Err(error) if options.is_verbose => {
            report::say(format_args!("{} gets no cubin: {error:#}", image.target));
        }
        _ => {}
    }
    with_cubin.unwrap_or(encoded)
}

fn assemble(options: &Options, ptx: &[u8], gpu: &str) -> Result<Assembled> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("image.ptx"), ptx.strip_suffix(&[0]).unwrap_or(ptx))?;
    let toolkit = std::env::var_os("CUDA_HOME").map(|home| Path::new(&home).join("bin/ptxas"));
    let ptxas = toolkit.and_then(|it| it.canonicalize().ok()).unwrap_or(PathBuf::from("ptxas"));
    let mut command = Command::new(ptxas);
    // A cubin records these words, so a folder's name among them would make each build differ.
    command.args(["-v", "-arch", gpu, "image.ptx", "-o", "image.cubin"]).current_dir(&folder);
    if options.is_verbose {
        report::say(format_args!("{command:?}"));
    }
    let output = command.output().context("cannot run `ptxas`, from `CUDA_HOME` or `PATH`")?;
    let resources = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "{}", resources.trim_end());
    Ok(Assembled { cubin: std::fs::read(folder.path().join("image.cubin"))?, resources })
}

//! What a program is built for, and how far it can be tried on a machine without a GPU.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::{nvidia_folder, run, simulation};

/// A value of `--offload-arch`, `host` for a build with no device, or `sanitizer`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device(pub String);

impl Device {
    pub const OFFLOADING: &str = "cpu emu32 emu64 sm_90 gfx942";

    pub fn list(names: &str) -> Vec<Device> {
        names
            .split([' ', ','])
            .filter(|name| !name.is_empty())
            .map(|it| Device(it.into()))
            .collect()
    }

    pub fn is_nvidia(&self) -> bool {
        self.0.starts_with("sm_")
    }

    pub fn is_gpu(&self) -> bool {
        self.is_nvidia() || self.0.starts_with("gfx")
    }

    /// Whether one of the stand-ins' GPUs can run its code.
    pub fn is_simulated(&self) -> bool {
        let capability =
            self.0.strip_prefix("sm_").and_then(|it| it.trim_end_matches('a').parse::<u32>().ok());
        self.0 == "gfx942" || capability.is_some_and(|capability| capability <= 90)
    }

    /// Runs a program on this device, or on the stand-in for it.
    pub fn command(&self, executable: &Path) -> Command {
        let mut command = Command::new(executable);
        command.envs(self.environment());
        if self.is_simulated() {
            command.envs(simulation::environment());
        }
        command
    }

    pub fn flag(&self) -> String {
        match &*self.0 {
            "host" => "--offload-arch=none".into(),
            "sanitizer" => "-fsanitize=offload".into(),
            name => format!("--offload-arch={name}"),
        }
    }

    /// Keeps a run from passing on any other device, or on the host.
    pub fn environment(&self) -> Vec<(&'static str, &'static str)> {
        let kind = match &*self.0 {
            "host" => return Vec::new(),
            "cpu" => "cpu",
            _ if self.is_nvidia() => "cuda",
            _ if self.is_gpu() => "hip",
            _ => "emu",
        };
        vec![("FERRY_DEVICE", kind)]
    }

    /// For a GPU that is not simulated: checks that `executable` holds code for it, and has NVIDIA's assembler check PTX.
    pub fn check_image(&self, executable: &Path, limit: Duration) -> Result<()> {
        let bytes = std::fs::read(executable)?;
        let target = if self.is_nvidia() { ".target " } else { "amdgcn-amd-amdhsa--" };
        let find =
            |wanted: &str| bytes.windows(wanted.len()).position(|it| it == wanted.as_bytes());
        let Some(found) = find(&format!("{target}{}", self.0)) else {
            // A program may manage device memory, and have no kernel.
            ensure!(find("FERRYIMG").is_none(), "the program has no image for {}", self.0);
            return Ok(());
        };
        if !self.is_nvidia() {
            return Ok(());
        }
        let start = bytes[..found].windows(8).rposition(|it| it == b".version").unwrap_or(found);
        let text = bytes[start..].split(|&byte| byte == 0).next().unwrap_or_default();
        let ptx = executable.with_extension("ptx");
        std::fs::write(&ptx, text)?;
        let mut ptxas = Command::new(nvidia_folder().join("bin/ptxas"));
        ptxas.args(["-arch", &self.0, "-o"]).arg(executable.with_extension("cubin")).arg(ptx);
        run(&mut ptxas, limit)?.succeeded().map(drop)
    }
}

//! The devices that code can be built for, as `--offload-arch` spells them.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Cpu,
    Emu32,
    Emu64,
    /// `sm_90`.
    Nvidia(&'static str),
    /// `gfx942`.
    Amd(&'static str),
}

/// Earlier GPUs do not schedule a warp's threads independently, which locks and barriers need.
const NVIDIA: &[&str] = &[
    "sm_70", "sm_72", "sm_75", "sm_80", "sm_86", "sm_87", "sm_88", "sm_89", "sm_90", "sm_90a",
    "sm_100", "sm_100a", "sm_100f", "sm_101", "sm_101a", "sm_101f", "sm_103", "sm_103a", "sm_103f",
    "sm_110", "sm_110a", "sm_110f", "sm_120", "sm_120a", "sm_120f", "sm_121", "sm_121a", "sm_121f",
];

const AMD: &[&str] = &[
    "gfx900", "gfx902", "gfx904", "gfx906", "gfx908", "gfx909", "gfx90a", "gfx90c", "gfx942",
    "gfx950", "gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx1030", "gfx1031", "gfx1032",
    "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx1100", "gfx1101", "gfx1102", "gfx1103",
    "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx1200", "gfx1201",
];

impl Target {
    /// PTX that the driver of any supported NVIDIA GPU compiles.
    pub const PORTABLE_NVIDIA: Target = Target::Nvidia("sm_70");

    pub fn name(self) -> &'static str {
        match self {
            Target::Cpu => "cpu",
            Target::Emu32 => "emu32",
            Target::Emu64 => "emu64",
            Target::Nvidia(name) | Target::Amd(name) => name,
        }
    }

    /// Whether the image is a shared object that the host's processor runs.
    pub fn runs_on_host(self) -> bool {
        matches!(self, Target::Cpu | Target::Emu32 | Target::Emu64)
    }

    pub fn warp_size(self) -> u32 {
        match self {
            Target::Cpu => 1,
            Target::Emu64 => 64,
            Target::Amd(name) if name.starts_with("gfx9") => 64,
            Target::Emu32 | Target::Nvidia(_) | Target::Amd(_) => 32,
        }
    }

    /// Whether the lanes of a warp share one program counter.
    pub(crate) fn is_lockstep(self) -> bool {
        matches!(self, Target::Emu64 | Target::Amd(_))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Target {
    /// A message for the user.
    type Err = String;

    fn from_str(name: &str) -> Result<Target, String> {
        let nvidia = NVIDIA.iter().copied().map(Target::Nvidia);
        let amd = AMD.iter().copied().map(Target::Amd);
        let mut all =
            [Target::Cpu, Target::Emu32, Target::Emu64].into_iter().chain(nvidia).chain(amd);
        all.find(|target| target.name() == name).ok_or_else(|| {
            let choices = if name.starts_with("sm_") {
                format!("the NVIDIA targets are {}", NVIDIA.join(", "))
            } else if name.starts_with("gfx") {
                format!("the AMD targets are {}", AMD.join(", "))
            } else {
                "the targets are cpu, sm_NN, gfxNNN, emu32 and emu64".to_owned()
            };
            format!("unknown offload target `{name}`: {choices}")
        })
    }
}

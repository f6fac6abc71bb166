//! What the command line and the installation decide about the code.

use std::path::PathBuf;

use inkwell::targets::CodeModel;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: Level,
    /// For the host, the `cpu` device and the emulator.
    pub processor: Processor,
    /// For the host: `-fno-pic`. Other code suits both shared libraries and executables.
    pub is_position_dependent: bool,
    /// For the host: `-mcmodel`, which allows more than 2 GiB of static data.
    pub code_model: CodeModel,
    /// For the host: `-fsanitize=address`.
    pub checks_addresses: bool,
    pub tools: Tools,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    #[default]
    O0,
    O1,
    O2,
    O3,
    Os,
    Oz,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Processor {
    /// As `-march` spells it.
    pub name: String,
    /// LLVM's list, as in `+avx2,-fma`.
    pub features: String,
}

/// What a device link uses from outside Ferry. Each is opened only by a link that needs it.
#[derive(Clone, Debug)]
pub struct Tools {
    /// Links the images of `cpu` and the emulator.
    pub cc: PathBuf,
    /// Links AMD code objects.
    pub lld: PathBuf,
    /// NVIDIA's `libdevice.10.bc`.
    pub libdevice: Option<PathBuf>,
    /// The folder that holds AMD's `ocml.bc`.
    pub rocm_bitcode: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// For the host an object file, and for a device an encoded [`abi::image::Image`].
    Binary,
    /// x86-64, PTX or AMDGCN.
    Assembly,
    LlvmText,
    LlvmBitcode,
}

impl Default for Processor {
    fn default() -> Processor {
        Processor { name: "x86-64".to_owned(), features: String::new() }
    }
}

impl Default for Tools {
    fn default() -> Tools {
        Tools { cc: "cc".into(), lld: "ld.lld-22".into(), libdevice: None, rocm_bitcode: None }
    }
}

//! LLVM's code generator for one target: its pass pipelines and its output.

use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target as LlvmTarget, TargetMachine,
    TargetTriple,
};

use crate::{Error, Level, Options, Output, Processor, Result, Target};

pub(crate) struct Machine {
    llvm: TargetMachine,
    level: Level,
}

/// LLVM ends the process when it meets a processor that it does not know.
const PROCESSORS: &str = "x86-64 x86-64-v2 x86-64-v3 x86-64-v4 nocona core2 penryn nehalem corei7 \
    westmere sandybridge corei7-avx ivybridge core-avx-i haswell core-avx2 broadwell skylake \
    skylake-avx512 cascadelake cooperlake cannonlake icelake-client icelake-server rocketlake \
    tigerlake sapphirerapids emeraldrapids graniterapids graniterapids-d diamondrapids alderlake \
    raptorlake meteorlake arrowlake arrowlake-s lunarlake pantherlake novalake wildcatlake atom \
    bonnell silvermont slm goldmont goldmont-plus tremont gracemont sierraforest grandridge \
    clearwaterforest knl knm k8 k8-sse3 opteron opteron-sse3 athlon64 athlon64-sse3 athlon-fx \
    amdfam10 barcelona btver1 btver2 bdver1 bdver2 bdver3 bdver4 znver1 znver2 znver3 znver4 znver5";

impl Processor {
    /// The processor that `-march` names, which may be `native`.
    pub fn named(name: &str) -> Option<Processor> {
        if name == "native" {
            return Some(Processor {
                name: TargetMachine::get_host_cpu_name().to_string(),
                features: TargetMachine::get_host_cpu_features().to_string(),
            });
        }
        let is_known = PROCESSORS.split(' ').any(|known| known == name);
        is_known.then(|| Processor { name: name.to_owned(), features: String::new() })
    }
}

const DEVICE_MODELS: (RelocMode, CodeModel) = (RelocMode::PIC, CodeModel::Default);

impl Machine {
    pub fn host(options: &Options) -> Result<Machine> {
        let model = if options.is_position_dependent { RelocMode::Static } else { RelocMode::PIC };
        Machine::x86(options, (model, options.code_model))
    }

    pub fn device(target: Target, options: &Options) -> Result<Machine> {
        let config = InitializationConfig::default();
        match target {
            Target::Cpu | Target::Emu32 | Target::Emu64 => Machine::x86(options, DEVICE_MODELS),
            Target::Nvidia(name) => {
                static START: Once = Once::new();
                START.call_once(|| LlvmTarget::initialize_nvptx(&config));
                // Later GPUs default to a version that has `alloca`, which these do not.
                let features =
                    if name.len() == "sm_80".len() && name < "sm_87" { "+ptx74" } else { "" };
                Machine::new("nvptx64-nvidia-cuda", name, features, DEVICE_MODELS, options.level)
            }
            Target::Amd(name) => {
                static START: Once = Once::new();
                START.call_once(|| LlvmTarget::initialize_amd_gpu(&config));
                let features = format!("+wavefrontsize{}", target.warp_size());
                Machine::new("amdgcn-amd-amdhsa", name, &features, DEVICE_MODELS, options.level)
            }
        }
    }

    fn x86(options: &Options, models: (RelocMode, CodeModel)) -> Result<Machine> {
        static START: Once = Once::new();
        START.call_once(|| {
            LlvmTarget::initialize_x86(&InitializationConfig::default());
            omit_name_index();
        });
        let Processor { name, features } = &options.processor;
        Machine::new("x86_64-unknown-linux-gnu", name, features, models, options.level)
    }

    fn new(
        triple: &str,
        processor: &str,
        features: &str,
        (relocation, size): (RelocMode, CodeModel),
        level: Level,
    ) -> Result<Machine> {
        let triple = TargetTriple::create(triple);
        let effort = match level {
            Level::O0 => OptimizationLevel::None,
            Level::O1 => OptimizationLevel::Less,
            Level::O2 | Level::Os | Level::Oz => OptimizationLevel::Default,
            Level::O3 => OptimizationLevel::Aggressive,
        };
        let llvm = LlvmTarget::from_triple(&triple)
            .map_err(|message| Error::Failed(message.to_string()))?
            .create_target_machine(&triple, processor, features, effort, relocation, size)
            .ok_or_else(|| Error::Failed(format!("LLVM cannot generate code for {processor}")))?;
        Ok(Machine { llvm, level })
    }

    /// Gives the module this machine's triple and data layout.
    pub fn adopt(&self, module: &Module<'_>) {
        module.set_triple(&self.llvm.get_triple());
        module.set_data_layout(&self.llvm.get_target_data().get_data_layout());
    }

    /// Runs a pipeline that is written as for `opt -passes`.
    pub fn run(&self, module: &Module<'_>, passes: &str) -> Result<()> {
        let tuning = PassBuilderOptions::create();
        let vectorizes = matches!(self.level, Level::O2 | Level::O3 | Level::Os);
        tuning.set_loop_vectorization(vectorizes);
        tuning.set_loop_slp_vectorization(vectorizes);
        tuning.set_loop_interleaving(vectorizes);
        tuning.set_loop_unrolling(matches!(self.level, Level::O2 | Level::O3));
        module
            .run_passes(passes, &self.llvm, tuning)
            .map_err(|message| Error::Failed(message.to_string()))
    }

    pub fn optimize(&self, module: &Module<'_>) -> Result<()> {
        self.run(module, &format!("default<{:?}>", self.level))
    }

    /// `Output::Binary` gives an object file.
    pub fn emit(&self, module: &Module<'_>, output: Output) -> Result<Vec<u8>> {
        let kind = match output {
            Output::LlvmText => return Ok(module.print_to_string().to_bytes().to_vec()),
            Output::LlvmBitcode => return Ok(crate::bitcode(module)),
            Output::Assembly => FileType::Assembly,
            Output::Binary => FileType::Object,
        };
        if output == Output::Binary && self.llvm.get_target().get_name() == c"amdgcn" {
            embed_bitcode(module);
        }
        self.llvm.set_asm_verbosity(output == Output::Assembly);
        let buffer = self.llvm.write_to_memory_buffer(module, kind);
        Ok(buffer.map_err(|message| Error::Failed(message.to_string()))?.as_slice().to_vec())
    }
}

/// gdb takes an index of names to cover a whole program, and fails where another compiler's part has
/// none. LLVM's C interface has no other way to leave it out.
fn omit_name_index() {
    let words = [c"ferry".as_ptr(), c"-accel-tables=Disable".as_ptr()];
    // SAFETY: these are two strings that last, and no machine for x86 exists yet to read the option.
    unsafe { llvm_sys::support::LLVMParseCommandLineOptions(2, words.as_ptr(), c"".as_ptr()) }
}

/// An AMD code object carries the IR that it was made from, for the simulator to run. LLVM keeps a
/// section of this name out of the loaded segments, so it never reaches the GPU.
fn embed_bitcode(module: &Module<'_>) {
    let bitcode = module.get_context().const_string(&crate::bitcode(module), false);
    let variable = module.add_global(bitcode.get_type(), Some(1.into()), "llvm.embedded.module");
    variable.set_initializer(&bitcode);
    variable.set_linkage(Linkage::Private);
    variable.set_section(Some(".llvmbc"));
}

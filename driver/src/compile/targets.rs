//! From a frontend's module to the code of the host and of each device, side by side.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use backend::{Output, Target, Unit};
use inkwell::context::Context as LlvmContext;
use inkwell::module::Module as LlvmModule;
use rayon::prelude::*;
use regions::{Pipeline, Stop};
use source::{Diagnostics, Sources};

use super::{Compilation, Products};
use crate::device_code::{self, Record};
use crate::float_modes::FloatModes;
use crate::options::{Input, Language, Side, Stage};
use crate::output;
use crate::report;

/// What Clang has made of a file, beside the constructs in its `hir`.
pub struct Half {
    pub bitcode: Vec<u8>,
    pub seams: cxx::Seams,
}

/// A module that has been through the passes that run once.
#[derive(Clone, Copy)]
struct Program<'a> {
    module: &'a hir::Module,
    half: Option<&'a Half>,
    sources: &'a Sources,
    pipeline: Pipeline,
}

impl Compilation<'_> {
    fn form(&self) -> Output {
        match (self.options.stage, self.options.emits_llvm) {
            (Stage::Assembly, true) => Output::LlvmText,
            (Stage::Assembly, false) => Output::Assembly,
            (_, true) => Output::LlvmBitcode,
            (_, false) => Output::Binary,
        }
    }

    fn targets(&self) -> &[Target] {
        match &self.options.targets {
            _ if !self.options.has_directives() || self.options.side == Side::Host => &[],
            Some(targets) => targets,
            None => &self.toolchain.default_targets,
        }
    }

    pub(super) fn compile_module(
        &self,
        mut module: hir::Module,
        half: Option<&Half>,
        sources: &Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<Products> {
        let options = self.options;
        if options.stage == Stage::Hir && options.side == Side::Both && options.last_pass.is_none()
        {
            return Ok(vec![(self.destination(), self.headed(hir::print(&module)))]);
        }
        if options.saves_temporaries {
            output::write(&self.named(".hir"), hir::print(&module).as_bytes())?;
        }
        if options.insists_on_device && options.has_directives() {
            module.requirements |= abi::registration::Requirements::DEVICE;
        }
        if options.shares_memory() && options.has_directives() {
            module.requirements |= abi::registration::Requirements::UNIFIED_SHARED_MEMORY;
        }
        module.copies_deeply = options.gpu.copies_deeply;
        let pipeline = self.pipeline();
        pipeline.prepare(&mut module, sources, diagnostics);
        report::check(diagnostics)?;
        if options.explains && !module.explanations.is_empty() {
            report::say(regions::explain(&module, sources).trim_end());
        }
        let program = Program { module: &module, half, sources, pipeline };
        match (options.stage, options.side) {
            (Stage::Check, _) => Ok(Vec::new()),
            _ if matches!(pipeline.stop, Stop::Once(_)) => {
                Ok(vec![(self.destination(), self.headed(hir::print(&module)))])
            }
            (_, Side::Device) => self.device_products(program, diagnostics),
            (Stage::Hir, _) => Ok(vec![(
                self.destination(),
                self.headed(self.print_each_side(program, diagnostics)?),
            )]),
            _ => Ok(vec![(self.destination(), self.host_product(program, diagnostics)?)]),
        }
    }

    /// `-ffpe-trap` is for Fortran alone, as it is in GCC.
    pub(super) fn float_modes(&self) -> FloatModes {
        let mut modes = self.options.float_modes;
        if let Language::Fortran { .. } = self.source.language {
            modes.traps |= self.options.fortran_traps;
        }
        modes
    }

    fn pipeline(&self) -> Pipeline {
        let usual = Pipeline::default();
        let stop = self.options.last_pass.filter(|_| self.options.stage == Stage::Hir);
        Pipeline {
            stop: stop.unwrap_or(usual.stop),
            verifies: usual.verifies || std::env::var_os("FERRY_VERIFY_HIR").is_some(),
            default_sizes: self.options.default_sizes,
            optimizes: self.options.codegen.optimize,
        }
    }

    /// The IR of several sources goes to one output, so each says whose it is.
    fn headed(&self, ir: String) -> Vec<u8> {
        let sources = self.options.inputs.iter().filter(|it| matches!(it, Input::Source(_)));
        match sources.count() {
            1 => ir.into(),
            _ => format!("// {}\n{ir}\n", self.source.path.display()).into(),
        }
    }

    /// The host's IR, and then that of each device that is wanted, under its name.
    fn print_each_side(&self, program: Program, diagnostics: &mut Diagnostics) -> Result<String> {
        let mut text = hir::print(&program.lower(None, diagnostics)?);
        if !self.targets().is_empty() {
            text.insert_str(0, "// host\n");
        }
        for &target in self.targets() {
            let code = hir::print(&program.lower(Some(target), diagnostics)?);
            text += &format!("\n// {target}\n{code}");
        }
        Ok(text)
    }

    /// `None` is the host.
    fn generate<'ctx>(
        &self,
        context: &'ctx LlvmContext,
        program: Program,
        target: Option<Target>,
        diagnostics: &mut Diagnostics,
    ) -> Result<LlvmModule<'ctx>> {
        let mut options = self.options.codegen.clone();
        let sanitizes = self.options.sanitizes && self.options.has_directives();
        options.describes_accesses = sanitizes;
        if let Language::Fortran { .. } = self.source.language {
            (options.math_errno, options.recovers_infinities) = (false, false);
        }
        if let Some(target) = target {
            let is_cpu = target == Target::Cpu;
            options.target = if is_cpu { codegen::Target::Cpu } else { codegen::Target::Gpu };
            options.initial_byte = None;
            options.contract &= is_cpu || !self.options.gpu.forbids_fusion;
        }
        let lowered = program.lower(target, diagnostics)?;
        let mut module =
            codegen::generate(context, &lowered, program.sources, &options, diagnostics);
        report::check(diagnostics)?;
        let mut counted_half = None;
        if target.is_none() {
            self.options.hardening.allow_unwinding(&module);
            counted_half = self.count_lines(&module, program.half)?;
        }
        if let Some(Half { bitcode, seams }) = program.half {
            let cxx::Seams { private, renamings, redirections } = seams;
            let globals =
                lowered.variables.values().filter_map(|variable| variable.global.as_ref());
            let stand_ins =
                globals.filter(|it| it.is_stand_in).map(|it| &*it.symbol.name).collect();
            let joined = counted_half.as_ref().unwrap_or(bitcode);
            let redirections = Vec::from_iter(redirections.iter().map(|it| backend::Redirection {
                callee: &it.callee,
                caller: it.caller.as_deref(),
                chooser: &it.chooser,
            }));
            let half =
                backend::Half { bitcode: joined, private, renamings, stand_ins, redirections };
            module = backend::join(context, module, &half, target)?;
            // The tables are named after the bitcode that the devices have.
            let half = backend::Half { bitcode, ..half };
            if target.is_none() && !self.targets().is_empty() {
                for backend::TableEntry { address, name } in backend::table_entries(&module, &half)
                {
                    offload::offer_table(&module, address, &name);
                }
            }
        }
        if sanitizes {
            let is_openacc = self.options.language.preprocessor.openacc;
            backend::sanitize(
                &module,
                backend::Sanitizing { is_host: target.is_none(), is_openacc },
            );
        }
        match target {
            None => {
                self.options.hardening.apply(&module);
                self.options.instruments.apply(&module);
                self.float_modes().apply(&module)?;
                if let Some(heap) = self.options.memory.heap()
                    && self.options.has_directives()
                {
                    crate::managed::redirect_allocations(&module, heap)?;
                }
            }
            Some(Target::Nvidia(_)) => {
                self.options.gpu.tuning.apply(&module);
                if self.options.gpu.has_lines == Some(false) {
                    module.strip_debug_info();
                }
            }
            Some(Target::Amd(_)) if self.options.gpu.has_own_atomics => {
                let unified = abi::registration::Requirements::UNIFIED_SHARED_MEMORY;
                // Updates of memory that the host shares would be lost.
                if !self.options.memory.is_managed && !lowered.requirements.contains(unified) {
                    backend::use_amd_float_atomics(&module);
                }
            }
            Some(_) => {}
        }
        if self.options.saves_temporaries {
            let name = self.named(&format!("-{}.ll", target.map_or("host", Target::name)));
            output::write(&name, module.print_to_string().to_bytes())?;
        }
        Ok(module)
    }

    /// Carries out `--coverage`, and gives Clang's half with its counters.
    fn count_lines(&self, module: &LlvmModule, half: Option<&Half>) -> Result<Option<Vec<u8>>> {
        let options = self.options;
        if !options.instruments.counts_lines {
            return Ok(None);
        }
        let object = options.output.clone().filter(|it| options.stage != Stage::Link && it != "-");
        let stem = std::path::absolute(object.unwrap_or(self.named(".o")).with_extension(""))?;
        let stem = stem.to_str().context("`--coverage` needs a path in UTF-8")?;
        let own = if half.is_some() { &format!("{stem}-constructs") } else { stem };
        backend::count_lines(module, own, &options.backend)?;
        let count = |half: &Half| backend::count_lines_in(&half.bitcode, stem, &options.backend);
        Ok(half.map(count).transpose()?)
    }

    fn device_bitcode(
        &self,
        program: Program,
        target: Target,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<u8>> {
        let context = LlvmContext::create();
        let module = self.generate(&context, program, Some(target), diagnostics)?;
        Ok(backend::bitcode(&module))
    }

    /// Does `work` for the targets side by side.
    fn for_each_target(
        &self,
        work: impl Fn(Target, &mut Diagnostics) -> Result<Vec<u8>> + Sync,
    ) -> (Result<Vec<Vec<u8>>>, Diagnostics) {
        let each = |&target: &Target| {
            let mut diagnostics = Diagnostics::default();
            (work(target, &mut diagnostics), diagnostics)
        };
        let (results, found): (Vec<_>, Vec<_>) = self.targets().par_iter().map(each).unzip();
        let mut diagnostics = Diagnostics::default();
        found.into_iter().for_each(|found| diagnostics.merge(found));
        (results.into_iter().collect(), diagnostics)
    }

    fn host_product(&self, program: Program, diagnostics: &mut Diagnostics) -> Result<Vec<u8>> {
        let context = LlvmContext::create();
        let mut devices = (Ok(Vec::new()), Diagnostics::default());
        let module = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                devices = self
                    .for_each_target(|target, found| self.device_bitcode(program, target, found));
            });
            self.generate(&context, program, None, diagnostics)
        });
        diagnostics.merge(devices.1);
        let (module, bitcodes) = (module?, devices.0?);

        let backend = &self.options.backend;
        if self.options.has_directives() && self.options.side == Side::Both {
            let is_entry = |global: inkwell::values::GlobalValue| {
                let section = global.get_section().map(|section| section.to_bytes());
                // A type's table needs no device unless something else does.
                let suffix = abi::registration::TABLE_ENTRY_SUFFIX.as_bytes();
                section == Some(abi::registration::ENTRY_SECTION.as_bytes())
                    && !global.get_name().to_bytes().ends_with(suffix)
            };
            let level = device_code::LEVELS.iter().position(|&level| level == backend.level);
            let mut record = Record {
                source: &program.module.name,
                has_entries: module.get_globals().any(is_entry),
                has_chosen_targets: self.options.targets.is_some(),
                level: level.unwrap_or_default() as u8,
                processor: &backend.processor.name,
                features: &backend.processor.features,
                codes: Vec::new(),
            };
            for (&target, bitcode) in self.targets().iter().zip(&bitcodes) {
                record.add(target, bitcode);
            }
            backend::embed(&module, device_code::SECTION, &record.encode());
        }
        Ok(backend::compile_host(&module, backend, self.form())?)
    }

    /// `--offload-device-only`: one output for each target.
    fn device_products(&self, program: Program, diagnostics: &mut Diagnostics) -> Result<Products> {
        let (options, targets) = (self.options, self.targets());
        let destination = self.destination();
        let is_one_file = targets.len() == 1 || destination == Path::new("-");
        ensure!(
            is_one_file || options.output.is_none(),
            "`-o` names one file, and each target has its own: choose one with `--offload-arch`"
        );
        let (outputs, found) = self.for_each_target(|target, found| {
            if options.stage == Stage::Hir {
                return Ok(self.headed(hir::print(&program.lower(Some(target), found)?)));
            }
            let bitcode = self.device_bitcode(program, target, found)?;
            let unit = Unit { name: &program.module.name, bitcode: &bitcode };
            Ok(backend::link_device(&[unit], target, &options.backend, self.form())?.bytes)
        });
        diagnostics.merge(found);
        let paths = targets.iter().map(|target| match is_one_file {
            true => destination.clone(),
            false => self.named(&format!("-{target}{}", self.ending())),
        });
        Ok(paths.zip(outputs?).collect())
    }
}

impl Program<'_> {
    /// `None` is the host.
    fn lower(self, target: Option<Target>, diagnostics: &mut Diagnostics) -> Result<hir::Module> {
        let target = match target {
            None => regions::Target::Host,
            Some(Target::Cpu) => regions::Target::Cpu,
            Some(gpu) => regions::Target::Gpu { arch: gpu.name().to_owned() },
        };
        let lowered = self.pipeline.lower(self.module, &target, self.sources, diagnostics);
        report::check(diagnostics)?;
        Ok(lowered)
    }
}

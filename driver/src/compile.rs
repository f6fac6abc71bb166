//! Takes one source file as far as the options ask.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use backend::{Output, Target, Unit};
use c::preprocess::{self, Dependency, MacroOption};
use inkwell::context::Context as LlvmContext;
use inkwell::module::Module as LlvmModule;
use rayon::prelude::*;
use source::{Diagnostics, Sources};

use crate::device_code::{self, Record};
use crate::options::{Language, Options, Side, Source, Stage};
use crate::output::Pending;
use crate::report::{self, Report, Reported};
use crate::toolchain::Toolchain;
use crate::{dependencies, output, system};

pub struct Compilation<'a> {
    pub options: &'a Options,
    pub toolchain: &'a Toolchain,
    pub source: &'a Source,
    /// Where an object that is only wanted for the link goes. It does not exist yet.
    pub folder: PathBuf,
}

/// A module that has been through `regions::prepare`.
#[derive(Clone, Copy)]
struct Program<'a> {
    module: &'a hir::Module,
    sources: &'a Sources,
}

/// Files to write, once nothing can fail any more.
type Products = Vec<(PathBuf, Vec<u8>)>;

impl Compilation<'_> {
    /// Gives the object for the link, if there is to be one.
    pub fn run(&self, report: &mut Report) -> Result<Option<PathBuf>> {
        let is_linking = self.options.stage == Stage::Link;
        if is_linking {
            std::fs::create_dir(&self.folder)?;
        }
        match self.source.language {
            Language::C | Language::PreprocessedC => {
                for (path, bytes) in self.compile_c(report)? {
                    report.write(&path, &bytes)?;
                }
            }
            Language::Assembly | Language::AssemblyWithMacros => self.assemble(report)?,
        }
        Ok(is_linking.then(|| self.destination()))
    }

    /// The source's name with another ending, in the current folder.
    fn named(&self, ending: &str) -> PathBuf {
        let stem = self.source.path.file_stem().unwrap_or_default();
        OsString::from_iter([stem, ending.as_ref()]).into()
    }

    fn ending(&self) -> &'static str {
        match (self.options.stage, self.options.emits_llvm) {
            (Stage::Assembly, true) => ".ll",
            (Stage::Assembly, false) => ".s",
            (_, true) => ".bc",
            (_, false) => ".o",
        }
    }

    fn destination(&self) -> PathBuf {
        match (self.options.stage, &self.options.output) {
            (Stage::Link, _) if self.options.saves_temporaries => self.named(".o"),
            (Stage::Link, _) => self.folder.join(self.named(".o")),
            (_, Some(output)) => output.clone(),
            (Stage::Preprocess | Stage::Hir, None) => "-".into(),
            (_, None) => self.named(self.ending()),
        }
    }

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

    fn read(&self) -> Result<(&Path, Vec<u8>)> {
        let path = &*self.source.path;
        if path == "-" {
            let mut text = Vec::new();
            std::io::stdin().read_to_end(&mut text).context("cannot read the standard input")?;
            return Ok((Path::new("<stdin>"), text));
        }
        let text = preprocess::read_source(path);
        Ok((path, text.with_context(|| format!("cannot read `{}`", path.display()))?))
    }

    fn compile_c(&self, report: &mut Report) -> Result<Products> {
        let options = self.options;
        let (path, text) = self.read()?;
        let is_preprocessed = self.source.language == Language::PreprocessedC;
        let mut language =
            c::Options { name: path.display().to_string(), ..options.language.clone() };
        language.preprocessor.is_preprocessed = is_preprocessed;
        let preprocessor = &language.preprocessor;
        let list = |sources: &mut Sources, diagnostics: &mut Diagnostics| {
            preprocess::list(path, &text, preprocessor, options.listing, sources, diagnostics)
        };
        let (mut sources, mut diagnostics) = Default::default();
        if options.stage == Stage::Preprocess {
            let listed = list(&mut sources, &mut diagnostics);
            report.take(&mut diagnostics, &sources)?;
            let listed = listed.context(Reported)?;
            let text = (!options.dependencies.is_alone).then(|| (self.destination(), listed.text));
            return Ok(self.rule(&listed.dependencies)?.into_iter().chain(text).collect());
        }
        if options.saves_temporaries
            && !is_preprocessed
            && let Some(listed) = list(&mut Sources::default(), &mut Diagnostics::default())
        {
            output::write(&self.named(".i"), &listed.text)?;
        }

        let preprocessed =
            preprocess::preprocess_text(path, &text, preprocessor, &mut sources, &mut diagnostics);
        let headers = preprocessed.as_ref().map_or(Vec::new(), |unit| unit.dependencies.clone());
        let module =
            preprocessed.and_then(|unit| c::translate(unit, &language, &sources, &mut diagnostics));
        report.take(&mut diagnostics, &sources)?;
        let module = module.context(Reported)?;

        let products = self.compile_module(module, &sources, &mut diagnostics);
        report.take(&mut diagnostics, &sources)?;
        Ok(self.rule(&headers)?.into_iter().chain(products?).collect())
    }

    fn rule(&self, headers: &[Dependency]) -> Result<Option<(PathBuf, Vec<u8>)>> {
        let Options { dependencies: wanted, output, stage, .. } = self.options;
        if !wanted.is_wanted {
            return Ok(None);
        }
        let file = match (&wanted.file, output) {
            (Some(file), _) => file.clone(),
            _ if wanted.is_alone => self.destination(),
            (_, Some(output)) => output.with_extension("d"),
            (_, None) => self.named(".d"),
        };
        let object = output.clone().filter(|_| *stage != Stage::Preprocess);
        let object = object.unwrap_or_else(|| self.named(".o"));
        Ok(Some((file, dependencies::rule(wanted, &object, &self.source.path, headers)?)))
    }

    /// All that follows the frontend.
    fn compile_module(
        &self,
        mut module: hir::Module,
        sources: &Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<Products> {
        let options = self.options;
        if options.stage == Stage::Hir && options.side == Side::Both {
            return Ok(vec![(self.destination(), hir::print(&module).into_bytes())]);
        }
        if options.saves_temporaries {
            output::write(&self.named(".hir"), hir::print(&module).as_bytes())?;
        }
        regions::prepare(&mut module, sources, diagnostics);
        ensure!(!diagnostics.has_errors(), Reported);
        let program = Program { module: &module, sources };
        match (options.stage, options.side) {
            (Stage::Check, _) => Ok(Vec::new()),
            (_, Side::Device) => self.device_products(program, diagnostics),
            (Stage::Hir, _) => {
                let text = hir::print(&program.lower(None, diagnostics)?);
                Ok(vec![(self.destination(), text.into_bytes())])
            }
            _ => Ok(vec![(self.destination(), self.host_product(program, diagnostics)?)]),
        }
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
        if let Some(target) = target {
            let is_cpu = target == Target::Cpu;
            options.target = if is_cpu { codegen::Target::Cpu } else { codegen::Target::Gpu };
        }
        let lowered = program.lower(target, diagnostics)?;
        if self.options.explains && target.is_none() {
            let explanation = regions::explain(&lowered, program.sources);
            if !explanation.is_empty() {
                report::say(explanation.trim_end());
            }
        }
        let module = codegen::generate(context, &lowered, program.sources, &options, diagnostics);
        ensure!(!diagnostics.has_errors(), Reported);
        if target.is_none() {
            self.options.hardening.apply(&module);
        }
        if self.options.saves_temporaries {
            let name = self.named(&format!("-{}.ll", target.map_or("host", Target::name)));
            output::write(&name, module.print_to_string().to_bytes())?;
        }
        Ok(module)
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
                section == Some(abi::registration::ENTRY_SECTION.as_bytes())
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
                return Ok(hir::print(&program.lower(Some(target), found)?).into_bytes());
            }
            let bitcode = self.device_bitcode(program, target, found)?;
            let unit = Unit { name: &program.module.name, bitcode: &bitcode };
            Ok(backend::link_device(&[unit], target, &options.backend, self.form())?)
        });
        diagnostics.merge(found);
        let paths = targets.iter().map(|target| match is_one_file {
            true => destination.clone(),
            false => self.named(&format!("-{target}{}", self.ending())),
        });
        Ok(paths.zip(outputs?).collect())
    }

    fn assemble(&self, report: &mut Report) -> Result<()> {
        let options = self.options;
        let (action, destination) = match options.stage {
            Stage::Object | Stage::Link => ("-c", Some(Pending::new(&self.destination())?)),
            Stage::Preprocess => ("-E", None),
            _ => return Ok(()),
        };
        let has_macros = self.source.language == Language::AssemblyWithMacros;
        let language = if has_macros { "assembler-with-cpp" } else { "assembler" };
        let mut arguments = Vec::from([action, "-x", language].map(OsString::from));
        for option in &options.language.preprocessor.macros {
            arguments.extend(match option {
                MacroOption::Define(definition) => ["-D".into(), definition.into()],
                MacroOption::Undefine(name) => ["-U".into(), name.into()],
            });
        }
        let folders = options.language.preprocessor.include_folders.iter();
        arguments.extend(folders.flat_map(|folder| ["-I".into(), folder.into()]));
        arguments.extend(options.assembler_flags.iter().cloned());
        arguments.extend(destination.iter().flat_map(|file| ["-o".into(), file.path().into()]));
        arguments.push(self.source.path.clone().into());
        let output = system::run(options, &arguments)?;
        system::pass_on_messages(&output);
        if let Some((path, rule)) = self.rule(&[])? {
            report.write(&path, &rule)?;
        }
        match destination {
            Some(object) => object.finish(),
            None if options.dependencies.is_alone => Ok(()),
            None => report.write(&self.destination(), &output.stdout),
        }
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
        let lowered = regions::lower(self.module, target, self.sources, diagnostics);
        ensure!(!diagnostics.has_errors(), Reported);
        Ok(lowered)
    }
}

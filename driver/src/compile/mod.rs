//! Takes one source file as far as the options ask.

mod assemble;
mod clang;
mod frontends;
mod targets;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use preprocess::Dependency;

use crate::dependencies;
use crate::options::{Language, Options, Source, Stage};
use crate::report::Report;
use crate::toolchain::Toolchain;

pub struct Compilation<'a> {
    pub options: &'a Options,
    pub toolchain: &'a Toolchain,
    pub source: &'a Source,
    /// Where an object that is only wanted for the link goes. It does not exist yet.
    pub folder: PathBuf,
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
        let products = match self.source.language {
            Language::Assembly | Language::AssemblyWithMacros => self.assemble()?,
            Language::Cxx | Language::PreprocessedCxx => {
                let text =
                    if self.source.path == Path::new("-") { self.read()?.1 } else { Vec::new() };
                self.compile_with_clang(&text, report)?
            }
            _ => self.compile(report)?,
        };
        for (path, bytes) in products {
            report.write(&path, &bytes)?;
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

    fn read(&self) -> Result<(&Path, Vec<u8>)> {
        let path = &*self.source.path;
        if path == "-" {
            let text = source::text::read_from(std::io::stdin())
                .context("cannot read the standard input")?;
            return Ok((Path::new("<stdin>"), text));
        }
        let text = source::text::read(path);
        Ok((path, text.with_context(|| format!("cannot read `{}`", path.display()))?))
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
}

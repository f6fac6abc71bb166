//! Assembly, which the system's `cc` turns into an object.

use std::ffi::OsString;

use anyhow::Result;
use preprocess::MacroOption;

use super::{Compilation, Products};
use crate::options::{Language, Stage};
use crate::output::Pending;
use crate::system;

impl Compilation<'_> {
    pub(super) fn assemble(&self) -> Result<Products> {
        let options = self.options;
        let (action, destination) = match options.stage {
            Stage::Object | Stage::Link => ("-c", Some(Pending::new(&self.destination())?)),
            Stage::Preprocess => ("-E", None),
            _ => return Ok(Vec::new()),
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
        let text = destination.is_none() && !options.dependencies.is_alone;
        let text = text.then(|| (self.destination(), output.stdout));
        let products = self.rule(&[])?.into_iter().chain(text).collect();
        destination.map(Pending::finish).transpose()?;
        Ok(products)
    }
}

//! What every step of a device link works on.

use inkwell::context::Context;
use inkwell::module::Module;

use super::fortran;
use crate::ir::Messages;
use crate::machine::Machine;
use crate::marks::INITIALIZER_PREFIX;
use crate::{Error, Options, Output, Result, Target};

/// The device code of one source file.
#[derive(Clone, Copy, Debug)]
pub struct Unit<'a> {
    /// For messages.
    pub name: &'a str,
    pub bitcode: &'a [u8],
}

/// One link in progress.
pub(super) struct Link<'a, 'ctx> {
    pub context: &'ctx Context,
    pub module: &'a Module<'ctx>,
    pub target: Target,
    pub options: &'a Options,
    /// Some of the files are Fortran, so messages use its words.
    pub has_fortran: bool,
    /// Runs the passes that come before retargeting.
    pub neutral: Machine,
    pub messages: Messages<'ctx>,
}

/// Cheap enough for `-O0`, where it removes the branches that belong to other targets.
pub(super) const TIDY: &str = "function(sroa,early-cse,dce,simplifycfg)";

impl Link<'_, '_> {
    /// A symbol as the source names it.
    pub fn name_of(&self, symbol: &str) -> String {
        let symbol = abi::label::whole_function(symbol);
        // LLVM adds a number to keep two files' static symbols apart.
        let numbered =
            symbol.rsplit_once('.').filter(|it| it.1.bytes().all(|byte| byte.is_ascii_digit()));
        let plain = numbered.map_or(symbol, |(stem, _)| stem);
        let plain = abi::label::source_name(plain);
        if self.has_fortran { fortran::as_written(&plain) } else { plain.into_owned() }
    }

    /// A function or a variable, as a phrase for a message.
    pub fn phrase_for(&self, symbol: &str) -> String {
        if symbol == abi::image::INITIALIZER_KERNEL {
            return "the loading of the device's code".to_owned();
        } else if symbol.starts_with(INITIALIZER_PREFIX) {
            return "the initialiser of a `declare target` variable".to_owned();
        }
        // The parts that were outlined from a function have its name before a dot.
        let whole = symbol.split('.').next().filter(|it| !it.is_empty()).unwrap_or(symbol);
        let kernel = whole.strip_prefix("__ferry_").and_then(|it| it.rsplit_once("_l"));
        match kernel.and_then(|(function, rest)| {
            Some((function, rest.split_once('_')?.0.parse::<u32>().ok()?))
        }) {
            Some((function, line)) => {
                format!("the region at line {line} of `{}`", self.name_of(function))
            }
            None => format!("`{}`", self.name_of(whole)),
        }
    }

    /// An error from a GPU's code generator means that the GPU cannot do what the code asks.
    pub fn emit(&self, machine: &Machine, output: Output) -> Result<Vec<u8>> {
        let code = machine.emit(self.module, output)?;
        match self.messages.check() {
            Err(Error::Failed(problem)) if !self.target.runs_on_host() => {
                let missing = vec![crate::Missing { problem, chain: Vec::new() }];
                Err(Error::Unavailable { target: self.target, missing })
            }
            result => result.map(|()| code),
        }
    }
}

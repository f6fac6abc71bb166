//! What every step of a device link works on.

use inkwell::context::Context;
use inkwell::module::Module;

use crate::ir::Messages;
use crate::machine::Machine;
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
    /// Runs the passes that come before retargeting.
    pub neutral: Machine,
    pub messages: Messages<'ctx>,
}

/// Cheap enough for `-O0`, where it removes the branches that belong to other targets.
pub(super) const TIDY: &str = "function(sroa,early-cse,dce,simplifycfg)";

impl Link<'_, '_> {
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

//! What a pass works on, and for which target.

use hir::{Block, FunctionId, Module};
use source::{Diagnostics, Sources};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Host,
    Cpu,
    /// A GPU or the emulator, as `--offload-arch` spells it.
    Gpu {
        arch: String,
    },
}

impl Target {
    pub fn is_gpu(&self) -> bool {
        matches!(self, Target::Gpu { .. })
    }
}

/// What every pass works on.
pub struct Context<'a> {
    pub module: &'a mut Module,
    pub sources: &'a Sources,
    pub diagnostics: &'a mut Diagnostics,
}

impl Context<'_> {
    pub fn each_body(
        &mut self,
        functions: &[FunctionId],
        mut pass: impl FnMut(&mut Self, FunctionId, &mut Block),
    ) {
        for &function in functions {
            if let Some(mut body) = self.module[function].body.take() {
                pass(self, function, &mut body);
                self.module[function].body = Some(body);
            }
        }
    }
}

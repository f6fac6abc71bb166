//! Rewrites `hir` until no construct is left: outlining, recipes, loop schedules and the shape of
//! each kernel.

pub mod data;

use hir::Module;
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

/// What every pass works on.
pub struct Context<'a> {
    pub module: &'a mut Module,
    pub sources: &'a Sources,
    pub diagnostics: &'a mut Diagnostics,
}

/// Does what is the same for all targets: each compute construct becomes a kernel and a launch.
pub fn prepare(_: &mut Module, _: &Sources, _: &mut Diagnostics) {}

/// The code of one target, from a prepared module.
pub fn lower(module: &Module, _: Target, _: &Sources, _: &mut Diagnostics) -> Module {
    module.clone()
}

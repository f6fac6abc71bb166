//! Translates hir to LLVM IR.

mod options;

use inkwell::context::Context;
use inkwell::module::Module;
use source::{Diagnostics, Sources, Span};

pub use options::{DebugInfo, Options, Target};

/// Translates a module in which no construct is left. The result is valid unless `diagnostics`
/// gained an error.
pub fn generate<'ctx>(
    context: &'ctx Context,
    hir: &hir::Module,
    _sources: &Sources,
    _options: &Options,
    diagnostics: &mut Diagnostics,
) -> Module<'ctx> {
    diagnostics.unsupported(Span::NONE, "code generation");
    context.create_module(&hir.name)
}

//! Translates hir to LLVM IR.
//!
//! Every target gets the same kind of IR: x86-64's data layout and calling convention, and pointers
//! in address space 0. `backend` retargets it. The IR is naive, with each variable in a stack slot,
//! and says all that the optimiser could use.

mod abi;
mod aliasing;
mod arithmetic;
mod assembly;
mod atomics;
mod complex;
mod convert;
mod debug;
mod descriptions;
mod expr;
mod functions;
mod generator;
mod globals;
mod groups;
mod intrinsics;
mod ir;
mod library;
mod loops;
mod offload;
mod options;
mod outline;
mod place;
mod scopes;
mod spelling;
mod stmt;
mod strictness;
mod symbols;
mod types;

use inkwell::context::Context;
use inkwell::module::Module;
use source::{Diagnostics, Sources, Span};

pub use options::{DebugInfo, Options, Target};

/// Translates a module in which no construct is left. The result is valid unless `diagnostics`
/// gained an error.
pub fn generate<'ctx>(
    context: &'ctx Context,
    hir: &hir::Module,
    sources: &Sources,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Module<'ctx> {
    if let Err(fault) = hir::verify(hir) {
        diagnostics.error(Span::NONE, format!("internal error: {fault}"));
        return context.create_module(&hir.name);
    }
    // A device has no floating-point environment that a program could reach.
    let is_host = options.target == Target::Host;
    let strict = if is_host { strictness::strict_functions(hir) } else { Default::default() };
    let options = options.restricted_by(hir, !strict.is_empty());
    generator::Generator::new(context, hir, sources, &options, strict, diagnostics).run()
}

//! Links, optimises and emits code for each target.

mod device;
mod error;
mod host;
mod ir;
mod machine;
mod options;
mod system;
mod target;
mod vector_math;

pub use device::{Unit, link_device, link_wide_cpu};
pub use error::{Error, Missing, Result};
pub use host::{bitcode, compile_host, embed};
pub use options::{Level, Options, Output, Processor, Tools};
pub use target::Target;

/// In a debug build of the compiler, refuses IR that breaks LLVM's rules.
fn verify(module: &inkwell::module::Module<'_>, when: &str) -> Result<()> {
    if !cfg!(debug_assertions) {
        return Ok(());
    }
    module.verify().map_err(|problem| {
        Error::Failed(format!("internal error: invalid LLVM IR {when}:\n{}", problem.to_string()))
    })
}

//! `--coverage`: counters in the host's code, and the notes that lead from them to source lines.

use inkwell::context::Context;
use inkwell::module::Module;

use crate::ir::{self, Messages};
use crate::machine::Machine;
use crate::{Error, Options, Result};

/// Writes `STEM.gcno`, and has the program add its counts to `STEM.gcda`. The module has line
/// tables, and is of one unit, since LLVM would count every function once for each.
pub fn count_lines(module: &Module<'_>, stem: &str, options: &Options) -> Result<()> {
    let context = module.get_context();
    let [notes, counts] =
        ["gcno", "gcda"].map(|it| context.metadata_string(&format!("{stem}.{it}")));
    for unit in module.get_global_metadata("llvm.dbg.cu") {
        let files = context.metadata_node(&[notes.into(), counts.into(), unit.into()]);
        module
            .add_global_metadata("llvm.gcov", &files)
            .map_err(|it| Error::Failed(it.to_string()))?;
    }
    let messages = Messages::of(module);
    let machine = Machine::host(options)?;
    machine.adopt(module);
    machine.run(module, "insert-gcov-profiling")?;
    messages.check()
}

/// The same for Clang's half of a file, before it is joined.
pub fn count_lines_in(bitcode: &[u8], stem: &str, options: &Options) -> Result<Vec<u8>> {
    let context = Context::create();
    let module = ir::load(&context, bitcode)?;
    count_lines(&module, stem, options)?;
    Ok(ir::bitcode(&module))
}

//! Cuts a GPU's debug information down to line tables, which profilers read and which cost no speed.

use inkwell::module::Module;

use super::link::Link;
use crate::{Result, Target, ir};

pub(super) fn keep_only<'ctx>(link: &Link<'_, 'ctx>, module: Module<'ctx>) -> Result<Module<'ctx>> {
    if module.get_global_metadata_size("llvm.dbg.cu") == 0 {
        return Ok(module);
    }
    link.neutral.run(&module, "strip-nonlinetable-debuginfo")?;
    if matches!(link.target, Target::Amd(_)) {
        return Ok(module);
    }
    // With any DWARF section, PTX says `debug`, and `ptxas` gives up optimising. It builds the table
    // from `.loc` directives alone. LLVM's C interface can ask for those only in a module's text.
    let text = module.print_to_string();
    let text = text.to_string_lossy();
    ir::parse(link.context, &String::from_iter(text.split_inclusive('\n').flat_map(as_directives)))
}

/// The pieces of a line of a module's text, changed if it describes a file's unit.
fn as_directives(line: &str) -> [&str; 3] {
    let is_unit = line.starts_with('!') && line.contains(" = distinct !DICompileUnit(");
    match is_unit.then(|| line.rsplit_once("emissionKind: LineTablesOnly")).flatten() {
        Some((before, after)) => [before, "emissionKind: DebugDirectivesOnly", after],
        None => [line, "", ""],
    }
}

//! The Fortran frontend: `lines` undoes the source form, `parse` makes a syntax tree, and `lower`
//! checks it and turns it into `hir`.

mod ast;
mod directive;
mod intrinsics;
mod io;
mod lines;
mod lower;
mod parse;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use directives::{Reported, Result};
use hir::visit::with_stack;
use source::{Diagnostics, Sources};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub is_fixed_form: bool,
    /// The last column of fixed form that counts; 72 if this is `None`.
    pub line_length: Option<usize>,
    pub openmp: bool,
    pub openacc: bool,
    /// Offloads `do concurrent`.
    pub stdpar: bool,
    pub implicit_none: bool,
    pub default_real_8: bool,
    pub default_double_8: bool,
    pub default_integer_8: bool,
    /// Keeps large local arrays on the stack, as directives also do.
    pub recursive: bool,
    /// Saves the variables of each procedure that is not recursive.
    pub saves_all: bool,
    pub checks_bounds: bool,
    /// Compute constructs are compiled for some device, and not for the host alone.
    pub has_devices: bool,
    /// Leaves the underscore off external names.
    pub omits_underscore: bool,
    /// The byte order of unformatted files, as `open` spells it.
    pub byte_order: Option<&'static str>,
    /// The floating-point exceptions that stop the program, as bits of `<fenv.h>`.
    pub traps: i32,
    /// Searched for module files and included files, after the source's own folder.
    pub folders: Vec<PathBuf>,
    /// What `compiler_options()` returns.
    pub spelled: String,
}

impl Options {
    fn has_directives(&self) -> bool {
        self.openmp || self.openacc || self.stdpar
    }

    /// Whether this file's procedures are compiled for a device too.
    fn may_offload(&self) -> bool {
        self.has_devices && self.has_directives()
    }
}

#[derive(Debug)]
pub struct Compiled {
    pub module: hir::Module,
    /// The name and the contents of each.
    pub module_files: Vec<(String, Vec<u8>)>,
    /// The module files and included files that were read.
    pub dependencies: Vec<PathBuf>,
}

/// Room to clone and drop the deepest tree that the parser accepts. Only what is used is touched.
const STACK_BYTES: usize = 256 << 20;

/// `text` has been through the preprocessor, if it needed that. `None` if there are errors, which
/// are among the diagnostics.
pub fn compile(
    path: &Path,
    text: &[u8],
    options: &Options,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Compiled> {
    let mut options = options.clone();
    options.folders.insert(0, path.parent().unwrap_or(Path::new("")).to_owned());
    let name = path.display().to_string();
    stacker::grow(STACK_BYTES, || {
        let mut lowering = lower::Lowering::new(
            &name,
            options,
            std::mem::take(sources),
            std::mem::take(diagnostics),
        );
        let form =
            if lowering.options.is_fixed_form { lines::Form::Fixed } else { lines::Form::Free };
        if let Ok(units) = lowering.parse_file(&name, text, form) {
            lowering.file(&units);
        }
        let lower::Lowering { module, module_files, dependencies, .. } =
            lowering.hand_back(sources, diagnostics);
        (!diagnostics.has_errors()).then_some(Compiled { module, module_files, dependencies })
    })
}

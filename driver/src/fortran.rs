//! The entry of the Fortran frontend.

use std::path::{Path, PathBuf};

use source::{Diagnostics, Sources, Span};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub is_fixed_form: bool,
    pub line_length: Option<usize>,
    pub openmp: bool,
    pub openacc: bool,
    pub stdpar: bool,
    pub implicit_none: bool,
    pub default_real_8: bool,
    pub default_double_8: bool,
    pub default_integer_8: bool,
    pub recursive: bool,
    pub folders: Vec<PathBuf>,
}

#[allow(dead_code)]
pub struct Compiled {
    pub module: hir::Module,
    pub module_files: Vec<(String, Vec<u8>)>,
    pub dependencies: Vec<PathBuf>,
}

pub fn compile(
    _: &Path,
    _: &[u8],
    _: &Options,
    _: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Compiled> {
    diagnostics.unsupported(Span::NONE, "Fortran");
    None
}

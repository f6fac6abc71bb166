//! What the command line and the language tell the preprocessor.

use std::path::PathBuf;

/// The dialect that `-std` picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standard {
    /// 1989, 1999, 2011, 2017 or 2023.
    pub year: u32,
    pub is_gnu: bool,
}

impl Default for Standard {
    fn default() -> Standard {
        Standard { year: 2017, is_gnu: true }
    }
}

/// What the text between the directives is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Text {
    #[default]
    C,
    /// Its columns are kept, `//` is no comment, and `/**/` joins what stands around it.
    Fortran { is_fixed_form: bool },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// The argument of `-D`: `NAME`, `NAME=BODY` or `NAME(PARAMETERS)=BODY`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub standard: Standard,
    pub text: Text,
    pub openmp: bool,
    /// `#pragma omp` is kept without defining `_OPENMP`, for `-fopenmp-simd`.
    pub openmp_simd: bool,
    /// The value of `_OPENMP`, if the command line chooses it.
    pub openmp_date: Option<u32>,
    pub openacc: bool,
    /// Searched for `#include "..."` alone.
    pub quote_folders: Vec<PathBuf>,
    pub include_folders: Vec<PathBuf>,
    pub system_folders: Vec<PathBuf>,
    /// Never searched. A file that needs one of these headers is left to Clang.
    pub clang_folder: Option<PathBuf>,
    /// Applied in order, after the predefined macros.
    pub macros: Vec<MacroOption>,
    /// Read before the main file, for `-include`.
    pub forced_includes: Vec<PathBuf>,
    /// The input is a preprocessor's output, so no macro is predefined.
    pub is_preprocessed: bool,
    /// `-MG`: a header that is not found is a dependency, which the build will generate.
    pub allows_missing_headers: bool,
    /// For `__FILE__`.
    pub prefixes: source::PrefixMap,
}

/// The language's answers to `__has_builtin` and `__has_attribute`.
#[derive(Clone, Copy)]
pub struct Vocabulary {
    pub has_builtin: fn(&str) -> bool,
    pub has_attribute: fn(&str) -> bool,
}

impl Vocabulary {
    pub const EMPTY: Vocabulary = Vocabulary { has_builtin: |_| false, has_attribute: |_| false };
}

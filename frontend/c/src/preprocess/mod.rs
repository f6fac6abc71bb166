//! The C preprocessor.

mod options;
mod token;

use std::path::Path;

use source::{Diagnostics, Sources, Span};

pub use options::{MacroOption, Options, Standard};
pub use token::{Keyword, Name, Names, Punct, Token, TokenKind};

/// A translation unit as the parser reads it.
#[derive(Debug)]
pub struct Preprocessed {
    /// Ends with [`TokenKind::End`].
    pub tokens: Vec<Token>,
    pub names: Names,
}

/// Preprocesses the file at `path`. `None` after an error that would make parsing pointless, such
/// as a missing header.
pub fn preprocess(
    path: &Path,
    options: &Options,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Preprocessed> {
    preprocess_text(&path.to_string_lossy(), b"", options, sources, diagnostics)
}

/// As [`preprocess`], for a main file that is held in memory.
pub fn preprocess_text(
    _name: &str,
    _text: &[u8],
    _options: &Options,
    _sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Preprocessed> {
    diagnostics.unsupported(Span::NONE, "preprocessing");
    None
}

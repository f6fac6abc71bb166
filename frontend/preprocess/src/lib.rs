//! C's preprocessor. C takes its tokens, and Fortran and assembly take its text.
//!
//! Tokens are pulled on demand: `expand` takes them from a stack of macro replacements, and from
//! the innermost open file when that stack is empty. `directive` acts on the `#` lines met there.

mod condition;
mod define;
mod directive;
mod expand;
mod headers;
mod include;
mod input;
mod lexer;
mod listing;
pub mod literal;
mod macros;
mod options;
mod pragma;
mod predefined;
mod preprocessor;
mod quoting;
mod substitute;
#[cfg(test)]
mod tests;
mod token;

use std::path::Path;

use source::{Diagnostics, Sources};

pub use headers::Dependency;
pub use listing::Listing;
pub use options::{MacroOption, Options, Standard, Text, Vocabulary};
pub use predefined::own_macros;
pub use token::{Keyword, Name, Names, Punct, Token, TokenKind};

use preprocessor::{Preprocessor, Result};

/// A translation unit as the parser reads it.
#[derive(Debug)]
pub struct Preprocessed {
    /// Ends with [`TokenKind::End`].
    pub tokens: Vec<Token>,
    pub names: Names,
    pub dependencies: Vec<Dependency>,
}

/// The output of `-E`.
#[derive(Debug)]
pub struct Listed {
    pub text: Vec<u8>,
    pub dependencies: Vec<Dependency>,
}

/// Preprocesses `text`, the contents of the file `path`. `None` after an error that would make
/// parsing pointless, such as a missing header.
pub fn preprocess_text(
    path: impl AsRef<Path>,
    text: &[u8],
    options: &Options,
    vocabulary: Vocabulary,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Preprocessed> {
    let mut preprocessor = Preprocessor::new(options, vocabulary, false, sources, diagnostics);
    let mut tokens = preprocessor.run(path.as_ref(), text).ok()?;
    preprocessor.prepare_for_parser(&mut tokens).ok()?;
    let Preprocessor { names, headers, .. } = preprocessor;
    Some(Preprocessed { tokens, names, dependencies: headers.dependencies })
}

/// As [`preprocess_text`], but gives text, in which every pragma and stray character stays.
pub fn list(
    path: impl AsRef<Path>,
    text: &[u8],
    options: &Options,
    vocabulary: Vocabulary,
    listing: Listing,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Listed> {
    let mut preprocessor = Preprocessor::new(options, vocabulary, true, sources, diagnostics);
    let tokens = preprocessor.run(path.as_ref(), text).ok()?;
    let text = preprocessor.listing(&tokens, listing);
    Some(Listed { text, dependencies: preprocessor.headers.dependencies })
}

impl Preprocessor<'_> {
    fn run(&mut self, path: &Path, text: &[u8]) -> Result<Vec<Token>> {
        self.open_text(path, text, false)?;
        if !self.options.is_preprocessed {
            self.open_text("<built-in>", predefined::built_in(self.options).as_bytes(), true)?;
            self.read_file()?;
            let command_line = predefined::command_line(self.options);
            self.open_text("<command line>", command_line.as_bytes(), false)?;
            self.read_file()?;
            if self.options.text == Text::C && self.open_library_predefinitions()? {
                self.read_file()?;
            }
            for header in &self.options.forced_includes {
                if self.open_forced_include(header)? {
                    self.read_file()?;
                }
            }
        }
        let end = self.read_file()?;
        self.output.push(end);
        Ok(std::mem::take(&mut self.output))
    }

    /// Reads the innermost file, and all that it includes, to its end, which is the result.
    fn read_file(&mut self) -> Result<Token> {
        let depth = self.files.len();
        loop {
            let token = self.next_expanded()?;
            if token.kind != TokenKind::End {
                self.output.push(token);
                continue;
            }
            self.close_file()?;
            if self.files.len() < depth {
                return Ok(token);
            }
        }
    }

    /// Tells keywords from identifiers, and reports and drops what is no token of C.
    fn prepare_for_parser(&mut self, tokens: &mut Vec<Token>) -> Result<()> {
        let mut keywords = vec![None; self.names.count()];
        for (spelling, keyword) in Keyword::reserved(self.options.standard) {
            if let Some(name) = self.names.find(spelling) {
                keywords[name.index()] = Some(keyword);
            }
        }
        for token in tokens.iter_mut() {
            if let Some(keyword) = keywords[token.name.index()] {
                token.kind = TokenKind::Keyword(keyword);
            } else if token.kind == TokenKind::Other {
                let spelling = self.names.bytes(token.name);
                let message = match spelling.iter().find(|byte| b"'\"".contains(byte)) {
                    Some(&quote) => format!("the closing {} is missing", quote as char),
                    None => format!("stray `{}` in the program", spelling.escape_ascii()),
                };
                self.error(token.span, message)?;
            }
        }
        tokens.retain(|token| token.kind != TokenKind::Other);
        Ok(())
    }
}

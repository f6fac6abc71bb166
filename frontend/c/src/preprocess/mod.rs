//! The C preprocessor.
//!
//! Tokens are pulled on demand: [`expand`] takes them from a stack of macro replacements, and from
//! the innermost open file when that stack is empty. [`directive`] acts on the `#` lines met there.

mod condition;
mod directive;
mod expand;
mod include;
mod lexer;
mod listing;
mod macros;
mod options;
mod pragma;
mod predefined;
mod substitute;
#[cfg(test)]
mod tests;
mod token;

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use source::{Diagnostics, Sources, Span};

pub use include::Dependency;
pub use listing::Listing;
pub use options::{MacroOption, Options, Standard, Text};
pub use token::{Keyword, Name, Names, Punct, Token, TokenKind};

use expand::Frame;
use include::{Headers, OpenFile};
use listing::Marker;
use macros::{Macro, Macros};

/// How many tokens may be read, collected as arguments or made by macros, in all.
const MOST_TOKENS: usize = 80_000_000;
/// So many bytes of text weigh as one more token.
const BYTES_IN_TOKEN: usize = 16;
/// How deeply macro calls may nest in arguments, and operators in an `#if`.
const MOST_NESTING: usize = 2048;
const MOST_ERRORS: usize = 100;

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
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Preprocessed> {
    let mut preprocessor = Preprocessor::new(options, false, sources, diagnostics);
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
    listing: Listing,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Listed> {
    let mut preprocessor = Preprocessor::new(options, true, sources, diagnostics);
    let tokens = preprocessor.run(path.as_ref(), text).ok()?;
    let text = preprocessor.listing(&tokens, listing);
    Some(Listed { text, dependencies: preprocessor.headers.dependencies })
}

/// An error, already reported, after which nothing more is read.
#[derive(Clone, Copy, Debug)]
struct Fatal;

type Result<T> = std::result::Result<T, Fatal>;

struct Preprocessor<'a> {
    options: &'a Options,
    sources: &'a mut Sources,
    diagnostics: &'a mut Diagnostics,
    is_listing: bool,
    names: Names,
    macros: Macros,
    /// The stacks of `#pragma push_macro`.
    pushed_macros: FxHashMap<Name, Vec<Option<Rc<Macro>>>>,
    headers: Headers,
    files: Vec<OpenFile>,
    frames: Vec<Frame>,
    /// A macro that followed a space has yet to give a token.
    owes_space: bool,
    is_in_condition: bool,
    is_in_argument: bool,
    nesting: usize,
    tokens_left: usize,
    counter: u32,
    output: Vec<Token>,
    markers: Vec<Marker>,
}

impl<'a> Preprocessor<'a> {
    fn new(
        options: &'a Options,
        is_listing: bool,
        sources: &'a mut Sources,
        diagnostics: &'a mut Diagnostics,
    ) -> Preprocessor<'a> {
        let mut names = Names::default();
        Preprocessor {
            options,
            sources,
            diagnostics,
            is_listing,
            macros: Macros::with_builtins(&mut names),
            names,
            pushed_macros: FxHashMap::default(),
            headers: Headers::new(options),
            files: Vec::new(),
            frames: Vec::new(),
            owes_space: false,
            is_in_condition: false,
            is_in_argument: false,
            nesting: 0,
            tokens_left: MOST_TOKENS,
            counter: 0,
            output: Vec::new(),
            markers: Vec::new(),
        }
    }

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

    fn error(&mut self, span: Span, message: impl Into<String>) -> Result<()> {
        self.diagnostics.error(span, message);
        self.check_error_count()
    }

    fn check_error_count(&mut self) -> Result<()> {
        if self.diagnostics.error_count() >= MOST_ERRORS {
            return self.fatal(Span::NONE, format!("stopping after {MOST_ERRORS} errors"));
        }
        Ok(())
    }

    fn fatal<T>(&mut self, span: Span, message: impl Into<String>) -> Result<T> {
        self.diagnostics.error(span, message);
        Err(Fatal)
    }

    /// Counts work against [`MOST_TOKENS`], so that no input takes long or fills the memory.
    fn spend(&mut self, tokens: usize, span: Span) -> Result<()> {
        match self.tokens_left.checked_sub(tokens) {
            Some(left) => self.tokens_left = left,
            None => {
                let message = format!("preprocessing takes more than {MOST_TOKENS} tokens");
                return self.fatal(span, message);
            }
        }
        Ok(())
    }

    /// Runs one level of a recursion whose depth the input decides.
    fn nested<T>(&mut self, span: Span, level: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MOST_NESTING {
            return self.fatal(span, format!("nesting is more than {MOST_NESTING} levels deep"));
        }
        self.nesting += 1;
        let result = hir::visit::with_stack(|| level(self));
        self.nesting -= 1;
        result
    }

    fn is_word(&self, token: &Token, word: &str) -> bool {
        self.names.bytes(token.name) == word.as_bytes()
    }

    /// The spellings of `tokens`, with one space wherever they had any.
    fn spell(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = Vec::new();
        for token in tokens {
            if token.follows_space && !text.is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(self.names.bytes(token.name));
        }
        text
    }
}

/// Appends `text` as the inside of a string literal.
fn push_escaped(output: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b'"' | b'\\' => output.extend([b'\\', byte]),
            b'\n' => output.extend(b"\\n"),
            _ => output.push(byte),
        }
    }
}

fn quote(text: &[u8]) -> Vec<u8> {
    let mut literal = vec![b'"'];
    push_escaped(&mut literal, text);
    literal.push(b'"');
    literal
}

/// The inside of a string literal, with `\"` and `\\` undone.
fn unquote(literal: &[u8]) -> Vec<u8> {
    let opening = memchr::memchr(b'"', literal).unwrap_or(0);
    let mut bytes = literal[opening + 1..literal.len() - 1].iter().copied().peekable();
    std::iter::from_fn(|| {
        let byte = bytes.next()?;
        Some(bytes.next_if(|next| byte == b'\\' && b"\"\\".contains(next)).unwrap_or(byte))
    })
    .collect()
}

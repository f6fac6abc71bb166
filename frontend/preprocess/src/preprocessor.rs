//! What the preprocessor keeps as it reads, and the limits on its work.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use source::{Diagnostics, Sources, Span};

use crate::headers::Headers;
use crate::input::{Frame, Marker, OpenFile};
use crate::macros::{Macro, Macros};
use crate::{Name, Names, Options, Token, Vocabulary};

/// How many tokens may be read, collected as arguments or made by macros, in all.
const MOST_TOKENS: usize = 80_000_000;
/// So many bytes of text weigh as one more token.
pub const BYTES_IN_TOKEN: usize = 16;
/// How deeply macro calls may nest in arguments, and operators in an `#if`.
const MOST_NESTING: usize = 2048;
const MOST_ERRORS: usize = 100;

/// An error, already reported, after which nothing more is read.
#[derive(Clone, Copy, Debug)]
pub struct Fatal;

pub type Result<T> = std::result::Result<T, Fatal>;

pub struct Preprocessor<'a> {
    pub options: &'a Options,
    pub vocabulary: Vocabulary,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Diagnostics,
    pub is_listing: bool,
    pub names: Names,
    pub macros: Macros,
    /// The stacks of `#pragma push_macro`.
    pub pushed_macros: FxHashMap<Name, Vec<Option<Rc<Macro>>>>,
    pub headers: Headers,
    pub files: Vec<OpenFile>,
    pub frames: Vec<Frame>,
    /// A macro that followed a space has yet to give a token.
    pub owes_space: bool,
    pub is_in_condition: bool,
    pub is_in_argument: bool,
    pub nesting: usize,
    pub tokens_left: usize,
    pub counter: u32,
    pub output: Vec<Token>,
    pub markers: Vec<Marker>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(
        options: &'a Options,
        vocabulary: Vocabulary,
        is_listing: bool,
        sources: &'a mut Sources,
        diagnostics: &'a mut Diagnostics,
    ) -> Preprocessor<'a> {
        let mut names = Names::default();
        Preprocessor {
            options,
            vocabulary,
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

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Result<()> {
        self.diagnostics.error(span, message);
        self.check_error_count()
    }

    pub fn check_error_count(&mut self) -> Result<()> {
        if self.diagnostics.error_count() >= MOST_ERRORS {
            return self.fatal(Span::NONE, format!("stopping after {MOST_ERRORS} errors"));
        }
        Ok(())
    }

    pub fn fatal<T>(&mut self, span: Span, message: impl Into<String>) -> Result<T> {
        self.diagnostics.error(span, message);
        Err(Fatal)
    }

    /// Counts work against [`MOST_TOKENS`], so that no input takes long or fills the memory.
    pub fn spend(&mut self, tokens: usize, span: Span) -> Result<()> {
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
    pub fn nested<T>(
        &mut self,
        span: Span,
        level: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.nesting == MOST_NESTING {
            return self.fatal(span, format!("nesting is more than {MOST_NESTING} levels deep"));
        }
        self.nesting += 1;
        let result = hir::visit::with_stack(|| level(self));
        self.nesting -= 1;
        result
    }

    pub fn is_word(&self, token: &Token, word: &str) -> bool {
        self.names.bytes(token.name) == word.as_bytes()
    }

    /// The spellings of `tokens`, with one space wherever they had any.
    pub fn spell(&self, tokens: &[Token]) -> Vec<u8> {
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

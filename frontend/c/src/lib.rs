//! The C frontend: [`translate`] parses the tokens that `preprocess` makes, checks the program
//! and lowers it to `hir`. [`compile`] does both.

mod ast;
mod directive;
mod literal;
mod lower;
mod parse;
mod types;

use std::path::Path;

use directives::{Reported, Result};
use hir::visit::with_stack;
use source::{Diagnostics, Sources, Span};

use preprocess::{Preprocessed, Vocabulary};

/// What the preprocessor must be told of C.
pub const VOCABULARY: Vocabulary =
    Vocabulary { has_builtin: lower::has_builtin, has_attribute: lower::has_attribute };

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub preprocessor: preprocess::Options,
    /// The source file, as the user named it.
    pub name: String,
    /// `-fcommon`: tentative definitions may be repeated in other files.
    pub common: bool,
    pub unsigned_char: bool,
    /// `-fstrict-aliasing`: tell the optimiser C's rule on the types that reach an object.
    pub strict_aliasing: bool,
    /// `-fwrapv`: signed arithmetic wraps.
    pub wrapping: bool,
    /// `-frounding-math` or `-ftrapping-math`.
    pub rounding_math: bool,
    /// `-fgnu89-inline`, which standards before C99 imply.
    pub gnu89_inline: bool,
    /// `-fvisibility`, for definitions.
    pub visibility: hir::Visibility,
}

impl Options {
    fn year(&self) -> u32 {
        self.preprocessor.standard.year
    }

    /// Plain `char`.
    fn char(&self) -> types::Integer {
        types::Integer::Char { is_signed: !self.unsigned_char }
    }
}

/// Room to clone and drop the deepest tree that the parser accepts. Only what is used is touched.
const STACK_BYTES: usize = 256 << 20;

/// `None` if there are errors, which are among the diagnostics.
pub fn compile(
    path: &Path,
    options: &Options,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<hir::Module> {
    let unreadable = |error| format!("cannot read `{}`: {error}", path.display());
    let text = source::text::read(path)
        .map_err(|error| diagnostics.error(Span::NONE, unreadable(error)))
        .ok()?;
    let preprocessed = preprocess::preprocess_text(
        path,
        &text,
        &options.preprocessor,
        VOCABULARY,
        sources,
        diagnostics,
    )?;
    translate(preprocessed, options, sources, diagnostics)
}

/// `None` if there are errors, which are among the diagnostics.
pub fn translate(
    preprocessed: Preprocessed,
    options: &Options,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Option<hir::Module> {
    let Preprocessed { tokens, names, .. } = preprocessed;
    stacker::grow(STACK_BYTES, || {
        let unit =
            parse::Parser::new(&tokens, options, &names, sources, diagnostics).translation_unit();
        drop(tokens);
        // What the parser skipped would make the checker report faults that are not there.
        if diagnostics.has_errors() {
            return None;
        }
        let module =
            lower::Lowering::new(options, &names, sources, diagnostics).translation_unit(&unit);
        (!diagnostics.has_errors()).then_some(module)
    })
}

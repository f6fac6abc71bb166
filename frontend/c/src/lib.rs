//! The C frontend: [`translate`] parses the tokens that `preprocess` makes, checks the program and
//! lowers it to `hir`. [`compile`] does both.
//!
//! Each layer imports only those below it.
//!
//! | Layer | Its job |
//! |---|---|
//! | `directive` | OpenMP and OpenACC, which the walk reaches through a trait |
//! | `lower` | the walk over the syntax tree |
//! | `parse` | tokens to a syntax tree, with no name resolved |
//! | `jumps`, `scope`, `globals` | labels, what names mean, and symbols with linkage |
//! | `initializer` | a resolved initialiser to bytes or assignments |
//! | `check` | conversions, operators, members and calls, on checked operands |
//! | `constants`, `library`, `attributes` | what is known at compile time |
//! | `unit` | the module so far, sizes, and diagnostics |
//! | `ast`, `operand`, `types`, `literal`, `vocabulary`, `options` | plain data |

mod ast;
mod attributes;
mod check;
mod constants;
mod directive;
mod globals;
mod initializer;
mod jumps;
mod library;
mod literal;
mod lower;
mod operand;
mod options;
mod parse;
mod scope;
mod types;
mod unit;
mod vocabulary;

use std::path::Path;

use directives::{Reported, Result};
use hir::visit::with_stack;
use preprocess::{Preprocessed, Vocabulary};
use source::{Diagnostics, Sources, Span};

pub use lower::Translation;
pub use options::Options;
pub use vocabulary::{BOUND, OUTSIDE, THIS};

/// What the preprocessor must be told of C.
pub const VOCABULARY: Vocabulary =
    Vocabulary { has_builtin: lower::has_builtin, has_attribute: vocabulary::has_attribute };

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
    Some(translate(preprocessed, options, sources, diagnostics)?.module)
}

/// `None` if there are errors, which are among the diagnostics.
pub fn translate(
    preprocessed: Preprocessed,
    options: &Options,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Translation> {
    let Preprocessed { tokens, names, .. } = preprocessed;
    stacker::grow(STACK_BYTES, || {
        let declarations =
            parse::Parser::new(&tokens, options, &names, sources, diagnostics).translation_unit();
        drop(tokens);
        // What the parser skipped would make the checker report faults that are not there.
        if diagnostics.has_errors() {
            return None;
        }
        let mut unit = unit::Unit::new(options, &names, sources, diagnostics);
        let made = lower::translation_unit(&mut unit, &declarations, &directive::BothStandards);
        (!diagnostics.has_errors()).then_some(made)
    })
}

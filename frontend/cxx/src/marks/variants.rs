//! `begin declare variant`. What stands up to its end gets a namespace of its own, where a function
//! may have its base's name. If the selector can never match, Clang's parser sees none of it.

use directives::openmp::{self, Name};
use source::{Diagnostics, Span};

use crate::clang::Part;

/// The word at which Clang stops skipping.
pub const RESUME: &str = "__ferry_resume";

pub fn namespace(mark: usize) -> String {
    format!("__ferry_variant_{mark}")
}

/// The directives whose ends are yet to come, each with whether its code is skipped.
#[derive(Default)]
pub struct Nesting(Vec<(Span, bool)>);

impl Nesting {
    pub fn is_skipping(&self) -> bool {
        self.0.last().is_some_and(|&(_, is_skipped)| is_skipped)
    }

    /// Notes a directive, and returns what opens or closes its code.
    pub fn pass(
        &mut self,
        directive: &openmp::Directive,
        mark: usize,
        may_match: bool,
    ) -> Vec<Part> {
        match directive.outermost() {
            Name::BeginDeclareVariant => {
                self.0.push((directive.span, self.is_skipping() || !may_match));
                let opening = format!("extern \"C++\" {{ namespace {} {{", namespace(mark));
                Vec::from_iter((!self.is_skipping()).then_some(Part::Name(opening)))
            }
            Name::EndDeclareVariant => match self.0.pop() {
                Some((_, false)) => vec![Part::Text("} }")],
                Some((_, true)) if !self.is_skipping() => vec![Part::Text(RESUME)],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// Clang cannot finish such a file.
    pub fn report_open(&self, diagnostics: &mut Diagnostics) {
        for &(span, _) in &self.0 {
            diagnostics.error(span, "this directive has no matching `end declare variant`");
        }
    }
}

//! OpenACC: its tables, and its rules for combining clauses and constructs.

mod devices;
mod split;
mod tables;

pub use devices::DeviceType;
pub use split::constructs;
pub use tables::Name;

use crate::{Association, Grammar, Phrase, Standard};

pub type Directive<'t> = crate::Directive<'t, Name>;

pub static GRAMMAR: Grammar<Name> = Grammar {
    standard: Standard::OpenAcc,
    loop_word: "for",
    directives: tables::DIRECTIVES,
    clauses: tables::CLAUSES,
    combines: |outer, next| matches!(outer, [name] if name.is_compute()) && next == Name::Loop,
    exclusive: tables::EXCLUSIVE,
    required: tables::REQUIRED,
};

/// Whether a statement belongs to the directive.
pub fn governs_statement(phrase: Phrase) -> bool {
    let association = GRAMMAR.names(phrase).0.last().map(|&name| GRAMMAR.rule(name).association);
    matches!(association, Some(Association::Block | Association::Loop))
}

impl Name {
    pub fn is_compute(self) -> bool {
        matches!(self, Name::Parallel | Name::Serial | Name::Kernels)
    }
}

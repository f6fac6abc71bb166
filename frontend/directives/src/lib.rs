//! OpenMP and OpenACC grammar, clause tables and legality, into one construct model. The crate
//! knows neither C nor Fortran: a frontend parses the expressions and names inside clauses.
//!
//! A directive passes through three steps:
//!
//! 1. [`Grammar::parse`] finds its name and cuts its clauses apart, by a standard's tables. This
//!    needs no knowledge of the program.
//! 2. [`Reader`] gives each clause its meaning, and asks the [`Language`] for each operand.
//! 3. [`openmp::constructs`] or [`openacc::constructs`] checks the clauses against each other, and
//!    deals them out to the leaves of a combined directive.

mod clauses;
mod grammar;
mod language;
mod model;
pub mod openacc;
pub mod openmp;
mod operands;
mod phrase;
mod reader;
pub mod sections;
mod syntax;
#[cfg(test)]
mod tests;

pub use grammar::*;
pub use language::*;
pub use model::*;
pub use operands::Operand;
pub use phrase::{Phrase, Token, TokenKind};
pub use reader::Reader;
pub use source::Reported;
pub use syntax::{Directive, Written};

pub type Result<T> = std::result::Result<T, Reported>;

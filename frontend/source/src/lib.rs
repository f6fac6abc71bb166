//! Files, spans and diagnostics, for any language.

mod diagnostic;
mod files;
mod prefixes;
mod render;
pub mod text;

pub use diagnostic::{Diagnostic, Diagnostics, Fault, Note, Reported, Severity};
pub use files::{Expansion, ExpansionId, File, Location, Sources, Span, TooMuchSource};
pub use prefixes::PrefixMap;

//! Module files. Format 2 holds resolved declarations: all that a module makes public, and all that
//! this refers to, whichever module declares it. So one file is enough to use a module.
//!
//! It is text. After the first line comes one line for each record, and last a checksum. A record is
//! a list of words, in the order that `schema` gives, and refers to others by their numbers.
//!
//! Format 1 is the module's source without its executable statements, which `meaning` reads as source.

mod read;
mod schema;
mod words;
mod write;

pub use read::{Loaded, read};
pub use words::{Format, format_of, is_own};
pub use write::{file_name, write};

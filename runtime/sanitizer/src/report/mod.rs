//! The message for each finding: the access, the thread, the mapping, and what would mend it.

mod addresses;
mod draft;
mod races;
mod values;

pub use addresses::*;
pub use races::*;
pub use values::*;

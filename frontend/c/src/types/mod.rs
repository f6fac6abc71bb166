//! C's types. Each carries the `hir` type that it lowers to, which forgets qualifiers and the
//! difference between types that are laid out alike.

mod compatible;
mod describe;
mod integer;
mod kinds;
pub mod layout;
pub mod record;

pub use describe::{describe, tagged};
pub use hir::{Float, Length, RecordId};
pub use integer::Integer;
pub use kinds::{Enum, FunctionType, Kind, Qualifiers, Type};

//! The typed tree, which `meaning` makes and `lower` reads. No name is left to look up in it: a
//! variable is a symbol, a call has its specific procedure, and each expression has its type and rank.

mod constant;
mod expr;
mod program;
mod stmt;
mod symbol;
mod types;

pub use constant::*;
pub use expr::*;
pub use program::*;
pub use stmt::*;
pub use symbol::*;
pub use types::*;

pub use crate::syntax::ast::{Attributes, Ident, Name, Passing};

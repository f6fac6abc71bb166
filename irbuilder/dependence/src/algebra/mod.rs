//! Integer arithmetic on unknowns. Nothing here knows of loops or memory.

mod condition;
mod polynomial;
mod system;

pub use condition::Condition;
pub use polynomial::{Atom, Polynomial};
pub use system::System;

//! C's rules for operands that are already checked. Nothing here looks up a name, or walks a tree.

pub mod absolute;
pub mod arithmetic;
pub mod arithmetic_modes;
pub mod assignments;
pub mod calls;
pub mod complex;
pub mod conversions;
pub mod members;
pub mod objects;
pub mod operators;
pub mod records;
pub mod variables;
pub mod vectors;

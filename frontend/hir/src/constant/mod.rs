//! Values that are known at compile time, for every language.
//!
//! A [`Constant`] has the arithmetic of each of `hir`'s operations. An [`Evaluator`] walks an
//! expression with that arithmetic, and a language adds only what it alone knows: which variables
//! have a fixed value, or which calls it folds.

mod arithmetic;
mod evaluator;
#[cfg(test)]
mod tests;

pub use arithmetic::{Constant, holds, integer_binary, wrap};
pub use evaluator::{Evaluator, is_weak};

//! The statements of an `atomic` construct become one of `hir`'s own atomic operations.
//!
//! ```text
//! #pragma omp atomic capture        let held = atomic x <- (old) old + e
//! { v = x; x += e; }           =>   v = held
//! ```
//!
//! A frontend restates the governed code as [`Statement`]s, and [`recognise`] finds their [`Form`].
//! The frontend then evaluates the operands, and [`build`] makes the operation.

mod build;
mod form;
mod kind;

pub use build::{Meaning, build};
pub use form::{Assignment, Capture, Change, Form, Statement, Term, recognise};
pub use kind::{AtomicForm, AtomicKind};

//! Which storage a name can reach.
//!
//! [`Names`] gives each place of a function a [`Reach`]: the paths, from a variable through fields
//! and pointers, that may lead to it. Subscripts play no part. So after
//!
//! ```c
//! void f(double *restrict a, double *b) { double *next = a + 1; ... }
//! ```
//!
//! `next[i]` may overlap `a[j]`, and neither overlaps `b[k]`.
//!
//! It assumes that the program keeps its language's rules:
//!
//! - An address that is worked out from an object, or from an array in one, stays within it.
//! - What is changed and reached through a `restrict` pointer is reached through no other, but for
//!   those that are based on it. A pointer that is declared inside a kernel or a loop promises that
//!   for one pass at most, so it counts as a plain one.
//! - A variable that [is exclusive](hir::Variable::is_exclusive) has no other name, and no two
//!   allocatables own the same data.
//! - Two records of one type coincide or do not overlap, and [typed](hir::Access::TYPED) accesses
//!   of different types never meet.

mod names;
mod path;
mod survey;
mod types;

pub use names::Names;
pub use path::Reach;
pub use types::Class;

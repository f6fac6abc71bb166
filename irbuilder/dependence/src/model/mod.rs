//! A loop nest as the tests see it: its loops, and each access with its address as polynomials.
//!
//! [`build`] walks the nest once in the order of evaluation, and through the functions that it
//! calls. It first supposes that no loop changes anything, notes what proves that wrong, and walks
//! again until nothing does.

mod atoms;
mod counter;
mod flow;
mod integers;
mod location;
mod memory;
mod point;
mod records;
mod suppositions;
mod walk;

pub use atoms::LoopId;
pub use location::{ObjectId, Step};
pub use records::{Access, Model, Object, Obstacle};
pub use suppositions::build;
pub use walk::Root;

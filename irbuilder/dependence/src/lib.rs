//! Finds which accesses of a piece of `hir` can meet. Whatever it does not understand can.
//!
//! Each part opens with what it assumes.
//!
//! | Part | It finds |
//! |---|---|
//! | [`storage`] | which storage a name can reach |
//! | [`calls`] | what a call reads and writes |
//! | `model` | a nest's loops and accesses, with addresses as polynomials, through the functions that it calls |
//! | `subscripts` | when two accesses to one array meet, with the help of `algebra` |
//! | `bases` | when two pointers reach different bytes |
//! | [`reductions`] | the statements that accumulate |
//! | `coverage`, [`liveness`], `variables` | private scalars and scratch arrays |
//! | `independence` | from all these, whether a loop is parallel, and under which test |
//! | `parts`, `traffic` | how a loop can be cut, and which loop should have the threads |
//!
//! [`Nest`] is the way in. Nothing here changes the program.

mod algebra;
mod bases;
pub mod calls;
mod cause;
mod coverage;
mod footprints;
mod independence;
pub mod liveness;
mod model;
mod nest;
mod parts;
pub mod reductions;
pub mod storage;
mod subscripts;
mod traffic;
mod variables;

pub use cause::{Cause, Dependence};
pub use independence::Independence;
pub use model::{LoopId, Obstacle, Root};
pub use nest::Nest;
pub use parts::Part;
pub use variables::Treatment;

//! Rewrites `hir` until no construct is left: outlining, recipes, loop schedules and the shape of
//! each kernel.
//!
//! Begin with [`passes`], the table of all that happens here, in order. The passes in `once` make
//! every choice that the host and the devices must agree on. Those in `target` then run for the
//! host and for each device, on a copy of the module. Both kinds draw on `common`, and neither
//! imports the other. docs/tour.md follows one loop through them.

mod common;
mod facts;
mod once;
pub mod passes;
mod pipeline;
mod target;

pub use common::context::Target;
pub use once::data::explain::explain;
pub use pipeline::{Pipeline, Stop};

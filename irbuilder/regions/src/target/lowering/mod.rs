//! What OpenMP's constructs mean on any target. `host` and `device` supply the rest, each through
//! its own [`Runtime`].

pub mod outline;
pub mod privates;
mod recipes;
mod state;
pub mod worksharing;

pub use state::{Dispatch, Doacross, Forking, Lowering, Order, Runtime};

//! The passes that run for the host and for each device, on a copy of the module.

pub mod closures;
pub mod constructs;
pub mod device;
mod host;
mod lowering;
pub mod questions;
pub mod side;
mod supplied;
pub mod symbols;
pub mod tables;

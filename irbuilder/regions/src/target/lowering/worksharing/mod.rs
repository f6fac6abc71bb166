//! The constructs that divide work among teams, threads or lanes, for every target.

pub mod blocks;
mod buffer;
mod conditional;
pub mod loops;
mod scan;
pub mod shared;

//! The constructs that divide work among teams, threads or lanes, for every target.

mod blocks;
mod conditional;
mod loops;
mod scan;
mod schedule;

pub use loops::{SharedLoop, absorb_simd};
pub use schedule::{Chunks, Share};

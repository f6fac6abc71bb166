//! The loops under a loop construct: finding them, numbering their iterations, and running any
//! range of those numbers.

pub mod binding;
mod count;
mod nest;
mod reorder;
mod space;
pub mod transform;

pub use count::{Header, number};
pub use nest::Nest;
pub use space::{Range, Space, Stride};

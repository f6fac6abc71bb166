//! The loops under a loop construct: finding them, numbering their iterations, and running any
//! range of those numbers.

mod count;
mod nest;
mod space;

pub use count::{Header, number};
pub use nest::Nest;
pub use space::{Range, Space, Stride};

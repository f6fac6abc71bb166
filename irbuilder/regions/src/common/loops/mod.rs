//! The loops under a loop construct: finding them, numbering their iterations, and running any
//! range of those numbers.

mod count;
mod counted;
pub mod jumps;
pub mod marked;
mod nest;
mod part;
pub mod report;
mod space;

pub use count::{Header, number};
pub use counted::Counted;
pub use nest::Nest;
pub use part::Part;
pub use space::{Range, Space, Stride};

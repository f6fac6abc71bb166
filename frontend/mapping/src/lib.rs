//! Map-clause analysis: a construct's clauses, and the variables that its body uses, become a
//! [`Plan`] of entries for the offloading runtime.
//!
//! An item passes through four stages:
//!
//! 1. `designator` reads it as a root, and steps into members, elements and through pointers.
//! 2. `request` and `rewrite` replace what the runtime has no entry for (tables of pointers,
//!    descriptors, iterators) with items that it has.
//! 3. `locate` evaluates it, once, to a range of bytes in a *container*: a variable, or whatever
//!    one pointer points into.
//! 4. `layout` gives the ranges that share a container one parent, and `cut` cuts each around the
//!    ranges inside it.
//!
//! `capture` decides which variables a compute construct maps without being told to.

mod attachments;
mod capture;
mod completion;
mod cut;
mod designator;
mod device_address;
mod elements;
mod expansion;
mod iterators;
mod layout;
mod locate;
mod members;
mod plan;
mod planner;
mod request;
mod residence;
mod rewrite;
mod rule;
mod strided;
mod unasked;

pub use capture::{Capture, ComputePlan, Passing, plan_compute};
pub use designator::described;
pub use device_address::{DataPlan, Redirection, plan_data};
pub use expansion::{MapperPlan, default_expansion, plan_mapper};
pub use iterators::for_each;
pub use plan::{Entry, Origin, Plan, Range, Repeat, Strides};
pub use residence::{link_pointer, residence};
pub use rule::Rule;
pub use unasked::{plan_loan, plan_pointee};

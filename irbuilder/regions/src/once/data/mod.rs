//! The data environment: turns the plans of `mapping` into calls of the offloading runtime.

pub mod deferred;
pub mod directive;
pub mod entries;
pub mod explain;
pub mod operands;
pub mod queues;
pub mod words;

//! What only a device needs: the passes that give a kernel its shape, and the runtime that the pass
//! `constructs` calls there.

pub mod fork_join;
pub mod fuse;
mod loops;
mod parallel;
mod parameters;
mod reduce;
mod runtime;
mod site;
mod tally;
mod tasks;
pub mod team;
mod teams;
pub mod thread_limit;
mod tiles;

pub use runtime::DeviceRuntime;

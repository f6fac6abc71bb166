//! Handles for rewriting LLVM IR.
//!
//! `codegen` makes new IR and knows the type of each value, which is what inkwell suits. A pass meets
//! values of every kind, so it holds plain [`Value`]s. A method that suits one kind checks for that
//! kind, and then calls inkwell. Only what inkwell lacks goes to LLVM's C interface. [`handle`] has
//! the checks, and the one rule that a pass must keep.

mod attributes;
mod builder;
mod global;
mod handle;
mod instruction;
mod load;
mod messages;
mod metadata;
mod module;
mod raw;
mod types;
mod value;

pub(crate) use attributes::Place;
pub(crate) use builder::Builder;
pub(crate) use handle::{Block, Type, Value};
pub use load::bitcode;
pub(crate) use load::{load, load_lazily, parse, parse_library};
pub(crate) use messages::{Messages, verify};
pub(crate) use module::ModuleExt;

/// Both vendors of GPUs number their address spaces so.
pub const GLOBAL_SPACE: u32 = 1;
pub const SHARED_SPACE: u32 = 3;

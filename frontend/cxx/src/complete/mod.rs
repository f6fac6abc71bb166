//! Adds to the `hir` of the restated C what only C++ implies.

pub mod closures;
pub mod initializers;
pub mod lifecycles;
pub mod members;
pub mod symbols;
pub mod threadprivate;
pub mod variants;

use hir::RecordId;
use rustc_hash::FxHashMap;

use crate::tree::TypeId;

/// The class that each record stands for.
pub type Classes = FxHashMap<RecordId, TypeId>;

//! Finds which accesses of a piece of `hir` can meet. Whatever it does not understand can.

pub mod storage;

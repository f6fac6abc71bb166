//! Translates hir to LLVM IR.

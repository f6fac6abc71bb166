//! Offloading arrays, entries and launches, on LLVM values.

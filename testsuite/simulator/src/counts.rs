//! What one launch did. None of it is a time.

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub launches: u64,
    /// One for each instruction that a warp issues, however many of its lanes take part.
    pub instructions: u64,
    pub thread_instructions: u64,
    /// The distinct 32-byte sectors of global memory that each load or store of a warp touches.
    pub sectors: u64,
    /// Those of `sectors` that stores touch.
    pub store_sectors: u64,
    /// Bytes loaded from and stored to threads' stacks.
    pub local_bytes: u64,
    /// The passes beyond the fewest that a warp's accesses to shared memory need.
    pub bank_conflicts: u64,
    /// One for each warp at each barrier of its block.
    pub barriers: u64,
    /// One for each thread's atomic update.
    pub atomics: u64,
}

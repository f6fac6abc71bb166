//! A GPU in software, which runs the code that ships: PTX, and the last LLVM IR of an AMD image.
//! It is a witness against the compiler, so it is written from the vendors' documents and shares
//! nothing with the backend, the device runtime or the emulator.
//!
//! ```text
//! PTX ───── ptx ─────┐
//!                    ├─► assemble ─► code, in a Program ─► run
//! LLVM IR ─ amdgcn ──┘
//! ```
//!
//! The two readers give each instruction its meaning. `run` knows only warps, memory and waiting.

pub mod amdgcn;
mod assemble;
mod code;
mod counts;
mod fault;
mod lanes;
mod memory;
mod pages;
mod program;
pub mod ptx;
mod real;
mod run;

pub use counts::Counts;
pub use fault::{Fault, Kind};
pub use memory::{Allocation, Memory, Residence};
pub use program::{Kernel, Program};
pub use run::{Launch, Machine};

/// What fresh memory holds, and what an instruction gives where its result is undefined.
const GARBAGE: u64 = 0xa5a5_a5a5_a5a5_a5a5;

//! A stand-in for `libcuda.so.1` and `libamdhip64.so`, in one library. It runs no kernel. It holds
//! its caller to the rules in the vendors' documents, and does queued work as late as they allow.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `STANDIN_LOG` | a file that gets a line for each call, and `violation: …` for each broken rule |
//! | `STANDIN_DEVICES` | the number of GPUs; 1 by default |
//! | `STANDIN_MEMORY` | the bytes that each has; 1 GiB by default |
//! | `STANDIN_FAIL` | `NAME:N:CODE` fails the Nth call of a function; `kernel` names a kernel's run |
//!
//! The layouts and constants here are written apart from the devices' own, so that each checks the
//! other.

mod code_object;
mod cuda;
mod driver;
mod export;
mod fault;
mod hip;
mod memory;
mod module;
mod ptx;

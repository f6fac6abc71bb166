//! What a driver learns from a program's code.

use std::collections::HashMap;

#[derive(Default)]
pub struct Module {
    pub kernels: HashMap<String, Kernel>,
    /// The size of each variable.
    pub variables: HashMap<String, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub parameter_bytes: usize,
    pub most_threads: u32,
}

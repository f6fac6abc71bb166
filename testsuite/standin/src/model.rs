//! The GPUs that are stood in for, and what a kernel's needs allow on them.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vendor {
    Nvidia,
    Amd,
}

pub struct Model {
    pub vendor: Vendor,
    pub processors: u32,
    pub memory_bytes: u64,
    pub warp_size: u32,
    /// A processor's, and the most that a block has without asking for more.
    pub shared_bytes: [u64; 2],
    pub most_block: [u32; 3],
    pub most_grid: [u32; 3],
    pub most_stack_bytes: u64,
}

pub const H100: Model = Model {
    vendor: Vendor::Nvidia,
    processors: 132,
    memory_bytes: 80 << 30,
    warp_size: 32,
    shared_bytes: [228 << 10, 48 << 10],
    most_block: [1024, 1024, 64],
    most_grid: [i32::MAX as u32, 65_535, 65_535],
    most_stack_bytes: 512 << 10,
};

pub const MI300X: Model = Model {
    vendor: Vendor::Amd,
    processors: 304,
    memory_bytes: 192 << 30,
    warp_size: 64,
    shared_bytes: [64 << 10, 64 << 10],
    most_block: [1024; 3],
    most_grid: [i32::MAX as u32, 65_536, 65_536],
    most_stack_bytes: (128 << 10) - 16,
};

pub const MOST_THREADS: u32 = 1024;
pub const THREADS_PER_PROCESSOR: u32 = 2048;
pub const MOST_PITCH: u64 = i32::MAX as u64;
pub const USUAL_STACK_BYTES: u64 = 1024;
const BLOCKS_PER_PROCESSOR: u64 = 32;
/// On both, a processor has four quarters, and each lane of a quarter has this many registers.
const LANE_REGISTERS: u32 = 512;
const REGISTER_STEP: u32 = 8;

/// What only the vendor's code generator knows of a kernel.
#[derive(Clone, Default)]
pub struct Needs {
    pub registers: u32,
    pub shared_bytes: u64,
    pub frame_bytes: u64,
    pub most_threads: Option<u32>,
    /// AMD's, by kind, each with its place after the first.
    pub hidden_arguments: Vec<(String, Range<usize>)>,
}

impl Model {
    fn threads_with_registers(&self, needs: &Needs) -> u32 {
        let warps = 4 * (LANE_REGISTERS / needs.registers.max(1).next_multiple_of(REGISTER_STEP));
        (warps * self.warp_size).min(THREADS_PER_PROCESSOR)
    }

    pub fn most_threads(&self, needs: &Needs) -> u32 {
        self.threads_with_registers(needs)
            .min(needs.most_threads.unwrap_or(MOST_THREADS))
            .min(MOST_THREADS)
    }

    /// How many blocks of a kernel one processor holds.
    pub fn occupancy(&self, needs: &Needs, threads: u32, more_shared_bytes: u64) -> u64 {
        let by_threads =
            self.threads_with_registers(needs) / threads.next_multiple_of(self.warp_size);
        let by_memory = self.shared_bytes[0] / (needs.shared_bytes + more_shared_bytes).max(1);
        by_memory.min(by_threads.into()).min(BLOCKS_PER_PROCESSOR)
    }
}

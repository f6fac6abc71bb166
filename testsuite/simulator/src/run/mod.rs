//! Runs one launch of a kernel to its end, or to its first fault.

mod access;
mod block;
mod constancy;
mod exchange;
mod grid;
mod patience;
mod schedule;
mod spaces;
mod stack;
mod traffic;
mod turn;
mod visibility;
mod warp;

use std::sync::Arc;

use fastrand::Rng;

use self::grid::Grid;
use self::schedule::Scheduler;
use self::spaces::GlobalMemory;
use self::warp::Spares;
use crate::counts::Counts;
use crate::fault::Fault;
use crate::memory::Memory;
use crate::program::{DYNAMIC_SHARED, Kernel, Program};

/// The driver has checked it against the GPU's limits.
pub struct Launch {
    pub program: Arc<Program>,
    pub kernel: Kernel,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Shared memory beyond the kernel's own variables.
    pub shared_bytes: u64,
    pub parameters: Vec<u8>,
    /// What each thread has, if the kernel's need cannot be known.
    pub stack_bytes: u64,
    /// How many blocks the GPU holds at once.
    pub resident_blocks: u64,
}

/// One GPU's processors. A seed decides the order of all that they do.
pub struct Machine {
    random: Rng,
    spares: Spares,
}

impl Machine {
    pub fn new(seed: u64) -> Machine {
        Machine { random: Rng::with_seed(seed), spares: Spares::default() }
    }

    pub fn run(&mut self, memory: &Memory, launch: &Launch) -> Result<Counts, Box<Fault>> {
        let Launch { program, kernel, .. } = launch;
        let mut shared = program.shared.clone();
        shared.push(DYNAMIC_SHARED..DYNAMIC_SHARED + launch.shared_bytes);
        let grid = Grid {
            program,
            launch,
            function: program.functions[kernel.function].as_ref().expect("a kernel has a body"),
            stack_limit: if kernel.has_dynamic_stack { launch.stack_bytes } else { u64::MAX },
            global: GlobalMemory::new(memory, program.gpu, launch.parameters.clone()),
            counts: Counts { launches: 1, ..Counts::default() },
            random: &mut self.random,
            spares: &mut self.spares,
        };
        Scheduler::new(grid, &shared).run()
    }
}

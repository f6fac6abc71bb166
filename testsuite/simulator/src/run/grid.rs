//! What all the warps of one launch have in common.

use std::time::SystemTime;

use fastrand::Rng;

use super::Launch;
use super::spaces::GlobalMemory;
use super::warp::{Path, Spares, Warp};
use crate::code::{Function, Special, window};
use crate::counts::Counts;
use crate::fault::{Fault, Problem};
use crate::lanes::Lanes;
use crate::program::Program;

pub struct Grid<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch,
    pub function: &'a Function,
    pub stack_limit: u64,
    pub global: GlobalMemory<'a>,
    pub counts: Counts,
    pub random: &'a mut Rng,
    pub spares: &'a mut Spares,
}

/// One coordinate of a place in a box, in which x is counted fastest.
fn coordinate(number: u64, size: [u32; 3], axis: usize) -> u32 {
    let [width, height, _] = size.map(u64::from);
    (match axis {
        0 if number < width => number,
        0 => number % width,
        1 => number / width % height,
        _ => number / (width * height),
    }) as u32
}

impl Grid<'_> {
    #[inline(always)]
    pub fn special(
        &self,
        special: Special,
        block: u64,
        warp: &Warp<'_>,
        lane: usize,
        active: Lanes,
    ) -> u64 {
        let thread = warp.thread(lane) as u64;
        match special {
            Special::Thread(axis) => coordinate(thread, self.launch.block, axis).into(),
            Special::BlockSize(axis) => self.launch.block[axis].into(),
            Special::Block(axis) => coordinate(block, self.launch.grid, axis).into(),
            Special::GridSize(axis) => self.launch.grid[axis].into(),
            Special::Lane => lane as u64,
            Special::Warp => warp.index as u64,
            Special::ActiveLanes => active,
            Special::Nanoseconds => {
                SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
            }
            Special::DynamicSharedBytes => self.launch.shared_bytes,
            Special::StackTop => warp.stacks.top(lane),
            Special::LocalWindow => window::LOCAL + thread * window::THREAD_BYTES,
        }
    }

    pub fn place(&self, warp: &Warp<'_>, path: &Path) -> String {
        (self.program.quote)(&warp.frames[path.frame].function.name, warp.instruction(path).line)
    }

    pub fn fault(&self, block: u64, warp: &Warp<'_>, path: &Path, problem: Problem) -> Box<Fault> {
        let thread = warp.thread(problem.lane) as u64;
        Box::new(Fault {
            kind: problem.kind,
            kernel: self.launch.kernel.name.clone(),
            block: [0, 1, 2].map(|axis| coordinate(block, self.launch.grid, axis)),
            thread: [0, 1, 2].map(|axis| coordinate(thread, self.launch.block, axis)),
            reason: problem.reason,
            place: self.place(warp, path),
        })
    }
}

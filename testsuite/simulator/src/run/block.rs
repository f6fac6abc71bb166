//! A block of threads: its warps, its shared memory and its barriers.

use std::ops::Range;

use super::spaces::SharedMemory;
use super::visibility::Visibility;
use super::warp::{Path, State, Warp};
use crate::code::Op;
use crate::lanes::{each, first, low_bits};

pub struct Block<'a> {
    /// Its place in the grid, with x counted fastest.
    pub number: u64,
    pub warps: Vec<Warp<'a>>,
    pub shared: SharedMemory<'a>,
}

impl<'a> Block<'a> {
    pub fn new(number: u64, threads: usize, width: usize, shared: &'a [Range<u64>]) -> Block<'a> {
        let warp =
            |index| Warp::new(index, width, low_bits(width.min(threads - index * width) as u32));
        let warps = (0..threads.div_ceil(width)).map(warp).collect();
        Block { number, warps, shared: SharedMemory::new(shared) }
    }

    pub fn has_ended(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// Opens each barrier that has all its warps, and adds those to `woken`. A warp has arrived when
    /// all its threads have that are still alive.
    pub fn open_barriers(&mut self, woken: &mut Vec<usize>) {
        let mut tried = 0_u64;
        for index in 0..self.warps.len() {
            let Some(number) =
                barrier_of(&self.warps[index]).filter(|number| tried >> number & 1 == 0)
            else {
                continue;
            };
            tried |= 1 << number;
            let warp = &self.warps[index];
            let path = &warp.paths[0];
            let instruction = warp.instruction(path);
            let threads =
                warp.frames[path.frame].registers.get(instruction.operands[1], first(path.lanes));
            let needed = match threads as usize {
                0 => self.warps.iter().filter(|warp| warp.live != 0).count(),
                threads => threads.div_ceil(warp.width),
            };
            let arrived = self.warps.iter().filter(|warp| barrier_of(warp) == Some(number));
            if arrived.clone().count() >= needed {
                let start = woken.len();
                woken.extend(arrived.map(|warp| warp.index));
                self.open(
                    &woken[start..],
                    matches!(instruction.op, Op::Barrier(barrier) if barrier.orders_memory),
                );
            }
        }
    }

    fn open(&mut self, warps: &[usize], orders_memory: bool) {
        let mut votes = [0, 0];
        for warp in warps.iter().map(|&index| &self.warps[index]) {
            for path in warp.paths.iter().filter(|path| !warp.instruction(path).results.is_empty())
            {
                let vote = warp.instruction(path).operands[2];
                let ayes = warp.frames[path.frame]
                    .registers
                    .select(vote, path.lanes, |vote| vote & 1 == 1);
                votes[0] += u64::from(ayes.count_ones());
                votes[1] += u64::from(path.lanes.count_ones());
            }
        }
        for &index in warps {
            let warp = &mut self.warps[index];
            for path in &warp.paths {
                let frame = &mut warp.frames[path.frame];
                for (&result, count) in
                    frame.function.instructions[path.next].results.iter().zip(votes)
                {
                    each(path.lanes).for_each(|lane| frame.registers.set(result, lane, count));
                }
            }
            warp.wake(|_| true);
            self.shared.among_warps.observe(warp.thread(0) as u64);
        }
        if orders_memory {
            self.shared.visibilities().into_iter().for_each(Visibility::reveal_all);
        }
    }
}

/// The barrier at which all of a warp's live lanes wait.
fn barrier_of(warp: &Warp<'_>) -> Option<u64> {
    let &Path { state: state @ State::AtBarrier(number), .. } = warp.paths.first()? else {
        return None;
    };
    let waiting = warp.paths.iter().filter(|path| path.state == state);
    (waiting.fold(0, |lanes, path| lanes | path.lanes) == warp.live).then_some(number)
}

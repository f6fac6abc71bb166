//! Gives turns to the warps of a launch, in a seeded order, and finds deadlocks.
//!
//! Blocks that can tell each other apart are all resident together, as many as on hardware, since
//! what they hold at once may be what fails. Others run a few at a time, which is faster.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use slab::Slab;

use super::block::Block;
use super::grid::Grid;
use super::patience::{Patience, Verdict};
use super::turn::{Pause, Turn};
use super::warp::State;
use crate::counts::Counts;
use crate::fault::{Fault, Kind, Problem};
use crate::lanes::first;
use crate::program::Vendor;

const FEW_BLOCKS: u64 = 4;
/// Blocks beyond this much of the host's memory start only when the others wait for them.
const MOST_RESIDENT_BYTES: u64 = 1 << 30;
/// While others work, a waiting warp gets one turn in this many.
const WAITING_SHARE: usize = 8;
/// Primes, of which any grid is a multiple of a few at most.
const STRIDES: [u64; 6] = [7919, 104_729, 1_299_709, 15_485_863, 179_424_673, 2_038_074_743];

/// A block's place among the resident ones, and a warp's in the block.
type WarpId = (usize, usize);

struct Resident<'a> {
    block: Block<'a>,
    patience: Vec<Patience>,
}

pub struct Scheduler<'a> {
    grid: Grid<'a>,
    shared: &'a [Range<u64>],
    residents: Slab<Resident<'a>>,
    /// The numbers of the blocks that have not started.
    unstarted: Box<dyn Iterator<Item = u64>>,
    working: Vec<WarpId>,
    waiting: VecDeque<WarpId>,
    /// These wait for the next change.
    stuck: Vec<WarpId>,
    changes: u64,
}

impl<'a> Scheduler<'a> {
    pub fn new(grid: Grid<'a>, shared: &'a [Range<u64>]) -> Scheduler<'a> {
        // Steps that share no factor with the count visit every block once.
        let count: u64 = grid.launch.grid.into_iter().map(u64::from).product();
        let strides = STRIDES.into_iter().filter(|&prime| !count.is_multiple_of(prime));
        let (start, stride) =
            (grid.random.u64(..count), grid.random.choice(Vec::from_iter(strides)).unwrap_or(1));
        let numbers =
            std::iter::successors(Some(start), move |number| Some((number + stride) % count));
        let (residents, working, waiting, stuck) = Default::default();
        let unstarted = Box::new(numbers.take(count as usize));
        Scheduler { grid, shared, residents, unstarted, working, waiting, stuck, changes: 0 }
    }

    fn threads(&self) -> u64 {
        self.grid.launch.block.into_iter().map(u64::from).product()
    }

    pub fn run(mut self) -> Result<Counts, Box<Fault>> {
        let launch = self.grid.launch;
        let thread_bytes = 8 * u64::from(self.grid.function.registers) + launch.kernel.frame_bytes;
        let affordable = MOST_RESIDENT_BYTES / (self.threads() * thread_bytes).max(1);
        let wanted = if launch.kernel.communicates { launch.resident_blocks } else { FEW_BLOCKS };
        let crowd = wanted.min(affordable).max(1) as usize;
        loop {
            while self.residents.len() < crowd && self.start_block() {}
            match self.next_warp() {
                Some(warp) => self.give_turn(warp)?,
                None if self.residents.is_empty() => return Ok(self.grid.counts),
                None => self.recover()?,
            }
        }
    }

    fn start_block(&mut self) -> bool {
        let Some(number) = self.unstarted.next() else { return false };
        let block =
            Block::new(number, self.threads() as usize, self.grid.program.warp_size(), self.shared);
        let warps = block.warps.len();
        let place =
            self.residents.insert(Resident { block, patience: vec![Patience::default(); warps] });
        self.working.extend((0..warps).map(|warp| (place, warp)));
        true
    }

    fn next_warp(&mut self) -> Option<WarpId> {
        let random = &mut self.grid.random;
        if self.working.is_empty() || !self.waiting.is_empty() && random.usize(..WAITING_SHARE) == 0
        {
            return self.waiting.pop_front();
        }
        Some(self.working.swap_remove(random.usize(..self.working.len())))
    }

    fn note_change(&mut self) {
        self.changes += 1;
        self.waiting.extend(self.stuck.drain(..));
    }

    fn give_turn(&mut self, id @ (place, index): WarpId) -> Result<(), Box<Fault>> {
        let Block { number, warps, shared } = &mut self.residents[place].block;
        let (pause, effects) = Turn::take(&mut self.grid, *number, shared, &mut warps[index])?;
        if effects.has_changed {
            self.note_change();
        }
        let Resident { block, patience } = &mut self.residents[place];
        if pause != Pause::Blocked {
            let is_lockstep = self.grid.program.vendor == Vendor::Amd;
            match patience[index].judge(
                &mut block.warps[index],
                is_lockstep,
                pause,
                &effects,
                self.changes,
            ) {
                Verdict::Works => self.working.push(id),
                Verdict::Waits => self.waiting.push_back(id),
                Verdict::Stuck => self.stuck.push(id),
            }
        } else if block.has_ended() {
            self.residents.remove(place);
        } else {
            let mut woken = Vec::new();
            block.open_barriers(&mut woken);
            self.working.extend(woken.into_iter().map(|warp| (place, warp)));
        }
        Ok(())
    }

    /// No warp can go on. Tries what hardware would do in the end, or else reports a deadlock.
    fn recover(&mut self) -> Result<(), Box<Fault>> {
        let shared = self.residents.iter_mut().flat_map(|(_, it)| it.block.shared.visibilities());
        let mut was_hidden = false;
        for visibility in shared.chain([&mut self.grid.global.among_blocks]) {
            was_hidden |= !visibility.hides_nothing();
            visibility.reveal_all();
        }
        let mut has_started = false;
        while !was_hidden
            && (self.residents.len() as u64) < self.grid.launch.resident_blocks
            && self.start_block()
        {
            has_started = true;
        }
        let watches_host =
            |&(place, warp): &WarpId| self.residents[place].patience[warp].watches_host;
        if self.stuck.iter().any(watches_host) {
            std::thread::sleep(Duration::from_micros(100));
        } else if !was_hidden && !has_started {
            return Err(self.deadlock());
        }
        self.note_change();
        Ok(())
    }

    /// Names the thread nearest to the cause: one with a wrong mask, else one that spins.
    fn deadlock(&self) -> Box<Fault> {
        let warps = self
            .residents
            .iter()
            .flat_map(|(_, it)| it.block.warps.iter().map(|warp| (it.block.number, warp)));
        let paths = warps
            .flat_map(|(block, warp)| warp.paths.iter().rev().map(move |path| (block, warp, path)));
        let blame = |state| match state {
            State::AtExchange if self.stuck.is_empty() => {
                (0, Kind::Divergence, "is in a deadlock: its mask names a lane that never comes")
            }
            State::Ready => (
                1,
                Kind::Deadlock,
                "is in a deadlock: it spins, and no thread that can run changes what it reads",
            ),
            _ => (2, Kind::Deadlock, "is in a deadlock: it waits for threads that never come"),
        };
        let (block, warp, path) = paths
            .min_by_key(|(.., path)| blame(path.state).0)
            .expect("a resident block has a path");
        let (_, kind, reason) = blame(path.state);
        self.grid.fault(
            block,
            warp,
            path,
            Problem { kind, lane: first(path.lanes), reason: reason.into() },
        )
    }
}

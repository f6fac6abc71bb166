//! Where a warp's lanes are. Lanes at one instruction form a path. A path that parts leaves a join,
//! where its lanes wait for each other; a call leaves one too, just after itself.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use slab::Slab;

use super::stack::Stacks;
use crate::code::{Function, Instruction};
use crate::lanes::{Lanes, Registers};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum State {
    Ready,
    /// At this barrier of the block.
    AtBarrier(u64),
    AtExchange,
}

#[derive(Clone, Copy, Hash)]
pub struct Path {
    pub lanes: Lanes,
    pub frame: usize,
    /// The instruction that it runs next, or waits at.
    pub next: usize,
    /// The innermost one that waits for these lanes.
    pub join: Option<usize>,
    pub state: State,
}

struct Join {
    /// How the lanes go on. It has all that are expected.
    path: Path,
    arrived: Lanes,
}

pub struct Frame<'a> {
    pub function: &'a Function,
    pub registers: Registers,
    lanes: Lanes,
}

/// Memory that ended warps and calls have left for the next.
#[derive(Default)]
pub struct Spares {
    registers: Vec<Registers>,
    stacks: Vec<Stacks>,
}

pub struct Warp<'a> {
    /// Its place in the block.
    pub index: usize,
    pub width: usize,
    pub launched: Lanes,
    /// The lanes that have not exited.
    pub live: Lanes,
    /// The last one runs first.
    pub paths: Vec<Path>,
    pub frames: Slab<Frame<'a>>,
    pub stacks: Stacks,
    joins: Slab<Join>,
}

impl<'a> Warp<'a> {
    pub fn new(index: usize, width: usize, lanes: Lanes) -> Warp<'a> {
        let (paths, frames, stacks, joins) = Default::default();
        Warp { index, width, launched: lanes, live: lanes, paths, frames, stacks, joins }
    }

    /// Takes memory only now, since many warps of a large launch end in their first turn.
    pub fn start_if_new(&mut self, kernel: &'a Function, spares: &mut Spares) {
        if self.frames.is_empty() {
            self.stacks = spares.stacks.pop().unwrap_or_default();
            self.stacks.reset(self.width);
            let frame = self.enter(kernel, self.live, spares);
            self.paths.push(Path {
                lanes: self.live,
                frame,
                next: 0,
                join: None,
                state: State::Ready,
            });
        }
    }

    pub fn thread(&self, lane: usize) -> usize {
        self.index * self.width + lane
    }

    pub fn instruction(&self, path: &Path) -> &'a Instruction {
        &self.frames[path.frame].function.instructions[path.next]
    }

    /// Makes the frame of a call.
    pub fn enter(&mut self, function: &'a Function, lanes: Lanes, spares: &mut Spares) -> usize {
        let mut registers = spares.registers.pop().unwrap_or_default();
        registers.prepare(function.registers, self.width);
        self.frames.insert(Frame { function, registers, lanes })
    }

    pub fn leave(&mut self, frame: usize, lanes: Lanes, spares: &mut Spares) {
        self.frames[frame].lanes &= !lanes;
        if self.frames[frame].lanes == 0 {
            spares.registers.push(self.frames.remove(frame).registers);
        }
    }

    /// Has a path's lanes wait for each other at an instruction of its frame.
    pub fn add_join(&mut self, path: &mut Path, at: usize) {
        let join = Join { path: Path { next: at, ..*path }, arrived: 0 };
        path.join = Some(self.joins.insert(join));
    }

    /// How the lanes of a path go on from their join.
    pub fn after_join(&self, path: &Path) -> Option<&Path> {
        path.join.map(|join| &self.joins[join].path)
    }

    /// The instruction of its own frame at which a path must wait for other lanes.
    pub fn stop_of(&self, path: &Path) -> Option<usize> {
        self.after_join(path).filter(|after| after.frame == path.frame).map(|after| after.next)
    }

    pub fn arrive(&mut self, join: usize, lanes: Lanes) {
        self.joins[join].arrived |= lanes;
        if self.joins[join].arrived == self.joins[join].path.lanes {
            let Join { path, arrived } = self.joins.remove(join);
            self.paths.extend((arrived != 0).then_some(path));
        }
    }

    /// Lets lanes go on without those that they wait for, as NVIDIA's GPUs do when the others are
    /// held up. Says whether there were any.
    pub fn break_joins(&mut self) -> bool {
        let before = self.paths.len();
        for (_, join) in self.joins.iter_mut().filter(|(_, join)| join.arrived != 0) {
            let lanes = std::mem::take(&mut join.arrived);
            join.path.lanes &= !lanes;
            self.paths.push(Path { lanes, ..join.path });
        }
        self.paths.len() > before
    }

    pub fn exit(&mut self, path: &Path, spares: &mut Spares) {
        self.live &= !path.lanes;
        let mut outer = path.join;
        while let Some(join) = outer {
            outer = self.joins[join].path.join;
            self.joins[join].path.lanes &= !path.lanes;
            self.arrive(join, 0);
        }
        self.frames.retain(|_, frame| {
            frame.lanes &= !path.lanes;
            if frame.lanes == 0 {
                spares.registers.push(std::mem::take(&mut frame.registers));
            }
            frame.lanes != 0
        });
        if self.live == 0 {
            spares.stacks.push(std::mem::take(&mut self.stacks));
        }
    }

    /// Sends waiting paths on to their next instruction, as one where they are at the same place.
    pub fn wake(&mut self, is_woken: impl Fn(&Path) -> bool) {
        let mut woken: Vec<Path> = Vec::new();
        for path in self.paths.extract_if(.., |path| is_woken(path)) {
            let place = (path.frame, path.next + 1, path.join);
            match woken.iter_mut().find(|other| (other.frame, other.next, other.join) == place) {
                Some(other) => other.lanes |= path.lanes,
                None => woken.push(Path { next: path.next + 1, state: State::Ready, ..path }),
            }
        }
        self.paths.append(&mut woken);
    }

    /// A hash of all that decides what the warp does next, apart from the memory that it shares.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        (&self.paths, &self.stacks).hash(&mut hasher);
        self.frames.iter().for_each(|(_, frame)| frame.registers.values().hash(&mut hasher));
        hasher.finish()
    }
}

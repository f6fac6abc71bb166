//! One turn of one warp: it runs until it waits, looks at what others have done, or uses up its time.

use super::access::{Accessor, Effects};
use super::exchange;
use super::grid::Grid;
use super::spaces::{SharedMemory, Spaces};
use super::warp::{Path, State, Warp};
use crate::code::{Barrier, Exchange, Guard, Instruction, Op, Operand};
use crate::fault::{Fault, Kind, Outcome, stop};
use crate::lanes::{Lanes, each, first};
use crate::program::Vendor;

const BARRIERS: u64 = 16;
/// A turn takes up to this many jumps.
const MOST_JUMPS: u32 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// All its lanes wait or have ended.
    Blocked,
    /// It made an atomic or volatile access, or slept.
    Polled,
    OutOfTime,
}

pub struct Turn<'w, 'a> {
    grid: &'w mut Grid<'a>,
    block: u64,
    shared: &'w mut SharedMemory<'a>,
    warp: &'w mut Warp<'a>,
    effects: Effects,
    jumps_left: u32,
}

impl<'w, 'a> Turn<'w, 'a> {
    pub fn take(
        grid: &'w mut Grid<'a>,
        block: u64,
        shared: &'w mut SharedMemory<'a>,
        warp: &'w mut Warp<'a>,
    ) -> Result<(Pause, Effects), Box<Fault>> {
        warp.start_if_new(grid.function, grid.spares);
        let jumps_left = grid.random.u32(1..=MOST_JUMPS);
        let mut turn = Turn { grid, block, shared, warp, effects: Effects::default(), jumps_left };
        while let Some(mut path) = turn.pick() {
            match turn.follow(&mut path) {
                Ok(None) => {}
                Ok(Some(pause)) => {
                    // In lockstep the same lanes go on next time. Otherwise the others get a turn.
                    let place = if turn.is_lockstep() { turn.warp.paths.len() } else { 0 };
                    turn.warp.paths.insert(place, path);
                    return Ok((pause, turn.effects));
                }
                Err(problem) => return Err(turn.grid.fault(block, turn.warp, &path, *problem)),
            }
        }
        Ok((Pause::Blocked, turn.effects))
    }

    fn is_lockstep(&self) -> bool {
        self.grid.program.vendor == Vendor::Amd
    }

    fn pick(&mut self) -> Option<Path> {
        let is_ready = |path: &Path| path.state == State::Ready;
        if self.is_lockstep() {
            return self.warp.paths.pop_if(|path| is_ready(path));
        }
        match self.warp.paths.iter().rposition(is_ready) {
            Some(index) => Some(self.warp.paths.remove(index)),
            None if self.warp.break_joins() => self.warp.paths.pop(),
            None => None,
        }
    }

    /// Runs a path until it pauses, or has been handed back to the warp in some other form.
    fn follow(&mut self, path: &mut Path) -> Outcome<Option<Pause>> {
        let code = &self.warp.frames[path.frame].function.instructions[..];
        let (stop_at, threads) = (self.warp.stop_of(path), u64::from(path.lanes.count_ones()));
        loop {
            if let Some(join) = path.join.filter(|_| stop_at == Some(path.next)) {
                self.warp.arrive(join, path.lanes);
                return Ok(None);
            }
            let instruction = &code[path.next];
            if instruction.is_counted {
                self.grid.counts.instructions += 1;
                self.grid.counts.thread_instructions += threads;
            }
            let registers = &mut self.warp.frames[path.frame].registers;
            let lanes = instruction.guard.map_or(path.lanes, |Guard { register, wanted }| {
                registers.select(Operand::Register(register), path.lanes, |value| {
                    (value & 1 == 1) == wanted
                })
            });
            match &instruction.op {
                _ if lanes == 0 => {}
                Op::Compute(formula) => {
                    formula(registers, instruction.results[0], &instruction.operands, lanes)
                }
                &Op::Jump { target, .. } if lanes == path.lanes => {
                    // Ending the turn at the head of a loop makes an idle loop's turns all alike.
                    let is_backward = target <= path.next;
                    path.next = target;
                    self.jumps_left = self.jumps_left.saturating_sub(1);
                    if self.jumps_left == 0 && is_backward {
                        return Ok(Some(Pause::OutOfTime));
                    }
                    continue;
                }
                op if op.is_straight() => {
                    self.perform(instruction, path.frame, lanes)?;
                    if op.communicates() || matches!(op, Op::Sleep) {
                        path.next += 1;
                        return Ok(Some(Pause::Polled));
                    }
                }
                _ => return self.redirect(instruction, *path, lanes).map(|()| None),
            }
            path.next += 1;
        }
    }

    fn with_memory<T>(
        &mut self,
        frame: usize,
        work: impl FnOnce(&mut Accessor<'_, 'a>, &mut crate::lanes::Registers) -> T,
    ) -> T {
        let first_thread = self.warp.thread(0);
        let (global, stacks) = (&mut self.grid.global, &mut self.warp.stacks);
        let mut accessor = Accessor {
            spaces: Spaces { global, shared: self.shared, stacks, first_thread },
            vendor: self.grid.program.vendor,
            block: self.block,
            communicates: self.grid.launch.kernel.communicates,
            counts: &mut self.grid.counts,
            effects: &mut self.effects,
        };
        work(&mut accessor, &mut self.warp.frames[frame].registers)
    }

    /// Does an instruction after which the lanes go straight on.
    fn perform(&mut self, instruction: &Instruction, frame: usize, lanes: Lanes) -> Outcome {
        let Instruction { op, results, operands, .. } = instruction;
        match *op {
            Op::Read(special) => {
                for lane in each(lanes) {
                    let value = self.grid.special(special, self.block, self.warp, lane, lanes);
                    self.warp.frames[frame].registers.set(results[0], lane, value);
                }
                Ok(())
            }
            Op::Reserve { alignment } => each(lanes).try_for_each(|lane| {
                let registers = &mut self.warp.frames[frame].registers;
                let (bytes, limit) = (registers.get(operands[0], lane), self.grid.stack_limit);
                registers.set(
                    results[0],
                    lane,
                    self.warp.stacks.reserve(lane, bytes, alignment, limit)?,
                );
                Ok(())
            }),
            Op::SetStackTop => each(lanes).try_for_each(|lane| {
                let top = self.warp.frames[frame].registers.get(operands[0], lane);
                self.warp.stacks.set_top(lane, top)
            }),
            _ => self.with_memory(frame, |memory, registers| match op {
                Op::Load(access) => memory.load(access, instruction, registers, lanes),
                Op::Store(access) => memory.store(access, instruction, registers, lanes),
                Op::Update(access, change) => {
                    memory.update(access, change, instruction, registers, lanes)
                }
                &Op::Copy { to, from } => {
                    memory.transfer(to, Some(from), instruction, registers, lanes)
                }
                &Op::Fill(to) => memory.transfer(to, None, instruction, registers, lanes),
                &Op::Fence { scope, releases, acquires } => {
                    memory.fence(lanes, scope, releases, acquires);
                    Ok(())
                }
                _ => Ok(()),
            }),
        }
    }

    /// Does an instruction that parts, moves, ends or holds up the path.
    fn redirect(&mut self, instruction: &Instruction, mut path: Path, lanes: Lanes) -> Outcome {
        match instruction.op {
            Op::Jump { target, join } => {
                if let Some(join) = join.filter(|&join| self.warp.stop_of(&path) != Some(join)) {
                    self.warp.add_join(&mut path, join);
                }
                let staying = Path { lanes: path.lanes & !lanes, next: path.next + 1, ..path };
                let mut parts = [Path { lanes, next: target, ..path }, staying];
                self.grid.random.shuffle(&mut parts);
                self.warp.paths.extend(parts);
                Ok(())
            }
            Op::Call => self.call(instruction, path),
            Op::Return if path.join.is_some() => self.leave(instruction, path),
            Op::Return | Op::Exit => self.exit(path),
            Op::Barrier(barrier) => self.wait_at(barrier, instruction, path),
            Op::Exchange(kind) => {
                if let Some(met) = exchange::arrive(self.warp, path, kind)?
                    .filter(|_| kind == Exchange::Synchronize)
                {
                    self.with_memory(path.frame, |memory, _| memory.synchronize(met));
                }
                Ok(())
            }
            Op::Refuse(ref reason) => stop(Kind::Instruction, first(lanes), reason),
            _ => stop(Kind::Trap, first(lanes), "trapped"),
        }
    }

    fn call(&mut self, instruction: &Instruction, mut path: Path) -> Outcome {
        let (caller, after) = (path.frame, path.next + 1);
        let (pointer, arguments) = (instruction.operands[0], &instruction.operands[1..]);
        self.warp.add_join(&mut path, after);
        while path.lanes != 0 {
            let (registers, leader) = (&self.warp.frames[caller].registers, first(path.lanes));
            let address = registers.get(pointer, leader);
            let lanes = registers.select(pointer, path.lanes, |own| own == address);
            let Some(function) = self.grid.program.function_at(address) else {
                return stop(
                    Kind::Address,
                    leader,
                    format!("called {address:#x}, where its module has no function"),
                );
            };
            if function.parameters.len() != arguments.len() {
                return stop(
                    Kind::Instruction,
                    leader,
                    format!("gave `{}` other arguments than it takes", function.name),
                );
            }
            let frame = self.warp.enter(function, lanes, self.grid.spares);
            self.pass(caller, arguments, frame, &function.parameters, lanes);
            self.warp.paths.push(Path { lanes, frame, next: 0, ..path });
            path.lanes &= !lanes;
        }
        Ok(())
    }

    fn leave(&mut self, instruction: &Instruction, path: Path) -> Outcome {
        let after = *self.warp.after_join(&path).expect("a call has left a join");
        let call = self.warp.instruction(&Path { next: after.next - 1, ..after });
        if call.results.len() > instruction.operands.len() {
            return stop(
                Kind::Instruction,
                first(path.lanes),
                "returned less than its caller expects",
            );
        }
        self.pass(path.frame, &instruction.operands, after.frame, &call.results, path.lanes);
        self.warp.leave(path.frame, path.lanes, self.grid.spares);
        path.join.into_iter().for_each(|join| self.warp.arrive(join, path.lanes));
        Ok(())
    }

    fn pass(
        &mut self,
        from: usize,
        values: &[Operand],
        to: usize,
        registers: &[u32],
        lanes: Lanes,
    ) {
        let (from, to) = self.warp.frames.get2_mut(from, to).expect("both frames are live");
        for (&value, &register) in values.iter().zip(registers) {
            each(lanes)
                .for_each(|lane| to.registers.set(register, lane, from.registers.get(value, lane)));
        }
    }

    fn exit(&mut self, path: Path) -> Outcome {
        for other in &self.warp.paths {
            let what = match (other.state, &self.warp.instruction(other).op) {
                (State::AtBarrier(_), Op::Barrier(barrier)) if barrier.is_aligned => {
                    "a divergent aligned barrier"
                }
                (State::AtExchange, _) if exchange::awaited(self.warp, other) & path.lanes != 0 => {
                    "a shuffle or vote whose mask names it"
                }
                _ => continue,
            };
            return stop(
                Kind::Divergence,
                first(path.lanes),
                format!("exited {}", self.beside(other, what)),
            );
        }
        self.warp.exit(&path, self.grid.spares);
        self.effects.has_changed = true;
        Ok(())
    }

    fn beside(&self, other: &Path, what: &str) -> String {
        let (thread, place) =
            (self.warp.thread(first(other.lanes)), self.grid.place(self.warp, other));
        format!("while thread {thread} waits at {what}, at {place}")
    }

    fn wait_at(&mut self, barrier: Barrier, instruction: &Instruction, path: Path) -> Outcome {
        let lane = first(path.lanes);
        let number = self.warp.frames[path.frame].registers.get(instruction.operands[0], lane);
        if number >= BARRIERS {
            return stop(Kind::Instruction, lane, format!("named barrier {number}, of {BARRIERS}"));
        }
        if self.is_lockstep() && path.lanes != self.warp.launched {
            let absent = self.warp.thread(first(self.warp.launched & !path.lanes));
            return stop(
                Kind::Divergence,
                lane,
                format!("reached a divergent barrier, without thread {absent} of its wavefront"),
            );
        }
        let mut is_first = true;
        for other in
            self.warp.paths.iter().filter(|other| matches!(other.state, State::AtBarrier(_)))
        {
            let theirs = self.warp.instruction(other);
            let is_aligned =
                barrier.is_aligned || matches!(theirs.op, Op::Barrier(it) if it.is_aligned);
            if is_aligned && !std::ptr::eq(theirs, instruction) {
                let reason = format!(
                    "reached a divergent aligned barrier {}",
                    self.beside(other, "another")
                );
                return stop(Kind::Divergence, lane, reason);
            }
            is_first = false;
        }
        self.grid.counts.barriers += u64::from(is_first);
        self.warp.paths.push(Path { state: State::AtBarrier(number), ..path });
        self.effects.has_changed = true;
        Ok(())
    }
}

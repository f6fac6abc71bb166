//! Carries out a warp's loads, stores, atomic updates and fences.

use super::constancy::Use;
use super::spaces::{Spaces, Spot};
use super::traffic::Traffic;
use super::visibility::Visibility;
use crate::code::{Access, Change, Instruction, Operand, Scope, Space, Strength};
use crate::counts::Counts;
use crate::fault::{Kind, Outcome, stop};
use crate::lanes::{Lanes, Registers, each, first, low_bits};
use crate::program::Vendor;

/// What a warp has done to memory in its turn, from which the scheduler tells work from waiting.
#[derive(Default)]
pub struct Effects {
    /// It has changed something that another warp could see.
    pub has_changed: bool,
    /// It has read memory that the host can change.
    pub has_read_pinned: bool,
}

pub struct Accessor<'w, 'a> {
    pub spaces: Spaces<'w, 'a>,
    pub vendor: Vendor,
    pub block: u64,
    /// Without it no block can wait for another, so nothing is gained by hiding their stores.
    pub communicates: bool,
    pub counts: &'w mut Counts,
    pub effects: &'w mut Effects,
}

impl Accessor<'_, '_> {
    /// Visits each group that may not yet see the stores to a space, with the lane's name in it.
    #[inline(always)]
    fn among(&mut self, space: Space, lane: usize, mut visit: impl FnMut(&mut Visibility, u64)) {
        let (shared, first_thread) = (&mut *self.spaces.shared, self.spaces.first_thread);
        match space {
            Space::Global if self.communicates => {
                visit(&mut self.spaces.global.among_blocks, self.block)
            }
            Space::Shared => {
                visit(&mut shared.among_warps, first_thread as u64);
                // A wavefront's accesses happen in order, but NVIDIA promises nothing between lanes.
                if self.vendor == Vendor::Nvidia {
                    visit(&mut shared.among_threads, (first_thread + lane) as u64);
                }
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn locate(
        &mut self,
        lane: usize,
        access: &Access,
        base: u64,
        elements: usize,
    ) -> Outcome<Spot> {
        let (address, bytes) = (base.wrapping_add(access.offset), access.bytes * elements as u64);
        let spot = self.spaces.locate(lane, access.space, address, bytes)?;
        if address & (access.alignment - 1) != 0 {
            let reason = format!(
                "used {bytes} bytes at {address:#x}, misaligned: it is no multiple of {}",
                access.alignment
            );
            return stop(Kind::Misaligned, lane, reason);
        }
        match (access.strength, spot.space) {
            (Strength::Atomic(_), Space::Local) if self.vendor == Vendor::Nvidia => {
                stop(Kind::StateSpace, lane, "made an atomic access in the state space Local")
            }
            (Strength::Atomic(Scope::Block), Space::Global) => {
                self.claim(lane, spot.address).map(|()| spot)
            }
            _ => Ok(spot),
        }
    }

    /// Only PTX has loads that take their data for constant.
    #[inline(always)]
    fn note(&mut self, lane: usize, spot: Spot, used: Use) -> Outcome {
        let Spot { space, address, bytes, .. } = spot;
        let is_watched = self.vendor == Vendor::Nvidia && space == Space::Global;
        if is_watched && !self.spaces.global.constancy.admits(used, address, bytes) {
            let reason = format!(
                "used {address:#x}, which its launch both writes and reads by `ld.global.nc`"
            );
            return stop(Kind::StateSpace, lane, reason);
        }
        Ok(())
    }

    /// An access whose scope is a block is atomic only while no other block makes one there.
    fn claim(&mut self, lane: usize, address: u64) -> Outcome {
        match *self.spaces.global.claims.entry(address).or_insert(self.block) {
            owner if owner == self.block => Ok(()),
            owner => stop(
                Kind::StateSpace,
                lane,
                format!(
                    "shares {address:#x} with block {owner}, by atomics whose scope is one block"
                ),
            ),
        }
    }

    #[inline(always)]
    fn read(&mut self, lane: usize, spot: Spot) -> u64 {
        let mut value = spot.read();
        self.among(spot.space, lane, |visibility, agent| {
            if !visibility.hides_nothing() {
                value = visibility.seen(agent, spot.address, spot.bytes, value);
            }
        });
        value
    }

    #[inline(always)]
    fn write(&mut self, lane: usize, spot: Spot, value: u64) -> Outcome {
        if spot.space == Space::Parameter {
            return stop(Kind::StateSpace, lane, "stored to its kernel's parameters");
        }
        let old = spot.read();
        spot.write(value);
        let is_changed = old != value & low_bits(spot.bytes as u32 * 8);
        self.effects.has_changed |= is_changed && spot.space != Space::Local;
        self.among(spot.space, lane, |visibility, agent| match is_changed {
            true => visibility.hide(agent, spot.address, spot.bytes, old),
            // The value may be another's hidden one, which this store now vouches for.
            false => visibility.reveal(spot.address, spot.bytes),
        });
        Ok(())
    }

    /// An atomic or volatile access always meets the newest value. Gives that.
    fn change(&mut self, lane: usize, spot: Spot, change: impl Fn(u64) -> u64) -> u64 {
        let (old, new) = spot.update(change);
        self.effects.has_changed |= old != new && spot.space != Space::Local;
        self.among(spot.space, lane, |visibility, _| visibility.reveal(spot.address, spot.bytes));
        old
    }

    /// The lanes have read something that others may have written as a signal.
    pub fn observe(&mut self, lanes: Lanes) {
        self.within(Scope::Device, lanes, Visibility::observe);
    }

    fn within(&mut self, scope: Scope, lanes: Lanes, act: fn(&mut Visibility, u64)) {
        if scope == Scope::Device {
            act(&mut self.spaces.global.among_blocks, self.block);
        }
        act(&mut self.spaces.shared.among_warps, self.spaces.first_thread as u64);
        self.within_warp(lanes, act);
    }

    fn within_warp(&mut self, lanes: Lanes, act: fn(&mut Visibility, u64)) {
        let (visibility, first_thread) =
            (&mut self.spaces.shared.among_threads, self.spaces.first_thread);
        if !visibility.hides_nothing() {
            each(lanes).for_each(|lane| act(visibility, (first_thread + lane) as u64));
        }
    }

    pub fn fence(&mut self, lanes: Lanes, scope: Scope, releases: bool, acquires: bool) {
        if releases {
            self.within(scope, lanes, Visibility::release);
        }
        if acquires {
            self.within(scope, lanes, Visibility::acquire);
        }
    }

    /// Orders the accesses of some lanes of the warp among themselves.
    pub fn synchronize(&mut self, lanes: Lanes) {
        for act in [Visibility::release, Visibility::observe, Visibility::acquire] {
            self.within_warp(lanes, act);
        }
    }

    pub fn load(
        &mut self,
        access: &Access,
        instruction: &Instruction,
        registers: &mut Registers,
        lanes: Lanes,
    ) -> Outcome {
        let (mut traffic, base, results) =
            (Traffic::default(), instruction.operands[0], &instruction.results[..]);
        // A named parameter is the same for all lanes, and short kernels do little but load those.
        let is_uniform = access.space == Space::Parameter && matches!(base, Operand::Constant(_));
        let leader = first(lanes);
        for lane in each(if is_uniform { 1 << leader } else { lanes }) {
            let spot = self.locate(lane, access, registers.get(base, lane), results.len())?;
            traffic.add(&spot);
            if access.is_constant {
                self.note(lane, spot, Use::TakenAsConstant)?;
            }
            self.effects.has_read_pinned |= spot.is_pinned;
            for (&result, index) in results.iter().zip(0..) {
                let element = spot.part(index * access.bytes, access.bytes);
                let value = match access.strength {
                    Strength::Plain => self.read(lane, element),
                    _ => self.change(lane, element, |old| old),
                };
                registers.set(result, lane, value);
            }
        }
        for &result in results.iter().filter(|_| is_uniform) {
            let value = registers.get(Operand::Register(result), leader);
            each(lanes).for_each(|lane| registers.set(result, lane, value));
        }
        if access.strength != Strength::Plain {
            self.observe(lanes);
        }
        traffic.count(self.counts, false);
        Ok(())
    }

    pub fn store(
        &mut self,
        access: &Access,
        instruction: &Instruction,
        registers: &Registers,
        lanes: Lanes,
    ) -> Outcome {
        let (mut traffic, base, values) =
            (Traffic::default(), instruction.operands[0], &instruction.operands[1..]);
        for lane in each(lanes) {
            let spot = self.locate(lane, access, registers.get(base, lane), values.len())?;
            traffic.add(&spot);
            self.note(lane, spot, Use::Written)?;
            for (&value, index) in values.iter().zip(0..) {
                let (element, value) =
                    (spot.part(index * access.bytes, access.bytes), registers.get(value, lane));
                match access.strength {
                    Strength::Plain => self.write(lane, element, value)?,
                    _ => _ = self.change(lane, element, |_| value),
                }
            }
        }
        traffic.count(self.counts, true);
        Ok(())
    }

    pub fn update(
        &mut self,
        access: &Access,
        change: &Change,
        instruction: &Instruction,
        registers: &mut Registers,
        lanes: Lanes,
    ) -> Outcome {
        for lane in each(lanes) {
            let [base, a, b] =
                [0, 1, 2].map(|index| registers.get(instruction.operands[index], lane));
            let spot = self.locate(lane, access, base, 1)?.part(0, access.bytes);
            self.note(lane, spot, Use::Written)?;
            self.effects.has_read_pinned |= spot.is_pinned;
            let old = self.change(lane, spot, |old| change(old, a, b));
            registers.set(instruction.results[0], lane, old);
        }
        self.observe(lanes);
        self.counts.atomics += u64::from(lanes.count_ones());
        Ok(())
    }

    /// Copies from a space, or with none repeats the second operand's byte.
    pub fn transfer(
        &mut self,
        to: Space,
        from: Option<Space>,
        instruction: &Instruction,
        registers: &Registers,
        lanes: Lanes,
    ) -> Outcome {
        let mut words = Vec::new();
        for lane in each(lanes) {
            let [destination, source, bytes] =
                [0, 1, 2].map(|index| registers.get(instruction.operands[index], lane));
            if bytes == 0 {
                continue;
            }
            let parts = |spot: Spot| {
                (0..bytes).step_by(8).map(move |offset| spot.part(offset, (bytes - offset).min(8)))
            };
            let destination = self.spaces.locate(lane, to, destination, bytes)?;
            words.clear();
            match from {
                Some(from) => {
                    let source = self.spaces.locate(lane, from, source, bytes)?;
                    words.extend(parts(source).map(|part| self.read(lane, part)));
                }
                None => {
                    words.resize(bytes.div_ceil(8) as usize, u64::from_le_bytes([source as u8; 8]))
                }
            }
            parts(destination)
                .zip(&words)
                .try_for_each(|(part, &word)| self.write(lane, part, word))?;
        }
        Ok(())
    }
}

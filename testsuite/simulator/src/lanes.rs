//! Sets of a warp's lanes, and arithmetic on all of them at once.

use std::array;

use crate::code::{Operand, Register};

/// A bit for each lane.
pub type Lanes = u64;

pub fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| first(lanes))?;
        lanes &= lanes - 1;
        Some(lane)
    })
}

pub fn first(lanes: Lanes) -> usize {
    lanes.trailing_zeros() as usize
}

/// A value with its lowest `count` bits set, for a count up to 64.
pub fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}

/// Arithmetic is done on this many lanes at a time, in loops that the compiler can vectorise.
const GROUP: usize = 32;

/// The registers of one call of a function, for a whole warp.
#[derive(Default)]
pub struct Registers {
    values: Vec<u64>,
    width: usize,
}

impl Registers {
    /// Keeps what an earlier call left, as hardware does.
    pub fn prepare(&mut self, count: u32, width: usize) {
        self.width = width;
        self.values.resize(count as usize * width, crate::GARBAGE);
    }

    pub fn values(&self) -> &[u64] {
        &self.values
    }

    #[inline(always)]
    pub fn get(&self, operand: Operand, lane: usize) -> u64 {
        match operand {
            Operand::Register(register) => self.values[register as usize * self.width + lane],
            Operand::Constant(value) => value,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, register: Register, lane: usize, value: u64) {
        self.values[register as usize * self.width + lane] = value;
    }

    /// Those of `lanes` for which the operand passes the test.
    #[inline(always)]
    pub fn select(&self, operand: Operand, lanes: Lanes, test: impl Fn(u64) -> bool) -> Lanes {
        each(lanes).fold(0, |found, lane| found | u64::from(test(self.get(operand, lane))) << lane)
    }

    #[inline(always)]
    fn group(&mut self, register: Register, start: usize) -> &mut [u64; GROUP] {
        let values = &mut self.values[register as usize * self.width + start..];
        values.first_chunk_mut().expect("a warp is a whole number of groups")
    }
}

/// Sets a register from some operands, in the given lanes.
pub type Formula = Box<dyn Fn(&mut Registers, Register, &[Operand], Lanes) + Send + Sync>;

pub fn formula<const N: usize>(rule: impl Fn([u64; N]) -> u64 + Send + Sync + 'static) -> Formula {
    Box::new(move |registers, result, operands, mut lanes| {
        let operands: &[Operand; N] = operands.try_into().expect("the rule has its operands");
        for start in [0, GROUP] {
            let whole = low_bits(GROUP as u32) << start;
            if lanes & whole != whole {
                continue;
            }
            lanes &= !whole;
            let mut groups = [[0; GROUP]; N];
            for (group, operand) in groups.iter_mut().zip(operands) {
                match *operand {
                    Operand::Register(register) => *group = *registers.group(register, start),
                    Operand::Constant(value) => group.fill(value),
                }
            }
            for (lane, value) in registers.group(result, start).iter_mut().enumerate() {
                *value = rule(array::from_fn(|index| groups[index][lane]));
            }
        }
        for lane in each(lanes) {
            let value = rule(array::from_fn(|index| registers.get(operands[index], lane)));
            registers.set(result, lane, value);
        }
    })
}

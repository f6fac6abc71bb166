//! Array sections, by indices that count from 0.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub struct Triplet {
    pub first: i32,
    pub count: i32,
    pub step: i32,
}

/// One triplet for each dimension.
pub type Section = Vec<Triplet>;

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

pub fn list(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts).join(", ")
}

impl Triplet {
    pub fn whole(count: i32) -> Triplet {
        Triplet { first: 0, count, step: 1 }
    }

    pub fn last(self) -> i32 {
        self.first + (self.count - 1) * self.step
    }

    /// So many elements of a triplet whose step is 1, with one of these steps if it fits.
    pub fn part(self, random: &mut Rng, count: i32, steps: &[i32]) -> Triplet {
        let step = pick(random, steps);
        let step = if (count - 1) * step.abs() < self.count { step } else { step.signum() };
        let reach = (count - 1).max(0) * step.abs();
        let lowest = self.first + random.i32(0..self.count - reach);
        Triplet { first: if step < 0 { lowest + reach } else { lowest }, count, step }
    }

    /// `unknown` is added to each bound, to hide its value from the compiler.
    pub fn spell(self, lower: i32, unknown: &str) -> String {
        let bounds = format!("{}{unknown}:{}{unknown}", self.first + lower, self.last() + lower);
        if self.step == 1 { bounds } else { format!("{bounds}:{}{unknown}", self.step) }
    }
}

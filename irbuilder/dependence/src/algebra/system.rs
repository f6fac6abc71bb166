//! Systems of constraints on integers, from which unknowns are eliminated by Fourier and Motzkin's
//! method, with each constraint rounded to the integers.
//!
//! Every step errs on one side: a system may gain solutions, and never loses one. So a product of
//! atoms counts as an unknown of its own, and a constraint that grows too large is dropped.

use std::collections::BTreeMap;

use super::polynomial::{Atom, Monomial, Polynomial};

const MOST_CONSTRAINTS: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct System {
    /// Each is zero.
    equalities: Vec<Polynomial>,
    /// For each sum of terms, the least constant with which it is not negative.
    inequalities: BTreeMap<Polynomial, i128>,
    is_contradictory: bool,
}

impl System {
    pub fn require_not_negative(&mut self, value: Polynomial) {
        if let Some(constant) = value.as_constant() {
            return self.is_contradictory |= constant < 0;
        }
        let content = value.content();
        let mut value = value.shrunk(content);
        if !value.is_modest() || self.inequalities.len() >= MOST_CONSTRAINTS {
            return;
        }
        let constant = std::mem::take(&mut value.constant);
        let opposite = self.inequalities.get(&-value.clone()).map(|it| it + constant);
        match opposite {
            Some(..0) => self.is_contradictory = true,
            Some(0) => self.equalities.push(value.clone() + constant),
            _ => {}
        }
        let least = self.inequalities.entry(value).or_insert(constant);
        *least = constant.min(*least);
    }

    pub fn require_zero(&mut self, value: Polynomial) {
        match value.content() {
            0 => self.is_contradictory |= value.constant != 0,
            content if value.constant % content != 0 => self.is_contradictory = true,
            content => {
                self.equalities.extend(Some(value.shrunk(content)).filter(|it| it.is_modest()))
            }
        }
    }

    pub fn with(&self, not_negative: Polynomial) -> System {
        let mut narrower = self.clone();
        narrower.require_not_negative(not_negative);
        narrower
    }

    pub fn is_solvable(&self) -> bool {
        self.clone().project(|_| false).is_some()
    }

    /// What each solution asks of the atoms that are kept: values that are not negative. `None` if
    /// there is no solution.
    pub fn project(mut self, is_kept: impl Fn(Atom) -> bool) -> Option<Vec<Polynomial>> {
        let goes = |monomial: &Monomial| !monomial.iter().all(|&it| is_kept(it));
        let mut left = Vec::new();
        while !self.is_contradictory {
            if let Some(equality) = self.equalities.pop() {
                let terms = equality.terms().filter(|it| goes(it.0));
                match terms.min_by_key(|it| it.1.abs()).map(|it| it.0.clone()) {
                    Some(unknown) => self.substitute(&unknown, equality),
                    None => left.extend([equality.clone(), -equality]),
                }
            } else if let Some(unknown) = self.cheapest(goes) {
                self.eliminate(&unknown);
            } else {
                left.extend(self.inequalities.into_iter().map(|(sum, constant)| sum + constant));
                return Some(left);
            }
        }
        None
    }

    /// Takes out the inequalities that mention an unknown.
    fn take(&mut self, unknown: &Monomial) -> Vec<Polynomial> {
        let taken = self.inequalities.extract_if(.., |sum, _| sum.coefficient(unknown) != 0);
        taken.map(|(sum, constant)| sum + constant).collect()
    }

    fn substitute(&mut self, unknown: &Monomial, equality: Polynomial) {
        let scale = equality.coefficient(unknown);
        let without = |value: Polynomial| match value.coefficient(unknown) {
            0 => value,
            own => value * scale.abs() - equality.clone() * (own * scale.signum()),
        };
        std::mem::take(&mut self.equalities)
            .into_iter()
            .for_each(|it| self.require_zero(without(it)));
        self.take(unknown).into_iter().for_each(|it| self.require_not_negative(without(it)));
    }

    /// The unknown whose going is exact, if any is, and makes the fewest new constraints.
    fn cheapest(&self, goes: impl Fn(&Monomial) -> bool) -> Option<Monomial> {
        let mut uses: BTreeMap<&Monomial, (bool, [usize; 2])> = BTreeMap::new();
        for (monomial, coefficient) in self.inequalities.keys().flat_map(Polynomial::terms) {
            if goes(monomial) {
                let (is_scaled, sides) = uses.entry(monomial).or_default();
                *is_scaled |= coefficient.abs() > 1;
                sides[usize::from(coefficient > 0)] += 1;
            }
        }
        let cheapest = uses.into_iter().min_by_key(|(_, (is_scaled, [a, b]))| (*is_scaled, a * b));
        cheapest.map(|it| it.0.clone())
    }

    fn eliminate(&mut self, unknown: &Monomial) {
        let (lower, upper): (Vec<_>, Vec<_>) =
            self.take(unknown).into_iter().partition(|it| it.coefficient(unknown) > 0);
        for low in &lower {
            for high in &upper {
                let (a, b) = (low.coefficient(unknown), -high.coefficient(unknown));
                self.require_not_negative(low.clone() * b + high.clone() * a);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn atoms<const N: usize>() -> [Polynomial; N] {
        std::array::from_fn(|it| Atom(it as u32).into())
    }

    #[test]
    fn even_is_never_odd() {
        let [i, j] = atoms();
        let mut system = System::default();
        system.require_zero(i * 2 - j * 2 - 1);
        assert!(!system.is_solvable());
    }

    #[test]
    fn what_is_left_bounds_the_parameters() {
        let [i, n, k] = atoms();
        let system = System::default().with(i.clone() - k.clone()).with(n.clone() - i - 1);
        assert_eq!(system.project(|it| it != Atom(0)), Some(vec![n - k - 1]));
    }

    /// Small random systems, against a search of all their points.
    #[test]
    fn no_solution_is_lost() {
        let mut seed = 1u32;
        let mut next = || {
            seed = seed.wrapping_mul(1664525).wrapping_add(1013904223);
            i128::from(seed >> 16) % 9 - 4
        };
        let mut refuted = 0;
        for _ in 0..500 {
            let rows: [[i128; 4]; 5] = std::array::from_fn(|_| std::array::from_fn(|_| next()));
            let mut system = System::default();
            for (position, &[a, b, c, d]) in rows.iter().enumerate() {
                let [x, y, z] = atoms();
                let value = x * a + y * b + z * c + d;
                match position {
                    0 => system.require_zero(value),
                    _ => system.require_not_negative(value),
                }
            }
            let solves = |point: i128| {
                let [x, y, z] = [point % 9, point / 9 % 9, point / 81].map(|it| it - 4);
                let values = rows.map(|[a, b, c, d]| a * x + b * y + c * z + d);
                values[0] == 0 && values.iter().all(|&it| it >= 0)
            };
            assert!(system.is_solvable() || !(0..729).any(solves), "{rows:?}");
            refuted += usize::from(!system.is_solvable());
        }
        assert!(refuted > 100);
    }
}

//! Polynomials with integer coefficients, over values that a loop does not change and the
//! variables of loops. Addresses are compared in this form, so `a[i * n + j]` needs no known `n`.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use hir::Expr;

/// One unknown, by its position in a table of expressions.
pub type Atom = usize;

/// Each term is a sorted list of atoms and a coefficient that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polynomial(BTreeMap<Vec<Atom>, i64>);

impl Polynomial {
    pub fn constant(value: i64) -> Polynomial {
        Polynomial::default().with_term(Vec::new(), value)
    }

    pub fn atom(atom: Atom) -> Polynomial {
        Polynomial::default().with_term(vec![atom], 1)
    }

    /// Coefficients wrap, as addresses do.
    fn with_term(mut self, atoms: Vec<Atom>, coefficient: i64) -> Polynomial {
        let sum = self.0.remove(&atoms).unwrap_or(0).wrapping_add(coefficient);
        if sum != 0 {
            self.0.insert(atoms, sum);
        }
        self
    }

    pub fn terms(&self) -> usize {
        self.0.len()
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    pub fn mentions(&self, atom: Atom) -> bool {
        self.0.keys().any(|atoms| atoms.contains(&atom))
    }

    /// Whether it is negative when all its atoms are positive.
    pub fn looks_negative(&self) -> bool {
        self.0.values().all(|&coefficient| coefficient < 0)
    }

    /// Whether it falls as its atoms grow, and is negative before they reach any useful size.
    pub fn is_soon_negative(&self) -> bool {
        const TINY: i128 = 4;
        let term = |(atoms, &coefficient): (&Vec<Atom>, &i64)| {
            TINY.saturating_pow(atoms.len() as u32).saturating_mul(coefficient.into())
        };
        self.0.iter().all(|(atoms, &coefficient)| atoms.is_empty() || coefficient < 0)
            && self.0.iter().map(term).fold(0, i128::saturating_add) < 0
    }

    /// `(a, b)` such that this is `a * atom + b`, unless it has a higher power of the atom.
    pub fn linear_in(&self, atom: Atom) -> Option<(Polynomial, Polynomial)> {
        let (mut slope, mut rest) = (Polynomial::default(), Polynomial::default());
        for (atoms, &coefficient) in &self.0 {
            let others: Vec<Atom> = atoms.iter().copied().filter(|&it| it != atom).collect();
            match atoms.len() - others.len() {
                0 => rest = rest.with_term(others, coefficient),
                1 => slope = slope.with_term(others, coefficient),
                _ => return None,
            }
        }
        Some((slope, rest))
    }

    /// Its value as an `I64`, given those of the atoms.
    pub fn evaluate(&self, atoms: &[Expr]) -> Expr {
        let term = |(factors, &coefficient): (&Vec<Atom>, &i64)| {
            factors.iter().fold(Expr::i64(coefficient), |product, &it| product * atoms[it].clone())
        };
        self.0.iter().map(term).fold(Expr::i64(0), Add::add)
    }
}

impl Add for Polynomial {
    type Output = Polynomial;

    fn add(self, other: Polynomial) -> Polynomial {
        other
            .0
            .into_iter()
            .fold(self, |sum, (atoms, coefficient)| sum.with_term(atoms, coefficient))
    }
}

impl Neg for Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        self * Polynomial::constant(-1)
    }
}

impl Sub for Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Polynomial) -> Polynomial {
        self.add(-other)
    }
}

impl Mul for Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Polynomial) -> Polynomial {
        let mut product = Polynomial::default();
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                let mut atoms = [&left[..], right].concat();
                atoms.sort_unstable();
                product = product.with_term(atoms, a.wrapping_mul(*b));
            }
        }
        product
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_length_cancels() {
        let [i, n] = [0, 1].map(Polynomial::atom);
        let next_row = (i.clone() + Polynomial::constant(1)) * n.clone();
        assert_eq!(next_row.linear_in(0), Some((n.clone(), n.clone())));
        assert_eq!((next_row - n.clone() * i.clone() - n).as_constant(), Some(0));
        assert_eq!((i.clone() * i).linear_in(0), None);
    }
}

//! Polynomials with integer coefficients. Subscripts are compared in this form, so `a[i * n + j]`
//! needs no known `n`.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use smallvec::SmallVec;

/// One unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Atom(pub u32);

/// A product of atoms, in order.
pub type Monomial = SmallVec<[Atom; 4]>;

/// No coefficient is zero. Arithmetic cannot overflow on operands that are [modest](Self::is_modest).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Polynomial {
    terms: BTreeMap<Monomial, i128>,
    pub constant: i128,
}

impl From<i128> for Polynomial {
    fn from(constant: i128) -> Polynomial {
        Polynomial { terms: BTreeMap::new(), constant }
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Polynomial {
        Polynomial::term(smallvec::smallvec![atom], 1)
    }
}

impl Polynomial {
    pub fn term(monomial: Monomial, coefficient: i128) -> Polynomial {
        let mut one = Polynomial::default();
        one.add_term(monomial, coefficient);
        one
    }

    fn add_term(&mut self, monomial: Monomial, coefficient: i128) {
        if monomial.is_empty() {
            return self.constant += coefficient;
        }
        let sum = self.terms.remove(&monomial).unwrap_or(0) + coefficient;
        if sum != 0 {
            self.terms.insert(monomial, sum);
        }
    }

    /// All but the constant.
    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, i128)> {
        self.terms.iter().map(|(monomial, &coefficient)| (monomial, coefficient))
    }

    fn all_terms(&self) -> impl Iterator<Item = (Monomial, i128)> {
        let terms = self.terms().map(|(monomial, coefficient)| (monomial.clone(), coefficient));
        terms.chain([(Monomial::new(), self.constant)])
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.terms.keys().flatten().copied()
    }

    pub fn coefficient(&self, monomial: &Monomial) -> i128 {
        self.terms.get(monomial).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn without_constant(&self) -> Polynomial {
        Polynomial { constant: 0, ..self.clone() }
    }

    pub fn degree(&self) -> usize {
        self.terms.keys().map(Monomial::len).max().unwrap_or(0)
    }

    /// Anything larger is no subscript worth a test.
    pub fn is_modest(&self) -> bool {
        let is_small = |coefficient: &i128| coefficient.abs() < 1 << 60;
        self.terms.len() <= 24
            && self.degree() <= 6
            && self.terms.values().chain([&self.constant]).all(is_small)
    }

    /// The greatest common divisor of the coefficients, but for the constant.
    pub fn content(&self) -> i128 {
        self.terms.values().fold(0, |mut a, coefficient| {
            let mut b = coefficient.abs();
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        })
    }

    /// Divides by a divisor of the [content](Self::content), and rounds the constant down.
    pub fn shrunk(mut self, divisor: i128) -> Polynomial {
        self.terms.values_mut().for_each(|coefficient| *coefficient /= divisor);
        self.constant = self.constant.div_euclid(divisor);
        self
    }

    fn leading(&self) -> Option<(&Monomial, i128)> {
        self.terms().max_by_key(|(monomial, _)| (monomial.len(), *monomial))
    }

    /// Whether it is likely to be negative, if its atoms are sizes.
    pub fn looks_negative(&self) -> bool {
        self.terms.values().all(|&it| it < 0) && (!self.terms.is_empty() || self.constant < 0)
    }

    /// `(a, b)` such that this is `a * atom + b`, unless it has a higher power of the atom.
    pub fn linear_in(&self, atom: Atom) -> Option<(Polynomial, Polynomial)> {
        let (mut slope, mut rest) = (Polynomial::default(), Polynomial::default());
        for (monomial, coefficient) in self.all_terms() {
            let others: Monomial = monomial.iter().copied().filter(|&it| it != atom).collect();
            match monomial.len() - others.len() {
                0 => rest.add_term(others, coefficient),
                1 => slope.add_term(others, coefficient),
                _ => return None,
            }
        }
        Some((slope, rest))
    }

    /// `(q, r)` such that this is `q * divisor + r`, with as little left in `r` as will go.
    pub fn divided_by(&self, divisor: &Polynomial) -> (Polynomial, Polynomial) {
        let (mut quotient, mut rest) = (Polynomial::default(), self.clone());
        let Some((leading, scale)) = divisor.leading() else { return (quotient, rest) };
        let cofactor = |(monomial, coefficient): (&Monomial, i128)| {
            let mut left = monomial.clone();
            for atom in leading {
                left.remove(left.iter().position(|it| it == atom)?);
            }
            (coefficient % scale == 0).then(|| Polynomial::term(left, coefficient / scale))
        };
        while rest.is_modest() {
            let Some(part) = rest.terms().find_map(cofactor) else { break };
            rest = rest - part.clone() * divisor.clone();
            quotient = quotient + part;
        }
        (quotient, rest)
    }

    pub fn renamed(&self, rename: impl Fn(Atom) -> Atom) -> Polynomial {
        let mut renamed = Polynomial::default();
        for (mut monomial, coefficient) in self.all_terms() {
            monomial.iter_mut().for_each(|atom| *atom = rename(*atom));
            monomial.sort_unstable();
            renamed.add_term(monomial, coefficient);
        }
        renamed
    }
}

impl<T: Into<Polynomial>> Add<T> for Polynomial {
    type Output = Polynomial;

    fn add(mut self, other: T) -> Polynomial {
        let other = other.into();
        self.constant += other.constant;
        other.terms.into_iter().for_each(|(monomial, it)| self.add_term(monomial, it));
        self
    }
}

impl Neg for Polynomial {
    type Output = Polynomial;

    fn neg(mut self) -> Polynomial {
        self.terms.values_mut().chain([&mut self.constant]).for_each(|it| *it = -*it);
        self
    }
}

impl<T: Into<Polynomial>> Sub<T> for Polynomial {
    type Output = Polynomial;

    fn sub(self, other: T) -> Polynomial {
        self.add(-other.into())
    }
}

impl<T: Into<Polynomial>> Mul<T> for Polynomial {
    type Output = Polynomial;

    fn mul(self, other: T) -> Polynomial {
        let (other, mut product) = (other.into(), Polynomial::default());
        for (left, a) in self.all_terms().filter(|it| it.1 != 0) {
            for (right, b) in other.all_terms().filter(|it| it.1 != 0) {
                let mut monomial: Monomial = left.iter().copied().chain(right).collect();
                monomial.sort_unstable();
                product.add_term(monomial, a * b);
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
        let [i, n] = [0, 1].map(|it| Polynomial::from(Atom(it)));
        let next_row = (i.clone() + 1) * n.clone();
        assert_eq!(next_row.linear_in(Atom(0)), Some((n.clone(), n.clone())));
        assert_eq!((next_row - n.clone() * i.clone() - n).as_constant(), Some(0));
        assert_eq!((i.clone() * i).linear_in(Atom(0)), None);
    }

    #[test]
    fn division_finds_the_row_and_the_column() {
        let [i, j, n] = [0, 1, 2].map(|it| Polynomial::from(Atom(it)));
        let row = n + 1;
        let subscript = (i.clone() - 1) * row.clone() + j.clone() + 2;
        assert_eq!(subscript.divided_by(&row), (i - 1, j + 2));
    }
}

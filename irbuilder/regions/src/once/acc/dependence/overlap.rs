//! Whether two accesses of a loop can meet in different iterations. Each test yields a condition,
//! which folds to a constant where the polynomials settle it, and is otherwise left for run time.

use hir::*;

use super::accesses::{Accesses, Base, Extent, Touch};
use super::polynomial::Polynomial;

/// The bytes from `low` up to `high`, which hold if `assumed` does.
struct Reach {
    low: Polynomial,
    high: Polynomial,
    assumed: Expr,
}

fn differ_in_type(one: &Touch, other: &Touch) -> bool {
    let class = |touch: &Touch| match touch.ty {
        Some(Type::Int { bits, .. }) if bits > 8 => Some((0, u64::from(bits))),
        Some(Type::Float(float)) => Some((1, float.bytes())),
        Some(Type::Pointer(_)) => Some((2, 0)),
        _ => None,
    };
    class(one).zip(class(other)).is_some_and(|(one, other)| one != other)
}

impl Accesses<'_> {
    /// False, too, where it could hold only for a loop so short that a second version is no gain.
    fn is_not_negative(&self, value: Polynomial) -> Expr {
        if value.is_soon_negative() {
            return Expr::bool(false);
        }
        value.evaluate(&self.atoms).compare(Comparison::GreaterEqual, Expr::i64(0))
    }

    /// All that an address covers while these loops run.
    fn reach(&self, address: Polynomial, bytes: i64, loops: &[Extent]) -> Option<Reach> {
        let mut assumed = Expr::bool(true);
        let mut extreme = |mut value: Polynomial, is_high: bool| {
            for extent in loops.iter().rev() {
                let (slope, rest) = value.linear_in(extent.atom)?;
                if self.loops.iter().any(|it| slope.mentions(it.atom)) {
                    return None;
                }
                let falls = slope.looks_negative();
                let sign = self.is_not_negative(if falls { -slope.clone() } else { slope.clone() });
                assumed = assumed.clone().and(sign);
                value = rest
                    + slope
                        * if falls == is_high { &extent.lowest } else { &extent.highest }.clone();
            }
            Some(value)
        };
        let low = extreme(address.clone(), false)?;
        let high = extreme(address, true)? + Polynomial::constant(bytes);
        Some(Reach { low, high, assumed })
    }

    fn reaches(&self, pair: [(Polynomial, i64); 2]) -> Option<[Reach; 2]> {
        let [one, other] = pair.map(|(address, bytes)| self.reach(address, bytes, &self.loops));
        Some([one?, other?])
    }

    /// Both reaches lie within one stretch of this length.
    fn fit(&self, [one, other]: &[Reach; 2], length: &Polynomial) -> Expr {
        let fits = |a: &Reach, b: &Reach| {
            self.is_not_negative(length.clone() - (a.high.clone() - b.low.clone()))
        };
        one.assumed.clone().and(other.assumed.clone()).and(fits(one, other)).and(fits(other, one))
    }

    /// The accesses touch different bytes throughout the loop.
    fn are_apart(&self, pair: [(Polynomial, i64); 2]) -> Option<Expr> {
        let [one, other] = self.reaches(pair)?;
        let precedes = |a: &Reach, b: &Reach| self.is_not_negative(b.low.clone() - a.high.clone());
        let is_ordered = either(precedes(&one, &other), precedes(&other, &one));
        Some(one.assumed.and(other.assumed).and(is_ordered))
    }

    /// Each iteration keeps to a row of its own, as `a[i][j]` does in the loop over `i`.
    fn keep_to_rows(&self, pair: [(Polynomial, i64); 2]) -> Option<Expr> {
        let Extent { atom, step, .. } = self.loops[0];
        let [(one, one_bytes), (other, other_bytes)] = pair;
        let ((slope, one), (other_slope, other)) = (one.linear_in(atom)?, other.linear_in(atom)?);
        if slope != other_slope || self.loops.iter().any(|it| slope.mentions(it.atom)) {
            return None;
        }
        let row = slope * Polynomial::constant(step.abs());
        let row = if row.looks_negative() { -row } else { row };
        Some(self.fit(&self.reaches([(one, one_bytes), (other, other_bytes)])?, &row))
    }

    /// Each iteration keeps to a column of its own, as `a[j][i]` does in the loop over `i`.
    fn keep_to_columns(&self, mut pair: [(Polynomial, i64); 2]) -> Option<Expr> {
        let mut row = None;
        for (address, _) in &mut pair {
            for inner in &self.loops[1..] {
                let (slope, rest) = address.linear_in(inner.atom)?;
                if slope.terms() > 0 && *row.get_or_insert_with(|| slope.clone()) != slope {
                    return None;
                }
                *address = rest;
            }
        }
        let row = row.filter(|row| self.loops.iter().all(|it| !row.mentions(it.atom)))?;
        Some(self.keep_to_rows(pair.clone())?.and(self.fit(&self.reaches(pair)?, &row)))
    }

    /// The condition under which a write and another access never meet in different iterations.
    /// `trusts_bases` says that different pointers are already known to reach different bytes.
    pub fn never_meet(&self, write: &Touch, other: &Touch, trusts_bases: bool) -> Expr {
        let is_same = write.base == other.base && write.base != Base::Unknown;
        let is_settled = match (write.base, other.base) {
            _ if is_same => write.is_scalar && other.is_scalar,
            (Base::Unknown, _) | (_, Base::Unknown) => differ_in_type(write, other),
            (Base::Object(_), Base::Object(_))
            | (Base::Pointer(_, true), _)
            | (_, Base::Pointer(_, true)) => true,
            _ => trusts_bases || differ_in_type(write, other),
        };
        let (false, Some(one), Some(two)) = (is_settled, &write.address, &other.address) else {
            return Expr::bool(is_settled);
        };
        let pair = || [(one.clone(), write.bytes), (two.clone(), other.bytes)];
        let mut tests = vec![self.are_apart(pair())];
        if is_same {
            tests.extend([self.keep_to_rows(pair()), self.keep_to_columns(pair())]);
        }
        tests.into_iter().flatten().fold(Expr::bool(false), either)
    }
}

/// `one || other`, for conditions with no side effect.
fn either(one: Expr, other: Expr) -> Expr {
    if other.as_int().is_some() { other.or(one) } else { one.or(other) }
}

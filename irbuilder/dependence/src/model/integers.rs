//! The program's integer operations, on polynomials.
//!
//! It assumes that signed arithmetic does not overflow, and that a 64-bit value in a subscript or
//! a bound means what it does as a signed number. Anything narrower that can wrap is exact only
//! *given* that it does not, which is proven from the loops' bounds, or left for a test.

use hir::{BinaryOp, Type};

use super::atoms::{Atoms, Key, LoopId, Meaning};
use crate::algebra::{Atom, Condition, Polynomial, System};

#[derive(Clone, Debug, PartialEq)]
pub struct Integer {
    pub value: Polynomial,
    pub given: Condition,
}

impl<T: Into<Polynomial>> From<T> for Integer {
    fn from(value: T) -> Integer {
        Integer { value: value.into(), given: Condition::TRUE }
    }
}

/// The operations at one point of a nest.
pub struct Arithmetic<'a> {
    pub atoms: &'a mut Atoms,
    /// The innermost loop around the point.
    pub home: Option<LoopId>,
    /// Values that are not negative there.
    pub guards: &'a [Polynomial],
}

/// The least and greatest values of a type that is narrower than an address.
fn limits(ty: &Type) -> Option<[i128; 2]> {
    match *ty {
        Type::Bool => Some([0, 1]),
        Type::Int { bits: bits @ ..64, signed: true } => {
            Some([-1 << (bits - 1), (1 << (bits - 1)) - 1])
        }
        Type::Int { bits: bits @ ..64, signed: false } => Some([0, (1 << bits) - 1]),
        _ => None,
    }
}

impl Arithmetic<'_> {
    pub fn opaque(&mut self) -> Integer {
        self.atoms.opaque(self.home).into()
    }

    pub fn constant(&mut self, value: i128, ty: &Type) -> Integer {
        let value = if *ty == Type::U64 { (value as i64).into() } else { value };
        if value.unsigned_abs() < 1 << 60 { value.into() } else { self.opaque() }
    }

    pub fn is_never_negative(&self, value: Polynomial) -> bool {
        let mut system = System::default().with(-value - 1);
        self.guards.iter().for_each(|it| system.require_not_negative(it.clone()));
        !system.is_solvable()
    }

    /// The least that a sum of the program's values can be, going by their types alone.
    fn least_by_types(&self, sum: &Polynomial) -> Option<i128> {
        sum.terms().try_fold(sum.constant, |least, (monomial, coefficient)| {
            let [atom] = monomial[..] else { return None };
            let limits = limits(&self.atoms[atom].value.as_ref()?.ty)?;
            Some(least + coefficient * limits[usize::from(coefficient < 0)])
        })
    }

    /// When a value lies within a type's limits. `None` if no test can tell.
    fn fits(&self, value: &Polynomial, [least, greatest]: [i128; 2]) -> Option<Condition> {
        let side = |margin: Polynomial| {
            if self.is_never_negative(margin.clone()) {
                return Some(Condition::TRUE);
            }
            let (smallest, given) = self.atoms.extreme(&margin, false)?;
            let is_sure = self.least_by_types(&smallest) >= Some(0);
            Some(if is_sure { given } else { given.and(Condition::not_negative(smallest)) })
        };
        let fits = side(value.clone() - least)?.and(side(-value.clone() + greatest)?);
        (!fits.is_false() && self.atoms.can_test(&fits)).then_some(fits)
    }

    /// The value that a type holds when it is given this one.
    fn wrapped(&mut self, exact: Integer, ty: &Type) -> Integer {
        let Some(limits @ [least, greatest]) = limits(ty) else { return exact };
        let Integer { mut value, given } = exact;
        // `i + -1u` is `i - 1`.
        let size = greatest - least + 1;
        if value.as_constant().is_some() {
            return Integer {
                value: ((value.constant - least).rem_euclid(size) + least).into(),
                given,
            };
        }
        value.constant = (value.constant + size / 2).rem_euclid(size) - size / 2;
        if self.atoms.home(&value).is_some()
            && let Some(fits) = self.fits(&value, limits)
        {
            return Integer { value, given: given.and(fits) };
        }
        let wide = Type::Int { bits: 128, signed: true };
        let computed = self.atoms.compute(&value, &wide).map(|it| it.convert(ty.clone()));
        let atom = self.atoms.derived(Key::Convert(value.clone(), ty.clone()), &[value], computed);
        self.atoms[atom].span = Some(limits.map(Polynomial::from));
        Integer { value: atom.into(), given }
    }

    pub fn convert(&mut self, operand: Integer, from: &Type, to: &Type) -> Integer {
        match (limits(from), limits(to)) {
            _ if *to == Type::Bool || matches!(to, Type::Int { bits: 128, .. }) => self.opaque(),
            (Some([a, b]), Some([c, d])) if c <= a && b <= d => operand,
            _ => self.wrapped(operand, to),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, [left, right]: [Integer; 2], ty: &Type) -> Integer {
        let given = left.given.and(right.given);
        let (a, b) = (left.value, right.value);
        let value = match (op, b.as_constant()) {
            (BinaryOp::Add, _) => a + b,
            (BinaryOp::Subtract, _) => a - b,
            (BinaryOp::Multiply, _) => a * b,
            (BinaryOp::ShiftLeft, Some(count @ 0..48)) => a * (1 << count),
            _ => return Integer { value: self.function(op, [a, b], ty).into(), given },
        };
        match (Integer { value, given }) {
            exact if !exact.value.is_modest() => self.opaque(),
            exact
                if op != BinaryOp::ShiftLeft
                    && matches!(ty, Type::Int { bits: 32.., signed: true }) =>
            {
                exact
            }
            exact => self.wrapped(exact, ty),
        }
    }

    /// The atom for an operation that is no polynomial, with what is known of its result.
    fn function(&mut self, op: BinaryOp, operands: [Polynomial; 2], ty: &Type) -> Atom {
        use BinaryOp::*;
        let [a, b] = operands.clone();
        let divisor = b.as_constant().filter(|&it| it > 0);
        let cannot_trap = match op {
            Divide | Remainder => divisor.is_some(),
            ShiftLeft | ShiftRight => divisor.is_some_and(|it| it < 32),
            _ => true,
        };
        let [left, right] = [&a, &b].map(|it| self.atoms.compute(it, &Type::I64));
        let computed = left.zip(right).filter(|_| cannot_trap);
        let computed =
            computed.map(|(a, b)| a.convert(ty.clone()).binary(op, b.convert(ty.clone())));
        let atom =
            self.atoms.derived(Key::Binary(op, operands.clone(), ty.clone()), &operands, computed);
        // An unsigned operand of 64 bits may be one that reads as negative.
        if !self.atoms[atom].facts.is_empty() || *ty == Type::U64 && matches!(op, Min | Max) {
            return atom;
        }
        let own = Polynomial::from(atom);
        let is_unsigned = !ty.is_signed();
        let (facts, span) = match (op, divisor) {
            (Min, _) => (vec![a - own.clone(), b - own], self.hull(&operands)),
            (Max, _) => (vec![own.clone() - a, own - b], self.hull(&operands)),
            (Divide | ShiftRight, Some(by)) if (op == Divide || by < 32) && *ty != Type::U64 => {
                let by = if op == Divide { by } else { 1 << by };
                let lost = a.clone() - own * by;
                let slack = if op == Divide && !is_unsigned { by - 1 } else { 0 };
                (
                    vec![lost.clone() + slack, -lost + (by - 1)],
                    self.hull(&[a, (-1).into(), 0.into()]),
                )
            }
            (Remainder, _) if is_unsigned => (Vec::new(), Some([0.into(), b - 1])),
            (Remainder, Some(by)) => (Vec::new(), Some([(1 - by).into(), (by - 1).into()])),
            (Remainder, None) => (Vec::new(), self.hull(&[a, 0.into()])),
            (And, Some(mask)) => (Vec::new(), Some([0.into(), mask.into()])),
            _ => (Vec::new(), None),
        };
        (self.atoms[atom].facts, self.atoms[atom].span) = (facts, span);
        atom
    }

    /// Bounds, which hold in the whole nest, on a value that is one of these.
    fn hull(&mut self, values: &[Polynomial]) -> Option<[Polynomial; 2]> {
        values.iter().find_map(|it| self.atoms.home(it))?;
        let [least, greatest] = [BinaryOp::Min, BinaryOp::Max].map(|op| {
            let mut ends = Vec::new();
            for value in values {
                let (end, given) = self.atoms.extreme(value, op == BinaryOp::Max)?;
                ends.push(given.is_true().then_some(end)?);
            }
            ends.into_iter().reduce(|a, b| match (a.clone() - b.clone()).as_constant() {
                Some(lead) if (lead > 0) == (op == BinaryOp::Max) => a,
                Some(_) => b,
                None => self.function(op, [a, b], &Type::I64).into(),
            })
        });
        Some([least?, greatest?])
    }

    /// A subscript for use in an address. If nothing else bounds it, its dimension does.
    pub fn confined(&mut self, subscript: Integer, [least, greatest]: [Polynomial; 2]) -> Integer {
        let has_end = |it| {
            self.atoms.extreme(&subscript.value, it).is_some_and(|it| self.atoms.can_compute(&it.0))
        };
        let is_plain = |it: Atom| {
            self.atoms[it].home.is_none()
                || self.atoms[it].start.is_some()
                    && self.atoms[it]
                        .span
                        .iter()
                        .flatten()
                        .filter(|it| self.atoms.can_compute(it))
                        .count()
                        == 2
        };
        if subscript.value.degree() <= 1 && subscript.value.atoms().all(is_plain)
            || has_end(false) && has_end(true)
        {
            return subscript;
        }
        let operands = [subscript.value, least.clone(), greatest.clone()];
        let atom = self.atoms.derived(Key::Confined(operands.clone()), &operands, None);
        self.atoms[atom].span = Some([least, greatest]);
        Integer { value: atom.into(), given: subscript.given }
    }

    /// One of two values, and there is no telling which.
    pub fn either(&mut self, one: Integer, other: Integer) -> Integer {
        let given = one.given.and(other.given);
        let (a, b) = (one.value, other.value);
        let span = match (a.clone() - b.clone()).as_constant() {
            Some(0) => return Integer { value: a, given },
            Some(lead) => Some(if lead < 0 { [a, b] } else { [b, a] }),
            None => self.hull(&[a, b]),
        };
        let atom = self.atoms.add(Meaning { home: self.home, span, ..Meaning::default() });
        Integer { value: atom.into(), given }
    }
}

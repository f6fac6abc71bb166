//! What each unknown of a nest stands for.

use hir::{BinaryOp, Comparison, DescriptorWord, Expr, ExprKind, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::algebra::{Atom, Condition, Polynomial};

/// Loops count from the outermost, 0, in the order in which they begin.
pub type LoopId = usize;

/// What makes two values the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// Of memory that the nest does not change, by its address and type.
    Load(Polynomial, Type),
    Word(Polynomial, u64),
    Binary(BinaryOp, [Polynomial; 2], Type),
    Convert(Polynomial, Type),
    /// The second value if the first is 0, and else the third.
    IfZero([Polynomial; 3]),
    /// A subscript and the bounds of its dimension.
    Confined([Polynomial; 3]),
}

#[derive(Default)]
pub struct Meaning {
    /// The innermost loop from one of whose iterations to the next it may change.
    pub home: Option<LoopId>,
    /// How to compute it before the nest, if that is safe.
    pub value: Option<Expr>,
    /// `value` is safe only if the outermost loop has an iteration.
    pub needs_iteration: bool,
    /// Values that are never negative.
    pub facts: Vec<Polynomial>,
    /// Its least and greatest values, in terms of earlier atoms.
    pub span: Option<[Polynomial; 2]>,
    /// What it is a function of. `None` if that is unknown.
    pub operands: Option<Vec<Polynomial>>,
    /// For a loop's counter, its first value.
    pub start: Option<Polynomial>,
    /// The word of a descriptor that it is.
    pub word: Option<DescriptorWord>,
}

#[derive(Default)]
pub struct Atoms {
    meanings: Vec<Meaning>,
    known: FxHashMap<Key, Atom>,
}

impl std::ops::Index<Atom> for Atoms {
    type Output = Meaning;

    fn index(&self, atom: Atom) -> &Meaning {
        &self.meanings[atom.0 as usize]
    }
}

impl std::ops::IndexMut<Atom> for Atoms {
    fn index_mut(&mut self, atom: Atom) -> &mut Meaning {
        &mut self.meanings[atom.0 as usize]
    }
}

impl Atoms {
    pub fn add(&mut self, meaning: Meaning) -> Atom {
        self.meanings.push(meaning);
        Atom(self.meanings.len() as u32 - 1)
    }

    /// A value of which nothing is known.
    pub fn opaque(&mut self, home: Option<LoopId>) -> Atom {
        self.add(Meaning { home, ..Meaning::default() })
    }

    /// The one atom for a function of some operands. `value` is how to compute it, if they can be.
    pub fn derived(&mut self, key: Key, operands: &[Polynomial], value: Option<Expr>) -> Atom {
        let atom = self.known.get(&key).copied().unwrap_or_else(|| {
            let home = operands.iter().filter_map(|it| self.home(it)).max();
            let atom =
                self.add(Meaning { home, operands: Some(operands.into()), ..Meaning::default() });
            self.known.insert(key, atom);
            atom
        });
        if self[atom].value.is_none() && self[atom].home.is_none() {
            let mut used = operands.iter().flat_map(Polynomial::atoms);
            self[atom].needs_iteration = used.any(|it| self[it].needs_iteration);
            self[atom].value = value;
        }
        atom
    }

    /// The innermost loop in which a value changes.
    pub fn home(&self, value: &Polynomial) -> Option<LoopId> {
        value.atoms().filter_map(|it| self[it].home).max()
    }

    /// The atoms that some values mention, and those that the meanings of these mention.
    pub fn closure<'p>(&self, values: impl IntoIterator<Item = &'p Polynomial>) -> Vec<Atom> {
        let mut waiting: Vec<Atom> = values.into_iter().flat_map(Polynomial::atoms).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(atom) = waiting.pop() {
            if seen.insert(atom) {
                let Meaning { operands, span, .. } = &self[atom];
                let parts = operands.iter().flatten().chain(span.iter().flatten());
                waiting.extend(parts.flat_map(Polynomial::atoms));
                found.push(atom);
            }
        }
        found
    }

    /// The least or the greatest that a value is in the whole nest, and when that holds.
    pub fn extreme(
        &self,
        value: &Polynomial,
        is_greatest: bool,
    ) -> Option<(Polynomial, Condition)> {
        let (mut value, mut given) = (value.clone(), Condition::TRUE);
        while let Some(atom) = value.atoms().filter(|&it| self[it].home.is_some()).max() {
            let (slope, rest) = value.linear_in(atom)?;
            let falls = slope.looks_negative();
            let sign = if falls { -slope.clone() } else { slope.clone() };
            given = given.and(Condition::not_negative(sign));
            let end = self[atom].span.as_ref()?[usize::from(is_greatest != falls)].clone();
            value = Some(rest + slope * end).filter(Polynomial::is_modest)?;
        }
        self.can_test(&given).then_some((value, given))
    }

    pub fn can_compute(&self, value: &Polynomial) -> bool {
        value.atoms().all(|it| self[it].value.is_some())
    }

    pub fn can_test(&self, condition: &Condition) -> bool {
        condition.comparisons().into_iter().all(|it| self.can_compute(it))
    }

    /// Its value before the nest, in a signed type.
    pub fn compute(&self, value: &Polynomial, ty: &Type) -> Option<Expr> {
        let mut sum = Expr::int(value.constant, ty.clone());
        for (monomial, coefficient) in value.terms() {
            let mut product = Expr::int(coefficient, ty.clone());
            for &atom in monomial {
                product = product * as_number(self[atom].value.clone()?).convert(ty.clone());
            }
            sum = sum + product;
        }
        Some(sum)
    }

    /// A comparison that cannot be made before the nest counts as false. `ask` makes a question
    /// to the runtime.
    pub fn test(&self, condition: &Condition, ask: &impl Fn(Vec<Expr>) -> Expr) -> Expr {
        // A balanced tree, as later passes recurse into it.
        fn join(mut parts: Vec<Expr>, pair: fn(Expr, Expr) -> Expr) -> Option<Expr> {
            if parts.len() <= 1 {
                return parts.pop();
            }
            let rest = parts.split_off(parts.len() / 2);
            Some(pair(join(parts, pair)?, join(rest, pair)?))
        }
        let each = |parts: &[Condition]| parts.iter().map(|it| self.test(it, ask)).collect();
        match condition {
            Condition::All(parts) => join(each(parts), Expr::and).unwrap_or(Expr::bool(true)),
            Condition::Any(parts) => join(each(parts), Expr::or).unwrap_or(Expr::bool(false)),
            Condition::NotNegative(value) => {
                self.test_order(&[0.into()], std::slice::from_ref(value))
            }
            Condition::Unmapped(addresses) => {
                let address =
                    |it| Some(self.compute(it, &Type::I64)?.convert(Type::byte_pointer()));
                addresses.iter().map(address).collect::<Option<_>>().map_or(Expr::bool(false), ask)
            }
            Condition::Ordered([lesser, greater]) => self.test_order(lesser, greater),
        }
    }

    fn test_order(&self, lesser: &[Polynomial], greater: &[Polynomial]) -> Expr {
        let is_wide =
            |it: &Polynomial| it.degree() > 1 || it.terms().any(|it| it.1.abs() >= 1 << 24);
        let ty = Type::Int {
            bits: if lesser.iter().chain(greater).any(is_wide) { 128 } else { 64 },
            signed: true,
        };
        let extreme = |values: &[Polynomial], pair: fn(Expr, Expr) -> Expr| {
            values
                .iter()
                .map(|it| self.compute(it, &ty))
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .reduce(pair)
        };
        let ends = extreme(greater, Expr::min).zip(extreme(lesser, Expr::max));
        ends.map_or(Expr::bool(false), |(greater, lesser)| {
            greater.compare(Comparison::GreaterEqual, lesser)
        })
    }
}

/// A pointer is spelt `&*p`. A region attaches only the members of records that it follows, and
/// one that is not attached holds an address of the host.
fn as_number(value: Expr) -> Expr {
    if !value.ty.is_pointer() {
        return value.convert(Type::I64);
    }
    let bytes = Type::I8.pointer();
    let first = value.convert(bytes.clone()).deref();
    Expr::new(ExprKind::Address(Box::new(first)), bytes).convert(Type::I64)
}

//! What must hold for a conclusion to be right. It folds to a constant where it can, and is
//! otherwise left for a test at run time.

use indexmap::IndexSet;

use super::polynomial::Polynomial;
use super::system::System;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    NotNegative(Polynomial),
    /// None of the first values is greater than any of the second.
    Ordered([Vec<Polynomial>; 2]),
    /// A pointer's mapping on the device has no byte from the second address up to the third, or
    /// none of the second's mapping if those are the same. Only the runtime can tell.
    Unmapped([Polynomial; 3]),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Default for Condition {
    fn default() -> Condition {
        Condition::TRUE
    }
}

impl From<bool> for Condition {
    fn from(holds: bool) -> Condition {
        if holds { Condition::TRUE } else { Condition::FALSE }
    }
}

impl Condition {
    pub const TRUE: Condition = Condition::All(Vec::new());
    pub const FALSE: Condition = Condition::Any(Vec::new());

    pub fn not_negative(value: Polynomial) -> Condition {
        match value.as_constant() {
            Some(constant) => (constant >= 0).into(),
            None => Condition::NotNegative(value.clone().shrunk(value.content())),
        }
    }

    pub fn is_true(&self) -> bool {
        *self == Condition::TRUE
    }

    pub fn is_false(&self) -> bool {
        *self == Condition::FALSE
    }

    /// Asks for no more parts once one is false.
    pub fn all(parts: impl IntoIterator<Item = Condition>) -> Condition {
        let mut kept = IndexSet::new();
        for part in parts {
            match part {
                Condition::All(inner) => kept.extend(inner),
                _ if part.is_false() => return Condition::FALSE,
                _ => _ = kept.insert(part),
            }
        }
        Condition::joined(kept, Condition::All)
    }

    /// Asks for no more parts once one is true.
    pub fn any(parts: impl IntoIterator<Item = Condition>) -> Condition {
        let mut kept = IndexSet::new();
        for part in parts {
            match part {
                Condition::Any(inner) => kept.extend(inner),
                _ if part.is_true() => return Condition::TRUE,
                _ => _ = kept.insert(part),
            }
        }
        Condition::joined(kept, Condition::Any)
    }

    fn joined(parts: IndexSet<Condition>, join: fn(Vec<Condition>) -> Condition) -> Condition {
        let mut parts = Vec::from_iter(parts);
        if parts.len() == 1 { parts.remove(0) } else { join(parts) }
    }

    pub fn and(self, other: Condition) -> Condition {
        if other.is_true() { self } else { Condition::all([self, other]) }
    }

    pub fn or(self, other: Condition) -> Condition {
        Condition::any([self, other])
    }

    /// False only if no solution of the system meets the condition.
    pub fn is_possible(&self, system: &System) -> bool {
        fn search(system: System, mut left: Vec<&Condition>, budget: &mut usize) -> bool {
            *budget = budget.saturating_sub(1);
            match left.pop() {
                _ if *budget == 0 => true,
                None => system.is_solvable(),
                Some(Condition::NotNegative(value)) => {
                    search(system.with(value.clone()), left, budget)
                }
                Some(Condition::Ordered(_) | Condition::Unmapped(_)) => {
                    search(system, left, budget)
                }
                Some(Condition::All(parts)) => {
                    search(system, left.into_iter().chain(parts).collect(), budget)
                }
                Some(Condition::Any(parts)) => parts
                    .iter()
                    .any(|it| search(system.clone(), [&left[..], &[it]].concat(), budget)),
            }
        }
        search(system.clone(), vec![self], &mut 200)
    }

    pub fn comparisons(&self) -> Vec<&Polynomial> {
        match self {
            Condition::NotNegative(value) => vec![value],
            Condition::Unmapped(addresses) => addresses.iter().collect(),
            Condition::Ordered(sides) => sides.iter().flatten().collect(),
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().flat_map(Condition::comparisons).collect()
            }
        }
    }
}

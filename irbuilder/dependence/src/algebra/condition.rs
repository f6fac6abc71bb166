//! What must hold for a conclusion to be right. It folds to a constant where it can, and is
//! otherwise left for a test at run time.

use indexmap::IndexSet;

use super::polynomial::Polynomial;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    NotNegative(Polynomial),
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

    pub fn comparisons(&self) -> Vec<&Polynomial> {
        match self {
            Condition::NotNegative(value) => vec![value],
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().flat_map(Condition::comparisons).collect()
            }
        }
    }
}

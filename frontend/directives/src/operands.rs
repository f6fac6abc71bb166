//! Reaches the base language's expressions and objects inside a clause.

use crate::{ClauseKind, Depend, Item, Map, Operands, Range, Reduction};

/// `E` and `P` are references to an expression and to a place.
pub enum Operand<E, P> {
    Expr(E),
    Place(P),
}

macro_rules! operands {
    ($name:ident $(, $mut:tt)?) => {
        impl<O: Operands> Item<O> {
            pub fn $name(&$($mut)? self) -> Vec<Operand<&$($mut)? O::Expr, &$($mut)? O::Place>> {
                let mut found = vec![Operand::Place(&$($mut)? self.place)];
                for section in &$($mut)? self.sections {
                    let bounds = [&$($mut)? section.lower, &$($mut)? section.length];
                    found.extend(bounds.into_iter().chain(&$($mut)? section.stride).map(Operand::Expr));
                }
                found
            }
        }

        impl<O: Operands> ClauseKind<O> {
            pub fn $name(&$($mut)? self) -> Vec<Operand<&$($mut)? O::Expr, &$($mut)? O::Place>> {
                let mut values = Vec::new();
                let (item, iterators) = match self {
                    Self::Listed(_, item) | Self::Reduction(Reduction { item, .. }) => (Some(item), None),
                    Self::Map(Map { item, iterators, .. }) => (Some(item), Some(iterators)),
                    Self::Depend(Depend { item, iterators, .. }) => (item.into(), Some(iterators)),
                    Self::Linear { item, step } => {
                        values.push(step);
                        (Some(item), None)
                    }
                    Self::Allocate { item, allocator, .. } => {
                        values.extend(allocator);
                        (Some(item), None)
                    }
                    Self::Value(_, value) => return vec![Operand::Expr(value)],
                    Self::Sizes(sizes) => return sizes.into_iter().map(Operand::Expr).collect(),
                    Self::Schedule(schedule) => {
                        values.extend(&$($mut)? schedule.chunk);
                        (None, None)
                    }
                    Self::Wait { device, queues } => {
                        values.extend(device);
                        values.extend(queues);
                        (None, None)
                    }
                    Self::When(selector) => {
                        values.extend(&$($mut)? selector.device_number);
                        values.extend(&$($mut)? selector.condition);
                        (None, None)
                    }
                    Self::Flag(_)
                    | Self::Constant(..)
                    | Self::DefaultMap { .. }
                    | Self::Level(_)
                    | Self::Doacross(_)
                    | Self::Name(_)
                    | Self::Ordering(_)
                    | Self::ProcBind(_) => (None, None),
                };
                for each in iterators.into_iter().flatten() {
                    values.extend([&$($mut)? each.begin, &$($mut)? each.end, &$($mut)? each.step]);
                }
                let values = values.into_iter().map(Operand::Expr);
                values.chain(item.into_iter().flat_map(Item::$name)).collect()
            }
        }
    };
}

impl<O: Operands> ClauseKind<O> {
    pub fn item(&self) -> Option<&Item<O>> {
        match self {
            Self::Listed(_, item)
            | Self::Reduction(Reduction { item, .. })
            | Self::Map(Map { item, .. })
            | Self::Linear { item, .. }
            | Self::Allocate { item, .. } => Some(item),
            Self::Depend(depend) => depend.item.as_ref(),
            _ => None,
        }
    }

    /// The variables of an `iterator` modifier, which are declared for this clause alone.
    pub fn iterators(&self) -> &[Range<O>] {
        match self {
            Self::Map(Map { iterators, .. }) | Self::Depend(Depend { iterators, .. }) => iterators,
            _ => &[],
        }
    }
}

operands!(operands);
operands!(operands_mut, mut);

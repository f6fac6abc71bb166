//! What is known at one point of a walk, whichever way control came there.

use hir::DescriptorWord;
use rustc_hash::FxHashMap;

use super::integers::{Arithmetic, Integer};
use super::location::{Location, ObjectId};
use crate::algebra::{Atom, Condition, Polynomial};

/// A value, as far as subscripts depend on it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(Integer),
    /// What it points at.
    Pointer(Box<Location>),
    /// The words that are known.
    Descriptor(Vec<(DescriptorWord, Value)>),
    /// An integer or a pointer of which nothing is known.
    Unknown(Atom),
    Other,
}

/// That a scalar has been set in the current iteration of the loop at some depth, counted from 1.
#[derive(Clone, Debug)]
pub struct Set {
    pub depth: usize,
    pub given: Condition,
}

#[derive(Clone, Default)]
pub struct State {
    /// Control cannot come here.
    pub is_dead: bool,
    /// Control comes here in the outermost loop's first iteration.
    pub is_certain: bool,
    /// Of the variables that the nest changes.
    pub values: FxHashMap<ObjectId, Value>,
    pub set: FxHashMap<ObjectId, Set>,
    /// Values that are not negative: the loops' bounds, and the conditions that led here.
    pub guards: Vec<Polynomial>,
    /// The latest write to an array that control must have passed.
    pub last_write: Option<usize>,
}

impl State {
    /// What holds in both. `previous` gives the write that must precede another.
    pub fn joined(
        mut self,
        mut other: State,
        arithmetic: &mut Arithmetic,
        previous: impl Fn(usize) -> Option<usize>,
    ) -> State {
        if self.is_dead || other.is_dead {
            return if self.is_dead { other } else { self };
        }
        let mut objects = Vec::from_iter(self.values.keys().chain(other.values.keys()).copied());
        objects.sort_unstable();
        objects.dedup();
        for object in objects {
            let value = match (self.values.remove(&object), other.values.remove(&object)) {
                (Some(one), Some(two)) => one.or(two, arithmetic),
                _ => Value::Unknown(arithmetic.atoms.opaque(arithmetic.home)),
            };
            self.values.insert(object, value);
        }
        self.set.retain(|object, one| {
            let Some(two) = other.set.remove(object) else { return false };
            *one = Set { depth: one.depth.min(two.depth), given: one.given.clone().and(two.given) };
            true
        });
        let common =
            std::iter::zip(&self.guards, &other.guards).take_while(|(a, b)| a == b).count();
        self.guards.truncate(common);
        while self.last_write != other.last_write {
            let later = if self.last_write > other.last_write { &mut self } else { &mut other };
            later.last_write = later.last_write.and_then(&previous);
        }
        self.is_certain &= other.is_certain;
        self
    }
}

impl Value {
    pub fn or(self, other: Value, arithmetic: &mut Arithmetic) -> Value {
        match (self, other) {
            (one, two) if one == two => one,
            (Value::Integer(one), Value::Integer(two)) => {
                Value::Integer(arithmetic.either(one, two))
            }
            _ => Value::Unknown(arithmetic.atoms.opaque(arithmetic.home)),
        }
    }
}

//! Where a place lies, in two forms: its subscripts one by one, and its distance in bytes from the
//! nearest pointer.
//!
//! The first assumes that each subscript of a declared dimension stays within its bounds. It is
//! given up as soon as a pointer steps through more than one dimension, or changes its type.

use std::rc::Rc;

use hir::{Place, Type, VarId};

use super::atoms::LoopId;
use super::integers::Integer;
use crate::algebra::{Atom, Condition, Polynomial};
use crate::storage::Reach;

/// One piece of storage that a variable names. A variable has a new one for each declaration.
pub type ObjectId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// To an element of this type.
    Index(Polynomial, Type),
    /// Along one dimension of a descriptor's data.
    Subscript(Polynomial),
    Field(u32),
    /// To the data that a descriptor owns, or that a `restrict` pointer in memory leads to.
    Link,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub reach: Reach,
    /// The address at which `route` starts.
    pub base: Atom,
    pub route: Option<Vec<Step>>,
    /// The address from which `offset` counts.
    pub origin: Atom,
    pub offset: Polynomial,
    /// When the polynomials are exact.
    pub given: Condition,
    /// The type that the route ends at. `None` for a pointer that has not been used yet.
    pub ty: Option<Type>,
    /// The variable's storage that this is part of, or that owns it.
    pub object: Option<ObjectId>,
    /// The variable by which the program names it, or the pointer that leads to it.
    pub variable: Option<VarId>,
    /// The loop each of whose iterations has its own.
    pub home: Option<LoopId>,
    /// The same place, as code before the nest would write it.
    pub spelled: Option<Place>,
    /// For messages.
    pub name: Rc<str>,
}

impl PartialEq for Location {
    fn eq(&self, other: &Location) -> bool {
        (self.origin, &self.offset, &self.route, &self.given, &self.ty, self.object)
            == (other.origin, &other.offset, &other.route, &other.given, &other.ty, other.object)
    }
}

impl Step {
    pub fn subscript(&self) -> Option<&Polynomial> {
        match self {
            Step::Index(subscript, _) | Step::Subscript(subscript) => Some(subscript),
            Step::Field(_) | Step::Link => None,
        }
    }

    pub fn with_subscript(&self, subscript: Polynomial) -> Step {
        match self {
            Step::Index(_, ty) => Step::Index(subscript, ty.clone()),
            Step::Subscript(_) => Step::Subscript(subscript),
            other => other.clone(),
        }
    }

    /// Whether both choose among the same things.
    pub fn is_like(&self, other: &Step) -> bool {
        match (self, other) {
            (Step::Index(_, one), Step::Index(_, two)) => one == two,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Location {
    pub fn at(address: Atom, reach: Reach, name: Rc<str>) -> Location {
        Location {
            reach,
            base: address,
            route: Some(Vec::new()),
            origin: address,
            offset: Polynomial::default(),
            given: Condition::TRUE,
            ty: None,
            object: None,
            variable: None,
            home: None,
            spelled: None,
            name,
        }
    }

    pub fn address(&self) -> Polynomial {
        self.offset.clone() + self.origin
    }

    /// The object, if this is all of it.
    pub fn as_object(&self) -> Option<ObjectId> {
        self.object.filter(|_| self.route.as_ref().is_some_and(Vec::is_empty) && self.ty.is_some())
    }

    pub fn subscripts(&self) -> impl Iterator<Item = &Polynomial> {
        self.route.iter().flatten().filter_map(Step::subscript)
    }

    /// What is here, taken to have a type.
    pub fn viewed_as(mut self, ty: &Type) -> Location {
        match &self.ty {
            Some(own) if own == ty => return self,
            Some(_) => self.route = None,
            None => self.route.iter_mut().for_each(|it| it.push(Step::Index(0.into(), ty.clone()))),
        }
        self.spelled = self.spelled.map(|it| it.address().deref_as(ty.clone()));
        Location { ty: Some(ty.clone()), ..self }
    }

    /// A part of type `ty`, which lies `bytes` further on.
    pub fn part(mut self, step: Step, bytes: Integer, ty: &Type) -> Location {
        self.route.iter_mut().for_each(|route| route.push(step.clone()));
        let (offset, given) = (self.offset + bytes.value, self.given.and(bytes.given));
        Location { offset, given, ty: Some(ty.clone()), ..self }
    }

    /// Moves a pointer by `count` elements of its type, which make `bytes`.
    pub fn moved(mut self, count: &Polynomial, bytes: Integer) -> Location {
        match self.route.as_deref_mut() {
            Some([Step::Index(index, _)] | [.., Step::Link, Step::Index(index, _)]) => {
                *index = index.clone() + count.clone();
            }
            _ if count.as_constant() == Some(0) => {}
            _ => self.route = None,
        }
        Location { offset: self.offset + bytes.value, given: self.given.and(bytes.given), ..self }
    }
}

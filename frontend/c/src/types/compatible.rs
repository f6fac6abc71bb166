//! Compatible types, and the composite of two of them (C17 6.2.7).

use std::rc::Rc;

use super::{FunctionType, Kind, Length, Type};
use crate::with_stack;

impl Type {
    pub fn is_compatible(&self, other: &Type) -> bool {
        self.qualifiers == other.qualifiers && self.is_compatible_unqualified(other)
    }

    /// Whether the types are compatible once their outermost qualifiers are dropped.
    pub fn is_compatible_unqualified(&self, other: &Type) -> bool {
        if Rc::ptr_eq(&self.shape, &other.shape) {
            return true;
        }
        with_stack(|| match (self.kind(), other.kind()) {
            (Kind::Void, Kind::Void) => true,
            (Kind::Enum(left), Kind::Enum(right)) => left.identity == right.identity,
            (Kind::Integer(_) | Kind::Enum(_), _) => self.as_integer() == other.as_integer(),
            (Kind::Float(left), Kind::Float(right))
            | (Kind::Complex(left), Kind::Complex(right)) => left == right,
            (Kind::Pointer(left), Kind::Pointer(right)) => left.is_compatible(right),
            (Kind::Array(_, Length::Fixed(left)), Kind::Array(_, Length::Fixed(right)))
                if left != right =>
            {
                false
            }
            (
                Kind::Array(left, _) | Kind::UnspecifiedArray(left),
                Kind::Array(right, _) | Kind::UnspecifiedArray(right),
            ) => left.is_compatible_unqualified(right),
            (Kind::Vector(left, left_lanes), Kind::Vector(right, right_lanes)) => {
                left_lanes == right_lanes && left.is_compatible_unqualified(right)
            }
            (Kind::Record(left), Kind::Record(right)) => left == right,
            (Kind::Function(left), Kind::Function(right)) => left.is_compatible(right),
            _ => false,
        })
    }

    /// All that two compatible types say, with this one's qualifiers.
    pub fn composite(&self, other: &Type) -> Type {
        let kind = match (self.kind(), other.kind()) {
            (Kind::Pointer(left), Kind::Pointer(right)) => {
                Kind::Pointer(with_stack(|| left.composite(right)))
            }
            (Kind::Array(left, left_length), Kind::Array(right, right_length)) => {
                let length = match (left_length, right_length) {
                    (Length::Unknown, _) | (_, Length::Fixed(_)) => right_length,
                    _ => left_length,
                };
                Kind::Array(with_stack(|| left.composite(right)), *length)
            }
            (Kind::Function(left), Kind::Function(right)) => Kind::Function(left.composite(right)),
            _ => return self.clone(),
        };
        Type { shape: Type::from(kind).shape, ..*self }
    }
}

impl FunctionType {
    fn is_compatible(&self, other: &FunctionType) -> bool {
        let parameters_agree = match (self.has_prototype, other.has_prototype) {
            (true, true) => {
                self.is_variadic == other.is_variadic
                    && self.parameters.len() == other.parameters.len()
                    && std::iter::zip(&self.parameters, &other.parameters)
                        .all(|(left, right)| left.is_compatible_unqualified(right))
            }
            (true, false) => self.takes_promoted_arguments(),
            (false, true) => other.takes_promoted_arguments(),
            (false, false) => true,
        };
        parameters_agree && self.result.is_compatible_unqualified(&other.result)
    }

    /// Whether a call without a prototype could be a call of this function.
    fn takes_promoted_arguments(&self) -> bool {
        let is_promoted = |ty: &Type| ty.is_compatible_unqualified(&ty.promoted_argument());
        !self.is_variadic && self.parameters.iter().all(is_promoted)
    }

    fn composite(&self, other: &FunctionType) -> FunctionType {
        let mut composite = if self.has_prototype { self.clone() } else { other.clone() };
        composite.result = self.result.composite(&other.result);
        if self.has_prototype && other.has_prototype {
            let pairs = std::iter::zip(&self.parameters, &other.parameters);
            composite.parameters = pairs.map(|(left, right)| left.composite(right)).collect();
        }
        composite
    }
}

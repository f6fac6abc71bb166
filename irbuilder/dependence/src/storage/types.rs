//! The types by which accesses can be told apart.

use hir::{Access, Float, Module, Place, PlaceKind, Type};

/// Integers differ by size alone, and pointers not at all, as in the code generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Any,
    Integer(u8),
    Float(Float),
    Pointer,
    Descriptor,
}

impl Class {
    pub fn of(module: &Module, place: &Place) -> Class {
        match (&place.kind, &place.ty) {
            (PlaceKind::Described(..), _) | (_, Type::Descriptor(_)) => Class::Descriptor,
            _ if !place.access.contains(Access::TYPED) || is_in_union(module, place) => Class::Any,
            (_, &Type::Int { bits, .. }) if bits > 8 => Class::Integer(bits),
            (_, &Type::Float(float)) => Class::Float(float),
            (_, Type::Pointer(_)) => Class::Pointer,
            _ => Class::Any,
        }
    }

    pub fn may_meet(self, other: Class) -> bool {
        self == other || self == Class::Any || other == Class::Any
    }
}

fn is_in_union(module: &Module, place: &Place) -> bool {
    match &place.kind {
        PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) => {
            matches!(whole.ty, Type::Record(it) if module[it].is_union)
                || matches!(whole.ty, Type::Vector(..) | Type::Complex(_))
                || is_in_union(module, whole)
        }
        _ => false,
    }
}

//! Types and kinds, and the ids by which the parts of a program refer to each other.

use hir::Float;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DerivedId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OverlayId(pub u32);

/// An intrinsic type holds its kind, which is the size in bytes of a number or of one part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    /// An integer that holds 0 or 1.
    Logical(u8),
    Character,
    /// Text of the kind 4, in ISO 10646.
    WideCharacter,
    Derived(DerivedId),
    /// `class(*)`, or `type(*)` where it is not polymorphic.
    Unlimited,
    /// Holds the symbol whose interface it has.
    Procedure(SymbolId),
    /// A BOZ literal, which is an integer constant.
    Boz,
    /// `null()` with no mold.
    Null,
}

/// The kinds of the types that name none. Each module keeps those that it was compiled with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds {
    pub integer: u8,
    pub real: u8,
    pub double: u8,
}

pub fn format_of(kind: u8) -> Float {
    match kind {
        2 => Float::Half,
        4 => Float::Single,
        10 => Float::Extended,
        16 => Float::Quad,
        _ => Float::Double,
    }
}

impl Type {
    pub fn is_integer(self) -> bool {
        matches!(self, Type::Integer(_) | Type::Boz)
    }

    pub fn is_numeric(self) -> bool {
        self.is_integer() || matches!(self, Type::Real(_) | Type::Complex(_))
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Type::Logical(_))
    }

    pub fn is_text(self) -> bool {
        matches!(self, Type::Character | Type::WideCharacter)
    }

    /// The bytes of one character. What is no text counts its length in bytes.
    pub fn width(self) -> i64 {
        if self == Type::WideCharacter { 4 } else { 1 }
    }

    /// Whether its values are numbers or truth values, which fit in registers.
    pub fn is_plain(self) -> bool {
        self.is_numeric() || self.is_logical()
    }

    pub fn derived(self) -> Option<DerivedId> {
        if let Type::Derived(id) = self { Some(id) } else { None }
    }

    /// The kind of an intrinsic type.
    pub fn kind(self) -> Option<u8> {
        match self {
            Type::Integer(kind) | Type::Real(kind) | Type::Complex(kind) | Type::Logical(kind) => {
                Some(kind)
            }
            Type::Character => Some(1),
            Type::WideCharacter => Some(4),
            _ => None,
        }
    }

    /// The same intrinsic type with another kind, if it has that.
    pub fn with_kind(self, kind: i128) -> Option<Type> {
        Some(match (self, kind) {
            (Type::Integer(_) | Type::Boz, 1 | 2 | 4 | 8 | 16) => Type::Integer(kind as u8),
            (Type::Logical(_), 1 | 2 | 4 | 8 | 16) => Type::Logical(kind as u8),
            (Type::Real(_), 4 | 8 | 10 | 16) => Type::Real(kind as u8),
            (Type::Complex(_), 4 | 8 | 10 | 16) => Type::Complex(kind as u8),
            (Type::Character | Type::WideCharacter, 1) => Type::Character,
            (Type::Character | Type::WideCharacter, 4) => Type::WideCharacter,
            _ => return None,
        })
    }

    /// The type of a complex number's parts. Any other type is its own.
    pub fn part(self) -> Type {
        if let Type::Complex(kind) = self { Type::Real(kind) } else { self }
    }

    /// The type in which two numbers or two logicals meet.
    pub fn common(self, other: Type) -> Type {
        match (self, other) {
            (Type::Integer(first), Type::Integer(second)) => Type::Integer(first.max(second)),
            (Type::Logical(first), Type::Logical(second)) => Type::Logical(first.max(second)),
            (Type::Real(first), Type::Real(second)) => Type::Real(first.max(second)),
            (
                Type::Real(first) | Type::Complex(first),
                Type::Real(second) | Type::Complex(second),
            ) => Type::Complex(first.max(second)),
            (Type::Boz, other) | (other, Type::Boz) | (Type::Integer(_), other) | (other, _) => {
                other
            }
        }
    }

    /// The `hir` type of a number or a logical; for the rest, of one byte or of an address.
    pub fn scalar(self) -> hir::Type {
        match self {
            Type::Integer(kind) | Type::Logical(kind) => {
                hir::Type::Int { bits: kind * 8, signed: true }
            }
            Type::Boz => hir::Type::Int { bits: 128, signed: true },
            Type::Real(kind) => hir::Type::Float(format_of(kind)),
            Type::Complex(kind) => hir::Type::Complex(format_of(kind)),
            Type::Procedure(_) | Type::Null => hir::Type::byte_pointer(),
            Type::Character | Type::WideCharacter | Type::Derived(_) | Type::Unlimited => {
                hir::Type::U8
            }
        }
    }
}

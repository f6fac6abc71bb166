//! Values that are known before the program runs.

use std::rc::Rc;

use hir::Real;
use hir::constant::Constant as Number;

use super::types::{SymbolId, Type};

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// A logical too.
    Int(i128),
    Real(Real),
    Complex(Real, Real),
    /// As it lies in memory.
    Text(Rc<[u8]>),
    /// An array's elements in storage order, or a record's fields.
    List(Rc<[Constant]>),
    /// A pointer that starts out with a target.
    Pointer(Rc<Location>),
    /// All bytes zero: a null pointer, an unallocated component, or something not initialised.
    Zero,
}

/// A procedure, or a part of a variable that constants pick.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub symbol: SymbolId,
    pub offset: i64,
    pub ty: Type,
    pub element_bytes: i64,
    pub axes: Vec<Axis>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub lower: i64,
    pub extent: i64,
    /// In bytes.
    pub stride: i64,
}

impl Constant {
    /// Text of a type. Default text has `?` for each character that it lacks.
    pub fn of_codes(ty: Type, codes: impl IntoIterator<Item = u32>) -> Constant {
        let codes = codes.into_iter();
        Constant::Text(match ty {
            Type::WideCharacter => codes.flat_map(u32::to_le_bytes).collect(),
            _ => codes.map(|it| it.try_into().unwrap_or(b'?')).collect(),
        })
    }

    /// The characters of text that has this type.
    pub fn codes(&self, ty: Type) -> Option<Vec<u32>> {
        let code = |bytes: &[u8]| bytes.iter().rfold(0, |code, &it| code << 8 | u32::from(it));
        Some(self.as_text()?.chunks(ty.width() as usize).map(code).collect())
    }

    /// Arithmetic is `hir`'s, on its own constants.
    pub fn as_number(&self) -> Option<Number> {
        match *self {
            Constant::Int(value) => Some(Number::Int(value)),
            Constant::Real(real) => Some(Number::Real(real)),
            Constant::Complex(real, imaginary) => Some(Number::Complex(real, imaginary)),
            _ => None,
        }
    }

    pub fn of_number(number: Number) -> Option<Constant> {
        match number {
            Number::Int(value) => Some(Constant::Int(value)),
            Number::Real(real) => Some(Constant::Real(real)),
            Number::Complex(real, imaginary) => Some(Constant::Complex(real, imaginary)),
            Number::Vector(_) | Number::Address(..) => None,
        }
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Constant::Int(value) = *self { Some(value) } else { None }
    }

    pub fn as_real(&self) -> Option<Real> {
        if let Constant::Real(real) = *self { Some(real) } else { None }
    }

    pub fn as_text(&self) -> Option<&Rc<[u8]>> {
        if let Constant::Text(text) = self { Some(text) } else { None }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Constant::Zero | Constant::Int(0) | Constant::Real(Real { bits: 0, .. }))
    }
}

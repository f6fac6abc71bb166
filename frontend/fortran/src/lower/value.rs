//! Checked expressions.
//!
//! Whatever has a side effect was emitted when the value was made, so every `hir` expression in a
//! [`Value`] may be evaluated any number of times, or never. Extents, bounds, strides and lengths
//! are `I64`.

use std::rc::Rc;

use hir::constant::Constant as Number;
use hir::{DescriptorWord, Expr, Float, Place, Real};

use super::{DerivedId, Lowering, Read, SymbolId};
use crate::Result;
use crate::ast::Attributes;

/// An intrinsic type holds its kind, which is the size in bytes of a number or of one part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    /// An integer that holds 0 or 1.
    Logical(u8),
    Character,
    Derived(DerivedId),
    /// `class(*)` or `type(*)`.
    Unlimited,
    /// Holds the symbol whose interface it has.
    Procedure(SymbolId),
    /// A BOZ literal, which is an integer constant.
    Boz,
    /// `null()` with no mold.
    Null,
}

/// Beside `hir`'s numbers, Fortran has constant text, arrays and records.
#[derive(Clone, Debug)]
pub enum Constant {
    /// A logical too.
    Int(i128),
    Real(Real),
    Complex(Real, Real),
    Text(Rc<[u8]>),
    /// An array's elements in storage order, or a record's fields.
    List(Rc<[Constant]>),
    /// A pointer that has a target, as the words of its descriptor.
    Pointer(Rc<[(DescriptorWord, Number)]>),
    /// All bytes zero: a null pointer, an unallocated component, or something not initialised.
    Zero,
}

impl Constant {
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
}

#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    /// Of a character value.
    pub length: Option<Expr>,
    /// The extents, fastest first; none for a scalar. An assumed size is -1.
    pub shape: Vec<Expr>,
    /// The lower bounds of a whole array. Empty where all are 1.
    pub lowers: Vec<Expr>,
    pub body: Body,
    /// The variables that are read when an element is.
    pub reads: Vec<Read>,
}

/// Makes the scalar at some indices, which count from 0, and may emit statements to do so.
pub type ElementFn = dyn Fn(&mut Lowering, &[Expr]) -> Result<Value>;

#[derive(Clone)]
pub enum Body {
    Constant(Constant),
    /// A number, a logical or a procedure's address. Text and records are never this.
    Scalar(Expr),
    Object(Rc<Object>),
    /// An array that is computed where its elements are wanted.
    Elements(Rc<ElementFn>),
}

/// A scalar or an array in memory.
#[derive(Clone, Debug)]
pub struct Object {
    /// The scalar, or the first element. Of text, only the address means anything.
    pub first: Place,
    /// In bytes.
    pub strides: Vec<Expr>,
    /// The `hir` array or descriptor, if the object is all of one.
    pub whole: Option<Place>,
    /// Known to be so before the program runs.
    pub is_contiguous: bool,
    /// False for a temporary.
    pub is_variable: bool,
    /// A scalar temporary that only its own destruction will use after this value.
    pub is_expiring: bool,
    /// `ALLOCATABLE` and `POINTER` are set only on the entity itself, and not on a part of it.
    pub attributes: Attributes,
    /// A `Bool`, for an optional argument.
    pub present: Option<Expr>,
    /// For a polymorphic object.
    pub dynamic: Option<Dynamic>,
}

#[derive(Clone, Debug)]
pub struct Dynamic {
    /// The address of the type's table.
    pub table: Expr,
    pub bytes: Expr,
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

    /// The kind of an intrinsic type.
    pub fn kind(self) -> Option<u8> {
        match self {
            Type::Integer(kind) | Type::Real(kind) | Type::Complex(kind) | Type::Logical(kind) => {
                Some(kind)
            }
            Type::Character => Some(1),
            _ => None,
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
            Type::Character | Type::Derived(_) | Type::Unlimited => hir::Type::U8,
        }
    }
}

impl Object {
    /// A temporary scalar.
    pub fn at(first: Place) -> Object {
        Object {
            first,
            strides: Vec::new(),
            whole: None,
            is_contiguous: true,
            is_variable: false,
            is_expiring: false,
            attributes: Attributes::empty(),
            present: None,
            dynamic: None,
        }
    }
}

impl Value {
    /// A scalar.
    pub fn new(ty: Type, body: Body) -> Value {
        Value { ty, length: None, shape: Vec::new(), lowers: Vec::new(), body, reads: Vec::new() }
    }

    pub fn constant(ty: Type, constant: Constant) -> Value {
        let length = if let Constant::Text(text) = &constant {
            Some(Expr::i64(text.len() as i64))
        } else {
            None
        };
        Value { length, ..Value::new(ty, Body::Constant(constant)) }
    }

    /// A number or a logical, from an expression of any scalar type. An integer literal becomes a
    /// constant.
    pub fn of(ty: Type, expr: Expr) -> Value {
        let expr = expr.convert(ty.scalar());
        expr.as_int().map_or_else(
            || Value::new(ty, Body::Scalar(expr)),
            |value| Value::constant(ty, Constant::Int(value)),
        )
    }

    pub fn text(text: impl Into<Rc<[u8]>>) -> Value {
        Value::constant(Type::Character, Constant::Text(text.into()))
    }

    /// The text of `length` bytes at an address.
    pub fn text_at(address: Expr, length: Expr) -> Value {
        Value {
            length: Some(length),
            ..Value::at(Type::Character, address.deref_as(hir::Type::U8))
        }
    }

    pub fn at(ty: Type, place: Place) -> Value {
        Value::new(ty, Body::Object(Rc::new(Object::at(place))))
    }

    /// An array of constants, in storage order.
    pub fn constant_array(
        ty: Type,
        length: Option<Expr>,
        shape: Vec<Expr>,
        elements: Vec<Constant>,
    ) -> Value {
        Value { length, shape, ..Value::constant(ty, Constant::List(elements.into())) }
    }

    /// An array whose elements read those of `inputs`, in any order. Each input that is a scalar
    /// must have been through [`Lowering::pin`].
    pub fn lazy(
        ty: Type,
        length: Option<Expr>,
        shape: Vec<Expr>,
        inputs: &[&Value],
        element: impl Fn(&mut Lowering, &[Expr]) -> Result<Value> + 'static,
    ) -> Value {
        let reads = inputs
            .iter()
            .flat_map(|input| &input.reads)
            .map(|read| Read { pattern: None, ..read.clone() });
        Value {
            length,
            shape,
            reads: reads.collect(),
            ..Value::new(ty, Body::Elements(Rc::new(element)))
        }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    pub fn size(&self) -> Expr {
        self.shape.iter().cloned().fold(Expr::i64(1), |product, extent| product * extent)
    }

    pub fn lower(&self, dimension: usize) -> Expr {
        self.lowers.get(dimension).cloned().unwrap_or(Expr::i64(1))
    }

    pub fn upper(&self, dimension: usize) -> Expr {
        self.lower(dimension) - 1 + self.shape[dimension].clone()
    }

    /// The length of text; 0 for anything else.
    pub fn text_length(&self) -> Expr {
        self.length.clone().unwrap_or(Expr::i64(0))
    }

    pub fn as_constant(&self) -> Option<&Constant> {
        match &self.body {
            Body::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<Number> {
        self.as_constant()?.as_number()
    }

    pub fn as_int(&self) -> Option<i128> {
        match self.as_constant()? {
            Constant::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&Rc<[u8]>> {
        match self.as_constant()? {
            Constant::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&Object> {
        match &self.body {
            Body::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn is_variable(&self) -> bool {
        self.as_object().is_some_and(|object| object.is_variable)
    }

    /// Whether it is a whole variable that holds one number or truth value.
    pub fn is_plain_variable(&self) -> bool {
        (self.ty.is_numeric() || self.ty.is_logical())
            && self.rank() == 0
            && self.as_object().is_some_and(|it| it.first.as_variable().is_some())
    }

    /// Whether it is an object with any of these attributes.
    pub fn has(&self, attributes: Attributes) -> bool {
        self.as_object().is_some_and(|object| object.attributes.intersects(attributes))
    }

    pub fn dynamic(&self) -> Option<&Dynamic> {
        self.as_object()?.dynamic.as_ref()
    }

    /// The descriptor of an allocatable or of a data pointer.
    pub fn holder(&self) -> Option<&Place> {
        self.as_object()?
            .whole
            .as_ref()
            .filter(|_| self.has(Attributes::ALLOCATABLE | Attributes::POINTER))
    }

    /// The same value, with a change to its object if it has one.
    pub fn with(mut self, change: impl FnOnce(&mut Object)) -> Value {
        if let Body::Object(object) = &mut self.body {
            change(Rc::make_mut(object));
        }
        self
    }
}

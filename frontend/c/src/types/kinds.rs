//! A type, its kinds, and the questions that the checker asks of one.

use std::rc::Rc;
use std::sync::Arc;

use hir::{Float, Length, RecordId};

use super::integer::Integer;

#[derive(Clone, Debug)]
pub struct Type {
    pub(super) shape: Rc<Shape>,
    /// An array's qualifiers are its elements', and are repeated here.
    pub qualifiers: Qualifiers,
    /// The alignment that a typedef's attribute put in place of the natural one.
    pub align: Option<u32>,
    /// Objects of any type may be reached through this one.
    pub may_alias: bool,
}

#[derive(Debug)]
pub(super) struct Shape {
    kind: Kind,
    lowered: hir::Type,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    Integer(Integer),
    Enum(Rc<Enum>),
    Float(Float),
    Complex(Float),
    Pointer(Type),
    Array(Type, Length),
    /// A variable-length array in a prototype, where the length is never computed.
    UnspecifiedArray(Type),
    Vector(Type, u32),
    Record(RecordId),
    Function(FunctionType),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
        const ATOMIC = 8;
    }
}

#[derive(Debug)]
pub struct Enum {
    /// Tells enumerations apart. A declaration and its later definition share it.
    pub identity: u32,
    pub name: String,
    pub underlying: Integer,
}

#[derive(Clone, Debug)]
pub struct FunctionType {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub is_variadic: bool,
    pub has_prototype: bool,
}

impl FunctionType {
    pub fn signature(&self) -> Arc<hir::Signature> {
        Arc::new(hir::Signature {
            parameters: self.parameters.iter().map(Type::lowered).collect(),
            result: self.result.lowered(),
            is_variadic: self.is_variadic,
        })
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        let shared = |ty: &Type| Arc::new(ty.lowered());
        let lowered = match &kind {
            Kind::Void => hir::Type::Void,
            Kind::Integer(integer) => integer.lowered(),
            Kind::Enum(enumeration) => enumeration.underlying.lowered(),
            Kind::Float(float) => hir::Type::Float(*float),
            Kind::Complex(float) => hir::Type::Complex(*float),
            Kind::Pointer(target) => hir::Type::Pointer(shared(target)),
            Kind::Array(element, length) => hir::Type::Array(shared(element), *length),
            Kind::UnspecifiedArray(element) => hir::Type::Array(shared(element), Length::Unknown),
            Kind::Vector(element, lanes) => hir::Type::Vector(shared(element), *lanes),
            Kind::Record(record) => hir::Type::Record(*record),
            Kind::Function(function) => hir::Type::Function(function.signature()),
        };
        let qualifiers = match &kind {
            Kind::Array(element, _) | Kind::UnspecifiedArray(element) => element.qualifiers,
            _ => Qualifiers::empty(),
        };
        Type { shape: Rc::new(Shape { kind, lowered }), qualifiers, align: None, may_alias: false }
    }
}

impl From<Integer> for Type {
    fn from(integer: Integer) -> Type {
        Kind::Integer(integer).into()
    }
}

impl Type {
    pub fn void() -> Type {
        Kind::Void.into()
    }

    pub fn int() -> Type {
        Integer::Int.into()
    }

    pub fn long() -> Type {
        Integer::Long.into()
    }

    /// `size_t`.
    pub fn size() -> Type {
        Integer::UnsignedLong.into()
    }

    pub fn pointer(self) -> Type {
        Kind::Pointer(self).into()
    }

    pub fn array(self, length: u64) -> Type {
        Kind::Array(self, Length::Fixed(length)).into()
    }

    pub fn kind(&self) -> &Kind {
        &self.shape.kind
    }

    pub fn lowered(&self) -> hir::Type {
        self.shape.lowered.clone()
    }

    pub fn qualified(self, qualifiers: Qualifiers) -> Type {
        let all = self.qualifiers | qualifiers;
        self.with_qualifiers(all)
    }

    pub fn unqualified(&self) -> Type {
        self.clone().with_qualifiers(Qualifiers::empty())
    }

    fn with_qualifiers(self, qualifiers: Qualifiers) -> Type {
        if self.qualifiers == qualifiers {
            return self;
        }
        let requalify = |element: &Type| element.clone().with_qualifiers(qualifiers);
        let shape = match self.kind() {
            Kind::Array(element, length) => {
                Type::from(Kind::Array(requalify(element), *length)).shape
            }
            Kind::UnspecifiedArray(element) => {
                Type::from(Kind::UnspecifiedArray(requalify(element))).shape
            }
            _ => self.shape,
        };
        Type { shape, qualifiers, ..self }
    }

    /// The pointer that an array or function stands for, or else the unqualified type.
    pub fn decayed(&self) -> Type {
        match self.kind() {
            Kind::Array(element, _) | Kind::UnspecifiedArray(element) => element.clone().pointer(),
            Kind::Function(_) => self.clone().pointer(),
            _ => self.unqualified(),
        }
    }

    pub fn as_integer(&self) -> Option<Integer> {
        match self.kind() {
            Kind::Integer(integer) => Some(*integer),
            Kind::Enum(enumeration) => Some(enumeration.underlying),
            _ => None,
        }
    }

    pub fn as_record(&self) -> Option<RecordId> {
        match self.kind() {
            Kind::Record(record) => Some(*record),
            _ => None,
        }
    }

    pub fn as_function(&self) -> Option<&FunctionType> {
        match self.kind() {
            Kind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The type of a float, or of a complex number's parts.
    pub fn as_float(&self) -> Option<Float> {
        match self.kind() {
            Kind::Float(float) | Kind::Complex(float) => Some(*float),
            _ => None,
        }
    }

    pub fn pointee(&self) -> Option<&Type> {
        match self.kind() {
            Kind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// What an array or vector holds.
    pub fn element(&self) -> Option<&Type> {
        match self.kind() {
            Kind::Array(element, _)
            | Kind::UnspecifiedArray(element)
            | Kind::Vector(element, _) => Some(element),
            _ => None,
        }
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind(), Kind::Void)
    }

    pub fn is_integer(&self) -> bool {
        self.as_integer().is_some()
    }

    pub fn is_complex(&self) -> bool {
        matches!(self.kind(), Kind::Complex(_))
    }

    pub fn is_arithmetic(&self) -> bool {
        self.is_integer() || self.as_float().is_some()
    }

    pub fn is_real(&self) -> bool {
        self.is_arithmetic() && !self.is_complex()
    }

    pub fn is_pointer(&self) -> bool {
        self.pointee().is_some()
    }

    pub fn is_scalar(&self) -> bool {
        self.is_arithmetic() || self.is_pointer()
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind(), Kind::Array(..) | Kind::UnspecifiedArray(_))
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.kind(), Kind::Vector(..))
    }

    pub fn is_function(&self) -> bool {
        self.as_function().is_some()
    }

    pub fn is_const(&self) -> bool {
        self.qualifiers.contains(Qualifiers::CONST)
    }

    pub fn is_atomic(&self) -> bool {
        self.qualifiers.contains(Qualifiers::ATOMIC)
    }

    /// Whether the size is known only at run time.
    pub fn has_variable_size(&self) -> bool {
        match self.kind() {
            Kind::Array(_, Length::Variable(_)) | Kind::UnspecifiedArray(_) => true,
            Kind::Array(element, _) => element.has_variable_size(),
            _ => false,
        }
    }

    pub fn is_variably_modified(&self) -> bool {
        self.shape.lowered.length_variables().next().is_some()
    }

    /// The type after the integer promotions.
    pub fn promoted(&self) -> Type {
        match (self.kind(), self.as_integer()) {
            (Kind::Integer(integer), _) if *integer >= Integer::Int => self.unqualified(),
            (_, Some(integer)) => integer.promoted().into(),
            _ => self.unqualified(),
        }
    }

    /// The type in which an argument is passed where no prototype gives one.
    pub fn promoted_argument(&self) -> Type {
        match self.kind() {
            Kind::Float(Float::Single) => Kind::Float(Float::Double).into(),
            _ => self.promoted(),
        }
    }

    /// The type that the usual arithmetic conversions give two arithmetic operands.
    pub fn common(&self, other: &Type) -> Type {
        match (self.as_float().max(other.as_float()), self.as_integer().zip(other.as_integer())) {
            (Some(float), _) if self.is_complex() || other.is_complex() => {
                Kind::Complex(float).into()
            }
            (Some(float), _) => Kind::Float(float).into(),
            (None, Some((left, right))) => left.common(right).into(),
            (None, None) => self.unqualified(),
        }
    }
}

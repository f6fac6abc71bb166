//! Objects in memory, and the words of their descriptors.

use hir::{DescriptorWord, Expr, ExprKind, Place, PlaceKind};

use crate::tree::{Attributes, Type};

/// What `meaning` has checked.
pub trait Sure<T> {
    fn sure(self) -> T;
}

impl<T> Sure<T> for Option<T> {
    #[track_caller]
    fn sure(self) -> T {
        self.expect("the typed tree is valid")
    }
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
    /// No variable, but it lies in the storage of one, as the result of `trim` does.
    pub is_view: bool,
    /// `ALLOCATABLE` and `POINTER` are set only on the entity itself, and not on a part of it.
    pub attributes: Attributes,
    /// A `Bool`, for an optional argument.
    pub present: Option<Expr>,
    /// For a polymorphic object.
    pub dynamic: Option<Dynamic>,
    /// Of an argument whose rank or type is assumed: the third word of C's descriptor, which has both.
    pub header: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Dynamic {
    /// The address of the type's table.
    pub table: Expr,
    pub bytes: Expr,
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
            is_view: false,
            attributes: Attributes::empty(),
            present: None,
            dynamic: None,
            header: None,
        }
    }

    /// A scalar inside this object.
    pub fn part(&self, first: Place) -> Object {
        let mut attributes =
            self.attributes & (Attributes::TARGET | Attributes::VOLATILE | Attributes::INTENT);
        if self.attributes.contains(Attributes::POINTER) {
            attributes = Attributes::TARGET;
        }
        Object {
            is_variable: self.is_variable,
            is_view: self.is_view,
            attributes,
            dynamic: self.dynamic.clone(),
            ..Object::at(first)
        }
    }
}

pub fn word(descriptor: &Place, word: DescriptorWord) -> Place {
    let ty = word.ty();
    Place {
        kind: PlaceKind::Described(Box::new(descriptor.clone()), word),
        ty,
        access: hir::Access::empty(),
    }
}

/// A `Bool`: whether the descriptor of an allocatable or pointer has data.
pub fn has_data(descriptor: &Place) -> Expr {
    !word(descriptor, DescriptorWord::Data).load().is_zero()
}

pub fn negated(operand: Expr) -> Expr {
    let ty = operand.ty.clone();
    Expr::new(ExprKind::Unary(hir::UnaryOp::Negate, Box::new(operand)), ty)
}

/// Whether this is a call that may reach the program's own code.
pub fn calls_program(module: &hir::Module, expr: &Expr) -> bool {
    let is_library =
        |callee: hir::FunctionId| module[callee].attributes.contains(hir::Attributes::LIBRARY);
    matches!(&expr.kind, ExprKind::Call(call) if !call.direct_callee().is_some_and(is_library))
}

/// The rank in the third word of C's descriptor.
pub fn rank_in(header: Expr) -> Expr {
    header
        .binary(hir::BinaryOp::ShiftRight, Expr::i64(32))
        .binary(hir::BinaryOp::And, Expr::i64(0xff))
}

/// The bytes of so many characters.
pub fn text_bytes(ty: Type, characters: Expr) -> Expr {
    if ty.width() == 1 { characters } else { characters * ty.width() }
}

/// Where a descriptor holds the address of a polymorphic object's table.
pub fn table_word(descriptor: &Place) -> Place {
    word(descriptor, DescriptorWord::Table)
}

/// The strides of elements that lie side by side.
pub fn packed_strides(bytes: Expr, shape: &[Expr]) -> Vec<Expr> {
    shape
        .iter()
        .scan(bytes, |stride, extent| {
            Some(std::mem::replace(stride, stride.clone() * extent.clone()))
        })
        .collect()
}

/// The element of a `hir` array or descriptor, by indices that count from 0.
pub fn element_place(whole: &Place, element: &Place, lowers: &[Expr], indices: &[Expr]) -> Place {
    if !matches!(whole.ty, hir::Type::Descriptor(_)) {
        return indices.iter().rev().fold(whole.clone(), |place, index| place.index(index.clone()));
    }
    let subscripts =
        std::iter::zip(indices, lowers).map(|(index, lower)| index.clone() + lower.clone());
    Place {
        kind: PlaceKind::Element(Box::new(whole.clone()), subscripts.collect()),
        ty: element.ty.clone(),
        access: element.access,
    }
}

/// An address, moved by `index` strides. A plain number is aligned to its size, so its stride is a
/// count of elements, and the vectoriser can make a version of a loop for a count of one.
pub fn strided(address: Expr, ty: Type, index: Expr, stride: Expr) -> Expr {
    match ty {
        Type::Integer(bytes @ ..=8) | Type::Real(bytes @ ..=8) | Type::Logical(bytes @ ..=8) => {
            let count = match stride.as_int() {
                Some(_) => stride / i64::from(bytes),
                None => stride.binary(hir::BinaryOp::ShiftRight, Expr::i64(bytes.ilog2().into())),
            };
            address.convert(ty.scalar().pointer()).offset(index * count)
        }
        _ => address.offset_bytes(index * stride),
    }
}

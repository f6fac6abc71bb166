//! Checked expressions, and the ways to read and write the objects that they name.

pub use constructs::{is_pure, is_pure_place};
use hir::{Access, AtomicOp, Block, Expr, ExprKind, Ordering, Place, PlaceKind};
use source::Span;

use super::Lowering;
use crate::Result;
use crate::types::{Integer, Kind, Length, Qualifiers, Type};
use hir::Real;

#[derive(Clone, Debug)]
pub struct Value {
    /// Always of the type that `ty` lowers to, except that pointers stand for each other.
    pub expr: Expr,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Lvalue {
    pub place: Place,
    pub ty: Type,
}

/// An expression before arrays and functions decay and objects are read.
#[derive(Clone, Debug)]
pub enum Operand {
    Object(Lvalue),
    /// A part of a value that is held in memory, such as `f().member`. It cannot be assigned.
    Temporary(Lvalue),
    /// The type is the function's own, and the expression is its address.
    Function(Value),
    Value(Value),
}

impl Value {
    pub fn integer(value: impl Into<i128>, ty: Type) -> Value {
        Value { expr: Expr::int(value, ty.lowered()), ty }
    }

    pub fn real(real: Real) -> Value {
        Value { expr: real.expr(), ty: Kind::Float(real.format).into() }
    }

    pub fn zero(ty: Type) -> Value {
        Value { expr: Expr::zero(ty.lowered()), ty }
    }

    pub fn void(stmts: Block) -> Value {
        Value { expr: Expr::zero(hir::Type::Void).after(stmts), ty: Type::void() }
    }

    /// The `int` that C makes of a `Bool`.
    pub fn truth(condition: Expr) -> Value {
        Value { expr: condition.convert(hir::Type::I32), ty: Type::int() }
    }

    /// Converts between types that `hir` converts between, with no check.
    pub fn convert(self, ty: &Type) -> Value {
        let expr = match self.expr.kind {
            ExprKind::Convert(inner) if inner.ty == hir::Type::Bool && ty.is_integer() => *inner,
            kind => Expr::new(kind, self.expr.ty),
        };
        Value { expr: expr.convert(ty.lowered()), ty: ty.unqualified() }
    }

    pub fn promote(self) -> Value {
        let ty = self.ty.promoted();
        self.convert(&ty)
    }

    /// A bit-field whose values all fit an `int` is promoted to one.
    pub fn promote_bit_field(self, field: hir::BitField) -> Value {
        match (field.width, self.ty.as_integer()) {
            (..32, Some(integer)) if integer > Integer::Int => self.convert(&Type::int()),
            (32, Some(integer)) if integer > Integer::UnsignedInt => {
                self.convert(&Integer::with_bits(32, integer.is_signed()).into())
            }
            _ => self,
        }
    }

    pub fn after(self, stmts: Block) -> Value {
        Value { expr: self.expr.after(stmts), ty: self.ty }
    }
}

impl Lvalue {
    pub fn address(self) -> Value {
        Value { expr: self.place.address(), ty: self.ty.pointer() }
    }
}

impl Operand {
    pub fn ty(&self) -> &Type {
        match self {
            Operand::Object(object) | Operand::Temporary(object) => &object.ty,
            Operand::Function(value) | Operand::Value(value) => &value.ty,
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand::Value(value)
    }
}

impl Lowering<'_> {
    /// The value that an operand stands for in most contexts.
    pub fn read(&mut self, operand: Operand, span: Span) -> Result<Value> {
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Function(Value { expr, ty }) => Ok(Value { expr, ty: ty.pointer() }),
            Operand::Object(object) | Operand::Temporary(object) => {
                if object.ty.is_array() {
                    let pointer = object.ty.decayed();
                    return Ok(object.address().convert(&pointer));
                }
                if object.ty.is_void() {
                    return Ok(Value::void(vec![object.place.address().eval()]));
                }
                self.require_complete(&object.ty, span)?;
                Ok(match self.module.bit_field(&object.place) {
                    Some(field) => self.load(object).promote_bit_field(field),
                    None => self.load(object),
                })
            }
        }
    }

    pub fn load(&self, object: Lvalue) -> Value {
        let expr = if object.ty.is_atomic() {
            Expr::atomic(object.place, AtomicOp::Load, Ordering::Sequential)
        } else {
            object.place.load()
        };
        Value { expr, ty: object.ty.unqualified() }
    }

    pub fn variable(&self, variable: hir::VarId, ty: Type) -> Lvalue {
        let place =
            Place { kind: PlaceKind::Var(variable), ty: ty.lowered(), access: self.access(&ty) };
        Lvalue { place, ty }
    }

    /// The object of type `ty` at an address.
    pub fn object_at(&self, address: Expr, ty: Type) -> Lvalue {
        Lvalue { place: Place { access: self.access(&ty), ..address.deref_as(ty.lowered()) }, ty }
    }

    fn access(&self, ty: &Type) -> Access {
        let mut access = Access::empty();
        access.set(Access::TYPED, self.options.strict_aliasing);
        self.narrow_access(access, ty)
    }

    /// How a part of type `ty` is reached, in an object that is reached with `access`.
    pub(super) fn narrow_access(&self, mut access: Access, ty: &Type) -> Access {
        if ty.qualifiers.contains(Qualifiers::VOLATILE) {
            access |= Access::VOLATILE;
        }
        if ty.align.is_some_and(|align| align < self.module.align_of(&ty.lowered())) {
            access |= Access::UNALIGNED;
        }
        access
            .set(Access::RESTRICT, ty.is_pointer() && ty.qualifiers.contains(Qualifiers::RESTRICT));
        if ty.may_alias || ty.is_vector() || ty.is_complex() {
            access -= Access::TYPED;
        }
        access
    }

    /// An element of an array or vector, or a part of a complex number.
    pub fn element(&self, whole: Lvalue, index: Expr) -> Lvalue {
        let ty = match whole.ty.kind() {
            Kind::Complex(float) => Kind::Float(*float).into(),
            _ => whole.ty.element().cloned().unwrap_or_else(Type::void),
        };
        let ty = ty.qualified(whole.ty.qualifiers);
        let mut place = whole.place.index(index);
        place.access = self.narrow_access(place.access, &ty);
        Lvalue { place, ty }
    }

    /// Puts a value in memory that lasts until the end of the enclosing block.
    pub fn materialize(&mut self, value: Value) -> Lvalue {
        let mut stmts = Vec::new();
        let variable = self.module.define(&mut stmts, value.expr);
        self.object_at(self.module.address(variable).after(stmts), value.ty)
    }

    /// Evaluates a value at the end of `out`, and returns one that is cheap to repeat.
    pub fn keep(&mut self, value: Value, out: &mut Block) -> Value {
        Value { expr: self.module.keep(out, value.expr), ty: value.ty }
    }

    /// As [`Lowering::keep`], but a constant stays one.
    pub fn repeatable(&mut self, value: Value, out: &mut Block) -> Value {
        match self.constant(&value.expr).and_then(|constant| constant.literal(&value.expr.ty)) {
            Some(expr) => Value { expr, ty: value.ty },
            None if self.is_in_static_initializer => value,
            None => self.keep(value, out),
        }
    }

    /// Runs the side effects of finding `place` at the end of `out`, and returns the same place
    /// without them.
    pub fn pin(&mut self, mut place: Place, out: &mut Block) -> Place {
        if is_pure_place(&place) {
            return place;
        }
        place.kind = crate::with_stack(|| match place.kind {
            PlaceKind::Deref(pointer) => {
                PlaceKind::Deref(Box::new(self.module.keep(out, *pointer)))
            }
            PlaceKind::Field(base, position) => {
                PlaceKind::Field(Box::new(self.pin(*base, out)), position)
            }
            PlaceKind::Index(base, index) => {
                let base = self.pin(*base, out);
                PlaceKind::Index(Box::new(base), Box::new(self.module.keep(out, *index)))
            }
            other => other,
        });
        place
    }

    pub fn is_complete(&self, ty: &Type) -> bool {
        match ty.kind() {
            Kind::Void | Kind::Function(_) | Kind::Array(_, Length::Unknown) => false,
            Kind::Record(record) => self.records.contains_idx(*record),
            _ => true,
        }
    }

    pub fn require_complete(&mut self, ty: &Type, span: Span) -> Result<()> {
        if self.is_complete(ty) {
            return Ok(());
        }
        Err(self.type_error(span, "the type {} is incomplete here", &[ty]))
    }

    /// The size in bytes; 0 where it is known only at run time.
    pub fn size_of(&self, ty: &Type) -> u64 {
        self.module.size_of(&ty.lowered()).unwrap_or(0)
    }

    pub fn align_of(&self, ty: &Type) -> u32 {
        let natural = || match (ty.is_array(), ty.element()) {
            (true, Some(element)) => self.align_of(element),
            _ => self.module.align_of(&ty.lowered()),
        };
        let align = ty.align.unwrap_or_else(natural);
        // An atomic object that one instruction could reach is aligned for that instruction.
        match self.size_of(ty) {
            size @ (2 | 4 | 8 | 16) if ty.is_atomic() && !ty.is_array() => align.max(size as u32),
            _ => align,
        }
    }
}

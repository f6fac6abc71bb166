//! Checked expressions: a `hir` place or value, with its C type.

use hir::{Block, Expr, ExprKind, Place, Real};

use crate::types::{Integer, Kind, Type};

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

    /// Whether this is a null pointer constant.
    pub fn is_null(&self) -> bool {
        match self.ty.pointee() {
            Some(target) => {
                let is_zero = matches!(self.expr.kind, ExprKind::Zero | ExprKind::Int(0));
                is_zero && target.is_void() && target.qualifiers.is_empty()
            }
            None => self.expr.as_int() == Some(0),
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

//! What operators have in common, on scalars, complex numbers and vectors.

use hir::{Comparison, Expr, ExprKind};
use source::Span;

use super::conversions;
use crate::ast::BinaryOp;
use crate::operand::Value;
use crate::types::Type;
use crate::unit::Unit;
use crate::{Reported, constants};

/// What an operator does in `hir`.
#[derive(Clone, Copy)]
pub enum Operation {
    Arithmetic(hir::BinaryOp),
    /// Arithmetic that takes integers alone.
    Integer(hir::BinaryOp),
    Shift(hir::BinaryOp),
    Compare(Comparison),
    Logical,
}

impl From<BinaryOp> for Operation {
    fn from(op: BinaryOp) -> Operation {
        use hir::BinaryOp as Hir;
        match op {
            BinaryOp::Add => Operation::Arithmetic(Hir::Add),
            BinaryOp::Subtract => Operation::Arithmetic(Hir::Subtract),
            BinaryOp::Multiply => Operation::Arithmetic(Hir::Multiply),
            BinaryOp::Divide => Operation::Arithmetic(Hir::Divide),
            BinaryOp::Remainder => Operation::Integer(Hir::Remainder),
            BinaryOp::BitAnd => Operation::Integer(Hir::And),
            BinaryOp::BitXor => Operation::Integer(Hir::Xor),
            BinaryOp::BitOr => Operation::Integer(Hir::Or),
            BinaryOp::ShiftLeft => Operation::Shift(Hir::ShiftLeft),
            BinaryOp::ShiftRight => Operation::Shift(Hir::ShiftRight),
            BinaryOp::Less => Operation::Compare(Comparison::Less),
            BinaryOp::Greater => Operation::Compare(Comparison::Greater),
            BinaryOp::LessEqual => Operation::Compare(Comparison::LessEqual),
            BinaryOp::GreaterEqual => Operation::Compare(Comparison::GreaterEqual),
            BinaryOp::Equal => Operation::Compare(Comparison::Equal),
            BinaryOp::NotEqual => Operation::Compare(Comparison::NotEqual),
            BinaryOp::And | BinaryOp::Or => Operation::Logical,
        }
    }
}

pub fn unary_expr(op: hir::UnaryOp, operand: Expr) -> Expr {
    let ty = operand.ty.clone();
    Expr::new(ExprKind::Unary(op, Box::new(operand)), ty)
}

/// Integer arithmetic that wraps, whatever the sign of its type.
pub fn wrapping(op: hir::BinaryOp, left: Expr, right: Expr) -> Expr {
    let ty = left.ty.clone();
    let hir::Type::Int { bits, .. } = ty else { return left.binary(op, right) };
    let unsigned = hir::Type::Int { bits, signed: false };
    left.convert(unsigned.clone()).binary(op, right.convert(unsigned)).convert(ty)
}

pub fn compute(unit: &Unit, op: hir::BinaryOp, ty: &Type, left: Value, right: Value) -> Value {
    use hir::BinaryOp::{Add, Multiply, Subtract};
    let (left, right) =
        (conversions::coerce(unit, left, ty).expr, conversions::coerce(unit, right, ty).expr);
    let wraps = unit.options.wrapping && matches!(op, Add | Subtract | Multiply);
    let expr = if wraps { wrapping(op, left, right) } else { left.binary(op, right) };
    Value { expr: constants::folded(unit, expr), ty: ty.clone() }
}

pub fn wrong_operands(
    unit: &mut Unit,
    op: BinaryOp,
    left: &Type,
    right: &Type,
    span: Span,
) -> Reported {
    unit.type_error(
        span,
        &format!("`{}` does not take {{}} and {{}}", op.spelling()),
        &[left, right],
    )
}

pub fn compared(unit: &Unit, comparison: Comparison, left: Expr, right: Expr) -> Expr {
    constants::folded(unit, left.compare(comparison, right))
}

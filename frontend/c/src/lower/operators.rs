//! The unary and binary operators, on scalars.

use hir::{Comparison, Expr, ExprKind};
use source::Span;

use super::convert::are_interchangeable;
use super::{Lowering, Value};
use crate::ast::{BinaryOp, UnaryOp};
use crate::types::Type;
use crate::{Reported, Result};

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

pub fn unary(op: hir::UnaryOp, operand: Expr) -> Expr {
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

impl Lowering<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value, span: Span) -> Result<Value> {
        let scalar = operand.ty.element().unwrap_or(&operand.ty);
        let lowered = match op {
            UnaryOp::Not => return Ok(Value::truth(!self.truth(operand, span)?)),
            UnaryOp::Plus if scalar.is_arithmetic() => return Ok(operand.promote()),
            UnaryOp::Negate if scalar.is_arithmetic() => hir::UnaryOp::Negate,
            UnaryOp::Complement if scalar.is_integer() => hir::UnaryOp::Not,
            UnaryOp::Complement if scalar.is_complex() => hir::UnaryOp::Conjugate,
            _ => {
                return Err(self.type_error(
                    span,
                    "this operator does not take {}",
                    &[&operand.ty],
                ));
            }
        };
        let Value { expr, ty } = operand.promote();
        Ok(Value { expr: unary(lowered, expr), ty })
    }

    pub(super) fn wrong_operands(
        &mut self,
        op: BinaryOp,
        left: &Type,
        right: &Type,
        span: Span,
    ) -> Reported {
        self.type_error(
            span,
            &format!("`{}` does not take {{}} and {{}}", op.spelling()),
            &[left, right],
        )
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value, span: Span) -> Result<Value> {
        let both = |test: fn(&Type) -> bool| test(&left.ty) && test(&right.ty);
        let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
        match Operation::from(op) {
            Operation::Logical => {
                let (left, right) = (self.truth(left, span)?, self.truth(right, span)?);
                Ok(Value::truth(if op == BinaryOp::And { left.and(right) } else { left.or(right) }))
            }
            _ if left.ty.is_vector() || right.ty.is_vector() => {
                self.vector_binary(op, left, right, span)
            }
            Operation::Arithmetic(op)
                if both(Type::is_arithmetic) && left.ty.is_complex() != right.ty.is_complex() =>
            {
                Ok(self.mixed_arithmetic(op, left, right))
            }
            Operation::Arithmetic(op) if both(Type::is_arithmetic) => {
                Ok(self.arithmetic(op, &left.ty.common(&right.ty), left, right))
            }
            Operation::Integer(op) if both(Type::is_integer) => {
                Ok(self.arithmetic(op, &left.ty.common(&right.ty), left, right))
            }
            Operation::Shift(op) if both(Type::is_integer) => {
                Ok(self.arithmetic(op, &left.ty.promoted(), left, right))
            }
            Operation::Compare(comparison)
                if both(Type::is_real) || is_equality && both(Type::is_arithmetic) =>
            {
                let ty = left.ty.common(&right.ty);
                Ok(Value::truth(self.compared(
                    comparison,
                    self.coerce(left, &ty).expr,
                    self.coerce(right, &ty).expr,
                )))
            }
            Operation::Compare(comparison) if both(|ty| ty.is_pointer() || ty.is_integer()) => {
                Ok(self.compare_pointers(comparison, left, right, span))
            }
            _ => self.pointer_arithmetic(op, left, right, span),
        }
    }

    pub(super) fn arithmetic(
        &self,
        op: hir::BinaryOp,
        ty: &Type,
        left: Value,
        right: Value,
    ) -> Value {
        use hir::BinaryOp::{Add, Multiply, Subtract};
        let (left, right) = (self.coerce(left, ty).expr, self.coerce(right, ty).expr);
        let wraps = self.options.wrapping && matches!(op, Add | Subtract | Multiply);
        let expr = if wraps { wrapping(op, left, right) } else { left.binary(op, right) };
        Value { expr: self.folded(expr), ty: ty.clone() }
    }

    fn compare_pointers(
        &mut self,
        comparison: Comparison,
        left: Value,
        right: Value,
        span: Span,
    ) -> Value {
        let is_sound = match left.ty.pointee().zip(right.ty.pointee()) {
            Some((first, second)) => are_interchangeable(first, second),
            None => left.is_null() || right.is_null(),
        };
        if !is_sound {
            self.warning(
                span,
                self.with_types("{} is compared with {} without a cast", &[&left.ty, &right.ty]),
            );
        }
        let ty = if left.ty.is_pointer() { left.ty.clone() } else { right.ty.clone() };
        Value::truth(self.compared(
            comparison,
            self.coerce(left, &ty).expr,
            self.coerce(right, &ty).expr,
        ))
    }

    fn pointer_arithmetic(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        span: Span,
    ) -> Result<Value> {
        let (pointer, count) = match (op, left.ty.pointee(), right.ty.pointee()) {
            (BinaryOp::Add, Some(_), None) if right.ty.is_integer() => (left, right.expr),
            (BinaryOp::Add, None, Some(_)) if left.ty.is_integer() => (right, left.expr),
            (BinaryOp::Subtract, Some(_), None) if right.ty.is_integer() => {
                (left, self.folded(unary(hir::UnaryOp::Negate, right.expr.convert(hir::Type::I64))))
            }
            (BinaryOp::Subtract, Some(first), Some(second))
                if first.is_compatible_unqualified(second) =>
            {
                let stride = self.stride(&left.ty, span)?;
                if stride.as_int() == Some(0) {
                    return Err(
                        self.error(span, "pointers to objects of no size have no difference")
                    );
                }
                let [to, from] = [left, right].map(|pointer| pointer.expr.convert(hir::Type::U64));
                return Ok(Value {
                    expr: (to - from).convert(hir::Type::I64) / stride,
                    ty: Type::long(),
                });
            }
            _ => return Err(self.wrong_operands(op, &left.ty, &right.ty, span)),
        };
        self.stride(&pointer.ty, span)?;
        Ok(Value { expr: pointer.expr.convert(pointer.ty.lowered()).offset(count), ty: pointer.ty })
    }

    /// The size of what a pointer points at. GNU C counts `void` and functions as one byte.
    fn stride(&mut self, pointer: &Type, span: Span) -> Result<Expr> {
        let target = pointer.pointee().ok_or_else(|| self.diagnostics.aftermath(span))?;
        if !target.is_void() && !target.is_function() {
            self.require_complete(target, span)?;
        }
        Ok(self.module.size(&target.lowered()))
    }
}

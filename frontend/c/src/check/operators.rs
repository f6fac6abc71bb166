//! The unary and binary operators, and subscripts.

use hir::{Comparison, Expr};
use source::Span;

use super::arithmetic::{self, Operation, unary_expr};
use super::conversions::{self, are_interchangeable};
use super::{complex, objects, vectors};
use crate::ast::{self, BinaryOp, UnaryOp};
use crate::operand::{Operand, Value};
use crate::types::Type;
use crate::unit::Unit;
use crate::{Result, constants};

pub fn unary(unit: &mut Unit, op: UnaryOp, operand: Value, span: Span) -> Result<Value> {
    let scalar = operand.ty.element().unwrap_or(&operand.ty);
    let lowered = match op {
        UnaryOp::Not => return Ok(Value::truth(!conversions::truth(unit, operand, span)?)),
        UnaryOp::Plus if scalar.is_arithmetic() => return Ok(operand.promote()),
        UnaryOp::Negate if scalar.is_arithmetic() => hir::UnaryOp::Negate,
        UnaryOp::Complement if scalar.is_integer() => hir::UnaryOp::Not,
        UnaryOp::Complement if scalar.is_complex() => hir::UnaryOp::Conjugate,
        _ => {
            return Err(unit.type_error(span, "this operator does not take {}", &[&operand.ty]));
        }
    };
    let Value { expr, ty } = operand.promote();
    Ok(Value { expr: unary_expr(lowered, expr), ty })
}

pub fn binary(
    unit: &mut Unit,
    op: BinaryOp,
    left: Value,
    right: Value,
    span: Span,
) -> Result<Value> {
    let both = |test: fn(&Type) -> bool| test(&left.ty) && test(&right.ty);
    let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
    match Operation::from(op) {
        Operation::Logical => {
            let (left, right) =
                (conversions::truth(unit, left, span)?, conversions::truth(unit, right, span)?);
            Ok(Value::truth(if op == BinaryOp::And { left.and(right) } else { left.or(right) }))
        }
        _ if left.ty.is_vector() || right.ty.is_vector() => {
            vectors::binary(unit, op, left, right, span)
        }
        Operation::Arithmetic(op)
            if both(Type::is_arithmetic) && left.ty.is_complex() != right.ty.is_complex() =>
        {
            Ok(complex::mixed_arithmetic(unit, op, left, right))
        }
        Operation::Arithmetic(op) if both(Type::is_arithmetic) => {
            Ok(arithmetic::compute(unit, op, &left.ty.common(&right.ty), left, right))
        }
        Operation::Integer(op) if both(Type::is_integer) => {
            Ok(arithmetic::compute(unit, op, &left.ty.common(&right.ty), left, right))
        }
        Operation::Shift(op) if both(Type::is_integer) => {
            Ok(arithmetic::compute(unit, op, &left.ty.promoted(), left, right))
        }
        Operation::Compare(comparison)
            if both(Type::is_real) || is_equality && both(Type::is_arithmetic) =>
        {
            let ty = left.ty.common(&right.ty);
            Ok(Value::truth(arithmetic::compared(
                unit,
                comparison,
                conversions::coerce(unit, left, &ty).expr,
                conversions::coerce(unit, right, &ty).expr,
            )))
        }
        Operation::Compare(comparison) if both(|ty| ty.is_pointer() || ty.is_integer()) => {
            Ok(compare_pointers(unit, comparison, left, right, span))
        }
        _ => pointer_arithmetic(unit, op, left, right, span),
    }
}

fn compare_pointers(
    unit: &mut Unit,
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
        unit.warning(
            span,
            unit.with_types("{} is compared with {} without a cast", &[&left.ty, &right.ty]),
        );
    }
    let ty = if left.ty.is_pointer() { left.ty.clone() } else { right.ty.clone() };
    Value::truth(arithmetic::compared(
        unit,
        comparison,
        conversions::coerce(unit, left, &ty).expr,
        conversions::coerce(unit, right, &ty).expr,
    ))
}

fn pointer_arithmetic(
    unit: &mut Unit,
    op: BinaryOp,
    left: Value,
    right: Value,
    span: Span,
) -> Result<Value> {
    let (pointer, count) = match (op, left.ty.pointee(), right.ty.pointee()) {
        (BinaryOp::Add, Some(_), None) if right.ty.is_integer() => (left, right.expr),
        (BinaryOp::Add, None, Some(_)) if left.ty.is_integer() => (right, left.expr),
        (BinaryOp::Subtract, Some(_), None) if right.ty.is_integer() => (
            left,
            constants::folded(
                unit,
                unary_expr(hir::UnaryOp::Negate, right.expr.convert(hir::Type::I64)),
            ),
        ),
        (BinaryOp::Subtract, Some(first), Some(second))
            if first.is_compatible_unqualified(second) =>
        {
            let stride = stride(unit, &left.ty, span)?;
            if stride.as_int() == Some(0) {
                return Err(unit.error(span, "pointers to objects of no size have no difference"));
            }
            let [to, from] = [left, right].map(|pointer| pointer.expr.convert(hir::Type::U64));
            return Ok(Value {
                expr: (to - from).convert(hir::Type::I64) / stride,
                ty: Type::long(),
            });
        }
        _ => return Err(arithmetic::wrong_operands(unit, op, &left.ty, &right.ty, span)),
    };
    stride(unit, &pointer.ty, span)?;
    Ok(Value { expr: pointer.expr.convert(pointer.ty.lowered()).offset(count), ty: pointer.ty })
}

/// The size of what a pointer points at. GNU C counts `void` and functions as one byte.
fn stride(unit: &mut Unit, pointer: &Type, span: Span) -> Result<Expr> {
    let target = pointer.pointee().ok_or_else(|| unit.diagnostics.aftermath(span))?;
    if !target.is_void() && !target.is_function() {
        unit.require_complete(target, span)?;
    }
    Ok(unit.module.size(&target.lowered()))
}

pub fn subscript(unit: &mut Unit, base: Operand, index: Value, span: Span) -> Result<Operand> {
    if base.ty().element().is_some() && index.ty.is_integer() {
        return Ok(objects::part(unit, base, |unit, whole| {
            objects::element(unit, whole, index.expr)
        }));
    }
    let base = objects::read(unit, base, span)?;
    if !(base.ty.is_pointer() && index.ty.is_integer()
        || base.ty.is_integer() && index.ty.is_pointer())
    {
        return Err(unit.type_error(span, "{} cannot be indexed by {}", &[&base.ty, &index.ty]));
    }
    let address = binary(unit, ast::BinaryOp::Add, base, index, span)?;
    objects::dereference(unit, address, span)
}

//! The parts of complex numbers, and arithmetic between a complex number and a real one.

use hir::{BinaryOp, Block, Expr, ExprKind, Intrinsic, UnaryOp};
use source::Span;

use super::arithmetic::{self, unary_expr};
use super::{conversions, objects};
use crate::operand::{Operand, Value};
use crate::types::{Kind, Type};
use crate::unit::Unit;
use crate::{Result, constants};

fn part(whole: Expr, is_imaginary: bool, ty: &Type) -> Value {
    let which = if is_imaginary { Intrinsic::ImaginaryPart } else { Intrinsic::RealPart };
    Value { expr: Expr::intrinsic(which, [whole], ty.lowered()), ty: ty.clone() }
}

fn part_type(ty: &Type) -> Type {
    ty.as_float().map_or_else(|| ty.unqualified(), |format| Kind::Float(format).into())
}

/// `__real__` or `__imag__`.
pub fn part_of(unit: &mut Unit, whole: Operand, is_imaginary: bool, span: Span) -> Result<Operand> {
    let ty = whole.ty().clone();
    Ok(match whole {
        Operand::Value(value) if ty.is_complex() => {
            part(value.expr, is_imaginary, &part_type(&ty)).into()
        }
        _ if ty.is_complex() => objects::part(unit, whole, |unit, whole| {
            objects::element(unit, whole, Expr::i64(is_imaginary.into()))
        }),
        _ if !ty.is_real() => return Err(unit.type_error(span, "{} is not a number", &[&ty])),
        _ if is_imaginary => Value::zero(ty.unqualified())
            .after(vec![objects::read(unit, whole, span)?.expr.eval()])
            .into(),
        _ => whole,
    })
}

/// The real operand is not made complex: its zero part would cost time, turn infinities into
/// NaNs and lose the signs of zeros.
pub fn mixed_arithmetic(unit: &mut Unit, op: BinaryOp, left: Value, right: Value) -> Value {
    let ty = left.ty.common(&right.ty);
    let is_complex_first = left.ty.is_complex();
    if op == BinaryOp::Divide && !is_complex_first {
        return arithmetic::compute(unit, op, &ty, left, right);
    }
    let (part_type, mut stmts) = (part_type(&ty), Vec::new());
    let (complex, real) = if is_complex_first { (left, right) } else { (right, left) };
    let real = objects::repeatable(unit, conversions::coerce(unit, real, &part_type), &mut stmts);
    let [first, second] =
        split(unit, conversions::coerce(unit, complex, &ty), &part_type, &mut stmts);
    let combined = |part: Value| {
        let (left, right) =
            if is_complex_first { (part, real.clone()) } else { (real.clone(), part) };
        arithmetic::compute(unit, op, &part_type, left, right).expr
    };
    let imaginary = match op {
        BinaryOp::Multiply | BinaryOp::Divide => combined(second),
        BinaryOp::Subtract if !is_complex_first => {
            constants::folded(unit, unary_expr(UnaryOp::Negate, second.expr))
        }
        _ => second.expr,
    };
    let expr = Expr::intrinsic(Intrinsic::MakeComplex, [combined(first), imaginary], ty.lowered());
    Value { expr: expr.after(stmts), ty }
}

/// The two parts, each to be evaluated once.
fn split(unit: &mut Unit, whole: Value, ty: &Type, out: &mut Block) -> [Value; 2] {
    if let ExprKind::Intrinsic(Intrinsic::MakeComplex, parts) = &whole.expr.kind {
        return [0, 1].map(|index| Value { expr: parts[index].clone(), ty: ty.clone() });
    }
    let whole = objects::repeatable(unit, whole, out).expr;
    [false, true].map(|is_imaginary| part(whole.clone(), is_imaginary, ty))
}

//! Operations on GNU vectors.

use hir::{Block, Expr, ExprKind, Intrinsic};
use source::Span;

use super::arithmetic::{self, Operation};
use super::{conversions, objects};
use crate::ast::BinaryOp;
use crate::operand::{Lvalue, Value};
use crate::types::{Integer, Kind, Type};
use crate::unit::Unit;
use crate::{Result, constants};

fn shape(ty: &Type) -> Option<(Type, u32)> {
    match ty.kind() {
        Kind::Vector(element, lanes) => Some((element.clone(), *lanes)),
        _ => None,
    }
}

pub fn from_lanes(lanes: Vec<Expr>, element: Type) -> Value {
    let ty = Type::from(Kind::Vector(element, lanes.len() as u32));
    Value { expr: Expr::intrinsic(Intrinsic::MakeVector, lanes, ty.lowered()), ty }
}

pub fn binary(
    unit: &mut Unit,
    op: BinaryOp,
    left: Value,
    right: Value,
    span: Span,
) -> Result<Value> {
    let ty = if left.ty.is_vector() { left.ty.clone() } else { right.ty.clone() };
    let operands = shape(&ty).and_then(|shape| {
        Some((shape, as_vector(unit, &left, &ty)?, as_vector(unit, &right, &ty)?))
    });
    let Some(((element, lanes), first, second)) = operands else {
        return Err(arithmetic::wrong_operands(unit, op, &left.ty, &right.ty, span));
    };
    match Operation::from(op) {
        Operation::Arithmetic(op) => Ok(Value { expr: first.binary(op, second), ty }),
        Operation::Integer(op) | Operation::Shift(op) if element.is_integer() => {
            Ok(Value { expr: first.binary(op, second), ty })
        }
        Operation::Compare(comparison) => {
            let ty = Type::from(Kind::Vector(
                Integer::with_bits(unit.size_of(&element) * 8, true).into(),
                lanes,
            ));
            Ok(Value {
                expr: Expr::new(
                    ExprKind::Compare(comparison, Box::new([first, second])),
                    ty.lowered(),
                ),
                ty,
            })
        }
        _ => Err(arithmetic::wrong_operands(unit, op, &left.ty, &right.ty, span)),
    }
}

/// A scalar in every lane, or a vector that differs from `ty` in its sign at most.
fn as_vector(unit: &Unit, value: &Value, ty: &Type) -> Option<Expr> {
    let (element, lanes) = shape(ty)?;
    let Some((own, own_lanes)) = shape(&value.ty) else {
        let fits = value.ty.is_integer() || value.ty.is_real() && !element.is_integer();
        return fits.then(|| {
            conversions::coerce(unit, value.clone(), &element).expr.convert(ty.lowered())
        });
    };
    let is_alike = own_lanes == lanes
        && own.as_float() == element.as_float()
        && unit.size_of(&own) == unit.size_of(&element);
    is_alike.then(|| value.expr.clone().bitcast(ty.lowered()))
}

/// Evaluates a vector into a temporary.
pub fn stored(
    unit: &mut Unit,
    value: Value,
    span: Span,
    out: &mut Block,
) -> Result<(Lvalue, Type, u32)> {
    let (element, lanes) = shape(&value.ty)
        .ok_or_else(|| unit.type_error(span, "expected a vector, found {}", &[&value.ty]))?;
    let variable = unit.module.define(out, value.expr);
    Ok((objects::of_variable(unit, variable, value.ty), element, lanes))
}

pub fn load_lane(unit: &Unit, vector: &Lvalue, index: Expr) -> Expr {
    objects::element(unit, vector.clone(), index).place.load()
}

pub fn convert(
    unit: &mut Unit,
    value: Value,
    ty: Type,
    span: Span,
    out: &mut Block,
) -> Result<Value> {
    let (source, _, lanes) = stored(unit, value, span, out)?;
    let Some((element, _)) = shape(&ty).filter(|(_, count)| *count == lanes) else {
        return Err(unit.type_error(span, "{} cannot be converted to {}", &[&source.ty, &ty]));
    };
    let each = (0..lanes)
        .map(|lane| load_lane(unit, &source, Expr::i64(lane.into())).convert(element.lowered()));
    Ok(from_lanes(each.collect(), element))
}

pub fn picked(unit: &Unit, vectors: &[Lvalue], lanes: u32, position: Expr) -> Expr {
    let position = position.convert(hir::Type::I64);
    let masked = |mask: u32| {
        constants::folded(unit, position.clone().binary(hir::BinaryOp::And, Expr::i64(mask.into())))
    };
    let first = load_lane(unit, &vectors[0], masked(lanes - 1));
    match vectors.get(1) {
        Some(second) => {
            masked(lanes).is_zero().select(first, load_lane(unit, second, masked(lanes - 1)))
        }
        None => first,
    }
}

//! Conversions: by assignment, by a cast, to a truth value, and between the arms of `?:`.

use hir::Expr;
use source::Span;

use super::members;
use crate::operand::Value;
use crate::types::{Integer, Qualifiers, Type};
use crate::unit::Unit;
use crate::{Result, constants};

/// Whether a pointer to one converts to a pointer to the other with no cast.
pub fn are_interchangeable(left: &Type, right: &Type) -> bool {
    left.is_void() || right.is_void() || left.is_compatible_unqualified(right)
}

/// A `Bool` that says whether a scalar is not zero.
pub fn truth(unit: &mut Unit, value: Value, span: Span) -> Result<Expr> {
    if !value.ty.is_scalar() {
        return Err(unit.type_error(span, "{} is neither true nor false", &[&value.ty]));
    }
    Ok(coerce(unit, value, &Integer::Bool.into()).expr)
}

/// Converts between scalars with no check, and folds a constant.
pub fn coerce(unit: &Unit, value: Value, ty: &Type) -> Value {
    let Value { expr, ty } = value.convert(ty);
    Value { expr: constants::folded(unit, expr), ty }
}

/// Converts as assignment does.
pub fn convert(unit: &mut Unit, value: Value, ty: &Type, span: Span) -> Result<Value> {
    let from = &value.ty;
    let doubt = match (from.pointee(), ty.pointee()) {
        _ if from.is_arithmetic() && ty.is_arithmetic() => None,
        (Some(source), Some(target)) if !are_interchangeable(source, target) => {
            let unsigned = |ty: &Type| ty.as_integer().map(Integer::to_unsigned);
            let differs_in_sign =
                unsigned(source).is_some() && unsigned(source) == unsigned(target);
            (!differs_in_sign).then_some((
                "incompatible-pointer-types",
                "{} is converted to {}, which points at another type",
            ))
        }
        (Some(source), Some(target)) => {
            let lost = (source.qualifiers - target.qualifiers)
                .intersects(Qualifiers::CONST | Qualifiers::VOLATILE);
            lost.then_some((
                "discarded-qualifiers",
                "{} loses a qualifier as it is converted to {}",
            ))
        }
        (None, Some(_)) if value.is_null() => None,
        (Some(_), None) if ty.as_integer() == Some(Integer::Bool) => None,
        (Some(_), None) | (None, Some(_)) if from.is_integer() || ty.is_integer() => {
            Some(("int-conversion", "{} is converted to {} without a cast"))
        }
        _ if from.is_vector() && ty.is_vector() => return cast(unit, value, ty, span),
        _ if from.as_record().is_some() && from.is_compatible_unqualified(ty) => {
            return Ok(value);
        }
        _ => return Err(unit.type_error(span, "{} cannot be converted to {}", &[from, ty])),
    };
    if let Some((name, message)) = doubt {
        unit.warn_of(name, span, unit.with_types(message, &[from, ty]));
    }
    Ok(coerce(unit, value, ty))
}

pub fn cast(unit: &mut Unit, value: Value, ty: &Type, span: Span) -> Result<Value> {
    let from = &value.ty;
    let is_address = |ty: &Type| ty.is_pointer() || ty.is_integer();
    if from.is_arithmetic() && ty.is_arithmetic() || is_address(from) && is_address(ty) {
        return Ok(coerce(unit, value, ty));
    }
    let is_bits = |ty: &Type| {
        ty.is_vector() || ty.as_integer().is_some_and(|integer| integer != Integer::Bool)
    };
    if is_bits(from) && is_bits(ty) && unit.size_of(from) == unit.size_of(ty) {
        return Ok(Value { expr: value.expr.bitcast(ty.lowered()), ty: ty.unqualified() });
    }
    if let Some(record) = ty.as_record().filter(|_| unit.is_complete(ty)) {
        if from.is_compatible_unqualified(ty) {
            return Ok(value);
        }
        let position = unit.records[record]
            .members
            .iter()
            .position(|member| member.ty.is_compatible_unqualified(from));
        if let Some(position) = position.filter(|_| unit.is_union(ty)) {
            return Ok(members::union_of(unit, record, position, value));
        }
    }
    Err(unit.type_error(span, "{} cannot be cast to {}", &[from, ty]))
}

pub fn arms_type(unit: &mut Unit, then: &Value, otherwise: &Value, span: Span) -> Result<Type> {
    let (left, right) = (&then.ty, &otherwise.ty);
    let mismatch = "the arms of `?:` have the types {} and {}";
    let mut doubt = |ty: Type| {
        unit.warning(span, unit.with_types(mismatch, &[left, right]));
        ty
    };
    Ok(match (left.pointee(), right.pointee()) {
        _ if left.is_arithmetic() && right.is_arithmetic() => left.common(right),
        _ if left.is_void() || right.is_void() => Type::void(),
        (Some(_), _) if otherwise.is_null() => left.clone(),
        (_, Some(_)) if then.is_null() => right.clone(),
        (Some(first), Some(second)) if are_interchangeable(first, second) => {
            let target = if first.is_void() || second.is_void() {
                Type::void()
            } else {
                first.composite(second)
            };
            target.qualified(first.qualifiers | second.qualifiers).pointer()
        }
        (Some(_), Some(_)) => doubt(Type::void().pointer()),
        (Some(_), None) if right.is_integer() => doubt(left.clone()),
        (None, Some(_)) if left.is_integer() => doubt(right.clone()),
        _ if left.is_compatible_unqualified(right) => left.clone(),
        _ => return Err(unit.type_error(span, mismatch, &[left, right])),
    })
}

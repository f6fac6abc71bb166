//! Intrinsic operators and conversions.

use hir::{BinaryOp, Comparison, Expr, Stmt, rt};

use super::context::{Lowering, Value};
use super::object::negated;
use super::{array, text};
use crate::tree::{Operator, Type};
use hir::rt::Precision;
use hir::rt::math::Family;

/// A greater constant power is computed by a loop.
const MOST_EXPANDED_POWER: i128 = 1 << 16;

/// Calls the family's function for the type of its last real or complex argument.
pub fn math(cx: &mut Lowering, family: &Family, arguments: impl Into<Vec<Expr>>) -> Expr {
    let arguments = arguments.into();
    let function = arguments.iter().rev().find_map(|argument| match argument.ty {
        hir::Type::Float(format) => Some(family.real(format.precision())),
        hir::Type::Complex(format) => family.complex(format.precision()),
        _ => None,
    });
    cx.module.call_prototype(function.unwrap_or(family.real(Precision::Double)), arguments)
}

/// Converts among numbers, or among logicals. Any other value stays as it is.
pub fn convert(cx: &mut Lowering, value: Value, ty: Type) -> Value {
    if value.ty != ty && ty.is_text() && value.ty.is_text() {
        return Value { lowers: value.lowers.clone(), ..text::recoded(cx, value, ty) };
    }
    if value.ty == ty || !ty.is_plain() {
        return value;
    }
    // What is allocated for a converted array takes its bounds.
    let lowers = value.lowers.clone();
    Value {
        lowers,
        ..array::elemental(cx, vec![value], ty, None, move |_, mut each| {
            converted(each.remove(0), ty)
        })
    }
}

fn converted(value: Value, ty: Type) -> Value {
    Value::of(
        ty,
        if ty.is_logical() && value.ty != ty { value.into_truth() } else { value.into_scalar() },
    )
}

/// `-`, or for a logical `.not.`.
pub fn opposite(cx: &mut Lowering, operand: Value) -> Value {
    let ty = operand.ty;
    array::elemental(cx, vec![operand], ty, None, move |_, mut each| {
        Value::of(
            ty,
            if ty.is_logical() {
                !each.remove(0).into_truth()
            } else {
                negated(each.remove(0).into_scalar())
            },
        )
    })
}

/// The result has the type `result`.
pub fn binary(
    cx: &mut Lowering,
    operator: Operator,
    left: Value,
    right: Value,
    result: Type,
) -> Value {
    let (ty, length) = (
        left.ty.common(right.ty),
        (operator == Operator::Join).then(|| left.text_length() + right.text_length()),
    );
    array::elemental(cx, vec![left, right], result, length, move |cx, mut each| {
        let (right, left) = (each.remove(1), each.remove(0));
        match operator {
            Operator::Arithmetic(op) => Value::of(
                ty,
                left.into_scalar()
                    .convert(ty.scalar())
                    .binary(op, right.into_scalar().convert(ty.scalar())),
            ),
            Operator::Power => power(cx, converted(left, ty), &right),
            Operator::Compare(comparison) => {
                Value::of(result, compare(cx, comparison, left, right))
            }
            Operator::And => Value::of(ty, left.into_truth().and(right.into_truth())),
            Operator::Or => Value::of(ty, left.into_truth().or(right.into_truth())),
            Operator::Join => text::join(cx, &left, &right),
        }
    })
}

/// A `Bool`, for two scalars.
pub fn compare(cx: &mut Lowering, comparison: Comparison, left: Value, right: Value) -> Expr {
    let ty = left.ty.common(right.ty);
    if ty.is_text() {
        return text::compare_text(cx, &left, &right).compare(comparison, Expr::i32(0));
    }
    let [left, right] = [left, right].map(|it| {
        if ty.is_logical() {
            it.into_truth().convert(hir::Type::I32)
        } else {
            it.into_scalar().convert(ty.scalar())
        }
    });
    left.compare(comparison, right)
}

fn arithmetic(op: BinaryOp, left: &Value, right: &Value) -> Value {
    Value::of(left.ty, left.scalar().binary(op, right.scalar()))
}

fn power(cx: &mut Lowering, base: Value, exponent: &Value) -> Value {
    let ty = base.ty;
    if exponent.ty.is_integer() {
        return whole_power(cx, base, exponent);
    }
    let call =
        math(cx, rt::math::pow, [base.into_scalar(), exponent.scalar().convert(ty.scalar())]);
    Value::of(ty, cx.keep(call))
}

/// By repeated squaring.
fn whole_power(cx: &mut Lowering, base: Value, exponent: &Value) -> Value {
    let ty = base.ty;
    let one = Value::of(ty, Expr::i32(1));
    let mut square = array::pin(cx, base);
    // Only 1 and -1 have a whole inverse.
    let if_unit = |base: Expr, power: Expr| {
        let is_unit = base.clone().equals(base.like(1)).or(base.clone().equals(base.like(-1)));
        is_unit.select(power, base.like(0))
    };
    if let Some(count @ ..0) = exponent.as_int().filter(|_| ty.is_integer()) {
        let power = if count % 2 == 0 { &one } else { &square }.scalar();
        return Value::of(ty, if_unit(square.scalar(), power));
    }
    if let Some(count) = exponent.as_int().filter(|count| count.abs() <= MOST_EXPANDED_POWER) {
        let (mut rest, mut product) = (count.abs(), None::<Value>);
        while rest > 0 {
            if rest % 2 == 1 {
                product = Some(product.map_or(square.clone(), |product| {
                    arithmetic(BinaryOp::Multiply, &product, &square)
                }));
            }
            rest /= 2;
            if rest > 0 {
                square = array::pin(cx, arithmetic(BinaryOp::Multiply, &square, &square));
            }
        }
        let product = product.unwrap_or(one.clone());
        return if count < 0 { arithmetic(BinaryOp::Divide, &one, &product) } else { product };
    }
    // Integers wrap here, as the last square is not used and may overflow.
    let working = if let hir::Type::Int { bits, .. } = ty.scalar() {
        hir::Type::Int { bits, signed: false }
    } else {
        ty.scalar()
    };
    let (count, base) = (cx.keep(exponent.index()), square.scalar());
    let [product, square] =
        [one.scalar(), base.clone()].map(|start| cx.define(start.convert(working.clone())));
    let rest = cx.define(count.clone());
    let times_square =
        |place: &hir::Place| place.clone().assign(place.clone().load() * square.clone().load());
    let body = vec![
        Stmt::when(!(rest.clone().load() % 2).is_zero(), vec![times_square(&product)]),
        times_square(&square),
        rest.clone().assign(rest.clone().load() / 2),
    ];
    cx.emit(Stmt::repeat(!rest.load().is_zero(), body, Vec::new()));
    let product = product.load().convert(ty.scalar());
    let inverse = match ty.is_integer() {
        true => if_unit(base, product.clone()),
        false => one.scalar() / product.clone(),
    };
    Value::of(ty, count.less_than(Expr::i64(0)).select(inverse, product))
}

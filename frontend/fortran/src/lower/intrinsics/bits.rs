//! Integers as strings of bits. The work is done in the unsigned type of the same size.

use hir::{BinaryOp, Comparison, Expr, Intrinsic};

use super::common;
use super::common::{Call, is_negative};
use crate::lower::assign;
use crate::lower::context::{Lowering, Value};
use crate::tree::Type;

fn width(value: &Expr) -> Expr {
    Expr::i64(if let hir::Type::Int { bits, .. } = value.ty { bits.into() } else { 0 })
}

fn unsigned(value: Expr) -> Expr {
    match value.ty {
        hir::Type::Int { bits, .. } => value.convert(hir::Type::Int { bits, signed: false }),
        _ => value,
    }
}

/// A shift by an `I64` count, which may be the whole width.
fn shift(value: Expr, op: BinaryOp, count: Expr) -> Expr {
    let (fits, zero) = (unsigned(count.clone()).less_than(unsigned(width(&value))), value.like(0));
    fits.select(value.clone().binary(op, count.convert(value.ty)), zero)
}

fn left(value: Expr, count: Expr) -> Expr {
    shift(value, BinaryOp::ShiftLeft, count)
}

fn right(value: Expr, count: Expr) -> Expr {
    shift(value, BinaryOp::ShiftRight, count)
}

/// The lowest `count` bits of a value like `model`.
fn low_bits(model: &Expr, count: Expr) -> Expr {
    !left(model.like(-1), count)
}

fn and(a: Expr, b: Expr) -> Expr {
    a.binary(BinaryOp::And, b)
}

fn or(a: Expr, b: Expr) -> Expr {
    a.binary(BinaryOp::Or, b)
}

fn blend(chosen: Expr, others: Expr, mask: Expr) -> Expr {
    or(and(chosen, mask.clone()), and(others, !mask))
}

/// The first `count` arguments in their common type, unsigned.
fn operands(cx: &mut Lowering, call: &Call, count: usize) -> (Type, Vec<Expr>) {
    let (ty, values) = common::widened(cx, call, call.given().take(count));
    (ty, values.into_iter().map(unsigned).collect())
}

/// The first argument, unsigned, and the `I64` that follows it.
fn value_and_count(cx: &mut Lowering, call: &Call) -> (Type, Expr, Expr) {
    let (ty, mut values) = operands(cx, call, 1);
    (ty, values.remove(0), cx.keep(call[1].index()))
}

pub fn combined(cx: &mut Lowering, call: &Call) -> Value {
    let op = match call.name {
        "iand" | "and" => BinaryOp::And,
        "ior" | "or" => BinaryOp::Or,
        _ => BinaryOp::Xor,
    };
    let (ty, values) = operands(cx, call, 2);
    Value::of(ty, values[0].clone().binary(op, values[1].clone()))
}

pub fn compared(_cx: &mut Lowering, call: &Call) -> Value {
    let comparison = match call.name {
        "bge" => Comparison::GreaterEqual,
        "bgt" => Comparison::Greater,
        "ble" => Comparison::LessEqual,
        _ => Comparison::Less,
    };
    let [a, b] = [0, 1]
        .map(|at| unsigned(call[at].scalar()).convert(hir::Type::Int { bits: 128, signed: false }));
    Value::of(call.ty, a.compare(comparison, b))
}

pub fn of_one(_cx: &mut Lowering, call: &Call) -> Value {
    let value = call[0].scalar();
    let named = |name, operands: &[Expr]| {
        Expr::intrinsic(Intrinsic::Named(name), operands, value.ty.clone())
    };
    let count = match call.name {
        "not" => return Value::of(call[0].ty, !value),
        "popcnt" => named("ctpop", std::slice::from_ref(&value)),
        "poppar" => and(named("ctpop", std::slice::from_ref(&value)), value.like(1)),
        "leadz" => named("ctlz", &[value.clone(), Expr::bool(false)]),
        _ => named("cttz", &[value.clone(), Expr::bool(false)]),
    };
    Value::of(call.ty, count)
}

pub fn single(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, value, position) = value_and_count(cx, call);
    let bit = left(value.like(1), position);
    match call.name {
        "btest" => Value::of(call.ty, !and(value, bit).is_zero()),
        "ibset" => Value::of(ty, or(value, bit)),
        _ => Value::of(ty, and(value, !bit)),
    }
}

pub fn field(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, value, position) = value_and_count(cx, call);
    let mask = low_bits(&value, call[2].index());
    Value::of(ty, and(right(value, position), mask))
}

pub fn shifted(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, value, count) = value_and_count(cx, call);
    let result = match call.name {
        "shiftl" => left(value, count),
        "shiftr" => right(value, count),
        "shifta" => right(value.clone().convert(ty.scalar()), count.min(width(&value) - 1)),
        _ => is_negative(count.clone())
            .select(right(value.clone(), Expr::i64(0) - count.clone()), left(value, count)),
    };
    Value::of(ty, result)
}

pub fn rotated(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, value, count) = value_and_count(cx, call);
    let size = call
        .get(2)
        .map_or(width(&value), |size| size.is_present().select(size.index(), width(&value)));
    let size = cx.keep(size);
    let count = cx.keep(is_negative(count.clone()).select(count.clone() + size.clone(), count));
    let mask = cx.keep(low_bits(&value, size.clone()));
    let part = and(value.clone(), mask.clone());
    Value::of(
        ty,
        blend(or(left(part.clone(), count.clone()), right(part, size - count)), value, mask),
    )
}

pub fn double_shifted(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, values) = operands(cx, call, 2);
    let (count, width) = (call[2].index(), width(&values[0]));
    let count = cx.keep(if call.name == "dshiftl" { count } else { width.clone() - count });
    Value::of(
        ty,
        or(left(values[0].clone(), count.clone()), right(values[1].clone(), width - count)),
    )
}

pub fn mask(_cx: &mut Lowering, call: &Call) -> Value {
    let ty = call.ty;
    let (ones, count) = (unsigned(Expr::int(-1, ty.scalar())), call[0].index());
    Value::of(ty, !if call.name == "maskl" { right(ones, count) } else { left(ones, count) })
}

pub fn merged(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, values) = operands(cx, call, 3);
    Value::of(ty, blend(values[0].clone(), values[1].clone(), values[2].clone()))
}

pub fn moved(cx: &mut Lowering, call: &Call) {
    let (ty, from, start) = value_and_count(cx, call);
    let (length, target) = (call[2].index(), call[4].index());
    let mask = left(low_bits(&from, length), target.clone());
    let result = blend(left(right(from, start), target), unsigned(call[3].scalar()), mask);
    assign::assign(cx, &call[3], Value::of(ty, result))
}

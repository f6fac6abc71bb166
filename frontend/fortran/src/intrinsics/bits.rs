//! Integers as strings of bits. The work is done in the unsigned type of the same size.

use hir::{BinaryOp, Comparison, Expr, Intrinsic};

use super::{Call, is_negative, is_present};
use crate::Result;
use crate::lower::{Lowering, Type, Value};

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
fn operands(this: &mut Lowering, call: &Call, count: usize) -> Result<(Type, Vec<Expr>)> {
    let (ty, values) = this.widened(call, call.given().take(count))?;
    Ok((ty, values.into_iter().map(unsigned).collect()))
}

/// The first argument, unsigned, and the `I64` that follows it.
fn value_and_count(this: &mut Lowering, call: &Call) -> Result<(Type, Expr, Expr)> {
    let (ty, mut values) = operands(this, call, 1)?;
    Ok((ty, values.remove(0), this.keep(this.index(&call[1]))))
}

pub fn combined(this: &mut Lowering, call: &Call) -> Result<Value> {
    let op = match call.name {
        "iand" | "and" => BinaryOp::And,
        "ior" | "or" => BinaryOp::Or,
        _ => BinaryOp::Xor,
    };
    let (ty, values) = operands(this, call, 2)?;
    Ok(Value::of(ty, values[0].clone().binary(op, values[1].clone())))
}

pub fn compared(this: &mut Lowering, call: &Call) -> Result<Value> {
    let comparison = match call.name {
        "bge" => Comparison::GreaterEqual,
        "bgt" => Comparison::Greater,
        "ble" => Comparison::LessEqual,
        _ => Comparison::Less,
    };
    let [a, b] = [0, 1].map(|at| {
        unsigned(this.scalar(&call[at])).convert(hir::Type::Int { bits: 128, signed: false })
    });
    this.logical_result(a.compare(comparison, b))
}

pub fn of_one(this: &mut Lowering, call: &Call) -> Result<Value> {
    let value = this.scalar(&call[0]);
    let named = |name, operands: &[Expr]| {
        Expr::intrinsic(Intrinsic::Named(name), operands, value.ty.clone())
    };
    let count = match call.name {
        "not" => return Ok(Value::of(call[0].ty, !value)),
        "popcnt" => named("ctpop", std::slice::from_ref(&value)),
        "poppar" => and(named("ctpop", std::slice::from_ref(&value)), value.like(1)),
        "leadz" => named("ctlz", &[value.clone(), Expr::bool(false)]),
        _ => named("cttz", &[value.clone(), Expr::bool(false)]),
    };
    Ok(Value::of(this.default_integer(), count))
}

pub fn single(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, value, position) = value_and_count(this, call)?;
    let bit = left(value.like(1), position);
    match call.name {
        "btest" => this.logical_result(!and(value, bit).is_zero()),
        "ibset" => Ok(Value::of(ty, or(value, bit))),
        _ => Ok(Value::of(ty, and(value, !bit))),
    }
}

pub fn field(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, value, position) = value_and_count(this, call)?;
    let mask = low_bits(&value, this.index(&call[2]));
    Ok(Value::of(ty, and(right(value, position), mask)))
}

pub fn shifted(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, value, count) = value_and_count(this, call)?;
    let result = match call.name {
        "shiftl" => left(value, count),
        "shiftr" => right(value, count),
        "shifta" => right(value.clone().convert(ty.scalar()), count.min(width(&value) - 1)),
        _ => is_negative(count.clone())
            .select(right(value.clone(), Expr::i64(0) - count.clone()), left(value, count)),
    };
    Ok(Value::of(ty, result))
}

pub fn rotated(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, value, count) = value_and_count(this, call)?;
    let size = call
        .get(2)
        .map_or(width(&value), |size| is_present(size).select(this.index(size), width(&value)));
    let size = this.keep(size);
    let count = this.keep(is_negative(count.clone()).select(count.clone() + size.clone(), count));
    let mask = this.keep(low_bits(&value, size.clone()));
    let part = and(value.clone(), mask.clone());
    Ok(Value::of(
        ty,
        blend(or(left(part.clone(), count.clone()), right(part, size - count)), value, mask),
    ))
}

pub fn double_shifted(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, values) = operands(this, call, 2)?;
    let (count, width) = (this.index(&call[2]), width(&values[0]));
    let count = this.keep(if call.name == "dshiftl" { count } else { width.clone() - count });
    Ok(Value::of(
        ty,
        or(left(values[0].clone(), count.clone()), right(values[1].clone(), width - count)),
    ))
}

pub fn mask(this: &mut Lowering, call: &Call) -> Result<Value> {
    let ty = this.kind_argument(this.default_integer(), call, 1)?;
    let (ones, count) = (unsigned(Expr::int(-1, ty.scalar())), this.index(&call[0]));
    Ok(Value::of(ty, !if call.name == "maskl" { right(ones, count) } else { left(ones, count) }))
}

pub fn merged(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, values) = operands(this, call, 3)?;
    Ok(Value::of(ty, blend(values[0].clone(), values[1].clone(), values[2].clone())))
}

pub fn moved(this: &mut Lowering, call: &Call) -> Result<()> {
    this.require_same_type(call, &call[0], &call[3])?;
    let (ty, from, start) = value_and_count(this, call)?;
    let (length, target) = (this.index(&call[2]), this.index(&call[4]));
    let mask = left(low_bits(&from, length), target.clone());
    let result = blend(left(right(from, start), target), unsigned(this.scalar(&call[3])), mask);
    this.assign(&call[3], Value::of(ty, result), call.span)
}

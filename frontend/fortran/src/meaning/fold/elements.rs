//! Takes constant arrays apart, and puts them together.

use std::iter::zip;

use crate::tree::{Attributes, Constant, Expr, ExprKind, Intrinsic, Program, Shape, Type};

/// A longer array is computed when the program runs, so it cannot be a named constant.
pub const MOST_ELEMENTS: usize = 1 << 20;

pub enum Failure {
    /// Only a run can tell.
    Unknown,
    Invalid(String),
}

pub type Folded<T> = std::result::Result<T, Failure>;

pub fn known<T>(value: Option<T>) -> Folded<T> {
    value.ok_or(Failure::Unknown)
}

pub fn demand(holds: bool, fault: &str) -> Folded<()> {
    if holds { Ok(()) } else { Err(Failure::Invalid(fault.into())) }
}

pub fn truth(holds: bool) -> Constant {
    Constant::Int(holds.into())
}

pub fn operand(call: &Intrinsic, position: usize) -> Folded<&Constant> {
    known(call.get(position).and_then(Expr::as_constant))
}

pub fn integer(call: &Intrinsic, position: usize) -> Folded<i128> {
    known(operand(call, position)?.as_int())
}

pub fn count(array: &Expr) -> Folded<usize> {
    known(array.size().map(|it| it as usize).filter(|&it| it <= MOST_ELEMENTS))
}

pub fn extents(array: &Expr) -> Vec<usize> {
    array.shape.iter().map(|it| it.unwrap_or(0) as usize).collect()
}

/// What all bytes zero mean in a type, but for text, which is blank.
pub fn zero(ty: Type, length: Option<i64>) -> Constant {
    match ty {
        _ if ty.is_text() => Constant::of_codes(ty, vec![' '.into(); length.unwrap_or(0) as usize]),
        _ if ty.is_plain() => hir::constant::Constant::zero(&ty.scalar())
            .and_then(Constant::of_number)
            .unwrap_or(Constant::Zero),
        _ => Constant::Zero,
    }
}

/// The value at a position in storage order. A scalar has its own at each.
pub fn value_at(array: &Expr, position: usize) -> Constant {
    match array.as_constant() {
        Some(Constant::List(list)) if array.rank() > 0 => list[position].clone(),
        Some(Constant::Zero) | None => zero(array.ty, array.length),
        Some(scalar) => scalar.clone(),
    }
}

pub fn element(array: &Expr, position: usize) -> Expr {
    Expr::constant(array.ty, value_at(array, position), array.span)
}

pub fn values(array: &Expr) -> Folded<Vec<Constant>> {
    known(array.as_constant())?;
    Ok((0..count(array)?).map(|position| value_at(array, position)).collect())
}

pub fn integers(array: &Expr) -> Option<Vec<i128>> {
    values(array).ok()?.iter().map(Constant::as_int).collect()
}

/// A constant of the type of `model`, which is a scalar if the shape is empty.
pub fn array_like(model: &Expr, shape: Shape, mut values: Vec<Constant>) -> Folded<Expr> {
    let length = values
        .first()
        .and_then(Constant::as_text)
        .map(|it| it.len() as i64 / model.ty.width())
        .or(model.length);
    known(length.or((!model.ty.is_text()).then_some(0)))?;
    let constant =
        if shape.is_empty() { known(values.pop())? } else { Constant::List(values.into()) };
    Ok(Expr { shape, length, ..Expr::constant(model.ty, constant, model.span) })
}

pub fn shape_of(extents: &[usize]) -> Shape {
    extents.iter().map(|&it| Some(it as i64)).collect()
}

/// The indices, from 0, of the element at a position.
pub fn indices_at(position: usize, extents: &[usize]) -> Vec<usize> {
    extents
        .iter()
        .scan(position, |rest, &extent| {
            Some(std::mem::replace(rest, *rest / extent.max(1)) % extent.max(1))
        })
        .collect()
}

pub fn position_of(indices: &[usize], extents: &[usize]) -> usize {
    zip(indices, extents).rev().fold(0, |outer, (index, extent)| outer * extent + index)
}

/// The lower bounds of an array, where they are constants. They are 1 unless it is a whole one.
pub fn lower_bounds(program: &Program, array: &Expr) -> Shape {
    if let ExprKind::Rebased(_, lowers) = &*array.kind {
        return lowers.iter().copied().map(Some).collect();
    }
    match program.entity(array).and_then(|it| program[it].as_object()) {
        Some(object) if let Some(selector) = &object.selector => {
            lower_bounds(program, &Expr { shape: array.shape.clone(), ..selector.clone() })
        }
        Some(object) if object.rank() == array.rank() || program.is_assumed_rank(array) => {
            object.lowers()[..array.rank()].to_vec()
        }
        None if program.has(array, Attributes::POINTER) => vec![None; array.rank()],
        _ => vec![Some(1); array.rank()],
    }
}

//! Stores into objects, and updates them in place. Each function appends its effect to `out`.

use constructs::is_pure;
use hir::{AtomicOp, Block, Ordering};
use source::Span;

use super::arithmetic::wrapping;
use super::{conversions, objects, operators};
use crate::Result;
use crate::ast::BinaryOp;
use crate::operand::{Lvalue, Operand, Value};
use crate::unit::Unit;

/// The value that an update yields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Yield {
    Nothing,
    Old,
    New,
}

pub fn store(
    unit: &mut Unit,
    object: Lvalue,
    mut value: Value,
    wants_value: bool,
    out: &mut Block,
) -> Value {
    let mut result = Value::void(Vec::new());
    if wants_value {
        value = objects::keep(unit, value, out);
        result = as_stored(unit, value.clone(), &object);
    }
    out.push(if object.ty.is_atomic() {
        hir::Expr::atomic(object.place, AtomicOp::Store(value.expr), Ordering::Sequential).eval()
    } else {
        object.place.assign(value.expr)
    });
    result
}

/// What reading `object` would yield, once `value` is stored in it.
pub fn as_stored(unit: &Unit, mut value: Value, object: &Lvalue) -> Value {
    let Some(field) = unit.module.bit_field(&object.place) else { return value };
    if let hir::Type::Int { bits, .. } = value.expr.ty {
        let spare = value.expr.like((bits - field.width).into());
        let raised = wrapping(hir::BinaryOp::ShiftLeft, value.expr, spare.clone());
        value.expr = raised.binary(hir::BinaryOp::ShiftRight, spare);
    }
    value.promote_bit_field(field)
}

pub fn update(
    unit: &mut Unit,
    object: Lvalue,
    op: BinaryOp,
    mut operand: Value,
    wanted: Yield,
    span: Span,
    out: &mut Block,
) -> Result<Value> {
    let ty = object.ty.unqualified();
    // The read and the write are one step, which a call in the operand cannot come between.
    // And C++ has the operand evaluated before any effect of finding the object.
    if object.ty.is_atomic() || !is_pure(&operand.expr) || !is_pure(&object.place.clone().address())
    {
        operand = objects::keep(unit, operand, out);
    }
    let apply = |unit: &mut Unit, old: Value| {
        let new = operators::binary(unit, op, old, operand.clone(), span)?;
        conversions::convert(unit, new, &ty, span)
    };
    if object.ty.is_atomic() {
        let old = unit.module.temporary(ty.lowered());
        let new = apply(unit, Value { expr: unit.module.load(old), ty: ty.clone() })?.expr;
        let expr =
            hir::Expr::atomic(object.place, AtomicOp::Update { old, new }, Ordering::Sequential);
        let old = objects::keep(unit, Value { expr, ty: ty.clone() }, out);
        return if wanted == Yield::New { apply(unit, old) } else { Ok(old) };
    }
    let object = Lvalue { place: objects::pin(unit, object.place, out), ty: object.ty };
    let old = objects::read(unit, Operand::Object(object.clone()), span)?;
    let kept = (wanted == Yield::Old).then(|| objects::keep(unit, old.clone(), out));
    let new = apply(unit, kept.clone().unwrap_or(old))?;
    let stored = store(unit, object, new, wanted == Yield::New, out);
    Ok(kept.unwrap_or(stored))
}

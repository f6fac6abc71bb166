//! The procedures of `iso_c_binding`. A `c_ptr` or `c_funptr` is a record of one address.

use hir::Expr;

use super::common;
use super::common::Call;
use crate::lower::context::{Lowering, Value};
use crate::lower::object::Sure;
use crate::lower::{array, layout};
use crate::tree::Type;

fn held(cx: &mut Lowering, pointer: &Value) -> hir::Place {
    array::address(cx, pointer).deref_as(hir::Type::byte_pointer())
}

/// `c_loc`, `c_funloc` and `loc`.
pub fn address(cx: &mut Lowering, call: &Call) -> Value {
    let is_procedure = matches!(call[0].ty, Type::Procedure(_));

    let address = if is_procedure { call[0].scalar() } else { array::address(cx, &call[0]) };
    if call.name == "loc" {
        return Value::of(call.ty, address);
    }
    let ty = call.ty;
    let result = array::temporary(cx, ty, None, Vec::new());
    let slot = held(cx, &result);
    common::set(cx, &slot, address);
    result
}

pub fn associated(cx: &mut Lowering, call: &Call) -> Value {
    let first = held(cx, &call[0]).load();
    let mut holds = !first.clone().is_zero();
    if let Some(second) = call.get(1) {
        holds = holds.and((!second.is_present()).or(first.equals(held(cx, second).load())));
    }
    let holds = cx.keep(holds);
    Value::of(call.ty, holds)
}

pub fn point(cx: &mut Lowering, call: &Call) {
    let pointer = &call[1];
    let holder = pointer.holder().sure();
    let rank = Expr::i64(pointer.rank() as i64);
    let sized = |vector: &Value| Value {
        shape: vec![vector.shape[0].as_int().map_or(rank.clone(), |_| vector.shape[0].clone())],
        ..vector.clone()
    };
    let shape = call.get(2).map(|shape| common::extents(cx, &sized(shape))).unwrap_or_default();
    let lowers = call.get(3).map(|lower| common::integers(cx, &sized(lower))).unwrap_or_default();

    let address = held(cx, &call[0]).load();
    let target = layout::packed_at(cx, address, pointer.ty, pointer.length.clone(), shape);
    array::describe(cx, holder, &Value { lowers, ..target })
}

pub fn point_at_procedure(cx: &mut Lowering, call: &Call) {
    let pointer = call[1].as_object().sure();
    let address = held(cx, &call[0]).load();
    common::set(cx, &pointer.first, address);
}

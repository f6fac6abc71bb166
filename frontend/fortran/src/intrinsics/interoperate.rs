//! The procedures of `iso_c_binding`. A `c_ptr` or `c_funptr` is a record of one address.

use hir::Expr;

use super::{Call, is_present};
use crate::Result;
use crate::ast::Attributes;
use crate::lower::{Lowering, Type, Value};

fn held(this: &mut Lowering, pointer: &Value) -> Result<hir::Place> {
    Ok(this.address(pointer)?.deref_as(hir::Type::byte_pointer()))
}

/// `c_loc`, `c_funloc` and `loc`.
pub fn address(this: &mut Lowering, call: &Call) -> Result<Value> {
    let is_procedure = matches!(call[0].ty, Type::Procedure(_));
    this.require(is_procedure || call.name != "c_funloc", call, "a procedure")?;
    this.require(is_procedure || call[0].is_variable(), call, "a variable")?;
    let address = if is_procedure { this.scalar(&call[0]) } else { this.address(&call[0])? };
    let name = match call.name {
        "c_loc" => "c_ptr",
        "c_funloc" => "c_funptr",
        _ => return Ok(Value::of(Type::Integer(8), address)),
    };
    let ty = this.standard_type("iso_c_binding", name, call.span)?;
    let result = this.temporary(ty, None, Vec::new());
    let slot = held(this, &result)?;
    this.set(&slot, address);
    Ok(result)
}

pub fn associated(this: &mut Lowering, call: &Call) -> Result<Value> {
    let first = held(this, &call[0])?.load();
    let mut holds = !first.clone().is_zero();
    if let Some(second) = call.get(1) {
        holds = holds.and((!is_present(second)).or(first.equals(held(this, second)?.load())));
    }
    let holds = this.keep(holds);
    this.logical_result(holds)
}

pub fn point(this: &mut Lowering, call: &Call) -> Result<()> {
    let pointer = &call[1];
    let Some(holder) = pointer.holder().filter(|_| pointer.has(Attributes::POINTER)) else {
        return Err(this.error(call.span, "`c_f_pointer` needs a pointer"));
    };
    let rank = Expr::i64(pointer.rank() as i64);
    let sized = |vector: &Value| Value {
        shape: vec![vector.shape[0].as_int().map_or(rank.clone(), |_| vector.shape[0].clone())],
        ..vector.clone()
    };
    let shape =
        call.get(2).map(|shape| this.extents(call, &sized(shape))).transpose()?.unwrap_or_default();
    let lowers = call
        .get(3)
        .map(|lower| this.lower_bounds(call, &sized(lower)))
        .transpose()?
        .unwrap_or_default();
    this.require(
        shape.len() == pointer.rank(),
        call,
        "a `shape` with one extent for each dimension",
    )?;
    let address = held(this, &call[0])?.load();
    let target = this.packed_at(address, pointer.ty, pointer.length.clone(), shape);
    this.describe(holder, &Value { lowers, ..target })
}

pub fn point_at_procedure(this: &mut Lowering, call: &Call) -> Result<()> {
    let Some(pointer) = call[1].as_object().filter(|_| matches!(call[1].ty, Type::Procedure(_)))
    else {
        return Err(this.error(call.span, "`c_f_procpointer` needs a procedure pointer"));
    };
    let address = held(this, &call[0])?.load();
    this.set(&pointer.first, address);
    Ok(())
}

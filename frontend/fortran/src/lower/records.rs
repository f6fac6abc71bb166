//! The components of records.

use hir::Expr;

use super::context::{Body, Lowering, Value};
use super::{array, layout};
use crate::lower::object::Sure;
use crate::tree::{Attributes, Name};

/// A field of a scalar.
pub fn field(cx: &mut Lowering, whole: &Value, position: u32) -> Value {
    let layout = layout::fixed_layout(
        cx,
        cx.program()[whole.ty.derived().sure()].fields[position as usize].0,
    );
    let (whole, ty) = (array::in_memory(cx, whole.clone()), layout::lowered(cx, whole.ty, None));
    let outer = whole.as_object().sure();
    let record = if outer.first.ty == ty {
        outer.first.clone()
    } else {
        outer.first.clone().address().deref_as(ty)
    };
    let inherited = outer.part(outer.first.clone());
    layout::object(cx, cx.module.field(record, position), &layout).with(|object| {
        object.is_variable =
            inherited.is_variable || layout.attributes.contains(Attributes::POINTER);
        object.attributes |= inherited.attributes;
    })
}

pub fn along(cx: &mut Lowering, whole: &Value, path: &[u32]) -> Value {
    path.iter().fold(whole.clone(), |whole, &position| field(cx, &whole, position))
}

/// The components of a scalar, in order.
pub fn components(cx: &mut Lowering, value: &Value) -> Vec<(Name, Value)> {
    let flat = value.ty.derived().map_or(Vec::new(), |it| cx.program().flattened(it));
    flat.into_iter()
        .map(|(path, symbol)| (cx.program()[symbol].name.name.clone(), along(cx, value, &path)))
        .collect()
}

/// The array of one part of each element. `select` finds that part of a scalar.
pub fn across(
    cx: &mut Lowering,
    whole: Value,
    select: impl Fn(&mut Lowering, Value) -> Value + 'static,
) -> Value {
    if whole.rank() == 0 {
        return select(cx, whole);
    }
    let is_scattered = matches!(whole.body, Body::Elements(_));
    let whole = if is_scattered { whole } else { array::in_memory(cx, whole) };
    let origin = vec![Expr::i64(0); whole.rank()];
    let Some(strides) = whole.as_object().map(|it| it.strides.clone()) else {
        let model = layout::packed_at(cx, Expr::null(), whole.ty, whole.length.clone(), Vec::new());
        let Value { ty, length, .. } = select(cx, model);
        return array::elemental(cx, vec![whole], ty, length, move |cx, mut each| {
            select(cx, each.remove(0))
        });
    };
    let first = array::element(cx, &whole, &origin);
    Value {
        shape: whole.shape,
        ..select(cx, first).with(|object| (object.strides, object.is_contiguous) = (strides, false))
    }
}

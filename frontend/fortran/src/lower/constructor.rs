//! The temporaries that constructors fill. That of an array grows where implied loops hide its size.

use hir::{Expr, Place};

use super::context::{Lowering, Value};
use super::object::has_data;
use super::{array, assign, layout, lifecycle, memory, records, text};
use crate::tree::{Attributes, Type};

/// The elements so far.
pub struct Buffer {
    ty: Type,
    length: Option<Expr>,
    data: Place,
    count: Place,
    /// `None` if there is room for all.
    capacity: Option<Place>,
}

pub fn sized_array(cx: &mut Lowering, values: Vec<Value>, ty: Type, length: Option<Expr>) -> Value {
    let total = values.iter().fold(Expr::i64(0), |total, value| total + value.size());
    let result = array::temporary(cx, ty, length, vec![total]);
    let data = array::address(cx, &result);
    let buffer = Buffer {
        ty,
        length: result.length.clone(),
        data: cx.define(data),
        count: cx.define(Expr::i64(0)),
        capacity: None,
    };
    values.into_iter().for_each(|value| append(cx, value, &buffer));
    cx.defer(|cx| array::release_components(cx, &result));
    result
}

/// An empty buffer, and the array that it will have become.
pub fn growing_array(cx: &mut Lowering, ty: Type, length: Option<Expr>) -> (Buffer, Value) {
    let (data, count, capacity) =
        (cx.define(Expr::null()), cx.define(Expr::i64(0)), Some(cx.define(Expr::i64(0))));
    let result =
        layout::packed_at(cx, data.clone().load(), ty, length.clone(), vec![count.clone().load()]);
    cx.defer(|cx| {
        array::release_components(cx, &result);
        memory::free(cx, data.clone().load());
    });
    (Buffer { ty, length, data, count, capacity }, result)
}

pub fn append(cx: &mut Lowering, value: Value, buffer: &Buffer) {
    let Buffer { ty, length, .. } = buffer;
    let value = &text::fitted(cx, value, length.clone());
    let bytes = length.clone().unwrap_or_else(|| cx.module.size(&layout::lowered(cx, *ty, None)));
    let (data, count) = (buffer.data.clone().load(), buffer.count.clone().load());
    let needed = cx.keep(count.clone() + value.size());
    if let Some(capacity) = &buffer.capacity {
        cx.when(capacity.clone().load().less_than(needed.clone()), |cx| {
            cx.emit(capacity.clone().assign(needed.clone() * 2 + 14));
            let larger = memory::allocate_bytes(cx, capacity.clone().load() * bytes.clone());
            memory::move_bytes(cx, larger.clone(), data.clone(), count.clone() * bytes.clone());
            memory::free(cx, data.clone());
            cx.emit(buffer.data.clone().assign(larger));
        });
    }
    let target = layout::packed_at(
        cx,
        data.offset_bytes(count * bytes),
        *ty,
        length.clone(),
        value.shape.clone(),
    );
    array::construct(cx, &target, value);
    cx.emit(buffer.count.clone().assign(needed));
}

/// A record with these components, and its defaults in the others.
pub fn structure(cx: &mut Lowering, ty: Type, given: Vec<(&[u32], Value)>) -> Value {
    let result = array::temporary(cx, ty, None, Vec::new()).with(|it| it.is_variable = true);
    lifecycle::initialize(cx, &result);
    cx.defer(|cx| array::release_components(cx, &result));
    for (path, value) in given {
        let component = records::along(cx, &result, path);
        match value.holder() {
            _ if component.has(Attributes::POINTER) => assign::point(cx, &component, value),
            _ if value.ty == Type::Null => {}
            Some(holder) if component.has(Attributes::ALLOCATABLE) => {
                cx.when(has_data(holder), |cx| assign::assign(cx, &component, value.clone()))
            }
            _ if component.holder().is_none() && value.ty.derived().is_some() => {
                array::common_shape(cx, &[component.clone(), value.clone()]);
                array::construct(cx, &component, &value);
            }
            _ => assign::assign(cx, &component, value),
        }
    }
    result.with(|it| (it.is_variable, it.is_expiring) = (false, true))
}

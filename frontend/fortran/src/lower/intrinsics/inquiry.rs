//! Questions about objects: their bounds, their sizes, their status and their types.

use hir::{DescriptorWord, Expr};

use super::common;
use super::common::{Call, nth};
use crate::lower::context::{Lowering, Value};
use crate::lower::object::{Sure, has_data, word};
use crate::lower::{array, checks, layout, lifecycle, tables};
use crate::tree::{Attributes, Constant, Type};

const IOSTAT_END: i64 = -1;

const IOSTAT_EOR: i64 = -2;

/// `size`, `lbound` and `ubound`.
pub fn bounds(cx: &mut Lowering, call: &Call) -> Value {
    let (array, ty) = (&call[0], call.ty);
    checks::has_target(cx, array, &format!("the argument of `{}`", call.name));
    let answer = |at: usize| {
        let is_empty = array.shape[at].clone().is_zero();
        match call.name {
            "size" => array.shape[at].clone(),
            "lbound" if array.lower(at).as_int() == Some(1) => Expr::i64(1),
            "lbound" => is_empty.select(Expr::i64(1), array.lower(at)),
            _ => is_empty.select(Expr::i64(0), array.upper(at)),
        }
    };
    let answers: Vec<_> = (0..array.rank()).map(answer).collect();

    let scalar = match call.get(1) {
        Some(dim) if call.name == "size" && dim.has(Attributes::OPTIONAL) => {
            let extent = nth(&answers, &(dim.index() - 1)).unwrap_or(array.size());
            dim.is_present().select(extent, array.size())
        }
        Some(dim) => nth(&answers, &common::dimension_of(cx, array, dim)).unwrap_or(array.size()),
        None if call.name == "size" => array.size(),
        None => return for_each_dimension(cx, call, answers),
    };
    Value::of(ty, cx.keep(scalar))
}

pub fn shape(cx: &mut Lowering, call: &Call) -> Value {
    for_each_dimension(cx, call, call[0].shape.clone())
}

fn for_each_dimension(cx: &mut Lowering, call: &Call, answers: Vec<Expr>) -> Value {
    Value { shape: vec![cx.keep(call[0].true_rank())], ..common::vector_of(cx, call.ty, answers) }
}

pub fn rank(_: &mut Lowering, call: &Call) -> Value {
    Value::of(call.ty, call[0].true_rank())
}

pub fn bytes(cx: &mut Lowering, call: &Call) -> Value {
    let mut each = layout::element_bytes(cx, &call[0]);
    // Without data, a polymorphic object has its declared type.
    if let (Type::Derived(_), Some(_), Some(holder)) =
        (call[0].ty, call[0].dynamic(), call[0].holder())
    {
        each =
            has_data(holder).select(each, cx.module.size(&layout::lowered(cx, call[0].ty, None)));
    }
    match call.name {
        "storage_size" => Value::of(call.ty, each * 8),
        _ => Value::of(Type::Integer(8), each * call[0].size()),
    }
}

/// What a pointer points at, or where a target is; null for neither.
fn referent(cx: &mut Lowering, value: &Value) -> Expr {
    match value.ty {
        Type::Procedure(_) | Type::Null => value.scalar().convert(hir::Type::byte_pointer()),
        _ => array::address(cx, value),
    }
}

pub fn associated(cx: &mut Lowering, call: &Call) -> Value {
    let pointer = &call[0];

    let address = referent(cx, pointer);
    let mut holds = !address.clone().is_zero();
    if let Some(target) = call.get(1) {
        let mut is_same = address.equals(referent(cx, target));
        if pointer.ty.is_text() {
            is_same = is_same
                .and(pointer.text_length().equals(target.text_length()))
                .and(!pointer.text_length().is_zero());
        }
        let strides =
            |value: &Value| value.as_object().map_or(Vec::new(), |object| object.strides.clone());
        let extents = std::iter::zip(&pointer.shape, &target.shape);
        for ((extent, other), (stride, step)) in
            extents.zip(std::iter::zip(strides(pointer), strides(target)))
        {
            let steps_alike = stride.equals(step).or(extent.clone().equals(Expr::i64(1)));
            is_same = is_same
                .and(extent.clone().equals(other.clone()))
                .and(!extent.clone().is_zero())
                .and(steps_alike);
        }
        holds = holds.and((!target.is_present()).or(is_same));
    }
    let holds = cx.keep(holds);
    Value::of(call.ty, holds)
}

pub fn is_contiguous(cx: &mut Lowering, call: &Call) -> Value {
    Value::of(call.ty, layout::is_packed(cx, &call[0]))
}

/// `same_type_as` and `extends_type_of`.
pub fn related(cx: &mut Lowering, call: &Call) -> Value {
    let (own, other) = (tables::table_of(cx, &call[0]), tables::table_of(cx, &call[1]));
    let lacks_type = |value: &Value| match (value.ty, value.holder()) {
        (Type::Unlimited, Some(holder)) => !has_data(holder),
        _ => Expr::bool(false),
    };
    let holds = match call.name {
        "same_type_as" => (!lacks_type(&call[0]).or(lacks_type(&call[1])))
            .and(tables::is_same_table(cx, own, other)),
        _ => {
            let extends = cx.contained(|cx| tables::extends(cx, own, other));
            lacks_type(&call[1]).or((!lacks_type(&call[0])).and(extends))
        }
    };
    Value::of(call.ty, holds)
}

pub fn is_end(_cx: &mut Lowering, call: &Call) -> Value {
    let code = if call.name == "is_iostat_end" { IOSTAT_END } else { IOSTAT_EOR };
    Value::of(call.ty, call[0].index().equals(Expr::i64(code)))
}

pub fn present(_: &mut Lowering, call: &Call) -> Value {
    Value::of(call.ty, call[0].is_present())
}

pub fn allocated(cx: &mut Lowering, call: &Call) -> Value {
    Value::of(call.ty, cx.keep(has_data(call.given().next().and_then(Value::holder).sure())))
}

/// It has the rank of its mold, for an argument of assumed rank.
pub fn null(_: &mut Lowering, call: &Call) -> Value {
    let shape = vec![Expr::i64(0); call.get(0).map_or(0, Value::rank)];
    Value { shape, ..Value::constant(Type::Null, Constant::Zero) }
}

pub fn move_allocation(cx: &mut Lowering, call: &Call) {
    let (from, to) = (&call[0], &call[1]);
    let (source, target) = (from.holder().sure(), to.holder().sure());
    // Either may be a component of what the other holds.
    let (moved, target) =
        (cx.declare(target.ty.clone()), cx.keep(target.clone().address()).deref());
    match to.dynamic() {
        Some(_) => array::describe_with_type(cx, &moved, from),
        None => array::describe(cx, &moved, from),
    }
    cx.emit(word(source, DescriptorWord::Data).assign(Expr::null()));
    lifecycle::deallocate(cx, to);
    cx.emit(target.assign(moved.load()));
    common::report(cx, call.get(2), Expr::i32(0))
}

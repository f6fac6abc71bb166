//! The beginning and the end of objects. What differs between derived types is in their helpers.

use hir::{DescriptorWord, Expr};

use super::context::{Helper, Lowering, Value};
use super::object::{has_data, word};
use super::tables::Slot;
use super::{array, functions, layout, memory, mirrors, tables};
use crate::tree::Attributes;

/// A polymorphic array of a greater rank is finalised element by element.
pub const MOST_FINAL_RANK: usize = 7;

/// Readies new storage. An allocatable or a pointer is left with no data.
pub fn initialize(cx: &mut Lowering, value: &Value) {
    match value.as_object().filter(|_| value.has(Attributes::HOLDER)) {
        Some(object) => {
            let place = object.whole.clone().unwrap_or_else(|| object.first.clone());
            cx.emit(place.clone().assign(Expr::zero(place.ty)));
        }
        None => array::apply(cx, Helper::Initialize, value),
    }
}

/// Ends a variable.
pub fn destroy(cx: &mut Lowering, value: &Value) {
    match value.holder() {
        _ if value.has(Attributes::POINTER) => {}
        Some(_) => deallocate(cx, value),
        None => destroy_data(cx, value),
    }
}

/// Frees the data of an allocatable or a pointer, if it has any.
pub fn deallocate(cx: &mut Lowering, value: &Value) {
    let Some(holder) = value.holder() else { return };
    cx.when(has_data(holder), |cx| {
        mirrors::deallocating_mirror(cx, holder);
        destroy_data(cx, value);
        let data = word(holder, DescriptorWord::Data);
        memory::free(cx, data.clone().load());
        cx.emit(data.assign(Expr::null()));
    })
}

/// Gives an allocatable whose descriptor was copied its own copy of the data.
pub fn duplicate_data(cx: &mut Lowering, value: &Value, holder: &hir::Place) {
    cx.when(has_data(holder), |cx| {
        let bytes = cx.keep(value.size() * layout::element_bytes(cx, value));
        let (copy, data) =
            (memory::allocate_bytes(cx, bytes.clone()), word(holder, DescriptorWord::Data));
        memory::move_bytes(cx, copy.clone(), data.clone().load(), bytes);
        cx.emit(data.assign(copy));
        array::apply(cx, Helper::Duplicate, value)
    })
}

pub fn destroy_data(cx: &mut Lowering, value: &Value) {
    let rank = value.true_rank();
    let has_rank = Expr::i64(0)
        .less_than(rank.clone())
        .and(rank.clone().less_than(Expr::i64(MOST_FINAL_RANK as i64 + 1)));
    let function = match value.dynamic() {
        _ if has_rank.as_int() == Some(0) => None,
        Some(dynamic) => {
            let function = tables::slot(cx, &dynamic.table, Slot::DestroyArray);
            Some(cx.keep(function))
        }
        None => functions::helper(cx, value.ty, Helper::DestroyArray)
            .map(|it| cx.module.function_pointer(it)),
    };
    let Some(function) = function else { return array::apply(cx, Helper::Destroy, value) };
    let is_finalized =
        if value.dynamic().is_some() { !function.clone().is_zero() } else { Expr::bool(true) };
    let is_finalized = has_rank.and(is_finalized);
    cx.when(!is_finalized.clone(), |cx| array::apply(cx, Helper::Destroy, value));
    cx.when(is_finalized, |cx| {
        let rank = cx.define(rank);
        let arguments = vec![array::descriptor(cx, value).address(), rank.address()];
        let call = functions::call_expr(cx, function, arguments, hir::Type::Void);
        cx.emit(call.eval());
    })
}

//! Intrinsic assignment of records that own memory.
//!
//! The standard frees each allocatable component and allocates it again. One that has the right
//! shape already keeps its storage here, which no valid program can tell. A kernel needs that: it
//! can neither free mapped memory nor hand the host new memory.

use std::rc::Rc;

use hir::{DescriptorWord, Expr, Stmt, rt};

use super::context::{Helper, Lowering, Value};
use super::object::{has_data, word};
use super::{array, call, lifecycle, records, tables};
use crate::tree;
use crate::tree::{Attributes, DerivedId, Program, Type};

/// Assigns a scalar whose type needs destruction, and has no component with its own assignment.
pub fn assign_owner(cx: &mut Lowering, id: DerivedId, target: &Value, source: &Value) {
    let is_finalized = cx.program()[id].is_finalized;
    if !is_finalized && !may_own_itself(cx.program(), id) {
        return overwrite(cx, target, source);
    }
    // The source may be a part of what the target owns, or of what its final procedure changes.
    let copy = array::temporary(cx, target.ty, None, Vec::new());
    array::construct(cx, &copy, source);
    if !cx.front.options.may_offload() || has_finalized_part(cx, id) {
        lifecycle::destroy(cx, target);
        return array::store_bytes(cx, target, &copy);
    }
    call::finalize(cx, id, target);
    overwrite(cx, target, &copy);
    array::release_components(cx, &copy)
}

/// Gives each element the value of its counterpart, and finalises none of them.
fn overwrite(cx: &mut Lowering, target: &Value, source: &Value) {
    match cx.program().owns_memory(target.ty) {
        true => array::apply_to_pairs(cx, Helper::Overwrite, target, source),
        false => array::copy_bytes(cx, target, source),
    }
}

/// Overwrites a polymorphic object with one of its own dynamic type, if this is a device and the
/// type owns memory. Returns a `Bool`: whether it has.
pub fn overwrite_dynamic(cx: &mut Lowering, target: &Value, source: &Value) -> Expr {
    let Some(dynamic) = target.dynamic().filter(|_| cx.front.options.may_offload()) else {
        return Expr::bool(false);
    };
    let function = cx.module.call_runtime(rt::__ferry_table_assignment, [dynamic.table.clone()]);
    let function = cx.keep(function);
    cx.when(!function.clone().is_zero(), |cx| {
        array::call_for_pairs(cx, function.clone(), target, source)
    });
    !function.is_zero()
}

pub fn overwrite_fields(cx: &mut Lowering, id: DerivedId, target: &Value, source: &Value) {
    let is_itself = array::address(cx, target).equals(array::address(cx, source));
    cx.when(!is_itself, |cx| {
        for position in (0..cx.program()[id].fields.len() as u32).rev() {
            let (to, from) =
                (records::field(cx, target, position), records::field(cx, source, position));
            match (to.holder(), from.holder()) {
                (Some(own), Some(other)) if to.has(Attributes::POINTER) => {
                    cx.emit(own.clone().assign(other.clone().load()))
                }
                (Some(own), Some(other)) => overwrite_allocatable(cx, [&to, &from], [own, other]),
                _ => overwrite(cx, &to, &from),
            }
        }
    })
}

fn overwrite_allocatable(
    cx: &mut Lowering,
    [to, from]: [&Value; 2],
    [own, other]: [&hir::Place; 2],
) {
    let dimensions = 0..to.rank() as u8;
    let sizes =
        dimensions.clone().map(DescriptorWord::Extent).chain([DescriptorWord::ElementBytes]);
    let is_equal = |size| word(own, size).load().equals(word(other, size).load());
    let mut is_alike = sizes.map(is_equal).fold(has_data(own).and(has_data(other)), Expr::and);
    if let Some((a, b)) = to.dynamic().zip(from.dynamic()) {
        is_alike = is_alike.and(tables::is_same_table(cx, a.table.clone(), b.table.clone()));
    }
    let refilled = cx.block(|cx| {
        for lower in dimensions.map(DescriptorWord::Lower) {
            // Other teams may be reading the bounds, to make their private copies.
            let (own, other) = (word(own, lower), word(other, lower).load());
            cx.emit(Stmt::when(!own.clone().load().equals(other.clone()), vec![own.assign(other)]));
        }
        let is_finalized = matches!(to.ty, Type::Derived(id) if cx.program()[id].is_finalized);
        if !is_finalized && to.dynamic().is_none() {
            return overwrite(cx, to, from);
        }
        let is_done = overwrite_dynamic(cx, to, from);
        cx.when(!is_done, |cx| {
            lifecycle::destroy_data(cx, to);
            array::construct(cx, to, from);
        })
    });
    let replaced = cx.block(|cx| {
        lifecycle::deallocate(cx, to);
        cx.emit(own.clone().assign(other.clone().load()));
        lifecycle::duplicate_data(cx, to, own)
    });
    cx.emit(Stmt::branch(is_alike, refilled, replaced));
}

/// Whether an allocatable component, at any depth, may hold an object of the type itself.
fn may_own_itself(program: &Program, id: DerivedId) -> bool {
    program.any_component(Type::Derived(id), |it| {
        !it.has(Attributes::POINTER)
            && it.as_object().is_some_and(|it| it.is_polymorphic || it.ty == Type::Derived(id))
    })
}

/// Whether freeing a copy of this type would call a final procedure.
fn has_finalized_part(cx: &Lowering, id: DerivedId) -> bool {
    // A dynamic type may have one. In a compute construct, the component must stay in place.
    let is_finalized = |it: &Rc<tree::Object>| {
        it.ty.derived().is_some_and(|it| cx.program()[it].is_finalized)
            || it.is_polymorphic && !cx.is_offloaded()
    };
    cx.program().any_component(Type::Derived(id), |it| {
        !it.has(Attributes::POINTER) && it.as_object().is_some_and(is_finalized)
    })
}

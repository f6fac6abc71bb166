//! Intrinsic assignment, and pointer assignment, of values.

use hir::{DescriptorWord, Expr, Place};

use super::context::{Helper, Lowering, Value};
use super::object::{Object, has_data, table_word, word};
use super::{
    array, call, checks, layout, lifecycle, memory, mirrors, operators, overwrite, records, tables,
    text,
};
use crate::effects::Order;
use crate::lower::object::Sure;
use crate::tree::{Attributes, Type};

/// Converts, pads and reallocates as an assignment statement does. The two sides do not overlap.
pub fn assign(cx: &mut Lowering, target: &Value, source: Value) {
    assign_in_order(cx, target, source, Order::Any)
}

pub fn assign_in_order(cx: &mut Lowering, target: &Value, source: Value, mut order: Order) {
    let is_allocatable = target.has(Attributes::ALLOCATABLE);
    if is_allocatable && target.dynamic().is_some() {
        return assign_polymorphic(cx, target, &source);
    }
    if is_allocatable && source.rank() < target.rank() {
        checks::has_shape(cx, target);
    }
    let mut source = operators::convert(cx, source, target.ty);
    if target.rank() > 0 {
        source = array::pin(cx, source);
        if order == Order::Neither || order != Order::Any && cx.directives.around.shares_arrays {
            (source, order) =
                (Value { lowers: source.lowers.clone(), ..array::copied(cx, &source) }, Order::Any);
        }
    }
    if is_allocatable
        && (source.rank() == target.rank() && mirrors::may_reallocate(cx, target)
            || target.has_deferred_length())
    {
        return assign_allocatable(cx, target, source);
    }
    let shape = if target.rank() == 0 {
        return assign_one(cx, target, source);
    } else {
        array::common_shape(cx, &[target.clone(), source.clone()]).unwrap_or_default()
    };
    assign_elements(cx, target, &source, &shape, order)
}

fn assign_one(cx: &mut Lowering, target: &Value, source: Value) {
    match target.as_object().filter(|_| target.ty.is_plain()) {
        Some(object) => cx.emit(object.first.clone().assign(source.into_scalar())),
        None => assign_scalar(cx, target, &source),
    }
}

/// Assigns a component, by its type's own procedure if it has one.
fn assign_component(cx: &mut Lowering, target: &Value, source: Value) {
    let own = target.ty.derived().and_then(|id| cx.program().own_assignment(id, target.rank()));
    match own {
        Some(callee) => {
            if let Some((holder, other)) = target.holder().zip(source.holder()) {
                allocate_like(cx, target, [holder, other]);
            }
            call::call_chosen(cx, &callee, vec![target.clone(), source])
        }
        None => assign(cx, target, source),
    }
}

/// Gives an allocatable that has no data the type and the shape of another, and default values.
fn allocate_like(cx: &mut Lowering, target: &Value, [own, other]: [&Place; 2]) {
    cx.emit(own.clone().assign(other.clone().load()));
    let memory = memory::allocate_bytes(cx, target.size() * layout::element_bytes(cx, target));
    cx.emit(word(own, DescriptorWord::Data).assign(memory));
    array::apply(cx, Helper::Initialize, target);
}

/// Whether an array that is assigned has a final procedure for its own rank, or inherits one.
fn is_finalized_whole(cx: &Lowering, target: &Value) -> bool {
    let program = cx.program();
    let Some(id) =
        target.ty.derived().filter(|&it| target.rank() > 0 && !program[it].has_assigning_component)
    else {
        return false;
    };
    !cx.is_offloaded()
        && program
            .ancestors(id)
            .any(|it| program.final_procedure(it, target.rank()) != program.final_procedure(it, 0))
}

fn assign_elements(
    cx: &mut Lowering,
    target: &Value,
    source: &Value,
    shape: &[Expr],
    order: Order,
) {
    let shape = Vec::from_iter(shape.iter().map(|extent| cx.keep(extent.clone())));
    if is_finalized_whole(cx, target) {
        let source = array::copied(cx, source);
        lifecycle::destroy_data(cx, target);
        return array::construct(cx, target, &source);
    }
    cx.each(&shape, |cx, counters| {
        let indices =
            Vec::from_iter(std::iter::zip(counters, &shape).map(|(counter, extent)| match order {
                Order::Descending => extent.clone() - 1 - counter.clone(),
                _ => counter.clone(),
            }));
        let (from, to) =
            (array::element(cx, source, &indices), array::element(cx, target, &indices));
        assign_scalar(cx, &to, &from)
    });

    if order == Order::Any && !shape.is_empty() {
        if (target.ty.is_numeric() || target.ty.is_logical()) && !target.has(Attributes::VOLATILE) {
            cx.mark_independent();
        }
        mirrors::note_array_assigned(cx, target);
    }
}

/// Stores a scalar that has the target's type.
pub fn assign_scalar(cx: &mut Lowering, target: &Value, source: &Value) {
    let Type::Derived(derived) = target.ty else {
        return if target.ty.is_text() {
            text::store_text(cx, target, source)
        } else {
            array::store_bytes(cx, target, source)
        };
    };
    if cx.program()[derived].has_assigning_component {
        return assign_components(cx, target, source);
    }
    let target = target
        .clone()
        .with(|object| *object = Object { dynamic: None, ..object.part(object.first.clone()) });
    if !cx.program().needs_destruction(target.ty) {
        return array::store_bytes(cx, &target, source);
    }
    overwrite::assign_owner(cx, derived, &target, source)
}

fn assign_components(cx: &mut Lowering, target: &Value, source: &Value) {
    let source = array::copied(cx, source);
    for ((_, to), (_, from)) in
        std::iter::zip(records::components(cx, target), records::components(cx, &source))
    {
        match from.holder() {
            _ if to.has(Attributes::POINTER) => point(cx, &to, from),
            Some(holder) => {
                lifecycle::deallocate(cx, &to);
                cx.when(has_data(holder), |cx| assign_component(cx, &to, from.clone()));
            }
            None => assign_component(cx, &to, from),
        }
    }
}

/// Gives an allocatable the shape and length of `source`, unless it has them, and then its value.
fn assign_allocatable(cx: &mut Lowering, target: &Value, mut source: Value) {
    let holder = target.holder().sure();

    source.shape = source.shape.iter().map(|extent| cx.keep(extent.clone())).collect();
    let mut differs = !has_data(holder);
    for (own, wanted) in std::iter::zip(&target.shape, &source.shape) {
        differs = differs.or(!own.clone().equals(wanted.clone()));
    }
    let shaped = if source.rank() == target.rank() { &source } else { target };
    let mut model = Value { length: target.length.clone(), ..shaped.clone() };
    if target.has_deferred_length() {
        source = array::copied(cx, &source);
        differs = differs.or(!target.text_length().equals(source.text_length()));
        model.length = source.length.clone();
    }
    // New storage holds no value to finalise, so it is copied into and not assigned to.
    let constructs =
        matches!(target.ty, Type::Derived(id) if !cx.program()[id].has_assigning_component);
    let differs = cx.keep(differs);
    cx.when(differs.clone(), |cx| {
        lifecycle::deallocate(cx, target);
        let bytes = model
            .length
            .clone()
            .unwrap_or_else(|| cx.module.size(&layout::lowered(cx, target.ty, None)));
        let memory = memory::allocate_bytes(cx, model.size() * bytes.clone());
        array::adopt(cx, holder, memory, &model, bytes);
        mirrors::allocated_mirror(cx, holder);
        match constructs {
            true => array::construct(cx, target, &source),
            false => array::apply(cx, Helper::Initialize, target),
        }
    });
    let remains = if constructs { !differs } else { Expr::bool(true) };
    cx.when(remains, |cx| assign_elements(cx, target, &source, &model.shape, Order::Any))
}

fn assign_polymorphic(cx: &mut Lowering, target: &Value, source: &Value) {
    let holder = target.holder().sure();
    let model = if source.rank() == target.rank() { source } else { target };
    let (fresh, bytes, table) = (
        cx.declare(holder.ty.clone()),
        cx.keep(layout::element_bytes(cx, source)),
        tables::table_of(cx, source),
    );
    let memory = memory::allocate_bytes(cx, model.size() * bytes.clone());
    array::adopt(cx, &fresh, memory.clone(), model, bytes.clone());
    cx.emit(table_word(&fresh).assign(table));
    let copy = layout::as_type_of(cx, source, memory.clone(), model.shape.clone());
    array::construct(cx, &copy, source);
    // A variable that has the type and the shape already keeps its storage and its bounds.
    let own = target.dynamic().sure();
    let mut stays = has_data(holder)
        .and(tables::is_same_table(cx, own.table.clone(), table_word(&fresh).load()))
        .and(own.bytes.clone().equals(bytes.clone()));
    for (own, wanted) in std::iter::zip(&target.shape, &model.shape) {
        stays = stays.and(own.clone().equals(wanted.clone()));
    }
    let refill = cx.block(|cx| {
        let (data, size) = (array::address(cx, target), target.size() * bytes);
        let is_done = overwrite::overwrite_dynamic(cx, target, &copy);
        cx.when(is_done.clone(), |cx| lifecycle::destroy_data(cx, &copy));
        cx.when(!is_done, |cx| {
            lifecycle::destroy_data(cx, target);
            memory::move_bytes(cx, data, memory.clone(), size);
        });
        memory::free(cx, memory);
    });
    let mut replace = cx.block(|cx| lifecycle::deallocate(cx, target));
    replace.push(holder.clone().assign(fresh.load()));
    replace.extend(cx.gather(|cx| mirrors::allocated_mirror(cx, holder)).1);
    cx.emit(hir::Stmt::branch(stays, refill, replace));
}

pub fn point(cx: &mut Lowering, pointer: &Value, target: Value) {
    let Some(holder) = pointer.holder() else {
        return cx.emit(pointer.as_object().sure().first.clone().assign(target.scalar()));
    };
    if target.ty == Type::Null {
        return lifecycle::initialize(cx, pointer);
    }
    if !pointer.has_deferred_length() && pointer.ty.is_text() {
        checks::same_length(cx, &target, pointer.text_length(), "the pointer and its target");
    }
    // A pointer inside the old target may be the source, so the holder is set in one step.
    let fresh = cx.declare(holder.ty.clone());
    if pointer.dynamic().is_some() {
        array::describe_with_type(cx, &fresh, &target)
    } else {
        array::describe(cx, &fresh, &target)
    }
    cx.emit(holder.clone().assign(fresh.load()));
}

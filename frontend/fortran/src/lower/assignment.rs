//! The statements that assign: they find a safe order, and call the procedure if one defines them.

use hir::Expr;

use super::context::{Lowering, Value};
use super::object::packed_strides;
use super::{array, assign, call, expr, layout, lifecycle, memory};
use crate::effects::Order;
use crate::tree::{Assignment, Attributes, Derived};
use crate::{effects, tree};

pub fn assignment(cx: &mut Lowering, statement: &Assignment) {
    let Assignment { target: left, source: right, defined } = statement;
    let (target, mut source) = (expr::evaluate(cx, left), expr::evaluate(cx, right));
    if defined.is_some() {
        // The right side is a value, which the procedure cannot change by setting the left.
        if source.dynamic().is_none() && left.root().is_some_and(|it| right.mentions(it))
            || source.dynamic().is_none()
                && effects::is_read_within(cx.program(), left, right, true)
        {
            source = array::copied(cx, &source);
        }
        return store(cx, statement, &target, source);
    }
    let may_keep = target.rank() > 0 && target.dynamic().is_none() && !target.has_deferred_length();
    let target = target.with(|it| {
        if may_keep && cx.front.options.keeps_shapes {
            it.attributes -= Attributes::ALLOCATABLE;
        }
    });
    if can_move(cx, &target, &source) {
        let start = array::address(cx, &target);
        let start = cx.keep(start);
        let target = layout::packed_at(cx, start, target.ty, None, Vec::new());
        lifecycle::destroy(cx, &target);
        array::store_bytes(cx, &target, &source);
        return lifecycle::initialize(cx, &source);
    }
    let is_temporary = source.as_object().is_some_and(|it| !it.is_variable && !it.is_view);
    let order = if is_temporary || left.rank() == 0 {
        Order::Any
    } else {
        effects::safe_order(cx.program(), left, right)
    };
    assign::assign_in_order(cx, &target, source, order)
}

/// Carries out a statement for values that do not overlap, which may be elements of its sides.
pub fn store(cx: &mut Lowering, statement: &Assignment, target: &Value, source: Value) {
    match &statement.defined {
        Some(callee) => call::call_chosen(cx, callee, vec![target.clone(), source]),
        None => assign::assign(cx, target, source),
    }
}

/// A record that a function or a constructor has just made hands over what it owns, and needs no deep copy.
fn can_move(cx: &Lowering, target: &Value, source: &Value) -> bool {
    let is_plain = |it: &Derived| it.owns_memory && !it.is_finalized && !it.has_assigning_component;
    source.as_object().is_some_and(|it| it.is_expiring) && target.ty.derived().is_some_and(|it| is_plain(&cx.program()[it])) && source.ty == target.ty && target.rank() == 0 && target.holder().is_none() && target.dynamic().is_none()
// What the target owns may be mapped.
&& !cx.front.options.may_offload()
}

pub fn pointer_assignment(
    cx: &mut Lowering,
    pointer: &tree::Expr,
    remap: &tree::Remap,
    mut value: Value,
) {
    let (mut lowers, mut shape) = (Vec::new(), Vec::new());
    for (lower, upper) in remap {
        let lower = expr::integer(cx, lower);
        shape.extend(
            upper.as_ref().map(|it| (expr::integer(cx, it) - lower.clone() + 1).max(Expr::i64(0))),
        );
        lowers.push(lower);
    }
    if let Some(first) =
        value.as_object().and_then(|it| it.strides.first()).filter(|_| !shape.is_empty())
    {
        let strides = packed_strides(first.clone(), &shape);
        memory::check_size(
            cx,
            &value,
            shape.iter().cloned().fold(Expr::i64(1), |all, extent| all * extent),
            "this pointer's target",
        );
        value = Value { shape, ..value.with(|it| it.strides = strides) };
    }
    let pointer = expr::evaluate(cx, pointer);
    assign::point(cx, &pointer, if remap.is_empty() { value } else { Value { lowers, ..value } })
}

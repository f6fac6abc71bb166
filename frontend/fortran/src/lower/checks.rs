//! What `-fcheck` tests, other than subscripts and shapes.

use hir::{Expr, Place};

use super::context::{Lowering, Value};
use super::convention::passes_length;
use super::layout::Layout;
use super::memory;
use super::object::{has_data, text_bytes};
use crate::tree::{Attributes, Length, Procedure, SymbolId};

/// `wanted` is in bytes. What is no text passes.
pub fn same_length(cx: &mut Lowering, text: &Value, wanted: Expr, what: &str) {
    if text.ty.is_text() && cx.front.options.checks_bounds {
        let is_there = text.holder().map_or(Expr::bool(true), has_data);
        memory::check(
            cx,
            (!is_there).or(text.text_length().equals(wanted)),
            &format!("{what} differ in length"),
        );
    }
}

/// Compares the length that a dummy argument states with its argument's.
pub fn received_length(
    cx: &mut Lowering,
    procedure: &Procedure,
    id: SymbolId,
    layout: &Layout,
    present: Expr,
) {
    let symbol = &cx.program()[id];
    let is_stated = symbol.as_object().is_some_and(|it| matches!(it.length, Length::Explicit(_)));
    let is_sequence = layout.rank > 0 && !layout.is_described();
    let is_told = passes_length(procedure, layout.ty) && !symbol.has(Attributes::ANY_RANK);
    let Some(own) = layout
        .length
        .clone()
        .filter(|_| is_stated && is_told && !is_sequence && cx.front.options.checks_bounds)
    else {
        return;
    };
    let reason = format!("the argument for `{}` does not have its length", symbol.name.name);
    let given = cx.parameter(id, true, hir::Type::I64);
    let given = text_bytes(layout.ty, cx.module.load(given));
    // `null()` comes with no length.
    let is_null =
        Expr::bool(layout.attributes.intersects(Attributes::HOLDER)).and(given.clone().is_zero());
    let fits = if layout.is_described() { given.equals(own) } else { !given.less_than(own) };
    memory::check(cx, (!present).or(is_null).or(fits), &reason);
}

/// Under `-fcheck=pointer`, stops unless an allocatable or a pointer has data.
pub fn has_target(cx: &mut Lowering, value: &Value, what: &str) {
    if let Some(holder) = value.holder().filter(|_| cx.front.options.checks.pointers) {
        let state = if value.has(Attributes::POINTER) { "associated" } else { "allocated" };
        memory::fail_if(
            cx,
            value.is_present().and(!has_data(holder)),
            &format!("{what} is not {state}"),
        );
    }
}

/// Under `-fcheck=mem`, stops if a scalar is assigned to an array that has no shape.
pub fn has_shape(cx: &mut Lowering, target: &Value) {
    if let Some(holder) = target.holder().filter(|_| cx.front.options.checks.memory) {
        memory::fail_if(
            cx,
            !has_data(holder),
            "a scalar is assigned to an array that is not allocated",
        );
    }
}

/// A loop that a directive governs must keep its form.
pub fn checks_loops(cx: &Lowering) -> bool {
    cx.front.options.checks.loops && !cx.directives.around.is_in_construct
}

pub fn loop_limits(cx: &mut Lowering, limits: [Expr; 3]) -> [Expr; 3] {
    let [start, end, step] = limits.map(|it| cx.keep(it));
    memory::fail_if(cx, step.clone().is_zero(), "this loop's step is zero");
    if let hir::Type::Int { bits, .. } = end.ty {
        let most = Expr::int(i128::MAX >> (128 - bits), end.ty.clone());
        let (rises, falls) =
            (step.like(0).less_than(step.clone()), step.clone().less_than(step.like(0)));
        let overflows =
            rises.and(end.clone().equals(most.clone())).or(falls.and(end.clone().equals(!most)));
        memory::fail_if(cx, overflows, "this loop's variable cannot count past its end");
    }
    [start, end, step]
}

/// Runs a loop's body, which must leave its variable alone.
pub fn steady_counter(cx: &mut Lowering, variable: &Place, body: impl FnOnce(&mut Lowering)) {
    let (before, span) = (cx.keep(variable.clone().load()), cx.span);
    body(cx);
    cx.span = span;
    memory::fail_if(
        cx,
        !variable.clone().load().equals(before),
        "this loop's body has changed its variable",
    );
}

/// Under `-fcheck=recursion`, stops a call that starts while another is running.
pub fn no_recursion(cx: &mut Lowering, procedure: &Procedure, name: &str) {
    let options = cx.front.options;
    let is_reentrant = procedure.prefixes.intersects(Attributes::RECURSIVE | Attributes::PURE);
    if !options.checks.recursion || is_reentrant || options.recursive || options.has_directives() {
        return;
    }
    let global =
        hir::Global { initializer: Some(Vec::new()), is_local: true, ..hir::Global::default() };
    let flag = cx.module.global(hir::Type::Bool, global);
    let flag = cx.module.place(flag);
    memory::fail_if(
        cx,
        flag.clone().load(),
        &format!("`{name}` is called while it runs, and is not `recursive`"),
    );
    cx.emit(flag.clone().assign(Expr::bool(true)));
    cx.defer(|cx| cx.emit(flag.assign(Expr::bool(false))));
}

//! Counted loops, `exit` and `cycle`, and the iterations of `do concurrent`.

use std::iter::zip;

use hir::{Expr, Stmt, StmtKind};

use super::context::{Exits, Lowering, Value};
use super::expr::counted;
use super::{array, assign, checks, expr, globals, layout, lifecycle};
use crate::lower::object::Sure;
use crate::tree;
use crate::tree::{Concurrent, Control, Locality, SymbolId, each_statement};

const MOST_DIMENSIONS: usize = 15;

pub fn with_exits<T>(
    cx: &mut Lowering,
    stmt: &tree::Stmt,
    inside: impl FnOnce(&mut Lowering) -> T,
) -> T {
    if !stmt.can_be_left {
        return inside(cx);
    }
    cx.frame.constructs.push(Exits { is_loop: stmt.is_loop(), end: None, next: None });
    let result = inside(cx);
    let end = cx.frame.constructs.pop().and_then(|it| it.end);
    cx.out.extend(end.map(|it| StmtKind::Label(it).into()));
    result
}

/// `exit`, or else `cycle`, for the construct at a position.
pub fn leave(cx: &mut Lowering, position: usize, is_exit: bool) {
    let is_innermost = cx.frame.constructs.iter().rposition(|it| it.is_loop) == Some(position);
    let exits = &mut cx.frame.constructs[position];
    let kind = match (is_innermost, is_exit) {
        (true, true) => StmtKind::Break,
        (true, false) => StmtKind::Continue,
        (false, _) => StmtKind::Goto(
            *if is_exit { &mut exits.end } else { &mut exits.next }
                .get_or_insert_with(|| cx.module.new_label()),
        ),
    };
    cx.emit(kind);
}

pub fn do_loop(cx: &mut Lowering, control: &Control, body: impl FnOnce(&mut Lowering)) {
    let (place, span) =
        (globals::symbol_value(cx, control.variable).as_object().sure().first.clone(), cx.span);
    let (mut limits, is_checked) = (expr::bounds(cx, control), checks::checks_loops(cx));
    if is_checked {
        limits = checks::loop_limits(cx, limits);
    }
    let variable = place.clone();
    let body = |cx: &mut Lowering| {
        if is_checked { checks::steady_counter(cx, &variable, body) } else { body(cx) }
    };
    if matches!(place.ty, hir::Type::Float(_)) {
        return real_loop(cx, place, limits, body);
    }
    // A variable that is reached through an address follows a counter of the loop's own.
    let counter =
        place.as_variable().unwrap_or_else(|| cx.module.declare(&mut cx.out, place.ty.clone()));
    let follow = place.as_variable().is_none().then(|| place.assign(cx.module.load(counter)));
    let body = cx.block(|cx| {
        cx.out.extend(follow.clone());
        body(cx)
    });
    cx.out.extend([counted(counter, limits, body, span)].into_iter().chain(follow));
}

/// The iterations are counted before the first, so rounding cannot add one or drop one.
fn real_loop(
    cx: &mut Lowering,
    variable: hir::Place,
    limits: [Expr; 3],
    body: impl FnOnce(&mut Lowering),
) {
    let [start, end, step] = limits.map(|it| cx.keep(it));
    let count = (end - start.clone() + step.clone()) / step.clone();
    let left = cx.define(count.convert(hir::Type::I64));
    cx.emit(variable.clone().assign(start));
    let next = vec![
        variable.clone().assign(variable.load() + step),
        left.clone().assign(left.clone().load() - 1),
    ];
    let body = cx.block(body);
    cx.emit(Stmt::repeat(Expr::i64(0).less_than(left.load()), body, next));
}

/// For each dimension, how many of its subscripts in the statements' assignments mention an index.
fn subscript_counts(stmts: &[tree::Stmt], index: SymbolId) -> [usize; MOST_DIMENSIONS] {
    let mut counts = [0; MOST_DIMENSIONS];
    let mut visit = |it: &tree::Expr| {
        if let tree::ExprKind::Subscripted(_, subscripts) = &*it.kind
            && subscripts.len() > 1
        {
            for (count, subscript) in zip(&mut counts, subscripts) {
                *count += usize::from(subscript.operands().iter().any(|it| it.mentions(index)));
            }
        }
    };
    each_statement(stmts, &mut |stmt| {
        if let tree::StmtKind::Assign(it) = &stmt.kind {
            it.target.each(&mut visit);
            it.source.each(&mut visit);
        }
    });
    counts
}

/// A nest of loops over a header's indices, in the order in which `stmts` walk memory. Where that does
/// not decide, the first is innermost.
pub fn index_nest(
    cx: &mut Lowering,
    header: &Concurrent,
    stmts: &[tree::Stmt],
    body: impl FnOnce(&mut Lowering),
) {
    let (span, mut controls) = (cx.span, Vec::from_iter(&header.controls));
    controls.sort_by_cached_key(|it| std::cmp::Reverse(subscript_counts(stmts, it.variable)));
    let limits = Vec::from_iter(controls.iter().map(|it| expr::bounds(cx, it)));
    let indices = Vec::from_iter(controls.iter().map(|it| expr::new_index(cx, it.variable)));
    let nest = zip(indices, limits)
        .fold(cx.block(body), |nest, (index, limits)| vec![counted(index, limits, nest, span)]);
    cx.out.extend(nest);
}

/// The same, for the iterations that the mask picks.
pub fn masked_nest(
    cx: &mut Lowering,
    header: &Concurrent,
    stmts: &[tree::Stmt],
    body: impl FnOnce(&mut Lowering),
) {
    index_nest(cx, header, stmts, |cx| {
        let mask = header.mask.as_ref().map_or(Expr::bool(true), |it| expr::condition(cx, it));
        cx.when(mask, body)
    })
}

/// Declares the variables that each iteration of a `do concurrent` has for itself.
pub fn declare_locals(cx: &mut Lowering, header: &Concurrent) {
    for (locality, outer) in &header.locality {
        let (&Locality::Local(id) | &Locality::LocalInit(id)) = locality else { continue };
        let outer = expr::evaluate(cx, outer);
        let layout = if outer.holder().is_some() {
            layout::fixed_layout(cx, id)
        } else {
            let [length, lowers, shape] =
                [Vec::from_iter(outer.length.clone()), outer.lowers.clone(), outer.shape.clone()]
                    .map(|all| Vec::from_iter(all.into_iter().map(|it| cx.keep(it))));
            layout::layout_with(cx, id, length.into_iter().next(), lowers, shape)
        };
        let variable = cx.variable_for(id, layout.stored.clone());
        cx.emit(Stmt::declare(variable));
        let own = layout::object(cx, cx.module.place(variable), &layout);
        match locality {
            Locality::LocalInit(_) if own.holder().is_some() => assign::point(cx, &own, outer),
            Locality::LocalInit(_) => array::copy_bytes(cx, &own, &outer),
            _ if layout.is_described() && own.holder().is_none() => {
                let room =
                    array::temporary(cx, outer.ty, outer.length.clone(), outer.shape.clone());
                array::describe(
                    cx,
                    &cx.module.place(variable),
                    &Value { lowers: outer.lowers.clone(), ..room },
                )
            }
            _ => lifecycle::initialize(cx, &own),
        }
        cx.bindings.insert(id, own);
    }
}

/// Evaluates those limits and steps of a header's loops that pass `test` in `before`, and so once.
pub fn take_limits(
    module: &mut hir::Module,
    mut nest: &mut hir::Block,
    header: &Concurrent,
    before: &mut hir::Block,
    test: impl Fn(&Expr) -> bool,
) {
    let mut loops = header.controls.len();
    while let Some(last) = nest.last_mut().filter(|_| loops > 0) {
        nest = match &mut last.kind {
            hir::StmtKind::For(counted) => {
                for limit in [&mut counted.start, &mut counted.limit, &mut counted.step] {
                    if test(limit) {
                        *limit = module.keep(before, limit.clone());
                    }
                }
                loops -= 1;
                &mut counted.body
            }
            hir::StmtKind::Block(inner) => inner,
            _ => return,
        };
    }
}

//! `forall`, in which each statement reads all that it needs before it stores anything.

use indexmap::IndexSet;

use super::buffered::Level;
use super::context::{Lowering, Value};
use super::{array, assignment, buffered, expr, globals, masked};
use crate::tree::{Assignment, Concurrent, SymbolId};
use crate::{effects, tree};

/// Each statement gets loops of its own, as it is complete before the next begins.
pub fn forall<'h>(
    cx: &mut Lowering,
    outer: &[Level<'h>],
    header: &'h Concurrent,
    body: &'h [tree::Stmt],
) {
    let mut levels = [outer, &[Level::Header(header, body)]].concat();
    if effects::changes_header(cx.program(), header, body) {
        levels = vec![buffered::listed_iterations(cx, &levels)];
    }
    for stmt in body {
        cx.span = stmt.span;
        cx.enclosed(|cx| match &stmt.kind {
            tree::StmtKind::Forall(inner, body) => forall(cx, &levels, inner, body),
            tree::StmtKind::Assign(statement) => forall_assignment(cx, &levels, statement),
            tree::StmtKind::Point(pointer, remap, target) => {
                let copies = snapshots(cx, effects::pointers_read(cx.program(), pointer, target));
                buffered::under_levels(cx, &levels, &mut |cx| {
                    let value = from_snapshots(cx, &copies, target);
                    assignment::pointer_assignment(cx, pointer, remap, value)
                })
            }
            tree::StmtKind::Where(arms) if effects::where_is_stale(cx.program(), stmt) => {
                buffered::buffered_where(cx, &levels, arms, None)
            }
            tree::StmtKind::Where(arms) => buffered::under_levels(cx, &levels, &mut |cx| {
                masked::where_construct(cx, arms, None)
            }),
            _ => {}
        });
    }
}

fn snapshots(cx: &mut Lowering, variables: Vec<SymbolId>) -> Vec<(SymbolId, Value)> {
    let snapshot = |id| {
        let value = globals::symbol_value(cx, id);
        (id, Value { lowers: value.lowers.clone(), ..array::copied(cx, &value) })
    };
    IndexSet::<SymbolId>::from_iter(variables).into_iter().map(snapshot).collect()
}

/// Evaluates an expression while some variables stand for their copies.
fn from_snapshots(cx: &mut Lowering, copies: &[(SymbolId, Value)], expr: &tree::Expr) -> Value {
    let originals = Vec::from_iter(
        copies.iter().map(|(id, copy)| (*id, cx.bindings.insert(*id, copy.clone()))),
    );
    let value = expr::evaluate(cx, expr);
    for (id, original) in originals {
        match original {
            Some(original) => cx.bindings.insert(id, original),
            None => cx.bindings.remove(&id),
        };
    }
    value
}

fn forall_assignment(cx: &mut Lowering, levels: &[Level], statement: &Assignment) {
    let (Assignment { target, source, defined }, program) = (statement, cx.program());
    let stale = effects::stale_reads(program, target, source);
    if target.ty.is_plain() && source.ty.is_plain() && !stale.is_empty()
        || [source, target].iter().any(|it| effects::may_be_read_by(program, target, it))
    {
        return buffered::buffered_assignment(cx, levels, statement, None);
    }
    if stale.is_empty() && defined.is_none() {
        return buffered::under_levels(cx, levels, &mut |cx| assignment::assignment(cx, statement));
    }
    let copies = snapshots(cx, stale);
    buffered::under_levels(cx, levels, &mut |cx| {
        let (target, source) = (expr::evaluate(cx, target), from_snapshots(cx, &copies, source));
        assignment::store(cx, statement, &target, source)
    })
}

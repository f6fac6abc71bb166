//! The statements of a `forall` whose iterations read what others store. Masks, new values and their
//! addresses go to buffers first, which list the elements of all iterations in order.

use hir::{Comparison, Expr};

use super::context::{Lowering, Value};
use super::masked::Arms;
use super::{array, assign, assignment, expr, globals, layout, lifecycle, loops, operators, text};
use crate::lower::object::Sure;
use crate::tree;
use crate::tree::{Assignment, Concurrent, Operator, SymbolId, Type};

/// The iterations of one `forall`, for each of those around it.
#[derive(Clone)]
pub enum Level<'h> {
    Header(&'h Concurrent, &'h [tree::Stmt]),
    /// The indices of all levels so far, and a column of their values for each iteration.
    Listed(Vec<SymbolId>, Box<Value>),
}

pub fn under_levels(cx: &mut Lowering, levels: &[Level], body: &mut dyn FnMut(&mut Lowering)) {
    match levels.split_first() {
        None => body(cx),
        Some((Level::Header(header, stmts), inner)) => {
            loops::masked_nest(cx, header, stmts, |cx| under_levels(cx, inner, body))
        }
        Some((Level::Listed(indices, table), inner)) => cx.each(&table.shape[1..], |cx, at| {
            for (row, &id) in (0..).zip(indices) {
                let cell = array::element(cx, table, &[Expr::i64(row), at[0].clone()]);
                let index =
                    Value::of(cx.program()[id].as_object().sure().ty, cx.keep(cell.index()));
                cx.bindings.insert(id, index);
            }
            under_levels(cx, inner, body)
        }),
    }
}

/// Notes which iterations there are, before a statement can change that.
pub fn listed_iterations<'h>(cx: &mut Lowering, levels: &[Level]) -> Level<'h> {
    let indices = Vec::from_iter(levels.iter().flat_map(|level| match level {
        Level::Header(header, _) => header.controls.iter().map(|it| it.variable).collect(),
        Level::Listed(indices, _) => indices.clone(),
    }));
    let count = cx.define(Expr::i64(0));
    let advance = count.clone().assign(count.clone().load() + 1);
    under_levels(cx, levels, &mut |cx| cx.emit(advance.clone()));
    let table = array::temporary(
        cx,
        Type::Integer(8),
        None,
        vec![Expr::i64(indices.len() as i64), count.clone().load()],
    );
    cx.emit(count.clone().assign(Expr::i64(0)));
    under_levels(cx, levels, &mut |cx| {
        for (row, &id) in (0..).zip(&indices) {
            let (index, cell) = (
                globals::symbol_value(cx, id),
                array::element(cx, &table, &[Expr::i64(row), count.clone().load()]),
            );
            array::store_bytes(cx, &cell, &Value::of(table.ty, index.index()));
        }
        cx.emit(advance.clone());
    });
    Level::Listed(indices, table.into())
}

/// The elements of `counted` in all iterations, and the longest text that `measured` is in any.
fn buffer_sizes(
    cx: &mut Lowering,
    levels: &[Level],
    counted: &tree::Expr,
    measured: Option<&tree::Expr>,
) -> (Vec<Expr>, Option<Expr>) {
    let [count, longest] = [(); 2].map(|()| cx.define(Expr::i64(0)));
    under_levels(cx, levels, &mut |cx| {
        let size = expr::evaluate(cx, counted).size();
        cx.emit(count.clone().assign(count.clone().load() + size));
        if let Some(text) = measured {
            let length = expr::evaluate(cx, text).text_length();
            cx.emit(longest.clone().assign(longest.clone().load().max(length)));
        }
    });
    (vec![count.load()], measured.map(|_| longest.load()))
}

/// Calls `visit` with the position in the buffers and the operands' elements, where `mask` holds.
fn each_buffered(
    cx: &mut Lowering,
    levels: &[Level],
    operands: &[&tree::Expr],
    mask: Option<&Value>,
    visit: impl Fn(&mut Lowering, &[Expr], Vec<Value>),
) {
    let count = cx.define(Expr::i64(0));
    let position = [count.clone().load()];
    under_levels(cx, levels, &mut |cx| {
        let values = operands.iter().map(|it| expr::evaluate(cx, it)).collect::<Vec<_>>();
        let shape = array::common_shape(cx, &values).unwrap_or_default();

        cx.each(&shape, |cx, indices| {
            let is_chosen = match mask {
                Some(mask) => {
                    let it = array::element(cx, mask, &position);
                    it.truth()
                }
                None => Expr::bool(true),
            };
            cx.when(is_chosen, |cx| {
                let elements = values.iter().map(|value| array::element(cx, value, indices));
                let elements = elements.collect();
                visit(cx, &position, elements)
            });
            cx.emit(count.clone().assign(count.clone().load() + 1));
        })
    })
}

fn zeroed_buffer(cx: &mut Lowering, ty: Type, shape: Vec<Expr>) -> Value {
    let buffer = array::temporary(cx, ty, None, shape);
    {
        array::copy_bytes(cx, &buffer, &Value::of(ty, Expr::i64(0)));
        buffer
    }
}

/// `mask` is a buffer.
pub fn buffered_assignment(
    cx: &mut Lowering,
    levels: &[Level],
    statement: &Assignment,
    mask: Option<&Value>,
) {
    let Assignment { target, source, .. } = statement;
    let (to, from) = (target.ty, source.ty);
    let text = from.is_text().then_some(source);
    let (shape, longest) = buffer_sizes(cx, levels, target, text);
    let addresses = zeroed_buffer(cx, Type::Integer(8), shape.clone());
    let lengths = to.is_text().then(|| array::temporary(cx, addresses.ty, None, shape.clone()));
    let values = array::temporary(cx, from, longest, shape);
    lifecycle::initialize(cx, &values);
    cx.defer(|cx| array::release_components(cx, &values));
    each_buffered(cx, levels, &[target, source], mask, |cx, position, pair| {
        let words = [array::address(cx, &pair[0]), pair[0].text_length()];
        for (buffer, word) in [&addresses].into_iter().chain(&lengths).zip(words) {
            let slot = array::element(cx, buffer, position);
            array::store_bytes(cx, &slot, &Value::of(buffer.ty, word));
        }
        let slot = array::element(cx, &values, position);
        match from {
            _ if from.is_text() => text::store_text(cx, &slot, &pair[1]),
            Type::Derived(_) => array::construct(cx, &slot, &pair[1]),
            _ => array::store_bytes(cx, &slot, &pair[1]),
        }
    });
    cx.each(&values.shape, |cx, position| {
        let mut word = |buffer| array::element(cx, buffer, position).index();
        let (address, length) = (word(&addresses), lengths.as_ref().map(word));
        cx.when(!address.clone().is_zero(), |cx| {
            let place = address.convert(hir::Type::byte_pointer());
            let target = layout::packed_at(cx, place, to, length, Vec::new()).with(|object| {
                object.is_variable = true;
                object.first.access = hir::Access::empty();
            });
            let value = array::element(cx, &values, position);
            assignment::store(cx, statement, &target, value)
        })
    })
}

/// Each mask and each assignment is complete, for all iterations, before the next begins.
pub fn buffered_where(
    cx: &mut Lowering,
    levels: &[Level],
    arms: &Arms,
    mut pending: Option<Value>,
) {
    for (condition, body) in arms {
        let mut mask = pending.clone();
        if let Some(condition) = condition {
            let (shape, _) = buffer_sizes(cx, levels, condition, None);
            let own = zeroed_buffer(cx, Type::Logical(1), shape);
            each_buffered(cx, levels, &[condition], pending.as_ref(), |cx, at, truth| {
                let slot = array::element(cx, &own, at);
                assign::assign(cx, &slot, truth[0].clone())
            });
            pending = Some(match pending {
                Some(pending) => operators::binary(
                    cx,
                    Operator::Compare(Comparison::NotEqual),
                    pending,
                    own.clone(),
                    own.ty,
                ),
                None => operators::opposite(cx, own.clone()),
            });
            mask = Some(own);
        }
        for stmt in body {
            cx.span = stmt.span;
            cx.enclosed(|cx| match &stmt.kind {
                tree::StmtKind::Assign(statement) => {
                    buffered_assignment(cx, levels, statement, mask.as_ref())
                }
                tree::StmtKind::Where(inner) => buffered_where(cx, levels, inner, mask.clone()),

                _ => {}
            });
        }
    }
}

//! `where`, in which every right side is read before anything is stored.

use hir::{Block, Expr, Stmt};

use super::context::{Lowering, Value};
use super::{array, assign, assignment, expr, lifecycle, operators};
use crate::lower::object::Sure;
use crate::tree::{Assignment, Operator, Type};
use crate::{effects, tree};

pub type Arms = [(Option<tree::Expr>, tree::Block)];

/// The first block whose condition holds. A block with no condition is the last.
pub fn chain(arms: Vec<(Option<Expr>, Block)>) -> Block {
    arms.into_iter().rev().fold(Vec::new(), |rest, (condition, block)| match condition {
        Some(condition) => vec![Stmt::branch(condition, block, rest)],
        None => vec![Stmt::block(block)],
    })
}

/// `outer` is the mask of an enclosing `where`.
pub fn where_construct(cx: &mut Lowering, arms: &Arms, outer: Option<Value>) {
    // Threads share single statements.
    if outer.is_none()
        && !cx.directives.around.shares_arrays
        && effects::is_fusible(cx.program(), arms)
    {
        return fused_where(cx, arms);
    }
    let both = |cx: &mut Lowering, pending: Option<Value>, own: Value| match pending {
        Some(pending) => {
            let ty = pending.ty.common(own.ty);
            operators::binary(cx, Operator::And, pending, own, ty)
        }
        None => own,
    };
    let mut pending = outer;
    for (test, body) in arms {
        let mut mask = pending.clone();
        if let Some(test) = test {
            let own = expr::evaluate(cx, test);
            let mut own = both(cx, pending.clone(), own);
            // One assignment can read its mask as it goes.
            let is_read_late = arms.len() == 1
                && matches!(&body[..], [tree::Stmt { kind: tree::StmtKind::Assign(it), .. }] if !effects::overlaps(cx.program(), &it.target, test));
            if !is_read_late {
                let bytes = operators::convert(cx, own, Type::Logical(1));
                own = array::copied(cx, &bytes);
            }
            let rest = operators::opposite(cx, own.clone());
            pending = Some(both(cx, pending, rest));
            mask = Some(own);
        }
        for stmt in body {
            cx.span = stmt.span;
            cx.enclosed(|cx| match &stmt.kind {
                tree::StmtKind::Assign(statement) => {
                    masked_assignment(cx, statement, mask.as_ref().sure())
                }
                tree::StmtKind::Where(inner) => where_construct(cx, inner, mask.clone()),
                _ => {}
            });
        }
    }
}

/// One nest of loops for the whole construct, with no stored mask.
fn fused_where(cx: &mut Lowering, arms: &Arms) {
    let mut values = Vec::new();
    let mut note = |cx: &mut Lowering, it: &tree::Expr| {
        let value = expr::evaluate(cx, it);
        values.push_mut(array::pin(cx, value)).clone()
    };
    let mut lowered = Vec::new();
    for (test, body) in arms {
        let mask = test.as_ref().map(|it| note(cx, it));
        let pair = |stmt: &tree::Stmt| {
            if let tree::StmtKind::Assign(it) = &stmt.kind {
                Some([note(cx, &it.target), note(cx, &it.source)])
            } else {
                None
            }
        };
        lowered.push((mask, Vec::from_iter(body.iter().filter_map(pair))));
    }
    let shape = array::common_shape(cx, &values).unwrap_or_default();
    cx.each(&shape, |cx, indices| {
        let store = |cx: &mut Lowering, [target, source]: &[Value; 2]| {
            let (from, to) =
                (array::element(cx, source, indices), array::element(cx, target, indices));
            assign::assign(cx, &to, from)
        };
        let blocks = lowered
            .iter()
            .map(|(mask, stores)| {
                (
                    mask.as_ref()
                        .map(|it| cx.contained(|cx| array::element(cx, it, indices).into_truth())),
                    cx.block(|cx| stores.iter().for_each(|it| store(cx, it))),
                )
            })
            .collect();
        cx.out.extend(chain(blocks));
    });
    cx.mark_independent();
}

fn masked_assignment(cx: &mut Lowering, statement: &Assignment, mask: &Value) {
    let (target, source) =
        (expr::evaluate(cx, &statement.target), expr::evaluate(cx, &statement.source));
    let mut source = array::pin(cx, source);
    let shape = array::common_shape(cx, &[target.clone(), source.clone(), mask.clone()])
        .unwrap_or_default();
    let under_mask = |cx: &mut Lowering,
                      to: &Value,
                      from: &Value,
                      put: &dyn Fn(&mut Lowering, &Value, Value)| {
        cx.each(&shape, |cx, indices| {
            let is_chosen = array::element(cx, mask, indices).into_truth();
            cx.when(is_chosen, |cx| {
                let (from, to) =
                    (array::element(cx, from, indices), array::element(cx, to, indices));
                put(cx, &to, from)
            })
        })
    };
    if source.rank() > 0 && effects::overlaps(cx.program(), &statement.target, &statement.source) {
        let copy = array::temporary(cx, source.ty, source.length.clone(), shape.clone());
        lifecycle::initialize(cx, &copy);
        cx.defer(|cx| array::release_components(cx, &copy));
        under_mask(cx, &copy, &source, &|cx, to, from| assign::assign(cx, to, from));
        source = copy;
    }
    under_mask(cx, &target, &source, &|cx, to, from| assignment::store(cx, statement, to, from))
}

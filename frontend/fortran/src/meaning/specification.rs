//! What may stand in a bound or a length of a declaration.

use directives::Result;
use hir::visit::with_stack;

use super::context::Context;
use super::expr;
use crate::library::intrinsics::{Class, find};
use crate::syntax::ast;
use crate::tree::{Attributes, Expr, ExprKind, Origin, Symbol};

pub fn specification_expression(cx: &mut Context, expr: &ast::Expr) -> Result<Expr> {
    let value = expr::scalar_integer(cx, expr)?;
    if !cx.program[cx.scope].is_imported {
        check_restricted(cx, &value)?;
    }
    Ok(value)
}

/// Its value must be known when the procedure or the block is entered.
fn check_restricted(cx: &mut Context, expr: &Expr) -> Result<()> {
    let (span, mut operands) = (expr.span, expr.operands());
    match &*expr.kind {
        ExprKind::Named(id)
            if cx.program[*id].scope == cx.scope && cx.program[*id].is_variable() =>
        {
            let Symbol { name, attributes, .. } = cx.program[*id].clone();
            let name = name.name;
            ensure!(
                cx,
                attributes.intersects(Attributes::DUMMY | Attributes::COMMON),
                span,
                "`{name}` has no value yet, so a declaration cannot use it"
            );
            ensure!(
                cx,
                !attributes.contains(Attributes::OPTIONAL)
                    && attributes & Attributes::INTENT != Attributes::OUT,
                span,
                "`{name}` is optional or has `intent(out)`, so a declaration cannot use its value"
            );
        }
        ExprKind::Intrinsic(call)
            if find(call.name).is_some_and(|it| matches!(it.class, Class::Inquiry(_)))
                && !operands.is_empty() =>
        {
            let asked = operands.remove(0);
            let own = asked.root().map(|it| &cx.program[it]).filter(|it| it.scope == cx.scope);
            let is_unknown = own.is_some_and(|it| {
                it.has(Attributes::OPTIONAL) && call.name != "present"
                    || !it.has(Attributes::DUMMY | Attributes::COMMON)
                        && it.has(Attributes::HOLDER)
                        && asked.as_symbol().is_some()
            });
            ensure!(
                cx,
                !is_unknown,
                span,
                "a declaration cannot ask about this, which may be absent or not allocated yet"
            );
            if asked.root().is_none() {
                operands.extend(
                    asked.operands().into_iter().filter(|it| it.rank() == 0 && it.ty.is_integer()),
                );
            }
        }
        ExprKind::Formula(..) => fail!(cx, span, "a declaration cannot call a statement function"),
        ExprKind::Call(call) => {
            let procedure = cx.program[call.procedure].as_procedure();
            ensure!(
                cx,
                procedure
                    .is_some_and(|it| it.is(Attributes::PURE) && it.origin != Origin::Internal),
                span,
                "a declaration can only call a function that is pure, and not internal"
            );
        }
        _ => {}
    }
    operands.into_iter().try_for_each(|it| with_stack(|| check_restricted(cx, it)))
}

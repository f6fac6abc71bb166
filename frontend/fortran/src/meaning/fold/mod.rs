//! Computes the expressions whose operands are constants.

mod arrays;
mod bits;
pub mod bytes;
pub mod elements;
mod inquiry;
mod math;
pub mod numbers;
mod text;

use directives::Result;

use self::elements::count;
use self::elements::{Failure, Folded, array_like, element, integer, operand, truth};
use crate::library::intrinsics::{Class, find};
use crate::meaning::context::Context;
use crate::tree::{Constant, Expr, ExprKind, Intrinsic};

/// A constant in place of the expression, if its value can be known now.
pub fn folded(cx: &mut Context, expr: Expr) -> Result<Expr> {
    let class = if let ExprKind::Intrinsic(call) = &*expr.kind {
        find(call.name).map(|it| it.class)
    } else {
        None
    };
    let is_known = expr.operands().iter().all(|it| it.as_constant().is_some());
    let outcome = match (&*expr.kind, class) {
        (ExprKind::Intrinsic(call), Some(Class::Inquiry(_))) => {
            inquiry::inquire(cx.options, &cx.program, call, &expr)
        }
        (ExprKind::Intrinsic(call), _) if call.name == "transfer" => {
            bytes::transfer(&cx.program, call, &expr)
        }
        (ExprKind::Intrinsic(call), _) if call.name == "out_of_range" && !is_known => {
            let Some(mold) = call.get(1).filter(|it| it.as_constant().is_none()) else {
                return Ok(expr);
            };
            // Only the mold's type matters.
            let mut call = call.clone();
            call.arguments[1] =
                Some(Expr::constant(mold.ty, elements::zero(mold.ty, None), mold.span));
            return folded(cx, expr.like(ExprKind::Intrinsic(call)));
        }
        _ if !is_known => return Ok(expr),
        (_, Some(Class::Either(_))) => return Ok(expr),
        (ExprKind::Intrinsic(call), Some(Class::Transformational(_))) => {
            arrays::transform(call, &expr)
        }
        (ExprKind::Intrinsic(call), _) => elementwise(&expr, |operands| {
            let mut operands = operands.into_iter();
            let arguments =
                call.arguments.iter().map(|it| it.as_ref().and_then(|_| operands.next())).collect();
            let call = Intrinsic { name: call.name, arguments };
            match call.name {
                "merge" => Ok(operand(&call, usize::from(integer(&call, 2)? == 0))?.clone()),
                _ if expr.ty.is_text() || call.given().any(|it| it.ty.is_text()) => {
                    text::text_function(&call, expr.ty)
                }
                name if bits::is_about_bits(name) => bits::bit_function(&call, expr.ty),
                _ => numbers::number_function(&call, expr.ty),
            }
        }),
        (ExprKind::Negate(_), _) => elementwise(&expr, |it| numbers::negate(&it[0])),
        (ExprKind::Not(_), _) => elementwise(&expr, |it| Ok(truth(it[0].as_int() == Some(0)))),
        (ExprKind::Binary(operator, _), _) => {
            elementwise(&expr, |it| numbers::operate(*operator, &it[0], &it[1]))
        }
        (ExprKind::Convert(..), _) => elementwise(&expr, |it| match it.get(1) {
            Some(length) => text::padded(&it[0], length),
            None if expr.ty.is_text() => Ok(Constant::of_codes(expr.ty, text::codes(&it[0])?)),
            None => numbers::converted(&it[0], expr.ty),
        }),
        _ => return Ok(expr),
    };
    match outcome {
        Ok(constant) => Ok(constant),
        Err(Failure::Unknown) => Ok(expr),
        Err(Failure::Invalid(fault)) => Err(cx.error(expr.span, fault)),
    }
}

/// Applies `operation` to the scalars at each position of the operands.
fn elementwise(expr: &Expr, operation: impl Fn(Vec<Expr>) -> Folded<Constant>) -> Folded<Expr> {
    let operands = expr.operands();
    let at = |position| operation(operands.iter().map(|it| element(it, position)).collect());
    array_like(expr, expr.shape.clone(), (0..count(expr)?).map(at).collect::<Folded<_>>()?)
}

//! Operators: intrinsic ones, and those that procedures define.

use directives::Result;
use hir::{BinaryOp, Comparison};
use source::Span;

use super::arguments::Actual;
use super::context::Context;
use super::{calls, designators, names, values};
use crate::meaning::fold;
use crate::tree::{Expr, ExprKind, Operator, Type};

fn intrinsic_operator(operator: &str, left: Type, right: Type) -> Option<Operator> {
    let is_ordered = |ty: Type| ty.is_numeric() && !matches!(ty, Type::Complex(_));
    let (numbers, texts, logicals) = (
        left.is_numeric() && right.is_numeric(),
        left.is_text() && right == left,
        left.is_logical() && right.is_logical(),
    );
    let ordered = texts || is_ordered(left) && is_ordered(right);
    Some(match operator {
        "+" if numbers => Operator::Arithmetic(BinaryOp::Add),
        "-" if numbers => Operator::Arithmetic(BinaryOp::Subtract),
        "*" if numbers => Operator::Arithmetic(BinaryOp::Multiply),
        "/" if numbers => Operator::Arithmetic(BinaryOp::Divide),
        "**" if numbers => Operator::Power,
        "//" if texts => Operator::Join,
        "==" if numbers || texts => Operator::Compare(Comparison::Equal),
        "/=" if numbers || texts => Operator::Compare(Comparison::NotEqual),
        "<" if ordered => Operator::Compare(Comparison::Less),
        "<=" if ordered => Operator::Compare(Comparison::LessEqual),
        ">" if ordered => Operator::Compare(Comparison::Greater),
        ">=" if ordered => Operator::Compare(Comparison::GreaterEqual),
        ".eqv." if logicals => Operator::Compare(Comparison::Equal),
        ".neqv." if logicals => Operator::Compare(Comparison::NotEqual),
        ".and." if logicals => Operator::And,
        ".or." if logicals => Operator::Or,
        _ => return None,
    })
}

/// Whether the language itself gives an operator a meaning for operands of these types and ranks.
pub fn is_intrinsic_operation(operator: &str, operands: &[(Type, usize)]) -> bool {
    match *operands {
        [(ty, _)] => {
            matches!(operator, "+" | "-") && ty.is_numeric()
                || operator == ".not." && ty.is_logical()
        }
        [(left, first), (right, second)] => {
            intrinsic_operator(operator, left, right).is_some()
                && (first == second || first * second == 0)
        }
        _ => false,
    }
}

fn require_operand(cx: &mut Context, operand: &Expr) -> Result<()> {
    ensure!(
        cx,
        operand.ty != Type::Boz,
        operand.span,
        "a BOZ literal has no type, so it cannot be an operand; convert it with `int` or `real`"
    );
    values::require_value(cx, operand)
}

pub fn unary(cx: &mut Context, operator: &str, operand: Expr, span: Span) -> Result<Expr> {
    if !is_intrinsic_operation(operator, &[(operand.ty, 0)]) {
        return defined_operation(cx, operator, vec![operand], span);
    }
    require_operand(cx, &operand)?;
    let kind = match operator {
        "+" => return Ok(parenthesized(operand, span)),
        "-" => ExprKind::Negate(operand.clone()),
        _ => ExprKind::Not(operand.clone()),
    };
    fold::folded(cx, Expr { span, ..operand.like(kind) })
}

pub fn parenthesized(value: Expr, span: Span) -> Expr {
    let kind = value.as_constant().map_or_else(
        || ExprKind::Parenthesized(value.clone()),
        |it| ExprKind::Constant(it.clone()),
    );
    Expr { span, ..value.like(kind) }
}

pub fn binary(
    cx: &mut Context,
    spelling: &str,
    left: Expr,
    right: Expr,
    span: Span,
) -> Result<Expr> {
    let (left, right) = match (left.is_hollerith(), right.is_hollerith()) {
        (true, _) if right.ty.is_numeric() => (values::from_hollerith(cx, &left, right.ty), right),
        (_, true) if left.ty.is_numeric() => {
            let right = values::from_hollerith(cx, &right, left.ty);
            (left, right)
        }
        _ => (left, right),
    };
    let conforms = left.rank() == right.rank() || left.rank() * right.rank() == 0;
    let Some(operator) = intrinsic_operator(spelling, left.ty, right.ty)
        .filter(|_| conforms || names::specifics(cx, &format!("operator({spelling})")).is_none())
    else {
        return defined_operation(cx, spelling, vec![left, right], span);
    };
    require_operand(cx, &left).and(require_operand(cx, &right))?;
    let (shape, common) =
        (values::common_shape(cx, [&left, &right], span)?, left.ty.common(right.ty));
    let ty = if matches!(operator, Operator::Compare(_)) && !common.is_logical() {
        cx.logical_type()
    } else {
        common
    };
    let length = left
        .length
        .zip(right.length)
        .filter(|_| operator == Operator::Join)
        .map(|(left, right)| left + right);
    fold::folded(
        cx,
        Expr { shape, length, ..Expr::new(ExprKind::Binary(operator, [left, right]), ty, span) },
    )
}

fn defined_operation(
    cx: &mut Context,
    operator: &str,
    operands: Vec<Expr>,
    span: Span,
) -> Result<Expr> {
    let actuals = Vec::from_iter(operands.iter().cloned().map(Actual::from));
    if let Some(candidate) = calls::defined(cx, &format!("operator({operator})"), &actuals)? {
        return calls::function_call(cx, candidate, &actuals, span);
    }
    if let ([left, right], "==" | "/=") = (&operands[..], operator) {
        if left.ty == right.ty
            && ["ieee_class_type", "ieee_round_type"]
                .iter()
                .any(|it| cx.program.is_standard_type(left.ty, it))
        {
            let [left, right] = [left, right].map(|it| {
                designators::component(cx, it.clone(), &[0], it.span, &mut |_, code| Ok(code))
            });
            return binary(cx, operator, left?, right?, span);
        }
        // NVIDIA's and Intel's compilers take these, and codes that were written for them rely on it.
        if left.ty.is_logical() && right.ty.is_logical() {
            cx.frown(true, span, "comparing logicals so")?;
            return binary(
                cx,
                if operator == "==" { ".eqv." } else { ".neqv." },
                left.clone(),
                right.clone(),
                span,
            );
        }
    }
    fail!(
        cx,
        span,
        "`{operator}` does not take {}",
        Vec::from_iter(operands.iter().map(|it| cx.show(it.ty))).join(" and ")
    )
}

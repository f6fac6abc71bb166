//! Assignment, and pointer assignment.

use directives::Result;
use source::Span;

use super::arguments::Actual;
use super::context::{Context, all};
use super::definable::Change;
use super::{calls, definable, designators, entities, expr, pointers, values};
use crate::options::Revision;
use crate::syntax::ast;
use crate::tree::{Assignment, Attributes, Call, Callee, Expr, ExprKind, StmtKind, SymbolId, Type};

pub fn assignment(
    cx: &mut Context,
    target: &ast::Expr,
    source: &ast::Expr,
    span: Span,
) -> Result<Assignment> {
    let (target, source) = (expr::expression(cx, target), expr::expression(cx, source));
    let (target, source) = (target?, source?);
    let is_plain = target.ty.is_numeric() && source.ty.is_numeric()
        || target.ty == source.ty && target.ty.kind().is_some();
    let has_rank = source.rank() == 0 || source.rank() == target.rank();
    let actuals = [&target, &source].map(|it| Actual::from(it.clone()));
    if !(is_plain && has_rank)
        && let Some(candidate) = calls::defined(cx, "assignment(=)", &actuals)?
    {
        let Call { procedure, route, .. } =
            calls::subroutine_call(cx, candidate, &actuals, Vec::new(), span)?;
        return Ok(Assignment { target, source, defined: Some(Callee { procedure, route }) });
    }
    values::require_value(cx, &target)?;
    values::require_value(cx, &source)?;
    definable::require_definable(cx, &target, Change::Value)?;
    definable::require_distinct(cx, &target)?;
    if matches!(*target.kind, ExprKind::Call(_)) {
        cx.needs(Revision::F2008, span, "a function's result as a variable")?;
    }
    ensure!(
        cx,
        has_rank,
        span,
        "a value of the rank {} cannot be assigned to a variable of the rank {}",
        source.rank(),
        target.rank()
    );
    values::common_shape(cx, [&target, &source], span)?;
    ensure!(
        cx,
        !definable::is_out_of_reach(cx, &source) || !cx.program.holds_pointers(source.ty),
        source.span,
        "a pure procedure cannot copy the pointers of what it may not change"
    );
    ensure!(
        cx,
        source.ty != Type::Boz || matches!(target.ty, Type::Integer(_) | Type::Real(_)),
        source.span,
        "a BOZ literal can only be assigned to an integer or a real"
    );
    if target.is_polymorphic {
        ensure!(
            cx,
            cx.program.has(&target, Attributes::ALLOCATABLE),
            target.span,
            "a polymorphic variable can only be assigned if it is allocatable, or by a defined assignment"
        );
        cx.needs(Revision::F2008, span, "assigning a polymorphic variable")?;
        ensure!(
            cx,
            cx.program.is_extension(source.ty, target.ty),
            span,
            "{} does not extend {}",
            cx.show(source.ty),
            cx.show(target.ty)
        );
    }
    let is_extension = target.ty.derived().is_some()
        && source.is_polymorphic
        && cx.program.is_extension(source.ty, target.ty);
    let source = if target.is_polymorphic || is_extension {
        source
    } else {
        values::convert(cx, source, target.ty)?
    };
    Ok(Assignment { target, source, defined: None })
}

/// A pointer whose association may be changed here.
pub fn pointer_variable(cx: &mut Context, pointer: &ast::Expr) -> Result<(Expr, SymbolId)> {
    let pointer = expr::expression(cx, pointer)?;
    let Some(symbol) =
        cx.program.entity(&pointer).filter(|&it| cx.program[it].has(Attributes::POINTER))
    else {
        fail!(cx, pointer.span, "only a pointer can be given a target")
    };
    definable::require_definable(cx, &pointer, Change::Storage).map(|()| (pointer, symbol))
}

pub fn pointer_assignment(
    cx: &mut Context,
    pointer: &ast::Expr,
    target: &ast::Expr,
) -> Result<StmtKind> {
    let (base, bounds) = match &pointer.kind {
        ast::ExprKind::Apply(base, bounds) => (&**base, &bounds[..]),
        _ => (pointer, &[][..]),
    };
    let (span, target, (pointer, symbol)) =
        (pointer.span, entities::pointer_target(cx, target), pointer_variable(cx, base)?);
    let target = target?;
    let remap = all(bounds.iter().map(|bound| match bound.value.as_range() {
        Some([Some(lower), upper, None]) => {
            Ok((expr::scalar_integer(cx, lower)?, expr::optional_integer(cx, upper)?))
        }
        _ => fail!(cx, bound.value.span, "expected `lower:` or `lower:upper`"),
    }))?;
    let is_remapped = remap.iter().any(|it| it.1.is_some());
    if !remap.is_empty() {
        cx.needs(Revision::F2003, span, "a pointer assignment with bounds")?;
        ensure!(
            cx,
            remap.len() == pointer.rank()
                && remap.iter().all(|it| it.1.is_some() == is_remapped)
                && target.ty != Type::Null,
            span,
            "a pointer takes bounds of one form for each of its {} dimensions, and then a target",
            pointer.rank()
        );
    }
    if is_remapped && target.rank() > 1 {
        cx.needs(Revision::F2008, span, "a new shape for a target of a higher rank than 1")?;
    }
    if is_remapped {
        ensure!(
            cx,
            target.rank() == 1 || target.rank() > 1 && !designators::has_gaps(cx, &target),
            target.span,
            "a pointer with a new shape needs a target that has the rank 1, or is contiguous"
        );
        let wanted = remap.iter().try_fold(1_i128, |all, (lower, upper)| {
            all.checked_mul((upper.as_ref()?.as_int()? - lower.as_int()? + 1).max(0))
        });
        ensure!(
            cx,
            wanted.zip(target.size()).is_none_or(|(wanted, size)| wanted <= size.into()),
            target.span,
            "this has fewer elements than the pointer's new shape"
        );
    }
    pointers::check_target(cx, symbol, &target, is_remapped)
        .map(|()| StmtKind::Point(pointer, remap, target))
}

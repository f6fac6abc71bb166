//! What a pointer may point at, in an assignment, a constructor or a declaration.

use directives::Result;

use super::characteristics::{needs_interface, takes_type};
use super::context::Context;
use super::designators::locate;
use super::values::is_null;
use super::{arguments, characteristics, definable, designators, names, values};
use crate::options::Revision;
use crate::tree::{Attributes, Constant, Expr, Location, Origin, ScopeKind, SymbolId, Type};

/// `pointer` is a variable or a component. `is_remapped` says that it gets a shape of its own.
pub fn check_target(
    cx: &mut Context,
    pointer: SymbolId,
    target: &Expr,
    is_remapped: bool,
) -> Result<()> {
    let span = target.span;
    if target.ty == Type::Null {
        return Ok(());
    }
    let Some(object) = cx.object(pointer)? else {
        let Type::Procedure(given) = target.ty else {
            fail!(cx, span, "a procedure pointer's target must be a procedure")
        };
        if !is_null(target) {
            arguments::check_passed_procedure(cx, given, span)?;
        }
        if let (Some(own), Some(other)) = (cx.procedure(pointer)?, cx.procedure(given)?)
            && own.dummies.is_some() != other.dummies.is_some()
            && (own.dummies.is_some() || cx.options.revision < Revision::Extended)
            && let Some(why) =
                needs_interface(&cx.program, &own).or(needs_interface(&cx.program, &other))
        {
            fail!(
                cx,
                span,
                "the pointer and its target must both have an explicit interface, for {why}"
            );
        }
        return match characteristics::procedures_differ(cx, pointer, given, None)? {
            Some(how) => fail!(cx, span, "this does not have the pointer's interface: {how}"),
            None => Ok(()),
        };
    };
    let is_portable = object.ty.derived().is_some_and(|it| !cx.program[it].is_extensible());
    let has_type = takes_type(&cx.program, &object, target.ty)
        && !matches!(target.ty, Type::Procedure(_))
        || target.ty == Type::Unlimited && is_portable;
    ensure!(
        cx,
        has_type && (is_remapped || object.rank() == target.rank()),
        span,
        "a pointer to {} of the rank {} cannot point at {} of the rank {}",
        cx.show(object.ty),
        object.rank(),
        cx.show(target.ty),
        target.rank()
    );
    ensure!(
        cx,
        object.fixed_length().zip(target.length).is_none_or(|(own, other)| own == other),
        span,
        "a pointer to text and its target must have one length"
    );
    if is_null(target) {
        return Ok(());
    }
    ensure!(
        cx,
        definable::is_target(cx, target),
        span,
        "a pointer's target must be a `target` or another pointer"
    );
    ensure!(
        cx,
        !target.has_vector_subscript(),
        span,
        "a pointer's target cannot have a vector subscript"
    );
    ensure!(
        cx,
        is_remapped || !values::is_assumed_size(cx, target),
        span,
        "an array of assumed size needs an upper bound here"
    );
    ensure!(
        cx,
        !cx.program[pointer].has(Attributes::CONTIGUOUS) || !designators::has_gaps(cx, target),
        span,
        "a contiguous pointer cannot point at something with gaps"
    );
    ensure!(
        cx,
        !definable::is_out_of_reach(cx, target),
        span,
        "a pure procedure cannot point at what it may not change"
    );
    let is_protected = target.root().is_some_and(|it| {
        cx.program[it].has(Attributes::PROTECTED)
            && !cx.program[it].has(Attributes::POINTER)
            && names::is_outside_module(cx, cx.program[it].scope)
    });
    ensure!(
        cx,
        !is_protected || target.parts().any(|it| cx.program.has(it, Attributes::POINTER)),
        span,
        "this is protected, so only its module can point at it"
    );
    Ok(())
}

/// A pointer's first target, or `null()`.
pub fn initial_target(cx: &mut Context, pointer: SymbolId, target: &Expr) -> Result<Constant> {
    check_target(cx, pointer, target, false)?;
    let span = target.span;
    if is_null(target) {
        return Ok(Constant::Zero);
    }
    cx.needs(Revision::F2008, span, "an initial target")?;
    let fault = "an initial target must be a procedure, or saved and with constant subscripts";
    let Some(id) = target.root() else { fail!(cx, span, "{fault}") };
    if let Type::Procedure(_) = target.ty {
        ensure!(
            cx,
            cx.program[id]
                .as_procedure()
                .is_none_or(|it| matches!(it.origin, Origin::External | Origin::Module)),
            span,
            "{fault}"
        );
        return Ok(Constant::Pointer(
            Location { symbol: id, offset: 0, ty: target.ty, element_bytes: 0, axes: Vec::new() }
                .into(),
        ));
    }
    // A main program's variables are saved, though most are kept on its stack.
    if cx.program[cx.program[id].scope].kind == ScopeKind::Program {
        cx.program[id].attributes |= Attributes::SAVE;
    }
    let (symbol, scope) = (&cx.program[id], &cx.program[cx.program[id].scope]);
    let is_saved = symbol.has(Attributes::SAVE | Attributes::DATA | Attributes::COMMON)
        || scope.is_module()
        || scope.saves_all
        || cx.facts(id).is_some_and(|it| it.initializer.is_some());
    match locate(&cx.program, target).filter(|_| is_saved && !symbol.has(Attributes::DUMMY)) {
        Some(location) => Ok(Constant::Pointer(location.into())),
        None => fail!(cx, span, "{fault}"),
    }
}

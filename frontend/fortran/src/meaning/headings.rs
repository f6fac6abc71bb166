//! What a procedure's prefixes ask of its arguments and its result.

use directives::Result;

use super::attributes::is_interoperable;
use super::characteristics;
use super::context::{Context, all};
use crate::options::Revision;
use crate::tree::{Attributes, Length, Object, Origin, Procedure, ScopeKind, SymbolId};

pub fn check_heading(cx: &mut Context, id: SymbolId) -> Result<()> {
    let Some(procedure) = cx.procedure(id)? else { return Ok(()) };
    let span = cx.program[id].name.span;
    for (one, other) in [
        (Attributes::PURE, Attributes::IMPURE),
        (Attributes::RECURSIVE, Attributes::NON_RECURSIVE),
        (Attributes::ELEMENTAL, Attributes::BIND),
    ] {
        ensure!(
            cx,
            !procedure.is(one | other),
            span,
            "a procedure cannot be both `{}` and `{}`",
            one.spelling(),
            other.spelling()
        );
    }
    let host = cx.program[id].scope;
    ensure!(
        cx,
        procedure.origin != Origin::Internal
            || procedure.is(Attributes::PURE)
            || !cx.program.is_pure(host),
        span,
        "a pure procedure can only contain others that are pure"
    );
    ensure!(
        cx,
        procedure.origin != Origin::Internal
            || cx.program.procedure_of(host).is_none_or(|it| it.origin != Origin::Internal),
        span,
        "an internal procedure cannot contain others"
    );
    ensure!(
        cx,
        procedure.alternate_returns == 0
            || !procedure.prefixes.intersects(Attributes::ELEMENTAL | Attributes::BIND),
        span,
        "an elemental or interoperable subroutine has no alternate returns"
    );
    ensure!(
        cx,
        !procedure.is(Attributes::MODULE) || cx.program[host].is_module(),
        span,
        "the prefix `module` belongs in a module or a submodule"
    );
    let dummies = all(procedure.dummies().iter().map(|&it| check_dummy(cx, &procedure, it)));
    procedure.result.map_or(Ok(()), |it| check_result(cx, &procedure, it)).and(dummies.map(drop))
}

fn check_dummy(cx: &mut Context, procedure: &Procedure, id: SymbolId) -> Result<()> {
    let (object, symbol) = (cx.object(id)?, cx.program[id].clone());
    let span = symbol.name.span;
    let Some(object) = object else {
        ensure!(
            cx,
            !procedure.is(Attributes::ELEMENTAL),
            span,
            "an elemental procedure's argument cannot be a procedure"
        );
        ensure!(
            cx,
            !procedure.is(Attributes::PURE)
                || symbol.as_procedure().is_some_and(|it| it.is(Attributes::PURE)),
            span,
            "a pure procedure's dummy procedure must be pure"
        );
        return Ok(());
    };
    let (intent, has_intent) = (
        symbol.attributes & Attributes::INTENT,
        symbol.has(Attributes::INTENT | Attributes::VALUE),
    );
    if procedure.is(Attributes::ELEMENTAL) {
        ensure!(
            cx,
            object.rank() == 0 && !symbol.has(Attributes::HOLDER) && has_intent,
            span,
            "an elemental procedure's argument is a scalar with an intent or `value`, and neither allocatable nor a pointer"
        );
    }
    if procedure.is(Attributes::PURE) && !symbol.has(Attributes::POINTER) {
        if intent.is_empty() && has_intent {
            cx.needs(
                Revision::F2008,
                span,
                "a pure procedure's argument with `value` and no intent",
            )?;
        }
        ensure!(
            cx,
            has_intent && (procedure.result.is_none() || !intent.contains(Attributes::OUT)),
            span,
            "a pure procedure's argument needs an intent or `value`, and a pure function's must be `intent(in)`"
        );
        ensure!(
            cx,
            intent != Attributes::OUT || !object.is_polymorphic,
            span,
            "a pure procedure's argument with `intent(out)` cannot be polymorphic"
        );
    }
    if procedure.is(Attributes::BIND) {
        ensure!(
            cx,
            is_interoperable(&cx.program, &object),
            span,
            "an interoperable procedure's argument must have an interoperable type"
        );
        ensure!(
            cx,
            !matches!(object.length, Length::Explicit(_))
                || object.fixed_length() == Some(1) && !symbol.has(Attributes::HOLDER)
                || symbol.is_described()
                    && !symbol.has(Attributes::HOLDER)
                    && cx.options.revision == Revision::Extended,
            span,
            "an interoperable procedure's text has the length 1, or one that is assumed or deferred"
        );
        ensure!(
            cx,
            !symbol.attributes.contains(Attributes::POINTER | Attributes::CONTIGUOUS),
            span,
            "an interoperable procedure's pointer cannot be `contiguous`"
        );
        ensure!(
            cx,
            !symbol.attributes.contains(Attributes::VALUE | Attributes::OPTIONAL),
            span,
            "an interoperable procedure's argument cannot be both `value` and `optional`"
        );
        ensure!(
            cx,
            !symbol.has(Attributes::HOLDER)
                || !cx.program.any_component(object.ty, |it| it.initial().is_some()),
            span,
            "an interoperable procedure's pointer or allocatable cannot have default values"
        );
        if symbol.is_described()
            || symbol.has(Attributes::OPTIONAL)
            || object.length == Length::Assumed
        {
            cx.needs(Revision::F2018, span, "such an argument of an interoperable procedure")?;
        }
    }
    ensure!(
        cx,
        !symbol.has(Attributes::VALUE)
            || object.length == Length::NotText
            || object.fixed_length().is_some(),
        span,
        "text with `value` needs a constant length"
    );
    Ok(())
}

fn check_result(cx: &mut Context, procedure: &Procedure, id: SymbolId) -> Result<()> {
    let (object, symbol) = (cx.object(id)?, cx.program[id].clone());
    let span = symbol.name.span;
    let is_plain =
        object.as_ref().is_some_and(|it| it.rank() == 0) && !symbol.has(Attributes::HOLDER);
    ensure!(
        cx,
        is_plain || !procedure.prefixes.intersects(Attributes::ELEMENTAL | Attributes::BIND),
        span,
        "an elemental or interoperable function's result is a scalar, and neither allocatable nor a pointer"
    );
    let Some(object) = object else { return Ok(()) };
    ensure!(
        cx,
        !procedure.is(Attributes::BIND)
            || !object.is_polymorphic
                && (!object.ty.is_text() || object.fixed_length() == Some(1))
                && is_interoperable(&cx.program, &object),
        span,
        "an interoperable function's result must have an interoperable type, and text the length 1"
    );
    ensure!(
        cx,
        !procedure.is(Attributes::PURE)
            || !object.is_polymorphic
            || !symbol.has(Attributes::ALLOCATABLE),
        span,
        "a pure function's result cannot be both polymorphic and allocatable"
    );
    let is_interface =
        procedure.scope.is_some_and(|it| cx.program[it].kind == ScopeKind::Interface);
    let may_assume = is_plain
        && (procedure.origin == Origin::External && !is_interface
            || procedure.origin == Origin::Held)
        && !procedure
            .prefixes
            .intersects(Attributes::PURE | Attributes::RECURSIVE | Attributes::ELEMENTAL);
    ensure!(
        cx,
        object.length != Length::Assumed
            || may_assume
            || is_interface && is_plain && procedure.origin == Origin::External,
        span,
        "only an external function that is scalar, and not pure or recursive, can have an assumed length"
    );
    Ok(())
}

/// The results of a function's entries share their storage.
pub fn check_entries(cx: &mut Context, entries: &[(SymbolId, Option<u32>)]) -> Result<()> {
    let results =
        Vec::from_iter(entries.iter().filter_map(|it| cx.program[it.0].as_procedure()?.result));
    for &other in results.iter().skip(1) {
        let (Some(first), Some(own), span) =
            (cx.object(results[0])?, cx.object(other)?, cx.program[other].name.span)
        else {
            continue;
        };
        let is_alike =
            (first.ty, first.rank(), cx.program[results[0]].attributes & Attributes::HOLDER)
                == (own.ty, own.rank(), cx.program[other].attributes & Attributes::HOLDER);
        ensure!(
            cx,
            is_alike || first.is_fixed() && own.is_fixed(),
            span,
            "where one entry returns text of assumed length, all must"
        );
        let is_simple = |id: SymbolId, it: &Object| {
            it.ty.is_plain() && it.rank() == 0 && !cx.program[id].has(Attributes::HOLDER)
        };
        ensure!(
            cx,
            is_alike || is_simple(results[0], &first) && is_simple(other, &own),
            span,
            "the results of entries are alike, or else all scalar numbers or logicals"
        );
    }
    Ok(())
}

/// A separate module procedure that repeats its heading must repeat it exactly.
pub fn check_separate(cx: &mut Context, id: SymbolId) -> Result<()> {
    let (name, scope) = (cx.program[id].name.clone(), cx.program[id].scope);
    let Some(&interface) = cx.program[scope].names.get(&name.name).filter(|&&it| {
        it != id && cx.program[it].as_procedure().is_some_and(|it| it.is(Attributes::MODULE))
    }) else {
        return Ok(());
    };
    if let Some(how) = characteristics::procedures_differ(cx, interface, id, None)?
        .or(characteristics::procedures_differ(cx, id, interface, None)?)
    {
        fail!(cx, name.span, "this differs from its interface: {how}");
    }
    let [own, declared] = [id, interface]
        .map(|it| cx.program[it].as_procedure().is_some_and(|it| it.is(Attributes::BIND)));
    ensure!(
        cx,
        own == declared,
        name.span,
        "this and its interface must both have `bind(c)`, or neither"
    );
    Ok(())
}

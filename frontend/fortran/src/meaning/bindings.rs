//! The rules on a complete derived type: its components, its bindings and its final procedures.

use std::iter::zip;

use directives::Result;
use rustc_hash::FxHashSet;
use source::Span;

use super::attributes::is_interoperable;
use super::context::{Context, all};
use super::{attributes, characteristics, generics, names};
use crate::options::Revision;
use crate::syntax::ast;
use crate::tree::{Attributes, Binding, DerivedId, Ident, Origin, SymbolId, Type};

pub fn check_derived(
    cx: &mut Context,
    id: DerivedId,
    definition: &ast::TypeDefinition,
) -> Result<()> {
    let derived = cx.program[id].clone();
    let span = derived.name.span;
    let components = all(derived
        .components()
        .skip(derived.parent.iter().len())
        .map(|it| check_component(cx, id, it)));
    let is_empty = derived.attributes.contains(Attributes::BIND) && derived.fields.is_empty();
    cx.frown(is_empty, span, "a type with `bind(c)` and no components")?;
    let is_marked = definition
        .components
        .iter()
        .chain(&definition.bindings)
        .any(|it| it.1.attributes.intersects(Attributes::ACCESS));
    ensure!(
        cx,
        !is_marked || cx.program[derived.scope].is_module(),
        span,
        "only a module's type can have public or private members"
    );
    ensure!(
        cx,
        !derived.attributes.contains(Attributes::SEQUENCE | Attributes::BIND),
        span,
        "a type cannot have both `sequence` and `bind(c)`"
    );
    if let Some(deferred) =
        derived.bindings.iter().find(|it| it.attributes.contains(Attributes::DEFERRED))
    {
        ensure!(
            cx,
            derived.attributes.contains(Attributes::ABSTRACT),
            span,
            "this type must be abstract, or define the deferred binding `{}`",
            deferred.name
        );
    }
    let bindings = all(definition.bindings.iter().map(|(name, _)| check_binding(cx, id, name)));
    let generics = all(definition.generics.iter().map(|(name, ..)| {
        let members = derived
            .generic(&name.name)
            .unwrap_or_default()
            .iter()
            .map(|&it| (derived.bindings[it].procedure, derived.bindings[it].pass));
        let members = Vec::from_iter(members);
        ensure!(
            cx,
            !name.name.contains('(') || members.iter().all(|it| it.1.is_some()),
            name.span,
            "an operator's binding cannot have `nopass`"
        );
        generics::check_generic(cx, name, &members)
    }));
    components.and(bindings).and(generics)?;
    check_finals(cx, id, definition)
}

fn check_component(cx: &mut Context, id: DerivedId, component: SymbolId) -> Result<()> {
    let (symbol, attributes) = (cx.program[component].clone(), cx.program[id].attributes);
    let span = symbol.name.span;
    ensure!(
        cx,
        !attributes.contains(Attributes::BIND)
            || !symbol.has(Attributes::HOLDER)
                && symbol.as_object().is_some_and(|it| is_interoperable(&cx.program, it)
                    && it.fixed_length().is_none_or(|it| it == 1)),
        span,
        "a component of an interoperable type is interoperable, and neither allocatable nor a pointer"
    );
    let Some(object) = symbol.as_object() else {
        cx.needs(Revision::F2003, span, "a procedure component")?;
        return check_passed(cx, id, component, symbol.as_procedure().and_then(|it| it.pass), span);
    };
    if symbol.has(Attributes::ALLOCATABLE) {
        cx.needs(
            if object.ty == Type::Derived(id) { Revision::F2008 } else { Revision::F2003 },
            span,
            "this allocatable component",
        )?;
    }
    ensure!(
        cx,
        !attributes.contains(Attributes::SEQUENCE)
            || object.ty.derived().is_none_or(|it| !cx.program[it].is_extensible()),
        span,
        "a component of a type with `sequence` cannot have a type without it"
    );
    attributes::check_form(cx, &symbol, object)
}

fn check_passed(
    cx: &mut Context,
    id: DerivedId,
    procedure: SymbolId,
    pass: Option<usize>,
    span: Span,
) -> Result<()> {
    let Some(dummy) = pass.and_then(|at| Some(cx.program[procedure].as_procedure()?.dummies()[at]))
    else {
        return Ok(());
    };
    let is_fit = cx.object(dummy)?.is_some_and(|it| {
        cx.program.is_same_type(it.ty, Type::Derived(id))
            && it.rank() == 0
            && it.is_polymorphic == cx.program[id].is_extensible()
    }) && !cx.program[dummy].has(Attributes::HOLDER);
    ensure!(
        cx,
        is_fit,
        span,
        "the argument `{}` takes the object, so it must be a plain scalar of this type, and polymorphic if the type is extensible",
        cx.program[dummy].name.name
    );
    Ok(())
}

fn check_binding(cx: &mut Context, id: DerivedId, name: &Ident) -> Result<()> {
    let span = name.span;
    let find =
        |id: DerivedId| cx.program[id].bindings.iter().find(|it| it.name == name.name).cloned();
    let (Some(own), inherited) = (find(id), cx.program[id].parent.and_then(find)) else {
        return Ok(());
    };
    check_passed(cx, id, own.procedure, own.pass, span)?;
    let Some(inherited) = inherited.filter(|it| {
        !it.attributes.contains(Attributes::PRIVATE) || !names::is_outside_module(cx, it.scope)
    }) else {
        return Ok(());
    };
    ensure!(
        cx,
        !inherited.attributes.contains(Attributes::NON_OVERRIDABLE),
        span,
        "`{}` is `non_overridable`",
        name.name
    );
    let added =
        own.attributes & (Attributes::DEFERRED | Attributes::PRIVATE) & !inherited.attributes;
    ensure!(
        cx,
        added.is_empty(),
        span,
        "this cannot be `{}`, as the binding that it overrides is not",
        added.spelling()
    );
    let outline = |it: &Binding| {
        cx.program[it.procedure].as_procedure().map(|procedure| {
            (
                it.pass,
                procedure.is(Attributes::ELEMENTAL),
                Vec::from_iter(procedure.dummies().iter().map(|&it| cx.program[it].name.clone())),
            )
        })
    };
    ensure!(
        cx,
        outline(&own) == outline(&inherited),
        span,
        "an overriding binding has the same names for its arguments, passes the same one, and is elemental if the other is"
    );
    match characteristics::procedures_differ(cx, inherited.procedure, own.procedure, own.pass)? {
        Some(how) => fail!(cx, span, "this differs from the binding that it overrides: {how}"),
        None => Ok(()),
    }
}

fn check_finals(cx: &mut Context, id: DerivedId, definition: &ast::TypeDefinition) -> Result<()> {
    let mut ranks = FxHashSet::default();
    for (name, procedure) in zip(&definition.finals, cx.program[id].finals.clone()) {
        let procedure =
            cx.procedure(procedure)?.filter(|it| it.is_subroutine && it.origin == Origin::Module);
        let Some(&[dummy]) = procedure.as_ref().map(|it| it.dummies()) else {
            fail!(cx, name.span, "a final procedure is a module's subroutine with one argument")
        };
        let (object, attributes) = (cx.object(dummy)?, cx.program[dummy].attributes);
        let is_plain = !attributes
            .intersects(Attributes::HOLDER | Attributes::OPTIONAL | Attributes::VALUE)
            && attributes & Attributes::INTENT != Attributes::OUT;
        let Some(object) =
            object.filter(|it| is_plain && it.ty == Type::Derived(id) && !it.is_polymorphic)
        else {
            fail!(
                cx,
                name.span,
                "a final procedure's argument is a plain variable of this type, without `intent(out)`"
            )
        };
        let takes_all = attributes.contains(Attributes::ANY_RANK);
        ensure!(
            cx,
            ranks.insert(object.rank()) && (!takes_all || definition.finals.len() == 1),
            name.span,
            "another final procedure takes this rank"
        );
    }
    Ok(())
}

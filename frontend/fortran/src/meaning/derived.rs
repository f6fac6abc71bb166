//! Completes a derived type: lays out its components, and lists its bindings.

use directives::Result;

use super::constructors::component_at;
use super::context::{Context, Declared, all};
use super::{entities, names};
use crate::syntax::ast;
use crate::syntax::ast::{Facts, TypeDefinition};
use crate::tree::{
    Attributes, Binding, Constant, Derived, DerivedId, Ident, Object, Origin, Symbol, SymbolId,
    SymbolKind, Type,
};

/// `instance` is the parent, if the definition names a template for that.
pub fn complete_derived(
    cx: &mut Context,
    id: DerivedId,
    definition: &TypeDefinition,
    instance: Option<DerivedId>,
) -> Result<()> {
    let name = &definition.name;
    ensure!(
        cx,
        !["integer", "real", "complex", "logical", "character", "doubleprecision", "doublecomplex"]
            .contains(&&*name.name),
        name.span,
        "a derived type cannot have the name of an intrinsic one"
    );
    ensure!(
        cx,
        cx.program[id].is_extensible()
            || definition.parent.is_none()
                && !definition.attributes.contains(Attributes::ABSTRACT)
                && definition.bindings.is_empty()
                && definition.finals.is_empty(),
        name.span,
        "a type with `sequence` or `bind(c)` has no parent and no bindings, and is not abstract"
    );
    if let Some(parent) = &definition.parent {
        inherit(cx, id, parent, instance)?;
    }
    let fields =
        all(definition.components.iter().map(|(name, facts)| add_component(cx, id, name, facts)));
    let derived = &mut cx.program[id];
    derived.size = derived.size.next_multiple_of(derived.align.into());
    fields?;
    add_bindings(cx, id, definition)?;
    let components = Vec::from_iter(cx.program[id].components());
    all(components.iter().map(|&it| entities::resolve_initializer(cx, it)))?;
    // An offloaded `do concurrent` follows pointer components that its iterations may not.
    let first = |&it: &SymbolId| {
        cx.program
            .first_value(it)
            .or((cx.options.stdpar && cx.program[it].is_described()).then_some(Constant::Zero))
    };
    let defaults = Vec::from_iter(components.iter().map(first));
    cx.program[id].default = match defaults.iter().flatten().any(|it| *it != Constant::Zero) {
        true => Some(Constant::List(
            defaults.into_iter().map(|it| it.unwrap_or(Constant::Zero)).collect(),
        )),
        false => defaults.into_iter().flatten().next(),
    };
    Ok(())
}

fn inherit(
    cx: &mut Context,
    id: DerivedId,
    name: &Ident,
    instance: Option<DerivedId>,
) -> Result<()> {
    let (symbol, parent) = names::type_named(cx, name)?;
    let parent = instance.unwrap_or(parent);
    let is_later = cx.program[symbol].scope == cx.scope
        && cx.declared.get(&symbol).is_some_and(|it| Some(it.order) >= cx.order);
    ensure!(cx, !is_later, name.span, "the type `{}` is used before it is defined", name.name);
    cx.resolve(symbol)?;
    let inherited = cx.program[parent].clone();
    ensure!(
        cx,
        inherited.is_extensible(),
        name.span,
        "a type with `sequence` or `bind(c)` cannot be extended"
    );
    let kind = SymbolKind::Object(Object::scalar(Type::Derived(parent)).into());
    let field = cx.program.add_symbol(Symbol {
        name: name.clone(),
        scope: cx.scope,
        attributes: Attributes::empty(),
        kind,
    });
    let Derived { name, scope, attributes, parameters, .. } = cx.program[id].clone();
    cx.program[id] = Derived {
        name,
        scope,
        attributes,
        parent: Some(parent),
        parameters,
        fields: vec![(field, 0)],
        finals: Vec::new(),
        default: None,
        foreign_table: None,
        ..inherited
    };
    Ok(())
}

fn add_component(cx: &mut Context, id: DerivedId, name: &Ident, facts: &Facts) -> Result<()> {
    let (span, attributes) = (name.span, facts.attributes);
    let is_hidden = |path: Vec<u32>| {
        let it = &cx.program[component_at(&cx.program, id, &path)];
        it.has(Attributes::PRIVATE) && names::is_outside_module(cx, it.scope)
    };
    ensure!(
        cx,
        cx.program.component_path(id, &name.name).is_none_or(is_hidden)
            && cx.program[id].bindings.iter().all(|it| it.name != name.name),
        span,
        "there is already a component or a binding named `{}`",
        name.name
    );
    let allowed = Attributes::HOLDER
        | Attributes::ACCESS
        | Attributes::POINTS
        | Attributes::DATA
        | if attributes.contains(Attributes::PROCEDURE) {
            Attributes::PROCEDURE | Attributes::EXTERNAL | Attributes::PASS | Attributes::NOPASS
        } else {
            Attributes::CONTIGUOUS
        };
    ensure!(
        cx,
        allowed.contains(attributes),
        span,
        "a component cannot have the attribute `{}`",
        (attributes - allowed).spelling()
    );
    ensure!(
        cx,
        !attributes.contains(Attributes::PROCEDURE) || attributes.contains(Attributes::POINTER),
        span,
        "a procedure component must be a pointer"
    );
    let symbol = cx.program.add_symbol(Symbol {
        name: name.clone(),
        scope: cx.scope,
        attributes,
        kind: SymbolKind::Pending,
    });
    cx.declared.insert(
        symbol,
        Declared { facts: facts.clone(), order: cx.order.unwrap_or(0), ..Declared::default() },
    );
    cx.resolve(symbol)?;
    if cx.program[symbol].as_procedure().is_some() {
        let pass = passed_position(cx, symbol, name, facts)?;
        cx.change_procedure(symbol, |it| it.pass = pass);
    }
    let object = cx.program[symbol].as_object().cloned();
    let Some((size, align)) =
        cx.program.storage(symbol).filter(|_| object.as_ref().is_none_or(|it| it.is_fixed()))
    else {
        fail!(cx, span, "a component's size must be a constant")
    };
    cx.program[id].owns_memory |= attributes.contains(Attributes::ALLOCATABLE);
    if let Some(inner) =
        object.and_then(|it| it.ty.derived()).filter(|_| !cx.program[symbol].is_described())
    {
        ensure!(
            cx,
            inner != id,
            span,
            "a component of its own type must be a pointer or allocatable"
        );
        let inner = &cx.program[inner];
        let (owns, is_finalized, assigns) = (
            inner.owns_memory,
            inner.is_finalized,
            inner.has_assigning_component || inner.generic("assignment(=)").is_some(),
        );
        let derived = &mut cx.program[id];
        derived.owns_memory |= owns;
        derived.is_finalized |= is_finalized;
        derived.has_assigning_component |= assigns;
    }
    let derived = &mut cx.program[id];
    let offset = derived.size.next_multiple_of(align.into());
    (derived.size, derived.align) = (offset + size, derived.align.max(align));
    derived.fields.push((symbol, offset));
    Ok(())
}

/// Which dummy argument of a binding or of a procedure component takes the object.
fn passed_position(
    cx: &mut Context,
    procedure: SymbolId,
    name: &Ident,
    facts: &Facts,
) -> Result<Option<usize>> {
    if facts.attributes.contains(Attributes::NOPASS) {
        return Ok(None);
    }
    let is_wanted =
        |&it: &SymbolId| facts.pass.as_ref().is_none_or(|name| cx.program[it].name == *name);
    let position =
        cx.program[procedure].as_procedure().and_then(|it| it.dummies().iter().position(is_wanted));
    ensure!(
        cx,
        position.is_some(),
        name.span,
        "`{}` needs `nopass`, or an interface with an argument for the object",
        name.name
    );
    Ok(position)
}

fn add_binding(cx: &mut Context, id: DerivedId, name: &Ident, facts: &Facts) -> Result<()> {
    let (span, attributes) = (
        name.span,
        facts.attributes - Attributes::EXTERNAL - Attributes::PROCEDURE - Attributes::POINTS,
    );
    let allowed = Attributes::ACCESS
        | Attributes::PASS
        | Attributes::NOPASS
        | Attributes::DEFERRED
        | Attributes::NON_OVERRIDABLE;
    let is_deferred = attributes.contains(Attributes::DEFERRED);
    ensure!(
        cx,
        allowed.contains(attributes),
        span,
        "a binding cannot have the attribute `{}`",
        (attributes - allowed).spelling()
    );
    ensure!(
        cx,
        is_deferred == facts.interface.is_some()
            && facts.ty.is_none()
            && !(is_deferred
                && (facts.initializer.is_some()
                    || attributes.contains(Attributes::NON_OVERRIDABLE))),
        span,
        "a deferred binding has an interface, no procedure and no `non_overridable`, and any other has no interface"
    );
    ensure!(
        cx,
        !is_deferred || cx.program[id].attributes.contains(Attributes::ABSTRACT),
        span,
        "only an abstract type can have a deferred binding"
    );
    ensure!(
        cx,
        cx.program.component_path(id, &name.name).is_none()
            && cx.program[id].generic(&name.name).is_none(),
        span,
        "there is already a component or a generic binding named `{}`",
        name.name
    );
    let target = facts
        .initializer
        .as_ref()
        .and_then(ast::Expr::as_ident)
        .or(facts.interface.clone())
        .unwrap_or(name.clone());
    let procedure = names::procedure_named(cx, &target)?;
    let is_fit = cx.procedure(procedure)?.is_some_and(|it| {
        it.dummies.is_some()
            && (is_deferred || matches!(it.origin, Origin::Module | Origin::External))
    });
    ensure!(
        cx,
        is_fit,
        target.span,
        "a binding needs a module procedure, or an external one with an explicit interface"
    );
    let binding = Binding {
        name: name.name.clone(),
        procedure,
        attributes,
        pass: passed_position(cx, procedure, name, facts)?,
        scope: cx.scope,
    };
    let bindings = &mut cx.program[id].bindings;
    match bindings.iter_mut().find(|it| it.name == name.name) {
        Some(inherited) => *inherited = binding,
        None => bindings.push(binding),
    }
    Ok(())
}

fn add_bindings(cx: &mut Context, id: DerivedId, definition: &TypeDefinition) -> Result<()> {
    all(definition.bindings.iter().enumerate().map(|(position, (name, facts))| {
        ensure!(
            cx,
            definition.bindings[..position].iter().all(|it| it.0 != *name),
            name.span,
            "there is already a binding named `{}`",
            name.name
        );
        add_binding(cx, id, name, facts)
    }))?;
    for (generic, access, specifics) in &definition.generics {
        let derived = &cx.program[id];
        ensure!(
            cx,
            derived.bindings.iter().all(|it| it.name != generic.name)
                && cx.program.component_path(id, &generic.name).is_none(),
            generic.span,
            "there is already a component or a specific binding named `{}`",
            generic.name
        );
        let positions = all(specifics.iter().map(|name| {
            cx.program[id].bindings.iter().position(|it| it.name == name.name).ok_or_else(|| {
                cx.error(name.span, format!("this type has no specific binding `{}`", name.name))
            })
        }))?;
        let is_own = |it: &&(Ident, Attributes, Vec<Ident>)| it.0 == *generic;
        let named = Vec::from_iter(definition.generics.iter().filter(is_own).flat_map(|it| &it.2));
        if let Some(twice) =
            specifics.iter().find(|name| named.iter().filter(|it| *it == name).count() > 1)
        {
            fail!(cx, twice.span, "`{}` is already in this generic binding", twice.name);
        }
        let generics = &mut cx.program[id].generics;
        match generics.iter_mut().find(|it| it.0 == generic.name) {
            Some(known) => {
                known.1 &= *access;
                known.2.extend(positions)
            }
            None => generics.push((generic.name.clone(), *access, positions)),
        }
    }
    cx.program[id].finals = all(definition.finals.iter().map(|it| names::procedure_named(cx, it)))?;
    cx.program[id].is_finalized |= !definition.finals.is_empty();
    Ok(())
}

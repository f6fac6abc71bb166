//! Gathers what a scope's declarations say into symbols, without working any of it out.

use std::rc::Rc;

use directives::Result;

use super::context::{Context, Declared, all};
use super::{names, uses};
use crate::syntax::ast;
use crate::syntax::ast::{Declaration, Facts, Unit, UnitKind};
use crate::tree::{
    Attributes, Derived, Ident, Origin, Procedure, ScopeId, ScopeKind, Symbol, SymbolId, SymbolKind,
};

/// A unit whose declarations have been collected, with the units inside it.
pub struct Collected {
    pub scope: ScopeId,
    pub unit: Rc<Unit>,
    pub entries: Vec<(SymbolId, Option<u32>)>,
    pub interfaces: Vec<Collected>,
    pub contained: Vec<Collected>,
}

pub fn open_unit(cx: &mut Context, kind: ScopeKind, unit: &Rc<Unit>) -> Collected {
    let scope = cx.inner_scope(kind);
    cx.program[scope].name = Some(unit.name.clone());
    Collected {
        scope,
        unit: unit.clone(),
        entries: Vec::new(),
        interfaces: Vec::new(),
        contained: Vec::new(),
    }
}

/// The current scope's own entity of this name, which may be new.
pub fn own_symbol(cx: &mut Context, name: &Ident) -> Result<SymbolId> {
    let scope = &cx.program[cx.scope];
    let is_unit = scope.name.as_ref() == Some(name)
        && matches!(scope.kind, ScopeKind::Module | ScopeKind::Program | ScopeKind::BlockData)
        && &*name.name != "main"
        && !scope.is_imported;
    let known = scope.names.get(&name.name).copied();
    ensure!(cx, !is_unit, name.span, "`{}` is the name of this program unit", name.name);
    let Some(symbol) = known else {
        return Ok(names::new_symbol(cx, cx.scope, name, Attributes::empty(), SymbolKind::Pending));
    };
    ensure!(
        cx,
        cx.program[symbol].scope == cx.scope
            && matches!(cx.program[symbol].kind, SymbolKind::Pending),
        name.span,
        "`{}` already has a meaning in this scope",
        name.name
    );
    Ok(symbol)
}

/// The dummy arguments and the result of a heading, in the current scope. Entries share them.
fn heading(cx: &mut Context, head: &Unit, origin: Origin) -> Result<Procedure> {
    let (stars, names): (Vec<_>, Vec<_>) = head.arguments.iter().partition(|it| &*it.name == "*");
    let mut dummies = Vec::new();
    for name in names {
        let dummy = own_symbol(cx, name)?;
        ensure!(
            cx,
            !dummies.contains(&dummy)
                && *name != head.name
                && !cx.program[dummy].has(Attributes::RESULT),
            name.span,
            "the name `{}` stands twice in this heading",
            name.name
        );
        cx.program[dummy].attributes |= Attributes::DUMMY;
        dummies.push(dummy);
    }
    let mut result = None;
    if head.kind == UnitKind::Function {
        let name = head.result.as_ref().unwrap_or(&head.name);
        let symbol = *result.insert(own_symbol(cx, name)?);
        ensure!(
            cx,
            head.result.as_ref() != Some(&head.name) && !cx.program[symbol].has(Attributes::DUMMY),
            name.span,
            "a result's name is neither the function's nor an argument's"
        );
        cx.program[symbol].attributes |= Attributes::RESULT;
        if head.facts.ty.is_some() {
            let declared = cx.declared.entry(symbol).or_default();
            (declared.facts.ty, declared.order) = (head.facts.ty.clone(), usize::MAX);
        }
    }
    let mut prefixes = head.facts.attributes;
    if prefixes.contains(Attributes::ELEMENTAL) && !prefixes.contains(Attributes::IMPURE) {
        prefixes |= Attributes::PURE;
    }
    Ok(Procedure {
        dummies: Some(dummies),
        result,
        alternate_returns: stars.len(),
        is_subroutine: result.is_none(),
        prefixes,
        scope: Some(cx.scope),
        ..Procedure::new(origin)
    })
}

/// The interface of a separate module procedure.
fn separate_interface(cx: &Context, name: &Ident) -> Option<SymbolId> {
    names::lookup(cx, &name.name)
        .filter(|&it| cx.program[it].as_procedure().is_some_and(|it| it.is(Attributes::MODULE)))
}

/// Declares a procedure that has a body or an interface body, and its entries.
pub fn declare_procedure(
    cx: &mut Context,
    unit: &Rc<Unit>,
    kind: ScopeKind,
    origin: Origin,
) -> Result<Collected> {
    let (host, mut opened) = (cx.scope, open_unit(cx, kind, unit));
    let scope = opened.scope;
    cx.program[scope].has_entries = unit.entries().next().is_some();
    for (head, label) in
        [(unit, None)].into_iter().chain(unit.entries().map(|(head, label)| (head, Some(label))))
    {
        let name = &head.name;
        ensure!(
            cx,
            label.is_none() || kind == ScopeKind::Procedure && origin != Origin::Internal,
            name.span,
            "only an external or a module procedure can have an entry"
        );
        let is_separate = kind == ScopeKind::Procedure
            && (head.kind == UnitKind::Separate
                || head.facts.attributes.contains(Attributes::MODULE)
                    && (separate_interface(cx, name).is_some()
                        || cx.program[host].kind != ScopeKind::Module));
        let symbol = if is_separate {
            let Some(interface) = separate_interface(cx, name) else {
                fail!(cx, name.span, "no module declares an interface for this procedure")
            };
            define_separate(cx, head, interface, scope)?
        } else {
            let symbol = if host == Context::GLOBAL {
                cx.program.declare(host, name, Attributes::empty(), SymbolKind::Pending)
            } else {
                own_symbol(cx, name)?
            };
            let is_held = cx.program[symbol]
                .has(Attributes::DUMMY | Attributes::POINTER | Attributes::RESULT);
            let is_said =
                cx.facts(symbol).is_some_and(|it| it.ty.is_some() || it.dimensions.is_some())
                    || cx.program[symbol].has(Attributes::EXTERNAL | Attributes::INTRINSIC);
            ensure!(
                cx,
                !is_said
                    && (!is_held || kind == ScopeKind::Interface && origin != Origin::Abstract),
                name.span,
                "`{}` already has a meaning in this scope",
                name.name
            );
            let origin = if is_held {
                Origin::Held
            } else if head.facts.attributes.contains(Attributes::MODULE) {
                Origin::Module
            } else {
                origin
            };
            cx.program[symbol].kind =
                SymbolKind::Procedure(cx.in_scope(scope, |cx| heading(cx, head, origin))?.into());
            cx.declared.entry(symbol).or_default().facts = Facts { ty: None, ..head.facts.clone() };
            symbol
        };
        // An external procedure has no host to find its own name in.
        if host == Context::GLOBAL || kind == ScopeKind::Interface {
            cx.program[scope].names.entry(name.name.clone()).or_insert(symbol);
        }
        cx.program[scope].procedure.get_or_insert(symbol);
        opened.entries.push((symbol, label));
    }
    if kind == ScopeKind::Interface
        && !unit.facts.attributes.contains(Attributes::MODULE)
        && !cx.program[scope].is_imported
    {
        cx.rules_mut(scope).imports = Some(Vec::new());
    }
    Ok(opened)
}

/// The definition is a symbol of its own, which has the interface's place and name.
fn define_separate(
    cx: &mut Context,
    head: &Unit,
    interface: SymbolId,
    scope: ScopeId,
) -> Result<SymbolId> {
    let declared =
        cx.procedure(interface)?.map_or(Procedure::new(Origin::Module), |it| Procedure::clone(&it));
    let own = if head.kind == UnitKind::Separate {
        for &symbol in declared.dummies().iter().chain(&declared.result) {
            cx.resolve(symbol)?;
            cx.program[symbol].scope = scope;
            let name = cx.program[symbol].name.name.clone();
            cx.program[scope].names.insert(name, symbol);
            cx.program[scope].symbols.push(symbol);
        }
        Procedure { scope: Some(scope), ..declared }
    } else {
        Procedure {
            label: declared.label,
            ..cx.in_scope(scope, |cx| heading(cx, head, Origin::Module))?
        }
    };
    Ok(cx.program.add_symbol(Symbol {
        name: head.name.clone(),
        kind: SymbolKind::Procedure(own.into()),
        ..cx.program[interface].clone()
    }))
}

/// Collects a unit's declarations, and those of the units inside it. Faults go no further.
pub fn collect_unit(cx: &mut Context, opened: &mut Collected) {
    cx.in_scope(opened.scope, |cx| {
        let unit = opened.unit.clone();
        opened.interfaces = collect_declarations(cx, &unit.body.declarations);
        let origin =
            if cx.program[cx.scope].is_module() { Origin::Module } else { Origin::Internal };
        // A `module procedure` takes its arguments from an interface body, so it waits for those.
        let declare = |cx: &mut Context, is_separate: bool| -> Vec<Collected> {
            let units =
                unit.contained.iter().filter(|it| (it.kind == UnitKind::Separate) == is_separate);
            units
                .filter_map(|it| declare_procedure(cx, it, ScopeKind::Procedure, origin).ok())
                .collect()
        };
        opened.contained = declare(cx, false);
        collect_references(cx, &unit.body.declarations);
        opened.interfaces.iter_mut().for_each(|inner| collect_unit(cx, inner));
        opened.contained.extend(declare(cx, true));
        opened.contained.iter_mut().for_each(|inner| collect_unit(cx, inner));
    })
}

/// Returns the interface bodies, whose own declarations are not collected yet.
pub fn collect_declarations(cx: &mut Context, declarations: &[Declaration]) -> Vec<Collected> {
    let mut interfaces = Vec::new();
    for (order, declaration) in declarations.iter().enumerate() {
        let _ =
            match declaration {
                Declaration::Use(statement) => uses::use_module(cx, statement, declarations),
                Declaration::Interface(interface) => {
                    let origin =
                        if interface.is_abstract { Origin::Abstract } else { Origin::External };
                    interfaces.extend(interface.bodies.iter().filter_map(|it| {
                        declare_procedure(cx, it, ScopeKind::Interface, origin).ok()
                    }));
                    Ok(())
                }
                _ => collect_declaration(cx, declaration, order),
            };
    }
    interfaces
}

fn collect_declaration(cx: &mut Context, declaration: &Declaration, order: usize) -> Result<()> {
    let scope = cx.scope;
    let kind = cx.program[scope].kind;
    match declaration {
        Declaration::Import(names, span) => {
            ensure!(
                cx,
                kind == ScopeKind::Interface
                    && (cx.program[scope].is_imported
                        || !cx
                            .program
                            .procedure_of(scope)
                            .is_some_and(|it| it.is(Attributes::MODULE))),
                *span,
                "`import` belongs in an interface body, other than that of a module procedure"
            );
            let imports = &mut cx.rules_mut(scope).imports;
            *imports = imports
                .take()
                .filter(|_| !names.is_empty())
                .map(|it| it.into_iter().chain(names.iter().map(|it| it.name.clone())).collect());
            for name in names {
                ensure!(
                    cx,
                    names::lookup(cx, &name.name).is_some()
                        || names::specifics(cx, &name.name).is_some(),
                    name.span,
                    "the host has nothing named `{}`",
                    name.name
                );
            }
        }
        Declaration::ImplicitNone([types, procedures], span) => {
            let rules = cx.rules_mut(scope);
            let is_repeated = *types && (rules.has_implicit_none || !rules.implicit.is_empty());
            rules.has_implicit_none |= types;
            rules.needs_external |= procedures;
            ensure!(
                cx,
                !is_repeated && kind != ScopeKind::Block,
                *span,
                "`implicit none` stands once in a scoping unit, with no other `implicit`, and not in a `block`"
            );
        }
        Declaration::Implicit(rules) => {
            for (ty, ranges) in rules {
                for letter in ranges.iter().flat_map(|&(first, last)| first..=last) {
                    let rules = cx.rules_mut(scope);
                    let is_new = rules.implicit.insert(letter, ty.clone()).is_none()
                        && !rules.has_implicit_none;
                    ensure!(
                        cx,
                        is_new && kind != ScopeKind::Block,
                        ty.span,
                        "the letter `{}` cannot get an implicit type here",
                        letter as char
                    );
                }
            }
        }
        Declaration::Entities(entities) => {
            _ = all(entities.iter().map(|(name, facts)| add_facts(cx, name, facts, order)))?
        }
        Declaration::Default(Attributes::SAVE, _) => cx.program[scope].saves_all = true,
        Declaration::Default(access, span) => {
            ensure!(
                cx,
                kind == ScopeKind::Module,
                *span,
                "`public` and `private` belong in a module's specification part"
            );
            cx.rules_mut(scope).is_private = *access == Attributes::PRIVATE;
        }
        Declaration::Type(definition) => {
            let (symbol, name) = (own_symbol(cx, &definition.name)?, &definition.name);
            ensure!(
                cx,
                cx.facts(symbol).is_none_or(|it| it.ty.is_none())
                    && !cx.program[symbol].has(Attributes::DUMMY),
                name.span,
                "`{}` already has a meaning in this scope",
                name.name
            );
            cx.program[symbol].kind = SymbolKind::Derived(cx.program.add_type(Derived::new(
                name.clone(),
                scope,
                definition.attributes,
            )));
            cx.declared.insert(
                symbol,
                Declared { definition: Some(definition.clone()), order, ..Declared::default() },
            );
            set_access(cx, name, definition.attributes)?;
        }
        Declaration::Enum(enumerators) => collect_enumerators(cx, enumerators, order)?,
        Declaration::Namelist(group, _) => collect_group(cx, group)?,
        Declaration::Directive(line) => cx.program[scope].directives.push(line.clone()),
        _ => {}
    }
    Ok(())
}

/// Adding to a module's group makes a group of this scope, which begins with the module's members.
fn collect_group(cx: &mut Context, group: &Ident) -> Result<()> {
    let known = cx.program[cx.scope].names.get(&group.name).map(|&it| &cx.program[it]);
    if let Some(Symbol { kind: kind @ SymbolKind::Namelist(_), scope, .. }) = known {
        if *scope != cx.scope {
            let kind = kind.clone();
            cx.frown(true, group.span, "adding to a module's namelist")?;
            names::new_symbol(cx, cx.scope, group, Attributes::empty(), kind);
        }
        return Ok(());
    }
    let symbol = own_symbol(cx, group)?;
    ensure!(
        cx,
        cx.declared.remove(&symbol).is_none() && cx.program[symbol].attributes.is_empty(),
        group.span,
        "`{}` already has a meaning in this scope",
        group.name
    );
    cx.program[symbol].kind = SymbolKind::Namelist(Vec::new());
    Ok(())
}

/// The objects of a `data` statement, inside its implied loops too.
fn data_bases(objects: &[ast::Expr]) -> Vec<Ident> {
    let bases = |object: &ast::Expr| match &object.kind {
        ast::ExprKind::ImpliedDo(inner, _) => data_bases(inner),
        _ => Vec::from_iter(object.base()),
    };
    objects.iter().flat_map(bases).collect()
}

/// What may name something that is declared later.
pub fn collect_references(cx: &mut Context, declarations: &[Declaration]) {
    declarations.iter().for_each(|it| _ = collect_reference(cx, it));
    // A variable that only an access statement declares.
    for declaration in declarations {
        let Declaration::Entities(entities) = declaration else { continue };
        for (name, _) in entities.iter().filter(|(name, _)| !name.name.contains(['(', '/'])) {
            if names::lookup(cx, &name.name).is_none()
                && names::specifics(cx, &name.name).is_none()
                && !cx.program[cx.scope].is_imported
            {
                names::entity(cx, name);
            }
        }
    }
}

fn mark(cx: &mut Context, names: Vec<Ident>, attribute: Attributes) -> Result<()> {
    names
        .iter()
        .try_for_each(|name| own_symbol(cx, name).map(|it| cx.program[it].attributes |= attribute))
}

fn collect_reference(cx: &mut Context, declaration: &Declaration) -> Result<()> {
    match declaration {
        Declaration::Interface(ast::Interface {
            generic: Some(generic),
            bodies,
            procedures,
            ..
        }) => {
            cx.program[cx.scope].generics.entry(generic.name.clone()).or_default();
            for name in bodies.iter().map(|it| &it.name).chain(procedures) {
                let specific = names::procedure_named(cx, name)?;
                let known = cx.program[cx.scope].generics.entry(generic.name.clone()).or_default();
                let is_new = !known.contains(&specific);
                known.extend(is_new.then_some(specific));
                ensure!(
                    cx,
                    is_new
                        || cx.program[specific].scope != cx.scope
                        || cx.program[cx.scope].is_imported,
                    name.span,
                    "`{}` is already in this generic interface",
                    name.name
                );
            }
        }
        Declaration::Data(objects, _) => mark(cx, data_bases(objects), Attributes::DATA)?,
        Declaration::Equivalence(objects) => {
            mark(cx, data_bases(objects), Attributes::EQUIVALENCE)?
        }
        Declaration::Namelist(group, members) => {
            let members = Vec::from_iter(members.iter().map(|it| names::entity(cx, it)));
            members.iter().for_each(|&it| cx.program[it].attributes |= Attributes::NAMELIST);
            if let Some(id) = names::lookup(cx, &group.name) {
                ensure!(
                    cx,
                    cx.program[id].scope == cx.scope,
                    group.span,
                    "`{}` already has a meaning in this scope",
                    group.name
                );
                if let SymbolKind::Namelist(earlier) = &mut cx.program[id].kind {
                    earlier.extend(members);
                }
            }
        }
        _ => {}
    }
    Ok(())
}

fn collect_enumerators(
    cx: &mut Context,
    enumerators: &[(Ident, Option<ast::Expr>)],
    order: usize,
) -> Result<()> {
    let mut next = None;
    for (name, value) in enumerators {
        let span = name.span;
        let integer = |value| ast::Expr { kind: ast::ExprKind::Integer(value, None), span };
        let ty = Some(ast::TypeSpec {
            base: ast::BaseType::Integer,
            kind: Some(integer(4)),
            length: None,
            span,
        });
        let initializer = value.clone().or(next).or(Some(integer(0)));
        add_facts(
            cx,
            name,
            &Facts { attributes: Attributes::PARAMETER, ty, initializer, ..Facts::default() },
            order,
        )?;
        next = Some(ast::Expr {
            kind: ast::ExprKind::Binary("+".into(), Box::new([name.into(), integer(1)])),
            span,
        });
    }
    Ok(())
}

fn set_access(cx: &mut Context, name: &Ident, attributes: Attributes) -> Result<()> {
    if !attributes.intersects(Attributes::ACCESS) {
        return Ok(());
    }
    ensure!(
        cx,
        cx.program[cx.scope].kind == ScopeKind::Module,
        name.span,
        "`public` and `private` belong in a module's specification part"
    );
    let is_public = attributes.contains(Attributes::PUBLIC);
    let earlier = cx.rules_mut(cx.scope).is_public.insert(name.name.clone(), is_public);
    ensure!(
        cx,
        earlier != Some(!is_public),
        name.span,
        "`{}` cannot be both public and private",
        name.name
    );
    cx.frown(earlier.is_some(), name.span, "giving a name its access twice")
}

fn add_facts(cx: &mut Context, name: &Ident, facts: &Facts, order: usize) -> Result<()> {
    set_access(cx, name, facts.attributes)?;
    let (attributes, is_bare) = (
        facts.attributes - Attributes::ACCESS,
        facts.ty.is_none() && facts.dimensions.is_none() && facts.initializer.is_none(),
    );
    if is_bare && attributes.is_empty() {
        return Ok(());
    }
    let shared = Attributes::VOLATILE | Attributes::ASYNCHRONOUS;
    let known = cx.program[cx.scope].names.get(&name.name).copied();
    let symbol = match known.filter(|&it| {
        is_bare && cx.program[it].scope == cx.scope && cx.program[it].as_procedure().is_some()
    }) {
        Some(symbol) => {
            if attributes.contains(Attributes::POINTER)
                && cx.program[symbol].as_procedure().is_some_and(|it| it.origin == Origin::External)
            {
                cx.change_procedure(symbol, |it| it.origin = Origin::Held);
            }
            ensure!(
                cx,
                !attributes
                    .intersects(Attributes::EXTERNAL | Attributes::INTRINSIC | Attributes::BIND),
                name.span,
                "`{}` already has an interface",
                name.name
            );
            symbol
        }
        None if is_bare
            && shared.contains(attributes)
            && let Some(symbol) =
                names::lookup(cx, &name.name).filter(|&it| cx.program[it].scope != cx.scope) =>
        {
            ensure!(
                cx,
                !cx.program[symbol].has(Attributes::PARAMETER) && !names::is_procedure(cx, symbol),
                name.span,
                "`{}` is not a variable",
                name.name
            );
            cx.program[symbol].attributes |= attributes;
            return Ok(());
        }
        None => own_symbol(cx, name)?,
    };
    let held = cx.program[symbol].attributes;
    // One Cray pointer may have several pointees.
    let mut repeated = (held & attributes) - Attributes::CRAY_POINTER;
    if held.intersects(Attributes::INTENT) {
        repeated |= attributes & Attributes::INTENT;
    }
    if repeated == Attributes::SAVE {
        cx.frown(true, name.span, "giving a name `save` twice")?;
    } else {
        ensure!(
            cx,
            repeated.is_empty() || cx.program[cx.scope].is_imported,
            name.span,
            "`{}` has the attribute `{}` twice",
            name.name,
            repeated.spelling()
        );
    }
    cx.program[symbol].attributes |= attributes;
    let declared = cx.declared.entry(symbol).or_default();
    let own = &mut declared.facts;
    let is_twice = own.ty.is_some() && (facts.ty.is_some() || facts.interface.is_some())
        || own.interface.is_some() && facts.ty.is_some()
        || own.dimensions.is_some() && facts.dimensions.is_some()
        || own.initializer.is_some() && facts.initializer.is_some();
    let Facts { ty, dimensions, initializer, interface, pass, binding, cray_pointer, .. } =
        facts.clone();
    *own = Facts {
        attributes,
        ty: own.ty.take().or(ty),
        dimensions: own.dimensions.take().or(dimensions),
        initializer: own.initializer.take().or(initializer),
        interface: own.interface.take().or(interface),
        pass,
        binding: own.binding.take().or(binding),
        cray_pointer: own.cray_pointer.take().or(cray_pointer),
    };
    if !is_bare && (!held.contains(Attributes::PARAMETER)) {
        declared.order = declared.order.max(order);
    }
    ensure!(cx, !is_twice, name.span, "`{}` is declared twice", name.name);
    Ok(())
}

//! Finds what a name stands for, and gives it a type by its first letter where nothing declares it.

use directives::Result;
use source::Span;

use super::context::{Context, Progress};
use super::foreign;
use crate::syntax::ast;
use crate::tree::{
    Attributes, DerivedId, Ident, Object, Origin, OverlayId, ScopeId, ScopeKind, Symbol, SymbolId,
    SymbolKind, Type,
};

/// The scopes in which a name is looked for, innermost first.
fn visible(cx: &Context, name: &str) -> Vec<ScopeId> {
    let mut scopes = Vec::new();
    for scope in cx.program.outwards(cx.scope).filter(|&it| it != Context::GLOBAL) {
        scopes.push(scope);
        if cx
            .rules(scope)
            .and_then(|it| it.imports.as_ref())
            .is_some_and(|imports| !imports.iter().any(|it| **it == *name))
        {
            break;
        }
    }
    scopes
}

pub fn lookup(cx: &Context, name: &str) -> Option<SymbolId> {
    visible(cx, name).into_iter().find_map(|scope| cx.program[scope].names.get(name).copied())
}

pub fn check_unambiguous(cx: &mut Context, name: &Ident) -> Result<()> {
    let holder = visible(cx, &name.name)
        .into_iter()
        .find(|&it| cx.program[it].names.contains_key(&name.name));
    let is_ambiguous =
        holder.and_then(|it| cx.rules(it)).is_some_and(|it| it.ambiguous.contains(&name.name));
    ensure!(cx, !is_ambiguous, name.span, "two modules give `{}` different meanings", name.name);
    Ok(())
}

/// The specific procedures of a generic name, if it is one.
pub fn specifics(cx: &Context, name: &str) -> Option<Vec<SymbolId>> {
    let mut found: Option<Vec<_>> = None;
    for scope in visible(cx, name).into_iter().map(|it| &cx.program[it]) {
        if let Some(own) = scope.generics.get(name) {
            found.get_or_insert_default().extend(own);
        }
        let is_hiding = |it: &Symbol| {
            !matches!(it.kind, SymbolKind::Derived(_))
                && it.as_procedure().is_none_or(|it| {
                    it.dummies.is_none()
                        || !scope.generics.contains_key(name)
                            && (scope.procedure.is_none() || it.origin == Origin::Internal)
                })
        };
        if scope.names.get(name).is_some_and(|&it| is_hiding(&cx.program[it])) {
            break;
        }
    }
    found
}

pub fn new_symbol(
    cx: &mut Context,
    scope: ScopeId,
    name: &Ident,
    attributes: Attributes,
    kind: SymbolKind,
) -> SymbolId {
    let symbol = cx.program.declare(scope, name, attributes, kind);
    cx.program[scope].names.insert(name.name.clone(), symbol);
    symbol
}

/// Declares a name in the current scope, for an object that needs no more working out.
pub fn new_object(
    cx: &mut Context,
    name: &Ident,
    attributes: Attributes,
    object: Object,
) -> SymbolId {
    new_symbol(cx, cx.scope, name, attributes, SymbolKind::Object(object.into()))
}

/// The symbol that a name stands for, which is declared implicitly if there is none.
pub fn entity(cx: &mut Context, name: &Ident) -> SymbolId {
    lookup(cx, &name.name).unwrap_or_else(|| {
        new_symbol(cx, cx.program.unit_of(cx.scope), name, Attributes::empty(), SymbolKind::Pending)
    })
}

/// Notes that the procedure at hand uses a symbol.
pub fn mention(cx: &mut Context, id: SymbolId) {
    let unit = cx.program.unit_of(cx.scope);
    cx.rules_mut(unit).mentions.insert(id);
}

/// A component or an argument may have the name of its own type.
pub fn type_named(cx: &mut Context, name: &Ident) -> Result<(SymbolId, DerivedId)> {
    check_unambiguous(cx, name)?;
    let as_type = |scope: ScopeId| {
        let symbol = *cx.program[scope].names.get(&name.name)?;
        if let SymbolKind::Derived(id) = cx.program[symbol].kind {
            Some((symbol, id))
        } else {
            None
        }
    };
    let found = visible(cx, &name.name).into_iter().find_map(as_type);
    let Some(found) = found else { fail!(cx, name.span, "`{}` is not a derived type", name.name) };
    foreign::check_type(cx, found.1, name.span).map(|()| found)
}

/// The type that a name has by its first letter in the current scope, and the scope that says so.
pub fn implicit_type(cx: &Context, name: &Ident) -> Option<(ast::TypeSpec, ScopeId)> {
    let letter = name.name.bytes().next().unwrap_or(b'a');
    for scope in cx.program.outwards(cx.scope) {
        let rules = cx.rules(scope);
        if let Some(spec) = rules.and_then(|it| it.implicit.get(&letter)) {
            return Some((spec.clone(), scope));
        } else if rules.is_some_and(|it| it.has_implicit_none) {
            return None;
        } else if cx.program[scope].kind == ScopeKind::Interface {
            break;
        }
    }
    let base =
        if (b'i'..=b'n').contains(&letter) { ast::BaseType::Integer } else { ast::BaseType::Real };
    (!cx.options.implicit_none)
        .then_some((ast::TypeSpec { base, kind: None, length: None, span: name.span }, cx.scope))
}

/// Whether a symbol is declared as a procedure, whether or not that is worked out yet.
pub fn is_procedure(cx: &Context, id: SymbolId) -> bool {
    let symbol = &cx.program[id];
    symbol.as_procedure().is_some() || symbol.has(Attributes::EXTERNAL | Attributes::INTRINSIC)
}

pub fn is_array(cx: &Context, id: SymbolId) -> bool {
    cx.program[id]
        .as_object()
        .map_or_else(|| cx.facts(id).is_some_and(|it| it.dimensions.is_some()), |it| it.rank() > 0)
}

/// Whether nothing so far shows a symbol to be data, so that a call would make it a procedure.
pub fn may_become_procedure(cx: &Context, id: SymbolId) -> bool {
    let (symbol, neutral) = (
        &cx.program[id],
        Attributes::DUMMY | Attributes::OPTIONAL | Attributes::ACCESS | Attributes::POINTEE,
    );
    let is_declared_here = match &symbol.kind {
        SymbolKind::Pending => true,
        SymbolKind::Object(_) => cx.declared.contains_key(&id),
        _ => false,
    };
    is_declared_here
        && neutral.contains(symbol.attributes)
        && !is_array(cx, id)
        && cx.facts(id).is_none_or(|it| it.initializer.is_none())
}

pub fn make_external(cx: &mut Context, id: SymbolId) -> Result<()> {
    let symbol = &mut cx.program[id];
    (symbol.attributes, symbol.kind) =
        (symbol.attributes | Attributes::EXTERNAL, SymbolKind::Pending);
    cx.declared.entry(id).or_default().progress = Progress::Waiting;
    cx.resolve(id)
}

pub fn procedure_named(cx: &mut Context, name: &Ident) -> Result<SymbolId> {
    let symbol = lookup(cx, &name.name).filter(|&it| is_procedure(cx, it));
    symbol.ok_or_else(|| cx.error(name.span, format!("`{}` is not a procedure", name.name)))
}

/// Whether the walk is outside `scope`, which is in a module, and outside that module's submodules.
pub fn is_outside_module(cx: &Context, scope: ScopeId) -> bool {
    // A module of gfortran's may come in several fragments, which have one name.
    let is_it = |around: ScopeId| {
        cx.program[around].is_module() && cx.program[around].name == cx.program[scope].name
    };
    cx.program[scope].is_module() && !cx.program.outwards(cx.scope).any(is_it)
}

/// The storage of a common block that the current scope sees.
pub fn common_block(cx: &Context, name: &str) -> Option<OverlayId> {
    let program = &cx.program;
    let scopes = program
        .outwards(cx.scope)
        .flat_map(|scope| [scope].into_iter().chain(program[scope].uses.iter().copied()));
    scopes
        .flat_map(|scope| &program[scope].overlays)
        .copied()
        .find(|&it| program[it].common.as_deref() == Some(name))
}

/// A derived type of a module that the language provides, which the program must have used.
pub fn standard_type(cx: &mut Context, module: &str, name: &str, span: Span) -> Result<Type> {
    let mut types = (0..cx.program.types.len() as u32).map(|it| Type::Derived(DerivedId(it)));
    types
        .find(|&it| cx.program.is_standard_type(it, name))
        .ok_or_else(|| cx.error(span, format!("this needs `use {module}`")))
}

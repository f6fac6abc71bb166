//! Declarations that an older revision of the standard forbids. They are faults only under `-std`.

use directives::Result;

use super::context::Context;
use crate::options::Revision;
use crate::tree::{Attributes, ScopeKind, SymbolId, SymbolKind, Type};

pub fn check_revision(cx: &mut Context, id: SymbolId) -> Result<()> {
    let (program, symbol) = (&cx.program, &cx.program[id]);
    let (scope, object) = (&program[symbol.scope], symbol.as_object());
    let is_scalar = object.is_some_and(|it| it.rank() == 0);
    let has_defaults =
        object.is_some_and(|it| program.any_component(it.ty, |it| it.initial().is_some()));
    let is_saved_unsaid = scope.kind == ScopeKind::Module
        && has_defaults
        && symbol.is_variable()
        && !symbol.has(Attributes::SAVE | Attributes::HOLDER)
        && symbol.initial().is_none()
        && !scope.saves_all;
    let is_generic = scope.generics.contains_key(&symbol.name.name);
    let rules = [
        (
            is_scalar && symbol.has(Attributes::ALLOCATABLE),
            Revision::F2003,
            "an allocatable scalar",
        ),
        (
            symbol.as_procedure().is_some() && symbol.has(Attributes::POINTER),
            Revision::F2003,
            "a procedure pointer",
        ),
        (
            is_generic && matches!(symbol.kind, SymbolKind::Derived(_)),
            Revision::F2003,
            "a generic name that is also a type's",
        ),
        (shows_private_type(cx, id), Revision::F2003, "a public entity with a private type"),
        (is_saved_unsaid, Revision::F2008, "a module's variable with default values and no `save`"),
    ];
    let span = symbol.name.span;
    let mut broken = rules.into_iter().filter(|(is_used, ..)| *is_used);
    broken.try_for_each(|(_, revision, what)| cx.needs(revision, span, what))
}

/// Whether a module makes this public, though its declaration needs a type that the module hides.
fn shows_private_type(cx: &Context, id: SymbolId) -> bool {
    let (program, symbol) = (&cx.program, &cx.program[id]);
    let (module, name) = (&program[symbol.scope], &symbol.name.name);
    let is_hidden = |it: SymbolId| match program[it].as_object().map(|it| it.ty) {
        Some(Type::Derived(ty)) => {
            let own = &program[ty].name.name;
            module.names.get(own).is_some_and(|&it| program[it].scope == symbol.scope)
                && !module.exports.contains_key(own)
        }
        _ => false,
    };
    let parts = match &symbol.kind {
        SymbolKind::Procedure(it) => it.dummies().iter().copied().chain(it.result).collect(),
        SymbolKind::Derived(ty) => {
            let components = program.flattened(*ty).into_iter().map(|it| it.1);
            components.filter(|&it| !program[it].has(Attributes::PRIVATE)).collect()
        }
        _ => vec![id],
    };
    let mut specifics = module.exports.values().flat_map(|it| it.specifics.iter().flatten());
    parts.into_iter().any(is_hidden)
        && (module.exports.contains_key(name) || specifics.any(|&it| it == id))
}

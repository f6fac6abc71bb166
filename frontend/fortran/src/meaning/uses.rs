//! `use` statements, and what a module gives to them.

use directives::Result;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::context::{Context, all};
use crate::library;
use crate::options::Revision;
use crate::syntax::ast;
use crate::tree::{Attributes, Export, Name, Origin, SymbolId, SymbolKind, Type};

/// A name that one of the scope's `use` statements renames is not given by any under its own.
pub fn use_module(
    cx: &mut Context,
    statement: &ast::Use,
    declarations: &[ast::Declaration],
) -> Result<()> {
    let module = (cx.hooks.load)(cx, statement)?;
    cx.program[cx.scope].uses.push(module);
    let own = cx.program[cx.scope]
        .name
        .clone()
        .filter(|_| cx.program[cx.scope].parent == Some(Context::GLOBAL));
    let exports = std::mem::take(&mut cx.program[module].exports);
    let is_provided = cx.program[module].is_imported && statement.module.name.starts_with("iso_");
    let is_known = |name: &Name| library::first_revision(name) <= cx.options.revision;
    let older = (is_provided && cx.options.revision < Revision::Extended).then(|| {
        exports.iter().filter(|it| is_known(it.0)).map(|it| (it.0.clone(), it.1.clone())).collect()
    });
    let result = import_names(cx, statement, declarations, older.as_ref().unwrap_or(&exports));
    cx.program[module].exports = exports;
    if let Some(own) = own {
        let is_clash = cx.rules(cx.scope).is_some_and(|it| it.ambiguous.contains(&own.name));
        ensure!(
            cx,
            !is_clash,
            statement.module.span,
            "this module gives `{}`, which is the name of the unit that uses it",
            own.name
        );
    }
    result
}

fn import_names(
    cx: &mut Context,
    statement: &ast::Use,
    declarations: &[ast::Declaration],
    exports: &IndexMap<Name, Export>,
) -> Result<()> {
    if !statement.is_only {
        let lists = declarations.iter().filter_map(|it| {
            if let ast::Declaration::Use(other) = it
                && other.module == statement.module
            {
                Some(&other.names)
            } else {
                None
            }
        });
        let renamed = FxHashSet::from_iter(lists.flatten().map(|(_, remote)| &remote.name));
        exports
            .iter()
            .filter(|(name, _)| !renamed.contains(name))
            .for_each(|(name, export)| import(cx, name, export));
    }
    all(statement.names.iter().map(|(local, remote)| {
        ensure!(
            cx,
            *local != statement.module,
            local.span,
            "`{}` is the module's own name",
            local.name
        );
        match exports.get(&remote.name) {
            Some(export) => import(cx, &local.name, export),
            // A type's bindings define operators too.
            None if remote.name.contains('(')
                && cx.program.types.iter().any(|it| it.generic(&remote.name).is_some()) => {}
            None => fail!(
                cx,
                remote.span,
                "the module `{}` has nothing public named `{}`",
                statement.module.name,
                remote.name
            ),
        }
        Ok(())
    }))
    .map(drop)
}

fn import(cx: &mut Context, local: &Name, export: &Export) {
    let importer = &mut cx.program[cx.scope];
    if let Some(specifics) = &export.specifics {
        let known = importer.generics.entry(local.clone()).or_default();
        for specific in specifics {
            if !known.contains(specific) {
                known.push(*specific);
            }
        }
    }
    let Some(symbol) = export.symbol else { return };
    let earlier = *importer.names.entry(local.clone()).or_insert(symbol);
    if earlier != symbol && !may_be_one(cx, [earlier, symbol]) {
        cx.rules_mut(cx.scope).ambiguous.insert(local.clone());
    }
}

/// Two interfaces may describe one external procedure, and two modules may give one constant.
fn may_be_one(cx: &Context, pair: [SymbolId; 2]) -> bool {
    let [one, other] = pair.map(|it| &cx.program[it]);
    match (&one.kind, &other.kind) {
        (SymbolKind::Procedure(first), SymbolKind::Procedure(second)) => {
            first.origin == Origin::External && second.origin == Origin::External
        }
        (SymbolKind::Intrinsic, SymbolKind::Intrinsic | SymbolKind::Procedure(_))
        | (SymbolKind::Procedure(_), SymbolKind::Intrinsic) => true,
        (SymbolKind::Derived(first), SymbolKind::Derived(second)) => {
            cx.program.is_same_type(Type::Derived(*first), Type::Derived(*second))
        }
        _ => {
            one.has(Attributes::PARAMETER)
                && other.has(Attributes::PARAMETER)
                && one.initial() == other.initial()
        }
    }
}

/// Lists what the current scope, a module, makes public.
pub fn publish(cx: &mut Context) {
    let (scope, rules) = (&cx.program[cx.scope], cx.rules(cx.scope));
    let is_public = |name: &&Name| {
        rules.is_none_or(|it| it.is_public.get(*name).copied().unwrap_or(!it.is_private))
            && !name.starts_with('/')
    };
    let export = |name: &Name| {
        (
            name.clone(),
            Export {
                symbol: scope.names.get(name).copied(),
                specifics: scope.generics.get(name).cloned(),
            },
        )
    };
    cx.program[cx.scope].exports =
        scope.names.keys().chain(scope.generics.keys()).filter(is_public).map(export).collect();
}

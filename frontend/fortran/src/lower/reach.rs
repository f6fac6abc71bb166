//! What a function may read other than through its arguments. In `a = f(b)`, an elemental `f` runs
//! between the stores to `a`, so the results must be kept aside if it can see `a`.

use indexmap::IndexSet;

use super::{Lowering, Read, ScopeId, SymbolId, SymbolKind};
use crate::ast::Attributes;

/// A reference to a function in the statement that is being lowered.
#[derive(Clone, Copy)]
pub struct Reference {
    pub interface: ScopeId,
    /// The function is chosen at run time.
    pub is_indirect: bool,
    /// It is called for one element at a time.
    pub is_lazy: bool,
}

impl Lowering {
    /// Whether a function of this statement that passes `test` may read the variable.
    pub(super) fn function_may_read(
        &mut self,
        written: &Read,
        test: fn(&Reference) -> bool,
    ) -> bool {
        let references = Vec::from_iter(self.frame.references.iter().copied().filter(test));
        references.into_iter().any(|reference| self.may_read(reference, written))
    }

    pub fn may_read(&mut self, reference: Reference, written: &Read) -> bool {
        let is_common = self.overlays.contains_key(&written.variable);
        let has_aliases = written.is_pointer || written.is_target;
        let is_public = has_aliases || is_common || self.module[written.variable].global.is_some();
        let own = &self.scopes[reference.interface];
        let is_internal = own.parent.is_some_and(|host| {
            !own.is_interface && self.scopes[host].unit.is_some() && !self.scopes[host].is_module()
        });
        if reference.is_indirect || own.is_interface || !self.is_pure(reference.interface) {
            return is_public || is_internal;
        }
        self.visible_symbols(reference.interface).into_iter().any(|id| {
            let symbol = &self.symbols[id];
            match symbol.kind {
                // Its body is elsewhere.
                SymbolKind::Procedure(scope) => {
                    is_public && self.scopes[scope].is_interface && self.is_pure(scope)
                }
                SymbolKind::Entity
                    if !symbol.has(Attributes::PARAMETER | Attributes::INTRINSIC) =>
                {
                    let mut commons = self.scopes[symbol.scope].commons.values();
                    let is_in_common = commons.any(|members| members.contains(&id));
                    let may_alias = symbol.has(Attributes::POINTER | Attributes::TARGET)
                        || !self.scopes[symbol.scope].equivalences.is_empty()
                        || symbol.facts.ty.as_ref().is_some_and(|spec| spec.is_derived());
                    symbol.variable == Some(written.variable)
                        || is_common && is_in_common
                        || has_aliases && (may_alias || is_in_common)
                }
                _ => false,
            }
        })
    }

    /// What the pure procedures that this one may call can name. Where a module file gives no
    /// statement for one, it may name anything.
    fn visible_symbols(&mut self, function: ScopeId) -> Vec<SymbolId> {
        let (mut scopes, mut symbols) = (IndexSet::<ScopeId>::from([function]), Vec::new());
        let mut next = 0;
        while let Some(&id) = scopes.get_index(next) {
            next += 1;
            self.collect(id);
            let scope = &self.scopes[id];
            let pure = Vec::from_iter(scope.contained.iter().filter(|&&it| self.is_pure(it)));
            let is_mute = |it: ScopeId| {
                let unit = self.scopes[it].unit.as_ref();
                self.is_pure(it) && unit.is_some_and(|unit| unit.body.statements.is_empty())
            };
            let is_open = scope.is_imported && (is_mute(id) || pure.iter().any(|&&it| is_mute(it)));
            let is_named = |name| {
                is_open || scope.unit.as_ref().is_some_and(|unit| unit.purely_named.contains(name))
            };
            symbols.extend(scope.names.iter().filter(|(name, _)| is_named(*name)).map(|it| *it.1));
            scopes.extend(scope.parent.iter().chain(&scope.uses).chain(pure.iter().copied()));
        }
        symbols
    }
}

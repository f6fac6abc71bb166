//! Rules that only forbid: private and protected names, deferred bindings, purity, repeated cases.

use source::Span;

use super::{DerivedId, Lowering, ScopeId, Type};
use crate::Result;
use crate::ast::{self, Attributes, ExprKind, Ident};

impl Lowering {
    /// Whether the walk is outside `scope`, which is a module, and outside its submodules.
    fn is_outside_module(&self, scope: ScopeId) -> bool {
        self.scopes[scope].is_module() && self.outwards(self.scope).all(|around| around != scope)
    }

    pub(super) fn check_component_access(&mut self, ty: Type, name: &Ident) -> Result<()> {
        let Type::Derived(id) = ty else { return Ok(()) };
        let ancestors = std::iter::successors(Some(&self.derived[id]), |derived| {
            Some(&self.derived[derived.parent?])
        });
        let mut declarations = ancestors.filter_map(|derived| {
            let mut members =
                derived.definition.components.iter().chain(&derived.definition.bindings);
            Some((derived.scope, members.find(|(own, _)| own.name == name.name)?.1.attributes))
        });
        let is_hidden = |(scope, attributes): (ScopeId, Attributes)| {
            attributes.contains(Attributes::PRIVATE) && self.is_outside_module(scope)
        };
        // A private binding may override a public one, and a generic binding may share its name.
        if declarations.clone().next().is_some()
            && declarations.all(is_hidden)
            && !self.derived[id].generics.contains_key(&name.name)
        {
            return Err(self.error(name.span, format!("`{}` is private to its module", name.name)));
        }
        Ok(())
    }

    pub(super) fn check_protection(&mut self, variable: &ast::Expr) -> Result<()> {
        let symbol =
            variable.base().and_then(|name| self.lookup(&name.name)).map(|id| &self.symbols[id]);
        if symbol.is_some_and(|symbol| {
            symbol.has(Attributes::PROTECTED) && self.is_outside_module(symbol.scope)
        }) {
            return Err(
                self.error(variable.span, "this is protected, so only its module can change it")
            );
        }
        Ok(())
    }

    pub(super) fn check_deferred_bindings(&mut self, id: DerivedId) -> Result<()> {
        let derived = &self.derived[id];
        let deferred = derived
            .bindings
            .iter()
            .find(|(_, binding)| binding.attributes.contains(Attributes::DEFERRED));
        match deferred.filter(|_| !derived.definition.attributes.contains(Attributes::ABSTRACT)) {
            Some((name, _)) => Err(self.error(
                derived.name.span,
                format!("this type must be abstract, or define the deferred binding `{name}`"),
            )),
            None => Ok(()),
        }
    }

    pub fn is_pure(&self, scope: ScopeId) -> bool {
        !self.has_prefix(scope, Attributes::IMPURE)
            && (self.has_prefix(scope, Attributes::PURE)
                || self.has_prefix(scope, Attributes::ELEMENTAL))
    }

    /// Checks a call that the source spells out.
    pub(super) fn check_purity(&mut self, callee: super::SymbolId, span: Span) -> Result<()> {
        if self.is_pure(self.unit_scope(self.scope))
            && !self.interface_of(callee)?.is_some_and(|interface| self.is_pure(interface))
        {
            return Err(self.error(span, "a pure procedure can only call others that are pure"));
        }
        Ok(())
    }

    /// Reports integer cases that share a value. Other faults are left to the lowering.
    pub(super) fn check_cases(&mut self, arms: &[(Vec<ast::Argument>, Vec<ast::Stmt>)]) {
        let mut ranges = Vec::new();
        for case in arms.iter().flat_map(|(cases, _)| cases).map(|case| &case.value) {
            let ends = match &case.kind {
                ExprKind::Range(range) => [range[0].as_ref(), range[1].as_ref()],
                _ => [Some(case); 2],
            };
            let mut value = |end: Option<&ast::Expr>, open| {
                end.map_or(Some(open), |end| self.gather(|this| this.expr(end)).0.ok()?.as_int())
            };
            let range = value(ends[0], i128::MIN).zip(value(ends[1], i128::MAX));
            ranges.extend(range.filter(|(low, high)| low <= high).map(|range| (range, case.span)));
        }
        ranges.sort_by_key(|(range, _)| range.0);
        for pair in ranges.windows(2).filter(|pair| pair[1].0.0 <= pair[0].0.1) {
            self.error(pair[1].1, "another case has this value too");
        }
    }
}

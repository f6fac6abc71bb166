//! `entry`. Each entry is a procedure of its own, which holds the whole subprogram again and jumps
//! to its place there. They share their saved variables.

use std::rc::Rc;

use hir::{Access, Expr, Stmt, VarId};

use super::storage::Layout;
use super::{Lowering, ScopeId, SymbolKind, Type, Value};
use crate::Result;
use crate::ast::{Attributes, Facts, Unit, UnitKind};

/// Of the largest result that can share its storage with one of another type.
const RESULT_BYTES: u64 = 32;

/// Tells a variable from all others, and stays the same when its subprogram is lowered again.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum DeclarationId {
    /// A name in one node of the syntax tree.
    Written(*const crate::ast::Body, crate::ast::Name),
    /// A construct's own variable, which no other entry shares.
    Unshared(super::SymbolId),
}

impl Lowering {
    pub(super) fn declaration_id(&self, id: super::SymbolId) -> DeclarationId {
        let (symbol, scope) = (&self.symbols[id], &self.scopes[self.symbols[id].scope]);
        match scope.block.or(scope.unit.as_ref().map(|unit| &raw const unit.body)) {
            Some(body) => DeclarationId::Written(body, symbol.name.name.clone()),
            None => DeclarationId::Unshared(id),
        }
    }

    pub(super) fn has_entries(&self, scope: ScopeId) -> bool {
        let mut units = self.outwards(scope).filter_map(|scope| self.scopes[scope].unit.as_ref());
        units.any(|unit| unit.entries().next().is_some())
    }

    /// Declares the arguments and results that only the other entries have.
    pub(super) fn collect_other_entries(&mut self, unit: &Rc<Unit>) {
        for head in unit.entries().map(|(head, _)| head).chain([unit]) {
            let result = (head.kind == UnitKind::Function)
                .then(|| head.result.as_ref().unwrap_or(&head.name));
            let dummies = head.arguments.iter().map(|name| (name, Attributes::DUMMY, None));
            let results = result.map(|name| (name, Attributes::RESULT, head.facts.ty.clone()));
            for (name, role, ty) in dummies.chain(results) {
                if !self.scopes[self.scope].names.contains_key(&name.name) {
                    let symbol = self.new_symbol(self.scope, name, SymbolKind::Entity);
                    self.symbols[symbol].facts = Facts {
                        attributes: role | Attributes::OTHER_ENTRY,
                        ty,
                        ..Facts::default()
                    };
                }
            }
        }
    }

    /// Another entry's result shares the storage of this one's. Its arguments are never used here,
    /// but bounds may mention them, so they read as zero.
    pub(super) fn of_other_entry(
        &mut self,
        variable: VarId,
        value: Value,
        layout: &Layout,
    ) -> Result<Value> {
        if layout.attributes.contains(Attributes::RESULT) {
            let own = self.result_of(self.scope).ok_or_else(|| self.aftermath())?;
            let other = self.layout(own)?;
            let varies = |it: &Layout| it.ty == Type::Character && !it.is_fixed();
            if (varies(layout) || varies(&other))
                && (layout.ty, layout.rank) != (other.ty, other.rank)
            {
                let message = "where one entry returns text of assumed length, all must";
                return Err(self.error(self.module[variable].span, message));
            }
            let own = self.symbol_variable(own)?;
            self.emit(Stmt::bind(variable, self.module.address(own)));
            return Ok(value.with(|object| object.first.access -= Access::TYPED));
        }
        let is_small = layout.is_fixed() && layout.shape.is_empty();
        let address = if is_small {
            self.define(Expr::zero(layout.stored.clone())).address()
        } else {
            Expr::null()
        };
        self.emit(Stmt::bind(variable, address));
        let is_optional = layout.attributes.contains(Attributes::OPTIONAL);
        Ok(value.with(|object| object.present = is_optional.then(|| Expr::bool(false))))
    }

    /// Gives a result that is returned as a value room for those of the other entries.
    pub(super) fn shared_result(&mut self, variable: VarId) {
        let bytes = self.module.size_of(&self.module[variable].ty).unwrap_or(0).max(RESULT_BYTES);
        let storage = self.module.declare(&mut self.out, hir::Type::U8.array(bytes));
        self.module[storage].align = Some(16);
        self.emit(Stmt::bind(variable, self.module.address(storage)));
    }

    /// Jumps to the statement of the entry that is being lowered, if it is one.
    pub(super) fn enter(&mut self, unit: &Unit) -> Result<()> {
        let head = self.scopes[self.scope].head.clone().ok_or_else(|| self.aftermath())?;
        let own = unit.entries().find(|(entry, _)| Rc::ptr_eq(entry, &head));
        own.map_or(Ok(()), |(_, label)| self.jump_if(Expr::bool(true), label))
    }

    /// Declares, as zero, what would bring the arguments of other entries.
    pub(super) fn absent_parameters(&self, scope: ScopeId) -> hir::Block {
        let symbols = self.scopes[scope].names.values().map(|&symbol| &self.symbols[symbol]);
        let others =
            symbols.filter(|symbol| symbol.scope == scope && symbol.has(Attributes::OTHER_ENTRY));
        let zeroed = |&parameter: &VarId| {
            let place = self.module.place(parameter);
            [Stmt::declare(parameter), place.clone().assign(Expr::zero(place.ty))]
        };
        others.flat_map(|symbol| symbol.parameters.iter().flatten()).flat_map(zeroed).collect()
    }
}

//! Declarations of functions and of objects with linkage.

use hir::Referent;

use super::Lowering;
use crate::Result;
use crate::ast::{FunctionDefinition, Identifier, InitDeclarator, Specifiers, Storage};
use crate::attributes::Declared;
use crate::check::variables;
use crate::globals::{GlobalId, Site, State};
use crate::scope::Entity;

impl<'a> Lowering<'a> {
    pub(super) fn linked_declarator(
        &mut self,
        name: Identifier,
        declared: Declared,
        specifiers: &Specifiers,
        item: &InitDeclarator,
    ) -> Result<()> {
        let is_function = declared.ty.is_function();
        let id = self.declare_global(name, declared, specifiers, false)?;
        if let Some(symbol) = &item.symbol {
            self.globals[id].symbol = Some(symbol.to_string());
        }
        if let Some(initializer) = &item.initializer {
            if !self.scopes.is_file_scope() {
                return Err(self.unit.error(
                    initializer.span(),
                    "an `extern` declaration in a block cannot have an initialiser",
                ));
            }
            self.globals.mark_defined(self.unit, id, name)?;
            let (ty, pieces) =
                self.static_initializer(&self.globals[id].ty.clone(), initializer)?;
            self.scopes.bind(name, Entity::Global(id, ty.clone()));
            self.globals[id].ty = ty;
            if let Referent::Variable(variable) = self.globals.referent(self.unit, id) {
                variables::set_initializer(self.unit, variable, pieces);
            }
        } else if !is_function && specifiers.storage != Some(Storage::Extern) {
            self.globals[id].state = self.globals[id].state.max(State::Tentative);
            self.globals.referent(self.unit, id);
        }
        self.globals.publish(self.unit, id);
        self.directives.declared(self, id, &item.declarator);
        Ok(())
    }

    /// Merges a declaration into the name's `Global`, and binds the name.
    pub(super) fn declare_global(
        &mut self,
        name: Identifier,
        declared: Declared,
        specifiers: &Specifiers,
        has_body: bool,
    ) -> Result<GlobalId> {
        let Declared { mut ty, mut attributes } = declared;
        let (storage, is_file_scope) = (specifiers.storage, self.scopes.is_file_scope());
        match storage {
            None | Some(Storage::Extern) => {}
            Some(Storage::Static) if is_file_scope => {}
            Some(Storage::Auto) if self.unit.options.year() >= 2023 => {}
            Some(_) => {
                return Err(self.unit.error(name.span, "this storage class is not allowed here"));
            }
        }
        if ty.is_variably_modified() {
            return Err(self.unit.error(
                name.span,
                "a name with linkage cannot have a type with a variable length",
            ));
        }
        if let Some(earlier) = self.scopes.ordinary.find_in_current(name.name)
            && !matches!(earlier.meaning, Entity::Global(..) | Entity::Invalid)
        {
            return Err(self.unit.conflict(
                name,
                earlier.span,
                "is already declared with another meaning",
            ));
        }
        attributes.visibility = attributes.visibility.or(self.pragmas.visibility());
        let (declared, site) =
            (Declared { ty: ty.clone(), attributes }, Site { is_file_scope, has_body });
        let id = self.globals.declare(self.unit, name, declared, specifiers, site)?;
        if let Some(Entity::Global(_, visible)) = self.scopes.lookup(name.name) {
            ty = visible.composite(&ty);
        }
        self.scopes.bind(name, Entity::Global(id, ty));
        Ok(id)
    }

    /// Keeps a body that is lowered only if the function is used.
    pub(super) fn postpone(&mut self, id: GlobalId, definition: &'a FunctionDefinition) {
        self.postponed.insert(id, definition);
        if self.globals[id].referent.is_some() {
            self.globals.wanted.push(id);
        }
    }

    pub(super) fn finish_globals(&mut self) {
        self.apply_symbol_pragmas();
        let ids = self.globals.ids();
        for &id in &ids {
            // Each fault has been reported, and concerns this symbol alone.
            let _ = self.globals.finish(self.unit, id);
        }
        while let Some(id) = self.globals.wanted.pop() {
            if let Some(definition) = self.postponed.remove(&id) {
                let _ = self.global_body(id, definition);
            }
        }
        ids.into_iter().for_each(|id| self.globals.publish(self.unit, id));
    }
}

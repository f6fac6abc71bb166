//! The directives that bear on the declarations after them: variants, routines and the regions of
//! `declare target`.

use std::mem;

use constructs::Builder;
use directives::{Phrase, Standard, openmp};
use hir::{FunctionId, Referent, Variant};

use super::Directive;
use super::operands::Operands;
use crate::Result;
use crate::ast::{self, Derivation, Parameters};
use crate::lower::{Entity, GlobalId, Lowering};
use crate::types::Kind;

impl<'a> Lowering<'a> {
    fn function_of(&mut self, global: GlobalId) -> Result<FunctionId> {
        match self.referent(global) {
            Referent::Function(function) => Ok(function),
            _ => Err(self.diagnostics.aftermath(self.globals[global].name.span)),
        }
    }

    /// Inside `begin declare variant`, a definition is a variant of the function of its name.
    pub fn directive_definition(&mut self, definition: &'a ast::FunctionDefinition) -> Result<()> {
        let selector = match self.directives.shared.openmp.open_selector() {
            None => return self.function_definition(definition),
            Some(None) => return Ok(()),
            Some(Some(selector)) => selector,
        };
        let base = self.declare_defined_function(definition)?;
        let symbol = format!("{}.variant", self.text(self.globals[base].name.name));
        let function = self.unlinked_function_definition(definition, symbol)?;
        let base = self.function_of(base)?;
        self.module.variants.push(Variant {
            base,
            function,
            selector,
            device_pointers: Vec::new(),
            appended: 0,
        });
        Ok(())
    }

    /// Applies the directives that bear on a declaration with linkage.
    pub fn directive_declared(&mut self, global: GlobalId, declarator: &ast::Declarator) {
        let span = self.globals[global].name.span;
        // A header that is included in `declare target` declares far more than a device has.
        if self.directives.shared.openmp.is_in_declare_target()
            && self.scopes.is_file_scope()
            && !self.sources.is_in_system_header(span)
        {
            let referent = self.referent(global);
            self.directive_context().place_declared(referent, span);
        }
        if !self.globals[global].ty.is_function() {
            return self.expect_no_function();
        }
        for pragma in mem::take(&mut self.directives.waiting) {
            let _ = self.with_directive(&pragma, None, |operands, directive| match directive {
                Directive::OpenMp(directive) => {
                    operands.declare_variant(directive, global, declarator)
                }
                Directive::OpenAcc(directive) => {
                    let function = operands.lowering.function_of(global)?;
                    Builder::new(operands, Standard::OpenAcc).routine(directive, Some(function))
                }
            });
        }
    }

    pub(super) fn expect_no_function(&mut self) {
        for pragma in mem::take(&mut self.directives.waiting) {
            self.error(pragma.span, "a function's declaration must follow this directive");
        }
    }
}

impl Operands<'_, '_> {
    fn declare_variant(
        &mut self,
        directive: &openmp::Directive,
        base: GlobalId,
        declarator: &ast::Declarator,
    ) -> Result<()> {
        let name = self.identifier(directive.argument.unwrap_or(Phrase::new(&[])))?;
        let lowering = &mut *self.lowering;
        let variant = match lowering.scopes.lookup(name.name) {
            Some(Entity::Global(variant, ty)) if ty.is_function() && *variant != base => *variant,
            _ => {
                return Err(
                    lowering.error(name.span, "expected another function that is already declared")
                );
            }
        };
        let [base_type, variant_type] =
            [base, variant].map(|global| lowering.globals[global].ty.clone());
        let mut shortened = variant_type
            .as_function()
            .cloned()
            .ok_or_else(|| lowering.diagnostics.aftermath(name.span))?;
        shortened
            .parameters
            .truncate(shortened.parameters.len().saturating_sub(directive.appended_arguments()));
        if !base_type.is_compatible(&Kind::Function(shortened).into()) {
            let message = "the variant has the type {}, and its base {}";
            return Err(lowering.type_error(name.span, message, &[&variant_type, &base_type]));
        }
        let parameters = match declarator.derivations.first() {
            Some(Derivation::Function(Parameters::Prototype { parameters, .. })) => &parameters[..],
            _ => &[],
        };
        let name =
            |one: &ast::TypeName| one.declarator.name.map_or("", |name| lowering.text(name.name));
        let names: Vec<_> = parameters.iter().map(name).collect();
        let functions = [lowering.function_of(base)?, lowering.function_of(variant)?];
        Builder::new(self, Standard::OpenMp).declare_variant(directive, functions, &names)
    }
}

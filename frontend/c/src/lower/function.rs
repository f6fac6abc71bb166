//! Function definitions.
//!
//! The parameters are read twice: as a prototype, for the function's type; and in the body's scope,
//! where the lengths of their arrays are computed.

use std::sync::Arc;

use constructs::is_pure;
use hir::{Block, Expr, FunctionId, Referent, Stmt, StmtKind, VarId};
use source::Span;

use super::Lowering;
use super::declarator::Parameter;
use super::lowering::Current;
use crate::Result;
use crate::ast::{Derivation, FunctionDefinition, Identifier, Parameters, TypeName};
use crate::attributes::Declared;
use crate::check::{conversions, variables};
use crate::globals::{GlobalId, State};
use crate::operand::Value;
use crate::scope::Entity;
use crate::types::{FunctionType, Type};

impl<'a> Lowering<'a> {
    pub fn function_definition(&mut self, definition: &'a FunctionDefinition) -> Result<()> {
        let (name, declared) = self.function_head(definition)?;
        // GNU C lets a definition replace one that was for inlining alone.
        if let Some(earlier) = self.globals.find(name.name)
            && let global = &mut self.globals[earlier]
            && global.attributes.is_gnu_inline
            && !(global.is_exported || global.is_internal)
        {
            global.state = State::Declared;
            self.postponed.remove(&earlier);
        }
        let id = self.declare_global(name, declared, &definition.specifiers, true)?;
        self.globals.mark_defined(self.unit, id, name)?;
        self.directives.declared(self, id, &definition.declarator);
        if self.unit.sources.is_in_system_header(name.span) {
            self.postpone(id, definition);
            return Ok(());
        }
        self.global_body(id, definition)
    }

    /// Declares the function that a definition names, and leaves it without that body.
    pub fn declare_defined_function(
        &mut self,
        definition: &FunctionDefinition,
    ) -> Result<GlobalId> {
        let (name, declared) = self.function_head(definition)?;
        match self.globals.find(name.name) {
            Some(earlier) if self.globals[earlier].ty.is_compatible(&declared.ty) => Ok(earlier),
            _ => self.declare_global(name, declared, &definition.specifiers, false),
        }
    }

    /// Defines a function that its name does not refer to.
    pub fn unlinked_function_definition(
        &mut self,
        definition: &FunctionDefinition,
        symbol: String,
    ) -> Result<FunctionId> {
        let (name, Declared { ty, attributes }) = self.function_head(definition)?;
        let ty = ty.as_function().ok_or_else(|| self.unit.diagnostics.aftermath(name.span))?;
        let symbol = hir::Symbol::new(symbol, hir::Linkage::Internal);
        let declared = hir::Function::declaration(symbol, ty.signature(), name.span);
        let id = self
            .unit
            .module
            .functions
            .alloc(hir::Function { attributes: attributes.function, ..declared });
        self.function_body(id, name, ty.clone(), definition).map(|()| id)
    }

    fn function_head(&mut self, definition: &FunctionDefinition) -> Result<(Identifier, Declared)> {
        let base = self.specified(&definition.specifiers, &mut Vec::new())?;
        let declared = self.declared(&base, &definition.declarator, &mut Vec::new())?;
        let name = definition.declarator.name;
        Ok((
            name.ok_or_else(|| self.unit.diagnostics.aftermath(definition.declarator.span))?,
            declared,
        ))
    }

    pub(super) fn global_body(
        &mut self,
        id: GlobalId,
        definition: &FunctionDefinition,
    ) -> Result<()> {
        let Referent::Function(function) = self.globals.referent(self.unit, id) else {
            return Err(self.unit.diagnostics.aftermath(definition.declarator.span));
        };
        self.globals.publish(self.unit, id);
        let global = &self.globals[id];
        let ty = global
            .ty
            .as_function()
            .ok_or_else(|| self.unit.diagnostics.aftermath(global.name.span))?;
        self.function_body(function, global.name, ty.clone(), definition)
    }

    fn function_body(
        &mut self,
        id: FunctionId,
        name: Identifier,
        ty: FunctionType,
        definition: &FunctionDefinition,
    ) -> Result<()> {
        if !ty.result.is_void() {
            self.unit.require_complete(&ty.result, name.span)?;
        }
        let mut body = Vec::new();
        self.function = Some(Current { name: name.name, ty: ty.clone() });
        self.unit.known.function = Some(id);
        let parameters = self.scoped(|this| {
            let parameters = match definition.declarator.derivations.first() {
                Some(Derivation::Function(Parameters::Names(names))) => {
                    this.old_style_parameters(names, &ty, definition, &mut body)?
                }
                Some(Derivation::Function(Parameters::Prototype { parameters, .. }))
                    if !ty.parameters.is_empty() =>
                {
                    parameters
                        .iter()
                        .map(|parameter| this.parameter(parameter, &mut body))
                        .collect::<Result<_>>()?
                }
                _ => Vec::new(),
            };
            this.statements(&definition.body, &mut body);
            Ok(parameters)
        });
        std::mem::take(&mut self.jumps).finish(self.unit);
        (self.function, self.unit.known.function) = (None, None);
        let parameters: Vec<VarId> = parameters?;
        if self.unit.text(name.name) == "main" && ty.result.is_integer() {
            body.push(StmtKind::Return(Some(Expr::zero(ty.result.lowered()))).into());
        }
        let types = parameters.iter().map(|&parameter| match &self.unit.module[parameter].ty {
            // The lengths mean nothing outside the body.
            ty if ty.length_variables().next().is_some() => hir::Type::byte_pointer(),
            ty => ty.clone(),
        });
        let signature = Arc::new(hir::Signature {
            parameters: types.collect(),
            result: ty.result.lowered(),
            is_variadic: ty.is_variadic,
        });
        let function = &mut self.unit.module[id];
        (function.signature, function.parameters, function.body) =
            (signature, parameters, Some(body));
        Ok(())
    }

    fn parameter(&mut self, parameter: &TypeName, out: &mut Block) -> Result<VarId> {
        let base = self.specified(&parameter.specifiers, out)?;
        let Parameter { ty, length } = self.parameter_type(&base, &parameter.declarator, out)?;
        let variable =
            self.bind_parameter(parameter.declarator.name, ty, parameter.declarator.span)?;
        self.evaluate_length(variable, length, out);
        Ok(variable)
    }

    /// The length of an array parameter is no part of its type, but data clauses have a use for it.
    fn evaluate_length(&mut self, parameter: VarId, length: Option<Expr>, out: &mut Block) {
        let Some(length) = length else { return };
        if self.unit.options.preprocessor.openacc || self.unit.options.preprocessor.openmp {
            let length = self.unit.module.keep(out, length);
            self.constructs.array_parameters.insert(parameter, length);
        } else if !is_pure(&length) {
            out.push(length.eval());
        }
    }

    fn bind_parameter(&mut self, name: Option<Identifier>, ty: Type, span: Span) -> Result<VarId> {
        self.unit.require_complete(&ty, span)?;
        let Some(name) = name else { return Ok(self.unit.module.temporary(ty.lowered())) };
        let variable = variables::new_local(self.unit, name, &ty);
        self.bind_once(name, Entity::Local(variable, ty)).map(|()| variable)
    }

    /// Arguments arrive promoted, or as an earlier prototype says, and are converted on entry.
    fn old_style_parameters(
        &mut self,
        names: &[Identifier],
        ty: &FunctionType,
        definition: &FunctionDefinition,
        out: &mut Block,
    ) -> Result<Vec<VarId>> {
        if ty.has_prototype && ty.parameters.len() != names.len() {
            return Err(self.unit.error(
                definition.declarator.span,
                "the prototype has another number of parameters",
            ));
        }
        let mut incoming = vec![None; names.len()];
        let mut receive = |this: &mut Self, name: Identifier, own: Parameter, out: &mut Block| {
            let Parameter { ty: own, length } = own;
            let Some(position) = names.iter().position(|listed| listed.name == name.name) else {
                return Err(this.unit.error(
                    name.span,
                    format!("`{}` is not a parameter", this.unit.text(name.name)),
                ));
            };
            let passed =
                ty.parameters.get(position).cloned().unwrap_or_else(|| own.promoted_argument());
            let mut variable = this.bind_parameter(Some(name), own.clone(), name.span)?;
            this.evaluate_length(variable, length, out);
            if !passed.is_compatible_unqualified(&own) {
                let argument = this.unit.module.temporary(passed.lowered());
                let value = conversions::convert(
                    this.unit,
                    Value { expr: this.unit.module.load(argument), ty: passed },
                    &own,
                    name.span,
                )?;
                out.extend([
                    Stmt::declare(variable),
                    this.unit.module.place(variable).assign(value.expr),
                ]);
                variable = argument;
            }
            incoming[position] = Some(variable);
            Ok(())
        };
        for declaration in &definition.parameter_declarations {
            let base = self.specified(&declaration.specifiers, out)?;
            for item in &declaration.declarators {
                let own = self.parameter_type(&base, &item.declarator, out)?;
                let name = item
                    .declarator
                    .name
                    .ok_or_else(|| self.unit.diagnostics.aftermath(item.declarator.span))?;
                receive(self, name, own, out)?;
            }
        }
        for &name in names {
            if self.scopes.ordinary.find_in_current(name.name).is_none() {
                receive(self, name, Parameter { ty: Type::int(), length: None }, out)?;
            }
        }
        let complete: Option<_> = incoming.into_iter().collect();
        complete.ok_or_else(|| {
            self.unit.error(definition.declarator.span, "two parameters have the same name")
        })
    }
}

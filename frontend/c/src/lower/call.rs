//! Calls.

use std::sync::Arc;

use hir::{Expr, ExprKind};
use source::Span;

use super::convert::are_interchangeable;
use super::declarator::Declared;
use super::{Entity, Lowering, Operand, Value};
use crate::Result;
use crate::ast::{self, Identifier};
use crate::types::{FunctionType, Kind, Type};

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        callee: &ast::Expr,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Result<Operand> {
        if let ast::ExprKind::Identifier(name) = callee.kind {
            let is_library = match self.scopes.lookup(name) {
                // No library has this function, so a program's own declaration means the builtin.
                Some(Entity::Global(id, _)) if self.text(name) == "alloca" => {
                    self.globals[*id].state != super::globals::State::Defined
                }
                Some(Entity::Global(id, _)) => {
                    self.globals[*id].attributes.function.contains(hir::Attributes::LIBRARY)
                }
                Some(_) => false,
                None => true,
            };
            let text = self.text(name);
            self.note_environment_call(text);
            if is_library && let Some(result) = self.builtin(text, arguments, span) {
                return result;
            }
            if self.scopes.lookup(name).is_none() && !super::has_builtin(text) {
                self.declare_implicitly(Identifier { name, span: callee.span })?;
            }
        }
        let function = self.value(callee);
        let values: Vec<_> =
            arguments.iter().map(|argument| Ok((self.value(argument)?, argument.span))).collect();
        if let (ast::ExprKind::Identifier(name), [Ok((value, span))]) = (&callee.kind, &values[..])
            && matches!(self.scopes.lookup(*name), Some(Entity::Global(..)) | None)
        {
            self.check_absolute_value(self.text(*name), &value.ty, *span);
        }
        self.call_value(function?, values.into_iter().collect::<Result<_>>()?, span)
            .map(Operand::Value)
    }

    fn declare_implicitly(&mut self, name: Identifier) -> Result<()> {
        let text = self.text(name.name);
        if text.starts_with("__builtin_") {
            return Err(self.unsupported(name.span, format!("`{text}`")));
        }
        self.obsolete(
            "implicit-function-declaration",
            name.span,
            &format!("`{text}` is called, but is not declared"),
        )?;
        let unknown = || FunctionType {
            result: Type::int(),
            parameters: Vec::new(),
            is_variadic: false,
            has_prototype: false,
        };
        let ty = match self.linked.get(&name.name) {
            Some(&id) => self.globals[id].ty.clone(),
            None => Kind::Function(self.library_type(text).unwrap_or_else(unknown)).into(),
        };
        let specifiers =
            ast::Specifiers { storage: Some(ast::Storage::Extern), ..ast::Specifiers::default() };
        self.declare_global(
            name,
            Declared { ty, attributes: Default::default() },
            &specifiers,
            false,
        )
        .map(drop)
    }

    pub fn call_value(
        &mut self,
        callee: Value,
        arguments: Vec<(Value, Span)>,
        span: Span,
    ) -> Result<Value> {
        let Some(function) = callee.ty.pointee().and_then(Type::as_function) else {
            return Err(self.type_error(
                span,
                "{} is not a function, so it cannot be called",
                &[&callee.ty],
            ));
        };
        let (wanted, given) = (function.parameters.len(), arguments.len());
        if given < wanted || given > wanted && function.has_prototype && !function.is_variadic {
            let (bound, plural) = (
                if function.is_variadic { "at least " } else { "" },
                if wanted == 1 { "" } else { "s" },
            );
            return Err(self.error(
                span,
                format!(
                    "this function takes {bound}{wanted} argument{plural}, but is given {given}"
                ),
            ));
        }
        if !function.result.is_void() {
            self.require_complete(&function.result, span)?;
        }
        let passed = (0..).zip(arguments).map(|(position, (value, span))| {
            self.argument(value, function.parameters.get(position), span)
        });
        let arguments: Vec<Expr> = passed.collect::<Result<_>>()?;
        let signature = if function.has_prototype {
            function.signature()
        } else {
            self.implied_signature(&callee.expr, &arguments, &function.result)
        };
        let ty = function.result.clone();
        let call = hir::Call { callee: callee.expr, signature, arguments, span };
        Ok(Value { expr: Expr::new(ExprKind::Call(Box::new(call)), ty.lowered()), ty })
    }

    fn argument(&mut self, value: Value, parameter: Option<&Type>, span: Span) -> Result<Expr> {
        self.require_complete(parameter.unwrap_or(&value.ty), span)?;
        let Some(parameter) = parameter else {
            let ty = value.ty.promoted_argument();
            return Ok(self.coerce(value, &ty).expr);
        };
        if let Some(record) =
            parameter.as_record().filter(|&record| self.records[record].is_transparent)
        {
            let takes = |ty: &Type| match ty.pointee() {
                Some(target) => {
                    value.is_null()
                        || value
                            .ty
                            .pointee()
                            .is_some_and(|source| are_interchangeable(source, target))
                }
                None => ty.is_compatible_unqualified(&value.ty),
            };
            if let Some(position) =
                self.records[record].members.iter().position(|member| takes(&member.ty))
            {
                return Ok(self.union_of(record, position, value).expr);
            }
        }
        Ok(self.convert(value, parameter, span)?.expr)
    }

    /// The signature of a call without a prototype. The callee may turn out to be variadic, and
    /// must then be told how many floats are in registers.
    fn implied_signature(
        &self,
        callee: &Expr,
        arguments: &[Expr],
        result: &Type,
    ) -> Arc<hir::Signature> {
        let is_defined = matches!(callee.kind, ExprKind::Function(function) if self.module[function].body.is_some());
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty.clone()).collect();
        let is_variadic =
            !is_defined && parameters.iter().any(|ty| matches!(ty, hir::Type::Float(_)));
        Arc::new(hir::Signature { parameters, result: result.lowered(), is_variadic })
    }
}

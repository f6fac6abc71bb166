//! Finds what a call means: a builtin, or a function that may have no declaration.

use source::Span;

use super::{Lowering, has_builtin};
use crate::ast::{self, Identifier};
use crate::attributes::Declared;
use crate::check::{absolute, arithmetic_modes, calls};
use crate::globals::State;
use crate::operand::Operand;
use crate::scope::Entity;
use crate::types::{FunctionType, Kind, Type};
use crate::{Result, library};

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
                Some(Entity::Global(id, _)) if self.unit.text(name) == "alloca" => {
                    self.globals[*id].state != State::Defined
                }
                Some(Entity::Global(id, _)) => {
                    self.globals[*id].attributes.function.contains(hir::Attributes::LIBRARY)
                }
                Some(_) => false,
                None => true,
            };
            let text = self.unit.text(name);
            arithmetic_modes::note_call(self.unit, text);
            if is_library && let Some(result) = self.builtin(text, arguments, span) {
                return result;
            }
            if self.scopes.lookup(name).is_none() && !has_builtin(text) {
                self.declare_implicitly(Identifier { name, span: callee.span })?;
            }
        }
        let function = self.value(callee);
        let values: Vec<_> =
            arguments.iter().map(|argument| Ok((self.value(argument)?, argument.span))).collect();
        if let (ast::ExprKind::Identifier(name), [Ok((value, span))]) = (&callee.kind, &values[..])
            && matches!(self.scopes.lookup(*name), Some(Entity::Global(..)) | None)
            && !function.as_ref().is_ok_and(|it| absolute::is_taken_whole(&it.ty, &value.ty))
        {
            absolute::check_call(self.unit, self.unit.text(*name), &value.ty, *span);
        }
        calls::call(self.unit, function?, values.into_iter().collect::<Result<_>>()?, span)
            .map(Operand::Value)
    }

    fn declare_implicitly(&mut self, name: Identifier) -> Result<()> {
        let text = self.unit.text(name.name);
        if text.starts_with("__builtin_") {
            return Err(self
                .unit
                .diagnostics
                .unsupported(name.span, format!("`{text}`"))
                .for_clang(true)
                .reported());
        }
        self.unit.obsolete(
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
        let ty = match self.globals.find(name.name) {
            Some(id) => self.globals[id].ty.clone(),
            None => Kind::Function(library::function_type(self.unit, text).unwrap_or_else(unknown))
                .into(),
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
}

//! OpenMP and OpenACC directives in C.

use hir::Block;

use crate::lower::{GlobalId, Lowering};
use crate::preprocess::{Names, Token};
use crate::{Result, ast};

#[derive(Default)]
pub struct State {}

pub fn governs_statement(_: &[Token], _: &Names) -> bool {
    false
}

impl<'a> Lowering<'a> {
    pub fn directive_statement(
        &mut self,
        pragma: &ast::Pragma,
        _: Option<&ast::Stmt>,
        _: &mut Block,
    ) -> Result<()> {
        self.directive_declaration(pragma)
    }

    pub fn directive_declaration(&mut self, pragma: &ast::Pragma) -> Result<()> {
        Err(self.unsupported(pragma.span, "this directive"))
    }

    pub fn directive_declared(&mut self, _: GlobalId) {}

    pub fn directive_definition(&mut self, definition: &'a ast::FunctionDefinition) -> Result<()> {
        self.function_definition(definition)
    }

    pub fn directive_finish_unit(&mut self) {}
}

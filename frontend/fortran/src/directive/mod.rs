//! OpenMP and OpenACC directives in Fortran.

use std::rc::Rc;

use source::Span;

use crate::lines::Line;
use crate::lower::Lowering;
use crate::{Result, ast};

#[derive(Default)]
pub struct State {}

pub fn is_declarative(_: &Line) -> bool {
    false
}

pub fn module_source(_: &str) -> Option<&'static str> {
    None
}

pub fn include_source(_: &str) -> Option<&'static str> {
    None
}

impl Lowering {
    pub fn directive_declaration(&mut self, line: &Rc<Line>) -> Result<()> {
        Err(self.unsupported(line.whole_span(), "this directive"))
    }

    pub fn directive_statement(&mut self, stmts: &[ast::Stmt]) -> Result<usize> {
        Err(self.unsupported(stmts[0].span, "this directive"))
    }

    pub fn directive_concurrent(
        &mut self,
        header: &ast::Concurrent,
        body: &[ast::Stmt],
        _: Span,
    ) -> Result<()> {
        self.concurrent_loops(header, body)
    }

    pub fn directive_finish_unit(&mut self) {}
}

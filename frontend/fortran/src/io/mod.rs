//! Input and output, and the start and end of a program.

use hir::Expr;
use source::Span;

use crate::lower::Lowering;
use crate::{Result, ast};

impl Lowering {
    pub fn io_statement(&mut self, io: &ast::Io, span: Span) -> Result<()> {
        Err(self.unsupported(span, format!("`{}`", io.verb)))
    }

    pub fn stop_statement(&mut self, stop: &ast::Stop, span: Span) -> Result<()> {
        Err(self.unsupported(span, format!("`{}`", stop.verb)))
    }

    pub fn program_start(&mut self, _: Expr, _: Expr, _: Expr) {}

    pub fn program_end(&mut self) {}
}

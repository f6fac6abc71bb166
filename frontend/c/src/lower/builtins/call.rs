//! What all the families of builtins share.

use hir::{Expr, Intrinsic};
use source::Span;

use crate::ast;
use crate::operand::Value;
use crate::types::Type;

/// The use of a builtin.
#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub name: &'a str,
    pub arguments: &'a [ast::Expr],
    pub span: Span,
}

pub fn intrinsic(which: Intrinsic, operands: impl Into<Vec<Expr>>, ty: Type) -> Value {
    Value { expr: Expr::intrinsic(which, operands, ty.lowered()), ty }
}

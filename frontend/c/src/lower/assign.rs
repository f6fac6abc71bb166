//! Assignment, compound assignment, `++` and `--`. Each appends its effect to `out`, and returns
//! its value, which means nothing unless that was asked for.

use hir::Block;

use super::Lowering;
use crate::Result;
use crate::ast::{self, BinaryOp};
use crate::check::assignments::{self, Yield};
use crate::check::conversions;
use crate::operand::{Lvalue, Operand, Value};
use crate::types::Type;

impl Lowering<'_> {
    pub fn modifiable(&mut self, expr: &ast::Expr) -> Result<Lvalue> {
        let Operand::Object(object) = self.operand(expr)? else {
            return Err(self.unit.error(expr.span, "this is a value, so it cannot be assigned"));
        };
        if object.ty.is_array() {
            return Err(self.unit.error(expr.span, "an array cannot be assigned"));
        }
        if self.unit.has_constant_part(&object.ty) {
            return Err(self.unit.type_error(
                expr.span,
                "this has the type {}, which is read-only",
                &[&object.ty],
            ));
        }
        self.unit.require_complete(&object.ty, expr.span).map(|()| object)
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: &ast::Expr,
        source: &ast::Expr,
        wants_value: bool,
        out: &mut Block,
    ) -> Result<Value> {
        let (object, value) = (self.modifiable(target), self.value(source));
        let (object, value) = (object?, value?);
        if let Some(op) = op {
            let span = self.unit.sources.join(target.span, source.span);
            return assignments::update(
                self.unit,
                object,
                op,
                value,
                if wants_value { Yield::New } else { Yield::Nothing },
                span,
                out,
            );
        }
        let value = conversions::convert(self.unit, value, &object.ty, source.span)?;
        Ok(assignments::store(self.unit, object, value, wants_value, out))
    }

    /// `is_postfix` is `None` where the value is not wanted.
    pub(super) fn step(
        &mut self,
        op: BinaryOp,
        operand: &ast::Expr,
        is_postfix: Option<bool>,
        out: &mut Block,
    ) -> Result<Value> {
        let object = self.modifiable(operand)?;
        let wanted = is_postfix
            .map_or(Yield::Nothing, |is_postfix| if is_postfix { Yield::Old } else { Yield::New });
        assignments::update(
            self.unit,
            object,
            op,
            Value::integer(1, Type::int()),
            wanted,
            operand.span,
            out,
        )
    }
}

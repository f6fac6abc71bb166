//! Assignment, compound assignment, `++` and `--`. Each appends its effect to `out`, and returns
//! its value, which means nothing unless that was asked for.

use hir::{AtomicOp, Block, Ordering};
use source::Span;

use super::operand::is_pure;
use super::{Lowering, Lvalue, Operand, Value};
use crate::Result;
use crate::ast::{self, BinaryOp};
use crate::types::Type;

/// The value that an update yields.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Yield {
    Nothing,
    Old,
    New,
}

impl Lowering<'_> {
    pub fn modifiable(&mut self, expr: &ast::Expr) -> Result<Lvalue> {
        let Operand::Object(object) = self.operand(expr)? else {
            return Err(self.error(expr.span, "this is a value, so it cannot be assigned"));
        };
        if object.ty.is_array() {
            return Err(self.error(expr.span, "an array cannot be assigned"));
        }
        if self.has_constant_part(&object.ty) {
            return Err(self.type_error(
                expr.span,
                "this has the type {}, which is read-only",
                &[&object.ty],
            ));
        }
        self.require_complete(&object.ty, expr.span).map(|()| object)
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
            let span = self.sources.join(target.span, source.span);
            return self.update(
                object,
                op,
                value,
                if wants_value { Yield::New } else { Yield::Nothing },
                span,
                out,
            );
        }
        let value = self.convert(value, &object.ty, source.span)?;
        Ok(self.store(object, value, wants_value, out))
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
        self.update(object, op, Value::integer(1, Type::int()), wanted, operand.span, out)
    }

    fn store(
        &mut self,
        object: Lvalue,
        mut value: Value,
        wants_value: bool,
        out: &mut Block,
    ) -> Value {
        let mut result = Value::void(Vec::new());
        if wants_value {
            value = self.keep(value, out);
            result = self.as_stored(value.clone(), &object);
        }
        out.push(if object.ty.is_atomic() {
            hir::Expr::atomic(object.place, AtomicOp::Store(value.expr), Ordering::Sequential)
                .eval()
        } else {
            object.place.assign(value.expr)
        });
        result
    }

    /// What reading `object` would yield, once `value` is stored in it.
    pub fn as_stored(&self, mut value: Value, object: &Lvalue) -> Value {
        let Some(field) = self.module.bit_field(&object.place) else { return value };
        if let hir::Type::Int { bits, .. } = value.expr.ty {
            let spare = value.expr.like((bits - field.width).into());
            let raised =
                super::operators::wrapping(hir::BinaryOp::ShiftLeft, value.expr, spare.clone());
            value.expr = raised.binary(hir::BinaryOp::ShiftRight, spare);
        }
        value.promote_bit_field(field)
    }

    fn update(
        &mut self,
        object: Lvalue,
        op: BinaryOp,
        mut operand: Value,
        wanted: Yield,
        span: Span,
        out: &mut Block,
    ) -> Result<Value> {
        let ty = object.ty.unqualified();
        // The read and the write are one step, which a call in the operand cannot come between.
        if object.ty.is_atomic() || !is_pure(&operand.expr) {
            operand = self.keep(operand, out);
        }
        let apply = |this: &mut Self, old: Value| {
            let new = this.binary(op, old, operand.clone(), span)?;
            this.convert(new, &ty, span)
        };
        if object.ty.is_atomic() {
            let old = self.module.temporary(ty.lowered());
            let new = apply(self, Value { expr: self.module.load(old), ty: ty.clone() })?.expr;
            let expr = hir::Expr::atomic(
                object.place,
                AtomicOp::Update { old, new },
                Ordering::Sequential,
            );
            let old = self.keep(Value { expr, ty: ty.clone() }, out);
            return if wanted == Yield::New { apply(self, old) } else { Ok(old) };
        }
        let object = Lvalue { place: self.pin(object.place, out), ty: object.ty };
        let old = self.read(Operand::Object(object.clone()), span)?;
        let kept = (wanted == Yield::Old).then(|| self.keep(old.clone(), out));
        let new = apply(self, kept.clone().unwrap_or(old))?;
        let stored = self.store(object, new, wanted == Yield::New, out);
        Ok(kept.unwrap_or(stored))
    }
}

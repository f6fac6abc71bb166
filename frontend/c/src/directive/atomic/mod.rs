//! The statement of an `atomic` construct becomes one of `hir`'s own atomic operations.

mod forms;

use constructs::{AtomicForm, AtomicKind};
use hir::{AtomicOp, Block, Expr, Ordering, Stmt, StmtKind};
use source::Span;

use forms::{Change, Form, Moment, Step};

use crate::Result;
use crate::ast::{self, BinaryOp};
use crate::lower::{Lowering, Lvalue, Operand, Value, atomic};
use crate::types::Type;

/// The object of an atomic construct, and how it is reached.
struct Target {
    object: Lvalue,
    ordering: Ordering,
    failure: Ordering,
    span: Span,
}

/// What an atomic change yields.
struct Outcome {
    before: Value,
    after: Value,
    /// The result of the comparison.
    succeeded: Expr,
}

impl Lowering<'_> {
    pub(super) fn atomic_statement(
        &mut self,
        kind: AtomicKind,
        body: &ast::Stmt,
        out: &mut Block,
    ) -> Result<()> {
        let (form, example) = match kind.form {
            AtomicForm::Read => (forms::read(body), "v = x;"),
            AtomicForm::Write => (forms::write(body), "x = value;"),
            AtomicForm::Update => (forms::update(body), "x += value;"),
            AtomicForm::Capture => (forms::capture(body), "{ v = x; x += value; }"),
            AtomicForm::Compare => (
                forms::compare(body).filter(|form| form.v.is_none()),
                "if (x < value) { x = value; }",
            ),
            AtomicForm::CompareCapture => {
                (forms::compare_capture(body), "{ v = x; if (x == e) { x = d; } }")
            }
        };
        let Some(form) = form else {
            let mut diagnostic = self
                .diagnostics
                .error(body.span, "this kind of `atomic` cannot govern this statement");
            return Err(diagnostic
                .help(format!("it takes a statement such as `{example}`"))
                .reported());
        };
        let mut object = self.scalar_object(form.x, form.change.is_some())?;
        object.place = self.pin(object.place, out);
        let AtomicKind { ordering, failure, .. } = kind;
        self.atomic_form(&form, &Target { object, ordering, failure, span: body.span }, out)
    }

    fn scalar_object(&mut self, expr: &ast::Expr, is_written: bool) -> Result<Lvalue> {
        match self.operand(expr)? {
            Operand::Object(object) if is_written && object.ty.is_const() => {
                Err(self.error(expr.span, "a constant cannot be assigned"))
            }
            Operand::Object(object) if object.ty.is_scalar() => Ok(object),
            _ => Err(self.error(expr.span, "expected an object of a scalar type")),
        }
    }

    fn atomic_form(&mut self, form: &Form, x: &Target, out: &mut Block) -> Result<()> {
        let (place, ty) = (x.object.place.clone(), x.object.ty.unqualified());
        let outcome = match &form.change {
            None => {
                let before = Value { expr: atomic(place, AtomicOp::Load, x.ordering), ty };
                Outcome { after: before.clone(), before, succeeded: Expr::bool(true) }
            }
            Some(Change::Write(value)) => {
                let value = self.kept_operand(Some(value), out)?;
                let value = self.convert(value, &ty, x.span)?;
                if form.v.is_none() {
                    out.push(atomic(place, AtomicOp::Store(value.expr), x.ordering).eval());
                    return Ok(());
                }
                self.atomic_update(x, out, |_, _| Ok(value.clone()))?
            }
            Some(Change::Update(steps)) => {
                let operands = steps.iter().map(|step| self.kept_operand(step.operand, out));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                self.atomic_update(x, out, |this, old| {
                    let mut steps = steps.iter().zip(&operands);
                    steps.try_fold(old, |value, (step, operand)| {
                        this.apply(step, value, operand, x.span)
                    })
                })?
            }
            Some(Change::Compare { test, value }) => self.atomic_compare(x, test, value, out)?,
        };
        if let Some(result) = form.result {
            let store = self.store_capture(result, Value::truth(outcome.succeeded.clone()))?;
            out.push(store);
        }
        if let Some((v, moment)) = form.v {
            let store = self.store_capture(
                v,
                if moment == Moment::After { outcome.after } else { outcome.before },
            )?;
            out.push(if moment == Moment::Failure {
                Stmt::when(!outcome.succeeded, vec![store])
            } else {
                store
            });
        }
        Ok(())
    }

    fn store_capture(&mut self, v: &ast::Expr, value: Value) -> Result<Stmt> {
        let object = self.scalar_object(v, true)?;
        Ok(object.place.assign(self.convert(value, &object.ty, v.span)?.expr))
    }

    fn kept_operand(&mut self, operand: Option<&ast::Expr>, out: &mut Block) -> Result<Value> {
        let Some(operand) = operand else { return Ok(Value::integer(1, Type::int())) };
        let value = self.value(operand)?;
        if !value.ty.is_scalar() {
            return Err(self.type_error(operand.span, "expected a scalar, found {}", &[&value.ty]));
        }
        Ok(self.keep(value, out))
    }

    fn apply(&mut self, step: &Step, x: Value, operand: &Value, span: Span) -> Result<Value> {
        let (left, right) =
            if step.is_x_left { (x, operand.clone()) } else { (operand.clone(), x) };
        self.binary(step.op, left, right, span)
    }

    /// Replaces the object with what `compute` makes of its value.
    fn atomic_update(
        &mut self,
        x: &Target,
        out: &mut Block,
        mut compute: impl FnMut(&mut Self, Value) -> Result<Value>,
    ) -> Result<Outcome> {
        let ty = x.object.ty.unqualified();
        let mut next = |this: &mut Self, old: Value| {
            let new = compute(this, old)?;
            this.convert(new, &ty, x.span)
        };
        let old = self.module.temporary(ty.lowered());
        let new = next(self, Value { expr: self.module.load(old), ty: ty.clone() })?.expr;
        let expr = atomic(x.object.place.clone(), AtomicOp::Update { old, new }, x.ordering);
        let before = self.keep(Value { expr, ty: ty.clone() }, out);
        let after = next(self, before.clone())?;
        let after = self.as_stored(after, &x.object);
        Ok(Outcome { after, before, succeeded: Expr::bool(true) })
    }

    fn atomic_compare(
        &mut self,
        x: &Target,
        test: &Step,
        value: &ast::Expr,
        out: &mut Block,
    ) -> Result<Outcome> {
        let ty = x.object.ty.unqualified();
        let operand = self.kept_operand(test.operand, out)?;
        let is_bound = test.operand.is_some_and(|operand| forms::same(operand, value));
        let value = if is_bound { operand.clone() } else { self.kept_operand(Some(value), out)? };
        let value = self.convert(value, &ty, x.span)?;
        let holds = |this: &mut Self, old: Value| {
            Ok(this.apply(test, old, &operand, x.span)?.expr.convert(hir::Type::Bool))
        };
        // With one type on both sides, the hardware's own instructions compare as C would.
        let is_native =
            operand.expr.ty == value.expr.ty && self.bit_field(&x.object.place).is_none();
        if is_native && test.op == BinaryOp::Equal && ty.as_float().is_none() {
            let seen = self.module.define(out, operand.expr.clone());
            let (expected, desired) = (self.module.place(seen), value.expr.clone());
            let exchange =
                AtomicOp::CompareExchange { expected, desired, failure: x.failure, is_weak: false };
            let succeeded =
                self.module.keep(out, atomic(x.object.place.clone(), exchange, x.ordering));
            let before = Value { expr: self.module.load(seen), ty: ty.clone() };
            let after =
                Value { expr: succeeded.clone().select(value.expr, before.expr.clone()), ty };
            return Ok(Outcome { before, after, succeeded });
        }
        let outcome = self.atomic_update(x, out, |this, old| {
            let expr = match (is_native && is_bound && ty.is_real(), test.op, test.is_x_left) {
                (true, BinaryOp::Less, true) | (true, BinaryOp::Greater, false) => {
                    old.expr.max(value.expr.clone())
                }
                (true, BinaryOp::Less | BinaryOp::Greater, _) => old.expr.min(value.expr.clone()),
                _ => holds(this, old.clone())?.select(value.expr.clone(), old.expr),
            };
            Ok(Value { expr, ty: ty.clone() })
        })?;
        if ![Ordering::Relaxed, x.ordering].contains(&x.failure) {
            out.push(StmtKind::Fence(x.failure).into());
        }
        Ok(Outcome { succeeded: holds(self, outcome.before.clone())?, ..outcome })
    }
}

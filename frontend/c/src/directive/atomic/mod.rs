//! `atomic` and `flush`, which become `hir`'s own atomic operations and fences.

mod forms;

use directives::openmp;
use hir::{AtomicOp, Block, ClauseKind, Expr, Ordering, Stmt, StmtKind};
use source::Span;

use forms::{Change, Form, Moment, Step};

use super::Directive;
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

fn ordering_named(word: &str) -> Ordering {
    match word {
        "seq_cst" => Ordering::Sequential,
        "acq_rel" => Ordering::AcquireRelease,
        "acquire" => Ordering::Acquire,
        "release" => Ordering::Release,
        _ => Ordering::Relaxed,
    }
}

fn for_load(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::AcquireRelease => Ordering::Acquire,
        Ordering::Release => Ordering::Relaxed,
        other => other,
    }
}

fn for_store(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::AcquireRelease => Ordering::Release,
        Ordering::Acquire => Ordering::Relaxed,
        other => other,
    }
}

impl Lowering<'_> {
    fn stated_ordering(&mut self, directive: &Directive) -> Result<Option<Ordering>> {
        let leaves = openmp::constructs(&mut self.operands(directive), directive)?;
        Ok(leaves[0].kinds().find_map(|kind| match kind {
            ClauseKind::Ordering(ordering) => Some(*ordering),
            _ => None,
        }))
    }

    /// A flush of a list is a flush of everything.
    pub(super) fn flush(&mut self, directive: &Directive, out: &mut Block) -> Result<()> {
        let ordering = self.stated_ordering(directive)?;
        if let Some(list) = directive.argument {
            if ordering.is_some() {
                return Err(self.error(list.span(), "a `flush` with a memory order takes no list"));
            }
            for name in list.split(",") {
                self.operands(directive).list_item(name, directives::ItemKind::Locator)?;
            }
        }
        let kind = StmtKind::Fence(ordering.unwrap_or(Ordering::Sequential));
        out.push(Stmt { kind, span: directive.span });
        Ok(())
    }

    pub(super) fn atomic_construct(
        &mut self,
        directive: &Directive,
        body: &ast::Stmt,
        out: &mut Block,
    ) -> Result<()> {
        let (form, example) = match (directive.has("compare"), directive.has("capture")) {
            _ if directive.has("read") => (forms::read(body), "v = x;"),
            _ if directive.has("write") => (forms::write(body), "x = value;"),
            (false, false) => (forms::update(body), "x += value;"),
            (false, true) => (forms::capture(body), "{ v = x; x += value; }"),
            (true, false) => (
                forms::compare(body).filter(|form| form.v.is_none()),
                "if (x < value) { x = value; }",
            ),
            (true, true) => (forms::compare_capture(body), "{ v = x; if (x == e) { x = d; } }"),
        };
        let Some(form) = form else {
            let diagnostic = self
                .diagnostics
                .error(body.span, "this kind of `atomic` cannot govern this statement");
            diagnostic.help(format!("it takes a statement such as `{example}`"));
            return Err(crate::Reported);
        };
        let default =
            self.required("atomic_default_mem_order").map_or(Ordering::Relaxed, ordering_named);
        let ordering = self.stated_ordering(directive)?.unwrap_or(default);
        let failure = directive.keyword("fail").map_or(for_load(ordering), ordering_named);

        let mut block = Vec::new();
        let mut object = self.scalar_object(form.x, form.change.is_some())?;
        object.place = self.pin(object.place, &mut block);
        self.atomic_form(
            &form,
            &Target { object, ordering, failure, span: body.span },
            &mut block,
        )?;
        out.push(Stmt::block(block).at(body.span));
        Ok(())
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
                let before =
                    Value { expr: atomic(place, AtomicOp::Load, for_load(x.ordering)), ty };
                Outcome { after: before.clone(), before, succeeded: Expr::bool(true) }
            }
            Some(Change::Write(value)) => {
                let value = self.kept_operand(Some(value), out)?;
                let value = self.convert(value, &ty, x.span)?;
                if form.v.is_none() {
                    out.push(
                        atomic(place, AtomicOp::Store(value.expr), for_store(x.ordering)).eval(),
                    );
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
        Ok(Outcome { after: next(self, before.clone())?, before, succeeded: Expr::bool(true) })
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
        if x.failure != for_load(x.ordering) && x.failure != Ordering::Relaxed {
            out.push(StmtKind::Fence(x.failure).into());
        }
        Ok(Outcome { succeeded: holds(self, outcome.before.clone())?, ..outcome })
    }
}

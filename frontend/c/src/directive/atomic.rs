//! C's side of `atomic`: its ways to write each form, and the arithmetic of their operands.

use constructs::atomic::{
    self, Assignment, AtomicForm, AtomicKind, Capture, Change, Meaning, Statement, Term,
};
use hir::{Block, Expr};
use source::Span;

use crate::ast::{self, BinaryOp, ExprKind, StmtKind};
use crate::check::{assignments, conversions, objects, operators};
use crate::lower::Lowering;
use crate::operand::{Lvalue, Operand, Value};
use crate::types::Type;
use crate::{Result, with_stack};

impl Term for ast::Expr {
    fn is_same(&self, other: &Self) -> bool {
        same(self, other)
    }

    fn updates(&self, x: &Self) -> bool {
        steps_from(x, self).is_some_and(|steps| !steps.is_empty())
    }

    fn allows(kind: AtomicForm, x: &Self, change: &Change<Self>) -> bool {
        match change {
            Change::Compare { test, .. } => comparison(x, test).is_some(),
            _ => !kind.compares(),
        }
    }

    fn example(kind: AtomicForm) -> &'static str {
        match kind {
            AtomicForm::Read => "a statement such as `v = x;`",
            AtomicForm::Write => "a statement such as `x = value;`",
            AtomicForm::Update => "a statement such as `x += value;`",
            AtomicForm::Capture => "a statement such as `{ v = x; x += value; }`",
            AtomicForm::Compare => "a statement such as `if (x < value) { x = value; }`",
            AtomicForm::CompareCapture => "a statement such as `{ v = x; if (x == e) { x = d; } }`",
        }
    }
}

/// Whether two expressions are spelled alike, apart from parentheses.
fn same(one: &ast::Expr, other: &ast::Expr) -> bool {
    use ExprKind::*;
    with_stack(|| match (&one.kind, &other.kind) {
        (Identifier(a), Identifier(b)) => a == b,
        (Literal(a), Literal(b)) => a == b,
        (Unary(p, a), Unary(q, b)) => p == q && same(a, b),
        (Binary(p, a, c), Binary(q, b, d)) => p == q && same(a, b) && same(c, d),
        (Index(a, c), Index(b, d)) => same(a, b) && same(c, d),
        (Member(a, m), Member(b, n)) | (Arrow(a, m), Arrow(b, n)) => m.name == n.name && same(a, b),
        (Cast(_, a), Cast(_, b)) => same(a, b),
        (Conditional(a, Some(c), e), Conditional(b, Some(d), f)) => {
            same(a, b) && same(c, d) && same(e, f)
        }
        (Call(f, a), Call(g, b)) => {
            same(f, g) && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        _ => false,
    })
}

/// The governed code in the statements that all languages share. `v = x++` is two of them.
fn restate(kind: AtomicForm, body: &ast::Stmt) -> Option<Vec<Statement<'_, ast::Expr>>> {
    if let StmtKind::Compound(stmts) = &body.unbraced().kind {
        let stmts = stmts.iter().filter(|stmt| !matches!(stmt.kind, StmtKind::Empty));
        return stmts.map(|stmt| statement(kind, stmt)).collect();
    }
    let only = statement(kind, body)?;
    let (true, &Statement::Assign(Assignment { target: v, value })) = (kind.captures(), &only)
    else {
        return Some(vec![only]);
    };
    let change = expression(kind, value)?;
    let (Statement::Assign(x) | Statement::Modify(x) | Statement::If { then: x, .. }) = &change;
    let read = Statement::Assign(Assignment { target: v, value: x.target });
    let is_postfix = matches!(value.kind, ExprKind::Step { is_postfix: true, .. });
    Some(if is_postfix { vec![read, change] } else { vec![change, read] })
}

fn statement<'s>(kind: AtomicForm, stmt: &'s ast::Stmt) -> Option<Statement<'s, ast::Expr>> {
    let assignment = |stmt: &'s ast::Stmt| match &stmt.unbraced().kind {
        StmtKind::Expr(ast::Expr { kind: ExprKind::Assign(None, target, value), .. }) => {
            Some(Assignment { target: &**target, value })
        }
        _ => None,
    };
    match &stmt.unbraced().kind {
        StmtKind::Expr(expr) => expression(kind, expr),
        StmtKind::If(test, then, otherwise) => {
            let otherwise = if let Some(stmt) = otherwise { Some(assignment(stmt)?) } else { None };
            Some(Statement::If { test, then: assignment(then)?, otherwise })
        }
        _ => None,
    }
}

fn expression(kind: AtomicForm, expr: &ast::Expr) -> Option<Statement<'_, ast::Expr>> {
    Some(match &expr.kind {
        ExprKind::Step { operand: target, .. } | ExprKind::Assign(Some(_), target, _) => {
            Statement::Modify(Assignment { target, value: expr })
        }
        ExprKind::Assign(None, target, value) => match &value.kind {
            ExprKind::Conditional(test, Some(value), kept)
                if kind.compares() && same(target, kept) =>
            {
                Statement::If { test, then: Assignment { target, value }, otherwise: None }
            }
            _ => Statement::Assign(Assignment { target, value }),
        },
        _ => return None,
    })
}

/// One operator that is applied to `x`, or to what earlier steps made of it.
struct Step<'s> {
    op: BinaryOp,
    /// `None` is the 1 of `++` and `--`.
    operand: Option<&'s ast::Expr>,
    is_x_left: bool,
}

/// The operators that lead from `x` to `value`, as in `x + a + b`.
fn steps_from<'s>(x: &ast::Expr, value: &'s ast::Expr) -> Option<Vec<Step<'s>>> {
    if same(x, value) {
        return Some(Vec::new());
    }
    let ExprKind::Binary(op, left, right) = &value.kind else { return None };
    let on = |inner: &'s ast::Expr, operand: &'s ast::Expr, is_x_left| {
        let mut steps = with_stack(|| steps_from(x, inner))?;
        steps.push(Step { op: *op, operand: Some(operand), is_x_left });
        Some(steps)
    };
    on(left, right, true).or_else(|| on(right, left, false))
}

fn update_steps<'s>(x: &ast::Expr, update: &'s ast::Expr) -> Option<Vec<Step<'s>>> {
    let (op, operand) = match &update.kind {
        ExprKind::Step { op, .. } => (*op, None),
        ExprKind::Assign(Some(op), _, operand) => (*op, Some(&**operand)),
        _ => return steps_from(x, update),
    };
    Some(vec![Step { op, operand, is_x_left: true }])
}

fn comparison<'s>(x: &ast::Expr, test: &'s ast::Expr) -> Option<Step<'s>> {
    let ExprKind::Binary(op @ (BinaryOp::Less | BinaryOp::Greater | BinaryOp::Equal), left, right) =
        &test.kind
    else {
        return None;
    };
    let is_x_left = same(x, left);
    let operand = Some(&**if is_x_left { right } else { left });
    (is_x_left || same(x, right)).then_some(Step { op: *op, operand, is_x_left })
}

/// A form whose operands have been evaluated.
struct Evaluated<'e, 'a> {
    lowering: &'e mut Lowering<'a>,
    x: Lvalue,
    /// Those of an update, or the one of a test, each with its operand's value.
    steps: Vec<(Step<'e>, Value)>,
    /// What a write or a comparison stores.
    stored: Option<Value>,
    span: Span,
}

pub fn atomic_statement(
    lowering: &mut Lowering,
    kind: AtomicKind,
    body: &ast::Stmt,
    out: &mut Block,
) -> Result<()> {
    let statements = restate(kind.form, body);
    let form =
        atomic::recognise(kind.form, statements.as_deref(), body.span, lowering.unit.diagnostics)?;
    let mut x = scalar_object(lowering, form.x, form.change.is_some())?;
    x.place = objects::pin(lowering.unit, x.place, out);
    let (written, stored) = match form.change {
        None => (None, None),
        Some(Change::Write(value)) => (None, Some(value)),
        Some(Change::Update(update)) => (update_steps(form.x, update), None),
        Some(Change::Compare { test, value }) => {
            (comparison(form.x, test).map(|it| vec![it]), Some(value))
        }
    };
    let mut steps = Vec::new();
    for step in written.into_iter().flatten() {
        let operand = kept_operand(lowering, step.operand, out)?;
        steps.push((step, operand));
    }
    // In `if (x < e) x = e`, one evaluation of `e` serves both.
    let stored = match (stored, steps.first()) {
        (Some(value), Some((Step { operand: Some(bound), .. }, kept))) if same(bound, value) => {
            Some(kept.clone())
        }
        _ => stored.map(|value| kept_operand(lowering, Some(value), out)).transpose()?,
    };
    let stored = stored
        .map(|value| conversions::convert(lowering.unit, value, &x.ty.unqualified(), body.span))
        .transpose()?;
    let place = x.place.clone();
    atomic::build(
        kind,
        &form,
        place,
        &mut Evaluated { lowering, x, steps, stored, span: body.span },
        out,
    )
}

fn scalar_object(lowering: &mut Lowering, expr: &ast::Expr, is_written: bool) -> Result<Lvalue> {
    match lowering.operand(expr)? {
        Operand::Object(object) if is_written && object.ty.is_const() => {
            Err(lowering.unit.error(expr.span, "a constant cannot be assigned"))
        }
        Operand::Object(object) if object.ty.is_scalar() => Ok(object),
        _ => Err(lowering.unit.error(expr.span, "expected an object of a scalar type")),
    }
}

fn kept_operand(
    lowering: &mut Lowering,
    operand: Option<&ast::Expr>,
    out: &mut Block,
) -> Result<Value> {
    let Some(operand) = operand else { return Ok(Value::integer(1, Type::int())) };
    let value = lowering.value(operand)?;
    if !value.ty.is_scalar() {
        return Err(lowering.unit.type_error(
            operand.span,
            "expected a scalar, found {}",
            &[&value.ty],
        ));
    }
    Ok(objects::keep(lowering.unit, value, out))
}

impl Evaluated<'_, '_> {
    fn apply_steps(&mut self, held: Expr) -> Result<Value> {
        let held = Value { expr: held, ty: self.x.ty.unqualified() };
        self.steps.iter().try_fold(held, |x, (step, operand)| {
            let (left, right) =
                if step.is_x_left { (x, operand.clone()) } else { (operand.clone(), x) };
            operators::binary(self.lowering.unit, step.op, left, right, self.span)
        })
    }
}

impl Meaning<ast::Expr> for Evaluated<'_, '_> {
    fn module(&mut self) -> &mut hir::Module {
        &mut self.lowering.unit.module
    }

    fn value(&mut self, held: Expr) -> Result<Expr> {
        if let Some(stored) = &self.stored {
            return Ok(stored.expr.clone());
        }
        let new = self.apply_steps(held)?;
        Ok(conversions::convert(self.lowering.unit, new, &self.x.ty.unqualified(), self.span)?.expr)
    }

    fn test(&mut self, held: Expr) -> Result<Expr> {
        let outcome = self.apply_steps(held)?;
        conversions::truth(self.lowering.unit, outcome, self.span)
    }

    fn capture(&mut self, v: &ast::Expr, expr: Expr, capture: Capture) -> Result<Block> {
        let ty = self.x.ty.unqualified();
        let value = match capture {
            Capture::Outcome => Value::truth(expr),
            Capture::After => {
                assignments::as_stored(self.lowering.unit, Value { expr, ty }, &self.x)
            }
            Capture::Before | Capture::Failure => Value { expr, ty },
        };
        let object = scalar_object(self.lowering, v, true)?;
        Ok(vec![
            object
                .place
                .assign(conversions::convert(self.lowering.unit, value, &object.ty, v.span)?.expr),
        ])
    }
}

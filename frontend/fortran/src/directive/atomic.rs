//! The statements of an `atomic` construct become one of `hir`'s own atomic operations.

use constructs::{AtomicForm, AtomicKind};
use hir::{AtomicOp, Expr, Ordering, StmtKind};

use crate::Result;
use crate::ast::{self, ExprKind, Ident, StmtKind as Syntax};
use crate::lower::{Body, Lowering, Type, Value};

/// `if (test) x = value`, with either part perhaps missing.
struct Change<'s> {
    x: &'s ast::Expr,
    test: Option<&'s ast::Expr>,
    value: Option<&'s ast::Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Capture {
    Before,
    After,
    /// What `x` held, if the test fails.
    Failure,
    /// Whether the test holds.
    Outcome,
}

type Form<'s> = (Change<'s>, Vec<(&'s ast::Expr, Capture)>);

/// Whether two expressions are written alike.
fn same(left: &ast::Expr, right: &ast::Expr) -> bool {
    use ExprKind::*;
    crate::with_stack(|| match (&left.kind, &right.kind) {
        (Name(a), Name(b)) => a == b,
        (Integer(a, _), Integer(b, _)) => a == b,
        (Real(a, _), Real(b, _)) => a == b,
        (Parenthesized(a), Parenthesized(b)) => same(a, b),
        (Unary(one, a), Unary(other, b)) => one == other && same(a, b),
        (Binary(one, a), Binary(other, b)) => {
            one == other && same(&a[0], &b[0]) && same(&a[1], &b[1])
        }
        (Component(a, one), Component(b, other)) => one.name == other.name && same(a, b),
        (Apply(a, one), Apply(b, other)) => {
            same(a, b)
                && one.len() == other.len()
                && std::iter::zip(one, other).all(|(a, b)| same(&a.value, &b.value))
        }
        _ => false,
    })
}

fn mentions(expr: &ast::Expr, x: &ast::Expr) -> bool {
    expr.any(&mut |part| same(part, x))
}

fn assignment(stmt: &ast::Stmt) -> Option<(&ast::Expr, &ast::Expr)> {
    match &stmt.kind {
        Syntax::Assign(target, value) => Some((target, value)),
        _ => None,
    }
}

/// An assignment, or an `if` around one whose `else` may capture.
fn change(stmt: &ast::Stmt) -> Option<Form<'_>> {
    let Syntax::If(arms) = &stmt.kind else {
        let (x, value) = assignment(stmt)?;
        return Some((Change { x, test: None, value: Some(value) }, Vec::new()));
    };
    let ((Some(test), [then]), others) = ((&arms[0].0, &arms[0].1[..]), &arms[1..]) else {
        return None;
    };
    let (x, value) = assignment(then)?;
    let captures = match others {
        [] => Vec::new(),
        [(None, otherwise)] if let [only] = &otherwise[..] => {
            vec![(assignment(only).filter(|(_, read)| same(read, x))?.0, Capture::Failure)]
        }
        _ => return None,
    };
    Some((Change { x, test: Some(test), value: Some(value) }, captures))
}

fn form(kind: AtomicForm, stmts: &[ast::Stmt]) -> Option<Form<'_>> {
    let reads =
        |stmt, x: &ast::Expr| assignment(stmt).filter(|(_, it)| same(it, x)).map(|(v, _)| v);
    let captured = |changing, reading, moment| {
        let (change, mut captures) = change(changing)?;
        captures.push((reads(reading, change.x)?, moment));
        Some((change, captures))
    };
    // `r = x == e`, and then `if (r)`.
    let by_outcome = |first, second| {
        let ((outcome, test), (change, mut captures)) = (assignment(first)?, change(second)?);
        change.test.filter(|tested| same(tested, outcome))?;
        captures.push((outcome, Capture::Outcome));
        Some((Change { test: Some(test), ..change }, captures))
    };
    let (change, captures) = match (kind, stmts) {
        (AtomicForm::Read, [only]) => {
            let (v, x) = assignment(only)?;
            return Some((Change { x, test: None, value: None }, vec![(v, Capture::Before)]));
        }
        (_, [only]) => change(only)?,
        (_, [first, second]) => captured(second, first, Capture::Before)
            .or_else(|| captured(first, second, Capture::After))
            .or_else(|| by_outcome(first, second))?,
        _ => return None,
    };
    let updates = change.value.is_some_and(|value| mentions(value, change.x));
    let compares = change.test.map_or(updates, |test| mentions(test, change.x) && !updates);
    let is_right = match kind {
        AtomicForm::Read => false,
        AtomicForm::Write => change.test.is_none() && !updates && captures.is_empty(),
        AtomicForm::Update => change.test.is_none() && updates && captures.is_empty(),
        AtomicForm::Capture => change.test.is_none() && !captures.is_empty(),
        AtomicForm::Compare => compares && captures.is_empty(),
        AtomicForm::CompareCapture => compares && !captures.is_empty(),
    };
    is_right.then_some((change, captures))
}

/// The name that stands for the object's value. No program can spell it.
const HELD: &str = "#";

impl Lowering {
    pub(super) fn atomic_statements(
        &mut self,
        kind: AtomicKind,
        stmts: &[ast::Stmt],
    ) -> Result<()> {
        let span = stmts.first().map_or(self.span, |stmt| stmt.span);
        let Some((change, captures)) = form(kind.form, stmts) else {
            let example = match kind.form {
                AtomicForm::Read => "`v = x`",
                AtomicForm::Write => "`x = value`",
                AtomicForm::Update => "`x = x + value`",
                AtomicForm::Capture => "`v = x` and then `x = x + value`",
                AtomicForm::Compare => "`if (x == e) x = d`",
                AtomicForm::CompareCapture => "`v = x` and then `if (x == e) x = d`",
            };
            return Err(self
                .diagnostics
                .error(span, "this kind of `atomic` cannot govern this statement")
                .help(format!("it takes a form such as {example}"))
                .reported());
        };
        self.span = span;
        let first = self.out.len();
        self.scoped(|this| this.atomic_change(kind, &change, &captures))?;
        self.out[first].span = span;
        Ok(())
    }

    fn atomic_change(
        &mut self,
        kind: AtomicKind,
        change: &Change,
        captures: &[(&ast::Expr, Capture)],
    ) -> Result<()> {
        let x = if change.value.is_some() { self.variable(change.x) } else { self.expr(change.x) }?;
        let is_plain = x.rank() == 0 && (x.ty.is_numeric() || x.ty.is_logical());
        let Some(place) = x.as_object().filter(|_| is_plain).map(|it| it.first.clone()) else {
            return Err(self.error(change.x.span, "expected a scalar number or logical variable"));
        };
        let [test, value] =
            [change.test, change.value].map(|it| it.map(|it| self.apart(it, change.x)).transpose());
        let (test, value) = (test?, value?);
        let holds = |this: &mut Self, held: &Expr| match &test {
            Some(test) => this.with_held(x.ty, held, |this| this.condition(test)),
            None => Ok(Expr::bool(true)),
        };
        let next = |this: &mut Self, held: &Expr| {
            let Some(value) = &value else { return Ok(held.clone()) };
            let new = this.with_held(x.ty, held, |this| {
                let new = this.expr(value).and_then(|it| this.convert(it, x.ty, value.span))?;
                match new.rank() {
                    0 => Ok(this.scalar(&new)),
                    _ => Err(this.error(value.span, "expected a scalar, found an array")),
                }
            })?;
            Ok(holds(this, held)?.select(new, held.clone()))
        };
        let old = self.module.temporary(place.ty.clone());
        let operation = match (kind.form, next(self, &self.module.load(old))?) {
            (AtomicForm::Read, _) => AtomicOp::Load,
            (AtomicForm::Write, new) => {
                let store = AtomicOp::Store(self.keep(new));
                self.emit(Expr::atomic(place, store, kind.ordering).eval());
                return Ok(());
            }
            (_, new) => AtomicOp::Update { old, new },
        };
        let before = self.keep(Expr::atomic(place, operation, kind.ordering));
        if test.is_some() && ![Ordering::Relaxed, kind.ordering].contains(&kind.failure) {
            self.emit(StmtKind::Fence(kind.failure));
        }
        for &(v, capture) in captures {
            let (mut wanted, mut ty) = (Expr::bool(true), x.ty);
            let captured = match capture {
                Capture::Before => before.clone(),
                Capture::After => next(self, &before)?,
                Capture::Failure => {
                    wanted = !holds(self, &before)?;
                    before.clone()
                }
                Capture::Outcome => {
                    ty = self.default_logical();
                    holds(self, &before)?
                }
            };
            let target = self.variable(v)?;
            self.when(wanted, |this| this.assign(&target, Value::of(ty, captured), v.span))?;
        }
        Ok(())
    }

    /// Evaluates the parts of `expr` that do not hold `x`, and returns it with names for all parts.
    fn apart(&mut self, expr: &ast::Expr, x: &ast::Expr) -> Result<ast::Expr> {
        let named = |name: &str| Ident { name: name.into(), span: expr.span };
        if same(expr, x) {
            return Ok((&named(HELD)).into());
        } else if !mentions(expr, x) {
            let name = named(&format!("{HELD}{}", self.scopes[self.scope].names.len()));
            let value = self.expr(expr).map(|value| self.pin(value))?;
            self.bind(&name, value);
            return Ok((&name).into());
        }
        let mut whole = expr.clone();
        let parts: Vec<&mut ast::Expr> = match &mut whole.kind {
            ExprKind::Parenthesized(inner) | ExprKind::Unary(_, inner) => vec![inner],
            ExprKind::Binary(_, operands) => operands.iter_mut().collect(),
            ExprKind::Apply(_, arguments) => arguments.iter_mut().map(|it| &mut it.value).collect(),
            _ => return Err(self.error(expr.span, "an atomic update cannot use its object so")),
        };
        for part in parts {
            *part = crate::with_stack(|| self.apart(part, x))?;
        }
        Ok(whole)
    }

    /// The expression that `inside` makes while the object holds this value.
    fn with_held(
        &mut self,
        ty: Type,
        held: &Expr,
        inside: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let name = Ident { name: HELD.into(), span: self.span };
        self.bind(&name, Value::new(ty, Body::Scalar(held.clone())));
        // A plain expression may become one instruction.
        let mut block = self.block(|this| {
            let value = inside(this)?;
            let result = this.module.temporary(value.ty.clone());
            this.emit(this.module.place(result).assign(value));
            Ok(())
        })?;
        super::arrays::forward_temporaries(self, &mut block);
        match block.pop().map(|stmt| stmt.kind) {
            Some(StmtKind::Assign(_, value)) => Ok(value.after(block)),
            _ => Err(self.aftermath()),
        }
    }
}

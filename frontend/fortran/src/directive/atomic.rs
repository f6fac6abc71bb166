//! Fortran's side of `atomic`: its ways to write each form, and the arithmetic of their operands.

use constructs::atomic::{
    self, Assignment, AtomicForm, AtomicKind, Capture, Change, Form, Meaning, Statement, Term,
};
use hir::{Block, Expr, StmtKind};

use crate::Result;
use crate::ast::{self, ExprKind, Ident, StmtKind as Syntax};
use crate::lower::{Body, Lowering, Type, Value};

impl Term for ast::Expr {
    fn is_same(&self, other: &Self) -> bool {
        same(self, other)
    }

    fn updates(&self, x: &Self) -> bool {
        mentions(self, x)
    }

    fn allows(_: AtomicForm, x: &Self, change: &Change<Self>) -> bool {
        match change {
            Change::Write(value) => !mentions(value, x),
            Change::Update(_) => true,
            Change::Compare { test, value } => mentions(test, x) && !mentions(value, x),
        }
    }

    fn example(kind: AtomicForm) -> &'static str {
        match kind {
            AtomicForm::Read => "a form such as `v = x`",
            AtomicForm::Write => "a form such as `x = value`",
            AtomicForm::Update => "a form such as `x = x + value`",
            AtomicForm::Capture => "a form such as `v = x` and then `x = x + value`",
            AtomicForm::Compare => "a form such as `if (x == e) x = d`",
            AtomicForm::CompareCapture => "a form such as `v = x` and then `if (x == e) x = d`",
        }
    }
}

/// Whether two expressions are written alike, but for the kinds of their literals.
fn same(left: &ast::Expr, right: &ast::Expr) -> bool {
    use ExprKind::*;
    crate::with_stack(|| match (&left.kind, &right.kind) {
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
        _ => left == right,
    })
}

fn mentions(expr: &ast::Expr, x: &ast::Expr) -> bool {
    expr.any(&mut |part| same(part, x))
}

fn assignment(stmts: &[ast::Stmt]) -> Option<Assignment<'_, ast::Expr>> {
    match stmts {
        [ast::Stmt { kind: Syntax::Assign(target, value), .. }] => {
            Some(Assignment { target, value })
        }
        _ => None,
    }
}

fn restate(stmt: &ast::Stmt) -> Option<Statement<'_, ast::Expr>> {
    let Syntax::If(arms) = &stmt.kind else {
        return assignment(std::slice::from_ref(stmt)).map(Statement::Assign);
    };
    let (test, then, otherwise) = match &arms[..] {
        [(Some(test), then)] => (test, then, None),
        [(Some(test), then), (None, otherwise)] => (test, then, Some(assignment(otherwise)?)),
        _ => return None,
    };
    Some(Statement::If { test, then: assignment(then)?, otherwise })
}

/// A form whose operands have been evaluated, and given names in its expressions.
struct Evaluated<'l> {
    lowering: &'l mut Lowering,
    ty: Type,
    test: Option<ast::Expr>,
    value: Option<ast::Expr>,
}

impl Meaning<ast::Expr> for Evaluated<'_> {
    fn module(&mut self) -> &mut hir::Module {
        &mut self.lowering.module
    }

    fn value(&mut self, held: Expr) -> Result<Expr> {
        let (Some(value), ty) = (&self.value, self.ty) else { return Ok(held) };
        self.lowering.with_held(ty, held, |this| {
            let new = this.expr(value).and_then(|it| this.convert(it, ty, value.span))?;
            match new.rank() {
                0 => Ok(this.scalar(&new)),
                _ => Err(this.error(value.span, "expected a scalar, found an array")),
            }
        })
    }

    fn test(&mut self, held: Expr) -> Result<Expr> {
        let Some(test) = &self.test else { return Ok(Expr::bool(true)) };
        self.lowering.with_held(self.ty, held, |this| this.condition(test))
    }

    fn capture(&mut self, v: &ast::Expr, value: Expr, capture: Capture) -> Result<Block> {
        let ty =
            if capture == Capture::Outcome { self.lowering.default_logical() } else { self.ty };
        self.lowering.block(|this| {
            let target = this.variable(v)?;
            this.assign(&target, Value::of(ty, value), v.span)
        })
    }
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
        let statements: Option<Vec<_>> = stmts.iter().map(restate).collect();
        let form =
            atomic::recognise(kind.form, statements.as_deref(), span, &mut self.diagnostics)?;
        self.span = span;
        let first = self.out.len();
        self.scoped(|this| this.atomic_form(kind, &form))?;
        self.out[first].span = span;
        Ok(())
    }

    fn atomic_form(&mut self, kind: AtomicKind, form: &Form<ast::Expr>) -> Result<()> {
        let x = if form.change.is_some() { self.variable(form.x) } else { self.expr(form.x) }?;
        let is_plain = x.rank() == 0 && (x.ty.is_numeric() || x.ty.is_logical());
        let Some(place) = x.as_object().filter(|_| is_plain).map(|it| it.first.clone()) else {
            return Err(self.error(form.x.span, "expected a scalar number or logical variable"));
        };
        let parts = match form.change {
            None => [None, None],
            Some(Change::Write(value) | Change::Update(value)) => [None, Some(value)],
            Some(Change::Compare { test, value }) => [Some(test), Some(value)],
        };
        let [test, value] = parts.map(|it| it.map(|it| self.apart(it, form.x)).transpose());
        let mut evaluated = Evaluated { lowering: self, ty: x.ty, test: test?, value: value? };
        let mut block = Vec::new();
        atomic::build(kind, form, place, &mut evaluated, &mut block)?;
        self.out.extend(block);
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
        held: Expr,
        inside: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let name = Ident { name: HELD.into(), span: self.span };
        self.bind(&name, Value::new(ty, Body::Scalar(held)));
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

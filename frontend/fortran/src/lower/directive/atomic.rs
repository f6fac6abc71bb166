//! Fortran's side of `atomic`: its ways to write each form, and the arithmetic of their operands.

use directives::{Leaf, Result, Standard};
use hir::visit::with_stack;
use hir::{Block, Clause, ClauseKind, Construct, Expr, Stmt, StmtKind};
use source::Span;

use super::arrays::forward_temporaries;
use crate::lower::context::{Body, Lowering, Value};
use crate::lower::{array, assign, expr, operators, statement};
use crate::tree;
use crate::tree::{Attributes, Ident, Symbol, SymbolId, SymbolKind, Type};
use constructs::atomic::{
    self, Assignment, AtomicForm, AtomicKind, Capture, Change, Form, Meaning, Statement, Term,
};

use crate::tree::ExprKind as Typed;

/// What was written, without the conversion that assignment adds.
fn written_form(expr: &tree::Expr) -> &tree::Expr {
    if let Typed::Convert(inner, None) = &*expr.kind { inner } else { expr }
}

fn mentions(expr: &tree::Expr, x: &tree::Expr) -> bool {
    expr.any(&mut |part| part == x)
}

impl Term for tree::Expr {
    fn is_same(&self, other: &Self) -> bool {
        self == other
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

fn as_assignment(stmts: &[tree::Stmt]) -> Option<Assignment<'_, tree::Expr>> {
    match stmts {
        [
            tree::Stmt {
                kind: tree::StmtKind::Assign(tree::Assignment { target, source, defined: None }),
                ..
            },
        ] => Some(Assignment { target, value: written_form(source) }),
        _ => None,
    }
}

fn restate(stmt: &tree::Stmt) -> Option<Statement<'_, tree::Expr>> {
    let tree::StmtKind::If(arms) = &stmt.kind else {
        return as_assignment(std::slice::from_ref(stmt)).map(Statement::Assign);
    };
    let (test, then, otherwise) = match &arms[..] {
        [(Some(test), then)] => (test, then, None),
        [(Some(test), then), (None, otherwise)] => (test, then, Some(as_assignment(otherwise)?)),
        _ => return None,
    };
    Some(Statement::If { test, then: as_assignment(then)?, otherwise })
}

/// A form whose operands have been evaluated, and are symbols in its expressions.
struct Evaluated<'l, 'a> {
    cx: &'l mut Lowering<'a>,
    ty: Type,
    /// Stands for the object's value.
    held: SymbolId,
    test: Option<tree::Expr>,
    value: Option<tree::Expr>,
}

impl Evaluated<'_, '_> {
    /// An expression's value while the object holds this one.
    fn with_held(&mut self, held: Expr, inside: impl FnOnce(&mut Lowering) -> Expr) -> Expr {
        self.cx.bindings.insert(self.held, Value::new(self.ty, Body::Scalar(held)));
        // A plain expression may become one instruction.
        let mut block = self.cx.block(|cx| {
            let value = inside(cx);
            let result = cx.module.temporary(value.ty.clone());
            cx.emit(cx.module.place(result).assign(value));
        });
        forward_temporaries(self.cx, &mut block);
        let Some(StmtKind::Assign(_, value)) = block.pop().map(|it| it.kind) else {
            unreachable!("the last statement stays")
        };
        value.after(block)
    }
}

impl Meaning<tree::Expr> for Evaluated<'_, '_> {
    fn module(&mut self) -> &mut hir::Module {
        &mut self.cx.module
    }

    fn value(&mut self, held: Expr) -> Result<Expr> {
        let (Some(value), ty) = (self.value.clone(), self.ty) else { return Ok(held) };
        Ok(self.with_held(held, |cx| {
            let new = expr::evaluate(cx, &value);
            operators::convert(cx, new, ty).into_scalar()
        }))
    }

    fn test(&mut self, held: Expr) -> Result<Expr> {
        Ok(self
            .test
            .clone()
            .map_or(Expr::bool(true), |test| self.with_held(held, |cx| expr::condition(cx, &test))))
    }

    fn capture(&mut self, v: &tree::Expr, value: Expr, capture: Capture) -> Result<Block> {
        let ty = if capture == Capture::Outcome { Type::Logical(4) } else { self.ty };
        Ok(self.cx.block(|cx| {
            let target = expr::evaluate(cx, v);
            assign::assign(cx, &target, Value::of(ty, value))
        }))
    }
}

/// Whether these are the form's statements, with `=>` for `=`.
fn assigns_pointers(form: AtomicForm, stmts: &[tree::Stmt]) -> bool {
    let points = |it: &tree::Stmt| matches!(it.kind, tree::StmtKind::Point(..));
    let is_test = |it: &tree::Stmt| match &it.kind {
        tree::StmtKind::If(arms) => {
            arms.len() <= 2
                && arms.iter().all(|(_, arm)| matches!(&arm[..], [only] if points(only)))
        }
        _ => false,
    };
    match (form, stmts) {
        (AtomicForm::Read | AtomicForm::Write, [only]) => points(only),
        (AtomicForm::Capture, [one, other]) => points(one) && points(other),
        (AtomicForm::Compare | AtomicForm::CompareCapture, [only]) => is_test(only),
        (AtomicForm::CompareCapture, [one, other]) => {
            is_test(one) && points(other) || points(one) && is_test(other)
        }
        _ => false,
    }
}

/// A pointer is several words, which no instruction can change at once.
fn under_lock(cx: &mut Lowering, stmts: &[tree::Stmt], span: Span) {
    let name = Clause { kind: ClauseKind::Name("atomic.pointer".into()), name: "atomic", span };
    let critical =
        Construct::new(cx.module.new_directive(), Leaf::Critical, Standard::OpenMp, span);
    let body = statement::statement_block(cx, stmts);
    cx.emit(Stmt::construct(Construct { clauses: vec![name], ..critical }, body));
}

pub fn atomic_statements(cx: &mut Lowering, kind: AtomicKind, stmts: &[tree::Stmt]) -> Result<()> {
    let span = stmts.first().map_or(cx.span, |it| it.span);
    if assigns_pointers(kind.form, stmts) {
        under_lock(cx, stmts, span);
        return Ok(());
    }
    let statements: Option<Vec<_>> = stmts.iter().map(restate).collect();
    let (form, first) = (
        atomic::recognise(kind.form, statements.as_deref(), span, cx.front.diagnostics)?,
        cx.out.len(),
    );
    cx.span = span;
    atomic_form(cx, kind, &form)?;
    cx.out[first].span = span;
    Ok(())
}

fn atomic_form(cx: &mut Lowering, kind: AtomicKind, form: &Form<tree::Expr>) -> Result<()> {
    let x = expr::evaluate(cx, form.x);
    let Some(place) =
        x.as_object().filter(|_| x.rank() == 0 && x.ty.is_plain()).map(|it| it.first.clone())
    else {
        return Err(cx.error(form.x.span, "expected a scalar number or logical variable"));
    };
    let parts = match form.change {
        None => [None, None],
        Some(Change::Write(value) | Change::Update(value)) => [None, Some(value)],
        Some(Change::Compare { test, value }) => [Some(test), Some(value)],
    };
    let held = stand_in(cx, form.x);
    let [test, value] = parts.map(|it| it.map(|it| apart(cx, it, form.x, held)).transpose());
    let mut block = Vec::new();
    atomic::build(
        kind,
        form,
        place,
        &mut Evaluated { cx, ty: x.ty, held, test: test?, value: value? },
        &mut block,
    )?;
    cx.out.extend(block);
    Ok(())
}

/// A symbol that no name leads to.
fn stand_in(cx: &mut Lowering, expr: &tree::Expr) -> SymbolId {
    let (name, scope) = (Ident { name: "".into(), span: expr.span }, cx.front.scope);
    cx.front.program.add_symbol(Symbol {
        name,
        scope,
        attributes: Attributes::empty(),
        kind: SymbolKind::Object(tree::Object::scalar(expr.ty).into()),
    })
}

/// Evaluates the parts of `expr` that do not hold `x`, and returns it with symbols for all parts.
fn apart(
    cx: &mut Lowering,
    expr: &tree::Expr,
    x: &tree::Expr,
    held: SymbolId,
) -> Result<tree::Expr> {
    if expr == x {
        return Ok(expr.like(Typed::Named(held)));
    }
    if !mentions(expr, x) {
        let (symbol, value) = (stand_in(cx, expr), expr::evaluate(cx, expr));
        let value = array::pin(cx, value);
        cx.bindings.insert(symbol, value);
        return Ok(expr.like(Typed::Named(symbol)));
    }
    let mut kind = Typed::clone(&expr.kind);
    let parts: Vec<&mut tree::Expr> = match &mut kind {
        Typed::Parenthesized(inner)
        | Typed::Negate(inner)
        | Typed::Not(inner)
        | Typed::Convert(inner, _) => vec![inner],
        Typed::Binary(_, operands) => operands.iter_mut().collect(),
        Typed::Intrinsic(tree::Intrinsic { arguments, .. })
        | Typed::Call(tree::Call { arguments, .. }) => arguments.iter_mut().flatten().collect(),
        _ => return Err(cx.error(expr.span, "an atomic update cannot use its object so")),
    };
    for part in parts {
        *part = with_stack(|| apart(cx, part, x, held))?;
    }
    Ok(expr.like(kind))
}

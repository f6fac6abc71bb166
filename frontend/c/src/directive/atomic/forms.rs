//! Recognises the statements that `atomic` can govern. All of it is syntax: `x` is the atomic
//! object, and `v` receives its value.

use crate::ast::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};
use crate::directive::bodies::unbraced;

/// What happens to `x`.
pub enum Change<'s> {
    /// `x = value`.
    Write(&'s Expr),
    /// Each operator is applied in turn.
    Update(Vec<Step<'s>>),
    /// `if (x op operand) x = value`.
    Compare { test: Step<'s>, value: &'s Expr },
}

pub struct Step<'s> {
    pub op: BinaryOp,
    /// `None` is the 1 of `++` and `--`.
    pub operand: Option<&'s Expr>,
    pub is_x_left: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
    /// Before, and only if the comparison fails.
    Failure,
}

pub struct Form<'s> {
    pub x: &'s Expr,
    /// `None` for a read.
    pub change: Option<Change<'s>>,
    pub v: Option<(&'s Expr, Moment)>,
    /// Receives the result of the comparison.
    pub result: Option<&'s Expr>,
}

/// Whether two expressions are spelled alike, apart from parentheses.
pub fn same(one: &Expr, other: &Expr) -> bool {
    use ExprKind::*;
    crate::with_stack(|| match (&one.kind, &other.kind) {
        (Identifier(a), Identifier(b)) => a == b,
        (Literal(a), Literal(b)) => format!("{a:?}") == format!("{b:?}"),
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

fn expression(stmt: &Stmt) -> Option<&Expr> {
    match &unbraced(stmt).kind {
        StmtKind::Expr(expr) => Some(expr),
        _ => None,
    }
}

fn assignment(expr: &Expr) -> Option<(&Expr, &Expr)> {
    match &expr.kind {
        ExprKind::Assign(None, left, right) => Some((left, right)),
        _ => None,
    }
}

fn assignment_statement(stmt: &Stmt) -> Option<(&Expr, &Expr)> {
    assignment(expression(stmt)?)
}

fn changing<'s>(x: &'s Expr, change: Change<'s>) -> Form<'s> {
    Form { x, change: Some(change), v: None, result: None }
}

/// `v = x`.
pub fn read(stmt: &Stmt) -> Option<Form<'_>> {
    let (v, x) = assignment_statement(stmt)?;
    Some(Form { x, change: None, v: Some((v, Moment::Before)), result: None })
}

/// `x = value`.
pub fn write(stmt: &Stmt) -> Option<Form<'_>> {
    assignment_statement(stmt).map(|(x, value)| changing(x, Change::Write(value)))
}

/// `x++`, `x op= e`, `x = x op e` and their like.
pub fn update(stmt: &Stmt) -> Option<Form<'_>> {
    update_expression(expression(stmt)?)
}

fn update_expression(expr: &Expr) -> Option<Form<'_>> {
    let (x, steps) = match &expr.kind {
        ExprKind::Step { op, operand, .. } => {
            (operand, vec![Step { op: *op, operand: None, is_x_left: true }])
        }
        ExprKind::Assign(Some(op), x, operand) => {
            (x, vec![Step { op: *op, operand: Some(operand), is_x_left: true }])
        }
        ExprKind::Assign(None, x, value) => {
            (x, steps_from(x, value).filter(|steps| !steps.is_empty())?)
        }
        _ => return None,
    };
    Some(changing(x, Change::Update(steps)))
}

/// The operators that lead from `x` to `value`, as in `x + a + b`.
fn steps_from<'s>(x: &Expr, value: &'s Expr) -> Option<Vec<Step<'s>>> {
    if same(x, value) {
        return Some(Vec::new());
    }
    let ExprKind::Binary(op, left, right) = &value.kind else { return None };
    let on = |inner: &'s Expr, operand: &'s Expr, is_x_left| {
        let mut steps = crate::with_stack(|| steps_from(x, inner))?;
        steps.push(Step { op: *op, operand: Some(operand), is_x_left });
        Some(steps)
    };
    on(left, right, true).or_else(|| on(right, left, false))
}

/// `x = test ? value : x`, or `if (test) x = value`, perhaps with `else v = x`.
pub fn compare(stmt: &Stmt) -> Option<Form<'_>> {
    match &unbraced(stmt).kind {
        StmtKind::If(test, then, otherwise) => compare_branch(test, then, otherwise.as_deref()),
        _ => compare_expression(expression(stmt)?),
    }
}

fn compare_expression(expr: &Expr) -> Option<Form<'_>> {
    let (x, conditional) = assignment(expr)?;
    let ExprKind::Conditional(test, Some(value), unchanged) = &conditional.kind else {
        return None;
    };
    comparison(x, test, value).filter(|_| same(x, unchanged))
}

fn compare_branch<'s>(
    test: &'s Expr,
    then: &'s Stmt,
    otherwise: Option<&'s Stmt>,
) -> Option<Form<'s>> {
    let (x, value) = assignment_statement(then)?;
    let form = comparison(x, test, value)?;
    match otherwise {
        Some(otherwise) => captured(form, otherwise, Moment::Failure),
        None => Some(form),
    }
}

fn comparison<'s>(x: &'s Expr, test: &'s Expr, value: &'s Expr) -> Option<Form<'s>> {
    let ExprKind::Binary(op @ (BinaryOp::Less | BinaryOp::Greater | BinaryOp::Equal), left, right) =
        &test.kind
    else {
        return None;
    };
    let is_x_left = same(x, left);
    let test = Step { op: *op, operand: Some(if is_x_left { right } else { left }), is_x_left };
    (is_x_left || same(x, right)).then(|| changing(x, Change::Compare { test, value }))
}

/// `form`, with the `v = x` of `stmt`.
fn captured<'s>(form: Form<'s>, stmt: &'s Stmt, moment: Moment) -> Option<Form<'s>> {
    let (v, x) = assignment_statement(stmt)?;
    (form.v.is_none() && same(x, form.x)).then_some(Form { v: Some((v, moment)), ..form })
}

fn pair(stmt: &Stmt) -> Option<[&Stmt; 2]> {
    let StmtKind::Compound(stmts) = &unbraced(stmt).kind else { return None };
    let stmts: Vec<_> = stmts.iter().filter(|stmt| !matches!(stmt.kind, StmtKind::Empty)).collect();
    stmts.try_into().ok()
}

/// `v = change`, or a block with a change and `v = x` in either order.
fn capture_of<'s>(
    stmt: &'s Stmt,
    change: fn(&'s Stmt) -> Option<Form<'s>>,
    change_expression: fn(&'s Expr) -> Option<Form<'s>>,
) -> Option<Form<'s>> {
    if let Some([first, second]) = pair(stmt) {
        let before = change(second).and_then(|form| captured(form, first, Moment::Before));
        return before.or_else(|| captured(change(first)?, second, Moment::After));
    }
    let (v, changed) = assignment_statement(stmt)?;
    let is_postfix = matches!(changed.kind, ExprKind::Step { is_postfix: true, .. });
    let moment = if is_postfix { Moment::Before } else { Moment::After };
    Some(Form { v: Some((v, moment)), ..change_expression(changed)? })
}

pub fn capture(stmt: &Stmt) -> Option<Form<'_>> {
    capture_of(stmt, update, update_expression).or_else(|| {
        let [first, second] = pair(stmt)?;
        captured(write(second)?, first, Moment::Before)
    })
}

pub fn compare_capture(stmt: &Stmt) -> Option<Form<'_>> {
    let with_result = || {
        let [first, second] = pair(stmt)?;
        let (result, test) = assignment_statement(first)?;
        let StmtKind::If(condition, then, otherwise) = &unbraced(second).kind else { return None };
        let form = compare_branch(test, then, otherwise.as_deref())?;
        same(result, condition).then_some(Form { result: Some(result), ..form })
    };
    compare(stmt)
        .filter(|form| form.v.is_some())
        .or_else(|| capture_of(stmt, compare, compare_expression))
        .or_else(with_result)
}

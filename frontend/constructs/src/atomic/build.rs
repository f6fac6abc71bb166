//! Makes the atomic operation for a form, as one instruction where the hardware has one.

use directives::Result;
use hir::uses::free_variables_of;
use hir::{
    AtomicOp, Block, Comparison, Expr, ExprKind, Module, Ordering, Place, Stmt, StmtKind, Type,
    VarId,
};

use super::form::{Capture, Change, Form};
use super::kind::AtomicKind;

/// A form whose operands the frontend has evaluated. `held` is a value of `x`, and the expressions
/// that are made of it have no side effects.
pub trait Meaning<T> {
    fn module(&mut self) -> &mut Module;

    /// What the change stores, of the type of `x`.
    fn value(&mut self, held: Expr) -> Result<Expr>;

    /// A `Bool`. Only a comparison is asked for it.
    fn test(&mut self, held: Expr) -> Result<Expr>;

    /// Assigns to `v`. The value has the type of `x`, or is a `Bool` for an outcome.
    fn capture(&mut self, v: &T, value: Expr, capture: Capture) -> Result<Block>;
}

/// The place `x` is found once.
pub fn build<T>(
    kind: AtomicKind,
    form: &Form<T>,
    x: Place,
    meaning: &mut impl Meaning<T>,
    out: &mut Block,
) -> Result<()> {
    let old = meaning.module().temporary(x.ty.clone());
    let held = meaning.module().load(old);
    let operate = |operation| Expr::atomic(x.clone(), operation, kind.ordering);
    let before = match form.change {
        None => meaning.module().keep(out, operate(AtomicOp::Load)),
        Some(Change::Write(_)) if form.captures.is_empty() => {
            out.push(operate(AtomicOp::Store(meaning.value(held)?)).eval());
            return Ok(());
        }
        Some(Change::Write(_) | Change::Update(_)) => {
            let new = meaning.value(held)?;
            meaning.module().keep(out, operate(AtomicOp::Update { old, new }))
        }
        Some(Change::Compare { .. }) => {
            let (test, value) = (meaning.test(held.clone())?, meaning.value(held)?);
            compare(meaning.module(), kind, x, old, [test, value], out)
        }
    };
    let compares = matches!(form.change, Some(Change::Compare { .. }));
    for &(v, capture) in &form.captures {
        let holds = if compares { meaning.test(before.clone())? } else { Expr::bool(true) };
        let value = match capture {
            Capture::Before | Capture::Failure => before.clone(),
            Capture::After => holds.clone().select(meaning.value(before.clone())?, before.clone()),
            Capture::Outcome => holds.clone(),
        };
        match meaning.capture(v, value, capture)? {
            store if capture == Capture::Failure => out.push(Stmt::when(!holds, store)),
            store => out.extend(store),
        }
    }
    Ok(())
}

/// `if (test) x = value`, in which `old` stands for `x`. Returns what `x` held.
fn compare(
    module: &mut Module,
    kind: AtomicKind,
    x: Place,
    old: VarId,
    [test, value]: [Expr; 2],
    out: &mut Block,
) -> Expr {
    let held = module.load(old);
    let plain = plain_test(module, &test, old).filter(|_| module.bit_field(&x).is_none());
    let is_number = matches!(x.ty, Type::Bool | Type::Int { .. } | Type::Float(_));
    let new = match plain {
        // An exchange compares bits, which for floats is not to compare values.
        Some((Comparison::Equal, wanted)) if !matches!(x.ty, Type::Float(_) | Type::Complex(_)) => {
            let seen = module.define(out, wanted.clone());
            let (expected, failure) = (module.place(seen), kind.failure);
            let exchange =
                AtomicOp::CompareExchange { expected, desired: value, failure, is_weak: false };
            out.push(Expr::atomic(x, exchange, kind.ordering).eval());
            return module.load(seen);
        }
        Some((Comparison::Less, bound)) if is_number && hir::same(bound, &value) => held.max(value),
        Some((Comparison::Greater, bound)) if is_number && hir::same(bound, &value) => {
            held.min(value)
        }
        _ => test.select(value, held),
    };
    let before = module.keep(out, Expr::atomic(x, AtomicOp::Update { old, new }, kind.ordering));
    if ![Ordering::Relaxed, kind.ordering].contains(&kind.failure) {
        out.push(StmtKind::Fence(kind.failure).into());
    }
    before
}

/// For a test that compares `old` with another value of its type: how `old` must stand to that.
fn plain_test<'e>(module: &Module, test: &'e Expr, old: VarId) -> Option<(Comparison, &'e Expr)> {
    let ExprKind::Compare(comparison, operands) = &test.kind else { return None };
    let [left, right] = operands.each_ref().map(unpromoted);
    let (comparison, other) = match *comparison {
        same if left.as_variable() == Some(old) => (same, right),
        _ if right.as_variable() != Some(old) => return None,
        Comparison::Less => (Comparison::Greater, left),
        Comparison::Greater => (Comparison::Less, left),
        Comparison::Equal => (Comparison::Equal, left),
        _ => return None,
    };
    let is_fixed = !free_variables_of(module, other).contains_key(&old);
    (is_fixed && other.ty == module[old].ty).then_some((comparison, other))
}

/// An integer before its conversion to a wider signed type, which keeps the order.
fn unpromoted(expr: &Expr) -> &Expr {
    match (&expr.kind, &expr.ty) {
        (ExprKind::Convert(inner), &Type::Int { bits: wide, signed: true }) if matches!(inner.ty, Type::Int { bits, .. } if bits < wide) => {
            inner
        }
        _ => expr,
    }
}

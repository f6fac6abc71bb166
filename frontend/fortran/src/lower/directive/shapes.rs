//! Tests on the host whether the assignments of a `do concurrent` would allocate anything.
//!
//! A kernel can neither free the host's memory nor hand it any. But `x(i) = y(i)` does neither where
//! the two sides are allocated alike, and the host's descriptors tell that, wherever the data is.

use hir::uses::{Usage, free_variables};
use hir::visit::any_expr;
use hir::{Block, DescriptorWord, Expr, ExprKind, Place, PlaceKind, Stmt, VarId};
use rustc_hash::FxHashSet;

use crate::effects::{Deed, Entry, Journal};
use crate::lower::context::{Lowering, Value};
use crate::lower::object::{has_data, word};
use crate::lower::{array, expr, loops, records};
use crate::tree;
use crate::tree::{Assignment, Attributes, Concurrent, DerivedId, SymbolId, Type};

/// Whether control only passes from the statement to the next.
fn is_straight(stmt: &tree::Stmt) -> bool {
    stmt.label.is_none()
        && matches!(
            stmt.kind,
            tree::StmtKind::Assign(_) | tree::StmtKind::Call(_) | tree::StmtKind::Intrinsic(_)
        )
}

/// The assignments that may allocate, if nothing else moves storage and each is sure to run.
pub fn certain_assignments<'t>(
    journal: &Journal,
    header: &Concurrent,
    body: &'t [tree::Stmt],
) -> Option<Vec<&'t Assignment>> {
    let certain = || body.iter().take_while(|it| is_straight(it) && header.mask.is_none());
    let own = |entry: &Entry| match &certain()
        .find(|it| entry.statement.is_some_and(|own| std::ptr::eq(own, *it)))?
        .kind
    {
        tree::StmtKind::Assign(it) if entry.deed == Deed::Conform => Some(it),
        _ => None,
    };
    journal.shared().filter(|(_, it)| it.moves_storage()).map(|(_, it)| own(it)).collect()
}

/// Statements that set `differs` if any iteration would allocate. `None` if the host cannot tell
/// without running the loop, which changes the variables in `changed`.
pub fn shape_test(
    cx: &mut Lowering,
    header: &Concurrent,
    body: &[tree::Stmt],
    assignments: &[&Assignment],
    changed: &FxHashSet<SymbolId>,
    differs: &Place,
) -> Option<Block> {
    let mut is_complete = true;
    let is_local = |it: &tree::Expr| {
        it.as_symbol().is_some_and(|it| {
            cx.program().is_within(cx.program()[it].scope, header.scope)
                && !cx.program()[it].has(Attributes::INDEX)
        })
    };
    if assignments
        .iter()
        .any(|it| it.target.any(&mut |it| is_local(it)) || it.source.any(&mut |it| is_local(it)))
    {
        return None;
    }
    let test = cx.block(|cx| {
        loops::index_nest(cx, header, body, |cx| {
            for it in assignments {
                let (target, source) =
                    (expr::evaluate(cx, &it.target), expr::evaluate(cx, &it.source));
                is_complete &= compare_sides(cx, &target, &source, differs);
            }
        })
    });
    let used = free_variables(&cx.module, &test);
    let is_fixed = |(variable, usage): (&VarId, &Usage)| {
        Some(*variable) == differs.root()
            || cx.module[*variable].ty.is_aggregate()
            || *usage == Usage::READ
                && cx.owners.get(variable).is_none_or(|it| !changed.contains(it))
    };
    // The host's copy of any other data may be stale.
    let reads_data = |expr: &Expr| match &expr.kind {
        ExprKind::Load(place) => {
            !matches!(place.kind, PlaceKind::Described(..) | PlaceKind::Var(_))
                && place.root().is_none_or(|it| used.contains_key(&it))
        }
        other => matches!(other, ExprKind::Call(_)),
    };
    (is_complete && used.iter().all(is_fixed) && !any_expr(&test, reads_data)).then_some(test)
}

/// Returns whether the comparison covers all that the assignment might allocate.
fn compare_sides(cx: &mut Lowering, target: &Value, source: &Value, differs: &Place) -> bool {
    if target.dynamic().is_some() || target.has_deferred_length() {
        return false;
    }
    let mut is_alike = Expr::bool(true);
    if let Some(holder) = target.holder().filter(|_| target.has(Attributes::ALLOCATABLE)) {
        let extents = std::iter::zip(&target.shape, &source.shape);
        let extents = extents.map(|(own, other)| own.clone().equals(other.clone()));
        is_alike = cx.keep(extents.fold(has_data(holder), Expr::and));
    }
    cx.emit(Stmt::when(!is_alike.clone(), vec![differs.clone().assign(Expr::bool(true))]));
    compare_elements(cx, [target, source], is_alike, differs, &mut Vec::new())
}

/// Compares the components of each pair of elements, if `condition` holds. `around` has the
/// types that are being compared, as the nesting of a recursive one has no bound.
fn compare_elements(
    cx: &mut Lowering,
    [target, source]: [&Value; 2],
    condition: Expr,
    differs: &Place,
    around: &mut Vec<DerivedId>,
) -> bool {
    let (Type::Derived(id), true) = (target.ty, cx.program().owns_memory(target.ty)) else {
        return true;
    };
    let derived = &cx.program()[id];
    if around.contains(&id) || derived.has_assigning_component || derived.is_finalized {
        return false;
    }
    around.push(id);
    let mut is_complete = true;
    cx.when(condition, |cx| {
        cx.each(&target.shape, |cx, indices| {
            let (to, from) =
                (array::element(cx, target, indices), array::element(cx, source, indices));
            let pairs =
                std::iter::zip(records::components(cx, &to), records::components(cx, &from));
            for ((_, to), (_, from)) in pairs {
                let have_data = match to.holder().zip(from.holder()) {
                    Some((own, other)) => compare_holders(cx, [own, other], to.rank(), differs),
                    None => Expr::bool(true),
                };
                is_complete &= to.dynamic().is_none()
                    && compare_elements(cx, [&to, &from], have_data, differs, around);
            }
        })
    });
    around.pop();
    is_complete
}

/// Returns a `Bool`: whether both have data, with the same bounds.
fn compare_holders(
    cx: &mut Lowering,
    [own, other]: [&Place; 2],
    rank: usize,
    differs: &Place,
) -> Expr {
    let bounds =
        (0..rank as u8).flat_map(|it| [DescriptorWord::Lower(it), DescriptorWord::Extent(it)]);
    let is_equal = |which| word(own, which).load().equals(word(other, which).load());
    let words = bounds.chain([DescriptorWord::ElementBytes]).map(is_equal);
    let is_alike = cx.keep(words.fold(has_data(own).and(has_data(other)), Expr::and));
    let is_unlike = (!is_alike.clone()).and(has_data(own).or(has_data(other)));
    cx.emit(Stmt::when(is_unlike, vec![differs.clone().assign(Expr::bool(true))]));
    is_alike
}

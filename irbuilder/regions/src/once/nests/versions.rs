//! Two versions of a nest, and the test that chooses between them.

use directives::{Flag, Leaf, Level, Role, Setting, Standard};
use hir::uses::{Usage, free_variables};
use hir::*;
use source::Span;

use super::places::Region;
use crate::common::context::Context;
use crate::common::loops::marked::*;
use crate::common::loops::report;
use crate::common::{host, rewrite};

/// `fast` if the test holds. Otherwise `original` runs, with only the parallel loops that it states.
pub fn choose(test: Expr, mut fast: Block, original: &Stmt) -> Stmt {
    if test.as_int().is_some() {
        return Stmt::block(fast).at(original.span);
    }
    for (construct, _) in fast.iter_mut().filter_map(as_loop_mut) {
        add(construct, ClauseKind::Flag(Flag::Apart));
    }
    let mut other = vec![original.clone()];
    rewrite::each_stmt_mut(&mut other, |stmt| {
        if let Some((construct, _)) = as_loop_mut(stmt).filter(|it| is_open(it.0)) {
            add(construct, ClauseKind::Level(Level::Sequential));
        }
        true
    });
    between(test, fast, other.remove(0))
}

/// `other` is a loop construct.
pub fn between(test: Expr, fast: Block, mut other: Stmt) -> Stmt {
    let span = other.span;
    if let Some((construct, body)) = as_loop_mut(&mut other) {
        add(construct, ClauseKind::Flag(Flag::SerialVersion));
        // In order it seldom runs, so it is kept small.
        let is_rare = is_sequential(construct);
        rewrite::each_stmt_mut(body, |stmt| {
            if let (StmtKind::For(counted), true) = (&mut stmt.kind, is_rare) {
                counted.hints.unroll.get_or_insert(Unroll::Never);
            }
            is_rare
        });
    }
    Stmt::branch(test, fast, vec![other]).at(span)
}

/// Whether the host can make a test before a launch, and gets the answer that the kernel would.
pub fn host_can_test(module: &Module, compute: &Construct, region: &[Stmt], test: &Expr) -> bool {
    let uses = free_variables(module, region);
    let is_queued = compute.kinds().any(|it| {
        matches!(
            it,
            ClauseKind::Value(Setting::Async, _) | ClauseKind::Wait { .. } | ClauseKind::Depend(_)
        )
    });
    let has_default = compute.standard == Standard::OpenMp
        && compute.kinds().any(|it| matches!(it, ClauseKind::DefaultMap { .. }));
    let goes_by_value = |variable: VarId| {
        let is_mapped = compute.kinds().any(|it| {
            matches!(it, ClauseKind::Map(Map { item, .. }) | ClauseKind::Listed(Role::Private | Role::HasDeviceAddress, item)
                if item.place.as_variable() == Some(variable) && !item.place.ty.is_pointer())
        });
        let is_unchanged = uses
            .get(&variable)
            .is_some_and(|it| *it == Usage::READ || module[variable].ty.is_pointer());
        is_unchanged
            && (module[variable].ty.is_pointer() || !is_mapped && !is_queued && !has_default)
            && mapping::residence(module, variable) == Residence::Unstated
    };
    host::can_evaluate(module, compute, &uses, test, goes_by_value)
}

/// Makes two launches of a compute construct that is all one nest in two versions, so that neither
/// kernel pays for the other.
pub fn hoist(module: &Module, stmt: &mut Stmt) -> Option<()> {
    fn sole_choice(block: &mut Block) -> Option<&mut Stmt> {
        let mut busy = block.iter_mut().filter(|it| !rewrite::is_idle(it));
        let only = busy.next().filter(|_| busy.next().is_none())?;
        if as_versions(only).is_some() {
            return Some(only);
        }
        match &mut only.kind {
            StmtKind::Block(inner) => sole_choice(inner),
            StmtKind::Construct(teams, inner) if teams.leaf == Leaf::Teams => sole_choice(inner),
            _ => None,
        }
    }
    let StmtKind::Construct(compute, region) = &mut stmt.kind else { return None };
    let StmtKind::If(test, fast, other) = sole_choice(region)?.kind.clone() else { return None };
    if !host_can_test(module, compute, region, &test) {
        return None;
    }
    let version = |mut nest: Block, flags: &[Flag]| {
        let (mut compute, mut region) = (Construct::clone(compute), region.clone());
        rewrite::sole_construct_mut(&mut nest)?.0.take_flag(Flag::SerialVersion);
        sole_choice(&mut region)?.kind = StmtKind::Block(nest);
        flags.iter().for_each(|&it| add(&mut compute, ClauseKind::Flag(it)));
        Some(vec![Stmt::construct(compute, region)])
    };
    rewrite::sole_construct(&fast)?;
    stmt.kind = StmtKind::If(
        test,
        version(fast, &[Flag::Tested])?,
        version(other, &[Flag::Tested, Flag::SerialVersion])?,
    );
    Some(())
}

pub fn explain(cx: &mut Context, region: &Region, looping: Span, test: &Expr) {
    if test.as_int().is_none() {
        let reason = "the second runs if a test before the loop finds that its data overlaps, or its rows are short";
        report::explain(cx, &region.construct, looping, "two versions", reason);
    }
}

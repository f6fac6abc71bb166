//! The parameters that a kernel has beside those of its data: the runtime's word, the thread
//! limit, its loop's counts, and workspace for the reductions across teams. The kernel and each reduction's
//! clause name them, for lowering.

use abi::image::Shape;
use abi::map::MapFlags;
use directives::Leaf;
use hir::uses::{Usage, Uses, free_variables_of};
use hir::*;
use source::Span;

use super::bounds::Bounds;
use super::region::RegionPlan;
use super::shape::Design;
use crate::common::context::Context;
use crate::common::items::{LARGEST_ON_GPU_STACK, extent};
use crate::common::loops::{Counted, Part};
use crate::common::{rewrite, tallies};

fn pass(
    module: &mut Module,
    plan: &mut RegionPlan,
    name: &str,
    span: Span,
    entry: (Expr, Expr, MapFlags),
) -> VarId {
    let (base, size, flags) = entry;
    let parameter = module.variables.alloc(Variable::local(name, base.ty.clone(), span));
    plan.parameters.push(parameter);
    plan.entries.push(MapEntry {
        begin: base.clone(),
        base,
        size,
        flags: flags | MapFlags::TARGET_PARAM,
        mapper: None,
        returned: None,
        text: name.to_owned(),
        span,
    });
    parameter
}

fn literal(value: Expr) -> (Expr, Expr, MapFlags) {
    (value.convert(Type::U64), Expr::i64(8), MapFlags::LITERAL)
}

/// Returns the parameters for the runtime's word and for the thread limit.
pub fn append_controls(
    module: &mut Module,
    plan: &mut RegionPlan,
    bounds: &Bounds,
) -> (VarId, Option<VarId>) {
    let word = module.variables.alloc(Variable::local("launch word", Type::U64, Span::NONE));
    plan.parameters.insert(0, word);
    let limit = bounds.thread_limit.clone().map(literal);
    (word, limit.map(|limit| pass(module, plan, "thread limit", Span::NONE, limit)))
}

/// Returns what yields the host's `value` in the kernel, as a `U64`.
pub fn append_parameter(
    module: &mut Module,
    plan: &mut RegionPlan,
    name: &str,
    value: Expr,
) -> Expr {
    let parameter = pass(module, plan, name, Span::NONE, literal(value));
    module.load(parameter)
}

/// Returns the kernel's array of what the host has counted, if it is one loop whose counts are exact
/// and not all constant.
pub fn append_counts(
    module: &mut Module,
    plan: &mut RegionPlan,
    design: &mut Design,
) -> Option<VarId> {
    let (is_fused, is_flat) = (design.is_fused(), design.shape == Shape::Flat);
    let counts = &mut design.trip_count.as_mut().filter(|it| it.is_exact && is_fused)?.counts;
    // The optimiser divides by constants itself.
    counts.iter().find(|it| it.as_int().is_none())?;
    for count in counts.iter_mut() {
        *count = module.keep(&mut plan.setup, count.clone());
    }
    let words = if is_flat && counts.len() > 1 {
        Part::words(module, &mut plan.setup, counts)
    } else {
        let words = Counted::of(module, &mut plan.setup, counts).into_words();
        words.into_iter().map(|it| (it, MapFlags::empty())).collect()
    };
    let array = module.declare(&mut plan.prologue, Type::U64.array(words.len() as u64));
    for ((mut word, role), index) in words.into_iter().zip(0..) {
        if word.as_int().is_none() || !role.is_empty() {
            let (value, size, flags) = literal(word);
            let parameter = pass(module, plan, "count", Span::NONE, (value, size, flags | role));
            word = module.load(parameter);
        }
        plan.prologue.push(module.place(array).index(Expr::i64(index)).assign(word));
    }
    Some(array)
}

/// Gives each reduction across the teams of `body` its workspace.
pub fn append_workspaces(
    cx: &mut Context,
    plan: &mut RegionPlan,
    body: &mut Block,
    outside: &Uses,
    design: &mut Design,
) {
    rewrite::each_stmt_mut(body, |stmt| {
        let StmtKind::Construct(teams, inside) = &mut stmt.kind else { return true };
        for clause in teams.clauses.iter_mut().filter(|_| teams.leaf == Leaf::Teams) {
            if let ClauseKind::Reduction(reduction) = &mut clause.kind {
                let is_tally = design.is_fused() && tallies::is_tally(cx.module, reduction, inside);
                reduction.workspace =
                    workspace(cx, plan, &reduction.item, outside, design, is_tally);
                if !is_tally && reduction.workspace.is_some_and(|it| it.copies.is_some()) {
                    // The runtime shrinks the teams until their copies fit.
                    design.team_size = None;
                }
            }
        }
        true
    });
}

fn workspace(
    cx: &mut Context,
    plan: &mut RegionPlan,
    item: &Item,
    outside: &Uses,
    design: &Design,
    is_tally: bool,
) -> Option<Workspace> {
    let module = &mut *cx.module;
    // Lowering reports an item that has no extent.
    let (first, count) = extent(module, item)?;
    if !free_variables_of(module, &count).keys().all(|it| outside.contains_key(it)) {
        cx.diagnostics
            .unsupported(item.span, "a section whose length is settled inside the region");
        return None;
    }
    let bytes = module.keep(&mut plan.setup, count.max(Expr::i64(0)) * module.size(&first.ty));
    let is_large = bytes.as_int().is_none_or(|bytes| bytes > LARGEST_ON_GPU_STACK.into());
    let needs_copies = is_large && design.is_fused();
    let whose = if is_tally { MapFlags::FOR_CPU } else { MapFlags::empty() };
    let mut reserve = |name, entry| pass(module, plan, name, item.span, entry);
    Some(Workspace {
        results: reserve(
            "reduction results",
            (Expr::null(), bytes.clone(), MapFlags::PER_TEAM | whose),
        ),
        bytes: bytes.as_int().is_none().then(|| reserve("reduction size", literal(bytes.clone()))),
        copies: needs_copies.then(|| {
            reserve("reduction copies", (Expr::null(), bytes, MapFlags::PER_THREAD | whose))
        }),
        is_tally,
    })
}

/// A variable that travels by value has a copy in each team. Where teams could tell, through an
/// atomic access or a pointer, they get one copy in the device's memory instead.
pub fn share_among_teams(module: &mut Module, plan: &mut RegionPlan, body: &[Stmt], uses: &Uses) {
    let addressed = rewrite::addressed(body);
    let is_shared = |it: &VarId| {
        let is_reached = uses.get(it).is_some_and(|usage| usage.contains(Usage::ADDRESSED));
        is_reached
            && addressed.contains(it)
            && !matches!(module[*it].ty, Type::Pointer(_) | Type::Descriptor(_))
    };
    let shared: Vec<VarId> = plan.by_value.iter().copied().filter(is_shared).collect();
    for variable in shared {
        let Variable { name, ty, span, .. } = module[variable].clone();
        let address = module.address(variable).convert(Type::byte_pointer());
        let copy = (address, module.size(&ty), MapFlags::PRIVATE | MapFlags::TO);
        let parameter = pass(module, plan, &name, span, copy);
        plan.prologue.push(Stmt::bind(variable, module.load(parameter)));
    }
}

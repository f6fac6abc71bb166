//! The parameters that a kernel has beside those of its data: the runtime's word, the thread
//! limit, and workspace for the reductions across teams. Lowering finds them again by name.

use abi::image::Shape;
use abi::map::MapFlags;
use directives::Leaf;
use hir::uses::{Usage, free_variables, free_variables_of};
use hir::*;
use source::Span;

use super::bounds::Bounds;
use crate::data::RegionPlan;
use crate::privates::{LARGEST_ON_GPU_STACK, extent};
use crate::rewrite::ItemKey;
use crate::{Context, rewrite};

pub const WORD: &str = "launch word";
pub const THREAD_LIMIT: &str = "thread limit";
/// For each reduction: the teams' results, the size of one as the host
/// reckoned it, and storage for the threads' copies if those are too large for a stack.
pub const SLOTS: &str = "reduction slots";
pub const SLOT_BYTES: &str = "reduction size";
pub const ROOM: &str = "reduction copies";

/// The value of a kernel's parameter.
pub fn find(module: &Module, kernel: FunctionId, name: &str) -> Option<Expr> {
    find_at(module, kernel, name, Span::NONE)
}

/// The value of one of the parameters that a kernel has for a reduction.
pub fn find_for(module: &Module, kernel: FunctionId, name: &str, item: ItemKey) -> Option<Expr> {
    find_at(module, kernel, &name_for(name, item), item.span)
}

fn name_for(name: &str, item: ItemKey) -> String {
    format!("{name} {}", item.variable.map_or(0, |it| it.into_raw().into_u32()))
}

fn find_at(module: &Module, kernel: FunctionId, name: &str, span: Span) -> Option<Expr> {
    let is_it = |&&it: &&VarId| module[it].name == name && module[it].span == span;
    module[kernel].parameters.iter().find(is_it).map(|&parameter| module.load(parameter))
}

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

pub fn append(
    cx: &mut Context,
    plan: &mut RegionPlan,
    body: &[Stmt],
    bounds: &Bounds,
    shape: Shape,
) {
    let module = &mut *cx.module;
    plan.parameters.insert(0, module.variables.alloc(Variable::local(WORD, Type::U64, Span::NONE)));
    if let Some(limit) = &bounds.thread_limit {
        pass(module, plan, THREAD_LIMIT, Span::NONE, literal(limit.clone()));
    }
    let mut items = Vec::new();
    visit::each_stmt(body, |stmt| match &stmt.kind {
        StmtKind::Construct(teams, _) if teams.leaf == Leaf::Teams => {
            items.extend(teams.kinds().filter_map(|kind| match kind {
                ClauseKind::Reduction(reduction) => Some(reduction.item.clone()),
                _ => None,
            }));
        }
        _ => {}
    });
    let outside = free_variables(module, body);
    for item in items {
        // Lowering reports an item that has no extent.
        let Some((first, count)) = extent(module, &item) else { continue };
        if !free_variables_of(module, &count).keys().all(|it| outside.contains_key(it)) {
            cx.diagnostics
                .unsupported(item.span, "a section whose length is settled inside the region");
            continue;
        }
        let bytes = module.keep(&mut plan.setup, count.max(Expr::i64(0)) * module.size(&first.ty));
        let mut reserve = |name, entry| {
            pass(module, plan, &name_for(name, ItemKey::of(&item)), item.span, entry);
        };
        reserve(SLOTS, (Expr::null(), bytes.clone(), MapFlags::PER_TEAM));
        if bytes.as_int().is_none() {
            reserve(SLOT_BYTES, literal(bytes.clone()));
        }
        let is_large = bytes.as_int().is_none_or(|bytes| bytes > LARGEST_ON_GPU_STACK.into());
        if is_large && matches!(shape, Shape::GridStride | Shape::Elastic) {
            reserve(ROOM, (Expr::null(), bytes, MapFlags::PER_THREAD));
        }
    }
}

/// A variable that travels by value has a copy in each team. Where teams could tell, through an
/// atomic access or a pointer, they get one copy in the device's memory instead.
pub fn share_among_teams(module: &mut Module, plan: &mut RegionPlan, body: &[Stmt]) {
    if !rewrite::contains(body, |leaf| leaf == Leaf::Teams) {
        return;
    }
    let (uses, addressed) = (free_variables(module, body), rewrite::addressed(body));
    let is_shared = |it: &VarId| {
        let is_reached = uses.get(it).is_some_and(|usage| usage.contains(Usage::ADDRESSED));
        // The sanitizer must see a race that copies would hide.
        let is_watched = module.sanitizing.is_some()
            && uses.get(it).is_some_and(|usage| usage.contains(Usage::WRITTEN));
        (is_watched || (is_reached && addressed.contains(it)))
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

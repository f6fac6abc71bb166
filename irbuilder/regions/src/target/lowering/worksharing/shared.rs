//! What every loop construct does: it evaluates its bounds, makes its copies, and runs some chunks.

use directives::{Constant, Flag, Leaf, ReductionKind, Role, Setting};
use hir::uses::{loop_depth, loop_variables};
use hir::*;

use crate::common::context::Target;
use crate::common::loops::{Header, Nest, Range, Space};
use crate::common::rewrite;
use crate::target::lowering::privates::{Privates, privatize_in};
use crate::target::lowering::{Chunks, Lowering, Share};

/// A loop construct whose bounds are evaluated and whose copies are made.
pub struct SharedLoop {
    /// The code so far. The copies last until its end.
    pub block: Block,
    pub space: Space,
    /// The iterations that are this construct's to share.
    pub range: Range,
    pub body: Block,
    pub hints: LoopHints,
    pub privates: Privates,
}

/// Merges a `simd` leaf that continues `construct` into it, and returns whether there was one.
pub fn absorb_simd(construct: &mut Construct, body: &mut Block) -> bool {
    if !rewrite::sole_construct(body).is_some_and(|(inner, _)| inner.is_continuation) {
        return false;
    }
    let Some(mut simd) = rewrite::dissolve(body, Leaf::Simd) else { return false };
    if let Some(condition) = simd.take_value(Setting::If) {
        // One lane is always allowed, so a condition that may be false chooses it.
        if condition.as_int().is_none_or(|value| value == 0) {
            simd.take_constant(Constant::Safelen);
            let one_lane = ClauseKind::Constant(Constant::Safelen, 1);
            simd.clauses.push(rewrite::implied(one_lane, simd.span));
        }
    }
    simd.clauses.retain(|clause| match &clause.kind {
        ClauseKind::Reduction(_) => {
            !rewrite::privatized(&clause.kind).is_some_and(|it| rewrite::privatizes(construct, it))
        }
        _ => true,
    });
    construct.clauses.extend(simd.clauses);
    true
}

/// Whether an iteration can reach a variable of the loop's own through a pointer. Lanes would
/// share that variable.
fn exposes_variables(construct: &Construct, body: &[Stmt]) -> bool {
    let addressed = rewrite::addressed(body);
    let is_copied = |kind: &ClauseKind| match kind {
        ClauseKind::Reduction(it) if it.item.place.as_variable().is_none() => true,
        ClauseKind::Reduction(it) if !it.item.sections.is_empty() => true,
        ClauseKind::Reduction(it) if it.item.place.ty.is_aggregate() => true,
        ClauseKind::Reduction(it) if it.kind == ReductionKind::Inscan => true,
        // A large copy is on the heap, where it is no variable of the function.
        ClauseKind::Listed(Role::Private | Role::FirstPrivate | Role::LastPrivate, item)
            if item.place.ty.is_aggregate()
                || item.place.as_variable().is_none()
                || !item.sections.is_empty() =>
        {
            true
        }
        ClauseKind::Allocate { .. } => true,
        other => rewrite::privatized(other).is_some_and(|it| addressed.contains(&it)),
    };
    construct.kinds().any(is_copied)
        || visit::any_stmt(body, |stmt| match stmt.kind {
            StmtKind::Let(variable) => addressed.contains(&variable),
            StmtKind::Construct(..) => true,
            _ => false,
        })
}

/// `is_vector` says that the program promises, or cannot tell, that iterations run together.
pub fn open_loop(
    cx: &mut Lowering,
    construct: &mut Construct,
    body: Block,
    is_vector: bool,
    rooms: &[Option<Expr>],
) -> Option<SharedLoop> {
    let variables = loop_variables(&body, loop_depth(construct));
    let depth = construct.take_constant(Constant::Collapse).unwrap_or(1) as usize;
    let Some(mut nest) = Nest::take(cx.module, body, depth, construct.span, &mut cx.diagnostics)
    else {
        construct.clauses.clear();
        return None;
    };
    let is_concurrent = construct.take_flag(Flag::Concurrent);
    let safe_lanes = construct.take_constant(Constant::Safelen);
    let width = construct.take_constant(Constant::Simdlen);
    let mut hints = nest.hints;
    hints.is_shared = matches!(construct.leaf, Leaf::For | Leaf::Distribute);
    if (is_vector || is_concurrent) && safe_lanes != Some(1) && !cx.is_gpu() {
        hints.is_independent = safe_lanes.is_none() && !exposes_variables(construct, &nest.body);
        hints.vector_width = width.filter(|width| width.is_power_of_two());
    }
    let is_float = |it: &Reduction| matches!(it.item.place.ty, Type::Float(_) | Type::Complex(_));
    // The program leaves the order of a shared loop's reduction open, so lanes may share it too.
    let is_shared_on_cpu =
        matches!(construct.leaf, Leaf::For | Leaf::Distribute) && *cx.target == Target::Cpu;
    hints.may_reorder = (is_vector || is_concurrent || is_shared_on_cpu)
        && safe_lanes != Some(1)
        && !cx.is_gpu()
        && construct.kinds().any(|kind| matches!(kind, ClauseKind::Reduction(it) if is_float(it)));

    for variable in variables {
        if !rewrite::privatizes(construct, variable) {
            let keeps_value = construct.leaf == Leaf::Simd && !nest.declares(variable);
            let role = if keeps_value { Role::LastPrivate } else { Role::Private };
            rewrite::list(cx.module, construct, role, variable);
        }
    }
    let mut block = std::mem::take(&mut nest.before);
    let space = Space::new(cx.module, &mut block, &nest);
    let given = construct
        .take_value(Setting::FirstIteration)
        .zip(construct.take_value(Setting::EndIteration));
    let range = given.map_or_else(|| space.whole(), |(first, end)| Range::new(first, end));
    let privates = privatize_in(cx, &mut block, construct, rooms);

    let mut body = Block::new();
    for Item { place, .. } in construct.take_items(Role::IterationNumber) {
        body.extend(place.as_variable().map(Stmt::declare));
        body.push(place.clone().assign(cx.module.load(space.index).convert(place.ty)));
    }
    for linear in &privates.linear {
        let header = Header {
            variable: linear.variable,
            start: linear.start.clone(),
            relation: Relation::NotEqual,
            limit: linear.start.clone(),
            step: match &linear.start.ty {
                Type::Pointer(_) => linear.step.clone(),
                ty => linear.step.clone().convert(ty.clone()),
            },
        };
        let value = header.value_at(cx.module.load(space.index));
        body.push(cx.module.place(linear.variable).assign(value));
    }
    body.extend(nest.body);
    Some(SharedLoop { block, space, range, body, hints, privates })
}

/// Runs the loop's body over `chunks`, which count from the start of its range.
pub fn run_loop(cx: &mut Lowering, shared: &mut SharedLoop, chunks: Chunks) {
    let mut chunks = chunks.shifted(&shared.range.first);
    let mut body = std::mem::take(&mut shared.body);
    if !chunks.after_iteration.is_empty() {
        body = [vec![rewrite::once(body)], std::mem::take(&mut chunks.after_iteration)].concat();
    }
    let mut work = vec![shared.space.run(cx.module, &chunks.range, body, shared.hints)];
    work.extend(copy_out(cx, shared, &chunks.range));
    let after = cx.runtime.allow_cancel(cx, &mut shared.block, &mut work);
    shared.block.extend(chunks.each(work));
    shared.block.extend(after);
}

pub fn copy_out(cx: &mut Lowering, shared: &mut SharedLoop, chunk: &Range) -> Option<Stmt> {
    let copies = std::mem::take(&mut shared.privates.copy_out);
    (!copies.is_empty()).then(|| {
        let last = [shared.space.final_values(cx.module), copies].concat();
        Stmt::when(chunk.finishes(shared.range.end.clone()), last)
    })
}

/// The caller's share of a loop, by the routines that give its number and how many there are.
pub fn share_of(
    cx: &mut Lowering,
    shared: &mut SharedLoop,
    routines: [rt::Function<0>; 2],
) -> Share {
    let [me, parties] = routines.map(|routine| {
        let answer = cx.ask(routine);
        cx.module.keep(&mut shared.block, answer)
    });
    let count = shared.range.end.clone() - shared.range.first.clone();
    Share { me, parties, count: cx.module.keep(&mut shared.block, count) }
}

//! `cancel` and `cancellation point`, which become jumps to the end of their construct.
//!
//! libomp keeps the requests for loops, sections and task groups. A parallel region keeps its own,
//! since libomp's can be seen by a thread that is still leaving the barrier before it. The threads
//! number the region's barriers, and a request holds the number of the one at which all leave.

use directives::{Cancellable, Flag, Leaf, Role, Setting};
use hir::*;
use source::Span;

use crate::common::rewrite;
use crate::target::host::caller::kmp;
use crate::target::lowering::Lowering;

/// The construct that a directive cancels, and whether it requests that or only checks.
fn cancellation(stmt: &Stmt) -> Option<(Cancellable, bool)> {
    match rewrite::leaf_of(stmt)? {
        Leaf::Cancel(kind) => Some((kind, true)),
        Leaf::CancellationPoint(kind) => Some((kind, false)),
        _ => None,
    }
}

/// Whether a statement's inside belongs to other threads or tasks.
fn is_boundary(stmt: &Stmt) -> bool {
    matches!(
        rewrite::leaf_of(stmt),
        Some(Leaf::Parallel | Leaf::Teams | Leaf::Task | Leaf::Taskloop)
    )
}

fn holds_cancellation(block: &mut Block, kinds: &[Cancellable]) -> bool {
    let mut found = false;
    rewrite::each_stmt_mut(block, |stmt| {
        found |= cancellation(stmt).is_some_and(|(kind, _)| kinds.contains(&kind));
        !found && !is_boundary(stmt)
    });
    found
}

const WORKSHARING: [Cancellable; 2] = [Cancellable::For, Cancellable::Sections];

/// Whether the threads may wait for each other in a worksharing construct, before its end.
fn synchronizes_inside(construct: &Construct, body: &mut Block) -> bool {
    let waits = |kind: &ClauseKind| match kind {
        ClauseKind::Listed(role, _) => !matches!(role, Role::Private | Role::Hint),
        ClauseKind::Flag(flag) => *flag == Flag::Ordered,
        ClauseKind::Constant(constant, _) => *constant == directives::Constant::Ordered,
        _ => matches!(
            kind,
            ClauseKind::Reduction(_) | ClauseKind::Linear { .. } | ClauseKind::Schedule(_)
        ),
    };
    construct.kinds().any(waits) || holds_cancellation(body, &WORKSHARING)
}

fn jump(label: LabelId) -> Stmt {
    StmtKind::Goto(label).into()
}

fn atomic(place: Place, operation: AtomicOp, ty: Type) -> Expr {
    let atomic = Atomic { place, operation, ordering: Ordering::Sequential };
    Expr::new(ExprKind::Atomic(Box::new(atomic)), ty)
}

/// Takes the directive out of `stmt`, and yields the condition on which it makes a request.
fn take_request(cx: &mut Lowering, stmt: &mut Stmt, is_request: bool) -> Expr {
    let Some((mut construct, _)) = rewrite::take_construct(stmt) else {
        return Expr::bool(false);
    };
    let condition = construct.take_value(Setting::If).unwrap_or(Expr::bool(is_request));
    construct.finish(&mut cx.diagnostics);
    condition
}

/// Makes the directives of these kinds run `noting` and go to the end of `body`.
pub fn end_on_cancellation(
    cx: &mut Lowering,
    body: &mut Block,
    kinds: &[Cancellable],
    noting: Block,
) {
    if !holds_cancellation(body, kinds) {
        return;
    }
    let end = cx.module.new_label();
    rewrite::each_stmt_mut(body, |stmt| {
        if let Some((kind, is_request)) =
            cancellation(stmt).filter(|(kind, _)| kinds.contains(kind))
        {
            let code = Expr::i32(match kind {
                Cancellable::Parallel => 1,
                Cancellable::For => 2,
                Cancellable::Sections => 3,
                Cancellable::Taskgroup => 4,
            });
            let [request, check] = [rt::__kmpc_cancel, rt::__kmpc_cancellationpoint]
                .map(|function| kmp(cx, function, stmt.span, [code.clone()]).convert(Type::Bool));
            let is_cancelled = take_request(cx, stmt, is_request).select(request, check);
            stmt.kind = StmtKind::If(
                is_cancelled,
                [noting.clone(), vec![jump(end)]].concat(),
                Block::new(),
            );
        }
        !is_boundary(stmt)
    });
    *body = vec![Stmt::block(std::mem::take(body)), StmtKind::Label(end).into()];
}

/// Lets a thread skip the rest of its chunks, each of which runs `work`. It must still ask for
/// them, or libomp would never finish the loop. Returns what follows the last.
pub fn cancellable_chunks(cx: &mut Lowering, before: &mut Block, work: &mut Block) -> Block {
    if !holds_cancellation(work, &WORKSHARING) {
        return Block::new();
    }
    let has_left = cx.module.define(before, Expr::bool(false));
    let noting = vec![cx.module.place(has_left).assign(Expr::bool(true))];
    end_on_cancellation(cx, work, &WORKSHARING, noting);
    *work = vec![Stmt::when(!cx.module.load(has_left), std::mem::take(work))];
    // The first barrier withdraws the request. The second keeps the next loop's from being taken for it.
    let withdraw = kmp(cx, rt::__kmpc_cancel_barrier, Span::NONE, []).eval();
    let waits = vec![withdraw, cx.barrier(Span::NONE)];
    vec![Stmt::when(cx.test(rt::omp_get_cancellation, []), waits)]
}

/// Prepares the body of a parallel region, whose threads share what `before` declares.
pub fn cancellable_region(cx: &mut Lowering, before: &mut Block, body: &mut Block, span: Span) {
    if !holds_cancellation(body, &[Cancellable::Parallel]) {
        return;
    }
    let mut inside = Block::new();
    let last = cx.module.define(before, Expr::int(u64::MAX, Type::U64));
    let passed = cx.module.define(&mut inside, Expr::zero(Type::U64));
    let (arrive, left) = (cx.module.new_label(), cx.module.new_label());
    let last_barrier = atomic(cx.module.place(last), AtomicOp::Load, Type::U64);
    let next_barrier = cx.module.load(passed) + 1;
    let request = atomic(cx.module.place(last), AtomicOp::Store(next_barrier.clone()), Type::Void);
    let is_enabled = cx.test(rt::omp_get_cancellation, []);
    let checked_barrier = vec![
        cx.barrier(span),
        cx.module.place(passed).assign(next_barrier.clone()),
        Stmt::when(last_barrier.clone().equals(cx.module.load(passed)), vec![jump(left)]),
    ];

    separate_barriers(body, &is_enabled);
    rewrite::each_stmt_mut(body, |stmt| {
        if let Some((Cancellable::Parallel, is_request)) = cancellation(stmt) {
            let condition = take_request(cx, stmt, is_request).and(is_enabled.clone());
            stmt.kind = StmtKind::Block(vec![
                Stmt::when(condition, vec![request.clone().eval()]),
                Stmt::when(last_barrier.clone().equals(next_barrier.clone()), vec![jump(arrive)]),
            ]);
        } else if rewrite::leaf_of(stmt) == Some(Leaf::Barrier) {
            stmt.kind = StmtKind::Block(checked_barrier.clone());
        }
        !is_boundary(stmt)
    });
    inside.extend([
        Stmt::block(std::mem::take(body)),
        StmtKind::Label(arrive).into(),
        Stmt::when(is_enabled, vec![cx.barrier(span)]),
        StmtKind::Label(left).into(),
    ]);
    *body = inside;
}

/// Spells out the barriers that end a region's worksharing constructs. Where a construct needs all
/// the threads, adds one before it, at which they learn whether any has left.
fn separate_barriers(body: &mut Block, is_enabled: &Expr) {
    rewrite::each_stmt_mut(body, |stmt| {
        let is_worksharing =
            |leaf| matches!(leaf, Leaf::For | Leaf::Sections | Leaf::Single | Leaf::Scope);
        if !rewrite::leaf_of(stmt).is_some_and(is_worksharing) {
            return !is_boundary(stmt);
        }
        let Some((mut construct, mut inner)) = rewrite::take_construct(stmt) else { return false };
        let barrier =
            Stmt::construct(rewrite::like(&construct, Leaf::Barrier, Vec::new()), Block::new());
        let gathers = synchronizes_inside(&construct, &mut inner);
        let mut block = Block::from_iter(
            gathers.then(|| Stmt::when(is_enabled.clone(), vec![barrier.clone()])),
        );
        let waits = !construct.has_flag(Flag::Nowait);
        construct.clauses.push(rewrite::implied(ClauseKind::Flag(Flag::Nowait), construct.span));
        block.push(Stmt::construct(construct, inner));
        block.extend(waits.then_some(barrier));
        stmt.kind = StmtKind::Block(block);
        false
    });
}

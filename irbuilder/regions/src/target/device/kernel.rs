//! Gives a kernel's body the shape that was chosen for it.
//!
//! On `cpu` a team starts as one thread, which spawns others when a region needs them. So a kernel
//! there is either one fused loop over the teams, or plain code.

use abi::image::Shape;
use directives::{Flag, Leaf, Setting};
use hir::*;

use super::{globalize, reduce, team};
use crate::common::effects::{CallGraph, Effects};
use crate::common::loops::{Range, Stride, number};
use crate::common::rewrite;
use crate::target::lowering::worksharing::{Chunks, Share, absorb_simd};
use crate::target::lowering::{Forking, Lowering};

pub fn lower(cx: &mut Lowering, graph: &CallGraph, kernel: Kernel, mut body: Block) -> Block {
    let (shape, is_gpu) = (kernel.shape, cx.is_gpu());
    let is_fused =
        matches!(shape, Shape::Flat | Shape::Elastic) || (shape == Shape::GridStride && is_gpu);
    if is_fused && let Some(region) = body.pop() {
        cx.forking = Forking::Alone;
        let span = region.span;
        body.push(Stmt::block(fuse(cx, graph, kernel, vec![region])).at(span));
    } else if shape == Shape::Team && is_gpu {
        cx.forking = Forking::Together;
    }
    cx.lower_body(cx.function, &mut body);
    if shape == Shape::Team && is_gpu {
        body = team::guard(cx, body);
    } else if shape == Shape::ForkJoin && is_gpu {
        let main =
            vec![Stmt::block(globalize::apply(cx, body)), cx.invoke(rt::__ferry_dismiss, [])];
        body = vec![Stmt::when(cx.test(rt::__ferry_serve, []), main)];
    }
    if let Some(limit) = kernel.thread_limit.map(|it| cx.module.load(it)) {
        body.insert(0, cx.invoke(rt::__ferry_start, [limit.convert(Type::U32)]));
    }
    body
}

/// Merges the leaves into the first. The launch has honoured what they ask of threads, and the
/// teams construct has all the reductions.
fn merge_leaves(body: &mut Block) -> Option<(Construct, bool)> {
    let mut merged = rewrite::dissolve(body, Leaf::Teams)?;
    for leaf in [Leaf::Distribute, Leaf::Parallel, Leaf::For] {
        let Some(mut inner) = rewrite::dissolve(body, leaf) else { break };
        inner.clauses.retain(|clause| {
            use directives::ClauseKind::*;
            let is_launch =
                matches!(clause.kind, Value(Setting::If | Setting::NumThreads, _) | ProcBind(_));
            !is_launch && !matches!(clause.kind, Reduction(_) | Schedule(_))
        });
        merged.clauses.extend(inner.clauses);
    }
    merged.take_flag(Flag::Nowait);
    merged.leaf = Leaf::For;
    let is_simd = absorb_simd(&mut merged, body);
    Some((merged, is_simd))
}

fn fuse(cx: &mut Lowering, graph: &CallGraph, kernel: Kernel, mut body: Block) -> Block {
    let Some((mut construct, is_simd)) = merge_leaves(&mut body) else { return body };
    let span = construct.span;
    let mut block = vec![cx.invoke(rt::__ferry_enter_all, [])];
    let threads = cx.ask(rt::omp_get_num_threads);
    let me = cx.ask(rt::omp_get_team_num) * threads.clone() + cx.ask(rt::omp_get_thread_num);
    let parties = cx.ask(rt::omp_get_num_teams) * threads;
    let [me, parties] = [me, parties].map(|value| cx.module.keep(&mut block, value));

    let mut rooms = Vec::new();
    for kind in construct.kinds() {
        if let ClauseKind::Reduction(reduction) = kind {
            let room = reduction.workspace.and_then(|it| it.copies).map(|it| cx.module.load(it));
            let bytes = reduce::checked_bytes(cx, &mut block, reduction);
            rooms.push(
                room.map(|room| cx.module.keep(&mut block, room.offset_bytes(me.clone() * bytes))),
            );
        }
    }
    // Iterations that cannot tell which team runs them may as well be in different ones.
    let is_vector = is_simd || !graph.of(&body).contains(Effects::OBSERVES);
    if let Some(mut shared) = cx.open_loop(&mut construct, body, is_vector, &rooms) {
        let share = Share { me, parties, count: shared.range.end.clone() };
        let chunks = match kernel.shape {
            Shape::Flat if cx.is_gpu() => {
                // The word counts the iterations of earlier launches, where one grid cannot hold all.
                let earlier = cx.module.load(kernel.word);
                let range =
                    Range { first: earlier + share.me, end: share.count, stride: Stride::Once };
                Chunks::one(Block::new(), range)
            }
            _ => share.chunks(cx.module, cx.target.is_gpu().then(|| number(1)).as_ref()),
        };
        cx.run_loop(&mut shared, chunks);
        block.extend(shared.block);
        let partials = reduce::into_first_thread(cx, &mut block, &shared.privates.partials, span);
        block.extend(reduce::across_teams(cx, &partials, span));
    }
    construct.finish(&mut cx.diagnostics);
    block
}

/// A teams construct that is not fused with a loop. The launch has made its teams.
pub fn teams(cx: &mut Lowering, construct: &mut Construct, body: Block) -> Block {
    let mut block = Block::new();
    for kind in construct.kinds() {
        if let ClauseKind::Reduction(reduction) = kind {
            reduce::checked_bytes(cx, &mut block, reduction);
        }
    }
    let privates = cx.privatize(&mut block, construct);
    block.push(Stmt::block(body));
    let finish = reduce::across_teams(cx, &privates.partials, construct.span);
    if cx.forking == Forking::Together && !finish.is_empty() {
        block.push(Stmt::construct(rewrite::like(construct, Leaf::Parallel, Vec::new()), finish));
    } else {
        block.extend(finish);
    }
    block
}

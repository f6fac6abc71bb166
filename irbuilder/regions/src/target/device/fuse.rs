//! A flat or grid-stride kernel is one loop, shared among all the threads of the launch.
//!
//! ```text
//! #teams reduction(add: s) {            =>  me = team * threads + thread
//!   #distribute { #parallel { #for {        let s; s = 0
//!     for i = 0 less n { s = s + a[i] }     for i = me less n by teams * threads { s = s + a[i] }
//!   } } }                                   reduce `s` across the threads, then across the teams
//! }
//! ```
//!
//! In a flat kernel each thread takes one iteration at most, and there is no loop. On `cpu` each core
//! takes one block of iterations, which can be vectorised.

use abi::image::Shape;
use directives::{Flag, Leaf, Setting};
use hir::*;

use super::runtime::DeviceRuntime;
use super::{reduce, tally, tiles};
use crate::common::context::{Context, Target};
use crate::common::effects::{CallGraph, Effects};
use crate::common::loops::{Counted, Part, Range, Stride, number};
use crate::common::rewrite;
use crate::target::lowering::worksharing::shared::{absorb_simd, open_loop, run_loop};
use crate::target::lowering::{Chunks, Lowering, Share};

pub fn run(cx: &mut Context, target: &Target) {
    let fused = |function: &Function| function.kernel.filter(|it| target.fuses(it.shape));
    if !cx.module.functions.values().any(|it| fused(it).is_some()) {
        return;
    }
    let (graph, may_tile) = (CallGraph::new(cx.module), cx.optimizes && *target == Target::Cpu);
    Lowering::each_function(cx, target, &DeviceRuntime, |cx, mut body| {
        // The region follows the code that takes the parameters.
        if let Some(kernel) = fused(&cx.module[cx.function])
            && let Some(region) = body.last().cloned()
        {
            let surroundings =
                may_tile.then(|| tiles::Surroundings::of(cx.module, cx.function, &body));
            let span = region.span;
            let fused = fuse(cx, &graph, kernel, surroundings, vec![region]);
            body.pop();
            body.push(Stmt::block(fused).at(span));
        }
        body
    });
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

/// A flat kernel's thread's share of the `whole`. `before` counts the iterations of earlier launches,
/// where one grid cannot hold all.
fn own_iteration(before: Expr, me: Expr, whole: &Range, part: Option<Part>) -> Range {
    let first = before.clone() + me.clone();
    let Some(part) = part else {
        return Range { first, end: whole.end.clone(), stride: Stride::Once };
    };
    let end = before + part.last.clone().convert(Type::U64) + 1;
    Range { first, end, stride: Stride::OnceIn(Box::new(part), me.convert(Type::U32)) }
}

fn fuse(
    cx: &mut Lowering,
    graph: &CallGraph,
    kernel: Kernel,
    surroundings: Option<tiles::Surroundings>,
    mut body: Block,
) -> Block {
    let Some((mut construct, is_simd)) = merge_leaves(&mut body) else { return body };
    let span = construct.span;
    let mut block = vec![cx.invoke(rt::__ferry_enter_all, [])];
    let is_flat = kernel.shape == Shape::Flat && cx.is_gpu();
    let threads = cx.ask(rt::omp_get_num_threads);
    let [team, size, thread] =
        [cx.ask(rt::omp_get_team_num), threads.clone(), cx.ask(rt::omp_get_thread_num)]
            .map(|it| it.convert(if is_flat { Type::U32 } else { Type::U64 }));
    let me = (team * size + thread).convert(Type::U64);
    let parties = cx.ask(rt::omp_get_num_teams) * threads;
    let [me, parties] = [me, parties].map(|value| cx.module.keep(&mut block, value));

    // Iterations that cannot tell which team runs them may as well be in different ones.
    let is_vector = is_simd || !graph.of(&body).contains(Effects::OBSERVES);
    let flushes = if cx.is_gpu() {
        tally::open(cx, &mut construct, &mut body, &mut block)
    } else {
        Block::new()
    };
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
    let tiling = surroundings.zip(tiles::privates_of(&construct));
    if let Some(mut shared) = open_loop(cx, &mut construct, body, is_vector, &rooms) {
        let headers = &shared.space.headers;
        let (part, counts) = match kernel.counts.filter(|_| cx.is_gpu()) {
            Some(array) if is_flat && headers.len() > 1 => {
                (Some(Part::in_array(cx.module, array, headers)), None)
            }
            counts => (None, counts),
        };
        if let Some(counts) = counts {
            shared.space.adopt(Counted::in_array(cx.module, counts));
            shared.range = shared.space.whole();
        }
        let share = Share { me: me.clone(), parties, count: shared.range.end.clone() };
        let chunks = if is_flat {
            let range = own_iteration(cx.module.load(kernel.word), me, &shared.range, part);
            Chunks::one(Block::new(), range)
        } else if cx.is_gpu() {
            share.chunks(cx.module, Some(&number(1)))
        } else {
            Chunks::one(Block::new(), share.aligned_block(cx.module, &mut shared.block))
        };
        match tiling
            .and_then(|(around, privates)| tiles::Plan::of(cx.module, &around, &shared, &privates))
        {
            Some(plan) => {
                let piece = |module: &mut Module, length| tiles::run(module, &plan, length);
                shared.block.push(shared.space.run_pieces(cx.module, &chunks.range, piece));
            }
            None => run_loop(cx, &mut shared, chunks),
        }
        block.extend(shared.block);
        block.extend(flushes);
        block.extend(reduce::across_all(cx, &shared.privates.partials, span));
    }
    construct.finish(&mut cx.diagnostics);
    block
}

//! The loops of a device that are ordered, or not static.

use directives::ScheduleKind;
use hir::*;
use source::Span;

use crate::common::loops::{Range, number};
use crate::target::lowering::{Chunks, Dispatch, Lowering, Order, Share};

pub fn dispatch(cx: &mut Lowering, request: Dispatch, span: Span) -> Chunks {
    if request.order != Order::Any {
        return in_turns(cx, request, span);
    }
    let kind: u32 = match request.schedule.kind {
        ScheduleKind::Dynamic => 2,
        ScheduleKind::Guided => 3,
        _ => 0,
    };
    // The runtime's `Dispatch`, which begins with the current chunk's bounds.
    let mut setup = Block::new();
    let state = cx.module.declare(&mut setup, Type::U64.array(5));
    let address = cx.module.address(state);
    let chunk = request.schedule.chunk.unwrap_or(number(0));
    let arguments = [address.clone(), Expr::int(kind, Type::U32), chunk, request.count];
    setup.push(cx.invoke(rt::__ferry_dispatch_begin, arguments));
    let [first, end] = [0, 1].map(|word| cx.module.place(state).index(Expr::i64(word)).load());
    let next = Some(cx.test(rt::__ferry_dispatch_next, [address]));
    Chunks { next, ..Chunks::one(setup, Range::new(first, end)) }
}

/// All the threads step through the chunks together, with a barrier between, and each chunk is empty
/// for all but its owner. No thread spins on another, which lanes in lockstep could not survive.
fn in_turns(cx: &mut Lowering, request: Dispatch, span: Span) -> Chunks {
    let (mut setup, mut step) = (Block::new(), vec![cx.barrier(span)]);
    let [me, threads] =
        [rt::omp_get_thread_num, rt::omp_get_num_threads].map(|routine| cx.ask(routine));
    let module = &mut *cx.module;
    let [turn, first, end] = [(); 3].map(|()| module.define(&mut setup, number(0)));
    let owner = module.load(turn) % threads.clone();
    let share = Share { me: module.load(turn), parties: threads, count: request.count };
    let chunk = match &request.schedule.chunk {
        Some(size) => share.chunk(module, &mut step, module.load(turn), size),
        None => share.block(module, &mut step),
    };
    step.extend([
        module.place(first).assign(chunk.first.clone()),
        module.place(end).assign(owner.equals(me).select(chunk.end, chunk.first)),
        module.place(turn).assign(module.load(turn) + 1),
    ]);
    let next = module.load(first).less_than(share.count).after(vec![Stmt::block(step)]);
    Chunks {
        next: Some(next),
        ..Chunks::one(setup, Range::new(module.load(first), module.load(end)))
    }
}

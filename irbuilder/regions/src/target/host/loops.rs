//! The loops that libomp schedules: those that are ordered, or not static.

use directives::{Leaf, ScheduleKind};
use hir::*;
use source::Span;

use super::caller::Caller;
use crate::common::loops::{Header, Range, number};
use crate::common::rewrite;
use crate::target::lowering::{Chunks, Dispatch, Doacross, Lowering, Order};

/// libomp's `sched_type`.
fn schedule_code(request: &Dispatch) -> i32 {
    const ORDERED: i32 = 32;
    const MONOTONIC: i32 = 1 << 29;
    const NONMONOTONIC: i32 = 1 << 30;
    let schedule = &request.schedule;
    let kind = match schedule.kind {
        ScheduleKind::Static if schedule.chunk.is_some() => 33,
        ScheduleKind::Static | ScheduleKind::Auto => 34,
        ScheduleKind::Dynamic => 35,
        ScheduleKind::Guided => 36,
        ScheduleKind::Runtime => 37,
    };
    match (request.order, schedule.monotonic) {
        (Order::Blocks, _) => kind + ORDERED,
        (Order::Doacross, _) | (_, Some(true)) => kind | MONOTONIC,
        _ => kind | NONMONOTONIC,
    }
}

pub fn dispatch(cx: &mut Lowering, request: Dispatch, span: Span) -> Chunks {
    let (caller, mut setup) = (Caller::new(cx, span), Block::new());
    let caller = Caller { thread: cx.module.keep(&mut setup, caller.thread), ..caller };
    // libomp's bounds are inclusive, so the iterations count from 1 to let a loop be empty.
    let chunk = request
        .schedule
        .chunk
        .clone()
        .unwrap_or(number(1))
        .min(request.count.clone().max(number(1)));
    let arguments =
        [Expr::i32(schedule_code(&request)), number(1), request.count, number(1), chunk];
    setup.push(cx.invoke(rt::__kmpc_dispatch_init_8u, caller.with(arguments)));
    let outputs = [(); 4].map(|()| cx.module.define(&mut setup, number(0)));
    let arguments = caller.with(outputs.map(|output| cx.module.address(output)));
    let has_more = cx.test(rt::__kmpc_dispatch_next_8u, arguments);

    // Copies keep the loop's bounds in registers.
    let [_, lowest, highest, _] = outputs.map(|output| cx.module.load(output));
    let [first, end] = [(); 2].map(|()| cx.module.define(&mut setup, number(0)));
    let copies =
        vec![cx.module.place(first).assign(lowest - 1), cx.module.place(end).assign(highest)];
    let mut after_iteration = Block::new();
    if request.order == Order::Blocks {
        after_iteration.push(cx.invoke(rt::__kmpc_dispatch_fini_8u, caller.with([])));
    }
    let range = Range::new(cx.module.load(first), cx.module.load(end));
    Chunks {
        setup,
        next: Some(has_more.and(Expr::bool(true).after(copies))),
        range,
        after_iteration,
    }
}

/// libomp sees each loop as its iterations' numbers.
pub fn doacross(cx: &mut Lowering, nest: Doacross, span: Span) -> Block {
    let Doacross { headers, setup, body } = nest;
    let caller = Caller::new(cx, span);
    let headers: Vec<Header> =
        headers.iter().map(|header| header.settled(cx.module, setup)).collect();
    // libomp takes no empty loop.
    let last = |header: &Header| header.count(cx.module).max(number(1)) - 1;
    let dimensions = headers.iter().flat_map(|it| [number(0), last(it), number(1)]).collect();
    let arguments = [Expr::i32(headers.len() as i32), words(cx.module, setup, dimensions)];
    setup.push(cx.invoke(rt::__kmpc_doacross_init, caller.with(arguments)));

    rewrite::each_stmt_mut(body, |stmt| {
        let StmtKind::Construct(ordered, _) = &mut stmt.kind else { return true };
        if ordered.leaf != Leaf::Ordered {
            return ordered.leaf != Leaf::For;
        }
        let mut block = Block::new();
        for sink in ordered.take(|kind| match kind {
            ClauseKind::Doacross(sink) => Some(sink.clone()),
            _ => None,
        }) {
            let entry =
                if sink.is_some() { rt::__kmpc_doacross_wait } else { rt::__kmpc_doacross_post };
            let (vector, exists) = iteration(cx.module, &headers, sink);
            let vector = words(cx.module, &mut block, vector);
            block.push(Stmt::when(exists, vec![cx.invoke(entry, caller.with([vector]))]));
        }
        if !block.is_empty() {
            stmt.kind = StmtKind::Block(block);
        }
        false
    });
    vec![cx.invoke(rt::__kmpc_doacross_fini, caller.with([]))]
}

/// The numbers of the iteration at these offsets from the current one, and whether the loops' steps
/// can reach it. libomp ignores one that is out of range.
fn iteration(module: &Module, headers: &[Header], offsets: Option<Vec<i64>>) -> (Vec<Expr>, Expr) {
    let mut exists = Expr::bool(true);
    let offsets = offsets.into_iter().flatten().chain(std::iter::repeat(0));
    let one = |(header, offset): (&Header, i64)| {
        let step = match header.step.ty {
            Type::Int { bits, .. } => header.step.clone().convert(Type::Int { bits, signed: true }),
            _ => header.step.clone(),
        };
        let (offset, step) = (Expr::i64(offset), step.convert(Type::I64));
        exists = exists.clone().and((offset.clone() % step.clone()).is_zero());
        header.position(module, module.load(header.variable)) + (offset / step).convert(Type::U64)
    };
    (headers.iter().zip(offsets).map(one).collect(), exists)
}

/// The address of an array of these `U64` values.
fn words(module: &mut Module, block: &mut Block, values: Vec<Expr>) -> Expr {
    let array = module.declare(block, Type::U64.array(values.len() as u64));
    let store = |(index, value)| module.place(array).index(Expr::i64(index)).assign(value);
    block.extend((0..).zip(values).map(store));
    module.address(array)
}

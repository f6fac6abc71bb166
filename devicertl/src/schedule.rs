//! Hands out the chunks of `dynamic`, `guided` and `runtime` loops.
//!
//! A GPU deals them round its threads, which is one of the orders that such a schedule allows and
//! keeps neighbouring threads on neighbouring data. On `cpu`, threads claim them from a counter.
//! It runs on through all the loops of a region, so `nowait` needs no care.

use core::sync::atomic::Ordering::Relaxed;

use crate::team_memory::per_team;
use crate::{context, primitives};

// The values of `omp_sched_t`. `RUNTIME` is ours.
const RUNTIME: u32 = 0;
pub const STATIC: u32 = 1;
const DYNAMIC: u32 = 2;
const GUIDED: u32 = 3;
const MONOTONIC: u32 = 1 << 31;

per_team! {
    static CLAIMED: u64;
}

/// One thread's progress through a loop. Generated code reads `first` and `end`.
#[repr(C)]
pub struct Dispatch {
    first: u64,
    end: u64,
    total: u64,
    /// 0 gives each thread one block.
    chunk: u64,
    kind: u32,
    has_begun: bool,
}

/// Comes before a region on `cpu` starts.
pub fn reset() {
    CLAIMED.atomic().store(0, Relaxed);
}

#[unsafe(no_mangle)]
pub extern "C" fn __ferry_dispatch_begin(state: &mut Dispatch, kind: u32, chunk: u64, total: u64) {
    let context = context::get();
    let (kind, chunk) = match kind {
        RUNTIME => (context.schedule_kind & !MONOTONIC, context.schedule_chunk as u64),
        _ => (kind, chunk),
    };
    let is_dynamic = kind == DYNAMIC || kind == GUIDED;
    let chunk = match context.others {
        0 => 0,
        _ if is_dynamic || (kind != STATIC && !primitives::is_cpu()) => chunk.max(1).min(total),
        _ => chunk.min(total),
    };
    let kind = if is_dynamic && chunk > 0 && primitives::is_cpu() { kind } else { STATIC };
    *state = Dispatch { first: 0, end: 0, total, chunk, kind, has_begun: false };
}

/// Returns whether there was another chunk for this thread.
#[unsafe(no_mangle)]
pub extern "C" fn __ferry_dispatch_next(state: &mut Dispatch) -> u32 {
    let context = context::get();
    let (thread, threads) = (context.thread as u64, context.size() as u64);
    if primitives::is_cpu() && state.kind != STATIC {
        claim(state, context.dispatched, threads);
    } else if state.chunk > 0 {
        state.first += state.chunk * if state.has_begun { threads } else { thread };
        state.end = state.total.min(state.first + state.chunk);
    } else if state.has_begun {
        state.first = state.end;
    } else {
        let (each, extra) = (state.total / threads, state.total % threads);
        state.first = thread * each + thread.min(extra);
        state.end = state.first + each + (thread < extra) as u64;
    }
    state.has_begun = true;
    (state.first < state.end) as u32
}

fn claim(state: &mut Dispatch, earlier: u64, threads: u64) {
    let mut claimed = CLAIMED.atomic().load(Relaxed);
    while claimed - earlier < state.total {
        let left = state.total - (claimed - earlier);
        let share = if state.kind == GUIDED { left / (2 * threads) } else { 0 };
        let length = share.max(state.chunk).min(left);
        match CLAIMED.atomic().compare_exchange_weak(claimed, claimed + length, Relaxed, Relaxed) {
            Ok(_) => {
                state.first = claimed - earlier;
                state.end = state.first + length;
                return;
            }
            Err(now) => claimed = now,
        }
    }
    state.first = state.end;
    let dispatched = earlier + state.total;
    context::update(|context| context.dispatched = dispatched);
}

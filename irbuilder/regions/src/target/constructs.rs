//! Turns the constructs that are left into plain code, and calls of the target's runtime.
//!
//! ```text
//! #parallel {          =>  @__kmpc_fork_call(..., @f.region, &captures)
//!   #for {                 fn @f.region(captures) {
//!     for i ... { g(i) }     for this thread's block of iterations { g(i) }
//! } }                        @__kmpc_barrier(...)
//!                          }
//! ```
//!
//! `lowering` says what each construct means; `host` and `device` supply the calls.

use hir::*;

use super::device::DeviceRuntime;
use super::host::Libomp;
use super::lowering::walk::lower_body;
use super::lowering::{Forking, Lowering};
use super::supplied::unavailable;
use crate::common::context::{Context, Target};
use crate::common::effects::{CallGraph, Effects};

pub fn run(cx: &mut Context, target: &Target) {
    if *target == Target::Host {
        return Lowering::each_function(cx, target, &Libomp, |cx, mut body| {
            lower_body(cx, &mut body);
            body
        });
    }
    let graph = target.is_gpu().then(|| CallGraph::new(cx.module));
    Lowering::each_function(cx, target, &DeviceRuntime, |cx, body| {
        match cx.module[cx.function].kernel {
            Some(kernel) => lower_kernel(cx, kernel, body),
            None => lower_callee(cx, graph.as_ref(), body),
        }
    });
}

fn lower_kernel(cx: &mut Lowering, kernel: Kernel, mut body: Block) -> Block {
    if cx.target.fuses(kernel.shape) {
        cx.forking = Forking::Alone;
    } else if cx.target.runs_together(kernel.shape) {
        cx.forking = Forking::Together;
    }
    lower_body(cx, &mut body);
    body
}

/// A kernel of another file may call any function, so all are lowered. But most are the host's
/// alone, so what a device cannot do is no error yet.
fn lower_callee(cx: &mut Lowering, graph: Option<&CallGraph>, mut body: Block) -> Block {
    let may_fork = graph.is_some_and(|graph| graph.of(&body).contains(Effects::FORKS));
    lower_body(cx, &mut body);
    if let Some(error) = std::mem::take(&mut cx.diagnostics).iter().next() {
        let place = cx.sources.locate(error.span);
        let place = place.map(|it| format!(" ({}:{})", it.file, it.line)).unwrap_or_default();
        return unavailable(cx.module, &format!("{}{place}", error.message));
    }
    cx.module[cx.function].attributes.set(Attributes::MAY_FORK, may_fork);
    body
}

//! Constructs on a device, as calls of `devicertl`.
//!
//! Any function may turn out to be called from a kernel of another file, so all are lowered. One
//! that a device cannot have becomes a marker, which is an error only if the link finds it in use.

mod globalize;
mod identity;
mod kernel;
mod loops;
mod parallel;
mod reduce;
mod tasks;
mod team;

use directives::{Flag, Leaf};
use hir::*;
use source::{Diagnostics, Span};

use crate::common::context::{Context, Target};
use crate::common::effects::{CallGraph, Effects};
use crate::common::loops::number;
use crate::target::lowering::privates::Partial;
use crate::target::lowering::worksharing::Chunks;
use crate::target::lowering::{Dispatch, Doacross, Lowering, Runtime};

pub fn lower(cx: &mut Context, target: &Target) {
    cx.module.entries.clear();
    let offloads =
        |body: &Block| visit::any_stmt(body, |it| matches!(it.kind, StmtKind::Offload(_)));
    identity::define(cx.module, target);
    let graph = CallGraph::new(cx.module);
    let mut lowering = Lowering::new(cx.module, cx.sources, target, &DeviceRuntime);
    while let Some((function, mut body)) = lowering.next_function() {
        if let Some(kernel) = lowering.module[function].kernel {
            body = kernel::lower(&mut lowering, &graph, kernel, body);
            cx.diagnostics.merge(std::mem::take(&mut lowering.diagnostics));
        } else if offloads(&body) {
            body = unavailable(&mut lowering, "it holds a `target` construct");
        } else {
            let may_fork = lowering.is_gpu() && graph.of(&body).contains(Effects::FORKS);
            lowering.lower_body(function, &mut body);
            let found: Diagnostics = std::mem::take(&mut lowering.diagnostics);
            if let Some(error) = found.iter().next() {
                let place = cx.sources.locate(error.span);
                let place =
                    place.map(|it| format!(" ({}:{})", it.file, it.line)).unwrap_or_default();
                body = unavailable(&mut lowering, &format!("{}{place}", error.message));
            } else if may_fork {
                body = globalize::apply(&mut lowering, body);
            }
        }
        lowering.module[function].body = Some(body);
    }
}

fn unavailable(cx: &mut Lowering, reason: &str) -> Block {
    let reason = cx.module.string(reason.as_bytes());
    vec![cx.invoke(rt::__ferry_unavailable, [reason]), StmtKind::Unreachable.into()]
}

/// The argument by which the emulator names a construct in its messages.
fn site(cx: &mut Lowering, span: Span) -> Expr {
    let label = cx.label(span);
    cx.module.string(label.as_bytes())
}

struct DeviceRuntime;

impl Runtime for DeviceRuntime {
    fn lower(&self, cx: &mut Lowering, construct: &mut Construct, body: Block) -> Block {
        match construct.leaf {
            Leaf::Teams if cx.module[cx.function].kernel.is_some() => {
                kernel::teams(cx, construct, body)
            }
            Leaf::Parallel => parallel::lower(cx, construct, body),
            // An ordered loop runs its chunks one after another.
            Leaf::Ordered => {
                construct.take_flag(Flag::Simd);
                construct.clauses.retain(|clause| !matches!(clause.kind, ClauseKind::Doacross(_)));
                body
            }
            _ => tasks::lower(cx, construct, body),
        }
    }

    fn barrier(&self, cx: &mut Lowering, span: Span) -> Stmt {
        let site = site(cx, span);
        cx.invoke(rt::__ferry_region_barrier, [site])
    }

    fn single(&self, cx: &mut Lowering, body: Block, _: Span) -> Stmt {
        Stmt::when(cx.is_first_thread(), body)
    }

    fn critical(&self, cx: &mut Lowering, name: &str, body: Block, span: Span) -> Stmt {
        let spelled: String = name.bytes().map(|byte| format!("{byte:02x}")).collect();
        let lock =
            cx.shared_global(format!("__ferry_critical_{spelled}"), Type::U64, Linkage::Weak);
        let site = site(cx, span);
        let (enter, leave) = (
            cx.invoke(rt::__ferry_lock, [lock.clone(), site]),
            cx.invoke(rt::omp_unset_lock, [lock]),
        );
        let mut block = Block::new();
        let turn = cx.module.declare(&mut block, Type::U32);
        let has_turn = cx.test(rt::__ferry_has_turn, [cx.module.load(turn)]);
        let turns = cx.module.call_runtime(rt::__ferry_turns, []);
        let guarded = Stmt::when(has_turn, vec![enter, Stmt::block(body), leave]);
        block.push(Stmt::count(turn, Expr::zero(Type::U32), turns, vec![guarded]));
        Stmt::block(block)
    }

    fn broadcast(&self, cx: &mut Lowering, pointer: Expr, is_source: Expr, span: Span) -> Expr {
        let arguments = [pointer.convert(Type::U64), is_source.convert(Type::U32), site(cx, span)];
        cx.module.call_runtime(rt::__ferry_broadcast, arguments).convert(Type::byte_pointer())
    }

    fn allocate(&self, cx: &mut Lowering, bytes: Expr, align: u32, _: Option<Expr>) -> Expr {
        cx.module.call_runtime(rt::__ferry_allocate, [bytes, number(align.into())])
    }

    fn reduce(&self, cx: &mut Lowering, partials: &[Partial], span: Span) -> Block {
        reduce::across_threads(cx, partials, span)
    }

    fn dispatch(&self, cx: &mut Lowering, request: Dispatch, span: Span) -> Chunks {
        loops::dispatch(cx, request, span)
    }

    fn doacross(&self, _: &mut Lowering, _: Doacross, _: Span) -> Block {
        Block::new()
    }
}

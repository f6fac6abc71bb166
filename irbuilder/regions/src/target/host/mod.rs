//! Constructs on the host, as calls of LLVM's libomp.

mod caller;
mod fork;
mod loops;
mod reduce;
mod tasking;

use directives::{Flag, Leaf};
use hir::*;
use source::Span;

use self::caller::{Caller, named_lock};
use crate::target::lowering::{Chunks, Dispatch, Doacross, Lowering, Partial, Runtime};

pub struct Libomp;

/// `body` between two calls, the second of which is made however control leaves.
fn bracket<const N: usize>(
    cx: &mut Lowering,
    [begin, end]: [rt::Function<N>; 2],
    arguments: [Expr; N],
    body: Block,
) -> Stmt {
    let (begin, end) = (cx.invoke(begin, arguments.clone()), cx.invoke(end, arguments));
    Stmt::block(vec![begin, StmtKind::Defer(vec![end]).into(), Stmt::block(body)])
}

impl Runtime for Libomp {
    fn lower(&self, cx: &mut Lowering, construct: &mut Construct, body: Block) -> Block {
        match construct.leaf {
            Leaf::Parallel => fork::parallel(cx, construct, body),
            Leaf::Teams => fork::teams(cx, construct, body),
            Leaf::Ordered => {
                if construct.take_flag(Flag::Simd) {
                    return body;
                }
                let arguments = Caller::new(cx, construct.span).with([]);
                vec![bracket(cx, [rt::__kmpc_ordered, rt::__kmpc_end_ordered], arguments, body)]
            }
            Leaf::Compute => fork::initial_thread(cx, construct, body),
            _ => tasking::lower(cx, construct, body),
        }
    }

    fn barrier(&self, cx: &mut Lowering, span: Span) -> Stmt {
        let arguments = Caller::new(cx, span).with([]);
        cx.invoke(rt::__kmpc_barrier, arguments)
    }

    fn single(&self, cx: &mut Lowering, body: Block, span: Span) -> Stmt {
        let arguments = Caller::new(cx, span).with([]);
        let end = cx.invoke(rt::__kmpc_end_single, arguments.clone());
        Stmt::when(cx.test(rt::__kmpc_single, arguments), vec![Stmt::block(body), end])
    }

    fn critical(&self, cx: &mut Lowering, name: &str, body: Block, span: Span) -> Stmt {
        let arguments = Caller::new(cx, span).with([named_lock(cx, name)]);
        bracket(cx, [rt::__kmpc_critical, rt::__kmpc_end_critical], arguments, body)
    }

    fn broadcast(&self, cx: &mut Lowering, pointer: Expr, is_source: Expr, span: Span) -> Expr {
        let offered = is_source.select(pointer, Expr::null());
        let arguments = Caller::new(cx, span).with([offered]);
        cx.module.call_runtime(rt::__kmpc_copyprivate_light, arguments)
    }

    fn allocate(
        &self,
        cx: &mut Lowering,
        bytes: Expr,
        align: u32,
        allocator: Option<Expr>,
    ) -> Expr {
        const DEFAULT_MEMORY: i32 = 1;
        const FATAL: i32 = 2;
        let allocator = allocator.unwrap_or(Expr::int(DEFAULT_MEMORY, Type::U64));
        let arguments =
            [Expr::int(align.max(8), Type::U64), bytes.clone().max(bytes.like(1)), allocator];
        let mut block = Block::new();
        let memory = cx.module.call_runtime(rt::omp_aligned_alloc, arguments);
        let memory = cx.module.keep(&mut block, memory);
        let message = format!(
            "no memory for a private variable in `{}`",
            cx.module.language.name_of(&cx.function_name)
        );
        let arguments = [Expr::null(), Expr::i32(FATAL), cx.module.string(message.as_bytes())];
        block.push(Stmt::when(
            memory.clone().is_zero(),
            vec![cx.invoke(rt::__kmpc_error, arguments)],
        ));
        memory.after(block)
    }

    fn reduce(&self, cx: &mut Lowering, partials: &[Partial], span: Span) -> Block {
        let mut block =
            Block::from_iter(tasking::reduction::close_task_reductions(cx, partials, span));
        block.extend(reduce::across_threads(cx, partials, span));
        block
    }

    fn dispatch(&self, cx: &mut Lowering, request: Dispatch, span: Span) -> Chunks {
        loops::dispatch(cx, request, span)
    }

    fn doacross(&self, cx: &mut Lowering, nest: Doacross, span: Span) -> Block {
        loops::doacross(cx, nest, span)
    }

    fn hold(&self, _: &mut Lowering, _: &mut Stmt) -> bool {
        false
    }

    fn open_task_reductions(
        &self,
        cx: &mut Lowering,
        partials: &[Partial],
        span: Span,
    ) -> Option<Stmt> {
        tasking::reduction::open_task_reductions(cx, partials, span)
    }

    fn allow_cancel(&self, cx: &mut Lowering, before: &mut Block, work: &mut Block) -> Block {
        tasking::cancel::cancellable_chunks(cx, before, work)
    }
}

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

<<<<<<< HEAD
pub fn lower(cx: &mut Context) {
    for (_, function) in cx.module.functions.iter_mut() {
        if function.kernel.take().is_some() {
            (function.body, function.parameters) = (None, Vec::new());
        }
    }
    let mut lowering = Lowering::new(cx.module, cx.sources, &Target::Host, &Libomp);
    while let Some((function, mut body)) = lowering.next_function() {
        lowering.lower_body(function, &mut body);
        lowering.module[function].body = Some(body);
    }
    cx.diagnostics.merge(lowering.diagnostics);
}

struct Libomp;

/// The two arguments with which most of libomp's functions begin.
#[derive(Clone)]
struct Caller {
    location: Expr,
    thread: Expr,
}

impl Caller {
    fn new(cx: &mut Lowering, span: Span) -> Caller {
        let label = cx.label(span);
        let location = cx.globals.get(&label).copied().unwrap_or_else(|| Caller::ident(cx, &label));
        cx.globals.insert(label, location);
        let location = cx.module.address(location);
        let thread = cx.module.call_runtime(rt::__kmpc_global_thread_num, [location.clone()]);
        // No task moves between threads, so one call serves a whole function.
        let function = cx.module.runtime_function(*rt::__kmpc_global_thread_num);
        cx.module[function].attributes |= Attributes::CONST;
        Caller { location, thread }
    }

    /// libomp's `ident_t`.
    fn ident(cx: &mut Lowering, label: &str) -> VarId {
        const FROM_COMPILER: u32 = 2;
        let text = rewrite::base_variable(&cx.module.string(label.as_bytes()).deref());
        let words = [0, FROM_COMPILER, 0, label.len() as u32];
        let mut image = Image::of_bytes(&words.map(u32::to_le_bytes).concat());
        text.inspect(|&text| image.put_address(16, Referent::Variable(text), 0));
        cx.module.constant(Type::U64.array(3), image.into_pieces())
    }

    /// These two arguments, and then `rest`.
    fn with<const REST: usize, const ALL: usize>(&self, rest: [Expr; REST]) -> [Expr; ALL] {
        const { assert!(ALL == 2 + REST, "the function takes another number of arguments") };
        let mut all = [self.location.clone(), self.thread.clone()].into_iter().chain(rest);
        std::array::from_fn(|_| all.next().expect("the lengths agree"))
    }
}

/// The address of a lock that all of a program's files share, under the name that Clang gives it.
fn named_lock(cx: &mut Lowering, name: &str) -> Expr {
    cx.shared_global(format!(".gomp_critical_user_{name}.var"), Type::U64.array(4), Linkage::Common)
}
=======
pub struct Libomp;
>>>>>>> e694930 (Run the middle end from one table of passes)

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
        let message = format!("no memory for a private variable in `{}`", cx.function_name);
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

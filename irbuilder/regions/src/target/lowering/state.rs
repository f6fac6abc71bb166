//! Lowers every construct of a module for one target, outermost first.
//!
//! What OpenMP means is written once, in `worksharing` and `privates`. What differs between the
//! host's libomp and the device runtime is behind [`Runtime`].

use directives::{Leaf, Schedule};
use hir::visit::VisitorMut;
use hir::*;
use rustc_hash::FxHashMap;
use source::{Diagnostics, Sources, Span};

use crate::common::context::Target;
use crate::common::loops::Header;
use crate::common::rewrite;
use crate::target::lowering::outline::Scope;
use crate::target::lowering::privates::Partial;
use crate::target::lowering::recipes::Recipes;
use crate::target::lowering::worksharing::Chunks;

/// The operations that each runtime spells in its own way.
pub trait Runtime {
    /// A construct that is not in `worksharing`. It takes the clauses that it honours.
    fn lower(&self, cx: &mut Lowering, construct: &mut Construct, body: Block) -> Block;

    fn barrier(&self, cx: &mut Lowering, span: Span) -> Stmt;

    /// Runs `body` on any one thread of the team, with no barrier.
    fn single(&self, cx: &mut Lowering, body: Block, span: Span) -> Stmt;

    /// Runs `body` while no other thread runs one with this name.
    fn critical(&self, cx: &mut Lowering, name: &str, body: Block, span: Span) -> Stmt;

    /// Yields, in every thread of the team, the pointer of the one that is the source.
    fn broadcast(&self, cx: &mut Lowering, pointer: Expr, is_source: Expr, span: Span) -> Expr;

    /// Yields memory that all threads can reach, and stops the program if there is none.
    fn allocate(&self, cx: &mut Lowering, bytes: Expr, align: u32, allocator: Option<Expr>)
    -> Expr;

    /// Every thread of the team runs this, to combine its copies with the originals.
    fn reduce(&self, cx: &mut Lowering, partials: &[Partial], span: Span) -> Block;

    /// Shares out `count` iterations of a loop that is ordered, or whose schedule is not static.
    fn dispatch(&self, cx: &mut Lowering, request: Dispatch, span: Span) -> Chunks;

    /// Prepares `body` for the `doacross` clauses inside it. Returns what follows the loop.
    fn doacross(&self, cx: &mut Lowering, nest: Doacross, span: Span) -> Block;
}

pub struct Dispatch {
    /// Its chunk is a `U64` from 1 up, and cheap to repeat.
    pub schedule: Schedule<Hir>,
    pub count: Expr,
    pub order: Order,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    /// The loop may hold an `ordered` block.
    Blocks,
    Doacross,
}

pub struct Doacross<'a> {
    pub headers: Vec<Header>,
    pub setup: &'a mut Block,
    pub body: &'a mut Block,
}

/// What a parallel construct in the code at hand becomes, on a device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Forking {
    /// A function, and a call of the runtime.
    Outlined,
    /// Code in line, which all the threads of a team kernel reach.
    Together,
    /// Code in line for one thread: the enclosing region has taken all the threads.
    Alone,
}

pub struct Lowering<'a> {
    pub module: &'a mut Module,
    pub sources: &'a Sources,
    /// Those of the function at hand.
    pub diagnostics: Diagnostics,
    pub target: &'a Target,
    pub runtime: &'static dyn Runtime,
    pub recipes: Recipes,
    pub scope: Scope,
    pub forking: Forking,
    /// The function at hand, and its name.
    pub function: FunctionId,
    pub function_name: String,
    /// The functions that have yet to be lowered.
    pub pending: Vec<FunctionId>,
    pub globals: FxHashMap<String, VarId>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        module: &'a mut Module,
        sources: &'a Sources,
        target: &'a Target,
        runtime: &'static dyn Runtime,
    ) -> Lowering<'a> {
        let mut pending: Vec<FunctionId> = module.functions.iter().map(|(id, _)| id).collect();
        pending.reverse();
        Lowering {
            module,
            sources,
            diagnostics: Diagnostics::default(),
            target,
            runtime,
            recipes: Recipes::default(),
            scope: Scope::default(),
            forking: Forking::Outlined,
            function_name: String::new(),
            function: FunctionId::from_raw(0.into()),
            pending,
            globals: FxHashMap::default(),
        }
    }

    /// Takes the body out of the next function, for the caller to lower and put back.
    pub fn next_function(&mut self) -> Option<(FunctionId, Block)> {
        loop {
            let id = self.pending.pop()?;
            if let Some(body) = self.module[id].body.take() {
                self.function = id;
                self.function_name = self.module[id].symbol.name.clone();
                self.forking = Forking::Outlined;
                return Some((id, body));
            }
        }
    }

    pub fn lower_body(&mut self, function: FunctionId, body: &mut Block) {
        if rewrite::contains(body, |_| true) {
            self.scope = Scope::new(self.module, function, body);
            self.block(body);
        }
    }

    pub fn is_gpu(&self) -> bool {
        self.target.is_gpu()
    }

    /// The encoded label of the construct at `span`.
    pub fn label(&self, span: Span) -> String {
        hir::label(self.sources, &self.function_name, span).encode_construct()
    }

    /// The address of a zeroed variable that every file which names it shares.
    pub fn shared_global(&mut self, name: String, ty: Type, linkage: Linkage) -> Expr {
        let variable = *self.globals.entry(name).or_insert_with_key(|name| {
            let symbol = Symbol::new(name, linkage);
            self.module
                .global(ty, Global { symbol, initializer: Some(Vec::new()), ..Global::default() })
        });
        self.module.address(variable)
    }

    /// Calls one of OpenMP's routines that take nothing and return a count, and yields a `U64`.
    pub fn ask(&mut self, routine: rt::Function<0>) -> Expr {
        self.module.call_runtime(routine, []).convert(Type::U32).convert(Type::U64)
    }

    pub fn is_first_thread(&mut self) -> Expr {
        self.ask(rt::omp_get_thread_num).is_zero()
    }

    /// Calls a function of the runtime for its effect.
    pub fn invoke<const N: usize>(
        &mut self,
        function: rt::Function<N>,
        arguments: [Expr; N],
    ) -> Stmt {
        self.module.call_runtime(function, arguments).eval()
    }

    /// Calls a function of the runtime that answers yes or no.
    pub fn test<const N: usize>(
        &mut self,
        function: rt::Function<N>,
        arguments: [Expr; N],
    ) -> Expr {
        self.module.call_runtime(function, arguments).convert(Type::Bool)
    }

    pub fn barrier(&mut self, span: Span) -> Stmt {
        self.runtime.barrier(self, span)
    }

    /// Frees what [`Runtime::allocate`] gave.
    pub fn free(&mut self, memory: Expr) -> Stmt {
        self.invoke(rt::omp_free, [memory, Expr::zero(Type::U64)])
    }

    /// Memory that lasts until the end of `block`.
    pub fn heap(&mut self, block: &mut Block, bytes: Expr, align: u32, from: Option<Expr>) -> Expr {
        let memory = self.runtime.allocate(self, bytes.convert(Type::U64), align, from);
        let memory = self.module.keep(block, memory);
        block.push(StmtKind::Defer(vec![self.free(memory.clone())]).into());
        memory
    }

    fn lower_construct(&mut self, mut construct: Construct, body: Block) -> Block {
        let lowered = match construct.leaf {
            Leaf::Distribute => self.lower_distribute(&mut construct, body),
            Leaf::For => self.lower_for(&mut construct, body),
            Leaf::Simd => self.lower_simd(&mut construct, body),
            Leaf::Sections => self.lower_sections(&mut construct, body),
            Leaf::Single => self.lower_single(&mut construct, body),
            Leaf::Scope => self.lower_scope(&mut construct, body),
            Leaf::Masked => self.lower_masked(&mut construct, body),
            Leaf::Critical => self.lower_critical(&mut construct, body),
            Leaf::Barrier => vec![self.barrier(construct.span)],
            _ => self.runtime.lower(self, &mut construct, body),
        };
        construct.finish(&mut self.diagnostics);
        lowered
    }

    pub fn refuse(&mut self, construct: &mut Construct) -> Block {
        self.diagnostics.unsupported(construct.span, "this construct in this position");
        construct.clauses.clear();
        Block::new()
    }
}

impl VisitorMut for Lowering<'_> {
    fn block(&mut self, block: &mut Block) {
        let mark = self.scope.mark();
        self.walk_block(block);
        self.scope.leave(mark);
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        if self.forking == Forking::Together && rewrite::leaf_of(stmt) == Some(Leaf::Parallel) {
            return self.hold_parallel(stmt);
        }
        if let Some((construct, body)) = rewrite::take_construct(stmt) {
            stmt.kind = StmtKind::Block(self.lower_construct(construct, body));
        }
        self.walk_stmt(stmt);
        self.scope.note(stmt);
    }
}

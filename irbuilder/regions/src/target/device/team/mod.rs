//! The team kernel of a GPU: all the threads run the body together, with no state machine.
//!
//! The control flow around parallel regions is the same in every thread. So is each statement that
//! only computes scalars: every thread keeps its own copy of those, in a register. Any other
//! statement is *guarded*: the first thread alone runs it, and what it shares is in team memory.
//! The total of a region's reduction arrives in the first thread, so that alone shares nothing.
//! A barrier stands wherever one thread could otherwise see another's access too early or too late.
//!
//! ```text
//! n = 2 * m              =>  n = 2 * m
//! a[0] = n                   if @__ferry_thread_index() == 0 { a[0] = n }
//! #parallel { f(a, n) }      @__ferry_barrier()
//!                            if @__ferry_enter(...) { f(a, n) }; @__ferry_leave(...)
//! ```
//!
//! Inside a loop that workers share, all this holds for each worker in place of the team.

mod placement;
mod steps;

use hir::uses::{Usage, free_variables};
use hir::*;
use placement::Placement;
use steps::{Region, Step};

use super::parallel::saved_context;
use super::parameters::redeclare_parameters;
use super::runtime::DeviceRuntime;
use super::site::site;
use crate::common::context::{Context, Target};
use crate::target::lowering::Lowering;

/// The team memory that variables may take. Any more are on the heap.
const TEAM_BYTES: u64 = 24 << 10;

const NARROWEST_WARP: u32 = 32;

bitflags::bitflags! {
    /// Who may have touched memory since the last barrier.
    #[derive(Clone, Copy)]
    struct Touched: u8 {
        const BY_FIRST = 1;
        const READ_BY_ALL = 1 << 1;
        const BY_REGION = 1 << 2;
    }
}

pub fn run(cx: &mut Context, target: &Target) {
    Lowering::each_function(cx, target, &DeviceRuntime, |cx, body| {
        let kernel = cx.module[cx.function].kernel;
        if kernel.is_some_and(|it| target.runs_together(it.shape)) { guard(cx, body) } else { body }
    });
}

fn guard(cx: &mut Lowering, body: Block) -> Block {
    let uses = free_variables(cx.module, &body);
    let is_changed = |parameter| uses.get(&parameter).is_some_and(|usage| *usage != Usage::READ);
    let body = redeclare_parameters(cx, body, is_changed);
    let steps = steps::split(cx.module, body);
    let placement = Placement::new(cx.module, &cx.module[cx.function].parameters, &steps);
    let site = site(cx, cx.module[cx.function].span);
    let (touched, bytes_left) = (Touched::empty(), TEAM_BYTES);
    Guard { cx, placement, site, touched, bytes_left, is_worker: false }.emit(steps)
}

struct Guard<'a, 'b> {
    cx: &'a mut Lowering<'b>,
    placement: Placement,
    site: Expr,
    touched: Touched,
    bytes_left: u64,
    /// The code at hand is the workers'.
    is_worker: bool,
}

impl Guard<'_, '_> {
    /// Makes way for an access, with a barrier if an earlier one conflicts with it.
    fn touch(&mut self, block: &mut Block, access: Touched) {
        let harmless = access - Touched::BY_REGION;
        if !(self.touched - harmless).is_empty() {
            let barrier =
                if self.is_worker { rt::__ferry_worker_barrier } else { rt::__ferry_barrier };
            block.push(self.cx.invoke(barrier, [self.site.clone()]));
            self.touched = Touched::empty();
        }
        self.touched |= access;
    }

    fn guarded(&mut self, block: &mut Block, stmt: Stmt) {
        if self.placement.touches_memory(self.cx.module, &stmt) {
            self.touch(block, Touched::BY_FIRST);
        }
        let thread =
            if self.is_worker { rt::__ferry_worker_thread } else { rt::__ferry_thread_index };
        block.push(Stmt::when(self.cx.module.call_runtime(thread, []).is_zero(), vec![stmt]));
    }

    /// How many instances a variable of the code at hand may need.
    fn instances(&self) -> u64 {
        let size = self.cx.module[self.cx.function].kernel.and_then(|it| it.team_size);
        size.filter(|_| self.is_worker).map_or(1, |it| (it / NARROWEST_WARP).into())
    }

    /// The address of the caller's instance, in team memory.
    fn team_variable(&mut self, ty: Type, align: Option<u32>) -> Expr {
        let module = &mut *self.cx.module;
        let bytes = module.size_of(&ty).unwrap_or_default();
        let align = align.unwrap_or(module.align_of(&ty));
        let spacing = bytes.next_multiple_of(align.into());
        let worker = self.is_worker.then(|| module.call_runtime(rt::__ferry_worker, []));
        let ty = if worker.is_some() { Type::U8.array(spacing * self.instances()) } else { ty };
        let first = self.cx.team_variable(ty, Some(align));
        match worker {
            Some(worker) => first.offset_bytes(worker.convert(Type::I64) * spacing as i64),
            None => first,
        }
    }

    fn share(&mut self, block: &mut Block, variable: VarId) {
        let Variable { ty, align, .. } = self.cx.module[variable].clone();
        let bytes = self.cx.module.size_of(&ty).map(|it| it.saturating_mul(self.instances()));
        if let Some(left) = bytes.and_then(|it| self.bytes_left.checked_sub(it)) {
            self.bytes_left = left;
            let storage = if ty.is_pointer() { Type::byte_pointer() } else { ty };
            let storage = self.team_variable(storage, align);
            return block.push(Stmt::bind(variable, storage));
        }
        let pointer = self.team_variable(Type::byte_pointer(), None).deref_as(Type::byte_pointer());
        let cx = &mut *self.cx;
        let (bytes, align) =
            (cx.module.size(&ty).convert(Type::U64), align.unwrap_or(cx.module.align_of(&ty)));
        let allocate = pointer.clone().assign(cx.runtime.allocate(cx, bytes, align, None));
        let (memory, free) = (pointer.clone().load(), cx.free(pointer.load()));
        self.guarded(block, allocate);
        self.touch(block, Touched::READ_BY_ALL);
        block.push(Stmt::bind(variable, memory));
        block.push(self.deferred(vec![Step::Plain(free)]));
    }

    fn deferred(&mut self, steps: Vec<Step>) -> Stmt {
        let touched = std::mem::replace(&mut self.touched, Touched::all());
        let deferred = StmtKind::Defer(self.emit(steps)).into();
        self.touched = touched;
        deferred
    }

    fn region(&mut self, block: &mut Block, Region { requested, body, .. }: Region) {
        self.touch(block, Touched::BY_REGION);
        let mut inside = Block::new();
        let saved = saved_context(self.cx.module, &mut inside);
        if self.is_worker {
            let enter = self.cx.invoke(rt::__ferry_enter_worker, [saved.clone()]);
            inside.extend([enter, Stmt::block(body)]);
        } else {
            let arguments = [saved.clone(), requested, self.site.clone()];
            inside.push(Stmt::when(self.cx.test(rt::__ferry_enter, arguments), body));
        }
        inside.push(self.cx.invoke(rt::__ferry_leave, [saved]));
        block.push(Stmt::block(inside));
    }

    /// To the team, the workers' code is one parallel region.
    fn workers(&mut self, block: &mut Block, steps: Vec<Step>) {
        self.touch(block, Touched::BY_REGION);
        (self.touched, self.is_worker) = (Touched::empty(), true);
        block.push(Stmt::block(self.emit(steps)));
        (self.touched, self.is_worker) = (Touched::BY_REGION, false);
    }

    fn emit(&mut self, steps: Vec<Step>) -> Block {
        let mut block = Block::new();
        for step in steps {
            match step {
                Step::Declare(variable) if self.placement.is_shared(variable) => {
                    self.share(&mut block, variable)
                }
                Step::Declare(variable) => block.push(Stmt::declare(variable)),
                Step::Plain(stmt) if self.placement.is_replicated(self.cx.module, &stmt) => {
                    if self.placement.touches_memory(self.cx.module, &stmt) {
                        self.touch(&mut block, Touched::READ_BY_ALL);
                    }
                    block.push(stmt);
                }
                Step::Plain(stmt) => self.guarded(&mut block, stmt),
                Step::Uniform(stmt) => {
                    if matches!(stmt.kind, StmtKind::Label(_)) {
                        self.touched = Touched::all();
                    }
                    block.push(stmt);
                }
                Step::Region(region) => self.region(&mut block, region),
                Step::Workers(workers) => self.workers(&mut block, workers.steps),
                Step::Block(steps) => block.push(Stmt::block(self.emit(steps))),
                Step::Defer(steps) => block.push(self.deferred(steps)),
                Step::If(condition, then, otherwise) => {
                    let before = self.touched;
                    let then = self.emit(then);
                    let after_then = std::mem::replace(&mut self.touched, before);
                    block.push(Stmt::branch(condition, then, self.emit(otherwise)));
                    self.touched |= after_then;
                }
                Step::Loop(condition, body, step) => {
                    let [body, step] = [body, step].map(|steps| {
                        self.touched = Touched::all();
                        self.emit(steps)
                    });
                    self.touched = Touched::all();
                    block.push(Stmt::repeat(condition, body, step));
                }
            }
        }
        if block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Defer(_))) {
            self.touched = Touched::all();
        }
        block
    }
}

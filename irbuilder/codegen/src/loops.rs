//! Loops, and what their hints tell the optimiser.

use abi::check::Event;
use hir::{
    BinaryOp, Comparison, ExprKind, For, LoopHints, Place, Relation, Stmt, Type, Unroll, While,
    visit,
};
use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{InstructionOpcode, InstructionValue, MetadataValue};

use crate::generator::Generator;
use crate::ir::{Address, Metadata, Value};

#[derive(Clone, Copy)]
pub struct Loop<'ctx> {
    start: BasicBlock<'ctx>,
    pub step: BasicBlock<'ctx>,
    pub end: BasicBlock<'ctx>,
    /// The depth of the scopes outside the body.
    depth: usize,
    /// Marks the accesses that no other iteration depends on.
    access_group: Option<MetadataValue<'ctx>>,
}

impl<'ctx> Generator<'_, 'ctx> {
    pub fn repeat(&mut self, repeat: &While) {
        let While { condition, tests_first, body, step, hints } = repeat;
        let test = |this: &mut Self, end| {
            let passed = this.ir.block("body");
            this.branch_on(condition, passed, end);
            this.ir.enter(passed);
        };
        let span = self.frame.span;
        let current = self.open_loop(hints, body);
        if *tests_first {
            test(self, current.end);
        }
        self.loop_body(body, hints);
        self.move_to(span);
        self.block(step);
        if !tests_first {
            test(self, current.end);
        }
        // C lets only a loop with a constant condition run for ever with no effect.
        self.close_loop(hints, condition.as_int().is_none());
    }

    pub fn count(&mut self, counted: &For) {
        let For { variable, start, relation, limit, step, body, hints } = counted;
        let ty = &self.hir[*variable].ty;
        let comparison = match relation {
            Relation::Less => Comparison::Less,
            Relation::LessEqual => Comparison::LessEqual,
            Relation::Greater => Comparison::Greater,
            Relation::GreaterEqual => Comparison::GreaterEqual,
            Relation::NotEqual => Comparison::NotEqual,
            Relation::Through => return self.count_through(counted),
        };
        let span = self.frame.span;
        let first = self.scalar(start);
        self.set_counter(counted, first);
        let current = self.open_loop(hints, body);
        let value = self.counter(counted);
        let value = self.convert(value, ty, &limit.ty);
        let bound = self.scalar(limit);
        self.continue_if(self.compare(comparison, value, bound, &limit.ty), current);
        self.loop_body(body, hints);
        self.move_to(span);
        let step = self.scalar(step);
        self.advance(counted, step);
        self.close_loop(hints, true);
    }

    /// Counts the iterations first, so that a limit at the end of the type's range is reached.
    fn count_through(&mut self, counted: &For) {
        use InstructionOpcode::{Add, Sub, UDiv};
        let For { start, limit, step, body, hints, .. } = counted;
        let span = self.frame.span;
        let (first, last, stride) = (self.scalar(start), self.scalar(limit), self.scalar(step));
        let last = self.convert(last, &limit.ty, &start.ty);
        self.set_counter(counted, first);
        let ty = first.get_type();
        let (zero, one) = (ty.const_zero(), self.ir.int(ty, 1));
        let is_downward = self.ir.compare(IntPredicate::SLT, stride, zero);
        let [low, high] =
            [(last, first), (first, last)].map(|(a, b)| self.ir.select(is_downward, a, b));
        let length = self.ir.select(is_downward, self.ir.binary(Sub, zero, stride), stride);
        let steps = self.ir.binary(UDiv, self.ir.binary(Sub, high, low), length);
        let has_any = self.compare(Comparison::LessEqual, low, high, &start.ty);
        let remaining = self.ir.slot(ty, self.hir.align_of(&start.ty), "remaining");
        self.ir.store(self.ir.select(has_any, self.ir.binary(Add, steps, one), zero), remaining);

        let current = self.open_loop(hints, body);
        let left = self.ir.load(ty, remaining);
        self.ir.store(self.ir.binary(Sub, left, one), remaining);
        self.continue_if(self.ir.compare(IntPredicate::NE, left, zero), current);
        self.loop_body(body, hints);
        self.move_to(span);
        self.advance(counted, stride);
        self.close_loop(hints, true);
    }

    fn counter_address(&mut self, counted: &For) -> Address<'ctx> {
        let place = Place { access: counted.hints.counter, ..self.hir.place(counted.variable) };
        Address {
            description: self.description_of(&place),
            ..self.variable_address(counted.variable)
        }
    }

    fn counter(&mut self, counted: &For) -> Value<'ctx> {
        let address = self.counter_address(counted);
        self.load(&self.hir[counted.variable].ty, address.into())
    }

    fn set_counter(&mut self, counted: &For, value: Value<'ctx>) {
        let address = self.counter_address(counted);
        self.store(value, &self.hir[counted.variable].ty, address.into());
    }

    fn continue_if(&mut self, test: Value<'ctx>, current: Loop<'ctx>) {
        let body = self.ir.block("body");
        self.ir.branch(test, body, current.end);
        self.ir.enter(body);
    }

    fn advance(&mut self, counted: &For, step: Value<'ctx>) {
        let ty = &self.hir[counted.variable].ty;
        let value = self.counter(counted);
        let next = match ty {
            Type::Pointer(element) => self.offset(value, element, step),
            // C computes in `int`, and narrowing the sum wraps.
            Type::Int { bits: ..32, .. } => self.ir.binary(InstructionOpcode::Add, value, step),
            _ => self.arithmetic(BinaryOp::Add, value, step, ty),
        };
        self.set_counter(counted, next);
    }

    fn open_loop(&mut self, hints: &LoopHints, body: &[Stmt]) -> Loop<'ctx> {
        let [start, step, end] = ["loop", "step", "done"].map(|name| self.ir.block(name));
        let is_parallel = hints.is_independent
            && self.options.optimize
            && !self.is_gpu()
            && !self.exposes_own_variable(body);
        let access_group = is_parallel.then(|| self.ir.access_group());
        self.describe_loop_event(hints, Event::LOOP);
        self.ir.jump(start);
        self.ir.enter_target(start);
        let depth = self.frame.scopes.depth();
        *self.frame.loops.push_mut(Loop { start, step, end, depth, access_group })
    }

    /// Iterations share the function's own storage, which the vectoriser does not replicate. Direct
    /// writes to it are left out of the access group, but those through a pointer cannot be told apart.
    fn exposes_own_variable(&self, body: &[Stmt]) -> bool {
        let is_own = |place: &hir::Place| {
            place.root().is_some_and(|root| match self.frame.scopes.storage(root) {
                Some(_) => self.frame.scopes.is_own(root),
                None => self.hir[root].global.is_none(),
            })
        };
        visit::any_expr(
            body,
            |expr| matches!(&expr.kind, ExprKind::Address(place) if is_own(place)),
        )
    }

    fn loop_body(&mut self, body: &[Stmt], hints: &LoopHints) {
        self.describe_loop_event(hints, Event::ITERATION);
        let depth = self.frame.scopes.depth();
        let Some(current) = self.frame.loops.last_mut() else { return };
        current.depth = depth;
        let step = current.step;
        self.block(body);
        self.ir.jump(step);
        self.ir.enter(step);
    }

    fn close_loop(&mut self, hints: &LoopHints, must_progress: bool) {
        let Some(current) = self.frame.loops.pop() else { return };
        if let Some(back_edge) = self.ir.jump(current.start) {
            let properties = self.loop_properties(hints, must_progress, current.access_group);
            if self.options.optimize && !properties.is_empty() {
                self.ir.annotate(back_edge, "llvm.loop", self.ir.loop_node(&properties));
            }
        }
        self.ir.enter(current.end);
        self.describe_loop_event(hints, Event::LOOP_END);
    }

    fn loop_properties(
        &self,
        hints: &LoopHints,
        must_progress: bool,
        access_group: Option<MetadataValue<'ctx>>,
    ) -> Vec<Metadata<'ctx>> {
        let mut properties = Vec::new();
        let mut add = |name: &str, operands: &[Metadata<'ctx>]| {
            properties.push(self.ir.named_node(&format!("llvm.loop.{name}"), operands).into());
        };
        if must_progress {
            add("mustprogress", &[]);
        }
        if let Some(group) = access_group {
            add("parallel_accesses", &[group.into()]);
        }
        if !self.is_gpu() {
            if hints.may_reorder {
                add("vectorize.enable", &[self.ir.bool(true).into()]);
            }
            if let Some(width) = hints.vector_width.filter(|&width| width > 0) {
                add("vectorize.width", &[self.ir.i32(1 << width.ilog2()).into()]);
            }
        }
        match hints.unroll {
            Some(Unroll::Never) => add("unroll.disable", &[]),
            Some(Unroll::Heuristic) => add("unroll.enable", &[]),
            Some(Unroll::By(count)) => add("unroll.count", &[self.ir.i32(count.max(1)).into()]),
            Some(Unroll::Full) => add("unroll.full", &[]),
            None => {}
        }
        properties
    }

    /// `Break` or `Continue`.
    pub fn leave_loop(&mut self, target: fn(&Loop<'ctx>) -> BasicBlock<'ctx>) {
        if let Some(innermost) = self.frame.loops.last() {
            self.leave(innermost.depth, target(innermost));
        }
    }

    /// Says that no other iteration of the independent loops around depends on this access.
    pub fn mark_independent(&self, access: InstructionValue<'ctx>) {
        let groups: Vec<_> = self.frame.loops.iter().filter_map(|each| each.access_group).collect();
        let node = match groups[..] {
            [] => return,
            [only] => only,
            _ => self.ir.node(&groups.into_iter().map(Metadata::from).collect::<Vec<_>>()),
        };
        self.ir.annotate(access, "llvm.access.group", node);
    }
}

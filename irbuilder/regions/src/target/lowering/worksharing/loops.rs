//! `distribute`, `for` and `simd`. Each opens a [`SharedLoop`], chooses its chunks, runs them, and
//! finishes its reductions at its own level.

use directives::{Constant, Flag, Leaf, ReductionKind, Role, Schedule, ScheduleKind, Setting};
use hir::uses::{loop_depth, loop_variables};
use hir::*;

use super::{Chunks, Share};
use crate::common::loops::{Nest, Range, Space, number};
use crate::common::rewrite;
use crate::target::lowering::privates::Privates;
use crate::target::lowering::{Dispatch, Doacross, Lowering, Order};

/// A loop construct whose bounds are evaluated and whose copies are made.
pub struct SharedLoop {
    /// The code so far. The copies last until its end.
    pub block: Block,
    pub space: Space,
    /// The iterations that are this construct's to share.
    pub range: Range,
    pub body: Block,
    pub hints: LoopHints,
    pub privates: Privates,
}

/// Merges a `simd` leaf that continues `construct` into it, and returns whether there was one.
pub fn absorb_simd(construct: &mut Construct, body: &mut Block) -> bool {
    if !rewrite::sole_construct(body).is_some_and(|(inner, _)| inner.is_continuation) {
        return false;
    }
    let Some(mut simd) = rewrite::dissolve(body, Leaf::Simd) else { return false };
    if let Some(condition) = simd.take_value(Setting::If) {
        // One lane is always allowed, so a condition that may be false chooses it.
        if condition.as_int().is_none_or(|value| value == 0) {
            simd.take_constant(Constant::Safelen);
            let one_lane = ClauseKind::Constant(Constant::Safelen, 1);
            simd.clauses.push(rewrite::implied(one_lane, simd.span));
        }
    }
    simd.clauses.retain(|clause| match &clause.kind {
        ClauseKind::Reduction(_) => {
            !rewrite::privatized(&clause.kind).is_some_and(|it| rewrite::privatizes(construct, it))
        }
        _ => true,
    });
    construct.clauses.extend(simd.clauses);
    true
}

/// Whether an iteration can reach a variable of the loop's own through a pointer. Lanes would
/// share that variable.
fn exposes_variables(construct: &Construct, body: &[Stmt]) -> bool {
    let addressed = rewrite::addressed(body);
    let is_copied = |kind: &ClauseKind| match kind {
        ClauseKind::Reduction(it) if it.item.place.as_variable().is_none() => true,
        ClauseKind::Reduction(it) if !it.item.sections.is_empty() => true,
        ClauseKind::Reduction(it) if it.item.place.ty.is_aggregate() => true,
        ClauseKind::Reduction(it) if it.kind == ReductionKind::Inscan => true,
        // A large copy is on the heap, where it is no variable of the function.
        ClauseKind::Listed(Role::Private | Role::FirstPrivate | Role::LastPrivate, item)
            if item.place.ty.is_aggregate() =>
        {
            true
        }
        ClauseKind::Allocate { .. } => true,
        other => rewrite::privatized(other).is_some_and(|it| addressed.contains(&it)),
    };
    construct.kinds().any(is_copied)
        || visit::any_stmt(body, |stmt| match stmt.kind {
            StmtKind::Let(variable) => addressed.contains(&variable),
            StmtKind::Construct(..) => true,
            _ => false,
        })
}

impl Lowering<'_> {
    /// `is_vector` says that the program promises, or cannot tell, that iterations run together.
    pub fn open_loop(
        &mut self,
        construct: &mut Construct,
        body: Block,
        is_vector: bool,
        rooms: &[Option<Expr>],
    ) -> Option<SharedLoop> {
        let variables = loop_variables(&body, loop_depth(construct));
        let depth = construct.take_constant(Constant::Collapse).unwrap_or(1) as usize;
        let Some(mut nest) =
            Nest::take(self.module, body, depth, construct.span, &mut self.diagnostics)
        else {
            construct.clauses.clear();
            return None;
        };
        let is_concurrent = construct.take_flag(Flag::Concurrent);
        let safe_lanes = construct.take_constant(Constant::Safelen);
        let width = construct.take_constant(Constant::Simdlen);
        let mut hints = nest.hints;
        if (is_vector || is_concurrent) && safe_lanes != Some(1) && !self.is_gpu() {
            hints.is_independent =
                safe_lanes.is_none() && !exposes_variables(construct, &nest.body);
            hints.vector_width = width.filter(|width| width.is_power_of_two());
        }
        let is_float =
            |it: &Reduction| matches!(it.item.place.ty, Type::Float(_) | Type::Complex(_));
        // The program leaves the order of a shared loop's reduction open, so lanes may share it too.
        let is_shared_on_cpu = matches!(construct.leaf, Leaf::For | Leaf::Distribute)
            && *self.target == crate::common::context::Target::Cpu;
        hints.may_reorder = (is_vector || is_concurrent || is_shared_on_cpu)
            && safe_lanes != Some(1)
            && !self.is_gpu()
            && construct
                .kinds()
                .any(|kind| matches!(kind, ClauseKind::Reduction(it) if is_float(it)));

        for variable in variables {
            if !rewrite::privatizes(construct, variable) {
                let keeps_value = construct.leaf == Leaf::Simd && !nest.declares(variable);
                let role = if keeps_value { Role::LastPrivate } else { Role::Private };
                rewrite::list(self.module, construct, role, variable);
            }
        }
        let mut block = std::mem::take(&mut nest.before);
        let space = Space::new(self.module, &mut block, &nest);
        let given = construct
            .take_value(Setting::FirstIteration)
            .zip(construct.take_value(Setting::EndIteration));
        let range = given.map_or_else(|| space.whole(), |(first, end)| Range::new(first, end));
        let privates = self.privatize_in(&mut block, construct, rooms);

        let mut body = Block::new();
        for linear in &privates.linear {
            let header = crate::common::loops::Header {
                variable: linear.variable,
                start: linear.start.clone(),
                relation: Relation::NotEqual,
                limit: linear.start.clone(),
                step: match &linear.start.ty {
                    Type::Pointer(_) => linear.step.clone(),
                    ty => linear.step.clone().convert(ty.clone()),
                },
            };
            let value = header.value_at(self.module.load(space.index));
            body.push(self.module.place(linear.variable).assign(value));
        }
        body.extend(nest.body);
        Some(SharedLoop { block, space, range, body, hints, privates })
    }

    /// Runs the loop's body over `chunks`, which count from the start of its range.
    pub fn run_loop(&mut self, shared: &mut SharedLoop, chunks: Chunks) {
        let mut chunks = chunks.shifted(&shared.range.first);
        let mut body = std::mem::take(&mut shared.body);
        if !chunks.after_iteration.is_empty() {
            body =
                [vec![rewrite::once(body)], std::mem::take(&mut chunks.after_iteration)].concat();
        }
        let mut work = vec![shared.space.run(self.module, &chunks.range, body, shared.hints)];
        work.extend(self.copy_out(shared, &chunks.range));
        let after = self.cancellable_chunks(&mut shared.block, &mut work);
        shared.block.extend(chunks.each(work));
        shared.block.extend(after);
    }

    fn copy_out(&mut self, shared: &mut SharedLoop, chunk: &Range) -> Option<Stmt> {
        let copies = std::mem::take(&mut shared.privates.copy_out);
        (!copies.is_empty()).then(|| {
            let last = [shared.space.final_values(self.module), copies].concat();
            Stmt::when(chunk.finishes(shared.range.end.clone()), last)
        })
    }

    /// The caller's share of a loop, by the routines that give its number and how many there are.
    pub fn share(&mut self, shared: &mut SharedLoop, routines: [rt::Function<0>; 2]) -> Share {
        let [me, parties] = routines.map(|routine| {
            let answer = self.ask(routine);
            self.module.keep(&mut shared.block, answer)
        });
        let count = shared.range.end.clone() - shared.range.first.clone();
        Share { me, parties, count: self.module.keep(&mut shared.block, count) }
    }

    /// Evaluates the chunk size at the end of `block`.
    fn take_schedule(
        &mut self,
        block: &mut Block,
        construct: &mut Construct,
    ) -> Option<Schedule<Hir>> {
        let mut schedule = (construct.take(|kind| match kind {
            ClauseKind::Schedule(schedule) => Some(schedule.clone()),
            _ => None,
        }))
        .pop()?;
        let size = |chunk: Expr| chunk.max(Expr::i64(1)).convert(Type::U64);
        schedule.chunk = schedule.chunk.map(|chunk| self.module.keep(block, size(chunk)));
        Some(schedule)
    }

    pub fn lower_simd(&mut self, construct: &mut Construct, body: Block) -> Block {
        let mut block = Block::new();
        let condition = construct.take_value(Setting::If);
        let is_vector = condition.as_ref().is_none_or(|it| it.as_int().is_some_and(|it| it != 0));
        block.extend(condition.map(Expr::eval));
        self.run_alone(block, construct, body, is_vector)
    }

    /// Runs all the iterations of a loop construct on the calling thread.
    pub fn run_alone(
        &mut self,
        mut block: Block,
        construct: &mut Construct,
        body: Block,
        is_vector: bool,
    ) -> Block {
        // In sequence, the last assignment is the one that stays.
        for item in construct.take_items(Role::ConditionalLastPrivate) {
            for role in [Role::FirstPrivate, Role::LastPrivate] {
                construct
                    .clauses
                    .push(rewrite::implied(ClauseKind::Listed(role, item.clone()), item.span));
            }
        }
        let Some(mut shared) = self.open_loop(construct, body, is_vector, &[]) else {
            return block;
        };
        let scans = self.scan_in_sequence(&mut shared, construct.span);
        let whole = Chunks::one(Block::new(), shared.space.whole());
        self.run_loop(&mut shared, whole);
        block.extend(shared.block);
        if !scans {
            block.extend(shared.privates.partials.iter().map(|partial| partial.merge(self.module)));
        }
        block
    }

    pub fn lower_for(&mut self, construct: &mut Construct, mut body: Block) -> Block {
        let (span, mut block) = (construct.span, Block::new());
        let is_simd = absorb_simd(construct, &mut body);
        let schedule = self.take_schedule(&mut block, construct);
        let crossed = construct.constant(Constant::Ordered);
        let crossed = crossed.and_then(|depth| Nest::peek(self.module, &body, depth as usize));
        let order = match (construct.take_flag(Flag::Ordered), &crossed) {
            (_, Some(_)) => Order::Doacross,
            (true, _) => Order::Blocks,
            _ => Order::Any,
        };
        let Some(mut shared) = self.open_loop(construct, body, is_simd && order == Order::Any, &[])
        else {
            return block;
        };
        if shared.privates.needs_barrier {
            shared.block.push(self.barrier(span));
        }
        let mut after = Block::new();
        if let Some(Nest { headers, .. }) = crossed {
            construct.take_constant(Constant::Ordered);
            let nest = Doacross { headers, setup: &mut shared.block, body: &mut shared.body };
            after = self.runtime.doacross(self, nest, span);
        }
        let share = self.share(&mut shared, [rt::omp_get_thread_num, rt::omp_get_num_threads]);
        let is_conditional = !shared.privates.conditional.is_empty();
        after.extend(self.track_assignments(&mut shared, span));
        if shared.privates.partials.iter().any(|partial| partial.kind == ReductionKind::Inscan) {
            self.scan_in_parallel(&mut shared, &share, span);
        } else {
            let mut schedule = schedule.unwrap_or(Schedule {
                kind: ScheduleKind::Auto,
                chunk: None,
                monotonic: None,
            });
            if is_conditional {
                schedule.monotonic = Some(true);
            }
            let chunks = match (order, schedule.kind) {
                // Neighbouring threads of a GPU should touch neighbouring data.
                (Order::Any, ScheduleKind::Auto) if self.is_gpu() => {
                    share.chunks(self.module, Some(&number(1)))
                }
                (Order::Any, ScheduleKind::Auto | ScheduleKind::Static) => {
                    share.chunks(self.module, schedule.chunk.as_ref())
                }
                _ => self.runtime.dispatch(
                    self,
                    Dispatch { schedule, count: share.count, order },
                    span,
                ),
            };
            self.run_loop(&mut shared, chunks);
            after.extend(self.runtime.reduce(self, &shared.privates.partials, span));
        }
        block.push(Stmt::block([shared.block, after].concat()));
        self.close(block, construct)
    }

    /// Ends a worksharing construct, with its barrier.
    pub fn close(&mut self, mut block: Block, construct: &mut Construct) -> Block {
        if !construct.take_flag(Flag::Nowait) {
            block.push(self.barrier(construct.span));
        }
        block
    }

    pub fn lower_distribute(&mut self, construct: &mut Construct, mut body: Block) -> Block {
        let (span, mut block) = (construct.span, Block::new());
        let is_simd = absorb_simd(construct, &mut body);
        let schedule = self.take_schedule(&mut block, construct);
        let (is_stated, size) = (schedule.is_some(), schedule.and_then(|schedule| schedule.chunk));
        if let Some(item) = construct.take_items(Role::ConditionalLastPrivate).first() {
            self.diagnostics.unsupported(item.span, "a conditional `lastprivate` across teams");
        }
        let dimension = construct
            .take_value(Setting::GangsBelow)
            .zip(construct.take_value(Setting::GangsAcross));
        // The threads of each team share the chunks further. This leaf needs only the loops' headers.
        let mut inner = None;
        if rewrite::sole_construct(&body).is_some()
            && let Some(nest) = Nest::peek(self.module, &body, loop_depth(construct))
        {
            let hollow =
                |body, header: crate::common::loops::Header| vec![header.around(body, nest.hints)];
            let headers = nest.headers.into_iter().rev().fold(Block::new(), hollow);
            inner = Some(std::mem::replace(&mut body, [nest.before, headers].concat()));
        }
        let Some(mut shared) = self.open_loop(construct, body, is_simd, &[]) else { return block };
        let mut share = self.share(&mut shared, [rt::omp_get_team_num, rt::omp_get_num_teams]);
        if let Some((below, across)) = dimension {
            share.parties = across.convert(Type::U64);
            share.me = share.me / below.convert(Type::U64) % share.parties.clone();
        }
        if let Some(mut inner) = inner {
            let mut chunks = share.chunks(self.module, size.as_ref());
            if let crate::common::loops::Stride::By(_) = chunks.range.stride {
                // A stride cannot be handed on, so single iterations are chunks like any other.
                let size = self.module.define(&mut shared.block, number(1));
                chunks = share.chunks(self.module, Some(&self.module.load(size)));
            }
            let mut work = Block::new();
            hand_on(self.module, &mut work, &mut inner, &chunks.range);
            work.push(Stmt::block(inner));
            work.extend(self.copy_out(&mut shared, &chunks.range));
            shared.block.extend(chunks.each(work));
        } else {
            let size = size.or_else(|| (self.is_gpu() && !is_stated).then(|| number(1)));
            let chunks = share.chunks(self.module, size.as_ref());
            self.run_loop(&mut shared, chunks);
        }
        block.extend(shared.block);
        if !shared.privates.partials.is_empty() {
            let merges = shared.privates.partials.iter().map(|it| it.merge(self.module)).collect();
            block.push(self.runtime.critical(self, ".reduction", merges, span));
        }
        block
    }
}

/// Tells the `For` leaf in `body` which iterations are its team's.
fn hand_on(module: &mut Module, block: &mut Block, mut body: &mut Block, range: &Range) {
    let bounds = [(Setting::FirstIteration, &range.first), (Setting::EndIteration, &range.end)];
    while let Some((construct, inner)) = rewrite::sole_construct_mut(body) {
        if construct.leaf == Leaf::For {
            for (setting, bound) in bounds {
                let kind = ClauseKind::Value(setting, module.keep(block, bound.clone()));
                construct.clauses.push(rewrite::implied(kind, construct.span));
            }
        }
        body = inner;
    }
}

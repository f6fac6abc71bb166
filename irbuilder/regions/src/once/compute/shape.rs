//! Chooses the cheapest legal shape for a kernel, and the numbers that launch it.
//!
//! A loop that teams and their threads share can be *fused*: one loop over all the threads of the
//! launch. That leaves no place for a variable of the team, so it is legal only if each variable
//! that a team would own is its threads' own too, or never changes.

use std::mem::discriminant;

use abi::image::{MOST_THREADS, Shape, USUAL_TEAM_THREADS, USUAL_THREADS};
use directives::{Constant, Flag, Leaf, ReductionKind, Role, ScheduleKind, Setting, Standard};
use hir::uses::{Usage, free_variables};
use hir::*;

use super::bounds::Bounds;
use super::forecast::{Forecast, TripCount};
use super::survey::Survey;
use crate::common::counts::take_count;
use crate::common::effects::{CallGraph, Effects};
use crate::common::items::LARGEST_ON_GPU_STACK;
use crate::common::pinned::is_pinned;
use crate::common::rewrite;

/// The operands of the launch are the host's to evaluate.
pub struct Design {
    pub shape: Shape,
    /// Why no cheaper shape was legal.
    reason: &'static str,
    pub teams: Expr,
    pub threads: Expr,
    /// A bound on `threads` that the kernel is compiled for, or 0 if the runtime's own will do.
    pub most_threads: Option<u32>,
    /// The threads of each team on a GPU, if the kernel is compiled for just so many.
    pub team_size: Option<u32>,
    pub trip_count: Option<TripCount>,
}

impl Design {
    /// Whether it is one loop over all the threads of a GPU's launch.
    pub fn is_fused(&self) -> bool {
        matches!(self.shape, Shape::Flat | Shape::GridStride | Shape::Elastic)
    }

    /// Whether it has another shape, and the other's launch would serve it.
    pub fn improves_on(&self, other: &Design) -> bool {
        self.shape != other.shape
            && (self.shape == Shape::Serial || same(&self.threads, &other.threads))
    }

    pub fn explanation(&self, module: &Module, construct: &Construct) -> Explanation {
        let decision = match self.shape {
            Shape::Flat => "flat",
            Shape::GridStride | Shape::Elastic => "grid-stride",
            Shape::Serial => "one thread for each team",
            Shape::Team => "team",
            Shape::ForkJoin => "fork-join",
        };
        if module.written_standard(construct) == Standard::OpenMp {
            return Explanation::new(construct, "kernel", decision, self.reason);
        }
        let [decision, reason] = [decision, self.reason]
            .map(|it| it.replace("team", "gang").replace("parallel region", "vector loop"));
        Explanation::new(construct, "kernel", decision, reason)
    }
}

/// A construct that is all of the one before it, and its body.
type Link<'a> = (&'a Construct, &'a Block);

struct Region<'a> {
    module: &'a Module,
    graph: &'a CallGraph,
    chain: Vec<Link<'a>>,
    survey: &'a Survey,
    /// What it may do outside its own parallel constructs.
    sequential: Effects,
    forecast: Forecast<'a>,
}

pub fn choose(
    module: &Module,
    graph: &CallGraph,
    body: &mut Block,
    survey: &Survey,
    bounds: &Bounds,
    by_value: &[VarId],
) -> Design {
    let chain = std::iter::successors(rewrite::sole_construct(body), |&(_, it)| {
        rewrite::sole_construct(it)
    });
    let forecast = Forecast { module, uses: &survey.uses, by_value };
    let sequential = graph.of_sequential_part(body);
    let region = Region { module, graph, chain: chain.collect(), survey, sequential, forecast };
    let wanted = region.wanted_threads(body);
    let count = region.find(Leaf::Distribute).and_then(|(it, body)| forecast.trip_count(it, body));
    let fused = region.fused_loop(bounds).and_then(|inner| match wanted {
        Some(_) => Ok(inner),
        None => Err("only the device can tell how many threads it asks for"),
    });
    let is_blind = fused.is_ok_and(|inner| !graph.of(inner).contains(Effects::OBSERVES));
    let has_number =
        region.find(Leaf::Parallel).is_some_and(|(it, _)| it.value(Setting::NumThreads).is_some());
    let reduces = |(it, _): Link| it.kinds().any(|kind| matches!(kind, ClauseKind::Reduction(_)));
    let (shape, reason) = match fused {
        Err(obstacle) => general_shape(survey, sequential, body, obstacle),
        Ok(_) if bounds.teams.is_some() => {
            let sizes = [wanted.as_ref().and_then(Option::as_ref), bounds.thread_limit.as_ref()];
            let is_free = is_blind
                && !can_count_threads(graph, body)
                && region.has_open_order(sizes.into_iter().flatten());
            let shape = if is_free { Shape::Elastic } else { Shape::GridStride };
            (shape, "it fixes the number of teams")
        }
        Ok(_) if has_number && !is_blind => (Shape::GridStride, "it fixes the number of threads"),
        Ok(_) if reduces(region.chain[0]) => (Shape::Elastic, "it has a reduction"),
        Ok(_) if count.as_ref().is_some_and(|it| it.is_exact) => {
            (Shape::Flat, "each thread can take one iteration")
        }
        Ok(_) => (Shape::Elastic, "only the device can count its iterations"),
    };
    // A limit allows fewer threads, and so does all that OpenACC says.
    let insists = visit::any_stmt(body, |stmt| {
        matches!(&stmt.kind, StmtKind::Construct(it, _)
            if it.standard == Standard::OpenMp && it.value(Setting::NumThreads).is_some())
    });
    let threads = match (shape, wanted.flatten(), bounds.thread_limit.clone()) {
        (Shape::Serial, ..) => Expr::i32(1),
        (_, Some(wanted), Some(limit)) => {
            wanted.clone().is_zero().select(limit.clone(), wanted.min(limit))
        }
        (_, wanted, limit) => wanted.or(limit).unwrap_or(Expr::i32(0)),
    };
    let team_size =
        team_size(shape, &threads, bounds.thread_limit.is_none() && can_count_threads(graph, body));
    if is_blind {
        // `cpu` may then keep to its cores, however many threads were meant for a GPU.
        rewrite::each_stmt_mut(body, |stmt| {
            if let StmtKind::Construct(construct, _) = &mut stmt.kind {
                construct.take_value(Setting::NumThreads);
            }
            true
        });
    }
    Design {
        shape,
        reason,
        teams: bounds.teams.clone().unwrap_or(Expr::i32((!bounds.has_teams).into())),
        most_threads: threads.as_int().map(|it| it as u32).or((!insists).then_some(0)),
        team_size,
        threads,
        trip_count: count,
    }
}

/// A fixed size makes barriers and reductions straight code. The environment may limit a kernel
/// that has no `thread_limit`, so its size `is_open` if it could tell.
fn team_size(shape: Shape, threads: &Expr, is_open: bool) -> Option<u32> {
    let usual = match shape {
        Shape::GridStride | Shape::Elastic => USUAL_THREADS,
        Shape::Team => USUAL_TEAM_THREADS,
        Shape::Flat | Shape::Serial | Shape::ForkJoin => return None,
    };
    match threads.as_int()? {
        _ if is_open => None,
        0 => Some(usual),
        stated => Some(stated.min(MOST_THREADS.into()) as u32),
    }
}

/// Whether a kernel may ask how many threads it has, or does anything once for each of them.
fn can_count_threads(graph: &CallGraph, body: &[Stmt]) -> bool {
    let is_for_each_thread = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Construct(it, inside) if it.standard == Standard::OpenMp => {
            let is_one_loop =
                rewrite::sole_construct(inside).is_some_and(|it| it.0.leaf == Leaf::For);
            let copies =
                it.kinds().any(|it| matches!(it, ClauseKind::Listed(Role::FirstPrivate, _)));
            it.leaf == Leaf::Parallel && !is_one_loop
                || matches!(it.leaf, Leaf::Parallel | Leaf::For) && copies
        }
        _ => false,
    };
    graph.of_callees(body).contains(Effects::OBSERVES) || visit::any_stmt(body, is_for_each_thread)
}

fn general_shape(
    survey: &Survey,
    sequential: Effects,
    body: &[Stmt],
    obstacle: &'static str,
) -> (Shape, &'static str) {
    use StmtKind::*;
    // A team kernel's threads can follow jumps together between statements, and not within one.
    let leaves = |stmt: &Stmt| {
        matches!(stmt.kind, Break | Continue | Goto(_))
            || rewrite::leaf_of(stmt) == Some(Leaf::Parallel)
    };
    let is_tangled = visit::any_stmt(body, |stmt| matches!(stmt.kind, GotoAddress(_)))
        || visit::any_expr(
            body,
            |it| matches!(&it.kind, ExprKind::Sequence(stmts, _) if visit::any_stmt(stmts, leaves)),
        );
    if sequential.contains(Effects::FORKS) {
        (Shape::ForkJoin, "it calls a function that may start a parallel region")
    } else if !survey.has_parallel {
        (Shape::Serial, "it has no parallel region")
    } else if sequential.contains(Effects::CONTROLS) {
        (Shape::ForkJoin, "it sets a control variable outside its parallel regions")
    } else if is_tangled {
        (Shape::ForkJoin, "it jumps within an expression")
    } else {
        (Shape::Team, obstacle)
    }
}

impl<'a> Region<'a> {
    fn find(&self, leaf: Leaf) -> Option<Link<'a>> {
        self.chain.iter().copied().find(|(construct, _)| construct.leaf == leaf)
    }

    /// Whether no iteration can count on following another in one thread, as it could with a stated
    /// schedule or in a team of one. `sizes` bound the team's threads.
    fn has_open_order<'e>(&self, mut sizes: impl Iterator<Item = &'e Expr>) -> bool {
        let mut kinds = self.chain.iter().flat_map(|(construct, _)| construct.kinds());
        self.find(Leaf::For).is_some_and(|(it, _)| it.has_flag(Flag::Concurrent))
            || sizes.all(|it| it.as_int().is_some_and(|it| it > 1))
                && !kinds.any(|it| matches!(it, ClauseKind::Schedule(_)))
    }

    /// The most threads that a parallel region asks for: `Some(None)` if one leaves it open, and
    /// `None` if only the device can tell.
    fn wanted_threads(&self, body: &[Stmt]) -> Option<Option<Expr>> {
        if self.sequential.contains(Effects::FORKS) {
            return None;
        }
        let mut counts = Vec::new();
        rewrite::each_stmt_mut(&mut body.to_vec(), |stmt| match &mut stmt.kind {
            StmtKind::Construct(parallel, _) if parallel.leaf == Leaf::Parallel => {
                counts.push(take_count(parallel, Setting::NumThreads));
                false
            }
            _ => true,
        });
        if !counts.iter().flatten().all(|count| self.forecast.is_exact(count)) {
            return None;
        }
        Some(match &counts[..] {
            [only] => only.clone(),
            _ if counts
                .iter()
                .all(|it| it.as_ref().and_then(Expr::as_int).is_some_and(|it| it > 0)) =>
            {
                counts.into_iter().flatten().reduce(Expr::max)
            }
            _ => None,
        })
    }

    /// The body of the innermost leaf if the region is a loop that can be fused, or else why not.
    fn fused_loop(&self, bounds: &Bounds) -> Result<&'a Block, &'static str> {
        use Leaf::*;
        const NOT_ONE_LOOP: &str = "it is more than one loop shared among teams and threads";
        let leaves: Vec<Leaf> = self.chain.iter().map(|(construct, _)| construct.leaf).collect();
        let mut length = match leaves[..] {
            [Teams, Distribute, Parallel, For, ..] if self.chain[2].0.is_continuation => 4,
            [Teams, Distribute, ..] => 2,
            _ => return Err(NOT_ONE_LOOP),
        };
        let has_threads = length == 4;
        length += usize::from(
            self.chain.get(length).is_some_and(|(it, _)| it.leaf == Simd && it.is_continuation),
        );
        let chain = &self.chain[..length];
        let inner = chain[length - 1].1;
        let effects = self.graph.of(inner);
        if !has_threads && !self.threads_can_be_teams(chain, effects, bounds) {
            Err(NOT_ONE_LOOP)
        } else if has_threads && !self.teams_own_nothing(chain, effects) {
            Err("the threads of a team share a variable of its own")
        } else if !clauses_merge(chain) {
            Err("a clause tells the teams' share of the loop from the threads'")
        } else {
            Ok(inner)
        }
    }

    /// Threads can stand in for teams if nothing can tell them apart.
    fn threads_can_be_teams(&self, chain: &[Link], effects: Effects, bounds: &Bounds) -> bool {
        let size = |it: VarId| {
            self.module
                .size_of(&self.module[it].ty)
                .filter(|_| !self.module[it].describes_own_data())
        };
        let kinds = chain.iter().flat_map(|(construct, _)| construct.kinds());
        let mut copied = kinds
            .filter(|it| !matches!(it, ClauseKind::Reduction(_)))
            .filter_map(rewrite::privatized);
        bounds.teams.is_none()
            && !effects.contains(Effects::OBSERVES)
            && copied.all(|it| size(it).is_some_and(|bytes| bytes <= LARGEST_ON_GPU_STACK))
    }

    fn teams_own_nothing(&self, chain: &[Link], effects: Effects) -> bool {
        let (outer, threads) = chain.split_at(2);
        let is_threads_own =
            |it| threads.iter().any(|(construct, _)| rewrite::privatizes(construct, it));
        let as_stmt = [Stmt::construct(chain[3].0.clone(), chain[3].1.clone())];
        // Without a way to synchronise, no thread may count on seeing another's write.
        let can_synchronize = effects.intersects(Effects::OBSERVES | Effects::ATOMIC);
        free_variables(self.module, &as_stmt).into_iter().all(|(variable, usage)| {
            let is_teams_own =
                outer.iter().any(|(construct, _)| rewrite::privatizes(construct, variable))
                    || self.forecast.by_value.contains(&variable)
                    || !self.survey.uses.contains_key(&variable);
            let is_scalar = !self.module[variable].ty.is_aggregate();
            let is_copy = (self.module[variable].describes_own_data()
                || is_pinned(self.module, &self.module[variable].ty))
                && outer.iter().any(|(construct, _)| rewrite::privatizes(construct, variable));
            let is_unshared = (usage == Usage::READ && !is_copy)
                || (is_scalar && !usage.contains(Usage::ADDRESSED) && !can_synchronize);
            !is_teams_own || is_unshared || is_threads_own(variable)
        })
    }
}

/// Whether the leaves' clauses mean the same on one loop.
fn clauses_merge(chain: &[Link]) -> bool {
    let teams = chain[0].0;
    let has_threads = chain.len() >= 4;
    let merges = |construct: &Construct, kind: &ClauseKind| match kind {
        ClauseKind::Schedule(schedule) => {
            construct.leaf == Leaf::For
                && matches!(schedule.kind, ScheduleKind::Static | ScheduleKind::Auto)
                && schedule.chunk.as_ref().is_none_or(|chunk| chunk.as_int() == Some(1))
        }
        ClauseKind::Reduction(reduction) => {
            let repeats = |(other, _): &Link| repeats(construct, reduction, other);
            reduction.kind == ReductionKind::Plain
                && repeats(&chain[0])
                && (!has_threads || chain[2..4].iter().any(repeats))
        }
        ClauseKind::Listed(Role::LastPrivate, _) => {
            !rewrite::privatized(kind).is_some_and(|it| rewrite::privatizes(teams, it))
        }
        // A section's copy is behind a pointer, where its uses cannot be told.
        ClauseKind::Listed(Role::Private | Role::FirstPrivate, item) => {
            item.sections.is_empty() || construct.leaf == Leaf::For
        }
        ClauseKind::Value(Setting::If | Setting::NumThreads, _)
        | ClauseKind::Listed(Role::Shared | Role::IterationNumber | Role::Hint, _)
        | ClauseKind::Flag(Flag::Nowait | Flag::Concurrent)
        | ClauseKind::Constant(Constant::Collapse | Constant::Safelen | Constant::Simdlen, _)
        | ClauseKind::Allocate { .. }
        | ClauseKind::ProcBind(_) => true,
        // Any other clause keeps its own construct, to be lowered as written.
        _ => false,
    };
    chain.iter().all(|(construct, _)| construct.kinds().all(|kind| merges(construct, kind)))
}

/// Whether `other` has the same reduction as `construct`.
fn repeats(construct: &Construct, reduction: &Reduction, other: &Construct) -> bool {
    let variable = |it: &Reduction| rewrite::base_variable(&it.item.place);
    other.kinds().any(|kind| {
        let ClauseKind::Reduction(it) = kind else { return false };
        // One directive's leaves have copies of one item, whatever its bounds hold.
        let is_copy = other.directive == construct.directive && variable(it) == variable(reduction);
        (is_copy || same_item(&it.item, &reduction.item))
            && discriminant(&it.operator) == discriminant(&reduction.operator)
    })
}

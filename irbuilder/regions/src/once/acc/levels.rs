//! Gives gangs and threads to the parallel loops of a region.
//!
//! The gangs go to the outermost loop that can have them, and the threads to the innermost, where
//! they touch neighbouring data. So a team has either workers or vector lanes at any one time, as
//! the standard permits. Loops with nothing between them are collapsed, and share both.

use directives::{Constant, Flag, Leaf, Level, ReductionKind, Role, Setting};
use hir::*;

use super::scalars::Treatment;
use super::{Acc, first_loop, is_acc, stated_levels, tile};
use crate::common::loops::{Header, Nest};
use crate::common::rewrite;
use crate::once::promises;

/// A loop known to be shorter than this leaves the threads to the one around it.
const FEWEST_FOR_THREADS: i128 = 16;

/// What is still free at some place in a region.
#[derive(Clone, Default)]
pub struct Room {
    /// The highest dimension of gangs that is free, or 0.
    pub gangs: u32,
    pub has_threads: bool,
    /// The number of gangs in each dimension, if there are several.
    pub dimensions: Vec<Expr>,
    /// Those of the constructs around.
    pub reductions: Vec<Reduction>,
    /// All gangs share the scalars, as in `kernels`.
    pub shares_scalars: bool,
    pub is_in_routine: bool,
}

impl Room {
    pub fn in_routine(has_gangs: bool, has_threads: bool) -> Room {
        Room {
            gangs: if has_gangs { 3 } else { 0 },
            has_threads,
            is_in_routine: true,
            ..Room::default()
        }
    }
}

pub fn is_parallel(construct: &Construct) -> bool {
    construct.has_flag(Flag::Concurrent) && !stated_levels(construct).contains(&Level::Sequential)
}

pub fn reductions(construct: &Construct) -> impl Iterator<Item = &Reduction> {
    construct.kinds().filter_map(|kind| match kind {
        ClauseKind::Reduction(reduction) => Some(reduction),
        _ => None,
    })
}

/// Whether `block` calls a routine with one of these attributes.
pub fn calls(module: &Module, block: &[Stmt], levels: Attributes) -> bool {
    visit::any_expr(block, |expr| {
        matches!(&expr.kind, ExprKind::Call(call)
            if call.direct_callee().is_some_and(|it| module[it].attributes.intersects(levels)))
    })
}

fn any_loop(block: &[Stmt], test: impl Fn(&Construct, &[Stmt]) -> bool) -> bool {
    visit::any_stmt(
        block,
        |stmt| matches!(&stmt.kind, StmtKind::Construct(it, body) if it.leaf == Leaf::Loop && is_parallel(it) && test(it, body)),
    )
}

/// Whether a statement chooses between a loop in parallel and the same loop in order. It then has
/// the loop's own position.
pub fn has_two_versions(stmt: &Stmt) -> bool {
    let StmtKind::If(_, parallel, _) = &stmt.kind else { return false };
    rewrite::sole_construct(parallel)
        .and_then(|(_, body)| first_loop(body))
        .is_some_and(|it| it.span == stmt.span)
}

fn add(construct: &mut Construct, kind: ClauseKind) {
    construct.clauses.push(rewrite::implied(kind, construct.span));
}

/// The body of the innermost of `depth` loops that have nothing between them.
fn tight_body(block: &mut Block, depth: usize) -> Option<&mut Block> {
    if depth == 0 {
        return Some(block);
    }
    let mut busy = block.iter_mut().filter(|stmt| !rewrite::is_idle(stmt));
    match (busy.next().map(|it| &mut it.kind), busy.next()) {
        (Some(StmtKind::Block(inner)), None) => tight_body(inner, depth),
        (Some(StmtKind::For(counted)), None) => tight_body(&mut counted.body, depth - 1),
        _ => None,
    }
}

impl Acc<'_, '_> {
    pub(super) fn assign(&mut self, block: &mut Block, room: &Room) {
        let has_gangs = |block: &Block| rewrite::contains(block, |leaf| leaf == Leaf::Distribute);
        rewrite::each_stmt_mut(block, |stmt| {
            // Of a loop's two versions, the one in order runs on the first gang alone.
            if has_two_versions(stmt)
                && let StmtKind::If(_, parallel, ordered) = &mut stmt.kind
            {
                self.assign(parallel, room);
                self.assign(ordered, &Room { gangs: 0, ..room.clone() });
                if has_gangs(parallel) {
                    let is_first = self.cx.module.call_runtime(rt::omp_get_team_num, []).is_zero();
                    *ordered = vec![Stmt::when(is_first, std::mem::take(ordered))];
                }
                return false;
            }
            if !is_acc(stmt, &[Leaf::Loop]) {
                return true;
            }
            if let Some((construct, body)) = rewrite::take_construct(stmt) {
                stmt.kind = StmtKind::Block(self.assign_loop(construct, body, room));
            }
            false
        });
    }

    fn is_short(&self, body: &[Stmt]) -> bool {
        let count = first_loop(body).and_then(|looping| match &looping.kind {
            StmtKind::For(counted) => Header::of(counted).count(self.cx.module).as_int(),
            _ => None,
        });
        count.is_some_and(|count| count < FEWEST_FOR_THREADS)
    }

    /// Collapses the loop construct that is all of this one's body into it, if that changes nothing.
    fn absorb(&mut self, outer: &mut Construct, body: &mut Block) -> Option<()> {
        let depth = uses::loop_depth(outer);
        let is_plain = |construct: &Construct, allows_copies: bool| {
            construct.kinds().all(|kind| match kind {
                ClauseKind::Sizes(_)
                | ClauseKind::Schedule(_)
                | ClauseKind::Constant(Constant::Dimension, _) => false,
                ClauseKind::Listed(Role::Private, item) => {
                    allows_copies || item.sections.is_empty() && !item.place.ty.is_aggregate()
                }
                _ => true,
            })
        };
        let mut merged = body.clone();
        let inside = tight_body(&mut merged, depth)?;
        let inner = rewrite::dissolve(inside, Leaf::Loop)
            .filter(|it| is_parallel(it) && is_plain(it, true))?;
        let is_outers =
            |it: &Reduction| reductions(outer).any(|outer| same_item(&outer.item, &it.item));
        let (outer_levels, inner_levels) = (stated_levels(outer), stated_levels(&inner));
        let depth = depth + uses::loop_depth(&inner);
        let is_legal = is_plain(outer, false)
            && reductions(&inner).all(is_outers)
            && !outer_levels.contains(&Level::Lanes)
            && !Nest::peek(self.cx.module, &merged, depth)?.is_ragged(self.cx.module);
        is_legal.then(|| {
            *body = merged;
            outer.take_constant(Constant::Collapse);
            add(outer, ClauseKind::Constant(Constant::Collapse, depth as u32));
            // A level that either loop left open is open still.
            if outer_levels.is_empty() && !inner_levels.is_empty() {
                add(outer, ClauseKind::Level(Level::Teams));
            } else if !outer_levels.is_empty() && inner_levels.is_empty() {
                add(outer, ClauseKind::Level(Level::Lanes));
            }
            outer.clauses.extend(inner.clauses.into_iter().filter(|clause| {
                !matches!(
                    clause.kind,
                    ClauseKind::Reduction(_) | ClauseKind::Constant(Constant::Collapse, _)
                )
            }));
        })
    }

    /// The clauses that the loop needs for its variables, and does not have.
    fn implied_clauses(&self, construct: &Construct, body: &[Stmt], room: &Room) -> Construct {
        let module = &*self.cx.module;
        let mut implied = rewrite::like(construct, Leaf::Loop, Vec::new());
        let own = uses::loop_variables(body, uses::loop_depth(construct));
        for (variable, treatment) in
            first_loop(body).map_or(Vec::new(), |it| self.around.treatments(module, it))
        {
            let is_spanned =
                room.reductions.iter().any(|it| it.item.place.as_variable() == Some(variable));
            match treatment {
                _ if is_spanned
                    || own.contains(&variable)
                    || rewrite::privatizes(construct, variable) => {}
                Treatment::Private => rewrite::list(module, &mut implied, Role::Private, variable),
                Treatment::Last => rewrite::list(module, &mut implied, Role::LastPrivate, variable),
                Treatment::Reduction(operator) => {
                    let item = rewrite::whole(module, variable, construct.span);
                    add(
                        &mut implied,
                        ClauseKind::Reduction(Reduction::new(item, operator, ReductionKind::Plain)),
                    );
                }
                Treatment::Stored | Treatment::Carried => {}
            }
        }
        implied
    }

    fn assign_loop(&mut self, mut construct: Construct, mut body: Block, room: &Room) -> Block {
        let Some(span) = first_loop(&body).map(|looping| looping.span) else { return body };
        let is_parallel = is_parallel(&construct);
        let mut implied = rewrite::like(&construct, Leaf::Loop, Vec::new());
        let (mut found, mut unstated) = (Vec::new(), Vec::new());
        if is_parallel {
            // A reduction spans every level inside it, whether or not each repeats the clause.
            let used = uses::free_variables(self.cx.module, &body);
            for reduction in &room.reductions {
                let variable = rewrite::base_variable(&reduction.item.place);
                if variable.is_some_and(|it| {
                    used.contains_key(&it) && !rewrite::privatizes(&construct, it)
                }) {
                    add(&mut construct, ClauseKind::Reduction(reduction.clone()));
                }
            }
            implied = self.implied_clauses(&construct, &body, room);
            found.extend(reductions(&implied).map(|it| format!("`{}`", it.item.text)));
            if promises::is_promised(&body) {
                unstated.extend(reductions(&implied).filter_map(|it| it.item.place.as_variable()));
            }
            if room.shares_scalars {
                construct.clauses.append(&mut implied.clauses);
            }
            while room.has_threads && self.absorb(&mut construct, &mut body).is_some() {}
        }

        let stated = stated_levels(&construct);
        let module = &*self.cx.module;
        let dimension = construct.take_constant(Constant::Dimension).unwrap_or(1);
        let inner_has_gangs = calls(module, &body, Attributes::GANG_ROUTINE)
            || any_loop(&body, |it, _| stated_levels(it).contains(&Level::Teams));
        let inner_has_threads =
            calls(module, &body, Attributes::GANG_ROUTINE | Attributes::THREAD_ROUTINE)
                || any_loop(&body, |it, body| {
                    stated_levels(it).iter().any(|&it| it != Level::Teams) || !self.is_short(body)
                });
        let takes_gangs = is_parallel
            && room.gangs >= dimension
            && (dimension == 1
                || room.dimensions.len() >= dimension as usize
                || room.is_in_routine)
            && (stated.contains(&Level::Teams) || (stated.is_empty() && !inner_has_gangs));
        let takes_threads = is_parallel
            && room.has_threads
            && (stated.contains(&Level::Lanes) || (stated != [Level::Teams] && !inner_has_threads));
        if takes_gangs && dimension > 1 && room.is_in_routine {
            self.cx
                .diagnostics
                .unsupported(construct.span, "a second dimension of gangs in a routine");
        }

        // The standard promises no reduction that a clause does not state.
        let mut among = Access::empty();
        among.set(Access::AMONG_THREADS, takes_threads);
        among.set(Access::AMONG_TEAMS, takes_gangs && room.shares_scalars);
        unstated.into_iter().for_each(|it| promises::mark_shared(&mut body, it, among));

        let mut inside = room.clone();
        inside.reductions.retain(|it| {
            !rewrite::base_variable(&it.item.place)
                .is_some_and(|it| rewrite::privatizes(&construct, it))
        });
        inside.reductions.extend(reductions(&construct).chain(reductions(&implied)).cloned());
        inside.has_threads &= !takes_threads;
        if takes_gangs || takes_threads || room.shares_scalars {
            inside.gangs = if takes_gangs && !takes_threads { dimension - 1 } else { 0 };
        }
        self.assign(&mut body, &inside);

        // The region has taken the sizes, as one launch has one shape.
        construct.clauses.retain(|clause| match clause.kind {
            ClauseKind::Value(
                Setting::NumTeams | Setting::NumWorkers | Setting::VectorLength,
                _,
            ) => false,
            ClauseKind::Schedule(_) => takes_gangs,
            ClauseKind::Level(_) | ClauseKind::Flag(Flag::Concurrent) => false,
            _ => true,
        });
        let (decision, leaves): (&str, &[Leaf]) = match (takes_gangs, takes_threads) {
            (true, true) => ("gang vector", &[Leaf::Distribute, Leaf::Parallel, Leaf::For]),
            (true, false) => ("gang", &[Leaf::Distribute]),
            (false, true) => ("vector", &[Leaf::Parallel, Leaf::For]),
            (false, false) => return self.in_order(construct, body),
        };
        let mut reason = match uses::loop_depth(&construct) {
            1 => "its iterations are independent".to_owned(),
            depth => format!("the iterations of {depth} nested loops are independent"),
        };
        if !found.is_empty() && (takes_threads || room.shares_scalars) {
            reason += &format!(", given a reduction of {} that no clause states", found.join(", "));
        }
        self.explain(span, decision, reason);
        let body = tile::collapse_tiles(self.cx, &mut construct, body);
        spell(construct, implied, body, leaves, gang_place(room, dimension))
    }

    /// In order, a reduction is the loop's own arithmetic.
    fn in_order(&mut self, mut construct: Construct, body: Block) -> Block {
        let variables = uses::loop_variables(&body, uses::loop_depth(&construct));
        let mut block: Block = variables.into_iter().map(Stmt::declare).collect();
        construct.take_constant(Constant::Collapse);
        construct.clauses.retain(|clause| {
            !matches!(
                clause.kind,
                ClauseKind::Reduction(_) | ClauseKind::Listed(Role::LastPrivate | Role::Hint, _)
            )
        });
        let body = tile::in_order(&mut construct, body);
        if construct.clauses.is_empty() {
            block.extend(body);
        } else {
            add(&mut construct, ClauseKind::Constant(Constant::Safelen, 1));
            block.push(Stmt::construct(
                Construct { leaf: Leaf::Simd, is_continuation: false, ..construct },
                body,
            ));
        }
        block
    }
}

/// The clauses that tell a loop which gangs are its dimension's.
fn gang_place(room: &Room, dimension: u32) -> Vec<ClauseKind> {
    let Some(across) = room.dimensions.get(dimension as usize - 1) else { return Vec::new() };
    let below = room.dimensions[..dimension as usize - 1]
        .iter()
        .cloned()
        .fold(Expr::i64(1), |all, one| all * one);
    vec![
        ClauseKind::Value(Setting::GangsBelow, below),
        ClauseKind::Value(Setting::GangsAcross, across.clone()),
    ]
}

/// The nest of `leaves`. The clauses of `for_threads` stand on the last alone, if it is a `For`.
fn spell(
    construct: Construct,
    for_threads: Construct,
    mut body: Block,
    leaves: &[Leaf],
    place: Vec<ClauseKind>,
) -> Block {
    for (position, &leaf) in leaves.iter().enumerate().rev() {
        let mut one = Construct { leaf, is_continuation: position > 0, ..construct.clone() };
        one.clauses.retain(|clause| match clause.kind {
            ClauseKind::Schedule(_) => leaf == Leaf::Distribute,
            ClauseKind::Listed(Role::Private, _) => position + 1 == leaves.len(),
            _ => leaf != Leaf::Parallel,
        });
        if leaf == Leaf::For {
            one.clauses.extend(for_threads.clauses.iter().cloned());
            [Flag::Concurrent, Flag::Nowait]
                .into_iter()
                .for_each(|flag| add(&mut one, ClauseKind::Flag(flag)));
        } else if leaf == Leaf::Distribute {
            place.iter().for_each(|kind| add(&mut one, kind.clone()));
        }
        body = vec![Stmt::construct(one, body)];
    }
    body
}

//! `parallel` and `serial`: the number and size of the gangs, and what each has of its own.

use directives::{Direction, Flag, Leaf, MapModifiers, Role, Setting};
use hir::uses::{Usage, free_variables, free_variables_of};
use hir::*;

use super::auto::Search;
use super::levels::{Room, calls, reductions};
use super::{Acc, sums};
use crate::common::rewrite;

/// The lanes of each worker, where only the workers are counted.
const USUAL_VECTOR_LENGTH: i64 = 32;

/// Whether a data or data-sharing clause of the construct names the variable.
pub fn lists(construct: &Construct, variable: VarId) -> bool {
    construct.kinds().any(|kind| match kind {
        ClauseKind::Map(Map { item, .. }) | ClauseKind::Listed(_, item) => {
            rewrite::base_variable(&item.place) == Some(variable)
        }
        _ => false,
    })
}

/// Gives the construct an implied `copy` clause.
pub fn copy(construct: &mut Construct, item: Item) {
    imply_map(construct, item, Direction::ToFrom);
}

pub fn imply_map(construct: &mut Construct, item: Item, direction: Direction) {
    let modifiers = MapModifiers { implicit: true, hold: true, ..MapModifiers::default() };
    let map = Map { item, direction, modifiers, mapper: None, iterators: Vec::new() };
    construct.clauses.push(rewrite::implied(ClauseKind::Map(map), construct.span));
}

fn take_all(construct: &mut Construct, wanted: Setting) -> Vec<Expr> {
    construct.take(|kind| match kind {
        ClauseKind::Value(setting, value) if *setting == wanted => Some(value.clone()),
        _ => None,
    })
}

impl Acc<'_, '_> {
    pub(super) fn parallel(&mut self, mut compute: Construct, mut body: Block) -> Block {
        let Some(mut teams) = rewrite::dissolve(&mut body, Leaf::Teams) else { return body };
        self.settle(&mut body, Search::default());
        let room = Room { gangs: 3, has_threads: true, ..Room::default() };
        let reduced = self.imply_reductions(&mut compute, &mut teams, &mut body);
        let (mut block, region) = self.gangs(&mut compute, teams, body, room);
        let mut region = vec![region];
        sums::count_once(self.cx.module, &mut region, &reduced);
        block.push(Stmt::construct(compute, region));
        block
    }

    /// Returns what the host evaluates first, and the teams construct. The loops are settled.
    pub(super) fn gangs(
        &mut self,
        compute: &mut Construct,
        mut teams: Construct,
        mut body: Block,
        mut room: Room,
    ) -> (Block, Stmt) {
        let mut block = Block::new();
        let outside = free_variables(self.cx.module, &body);
        let is_serial = teams.take_flag(Flag::Serial);
        let [counts, workers, lanes] =
            [Setting::NumTeams, Setting::NumWorkers, Setting::VectorLength].map(|setting| {
                let mut values = take_all(&mut teams, setting);
                // In `kernels`, the first loop that gives a size which the host can evaluate decides.
                visit::each_stmt(&body, |stmt| {
                    if let (StmtKind::Construct(looping, _), true) = (&stmt.kind, values.is_empty())
                    {
                        let is_known = |it: &&Expr| {
                            free_variables_of(self.cx.module, it)
                                .keys()
                                .all(|it| outside.get(it) == Some(&Usage::READ))
                        };
                        values.extend(looping.value(setting).filter(is_known).cloned());
                    }
                });
                Vec::from_iter(
                    values
                        .into_iter()
                        .map(|value| self.cx.module.keep(&mut block, value.max(Expr::i64(1)))),
                )
            });
        if is_serial {
            (room.gangs, room.has_threads) = (0, false);
        }
        room.dimensions = if counts.len() > 1 { counts.clone() } else { Vec::new() };
        room.reductions = reductions(&teams).cloned().collect();
        self.assign(&mut body, &room);

        let calls_gangs = calls(self.cx.module, &body, Attributes::GANG_ROUTINE);
        if calls_gangs && counts.len() > 1 {
            self.cx
                .diagnostics
                .unsupported(teams.span, "a gang routine under several dimensions of gangs");
        }
        let has_gang_loop =
            !is_serial && (calls_gangs || rewrite::contains(&body, |it| it == Leaf::Distribute));
        let count = match counts.into_iter().reduce(|all, one| all * one) {
            // Only `parallel` runs its body once in each gang.
            Some(count) if has_gang_loop || !room.shares_scalars => Some(count),
            _ => (!has_gang_loop).then(|| Expr::i64(1)),
        };
        let size = match (workers.into_iter().next(), lanes.into_iter().next()) {
            _ if is_serial => Some(Expr::i64(1)),
            (Some(workers), lanes) => {
                Some(workers * lanes.unwrap_or(Expr::i64(USUAL_VECTOR_LENGTH)))
            }
            (None, lanes) => lanes,
        };
        for (setting, value) in [(Setting::NumTeams, count), (Setting::ThreadLimit, size)] {
            teams.clauses.extend(
                value.map(|it| rewrite::implied(ClauseKind::Value(setting, it), compute.span)),
            );
        }
        self.share_reductions(compute, &teams, &mut body);
        self.copy_for_each_gang(compute, &mut teams, &body);
        (block, Stmt::construct(teams, body))
    }

    /// The result of a loop's reduction goes back to the host, unless the gang owns the variable.
    fn share_reductions(&mut self, compute: &mut Construct, teams: &Construct, body: &mut Block) {
        let outside = free_variables(self.cx.module, body);
        rewrite::each_stmt_mut(body, |stmt| {
            let StmtKind::Construct(looping, _) = &mut stmt.kind else { return true };
            if looping.leaf != Leaf::Distribute {
                return true;
            }
            looping.clauses.retain(|clause| {
                let ClauseKind::Reduction(Reduction { item, .. }) = &clause.kind else {
                    return true;
                };
                let Some(variable) = rewrite::base_variable(&item.place) else { return true };
                if rewrite::privatizes(teams, variable) {
                    return false;
                }
                if outside.contains_key(&variable) && !lists(compute, variable) {
                    copy(compute, item.clone());
                }
                true
            });
            true
        });
    }

    /// The launch makes one copy of a `firstprivate` item. Gangs that may change it copy that.
    fn copy_for_each_gang(&mut self, compute: &Construct, teams: &mut Construct, body: &[Stmt]) {
        let uses = free_variables(self.cx.module, body);
        for clause in &compute.clauses {
            if let ClauseKind::Listed(Role::FirstPrivate, item) = &clause.kind
                && let Some(usage) =
                    rewrite::base_variable(&item.place).and_then(|it| uses.get(&it))
                && (!item.sections.is_empty()
                    || item
                        .place
                        .as_variable()
                        .is_some_and(|it| self.cx.module[it].describes_own_data())
                    || (item.place.ty.is_aggregate() && *usage != Usage::READ))
            {
                teams.clauses.push(clause.clone());
            }
        }
    }
}

//! Cuts a loop's statements into parts that can each run as a loop of its own, one after another.
//!
//! A statement must come after each that it depends on, so statements that depend on each other in
//! a circle stay together, as do those that share a scalar. One that only names a value, such as
//! `k = j * n + i`, is repeated in every part.

use hir::{Stmt, StmtKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::footprints::Footprint;
use crate::model::{Access, Model};
use crate::subscripts::{Order, Tester};
use crate::variables::{self, Treatment};

/// A longer loop is left whole, as the work grows with the square.
const MOST_STATEMENTS: usize = 128;

/// Some of the statements of a nest, which is otherwise loops, blocks and declarations.
pub struct Part<'a> {
    left_out: Vec<&'a Stmt>,
}

impl Part<'_> {
    pub fn leaves_out(&self, stmt: &Stmt) -> bool {
        self.left_out.iter().any(|&it| std::ptr::eq(it, stmt))
    }
}

/// Sets of statements, one bit for each.
#[derive(Clone)]
struct Graph {
    /// Those that must come after each.
    later: Vec<u128>,
    /// Those that depend on each in another iteration.
    carried: Vec<u128>,
}

/// The parts of the outermost loop, in order, if there are several and one is independent.
pub fn split<'a>(model: &Model<'a>) -> Option<Vec<Part<'a>>> {
    let count = model.statements.len();
    let is_obstructed = model.loops.iter().any(|it| it.obstacle.is_some());
    if !(2..=MOST_STATEMENTS).contains(&count)
        || model.has_jumps
        || is_obstructed
        || !model.given.is_true()
    {
        return None;
    }
    let repeated = repeatable(model);
    let graph = Graph::of(model, repeated)?;
    let mut parts: Vec<(u128, bool)> = Vec::new();
    let mut left = (u128::MAX >> (128 - count)) & !repeated;
    while left != 0 {
        // The circles that depend on nothing else that is left.
        let circle = |it: usize| {
            members(graph.later[it])
                .filter(|&other| graph.later[other] >> it & 1 == 1)
                .fold(1 << it, |all, it| all | 1 << it)
        };
        let is_ready = |&set: &u128| members(left & !set).all(|it| graph.later[it] & set == 0);
        let ready = Vec::from_iter(members(left).map(circle).filter(is_ready));
        let joins = |&set: &u128| {
            parts.last().is_some_and(|&(last, is_free)| {
                is_free == graph.is_free(set) && is_free == graph.is_free(last | set)
            })
        };
        let next = match (ready.iter().copied().find(joins), parts.last_mut()) {
            (Some(set), Some(last)) => {
                last.0 |= set;
                set
            }
            _ => {
                parts.push((ready[0], graph.is_free(ready[0])));
                ready[0]
            }
        };
        left &= !next;
    }
    let part = |&(set, _): &(u128, bool)| Part {
        left_out: members(!(set | repeated))
            .take_while(|&it| it < count)
            .map(|it| model.statements[it])
            .collect(),
    };
    (parts.len() > 1 && parts.iter().any(|it| it.1)).then(|| parts.iter().map(part).collect())
}

fn members(set: u128) -> impl Iterator<Item = usize> {
    (0..128).filter(move |it| set >> it & 1 == 1)
}

/// The statements that give an iteration's own scalar its one value, from what no other changes.
fn repeatable(model: &Model) -> u128 {
    let writes =
        Vec::from_iter(model.accesses.iter().filter(|it| it.is_write && it.statement.is_some()));
    let private = FxHashSet::from_iter(variables::written(model, 0).into_iter().filter_map(|it| {
        (it.is_scalar() && matches!(it.as_scalar(), Ok((Treatment::Private, _))))
            .then_some(it.object)
    }));
    let mut found = 0;
    for (position, stmt) in model.statements.iter().enumerate() {
        let is_other =
            |it: &&&Access| it.statement.is_some_and(|it| it != position && found >> it & 1 == 0);
        let is_own = |access: &Access| {
            let is_private = access
                .scalar
                .is_some_and(|it| access.location.home.is_some() || private.contains(&it));
            (is_private || !access.is_write)
                && !writes.iter().filter(is_other).any(|it| may_meet(model, access, it))
        };
        let mut accesses = model.accesses.iter().filter(|it| it.statement == Some(position));
        if matches!(stmt.kind, StmtKind::Assign(..)) && accesses.all(is_own) {
            found |= 1 << position;
        }
    }
    found
}

fn may_meet(model: &Model, one: &Access, other: &Access) -> bool {
    let (a, b) = (&one.location, &other.location);
    model.may_overlap(one, other)
        && (a.origin == b.origin || a.base == b.base || !model.are_apart(one, other).is_true())
}

impl Graph {
    fn of(model: &Model, repeated: u128) -> Option<Graph> {
        let none = vec![0; model.statements.len()];
        let mut graph = Graph { later: none.clone(), carried: none };
        let tester = Tester::new(model, 0);
        let is_counter = |it: &Access| it.statement.is_none() && it.is_write;
        let is_inner_counter =
            |it: &Access| it.scalar.is_some() && it.scalar != model.loops[0].counter.map(|it| it.0);
        if model
            .accesses
            .iter()
            .any(|it| is_counter(it) && is_inner_counter(it) && it.location.home.is_none())
        {
            return None;
        }
        let is_free = FxHashMap::from_iter(variables::written(model, 0).into_iter().map(|it| {
            let is_free = it.is_provided_for()
                || if it.is_scalar() {
                    it.as_scalar().is_ok()
                } else {
                    it.is_rewritten() && it.as_aggregate().is_some()
                };
            (it.object, is_free)
        }));
        let is_left =
            |it: &&Access| !is_counter(it) && it.statement.is_none_or(|it| repeated >> it & 1 == 0);
        let all =
            Vec::from_iter(model.accesses.iter().filter(is_left).map(|it| Footprint::new(it, 0)));
        for write in all.iter().filter(|it| it.access.is_write) {
            for other in all.iter().filter(|it| may_meet(model, &write.access, &it.access)) {
                let (a, b) = (&write.access, &other.access);
                let (first, second) = (a.statement?, b.statement?);
                let object = a.location.object.filter(|_| a.location.object == b.location.object);
                let is_own = a.location.home.is_some()
                    || object.is_some_and(|it| is_free.get(&it) == Some(&true));
                if is_own || object.is_some() && a.scalar.is_some() {
                    graph.link(first, second, !is_own);
                    graph.link(second, first, !is_own);
                    continue;
                }
                let meets =
                    |a, b, order| tester.never_meet(a, b, order).is_none_or(|it| !it.is_true());
                for (from, to, a, b) in
                    [(first, second, write, other), (second, first, other, write)]
                {
                    if graph.carried[from] >> to & 1 == 0 && meets(a, b, Order::Earlier) {
                        graph.link(from, to, true);
                    }
                }
                if first != second && meets(write, other, Order::Same) {
                    graph.link(first.min(second), first.max(second), false);
                    // An inner loop around both may run them in either order.
                    let mut around = model
                        .outwards(a.looping)
                        .filter(|&it| it != 0 && model.is_within(Some(b.looping), it));
                    let carries = |it| {
                        Tester::new(model, it)
                            .never_meet(write, other, Order::Different)
                            .is_none_or(|it| !it.is_true())
                    };
                    if around.any(carries) {
                        graph.link(first.max(second), first.min(second), false);
                    }
                }
            }
        }
        for middle in 0..graph.later.len() {
            let beyond = graph.later[middle];
            graph
                .later
                .iter_mut()
                .filter(|it| **it >> middle & 1 == 1)
                .for_each(|it| *it |= beyond);
        }
        Some(graph)
    }

    fn link(&mut self, from: usize, to: usize, is_carried: bool) {
        self.later[from] |= 1 << to;
        self.carried[from] |= u128::from(is_carried) << to;
    }

    fn is_free(&self, set: u128) -> bool {
        members(set).all(|it| self.carried[it] & set == 0)
    }
}

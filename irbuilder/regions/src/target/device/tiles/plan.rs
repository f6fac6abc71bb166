//! Decides whether a loop is to run in tiles, and cuts its body at the inner loops that the lanes
//! then go through together.

use std::slice::from_ref;

use dependence::calls::Callee;
use dependence::storage::Names;
use dependence::{Nest, Root};
use directives::Role;
use hir::uses::{Usage, free_variables, free_variables_of};
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::counting;
use crate::common::loops::Header;
use crate::common::rewrite;
use crate::target::lowering::worksharing::shared::SharedLoop;

/// The optimiser unrolls an inner loop that is no longer, and vectorises the outer one itself.
const MOST_UNROLLED: i128 = 16;
/// Tiles must move at most this share of the memory that the loops' own order does.
const MOST_TRAFFIC: f64 = 0.6;
/// The body is compiled twice, which is not worth it for more expressions than this.
const MOST_EXPRESSIONS: usize = 4000;

pub enum Step {
    /// Each lane runs this in turn.
    Apart(Block),
    /// A loop that has the same bounds in all lanes.
    Together(Box<Header>, LoopHints, Vec<Step>),
}

pub struct Plan {
    /// Those of the loop, which is the innermost of its nest. Its bounds are settled.
    pub(super) header: Header,
    pub(super) hints: LoopHints,
    pub(super) whole: Block,
    pub(super) steps: Vec<Step>,
    /// The variables of the loops that the lanes go through together.
    pub(super) counters: Vec<VarId>,
    /// Declares and sets the scalars that follow from the loop's variable. To repeat that in each step
    /// shows the optimiser which subscripts are consecutive.
    pub(super) derivations: Block,
    /// The other variables that each lane has for itself.
    pub(super) scalars: Vec<VarId>,
}

/// Whether it only computes and stores, so that lanes may take turns at it.
fn is_plain(module: &Module, body: &[Stmt]) -> bool {
    use StmtKind::*;
    let mut expressions = 0;
    visit::each_expr(body, |_| expressions += 1);
    let is_odd = |expr: &Expr| match &expr.kind {
        ExprKind::Call(call) => !matches!(Callee::of(module, call), Callee::Computes),
        ExprKind::Intrinsic(it, operands) => {
            !matches!(Callee::of_intrinsic(*it, operands, &expr.ty), Callee::Computes)
        }
        ExprKind::Load(place) => place.access.contains(Access::VOLATILE),
        ExprKind::Atomic(_) => true,
        _ => false,
    };
    expressions <= MOST_EXPRESSIONS
        && !visit::any_expr(body, is_odd)
        && !visit::any_stmt(body, |stmt| match &stmt.kind {
            Let(variable) => module[*variable].ty.is_aggregate(),
            Assign(place, _) => place.access.contains(Access::VOLATILE),
            kind => !matches!(kind, Eval(_) | Block(_) | If(..) | For(_)),
        })
}

/// The variables that a construct lists as `private`. Gives none if it has a clause that carries some
/// value through its iterations.
pub fn privates_of(construct: &Construct) -> Option<Vec<VarId>> {
    let mut privates = Vec::new();
    for kind in construct.kinds() {
        match kind {
            ClauseKind::Listed(Role::Private, item) => privates.extend(item.place.as_variable()),
            ClauseKind::Listed(Role::FirstPrivate | Role::Shared | Role::Hint, _)
            | ClauseKind::Flag(_)
            | ClauseKind::Constant(..) => {}
            _ => return None,
        }
    }
    Some(privates)
}

/// What is known of the kernel around a loop.
pub struct Surroundings {
    names: Names,
    /// The variables that stand for memory, which a store may change.
    bound: FxHashSet<VarId>,
}

impl Surroundings {
    pub fn of(module: &Module, kernel: FunctionId, body: &[Stmt]) -> Surroundings {
        let names = Names::of(module, &module[kernel].parameters, body);
        Surroundings { names, bound: rewrite::bound(body) }
    }
}

impl Plan {
    /// `privates` are those of the loop's construct.
    pub fn of(
        module: &Module,
        Surroundings { names, bound }: &Surroundings,
        SharedLoop { space, body, hints, .. }: &SharedLoop,
        privates: &[VarId],
    ) -> Option<Plan> {
        let is_ragged = space.counts.is_empty();
        let header = space.headers.last().filter(|_| hints.is_independent && !is_ragged)?;
        let mut counted = header.clone().with_body(body.clone(), *hints);
        counting::recognise(&mut counted.body);
        let (counted, body) = (&counted, &counted.body);
        let has_loop = visit::any_stmt(body, |it| matches!(it.kind, StmtKind::For(_)));
        if !has_loop || !is_plain(module, body) {
            return None;
        }
        let nest = Nest::of(module, names, Root { construct: None, counted, around: &[] }, false);
        let mut cutter = Cutter::new(module, &nest, counted, privates, bound)?;
        let steps = cutter.cut(body, true);
        let Cutter { own, writes, counters, derivations, derived, traffic, .. } = cutter;
        // Otherwise the lanes would differ in the variable of a loop that they share.
        let are_shared = counters.iter().all(|(counter, loops)| writes[counter] == *loops);
        let mut counters = Vec::from_iter(counters.into_keys());
        counters.sort();
        let scalars = own.into_iter().filter(|it| !counters.contains(it) && !derived.contains(it));
        let scalars = scalars.collect();
        (are_shared && traffic.of_tiles < MOST_TRAFFIC * traffic.as_written).then(|| Plan {
            header: Header::of(counted),
            hints: counted.hints,
            whole: body.clone(),
            steps,
            counters,
            derivations,
            scalars,
        })
    }
}

/// In the inner loops that lanes go through together.
#[derive(Default)]
struct Traffic {
    as_written: f64,
    of_tiles: f64,
}

struct Cutter<'a> {
    module: &'a Module,
    nest: &'a Nest<'a>,
    /// The variables that each iteration has for itself, and how many statements write each.
    own: Vec<VarId>,
    writes: FxHashMap<VarId, usize>,
    bound: &'a FxHashSet<VarId>,
    /// Each with the number of its loops that lanes go through together.
    counters: FxHashMap<VarId, usize>,
    derived: Vec<VarId>,
    derivations: Block,
    traffic: Traffic,
}

impl<'a> Cutter<'a> {
    /// Gives none if one iteration can see a variable that another has set.
    fn new(
        module: &'a Module,
        nest: &'a Nest<'a>,
        For { variable, body, .. }: &For,
        privates: &[VarId],
        bound: &'a FxHashSet<VarId>,
    ) -> Option<Self> {
        let outside = free_variables(module, body);
        let is_changed = |it: &VarId| outside[it] != Usage::READ && !module[*it].ty.is_aggregate();
        let mut own = Vec::from_iter(outside.keys().copied().filter(is_changed));
        if own.iter().any(|it| !privates.contains(it) || it == variable) {
            return None;
        }
        let (mut writes, mut hides_a_name) = (FxHashMap::default(), false);
        visit::each_stmt(body, |stmt| match &stmt.kind {
            StmtKind::Let(it) => {
                hides_a_name |= own.contains(it) || outside.contains_key(it);
                own.push(*it);
            }
            StmtKind::For(it) => *writes.entry(it.variable).or_default() += 1,
            StmtKind::Assign(place, _) => {
                place.root().into_iter().for_each(|it| *writes.entry(it).or_default() += 1);
            }
            _ => {}
        });
        let addressed = rewrite::addressed(body);
        let (counters, derived, derivations, traffic) = Default::default();
        (!hides_a_name && !own.iter().any(|it| addressed.contains(it))).then_some(Cutter {
            module,
            nest,
            own,
            writes,
            bound,
            counters,
            derived,
            derivations,
            traffic,
        })
    }

    /// `is_outermost` says that the block runs once in each iteration.
    fn cut(&mut self, block: &[Stmt], is_outermost: bool) -> Vec<Step> {
        let mut steps = Vec::new();
        self.cut_into(&mut steps, block, is_outermost);
        steps
    }

    fn cut_into(&mut self, steps: &mut Vec<Step>, block: &[Stmt], is_outermost: bool) {
        for stmt in block {
            match &stmt.kind {
                StmtKind::Let(_) => {}
                StmtKind::Block(inner) => self.cut_into(steps, inner, is_outermost),
                StmtKind::Assign(place, value)
                    if is_outermost
                        && let Some(it) =
                            place.as_variable().filter(|it| self.own.contains(it))
                        && self.writes[&it] == 1
                        && self.is_derivable(value) =>
                {
                    self.derived.push(it);
                    self.derivations.extend([Stmt::declare(it), stmt.clone()]);
                }
                StmtKind::For(counted) if let Some(id) = self.shared_loop(counted) => {
                    *self.counters.entry(counted.variable).or_default() += 1;
                    let inner = self.cut(&counted.body, false);
                    if !inner.iter().any(|it| matches!(it, Step::Together(..))) {
                        self.traffic.as_written += self.nest.sectors(id, Some(id));
                        self.traffic.of_tiles += self.nest.sectors(id, Some(0));
                    }
                    steps.push(Step::Together(Header::of(counted).into(), counted.hints, inner));
                }
                _ => match steps.last_mut() {
                    Some(Step::Apart(code)) => code.push(stmt.clone()),
                    _ => steps.push(Step::Apart(vec![stmt.clone()])),
                },
            }
        }
    }

    /// Whether a value is the same wherever an iteration computes it.
    fn is_derivable(&self, value: &Expr) -> bool {
        let is_steady = |it: VarId| {
            self.derived.contains(&it)
                || !self.own.contains(&it)
                    && !self.bound.contains(&it)
                    && self.module[it].global.is_none()
        };
        !visit::any_expr(from_ref(&value.clone().eval()), |expr| match &expr.kind {
            ExprKind::Load(place) => !place.as_variable().is_some_and(is_steady),
            kind => matches!(kind, ExprKind::Sequence(..) | ExprKind::Call(_)),
        })
    }

    fn shared_loop(&self, counted: &For) -> Option<dependence::LoopId> {
        let id = self.nest.find(counted)?;
        let is_known = |it: &VarId| {
            !self.own.contains(it) || self.derived.contains(it) || self.counters.contains_key(it)
        };
        let has_known_bounds = Header::of(counted)
            .bounds()
            .iter()
            .all(|bound| free_variables_of(self.module, bound).keys().all(is_known));
        (has_known_bounds
            && self.nest.has_steady_bounds(id, 0)
            && self.nest.is_certain()
            && self.nest.count(id).is_none_or(|count| count > MOST_UNROLLED))
        .then_some(id)
    }
}

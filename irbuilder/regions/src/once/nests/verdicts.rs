//! What is found of each `loop` construct of a nest, and the clauses that say so.

use dependence::{Dependence, Independence, Nest, Treatment};
use directives::{Flag, Level, ReductionKind, Role};
use hir::visit::{Visitor, VisitorMut};
use hir::*;

use super::lanes::Candidate;
use super::tight;
use crate::common::loops::Header;
use crate::common::loops::marked::*;
use crate::common::rewrite;

/// What is found of one loop construct.
pub enum Verdict {
    /// Parallel on the program's word, with what its variables need.
    Vouched(Vec<(VarId, Treatment)>),
    Proven(Independence),
    /// Independent, but each thread does better to run all of it.
    Spared,
    Dependent(Dependence),
    /// In order, for this reason if there is one to give.
    Sequential(Option<&'static str>),
}

impl Verdict {
    pub fn proof(&self) -> Option<&Independence> {
        match self {
            Verdict::Proven(independence) => Some(independence),
            _ => None,
        }
    }

    fn accumulators(&self) -> usize {
        self.proof().map_or(0, |it| it.accumulators.len())
    }
}

/// Whether a loop sets and reads a scalar of which its iterations can have no copies.
fn shares_scalar(
    module: &Module,
    construct: &Construct,
    body: &[Stmt],
    copies: &[(VarId, Treatment)],
) -> bool {
    uses::free_variables(module, body).into_iter().any(|(variable, usage)| {
        usage == uses::Usage::READ | uses::Usage::WRITTEN
            && !module[variable].ty.is_aggregate()
            && !rewrite::privatizes(construct, variable)
            && copies.iter().all(|it| it.0 != variable)
    })
}

pub fn verdict(module: &Module, nest: &Nest, construct: &Construct, body: &[Stmt]) -> Verdict {
    match first_loop(body).and_then(|it| nest.find(it.0)) {
        Some(_) if is_parallel(construct) && construct.standard == directives::Standard::OpenMp => {
            Verdict::Vouched(Vec::new())
        }
        Some(looping) if is_parallel(construct) => match nest.implied(looping) {
            copies
                if construct.has_flag(Flag::AnyOrder)
                    && shares_scalar(module, construct, body, &copies) =>
            {
                nest.judge(looping).map_or_else(Verdict::Dependent, Verdict::Proven)
            }
            copies => Verdict::Vouched(copies),
        },
        Some(looping) if is_open(construct) => {
            nest.judge(looping).map_or_else(Verdict::Dependent, Verdict::Proven)
        }
        None if is_parallel(construct) => Verdict::Vouched(Vec::new()),
        _ => Verdict::Sequential(None),
    }
}

/// The verdict on each construct of a nest, outer ones first, and the parallel ones as a tree.
pub fn survey(
    module: &Module,
    nest: &Nest,
    stmt: &Stmt,
    first: Verdict,
) -> (Vec<Verdict>, Option<Candidate>) {
    let (verdicts, candidates) = Default::default();
    let mut survey = Survey { module, nest, first: Some(first), verdicts, candidates, outer: None };
    survey.stmt(stmt);
    (survey.verdicts, survey.candidates.into_iter().next())
}

struct Survey<'s, 'a> {
    module: &'s Module,
    nest: &'s Nest<'a>,
    /// The verdict on the outermost, which is known.
    first: Option<Verdict>,
    verdicts: Vec<Verdict>,
    /// Those found so far inside the nearest candidate around.
    candidates: Vec<Candidate>,
    /// The loop that could be collapsed with that candidate, with the candidate's outermost loop and
    /// its number of accumulators.
    outer: Option<(dependence::LoopId, dependence::LoopId, usize)>,
}

impl Visitor for Survey<'_, '_> {
    fn stmt(&mut self, stmt: &Stmt) {
        let Some((construct, body)) = as_loop(stmt) else { return self.walk_stmt(stmt) };
        let (nest, position) = (self.nest, self.verdicts.len());
        let verdict =
            self.first.take().unwrap_or_else(|| verdict(self.module, nest, construct, body));
        let loops = associated(construct, body);
        let ends = [loops.first(), loops.last()].map(|it| nest.find(it?));
        let (is_vouched, accumulators) =
            (matches!(verdict, Verdict::Vouched(_)), verdict.accumulators());
        let reduces = verdict.proof().is_some_and(Independence::reduces);
        let is_candidate = is_vouched || verdict.proof().is_some();
        self.verdicts.push(verdict);
        let ([Some(first), Some(last)], true) = (ends, is_candidate) else {
            return self.walk_stmt(stmt);
        };

        let levels = stated_levels(construct);
        let joins = self.outer.filter(|&(next, outermost, known)| {
            next == first && accumulators <= known && nest.has_steady_bounds(first, outermost)
        });
        let next = loops
            .last()
            .and_then(|it| tight::only_loop(&it.body))
            .filter(|_| !levels.contains(&Level::Lanes));
        let outer = next
            .and_then(|it| nest.find(it.1))
            .map(|it| (it, joins.map_or(first, |it| it.1), accumulators));
        let (siblings, outer) =
            (std::mem::take(&mut self.candidates), std::mem::replace(&mut self.outer, outer));
        self.walk_stmt(stmt);
        self.outer = outer;
        let inner = std::mem::replace(&mut self.candidates, siblings);
        self.candidates.push(Candidate {
            position,
            loops: [first, last],
            is_pinned: is_vouched || !levels.is_empty(),
            may_take_threads: levels != [Level::Teams]
                || construct.standard == directives::Standard::OpenMp,
            may_move: levels.is_empty(),
            is_tight: joins.is_some(),
            reduces,
            inner,
        });
    }
}

/// Writes the verdicts into one version of a nest. `proven` tells which constructs follow their proofs.
pub fn apply_all(
    module: &Module,
    nest: &mut Stmt,
    verdicts: &[Verdict],
    proven: &dyn Fn(usize) -> bool,
) {
    Applier { module, verdicts, proven, position: 0 }.stmt(nest);
}

struct Applier<'a> {
    module: &'a Module,
    verdicts: &'a [Verdict],
    proven: &'a dyn Fn(usize) -> bool,
    position: usize,
}

impl VisitorMut for Applier<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        let position = as_loop(stmt).map(|_| self.position);
        self.position += usize::from(position.is_some());
        self.walk_stmt(stmt);
        match position.map(|it| (&self.verdicts[it], (self.proven)(it))) {
            Some((Verdict::Proven(_), false)) => {
                apply(self.module, stmt, &Verdict::Sequential(None))
            }
            Some((verdict, _)) => apply(self.module, stmt, verdict),
            None => {}
        }
    }
}

pub fn apply(module: &Module, stmt: &mut Stmt, verdict: &Verdict) {
    let Some((construct, body)) = as_loop_mut(stmt) else { return };
    construct.take_items(Role::Scratch);
    construct.take_flag(Flag::Apart);
    if construct.take_flag(Flag::AnyOrder) && !matches!(verdict, Verdict::Vouched(_)) {
        construct.take_flag(Flag::Concurrent);
    }
    match verdict {
        Verdict::Vouched(variables) => provide(module, construct, body, variables),
        Verdict::Proven(Independence { variables, accumulators, .. }) => {
            [Flag::Concurrent, Flag::Proven]
                .into_iter()
                .for_each(|it| add(construct, ClauseKind::Flag(it)));
            provide(module, construct, body, variables);
            for (place, operator) in accumulators {
                let text = rewrite::base_variable(place)
                    .map_or(String::new(), |it| module[it].name.clone());
                let item = Item {
                    place: place.clone(),
                    sections: Vec::new(),
                    text,
                    span: construct.span,
                    id: None,
                };
                add(
                    construct,
                    ClauseKind::Reduction(Reduction::new(
                        item,
                        operator.clone(),
                        ReductionKind::Implied,
                    )),
                );
            }

            // The variable ends as it would in order.
            if let Some(header) =
                first_loop(body).filter(|_| !owns_counter(body)).map(|it| Header::of(it.0))
            {
                body.insert(0, Stmt::declare(header.variable));
                let last =
                    module.place(header.variable).assign(header.value_at(header.count(module)));
                let looping = std::mem::replace(stmt, last);
                rewrite::precede(stmt, vec![looping]);
            }
        }
        _ if construct.has_flag(Flag::Unmarked) && !construct.has_flag(Flag::SerialVersion) => {
            stmt.kind = StmtKind::Block(std::mem::take(body));
        }
        _ if !is_sequential(construct) => add(construct, ClauseKind::Level(Level::Sequential)),
        _ => {}
    }
}

fn provide(
    module: &Module,
    construct: &mut Construct,
    body: &[Stmt],
    variables: &[(VarId, Treatment)],
) {
    // A counter that a call may change is among them, though the construct's body declares it.
    let outside = uses::free_variables(module, body);
    for (variable, treatment) in variables.iter().filter(|it| outside.contains_key(&it.0)) {
        match treatment {
            Treatment::Private => rewrite::list(module, construct, Role::Private, *variable),
            Treatment::Last => rewrite::list(module, construct, Role::LastPrivate, *variable),
            Treatment::Reduction(operator) => {
                let item = rewrite::whole(module, *variable, construct.span);
                add(
                    construct,
                    ClauseKind::Reduction(Reduction::new(
                        item,
                        operator.clone(),
                        ReductionKind::Implied,
                    )),
                );
            }
        }
    }
}

//! Makes each `loop` construct parallel or sequential, and gives a parallel one the clauses that its
//! variables need. A nest that is independent only for some pointers or sizes gets two versions.
//!
//! ```text
//! #loop unmarked scratch(t) {      =>  if a and b lie apart {
//!   for i {                              #loop concurrent proven private(t) reduction(+: s) { for i ... }
//!     t = b[i]; a[i] = t; s += t       } else {
//!   }                                    #loop sequential serial_version { for i ... }
//! }                                    }
//! ```
//!
//! A loop that has no directive and stays in order loses its construct. If a whole nest of `kernels`
//! does, one thread will run it, so there is a warning.

use dependence::{Dependence, Independence, Nest, Treatment};
use directives::{Flag, Leaf, Level, ReductionKind, Role};
use hir::visit::{Visitor, VisitorMut};
use hir::*;
use source::Span;

use super::lanes::{self, Candidate};
use super::places::{self, Kind, Region};
use super::{tight, versions};
use crate::common::context::Context;
use crate::common::loops::jumps::jumps_out;
use crate::common::loops::marked::*;
use crate::common::loops::{Header, report};
use crate::common::{host, rewrite};

/// An inner loop with fewer iterations does not pay for a team's start and end.
const SHORTEST_ROW: i128 = 32;

pub fn run(cx: &mut Context) {
    places::each_region(cx, |cx, region, block| {
        let question =
            cx.module.call_runtime(rt::__ferry_acc_is_apart, [(); 3].map(|()| Expr::null()));
        let ExprKind::Call(question) = question.kind else { return };
        let is_apart = question
            .direct_callee()
            .filter(|_| matches!(region.kind, Kind::Kernels | Kind::Parallel));
        let whole = (region.kind != Kind::Kernels).then(|| block.clone());
        let mut settler = Settler {
            cx,
            region,
            is_apart,
            whole,
            around: Vec::new(),
            depth: 0,
            serial: Vec::new(),
        };
        settler.block(block);
        for Serial { span, reason, cause, advice } in std::mem::take(&mut settler.serial) {
            let warning =
                cx.diagnostics.warning(span, format!("this loop runs on one thread, as {reason}"));
            warning.name("serial-loop").help(advice);
            if cause != Span::NONE && cause != span {
                warning.note(cause, "this statement shows it");
            }
        }
        if matches!(region.kind, Kind::Parallel | Kind::Teams)
            && versions::hoist(cx.module, &mut block[0]).is_none()
        {
            host::answer_questions(cx.module, &mut block[0], |_| None);
        }
    });
}

/// A nest of `kernels` with no parallel loop.
struct Serial {
    span: Span,
    reason: String,
    cause: Span,
    advice: &'static str,
}

/// What is found of one loop construct.
enum Verdict {
    /// Parallel on the program's word, with what its variables need.
    Vouched(Vec<(VarId, Treatment)>),
    Proven(Independence),
    /// Independent, but each thread does better to run all of it.
    Spared,
    Dependent(Dependence),
    /// In order, for this reason if there is one to give.
    Sequential(Option<&'static str>),
}

/// How a nest whose outermost loop is parallel is to run.
struct Plan {
    /// For each of its constructs, outer ones first.
    verdicts: Vec<Verdict>,
    /// What the proofs need.
    test: Expr,
    /// The constructs that are worth the threads only if their loops are long, and the test for that.
    rows: Option<(Vec<usize>, Expr)>,
}

/// Walks the code outside the parallel loops.
struct Settler<'a, 'c, 'n> {
    cx: &'a mut Context<'c>,
    region: &'a Region<'n>,
    /// The runtime's function that a test may call, if the host may make the test.
    is_apart: Option<FunctionId>,
    /// The region as it was, unless it is `kernels`.
    whole: Option<Block>,
    /// The counted loops around the point, without their bodies, and how many loops there are in all.
    around: Vec<For>,
    depth: usize,
    serial: Vec<Serial>,
}

impl VisitorMut for Settler<'_, '_, '_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        match &mut stmt.kind {
            StmtKind::Construct(construct, _) if construct.leaf == Leaf::Loop => self.nest(stmt),
            StmtKind::For(counted) => {
                let (mut body, earlier) = (std::mem::take(&mut counted.body), self.serial.len());
                self.around.push(For::clone(counted));
                self.repeated(|it| it.block(&mut body));
                self.around.pop();
                counted.body = body;
                if jumps_out(std::slice::from_ref(stmt)) && stmt.span != Span::NONE {
                    let (reason, advice) = (
                        "a jump leaves it".to_owned(),
                        "let all its iterations run, or mark the nest `seq`",
                    );
                    self.note_serial(
                        stmt,
                        earlier,
                        Some(Serial { span: stmt.span, reason, cause: Span::NONE, advice }),
                    );
                }
            }
            StmtKind::While(_) => {
                let (span, earlier) = (stmt.span, self.serial.len());
                self.repeated(|it| it.walk_stmt(stmt));
                let advice = "give it a variable that steps from one bound to another";
                let reason = "it is not a counted loop".to_owned();
                let is_named = span != Span::NONE && self.depth == 0;
                self.note_serial(
                    stmt,
                    earlier,
                    is_named.then_some(Serial { span, reason, cause: Span::NONE, advice }),
                );
            }
            _ => self.walk_stmt(stmt),
        }
    }
}

impl Settler<'_, '_, '_> {
    fn repeated(&mut self, walk: impl FnOnce(&mut Self)) {
        self.depth += 1;
        walk(self);
        self.depth -= 1;
    }

    /// One warning serves a nest with no parallel loop. `earlier` is how many there were before it.
    fn note_serial(&mut self, nest: &Stmt, earlier: usize, serial: Option<Serial>) {
        if self.region.kind == Kind::Kernels
            && serial.is_some()
            && !any_parallel(std::slice::from_ref(nest), |_, _| true)
        {
            self.serial.truncate(earlier);
            self.serial.extend(serial);
        }
    }

    fn nest(&mut self, stmt: &mut Stmt) {
        let (earlier, mut serial) = (self.serial.len(), None);
        if as_loop(stmt).is_some_and(|it| !is_sequential(it.0)) {
            match self.judge(stmt, self.is_apart) {
                Ok(plan) => return self.parallel(stmt, plan),
                Err(verdict) => {
                    self.explain(stmt, &verdict);
                    let counter =
                        as_loop(stmt).and_then(|it| first_loop(it.1)).map(|it| it.0.variable);
                    let is_made = counter.is_some_and(|it| self.cx.module[it].name.is_empty());
                    if let Verdict::Dependent(dependence) = verdict
                        && !dependence.is_internal()
                    {
                        let (reason, advice) = (
                            dependence.describe(self.cx.module),
                            if is_made {
                                "write the array statement as loops, or give its result another array"
                            } else {
                                dependence.advice(self.cx.module)
                            },
                        );
                        serial = Some(Serial {
                            span: span_of(stmt),
                            reason,
                            cause: dependence.span,
                            advice,
                        });
                    }
                }
            }
        }
        let is_silent = serial.is_none() && as_loop(stmt).is_some_and(|it| is_sequential(it.0));
        self.walk_stmt(stmt);
        apply(self.cx.module, stmt, &Verdict::Sequential(None));
        if is_silent && !any_parallel(std::slice::from_ref(stmt), |_, _| true) {
            self.serial.truncate(earlier);
        }
        self.note_serial(stmt, earlier, serial);
    }

    /// The verdict on the outermost loop alone, if that stays in order.
    fn judge(&self, stmt: &Stmt, is_apart: Option<FunctionId>) -> Result<Plan, Verdict> {
        let (module, kind) = (&*self.cx.module, self.region.kind);
        let mut nest = places::analyse(module, self.region.names, stmt, &self.around)
            .ok_or(Verdict::Sequential(None))?;
        is_apart.into_iter().for_each(|it| nest.ask_runtime(it));
        let (construct, body) = as_loop(stmt).ok_or(Verdict::Sequential(None))?;
        let first = verdict(module, &nest, construct, body);
        let is_unmarked = construct.has_flag(Flag::Unmarked);
        let is_tiny = nest.count(0).is_some_and(|it| it < FEWEST_FOR_THREADS)
            && !rewrite::contains(body, |it| it == Leaf::Loop);
        match &first {
            Verdict::Dependent(_) if is_tiny && self.depth == 0 && is_unmarked => {
                return Err(Verdict::Sequential(Some(
                    "it is short, and its iterations depend on each other",
                )));
            }
            Verdict::Dependent(_) | Verdict::Sequential(_) => return Err(first),
            Verdict::Proven(_) if is_unmarked && kind != Kind::Kernels => {
                return Err(Verdict::Sequential(None));
            }
            Verdict::Proven(_) if is_unmarked && is_tiny && self.depth > 0 => {
                return Err(Verdict::Sequential(Some("it is too short for a launch of its own")));
            }
            Verdict::Proven(it)
                if kind != Kind::Kernels
                    && !it.accumulators.is_empty()
                    && !self.is_confined(construct) =>
            {
                return Err(Verdict::Sequential(Some(
                    "it reduces into an element, which the gangs would race for",
                )));
            }
            _ => {}
        }
        let mut survey = Survey {
            module,
            nest: &nest,
            first: Some(first),
            verdicts: Vec::new(),
            candidates: Vec::new(),
            outer: None,
        };
        survey.stmt(stmt);
        let Survey { mut verdicts, candidates, .. } = survey;
        let chosen = candidates.first().map_or(Vec::new(), |it| lanes::choose(&nest, it));
        for (position, verdict) in verdicts.iter_mut().enumerate() {
            if matches!(verdict, Verdict::Proven(_)) && !chosen.contains(&position) {
                *verdict = Verdict::Spared;
            }
        }
        let is_vouched = matches!(verdicts[0], Verdict::Vouched(_));
        let (mut rows, mut are_long) = (Vec::new(), Expr::bool(true));
        for (position, looping) in candidates.iter().flat_map(Candidate::rows) {
            let is_new = |it: &Independence| {
                is_vouched || kind == Kind::Kernels && !it.accumulators.is_empty()
            };
            if verdicts[position].proof().is_some_and(is_new) && nest.count(looping).is_none() {
                match nest
                    .is_as_long(looping, SHORTEST_ROW)
                    .filter(|it| self.can_choose_launch(stmt, it))
                {
                    Some(is_long) => {
                        are_long = are_long.and(is_long);
                        rows.push(position);
                    }
                    None if kind == Kind::Kernels => {}
                    None => verdicts[position] = Verdict::Spared,
                }
            }
        }
        let mut test = nest.test(verdicts.iter().filter_map(Verdict::proof));
        if test.as_int().is_none() && !self.can_choose_launch(stmt, &test) {
            if visit::any_expr(&[test.clone().eval()], |it| host::is_question(module, it)) {
                return self.judge(stmt, None);
            }
            for verdict in verdicts
                .iter_mut()
                .filter(|it| is_vouched && it.proof().is_some_and(Independence::needs_test))
            {
                *verdict =
                    Verdict::Sequential(Some("only a test at run time could show it independent"));
                test = Expr::bool(true);
            }
        }
        // The second version of a loop that is parallel in any case serves short rows too.
        Ok(match is_vouched || rows.is_empty() {
            true => Plan { verdicts, test: are_long.and(test), rows: None },
            false => Plan { verdicts, test, rows: Some((rows, are_long)) },
        })
    }

    /// Whether a loop must keep to one gang's threads, since no barrier joins the gangs between one
    /// pass of the loop around it and the next.
    fn is_confined(&self, construct: &Construct) -> bool {
        self.depth > 0 && self.region.kind != Kind::Kernels && stated_levels(construct).is_empty()
    }

    /// Whether a test can choose between two kernels. Within one, it would cost a loop that is
    /// parallel in any case more than it gains.
    fn can_choose_launch(&self, nest: &Stmt, test: &Expr) -> bool {
        let Some(whole) = &self.whole else { return true };
        let chain = std::iter::successors(rewrite::sole_construct(whole), |it| {
            rewrite::sole_construct(it.1)
        });
        let mut loops = chain.filter(|it| it.0.leaf == Leaf::Loop);
        self.region.kind != Kind::Routine
            && loops
                .next()
                .zip(as_loop(nest))
                .is_some_and(|(one, other)| one.0.directive == other.0.directive)
            && rewrite::sole_construct(whole).is_some_and(|(compute, region)| {
                versions::host_can_test(self.cx.module, compute, region, test)
            })
    }

    fn parallel(&mut self, stmt: &mut Stmt, Plan { verdicts, test, rows }: Plan) {
        let mut position = 0;
        visit::each_stmt(std::slice::from_ref(stmt), |looping| {
            if as_loop(looping).is_some() {
                self.explain(looping, &verdicts[position]);
                position += 1;
            }
        });
        versions::explain(self.cx, self.region, span_of(stmt), &test);
        let is_confined =
            verdicts[0].proof().is_some() && as_loop(stmt).is_some_and(|it| self.is_confined(it.0));
        // `proven` tells which of the constructs follow their proofs.
        let version = |proven: &dyn Fn(usize) -> bool| {
            let mut version = stmt.clone();
            if let Some((construct, body)) = as_loop_mut(&mut version) {
                if is_confined && proven(0) {
                    add(construct, ClauseKind::Level(Level::Lanes));
                }
                if !proven(0) {
                    construct.take_flag(Flag::Unmarked);
                }
                // Only the outermost loop's test covers all the accesses of the nest.
                let has_distinct_bases =
                    proven(0) && verdicts[0].proof().is_some_and(|it| it.has_distinct_bases);
                first_loop_mut(body)
                    .into_iter()
                    .for_each(|it| it.hints.has_distinct_bases = has_distinct_bases);
            }
            Applier { module: self.cx.module, verdicts: &verdicts, proven, position: 0 }
                .stmt(&mut version);
            version
        };
        let fast = match rows {
            Some((rows, are_long)) => Stmt::branch(
                are_long,
                vec![version(&|_| true)],
                vec![version(&|it| !rows.contains(&it))],
            ),
            None => version(&|_| true),
        };
        *stmt = match test.as_int() {
            Some(0) => version(&|_| false),
            Some(_) => fast,
            None => versions::between(test, vec![fast], version(&|_| false)),
        };
    }

    fn explain(&mut self, looping: &Stmt, verdict: &Verdict) {
        let (decision, reason) = match verdict {
            Verdict::Dependent(dependence) => ("in order", dependence.describe(self.cx.module)),
            Verdict::Sequential(Some(reason)) => ("in order", (*reason).to_owned()),
            Verdict::Spared => (
                "in each thread",
                "it is independent, but another loop makes better use of the threads".to_owned(),
            ),
            // OpenACC's are explained once they have their levels.
            Verdict::Proven(_) if self.region.kind == Kind::Teams => {
                ("parallel", "its iterations are independent".to_owned())
            }
            _ => return,
        };
        report::explain(self.cx, &self.region.construct, span_of(looping), decision, reason);
    }
}

fn span_of(looping: &Stmt) -> Span {
    as_loop(looping).and_then(|it| first_loop(it.1)).map_or(looping.span, |it| it.1)
}

impl Verdict {
    fn proof(&self) -> Option<&Independence> {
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

fn verdict(module: &Module, nest: &Nest, construct: &Construct, body: &[Stmt]) -> Verdict {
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

/// Judges the constructs of a nest, and gathers the parallel ones into a tree.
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

/// Writes the verdicts into one version of a nest.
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

fn apply(module: &Module, stmt: &mut Stmt, verdict: &Verdict) {
    let Some((construct, body)) = as_loop_mut(stmt) else { return };
    construct.take_items(Role::Scratch);
    construct.take_flag(Flag::Apart);
    if construct.take_flag(Flag::AnyOrder) && !matches!(verdict, Verdict::Vouched(_)) {
        construct.take_flag(Flag::Concurrent);
    }
    match verdict {
        Verdict::Vouched(variables) => provide(module, construct, variables),
        Verdict::Proven(Independence { variables, accumulators, .. }) => {
            [Flag::Concurrent, Flag::Proven]
                .into_iter()
                .for_each(|it| add(construct, ClauseKind::Flag(it)));
            provide(module, construct, variables);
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

fn provide(module: &Module, construct: &mut Construct, variables: &[(VarId, Treatment)]) {
    for (variable, treatment) in variables {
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

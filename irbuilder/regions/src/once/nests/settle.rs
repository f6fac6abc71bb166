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

use dependence::Independence;
use directives::{Flag, Leaf, Level};
use hir::visit::VisitorMut;
use hir::*;
use source::Span;

use super::lanes::{self, Candidate};
use super::places::{self, Kind, Region};
use super::verdicts::{self, Verdict, apply, verdict};
use super::versions;
use crate::common::context::Context;
use crate::common::loops::jumps::jumps_out;
use crate::common::loops::marked::*;
use crate::common::loops::report;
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
            conditions: 0,
            serial: Vec::new(),
        };
        settler.block(block);
        // One statement may be several loops.
        settler.serial.dedup_by_key(|it| it.span);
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
    /// How many conditions are around it.
    conditions: usize,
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
            StmtKind::If(..) => {
                self.conditions += 1;
                self.walk_stmt(stmt);
                self.conditions -= 1;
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
                    // The compiler's own loops under a condition are for rare cases, such as NaNs in `maxval`.
                    if let Verdict::Dependent(dependence) = verdict
                        && !(is_made && self.conditions > 0 && dependence.is_internal())
                    {
                        let (reason, advice) = (
                            dependence.describe(self.cx.module),
                            if is_made || dependence.is_internal() {
                                "write the statement as loops, or give its result another array"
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
        let (mut verdicts, candidates) = verdicts::survey(module, &nest, stmt, first);
        let chosen = candidates.as_ref().map_or(Vec::new(), |it| lanes::choose(&nest, it));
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
            verdicts::apply_all(self.cx.module, &mut version, &verdicts, proven);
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

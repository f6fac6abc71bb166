//! What must be known about a function's jumps before its statements are translated.
//!
//! Statements are numbered in order, so that a scope is a range of numbers. A jump leaves a
//! declaration's scope if its label lies outside that range.

use std::ops::RangeInclusive;

use hir::visit::Visitor;
use hir::{Expr, ExprKind, Intrinsic, LabelId, Place, Stmt, StmtKind, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

type Position = u32;

#[derive(Default)]
pub struct Outline {
    labels: FxHashMap<LabelId, Position>,
    reaches: FxHashMap<*const Stmt, Reach>,
    label_holders: FxHashSet<*const Stmt>,
    /// The variables whose address the function takes.
    addressed: FxHashSet<VarId>,
    /// The labels that a computed jump may go to.
    pub computed_targets: Vec<LabelId>,
}

/// The scope of a `Let` or a `Defer`.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    start: Position,
    end: Position,
    /// Control can be in the block, after a jump, without having just passed the statement.
    pub is_bypassed: bool,
    pub holds_alloca: bool,
}

impl Outline {
    pub fn of(body: &[Stmt], listed_labels: &[LabelId]) -> Outline {
        let mut survey = Survey::default();
        survey.outline.computed_targets.extend(listed_labels);
        survey.block(body);
        survey.finish()
    }

    pub fn reach(&self, stmt: &Stmt) -> Reach {
        self.reaches.get(&std::ptr::from_ref(stmt)).copied().unwrap_or_default()
    }

    pub fn is_inside(&self, label: LabelId, reach: Reach) -> bool {
        self.labels.get(&label).is_some_and(|&at| reach.start < at && at <= reach.end)
    }

    pub fn has_label(&self, label: LabelId) -> bool {
        self.labels.contains_key(&label)
    }

    pub fn holds_label(&self, stmt: &Stmt) -> bool {
        self.label_holders.contains(&std::ptr::from_ref(stmt))
    }

    pub fn is_addressed(&self, variable: VarId) -> bool {
        self.addressed.contains(&variable)
    }
}

#[derive(Default)]
struct Survey {
    outline: Outline,
    position: Position,
    last_alloca: Position,
    /// In the order of their positions.
    labels: Vec<LabelId>,
    /// For each label, the range that holds it and all the jumps to it.
    traffic: FxHashMap<LabelId, RangeInclusive<Position>>,
    /// The `Let` and `Defer` statements of the blocks that are still open.
    open: Vec<(*const Stmt, Position)>,
    /// Those of each closed block that holds labels, with the labels' range in `labels`.
    labelled: Vec<(Vec<*const Stmt>, std::ops::Range<usize>)>,
}

impl Survey {
    fn note_traffic(&mut self, label: LabelId, at: Position) {
        let range = self.traffic.entry(label).or_insert(at..=at);
        *range = at.min(*range.start())..=at.max(*range.end());
    }

    fn finish(mut self) -> Outline {
        let mut targets = std::mem::take(&mut self.outline.computed_targets);
        targets.sort_by_key(|label| label.0);
        targets.dedup();
        targets.retain(|&label| self.outline.has_label(label));
        self.traffic.extend(targets.iter().map(|&label| (label, 0..=Position::MAX)));
        for (stmts, labels) in self.labelled {
            let ranges = || self.labels[labels.clone()].iter().map(|label| &self.traffic[label]);
            let first = ranges().map(|range| *range.start()).min().unwrap_or(Position::MAX);
            let last = ranges().map(|range| *range.end()).max().unwrap_or(0);
            for stmt in stmts {
                self.outline.reaches.entry(stmt).and_modify(|reach| {
                    reach.is_bypassed = first <= reach.start || last > reach.end;
                });
            }
        }
        Outline { computed_targets: targets, ..self.outline }
    }
}

impl Visitor for Survey {
    fn block(&mut self, block: &[Stmt]) {
        let (outer, first_label) = (self.open.len(), self.labels.len());
        self.walk_block(block);
        let own = self.open.split_off(outer);
        for &(stmt, start) in &own {
            let holds_alloca = self.last_alloca > start;
            let reach = Reach { start, end: self.position, is_bypassed: false, holds_alloca };
            self.outline.reaches.insert(stmt, reach);
        }
        if self.labels.len() > first_label && !own.is_empty() {
            let stmts = own.into_iter().map(|(stmt, _)| stmt).collect();
            self.labelled.push((stmts, first_label..self.labels.len()));
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        self.position += 1;
        let (at, labels_before) = (self.position, self.labels.len());
        match &stmt.kind {
            StmtKind::Let(_) | StmtKind::Defer(_) => self.open.push((stmt, at)),
            StmtKind::Label(label) => {
                self.labels.push(*label);
                self.outline.labels.insert(*label, at);
                self.note_traffic(*label, at);
            }
            StmtKind::Goto(label) => self.note_traffic(*label, at),
            StmtKind::Switch(switch) => {
                for label in switch.cases.iter().map(|case| case.label).chain([switch.default]) {
                    self.note_traffic(label, at);
                }
            }
            _ => {}
        }
        self.walk_stmt(stmt);
        if self.labels.len() > labels_before {
            self.outline.label_holders.insert(stmt);
        }
    }

    fn expr(&mut self, expr: &Expr) {
        let addressed: Option<&Place> = match &expr.kind {
            ExprKind::Address(place) => Some(place),
            ExprKind::LabelAddress(label) => {
                self.outline.computed_targets.push(*label);
                None
            }
            ExprKind::Intrinsic(Intrinsic::Alloca, _) => {
                self.last_alloca = self.position + 1;
                None
            }
            _ => None,
        };
        self.outline.addressed.extend(addressed.and_then(Place::root));
        self.walk_expr(expr);
    }
}

//! What a parallel loop must do about each scalar that it writes and no clause lists.

use std::mem::discriminant;
use std::slice::from_ref;

use directives::{Leaf, Setting};
use hir::uses::{Usage, free_variables};
use hir::visit::Visitor;
use hir::*;
use rustc_hash::FxHashSet;
use source::Span;

use crate::common::rewrite;

pub enum Treatment {
    /// Each iteration writes it before reading it, and nothing reads it afterwards.
    Private,
    /// As `Private`, but every iteration writes it, and the last value is used.
    Last,
    Reduction(Operator),
    /// Some iterations write it and none reads it.
    Stored,
    Carried,
}

/// The function that holds the loops, as it was before any was rewritten.
pub struct Surroundings {
    body: Block,
    pub addressed: FxHashSet<VarId>,
    /// Bound to storage that may outlive the function, as Fortran's arguments are.
    bound: FxHashSet<VarId>,
}

impl Surroundings {
    pub fn new(body: &[Stmt]) -> Surroundings {
        let (addressed, bound) = (rewrite::addressed(body), rewrite::bound(body));
        Surroundings { body: body.to_vec(), addressed, bound }
    }

    /// Whether a device may hold a copy of a local variable.
    pub fn may_be_mapped(&self, variable: VarId) -> bool {
        let maps = |kind: &ClauseKind| matches!(kind, ClauseKind::Map(it) if it.item.place.root() == Some(variable));
        self.addressed.contains(&variable)
            || visit::any_stmt(
                &self.body,
                |it| matches!(&it.kind, StmtKind::Construct(it, _) if it.kinds().any(maps)),
            )
    }

    /// Whether this function or another may copy a device's value to the variable.
    pub fn may_be_copied_to(&self, module: &Module, variable: VarId) -> bool {
        module[variable].global.is_some()
            || self.bound.contains(&variable)
            || self.may_be_mapped(variable)
    }

    /// Whether a queued region may be about to change the variable.
    pub fn is_written_by_queue(&self, module: &Module, variable: VarId) -> bool {
        visit::any_stmt(&self.body, |stmt| {
            matches!(&stmt.kind, StmtKind::Construct(it, region)
                if it.value(Setting::Async).is_some()
                    && free_variables(module, region).get(&variable).is_some_and(|it| *it != Usage::READ))
        })
    }

    /// Whether anything may read a value that `looping` leaves in the variable.
    pub fn is_read_after(&self, looping: &Stmt, variable: VarId) -> bool {
        self.outlives(looping.span, variable)
    }

    pub fn is_read_after_region(&self, compute: &Construct, variable: VarId) -> bool {
        self.outlives(compute.span, variable)
    }

    fn outlives(&self, spoiler: Span, variable: VarId) -> bool {
        let mut flow = Flow::new(variable, Some(spoiler));
        flow.block(&self.body);
        flow.is_exposed || self.addressed.contains(&variable) || self.bound.contains(&variable)
    }

    /// For a `For` statement.
    pub fn treatments(&self, module: &Module, looping: &Stmt) -> Vec<(VarId, Treatment)> {
        let StmtKind::For(counted) = &looping.kind else { return Vec::new() };
        let skips = visit::any_stmt(&counted.body, |it| matches!(it.kind, StmtKind::Continue));
        let treat = |(variable, usage): (VarId, Usage)| {
            let mut flow = Flow::new(variable, None);
            flow.block(&counted.body);
            let is_live =
                module[variable].global.is_some() || self.is_read_after(looping, variable);
            let treatment = match reduction(module, &counted.body, variable) {
                _ if rewrite::addressed(&counted.body).contains(&variable) => Treatment::Carried,
                Some(operator) => Treatment::Reduction(operator),
                None if flow.is_exposed => Treatment::Carried,
                None if !is_live => Treatment::Private,
                None if flow.is_assigned && !skips => Treatment::Last,
                None if usage.contains(Usage::READ) => Treatment::Carried,
                None => Treatment::Stored,
            };
            (variable, treatment)
        };
        let mut uses = free_variables(module, &counted.body);
        uses.retain(|&it, usage| usage.contains(Usage::WRITTEN) && !module[it].ty.is_aggregate());
        // A clause that takes a section of a pointer does not change the pointer.
        let assigned = assigned(&counted.body);
        uses.retain(|it, _| !module[*it].ty.is_pointer() || assigned.contains(it));
        uses.into_iter().map(treat).collect()
    }
}

/// The variables that `block` assigns by name, in any scope.
pub fn assigned(block: &[Stmt]) -> FxHashSet<VarId> {
    let mut found = FxHashSet::default();
    visit::each_stmt(block, |stmt| {
        if let StmtKind::Assign(place, _) = &stmt.kind {
            found.extend(place.root());
        }
    });
    found
}

/// Follows one variable through some code, to find a read that no write must precede.
struct Flow {
    variable: VarId,
    /// The loop or region after which the variable counts as unwritten.
    spoiler: Option<Span>,
    is_assigned: bool,
    is_exposed: bool,
}

impl Flow {
    fn new(variable: VarId, spoiler: Option<Span>) -> Flow {
        Flow { variable, spoiler, is_assigned: false, is_exposed: false }
    }

    fn is_spoiler(&self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::For(_) => Some(stmt.span) == self.spoiler,
            StmtKind::Construct(it, _) => it.leaf == Leaf::Compute && Some(it.span) == self.spoiler,
            _ => false,
        }
    }

    /// Code that may be skipped or repeated.
    fn perhaps(&mut self, walk: impl FnOnce(&mut Flow)) {
        let before = self.is_assigned;
        walk(self);
        self.is_assigned &= before;
    }

    fn repeatedly(&mut self, stmt: &Stmt) {
        self.is_assigned &=
            self.spoiler.is_none() || !visit::any_stmt(from_ref(stmt), |it| self.is_spoiler(it));
        self.perhaps(|flow| flow.walk_stmt(stmt));
    }
}

impl Visitor for Flow {
    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            _ if self.is_spoiler(stmt) => self.is_assigned = false,
            StmtKind::Assign(place, value) if place.as_variable() == Some(self.variable) => {
                self.expr(value);
                self.is_assigned = true;
            }
            StmtKind::If(condition, then, otherwise) => {
                self.expr(condition);
                let before = self.is_assigned;
                self.block(then);
                let by_then = std::mem::replace(&mut self.is_assigned, before);
                self.block(otherwise);
                self.is_assigned &= by_then;
            }
            StmtKind::For(counted) if counted.variable == self.variable => {
                self.expr(&counted.start);
                self.is_assigned = true;
                self.repeatedly(stmt);
            }
            StmtKind::For(_) | StmtKind::While(_) => self.repeatedly(stmt),
            StmtKind::Label(_) => self.is_assigned = false,
            _ => self.walk_stmt(stmt),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match expr.kind {
            ExprKind::Conditional(_) => self.perhaps(|flow| flow.walk_expr(expr)),
            _ => self.walk_expr(expr),
        }
    }

    fn place(&mut self, place: &Place) {
        self.is_exposed |= place.as_variable() == Some(self.variable) && !self.is_assigned;
        self.walk_place(place);
    }
}

/// The operator, if `body` does nothing with the variable but combine values into it with one.
pub fn reduction(module: &Module, body: &[Stmt], variable: VarId) -> Option<Operator> {
    let mut finder = Updates { module, variable, operators: Vec::new(), has_other_use: false };
    finder.block(body);
    let first = finder.operators.first().filter(|_| !finder.has_other_use)?;
    finder.operators.iter().all(|it| discriminant(it) == discriminant(first)).then(|| first.clone())
}

struct Updates<'a> {
    module: &'a Module,
    variable: VarId,
    operators: Vec<Operator>,
    has_other_use: bool,
}

/// The value under conversions that keep to integers, or to floats.
fn bare(value: &Expr) -> &Expr {
    let is_float = |ty: &Type| matches!(ty, Type::Float(_) | Type::Complex(_));
    match &value.kind {
        ExprKind::Convert(inner)
            if is_float(&inner.ty) == is_float(&value.ty) && value.ty != Type::Bool =>
        {
            bare(inner)
        }
        _ => value,
    }
}

impl Updates<'_> {
    fn is_it(&self, value: &Expr) -> bool {
        bare(value).as_variable() == Some(self.variable)
    }

    fn is_apart(&self, value: &Expr) -> bool {
        !uses::free_variables_of(self.module, value).contains_key(&self.variable)
    }

    /// Whether `value` is the variable and other terms, joined by `op`.
    fn joins(&self, value: &Expr, op: BinaryOp) -> bool {
        let ExprKind::Binary(found, operands) = &bare(value).kind else { return self.is_it(value) };
        let [left, right] = &**operands;
        let is_subtraction = op == BinaryOp::Add && *found == BinaryOp::Subtract;
        ((*found == op || is_subtraction) && self.is_apart(right) && self.joins(left, op))
            || (*found == op && self.is_apart(left) && self.joins(right, op))
    }

    /// The operator by which the variable becomes `chosen` when `condition` holds.
    fn extreme(&self, condition: &Expr, chosen: &Expr, when_true: bool) -> Option<Operator> {
        let ExprKind::Compare(comparison, operands) = &condition.kind else { return None };
        let is_first = self.is_it(&operands[0]);
        let (own, other) = (&operands[usize::from(!is_first)], &operands[usize::from(is_first)]);
        let is_less = match comparison {
            Comparison::Less | Comparison::LessEqual => true,
            Comparison::Greater | Comparison::GreaterEqual => false,
            _ => return None,
        };
        let text = |value| format!("{:?}", bare(value));
        let keeps_order = own.ty == self.module[self.variable].ty || bare(other).ty == bare(own).ty;
        (self.is_it(own) && self.is_apart(other) && keeps_order && text(other) == text(chosen))
            .then_some(if (is_less == is_first) == when_true {
                Operator::Max
            } else {
                Operator::Min
            })
    }

    fn operator(&self, value: &Expr) -> Option<Operator> {
        let is_truth = |it: &Expr| match &it.kind {
            ExprKind::Convert(inner) => self.is_it(inner),
            _ => self.is_it(it),
        };
        match &bare(value).kind {
            ExprKind::Binary(op, _) => {
                let (op, operator) = match op {
                    BinaryOp::Add | BinaryOp::Subtract => (BinaryOp::Add, Operator::Add),
                    BinaryOp::Multiply => (*op, Operator::Multiply),
                    BinaryOp::And => (*op, Operator::BitAnd),
                    BinaryOp::Or => (*op, Operator::BitOr),
                    BinaryOp::Xor => (*op, Operator::BitXor),
                    BinaryOp::Max => (*op, Operator::Max),
                    BinaryOp::Min => (*op, Operator::Min),
                    _ => return None,
                };
                self.joins(value, op).then_some(operator)
            }
            ExprKind::Call(call) => {
                let [a, b] = &call.arguments[..] else { return None };
                let is_joined =
                    (self.is_it(a) && self.is_apart(b)) || (self.is_it(b) && self.is_apart(a));
                match &*self.module[call.direct_callee()?].symbol.name {
                    "fmax" | "fmaxf" | "fmaxl" if is_joined => Some(Operator::Max),
                    "fmin" | "fminf" | "fminl" if is_joined => Some(Operator::Min),
                    _ => None,
                }
            }
            ExprKind::Conditional(operands) => match &**operands {
                [test, chosen, kept] if self.is_it(kept) => self.extreme(test, chosen, true),
                [test, kept, chosen] if self.is_it(kept) => self.extreme(test, chosen, false),
                [own, other, no]
                    if is_truth(own)
                        && self.is_apart(other)
                        && no.ty == Type::Bool
                        && no.as_int() == Some(0) =>
                {
                    Some(Operator::And)
                }
                [own, yes, other]
                    if is_truth(own)
                        && self.is_apart(other)
                        && yes.ty == Type::Bool
                        && yes.as_int() == Some(1) =>
                {
                    Some(Operator::Or)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn assigned<'b>(&self, block: &'b [Stmt]) -> Option<&'b Expr> {
        match block {
            [Stmt { kind: StmtKind::Block(inner), .. }] => self.assigned(inner),
            [Stmt { kind: StmtKind::Assign(place, value), .. }] => {
                (place.as_variable() == Some(self.variable)).then_some(value)
            }
            _ => None,
        }
    }
}

impl Visitor for Updates<'_> {
    fn stmt(&mut self, stmt: &Stmt) {
        let operator = match &stmt.kind {
            StmtKind::If(test, then, otherwise) if otherwise.is_empty() => {
                self.assigned(then).and_then(|chosen| self.extreme(test, chosen, true))
            }
            StmtKind::Assign(..) => {
                self.assigned(from_ref(stmt)).and_then(|value| self.operator(value))
            }
            // An inner loop's own reduction clause is no use of the value.
            StmtKind::Construct(_, body) => return self.block(body),
            _ => None,
        };
        match operator {
            Some(operator) if !self.module[self.variable].ty.is_pointer() => {
                self.operators.push(operator)
            }
            _ => self.walk_stmt(stmt),
        }
    }

    fn place(&mut self, place: &Place) {
        self.has_other_use |= place.as_variable() == Some(self.variable);
        self.walk_place(place);
    }
}

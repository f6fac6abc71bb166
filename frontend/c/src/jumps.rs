//! Labels, and the rules on where control may jump.
//!
//! Whatever a jump may not enter raises a guard, which lasts until the end of its scope. Guards
//! form a tree. A jump is legal if its target's guard is its own or an ancestor, and it leaves no
//! construct on the way there.

use std::collections::BTreeMap;
use std::rc::Rc;

use hir::{LabelId, StmtKind};
use preprocess::Name;
use rustc_hash::FxHashMap;
use source::Span;

use crate::ast::Identifier;
use crate::scope::Scopes;
use crate::types::Type;
use crate::unit::Unit;
use crate::{Reported, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    VariableLength,
    Cleanup,
    StatementExpression,
    /// The body of a directive, which control may not leave either.
    Construct,
}

#[derive(Debug)]
pub struct GuardNode {
    barrier: Barrier,
    span: Span,
    outer: Guard,
}

pub type Guard = Option<Rc<GuardNode>>;

#[derive(Debug)]
pub enum Target {
    Loop,
    /// The loop of a loop construct, which takes `continue` but not `break`.
    CanonicalLoop,
    /// The parentheses of a loop.
    LoopHeader,
    Switch(Cases),
}

#[derive(Debug)]
pub struct Cases {
    /// The promoted type of the controlling expression.
    pub ty: Type,
    /// By their lowest values.
    pub cases: BTreeMap<i128, (hir::Case, Span)>,
    pub default: Option<(LabelId, Span)>,
    pub end: LabelId,
}

/// Those of one function.
#[derive(Debug, Default)]
pub struct Jumps {
    pub guard: Guard,
    /// The loops and switches around the walk, innermost last.
    targets: Vec<(Target, Guard)>,
    labels: FxHashMap<Name, LabelId>,
    placed: FxHashMap<LabelId, (Span, Guard)>,
    /// Each use of a label; with its guard if it is a jump.
    uses: Vec<(Identifier, LabelId, Option<Guard>)>,
}

fn outwards(guard: &Guard) -> impl Iterator<Item = &Rc<GuardNode>> {
    std::iter::successors(guard.as_ref(), |node| node.outer.as_ref())
}

impl Jumps {
    pub fn raise(&mut self, barrier: Barrier, span: Span) {
        let outer = self.guard.take();
        self.guard = Some(Rc::new(GuardNode { barrier, span, outer }));
    }

    /// Opens a target for `break`, `continue` or `case`.
    pub fn push_target(&mut self, target: Target) {
        self.targets.push((target, self.guard.clone()));
    }

    pub fn pop_target(&mut self) -> Option<Target> {
        self.targets.pop().map(|(target, _)| target)
    }

    pub fn check_return(&self, unit: &mut Unit, span: Span) -> Result<()> {
        check_jump(unit, &self.guard, &None, span)
    }

    /// `break`, or else `continue`.
    pub fn leave(&self, unit: &mut Unit, is_break: bool, span: Span) -> Result<StmtKind> {
        let found = self
            .targets
            .iter()
            .rfind(|(target, _)| is_break || !matches!(target, Target::Switch(_)));
        let (kind, to) = match found {
            None if is_break => {
                return Err(unit.error(span, "`break` belongs in a loop or a `switch`"));
            }
            None => return Err(unit.error(span, "`continue` belongs in a loop")),
            Some((Target::LoopHeader, _)) => {
                return Err(unit.unsupported(span, "this jump from the parentheses of a loop"));
            }
            Some((Target::CanonicalLoop, _)) if is_break => {
                return Err(unit.error(span, "`break` cannot leave the loop of a directive"));
            }
            Some((Target::Switch(cases), to)) => (StmtKind::Goto(cases.end), to),
            Some((_, to)) => (if is_break { StmtKind::Break } else { StmtKind::Continue }, to),
        };
        check_jump(unit, &self.guard, to, span).map(|()| kind)
    }

    fn label_named(&mut self, unit: &mut Unit, scopes: &Scopes, name: Name) -> LabelId {
        match scopes.labels.find(name) {
            Some(local) => local.meaning,
            None => *self.labels.entry(name).or_insert_with(|| unit.module.new_label()),
        }
    }

    /// The label that a `goto` jumps to, or whose address is taken.
    pub fn use_label(
        &mut self,
        unit: &mut Unit,
        scopes: &Scopes,
        name: Identifier,
        is_jump: bool,
    ) -> LabelId {
        let label = self.label_named(unit, scopes, name.name);
        self.uses.push((name, label, is_jump.then(|| self.guard.clone())));
        label
    }

    pub fn place_label(
        &mut self,
        unit: &mut Unit,
        scopes: &Scopes,
        name: Identifier,
    ) -> Result<LabelId> {
        let label = self.label_named(unit, scopes, name.name);
        match self.placed.insert(label, (name.span, self.guard.clone())) {
            Some((earlier, _)) => Err(unit.conflict(name, earlier, "is already a label")),
            None => Ok(label),
        }
    }

    pub fn place_default(&mut self, unit: &mut Unit, span: Span) -> Result<LabelId> {
        let label = unit.module.new_label();
        match self.enclosing_switch(unit, span)?.default.replace((label, span)) {
            Some((_, earlier)) => Err(repeated_case(unit, span, earlier)),
            None => Ok(label),
        }
    }

    /// `case first ... last:`.
    pub fn place_case(&mut self, unit: &mut Unit, range: [i128; 2], span: Span) -> Result<LabelId> {
        let (label, switch) = (unit.module.new_label(), self.enclosing_switch(unit, span)?);
        let [low, high] = range.map(|value| hir::constant::wrap(value, &switch.ty.lowered()));
        if low > high {
            unit.warning(span, "this range is empty");
            return Ok(label);
        }
        match switch.cases.range(..=high).next_back() {
            Some((_, &(overlapping, earlier))) if overlapping.high >= low => {
                return Err(repeated_case(unit, span, earlier));
            }
            _ => switch.cases.insert(low, (hir::Case { low, high, label }, span)),
        };
        Ok(label)
    }

    /// The switch that jumps to a label here.
    fn enclosing_switch(&mut self, unit: &mut Unit, span: Span) -> Result<&mut Cases> {
        for (target, from) in self.targets.iter_mut().rev() {
            if let Target::Switch(cases) = target {
                return check_jump(unit, from, &self.guard, span).map(|()| cases);
            }
        }
        Err(unit.error(span, "this label belongs in a `switch`"))
    }

    /// Checks each use of a label, at the end of the function.
    pub fn finish(self, unit: &mut Unit) {
        for (name, label, from) in self.uses {
            match (self.placed.get(&label), from) {
                (None, _) => {
                    _ = unit.error(
                        name.span,
                        format!("there is no label named `{}`", unit.text(name.name)),
                    )
                }
                (Some((_, to)), Some(from)) => _ = check_jump(unit, &from, to, name.span),
                (Some(_), None) => {}
            }
        }
    }
}

fn check_jump(unit: &mut Unit, from: &Guard, to: &Guard, span: Span) -> Result<()> {
    let mut left =
        outwards(from).take_while(|node| !to.as_ref().is_some_and(|to| Rc::ptr_eq(node, to)));
    let entered = to.as_ref().filter(|to| !outwards(from).any(|node| Rc::ptr_eq(node, to)));
    if let Some(node) = entered {
        let what = match node.barrier {
            Barrier::VariableLength => "the scope of a variable-length array",
            Barrier::Cleanup => "the scope of a variable that has a cleanup function",
            Barrier::StatementExpression => "a statement expression",
            Barrier::Construct => "the body of a directive",
        };
        let mut diagnostic =
            unit.diagnostics.error(span, format!("control cannot jump into {what}"));
        if node.span != Span::NONE {
            diagnostic.note(node.span, "it begins here");
        }
        return Err(diagnostic.reported());
    }
    if left.any(|node| node.barrier == Barrier::Construct) {
        return Err(unit.error(span, "control cannot jump out of the body of a directive"));
    }
    Ok(())
}

fn repeated_case(unit: &mut Unit, span: Span, earlier: Span) -> Reported {
    unit.diagnostics
        .error(span, "the `switch` already has this case")
        .note(earlier, "the earlier one is here")
        .reported()
}

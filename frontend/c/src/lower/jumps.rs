//! Labels, and the rules on where control may jump.
//!
//! Whatever a jump may not enter raises a guard, which lasts until the end of its scope. Guards
//! form a tree. A jump is legal if its target's guard is its own or an ancestor, and it leaves no
//! construct on the way there.

use std::collections::BTreeMap;
use std::rc::Rc;

use hir::{LabelId, StmtKind};
use rustc_hash::FxHashMap;
use source::Span;

use super::Lowering;
use crate::ast::{Identifier, Label};
use crate::types::Type;
use crate::{Reported, Result};
use preprocess::Name;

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

impl Lowering<'_> {
    fn jumps(&mut self, span: Span) -> Result<&mut Jumps> {
        match &mut self.function {
            Some(function) => Ok(&mut function.jumps),
            None => Err(self
                .diagnostics
                .error(span, "this is allowed only inside a function")
                .reported()),
        }
    }

    pub(super) fn raise_barrier(&mut self, barrier: Barrier, span: Span) {
        if let Some(function) = &mut self.function {
            let outer = function.jumps.guard.take();
            function.jumps.guard = Some(Rc::new(GuardNode { barrier, span, outer }));
        }
    }

    /// Runs `inside` in a scope that control enters only at the top, and leaves only at the bottom.
    pub fn structured<T>(
        &mut self,
        allows_continue: bool,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scoped(|this| {
            this.raise_barrier(Barrier::Construct, Span::NONE);
            if allows_continue {
                this.with_target(Target::CanonicalLoop, inside).0
            } else {
                inside(this)
            }
        })
    }

    /// Runs `inside` with a new target for `break`, `continue` or `case`, and hands that back.
    pub(super) fn with_target<T>(
        &mut self,
        target: Target,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> (T, Option<Target>) {
        if let Some(function) = &mut self.function {
            function.jumps.targets.push((target, function.jumps.guard.clone()));
        }
        let result = inside(self);
        (
            result,
            self.function
                .as_mut()
                .and_then(|function| function.jumps.targets.pop())
                .map(|(target, _)| target),
        )
    }

    fn check_jump(&mut self, from: &Guard, to: &Guard, span: Span) -> Result<()> {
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
                self.diagnostics.error(span, format!("control cannot jump into {what}"));
            if node.span != Span::NONE {
                diagnostic.note(node.span, "it begins here");
            }
            return Err(diagnostic.reported());
        }
        if left.any(|node| node.barrier == Barrier::Construct) {
            return Err(self.error(span, "control cannot jump out of the body of a directive"));
        }
        Ok(())
    }

    pub(super) fn check_return(&mut self, span: Span) -> Result<()> {
        let from = self.jumps(span)?.guard.clone();
        self.check_jump(&from, &None, span)
    }

    /// `break`, or else `continue`.
    pub(super) fn leave(&mut self, is_break: bool, span: Span) -> Result<StmtKind> {
        let jumps = self.jumps(span)?;
        let found = jumps
            .targets
            .iter()
            .rfind(|(target, _)| is_break || !matches!(target, Target::Switch(_)));
        let (kind, to) = match found {
            None if is_break => {
                return Err(self.error(span, "`break` belongs in a loop or a `switch`"));
            }
            None => return Err(self.error(span, "`continue` belongs in a loop")),
            Some((Target::LoopHeader, _)) => {
                return Err(self.unsupported(span, "this jump from the parentheses of a loop"));
            }
            Some((Target::CanonicalLoop, _)) if is_break => {
                return Err(self.error(span, "`break` cannot leave the loop of a directive"));
            }
            Some((Target::Switch(cases), to)) => (StmtKind::Goto(cases.end), to.clone()),
            Some((_, to)) => {
                (if is_break { StmtKind::Break } else { StmtKind::Continue }, to.clone())
            }
        };
        let from = jumps.guard.clone();
        self.check_jump(&from, &to, span).map(|()| kind)
    }

    fn label_named(&mut self, name: Identifier) -> Result<LabelId> {
        if let Some(local) = self.scopes.labels.find(name.name) {
            return Ok(local.meaning);
        }
        let fresh = self.module.new_label();
        Ok(*self.jumps(name.span)?.labels.entry(name.name).or_insert(fresh))
    }

    /// The label that a `goto` jumps to, or whose address is taken.
    pub(super) fn use_label(&mut self, name: Identifier, is_jump: bool) -> Result<LabelId> {
        let label = self.label_named(name)?;
        let jumps = self.jumps(name.span)?;
        jumps.uses.push((name, label, is_jump.then(|| jumps.guard.clone())));
        Ok(label)
    }

    pub(super) fn place_label(&mut self, label: &Label) -> Result<LabelId> {
        let (low, high) = match label {
            Label::Named(name) => {
                let id = self.label_named(*name)?;
                let jumps = self.jumps(name.span)?;
                return match jumps.placed.insert(id, (name.span, jumps.guard.clone())) {
                    Some((earlier, _)) => Err(self.conflict(*name, earlier, "is already a label")),
                    None => Ok(id),
                };
            }
            Label::Default(span) => {
                let id = self.module.new_label();
                return match self.enclosing_switch(*span)?.default.replace((id, *span)) {
                    Some((_, earlier)) => Err(self.repeated_case(*span, earlier)),
                    None => Ok(id),
                };
            }
            Label::Case(low, high) => (low, high),
        };
        let (span, label) = (low.span, self.module.new_label());
        let first = self.integer_constant(low)?;
        let last = high.as_ref().map_or(Ok(first), |high| self.integer_constant(high))?;
        let switch = self.enclosing_switch(span)?;
        let [low, high] =
            [first, last].map(|value| hir::constant::wrap(value, &switch.ty.lowered()));
        if low > high {
            self.warning(span, "this range is empty");
            return Ok(label);
        }
        match switch.cases.range(..=high).next_back() {
            Some((_, &(overlapping, earlier))) if overlapping.high >= low => {
                return Err(self.repeated_case(span, earlier));
            }
            _ => switch.cases.insert(low, (hir::Case { low, high, label }, span)),
        };
        Ok(label)
    }

    fn repeated_case(&mut self, span: Span, earlier: Span) -> Reported {
        self.diagnostics
            .error(span, "the `switch` already has this case")
            .note(earlier, "the earlier one is here")
            .reported()
    }

    /// The switch that jumps to a label here.
    fn enclosing_switch(&mut self, span: Span) -> Result<&mut Cases> {
        let jumps = self.jumps(span)?;
        let Some(position) =
            jumps.targets.iter().rposition(|(target, _)| matches!(target, Target::Switch(_)))
        else {
            return Err(self.error(span, "this label belongs in a `switch`"));
        };
        let (from, to) = (jumps.targets[position].1.clone(), jumps.guard.clone());
        self.check_jump(&from, &to, span)?;
        match self.function.as_mut().map(|function| &mut function.jumps.targets[position].0) {
            Some(Target::Switch(cases)) => Ok(cases),
            _ => Err(self.diagnostics.aftermath(span)),
        }
    }

    pub(super) fn finish_jumps(&mut self) {
        let Some(function) = &mut self.function else { return };
        let Jumps { uses, placed, .. } = std::mem::take(&mut function.jumps);
        for (name, label, from) in uses {
            match (placed.get(&label), from) {
                (None, _) => {
                    _ = self.error(
                        name.span,
                        format!("there is no label named `{}`", self.text(name.name)),
                    )
                }
                (Some((_, to)), Some(from)) => _ = self.check_jump(&from, to, name.span),
                (Some(_), None) => {}
            }
        }
    }
}

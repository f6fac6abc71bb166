//! What outlining must know of the variables around a region.

use directives::Leaf;
use hir::uses::{Usage, free_variables};
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::common::rewrite;

/// The variables that the function at hand has given storage so far.
#[derive(Default)]
pub struct Scope {
    /// Whether each declaration's storage is the function's own, innermost last.
    declared: FxHashMap<VarId, Vec<bool>>,
    order: Vec<VarId>,
    /// Those that another thread or task may change.
    volatile: FxHashSet<VarId>,
}

impl Scope {
    pub fn new(module: &Module, function: FunctionId, body: &[Stmt]) -> Scope {
        let mut scope = Scope { volatile: rewrite::addressed(body), ..Scope::default() };
        visit::each_stmt(body, |stmt| {
            use Leaf::*;
            if matches!(rewrite::leaf_of(stmt), Some(Parallel | Teams | Task | Taskloop)) {
                let uses = free_variables(module, std::slice::from_ref(stmt)).into_iter();
                let changed = uses.filter(|(_, usage)| *usage != Usage::READ);
                scope.volatile.extend(changed.map(|(variable, _)| variable));
            }
            // A task may outlive the function that makes it, and with that any copy of what it shares.
            if let StmtKind::Construct(task, inner) = &stmt.kind
                && matches!(task.leaf, Task | Taskloop)
            {
                let used = free_variables(module, inner).into_keys();
                scope.volatile.extend(used.filter(|&it| !rewrite::privatizes(task, it)));
            }
        });
        module[function].parameters.iter().for_each(|&parameter| scope.declare(parameter, true));
        scope
    }

    fn declare(&mut self, variable: VarId, is_own: bool) {
        self.declared.entry(variable).or_default().push(is_own);
        self.order.push(variable);
    }

    pub fn note(&mut self, stmt: &Stmt) {
        match stmt.kind {
            StmtKind::Let(variable) => self.declare(variable, true),
            StmtKind::Bind(variable, _) => self.declare(variable, false),
            _ => {}
        }
    }

    pub fn mark(&self) -> usize {
        self.order.len()
    }

    pub fn leave(&mut self, mark: usize) {
        for variable in self.order.drain(mark..) {
            self.declared.get_mut(&variable).and_then(Vec::pop);
        }
    }

    /// `None` if no scope has given the variable storage.
    fn is_own(&self, variable: VarId) -> Option<bool> {
        self.declared.get(&variable)?.last().copied()
    }

    /// Whether a copy of the variable stays as good as the original while a region runs.
    pub fn is_steady(&self, variable: VarId) -> bool {
        self.is_own(variable) == Some(true) && !self.volatile.contains(&variable)
    }

    /// Whether the name means the same object in any function.
    pub fn is_global(&self, module: &Module, variable: VarId) -> bool {
        module[variable].global.is_some() && self.is_own(variable).is_none()
    }
}

//! Moves a region into a function of its own, which reaches the variables around it through a
//! record. A scalar that nothing can change meanwhile is copied, so the optimiser sees a value.

use directives::Leaf;
use hir::uses::{Usage, free_variables};
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use crate::common::rewrite;
use crate::target::lowering::Lowering;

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

    /// Whether the name means the same object in any function.
    pub fn is_global(&self, module: &Module, variable: VarId) -> bool {
        module[variable].global.is_some() && self.is_own(variable).is_none()
    }
}

pub struct Outlined {
    pub function: Expr,
    /// The function's last argument.
    pub captures: Expr,
}

impl Lowering<'_> {
    /// Fills the record at the end of `block`. The function ignores its first `unused` parameters.
    pub fn outline(
        &mut self,
        block: &mut Block,
        body: Block,
        unused: usize,
        span: Span,
    ) -> Outlined {
        let module = &mut *self.module;
        let mut uses = free_variables(module, &body);
        uses.retain(|&variable, _| !self.scope.is_global(module, variable));
        let captured: Vec<(VarId, Expr, bool)> = (uses.into_iter())
            .map(|(variable, usage)| {
                let is_copied = usage == Usage::READ
                    && !module[variable].ty.is_aggregate()
                    && self.scope.is_own(variable) == Some(true)
                    && !self.scope.volatile.contains(&variable);
                let value =
                    if is_copied { module.load(variable) } else { module.address(variable) };
                // A field's type must not name the length of an array.
                let value =
                    if value.ty.is_pointer() { value.convert(Type::byte_pointer()) } else { value };
                (variable, value, is_copied)
            })
            .collect();

        let fields: Vec<_> = captured
            .iter()
            .map(|(it, value, _)| (module[*it].name.clone(), value.ty.clone()))
            .collect();
        let ty = module.record("captures", fields);
        let record = module.declare(block, ty.clone());
        let parameters: Vec<_> =
            (0..=unused).map(|_| module.temporary(Type::byte_pointer())).collect();
        let received = module.load(parameters[unused]).deref_as(ty);
        let mut inside = Block::new();
        for (position, (variable, value, is_copied)) in (0..).zip(captured) {
            block.push(module.field(module.place(record), position).assign(value));
            let value = module.field(received.clone(), position).load();
            if is_copied {
                let value = value.convert(module[variable].ty.clone());
                inside.extend([Stmt::declare(variable), module.place(variable).assign(value)]);
            } else {
                inside.push(Stmt::bind(variable, value));
            }
        }
        inside.push(Stmt::block(body).at(span));

        let parent = self.function_name.split('.').next().unwrap_or_default();
        let symbol = Symbol::new(format!("{parent}.region"), Linkage::Internal);
        let function = module.define_function(symbol, parameters, Type::Void, inside, span);
        self.pending.push(function);
        Outlined { function: module.function_pointer(function), captures: module.address(record) }
    }
}

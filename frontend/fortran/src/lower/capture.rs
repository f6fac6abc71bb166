//! Closes functions over the variables that they use and do not declare.
//!
//! An internal procedure takes the address of each such variable of its host as one more argument.
//! Where it is itself passed, those addresses are left in thread-local variables, for a wrapper to
//! pass on. Members of common blocks are bound on entry to each function.

use std::sync::Arc;

use hir::uses::free_variables;
use hir::visit::{VisitorMut, each_expr};
use hir::{Expr, ExprKind, FunctionId, Module, Stmt, StmtKind, VarId};
use indexmap::{IndexMap, IndexSet};

use super::Lowering;

struct Closer<'m> {
    module: &'m mut Module,
    captures: IndexMap<FunctionId, IndexSet<VarId>>,
    /// Each wrapper, and the variables that it reads the addresses from.
    wrappers: IndexMap<FunctionId, (FunctionId, Vec<VarId>)>,
    /// The host runs once, so that all threads can share those variables.
    is_in_main_program: bool,
}

impl Closer<'_> {
    fn addresses(&self, function: FunctionId) -> Vec<Expr> {
        self.captures
            .get(&function)
            .into_iter()
            .flatten()
            .map(|&variable| self.module.address(variable))
            .collect()
    }

    fn wrapper(&mut self, function: FunctionId) -> (FunctionId, Vec<VarId>) {
        let (module, count) = (&mut *self.module, self.captures[&function].len());
        let extent =
            if self.is_in_main_program { hir::Extent::Program } else { hir::Extent::Thread };
        let make = || {
            let global = hir::Global {
                initializer: Some(Vec::new()),
                extent,
                is_local: true,
                ..hir::Global::default()
            };
            let slots = Vec::from_iter(
                (0..count).map(|_| module.global(hir::Type::byte_pointer(), global.clone())),
            );
            let signature = module[function].signature.clone();
            let own = &signature.parameters[..signature.parameters.len() - count];
            let parameters = Vec::from_iter(own.iter().map(|ty| module.temporary(ty.clone())));
            let call = module.call(
                function,
                Vec::from_iter(
                    parameters.iter().chain(&slots).map(|&variable| module.load(variable)),
                ),
            );
            let body = vec![if call.ty == hir::Type::Void {
                call.eval()
            } else {
                StmtKind::Return(Some(call)).into()
            }];
            let symbol = module[function].symbol.clone();
            (
                module.define_function(
                    symbol,
                    parameters,
                    signature.result.clone(),
                    body,
                    source::Span::NONE,
                ),
                slots,
            )
        };
        self.wrappers.entry(function).or_insert_with(make).clone()
    }

    /// A procedure that an outer call of the host has passed may be called again after this one.
    fn restore_slots_after(&mut self, host: FunctionId) {
        let (mut saves, mut restores) = (Vec::new(), Vec::new());
        for &slot in self.wrappers.values().flat_map(|(_, slots)| slots) {
            let old = self.module.load(slot);
            let old = self.module.define(&mut saves, old);
            restores.push(self.module.place(slot).assign(self.module.load(old)));
        }
        saves.extend((!restores.is_empty()).then(|| StmtKind::Defer(restores).into()));
        self.module[host].body.get_or_insert_default().splice(0..0, saves);
    }
}

impl VisitorMut for Closer<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Call(call) if let Some(callee) = call.direct_callee() => {
                self.exprs(&mut call.arguments);
                let addresses = self.addresses(callee);
                Arc::make_mut(&mut call.signature)
                    .parameters
                    .extend(addresses.iter().map(|_| hir::Type::byte_pointer()));
                call.arguments.extend(addresses);
            }
            &mut ExprKind::Function(function) if !self.addresses(function).is_empty() => {
                let (wrapper, slots) = self.wrapper(function);
                let stores = std::iter::zip(slots, self.addresses(function))
                    .map(|(slot, address)| self.module.place(slot).assign(address));
                *expr = self.module.function_pointer(wrapper).after(stores.collect());
            }
            _ => self.walk_expr(expr),
        }
    }
}

impl Lowering {
    /// Binds the function's members of common blocks, and returns what is still free in it.
    fn bind_overlays(&mut self, function: FunctionId) -> IndexSet<VarId> {
        let mut body = self.module[function].body.take().unwrap_or_default();
        let mut free: IndexSet<_> =
            free_variables(&self.module, &body).into_iter().map(|(variable, _)| variable).collect();
        let bind = |variable: &VarId| {
            self.overlays.get(variable).map(|&(storage, offset)| {
                Stmt::bind(*variable, self.overlay_address(storage, offset))
            })
        };
        body.splice(0..0, free.iter().filter_map(bind));
        self.module[function].body = Some(body);
        let parameters = &self.module[function].parameters;
        free.retain(|variable| {
            !self.overlays.contains_key(variable)
                && self.module[*variable].global.is_none()
                && !parameters.contains(variable)
        });
        free
    }

    pub(super) fn close_functions(&mut self, host: FunctionId, internals: &[FunctionId]) {
        self.bind_overlays(host);
        let mut captures: IndexMap<_, _> =
            internals.iter().map(|&internal| (internal, self.bind_overlays(internal))).collect();
        let mut references = IndexSet::new();
        for &internal in internals {
            each_expr(self.module[internal].body.as_deref().unwrap_or_default(), |expr| match expr
                .kind
            {
                ExprKind::Function(other) if captures.contains_key(&other) => {
                    _ = references.insert((internal, other))
                }
                _ => {}
            });
        }
        let total = |captures: &IndexMap<_, IndexSet<_>>| {
            captures.values().map(IndexSet::len).sum::<usize>()
        };
        let mut before = 0;
        while std::mem::replace(&mut before, total(&captures)) < before {
            for (caller, callee) in &references {
                let inherited = captures[callee].clone();
                captures[caller].extend(inherited);
            }
        }
        if before == 0 {
            return;
        }
        for (&internal, variables) in &captures {
            let parameters = Vec::from_iter(
                variables.iter().map(|_| self.module.temporary(hir::Type::byte_pointer())),
            );
            let binds =
                Vec::from_iter(std::iter::zip(variables, &parameters).map(
                    |(&variable, &parameter)| Stmt::bind(variable, self.module.load(parameter)),
                ));
            let function = &mut self.module[internal];
            function.body.get_or_insert_default().splice(0..0, binds);
            Arc::make_mut(&mut function.signature)
                .parameters
                .extend(parameters.iter().map(|_| hir::Type::byte_pointer()));
            function.parameters.extend(parameters);
        }
        let is_in_main_program = self.scopes[self.scope].symbol.is_none();
        let mut closer = Closer {
            module: &mut self.module,
            captures,
            wrappers: IndexMap::new(),
            is_in_main_program,
        };
        for &function in internals.iter().chain([&host]) {
            let mut body = closer.module[function].body.take().unwrap_or_default();
            closer.block(&mut body);
            closer.module[function].body = Some(body);
        }
        if !is_in_main_program {
            closer.restore_slots_after(host);
        }
    }
}

//! Closes functions over the variables that they use and do not declare.
//!
//! An internal procedure takes the address of each such variable of its host as one more argument.
//! Where it is itself passed, `closures` holds those addresses. Members of common blocks are bound on
//! entry to each function.

use std::sync::Arc;

use hir::uses::free_variables;
use hir::visit::VisitorMut;
use hir::{Expr, ExprKind, FunctionId, Module, Stmt, VarId};
use indexmap::IndexSet;

use super::closures::{Captures, Closures};
use super::context::Lowering;
use super::globals;
use super::host_chains::References;

/// Adds those addresses to each call.
struct Closer<'m> {
    module: &'m Module,
    captures: &'m Captures,
}

impl VisitorMut for Closer<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Call(call) if let Some(callee) = call.direct_callee() => {
                self.exprs(&mut call.arguments);
                let captured = self.captures.get(&callee).into_iter().flatten();
                let addresses =
                    Vec::from_iter(captured.map(|&variable| self.module.address(variable)));
                Arc::make_mut(&mut call.signature)
                    .parameters
                    .extend(addresses.iter().map(|_| hir::Type::byte_pointer()));
                call.arguments.extend(addresses);
            }

            _ => self.walk_expr(expr),
        }
    }
}

/// Binds the function's members of common blocks, and returns what is still free in it.
fn bind_overlays(cx: &mut Lowering, function: FunctionId) -> IndexSet<VarId> {
    let mut body = cx.module[function].body.take().unwrap_or_default();
    let mut free: IndexSet<_> =
        free_variables(&cx.module, &body).into_iter().map(|(variable, _)| variable).collect();
    let bind = |variable: &VarId| {
        cx.made.overlaid.get(variable).map(|&(storage, offset)| {
            Stmt::bind(*variable, globals::overlay_address(cx, storage, offset))
        })
    };
    body.splice(0..0, free.iter().filter_map(bind));
    cx.module[function].body = Some(body);
    let parameters = &cx.module[function].parameters;
    free.retain(|variable| {
        !cx.made.overlaid.contains_key(variable)
            && cx.module[*variable].global.is_none()
            && !parameters.contains(variable)
    });
    free
}

/// The host's body ends with this many `statements`, after its declarations.
pub fn close_functions(
    cx: &mut Lowering,
    host: FunctionId,
    statements: usize,
    internals: &[FunctionId],
) {
    bind_overlays(cx, host);
    let mut own: Captures =
        internals.iter().map(|&internal| (internal, bind_overlays(cx, internal))).collect();
    let references = References::among(&cx.module, host, internals);
    let mut captures = references.spread(&own);
    if captures.values().all(IndexSet::is_empty) {
        return;
    }
    let mut closures = Closures::default();
    for &function in internals.iter().chain([&host]) {
        let named = closures.replace_pointers(&mut cx.module, function, &captures);
        own.entry(function).and_modify(|own| own.extend(named));
    }
    captures = references.spread(&own);
    let is_passed = |function| closures.has(function);
    let host_table = references.share_table(&mut cx.module, &own, &mut captures, is_passed);
    for (&internal, variables) in &captures {
        let parameters = Vec::from_iter(
            variables.iter().map(|_| cx.module.temporary(hir::Type::byte_pointer())),
        );
        let binds = Vec::from_iter(
            std::iter::zip(variables, &parameters)
                .map(|(&variable, &parameter)| Stmt::bind(variable, cx.module.load(parameter))),
        );
        let function = &mut cx.module[internal];
        function.body.get_or_insert_default().splice(0..0, binds);
        Arc::make_mut(&mut function.signature)
            .parameters
            .extend(parameters.iter().map(|_| hir::Type::byte_pointer()));
        function.parameters.extend(parameters);
    }
    closures.define_codes(&mut cx.module, &captures);
    for &function in internals.iter().chain([&host]) {
        let mut body = cx.module[function].body.take().unwrap_or_default();
        Closer { module: &cx.module, captures: &captures }.block(&mut body);
        closures.make_in_constructs(&mut cx.module, &mut body);
        if function == host {
            let start = body.len() - statements;
            let made = closures.make_all(&mut cx.module);
            body.splice(start..start, made.into_iter().chain(host_table.iter().cloned()));
        }
        cx.module[function].body = Some(body);
    }
}

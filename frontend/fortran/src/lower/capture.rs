//! Closes functions over the variables that they use and do not declare.
//!
//! An internal procedure takes the address of each such variable of its host as one more argument.
//! Where it is itself passed, `closures` holds those addresses. Members of common blocks are bound on
//! entry to each function.

use std::sync::Arc;

use hir::uses::free_variables;
use hir::visit::{VisitorMut, each_expr};
use hir::{Block, Expr, ExprKind, FunctionId, Module, Stmt, VarId};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::closures::{Captures, Closures};
use super::context::Lowering;
use super::globals;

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

/// Makes each procedure capture all that those which it names do.
fn spread(captures: &mut Captures, references: &IndexSet<(FunctionId, FunctionId)>) {
    let mut callers = FxHashMap::<FunctionId, Vec<FunctionId>>::default();
    references.iter().for_each(|&(caller, callee)| callers.entry(callee).or_default().push(caller));
    let mut pending = Vec::from_iter(
        captures
            .iter()
            .flat_map(|(&function, variables)| variables.iter().map(move |&it| (function, it))),
    );
    while let Some((callee, variable)) = pending.pop() {
        pending.extend(
            callers
                .get(&callee)
                .into_iter()
                .flatten()
                .filter(|it| captures[*it].insert(variable))
                .map(|&it| (it, variable)),
        );
    }
}

/// Beyond this, a chain of calls would pass on a quadratic number of addresses.
const MOST_CAPTURES: usize = 64;

/// Makes the procedures find their variables in one table of addresses, which is then all that they
/// capture. Returns the statements that fill it.
fn share_table(module: &mut Module, variables: IndexSet<VarId>, captures: &mut Captures) -> Block {
    let mut fill = Block::new();
    let table = module.declare(&mut fill, hir::Type::byte_pointer().array(variables.len() as u64));
    let slot =
        |module: &Module, position: usize| module.place(table).index(Expr::i64(position as i64));
    for (position, &variable) in variables.iter().enumerate() {
        fill.push(slot(module, position).assign(module.address(variable)));
    }
    for (&function, own) in captures.iter_mut().filter(|(_, own)| !own.is_empty()) {
        let bind =
            |it: &VarId| Some(Stmt::bind(*it, slot(module, variables.get_index_of(it)?).load()));
        let binds = Vec::from_iter(own.iter().filter_map(bind));
        module[function].body.get_or_insert_default().splice(0..0, binds);
        *own = IndexSet::from([table]);
    }
    fill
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
    let mut captures: IndexMap<_, _> =
        internals.iter().map(|&internal| (internal, bind_overlays(cx, internal))).collect();
    let variables = IndexSet::<VarId>::from_iter(captures.values().flatten().copied());
    // A construct passes on its private or mapped copies, which a table would not hold.
    if variables.len() > MOST_CAPTURES && !cx.front.options.has_directives() {
        let fill = share_table(&mut cx.module, variables, &mut captures);
        let body = cx.module[host].body.get_or_insert_default();
        let start = body.len() - statements;
        body.splice(start..start, fill);
    }
    let mut references = IndexSet::new();
    for &internal in internals {
        each_expr(cx.module[internal].body.as_deref().unwrap_or_default(), |expr| {
            match expr.kind {
                ExprKind::Function(other) if captures.contains_key(&other) => {
                    _ = references.insert((internal, other))
                }
                _ => {}
            }
        });
    }
    spread(&mut captures, &references);
    if captures.values().all(IndexSet::is_empty) {
        return;
    }
    let mut closures = Closures::default();
    for &function in internals.iter().chain([&host]) {
        let named = closures.replace_pointers(&mut cx.module, function, &captures);
        captures.entry(function).and_modify(|own| own.extend(named));
    }
    spread(&mut captures, &references);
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
            body.splice(start..start, closures.make_all(&mut cx.module));
        }
        cx.module[function].body = Some(body);
    }
}

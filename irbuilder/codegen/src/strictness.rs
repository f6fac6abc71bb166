//! Finds the functions whose arithmetic must keep to the floating-point environment.

use hir::{Attributes, ExprKind, FunctionId, Module, visit};
use rustc_hash::{FxHashMap, FxHashSet};

/// Those that own an environment, and all that they may run. The optimiser would move or merge
/// the calls of a callee that is not strict. It cannot see into another file's, so those are safe.
pub fn strict_functions(module: &Module) -> FxHashSet<FunctionId> {
    let defined = || module.functions.iter().filter(|(_, it)| it.body.is_some());
    let all = || defined().map(|(id, _)| id).collect();
    if module.uses_float_environment {
        return all();
    }
    let owners = defined().filter(|(_, it)| it.attributes.contains(Attributes::OWNS_ENVIRONMENT));
    let mut pending: Vec<FunctionId> = owners.map(|(id, _)| id).collect();
    // An external procedure's callers may know it by a declaration of their own.
    let by_name: FxHashMap<_, _> = defined().map(|(id, it)| (&it.symbol.name, id)).collect();
    let (mut strict, mut calls_unknown) = (FxHashSet::default(), false);
    while let Some(id) = pending.pop() {
        let Some(body) = &module[id].body else {
            pending.extend(by_name.get(&module[id].symbol.name));
            continue;
        };
        if strict.insert(id) {
            visit::each_expr(body, |expr| match &expr.kind {
                ExprKind::Function(other) => pending.push(*other),
                ExprKind::Call(call) => calls_unknown |= call.direct_callee().is_none(),
                _ => {}
            });
        }
    }
    if calls_unknown { all() } else { strict }
}

//! Moves a region into a function of its own, which reaches the variables around it through a
//! record. A scalar that nothing can change meanwhile is copied, so the optimiser sees a value.

use hir::uses::{Usage, free_variables};
use hir::*;
use source::Span;

use crate::target::lowering::Lowering;

pub struct Outlined {
    pub function: Expr,
    /// The function's last argument.
    pub captures: Expr,
}

/// Fills the record at the end of `block`. The function ignores its first `unused` parameters.
pub fn outline(
    cx: &mut Lowering,
    block: &mut Block,
    body: Block,
    unused: usize,
    span: Span,
) -> Outlined {
    let module = &mut *cx.module;
    let mut uses = free_variables(module, &body);
    uses.retain(|&variable, _| !cx.scope.is_global(module, variable));
    let captured: Vec<(VarId, Expr, bool)> = (uses.into_iter())
        .map(|(variable, usage)| {
            let is_copied = usage == Usage::READ
                && !module[variable].ty.is_aggregate()
                && cx.scope.is_steady(variable);
            let value = if is_copied { module.load(variable) } else { module.address(variable) };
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
    let parameters: Vec<_> = (0..=unused).map(|_| module.temporary(Type::byte_pointer())).collect();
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

    let function = helper(cx, "region", parameters, Type::Void, inside, span);
    Outlined { function: cx.module.function_pointer(function), captures: cx.module.address(record) }
}

/// Defines a function that serves the one at hand, and may itself hold constructs.
pub fn helper(
    cx: &mut Lowering,
    role: &str,
    parameters: Vec<VarId>,
    result: Type,
    body: Block,
    span: Span,
) -> FunctionId {
    let parent = cx.function_name.split('.').next().unwrap_or_default();
    let symbol = Symbol::new(format!("{parent}.{role}"), Linkage::Internal);
    let function = cx.module.define_function(symbol, parameters, result, body, span);
    cx.pending.push(function);
    function
}

//! Bodies that this crate writes for one target.

use hir::*;

/// Defines a runtime function from its parameters, if the module calls it.
pub fn define_runtime(
    module: &mut Module,
    prototype: rt::Prototype,
    body: impl FnOnce(&mut Module, &[VarId]) -> Block,
) {
    let is_it = |it: &Function| it.is(prototype) && it.body.is_none();
    let Some((function, _)) = module.functions.iter().find(|(_, it)| is_it(it)) else { return };
    let types = module[function].signature.parameters.clone();
    let parameters = Vec::from_iter(types.into_iter().map(|ty| module.temporary(ty)));
    let body = body(module, &parameters);
    let function = &mut module[function];
    (function.parameters, function.body) = (parameters, Some(body));
    function.symbol.linkage = Linkage::Internal;
    function.attributes |= Attributes::ALWAYS_INLINE;
}

/// The body of a function that a device cannot have. It is an error only if the link finds it in use.
pub fn unavailable(module: &mut Module, reason: &str) -> Block {
    let reason = module.string(reason.as_bytes());
    vec![
        module.call_runtime(rt::__ferry_unavailable, [reason]).eval(),
        StmtKind::Unreachable.into(),
    ]
}

//! Runtime functions that a frontend calls, and whose code this crate writes for each target.

use hir::*;

/// Defines the function from its parameters, if the module calls it.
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

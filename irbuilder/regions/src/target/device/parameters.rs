//! Lets a pass move a parameter as it would any variable.

use hir::*;

use crate::target::lowering::Lowering;

/// Gives the parameters for which `is_wanted` holds a declaration of their own at the top of `body`.
pub fn redeclare_parameters(
    cx: &mut Lowering,
    body: Block,
    is_wanted: impl Fn(VarId) -> bool,
) -> Block {
    let mut block = Block::new();
    for parameter in cx.module[cx.function].parameters.clone() {
        if is_wanted(parameter) {
            let value = cx.module.keep(&mut block, cx.module.load(parameter));
            block.extend([Stmt::declare(parameter), cx.module.place(parameter).assign(value)]);
        }
    }
    block.extend(body);
    block
}

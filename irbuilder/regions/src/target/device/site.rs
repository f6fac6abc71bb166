//! The argument by which the emulator names a construct in its messages.

use hir::*;
use source::Span;

use crate::target::lowering::Lowering;

pub fn site(cx: &mut Lowering, span: Span) -> Expr {
    let label = cx.label(span);
    cx.module.string(label.as_bytes())
}

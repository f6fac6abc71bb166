//! Records in an object which of gfortran's procedures it uses. Only the link can see that another
//! file defines one of the same name.

use crate::library::intrinsics::find;
use crate::lower::context::Lowering;

/// The procedure's name follows this in a symbol.
pub const INTRINSIC_MARK: &str = "__ferry_intrinsic_";

pub fn mark_use(cx: &mut Lowering, name: &str) {
    // Without the underscore, the C library would seem to define many of them.
    if find(name).is_some_and(|it| it.is_vendors)
        && !cx.front.options.omits_underscore
        && cx.made.vendors_marks.insert(name.to_owned())
    {
        let symbol = hir::Symbol::new(format!("{INTRINSIC_MARK}{name}"), hir::Linkage::Weak);
        let symbol = hir::Symbol { visibility: hir::Visibility::Hidden, ..symbol };
        let global =
            hir::Global { symbol, initializer: Some(Vec::new()), ..hir::Global::default() };
        cx.module.global(hir::Type::U8, global);
    }
}

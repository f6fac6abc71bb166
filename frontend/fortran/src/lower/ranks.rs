//! Arguments of assumed rank. The caller passes a descriptor of the argument's own rank, and the
//! procedure widens a copy to the greatest. So all that works on arrays works on these.

use hir::{Descriptor, DescriptorWord, Expr, Stmt};

use super::context::{Lowering, Value};
use super::layout::Layout;
use super::object::{Sure, rank_in, word};
use super::{layout, memory};
use crate::tree::{Attributes, MOST_RANK, SymbolId};

/// The address of the widened copy of the descriptor at `passed`. What happens to an allocatable or
/// a pointer is copied back when the enclosing block ends.
pub fn widened(cx: &mut Lowering, passed: Expr, header: Expr, layout: &Layout) -> Expr {
    let copy = cx.define(Expr::zero(layout.stored.clone()));
    for dimension in 0..MOST_RANK as u8 {
        for which in [DescriptorWord::Lower(dimension), DescriptorWord::Extent(dimension)] {
            cx.emit(word(&copy, which).assign(Expr::i64(1)));
        }
    }
    let (present, copy) = (!passed.clone().is_zero(), copy.address().convert(passed.ty.clone()));
    let bytes = cx.keep(
        rank_in(header) * Descriptor::DIMENSION_BYTES as i64 + Descriptor::HEADER_BYTES as i64,
    );
    cx.when(present.clone(), |cx| {
        memory::move_bytes(cx, copy.clone(), passed.clone(), bytes.clone())
    });
    if layout.attributes.intersects(Attributes::HOLDER)
        && layout.attributes & Attributes::INTENT != Attributes::IN
    {
        cx.defer(|cx| {
            cx.when(present.clone(), |cx| memory::move_bytes(cx, passed, copy.clone(), bytes))
        });
    }
    cx.keep(present.select(copy, Expr::null()))
}

/// The selector of a `select rank`, with the rank that its name has in one block.
pub fn selected(cx: &mut Lowering, name: SymbolId, mut selector: Value) -> Value {
    let object = cx.program()[name].as_object().sure();
    let (rank, is_assumed_size) = (object.rank(), object.is_assumed_size());
    if cx.program()[name].has(Attributes::ANY_RANK) {
        return selector;
    }
    if let Some(holder) = selector.holder() {
        let length = selector.length.clone().filter(|_| !selector.has_deferred_length());
        let mut layout = layout::layout_with(cx, name, length, Vec::new(), Vec::new());
        layout.attributes |=
            selector.as_object().sure().attributes & (Attributes::TARGET | Attributes::VOLATILE);
        let variable = cx.variable_for(name, layout.stored.clone());
        cx.emit(Stmt::bind(variable, holder.clone().address()));
        return layout::object(cx, cx.module.place(variable), &layout);
    }
    selector.lowers.truncate(rank);
    selector.shape.truncate(rank);
    if is_assumed_size {
        selector.shape = vec![Expr::i64(-1)];
    }
    selector.with(|object| {
        object.strides.truncate(rank);
        object.whole = None;
        object.is_contiguous |= is_assumed_size || rank == 0;
    })
}

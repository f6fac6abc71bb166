//! `copyprivate`: one thread's values reach the others through a buffer.

use hir::*;
use source::Span;

use super::buffer::with_team_buffer;
use crate::common::bytes::copy_bytes;
use crate::common::owned;
use crate::common::pinned::{Objects, is_pinned};
use crate::target::lowering::Lowering;

struct Part {
    own: Place,
    /// In the buffer.
    offset: Expr,
    /// The buffer holds only the source's address.
    is_lent: bool,
}

impl Part {
    fn stored_type(&self) -> Type {
        if self.is_lent { Type::byte_pointer() } else { self.own.ty.clone() }
    }

    fn stored(&self, memory: &Expr) -> Place {
        memory.clone().offset_bytes(self.offset.clone()).deref_as(self.stored_type())
    }

    fn store(&self, module: &mut Module, memory: &Expr) -> Stmt {
        let (stored, own) = (self.stored(memory), self.own.clone().address());
        match self.is_lent {
            true => stored.assign(own.convert(Type::byte_pointer())),
            false => Objects::at(module, &stored).copy(module, own),
        }
    }

    fn load(&self, module: &mut Module, memory: &Expr) -> Block {
        let (mut stored, own) = (self.stored(memory), &self.own);
        if self.is_lent {
            stored = stored.load().deref_as(own.ty.clone());
        }
        match owned::is_deep(module, own) {
            true => owned::assign(module, own, &stored),
            false => {
                vec![copy_bytes(own.clone().address(), stored.address(), module.size(&own.ty))]
            }
        }
    }

    fn end(&self, module: &mut Module, memory: &Expr) -> Block {
        match owned::lifecycle(module, &self.own).copy {
            Some(_) => Objects::at(module, &self.stored(memory)).destroy(module),
            None => Block::new(),
        }
    }
}

/// Every thread of the team runs this, which ends with a barrier.
pub fn copy_private(cx: &mut Lowering, items: Vec<Item>, is_source: Expr, span: Span) -> Stmt {
    let (mut parts, mut total) = (Vec::new(), Expr::i64(0));
    for Item { place, .. } in items {
        // No thread of a GPU can reach another's stack.
        let is_lent = is_pinned(cx.module, &place.ty) && !cx.is_gpu();
        let mut part = Part { own: place, offset: Expr::i64(0), is_lent };
        let align = i64::from(cx.module.align_of(&part.stored_type()));
        part.offset = (total + (align - 1)) / align * align;
        total = part.offset.clone() + cx.module.size(&part.stored_type());
        parts.push(part);
    }
    let fill = |module: &mut Module, memory: Expr| {
        parts.iter().map(|part| part.store(module, &memory)).collect()
    };
    let read = |cx: &mut Lowering, memory: Expr| {
        let loads = parts.iter().flat_map(|part| part.load(cx.module, &memory)).collect();
        let mut block = vec![Stmt::when(!is_source.clone(), loads)];
        let ends = Block::from_iter(parts.iter().rev().flat_map(|it| it.end(cx.module, &memory)));
        if !ends.is_empty() {
            block.extend([cx.barrier(span), Stmt::when(is_source.clone(), ends)]);
        }
        block
    };
    with_team_buffer(cx, total.convert(Type::U64), is_source.clone(), span, fill, read)
}

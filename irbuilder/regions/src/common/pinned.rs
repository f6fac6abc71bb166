//! The recipes of C++'s objects whose bytes may never move. Each is constructed where it will stay.

use hir::*;

use super::bytes::copy_bytes;

pub fn is_pinned(module: &Module, ty: &Type) -> bool {
    lifecycle(module, ty).is_pinned
}

fn lifecycle(module: &Module, ty: &Type) -> Lifecycle {
    match *ty.innermost() {
        Type::Record(record) => module[record].lifecycle,
        _ => Lifecycle::default(),
    }
}

/// Objects that lie side by side. For a type that is not pinned, only the bytes matter.
pub struct Objects {
    pub first: Expr,
    pub element: Type,
    /// An `I64`.
    pub count: Expr,
}

impl Objects {
    pub fn at(module: &Module, place: &Place) -> Objects {
        let element = place.ty.innermost().clone();
        let count = match place.ty {
            Type::Array(..) => module.size(&place.ty) / module.size(&element).max(Expr::i64(1)),
            _ => Expr::i64(1),
        };
        Objects { first: place.clone().address(), element, count }
    }

    fn lifecycle(&self, module: &Module) -> Lifecycle {
        Some(lifecycle(module, &self.element)).filter(|it| it.is_pinned).unwrap_or_default()
    }

    /// Default construction, in raw storage.
    pub fn construct(&self, module: &mut Module) -> Block {
        let function = self.lifecycle(module).initialize;
        Block::from_iter(function.map(|it| self.each(module, it, None, false)))
    }

    /// Copy construction, in raw storage.
    pub fn copy(&self, module: &mut Module, from: Expr) -> Stmt {
        let function = self.lifecycle(module).copy;
        self.fill(module, function, from)
    }

    pub fn assign(&self, module: &mut Module, from: Expr) -> Stmt {
        let function = self.lifecycle(module).assign;
        self.fill(module, function, from)
    }

    /// Last element first.
    pub fn destroy(&self, module: &mut Module) -> Block {
        let function = self.lifecycle(module).destroy;
        Block::from_iter(function.map(|it| self.each(module, it, None, true)))
    }

    fn fill(&self, module: &mut Module, function: Option<FunctionId>, from: Expr) -> Stmt {
        let bytes = self.count.clone() * module.size(&self.element);
        match function {
            Some(function) => self.each(module, function, Some(from), false),
            None => copy_bytes(self.first.clone(), from, bytes),
        }
    }

    fn each(
        &self,
        module: &mut Module,
        function: FunctionId,
        from: Option<Expr>,
        is_backward: bool,
    ) -> Stmt {
        let arrays = [self.first.clone()].into_iter().chain(from);
        let arrays = arrays.map(|it| it.convert(Type::byte_pointer()));
        if self.count.as_int() == Some(1) {
            return module.call(function, Vec::from_iter(arrays)).eval();
        }
        let mut block = Block::new();
        let step = module.declare(&mut block, Type::I64);
        let index = match is_backward {
            true => self.count.clone() - 1 - module.load(step),
            false => module.load(step),
        };
        let offset = index * module.size(&self.element);
        let call =
            module.call(function, Vec::from_iter(arrays.map(|it| it.offset_bytes(offset.clone()))));
        block.push(Stmt::count(step, Expr::i64(0), self.count.clone(), vec![call.eval()]));
        Stmt::block(block)
    }
}

/// Runs `end` as its block ends.
pub fn deferred(end: Block) -> Option<Stmt> {
    (!end.is_empty()).then(|| StmtKind::Defer(end).into())
}

/// Constructs a place, as a copy of what is at an address or by default, until the end of the block.
pub fn make_for_now(module: &mut Module, place: &Place, original: Option<Expr>) -> Block {
    let objects = Objects::at(module, place);
    let mut block = match original {
        Some(original) => vec![objects.copy(module, original)],
        None => objects.construct(module),
    };
    block.extend(deferred(objects.destroy(module)));
    block
}

//! Writes statements to the block that is being built.

use hir::{Block, DescriptorWord, Expr, ExprKind, Intrinsic, Place, PlaceKind, Stmt, StmtKind, rt};

use super::Lowering;
use crate::Result;

pub fn word(descriptor: &Place, word: DescriptorWord) -> Place {
    let ty = word.ty();
    Place {
        kind: PlaceKind::Described(Box::new(descriptor.clone()), word),
        ty,
        access: hir::Access::empty(),
    }
}

/// A `Bool`: whether the descriptor of an allocatable or pointer has data.
pub fn has_data(descriptor: &Place) -> Expr {
    !word(descriptor, DescriptorWord::Data).load().is_zero()
}

pub fn negated(operand: Expr) -> Expr {
    let ty = operand.ty.clone();
    Expr::new(ExprKind::Unary(hir::UnaryOp::Negate, Box::new(operand)), ty)
}

/// Whether this is a call that may reach the program's own code.
pub fn calls_program(module: &hir::Module, expr: &Expr) -> bool {
    let is_library =
        |callee: hir::FunctionId| module[callee].attributes.contains(hir::Attributes::LIBRARY);
    matches!(&expr.kind, ExprKind::Call(call) if !call.direct_callee().is_some_and(is_library))
}

impl Lowering {
    pub fn emit(&mut self, stmt: impl Into<Stmt>) {
        self.out.push(stmt.into());
    }

    /// Gathers what `inside` emits. Temporaries end with that block.
    pub fn gather<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> (T, Block) {
        let outer = std::mem::take(&mut self.out);
        let result = crate::with_stack(|| inside(self));
        (result, std::mem::replace(&mut self.out, outer))
    }

    pub fn block(&mut self, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let (result, block) = self.gather(inside);
        result.map(|()| block)
    }

    /// Runs `inside`, and ends the temporaries that it makes.
    pub fn enclosed(&mut self, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let block = self.block(inside)?;
        if block.iter().any(|stmt| {
            matches!(stmt.kind, StmtKind::Let(_) | StmtKind::Bind(..) | StmtKind::Defer(_))
        }) {
            self.emit(Stmt::block(block));
        } else {
            self.out.extend(block);
        }
        Ok(())
    }

    /// An expression that holds the statements which `inside` emits for it.
    pub fn contained(&mut self, inside: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let (value, mut block) = self.gather(inside);
        let value = value?;
        if block.is_empty() {
            return Ok(value);
        }
        let mut stmts = Vec::new();
        let result = self.module.declare(&mut stmts, value.ty.clone());
        block.push(self.module.place(result).assign(value));
        stmts.push(Stmt::block(block));
        Ok(self.module.load(result).after(stmts))
    }

    pub fn when(
        &mut self,
        condition: Expr,
        then: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        match condition.as_int() {
            Some(0) => Ok(()),
            Some(_) => self.enclosed(then),
            None => self.block(then).map(|then| self.emit(Stmt::when(condition, then))),
        }
    }

    /// Runs `inside` when the enclosing block is left.
    pub fn defer(&mut self, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let block = self.block(inside)?;
        self.out.extend((!block.is_empty()).then(|| StmtKind::Defer(block).into()));
        Ok(())
    }

    /// Evaluates `value` now.
    pub fn keep(&mut self, value: Expr) -> Expr {
        self.module.keep(&mut self.out, value)
    }

    /// A new variable, set to `value`.
    pub fn define(&mut self, value: Expr) -> Place {
        let variable = self.module.define(&mut self.out, value);
        self.module.place(variable)
    }

    pub fn declare(&mut self, ty: hir::Type) -> Place {
        let variable = self.module.declare(&mut self.out, ty);
        self.module.place(variable)
    }

    /// A nest of loops over a shape, the first dimension innermost. Indices count from 0.
    pub fn each(
        &mut self,
        shape: &[Expr],
        body: impl FnOnce(&mut Self, &[Expr]) -> Result<()>,
    ) -> Result<()> {
        let extents: Vec<_> = shape.iter().map(|extent| self.keep(extent.clone())).collect();
        let counters: Vec<_> =
            shape.iter().map(|_| self.module.declare(&mut self.out, hir::Type::I64)).collect();
        let indices: Vec<_> = counters.iter().map(|&counter| self.module.load(counter)).collect();
        let mut nest = self.block(|this| body(this, &indices))?;
        for (counter, extent) in std::iter::zip(counters, extents) {
            nest = vec![Stmt::count(counter, Expr::i64(0), extent, nest)];
        }
        self.out.extend(nest);
        Ok(())
    }

    /// Tells the vectoriser that the nest which was just emitted stores nothing that another of its
    /// iterations reads, unless the nest calls the program's procedures or has loops of its own.
    pub fn mark_independent(&mut self) {
        let module = &self.module;
        let mut last = self.out.last_mut();
        while let Some(Stmt { kind: StmtKind::For(counted), .. }) = last {
            let is_loop = |stmt: &Stmt| {
                matches!(stmt.kind, StmtKind::For(_) | StmtKind::While(_) | StmtKind::Defer(_))
            };
            let calls = |expr: &Expr| matches!(&expr.kind, ExprKind::Call(call) if call.direct_callee().is_none_or(|callee| !module[callee].attributes.contains(hir::Attributes::LIBRARY)));
            counted.hints.is_independent = !hir::visit::any_stmt(&counted.body, is_loop)
                && !hir::visit::any_expr(&counted.body, calls);
            last = counted.body.first_mut();
        }
    }

    /// The two may overlap.
    pub fn move_bytes(&mut self, to: Expr, from: Expr, bytes: Expr) {
        let call = self.module.call_runtime(rt::memmove, [to, from, bytes]);
        self.emit(call.eval());
    }

    pub fn fill_bytes(&mut self, to: Expr, byte: u8, bytes: Expr) {
        if bytes.as_int() != Some(0) {
            self.emit(
                Expr::intrinsic(
                    Intrinsic::FillBytes,
                    [to, Expr::int(byte, hir::Type::U8), bytes],
                    hir::Type::Void,
                )
                .eval(),
            );
        }
    }

    /// Heap memory, or null. Even no bytes have an address.
    pub fn try_allocate(&mut self, bytes: Expr) -> Expr {
        let call = self.module.call_runtime(rt::malloc, [bytes.max(Expr::i64(1))]);
        self.keep(call)
    }

    pub fn free(&mut self, address: Expr) {
        let call = self.module.call_runtime(rt::free, [address]);
        self.emit(call.eval());
    }

    /// Stops the program with a message that names the current statement, if `condition` holds.
    pub fn fail_if(&mut self, condition: Expr, reason: &str) {
        let place = self.sources.locate(self.span).map(|at| format!("{}:{}: ", at.file, at.line));
        let message = self
            .module
            .string(format!("{}error: {reason}\n", place.unwrap_or_default()).as_bytes());
        let function = self.failure_function();
        let call = self.module.call(function, [message]).eval();
        self.emit(Stmt::when(condition, vec![call, StmtKind::Unreachable.into()]));
    }

    /// Prints its argument and exits, with calls that devices have too.
    fn failure_function(&mut self) -> hir::FunctionId {
        *self.failure.get_or_insert_with(|| {
            let module = &mut self.module;
            let message = module.temporary(hir::Type::byte_pointer());
            let mut text = module.load(message);
            let symbol = hir::Symbol::new("stderr", hir::Linkage::External);
            let stream = module.global(
                hir::Type::byte_pointer(),
                hir::Global { symbol, ..hir::Global::default() },
            );
            text = module.call_runtime(rt::fputs, [text, module.load(stream)]);
            let body = vec![text.eval(), module.call_runtime(rt::exit, [Expr::i32(2)]).eval()];
            let symbol = hir::Symbol::new("fortran.fail", hir::Linkage::Internal);
            let function = module.define_function(
                symbol,
                vec![message],
                hir::Type::Void,
                body,
                source::Span::NONE,
            );
            module[function].attributes =
                hir::Attributes::COLD | hir::Attributes::NEVER_RETURNS | hir::Attributes::LIBRARY;
            function
        })
    }
}

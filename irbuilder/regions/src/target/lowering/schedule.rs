//! Which iterations fall to one thread or team. A static schedule is arithmetic, with no call.

use hir::*;

use crate::common::loops::{Range, Stride, number};

/// The ranges of iterations that one thread or team runs.
pub struct Chunks {
    pub setup: Block,
    /// Moves `range` to the next chunk, and yields whether there is one. `None` if there is
    /// exactly one chunk.
    pub next: Option<Expr>,
    pub range: Range,
    /// Ends each iteration.
    pub after_iteration: Block,
}

/// One of several parties to a loop. All are `U64` and cheap to repeat.
#[derive(Clone)]
pub struct Share {
    pub me: Expr,
    pub parties: Expr,
    pub count: Expr,
}

impl Chunks {
    pub fn one(setup: Block, range: Range) -> Chunks {
        Chunks { setup, next: None, range, after_iteration: Block::new() }
    }

    /// Runs `work` for each chunk.
    pub fn each(self, work: Block) -> Block {
        let mut block = self.setup;
        block.push(match self.next {
            Some(next) => Stmt::repeat(next, work, Block::new()),
            None => Stmt::block(work),
        });
        block
    }

    /// The same chunks of a loop whose iterations start at `first`.
    pub fn shifted(mut self, first: &Expr) -> Chunks {
        self.range.first = self.range.first + first.clone();
        self.range.end = self.range.end + first.clone();
        self
    }
}

impl Share {
    /// One block for each party, with lengths that differ by one at most.
    pub fn block(&self, module: &mut Module, block: &mut Block) -> Range {
        let Share { me, parties, count } = self.clone();
        let each = module.keep(block, count.clone() / parties.clone());
        let extra = module.keep(block, count - each.clone() * parties);
        let first = module.keep(block, me.clone() * each.clone() + me.clone().min(extra.clone()));
        let end = module.keep(block, first.clone() + each + me.less_than(extra).convert(Type::U64));
        Range::new(first, end)
    }

    /// The same, but long blocks are whole multiples of 16 iterations. Then their vectors are as well
    /// aligned as their arrays, and no two parties write to one cache line.
    pub fn aligned_block(&self, module: &mut Module, block: &mut Block) -> Range {
        let is_long = (self.parties.clone() * 256).less_than(self.count.clone());
        let shift = module.keep(block, is_long.select(number(4), number(0)));
        let count =
            module.keep(block, self.count.clone().binary(BinaryOp::ShiftRight, shift.clone()));
        let Range { first, end, .. } = Share { count, ..self.clone() }.block(module, block);
        let [first, end] = [first, end].map(|it| it.binary(BinaryOp::ShiftLeft, shift.clone()));
        let end =
            (self.me.clone() + 1).equals(self.parties.clone()).select(self.count.clone(), end);
        Range::new(module.keep(block, first), module.keep(block, end))
    }

    /// The chunk with this number, which is empty if the loop ends before it.
    pub fn chunk(&self, module: &mut Module, block: &mut Block, index: Expr, size: &Expr) -> Range {
        // A chunk longer than the loop could overflow the product.
        let size = size.clone().min(self.count.clone());
        let first = module.keep(block, index * size.clone());
        let end = module.keep(block, (first.clone() + size).min(self.count.clone()));
        Range::new(first, end)
    }

    /// Blocks, or else chunks of this size dealt round the parties.
    pub fn chunks(&self, module: &mut Module, size: Option<&Expr>) -> Chunks {
        let mut setup = Block::new();
        let Some(size) = size else {
            let range = self.block(module, &mut setup);
            return Chunks::one(setup, range);
        };
        if size.as_int() == Some(1) {
            let stride = Stride::By(self.parties.clone());
            return Chunks::one(
                setup,
                Range { first: self.me.clone(), end: self.count.clone(), stride },
            );
        }
        let index = module.define(&mut setup, self.me.clone());
        let [first, end] = [(); 2].map(|()| module.define(&mut setup, number(0)));
        let mut step = Block::new();
        let range = self.chunk(module, &mut step, module.load(index), size);
        step.extend([
            module.place(first).assign(range.first),
            module.place(end).assign(range.end),
            module.place(index).assign(module.load(index) + self.parties.clone()),
        ]);
        let range = Range::new(module.load(first), module.load(end));
        let next = range.first.clone().less_than(range.end.clone()).after(vec![Stmt::block(step)]);
        Chunks { next: Some(next), ..Chunks::one(setup, range) }
    }
}

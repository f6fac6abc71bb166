//! The iterations of a nest, numbered from 0 in the order of a sequential run.
//!
//! A run of consecutive numbers is decoded once for each row, which leaves a plain inner loop for
//! the vectoriser. A ragged nest has no formula, so its outer loops run and count their rows.

use hir::*;

use super::counted::Divisor;
use super::{Counted, Header, Nest, Part, number};

pub struct Space {
    /// Settled, unless the nest is ragged.
    pub headers: Vec<Header>,
    /// One for each header; none if the nest is ragged.
    pub counts: Vec<Expr>,
    pub total: Expr,
    /// The counts of the inner loops again, if the host has found them.
    divisors: Vec<Divisor>,
    /// Holds the current iteration's number while a body runs.
    pub index: VarId,
}

/// From `first` up to, and not including, `end`. All its operands are cheap to repeat.
#[derive(Clone)]
pub struct Range {
    pub first: Expr,
    pub end: Expr,
    pub stride: Stride,
}

#[derive(Clone)]
pub enum Stride {
    One,
    By(Expr),
    /// Only the first iteration runs, if it is before the end, which is not 0.
    Once,
    /// The same, where a `U32` numbers that iteration in a part of the nest, which stops at the end.
    OnceIn(Box<Part>, Expr),
}

impl Range {
    pub fn new(first: Expr, end: Expr) -> Range {
        Range { first, end, stride: Stride::One }
    }

    /// Whether the last iteration before `end` is one of this range's.
    pub fn finishes(&self, end: Expr) -> Expr {
        let after_first = self.end.clone() - self.first.clone() - 1;
        let lands = match &self.stride {
            Stride::One => Expr::bool(true),
            Stride::By(stride) => (after_first % stride.clone()).is_zero(),
            Stride::Once | Stride::OnceIn(..) => after_first.is_zero(),
        };
        self.first.clone().less_than(self.end.clone()).and(self.end.clone().equals(end)).and(lands)
    }
}

fn repeat(condition: Expr, body: Block, step: Block, hints: LoopHints) -> Stmt {
    StmtKind::While(Box::new(While { condition, tests_first: true, body, step, hints })).into()
}

/// A loop of one pass, which `Continue` can leave.
fn once(body: Block, LoopHints { promise, is_shared, .. }: LoopHints) -> Stmt {
    let hints = LoopHints { promise, is_shared, ..LoopHints::default() };
    let (condition, step) = (Expr::bool(false), Vec::new());
    StmtKind::While(Box::new(While { condition, tests_first: false, body, step, hints })).into()
}

impl Space {
    /// Evaluates the bounds at the end of `block`.
    pub fn new(module: &mut Module, block: &mut Block, nest: &Nest) -> Space {
        let index = module.temporary(Type::U64);
        if nest.is_ragged(module) {
            let total = module.define(block, number(0));
            let headers = nest.headers.clone();
            let (counts, divisors) = (Vec::new(), Vec::new());
            let space = Space { headers, counts, total: module.load(total), divisors, index };
            let grown = module.load(total) + space.innermost().count(module);
            let mut walk: Block = nest.variables().into_iter().map(Stmt::declare).collect();
            walk.extend(space.each_row(vec![module.place(total).assign(grown)]));
            block.push(Stmt::block(walk));
            return space;
        }
        let headers: Vec<_> = nest.headers.iter().map(|it| it.settled(module, block)).collect();
        let counts: Vec<_> =
            headers.iter().map(|it| module.keep(block, it.count(module))).collect();
        let total = counts.iter().cloned().fold(number(1), |all, count| all * count);
        Space { total: module.keep(block, total), headers, counts, divisors: Vec::new(), index }
    }

    /// Goes by the host's counts from here on.
    pub fn adopt(&mut self, Counted { last, lengths }: Counted) {
        self.total = last + 1;
        self.divisors = lengths;
    }

    pub fn whole(&self) -> Range {
        Range::new(number(0), self.total.clone())
    }

    fn innermost(&self) -> &Header {
        &self.headers[self.headers.len() - 1]
    }

    fn each_row(&self, row: Block) -> Block {
        let outer = self.headers.iter().rev().skip(1);
        outer.fold(row, |body, header| vec![header.clone().around(body, LoopHints::default())])
    }

    /// Gives the loops' variables the values that a sequential run leaves in them.
    pub fn final_values(&self, module: &Module) -> Block {
        let finish =
            |header: &Header, count| module.place(header.variable).assign(header.value_at(count));
        if self.counts.is_empty() {
            return self.each_row(vec![finish(self.innermost(), self.innermost().count(module))]);
        }
        self.headers.iter().zip(&self.counts).map(|(it, count)| finish(it, count.clone())).collect()
    }

    /// A number of iterations as so many of each loop's, innermost first.
    fn digits(&self, module: &mut Module, block: &mut Block, mut rest: Expr) -> Vec<Expr> {
        let mut digits = Vec::new();
        for (depth, count) in self.counts[1..].iter().enumerate().rev() {
            let (outer, count) = match self.divisors.get(depth) {
                Some(divisor) => (divisor.quotient(rest.clone()), &divisor.value),
                None => {
                    let [rest, length] =
                        [&rest, count].map(|it| it.clone().convert(self.number_type()));
                    ((rest / length).convert(Type::U64), count)
                }
            };
            let outer = module.keep(block, outer);
            digits.push(module.keep(block, rest - outer.clone() * count.clone()));
            rest = outer;
        }
        digits.push(rest);
        digits
    }

    fn set_variables(&self, module: &Module, positions: &[Expr]) -> Block {
        let each = self.headers.iter().rev().zip(positions);
        each.map(|(it, at)| module.place(it.variable).assign(it.value_in(at.clone()))).collect()
    }

    /// Runs a range of a nest that is not empty. Each pass adds the stride to the loops' positions
    /// with carries, since a GPU has no instruction for division.
    fn stride_with_carries(
        &self,
        module: &mut Module,
        range: &Range,
        stride: &Expr,
        body: Block,
        hints: LoopHints,
    ) -> Block {
        let (index, current) = (module.place(self.index), module.load(self.index));
        let (mut block, mut later, mut step) = (Block::new(), Block::new(), Block::new());
        let firsts = self.digits(module, &mut block, current.clone());
        let strides = self.digits(module, &mut later, stride.clone());
        let (mut positions, mut carry) = (Vec::new(), Expr::bool(false));
        let loops = self.headers.iter().zip(&self.counts).rev();
        for ((header, count), (first, stride)) in loops.zip(firsts.into_iter().zip(strides)) {
            let ty = header.position_type();
            let position = module.define(&mut block, first.convert(ty.clone()));
            let digit = module.define(&mut block, Expr::int(0, ty.clone()));
            later.push(module.place(digit).assign(stride.convert(ty.clone())));
            let (count, at) = (count.clone().convert(ty.clone()), module.load(position));
            let moves = module.keep(&mut step, module.load(digit) + carry.convert(ty));
            carry =
                module.keep(&mut step, (count.clone() - 1 - at.clone()).less_than(moves.clone()));
            let back = carry.clone().select(count, at.like(0));
            step.push(module.place(position).assign(at.clone() + moves - back));
            positions.push(at);
        }
        // Most threads of a large launch have one iteration.
        block
            .push(Stmt::when(stride.clone().less_than(range.end.clone() - current.clone()), later));
        step.push(index.assign(current.clone() + stride.clone()));
        let mut pass = self.set_variables(module, &positions);
        pass.push(Stmt::block(body));
        block.push(repeat(current.less_than(range.end.clone()), pass, step, hints));
        block
    }

    /// Runs `body` for each iteration of the range. The loops' variables are in scope.
    pub fn run(&self, module: &mut Module, range: &Range, body: Block, hints: LoopHints) -> Stmt {
        let (index, current) = (module.place(self.index), module.load(self.index));
        let mut block = vec![Stmt::declare(self.index), index.clone().assign(range.first.clone())];
        if self.counts.is_empty() {
            block.extend(self.run_ragged(module, range, body, hints));
            return Stmt::block(block);
        }
        let goes_on = current.clone().less_than(range.end.clone());
        let must_divide =
            self.divisors.is_empty() && self.counts[1..].iter().any(|it| it.as_int().is_none());
        if let (Stride::By(stride), true) = (&range.stride, must_divide) {
            block.push(Stmt::when(
                goes_on,
                self.stride_with_carries(module, range, stride, body, hints),
            ));
            return Stmt::block(block);
        }
        let mut pass = Block::new();
        let positions = match &range.stride {
            Stride::OnceIn(part, own) => part.positions(module, &mut pass, own.clone()),
            _ => self.digits(module, &mut pass, current.clone()),
        };
        pass.extend(self.set_variables(module, &positions));
        match &range.stride {
            Stride::OnceIn(part, own) => {
                pass.push(once(body, hints));
                let is_within = own.clone().compare(Comparison::LessEqual, part.last.clone());
                block.push(Stmt::when(is_within, pass));
            }
            Stride::Once => {
                pass.push(once(body, hints));
                let [own, last] =
                    [current, range.end.clone() - 1].map(|it| it.convert(self.number_type()));
                block.push(Stmt::when(own.compare(Comparison::LessEqual, last), pass));
            }
            Stride::By(stride) if self.number_type() == Type::U32 => {
                pass.push(Stmt::block(body));
                let narrow = self.stride_narrowly(module, range, stride, pass, hints);
                block.push(Stmt::when(goes_on, narrow));
            }
            Stride::By(stride) => {
                pass.push(Stmt::block(body));
                block.push(repeat(
                    goes_on,
                    pass,
                    vec![index.assign(current + stride.clone())],
                    hints,
                ));
            }
            Stride::One => {
                let step =
                    vec![index.assign(current.clone() + 1), self.innermost().advance(module)];
                if let [_, .., count] = &self.counts[..] {
                    let row_end = (current.clone() - positions[0].clone() + count.clone())
                        .min(range.end.clone());
                    let row_end = module.keep(&mut pass, row_end);
                    pass.push(repeat(current.less_than(row_end), body, step, hints));
                    block.push(Stmt::repeat(goes_on, pass, Vec::new()));
                } else {
                    block.extend(pass);
                    block.push(repeat(goes_on, body, step, hints));
                }
            }
        }
        Stmt::block(block)
    }

    /// Runs what `piece` gives for each part of a range that lies in one row. That gets the part's
    /// length, and finds the loops' variables at its first iteration. The nest is not ragged.
    pub fn run_pieces(
        &self,
        module: &mut Module,
        range: &Range,
        piece: impl FnOnce(&mut Module, Expr) -> Block,
    ) -> Stmt {
        let (mut block, mut pass) = (Block::new(), Block::new());
        let index = module.define(&mut block, range.first.clone());
        let current = module.load(index);
        let positions = self.digits(module, &mut pass, current.clone());
        pass.extend(self.set_variables(module, &positions));
        let in_row = self.counts[self.counts.len() - 1].clone() - positions[0].clone();
        let length = module.keep(&mut pass, in_row.min(range.end.clone() - current.clone()));
        pass.extend(piece(module, length.clone()));
        pass.push(module.place(index).assign(current.clone() + length));
        block.push(Stmt::repeat(current.less_than(range.end.clone()), pass, Block::new()));
        Stmt::block(block)
    }

    /// The narrowest type that is sure to hold every iteration's number.
    fn number_type(&self) -> Type {
        let is_narrow = matches!(&self.headers[..], [only] if only.position_type() == Type::U32)
            || self.total.as_int().is_some_and(|total| total <= u32::MAX.into());
        if is_narrow { Type::U32 } else { Type::U64 }
    }

    /// Runs a range that is not empty with a 32-bit counter, which on a GPU takes half the registers.
    /// It tests the counter before it moves it, since the number after the last may not fit.
    fn stride_narrowly(
        &self,
        module: &mut Module,
        range: &Range,
        stride: &Expr,
        mut pass: Block,
        hints: LoopHints,
    ) -> Block {
        let mut block = Block::new();
        let skipped = (stride.clone() - 1).min(number(u32::MAX.into()));
        let [last, skipped] = [range.end.clone() - 1, skipped]
            .map(|it| module.keep(&mut block, it.convert(Type::U32)));
        let limit = module.keep(&mut block, last.max(skipped.clone()) - skipped.clone());
        let counter = module.define(&mut block, range.first.clone().convert(Type::U32));
        let goes_on = module.define(&mut block, Expr::bool(true));
        let current = module.load(counter);
        pass.insert(0, module.place(self.index).assign(current.clone().convert(Type::U64)));
        let step = vec![
            module.place(goes_on).assign(current.clone().less_than(limit)),
            module.place(counter).assign(current + skipped + 1),
        ];
        block.push(repeat(module.load(goes_on), pass, step, hints));
        block
    }

    fn run_ragged(
        &self,
        module: &mut Module,
        range: &Range,
        body: Block,
        hints: LoopHints,
    ) -> Block {
        let (mut block, mut row) = (Block::new(), Block::new());
        let (index, current) = (module.place(self.index), module.load(self.index));
        let row_start = module.define(&mut block, number(0));
        let header = self.innermost().settled(module, &mut row);
        let row_end = module.keep(&mut row, module.load(row_start) + header.count(module));
        let stop = module.keep(&mut row, row_end.clone().min(range.end.clone()));
        let value = header.value_at(current.clone() - module.load(row_start));
        let pass = vec![module.place(header.variable).assign(value), Stmt::block(body)];
        let next = match &range.stride {
            Stride::One => current.clone() + 1,
            Stride::By(stride) => current.clone() + stride.clone(),
            Stride::Once | Stride::OnceIn(..) => range.end.clone(),
        };
        row.push(repeat(current.less_than(stop), pass, vec![index.assign(next)], hints));
        row.push(module.place(row_start).assign(row_end));
        block.extend(self.each_row(row));
        block
    }
}

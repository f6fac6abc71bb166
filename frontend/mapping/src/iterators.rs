//! Items that have iterators, and so stand for any number of entries.

use abi::map::MapFlags;
use hir::uses::free_variables_of;
use hir::{Block, Comparison, Expr, Module, Stmt, Type};

use crate::designator::{Root, Step, Subscript};
use crate::planner::{Planner, Purpose};
use crate::request::Request;
use crate::{Range, Repeat, Rule};

/// Runs `body` for each combination of the iterators' values.
pub fn for_each(module: &mut Module, ranges: &[Range], body: Block) -> Block {
    ranges.iter().rev().fold(body, |body, range| {
        let ty = module[range.variable].ty.clone();
        // A wide counter cannot wrap when it steps past the end of a narrow iterator's range.
        let wide = if ty.is_pointer() { ty.clone() } else { Type::I64 };
        let mut block = Vec::new();
        let counter = module.define(&mut block, range.begin.clone().convert(wide.clone()));
        let end = module.keep(&mut block, range.end.clone().convert(wide));
        let step = module.keep(&mut block, range.step.clone().convert(Type::I64));
        let current = module.load(counter);

        let rises = Expr::i64(0).less_than(step.clone());
        let falls = step.clone().less_than(Expr::i64(0));
        let is_above = current.clone().compare(Comparison::Greater, end.clone());
        let goes_on = rises.select(current.clone().less_than(end), falls.and(is_above));
        let value = module.place(range.variable).assign(current.clone().convert(ty.clone()));
        let body = [Stmt::declare(range.variable), value].into_iter().chain(body).collect();
        let next = if ty.is_pointer() { current.offset(step) } else { current + step };
        block.push(Stmt::repeat(goes_on, body, vec![module.place(counter).assign(next)]));
        block
    })
}

impl Planner<'_> {
    /// Adds a repeat. Returns the span of the array that the iterators index, if that must be
    /// allocated in one piece.
    pub fn repeat(&mut self, mut request: Request) -> Option<Request> {
        let span = self.indexed_span(&mut request);
        let ranges = std::mem::take(&mut request.iterators);
        let purpose = match self.purpose {
            Purpose::Compute | Purpose::Mapper(_) => Purpose::Enter,
            other => other,
        };
        let mut inner = Planner::new(self.module, self.diagnostics, purpose);
        inner.add_single(std::slice::from_ref(&request));
        let (body, flags, origin) = (inner.plan, request.flags, request.origin);
        self.plan.repeats.push(Repeat { ranges, body, flags, origin });
        span
    }

    fn indexed_span(&mut self, request: &mut Request) -> Option<Request> {
        let varies = |value: &Expr| {
            let uses = free_variables_of(self.module, value);
            request.iterators.iter().any(|range| uses.contains_key(&range.variable))
        };
        let designator = &request.designator;
        if request.is_contents
            || matches!(self.purpose, Purpose::Exit | Purpose::Update)
            || matches!(&designator.root, Root::Address(address) if varies(address))
        {
            return None;
        }
        let (index, subscript) =
            designator.steps.iter().enumerate().find_map(|(index, step)| {
                let Step::Index(subscript) = step else { return None };
                (varies(&subscript.lower) || subscript.length.as_ref().is_some_and(varies))
                    .then(|| (index, subscript.clone()))
            })?;
        let (before, after) = designator.steps.split_at(index);
        let holds_pointers = after.iter().any(Step::is_through);
        let pointers_before = before.iter().filter(|step| step.is_through()).count();
        if holds_pointers && request.pointers_mapped.is_none_or(|mapped| mapped > pointers_before) {
            return None;
        }

        let prefix = designator.prefix(index, subscript.scale.clone());
        let all = prefix.then(Step::Index(self.bounds(&request.iterators, subscript)));
        let mut span = request.companion(all, MapFlags::empty(), Rule::Parent);
        span.iterators.clear();
        let mapped = pointers_before + usize::from(holds_pointers);
        request.pointers_mapped = request.pointers_mapped.map(|_| mapped);
        Some(if holds_pointers { span.into_support() } else { span })
    }

    /// The smallest section that holds the subscript for every value of the iterators.
    fn bounds(&mut self, ranges: &[Range], subscript: Subscript) -> Subscript {
        let (module, setup) = (&mut *self.module, &mut self.plan.setup);
        let low = module.define(setup, Expr::i64(i64::MAX));
        let high = module.define(setup, Expr::i64(i64::MIN));
        let mut body = Vec::new();
        let lower = module.keep(&mut body, subscript.lower);
        let upper = lower.clone() + subscript.length.unwrap_or(Expr::i64(1));
        body.push(module.place(low).assign(module.load(low).min(lower)));
        body.push(module.place(high).assign(module.load(high).max(upper)));
        setup.push(Stmt::block(for_each(module, ranges, body)));

        let clear = [low, high].map(|bound| module.place(bound).assign(Expr::i64(0)));
        setup.push(Stmt::when(module.load(high).less_than(module.load(low)), clear.into()));
        Subscript::range(module.load(low), module.load(high) - module.load(low), subscript.scale)
    }
}

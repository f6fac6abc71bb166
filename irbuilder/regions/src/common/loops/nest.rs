//! Takes a loop construct's body apart: the loops that it collapses, and what they run.

use hir::uses::{Usage, free_variables, free_variables_of};
use hir::*;
use source::{Diagnostics, Span};

use super::Header;
use crate::common::rewrite;

#[derive(Default)]
pub struct Nest {
    /// What stands before the outermost loop, and the declarations of the loops' variables.
    pub before: Block,
    /// Outermost first.
    pub headers: Vec<Header>,
    /// The innermost loop's body. Code between the loops is moved into it, as OpenMP allows.
    pub body: Block,
    pub hints: LoopHints,
}

fn leads_to_loop(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::For(_) => true,
        StmtKind::Block(inner) => inner.iter().any(leads_to_loop),
        _ => false,
    }
}

/// The statements before the first loop of `block`, the loop, and those after it.
fn split(mut block: Block) -> Option<(Block, For, Block)> {
    let position = block.iter().position(leads_to_loop)?;
    let rest = block.split_off(position + 1);
    match block.pop()?.kind {
        StmtKind::For(counted) => Some((block, *counted, rest)),
        StmtKind::Block(inner) => {
            let (before, counted, mut after) = split(inner)?;
            block.extend(before);
            after.extend(rest);
            Some((block, counted, after))
        }
        _ => None,
    }
}

impl Nest {
    /// Reports a body that is not `depth` loops with bounds that are fixed on entry.
    pub fn take(
        module: &Module,
        body: Block,
        depth: usize,
        span: Span,
        diagnostics: &mut Diagnostics,
    ) -> Option<Nest> {
        let nest = Nest::parse(module, body, depth);
        if nest.is_none() {
            let message = format!("this construct needs {depth} nested loops with fixed bounds");
            diagnostics.error(span, message).help("compute the loops' bounds before the directive");
        }
        nest
    }

    /// The nest under any further leaves of the same directive, which `body` keeps.
    pub fn peek(module: &Module, body: &[Stmt], depth: usize) -> Option<Nest> {
        let mut body = body.to_vec();
        while let Some((construct, _)) = rewrite::sole_construct(&body) {
            let leaf = construct.leaf;
            rewrite::dissolve(&mut body, leaf);
        }
        Nest::parse(module, body, depth)
    }

    fn parse(module: &Module, mut body: Block, depth: usize) -> Option<Nest> {
        let mut nest = Nest::default();
        let (mut ahead, mut behind) = (Block::new(), Block::new());
        for level in 0..depth {
            let (before, counted, after) = split(body)?;
            let header = Header::of(&counted);
            let declares_it =
                |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let(it) if it == header.variable);
            let (outside, between): (Block, Block) =
                before.into_iter().partition(|stmt| level == 0 || declares_it(stmt));
            nest.before.extend(outside);
            ahead.extend(between);
            if (level == 0 && !after.iter().all(rewrite::is_idle))
                || changes_bounds(module, &ahead, &header)
            {
                return None;
            }
            behind.splice(0..0, after);
            nest.headers.push(header);
            let promise = nest.hints.promise.or(counted.hints.promise);
            nest.hints = LoopHints { promise, ..counted.hints };
            body = counted.body;
        }
        ahead.push(if behind.is_empty() { Stmt::block(body) } else { rewrite::once(body) });
        ahead.extend(behind);
        nest.body = ahead;
        Some(nest)
    }

    pub fn variables(&self) -> Vec<VarId> {
        self.headers.iter().map(|header| header.variable).collect()
    }

    pub fn declares(&self, variable: VarId) -> bool {
        declares(&self.before, variable)
    }

    /// Whether an inner loop's bounds depend on an outer loop's variable.
    pub fn is_ragged(&self, module: &Module) -> bool {
        let variables = self.variables();
        let inner_bounds = self.headers.iter().skip(1).flat_map(Header::bounds);
        let mut used = inner_bounds.flat_map(|bound| free_variables_of(module, bound).into_keys());
        used.any(|variable| variables.contains(&variable))
    }
}

fn declares(block: &[Stmt], variable: VarId) -> bool {
    block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Let(it) if it == variable))
}

fn changes_bounds(module: &Module, between: &[Stmt], header: &Header) -> bool {
    let uses = free_variables(module, between);
    let is_changed = |variable| {
        declares(between, variable)
            || uses.get(&variable).is_some_and(|it| it.contains(Usage::WRITTEN))
    };
    let bounds = header.bounds().into_iter();
    bounds.flat_map(|bound| free_variables_of(module, bound).into_keys()).any(is_changed)
}

//! Loops with nothing between them, and the exchange of their places.

use hir::*;
use source::Span;

use crate::common::loops::Header;
use crate::common::loops::marked::as_loop;
use crate::common::rewrite;

/// The one statement of a block that does anything, however many blocks it is in.
fn sole(block: &[Stmt]) -> Option<&Stmt> {
    let mut busy = block.iter().filter(|it| !rewrite::is_idle(it));
    match busy.next().filter(|_| busy.next().is_none())? {
        Stmt { kind: StmtKind::Block(inner), .. } => sole(inner),
        only => Some(only),
    }
}

/// The loop that is all of a block, perhaps under a construct, and where it stands.
pub fn only_loop(block: &[Stmt]) -> Option<(Span, &For)> {
    let only = sole(block)?;
    let only = as_loop(only).map_or(Some(only), |(_, body)| sole(body))?;
    let StmtKind::For(counted) = &only.kind else { return None };
    Some((only.span, counted))
}

/// The loop that is all of a block, the loop that is all of that one, and so on.
pub fn chain(block: &[Stmt]) -> impl Iterator<Item = (Span, &For)> {
    std::iter::successors(only_loop(block), |(_, outer)| only_loop(&outer.body))
}

/// Moves one loop of a block's [`chain`] to another level. Constructs stay where they are. Each
/// loop that moves gets a variable of its own.
pub fn move_loop(block: &mut Block, from: usize, to: usize) {
    let loops = chain(block).take(from.max(to) + 1);
    let mut headers = Vec::from_iter(loops.map(|(span, it)| (Header::of(it), it.hints, span)));
    let moved = headers.remove(from);
    headers.insert(to, moved);
    let counters = Vec::from_iter(headers.iter().map(|it| it.0.variable));
    replace_headers(block, &headers, &counters);
}

fn replace_headers(block: &mut Block, headers: &[(Header, LoopHints, Span)], counters: &[VarId]) {
    let Some(((header, hints, span), inner)) = headers.split_first() else { return };
    block.retain(|it| !matches!(it.kind, StmtKind::Let(it) if counters.contains(&it)));
    let Some(position) = block.iter().position(|it| !rewrite::is_idle(it)) else { return };
    let stmt = &mut block[position];
    match &mut stmt.kind {
        StmtKind::Block(inside) | StmtKind::Construct(_, inside) => {
            replace_headers(inside, headers, counters)
        }
        StmtKind::For(counted) => {
            let mut body = std::mem::take(&mut counted.body);
            replace_headers(&mut body, inner, counters);
            *stmt = header.clone().around(body, *hints).at(*span);
            block.insert(position, Stmt::declare(header.variable));
        }
        _ => {}
    }
}

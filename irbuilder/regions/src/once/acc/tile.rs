//! The `tile` clause of a loop.

use directives::{Constant, Leaf};
use hir::*;

use crate::common::context::Context;
use crate::common::loops::{Nest, number};
use crate::common::rewrite;

/// What `*` stands for.
const USUAL_SIZE: i64 = 16;

fn take_sizes(construct: &mut Construct) -> Option<Vec<Expr>> {
    let size = |it: &Expr| if it.as_int() == Some(0) { Expr::i64(USUAL_SIZE) } else { it.clone() };
    let sizes = construct.take(|kind| match kind {
        ClauseKind::Sizes(sizes) => Some(sizes.iter().map(size).collect()),
        _ => None,
    });
    sizes.into_iter().next()
}

pub fn in_order(construct: &mut Construct, body: Block) -> Block {
    let Some(sizes) = take_sizes(construct) else { return body };
    vec![Stmt::construct(
        rewrite::like(construct, Leaf::Tile, vec![ClauseKind::Sizes(sizes)]),
        body,
    )]
}

/// Makes one rectangular nest of the tiles and their elements, for gangs and threads to share.
/// Elements past the loops' ends do nothing.
pub fn collapse_tiles(cx: &mut Context, construct: &mut Construct, body: Block) -> Block {
    let Some(sizes) = take_sizes(construct) else { return body };
    let depth = sizes.len();
    let Some(nest) = Nest::take(cx.module, body, depth, construct.span, cx.diagnostics) else {
        return Block::new();
    };
    if nest.is_ragged(cx.module) {
        cx.diagnostics.error(construct.span, "`tile` needs loops whose bounds are independent");
    }
    let module = &mut *cx.module;
    let (mut tiles, mut elements, mut body) = (Vec::new(), Vec::new(), Block::new());
    let mut is_inside = Expr::bool(true);
    for (header, size) in nest.headers.iter().zip(sizes) {
        let (count, size) = (header.count(module), size.convert(Type::U64).max(number(1)));
        let [tile, element] = [(); 2].map(|()| module.temporary(Type::U64));
        let index = module.load(tile) * size.clone() + module.load(element);
        is_inside = is_inside.and(index.clone().less_than(count.clone()));
        tiles.push((tile, (count + size.clone() - 1) / size.clone()));
        elements.push((element, size));
        body.extend([
            Stmt::declare(header.variable),
            module.place(header.variable).assign(header.value_at(index)),
        ]);
    }
    body.extend(nest.body);
    let mut body = vec![Stmt::when(is_inside, body)];
    for (variable, limit) in tiles.into_iter().chain(elements).rev() {
        body = vec![Stmt::declare(variable), Stmt::count(variable, number(0), limit, body)];
    }
    construct.take_constant(Constant::Collapse);
    let collapse = ClauseKind::Constant(Constant::Collapse, 2 * depth as u32);
    construct.clauses.push(rewrite::implied(collapse, construct.span));
    [nest.before, body].concat()
}

//! `tile` and `unroll`, which make loops of loops before any other construct looks at them.

use directives::{Constant, Flag, Leaf, Role};
use hir::uses::loop_depth;
use hir::visit::VisitorMut;
use hir::*;

use super::{Header, Nest, number};
use crate::{Context, rewrite};

/// The factor of `unroll partial`, when it gives none and another construct shares the loop.
const USUAL_FACTOR: u32 = 4;

pub fn apply(cx: &mut Context, body: &mut Block) {
    Transformer { cx, claimed: 0, kept: Vec::new() }.block(body);
}

struct Transformer<'a, 'b> {
    cx: &'a mut Context<'b>,
    /// How many of the next loops belong to an enclosing construct.
    claimed: usize,
    /// The `lastprivate` variables of that construct.
    kept: Vec<VarId>,
}

fn tile_sizes(construct: &Construct) -> Option<Vec<Expr>> {
    construct.kinds().find_map(|kind| match kind {
        ClauseKind::Sizes(sizes) => Some(sizes.clone()),
        _ => None,
    })
}

impl VisitorMut for Transformer<'_, '_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        let (claimed, kept) = (self.claimed, self.kept.len());
        self.claimed = match &stmt.kind {
            StmtKind::Construct(construct, _) => {
                self.kept.extend(construct.kinds().filter_map(|kind| match kind {
                    ClauseKind::Listed(Role::LastPrivate, item) => item.place.as_variable(),
                    _ => None,
                }));
                match construct.leaf {
                    Leaf::Tile => tile_sizes(construct).map_or(1, |sizes| sizes.len()),
                    Leaf::Unroll => 1,
                    _ => loop_depth(construct),
                }
            }
            StmtKind::For(_) => claimed.saturating_sub(1),
            StmtKind::Block(_) => claimed,
            _ => 0,
        };
        self.walk_stmt(stmt);
        self.claimed = claimed;
        self.kept.truncate(kept);
        if matches!(rewrite::leaf_of(stmt), Some(Leaf::Tile | Leaf::Unroll))
            && let Some((construct, body)) = rewrite::take_construct(stmt)
        {
            stmt.kind = StmtKind::Block(self.transform(construct, body).unwrap_or_default());
        }
    }
}

impl Transformer<'_, '_> {
    fn transform(&mut self, mut construct: Construct, body: Block) -> Option<Block> {
        let span = construct.span;
        let factor = construct.take_constant(Constant::Partial);
        let unroll = match (construct.take_flag(Flag::Full), factor) {
            _ if construct.leaf == Leaf::Tile => None,
            (true, _) => Some(Unroll::Full),
            (_, None | Some(0)) => Some(Unroll::Heuristic),
            (_, Some(factor)) => Some(Unroll::By(factor)),
        };
        let factor = factor.filter(|&factor| factor > 0).unwrap_or(USUAL_FACTOR);
        let sizes = tile_sizes(&construct).unwrap_or_else(|| vec![number(factor.into())]);
        construct.clauses.retain(|clause| !matches!(clause.kind, ClauseKind::Sizes(_)));
        construct.finish(self.cx.diagnostics);

        let mut nest = Nest::take(self.cx.module, body, sizes.len(), span, self.cx.diagnostics)?;
        nest.hints.unroll = unroll;
        if unroll.is_some() && self.claimed == 0 {
            nest.before.push(nest.headers.remove(0).around(nest.body, nest.hints));
            return Some(nest.before);
        }
        if nest.is_ragged(self.cx.module) {
            self.cx.diagnostics.error(span, "`tile` needs loops whose bounds are independent");
            return None;
        }
        if self.claimed > 0 && nest.variables().iter().any(|it| self.kept.contains(it)) {
            self.cx.diagnostics.unsupported(span, "`lastprivate` of a transformed loop's variable");
        }
        Some(self.tile(nest, sizes))
    }

    /// The new loops' bounds are whole expressions, so that they can be collapsed with others.
    fn tile(&mut self, nest: Nest, sizes: Vec<Expr>) -> Block {
        let module = &mut *self.cx.module;
        let (mut floors, mut tiles) = (Vec::new(), Vec::new());
        let (mut body, mut after) = (Block::new(), Block::new());
        for (header, size) in nest.headers.iter().zip(sizes) {
            let (count, size) = (header.count(module), size.convert(Type::U64).max(number(1)));
            let [floor, tile] = [(); 2].map(|()| module.temporary(Type::U64));
            let rising = |variable, start, limit, step| Header {
                variable,
                start,
                relation: Relation::Less,
                limit,
                step,
            };
            let end = (module.load(floor) + size.clone()).min(count.clone());
            floors.push(rising(floor, number(0), count.clone(), size));
            tiles.push(rising(tile, module.load(floor), end, number(1)));
            let variable = module.place(header.variable);
            body.push(Stmt::declare(header.variable));
            body.push(variable.clone().assign(header.value_at(module.load(tile))));
            if self.claimed == 0 {
                after.push(variable.assign(header.value_at(count)));
            }
        }
        body.extend(nest.body);
        let mut hints = nest.hints;
        for header in floors.into_iter().chain(tiles).rev() {
            body = vec![
                Stmt::declare(header.variable),
                header.around(body, std::mem::take(&mut hints)),
            ];
        }
        [nest.before, body, after].concat()
    }
}

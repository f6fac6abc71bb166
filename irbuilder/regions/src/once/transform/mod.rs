//! `tile`, `unroll` and their kin, which make loops of loops before any other construct looks at them.
//!
//! ```text
//! #tile sizes(4) {              =>  for %1 = 0 less 10 by 4 {
//!   for i = 0 less 10 { f(i) }        for %2 = %1 less (%1 + 4) min 10 { i = %2; f(i) }
//! }                                 }
//! ```

mod reorder;

use directives::{Constant, Flag, Leaf, Role};
use hir::uses::loop_depth;
use hir::visit::VisitorMut;
use hir::*;

use self::reorder::Reorderer;
use crate::common::context::Context;
use crate::common::loops::{Nest, number};
use crate::common::rewrite;

/// The factor of `unroll partial`, when it gives none and another construct shares the loop.
const USUAL_FACTOR: u32 = 4;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| Transformer { cx, claimed: 0, kept: Vec::new() }.block(body));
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
                if construct.leaf.transforms_loops() {
                    tile_sizes(construct).map_or(1, |sizes| sizes.len())
                } else {
                    loop_depth(construct)
                }
            }
            StmtKind::For(_) => claimed.saturating_sub(1),
            StmtKind::Block(_) => claimed,
            _ => 0,
        };
        self.walk_stmt(stmt);
        self.claimed = claimed;
        self.kept.truncate(kept);
        if rewrite::leaf_of(stmt).is_some_and(Leaf::transforms_loops)
            && let Some((construct, body)) = rewrite::take_construct(stmt)
        {
            stmt.kind = StmtKind::Block(self.transform(construct, body).unwrap_or_default());
        }
    }
}

impl Transformer<'_, '_> {
    fn transform(&mut self, mut construct: Construct, body: Block) -> Option<Block> {
        let (leaf, span) = (construct.leaf, construct.span);
        let factor = construct.take_constant(Constant::Partial);
        let unroll = match (construct.take_flag(Flag::Full), factor) {
            _ if leaf != Leaf::Unroll => None,
            (true, _) => Some(Unroll::Full),
            (_, None | Some(0)) => Some(Unroll::Heuristic),
            (_, Some(factor)) => Some(Unroll::By(factor)),
        };
        let factor = factor.filter(|&factor| factor > 0).unwrap_or(USUAL_FACTOR);
        let sizes = tile_sizes(&construct).unwrap_or_else(|| vec![number(factor.into())]);
        construct.clauses.retain(|clause| !matches!(clause.kind, ClauseKind::Sizes(_)));
        construct.finish(self.cx.diagnostics);

        let bodies = match leaf {
            Leaf::Fuse => body.into_iter().map(|stmt| vec![stmt]).collect(),
            _ => vec![body],
        };
        let take = |body| Nest::take(self.cx.module, body, sizes.len(), span, self.cx.diagnostics);
        let mut nests: Vec<Nest> = bodies.into_iter().map(take).collect::<Option<_>>()?;
        nests.first_mut()?.hints.unroll = unroll;
        if unroll.is_some() && self.claimed == 0 {
            let mut nest = nests.pop()?;
            nest.before.push(nest.headers.remove(0).around(nest.body, nest.hints));
            return Some(nest.before);
        }
        if nests.iter().any(|nest| nest.is_ragged(self.cx.module)) {
            let message = "this transformation needs loops whose bounds are independent";
            self.cx.diagnostics.error(span, message);
            return None;
        }
        let mut variables = nests.iter().flat_map(Nest::variables);
        if self.claimed > 0 && variables.any(|it| self.kept.contains(&it)) {
            self.cx.diagnostics.unsupported(span, "`lastprivate` of a transformed loop's variable");
        }
        Some(Reorderer::apply(self.cx.module, leaf, nests, &sizes, self.claimed > 0))
    }
}

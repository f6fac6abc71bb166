//! Has a parallel loop reduce into a scalar what it sums in one element.
//!
//! ```text
//! #loop reduction(+: y[i]) {       =>  if the loop has an iteration {
//!   for j { y[i] += m[i][j] }            let s = y[i]
//! }                                      #loop reduction(+: s) { for j { s += m[i][j] } }
//!                                        y[i] = s
//!                                      }
//! ```

use directives::ReductionKind;
use hir::visit::VisitorMut;
use hir::*;

use crate::common::context::Context;
use crate::common::loops::Header;
use crate::common::loops::marked::{as_loop, first_loop, reductions};
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| {
        rewrite::each_stmt_mut(body, |stmt| {
            use_scalars(cx.module, stmt);
            true
        })
    });
}

fn use_scalars(module: &mut Module, stmt: &mut Stmt) -> Option<()> {
    let (construct, body) = as_loop(stmt)?;
    let is_element = |it: &&Reduction| {
        it.kind == ReductionKind::Implied && it.item.place.as_variable().is_none()
    };
    let elements =
        Vec::from_iter(reductions(construct).filter(is_element).map(|it| it.item.place.clone()));
    let header = Header::of(first_loop(body).filter(|_| !elements.is_empty())?.0);
    let (mut block, mut stores) = (Block::new(), Block::new());
    for element in elements {
        let scalar = module.define(&mut block, element.clone().load());
        Replacer { element: &element, scalar: module.place(scalar) }.stmt(stmt);
        stores.push(element.assign(module.load(scalar)));
    }
    block.push(stmt.clone());
    block.extend(stores);
    stmt.kind = Stmt::when(header.continues(header.start.clone()), block).kind;
    Some(())
}

struct Replacer<'a> {
    element: &'a Place,
    scalar: Place,
}

impl VisitorMut for Replacer<'_> {
    fn place(&mut self, place: &mut Place) {
        if same_place(place, self.element) {
            *place = self.scalar.clone()
        } else {
            self.walk_place(place)
        }
    }
}

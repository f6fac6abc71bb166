//! Fixes which data a deferred construct names, at the time when its task is created.

use hir::visit::VisitorMut;
use hir::{Block, ClauseKind, Construct, Expr, ExprKind, Module, VarId};

use crate::common::context::Context;

/// Evaluates the indices and bounds in the construct's map clauses at the end of `block`, so that
/// the clauses use only temporaries, iterators, and the objects that they map or attach.
pub fn capture_operands(cx: &mut Context, construct: &mut Construct, block: &mut Block) {
    let mut known = Vec::new();
    for clause in &mut construct.clauses {
        let ClauseKind::Map(map) = &clause.kind else { continue };
        let iterators = map.iterators.iter().map(|range| range.variable).collect();
        let mut capture = Capture { module: cx.module, block, iterators, known: &mut known };
        for operand in clause.kind.operands_mut() {
            match operand {
                directives::Operand::Expr(value) => capture.expr(value),
                directives::Operand::Place(place) => capture.place(place),
            }
        }
    }
}

struct Capture<'a> {
    module: &'a mut Module,
    block: &'a mut Block,
    iterators: Vec<VarId>,
    /// Equal expressions share a temporary, so that items stay recognisable as parts of one object.
    known: &'a mut Vec<(Expr, Expr)>,
}

impl VisitorMut for Capture<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        let uses = hir::uses::free_variables_of(self.module, expr);
        let varies = self.iterators.iter().any(|iterator| uses.contains_key(iterator));
        // The analysis must still see which pointer leads to an item.
        let is_path = expr.ty.is_pointer() && !matches!(expr.kind, ExprKind::Call(_));
        if varies || is_path {
            self.walk_expr(expr);
        } else if let Some((_, kept)) = self.known.iter().find(|(met, _)| hir::same(met, expr)) {
            *expr = kept.clone();
        } else {
            let kept = self.module.keep(self.block, expr.clone());
            self.known.push((std::mem::replace(expr, kept.clone()), kept));
        }
    }
}

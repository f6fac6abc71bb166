//! A region with `async` copies back nothing that it only reads. Such a copy would arrive late, and
//! undo what the host has stored there for the next region.

use directives::{Direction, Leaf, Setting};
use hir::uses::{Usage, free_variables};
use hir::visit::Visitor;
use hir::*;

use super::gangs::{imply_map, lists};
use super::is_acc;
use crate::rewrite;

pub fn apply(module: &Module, body: &mut Block) {
    rewrite::each_stmt_mut(body, |stmt| {
        let is_compute = is_acc(stmt, &[Leaf::Compute]);
        if let StmtKind::Construct(compute, region) = &mut stmt.kind
            && is_compute
            && compute.value(Setting::Async).is_some()
        {
            for (variable, usage) in free_variables(module, region) {
                if usage == Usage::READ && !exposes_data(region, variable) {
                    only_send(module, compute, variable);
                }
            }
        }
        !is_compute
    });
}

fn only_send(module: &Module, compute: &mut Construct, variable: VarId) {
    for clause in &mut compute.clauses {
        if let ClauseKind::Map(map) = &mut clause.kind
            && map.direction == Direction::ToFrom
            && map.item.place.as_variable() == Some(variable)
            && !map.item.place.ty.is_pointer()
            && map.modifiers.implicit
        {
            map.direction = Direction::To;
        }
    }
    let Variable { ty, is_constant, .. } = &module[variable];
    let would_be_copied = ty.is_aggregate()
        && !matches!(ty, Type::Array(_, Length::Unknown))
        && !is_constant
        && mapping::residence(module, variable) == Residence::Unstated
        && !compute.kinds().any(|kind| matches!(kind, ClauseKind::DefaultMap { .. }));
    if would_be_copied && !lists(compute, variable) {
        imply_map(compute, rewrite::whole(module, variable, compute.span), Direction::To);
    }
}

/// Whether the variable is a descriptor through which `region` may change the data.
fn exposes_data(region: &[Stmt], variable: VarId) -> bool {
    struct Finder(VarId, bool);
    impl Visitor for Finder {
        fn expr(&mut self, expr: &Expr) {
            let ExprKind::Load(place) = &expr.kind else { return self.walk_expr(expr) };
            match &place.kind {
                PlaceKind::Element(whole, indices) if whole.as_variable().is_some() => {
                    indices.iter().for_each(|index| self.expr(index))
                }
                PlaceKind::Described(_, word) if *word != DescriptorWord::Data => {}
                _ => self.walk_expr(expr),
            }
        }

        fn place(&mut self, place: &Place) {
            self.1 |=
                place.as_variable() == Some(self.0) && matches!(place.ty, Type::Descriptor(_));
            self.walk_place(place);
        }
    }
    let mut finder = Finder(variable, false);
    finder.block(region);
    finder.1
}

//! How regions on queues share variables with the host, which runs ahead of them.
//!
//! ```text
//! #compute async(1) {      =>  @__ferry_acc_await(&scale, 8)
//!   a[0] = scale * b[0]        #compute async(1) copyin(b) { ... }
//! }
//! ```

use directives::{Direction, Leaf, Role, Setting};
use hir::uses::{Usage, free_variables};
use hir::visit::Visitor;
use hir::*;

use super::clauses::{imply_map, is_acc, lists};
use super::surroundings::Surroundings;
use crate::common::context::Context;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| {
        spare_copies_back(cx.module, body);
        await_values(cx.module, body);
    });
}

/// A value that goes with a launch is read when the region is met. So the host first waits, if
/// earlier queued work is still to write it.
fn await_values(module: &mut Module, body: &mut Block) {
    let is_ordered = |stmt: &Stmt| {
        is_acc(stmt, &[Leaf::Compute])
            && matches!(&stmt.kind, StmtKind::Construct(it, _) if it.kinds().any(|kind| {
                matches!(kind, ClauseKind::Value(Setting::Async, _) | ClauseKind::Wait { .. })
            }))
    };
    if !visit::any_stmt(body, is_ordered) {
        return;
    }
    let around = Surroundings::new(module, body);
    rewrite::each_stmt_mut(body, |stmt| {
        let StmtKind::Construct(compute, region) = &stmt.kind else { return true };
        if !is_ordered(stmt) {
            return true;
        }
        let mut block = Block::new();
        for variable in free_variables(module, region).into_keys() {
            if goes_by_value(module, compute, variable) && around.may_be_copied_to(module, variable)
            {
                let address = module.address(variable).convert(Type::byte_pointer());
                let arguments = [address, module.size(&module[variable].ty)];
                block.push(module.call_runtime(rt::__ferry_acc_await, arguments).eval());
            }
        }
        if !block.is_empty() {
            block.push(stmt.clone());
            stmt.kind = StmtKind::Block(block);
        }
        false
    });
}

fn goes_by_value(module: &Module, compute: &Construct, variable: VarId) -> bool {
    let declared @ Variable { ty, .. } = &module[variable];
    let is_first_private = compute.kinds().any(|kind| {
        matches!(kind, ClauseKind::Listed(Role::FirstPrivate, item)
            if item.place.as_variable() == Some(variable))
    });
    let is_implied = !ty.is_aggregate()
        && !lists(compute, variable)
        && mapping::residence(module, variable) == Residence::Unstated;
    !declared.never_changes() && !ty.is_pointer() && (is_first_private || is_implied)
}

/// A region with `async` copies back nothing that it only reads. Such a copy would arrive late, and
/// undo what the host has stored there for the next region.
fn spare_copies_back(module: &Module, body: &mut Block) {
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

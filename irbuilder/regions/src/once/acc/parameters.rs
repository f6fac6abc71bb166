//! The frontend takes a parameter `double v[n]` in a data clause for its elements. A function that
//! moves those by clauses of their own means the pointer, as the standard has it. Were the elements
//! present already, those clauses would move nothing.
//!
//! ```text
//! #data copyin(v[0:n]) {               =>  #data copyin(v) {
//!   #compute copy(v[0:n]) { ... }            #compute copy(v[0:n]) { ... }
//! }                                        }
//! ```

use std::slice::from_ref;

use directives::{Leaf, Role, Standard};
use hir::uses::free_variables;
use hir::*;
use rustc_hash::FxHashSet;

use super::clauses::is_acc;
use crate::common::context::Context;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| narrow(cx.module, body));
}

fn narrow(module: &Module, body: &mut Block) {
    let mut pointers = FxHashSet::default();
    let mut narrowed = Vec::new();
    visit::each_stmt(body, |stmt| {
        let StmtKind::Construct(construct, _) = &stmt.kind else { return };
        let scope = if construct.leaf == Leaf::EnterData { &body[..] } else { from_ref(stmt) };
        for kind in construct.kinds() {
            if let ClauseKind::Map(map) = kind
                && let Some(variable) = widened(map).filter(|_| enters(construct.leaf, map))
                && moves_elements_itself(module, scope, variable)
            {
                pointers.insert(variable);
                narrowed.push((construct.directive, variable));
            }
        }
    });
    rewrite::each_stmt_mut(body, |stmt| {
        let StmtKind::Construct(construct, _) = &mut stmt.kind else { return true };
        for clause in &mut construct.clauses {
            // The clauses that make nothing present find out at run time which of the two is.
            if let ClauseKind::Map(map) = &mut clause.kind
                && let Some(variable) = widened(map).filter(|it| pointers.contains(it))
                && (!enters(construct.leaf, map)
                    || narrowed.contains(&(construct.directive, variable)))
            {
                map.item.sections.clear();
                map.modifiers.partial = false;
            }
        }
        true
    });
}

fn widened(map: &Map) -> Option<VarId> {
    map.item.place.as_variable().filter(|_| map.modifiers.partial)
}

/// Whether the clause makes its item present.
fn enters(leaf: Leaf, map: &Map) -> bool {
    !matches!(leaf, Leaf::Update | Leaf::ExitData)
        && !map.modifiers.present
        && !map.modifiers.optional
}

fn enters_section(stmt: &Stmt, variable: VarId) -> bool {
    let StmtKind::Construct(construct, _) = &stmt.kind else { return false };
    construct.standard == Standard::OpenAcc
        && construct.kinds().any(|kind| match kind {
            ClauseKind::Map(map) => {
                enters(construct.leaf, map)
                    && widened(map).is_none()
                    && rewrite::base_variable(&map.item.place) == Some(variable)
            }
            ClauseKind::Listed(Role::Attach, item) => item.place.as_variable() == Some(variable),
            _ => false,
        })
}

/// Whether `scope` makes sections of the variable present, and so serves all its kernels.
fn moves_elements_itself(module: &Module, scope: &[Stmt], variable: VarId) -> bool {
    if !visit::any_stmt(scope, |it| enters_section(it, variable)) {
        return false;
    }
    let (mut is_lasting, mut has_unserved_kernel) = (false, false);
    rewrite::each_stmt_mut(&mut scope.to_vec(), |stmt| {
        let is_served = enters_section(stmt, variable);
        is_lasting |= is_served && is_acc(stmt, &[Leaf::EnterData]);
        has_unserved_kernel |= !is_served
            && is_acc(stmt, &[Leaf::Compute, Leaf::Kernels])
            && matches!(&stmt.kind, StmtKind::Construct(_, region)
                if free_variables(module, region).contains_key(&variable));
        !is_served
    });
    is_lasting || !has_unserved_kernel
}

//! An aggregate that `use_device_addr` lists is the device's own object inside that region, and a map
//! would take it for the host's memory. So a `target` construct there maps the host's object instead,
//! which leads to the same storage with no copy.
//!
//! ```text
//! #data use_device_address(a) {  =>  %1 = &a
//!   #compute { a[0] = 1 }            #data use_device_address(a) {
//! }                                    bind a at %1
//!                                      #compute { a[0] = 1 }
//!                                    }
//! ```

use directives::{Leaf, Role, Standard};
use hir::uses::free_variables;
use hir::visit::VisitorMut;
use hir::*;

use crate::common::context::Context;
use crate::common::rewrite::{self, precede};

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| Keeper(cx.module).block(body));
}

struct Keeper<'m>(&'m mut Module);

impl VisitorMut for Keeper<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        self.walk_stmt(stmt);
        let StmtKind::Construct(data, inner) = &mut stmt.kind else { return };
        let mut addresses = Block::new();
        for kind in data.kinds().filter(|_| data.standard == Standard::OpenMp) {
            if let ClauseKind::Listed(Role::UseDeviceAddress, item) = kind
                && item.place.ty.is_aggregate()
                && let Some(variable) = item.place.as_variable()
                && rewrite::contains(inner, |leaf| leaf == Leaf::Compute)
            {
                let address = self.0.define(&mut addresses, item.place.clone().address());
                bind_around_targets(self.0, inner, variable, address);
            }
        }
        precede(stmt, addresses);
    }
}

/// Binds the variable to `address` for each `target` construct that uses it with no clause for it.
fn bind_around_targets(module: &Module, body: &mut Block, variable: VarId, address: VarId) {
    let names_it = |kind: &ClauseKind| match kind {
        ClauseKind::Map(Map { item, .. }) | ClauseKind::Listed(_, item) => {
            rewrite::base_variable(&item.place) == Some(variable)
        }
        _ => false,
    };
    rewrite::each_stmt_mut(body, |stmt| {
        let StmtKind::Construct(construct, inner) = &stmt.kind else { return true };
        if construct.leaf != Leaf::Compute {
            return !rewrite::privatizes(construct, variable);
        }
        if !construct.kinds().any(names_it) && free_variables(module, inner).contains_key(&variable)
        {
            precede(stmt, vec![Stmt::bind(variable, module.load(address))]);
        }
        false
    });
}

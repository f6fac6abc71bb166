//! Lists the variables that a task takes as `firstprivate` without saying so: all that the threads
//! of the enclosing team do not share.
//!
//! ```text
//! #parallel {                 =>  #parallel {
//!   let own                         let own
//!   #task { f(own, shared) }        #task first_private(own) { f(own, shared) }
//! }                               }
//! ```

use directives::{Leaf, Role};
use hir::uses::{free_variables, loop_depth, loop_variables};
use hir::visit::VisitorMut;
use hir::*;
use rustc_hash::FxHashSet;

use crate::common::context::Context;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| complete(cx.module, body));
}

fn complete(module: &Module, body: &mut Block) {
    if rewrite::contains(body, |leaf| matches!(leaf, Leaf::Task | Leaf::Taskloop)) {
        let statics = &Vec::from_iter(body.iter().filter_map(|stmt| static_part(module, stmt)));
        Sharing { module, statics, private: Vec::new(), is_in_team: false }.block(body);
    }
}

/// The variable that a statement makes stand for a part of a static one, as of a common block.
fn static_part(module: &Module, stmt: &Stmt) -> Option<VarId> {
    let StmtKind::Bind(variable, address) = &stmt.kind else { return None };
    let whole = rewrite::base_variable(&address.clone().deref())?;
    (module[whole].global.is_some() && !module[whole].ty.is_pointer()).then_some(*variable)
}

struct Sharing<'a> {
    module: &'a Module,
    statics: &'a [VarId],
    /// What has been declared or privatised since the innermost team began.
    private: Vec<VarId>,
    is_in_team: bool,
}

impl Sharing<'_> {
    fn complete_task(&self, task: &mut Construct, body: &[Stmt]) {
        let mut settled = FxHashSet::from_iter(loop_variables(body, loop_depth(task)));
        settled.extend(task.kinds().filter_map(|kind| match kind {
            ClauseKind::Listed(Role::Shared, item) => item.place.as_variable(),
            other => rewrite::privatized(other),
        }));
        let private: FxHashSet<VarId> = self.private.iter().copied().collect();
        for variable in free_variables(self.module, body).into_keys() {
            let is_from_outside = self.is_in_team
                || self.module[variable].global.is_some()
                || self.statics.contains(&variable);
            if !settled.contains(&variable) && (private.contains(&variable) || !is_from_outside) {
                rewrite::list(self.module, task, Role::FirstPrivate, variable);
            }
        }
    }
}

impl VisitorMut for Sharing<'_> {
    fn block(&mut self, block: &mut Block) {
        let outer = self.private.len();
        self.walk_block(block);
        self.private.truncate(outer);
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        let (construct, body) = match &mut stmt.kind {
            StmtKind::Construct(construct, body) => (construct, body),
            StmtKind::Bind(variable, _) if self.statics.contains(variable) => return,
            StmtKind::Let(variable) | StmtKind::Bind(variable, _) => {
                return self.private.push(*variable);
            }
            _ => return self.walk_stmt(stmt),
        };
        if matches!(construct.leaf, Leaf::Task | Leaf::Taskloop) {
            self.complete_task(construct, body);
        }
        let starts_team = matches!(construct.leaf, Leaf::Parallel | Leaf::Teams);
        let mut private = if starts_team { Vec::new() } else { self.private.clone() };
        // Tasks that take part in a reduction reach the enclosing construct's copy, not their own.
        if construct.leaf != Leaf::Taskgroup {
            private.extend(construct.kinds().filter_map(rewrite::privatized));
        }
        private.extend(loop_variables(body, loop_depth(construct)));
        let is_in_team = self.is_in_team || starts_team;
        Sharing { private, is_in_team, ..*self }.block(body);
    }
}

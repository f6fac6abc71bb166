//! A private copy has the name of its original, but is no `declare target` variable. So a data or
//! compute construct that means the copy gets a variable of its own for it.
//!
//! ```text
//! #parallel private($g) {           =>  #parallel private($g) {
//!   #compute map(to: $g) { f($g) }        bind g at &$g
//! }                                       #compute map(to: g) { f(g) }
//!                                       }
//! ```

use directives::Leaf;
use hir::uses::{free_variables, loop_depth, loop_variables};
use hir::visit::VisitorMut;
use hir::*;

use crate::common::context::Context;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| Finder { module: cx.module, hidden: Vec::new() }.block(body));
}

struct Finder<'m> {
    module: &'m mut Module,
    /// The devices' globals that the constructs around have made private.
    hidden: Vec<VarId>,
}

impl VisitorMut for Finder<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        use Leaf::*;
        let StmtKind::Construct(construct, body) = &stmt.kind else { return self.walk_stmt(stmt) };
        if matches!(construct.leaf, Compute | Kernels | Data | EnterData | ExitData | Update) {
            if construct.leaf == Data {
                Finder { module: self.module, hidden: Vec::new() }.walk_stmt(stmt);
            }
            return self.rename(stmt);
        }
        let outer = self.hidden.len();
        // A task group only gathers a reduction, and has no copy.
        let listed = construct
            .kinds()
            .filter(|_| construct.leaf != Taskgroup)
            .filter_map(rewrite::privatized);
        for variable in listed.chain(loop_variables(body, loop_depth(construct))) {
            if mapping::residence(self.module, variable) != Residence::Unstated {
                self.hidden.push(variable);
            }
        }
        self.walk_stmt(stmt);
        self.hidden.truncate(outer);
    }
}

impl Finder<'_> {
    fn rename(&mut self, stmt: &mut Stmt) {
        if self.hidden.is_empty() {
            return;
        }
        let mut block = Block::new();
        for variable in free_variables(self.module, std::slice::from_ref(stmt)).into_keys() {
            if self.hidden.contains(&variable) {
                let copy = Variable { global: None, ..self.module[variable].clone() };
                let copy = self.module.variables.alloc(copy);
                Renaming { from: variable, to: copy }.stmt(stmt);
                block.push(Stmt::bind(copy, self.module.address(variable)));
            }
        }
        rewrite::precede(stmt, block);
    }
}

struct Renaming {
    from: VarId,
    to: VarId,
}

impl Renaming {
    fn apply(&self, variable: &mut VarId) {
        if *variable == self.from {
            *variable = self.to;
        }
    }
}

impl VisitorMut for Renaming {
    fn stmt(&mut self, stmt: &mut Stmt) {
        match &mut stmt.kind {
            StmtKind::Let(variable) | StmtKind::Bind(variable, _) => self.apply(variable),
            StmtKind::For(counted) => self.apply(&mut counted.variable),
            _ => {}
        }
        self.walk_stmt(stmt);
    }

    fn place(&mut self, place: &mut Place) {
        if let PlaceKind::Var(variable) = &mut place.kind {
            self.apply(variable);
        }
        self.walk_place(place);
    }
}

//! The jumps that leave some code.

use hir::visit::Visitor;
use hir::*;

/// Whether control can leave some statements other than at their end.
pub fn jumps_out(block: &[Stmt]) -> bool {
    let mut jumps = Jumps::default();
    jumps.block(block);
    jumps.leaves || jumps.targets.iter().any(|it| !jumps.labels.contains(it))
}

#[derive(Default)]
struct Jumps {
    /// How many loops are around the point.
    depth: usize,
    leaves: bool,
    targets: Vec<LabelId>,
    labels: Vec<LabelId>,
}

impl Visitor for Jumps {
    fn stmt(&mut self, stmt: &Stmt) {
        match stmt.kind {
            StmtKind::Break | StmtKind::Continue => self.leaves |= self.depth == 0,
            StmtKind::Return(_) | StmtKind::GotoAddress(_) => self.leaves = true,
            StmtKind::Goto(label) => self.targets.push(label),
            StmtKind::Label(label) => self.labels.push(label),
            _ => {}
        }
        let loops = usize::from(matches!(stmt.kind, StmtKind::For(_) | StmtKind::While(_)));
        self.depth += loops;
        self.walk_stmt(stmt);
        self.depth -= loops;
    }
}

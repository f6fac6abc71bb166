//! Rewrites the `return`s among a procedure's statements.

use hir::visit::VisitorMut;
use hir::{Access, Block, Expr, LabelId, Module, Place, PlaceKind, Stmt, StmtKind, VarId};

/// Replaces each `return` by a jump to one label.
struct Jumper<'m> {
    module: &'m mut Module,
    label: Option<LabelId>,
    jumps: usize,
}

impl VisitorMut for Jumper<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        match stmt.kind {
            StmtKind::Return(_) => {
                let label = self.label.get_or_insert_with(|| self.module.new_label());
                self.jumps += 1;
                stmt.kind = StmtKind::Goto(*label)
            }
            _ => self.walk_stmt(stmt),
        }
    }
}

/// Makes each `return` a jump to the last, so that the code which ends the variables stands once.
pub fn share_return(module: &mut Module, declarations: &mut Block, statements: &mut Block) {
    let (last, mut jumper) = (statements.pop(), Jumper { module, label: None, jumps: 0 });
    jumper.block(statements);
    statements.extend(jumper.label.map(|it| StmtKind::Label(it).into()).into_iter().chain(last));
    let ends = declarations.iter().filter(|it| matches!(it.kind, StmtKind::Defer(_))).count();
    if ends * jumper.jumps > MOST_MERGED_VALUES {
        KeepInMemory.block(declarations);
    }
}

/// In registers, each allocatable's descriptor would be merged from each jump.
const MOST_MERGED_VALUES: usize = 400;

/// Makes the code that begins and ends allocatables use their descriptors in memory.
struct KeepInMemory;

impl VisitorMut for KeepInMemory {
    fn place(&mut self, place: &mut Place) {
        let is_owner = |it: &Place| matches!(&it.ty, hir::Type::Descriptor(own) if own.owns_data);
        if is_owner(place) || matches!(&place.kind, PlaceKind::Described(it, _) if is_owner(it)) {
            place.access |= Access::VOLATILE;
        }
        self.walk_place(place);
    }
}

/// Makes a `return` inside a data region go to the region's end, and return from there.
pub fn end_regions_first(module: &mut Module, statements: &mut Block) {
    Ender { module }.block(statements)
}

struct Ender<'m> {
    module: &'m mut Module,
}

impl VisitorMut for Ender<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        self.walk_stmt(stmt);
        let StmtKind::Construct(_, body) = &mut stmt.kind else { return };
        let mut leaver = Leaver { module: self.module, left: None };
        leaver.block(body);
        let Some((flag, end, returning)) = leaver.left else { return };
        *body = vec![Stmt::block(std::mem::take(body)), StmtKind::Label(end).into()];
        let region = std::mem::replace(stmt, Stmt::block(Block::new()));
        *stmt = Stmt::block(vec![
            Stmt::declare(flag),
            self.module.place(flag).assign(Expr::bool(false)),
            region,
            Stmt::when(self.module.load(flag), vec![returning]),
        ]);
    }
}

struct Leaver<'m> {
    module: &'m mut Module,
    /// Whether the region was left early, its end, and a `return`. All of those are alike.
    left: Option<(VarId, LabelId, Stmt)>,
}

impl VisitorMut for Leaver<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        match stmt.kind {
            StmtKind::Return(_) => {
                let module = &mut *self.module;
                let new = || (module.temporary(hir::Type::Bool), module.new_label(), stmt.clone());
                let (flag, end, _) = *self.left.get_or_insert_with(new);
                let note = self.module.place(flag).assign(Expr::bool(true));
                *stmt = Stmt::block(vec![note, StmtKind::Goto(end).into()]);
            }
            // It has none left.
            StmtKind::Construct(..) => {}
            _ => self.walk_stmt(stmt),
        }
    }
}

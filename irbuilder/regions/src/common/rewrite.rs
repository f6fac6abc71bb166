//! Finds, replaces and makes constructs, for all the passes.

use directives::{Leaf, Role};
use hir::visit::VisitorMut;
use hir::*;
use rustc_hash::FxHashSet;
use source::Span;

/// Takes the construct out of `stmt`, if it is one, and leaves an empty block.
pub fn take_construct(stmt: &mut Stmt) -> Option<(Construct, Block)> {
    match std::mem::replace(&mut stmt.kind, StmtKind::Block(Vec::new())) {
        StmtKind::Construct(construct, body) => Some((*construct, body)),
        other => {
            stmt.kind = other;
            None
        }
    }
}

/// As [`take_construct`], if the construct's leaf passes the test.
pub fn take_if(stmt: &mut Stmt, test: impl FnOnce(Leaf) -> bool) -> Option<(Construct, Block)> {
    leaf_of(stmt).is_some_and(test).then(|| take_construct(stmt))?
}

/// Calls `visit` for each statement, outer ones first. It returns whether to go inside.
pub fn each_stmt_mut(block: &mut Block, visit: impl FnMut(&mut Stmt) -> bool) {
    struct Each<F>(F);
    impl<F: FnMut(&mut Stmt) -> bool> VisitorMut for Each<F> {
        fn stmt(&mut self, stmt: &mut Stmt) {
            if self.0(stmt) {
                self.walk_stmt(stmt);
            }
        }
    }
    Each(visit).block(block);
}

pub fn leaf_of(stmt: &Stmt) -> Option<Leaf> {
    match &stmt.kind {
        StmtKind::Construct(construct, _) => Some(construct.leaf),
        _ => None,
    }
}

pub fn contains(block: &[Stmt], test: impl Fn(Leaf) -> bool) -> bool {
    visit::any_stmt(block, |stmt| leaf_of(stmt).is_some_and(&test))
}

pub fn is_idle(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Let(_) => true,
        StmtKind::Block(block) => block.is_empty(),
        _ => false,
    }
}

macro_rules! sole_construct {
    ($name:ident, $iter:ident $(, $mut:tt)?) => {
        /// The construct that is all of `block`, apart from declarations, and its body.
        pub fn $name(block: &$($mut)? [Stmt]) -> Option<(&$($mut)? Construct, &$($mut)? Block)> {
            let mut busy = block.$iter().filter(|stmt| !is_idle(stmt));
            let (Some(only), None) = (busy.next(), busy.next()) else { return None };
            match &$($mut)? only.kind {
                StmtKind::Block(inner) => $name(inner),
                StmtKind::Construct(construct, body) => Some((construct, body)),
                _ => None,
            }
        }
    };
}

sole_construct!(sole_construct, iter);
sole_construct!(sole_construct_mut, iter_mut, mut);

/// Replaces the sole construct of `block` by its body, if it has this leaf, and returns it.
pub fn dissolve(block: &mut Block, leaf: Leaf) -> Option<Construct> {
    sole_construct(block).filter(|(construct, _)| construct.leaf == leaf)?;
    let mut found = None;
    each_stmt_mut(block, |stmt| {
        if found.is_none()
            && let Some((construct, body)) = take_construct(stmt)
        {
            stmt.kind = StmtKind::Block(body);
            found = Some(construct);
        }
        found.is_none()
    });
    found
}

/// A construct of the compiler's own, which stands where `model` does.
pub fn like(model: &Construct, leaf: Leaf, kinds: Vec<ClauseKind>) -> Construct {
    let clauses = kinds.into_iter().map(|kind| implied(kind, model.span)).collect();
    Construct { clauses, ..model.sibling(leaf) }
}

pub fn implied(kind: ClauseKind, span: Span) -> Clause {
    Clause { kind, name: "an implied clause", span }
}

/// A variable as a list item.
pub fn whole(module: &Module, variable: VarId, span: Span) -> Item {
    Item {
        place: module.place(variable),
        sections: Vec::new(),
        text: module[variable].name.clone(),
        span,
        id: None,
    }
}

pub fn list(module: &Module, construct: &mut Construct, role: Role, variable: VarId) {
    let item = whole(module, variable, construct.span);
    construct.clauses.push(implied(ClauseKind::Listed(role, item), construct.span));
}

/// The variable through which a place is reached: its root, or the pointer that it follows.
pub fn base_variable(place: &Place) -> Option<VarId> {
    fn of_pointer(pointer: &Expr) -> Option<VarId> {
        match &pointer.kind {
            ExprKind::Load(place) => place.as_variable(),
            ExprKind::Address(place) => base_variable(place),
            ExprKind::Convert(inner) => of_pointer(inner),
            ExprKind::Offset(operands) => of_pointer(&operands[0]),
            _ => None,
        }
    }
    match &place.kind {
        PlaceKind::Var(variable) => Some(*variable),
        PlaceKind::Field(base, _) | PlaceKind::Index(base, _) => base_variable(base),
        PlaceKind::Deref(pointer) => of_pointer(pointer),
        PlaceKind::Element(descriptor, _) => descriptor.as_variable(),
        PlaceKind::Described(..) => None,
    }
}

/// The variable of which a clause gives the construct a copy.
pub fn privatized(kind: &ClauseKind) -> Option<VarId> {
    use Role::*;
    match kind {
        ClauseKind::Listed(Private | FirstPrivate | LastPrivate | ConditionalLastPrivate, item)
        | ClauseKind::Reduction(Reduction { item, .. })
        | ClauseKind::Linear { item, .. } => base_variable(&item.place),
        _ => None,
    }
}

pub fn privatizes(construct: &Construct, variable: VarId) -> bool {
    construct.kinds().any(|kind| privatized(kind) == Some(variable))
}

/// The variables that code can reach other than by name, in any scope.
pub fn addressed(block: &[Stmt]) -> FxHashSet<VarId> {
    let mut found = FxHashSet::default();
    visit::each_expr(block, |expr| match &expr.kind {
        ExprKind::Address(place) => found.extend(place.root()),
        ExprKind::Atomic(atomic) => found.extend(atomic.place.root()),
        ExprKind::Load(place) if place.access.contains(Access::VOLATILE) => {
            found.extend(place.root());
        }
        _ => {}
    });
    found
}

/// The variables that a statement binds to an address, in any scope.
pub fn bound(block: &[Stmt]) -> FxHashSet<VarId> {
    let mut found = FxHashSet::default();
    visit::each_stmt(block, |stmt| {
        if let StmtKind::Bind(variable, _) = stmt.kind {
            found.insert(variable);
        }
    });
    found
}

/// Runs `body` once, so that its `Continue` goes to its end.
pub fn once(body: Block) -> Stmt {
    let (condition, hints) = (Expr::bool(false), LoopHints::default());
    let repeat = While { condition, tests_first: false, body, step: Vec::new(), hints };
    StmtKind::While(Box::new(repeat)).into()
}

/// Puts a statement in a block, after some others.
pub fn precede(stmt: &mut Stmt, mut others: Block) {
    if !others.is_empty() {
        others.push(std::mem::replace(stmt, Stmt::block(Block::new()).at(stmt.span)));
        stmt.kind = StmtKind::Block(others);
    }
}

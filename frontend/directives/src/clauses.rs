//! Finding and taking the clauses of a construct.

use source::{Diagnostics, Span};

use crate::{
    ClauseKind, Constant, Construct, DirectiveId, Flag, Item, Leaf, Operands, Role, Setting,
    Standard,
};

impl<O: Operands> Construct<O> {
    /// The first leaf of a directive, with no clause yet.
    pub fn new(directive: DirectiveId, leaf: Leaf, standard: Standard, span: Span) -> Self {
        Construct { directive, leaf, standard, clauses: Vec::new(), is_continuation: false, span }
    }

    /// A construct that the compiler adds on this one's behalf, with no clause yet.
    pub fn sibling(&self, leaf: Leaf) -> Self {
        Construct::new(self.directive, leaf, self.standard, self.span)
    }

    pub fn has_flag(&self, flag: Flag) -> bool {
        self.kinds().any(|kind| matches!(kind, ClauseKind::Flag(found) if *found == flag))
    }

    pub fn value(&self, setting: Setting) -> Option<&O::Expr> {
        self.kinds().find_map(|kind| match kind {
            ClauseKind::Value(found, value) if *found == setting => Some(value),
            _ => None,
        })
    }

    pub fn constant(&self, constant: Constant) -> Option<u32> {
        self.kinds().find_map(|kind| match kind {
            ClauseKind::Constant(found, value) if *found == constant => Some(*value),
            _ => None,
        })
    }

    pub fn kinds(&self) -> impl Iterator<Item = &ClauseKind<O>> {
        self.clauses.iter().map(|clause| &clause.kind)
    }

    /// Removes the clauses for which `select` returns something, and returns those things.
    pub fn take<T>(&mut self, mut select: impl FnMut(&ClauseKind<O>) -> Option<T>) -> Vec<T> {
        let mut taken = Vec::new();
        self.clauses.retain(|clause| select(&clause.kind).map(|one| taken.push(one)).is_none());
        taken
    }

    pub fn take_flag(&mut self, flag: Flag) -> bool {
        let is_it = |kind: &_| matches!(kind, ClauseKind::Flag(found) if *found == flag);
        !self.take(|kind| is_it(kind).then_some(())).is_empty()
    }

    pub fn take_value(&mut self, setting: Setting) -> Option<O::Expr> {
        self.take(|kind| match kind {
            ClauseKind::Value(found, value) if *found == setting => Some(value.clone()),
            _ => None,
        })
        .pop()
    }

    pub fn take_constant(&mut self, constant: Constant) -> Option<u32> {
        self.take(|kind| match kind {
            ClauseKind::Constant(found, value) if *found == constant => Some(*value),
            _ => None,
        })
        .pop()
    }

    pub fn take_items(&mut self, role: Role) -> Vec<Item<O>> {
        self.take(|kind| match kind {
            ClauseKind::Listed(found, item) if *found == role => Some(item.clone()),
            _ => None,
        })
    }

    /// Ends the lowering of a construct: a clause that nothing took is an error.
    pub fn finish(mut self, diagnostics: &mut Diagnostics) {
        self.take_items(Role::Hint);
        self.clauses.dedup_by_key(|clause| clause.name);
        for clause in self.clauses {
            diagnostics
                .unsupported(clause.span, format_args!("`{}` in this position", clause.name));
        }
    }
}

//! The shape of the tables that describe a standard's directives and clauses.

use crate::{Constant, Direction, Flag, Leaf, Ordering, ReductionKind, Role, Setting, Standard};

/// One standard's directives. `N` names them.
#[derive(Debug)]
pub struct Grammar<N: 'static> {
    pub standard: Standard,
    pub directives: &'static [DirectiveRule<N>],
    pub clauses: &'static [ClauseRule<N>],
    /// Whether a combined directive that begins with these leaves may go on with this one.
    pub combines: fn(&[N], N) -> bool,
}

#[derive(Debug)]
pub struct DirectiveRule<N> {
    pub name: N,
    /// Its words may be joined by underscores too.
    pub spelling: &'static str,
    pub association: Association,
    /// Whether something in parentheses follows the name.
    pub argument: Presence,
    /// `None` for a directive that a frontend turns into something else.
    pub leaf: Option<Leaf>,
}

/// What a directive applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Association {
    /// The statement that follows.
    Block,
    /// The loop nest that follows.
    Loop,
    /// Nothing: it is a statement itself.
    Alone,
    /// Nothing: it stands where a declaration could.
    Declarative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Never,
    Optional,
    Required,
}

#[derive(Debug)]
pub struct ClauseRule<N: 'static> {
    pub name: &'static str,
    pub form: Form,
    pub is_repeatable: bool,
    /// The leaves that take it.
    pub on: &'static [N],
}

/// What stands in a clause's parentheses, and what becomes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// In OpenMP 6.0, a condition may follow.
    Flag(Flag),
    Ordering(Ordering),
    Value(Setting),
    Constant(Constant),
    List(Role),
    Reduction(ReductionKind),
    Linear,
    Aligned,
    Affinity,
    Allocate,
    Map,
    Motion(Direction),
    DefaultMap,
    Schedule,
    Order,
    Bind,
    ProcBind,
    Sizes,
    Depend,
    Doacross,
    /// The `update` of `depobj`.
    DependKind,
    /// One of these words. The model has no place for it, so a frontend reads it.
    Keyword(&'static [&'static str]),
    /// The model has no place for it, so a frontend reads it.
    Raw(Presence),
    /// A clause of the standard that is refused.
    Unsupported,
}

impl Form {
    pub fn argument(self) -> Presence {
        match self {
            Form::Raw(presence) => presence,
            Form::Flag(_)
            | Form::Constant(Constant::Ordered | Constant::Partial)
            | Form::Unsupported => Presence::Optional,
            Form::Ordering(_) => Presence::Never,
            _ => Presence::Required,
        }
    }
}

impl<N: Copy + Eq> Grammar<N> {
    pub fn rule(&self, name: N) -> &'static DirectiveRule<N> {
        let rule = self.directives.iter().find(|rule| rule.name == name);
        rule.expect("each name has a row in its table")
    }

    pub fn spelling(&self, name: N) -> &'static str {
        self.rule(name).spelling
    }
}

//! What the analysis yields.

use abi::map::MapFlags;
use hir::{Block, Expansion, Expr, Hir};
use source::Span;

use crate::Rule;

pub type Range = directives::Range<Hir>;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Evaluates the items. It declares what the entries use, so they share its scope.
    pub setup: Block,
    pub entries: Vec<Entry>,
    pub repeats: Vec<Repeat>,
}

/// One slot of the offloading arrays. Its expressions have no side effects.
#[derive(Clone, Debug)]
pub struct Entry {
    pub base: Expr,
    pub begin: Expr,
    pub size: Expr,
    /// If the bytes from `begin` on may have gaps.
    pub strides: Option<Strides>,
    pub flags: MapFlags,
    pub expansion: Option<Expansion>,
    pub origin: Origin,
}

/// Where the elements of a section lie.
#[derive(Clone, Debug)]
pub struct Strides {
    /// From the lowest byte to the first element, which is higher if a stride is negative.
    pub first: Expr,
    /// A count and a stride in bytes for each dimension, and then 1 and the size of an element.
    pub dimensions: Vec<[Expr; 2]>,
}

/// Entries whose number is known only at run time: a plan for each value of some iterators.
#[derive(Clone, Debug)]
pub struct Repeat {
    pub ranges: Vec<Range>,
    /// It has no repeats of its own.
    pub body: Plan,
    /// Those of the clause.
    pub flags: MapFlags,
    pub origin: Origin,
}

/// What to tell the user about an entry.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The item as written.
    pub text: String,
    pub span: Span,
    pub rule: Rule,
}

impl Origin {
    pub fn new(text: impl Into<String>, span: Span, rule: Rule) -> Origin {
        Origin { text: text.into(), span, rule }
    }

    pub fn because(&self, rule: Rule) -> Origin {
        Origin { rule, ..self.clone() }
    }
}

impl Entry {
    /// Maps nothing, and asks where `base` is on the device if `begin` is there.
    pub(crate) fn lookup(base: Expr, begin: Expr, flags: MapFlags, origin: Origin) -> Entry {
        Entry { base, begin, size: Expr::i64(0), strides: None, flags, expansion: None, origin }
    }
}

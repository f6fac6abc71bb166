//! Names for the entities of one file, and a note of those that the fragment at hand has named.

use gfortran::{Module, SymbolId, SymbolKind};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use crate::syntax::ast::{Expr, ExprKind, Ident};

pub struct References<'m> {
    pub module: &'m Module,
    /// Of the `use` statement, which stands for all of the file in messages.
    pub span: Span,
    /// The module whose fragment is at hand.
    pub current: &'m str,
    pub named: IndexSet<SymbolId>,
    /// Names of `iso_c_binding`.
    pub nulls: IndexSet<&'static str>,
    /// How many modules declare each name.
    counts: FxHashMap<&'m str, usize>,
}

impl<'m> References<'m> {
    pub fn new(module: &'m Module, span: Span) -> References<'m> {
        let declared = module
            .symbols()
            .filter(|(_, it)| !it.module.is_empty() && !matches!(it.kind, SymbolKind::Other));
        let mut counts = FxHashMap::default();
        for (name, _) in FxHashSet::from_iter(declared.map(|(_, it)| (&*it.name, &*it.module))) {
            *counts.entry(name).or_default() += 1;
        }
        References {
            module,
            span,
            current: "",
            named: IndexSet::new(),
            nulls: IndexSet::new(),
            counts,
        }
    }

    pub fn ident(&self, name: &str) -> Ident {
        Ident { name: name.into(), span: self.span }
    }

    pub fn at_use(&self, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span }
    }

    /// The name that an entity has in the fragment at hand. Two modules may use one name.
    pub fn local(&self, id: SymbolId) -> Ident {
        let gfortran::Symbol { module, name, .. } = &self.module[id];
        let is_clear =
            module.is_empty() || module == self.current || self.counts.get(&**name) == Some(&1);
        if is_clear { self.ident(name) } else { self.ident(&format!("{module}::{name}")) }
    }

    /// As [`References::local`], and the entity is then declared, or taken from elsewhere.
    pub fn refer(&mut self, id: SymbolId) -> Ident {
        if !self.module[id].module.is_empty() {
            self.named.insert(id);
        }
        self.local(id)
    }
}

//! What the statements of a `do concurrent` do to variables, in the order of the source.
//!
//! The `hir` of a section, an argument or an allocation no longer shows which part of which
//! variable was meant, so lowering notes that here as it goes.

use hir::VarId;
use rustc_hash::FxHashMap;
use source::Span;

use crate::ast::{self, Attributes, ExprKind, Name};
use crate::lower::{Lowering, Position, Read, Reference, Type, Value};

#[derive(Default)]
pub struct Journal {
    /// How many loops that keep it are around the walk.
    pub open: usize,
    /// Numbers the statements as they begin.
    pub statement: usize,
    pub entries: Vec<Entry>,
    pub calls: Vec<Call>,
    /// The subscripts of each associate name's selector.
    selectors: FxHashMap<Name, Vec<Pick>>,
}

/// A single subscript, and its place among all those of its designator.
pub type Pick = (usize, Position);

#[derive(Clone)]
pub struct Entry {
    pub deed: Deed,
    pub part: Read,
    pub designator: Option<ast::Expr>,
    pub picks: Vec<Pick>,
    /// It is a whole variable that holds one number or truth value.
    pub is_plain: bool,
    /// It lies behind a pointer, so it may outlive the variable that names it.
    pub is_indirect: bool,
    /// How many loops of the procedure are around it.
    pub loops: usize,
    /// The number of its statement, and where that is.
    pub statement: usize,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deed {
    Read,
    Define,
    /// A procedure may define it, and then read it.
    Lend {
        has_holders: bool,
    },
    /// An assignment, which allocates it or its components anew if the two sides differ in shape.
    Conform,
    Allocate,
    Point,
}

#[derive(Clone)]
pub struct Call {
    pub reference: Option<Reference>,
    pub route: Route,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Named,
    /// A procedure pointer or a dummy procedure, which holds an address of the host's.
    Pointer,
}

fn shorter<'e>(designator: &&'e ast::Expr) -> Option<&'e ast::Expr> {
    match &designator.kind {
        ExprKind::Apply(base, _) | ExprKind::Component(base, _) => Some(base),
        _ => None,
    }
}

impl Journal {
    /// The position of the current statement's last read that passes the test.
    fn latest(&self, test: impl Fn(&Entry) -> bool) -> Option<usize> {
        let mut own = self
            .entries
            .iter()
            .enumerate()
            .rev()
            .take_while(|(_, it)| it.statement == self.statement);
        own.find(|(_, it)| it.deed == Deed::Read && test(it)).map(|(at, _)| at)
    }
}

impl Entry {
    /// Whether it is about which storage an allocatable or a pointer has.
    pub fn moves_storage(&self) -> bool {
        matches!(self.deed, Deed::Conform | Deed::Allocate | Deed::Point)
    }
}

impl Lowering {
    pub fn keeps_journal(&self) -> bool {
        self.directives.journal.open > 0
    }

    /// Notes a designator as read, in place of the shorter ones that it begins with.
    pub fn note_designator(&mut self, designator: &ast::Expr, value: &Value) {
        if !self.keeps_journal() {
            return;
        }
        if let Type::Procedure(symbol) = value.ty
            && self.symbols[symbol].has(Attributes::DUMMY | Attributes::POINTER)
        {
            let call = Call { reference: None, route: Route::Pointer, span: designator.span };
            self.directives.journal.calls.push(call);
        }
        let Some(entry) = self.entry(Deed::Read, value) else { return };
        let entry =
            Entry { picks: self.picks(designator), designator: Some(designator.clone()), ..entry };
        let starts = || std::iter::successors(Some(designator), shorter).skip(1);
        let journal = &mut self.directives.journal;
        if let Some(at) =
            journal.latest(|it| starts().any(|start| it.designator.as_ref() == Some(start)))
        {
            journal.entries.remove(at);
        }
        journal.entries.push(entry);
    }

    /// Says more about the designator that has this value, which the statement has noted.
    pub fn note_deed(&mut self, deed: Deed, value: &Value, is_read_too: bool) {
        let journal = &mut self.directives.journal;
        let Some(at) = journal.latest(|it| value.reads.first() == Some(&it.part)) else { return };
        match is_read_too {
            true => journal.entries.push(Entry { deed, ..journal.entries[at].clone() }),
            false => journal.entries[at].deed = deed,
        }
    }

    pub fn note_statement(&mut self) {
        self.directives.journal.statement += 1;
    }

    /// Notes a change of what an allocatable or a pointer has. Where that is part of an argument of
    /// a pure procedure, the loops that call the procedure must learn of it.
    pub fn note_storage(&mut self, deed: Deed, value: &Value) {
        if !self.options.stdpar {
            return;
        }
        let Some(entry) = self.entry(deed, value) else { return };
        let is_argument = |symbol| {
            let symbol: &crate::lower::Symbol = &self.symbols[symbol];
            symbol.has(Attributes::DUMMY) && !symbol.has(Attributes::VALUE)
        };
        if entry.is_indirect || self.symbol_of(entry.part.variable).is_some_and(is_argument) {
            self.mark_pure_procedure(hir::Attributes::MOVES_STORAGE);
        }
        if self.keeps_journal() {
            self.directives.journal.entries.push(entry);
        }
    }

    /// Notes an intrinsic assignment, if it may do more than store values.
    pub fn note_assignment(&mut self, target: &Value, source: &Value) -> crate::Result<()> {
        if !self.options.stdpar {
            return Ok(());
        }
        let may_resize = target.has(Attributes::ALLOCATABLE)
            && (target.dynamic().is_some()
                || self.has_deferred_length(target)
                || source.rank() == target.rank() && !source.has_shape_of(target));
        if self.holds_pointers(target.ty)? {
            self.note_storage(Deed::Point, target);
        } else if may_resize || self.owns_memory(target.ty) {
            self.note_storage(Deed::Conform, target);
        }
        Ok(())
    }

    pub fn note_call(&mut self, reference: Option<Reference>, route: Route, span: Span) {
        if self.keeps_journal() {
            self.directives.journal.calls.push(Call { reference, route, span });
        }
    }

    pub fn note_selector(&mut self, name: &Name, selector: &ast::Expr) {
        if self.keeps_journal() {
            let picks = self.picks(selector);
            self.directives.journal.selectors.insert(name.clone(), picks);
        }
    }

    /// Gives the procedure that is being lowered an attribute, if it is pure.
    pub fn mark_pure_procedure(&mut self, attribute: hir::Attributes) {
        let unit = self.unit_scope(self.scope);
        if let Some(symbol) = self.scopes[unit].symbol.filter(|_| self.is_pure(unit))
            && self.options.stdpar
            && let Ok(function) = self.function_of(symbol)
        {
            self.module[function].attributes |= attribute;
        }
    }

    fn entry(&self, deed: Deed, value: &Value) -> Option<Entry> {
        let part = value.reads.first().filter(|it| !it.is_subscript)?.clone();
        let object = value.as_object();
        let place = value.holder().or(object.map(|it| it.whole.as_ref().unwrap_or(&it.first)));
        let variable: Option<VarId> = place.and_then(hir::Place::root);
        Some(Entry {
            deed,
            picks: Vec::new(),
            is_plain: value.is_plain_variable(),
            is_indirect: part.is_pointer && variable.is_none(),
            loops: self.loop_depth(),
            statement: self.directives.journal.statement,
            span: self.span,
            designator: None,
            part,
        })
    }

    fn picks(&self, designator: &ast::Expr) -> Vec<Pick> {
        match &designator.kind {
            ExprKind::Name(name) => {
                let is_associated =
                    self.lookup(name).is_some_and(|it| self.is_construct_entity(it));
                let selector = self.directives.journal.selectors.get(name);
                selector.filter(|_| is_associated).cloned().unwrap_or_default()
            }
            ExprKind::Component(base, _) => self.picks(base),
            ExprKind::Apply(base, subscripts) => {
                let mut picks = self.picks(base);
                let first = picks.last().map_or(0, |(place, _)| place + 1);
                let single = (first..)
                    .zip(subscripts)
                    .filter(|(_, it)| !matches!(it.value.kind, ExprKind::Range(_)));
                picks.extend(single.map(|(place, it)| (place, self.position(&it.value))));
                picks
            }
            _ => Vec::new(),
        }
    }
}

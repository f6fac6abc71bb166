//! What the statements of a `do concurrent` do to variables, in the order of the source.
//!
//! The standard lets its iterations run in any order, which is less than all at once. Each may define
//! the same `w(:)`, or `t(k(i))`, and then read it, as long as none reads what another has defined.

use std::iter::zip;

use hir::visit::with_stack;
use source::Span;

use super::order::LateReads;
use super::parts::{Part, Position, call_may_read, choosers};
use crate::library::intrinsics::find;
use crate::tree::{
    Assignment, Association, Attributes, Callee, Concurrent, Control, Expr, ExprKind, Item, Length,
    Locality, Program, Route, ScopeId, Stmt, StmtKind, Subscript, Symbol, SymbolId, SymbolKind,
    Type,
};

pub struct Journal<'t> {
    program: &'t Program,
    pub entries: Vec<Entry<'t>>,
    pub calls: Vec<(SymbolId, &'t Route, Span)>,
    /// Where a procedure pointer or a dummy procedure is first named, which holds an address of the host's.
    pub held_procedure: Option<Span>,
    /// The scope whose variables each iteration has for itself.
    own: ScopeId,
    statement: Option<&'t Stmt>,
    loops: usize,
}

pub struct Entry<'t> {
    pub deed: Deed,
    pub part: Part,
    designator: Expr,
    /// It lies behind a pointer, so it may outlive the variable that names it.
    pub is_indirect: bool,
    /// How many loops of the body are around it.
    loops: usize,
    /// `None` in the header.
    pub statement: Option<&'t Stmt>,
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

impl Entry<'_> {
    /// Whether it is about which storage an allocatable or a pointer has.
    pub fn moves_storage(&self) -> bool {
        matches!(self.deed, Deed::Conform | Deed::Allocate | Deed::Point)
    }

    fn shares_statement(&self, other: &Entry) -> bool {
        self.statement.map(std::ptr::from_ref) == other.statement.map(std::ptr::from_ref)
    }
}

/// The single subscripts of a designator, each with its place among all.
fn picks(program: &Program, designator: &Expr) -> Vec<(usize, Position)> {
    let mut picks = designator
        .base()
        .or(program.selector(designator))
        .map_or(Vec::new(), |it| self::picks(program, it));
    if let ExprKind::Subscripted(_, subscripts) = &*designator.kind {
        let first = picks.last().map_or(0, |(place, _)| place + 1);
        picks.extend((first..).zip(subscripts).filter_map(|(place, it)| {
            if let Subscript::Index(index) = it { Some((place, Position::of(index))) } else { None }
        }));
    }
    picks
}

impl<'t> Journal<'t> {
    /// Of a loop's body, with its header, or of a procedure's.
    pub fn of(
        program: &'t Program,
        own: ScopeId,
        header: Option<&'t Concurrent>,
        body: &'t [Stmt],
    ) -> Journal<'t> {
        let mut journal = Journal {
            program,
            entries: Vec::new(),
            calls: Vec::new(),
            held_procedure: None,
            own,
            statement: None,
            loops: 0,
        };
        header.into_iter().for_each(|it| journal.header(it));
        journal.statements(body);
        journal
    }

    fn header(&mut self, header: &'t Concurrent) {
        let initial = header
            .locality
            .iter()
            .filter(|it| matches!(it.0, Locality::LocalInit(_)))
            .map(|it| &it.1);
        header
            .controls
            .iter()
            .flat_map(Control::bounds)
            .chain(&header.mask)
            .chain(initial)
            .for_each(|it| self.read(it));
    }

    fn statements(&mut self, body: &'t [Stmt]) {
        for stmt in body {
            self.statement = Some(stmt);
            self.own_operands(stmt);
            self.loops += usize::from(stmt.is_loop());
            stmt.blocks().into_iter().for_each(|it| with_stack(|| self.statements(it)));
            self.loops -= usize::from(stmt.is_loop());
        }
    }

    fn note(&mut self, deed: Deed, designator: &Expr) {
        let Some(part) = Part::of(self.program, designator) else { return };
        let is_indirect = part.is_pointer
            && (designator.parts().skip(1).any(|it| self.program.has(it, Attributes::POINTER))
                || self.program.selector(designator).is_some());
        self.entries.push(Entry {
            deed,
            part,
            designator: designator.clone(),
            is_indirect,
            loops: self.loops,
            statement: self.statement,
        });
    }

    /// Notes a deed, after the subscripts that it reads.
    fn touch(&mut self, deed: Deed, designator: &'t Expr) {
        choosers(designator).into_iter().for_each(|it| self.read(it));
        self.note(deed, designator);
    }

    fn read(&mut self, expr: &'t Expr) {
        with_stack(|| match &*expr.kind {
            ExprKind::Call(call) => self.call(
                call.procedure,
                &call.route,
                call.arguments.iter().map(Option::as_ref),
                expr.span,
            ),
            ExprKind::Formula(id, arguments)
                if let SymbolKind::Formula(formula) = &self.program[*id].kind =>
            {
                arguments.iter().chain([&formula.body]).for_each(|it| self.read(it))
            }
            _ => {
                if let Type::Procedure(id) = expr.ty {
                    self.note_procedure(id, expr.span);
                }
                self.touch(Deed::Read, expr)
            }
        })
    }

    fn note_procedure(&mut self, id: SymbolId, span: Span) {
        if self.program[id].has(Attributes::DUMMY | Attributes::POINTER) {
            self.held_procedure.get_or_insert(span);
        }
    }

    fn call(
        &mut self,
        procedure: SymbolId,
        route: &'t Route,
        arguments: impl Iterator<Item = Option<&'t Expr>>,
        span: Span,
    ) {
        let program = self.program;
        self.note_procedure(procedure, span);
        self.calls.push((procedure, route, span));
        let dummies = program[procedure].as_procedure().map_or(&[][..], |it| it.dummies());
        for (position, value) in arguments.enumerate().filter_map(|(at, it)| Some((at, it?))) {
            let Some((dummy, object)) = dummies
                .get(position)
                .and_then(|&it| Some((&program[it], program[it].as_object()?)))
            else {
                self.read(value);
                continue;
            };
            let (is_read, is_defined) = (dummy.has(Attributes::IN), dummy.has(Attributes::OUT));
            let is_number =
                object.rank() == 0 && !dummy.is_described() && value.ty.kind().is_some();
            let lend = Deed::Lend {
                has_holders: dummy.has(Attributes::HOLDER)
                    || object.is_polymorphic
                    || program.has_holders(value.ty),
            };
            if is_read || !is_defined {
                self.read(value);
            } else {
                choosers(value).into_iter().for_each(|it| self.read(it));
            }
            match is_defined {
                true if is_number && !(is_read && is_plain_variable(value)) => {
                    self.note(Deed::Define, value)
                }
                false
                    if is_read && !dummy.has(Attributes::POINTER)
                        || dummy.has(Attributes::VALUE) => {}
                _ => self.note(lend, value),
            }
        }
    }

    fn assignment(&mut self, Assignment { target, source, defined }: &'t Assignment, span: Span) {
        let program = self.program;
        if let Some(Callee { procedure, route }) = defined {
            return self.call(*procedure, route, [Some(target), Some(source)].into_iter(), span);
        }
        self.touch(Deed::Define, target);
        self.read(source);
        let is_deferred = program
            .entity(target)
            .and_then(|it| program[it].as_object())
            .is_some_and(|it| it.length == Length::Deferred);
        // `x = 2 * x + y` keeps its shape.
        let keeps_shape = || {
            Part::of(program, target).is_some_and(|own| {
                LateReads::of(program, source)
                    .parts
                    .contains(&own.by_element(program, target, true))
            })
        };
        let may_resize = program.has(target, Attributes::ALLOCATABLE)
            && (target.is_polymorphic
                || is_deferred
                || source.rank() == target.rank() && !(target.rank() > 0 && keeps_shape()));
        if program.holds_pointers(target.ty) {
            self.note(Deed::Point, target);
        } else if may_resize || program.owns_memory(target.ty) {
            self.note(Deed::Conform, target);
        }
    }

    fn own_operands(&mut self, stmt: &'t Stmt) {
        let read: Vec<&Expr> = match &stmt.kind {
            StmtKind::Assign(assignment) => return self.assignment(assignment, stmt.span),
            StmtKind::Call(call) => {
                return self.call(
                    call.procedure,
                    &call.route,
                    call.arguments.iter().map(Option::as_ref),
                    stmt.span,
                );
            }
            StmtKind::Concurrent(header, _) | StmtKind::Forall(header, _) => {
                return self.header(header);
            }
            StmtKind::Intrinsic(call) => {
                let changed =
                    zip(find(call.name).map_or(&[][..], |it| &it.parameters), &call.arguments)
                        .filter(|it| it.0.has('!'))
                        .filter_map(|it| Some((it.0.name, it.1.as_ref()?)));
                changed.for_each(|(name, it)| {
                    self.note(
                        if call.name == "move_alloc" && matches!(name, "from" | "to") {
                            Deed::Allocate
                        } else {
                            Deed::Define
                        },
                        it,
                    )
                });
                call.given().collect()
            }
            StmtKind::Point(pointer, bounds, target) => {
                self.touch(Deed::Point, pointer);
                bounds
                    .iter()
                    .flat_map(|it| [&it.0].into_iter().chain(&it.1))
                    .chain([target])
                    .collect()
            }
            StmtKind::Nullify(pointers) => {
                return pointers.iter().for_each(|it| self.touch(Deed::Point, it));
            }
            StmtKind::Allocate(it) | StmtKind::Deallocate(it) => {
                it.objects.iter().for_each(|it| self.touch(Deed::Allocate, &it.0));
                it.status.iter().chain(&it.message).for_each(|it| self.touch(Deed::Define, it));
                it.objects
                    .iter()
                    .flat_map(|it| &it.1)
                    .flat_map(|it| it.0.iter().chain([&it.1]))
                    .chain(&it.model)
                    .collect()
            }
            StmtKind::Do(control, _) => {
                self.note(
                    Deed::Define,
                    &Expr::new(ExprKind::Named(control.variable), control.start.ty, stmt.span),
                );
                control.bounds().collect()
            }
            StmtKind::If(arms) | StmtKind::Where(arms) => {
                arms.iter().flat_map(|it| &it.0).collect()
            }
            StmtKind::While(value, _) | StmtKind::Return(value) | StmtKind::Stop(_, value, _) => {
                value.iter().collect()
            }
            StmtKind::Select(value, _)
            | StmtKind::ComputedGoto(_, value)
            | StmtKind::ArithmeticIf(value, _)
            | StmtKind::SelectType(Association { selector: value, .. }, _) => vec![value],
            StmtKind::Associate(names, _) => names.iter().map(|it| &it.selector).collect(),
            StmtKind::Io(io) => io.items.iter().flat_map(Item::operands).collect(),
            StmtKind::Block(scope, _) => self.program[*scope]
                .symbols
                .iter()
                .filter_map(|&it| self.program[it].as_object())
                .flat_map(|it| it.specification())
                .collect(),
            _ => Vec::new(),
        };
        read.into_iter().for_each(|it| self.read(it));
    }

    /// The entries about storage that outlives an iteration.
    pub fn shared(&self) -> impl Iterator<Item = (usize, &Entry<'t>)> {
        let is_own = |it: &Symbol| {
            self.program.is_within(it.scope, self.own)
                && !it.has(Attributes::SAVE | Attributes::DATA)
                && it.initial().is_none()
        };
        self.entries
            .iter()
            .enumerate()
            .filter(move |(_, it)| it.is_indirect || !is_own(&self.program[it.part.variable]))
    }

    pub fn stores(&self) -> impl Iterator<Item = (usize, &Entry<'t>)> {
        self.shared().filter(|(_, it)| matches!(it.deed, Deed::Define | Deed::Lend { .. }))
    }

    /// Whether each index is a subscript of the store, and the same one in all stores to that part.
    fn is_apart(&self, header: &Concurrent, store: &Entry) -> bool {
        let kin = Vec::from_iter(
            self.stores()
                .filter(|(_, it)| it.part.is_nested_with(&store.part))
                .map(|(_, it)| picks(self.program, &it.designator)),
        );
        let own = picks(self.program, &store.designator);
        header.controls.iter().all(|control| {
            own.iter()
                .filter(|(_, it)| it.follows(control.variable))
                .any(|pick| kin.iter().all(|other| other.contains(pick)))
        })
    }

    /// A variable that several iterations may store to in one place, each for a read of its own.
    pub fn shared_workspace(&self, header: &Concurrent) -> Option<SymbolId> {
        let is_stated = |variable| {
            header.locality.iter().any(|(locality, it)| {
                matches!(locality, Locality::Shared | Locality::Reduce(_))
                    && it.as_symbol() == Some(variable)
            })
        };
        self.stores()
            .find(|&(position, store)| {
                !is_stated(store.part.variable)
                    && !self.is_apart(header, store)
                    && self.is_read_back(position)
            })
            .map(|(_, store)| store.part.variable)
    }

    fn is_read_back(&self, position: usize) -> bool {
        let store = &self.entries[position];
        if matches!(store.deed, Deed::Lend { .. }) {
            return true;
        }
        let reads = || {
            self.shared().filter(|(_, it)| it.deed == Deed::Read && it.part.may_share(&store.part))
        };
        // What an update reads is the iteration's alone, unless another store has defined it.
        if reads()
            .any(|(_, read)| read.shares_statement(store) && read.designator == store.designator)
        {
            return false;
        }
        let follows = |(at, read): (usize, &Entry)| {
            store.loops > 0 || at > position && !read.shares_statement(store)
        };
        // Each thread gets its own copy of a plain scalar, which no other name and no procedure would see.
        let misses_copy = |(_, read): &(usize, &Entry)| {
            !is_plain_variable(&store.designator) || read.part.variable != store.part.variable
        };
        reads().filter(misses_copy).any(follows)
            || self.calls.iter().any(|&(procedure, route, _)| {
                call_may_read(self.program, procedure, route, &store.part)
            })
    }
}

/// Whether it is a whole variable that holds one number or truth value.
fn is_plain_variable(value: &Expr) -> bool {
    value.ty.is_plain() && value.rank() == 0 && value.as_symbol().is_some()
}

//! Typed statements, and the subprograms that hold them.

use std::rc::Rc;

use source::Span;

use super::expr::{Call, Control, Expr, Item, Route};
use super::types::{DerivedId, ScopeId, SymbolId, Type};
use crate::syntax::ast::Name;
use crate::syntax::line::Line;

pub type Block = Vec<Stmt>;

/// A program unit, or a procedure inside one.
#[derive(Debug)]
pub struct Subprogram {
    pub scope: ScopeId,
    /// Its procedure and those of its entries, each entry with the label where it begins.
    pub entries: Vec<(SymbolId, Option<u32>)>,
    pub body: Block,
    pub contained: Vec<Subprogram>,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub label: Option<u32>,
    /// It is a loop or a named construct, so [`StmtKind::Exit`] counts it.
    pub can_be_left: bool,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Continue,
    Assign(Assignment),
    Point(Expr, Remap, Expr),
    Call(Call),
    Intrinsic(super::expr::Intrinsic),
    /// Runs the first arm whose condition holds. One that has none comes last.
    If(Vec<(Option<Expr>, Block)>),
    /// `case default` has no cases, and comes last.
    Select(Expr, Vec<(Vec<Case>, Block)>),
    /// The first guard that fits is taken.
    SelectType(Association, Vec<Guard>),
    Do(Control, Block),
    While(Option<Expr>, Block),
    Concurrent(Concurrent, Block),
    Forall(Concurrent, Block),
    Where(Vec<(Option<Expr>, Block)>),
    Block(ScopeId, Block),
    Associate(Vec<Association>, Block),
    /// Counts the constructs that can be left, from the procedure's outermost.
    Exit(usize),
    Cycle(usize),
    Goto(u32),
    ComputedGoto(Vec<u32>, Expr),
    ArithmeticIf(Expr, Vec<u32>),
    Return(Option<Expr>),
    Allocate(Allocation),
    Deallocate(Allocation),
    Nullify(Vec<Expr>),
    /// `stop`, `error stop` or `pause`, the code, and `quiet`.
    Stop(&'static str, Option<Expr>, Option<Expr>),
    Io(Io),
    Directive(Directive),
}

#[derive(Debug)]
pub struct Assignment {
    pub target: Expr,
    /// Of the target's type, unless the assignment is defined or polymorphic.
    pub source: Expr,
    pub defined: Option<Callee>,
}

/// A procedure that is chosen for arguments which only lowering can make.
#[derive(Clone, Debug)]
pub struct Callee {
    pub procedure: SymbolId,
    pub route: Route,
}

/// The lower bounds that a pointer is given, each with an upper one if its shape is new too.
pub type Remap = Vec<(Expr, Option<Expr>)>;

/// The values from one to another, where `None` leaves an end open.
pub type Case = [Option<Expr>; 2];

#[derive(Debug)]
pub struct Association {
    pub name: SymbolId,
    pub selector: Expr,
}

#[derive(Debug)]
pub struct Guard {
    /// `None` for the default. The name is polymorphic if extensions fit too.
    pub ty: Option<Type>,
    pub name: SymbolId,
    pub body: Block,
}

#[derive(Debug)]
pub struct Concurrent {
    /// Holds the indices and the local variables.
    pub scope: ScopeId,
    pub controls: Vec<Control>,
    pub mask: Option<Expr>,
    /// Each with the variable outside the loop.
    pub locality: Vec<(Locality, Expr)>,
}

#[derive(Debug)]
pub enum Locality {
    Local(SymbolId),
    LocalInit(SymbolId),
    Shared,
    Reduce(Name),
}

/// The lower bound of a dimension, if it is given, and the upper one.
type AllocatedBounds = (Option<Expr>, Expr);

#[derive(Debug, Default)]
pub struct Allocation {
    /// Each with its lower and upper bounds.
    pub objects: Vec<(Expr, Vec<AllocatedBounds>)>,
    /// A stated type, with its length.
    pub ty: Option<(Type, Option<Expr>)>,
    /// `source` or `mold`.
    pub model: Option<Expr>,
    pub copies_model: bool,
    pub status: Option<Expr>,
    pub message: Option<Expr>,
}

#[derive(Debug)]
pub struct Io {
    /// `read`, `write`, `open`, `close`, `inquire`, `rewind`, `backspace`, `end file`, `flush` or `wait`.
    pub verb: &'static str,
    pub specifiers: Vec<(&'static str, Specifier)>,
    pub items: Vec<Item>,
    /// The types among the items that the program's own procedures transfer.
    pub defined: Vec<(DerivedId, Callee)>,
}

#[derive(Debug)]
pub enum Specifier {
    Star,
    Label(u32),
    /// The text of a `format` statement too.
    Value(Expr),
    Namelist(Name, Vec<(Name, Expr)>),
}

/// Its clauses are still text, as only `constructs` knows which parts are expressions.
#[derive(Debug)]
pub struct Directive {
    pub line: Rc<Line>,
    pub end: Option<Rc<Line>>,
    pub scope: ScopeId,
    pub body: Block,
}

impl Io {
    pub fn get(&self, name: &str) -> Option<&Specifier> {
        self.specifiers.iter().find(|(own, _)| *own == name).map(|(_, specifier)| specifier)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<&Expr> {
        if let Specifier::Value(value) = self.get(name)? { Some(value) } else { None }
    }
}

impl Stmt {
    pub fn blocks(&self) -> Vec<&Block> {
        use StmtKind::*;
        match &self.kind {
            If(arms) | Where(arms) => arms.iter().map(|(_, body)| body).collect(),
            Select(_, arms) => arms.iter().map(|(_, body)| body).collect(),
            SelectType(_, guards) => guards.iter().map(|guard| &guard.body).collect(),
            Do(_, body)
            | While(_, body)
            | Concurrent(_, body)
            | Forall(_, body)
            | Block(_, body)
            | Associate(_, body) => vec![body],
            Directive(directive) => vec![&directive.body],
            _ => Vec::new(),
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, StmtKind::Do(..) | StmtKind::While(..) | StmtKind::Concurrent(..))
    }
}

/// Calls `visit` for each statement, at any depth.
pub fn each_statement<'s>(stmts: &'s [Stmt], visit: &mut impl FnMut(&'s Stmt)) {
    for stmt in stmts {
        visit(stmt);
        hir::visit::with_stack(|| {
            stmt.blocks().into_iter().for_each(|block| each_statement(block, visit))
        });
    }
}

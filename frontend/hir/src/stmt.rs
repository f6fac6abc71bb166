//! Statements. Control flow is structured, with labels and jumps for the programs that need them.

use source::Span;

use crate::{Access, Construct, Expr, Offload, Ordering, Place, VarId};

/// A scope: what its statements declare ends with it.
pub type Block = Vec<Stmt>;

/// Unique in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LabelId(pub u32);

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// `Span::NONE` continues the position of the statement before.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Gives a variable fresh, uninitialised storage until the end of the block. A jump may pass
    /// over it, unless the size is known only at run time.
    Let(VarId),
    /// Until the end of the block, the variable is the object at this address. The address is
    /// evaluated first, so it may use the variable's earlier meaning.
    Bind(VarId, Expr),
    /// Evaluates the value, then the place. Aggregates either coincide or do not overlap.
    Assign(Place, Expr),
    Eval(Expr),
    Block(Block),
    /// Runs when control leaves the enclosing block by any route; the latest runs first. It sees
    /// variables as they were declared here, and holds no label.
    Defer(Block),
    If(Expr, Block, Block),
    While(Box<While>),
    For(Box<For>),
    /// Leaves the innermost `While` or `For`.
    Break,
    /// Goes to the step of the innermost `While` or `For`.
    Continue,
    Switch(Box<Switch>),
    Label(LabelId),
    Goto(LabelId),
    /// Jumps to a label whose address the function takes.
    GotoAddress(Expr),
    Return(Option<Expr>),
    Unreachable,
    Fence(Ordering),
    Assembly(Box<Assembly>),
    /// A construct and its body, which is empty for a directive that stands alone. Control enters
    /// the body at the top and leaves at the bottom. Clauses are evaluated outside the body.
    ///
    /// The body of a loop construct is a `For`, or another construct that leads to one, perhaps in
    /// blocks and after declarations. So are the bodies of the loops that it collapses.
    Construct(Box<Construct>, Block),
    /// A call of the offloading runtime, which `regions` makes from constructs.
    Offload(Box<Offload>),
}

#[derive(Clone, Debug)]
pub struct While {
    pub condition: Expr,
    /// False for a loop whose first pass skips the condition.
    pub tests_first: bool,
    pub body: Block,
    pub step: Block,
    pub hints: LoopHints,
}

/// A counted loop: `variable = start`, and while the variable stands in `relation` to `limit`, the
/// body and then `variable += step`. Under a loop construct, the bounds and the step may be
/// evaluated any number of times, and the body changes neither them nor the variable.
#[derive(Clone, Debug)]
pub struct For {
    /// An integer or a pointer, declared outside the loop.
    pub variable: VarId,
    /// Of the variable's type.
    pub start: Expr,
    pub relation: Relation,
    /// The variable is converted to this operand's type for the comparison.
    pub limit: Expr,
    /// Of the variable's type, wrapped if that is unsigned; `I64` elements for a pointer.
    pub step: Expr,
    pub body: Block,
    pub hints: LoopHints,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// The step is 1 or -1.
    NotEqual,
    /// Fortran's rule: up to and including the limit, in the direction of the step's sign. The
    /// number of iterations is fixed on entry.
    Through,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopHints {
    /// No iteration touches memory that another writes, apart from variables of the function.
    pub is_independent: bool,
    /// Vectorising is worth trying, and floating-point sums and products may be reordered for it.
    pub may_reorder: bool,
    /// Its accesses through different arrays and pointer variables do not meet, where one is a store.
    pub has_distinct_bases: bool,
    pub vector_width: Option<u32>,
    pub unroll: Option<Unroll>,
    /// The directive that calls the iterations independent, on the program's word.
    pub promise: Option<Span>,
    /// These are one thread's iterations of a loop that teams or threads share out.
    pub is_shared: bool,
    /// How a `For` reaches its variable.
    pub counter: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Never,
    Heuristic,
    By(u32),
    Full,
}

/// A jump, by an integer's value, to labels that follow in the same block or deeper.
#[derive(Clone, Debug)]
pub struct Switch {
    pub value: Expr,
    pub cases: Vec<Case>,
    pub default: LabelId,
}

/// The values from `low` to `high`, inclusive.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub low: i128,
    pub high: i128,
    pub label: LabelId,
}

/// GNU inline assembly for x86-64, with GCC's template syntax and constraints. Operands are
/// numbered, outputs first; the frontend has replaced their names.
#[derive(Clone, Debug)]
pub struct Assembly {
    pub template: String,
    /// False for basic assembly, where `%` is no escape.
    pub is_extended: bool,
    pub is_volatile: bool,
    pub outputs: Vec<(String, Place)>,
    pub inputs: Vec<(String, Expr)>,
    pub clobbers: Vec<String>,
}

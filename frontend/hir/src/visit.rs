//! Walks over statements and expressions, in the order of evaluation. A visitor overrides the
//! methods that it cares about, and calls the matching `walk_` method to go deeper.

use directives::Operand;

use crate::{AtomicOp, Expr, ExprKind, Place, PlaceKind, Stmt, StmtKind};

/// Runs one level of a recursion over the IR, on a new stack if this one is nearly full.
pub fn with_stack<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 8 << 20, level)
}

macro_rules! visitor {
    ($name:ident, $block:ty, $operands:ident, $expressions:ident, $region:ident $(, $mut:tt)?) => {
        pub trait $name {
            /// Called for each scope, and not for the statements of a `Sequence`.
            fn block(&mut self, block: &$($mut)? $block) {
                self.walk_block(block);
            }

            fn stmt(&mut self, stmt: &$($mut)? Stmt) {
                self.walk_stmt(stmt);
            }

            fn expr(&mut self, expr: &$($mut)? Expr) {
                self.walk_expr(expr);
            }

            fn place(&mut self, place: &$($mut)? Place) {
                self.walk_place(place);
            }

            fn walk_block(&mut self, block: &$($mut)? $block) {
                with_stack(|| {
                    for stmt in block {
                        self.stmt(stmt);
                    }
                });
            }

            fn walk_stmt(&mut self, stmt: &$($mut)? Stmt) {
                match &$($mut)? stmt.kind {
                    StmtKind::Let(_)
                    | StmtKind::Break
                    | StmtKind::Continue
                    | StmtKind::Label(_)
                    | StmtKind::Goto(_)
                    | StmtKind::Return(None)
                    | StmtKind::Unreachable
                    | StmtKind::Fence(_) => {}
                    StmtKind::Bind(_, value)
                    | StmtKind::Eval(value)
                    | StmtKind::GotoAddress(value)
                    | StmtKind::Return(Some(value)) => self.expr(value),
                    StmtKind::Assign(place, value) => {
                        self.expr(value);
                        self.place(place);
                    }
                    StmtKind::Block(block) | StmtKind::Defer(block) => self.block(block),
                    StmtKind::If(condition, then, otherwise) => {
                        self.expr(condition);
                        self.block(then);
                        self.block(otherwise);
                    }
                    StmtKind::While(repeat) => {
                        self.expr(&$($mut)? repeat.condition);
                        self.block(&$($mut)? repeat.body);
                        self.block(&$($mut)? repeat.step);
                    }
                    StmtKind::For(counted) => {
                        self.expr(&$($mut)? counted.start);
                        self.expr(&$($mut)? counted.limit);
                        self.expr(&$($mut)? counted.step);
                        self.block(&$($mut)? counted.body);
                    }
                    StmtKind::Switch(switch) => self.expr(&$($mut)? switch.value),
                    StmtKind::Assembly(assembly) => {
                        for (_, place) in &$($mut)? assembly.outputs {
                            self.place(place);
                        }
                        for (_, value) in &$($mut)? assembly.inputs {
                            self.expr(value);
                        }
                    }
                    StmtKind::Construct(construct, body) => {
                        for clause in &$($mut)? construct.clauses {
                            for operand in clause.kind.$operands() {
                                match operand {
                                    Operand::Expr(value) => self.expr(value),
                                    Operand::Place(place) => self.place(place),
                                }
                            }
                        }
                        self.block(body);
                    }
                    StmtKind::Offload(offload) => {
                        for value in offload.$expressions() {
                            self.expr(value);
                        }
                        if let Some(block) = offload.$region() {
                            self.block(block);
                        }
                    }
                }
            }

            fn walk_expr(&mut self, expr: &$($mut)? Expr) {
                with_stack(|| match &$($mut)? expr.kind {
                    ExprKind::Int(_)
                    | ExprKind::Float(_)
                    | ExprKind::Zero
                    | ExprKind::Function(_)
                    | ExprKind::LabelAddress(_)
                    | ExprKind::SizeOf(_) => {}
                    ExprKind::Load(place) | ExprKind::Address(place) => self.place(place),
                    ExprKind::Unary(_, operand)
                    | ExprKind::Convert(operand)
                    | ExprKind::Bitcast(operand) => self.expr(operand),
                    ExprKind::Binary(_, operands)
                    | ExprKind::Compare(_, operands)
                    | ExprKind::Offset(operands) => self.exprs(&$($mut)? operands[..]),
                    ExprKind::Conditional(operands) => self.exprs(&$($mut)? operands[..]),
                    ExprKind::Intrinsic(_, operands) => self.exprs(operands),
                    ExprKind::Call(call) => {
                        self.expr(&$($mut)? call.callee);
                        self.exprs(&$($mut)? call.arguments);
                    }
                    ExprKind::Atomic(atomic) => {
                        self.place(&$($mut)? atomic.place);
                        match &$($mut)? atomic.operation {
                            AtomicOp::Load => {}
                            AtomicOp::Store(new) | AtomicOp::Update { new, .. } => self.expr(new),
                            AtomicOp::CompareExchange { expected, desired, .. } => {
                                self.place(expected);
                                self.expr(desired);
                            }
                        }
                    }
                    ExprKind::Sequence(stmts, value) => {
                        for stmt in stmts {
                            self.stmt(stmt);
                        }
                        self.expr(value);
                    }
                });
            }

            fn exprs(&mut self, exprs: &$($mut)? [Expr]) {
                for expr in exprs {
                    self.expr(expr);
                }
            }

            fn walk_place(&mut self, place: &$($mut)? Place) {
                with_stack(|| match &$($mut)? place.kind {
                    PlaceKind::Var(_) => {}
                    PlaceKind::Deref(pointer) => self.expr(pointer),
                    PlaceKind::Field(base, _) | PlaceKind::Described(base, _) => self.place(base),
                    PlaceKind::Index(base, index) => {
                        self.place(base);
                        self.expr(index);
                    }
                    PlaceKind::Element(base, indices) => {
                        self.place(base);
                        self.exprs(indices);
                    }
                });
            }
        }
    };
}

visitor!(Visitor, [Stmt], operands, expressions, block);
visitor!(VisitorMut, Vec<Stmt>, operands_mut, expressions_mut, block_mut, mut);

/// Calls `visit` for each statement at any depth, outer ones first.
pub fn each_stmt(block: &[Stmt], visit: impl FnMut(&Stmt)) {
    struct Each<F>(F);
    impl<F: FnMut(&Stmt)> Visitor for Each<F> {
        fn stmt(&mut self, stmt: &Stmt) {
            self.0(stmt);
            self.walk_stmt(stmt);
        }
    }
    Each(visit).block(block);
}

/// Calls `visit` for each expression at any depth, outer ones first.
pub fn each_expr(block: &[Stmt], visit: impl FnMut(&Expr)) {
    struct Each<F>(F);
    impl<F: FnMut(&Expr)> Visitor for Each<F> {
        fn expr(&mut self, expr: &Expr) {
            self.0(expr);
            self.walk_expr(expr);
        }
    }
    Each(visit).block(block);
}

pub fn any_stmt(block: &[Stmt], mut test: impl FnMut(&Stmt) -> bool) -> bool {
    let mut found = false;
    each_stmt(block, |stmt| found = found || test(stmt));
    found
}

pub fn any_expr(block: &[Stmt], mut test: impl FnMut(&Expr) -> bool) -> bool {
    let mut found = false;
    each_expr(block, |expr| found = found || test(expr));
    found
}

//! Checks what every pass, and code generation, relies on:
//!
//! - each variable that is used is a global, or has been declared in an enclosing block;
//! - operands, assigned values, arguments and results have the types that their operations state;
//! - `Break` and `Continue` are inside a loop, and each label is defined once in its function;
//! - an initialiser's pieces are in order, and refer only to globals;
//! - a construct has the body that its leaf needs, and its clauses are well typed, stand on a leaf
//!   that they apply to, set nothing twice, and name only variables that are in scope outside it;
//! - no jump enters or leaves a construct.

mod clauses;
mod typing;

use std::mem;

use directives::Operand;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::print::Printer;
use crate::visit::Visitor;
use crate::*;

/// Describes the first fault, with the code that has it.
pub fn verify(module: &Module) -> Result<(), String> {
    for variable in module.variables.values() {
        let pieces = variable.global.as_ref().and_then(|global| global.initializer.as_ref());
        verify_pieces(module, pieces.map_or(&[], Vec::as_slice))
            .map_err(|fault| format!("the initialiser of `{}` {fault}", variable.name))?;
    }
    for function in module.functions.values() {
        verify_function(module, function)
            .map_err(|fault| format!("in `{}`, {fault}", function.symbol.name))?;
    }
    Ok(())
}

fn verify_pieces(module: &Module, pieces: &[Piece]) -> Result<(), &'static str> {
    if pieces.windows(2).any(|pair| pair[0].end() > pair[1].offset) {
        return Err("has pieces that overlap or are out of order");
    }
    let is_local = |piece: &Piece| matches!(piece.value, PieceValue::Address(Referent::Variable(id), _) if module[id].global.is_none());
    if pieces.iter().any(is_local) { Err("refers to a local variable") } else { Ok(()) }
}

fn verify_function(module: &Module, function: &Function) -> Result<(), String> {
    let Some(body) = &function.body else { return Ok(()) };
    let types = function.parameters.iter().map(|&parameter| &module[parameter].ty);
    if !typing::all_agree(types, &function.signature.parameters) {
        return Err("the parameters do not match the signature".to_owned());
    }
    let mut verifier = Verifier {
        module,
        result: &function.signature.result,
        declarations: Vec::new(),
        declared: FxHashMap::default(),
        loops: 0,
        labels: FxHashSet::default(),
        targets: Vec::new(),
        fault: None,
    };
    function.parameters.iter().for_each(|&parameter| verifier.declare(parameter));
    verifier.block(body);
    verifier.finish_labels();
    verifier.fault.map_or(Ok(()), Err)
}

struct Verifier<'a> {
    module: &'a Module,
    result: &'a Type,
    /// The declarations in scope, oldest first, and how many each variable has among them.
    declarations: Vec<VarId>,
    declared: FxHashMap<VarId, u32>,
    loops: u32,
    labels: FxHashSet<LabelId>,
    targets: Vec<LabelId>,
    fault: Option<String>,
}

impl Verifier<'_> {
    fn require(&mut self, holds: bool, fault: &str, code: impl FnOnce(&mut Printer)) {
        if !holds && self.fault.is_none() {
            let mut printer = Printer::new(self.module).with_types();
            code(&mut printer);
            self.fault =
                Some(format!("{fault}: {}", printer.finish().lines().next().unwrap_or_default()));
        }
    }

    fn declare(&mut self, variable: VarId) {
        self.declarations.push(variable);
        *self.declared.entry(variable).or_default() += 1;
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = self.declarations.len();
        inside(self);
        for variable in self.declarations.drain(outer..) {
            self.declared.entry(variable).and_modify(|count| *count -= 1);
        }
    }

    fn uses(&mut self, variable: VarId) {
        let is_declared = self.declared.get(&variable).is_some_and(|&count| count > 0);
        let has_storage = is_declared || self.module[variable].global.is_some();
        self.require(has_storage, "a variable has no storage here", |out| out.variable(variable));
    }

    fn clause(&mut self, construct: &Construct, position: usize) {
        let (clause, fault) =
            (&construct.clauses[position], clauses::fault_of_clause(construct, position));
        self.require(fault.is_none(), fault.unwrap_or_default(), |out| out.clause(clause));
        self.scoped(|this| {
            clause.kind.iterators().iter().for_each(|range| this.declare(range.variable));
            if !uses::needs_original(&clause.kind) {
                let item = clause.kind.item().and_then(|item| item.place.as_variable());
                item.into_iter().for_each(|variable| this.declare(variable));
            }
            for operand in clause.kind.operands() {
                match operand {
                    Operand::Expr(value) => this.expr(value),
                    Operand::Place(place) => this.place(place),
                }
            }
        });
    }

    /// Checks a body that control enters only at the top, and leaves only at the bottom.
    fn enclosed(&mut self, body: &[Stmt]) {
        let (loops, targets) = (mem::take(&mut self.loops), mem::take(&mut self.targets));
        let labels = mem::take(&mut self.labels);
        self.block(body);
        self.finish_labels();
        (self.loops, self.targets, self.labels) = (loops, targets, labels);
    }

    fn finish_labels(&mut self) {
        let missing = self.targets.iter().find(|label| !self.labels.contains(label));
        let missing = missing.map(|label| format!("the label L{} is not defined", label.0));
        self.fault = self.fault.take().or(missing);
    }

    fn measures(&mut self, mut ty: &Type) {
        while let Type::Array(element, length) = ty {
            if let Length::Variable(length) = length {
                self.uses(*length);
            }
            ty = element;
        }
    }
}

impl Visitor for Verifier<'_> {
    fn block(&mut self, block: &[Stmt]) {
        self.scoped(|this| this.walk_block(block));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        self.require(
            typing::fits_stmt(self.module, self.result, stmt),
            "a statement is ill-typed",
            |out| out.stmt(stmt),
        );
        let is_loop = matches!(stmt.kind, StmtKind::While(_) | StmtKind::For(_));
        self.loops += u32::from(is_loop);
        match &stmt.kind {
            StmtKind::Construct(construct, body) => {
                let fault = clauses::fault_of_body(construct, body);
                self.require(fault.is_none(), fault.unwrap_or_default(), |out| out.stmt(stmt));
                (0..construct.clauses.len()).for_each(|position| self.clause(construct, position));
                self.scoped(|this| {
                    uses::declared_by(construct, body).into_iter().for_each(|it| this.declare(it));
                    this.enclosed(body);
                });
            }
            _ => self.walk_stmt(stmt),
        }
        self.loops -= u32::from(is_loop);
        match &stmt.kind {
            StmtKind::Let(variable) => {
                self.measures(&self.module[*variable].ty);
                self.declare(*variable);
            }
            StmtKind::Bind(variable, _) => self.declare(*variable),
            StmtKind::For(counted) => self.uses(counted.variable),
            StmtKind::Break | StmtKind::Continue => {
                self.require(self.loops > 0, "no loop surrounds", |out| out.stmt(stmt));
            }
            StmtKind::Label(label) => {
                let is_new = self.labels.insert(*label);
                self.require(is_new, "a label is defined twice", |out| out.stmt(stmt));
            }
            StmtKind::Goto(label) => self.targets.push(*label),
            StmtKind::Switch(switch) => {
                self.targets
                    .extend(switch.cases.iter().map(|case| case.label).chain([switch.default]));
            }
            StmtKind::Offload(offload) => {
                offload.variables().into_iter().for_each(|named| self.uses(named))
            }
            _ => {}
        }
    }

    fn expr(&mut self, expr: &Expr) {
        self.require(typing::fits_expr(self.module, expr), "an expression is ill-typed", |out| {
            out.expr(expr)
        });
        if let ExprKind::Atomic(atomic) = &expr.kind
            && let AtomicOp::Update { old, new } = &atomic.operation
        {
            self.place(&atomic.place);
            return self.scoped(|this| {
                this.declare(*old);
                this.expr(new);
            });
        }
        // An operand may be what declares a length.
        self.walk_expr(expr);
        match &expr.kind {
            ExprKind::SizeOf(ty) => self.measures(ty),
            ExprKind::Offset(operands) => {
                self.measures(operands[0].ty.element().unwrap_or(&Type::Void))
            }
            ExprKind::LabelAddress(label) => self.targets.push(*label),
            _ => {}
        }
    }

    fn place(&mut self, place: &Place) {
        self.require(typing::fits_place(self.module, place), "a place is ill-typed", |out| {
            out.place(place)
        });
        self.walk_place(place);
        match &place.kind {
            PlaceKind::Var(variable) => self.uses(*variable),
            PlaceKind::Index(..) => self.measures(&place.ty),
            _ => {}
        }
    }
}

//! Statements, and the jumps between them.

use hir::{Expr, FunctionId, LabelId, Stmt, StmtKind, Switch};
use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{InstructionOpcode, PointerValue};
use rustc_hash::FxHashSet;
use source::Span;

use crate::generator::Generator;
use crate::ir::built;

/// A wider range of cases is tested by comparison.
const WIDEST_LISTED_RANGE: u128 = 64;

impl<'ctx> Generator<'_, 'ctx> {
    pub fn block(&mut self, block: &[Stmt]) {
        self.scope(|this| this.statements(block));
    }

    /// Leaves out the statements that nothing reaches, as programs expect even without
    /// optimisation: they may call functions that do not exist.
    pub fn statements(&mut self, block: &[Stmt]) {
        let last_label = block.iter().rposition(|stmt| self.frame.outline.holds_label(stmt));
        for (position, stmt) in block.iter().enumerate() {
            if self.ir.is_dead() && last_label.is_none_or(|last| position > last) {
                break;
            }
            self.statement(stmt);
        }
    }

    pub fn statement(&mut self, stmt: &Stmt) {
        self.move_to(stmt.span);
        self.with_temporaries(|this| this.statement_itself(stmt));
    }

    pub fn move_to(&mut self, span: Span) {
        if span != Span::NONE {
            self.frame.span = span;
            self.mark_position();
        }
    }

    fn statement_itself(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Let(variable) => self.declare(stmt, *variable),
            StmtKind::Bind(variable, address) => self.bind(*variable, address),
            StmtKind::Assign(place, value) => self.assign(place, value),
            StmtKind::Eval(value) => drop(self.evaluate(value)),
            StmtKind::Block(block) => self.block(block),
            StmtKind::Defer(block) => self.defer(stmt, block),
            StmtKind::If(condition, then, otherwise) => self.choose(condition, then, otherwise),
            StmtKind::While(repeat) => self.repeat(repeat),
            StmtKind::For(counted) => self.count(counted),
            StmtKind::Break => self.leave_loop(|innermost| innermost.end),
            StmtKind::Continue => self.leave_loop(|innermost| innermost.step),
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::Label(label) => {
                let block = self.label(*label);
                self.ir.jump(block);
                self.ir.enter_target(block);
            }
            StmtKind::Goto(label) => self.goto(*label),
            StmtKind::GotoAddress(address) => self.goto_address(address),
            StmtKind::Return(value) => self.return_value(value.as_ref()),
            StmtKind::Unreachable => self.unreachable(),
            StmtKind::Fence(ordering) => self.ir.fence(*ordering),
            StmtKind::Assembly(assembly) => self.assembly(assembly),
            StmtKind::Offload(offload) => self.offload(offload, self.frame.span),
            StmtKind::Construct(construct, _) => {
                self.diagnostics.unsupported(construct.span, "this construct");
            }
        }
    }

    pub fn unreachable(&mut self) {
        self.ir.unreachable();
        self.ir.enter_dead();
    }

    /// Jumps to a block that lies outside the scopes above `depth`.
    pub fn leave(&mut self, depth: usize, target: BasicBlock<'ctx>) {
        self.unwind(depth);
        self.ir.jump(target);
        self.ir.enter_dead();
    }

    fn choose(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let (then_block, join) = (self.ir.block("then"), self.ir.block("join"));
        let else_block = if otherwise.is_empty() { join } else { self.ir.block("else") };
        self.branch_on(condition, then_block, else_block);
        for (block, stmts) in [(then_block, then), (else_block, otherwise)] {
            if block != join {
                self.ir.enter(block);
                self.block(stmts);
                self.ir.jump(join);
            }
        }
        self.ir.enter(join);
    }

    fn return_value(&mut self, value: Option<&Expr>) {
        match (value, self.frame.result) {
            (Some(value), Some(result)) => self.evaluate_into(value, result),
            (Some(value), None) => drop(self.evaluate(value)),
            (None, _) => {}
        }
        if let Some(exit) = self.frame.exit {
            self.leave(0, exit);
        }
    }

    fn label_in(&mut self, function: FunctionId, label: LabelId) -> Option<BasicBlock<'ctx>> {
        if let Some(block) = self.labels.get(&(function, label)) {
            return Some(*block);
        }
        self.hir[function].body.as_ref()?;
        let block = self.ir.context.append_basic_block(self.llvm_function(function)?, "label");
        self.labels.insert((function, label), block);
        Some(block)
    }

    fn label(&mut self, label: LabelId) -> BasicBlock<'ctx> {
        let block = self.frame.function.and_then(|(function, _)| self.label_in(function, label));
        block.expect("statements are translated inside a function")
    }

    /// Null for a function whose body this target lacks.
    pub fn label_address(&mut self, function: FunctionId, label: LabelId) -> PointerValue<'ctx> {
        use inkwell::values::AsValueRef;
        match (self.label_in(function, label), self.llvm_function(function)) {
            // SAFETY: the block is in that function, and an entry block is put before it.
            (Some(block), Some(llvm)) => unsafe {
                PointerValue::new(llvm_sys::core::LLVMBlockAddress(
                    llvm.as_value_ref(),
                    block.as_mut_ptr(),
                ))
            },
            _ => self.ir.pointer_type().const_zero().into_pointer_value(),
        }
    }

    pub fn own_label_address(&mut self, label: LabelId) -> PointerValue<'ctx> {
        let (function, _) = self.frame.function.expect("expressions are inside a function");
        self.label_address(function, label)
    }

    fn goto(&mut self, label: LabelId) {
        self.unwind_to_label(label);
        let block = self.label(label);
        self.leave(usize::MAX, block);
    }

    fn goto_address(&mut self, address: &Expr) {
        let address = self.scalar(address);
        for label in self.frame.outline.computed_targets.clone() {
            if self.must_unwind_to(label) {
                let (leaving, next) = (self.ir.block("leave"), self.ir.block("next"));
                let target = self.own_label_address(label).into();
                self.ir.branch(self.ir.compare(IntPredicate::EQ, address, target), leaving, next);
                self.ir.enter(leaving);
                self.goto(label);
                self.ir.jump(next);
                self.ir.enter(next);
            }
        }
        if self.ir.is_dead() {
            return;
        }
        // One shared jump keeps the graph linear in size. The back end copies it to each source.
        let from = self.ir.current();
        let (dispatch, phi) = *self.frame.dispatch.get_or_insert_with(|| {
            let dispatch = self.ir.block("dispatch");
            self.ir.builder.position_at_end(dispatch);
            let phi = built(self.ir.builder.build_phi(self.ir.pointer_type(), ""));
            self.ir.builder.position_at_end(from);
            (dispatch, phi)
        });
        phi.add_incoming(&[(&address, from)]);
        self.leave(usize::MAX, dispatch);
    }

    pub fn finish_dispatch(&mut self) {
        let Some((dispatch, phi)) = self.frame.dispatch else { return };
        let labels = std::mem::take(&mut self.frame.outline.computed_targets);
        let targets: Vec<_> = labels.into_iter().map(|label| self.label(label)).collect();
        self.ir.enter(dispatch);
        built(self.ir.builder.build_indirect_branch(phi.as_basic_value(), &targets));
    }

    fn switch(&mut self, switch: &Switch) {
        let value = self.scalar(&switch.value);
        let ty = value.get_type();
        let (mut listed, mut seen) = (Vec::new(), FxHashSet::default());
        for case in &switch.cases {
            let (target, width) = (self.label(case.label), case.high.wrapping_sub(case.low));
            if (width as u128) < WIDEST_LISTED_RANGE {
                let values = (0..=width).map(|step| self.ir.int(ty, case.low.wrapping_add(step)));
                let values = values.map(|value| value.into_int_value());
                listed.extend(
                    values.filter(|&value| seen.insert(value)).map(|value| (value, target)),
                );
            } else {
                let above =
                    self.ir.binary(InstructionOpcode::Sub, value, self.ir.int(ty, case.low));
                let is_inside = self.ir.compare(IntPredicate::ULE, above, self.ir.int(ty, width));
                self.ir.branch_if(is_inside, target);
            }
        }
        let default = self.label(switch.default);
        built(self.ir.builder.build_switch(value.into_int_value(), default, &listed));
        self.ir.enter_dead();
    }
}

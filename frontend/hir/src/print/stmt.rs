//! The text of statements.

use abi::map::MapFlags;

use super::{Printer, flags, put, word};
use crate::*;

/// A block that ends another is printed as part of it, since their scopes end together.
fn flattened(mut block: &[Stmt]) -> Vec<&Stmt> {
    let mut stmts = Vec::new();
    while let [before @ .., Stmt { kind: StmtKind::Block(last), .. }] = block {
        stmts.extend(before);
        block = last;
    }
    stmts.extend(block);
    stmts
}

impl Printer<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        self.put(if self.text.ends_with([' ', '\n']) { "{" } else { " {" });
        self.depth += 1;
        let mut stmts = flattened(block).into_iter().peekable();
        let is_empty = stmts.peek().is_none();
        while let Some(stmt) = stmts.next() {
            self.new_line();
            visit::with_stack(|| self.stmt(stmt));
            // A declaration shares its line with an assignment that follows it.
            if let StmtKind::Let(variable) = stmt.kind
                && let Some(StmtKind::Assign(place, value)) = stmts.peek().map(|next| &next.kind)
                && place.as_variable() == Some(variable)
            {
                self.keyed(" = ", value);
                stmts.next();
            }
        }
        self.depth -= 1;
        if !is_empty {
            self.new_line();
        }
        self.put("}");
    }

    /// Prints a keyword and then an expression.
    pub(super) fn keyed(&mut self, keyword: &str, value: &Expr) {
        self.put(keyword);
        self.whole_expr(value);
    }

    fn optional_block(&mut self, keyword: &str, block: &[Stmt]) {
        if !block.is_empty() {
            self.put(keyword);
            self.block(block);
        }
    }

    pub fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Let(variable) => {
                self.put("let ");
                self.typed_variable(*variable);
            }
            StmtKind::Bind(variable, address) => {
                self.put("bind ");
                self.typed_variable(*variable);
                self.keyed(" at ", address);
            }
            StmtKind::Assign(place, value) => {
                self.place(place);
                self.keyed(" = ", value);
            }
            StmtKind::Eval(value) => self.whole_expr(value),
            StmtKind::Block(block) => self.block(block),
            StmtKind::Defer(block) => {
                self.put("defer");
                self.block(block);
            }
            StmtKind::If(condition, then, otherwise) => {
                self.keyed("if ", condition);
                self.block(then);
                self.optional_block(" else", otherwise);
            }
            StmtKind::While(repeat) => {
                self.keyed(
                    if repeat.tests_first { "while " } else { "once and while " },
                    &repeat.condition,
                );
                self.hints(&repeat.hints);
                self.block(&repeat.body);
                self.optional_block(" step", &repeat.step);
            }
            StmtKind::For(counted) => {
                self.put("for ");
                self.variable(counted.variable);
                self.keyed(" = ", &counted.start);
                self.keyed(&format!(" {} ", word(counted.relation)), &counted.limit);
                self.keyed(" by ", &counted.step);
                self.hints(&counted.hints);
                self.block(&counted.body);
            }
            StmtKind::Break | StmtKind::Continue | StmtKind::Unreachable | StmtKind::Fence(_) => {
                self.put(&word(&stmt.kind));
            }
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::Label(label) => put!(self, "L{}:", label.0),
            StmtKind::Goto(label) => put!(self, "goto L{}", label.0),
            StmtKind::GotoAddress(address) => self.keyed("goto ", address),
            StmtKind::Return(Some(value)) => self.keyed("return ", value),
            StmtKind::Return(None) => self.put("return"),
            StmtKind::Assembly(assembly) => self.assembly(assembly),
            StmtKind::Construct(construct, body) => {
                self.construct(construct);
                self.optional_block("", body);
            }
            StmtKind::Offload(offload) => self.offload(offload),
        }
    }

    fn hints(&mut self, hints: &LoopHints) {
        self.put(if hints.is_independent { " independent" } else { "" });
        self.put(if hints.promise.is_some() { " promised" } else { "" });
        self.put(if hints.may_reorder { " vectorized" } else { "" });
        if let Some(width) = hints.vector_width {
            put!(self, " width({width})");
        }
        if let Some(unroll) = hints.unroll {
            put!(self, " unroll({})", word(unroll));
        }
    }

    fn switch(&mut self, switch: &Switch) {
        self.keyed("switch ", &switch.value);
        self.put(" [");
        self.list(&switch.cases, |this, Case { low, high, label }| match low == high {
            true => put!(this, "{low}: L{}", label.0),
            false => put!(this, "{low}..={high}: L{}", label.0),
        });
        put!(self, "] else L{}", switch.default.0);
    }

    fn assembly(&mut self, assembly: &Assembly) {
        put!(self, "assembly {:?}", assembly.template);
        for (constraint, place) in &assembly.outputs {
            put!(self, " {constraint:?} ");
            self.place(place);
        }
        for (constraint, value) in &assembly.inputs {
            self.keyed(&format!(" {constraint:?} "), value);
        }
        put!(self, " clobbers {:?}", assembly.clobbers);
    }

    fn offload(&mut self, offload: &Offload) {
        self.put("offload ");
        match &offload.operation {
            Operation::Region { condition, .. } => self.keyed("region if ", condition),
            Operation::Launch(launch) => {
                self.variable(launch.succeeded);
                self.put(" = launch ");
                self.variable(launch.kernel);
                self.keyed(" teams ", &launch.teams);
                self.keyed(" threads ", &launch.threads);
                self.keyed(" trips ", &launch.trip_count);
                for (name, _) in launch.flags.iter_names() {
                    self.put(&format!(" {}", name.to_lowercase()));
                }
            }
            plain => self.put(&word(plain)),
        }
        self.keyed(" on ", &offload.device);
        self.depth += 2;
        for entry in &offload.entries {
            self.new_line();
            put!(self, "{:?} ", entry.text);
            self.arguments([&entry.base, &entry.begin, &entry.size]);
            put!(self, " {}", flags(entry.flags - MapFlags::MEMBER_OF));
            if let Some(parent) = entry.flags.parent() {
                put!(self, " member_of({parent})");
            }
            if let Some(mapper) = entry.mapper {
                self.put(" mapper ");
                self.function(mapper);
            }
            if let Some(returned) = entry.returned {
                self.put(" -> ");
                self.variable(returned);
            }
        }
        self.depth -= 2;
        self.optional_block("", offload.block().map_or(&[], Vec::as_slice));
    }
}

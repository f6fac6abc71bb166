//! Statements.

use std::collections::BTreeMap;

use hir::{Block, Expr, Stmt, StmtKind};
use source::Span;

use super::Lowering;
use crate::ast::{self, StmtKind as Syntax};
use crate::check::conversions;
use crate::jumps::{Barrier, Cases, Target};
use crate::operand::Value;
use crate::types::{Qualifiers, Type};
use crate::{Result, with_stack};

impl Lowering<'_> {
    pub fn statements(&mut self, stmts: &[ast::Stmt], out: &mut Block) {
        stmts.iter().for_each(|stmt| self.statement(stmt, out));
    }

    /// A fault is reported and goes no further, so that the next statement is checked too.
    pub fn statement(&mut self, stmt: &ast::Stmt, out: &mut Block) {
        let first = out.len();
        let _ = with_stack(|| self.checked_statement(stmt, out));
        for lowered in out[first..].iter_mut().filter(|lowered| lowered.span == Span::NONE) {
            lowered.span = stmt.span;
        }
    }

    /// A statement in a scope of its own.
    fn block(&mut self, stmt: &ast::Stmt) -> Block {
        let mut block = Vec::new();
        self.scoped(|this| match &stmt.kind {
            Syntax::Compound(stmts) => this.statements(stmts, &mut block),
            _ => this.statement(stmt, &mut block),
        });
        block
    }

    fn checked_statement(&mut self, stmt: &ast::Stmt, out: &mut Block) -> Result<()> {
        let span = stmt.span;
        let kind = match &stmt.kind {
            Syntax::Empty => return Ok(()),
            Syntax::Expr(expr) => return self.discard(expr, out),
            Syntax::Declaration(declaration) => return self.declaration(declaration, out),
            Syntax::StaticAssert(assertion) => return self.static_assert(assertion),
            Syntax::Return(value) => return self.return_statement(value.as_ref(), span, out),
            Syntax::Pragma(pragma, body) => {
                return self.pragma_statement(pragma, body.as_deref(), out);
            }
            Syntax::Assembly(assembly) => return self.assembly(assembly, out),
            Syntax::LocalLabels(names) => {
                names
                    .iter()
                    .for_each(|&name| self.scopes.labels.bind(name, self.unit.module.new_label()));
                return Ok(());
            }
            Syntax::Labeled(labels, inner) => {
                self.labels(labels, out);
                self.statement(inner, out);
                return Ok(());
            }
            Syntax::Compound(_) => StmtKind::Block(self.block(stmt)),
            Syntax::If(condition, then, otherwise) => self.scoped(|this| {
                let (condition, then) = (this.condition(condition), this.block(then));
                let otherwise = otherwise.as_ref().map(|stmt| this.block(stmt));
                Ok(StmtKind::If(condition?, then, otherwise.unwrap_or_default()))
            })?,
            Syntax::Switch(value, body) => self.scoped(|this| this.switch(value, body))?,
            Syntax::While(condition, body) => {
                self.scoped(|this| this.repeat(Some(condition), None, body, true))?
            }
            Syntax::DoWhile(body, condition) => {
                self.scoped(|this| this.repeat(Some(condition), None, body, false))?
            }
            Syntax::For(parts) if self.directives.count_loop(self, parts, span, out) => {
                return Ok(());
            }
            Syntax::For(parts) => self.scoped(|this| {
                let mut block = Vec::new();
                this.statement(&parts.init, &mut block);
                let repeat =
                    this.repeat(parts.condition.as_ref(), parts.step.as_ref(), &parts.body, true)?;
                block.push(Stmt::from(repeat).at(span));
                Ok(StmtKind::Block(block))
            })?,
            Syntax::Goto(name) => {
                StmtKind::Goto(self.jumps.use_label(self.unit, &self.scopes, *name, true))
            }
            Syntax::GotoAddress(address) => {
                let value = self.value(address)?;
                let target = Type::void().qualified(Qualifiers::CONST).pointer();
                StmtKind::GotoAddress(
                    conversions::convert(self.unit, value, &target, address.span)?.expr,
                )
            }
            Syntax::Break => self.jumps.leave(self.unit, true, span)?,
            Syntax::Continue => self.jumps.leave(self.unit, false, span)?,
        };
        out.push(kind.into());
        Ok(())
    }

    fn labels(&mut self, labels: &[ast::Label], out: &mut Block) {
        out.extend(
            labels
                .iter()
                .filter_map(|label| self.label(label).ok())
                .map(|id| StmtKind::Label(id).into()),
        );
    }

    fn label(&mut self, label: &ast::Label) -> Result<hir::LabelId> {
        match label {
            ast::Label::Named(name) => self.jumps.place_label(self.unit, &self.scopes, *name),
            ast::Label::Default(span) => self.jumps.place_default(self.unit, *span),
            ast::Label::Case(low, high) => {
                let first = self.integer_constant(low)?;
                let last = high.as_ref().map_or(Ok(first), |high| self.integer_constant(high))?;
                self.jumps.place_case(self.unit, [first, last], low.span)
            }
        }
    }

    /// Runs `inside` with a new target for `break`, `continue` or `case`, and hands that back.
    fn with_target<T>(
        &mut self,
        target: Target,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> (T, Option<Target>) {
        self.jumps.push_target(target);
        (inside(self), self.jumps.pop_target())
    }

    /// Runs `inside` in a scope that control enters only at the top, and leaves only at the bottom.
    pub fn structured<T>(
        &mut self,
        allows_continue: bool,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scoped(|this| {
            this.jumps.raise(Barrier::Construct, Span::NONE);
            if allows_continue {
                this.with_target(Target::CanonicalLoop, inside).0
            } else {
                inside(this)
            }
        })
    }

    /// The statements of a construct's body, less the braces around all of them.
    pub fn structured_block(&mut self, stmt: &ast::Stmt, is_in_loop: bool) -> Block {
        let mut block = Vec::new();
        self.structured(is_in_loop, |this| this.statement(stmt, &mut block));
        while let [Stmt { kind: StmtKind::Block(inner), .. }] = &mut block[..] {
            block = std::mem::take(inner);
        }
        block
    }

    pub fn loop_body(&mut self, body: &ast::Stmt) -> Block {
        self.with_target(Target::Loop, |this| this.block(body)).0
    }

    fn repeat(
        &mut self,
        condition: Option<&ast::Expr>,
        step: Option<&ast::Expr>,
        body: &ast::Stmt,
        tests_first: bool,
    ) -> Result<StmtKind> {
        let (header, _) = self.with_target(Target::LoopHeader, |this| {
            let condition =
                condition.map_or(Ok(Expr::bool(true)), |condition| this.condition(condition));
            let mut stmts = Vec::new();
            if let Some(step) = step {
                this.discard(step, &mut stmts)?;
                stmts.iter_mut().for_each(|stmt| stmt.span = step.span);
            }
            Ok((condition?, stmts))
        });
        let body = self.loop_body(body);
        let (condition, step) = header?;
        Ok(StmtKind::While(Box::new(hir::While {
            condition,
            tests_first,
            body,
            step,
            hints: hir::LoopHints::default(),
        })))
    }

    fn switch(&mut self, controlling: &ast::Expr, body: &ast::Stmt) -> Result<StmtKind> {
        let value = self.integer(controlling).map(Value::promote);
        let ty = value.as_ref().map_or_else(|_| Type::long(), |value| value.ty.clone());
        let cases =
            Cases { ty, cases: BTreeMap::new(), default: None, end: self.unit.module.new_label() };
        let (body, Some(Target::Switch(Cases { cases, default, end, .. }))) =
            self.with_target(Target::Switch(cases), |this| this.block(body))
        else {
            return Err(self.unit.diagnostics.aftermath(controlling.span));
        };
        let cases = cases.into_values().map(|(case, _)| case).collect();
        let switch = hir::Switch {
            value: value?.expr,
            cases,
            default: default.map_or(end, |(label, _)| label),
        };
        Ok(StmtKind::Block(vec![
            StmtKind::Switch(Box::new(switch)).into(),
            Stmt::block(body),
            StmtKind::Label(end).into(),
        ]))
    }

    fn return_statement(
        &mut self,
        expr: Option<&ast::Expr>,
        span: Span,
        out: &mut Block,
    ) -> Result<()> {
        self.jumps.check_return(self.unit, span)?;
        let result = self
            .function
            .as_ref()
            .ok_or_else(|| self.unit.diagnostics.aftermath(span))?
            .ty
            .result
            .clone();
        let value = match (expr, result.is_void()) {
            (None, true) => None,
            (None, false) => {
                self.unit.obsolete("return-type", span, "this function must return a value")?;
                Some(Expr::zero(result.lowered()))
            }
            (Some(expr), true) => {
                let value = self.value(expr)?;
                if !value.ty.is_void() {
                    self.unit.warn_of(
                        "return-type",
                        expr.span,
                        "this function returns `void`, so the value is dropped",
                    );
                }
                out.push(value.expr.eval());
                None
            }
            (Some(expr), false) => Some(self.converted(expr, &result)?.expr),
        };
        out.push(StmtKind::Return(value).into());
        Ok(())
    }

    /// GNU C's `({ ... })`, which has the value of its last statement.
    pub(super) fn statement_expression(
        &mut self,
        stmts: &[ast::Stmt],
        span: Span,
    ) -> Result<Value> {
        if self.function.is_none() {
            return Err(self
                .unit
                .error(span, "a statement expression is allowed only inside a function"));
        }
        let mut block = Vec::new();
        let outer = std::mem::take(&mut self.unit.known.is_in_static_initializer);
        let last = self.scoped(|this| {
            this.jumps.raise(Barrier::StatementExpression, span);
            let count = stmts
                .iter()
                .rposition(|stmt| !matches!(stmt.kind, Syntax::Empty))
                .map_or(0, |last| last + 1);
            let (mut last, before) = stmts[..count].split_last()?;
            this.statements(before, &mut block);
            if let Syntax::Labeled(labels, inner) = &last.kind {
                this.labels(labels, &mut block);
                last = inner;
            }
            if let Syntax::Expr(expr) = &last.kind {
                return Some((this.value(expr), last.span));
            }
            this.statement(last, &mut block);
            None
        });
        self.unit.known.is_in_static_initializer = outer;
        let Some((value, span)) = last else { return Ok(Value::void(vec![Stmt::block(block)])) };
        let Value { expr, ty } = value?;
        if block.is_empty() {
            return Ok(Value { expr, ty });
        }
        if ty.is_void() {
            block.push(expr.eval().at(span));
            return Ok(Value::void(vec![Stmt::block(block)]));
        }
        let mut outside = Vec::new();
        let result = self.unit.module.declare(&mut outside, ty.lowered());
        block.push(self.unit.module.place(result).assign(expr).at(span));
        // The type may need lengths that the block declares.
        if ty.is_variably_modified() {
            outside.extend(block);
        } else {
            outside.push(Stmt::block(block));
        }
        Ok(Value { expr: self.unit.module.load(result).after(outside), ty })
    }
}

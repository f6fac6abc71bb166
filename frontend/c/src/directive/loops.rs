//! The loops of a loop construct, which must have OpenMP's canonical form.

use std::mem;

use directives::Leaf;
use directives::openmp::Name;
use hir::{Block, ClauseKind, Construct, Expr, For, LoopHints, Relation, Stmt, StmtKind, VarId};
use source::Span;

use super::Directive;
use super::construct::unbraced;
use crate::ast::{self, BinaryOp, ExprKind};
use crate::lower::{Entity, Lowering, Operand, Value};
use crate::preprocess;
use crate::types::Type;
use crate::{Reported, Result};

/// One loop of the nest that is being lowered.
pub struct Level {
    pub name: preprocess::Name,
    variable: VarId,
    pub step: Option<i128>,
}

/// What is left to find of a nest.
struct Nest {
    depth: usize,
    directive: Span,
    /// The variables that are declared between its loops.
    between: Vec<VarId>,
}

/// The most loops that one directive applies to.
const DEEPEST_NEST: usize = 64;

fn is_name(expr: &ast::Expr, name: preprocess::Name) -> bool {
    matches!(expr.kind, ExprKind::Identifier(found) if found == name)
}

/// Whether a loop of the nest is this statement, or in its braces.
fn leads_to_loop(stmt: &ast::Stmt) -> bool {
    match &stmt.kind {
        ast::StmtKind::For(_) => true,
        ast::StmtKind::Compound(stmts) => stmts.iter().any(leads_to_loop),
        ast::StmtKind::Pragma(_, Some(body)) => leads_to_loop(body),
        _ => false,
    }
}

impl Lowering<'_> {
    /// The body of a loop construct, from which the one around it needs `needed` loops.
    pub(super) fn loop_nest(
        &mut self,
        directive: &Directive,
        leaves: &[Construct],
        body: &ast::Stmt,
        needed: usize,
    ) -> Result<Block> {
        let depth_of = |leaf: &Construct| {
            let sizes = leaf.kinds().find_map(|kind| match kind {
                ClauseKind::Sizes(sizes) => Some(sizes.len()),
                _ => None,
            });
            match (leaf.leaf, sizes) {
                (Leaf::Interchange, Some(permuted)) => permuted.max(needed),
                (_, Some(tiled)) => tiled.max(needed.saturating_sub(tiled)),
                (Leaf::Unroll | Leaf::Reverse | Leaf::Fuse, _) => needed,
                _ => hir::uses::loop_depth(leaf),
            }
        };
        let depth = leaves.iter().map(depth_of).max().unwrap_or(1);
        if depth > DEEPEST_NEST {
            let message = format!("a directive applies to at most {DEEPEST_NEST} loops");
            return Err(self.error(directive.span, message));
        }
        let outer = mem::take(&mut self.directives.nest);
        let mut block = Vec::new();
        let mut nest = Nest { depth, directive: directive.span, between: Vec::new() };
        let found =
            self.structured(false, |this| this.associated(unbraced(body), &mut nest, &mut block));
        self.directives.nest = outer;
        found?;
        if directive.has("ordered") {
            self.check_sinks(&block, depth)?;
        }
        Ok(block)
    }

    /// Lowers a statement that must be, or hold, the next loop of the nest.
    fn associated(&mut self, stmt: &ast::Stmt, nest: &mut Nest, out: &mut Block) -> Result<()> {
        match &stmt.kind {
            ast::StmtKind::For(counted) => self.canonical_loop(counted, stmt.span, nest, out),
            ast::StmtKind::Pragma(pragma, Some(body)) if pragma.is_directive(self.names) => self
                .with_directive(pragma, |this, inner| {
                    let name = inner.outermost();
                    let is_unrolled = name == Name::Unroll && !inner.has("partial");
                    if !name.transforms_loops() || is_unrolled || inner.has("looprange") {
                        return Err(this.missing_loop(inner.span, nest));
                    }
                    this.construct(inner, Some(body), nest.depth, out)
                }),
            // The construct decides how this loop runs, so another compiler's hint has no use.
            ast::StmtKind::Pragma(_, Some(body)) => self.associated(body, nest, out),
            ast::StmtKind::Compound(stmts) if !self.directives.nest.is_empty() => {
                let mut loops = stmts.iter().enumerate().filter(|(_, stmt)| leads_to_loop(stmt));
                let Some((position, inner)) = loops.next() else {
                    return Err(self.missing_loop(stmt.span, nest));
                };
                if let Some((_, second)) = loops.next() {
                    return Err(self.error(second.span, "a nest has room for only one loop here"));
                }
                self.scoped(|this| {
                    this.between_loops(&stmts[..position], nest, out)?;
                    this.associated(inner, nest, out)?;
                    this.between_loops(&stmts[position + 1..], nest, out)
                })
            }
            _ => Err(self.missing_loop(stmt.span, nest)),
        }
    }

    fn missing_loop(&mut self, span: Span, nest: &Nest) -> Reported {
        let diagnostic = self.diagnostics.error(span, "expected a `for` loop");
        diagnostic.note(nest.directive, "this directive applies to one here");
        Reported
    }

    fn between_loops(
        &mut self,
        stmts: &[ast::Stmt],
        nest: &mut Nest,
        out: &mut Block,
    ) -> Result<()> {
        let start = out.len();
        self.statements(stmts, out);
        let mut fault = None;
        hir::visit::each_stmt(&out[start..], |stmt| match stmt.kind {
            StmtKind::Let(variable) => nest.between.push(variable),
            StmtKind::Construct(..) => fault = Some(stmt.span),
            _ => {}
        });
        fault.map_or(Ok(()), |span| {
            Err(self.error(span, "this cannot stand between the loops of a nest"))
        })
    }

    fn canonical_loop(
        &mut self,
        syntax: &ast::For,
        span: Span,
        nest: &mut Nest,
        out: &mut Block,
    ) -> Result<()> {
        self.scoped(|this| {
            let (name, variable, start) = this.loop_start(&syntax.init, out)?;
            let (Some(test), Some(increment)) = (&syntax.condition, &syntax.step) else {
                return Err(this.error(span, "a directive's loop needs a test and an increment"));
            };
            let (relation, limit) = this.loop_test(test, name, &start.ty)?;
            let (step, known_step) = this.loop_step(increment, name, &start.ty)?;
            if relation == Relation::NotEqual && !matches!(known_step, Some(1 | -1)) {
                return Err(
                    this.error(increment.span, "a loop that tests with `!=` steps by 1 or -1")
                );
            }
            let (start, hints) = (start.expr, LoopHints::default());
            let mut counted =
                For { variable, start, relation, limit, step, body: Vec::new(), hints };
            this.check_bounds(&counted, nest, span)?;

            this.directives.nest.push(Level { name, variable, step: known_step });
            nest.depth -= 1;
            if nest.depth > 0 {
                this.associated(&syntax.body, nest, &mut counted.body)?;
            } else {
                counted.body = this.structured_block(&syntax.body, true);
            }
            out.push(Stmt { kind: StmtKind::For(Box::new(counted)), span });
            Ok(())
        })
    }

    /// `variable = start`, or a declaration that does the same.
    fn loop_start(
        &mut self,
        init: &ast::Stmt,
        out: &mut Block,
    ) -> Result<(preprocess::Name, VarId, Value)> {
        let found = match &init.kind {
            ast::StmtKind::Expr(ast::Expr {
                kind: ExprKind::Assign(None, left, right), ..
            }) => match (&left.kind, self.operand(left)?) {
                (ExprKind::Identifier(name), Operand::Object(object)) if !object.ty.is_const() => {
                    let start = self.converted(right, &object.ty)?;
                    object.place.as_variable().map(|variable| (*name, variable, start))
                }
                _ => None,
            },
            ast::StmtKind::Declaration(declaration) if declaration.declarators.len() == 1 => {
                self.declaration(declaration, out)?;
                let name = declaration.declarators[0].declarator.name.map(|name| name.name);
                let declared =
                    name.and_then(|name| Some((name, self.scopes.lookup(name)?.clone())));
                match (declared, out.pop().map(|stmt| stmt.kind)) {
                    (
                        Some((name, Entity::Local(variable, ty))),
                        Some(StmtKind::Assign(place, expr)),
                    ) if place.as_variable() == Some(variable) => {
                        Some((name, variable, Value { expr, ty }))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let Some((name, variable, start)) = found else {
            return Err(self.error(init.span, "a directive's loop begins with `variable = start`"));
        };
        if !matches!(start.ty.lowered(), hir::Type::Int { .. } | hir::Type::Pointer(_)) {
            let message = "a directive's loop counts with an integer or a pointer, not {}";
            return Err(self.type_error(init.span, message, &[&start.ty]));
        }
        Ok((name, variable, start))
    }

    fn loop_test(
        &mut self,
        test: &ast::Expr,
        name: preprocess::Name,
        ty: &Type,
    ) -> Result<(Relation, Expr)> {
        use Relation::*;
        let parts = match &test.kind {
            ExprKind::Binary(op, left, right) => match op {
                BinaryOp::Less => Some(([Less, Greater], left, right)),
                BinaryOp::LessEqual => Some(([LessEqual, GreaterEqual], left, right)),
                BinaryOp::Greater => Some(([Greater, Less], left, right)),
                BinaryOp::GreaterEqual => Some(([GreaterEqual, LessEqual], left, right)),
                BinaryOp::NotEqual => Some(([NotEqual; 2], left, right)),
                _ => None,
            },
            _ => None,
        };
        let (relation, limit) = match parts {
            Some(([relation, _], left, limit)) if is_name(left, name) => (relation, limit),
            Some(([_, relation], limit, right)) if is_name(right, name) => (relation, limit),
            _ => {
                let name = self.text(name);
                let message =
                    format!("expected `{name}` compared with `<`, `<=`, `>`, `>=` or `!=`");
                return Err(self.error(test.span, message));
            }
        };
        let value = self.value(limit)?;
        let limit = if ty.is_pointer() && value.ty.is_pointer() {
            value.convert(ty).expr
        } else if ty.is_integer() && value.ty.is_integer() {
            let common = ty.common(&value.ty);
            self.folded(value.convert(&common).expr)
        } else if ty.is_integer() && value.ty.is_real() {
            whole_limit(value.expr, relation)
        } else {
            let message = "a loop over {} cannot have a limit of type {}";
            return Err(self.type_error(limit.span, message, &[ty, &value.ty]));
        };
        Ok((relation, limit))
    }

    /// The step, and its value if that is known, before it is wrapped to the variable's type.
    fn loop_step(
        &mut self,
        increment: &ast::Expr,
        name: preprocess::Name,
        ty: &Type,
    ) -> Result<(Expr, Option<i128>)> {
        let parts = match &increment.kind {
            ExprKind::Step { op, operand, .. } if is_name(operand, name) => Some((*op, None)),
            ExprKind::Assign(op, left, right) if is_name(left, name) => match (op, &right.kind) {
                (Some(op), _) => Some((*op, Some(right))),
                (None, ExprKind::Binary(op, first, amount)) if is_name(first, name) => {
                    Some((*op, Some(amount)))
                }
                (None, ExprKind::Binary(BinaryOp::Add, amount, second))
                    if is_name(second, name) =>
                {
                    Some((BinaryOp::Add, Some(amount)))
                }
                _ => None,
            },
            _ => None,
        };
        let Some((op @ (BinaryOp::Add | BinaryOp::Subtract), amount)) = parts else {
            let message =
                format!("expected something added to `{}`, or taken from it", self.text(name));
            return Err(self.error(increment.span, message));
        };
        let amount =
            amount.map_or(Ok(Value::integer(1, Type::int())), |amount| self.value(amount))?;
        if !amount.ty.is_integer() {
            return Err(self.type_error(increment.span, "a loop cannot step by {}", &[&amount.ty]));
        }
        let step_type = if ty.is_pointer() { hir::Type::I64 } else { ty.lowered() };
        let sign = if op == BinaryOp::Add { 1 } else { -1 };
        Ok(match self.fold_integer(&amount.expr).map(|known| known.wrapping_mul(sign)) {
            Some(0) => return Err(self.error(increment.span, "a loop's step cannot be 0")),
            Some(step) => (Expr::int(step, step_type), Some(step)),
            None if sign > 0 => (amount.expr.convert(step_type), None),
            None => (Expr::int(0, step_type.clone()) - amount.expr.convert(step_type), None),
        })
    }

    /// The bounds may depend on the variables of outer loops, and on nothing else that changes.
    fn check_bounds(&mut self, counted: &For, nest: &Nest, span: Span) -> Result<()> {
        let is_outer =
            |variable| self.directives.nest.iter().any(|level| level.variable == variable);
        if is_outer(counted.variable) {
            return Err(self.error(span, "an outer loop of the nest counts with the same variable"));
        }
        let parts = [("start", &counted.start), ("limit", &counted.limit), ("step", &counted.step)];
        for (part, expr) in parts {
            let varies = |&variable: &VarId| {
                nest.between.contains(&variable)
                    || variable == counted.variable && part != "start"
                    || is_outer(variable) && part == "step"
            };
            if let Some(variable) =
                hir::uses::free_variables_of(&self.module, expr).into_keys().find(varies)
            {
                let name = &self.module[variable].name;
                let message = format!("the {part} of this loop cannot depend on `{name}`");
                return Err(self.error(span, message));
            }
        }
        Ok(())
    }

    fn check_sinks(&mut self, body: &Block, depth: usize) -> Result<()> {
        let mut outcome = Ok(());
        let is_short = |kind: &ClauseKind| matches!(kind, ClauseKind::Doacross(Some(sink)) if sink.len() < depth);
        hir::visit::each_stmt(body, |stmt| {
            if let StmtKind::Construct(inner, _) = &stmt.kind
                && inner.kinds().any(is_short)
            {
                outcome = Err(self.error(inner.span, format!("a sink here names {depth} loops")));
            }
        });
        outcome
    }
}

/// The integer with which a loop stops where it would with this floating-point limit.
fn whole_limit(limit: Expr, relation: Relation) -> Expr {
    let truncated = limit.clone().convert(hir::Type::I64);
    let back = truncated.clone().convert(limit.ty.clone());
    match relation {
        Relation::Less | Relation::GreaterEqual => {
            truncated + back.less_than(limit).convert(hir::Type::I64)
        }
        _ => truncated - limit.less_than(back).convert(hir::Type::I64),
    }
}

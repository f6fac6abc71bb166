//! The loops of a loop construct, which must have OpenMP's canonical form.

use constructs::{Builder, is_pure, leaves_one_loop};
use directives::Standard;
use hir::{Block, Expr, For, LoopHints, Relation, Stmt, StmtKind, VarId};
use source::Span;

use super::operands::{self, Directive};
use crate::ast::{self, BinaryOp, ExprKind};
use crate::lower::Lowering;
use crate::operand::{Operand, Value};
use crate::scope::Entity;
use crate::types::{Qualifiers, Type};
use crate::{Reported, Result, constants};

/// What is left to find of a nest.
struct Nest {
    depth: usize,
    directive: Span,
    /// The variables that are declared between its loops.
    between: Vec<VarId>,
}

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
pub fn lower_nest(
    lowering: &mut Lowering,
    body: &ast::Stmt,
    depth: usize,
    directive: Span,
) -> Result<Block> {
    let (mut block, mut nest) = (Vec::new(), Nest { depth, directive, between: Vec::new() });
    lowering.structured(false, |lowering| {
        associated(lowering, body.unbraced(), &mut nest, &mut block)
    })?;
    Ok(block)
}

/// Lowers a `for` that has no directive as a counted loop, where a directive has a use for that and
/// the loop has the form. Returns whether it did.
pub fn count_loop(lowering: &mut Lowering, syntax: &ast::For, span: Span, out: &mut Block) -> bool {
    let constructs = &lowering.constructs;
    if !constructs.openacc.wants_counted_loops() && !constructs.openmp.wants_counted_loops() {
        return false;
    }
    lowering.scoped(|lowering| {
        let (mut block, earlier) = (Vec::new(), std::mem::take(lowering.unit.diagnostics));
        let header = loop_header(lowering, syntax, span, &mut block);
        let own = std::mem::replace(lowering.unit.diagnostics, earlier);
        let is_plain = |(counted, _): &(For, _)| is_pure(&counted.limit) && is_pure(&counted.step);
        let Some((mut counted, _)) = header.ok().filter(is_plain) else { return false };
        lowering.unit.diagnostics.merge(own);
        counted.body = lowering.loop_body(&syntax.body);
        block.push(Stmt { kind: StmtKind::For(Box::new(counted)), span });
        out.push(Stmt::block(block));
        true
    })
}

/// Lowers a statement that must be, or hold, the next loop of the nest.
fn associated(
    lowering: &mut Lowering,
    stmt: &ast::Stmt,
    nest: &mut Nest,
    out: &mut Block,
) -> Result<()> {
    match &stmt.kind {
        ast::StmtKind::For(counted) => canonical_loop(lowering, counted, stmt.span, nest, out),
        ast::StmtKind::Pragma(pragma, Some(body)) if pragma.is_directive(lowering.unit.names) => {
            operands::with_directive(lowering, pragma, Some(body), |operands, inner| match inner {
                Directive::OpenMp(inner) if leaves_one_loop(inner) => {
                    Builder::new(operands, Standard::OpenMp).openmp(inner, nest.depth, out)
                }
                _ => Err(missing_loop(operands.lowering, pragma.span, nest)),
            })
        }
        // The construct decides how this loop runs, so another compiler's hint has no use.
        ast::StmtKind::Pragma(_, Some(body)) => associated(lowering, body, nest, out),
        ast::StmtKind::Compound(stmts) if !lowering.constructs.nest.is_empty() => {
            let mut loops = stmts.iter().enumerate().filter(|(_, stmt)| leads_to_loop(stmt));
            let Some((position, inner)) = loops.next() else {
                return Err(missing_loop(lowering, stmt.span, nest));
            };
            if let Some((_, second)) = loops.next() {
                return Err(lowering
                    .unit
                    .error(second.span, "a nest has room for only one loop here"));
            }
            lowering.scoped(|lowering| {
                between_loops(lowering, &stmts[..position], nest, out)?;
                associated(lowering, inner, nest, out)?;
                between_loops(lowering, &stmts[position + 1..], nest, out)
            })
        }
        _ => Err(missing_loop(lowering, stmt.span, nest)),
    }
}

fn missing_loop(lowering: &mut Lowering, span: Span, nest: &Nest) -> Reported {
    let mut diagnostic = lowering.unit.diagnostics.error(span, "expected a `for` loop");
    diagnostic.note(nest.directive, "this directive applies to one here").reported()
}

fn between_loops(
    lowering: &mut Lowering,
    stmts: &[ast::Stmt],
    nest: &mut Nest,
    out: &mut Block,
) -> Result<()> {
    let start = out.len();
    lowering.statements(stmts, out);
    let mut fault = None;
    hir::visit::each_stmt(&out[start..], |stmt| match stmt.kind {
        StmtKind::Let(variable) => nest.between.push(variable),
        StmtKind::Construct(..) => fault = Some(stmt.span),
        _ => {}
    });
    fault.map_or(Ok(()), |span| {
        Err(lowering.unit.error(span, "this cannot stand between the loops of a nest"))
    })
}

fn canonical_loop(
    lowering: &mut Lowering,
    syntax: &ast::For,
    span: Span,
    nest: &mut Nest,
    out: &mut Block,
) -> Result<()> {
    lowering.scoped(|lowering| {
        let (mut counted, step) = loop_header(lowering, syntax, span, out)?;
        lowering.directive_context().enter_loop(&counted, step, &nest.between, span)?;
        nest.depth -= 1;
        if nest.depth > 0 {
            associated(lowering, &syntax.body, nest, &mut counted.body)?;
        } else {
            counted.body = lowering.structured_block(&syntax.body, true);
        }
        out.push(Stmt { kind: StmtKind::For(Box::new(counted)), span });
        Ok(())
    })
}

/// The loop without its body, and its step if that is known.
fn loop_header(
    lowering: &mut Lowering,
    syntax: &ast::For,
    span: Span,
    out: &mut Block,
) -> Result<(For, Option<i128>)> {
    let (name, variable, start) = loop_start(lowering, &syntax.init, out)?;
    let (Some(test), Some(increment)) = (&syntax.condition, &syntax.step) else {
        return Err(lowering.unit.error(span, "a directive's loop needs a test and an increment"));
    };
    let (relation, limit) = loop_test(lowering, test, name, &start.ty)?;
    let (step, known_step) = loop_step(lowering, increment, name, &start.ty)?;
    if relation == Relation::NotEqual && !matches!(known_step, Some(1 | -1)) {
        return Err(lowering
            .unit
            .error(increment.span, "a loop that tests with `!=` steps by 1 or -1"));
    }
    let (start, hints) = (start.expr, LoopHints::default());
    Ok((For { variable, start, relation, limit, step, body: Vec::new(), hints }, known_step))
}

/// `variable = start`, or a declaration that does the same.
fn loop_start(
    lowering: &mut Lowering,
    init: &ast::Stmt,
    out: &mut Block,
) -> Result<(preprocess::Name, VarId, Value)> {
    let found = match &init.kind {
        ast::StmtKind::Expr(ast::Expr { kind: ExprKind::Assign(None, left, right), .. }) => {
            match (&left.kind, lowering.operand(left)?) {
                (ExprKind::Identifier(name), Operand::Object(object))
                    if (object.ty.qualifiers - Qualifiers::RESTRICT).is_empty() =>
                {
                    let start = lowering.converted(right, &object.ty)?;
                    object.place.as_variable().map(|variable| (*name, variable, start))
                }
                _ => None,
            }
        }
        ast::StmtKind::Declaration(declaration) if declaration.declarators.len() == 1 => {
            lowering.declaration(declaration, out)?;
            let name = declaration.declarators[0].declarator.name.map(|name| name.name);
            let declared =
                name.and_then(|name| Some((name, lowering.scopes.lookup(name)?.clone())));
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
        return Err(lowering
            .unit
            .error(init.span, "a directive's loop begins with `variable = start`"));
    };
    if !matches!(start.ty.lowered(), hir::Type::Int { .. } | hir::Type::Pointer(_)) {
        let message = "a directive's loop counts with an integer or a pointer, not {}";
        return Err(lowering.unit.type_error(init.span, message, &[&start.ty]));
    }
    Ok((name, variable, start))
}

fn loop_test(
    lowering: &mut Lowering,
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
            let name = lowering.unit.text(name);
            let message = format!("expected `{name}` compared with `<`, `<=`, `>`, `>=` or `!=`");
            return Err(lowering.unit.error(test.span, message));
        }
    };
    let value = lowering.value(limit)?;
    let limit = if ty.is_pointer() && value.ty.is_pointer() {
        value.convert(ty).expr
    } else if ty.is_integer() && value.ty.is_integer() {
        let common = ty.common(&value.ty);
        constants::folded(lowering.unit, value.convert(&common).expr)
    } else if ty.is_integer() && value.ty.is_real() {
        whole_limit(value.expr, relation)
    } else {
        let message = "a loop over {} cannot have a limit of type {}";
        return Err(lowering.unit.type_error(limit.span, message, &[ty, &value.ty]));
    };
    Ok((relation, limit))
}

/// The step, and its value if that is known, before it is wrapped to the variable's type.
fn loop_step(
    lowering: &mut Lowering,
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
            (None, ExprKind::Binary(BinaryOp::Add, amount, second)) if is_name(second, name) => {
                Some((BinaryOp::Add, Some(amount)))
            }
            _ => None,
        },
        _ => None,
    };
    let Some((op @ (BinaryOp::Add | BinaryOp::Subtract), amount)) = parts else {
        let message =
            format!("expected something added to `{}`, or taken from it", lowering.unit.text(name));
        return Err(lowering.unit.error(increment.span, message));
    };
    let amount =
        amount.map_or(Ok(Value::integer(1, Type::int())), |amount| lowering.value(amount))?;
    if !amount.ty.is_integer() {
        return Err(lowering.unit.type_error(
            increment.span,
            "a loop cannot step by {}",
            &[&amount.ty],
        ));
    }
    let step_type = if ty.is_pointer() { hir::Type::I64 } else { ty.lowered() };
    let sign = if op == BinaryOp::Add { 1 } else { -1 };
    Ok(
        match constants::integer(lowering.unit, &amount.expr).map(|known| known.wrapping_mul(sign))
        {
            Some(0) => {
                return Err(lowering.unit.error(increment.span, "a loop's step cannot be 0"));
            }
            Some(step) => (Expr::int(step, step_type), Some(step)),
            None if sign > 0 => (amount.expr.convert(step_type), None),
            None => (Expr::int(0, step_type.clone()) - amount.expr.convert(step_type), None),
        },
    )
}

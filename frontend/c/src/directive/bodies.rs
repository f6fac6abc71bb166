//! The statement that a directive governs, in the shape that the directive asks for.

use constructs::{Shape, implied};
use directives::Leaf;
use hir::{Block, Construct, Stmt};

use super::{atomic, loops, operands};
use crate::ast::{self, ExprKind, Identifier};
use crate::lower::Lowering;
use crate::types::Qualifiers;
use crate::{Result, with_stack};

/// Calls `visit` for a statement and for each one inside it.
fn each_statement(stmt: &ast::Stmt, visit: &mut impl FnMut(&ast::Stmt)) {
    use ast::StmtKind::*;
    visit(stmt);
    let inner: Vec<&ast::Stmt> = match &stmt.kind {
        Compound(stmts) => stmts.iter().collect(),
        If(_, then, otherwise) => [&**then].into_iter().chain(otherwise.as_deref()).collect(),
        Switch(_, body)
        | While(_, body)
        | DoWhile(body, _)
        | Labeled(_, body)
        | Pragma(_, Some(body)) => vec![body],
        For(parts) => vec![&parts.body],
        _ => Vec::new(),
    };
    with_stack(|| inner.into_iter().for_each(|stmt| each_statement(stmt, visit)));
}

fn section_directive<'s>(
    stmt: &'s ast::Stmt,
    names: &preprocess::Names,
) -> Option<(&'s ast::Pragma, &'s ast::Stmt)> {
    match &stmt.kind {
        ast::StmtKind::Pragma(pragma, Some(body)) if pragma.word(1, names) == "section" => {
            Some((pragma, body))
        }
        _ => None,
    }
}
pub fn governed(lowering: &mut Lowering, body: &ast::Stmt, shape: Shape) -> Result<Block> {
    let mut block = Vec::new();
    match shape {
        Shape::Plain => lowering.scoped(|lowering| lowering.statement(body, &mut block)),
        Shape::Block => block = lowering.structured_block(body, false),
        Shape::Call => {
            require_call(lowering, body)?;
            block = lowering.structured_block(body, false);
        }
        Shape::Loops { depth, directive } => {
            block = loops::lower_nest(lowering, body, depth, directive)?
        }
        Shape::LoopSequence { directive } => {
            let ast::StmtKind::Compound(stmts) = &body.kind else {
                return Err(lowering
                    .unit
                    .error(body.span, "expected a sequence of loops, in braces"));
            };
            for stmt in stmts {
                lowering.constructs.nest.clear();
                block.push(Stmt::block(loops::lower_nest(lowering, stmt, 1, directive)?));
            }
        }
        Shape::Sections(like) => block = lower_sections(lowering, like, body)?,
        Shape::Workshare(like) => {
            return Err(lowering.unit.error(like.span, "this directive is for Fortran"));
        }
        Shape::Atomic(kind) => atomic::atomic_statement(lowering, kind, body, &mut block)?,
    }
    Ok(block)
}

fn require_call(lowering: &mut Lowering, body: &ast::Stmt) -> Result<()> {
    fn is_call(expr: &ast::Expr) -> bool {
        match &expr.kind {
            ExprKind::Assign(None, _, value) | ExprKind::Cast(_, value) => is_call(value),
            kind => matches!(kind, ExprKind::Call(..)),
        }
    }
    match &body.unbraced().kind {
        ast::StmtKind::Expr(expr) if is_call(expr) => Ok(()),
        _ => Err(lowering
            .unit
            .error(body.span, "`dispatch` governs a call, whose result may be assigned")),
    }
}

/// The labels in a statement, of which each copy needs its own.
pub fn labels_to_copy(
    lowering: &mut Lowering,
    body: Option<&ast::Stmt>,
) -> Result<Vec<Identifier>> {
    let (mut labels, mut outcome) = (Vec::new(), Ok(()));
    let mut visit = |stmt: &ast::Stmt| match &stmt.kind {
        ast::StmtKind::Labeled(list, _) => {
            labels.extend(list.iter().filter_map(|label| match label {
                ast::Label::Named(name) => Some(*name),
                _ => None,
            }))
        }
        ast::StmtKind::Declaration(declaration)
            if declaration.specifiers.storage == Some(ast::Storage::Static)
                && !declaration.specifiers.qualifiers.contains(Qualifiers::CONST) =>
        {
            outcome = Err(lowering.unit.unsupported(
                stmt.span,
                "a static variable in a statement that directives make copies of",
            ));
        }
        _ => {}
    };
    body.inspect(|body| each_statement(body, &mut visit));
    outcome.map(|()| labels)
}

/// Each section runs from its directive to the next. The first needs no directive.
fn lower_sections(lowering: &mut Lowering, like: &Construct, body: &ast::Stmt) -> Result<Block> {
    let ast::StmtKind::Compound(stmts) = &body.kind else {
        return Err(lowering.unit.error(body.span, "expected the sections, in braces"));
    };
    let mut sections = Vec::new();
    let names = lowering.unit.names;
    for run in stmts.chunk_by(|_, next| section_directive(next, names).is_none()) {
        let (mut section, mut block) = (implied(Leaf::Section, like, Vec::new()), Vec::new());
        let mut first = &run[0];
        if let Some((pragma, stmt)) = section_directive(first, names) {
            (section.span, first) =
                (operands::with_directive(lowering, pragma, None, |_, _| Ok(pragma.span))?, stmt);
        }
        lowering.structured(false, |lowering| {
            for stmt in [first].into_iter().chain(&run[1..]) {
                lowering.statement(stmt, &mut block);
            }
        });
        sections.push(Stmt::construct(section, block));
    }
    Ok(sections)
}

//! The statement that a directive governs, in the shape that the directive asks for.

use std::mem;

use constructs::{Shape, implied};
use directives::Leaf;
use hir::{Block, Construct, Stmt, StmtKind};

use crate::Result;
use crate::ast::{self, ExprKind, Identifier};
use crate::lower::Lowering;

/// The statement that stands alone in any number of braces.
pub fn unbraced(mut stmt: &ast::Stmt) -> &ast::Stmt {
    while let ast::StmtKind::Compound(stmts) = &stmt.kind {
        let mut others = stmts.iter().filter(|stmt| !matches!(stmt.kind, ast::StmtKind::Empty));
        match (others.next(), others.next()) {
            (Some(only), None) => stmt = only,
            _ => break,
        }
    }
    stmt
}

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
    crate::with_stack(|| inner.into_iter().for_each(|stmt| each_statement(stmt, visit)));
}

impl Lowering<'_> {
    pub(super) fn governed(&mut self, body: &ast::Stmt, shape: Shape) -> Result<Block> {
        let mut block = Vec::new();
        match shape {
            Shape::Plain => self.scoped(|this| this.statement(body, &mut block)),
            Shape::Block => block = self.structured_block(body, false),
            Shape::Call => {
                self.require_call(body)?;
                block = self.structured_block(body, false);
            }
            Shape::Loops { depth, directive } => block = self.loop_nest(body, depth, directive)?,
            Shape::LoopSequence { directive } => {
                let ast::StmtKind::Compound(stmts) = &body.kind else {
                    return Err(self.error(body.span, "expected a sequence of loops, in braces"));
                };
                for stmt in stmts {
                    self.directives.shared.nest.clear();
                    block.push(Stmt::block(self.loop_nest(stmt, 1, directive)?));
                }
            }
            Shape::Sections(like) => block = self.sections(like, body)?,
            Shape::Workshare(like) => {
                return Err(self.error(like.span, "`workshare` is for Fortran"));
            }
            Shape::Atomic(kind) => super::atomic::atomic_statement(self, kind, body, &mut block)?,
        }
        Ok(block)
    }

    fn require_call(&mut self, body: &ast::Stmt) -> Result<()> {
        fn is_call(expr: &ast::Expr) -> bool {
            match &expr.kind {
                ExprKind::Assign(None, _, value) | ExprKind::Cast(_, value) => is_call(value),
                kind => matches!(kind, ExprKind::Call(..)),
            }
        }
        match &unbraced(body).kind {
            ast::StmtKind::Expr(expr) if is_call(expr) => Ok(()),
            _ => {
                Err(self
                    .error(body.span, "`dispatch` governs a call, whose result may be assigned"))
            }
        }
    }

    /// The labels in a statement, of which each copy needs its own.
    pub(super) fn labels_to_copy(&mut self, body: Option<&ast::Stmt>) -> Result<Vec<Identifier>> {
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
                    && !declaration
                        .specifiers
                        .qualifiers
                        .contains(crate::types::Qualifiers::CONST) =>
            {
                outcome = Err(self.unsupported(
                    stmt.span,
                    "a static variable in a statement that directives make copies of",
                ));
            }
            _ => {}
        };
        body.inspect(|body| each_statement(body, &mut visit));
        outcome.map(|()| labels)
    }

    /// The statements of a construct's body, less the braces around all of them.
    pub(super) fn structured_block(&mut self, stmt: &ast::Stmt, is_in_loop: bool) -> Block {
        let mut block = Vec::new();
        self.structured(is_in_loop, |this| this.statement(stmt, &mut block));
        while let [Stmt { kind: StmtKind::Block(inner), .. }] = &mut block[..] {
            block = mem::take(inner);
        }
        block
    }

    /// Each section runs from its directive to the next. The first needs no directive.
    fn sections(&mut self, like: &Construct, body: &ast::Stmt) -> Result<Block> {
        let ast::StmtKind::Compound(stmts) = &body.kind else {
            return Err(self.error(body.span, "expected the sections, in braces"));
        };
        let mut sections = Vec::new();
        let names = self.names;
        for run in stmts.chunk_by(|_, next| section_directive(next, names).is_none()) {
            let (mut section, mut block) = (implied(Leaf::Section, like, Vec::new()), Vec::new());
            let mut first = &run[0];
            if let Some((pragma, stmt)) = section_directive(first, names) {
                (section.span, first) =
                    (self.with_directive(pragma, None, |_, _| Ok(pragma.span))?, stmt);
            }
            self.structured(false, |this| {
                for stmt in [first].into_iter().chain(&run[1..]) {
                    this.statement(stmt, &mut block);
                }
            });
            sections.push(Stmt::construct(section, block));
        }
        Ok(sections)
    }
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

//! A directive and its statement become a nest of constructs.

use std::mem;

use directives::openmp::{self, Name};
use directives::{Association, Leaf};
use hir::{Block, Construct, Stmt, StmtKind};

use super::Directive;
use super::operands::Operands;
use crate::Result;
use crate::ast;
use crate::lower::Lowering;

/// A directive whose clauses have been read.
pub struct Parts {
    /// Outermost first.
    pub leaves: Vec<Construct>,
    pub before: Block,
    pub after: Block,
    /// The compiler's own variables, which `before` sets and the clauses read.
    pub results: Vec<hir::VarId>,
    /// What begins the body of the outermost leaf that has a block of its own.
    pub prologue: Block,
}

/// A construct that the compiler adds, on behalf of the one `like` it.
pub fn implied(leaf: Leaf, like: &Construct, clauses: Vec<hir::Clause>) -> Construct {
    Construct { leaf, clauses, is_continuation: false, standard: like.standard, span: like.span }
}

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

impl Lowering<'_> {
    /// `depth` is the number of loops that a construct around this one needs from it.
    pub(super) fn construct(
        &mut self,
        directive: &Directive,
        body: Option<&ast::Stmt>,
        depth: usize,
        out: &mut Block,
    ) -> Result<()> {
        let name = directive.outermost();
        let is_target_teams = name == Name::Teams
            && self.directives.around.last().is_some_and(|o| o.name == Name::Target);
        if is_target_teams && !self.directives.target_holds_one_directive {
            return Err(self.error(directive.span, "`teams` must be all that its `target` holds"));
        }
        let mut parts = self.operands(directive).parts(directive);

        let (outside, variables) = (self.directives.around.len(), self.module.variables.len());
        self.directives.around.extend(directive.enclosing());
        let body = match (&mut parts, body) {
            (Ok(parts), Some(body)) => self.construct_body(directive, parts, body, depth),
            _ => Ok(Vec::new()),
        };
        self.directives.around.truncate(outside);
        let (mut parts, mut body) = (parts?, body?);
        if matches!(parts.leaves[0].leaf, Leaf::Compute | Leaf::Kernels) {
            self.keep_statics_on_device(variables);
        }

        if directive.association() == Association::Loop {
            self.keep_loop_variables(&mut parts, &body);
        }
        self.apply_groupprivate(&mut parts.leaves, &body);
        self.apply_defaults(directive, &mut parts, &body)?;
        if name == Name::Target {
            self.apply_local_mappers(&mut parts.leaves[0], &body)?;
            let hoisted = mem::take(&mut self.directives.before_target);
            parts.before.extend(hoisted);
        }
        if is_target_teams {
            self.directives.before_target.append(&mut parts.before);
        }
        self.restate(directive, &mut parts, &mut body)?;

        let Parts { leaves, mut before, after, mut prologue, .. } = parts;
        let holder =
            leaves.iter().rposition(|leaf| matches!(leaf.leaf, Leaf::Compute | Leaf::Teams));
        for (position, leaf) in leaves.into_iter().enumerate().rev() {
            if Some(position) == holder {
                body.splice(..0, mem::take(&mut prologue));
            }
            body = vec![Stmt::construct(leaf, body)];
        }
        if before.is_empty() && after.is_empty() {
            out.extend(body);
        } else {
            before.extend(body.into_iter().chain(after));
            out.push(Stmt::block(before).at(directive.span));
        }
        Ok(())
    }

    /// A static variable that is declared inside a compute construct lives on the device.
    fn keep_statics_on_device(&mut self, first: usize) {
        let globals = self.module.variables.values_mut().skip(first).flat_map(|it| &mut it.global);
        globals.filter(|it| it.is_local).for_each(|it| it.residence = hir::Residence::Both);
    }

    fn construct_body(
        &mut self,
        directive: &Directive,
        parts: &mut Parts,
        body: &ast::Stmt,
        depth: usize,
    ) -> Result<Block> {
        match directive.innermost() {
            Name::Sections => self.sections(&parts.leaves[0], body),
            Name::Fuse => self.loop_sequence(directive, parts, body, depth),
            Name::Target => {
                let is_directive = matches!(unbraced(body).kind, ast::StmtKind::Pragma(..));
                self.directives.target_holds_one_directive = is_directive;
                Ok(self.structured_block(body, false))
            }
            Name::Dispatch => {
                self.require_call(body)?;
                Ok(self.structured_block(body, false))
            }
            _ if directive.association() == Association::Loop => {
                self.loop_nest(directive, &parts.leaves, body, depth)
            }
            _ => Ok(self.structured_block(body, false)),
        }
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
                    (self.with_directive(pragma, |_, read| Ok(read.span))?, stmt);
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
    names: &crate::preprocess::Names,
) -> Option<(&'s ast::Pragma, &'s ast::Stmt)> {
    match &stmt.kind {
        ast::StmtKind::Pragma(pragma, Some(body)) if pragma.word(1, names) == "section" => {
            Some((pragma, body))
        }
        _ => None,
    }
}

impl Operands<'_, '_> {
    fn parts(mut self, directive: &Directive) -> Result<Parts> {
        let name = directive.outermost();
        let leaves = openmp::constructs(&mut self, directive)?;
        let (before, after, results, prologue) = Default::default();
        let mut parts = Parts { leaves, before, after, results, prologue };
        if name == Name::Interchange {
            self.permutation(directive, &mut parts.leaves[0])?;
        }
        for clause in &directive.clauses {
            self.restate_clause(name, clause, &mut parts)?;
        }
        Ok(Parts { before: self.before, results: self.results, ..parts })
    }
}

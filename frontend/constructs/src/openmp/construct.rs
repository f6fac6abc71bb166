//! A directive and its statement become a nest of constructs.

use std::mem;

use directives::openmp::{self, Directive, Name};
use directives::{Association, Language, Leaf, Phrase, Result};
use hir::{Block, Construct, Expr, Module, Stmt, StmtKind, Type};
use source::Span;

use super::induction::innermost_body;
use crate::parts::{Parts, implied};
use crate::{Builder, Shape};

/// A `teams` construct in the body of a `target` that is not all of that body.
fn crowded_teams(body: &[Stmt]) -> Option<Span> {
    if let [Stmt { kind: StmtKind::Construct(construct, inner), .. }] = body {
        return match construct.leaf {
            Leaf::Choice => inner.chunks(1).find_map(crowded_teams),
            Leaf::Alternative => crowded_teams(inner),
            _ => None,
        };
    }
    if let [Stmt { kind: StmtKind::Block(inner), .. }] = body {
        return crowded_teams(inner);
    }
    let mut found = None;
    hir::visit::each_stmt(body, |stmt| match &stmt.kind {
        StmtKind::Construct(construct, _) if construct.leaf == Leaf::Teams => {
            found = Some(construct.span)
        }
        _ => {}
    });
    found
}

/// `workdistribute`, from the constructs that `workshare` would be. Teams cannot wait for each other,
/// so they share only a sole assignment. The threads of one team share any more.
fn among_teams(module: &mut Module, like: &Construct, mut shared: Block) -> Block {
    let leaf =
        |leaf, is_continuation| Construct { is_continuation, ..implied(leaf, like, Vec::new()) };
    if let [Stmt { kind: StmtKind::Construct(only, _), .. }] = &mut shared[..]
        && only.leaf == Leaf::For
    {
        only.is_continuation = true;
        let threads = Stmt::construct(leaf(Leaf::Parallel, true), shared);
        return vec![Stmt::construct(leaf(Leaf::Distribute, like.is_continuation), vec![threads])];
    }
    let (mut once, threads) = (Block::new(), Stmt::construct(leaf(Leaf::Parallel, false), shared));
    let counter = module.declare(&mut once, Type::I64);
    once.push(Stmt::count(counter, Expr::i64(0), Expr::i64(1), vec![threads]));
    vec![Stmt::construct(leaf(Leaf::Distribute, like.is_continuation), once)]
}

impl Builder<'_> {
    pub(super) fn construct(
        &mut self,
        directive: &Directive,
        needed: usize,
        out: &mut Block,
    ) -> Result<()> {
        let mut parts = self.parts(directive)?;
        parts.leaves.iter().for_each(|leaf| self.warn_of_array_parameters(leaf));
        let variables = self.ir().variables.len();
        let around = &mut self.state().openmp.around;
        let (outside, parent) = (around.len(), around.last().map(|outer| outer.name));
        around.extend(directive.enclosing());
        let body = self.construct_body(directive, &mut parts, needed);
        self.state().openmp.around.truncate(outside);
        let mut body = body?;

        if parts.leaves.is_empty() {
            out.extend(body);
            return Ok(());
        }
        if directive.outermost() == Name::Target {
            self.keep_statics_on_device(variables);
        }
        if directive.association() == Association::Loop {
            self.keep_loop_variables(&mut parts, &body);
        }
        if !parts.iteration.is_empty() {
            let depth = parts.leaves.iter().map(hir::uses::loop_depth).max().unwrap_or(1);
            let Some(iteration) = innermost_body(&mut body, depth) else {
                return Err(self.unsupported(directive.span, "`induction` on a transformed loop"));
            };
            iteration.splice(..0, mem::take(&mut parts.iteration));
        }
        self.apply_groupprivate(&mut parts.leaves, &body);
        self.frontend.complete(&mut parts.leaves, &body)?;
        self.apply_defaults(directive, &mut parts, &body)?;
        let before_target = &mut self.state().openmp.before_target;
        match (parent, directive.outermost()) {
            (_, Name::Target) => parts.before.append(before_target),
            (Some(Name::Target), Name::Teams) => before_target.append(&mut parts.before),
            _ => {}
        }
        self.restate(directive, &mut parts, &mut body)?;
        if let Some(clause) = directive.find("apply") {
            self.apply(clause.argument, directive, &mut parts)?;
        }
        parts.around(body, directive.span, out);
        Ok(())
    }

    /// Transforms again the one loop that a transformation makes.
    fn apply(&mut self, argument: Phrase, first: &Directive, parts: &mut Parts) -> Result<()> {
        let made = match first.outermost() {
            Name::Fuse => "fused",
            Name::Reverse => "reversed",
            Name::Unroll if first.has("partial") => "unrolled",
            _ => return Err(self.unsupported(argument.span(), "`apply` on this transformation")),
        };
        let (modifiers, phrase) = argument.modifiers();
        modifiers
            .into_iter()
            .try_for_each(|word| word.choose(&[(made, ())], self.diagnostics()))?;
        let second = self.frontend.context().parse_openmp(phrase)?;
        match second.outermost() {
            Name::Nothing => {}
            Name::Unroll | Name::Reverse | Name::Tile | Name::Stripe if !second.has("apply") => {
                parts.leaves.splice(..0, openmp::constructs(self, &second)?);
            }
            _ => return Err(self.unsupported(second.span, "applying this directive")),
        }
        Ok(())
    }

    fn parts(&mut self, directive: &Directive) -> Result<Parts> {
        self.is_on_device = self.state().openmp.is_in_target() && !directive.has("default");
        let mut parts = Parts { leaves: openmp::constructs(self, directive)?, ..Parts::default() };
        let name = directive.outermost();
        if name == Name::Interchange {
            self.permutation(
                directive.find("permutation").map(|clause| clause.argument),
                &mut parts.leaves[0],
            )?;
        }
        if name == Name::Interop {
            self.interop(directive, &mut parts)?;
        }
        for clause in &directive.clauses {
            self.restate_clause(name, clause, &mut parts)?;
        }
        Ok(Parts {
            before: mem::take(&mut self.before),
            results: mem::take(&mut self.results),
            ..parts
        })
    }

    fn construct_body(
        &mut self,
        directive: &Directive,
        parts: &mut Parts,
        needed: usize,
    ) -> Result<Block> {
        let innermost = &parts.leaves[parts.leaves.len() - 1];
        match directive.innermost() {
            _ if !directive.has_body() => Ok(Vec::new()),
            Name::Sections => self.frontend.body(Shape::Sections(innermost)),
            Name::Workshare => self.frontend.body(Shape::Workshare(innermost)),
            Name::Workdistribute => {
                let like = parts.leaves.pop().expect("the directive has this leaf");
                let shared = self.frontend.body(Shape::Workshare(&like))?;
                Ok(among_teams(self.module(), &like, shared))
            }
            Name::Dispatch => self.frontend.body(Shape::Call),
            Name::Fuse => self.loop_sequence(
                directive.find("looprange").map(|clause| clause.argument),
                parts,
                needed,
            ),
            Name::Target => {
                let body = self.frontend.body(Shape::Block)?;
                match crowded_teams(&body) {
                    Some(span) => {
                        Err(self.error(span, "`teams` must be all that its `target` holds"))
                    }
                    None => Ok(body),
                }
            }
            _ if directive.association() == Association::Loop => {
                self.loop_nest(&parts.leaves, needed)
            }
            _ => self.frontend.body(Shape::Block),
        }
    }
}

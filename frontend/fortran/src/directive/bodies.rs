//! The statements that a directive governs, in the shape that the directive asks for.

use constructs::{Shape, implied};
use directives::{Leaf, Standard};
use hir::visit::VisitorMut;
use hir::{Block, Construct, For, LabelId, Stmt, StmtKind};
use rustc_hash::FxHashSet;
use source::Span;

use super::extent::{self, directive_of};
use super::operands::Operands;
use super::words::Words;
use super::{arrays, sharing};
use crate::ast::{self, Control, ExprKind, StmtKind as Syntax};
use crate::lower::Lowering;
use crate::{Reported, Result};

/// What is left to find of a nest.
#[derive(Clone, Copy)]
struct Nest {
    depth: usize,
    directive: Span,
    allows_exit: bool,
}

fn leads_to_loop(piece: &[ast::Stmt]) -> bool {
    let first = piece.iter().find(|stmt| directive_of(stmt).is_none());
    matches!(first.map(|stmt| &stmt.kind), Some(Syntax::Do(..) | Syntax::Concurrent(..)))
}

/// Whether a `Break` leaves the loop that has this body.
pub fn breaks(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| match &stmt.kind {
        StmtKind::Break => true,
        StmtKind::Block(inner) => breaks(inner),
        StmtKind::If(_, then, otherwise) => breaks(then) || breaks(otherwise),
        _ => false,
    })
}

/// A label that only ends a loop would pass for code between the loops of a nest.
fn drop_unused_labels(block: &mut Block) {
    struct Dropper(FxHashSet<LabelId>);
    impl VisitorMut for Dropper {
        fn block(&mut self, block: &mut Block) {
            block.retain(|stmt| !matches!(stmt.kind, StmtKind::Label(it) if !self.0.contains(&it)));
            self.walk_block(block);
        }
    }
    let mut used = FxHashSet::default();
    hir::visit::each_stmt(block, |stmt| match &stmt.kind {
        StmtKind::Goto(label) => used.extend([*label]),
        StmtKind::Switch(switch) => {
            used.extend(switch.cases.iter().map(|case| case.label).chain([switch.default]))
        }
        _ => {}
    });
    Dropper(used).block(block);
}

impl Operands<'_> {
    pub fn governed(&mut self, shape: Shape) -> Result<Block> {
        let (this, stmts, allows_exit) = (&mut *self.lowering, self.body, self.is_in_order);
        let nest = |depth, directive| Nest { depth, directive, allows_exit };
        let mut block = match shape {
            Shape::Plain => return Ok(this.statement_block(stmts)),
            Shape::Block => this.structured(|this| this.statement_block(stmts)),
            Shape::Call => this.dispatched(stmts)?,
            Shape::Loops { depth, directive } => this.loop_nest(stmts, nest(depth, directive))?,
            Shape::LoopSequence { directive } => {
                let one = |piece| {
                    this.directives.shared.nest.clear();
                    this.loop_nest(piece, nest(1, directive)).map(Stmt::block)
                };
                extent::pieces(stmts).into_iter().map(one).collect::<Result<_>>()?
            }
            Shape::Sections(like) => this.sections(like, stmts)?,
            Shape::Workshare(like) => this.structured(|this| this.workshare(like, stmts)),
            Shape::Atomic(kind) => this.block(|this| this.atomic_statements(kind, stmts))?,
        };
        drop_unused_labels(&mut block);
        if self.words.standard == Standard::OpenAcc && self.starts_compute() {
            self.lowering.prepare_for_gangs(&mut block);
        }
        Ok(block)
    }

    fn starts_compute(&self) -> bool {
        matches!(self.words.phrase().first(), "parallel" | "serial" | "kernels")
    }
}

impl Lowering {
    /// Readies the body of an OpenACC compute construct for the analysis of its loops.
    pub(super) fn prepare_for_gangs(&mut self, body: &mut Block) {
        arrays::forward_temporaries(self, body);
        arrays::spell_independence(&mut self.module, body);
        sharing::own_counters(&mut self.module, body);
    }

    fn dispatched(&mut self, stmts: &[ast::Stmt]) -> Result<Block> {
        match stmts.first().map(|stmt| &stmt.kind) {
            Some(
                Syntax::Call(..) | Syntax::Assign(_, ast::Expr { kind: ExprKind::Apply(..), .. }),
            ) => Ok(self.structured(|this| this.statement_block(stmts))),
            _ => {
                Err(self
                    .error(self.span, "`dispatch` governs a call, whose result may be assigned"))
            }
        }
    }

    /// Each section runs from its directive to the next. The first needs no directive.
    fn sections(&mut self, like: &Construct, stmts: &[ast::Stmt]) -> Result<Block> {
        let (mut runs, mut position) = (vec![(like.span, 0..0)], 0);
        for piece in extent::pieces(stmts) {
            position += piece.len();
            match directive_of(&piece[0]).map(Words::new).filter(|it| it.name() == "section") {
                Some(words) => {
                    self.parse_directive(&words)?;
                    runs.retain(|(_, run)| run.end > 0);
                    runs.push((piece[0].span, position..position));
                }
                None => runs.last_mut().into_iter().for_each(|(_, run)| run.end = position),
            }
        }
        let section = |(span, run): (Span, std::ops::Range<usize>)| {
            let body = self.structured(|this| this.statement_block(&stmts[run]));
            Stmt::construct(Construct { span, ..implied(Leaf::Section, like, Vec::new()) }, body)
        };
        Ok(runs.into_iter().map(section).collect())
    }

    fn loop_nest(&mut self, stmts: &[ast::Stmt], nest: Nest) -> Result<Block> {
        self.structured(|this| this.block(|this| this.associated_loop(stmts, nest)))
    }

    /// Lowers a statement or a construct that must be the next loop of the nest.
    fn associated_loop(&mut self, piece: &[ast::Stmt], nest: Nest) -> Result<()> {
        let Some(stmt) = piece.first() else { return Err(self.missing_loop(self.span, nest)) };
        self.span = stmt.span;
        match &stmt.kind {
            Syntax::Do(control, body) => {
                self.with_exits(stmt, |this| this.canonical_loop(control, body, nest))
            }
            Syntax::Concurrent(header, body) if nest.depth <= header.controls.len() => {
                if self.changes_own_mask(header, body)? {
                    let what =
                        "a directive on a loop whose iterations may change what its mask reads";
                    return Err(self.unsupported(stmt.span, what));
                }
                self.with_exits(stmt, |this| this.concurrent_loops(header, body))
            }
            Syntax::Directive(_) => {
                let extent = extent::of(piece).map_err(|(span, fault)| self.error(span, fault))?;
                self.construct_of(&extent, Some(nest.depth))
            }
            _ => Err(self.missing_loop(stmt.span, nest)),
        }
    }

    fn missing_loop(&mut self, span: Span, nest: Nest) -> Reported {
        let mut diagnostic = self.diagnostics.error(span, "expected a counted `do` loop");
        diagnostic.note(nest.directive, "this directive applies to one here").reported()
    }

    fn canonical_loop(&mut self, control: &Control, body: &[ast::Stmt], nest: Nest) -> Result<()> {
        let (index, span) = (self.variable(&(&control.variable).into())?, self.span);
        let object = index.as_object().filter(|_| index.rank() == 0 && index.ty.is_integer());
        let Some(variable) = object.and_then(|object| object.first.as_variable()) else {
            let message = "the variable of this loop must be a plain scalar integer";
            return Err(self.error(control.variable.span, message));
        };
        let [start, limit, step] = self.bounds(control, index.ty)?;
        let (relation, hints) = (hir::Relation::Through, hir::LoopHints::default());
        let mut counted = For { variable, start, relation, limit, step, body: Vec::new(), hints };
        self.directive_context().enter_loop(&counted, counted.step.as_int(), &[], span)?;
        counted.body = self.block(|this| match nest.depth {
            ..=1 => this.loop_body(body),
            depth => this.inner_loops(body, Nest { depth: depth - 1, ..nest }),
        })?;
        if !nest.allows_exit && (breaks(&counted.body) || self.is_left_by_name()) {
            return Err(self.error(span, "`exit` cannot end a loop that a directive applies to"));
        }
        self.emit(Stmt::from(StmtKind::For(Box::new(counted))).at(span));
        Ok(())
    }

    /// The body of a loop that holds the next loop of its nest.
    fn inner_loops(&mut self, body: &[ast::Stmt], nest: Nest) -> Result<()> {
        let pieces = extent::pieces(body);
        let mut loops = (0..pieces.len()).filter(|&position| leads_to_loop(pieces[position]));
        let Some(position) = loops.next() else {
            return Err(self.missing_loop(body.first().map_or(self.span, |stmt| stmt.span), nest));
        };
        if let Some(second) = loops.next() {
            return Err(
                self.error(pieces[second][0].span, "a nest has room for only one loop here")
            );
        }
        let others = [&pieces[..position], &pieces[position + 1..]].concat();
        if let Some(piece) = others.iter().find(|piece| directive_of(&piece[0]).is_some()) {
            return Err(self.error(piece[0].span, "this cannot stand between the loops of a nest"));
        }
        self.statements(&body[..position]);
        self.associated_loop(pieces[position], nest)?;
        self.loop_body(&body[position + pieces[position].len()..])
    }
}

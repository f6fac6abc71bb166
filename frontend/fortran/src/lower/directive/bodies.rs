//! The statements that a directive governs, in the shape that the directive asks for.

use directives::{Leaf, Reported, Result, Standard};
use hir::visit::VisitorMut;
use hir::{Block, Construct, Expr, For, LabelId, Stmt, StmtKind};
use rustc_hash::FxHashSet;
use source::Span;

use super::arrays::spell_independence;
use super::operand::{Nested, Operands};
use super::sharing::own_counters;
use super::{arrays, atomic, operand};
use crate::lower::context::Lowering;
use crate::lower::{expr, globals, loops, statement};
use crate::syntax::words::Words;
use crate::tree::Control;
use crate::{effects, tree};
use constructs::{Shape, implied};

use crate::tree::StmtKind as Typed;

/// What is left to find of a nest.
#[derive(Clone, Copy)]
struct Nest {
    depth: usize,
    directive: Span,
    allows_exit: bool,
    nested: Nested,
}

fn leads_to_loop(stmt: &tree::Stmt) -> bool {
    match &stmt.kind {
        Typed::Directive(directive) => directive.body.first().is_some_and(leads_to_loop),
        kind => matches!(kind, Typed::Do(..) | Typed::Concurrent(..)),
    }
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

/// Readies the body of an OpenACC compute construct for the analysis of its loops.
pub fn prepare_for_gangs(cx: &mut Lowering, body: &mut Block) {
    arrays::forward_temporaries(cx, body);
    spell_independence(&mut cx.module, body);
    own_counters(&mut cx.module, body);
}

pub fn governed(op: &mut Operands, shape: Shape, nested: Nested) -> Result<Block> {
    let (cx, stmts, allows_exit) = (&mut *op.lowering, op.body, op.is_in_order);
    let nest = |depth, directive| Nest { depth, directive, allows_exit, nested };
    let mut block = match shape {
        Shape::Plain => return Ok(statement::statement_block(cx, stmts)),
        Shape::Block => statement::statement_block(cx, stmts),
        Shape::Call => dispatched(cx, stmts)?,
        Shape::Loops { depth, directive } => {
            cx.try_block(|cx| associated_loop(cx, stmts.first(), nest(depth, directive)))?
        }
        Shape::LoopSequence { directive } => stmts
            .iter()
            .map(|stmt| {
                cx.directives.shared.nest.clear();
                cx.try_block(|cx| associated_loop(cx, Some(stmt), nest(1, directive)))
                    .map(Stmt::block)
            })
            .collect::<Result<_>>()?,
        Shape::Sections(like) => sections(cx, like, stmts)?,
        Shape::Workshare(like) => arrays::workshare(cx, like, stmts),
        Shape::Atomic(kind) => cx.try_block(|cx| atomic::atomic_statements(cx, kind, stmts))?,
    };
    drop_unused_labels(&mut block);
    if op.words.standard == Standard::OpenAcc
        && matches!(op.words.phrase().first(), "parallel" | "serial" | "kernels")
    {
        prepare_for_gangs(op.lowering, &mut block);
    }
    Ok(block)
}

fn dispatched(cx: &mut Lowering, stmts: &[tree::Stmt]) -> Result<Block> {
    let is_call = |it: &tree::Expr| matches!(*it.kind, tree::ExprKind::Call(_));
    match stmts.first().map(|it| &it.kind) {
        Some(Typed::Call(_)) => Ok(statement::statement_block(cx, stmts)),
        Some(Typed::Assign(it)) if it.source.any(&mut |it| is_call(it)) => {
            Ok(statement::statement_block(cx, stmts))
        }
        _ => Err(cx.error(cx.span, "`dispatch` governs a call, whose result may be assigned")),
    }
}

/// Each section runs from its directive to the next. The first needs no directive.
fn sections(cx: &mut Lowering, like: &Construct, stmts: &[tree::Stmt]) -> Result<Block> {
    let mut runs = vec![(like.span, 0..0)];
    for (after, stmt) in (1..).zip(stmts) {
        let words =
            if let Typed::Directive(it) = &stmt.kind { Some(Words::new(&it.line)) } else { None };
        match words.filter(|it| it.name() == "section") {
            Some(words) => {
                operand::parse_directive(cx, &words)?;
                runs.retain(|(_, run)| run.end > 0);
                runs.push((stmt.span, after..after));
            }
            None => runs.last_mut().into_iter().for_each(|(_, run)| run.end = after),
        }
    }
    Ok(runs
        .into_iter()
        .map(|(span, run)| {
            Stmt::construct(
                Construct { span, ..implied(Leaf::Section, like, Vec::new()) },
                statement::statement_block(cx, &stmts[run]),
            )
        })
        .collect())
}

/// Lowers a statement or a construct that must be the next loop of the nest.
fn associated_loop(cx: &mut Lowering, stmt: Option<&tree::Stmt>, nest: Nest) -> Result<()> {
    let Some(stmt) = stmt else { return Err(missing_loop(cx, cx.span, nest)) };
    cx.span = stmt.span;
    match &stmt.kind {
        Typed::Do(control, body) => {
            loops::with_exits(cx, stmt, |cx| canonical_loop(cx, control, body, nest))
        }
        Typed::Concurrent(header, body) if nest.depth <= header.controls.len() => {
            loops::with_exits(cx, stmt, |cx| {
                let loops = match effects::changes_own_mask(cx.program(), header, body) {
                    true => on_one_thread(cx, header, body),
                    false => statement::concurrent_loops(cx, header, body),
                };
                cx.out.extend(loops)
            });
            Ok(())
        }
        Typed::Directive(directive) => (nest.nested)(cx, directive, Some(nest.depth)),
        _ => Err(missing_loop(cx, stmt.span, nest)),
    }
}

/// The mask must pick all the iterations before any runs, which threads cannot do for their shares.
/// So the directive gets a nest of one iteration, which holds the whole loop.
fn on_one_thread(cx: &mut Lowering, header: &tree::Concurrent, body: &[tree::Stmt]) -> Block {
    let (span, mut block) = (cx.span, Block::new());
    cx.front
        .diagnostics
        .warning(
            span,
            "this loop runs on one thread, as its iterations may change what its mask reads",
        )
        .name("serial-loop")
        .help("store the mask in an array first");
    let mut nest = cx.block(|cx| statement::ordered_concurrent(cx, header, body));
    for _ in &header.controls {
        let counter = cx.module.declare(&mut block, hir::Type::I64);
        nest = vec![Stmt::count(counter, Expr::i64(0), Expr::i64(1), nest).at(span)];
    }
    [block, nest].concat()
}

fn missing_loop(cx: &mut Lowering, span: Span, nest: Nest) -> Reported {
    let mut diagnostic = cx.front.diagnostics.error(span, "expected a counted `do` loop");
    diagnostic.note(nest.directive, "this directive applies to one here").reported()
}

fn canonical_loop(
    cx: &mut Lowering,
    control: &Control,
    body: &[tree::Stmt],
    nest: Nest,
) -> Result<()> {
    let span = cx.span;
    let Some(variable) = globals::symbol_value(cx, control.variable)
        .as_object()
        .and_then(|it| it.first.as_variable())
    else {
        return Err(cx.error(span, "the variable of this loop must be a plain scalar integer"));
    };
    let ([start, limit, step], hints) = (expr::bounds(cx, control), hir::LoopHints::default());
    let mut counted = For {
        variable,
        start,
        relation: hir::Relation::Through,
        limit,
        step,
        body: Vec::new(),
        hints,
    };
    cx.directive_context().enter_loop(&counted, counted.step.as_int(), &[], span)?;
    counted.body = match nest.depth {
        ..=1 => cx.block(|cx| statement::loop_body(cx, body)),
        depth => cx.try_block(|cx| inner_loops(cx, body, Nest { depth: depth - 1, ..nest }))?,
    };
    if !nest.allows_exit
        && (breaks(&counted.body) || cx.frame.constructs.last().is_some_and(|it| it.end.is_some()))
    {
        return Err(cx.error(span, "`exit` cannot end a loop that a directive applies to"));
    }
    cx.emit(Stmt::from(StmtKind::For(Box::new(counted))).at(span));
    Ok(())
}

/// The body of a loop that holds the next loop of its nest.
fn inner_loops(cx: &mut Lowering, body: &[tree::Stmt], nest: Nest) -> Result<()> {
    let mut loops = (0..body.len()).filter(|&it| leads_to_loop(&body[it]));
    let Some(position) = loops.next() else {
        return Err(missing_loop(cx, body.first().map_or(cx.span, |it| it.span), nest));
    };
    if let Some(second) = loops.next() {
        return Err(cx.error(body[second].span, "a nest has room for only one loop here"));
    }
    if let Some(stmt) = body[..position]
        .iter()
        .chain(&body[position + 1..])
        .find(|it| matches!(it.kind, Typed::Directive(_)))
    {
        return Err(cx.error(stmt.span, "this cannot stand between the loops of a nest"));
    }
    statement::statements(cx, &body[..position]);
    associated_loop(cx, Some(&body[position]), nest)?;
    statement::loop_body(cx, &body[position + 1..]);
    Ok(())
}

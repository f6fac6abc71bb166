//! Puts a `loop` construct around each loop that the compiler may run in parallel though it has no
//! directive: any in `kernels`, and those inside a parallel loop that has threads to spare.
//!
//! ```text
//! #kernels {             =>  #kernels {
//!   for j { for i ... }        #loop unmarked { for j { #loop unmarked { for i ... } } }
//! }                          }
//! ```
//!
//! Two forms of OpenMP become `target teams loop` first, which means the same and leaves the levels
//! open: a `loop` that is all of a `target`, and a `distribute parallel for` over a `simd` loop.

use directives::{Constant, Flag, Leaf, Level, Role, Standard};
use hir::*;
use source::Span;

use super::places::{self, Kind};
use crate::common::context::Context;
use crate::common::loops::Header;
use crate::common::loops::jumps::jumps_out;
use crate::common::loops::marked::*;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| {
        rewrite::each_stmt_mut(body, |stmt| {
            if let StmtKind::Construct(target, region) = &mut stmt.kind
                && (target.standard, target.leaf) == (Standard::OpenMp, Leaf::Compute)
            {
                give_teams(region);
                open_levels(cx.module, region);
            }
            let Some(kind) = places::kind_of(stmt) else { return true };
            let standard = if kind == Kind::Teams { Standard::OpenMp } else { Standard::OpenAcc };
            let is_serial = |it: &Stmt| matches!(&it.kind, StmtKind::Construct(it, _) if it.has_flag(Flag::Serial));
            let has_threads = kind != Kind::Routine && !visit::any_stmt(std::slice::from_ref(stmt), is_serial);
            Marker { module: cx.module, kind, standard, has_threads, span: stmt.span }.stmt(stmt, kind == Kind::Kernels);
            false
        });
    });
}

fn give_teams(region: &mut Block) {
    let Some((looping, _)) = rewrite::sole_construct(region) else { return };
    if looping.leaf == Leaf::Loop && stated_levels(looping).is_empty() {
        *region = vec![Stmt::construct(looping.sibling(Leaf::Teams), std::mem::take(region))];
    }
}

/// Whether threads or lanes get their iterations in a way that the program cannot observe.
fn leaves_schedule_open(construct: &Construct) -> bool {
    construct.kinds().all(|kind| match kind {
        ClauseKind::Reduction(reduction) => {
            reduction.kind == directives::ReductionKind::Plain && reduction.item.sections.is_empty()
        }
        ClauseKind::Listed(Role::Private, _) => construct.leaf == Leaf::For,
        ClauseKind::Constant(Constant::Collapse, _) => construct.leaf != Leaf::Simd,
        ClauseKind::Listed(Role::Shared | Role::Hint, _)
        | ClauseKind::Constant(Constant::Simdlen, _) => true,
        _ => matches!(kind, ClauseKind::Flag(Flag::Nowait)),
    })
}

fn open_levels(module: &mut Module, region: &mut Block) -> Option<()> {
    let (_, inside) = rewrite::sole_construct_mut(region).filter(|it| it.0.leaf == Leaf::Teams)?;
    let chain =
        std::iter::successors(rewrite::sole_construct(inside), |it| rewrite::sole_construct(it.1));
    let [(distribute, _), (parallel, _), (shared, nest)] = Vec::from_iter(chain)[..] else {
        return None;
    };
    let (simd, row) = rewrite::sole_construct(&associated(shared, nest).last()?.body)?;
    let leaves = [distribute, parallel, shared, simd];
    let can_tell = |it: &Expr| matches!(&it.kind, ExprKind::Call(call) if !dependence::calls::is_mathematical(module, call));
    if leaves.map(|it| it.leaf) != [Leaf::Distribute, Leaf::Parallel, Leaf::For, Leaf::Simd]
        || !leaves.into_iter().all(leaves_schedule_open)
        || rewrite::contains(row, |_| true)
        || visit::any_expr(nest, can_tell)
        || !owns_counter(row)
    {
        return None;
    }
    let (mut looping, mut nest) = (
        Construct {
            leaf: Leaf::Loop,
            is_continuation: distribute.is_continuation,
            ..shared.clone()
        },
        nest.clone(),
    );
    looping
        .clauses
        .retain(|it| !matches!(it.kind, ClauseKind::Flag(_) | ClauseKind::Listed(Role::Shared, _)));
    rewrite::each_stmt_mut(&mut nest, |stmt| {
        if let Some((_, mut row)) = rewrite::take_construct(stmt) {
            // If it stays in order, it may be vectorised as before.
            first_loop_mut(&mut row).into_iter().for_each(|it| it.hints.may_reorder = true);
            stmt.kind = StmtKind::Block(row);
        }
        true
    });
    *inside = vec![Stmt::construct(looping, nest)];
    Some(())
}

struct Marker<'m> {
    module: &'m mut Module,
    kind: Kind,
    standard: Standard,
    has_threads: bool,
    /// The latest position, for the loops that the compiler makes of array expressions.
    span: Span,
}

/// A loop with no directive, and perhaps the declaration of its variable.
fn is_bare_loop(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::For(_) => true,
        StmtKind::Block(inner) => matches!(
            &inner[..],
            [Stmt { kind: StmtKind::Let(declared), .. }, Stmt { kind: StmtKind::For(counted), .. }]
                if *declared == counted.variable
        ),
        _ => false,
    }
}

impl Marker<'_> {
    /// `takes_any` says that loops with no directive are candidates here.
    fn stmt(&mut self, stmt: &mut Stmt, takes_any: bool) {
        let mut block = vec![std::mem::replace(stmt, Stmt::block(Block::new()))];
        self.block(&mut block, takes_any);
        *stmt = block.remove(0);
    }

    fn block(&mut self, block: &mut Block, takes_any: bool) {
        rewrite::each_stmt_mut(block, |stmt| {
            if stmt.span != Span::NONE {
                self.span = stmt.span;
            }
            // Control must leave a construct at its end.
            if takes_any
                && is_bare_loop(stmt)
                && !jumps_out(std::slice::from_ref(stmt))
                && (self.kind == Kind::Kernels || self.is_plain(stmt))
            {
                self.wrap(stmt);
            } else if let Some((construct, body)) = as_loop_mut(stmt) {
                self.marked(construct, body, takes_any);
            } else {
                // A loop inside an expression is part of one statement.
                return !matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Eval(_));
            }
            false
        });
    }

    /// Whether the program has left the levels inside a loop to the compiler. One with an atomic
    /// update stays as written: lanes would only contend, and change the order of one thread's updates.
    fn is_plain(&self, looping: &Stmt) -> bool {
        let looping = std::slice::from_ref(looping);
        !rewrite::contains(looping, |_| true)
            && !visit::any_expr(looping, |it| matches!(it.kind, ExprKind::Atomic(_)))
            && !calls(self.module, looping, Attributes::GANG_ROUTINE | Attributes::THREAD_ROUTINE)
    }

    fn wrap(&mut self, stmt: &mut Stmt) {
        let own = first_loop(std::slice::from_ref(stmt)).map(|it| it.1);
        let span = own.filter(|&it| it != Span::NONE).unwrap_or(self.span);
        let mut body = match std::mem::replace(stmt, Stmt::block(Block::new())) {
            Stmt { kind: StmtKind::Block(declared), .. } => declared,
            counted => vec![counted],
        };
        body.last_mut().into_iter().for_each(|counted| counted.span = span);
        first_loop_mut(&mut body).into_iter().for_each(|it| self.block(&mut it.body, true));
        let mut construct =
            Construct::new(self.module.new_directive(), Leaf::Loop, self.standard, span);
        add(&mut construct, ClauseKind::Flag(Flag::Unmarked));
        *stmt = Stmt::construct(construct, body);
    }

    fn marked(&mut self, construct: &mut Construct, body: &mut Block, takes_any: bool) {
        let depth = uses::loop_depth(construct);
        if construct.standard == Standard::OpenAcc {
            self.declare_counters(body, depth);
        }
        let is_tiled = construct.kinds().any(|it| matches!(it, ClauseKind::Sizes(_)));
        let takes_threads = stated_levels(construct).contains(&Level::Lanes) || is_tiled;
        let takes_any = match is_sequential(construct) {
            true => takes_any,
            false => {
                self.has_threads && !takes_threads
                    || self.kind == Kind::Kernels && is_open(construct)
            }
        };
        // Each loop of an open nest is judged alone, and those that pass are collapsed again.
        let depth = if is_open(construct) {
            construct.take_constant(Constant::Collapse);
            construct.clauses.retain(|it| !matches!(it.kind, ClauseKind::Sizes(_)));
            if depth > 1 {
                return first_loop_mut(body)
                    .into_iter()
                    .for_each(|it| self.block(&mut it.body, true));
            }
            1
        } else {
            depth
        };
        let inside = (0..depth).try_fold(body, |block, _| Some(&mut first_loop_mut(block)?.body));
        inside.into_iter().for_each(|it| self.block(it, takes_any));
    }

    /// The variables of a directive's loops are private.
    fn declare_counters(&self, body: &mut Block, depth: usize) {
        let Some((counted, _)) = first_loop(body).filter(|_| depth > 0) else { return };
        let (header, counter) = (Header::of(counted), counted.variable);
        let is_in_bounds = header
            .bounds()
            .into_iter()
            .any(|it| uses::free_variables_of(self.module, it).contains_key(&counter));
        if !is_in_bounds && !owns_counter(body) {
            let position = body
                .iter()
                .position(|it| first_loop(std::slice::from_ref(it)).is_some())
                .unwrap_or(0);
            let looping = body.remove(position);
            let span = looping.span;
            body.insert(position, Stmt::block(vec![Stmt::declare(counter), looping]).at(span));
        }
        first_loop_mut(body)
            .into_iter()
            .for_each(|it| self.declare_counters(&mut it.body, depth - 1));
    }
}

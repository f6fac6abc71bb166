//! Records what the source claims about its threads, which the kernel's code will no longer show.
//! The marks change no code. They let the sanitizer judge the source by the kernel that ships.
//!
//! ```text
//! #acc loop concurrent {       =>  #acc loop concurrent {
//!   for i { sum = sum + a[i] }       for i promised { sum = sum + a[i] }
//! }                                }
//! ```
//!
//! A later pass that gives each thread a `sum` of its own marks its uses as shared all the same:
//! `sum@threads`, or `sum@teams`.

use directives::{Flag, Leaf, Standard};
use hir::uses::{Usage, Uses, free_variables, loop_depth, loop_variables};
use hir::visit::VisitorMut;
use hir::*;
use source::Span;

use crate::common::context::Context;
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|_, _, body| record(body));
}

/// Marks the loops whose iterations a directive calls independent.
fn record(body: &mut Block) {
    rewrite::each_stmt_mut(body, |stmt| {
        if let StmtKind::Construct(looping, nest) = &mut stmt.kind
            && looping.leaf == Leaf::Loop
            && (looping.standard == Standard::OpenMp || looping.has_flag(Flag::Concurrent))
        {
            promise(nest, loop_depth(looping), looping.span);
        }
        true
    });
}

fn promise(nest: &mut Block, depth: usize, directive: Span) {
    rewrite::each_stmt_mut(nest, |stmt| match &mut stmt.kind {
        StmtKind::For(counted) if depth > 0 => {
            counted.hints.promise = Some(directive);
            promise(&mut counted.body, depth - 1, directive);
            false
        }
        other => matches!(other, StmtKind::Block(_)),
    });
}

/// Whether a loop construct's body is a loop that this pass has marked.
pub fn is_promised(nest: &[Stmt]) -> bool {
    nest.iter().any(|stmt| match &stmt.kind {
        StmtKind::For(counted) => counted.hints.promise.is_some(),
        StmtKind::Block(inner) => is_promised(inner),
        _ => false,
    })
}

/// Marks the uses of a scalar that the source shares `among` threads or teams, though they get copies.
pub fn mark_shared(block: &mut Block, variable: VarId, among: Access) {
    Marker { variable, among }.block(block);
}

struct Marker {
    variable: VarId,
    among: Access,
}

impl VisitorMut for Marker {
    fn block(&mut self, block: &mut Block) {
        for stmt in block {
            match stmt.kind {
                StmtKind::Let(it) | StmtKind::Bind(it, _) if it == self.variable => break,
                _ => visit::with_stack(|| self.stmt(stmt)),
            }
        }
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        match &mut stmt.kind {
            StmtKind::Construct(construct, body) => {
                if !rewrite::privatizes(construct, self.variable)
                    && !loop_variables(body, loop_depth(construct)).contains(&self.variable)
                {
                    self.block(body);
                }
                return;
            }
            StmtKind::For(counted) if counted.variable == self.variable => {
                counted.hints.counter |= self.among;
            }
            _ => {}
        }
        self.walk_stmt(stmt);
    }

    fn place(&mut self, place: &mut Place) {
        if place.as_variable() == Some(self.variable) {
            place.access |= self.among;
        }
        self.walk_place(place);
    }
}

/// What the teams share, their threads share too.
struct Widener {
    /// Elsewhere a team's threads may all compute a scalar, as one.
    is_parallel: bool,
}

impl Widener {
    fn widen(&self, access: &mut Access) {
        if self.is_parallel && access.contains(Access::AMONG_TEAMS) {
            *access |= Access::AMONG_THREADS;
        }
    }
}

impl VisitorMut for Widener {
    fn stmt(&mut self, stmt: &mut Stmt) {
        let before = self.is_parallel;
        self.is_parallel |= rewrite::leaf_of(stmt) == Some(Leaf::Parallel);
        if let StmtKind::For(counted) = &mut stmt.kind {
            self.widen(&mut counted.hints.counter);
        }
        self.walk_stmt(stmt);
        self.is_parallel = before;
    }

    fn place(&mut self, place: &mut Place) {
        self.widen(&mut place.access);
        self.walk_place(place);
    }
}

/// The scalars that are assigned, and reached in no way but by name.
fn written<'a>(module: &'a Module, uses: &'a Uses) -> impl Iterator<Item = VarId> + 'a {
    let is_written = |&(&it, &usage): &(&VarId, &Usage)| {
        usage - Usage::READ == Usage::WRITTEN && !module[it].ty.is_aggregate()
    };
    uses.iter().filter(is_written).map(|(&it, _)| it)
}

/// A fused loop has no place for a variable of the team, so each thread has its own.
pub fn mark_copies_of_threads(
    module: &Module,
    body: &mut Block,
    by_value: &[VarId],
    is_fused: bool,
) {
    Widener { is_parallel: is_fused }.block(body);
    if !is_fused {
        return;
    }
    let mut teams_own = by_value.to_vec();
    rewrite::each_stmt_mut(body, |stmt| match &stmt.kind {
        StmtKind::Construct(construct, _) if construct.leaf == Leaf::Parallel => {
            let uses = free_variables(module, std::slice::from_ref(stmt));
            for variable in written(module, &uses).filter(|it| teams_own.contains(it)) {
                Marker { variable, among: Access::AMONG_THREADS }.stmt(stmt);
            }
            false
        }
        StmtKind::Construct(construct, _) => {
            teams_own.extend(construct.kinds().filter_map(rewrite::privatized));
            true
        }
        other => matches!(other, StmtKind::Block(_)),
    });
}

/// OpenMP's teams share a scalar that travels by value, of which each gets its own.
pub fn mark_copies_of_teams(
    module: &Module,
    body: &mut Block,
    uses: &Uses,
    by_value: &[VarId],
    is_fused: bool,
) {
    let mut among = Access::AMONG_TEAMS;
    among.set(Access::AMONG_THREADS, is_fused);
    for variable in written(module, uses).filter(|it| by_value.contains(it)) {
        mark_shared(body, variable, among);
    }
}

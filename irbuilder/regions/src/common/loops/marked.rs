//! Reads and changes what a `loop` construct says of its loops.

use directives::{Flag, Leaf, Level, Role, Standard};
use hir::*;

use crate::common::rewrite;

/// A loop known to be shorter than this cannot keep a team's threads busy.
pub const FEWEST_FOR_THREADS: i128 = 16;

pub fn as_loop(stmt: &Stmt) -> Option<(&Construct, &Block)> {
    match &stmt.kind {
        StmtKind::Construct(construct, body) if construct.leaf == Leaf::Loop => {
            Some((construct, body))
        }
        _ => None,
    }
}

pub fn as_loop_mut(stmt: &mut Stmt) -> Option<(&mut Construct, &mut Block)> {
    match &mut stmt.kind {
        StmtKind::Construct(construct, body) if construct.leaf == Leaf::Loop => {
            Some((construct, body))
        }
        _ => None,
    }
}

/// The outermost counted loop of a loop construct's body, and where it stands.
pub fn first_loop(body: &[Stmt]) -> Option<(&For, source::Span)> {
    body.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::For(counted) => Some((&**counted, stmt.span)),
        StmtKind::Block(inner) => first_loop(inner),
        _ => None,
    })
}

pub fn first_loop_mut(body: &mut [Stmt]) -> Option<&mut For> {
    body.iter_mut().find_map(|stmt| match &mut stmt.kind {
        StmtKind::For(counted) => Some(&mut **counted),
        StmtKind::Block(inner) => first_loop_mut(inner),
        _ => None,
    })
}

/// The loops that a construct applies to, outermost first.
pub fn associated<'a>(construct: &Construct, body: &'a [Stmt]) -> Vec<&'a For> {
    let loops = std::iter::successors(first_loop(body), |(outer, _)| first_loop(&outer.body));
    loops.take(uses::loop_depth(construct)).map(|it| it.0).collect()
}

/// Whether the variable of a construct's first loop is declared inside the construct.
pub fn owns_counter(body: &[Stmt]) -> bool {
    fn declares(block: &[Stmt], counter: VarId) -> bool {
        block.iter().any(|stmt| match &stmt.kind {
            StmtKind::Let(variable) => *variable == counter,
            StmtKind::Block(inner) => declares(inner, counter),
            _ => false,
        })
    }
    first_loop(body).is_some_and(|(counted, _)| declares(body, counted.variable))
}

pub fn stated_levels(construct: &Construct) -> Vec<Level> {
    let level = |kind: &ClauseKind| match kind {
        ClauseKind::Level(level) => Some(*level),
        _ => None,
    };
    construct.kinds().filter_map(level).collect()
}

pub fn is_sequential(construct: &Construct) -> bool {
    stated_levels(construct).contains(&Level::Sequential)
}

/// A directive of OpenMP's needs no clause to say so.
pub fn is_parallel(construct: &Construct) -> bool {
    let is_stated = construct.standard == Standard::OpenMp && !construct.has_flag(Flag::Unmarked);
    (is_stated || construct.has_flag(Flag::Concurrent)) && !is_sequential(construct)
}

/// Whether it is still for the compiler to decide.
pub fn is_open(construct: &Construct) -> bool {
    !is_parallel(construct) && !is_sequential(construct)
}

/// Whether no clause says how the loop is to run, so that it may be taken apart or moved.
pub fn is_free(construct: &Construct) -> bool {
    construct.kinds().all(|it| {
        matches!(
            it,
            ClauseKind::Flag(Flag::Unmarked | Flag::Apart) | ClauseKind::Listed(Role::Scratch, _)
        )
    })
}

pub fn any_parallel(block: &[Stmt], test: impl Fn(&Construct, &Block) -> bool) -> bool {
    visit::any_stmt(block, |it| {
        as_loop(it).is_some_and(|(it, body)| is_parallel(it) && test(it, body))
    })
}

/// The fast version and the other, if a statement chooses between two versions of a nest.
pub fn as_versions(stmt: &Stmt) -> Option<[&Block; 2]> {
    let StmtKind::If(_, fast, other) = &stmt.kind else { return None };
    rewrite::sole_construct(other)
        .filter(|it| it.0.has_flag(Flag::SerialVersion))
        .map(|_| [fast, other])
}

pub fn reductions(construct: &Construct) -> impl Iterator<Item = &Reduction> {
    construct.kinds().filter_map(|kind| match kind {
        ClauseKind::Reduction(reduction) => Some(reduction),
        _ => None,
    })
}

pub fn add(construct: &mut Construct, kind: ClauseKind) {
    construct.clauses.push(rewrite::implied(kind, construct.span));
}

/// Whether `block` calls a routine with one of these attributes.
pub fn calls(module: &Module, block: &[Stmt], levels: Attributes) -> bool {
    visit::any_expr(block, |expr| {
        matches!(&expr.kind, ExprKind::Call(call)
            if call.direct_callee().is_some_and(|it| module[it].attributes.intersects(levels)))
    })
}

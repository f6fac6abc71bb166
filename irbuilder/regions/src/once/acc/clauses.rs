//! Finds OpenACC's constructs, and reads and adds their data clauses.

use directives::{Direction, Leaf, MapModifiers, Standard};
use hir::*;

use crate::common::context::Context;
use crate::common::rewrite;

pub fn is_acc(stmt: &Stmt, leaves: &[Leaf]) -> bool {
    matches!(&stmt.kind, StmtKind::Construct(it, _) if it.standard == Standard::OpenAcc && leaves.contains(&it.leaf))
}

/// A `parallel` or `serial` construct, or one launch of `kernels`.
pub struct Launch<'a> {
    pub compute: &'a mut Construct,
    pub teams: &'a mut Construct,
    pub body: &'a mut Block,
}

pub fn as_launch(stmt: &mut Stmt) -> Option<Launch<'_>> {
    let is_compute = is_acc(stmt, &[Leaf::Compute]);
    let (StmtKind::Construct(compute, region), true) = (&mut stmt.kind, is_compute) else {
        return None;
    };
    let (teams, body) =
        rewrite::sole_construct_mut(region).filter(|it| it.0.leaf == Leaf::Teams)?;
    Some(Launch { compute, teams, body })
}

/// Lends `pass` each launch. It returns what the host must run first.
pub fn each_launch(cx: &mut Context, mut pass: impl FnMut(&mut Context, Launch) -> Block) {
    cx.each_body(|cx, _, body| {
        rewrite::each_stmt_mut(body, |stmt| {
            let Some(launch) = as_launch(stmt) else { return true };
            let before = pass(cx, launch);
            rewrite::precede(stmt, before);
            false
        })
    });
}

/// Whether a data or data-sharing clause of the construct names the variable.
pub fn lists(construct: &Construct, variable: VarId) -> bool {
    construct.kinds().any(|kind| match kind {
        ClauseKind::Map(Map { item, .. }) | ClauseKind::Listed(_, item) => {
            rewrite::base_variable(&item.place) == Some(variable)
        }
        _ => false,
    })
}

/// Gives the construct an implied `copy` clause.
pub fn copy(construct: &mut Construct, item: Item) {
    imply_map(construct, item, Direction::ToFrom);
}

pub fn imply_map(construct: &mut Construct, item: Item, direction: Direction) {
    let modifiers = MapModifiers { implicit: true, hold: true, ..MapModifiers::default() };
    let map = Map { item, direction, modifiers, mapper: None, iterators: Vec::new() };
    construct.clauses.push(rewrite::implied(ClauseKind::Map(map), construct.span));
}

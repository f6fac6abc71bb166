//! The places in a function where `loop` constructs stand, for the passes to visit.

use dependence::storage::Names;
use dependence::{Nest, Root};
use directives::{Flag, Leaf, Standard};
use hir::*;

use crate::common::context::Context;
use crate::common::loops::marked::{as_loop, first_loop};
use crate::common::rewrite;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Each nest is a launch of its own.
    Kernels,
    /// OpenACC's `parallel` or `serial`: one launch, whatever it holds.
    Parallel,
    /// OpenMP's `target teams`, when it is one `loop`.
    Teams,
    /// An OpenACC loop outside all of these.
    Routine,
}

/// What the passes know of the region that they are in.
pub struct Region<'n> {
    pub kind: Kind,
    /// A copy of the outermost construct.
    pub construct: Construct,
    pub names: &'n Names,
}

pub fn kind_of(stmt: &Stmt) -> Option<Kind> {
    let StmtKind::Construct(construct, body) = &stmt.kind else { return None };
    match (construct.standard, construct.leaf) {
        (Standard::OpenAcc, Leaf::Kernels) => Some(Kind::Kernels),
        (Standard::OpenAcc, Leaf::Compute) => Some(Kind::Parallel),
        (Standard::OpenAcc, Leaf::Loop) => Some(Kind::Routine),
        (Standard::OpenMp, Leaf::Compute) => {
            let (_, inside) =
                rewrite::sole_construct(body).filter(|it| it.0.leaf == Leaf::Teams)?;
            let (_, nest) = rewrite::sole_construct(inside).filter(|it| it.0.leaf == Leaf::Loop)?;
            let is_stated = |it: &Stmt| matches!(&it.kind, StmtKind::Construct(it, _) if !it.has_flag(Flag::Unmarked));
            (!visit::any_stmt(nest, is_stated)).then_some(Kind::Teams)
        }
        _ => None,
    }
}

/// Lends `pass` each region, as a block that holds just its construct.
pub fn each_region(cx: &mut Context, mut pass: impl FnMut(&mut Context, &Region, &mut Block)) {
    cx.each_body(|cx, function, body| {
        if !visit::any_stmt(body, |it| kind_of(it).is_some()) {
            return;
        }
        let names = &Names::of(cx.module, &cx.module[function].parameters, body);
        rewrite::each_stmt_mut(body, |stmt| {
            let (Some(kind), StmtKind::Construct(construct, _)) = (kind_of(stmt), &stmt.kind)
            else {
                return true;
            };
            let region = Region { kind, construct: Construct::clone(construct), names };
            let mut block = vec![std::mem::replace(stmt, Stmt::block(Block::new()))];
            pass(cx, &region, &mut block);
            *stmt = if block.len() == 1 { block.remove(0) } else { Stmt::block(block) };
            false
        });
    });
}

/// The analysis of a loop construct. `around` are the loops that run in order around it.
pub fn analyse<'a>(
    module: &'a Module,
    names: &'a Names,
    looping: &'a Stmt,
    around: &'a [For],
) -> Option<Nest<'a>> {
    let (construct, body) = as_loop(looping)?;
    let root = Root { construct: Some(construct), counted: first_loop(body)?.0, around };
    Some(Nest::of(module, names, root, construct.has_flag(Flag::Apart)))
}

/// The same, as if a test had shown that its different pointers reach different bytes, and that test.
/// Where there can be none, the analysis does without.
pub fn analyse_apart<'a>(
    module: &'a Module,
    names: &'a Names,
    looping: &'a Stmt,
) -> Option<(Nest<'a>, Expr)> {
    let mut nest = analyse(module, names, looping, &[])?;
    let test = nest.bases_are_apart();
    if test.as_int().is_some() {
        return Some((nest, Expr::bool(true)));
    }
    nest.trust_bases();
    Some((nest, test))
}

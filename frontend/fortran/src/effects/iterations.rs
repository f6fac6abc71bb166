//! Whether the iterations of a `forall`, a `do concurrent` or a `where` disturb each other.

use hir::visit::with_stack;

use super::order::{elemental_operands, overlaps};
use super::parts::{Part, choosers, each_designator, is_read_within, may_be_read_by};
use crate::tree::each_statement;
use crate::tree::{
    Assignment, Block, Concurrent, Control, Expr, ExprKind, Item, Program, Stmt, StmtKind,
    Subscript, SymbolId,
};

/// The variables of those designators in `reader` that may share storage with `target`.
fn readers(
    program: &Program,
    target: &Expr,
    reader: &Expr,
    is_spared: impl Fn(&Expr) -> bool,
) -> Vec<SymbolId> {
    let (Some(stored), mut found) = (Part::of(program, target), Vec::new()) else {
        return Vec::new();
    };
    each_designator(program, reader, &mut |it| {
        if !is_spared(it) && Part::of(program, it).is_some_and(|it| stored.may_share(&it)) {
            found.extend(it.root());
        }
    });
    found
}

/// The variables that an iteration reads, and another may have stored to.
pub fn stale_reads(program: &Program, target: &Expr, source: &Expr) -> Vec<SymbolId> {
    [source, target]
        .into_iter()
        .flat_map(|reader| readers(program, target, reader, |it| it == target))
        .collect()
}

/// The pointer's variable, if the target is reached through the component that is being set.
pub fn pointers_read(program: &Program, pointer: &Expr, target: &Expr) -> Vec<SymbolId> {
    let (own, other) = (Part::of(program, pointer), Part::of(program, target));
    Vec::from_iter(
        pointer
            .root()
            .filter(|_| own.zip(other).is_some_and(|(own, other)| own.is_nested_with(&other))),
    )
}

/// What the statements of a `forall` or a `where` store to, and all else that they evaluate.
fn sides(body: &[Stmt]) -> (Vec<&Expr>, Vec<&Expr>) {
    let (mut targets, mut operands) = (Vec::new(), Vec::new());
    each_statement(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign(Assignment { target, source, .. })
        | StmtKind::Point(target, _, source) => {
            targets.push(target);
            operands.push(source);
        }
        StmtKind::Where(arms) => operands.extend(arms.iter().flat_map(|it| &it.0)),
        _ => {}
    });
    (targets, operands)
}

/// Whether a `forall`'s statements may store to what its bounds or its mask read.
pub fn changes_header(program: &Program, header: &Concurrent, body: &[Stmt]) -> bool {
    // One assignment may test the very element that it stores.
    let is_single = matches!(body, [Stmt { kind: StmtKind::Assign(_), .. }]);
    let changes = |target: &&Expr| {
        header.controls.iter().flat_map(Control::bounds).chain(&header.mask).any(|reader| {
            may_be_read_by(program, target, reader)
                || !readers(program, target, reader, |it| is_single && it == *target).is_empty()
        })
    };
    sides(body).0.iter().any(changes)
}

/// Whether a `where` inside a `forall` may read what another iteration has stored.
pub fn where_is_stale(program: &Program, construct: &Stmt) -> bool {
    let (targets, operands) = sides(std::slice::from_ref(construct));
    targets.iter().any(|target| {
        operands.iter().chain(&targets).any(|reader| {
            may_be_read_by(program, target, reader)
                || !stale_reads(program, target, reader).is_empty()
        })
    })
}

/// Whether a `where` can be one nest of loops: it assigns numbers, and no element's new value
/// depends on another element that the construct changes.
pub fn is_fusible(program: &Program, arms: &[(Option<Expr>, Block)]) -> bool {
    let (mut targets, mut values) = (Vec::new(), Vec::from_iter(arms.iter().flat_map(|it| &it.0)));
    for stmt in arms.iter().flat_map(|it| &it.1) {
        let StmtKind::Assign(Assignment { target, source, defined: None }) = &stmt.kind else {
            return false;
        };
        targets.push(target);
        values.extend([target, source]);
    }
    let is_plain = |target: &&Expr| {
        target.ty.is_numeric()
            && Part::of(program, target).is_some_and(|it| !it.is_pointer && !it.is_target)
    };
    targets.iter().all(is_plain)
        && targets.iter().all(|target| {
            values.iter().all(|value| {
                is_undisturbed(program, target, value) && !overlaps(program, target, value)
            })
        })
}

/// Whether it is computed element by element, and nothing that is evaluated before the loops reads `target`.
fn is_undisturbed(program: &Program, target: &Expr, value: &Expr) -> bool {
    let is_independent = |it: &Expr| {
        !is_read_within(program, target, it, true)
            && !it.any(&mut |it| matches!(*it.kind, ExprKind::Call(_)))
    };
    match elemental_operands(value) {
        Some(operands) if value.rank() > 0 => {
            !matches!(*value.kind, ExprKind::Call(_))
                && operands.into_iter().all(|it| with_stack(|| is_undisturbed(program, target, it)))
        }
        _ if value.rank() > 0 && value.root().is_some() => {
            choosers(value).into_iter().all(is_independent)
        }
        _ => is_independent(value),
    }
}

/// The designators that statements may define.
fn defined_by(body: &[Stmt]) -> Vec<&Expr> {
    let mut found = Vec::new();
    each_statement(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign(Assignment { target, .. }) | StmtKind::Point(target, ..) => {
            found.push(target)
        }
        StmtKind::Call(call) => found.extend(call.operands()),
        StmtKind::Intrinsic(call) => found.extend(call.given()),
        StmtKind::Allocate(it) | StmtKind::Deallocate(it) => {
            found.extend(it.objects.iter().map(|it| &it.0))
        }
        StmtKind::Nullify(pointers) => found.extend(pointers),
        StmtKind::Io(io) if io.verb == "read" => {
            found.extend(io.items.iter().flat_map(Item::operands))
        }
        _ => {}
    });
    found
}

/// Each scalar subscript of a designator, with how many fields lead to its part and its position there.
fn subscripts_of(designator: &Expr) -> Vec<((usize, usize), &Expr)> {
    let mut found = Vec::new();
    for part in designator.parts() {
        let ExprKind::Subscripted(base, subscripts) = &*part.kind else { continue };
        let depth = base.parts().filter(|it| matches!(*it.kind, ExprKind::Field(..))).count();
        found.extend(subscripts.iter().enumerate().filter_map(|(at, it)| {
            if let Subscript::Index(index) = it { Some(((depth, at), index)) } else { None }
        }));
    }
    found
}

/// Whether what one iteration calls `read` is sure not to be what another calls `written`.
fn are_apart(header: &Concurrent, read: &Expr, written: &Expr) -> bool {
    let (ours, theirs) = (subscripts_of(read), subscripts_of(written));
    read.root() == written.root()
        && header.controls.iter().all(|control| {
            ours.iter()
                .any(|own| own.1.as_symbol() == Some(control.variable) && theirs.contains(own))
        })
}

/// Whether an iteration of a `do concurrent` may change the value that the mask has for another.
pub fn changes_own_mask(program: &Program, header: &Concurrent, body: &[Stmt]) -> bool {
    let Some(mask) = &header.mask else { return false };
    let is_shared = |it: &&Expr| {
        Part::of(program, it).is_some_and(|it| {
            it.is_pointer || !program.is_within(program[it.variable].scope, header.scope)
        })
    };
    defined_by(body).into_iter().filter(is_shared).any(|written| {
        may_be_read_by(program, written, mask)
            || !readers(program, written, mask, |read| are_apart(header, read, written)).is_empty()
    })
}

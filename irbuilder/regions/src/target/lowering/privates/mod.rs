//! The copies that data-sharing clauses ask for: made, filled, and written back.
//!
//! All the originals are located before the first copy hides a name, since the bounds of one item
//! may use another.

mod reduced;
mod sections;
mod storage;
mod variables;

use directives::{ReductionKind, Role};
use hir::*;

pub use self::reduced::copy_reduced;
use self::sections::{copy_section, reduce_scattered};
use self::storage::Allocators;
pub use self::variables::Privates;
use self::variables::{copy_variable, requests};
use crate::common::rewrite;
use crate::target::lowering::{Lowering, Partial};

/// Takes the construct's data-sharing clauses, and declares its copies at the end of `block`.
pub fn privatize(cx: &mut Lowering, block: &mut Block, construct: &mut Construct) -> Privates {
    privatize_in(cx, block, construct, &[])
}

/// `rooms` may hold storage for each reduction, in the order of the clauses.
pub fn privatize_in(
    cx: &mut Lowering,
    block: &mut Block,
    construct: &mut Construct,
    rooms: &[Option<Expr>],
) -> Privates {
    construct.take_items(Role::Shared);
    let mut allocators = Allocators::from_iter(construct.take(|kind| match kind {
        ClauseKind::Allocate { item, allocator, align } => {
            Some((rewrite::base_variable(&item.place)?, (allocator.clone(), *align)))
        }
        _ => None,
    }));
    for (allocator, _) in allocators.values_mut() {
        let handle = allocator.take().unwrap_or(Expr::zero(Type::U64)).convert(Type::U64);
        *allocator = Some(cx.module.keep(block, handle));
    }
    let (mut privates, mut copies) = (Privates::default(), Block::new());
    for (role, item) in construct.take(|kind| match kind {
        ClauseKind::Listed(role @ (Role::Private | Role::FirstPrivate), item)
            if item.place.as_variable().is_none()
                || !item.sections.is_empty() && !matches!(item.place.ty, Type::Descriptor(_)) =>
        {
            Some((*role, item.clone()))
        }
        _ => None,
    }) {
        match copy_section(cx, &item, role == Role::FirstPrivate, &allocators, [block, &mut copies])
        {
            Some(copied) => block.extend(copied.make(cx.module, role == Role::FirstPrivate)),
            None => {
                _ = cx
                    .diagnostics
                    .unsupported(item.span, format_args!("a private copy of `{}`", item.text))
            }
        }
    }
    for (variable, request) in requests(cx.module, construct) {
        copy_variable(cx, variable, request, &allocators, [block, &mut copies], &mut privates);
    }
    let reductions = construct.take(|kind| match kind {
        ClauseKind::Reduction(it) if it.kind != ReductionKind::Participant => Some(it.clone()),
        _ => None,
    });
    for (position, reduction) in reductions.iter().enumerate() {
        let room = rooms.get(position).cloned().flatten();
        match copy_reduced(cx, reduction, room, &allocators, [block, &mut copies]) {
            Some(partial) => privates.partials.push(partial),
            None if reduce_scattered(cx, reduction, &allocators, [block, &mut copies])
                .is_some() => {}
            None => {
                let what = format_args!("a reduction of `{}`", reduction.item.text);
                cx.diagnostics.unsupported(reduction.item.span, what);
            }
        }
        privates.needs_barrier |= matches!(reduction.operator, Operator::Declared(_));
    }
    block.extend(copies);
    // Tasks add to a thread's copy, which has no gaps that matter.
    let copies = privates.partials.iter().map(|it| Partial { spacing: None, ..it.clone() });
    block.extend(cx.runtime.open_task_reductions(cx, &Vec::from_iter(copies), construct.span));
    privates
}

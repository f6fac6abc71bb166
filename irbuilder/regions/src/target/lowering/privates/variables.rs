//! The copy of a whole variable, for `private`, `firstprivate`, `lastprivate` and `linear`.

use directives::Role;
use hir::*;
use indexmap::IndexMap;

use super::storage::{Allocators, storage};
use crate::common::bytes::{clear_bytes, copy_bytes};
use crate::common::{owned, pinned, rewrite};
use crate::target::lowering::{Lowering, Partial};

pub struct Linear {
    pub variable: VarId,
    pub start: Expr,
    pub step: Expr,
}

/// What a construct has yet to do with its copies.
#[derive(Default)]
pub struct Privates {
    /// Writes the `lastprivate` and `linear` copies back.
    pub copy_out: Block,
    pub linear: Vec<Linear>,
    /// The `lastprivate(conditional:)` variables, and their originals' addresses.
    pub conditional: Vec<(VarId, Expr)>,
    pub partials: Vec<Partial>,
    /// Whether a thread that finishes early could change an original that another has yet to read.
    pub needs_barrier: bool,
}

/// All that the clauses of one construct ask of one copy.
#[derive(Default)]
pub struct Request {
    copies_in: bool,
    copies_out: bool,
    is_conditional: bool,
    /// Its members are allocated as the original's are.
    copies_allocation: bool,
    step: Option<Expr>,
    /// Of a descriptor's data.
    sections: Vec<Section>,
}

/// Takes those clauses.
pub fn requests(module: &Module, construct: &mut Construct) -> IndexMap<VarId, Request> {
    let mut requests: IndexMap<VarId, Request> = IndexMap::new();
    construct.take(|kind| {
        let variable =
            rewrite::privatized(kind).filter(|_| !matches!(kind, ClauseKind::Reduction(_)))?;
        let request = requests.entry(variable).or_default();
        if let ClauseKind::Listed(_, item) = kind {
            request.sections = item.sections.clone();
        }
        match kind {
            ClauseKind::Listed(Role::FirstPrivate, _) => request.copies_in = true,
            ClauseKind::Listed(Role::LastPrivate, _) => request.copies_out = true,
            ClauseKind::Listed(Role::ConditionalLastPrivate, _) => request.is_conditional = true,
            ClauseKind::Linear { step, .. } => {
                (request.copies_in, request.copies_out, request.step) =
                    (true, true, Some(step.clone()));
            }
            _ => {}
        }
        Some(())
    });
    for (&variable, request) in &mut requests {
        request.copies_allocation =
            uses::copies_allocation(module, construct, &module.place(variable));
    }
    requests
}

pub fn copy_variable(
    cx: &mut Lowering,
    variable: VarId,
    request: Request,
    allocators: &Allocators,
    [before, copies]: [&mut Block; 2],
    privates: &mut Privates,
) {
    let place = cx.module.place(variable);
    let (bytes, is_aggregate) = (cx.module.size(&place.ty), place.ty.is_aggregate());
    let is_written = request.copies_out || request.is_conditional;
    let is_deep = owned::is_deep(cx.module, &place) || !request.sections.is_empty();
    let is_pinned = pinned::is_pinned(cx.module, &place.ty);
    let is_optional = cx.module[variable].is_optional;
    let mimics = request.copies_allocation && !request.copies_in;
    // Even an uninitialised array has the bounds of its original.
    let reads = request.copies_in || mimics || is_deep && matches!(place.ty, Type::Descriptor(_));
    let is_in_memory = is_aggregate || is_optional && request.step.is_none();
    let original = (is_written || (reads && is_in_memory))
        .then(|| cx.module.keep(before, place.clone().address()));
    let if_present = |address: &Expr, stmts: Block| match is_optional {
        true => vec![Stmt::when(!address.clone().is_zero(), stmts)],
        false => stmts,
    };
    let value =
        (request.copies_in && !is_in_memory).then(|| cx.module.keep(before, place.clone().load()));

    copies.push(match storage(cx, before, variable, bytes.clone(), allocators) {
        Some(memory) => Stmt::bind(variable, memory),
        None => Stmt::declare(variable),
    });
    let copy = |to: Place, from: Place| match is_aggregate {
        true => copy_bytes(to.address(), from.address(), bytes.clone()),
        false => to.assign(from.load()),
    };
    match (&value, &original) {
        (Some(value), _) => copies.push(place.clone().assign(value.clone())),
        _ if is_pinned => {
            let model = original.clone().filter(|_| request.copies_in);
            copies.extend(pinned::make_for_now(cx.module, &place, model));
        }
        (None, Some(_)) if mimics && !is_optional && !matches!(place.ty, Type::Descriptor(_)) => {}
        (None, Some(from)) if reads => {
            if is_optional && is_deep {
                // The copy of an absent argument owns nothing.
                copies.push(clear_bytes(place.clone().address(), bytes.clone()));
            }
            copies.extend(if_present(from, vec![copy(place.clone(), from.clone().deref())]))
        }
        _ => {}
    }
    if !request.sections.is_empty() {
        copies.extend(owned::narrow(cx.module, &place, &request.sections));
    }
    match original.clone().filter(|_| mimics) {
        Some(mut model) => {
            if is_optional {
                model = model.clone().is_zero().select(place.clone().address(), model);
            }
            copies.extend(owned::mimic_for_now(cx.module, &place, &model.deref()));
        }
        None if is_deep && !is_pinned => {
            copies.extend(owned::separate_for_now(cx.module, &place, request.copies_in))
        }
        None => {}
    }
    if let (Some(start), Some(step)) = (value, request.step) {
        privates.linear.push(Linear { variable, start, step: cx.module.keep(before, step) });
    }
    match original {
        Some(original) if request.is_conditional => privates.conditional.push((variable, original)),
        Some(original) if is_written => {
            let stored = match is_deep {
                true => owned::assign(cx.module, &original.clone().deref(), &place),
                false => vec![copy(original.clone().deref(), place)],
            };
            privates.copy_out.extend(if_present(&original, stored));
        }
        _ => {}
    }
    privates.needs_barrier |= reads && is_written;
}

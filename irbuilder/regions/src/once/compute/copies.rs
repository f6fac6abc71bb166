//! A launch passes only bytes and plain arrays. So a compute construct's copy of anything deeper, such
//! as a record with allocatable members, is made inside its body, or on the host and then mapped.
//! An object of C++ is always constructed inside, from the bytes that the launch has passed.

use directives::{Direction, Leaf, MapModifiers, Role, Standard};
use hir::uses::{Usage, Uses};
use hir::*;

use crate::common::owned::{is_deep, lifecycle, mimic_for_now, shadow};
use crate::common::pinned::is_pinned;
use crate::common::rewrite;

/// Moves such copies out of the construct's clauses. `uses` are those of its `body`. Returns
/// whether that has changed.
pub fn move_out(
    module: &mut Module,
    compute: &mut Construct,
    body: &mut Block,
    uses: &Uses,
    host: &mut Block,
) -> bool {
    let mut inward = Vec::new();
    for mut clause in std::mem::take(&mut compute.clauses) {
        let (role, item, variable) = match &clause.kind {
            ClauseKind::Listed(role @ (Role::Private | Role::FirstPrivate), item)
                if let Some(variable) = item.place.as_variable()
                    && is_deep(module, &item.place) =>
            {
                (*role, item.clone(), variable)
            }
            _ => {
                compute.clauses.push(clause);
                continue;
            }
        };
        let mimics = role == Role::Private && uses::copies_allocation(module, compute, &item.place);
        if role == Role::Private && !mimics {
            inward.push((clause, variable, false));
            continue;
        }
        if is_pinned(module, &item.place.ty) {
            if item.sections.is_empty() && !is_copied_by_next_leaves(body, variable) {
                inward.push((clause.clone(), variable, true));
            }
            compute.clauses.push(clause);
            continue;
        }
        let has_parts = lifecycle(module, &item.place).copy.is_some();
        // Memory that the launch provides cannot be freed or replaced.
        let may_reallocate = uses.get(&variable).is_some_and(|usage| *usage != Usage::READ);
        if mimics || may_reallocate && (has_parts || matches!(item.place.ty, Type::Descriptor(_))) {
            inward.push((clause.clone(), variable, true));
        }
        if has_parts && compute.standard == Standard::OpenMp {
            host.extend(shadow(module, variable, true));
            let (direction, modifiers) = (Direction::To, MapModifiers::default());
            clause.kind = ClauseKind::Map(Map {
                item,
                direction,
                modifiers,
                mapper: None,
                iterators: Vec::new(),
            });
        }
        compute.clauses.push(clause);
    }
    let changes_body = !inward.is_empty();
    for (clause, variable, keeps_value) in inward {
        match rewrite::sole_construct_mut(body) {
            Some((teams, _)) if teams.leaf == Leaf::Teams => {
                teams.clauses.extend((!rewrite::privatizes(teams, variable)).then_some(clause));
            }
            _ => {
                let mimics =
                    keeps_value && matches!(clause.kind, ClauseKind::Listed(Role::Private, _));
                let copy = if mimics {
                    likeness(module, variable)
                } else {
                    shadow(module, variable, keeps_value)
                };
                body.splice(..0, copy);
            }
        }
    }
    changes_body
}

/// Whether the rest of a combined construct makes copies, so that nothing else uses the first.
fn is_copied_by_next_leaves(body: &[Stmt], variable: VarId) -> bool {
    let lists = |role, leaf: &Construct| {
        leaf.kinds().any(|kind| {
            matches!(kind, ClauseKind::Listed(it, item) if *it == role && item.place.as_variable() == Some(variable))
        })
    };
    rewrite::sole_construct(body).is_some_and(|(leaf, inner)| {
        leaf.is_continuation
            && !lists(Role::LastPrivate, leaf)
            && (lists(Role::FirstPrivate, leaf) || is_copied_by_next_leaves(inner, variable))
    })
}

/// As [`shadow`], for a `private` copy whose members are allocated as the original's are.
fn likeness(module: &mut Module, variable: VarId) -> Block {
    let (place, mut block) = (module.place(variable), Block::new());
    let original = module.keep(&mut block, place.clone().address()).deref();
    block.push(Stmt::declare(variable));
    if matches!(place.ty, Type::Descriptor(_)) {
        block.push(place.clone().assign(original.clone().load()));
    }
    block.extend(mimic_for_now(module, &place, &original));
    block
}

//! Sees to the members of a mapped record that a region names and its clauses do not.

use abi::map::MapFlags;
use hir::{Module, Type, VarId};
use source::Span;

use crate::Rule;
use crate::designator::{Designator, Step};
use crate::members::{Member, member_item};
use crate::request::{MOTION, Request};

/// Whether the listed items, which start from a pointer, show that it points at one valid record.
pub fn lists_pointee(module: &Module, pointer: VarId, listed: &[Designator]) -> bool {
    let record = Designator::place(module, &module.load(pointer).deref());
    let is_single = |item: &Designator| item.steps.get(1).and_then(Step::section).is_none();
    record.is_ok_and(|record| listed.iter().any(|item| record.leads_to(item)))
        && listed.iter().all(is_single)
}

/// A pointer that the region follows is attached if it can be. If the record `is_partial`, a
/// member beside the listed ones is mapped.
pub fn complete(
    module: &Module,
    used: &Member,
    listed: &[Designator],
    is_partial: bool,
    span: Span,
) -> Vec<Request> {
    let item = member_item(module, &used.place, span);
    let member = Request::unlisted(module, &item, MOTION | MapFlags::IMPLICIT, Rule::UsedMember);
    let (Some(mut member), Ok(place)) = (member, Designator::place(module, &used.place)) else {
        return Vec::new();
    };
    if listed.iter().any(|item| place.leads_to(item)) {
        return Vec::new();
    }
    let is_described = matches!(used.place.ty, Type::Descriptor(_));
    let is_missing = is_partial && !listed.iter().any(|item| item.leads_to(&place));
    let mut requests = Vec::new();
    if used.is_followed && !used.may_change && !(is_described && is_missing) {
        let origin = member.origin.because(Rule::Pointer);
        let data = Designator::zero_length_section(module, &used.place);
        requests.extend(data.ok().map(|data| Request::new(data, MapFlags::IMPLICIT, origin)));
    }
    if is_missing {
        // Behind a pointer, the record may be in read-only memory.
        let may_change = used.may_change || is_described || member.expansion.is_some();
        member.flags.set(MapFlags::FROM, may_change);
        member.pointers_mapped = Some(usize::from(used.place.root().is_none()));
        requests.push(member);
    }
    requests
}

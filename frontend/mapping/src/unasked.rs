//! Plans for data that no clause lists and no region names: what a pointer member points at, and the
//! globals that a pure procedure reads.

use abi::map::MapFlags;
use directives::Standard;
use hir::{Item, Module, Place, VarId};
use source::{Diagnostics, Span};

use crate::planner::{Planner, Purpose};
use crate::request::{Request, whole_variable};
use crate::{Plan, Rule};

/// Maps the target of a descriptor, and attaches it.
pub fn plan_pointee(
    module: &mut Module,
    diagnostics: &mut Diagnostics,
    pointer: &Place,
    motion: MapFlags,
) -> Plan {
    let (place, sections, text) = (pointer.clone(), Vec::new(), String::new());
    let item = Item { place, sections, text, span: Span::NONE, id: None };
    plan(Planner::new(module, diagnostics, Purpose::Compute), &item, motion)
}

/// Maps a global for reading, and attaches its [`link_pointer`](crate::link_pointer).
pub fn plan_loan(module: &mut Module, diagnostics: &mut Diagnostics, variable: VarId) -> Plan {
    let item = whole_variable(module, variable, module[variable].span);
    let mut planner = Planner::new(module, diagnostics, Purpose::Compute);
    planner.is_loan = true;
    plan(planner, &item, MapFlags::TO)
}

fn plan(mut planner: Planner, item: &Item, motion: MapFlags) -> Plan {
    let request =
        Request::unlisted(planner.module, item, motion | MapFlags::IMPLICIT, Rule::Pointer);
    planner.add(Vec::from_iter(request.map(|it| Request { pointers_mapped: Some(0), ..it })));
    planner.finish(Standard::OpenMp)
}

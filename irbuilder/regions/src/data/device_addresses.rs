//! An aggregate that `use_device_addr` lists is the device's own object inside that region. A
//! `target` construct there uses it where it is, since a map would take it for the host's memory.

use directives::{Leaf, Role, Setting, Standard};
use hir::uses::free_variables;
use hir::*;

use crate::rewrite;

pub fn inherit_device_addresses(module: &Module, body: &mut Block) {
    rewrite::each_stmt_mut(body, |stmt| {
        if let StmtKind::Construct(data, inner) = &mut stmt.kind
            && data.standard == Standard::OpenMp
            // Under a false condition, the variables stay the host's.
            && data.value(Setting::If).is_none()
        {
            for kind in data.kinds() {
                if let ClauseKind::Listed(Role::UseDeviceAddress, item) = kind
                    && item.place.ty.is_aggregate()
                    && let Some(variable) = item.place.as_variable()
                {
                    list_in_targets(module, inner, variable);
                }
            }
        }
        true
    });
}

/// Adds `has_device_addr` to each `target` construct that uses the variable with no clause for it.
fn list_in_targets(module: &Module, body: &mut Block, variable: VarId) {
    let names_it = |kind: &ClauseKind| match kind {
        ClauseKind::Map(Map { item, .. }) | ClauseKind::Listed(_, item) => {
            rewrite::base_variable(&item.place) == Some(variable)
        }
        _ => false,
    };
    rewrite::each_stmt_mut(body, |stmt| {
        if let StmtKind::Construct(target, inner) = &mut stmt.kind
            && target.leaf == Leaf::Compute
            && !target.kinds().any(names_it)
            && free_variables(module, inner).contains_key(&variable)
        {
            rewrite::list(module, target, Role::HasDeviceAddress, variable);
        }
        true
    });
}

//! Which of a region's expressions the host can evaluate in its place.

use directives::Role;
use hir::uses::{Usage, Uses};
use hir::*;

/// `uses` are the region's. `is_current` tells the scalars whose value on the host is the region's.
///
/// Addresses differ on the device, but what lies apart on the host lies apart there too.
pub fn can_evaluate(
    compute: &Construct,
    uses: &Uses,
    value: &Expr,
    is_current: impl Fn(VarId) -> bool,
) -> bool {
    let has_device_pointers = compute.kinds().any(|it| {
        matches!(it, ClauseKind::Listed(Role::IsDevicePointer | Role::HasDeviceAddress, _))
    });
    !visit::any_expr(&[value.clone().eval()], |expr| match &expr.kind {
        ExprKind::Load(_) if expr.ty.is_pointer() && has_device_pointers => true,
        ExprKind::Load(place) => match &place.kind {
            PlaceKind::Var(variable) => !is_current(*variable),
            // A descriptor goes with the launch. A clause that lists it is about its data.
            PlaceKind::Described(descriptor, _) => {
                let usage = descriptor.as_variable().and_then(|it| uses.get(&it));
                usage.is_none_or(|it| it.contains(Usage::WRITTEN) && *it != Usage::all())
            }
            _ => true,
        },
        ExprKind::Address(place) if matches!(place.kind, PlaceKind::Deref(_)) => false,
        ExprKind::Address(place) => !place.root().is_some_and(|it| uses.contains_key(&it)),
        ExprKind::Call(_) | ExprKind::Atomic(_) | ExprKind::Sequence(..) => true,
        _ => false,
    })
}

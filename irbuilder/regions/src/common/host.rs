//! Which of a region's expressions the host can evaluate in its place.

use directives::Role;
use hir::uses::{Usage, Uses};
use hir::visit::VisitorMut;
use hir::*;

/// `uses` are the region's. `is_current` tells the scalars whose value on the host is the region's.
///
/// Addresses differ on the device, but what lies apart on the host lies apart there too.
pub fn can_evaluate(
    module: &Module,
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
        ExprKind::Call(_) => !is_question(module, expr),
        ExprKind::Atomic(_) | ExprKind::Sequence(..) => true,
        _ => false,
    })
}

/// Whether this asks the runtime about mappings, as a test before a loop may. Only the host can.
pub fn is_question(module: &Module, expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Call(call) if call.direct_callee().is_some_and(|it| module[it].is(*rt::__ferry_acc_is_apart)))
}

/// Replaces each question in a statement by what `answer` makes of it, or by "no".
pub fn answer_questions(
    module: &Module,
    stmt: &mut Stmt,
    answer: impl FnMut(&Expr) -> Option<Expr>,
) {
    struct Replacer<'m, F>(&'m Module, F);
    impl<F: FnMut(&Expr) -> Option<Expr>> VisitorMut for Replacer<'_, F> {
        fn expr(&mut self, expr: &mut Expr) {
            match is_question(self.0, expr) {
                true => *expr = self.1(expr).unwrap_or(expr.like(0)),
                false => self.walk_expr(expr),
            }
        }
    }
    Replacer(module, answer).stmt(stmt);
}

//! Reductions of a member of a record, which neither standard allows.
//!
//! The copy stands in for the whole variable. That gives the right result as long as the member is
//! in the record's own bytes, and the construct uses no other part. Anything else is refused.
//!
//! ```text
//! #for reduction(add: r.sum) { r.sum = r.sum + 1 }       =>  unchanged
//! #for reduction(add: r.sum) { r.sum = r.sum + r.step }      an error
//! ```

use hir::visit::Visitor;
use hir::*;

use crate::common::context::Context;
use crate::common::rewrite::base_variable;

/// The fields on the way to a place, and whether a pointer is followed after any of them.
fn fields(place: &Place) -> (Vec<u32>, bool) {
    fn of_pointer(pointer: &Expr) -> (Vec<u32>, bool) {
        match &pointer.kind {
            ExprKind::Load(holder) => followed(holder),
            ExprKind::Address(place) => fields(place),
            ExprKind::Convert(inner) => of_pointer(inner),
            ExprKind::Offset(operands) => of_pointer(&operands[0]),
            _ => (Vec::new(), false),
        }
    }
    fn followed(holder: &Place) -> (Vec<u32>, bool) {
        let (path, _) = fields(holder);
        let is_member = !path.is_empty();
        (path, is_member)
    }
    match &place.kind {
        PlaceKind::Var(_) => (Vec::new(), false),
        PlaceKind::Index(base, _) | PlaceKind::Described(base, _) => fields(base),
        PlaceKind::Element(descriptor, _) => followed(descriptor),
        PlaceKind::Deref(pointer) => of_pointer(pointer),
        PlaceKind::Field(base, position) => {
            let (path, is_behind) = fields(base);
            ([path, vec![*position]].concat(), is_behind)
        }
    }
}

/// Looks for a use of the variable outside one member.
struct Strays<'a> {
    variable: VarId,
    member: &'a [u32],
    is_found: bool,
}

impl Visitor for Strays<'_> {
    fn place(&mut self, place: &Place) {
        match &place.kind {
            _ if base_variable(place) != Some(self.variable) => self.walk_place(place),
            _ if !fields(place).0.starts_with(self.member) => self.is_found = true,
            PlaceKind::Index(array, index) => {
                self.place(array);
                self.expr(index);
            }
            _ => {}
        }
    }
}

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| refuse_unsound(cx, body));
}

fn refuse_unsound(cx: &mut Context, body: &Block) {
    let mut refused = rustc_hash::FxHashSet::default();
    visit::each_stmt(body, |stmt| {
        let StmtKind::Construct(construct, _) = &stmt.kind else { return };
        for kind in construct.kinds() {
            let ClauseKind::Reduction(Reduction { item, .. }) = kind else { continue };
            let (member, is_behind) = fields(&item.place);
            let Some(variable) = base_variable(&item.place).filter(|_| !member.is_empty()) else {
                continue;
            };
            let is_holder = matches!(item.place.ty, Type::Descriptor(_))
                || item.place.ty.is_pointer() && !item.sections.is_empty();
            let mut strays = Strays { variable, member: &member, is_found: is_behind || is_holder };
            strays.stmt(stmt);
            if strays.is_found && refused.insert((construct.directive, variable)) {
                cx.diagnostics
                    .error(
                        item.span,
                        format!(
                            "`{}` is part of a record, so it cannot be reduced here",
                            item.text
                        ),
                    )
                    .help("reduce into a variable of its own, and then add that");
            }
        }
    });
}

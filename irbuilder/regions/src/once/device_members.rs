//! `use_device` and `use_device_addr` change what a variable stands for. An allocatable or pointer
//! component is no variable, so a copy of its descriptor takes its place, in the clause and the body.
//!
//! ```text
//! #data use_device_address(v.r) {  =>  %1 = v.r
//!   send(v.r[3])                       #data use_device_address(%1) {
//! }                                      send(%1[3])
//!                                      }
//! ```

use directives::{Leaf, Role};
use hir::uses::{Usage, free_variables};
use hir::visit::VisitorMut;
use hir::*;

use crate::common::context::Context;
use crate::common::rewrite::precede;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| Namer(cx).block(body));
}

struct Namer<'c, 'a>(&'c mut Context<'a>);

impl VisitorMut for Namer<'_, '_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        self.walk_stmt(stmt);
        let StmtKind::Construct(construct, body) = &mut stmt.kind else { return };
        if construct.leaf != Leaf::Data {
            return;
        }
        let (cx, mut before) = (&mut *self.0, Block::new());
        let mut replacer = Replacer { copies: Vec::new(), other_spelling: None };
        for clause in &mut construct.clauses {
            if let ClauseKind::Listed(Role::UseDeviceAddress | Role::UseDevicePointer, item) =
                &mut clause.kind
                && let Some(component) = described_component(&mut item.place)
            {
                let copy = cx.module.define(&mut before, component.clone().load());
                let original = std::mem::replace(component, cx.module.place(copy));
                replacer.copies.push(StandIn {
                    original,
                    copy: component.clone(),
                    span: item.span,
                });
            }
        }
        if replacer.copies.is_empty() {
            return;
        }
        let uses = free_variables(cx.module, body);
        let is_changed = |it: &VarId| {
            matches!(cx.module[*it].ty, Type::Int { .. })
                && uses.get(it).is_some_and(|&usage| usage != Usage::READ)
        };
        let moving = replacer.copies.iter().find(|it| {
            let address = [it.original.clone().address().eval()];
            free_variables(cx.module, &address).keys().any(is_changed)
        });
        let moving = moving.map(|it| it.span);
        replacer.block(body);
        if let Some(span) = moving.or(replacer.other_spelling) {
            cx.diagnostics
                .unsupported(span, "a component whose subscripts differ inside the region")
                .help("point at it with a pointer, and list that");
        }
        precede(stmt, before);
    }
}

/// The descriptor of an item that is such a component, or an element of one.
fn described_component(item: &mut Place) -> Option<&mut Place> {
    let whole = match item.kind {
        PlaceKind::Element(ref mut whole, _) => whole,
        _ => item,
    };
    let is_component = matches!(whole.kind, PlaceKind::Field(..));
    (is_component && matches!(whole.ty, Type::Descriptor(_))).then_some(whole)
}

struct StandIn {
    original: Place,
    copy: Place,
    span: source::Span,
}

struct Replacer {
    copies: Vec<StandIn>,
    /// A listed item that the body may also name with other subscripts.
    other_spelling: Option<source::Span>,
}

impl VisitorMut for Replacer {
    fn place(&mut self, place: &mut Place) {
        if let Some(found) = self.copies.iter().find(|it| same_place(&it.original, place)) {
            return *place = found.copy.clone();
        }
        let twin = self.copies.iter().find(|it| may_be_same(&it.original, place));
        self.other_spelling = self.other_spelling.or(twin.map(|it| it.span));
        self.walk_place(place);
    }
}

/// Whether two places have one path, with subscripts that may be equal.
fn may_be_same(one: &Place, other: &Place) -> bool {
    use PlaceKind::*;
    let may_be_equal = |a: &Expr, b: &Expr| a.as_int().zip(b.as_int()).is_none_or(|(a, b)| a == b);
    match (&one.kind, &other.kind) {
        (Field(a, first), Field(b, second)) => first == second && may_be_same(a, b),
        (Index(a, first), Index(b, second)) => may_be_equal(first, second) && may_be_same(a, b),
        (Element(a, first), Element(b, second)) => {
            first.iter().zip(second).all(|(a, b)| may_be_equal(a, b)) && may_be_same(a, b)
        }
        _ => same_place(one, other),
    }
}

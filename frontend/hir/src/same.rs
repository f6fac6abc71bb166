//! Tells whether two expressions are sure to have one value, if nothing runs between them.

use crate::{Expr, ExprKind, Item, Place, PlaceKind, Section};

pub fn same(a: &Expr, b: &Expr) -> bool {
    use ExprKind::*;
    if let (Some(a), Some(b)) = (a.as_int(), b.as_int()) {
        return a == b;
    }
    a.ty == b.ty
        && crate::visit::with_stack(|| match (&a.kind, &b.kind) {
            (Load(a), Load(b)) | (Address(a), Address(b)) => same_place(a, b),
            (SizeOf(a), SizeOf(b)) => a == b,
            (Convert(a), Convert(b)) => same(a, b),
            (Unary(first, a), Unary(second, b)) => first == second && same(a, b),
            (Binary(first, a), Binary(second, b)) => first == second && all_same(&a[..], &b[..]),
            (Compare(first, a), Compare(second, b)) => first == second && all_same(&a[..], &b[..]),
            (Offset(a), Offset(b)) => all_same(&a[..], &b[..]),
            (Conditional(a), Conditional(b)) => all_same(&a[..], &b[..]),
            _ => false,
        })
}

fn all_same(a: &[Expr], b: &[Expr]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
}

pub fn same_place(a: &Place, b: &Place) -> bool {
    use PlaceKind::*;
    match (&a.kind, &b.kind) {
        (Var(a), Var(b)) => a == b,
        (Deref(first), Deref(second)) => a.ty == b.ty && same(first, second),
        (Field(a, first), Field(b, second)) => first == second && same_place(a, b),
        (Described(a, first), Described(b, second)) => first == second && same_place(a, b),
        (Index(a, first), Index(b, second)) => same(first, second) && same_place(a, b),
        (Element(a, first), Element(b, second)) => all_same(first, second) && same_place(a, b),
        _ => false,
    }
}

pub fn same_item(a: &Item, b: &Item) -> bool {
    let same_section = |(a, b): (&Section, &Section)| {
        same(&a.lower, &b.lower)
            && same(&a.length, &b.length)
            && all_same(a.stride.as_slice(), b.stride.as_slice())
    };
    same_place(&a.place, &b.place)
        && a.sections.len() == b.sections.len()
        && a.sections.iter().zip(&b.sections).all(same_section)
}

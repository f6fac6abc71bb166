//! The syntax of gfortran's types and expressions. Every literal states its kind.

use gfortran::{ExprKind as Theirs, Length, Selector, SymbolKind, Type};

use super::references::References;
use crate::syntax::ast::{Argument, BaseType, Expr, ExprKind, TypeSpec};

pub fn integer(names: &References, value: impl Into<i128>) -> Expr {
    names.at_use(ExprKind::Integer(value.into(), None))
}

pub fn text(names: &References, text: &str) -> Expr {
    names.at_use(ExprKind::Text(text.as_bytes().into()))
}

pub fn apply(names: &References, name: &str, values: impl IntoIterator<Item = Expr>) -> Expr {
    subscripted(names, (&names.ident(name)).into(), values)
}

fn subscripted(names: &References, base: Expr, values: impl IntoIterator<Item = Expr>) -> Expr {
    let arguments = values.into_iter().map(|value| Argument { keyword: None, value });
    names.at_use(ExprKind::Apply(base.into(), arguments.collect()))
}

fn kind_of(names: &References, ty: &Type) -> Option<Expr> {
    match *ty {
        Type::Integer(kind) | Type::Real(kind) | Type::Complex(kind) | Type::Logical(kind) => {
            Some(integer(names, kind))
        }
        _ => None,
    }
}

pub fn type_spec(names: &mut References, ty: &Type, is_polymorphic: bool) -> TypeSpec {
    let base = match *ty {
        Type::Integer(_) | Type::Unknown => BaseType::Integer,
        Type::Real(_) => BaseType::Real,
        Type::Complex(_) => BaseType::Complex,
        Type::Logical(_) => BaseType::Logical,
        Type::Character(..) => BaseType::Character,
        Type::Derived(id) if is_polymorphic => BaseType::Class(Some(names.refer(id))),
        Type::Derived(id) => BaseType::Derived(names.refer(id)),
        Type::Unlimited if is_polymorphic => BaseType::Class(None),
        Type::Unlimited => BaseType::Assumed,
    };
    let length = match ty {
        Type::Character(_, Length::Stated(length)) => Some(expr(names, length)),
        Type::Character(_, Length::Assumed) => Some(names.at_use(ExprKind::Star)),
        Type::Character(_, Length::Deferred) => Some(names.at_use(ExprKind::Range(Box::default()))),
        _ => None,
    };
    TypeSpec { base, kind: kind_of(names, ty), length, span: names.span }
}

/// The value of an object with these bounds. A file lists an array's elements in one row.
pub fn initializer(
    names: &mut References,
    value: &gfortran::Expr,
    object: &gfortran::Object,
) -> Expr {
    let (Theirs::Array(elements), gfortran::Shape::Explicit(bounds)) = (&value.kind, &object.shape)
    else {
        return expr(names, value);
    };
    let ty = type_spec(names, &object.ty, false);
    let elements = elements.iter().map(|element| expr(names, element)).collect();
    let row = names.at_use(ExprKind::Array(Some(ty.into()), elements));
    if bounds.len() == 1 {
        return row;
    }
    let extents = bounds.iter().map(|it| {
        match [&it.lower, &it.upper].map(|it| it.as_ref().map(|it| &it.kind)) {
            [Some(&Theirs::Integer(lower)), Some(&Theirs::Integer(upper))] => {
                upper.saturating_sub(lower).saturating_add(1).max(0)
            }
            _ => 0,
        }
    });
    let shape = ExprKind::Array(None, extents.map(|extent| integer(names, extent)).collect());
    apply(names, "reshape", [row, names.at_use(shape)])
}

pub fn expr(names: &mut References, value: &gfortran::Expr) -> Expr {
    let kind = kind_of(names, &value.ty).map(Box::new);
    // In capitals, no digit passes for the letter of an exponent.
    let real = |digits: &str| {
        let digits =
            if digits.contains('x') { digits.to_ascii_uppercase() } else { digits.to_owned() };
        ExprKind::Real(digits, kind.clone())
    };
    let own = match &value.kind {
        Theirs::Integer(value) => ExprKind::Integer(*value, kind),
        Theirs::Real(digits) => real(digits),
        Theirs::Complex(first, second) => {
            ExprKind::Complex([first, second].map(|it| names.at_use(real(it))).into())
        }
        Theirs::Logical(value) => ExprKind::Logical(*value, kind),
        Theirs::Text(codes) => ExprKind::Text(codes.iter().map(|&code| code as u8).collect()),
        Theirs::Array(all) => ExprKind::Array(None, all.iter().map(|it| expr(names, it)).collect()),
        Theirs::Structure(values) => return structure(names, &value.ty, values),
        Theirs::Null | Theirs::Opaque => return apply(names, "null", []),
        Theirs::Designator(id, selectors) => {
            let whole = (&names.refer(*id)).into();
            return selectors.iter().fold(whole, |whole, selector| select(names, whole, selector));
        }
        Theirs::Operation(operator, operands) => match (*operator, &operands[..]) {
            ("()", [only]) => ExprKind::Parenthesized(expr(names, only).into()),
            (_, [only]) => ExprKind::Unary((*operator).into(), expr(names, only).into()),
            (_, [left, right]) => {
                ExprKind::Binary((*operator).into(), [left, right].map(|it| expr(names, it)).into())
            }
            _ => ExprKind::Star,
        },
        Theirs::Call(callee, arguments) => {
            let callee = names.refer(*callee).name;
            return call(names, &callee, arguments);
        }
        Theirs::Intrinsic(name, arguments) if name.starts_with("__convert_") => {
            let converted =
                Vec::from_iter(arguments.iter().flatten().take(1).map(|it| expr(names, it)));
            let name = if matches!(value.ty, Type::Integer(_)) { "int" } else { "real" };
            return apply(names, name, converted.into_iter().chain(kind.map(|kind| *kind)));
        }
        Theirs::Intrinsic(name, arguments) => return call(names, name, arguments),
    };
    names.at_use(own)
}

/// Only the last arguments may be absent, or the expression has an obstacle.
fn call(names: &mut References, name: &str, arguments: &[Option<gfortran::Expr>]) -> Expr {
    let arguments = Vec::from_iter(arguments.iter().flatten().map(|it| expr(names, it)));
    apply(names, name, arguments)
}

fn select(names: &mut References, whole: Expr, selector: &Selector) -> Expr {
    match selector {
        Selector::Element(subscripts) => {
            let subscripts = Vec::from_iter(subscripts.iter().map(|it| expr(names, it)));
            subscripted(names, whole, subscripts)
        }
        Selector::Component(name) => {
            names.at_use(ExprKind::Component(whole.into(), names.ident(name)))
        }
    }
}

/// A pointer, and a component that has no value, is left to its default.
fn structure(names: &mut References, ty: &Type, values: &[Option<gfortran::Expr>]) -> Expr {
    let module = names.module;
    let &Type::Derived(id) = ty else { return apply(names, "null", []) };
    let SymbolKind::Type(derived) = &module[id].kind else {
        let null = if module[id].name == "c_funptr" { "c_null_funptr" } else { "c_null_ptr" };
        names.nulls.insert(null);
        return (&names.ident(null)).into();
    };
    let mut arguments = Vec::new();
    for (position, (component, value)) in std::iter::zip(&derived.components, values).enumerate() {
        if let (gfortran::ComponentKind::Data(object), Some(value)) = (&component.kind, value)
            && value.kind != Theirs::Null
        {
            let keyword = match object.ty {
                Type::Derived(parent) if derived.is_extension && position == 0 => {
                    names.local(parent)
                }
                _ => names.ident(&component.name),
            };
            arguments.push(Argument {
                keyword: Some(keyword),
                value: initializer(names, value, object),
            });
        }
    }
    let constructor = Expr::from(&names.refer(id));
    names.at_use(ExprKind::Apply(constructor.into(), arguments))
}

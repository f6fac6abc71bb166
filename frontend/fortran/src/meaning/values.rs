//! What is asked of any operand: that it has a value, that it converts, and that shapes conform.

use std::iter::zip;

use directives::Result;
use source::Span;

use super::context::Context;
use crate::meaning::fold;
use crate::meaning::fold::elements::MOST_ELEMENTS;
use crate::tree::{Attributes, Constant, Expr, ExprKind, Length, Object, Shape, Type};

pub fn is_assumed_size(cx: &Context, value: &Expr) -> bool {
    value
        .as_symbol()
        .and_then(|it| cx.program[it].as_object())
        .is_some_and(|it| it.is_assumed_size())
}

/// Whether it is `null()`, with or without a mold.
pub fn is_null(value: &Expr) -> bool {
    value.ty == Type::Null
        || matches!(&*value.kind, ExprKind::Intrinsic(call) if call.name == "null")
}

pub fn require_rank(cx: &mut Context, value: &Expr) -> Result<()> {
    ensure!(
        cx,
        !cx.program.is_assumed_rank(value),
        value.span,
        "an array of assumed rank can only be asked about, passed as one, or given to `select rank`"
    );
    Ok(())
}

/// Checks that an expression is data whose every element can be read.
pub fn require_value(cx: &mut Context, value: &Expr) -> Result<()> {
    let span = value.span;
    require_rank(cx, value)?;
    let is_abstract = value
        .ty
        .derived()
        .is_some_and(|it| cx.program[it].attributes.contains(Attributes::ABSTRACT));
    ensure!(
        cx,
        !is_abstract
            || value.is_polymorphic
            || value.rank() > 0
            || !matches!(*value.kind, ExprKind::Field(..)),
        span,
        "a parent of an abstract type has no value of its own"
    );
    ensure!(
        cx,
        !matches!(value.ty, Type::Procedure(_)),
        span,
        "this is a procedure, so it has no value"
    );
    ensure!(cx, !is_null(value), span, "`null()` has no value, and only stands for a pointer");
    ensure!(
        cx,
        value.passing().is_none(),
        span,
        "`%val` and `%ref` are only for a procedure's arguments"
    );
    ensure!(
        cx,
        value.ty != Type::Unlimited || value.is_polymorphic,
        span,
        "an argument of assumed type can only be passed on"
    );
    ensure!(
        cx,
        !is_assumed_size(cx, value),
        span,
        "an array of assumed size needs an upper bound here"
    );
    Ok(())
}

/// Under `-fallow-invalid-boz`, a BOZ literal that stands where none may is an integer: a default one,
/// if its bits fit.
pub fn tolerate_boz(cx: &Context, value: Expr) -> Expr {
    let Some(bits) = value.as_int().filter(|_| value.ty == Type::Boz && cx.options.allows_any_boz)
    else {
        return value;
    };
    let kind = [cx.kinds().integer, 8].into_iter().find(|&kind| bits as u128 >> (8 * kind) == 0);
    let ty = Type::Integer(kind.unwrap_or(16));
    Expr::integer(ty, hir::constant::wrap(bits, &ty.scalar()), value.span)
}

pub fn require_scalar(
    cx: &mut Context,
    value: Expr,
    wanted: &str,
    test: fn(Type) -> bool,
) -> Result<Expr> {
    let value = tolerate_boz(cx, value);
    require_value(cx, &value)?;
    ensure!(
        cx,
        test(value.ty) && value.ty != Type::Boz,
        value.span,
        "expected {wanted}, found {}",
        cx.show(value.ty)
    );
    ensure!(cx, value.rank() == 0, value.span, "expected a scalar, found an array");
    Ok(value)
}

/// The shape of those that are arrays, with every extent that one of them knows.
pub fn common_shape<'e>(
    cx: &mut Context,
    operands: impl IntoIterator<Item = &'e Expr>,
    span: Span,
) -> Result<Shape> {
    let mut shape = Shape::new();
    for array in operands.into_iter().filter(|it| it.rank() > 0) {
        require_value_of_shape(cx, array)?;
        if shape.is_empty() {
            shape = array.shape.clone();
        }
        ensure!(
            cx,
            array.rank() == shape.len(),
            span,
            "arrays of the ranks {} and {} do not conform",
            shape.len(),
            array.rank()
        );
        for (extent, other) in zip(&mut shape, &array.shape) {
            if let (Some(left), Some(right)) = (*extent, *other) {
                ensure!(
                    cx,
                    left == right,
                    span,
                    "arrays with the extents {left} and {right} do not conform"
                );
            }
            *extent = extent.or(*other);
        }
    }
    Ok(shape)
}

fn require_value_of_shape(cx: &mut Context, array: &Expr) -> Result<()> {
    ensure!(
        cx,
        !is_assumed_size(cx, array),
        array.span,
        "an array of assumed size needs an upper bound here"
    );
    Ok(())
}

/// The number or the logical whose bytes are a constant's text, cut or padded with blanks.
pub fn from_hollerith(cx: &Context, text: &Expr, ty: Type) -> Expr {
    let mut bytes = text.as_text().map_or(Vec::new(), |it| it.to_vec());
    bytes.resize(cx.program.measure(ty).0 as usize, b' ');
    let number = hir::image::decode(&bytes, &ty.scalar()).and_then(Constant::of_number);
    Expr::constant(ty, number.unwrap_or(Constant::Zero), text.span)
}

/// Converts among numbers, among logicals, or among kinds of text. Any other type converts only to itself.
pub fn convert(cx: &mut Context, value: Expr, ty: Type) -> Result<Expr> {
    require_value(cx, &value)?;
    if cx.program.is_same_type(value.ty, ty) {
        return Ok(value);
    }
    if value.is_hollerith() && ty.is_plain() {
        return Ok(from_hollerith(cx, &value, ty));
    }
    let is_whole = |ty: Type| ty.is_logical() || ty.is_integer();
    ensure!(
        cx,
        value.ty.is_numeric() && ty.is_numeric()
            || value.ty.is_text() && ty.is_text()
            || is_whole(value.ty) && is_whole(ty),
        value.span,
        "{} cannot be converted to {}",
        cx.show(value.ty),
        cx.show(ty)
    );
    cx.frown(
        value.ty.is_logical() != ty.is_logical(),
        value.span,
        "a conversion between logical and integer",
    )?;
    let codes =
        value.as_constant().and_then(|it| it.codes(value.ty)).filter(|_| ty == Type::Character);
    ensure!(
        cx,
        codes.is_none_or(|all| all.iter().all(|&it| it < 256)),
        value.span,
        "default text cannot hold all of these characters"
    );
    fold::folded(cx, Expr { ty, ..value.like(ExprKind::Convert(value.clone(), None)) })
}

/// Converts to a type, and if that is text to a length.
pub fn fit(cx: &mut Context, value: Expr, ty: Type, length: Option<&Expr>) -> Result<Expr> {
    let value = convert(cx, value, ty)?;
    let Some(length) = length else { return Ok(value) };
    let fixed = length.as_int().map(|it| it.max(0) as i64);
    if fixed.is_some() && fixed == value.length {
        return Ok(value);
    }
    fold::folded(
        cx,
        Expr {
            length: fixed,
            ..value.like(ExprKind::Convert(value.clone(), Some(length.clone())))
        },
    )
}

pub fn fit_object(cx: &mut Context, value: Expr, object: &Object) -> Result<Expr> {
    fit(
        cx,
        value,
        object.ty,
        if let Length::Explicit(length) = &object.length { Some(length) } else { None },
    )
}

/// The constant with which an object starts out, repeated to fill it if it is a scalar.
pub fn initial_value(cx: &mut Context, value: Expr, object: &Object) -> Result<Constant> {
    let (value, shape) = (fit_object(cx, value, object)?, object.shape());
    let span = value.span;
    let Some(constant) = value.as_constant().cloned() else {
        fail!(cx, span, "this must be a constant")
    };
    let model = Expr { shape, ..value.clone() };
    let Some(count) = model.size().filter(|_| value.rank() == 0 || value.rank() == object.rank())
    else {
        fail!(cx, span, "this does not have the shape of what it initialises")
    };
    common_shape(cx, [&model, &value], span)?;
    if value.rank() == object.rank() {
        return Ok(constant);
    } else if count >= 1024 && constant.is_zero() {
        return Ok(Constant::Zero);
    }
    ensure!(
        cx,
        count as usize <= 16 * MOST_ELEMENTS,
        span,
        "an initialiser may fill {} elements at most",
        16 * MOST_ELEMENTS
    );
    Ok(Constant::List(vec![constant; count as usize].into()))
}

/// The same intrinsic type, with another kind.
pub fn with_kind(cx: &mut Context, ty: Type, kind: &Expr) -> Result<Type> {
    let Some(number) = kind.as_int() else { fail!(cx, kind.span, "a kind must be a constant") };

    ty.with_kind(number)
        .ok_or_else(|| cx.error(kind.span, format!("this type has no kind {number}")))
}

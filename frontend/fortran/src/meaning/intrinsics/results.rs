//! The type, the length and the shape of each intrinsic function's result.

use directives::Result;
use source::Span;

use crate::library::intrinsics::{Class, Row, Yield};
use crate::meaning::context::Context;
use crate::meaning::fold::bytes::element_bytes;
use crate::meaning::fold::elements::integers;
use crate::meaning::{names, values};
use crate::tree::{Attributes, Expr, ExprKind, Intrinsic, Shape, Type};

fn result_type(cx: &mut Context, result: Yield, call: &Intrinsic, span: Span) -> Result<Type> {
    let kinds = cx.kinds();
    let types = call.given().map(|it| it.ty);
    let first = types.clone().next().unwrap_or(Type::Null);
    Ok(match (result, call.name) {
        (Yield::First, "merge") if first == Type::Boz => cx.integer_type(),
        (Yield::First, _) => first,
        (Yield::Part, _) => first.part(),
        (Yield::Widest, _) => types
            .take(if call.name.starts_with("dshift") { 2 } else { usize::MAX })
            .reduce(Type::common)
            .filter(|&it| it != Type::Boz)
            .unwrap_or(cx.integer_type()),
        (Yield::Integer, _) => cx.integer_type(),
        (Yield::Size, _) => Type::Integer(8),
        (Yield::Real, "real") if matches!(first, Type::Complex(_)) => first.part(),
        (Yield::Real, _) => cx.real_type(),
        (Yield::Double, _) => Type::Real(kinds.double),
        (Yield::Complex, "dcmplx") => Type::Complex(kinds.double),
        (Yield::Complex, "complex") => Type::Complex(
            types.filter(|it| !it.is_integer()).filter_map(Type::kind).max().unwrap_or(kinds.real),
        ),
        (Yield::Complex, _) => Type::Complex(kinds.real),
        (Yield::Logical, _) => cx.logical_type(),
        (Yield::Text, "new_line") => first,
        (Yield::Text, _) => Type::Character,
        (Yield::Own, "ieee_class") => {
            names::standard_type(cx, "ieee_arithmetic", "ieee_class_type", span)?
        }
        (Yield::Own, "c_loc") => names::standard_type(cx, "iso_c_binding", "c_ptr", span)?,
        (Yield::Own, "c_funloc") => names::standard_type(cx, "iso_c_binding", "c_funptr", span)?,
        (Yield::Own, "rand" | "ran" | "etime" | "dtime" | "second") => Type::Real(4),
        (Yield::Own, "int2") => Type::Integer(2),
        (Yield::Own, "long") => Type::Integer(4),
        (Yield::Own, "int8") => Type::Integer(8),
        (Yield::Own, "transfer") => call.get(1).map_or(first, |mold| mold.ty),
        (Yield::Own, _) => types.last().unwrap_or(first),
    })
}

fn as_count(value: Option<&Expr>) -> Option<i64> {
    value?.as_int().map(|it| it.clamp(0, i64::MAX.into()) as i64)
}

fn result_length(call: &Intrinsic) -> Option<i64> {
    let length = |position| call.get(position)?.length;
    match call.name {
        "achar" | "char" => Some(1),
        "trim" | "f_c_string" => None,
        "repeat" => length(0)?.checked_mul(as_count(call.get(1))?),
        "transfer" => length(1),
        "max" | "min" => call.given().try_fold(0, |longest, it| Some(it.length?.max(longest))),
        _ => length(0),
    }
}

/// `shape` without the dimension that `dim` names.
pub fn without_dimension(shape: &Shape, dim: Option<&Expr>) -> Shape {
    match dim.map_or(Some(1), Expr::as_int) {
        Some(dim) => [&shape[..dim as usize - 1], &shape[dim as usize..]].concat(),
        None => vec![None; shape.len() - 1],
    }
}

fn result_shape(cx: &mut Context, row: &Row, call: &Intrinsic, span: Span) -> Result<Shape> {
    let shape = |position| call.get(position).map_or(Shape::new(), |it| it.shape.clone());
    let (own, dim) = (shape(0), named_argument(row, call, "dim"));
    let has_rank = call.get(0).is_none_or(|it| !cx.program.is_assumed_rank(it));
    let one_for_each = vec![has_rank.then_some(own.len() as i64)];
    Ok(match call.name {
        "out_of_range" => own,
        _ if matches!(row.class, Class::Elemental(_)) => values::common_shape(
            cx,
            call.given().skip(usize::from(call.name == "ieee_value")),
            span,
        )?,
        "bessel_jn" | "bessel_yn" => match Vec::from_iter(call.given())[..] {
            [first, last, _] => vec![
                first
                    .as_int()
                    .zip(last.as_int())
                    .map(|(first, last)| (last - first + 1).max(0) as i64),
            ],
            _ => values::common_shape(cx, call.given(), span)?,
        },
        "shape" => one_for_each,
        "size" => Shape::new(),
        "lbound" | "ubound" => {
            if dim.is_some() {
                Shape::new()
            } else {
                one_for_each
            }
        }
        "maxloc" | "minloc" | "findloc" if dim.is_none() => one_for_each,
        "cshift" | "eoshift" | "null" => own,
        "unpack" => shape(1),
        "transpose" => own.into_iter().rev().collect(),
        "spread" => match dim.and_then(Expr::as_int) {
            Some(dim) => {
                [&own[..dim as usize - 1], &[as_count(call.get(2))], &own[dim as usize - 1..]]
                    .concat()
            }
            None => vec![None; own.len() + 1],
        },
        "matmul" => [&own[..own.len() - 1], &shape(1)[1..]].concat(),
        "pack" => vec![
            call.get(2).filter(|it| !cx.program.has(it, Attributes::OPTIONAL)).and_then(Expr::size),
        ],
        "reshape" => call
            .get(1)
            .and_then(integers)
            .map_or(vec![None; shape(1)[0].unwrap_or(0) as usize], |all| {
                all.into_iter().map(|it| Some(it as i64)).collect()
            }),
        "transfer" if call.get(2).is_some() => vec![as_count(call.get(2))],
        "transfer" if !shape(1).is_empty() => {
            let each = |position| element_bytes(&cx.program, call.get(position)?);
            let count = || {
                let (bytes, each) = (call.get(0)?.size()?.checked_mul(each(0)?)?, each(1)?.max(1));
                Some((bytes + each - 1) / each)
            };
            vec![count()]
        }
        _ if dim.is_some() => without_dimension(&own, dim),
        _ => Shape::new(),
    })
}

pub fn named_argument<'c>(row: &Row, call: &'c Intrinsic, name: &str) -> Option<&'c Expr> {
    call.get(row.parameters.iter().position(|it| it.name == name)?)
}

pub fn typed_result(
    cx: &mut Context,
    row: &Row,
    result: Yield,
    call: Intrinsic,
    span: Span,
) -> Result<Expr> {
    let mut ty = result_type(cx, result, &call, span)?;
    if let Some(kind) = named_argument(row, &call, "kind") {
        ty = values::with_kind(cx, ty, kind)?;
    }
    let (shape, length) =
        (result_shape(cx, row, &call, span)?, result_length(&call).filter(|_| ty.is_text()));
    let is_polymorphic = (result == Yield::First && call.name != "reduce" || call.name == "null")
        && call.get(0).is_some_and(|it| it.is_polymorphic);
    Ok(Expr { shape, length, is_polymorphic, ..Expr::new(ExprKind::Intrinsic(call), ty, span) })
}

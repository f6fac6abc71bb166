//! Tells an intrinsic procedure from a program's own of the same name, where no `external` does.

use std::iter::zip;

use directives::Result;

use super::needs::unmet_need;
use super::rules::is_too_new;
use crate::library::intrinsics::{Class, Parameter, Row, Yield};
use crate::meaning::arguments::Actual;
use crate::meaning::context::{Context, Declared, Progress};
use crate::meaning::names;
use crate::options::Revision;
use crate::tree::Type;

/// Standard functions that are younger than many programs which use their names.
const YOUNG: [&str; 3] = ["reduce", "out_of_range", "f_c_string"];

pub fn means_intrinsic(
    cx: &mut Context,
    row: &Row,
    name: &str,
    actuals: &[Actual],
) -> Result<bool> {
    let is_defined_here = cx.own_externals.contains(name);
    if is_defined_here && is_too_new(cx, name) {
        return Ok(false);
    } else if !row.is_vendors && !YOUNG.contains(&name) {
        return Ok(true);
    }
    let declared = declared_type(cx, name)?;
    Ok(if row.is_vendors {
        cx.options.revision == Revision::Extended
            && !is_defined_here
            && takes(cx, row, actuals)
            && declared.is_none_or(|it| may_yield(cx, row, it))
    } else {
        takes(cx, row, actuals) || !is_defined_here && declared.is_none()
    })
}

/// The type that a declaration gives to a name that may be a function's, unless that is being worked out.
fn declared_type(cx: &mut Context, name: &str) -> Result<Option<Type>> {
    let is_typed =
        |it: &Declared| it.facts.ty.is_some() && !matches!(it.progress, Progress::Started);
    let id = names::lookup(cx, name).filter(|id| {
        names::may_become_procedure(cx, *id) && cx.declared.get(id).is_some_and(is_typed)
    });
    let Some(id) = id else { return Ok(None) };
    Ok(cx.object(id)?.map(|it| it.ty))
}

fn takes(cx: &Context, row: &Row, actuals: &[Actual]) -> bool {
    let fits = |(parameter, Actual { keyword, value }): (&Parameter, &Actual)| match parameter.name
    {
        _ if keyword.is_some() => true,
        "operation" => matches!(value.ty, Type::Procedure(_)),
        "dim" if value.ty.is_logical() => true,
        _ => unmet_need(cx, parameter, value).is_none(),
    };
    let required = row.parameters.iter().filter(|it| !it.has('?')).count();
    (required..=row.parameters.len()).contains(&actuals.len())
        && zip(&row.parameters, actuals).all(fits)
}

/// Programs for gfortran are lax about kinds, as in `integer ftell`. So a kind only tells for the two
/// functions that programs commonly write in double precision, with the same arguments.
fn may_yield(cx: &Context, row: &Row, declared: Type) -> bool {
    let (Class::Elemental(result) | Class::Transformational(result) | Class::Either(result)) =
        row.class
    else {
        return true;
    };
    match (result, row.name) {
        (_, "ran" | "second") => [Type::Real(4), cx.real_type()].contains(&declared),
        (Yield::Integer | Yield::Size, _) | (_, "int2" | "int8" | "long") => declared.is_integer(),
        (Yield::Logical, _) => declared.is_logical(),
        (Yield::Text, _) => declared.is_text(),
        _ => matches!(declared, Type::Real(_) | Type::Complex(_)),
    }
}

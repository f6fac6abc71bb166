//! Calls of the procedures that `library` lists: matching their arguments, and typing their results.

mod namesakes;
mod needs;
mod results;
pub mod routines;
mod rules;

use std::iter::zip;

use directives::Result;
use source::Span;

pub use self::namesakes::means_intrinsic;
use self::needs::unmet_need;
pub use self::rules::check_age;
use crate::library::intrinsics::{Class, Row, find};
use crate::meaning::arguments::Actual;
use crate::meaning::context::{Context, Progress};
use crate::meaning::definable::Change;
use crate::meaning::{definable, fold, values};
use crate::options::Revision;
use crate::tree::{Attributes, Expr, ExprKind, Intrinsic, Length};

/// Puts the arguments in the order of the parameters, and checks each.
fn matched(
    cx: &mut Context,
    name: &str,
    actuals: Vec<Actual>,
    span: Span,
) -> Result<(&'static Row, Intrinsic)> {
    let Some(row) = find(name) else { fail!(cx, span, "there is no intrinsic procedure `{name}`") };
    let parameters = &row.parameters;
    let (mut arguments, mut next) = (vec![None; parameters.len()], 0);
    for Actual { keyword, value } in actuals {
        let span = value.span;
        // Only `real` and its kin take the bits of a BOZ literal.
        let value = if name == "float" { values::tolerate_boz(cx, value) } else { value };
        ensure!(
            cx,
            value.passing().is_none(),
            span,
            "an intrinsic procedure takes no `%val` or `%ref`"
        );
        // `sum(a, m)` and its kin leave out `dim`.
        if value.ty.is_logical()
            && parameters.get(next).is_some_and(|it| it.name == "dim")
            && !matches!(name, "count" | "all" | "any" | "parity")
        {
            next += 1;
        }
        let position = match &keyword {
            Some(keyword) => parameters.iter().position(|it| *it.name == *keyword.name),
            None => Some(next).filter(|&next| next < parameters.len()),
        };
        let is_numbered = keyword
            .as_ref()
            .is_none_or(|it| it.name.strip_prefix('a').is_some_and(|it| it.parse::<u32>().is_ok()));
        let (position, parameter) =
            match (position, parameters.last().filter(|it| it.has('*') && is_numbered), &keyword) {
                (Some(position), ..) => (position, &parameters[position]),
                (None, Some(repeated), _) => (arguments.len(), repeated),
                (None, None, Some(keyword)) => {
                    fail!(cx, span, "`{name}` has no argument `{}`", keyword.name)
                }
                (None, None, None) => fail!(cx, span, "`{name}` has too many arguments"),
            };
        if let Some(need) = unmet_need(cx, parameter, &value) {
            fail!(cx, span, "the argument `{}` of `{name}` must be {need}", parameter.name);
        }
        if parameter.has('!') {
            definable::require_definable(
                cx,
                &value,
                if matches!(parameter.name, "fptr" | "from" | "to") && name != "mvbits" {
                    Change::Storage
                } else {
                    Change::Value
                },
            )?;
        }
        arguments.resize(arguments.len().max(position + 1), None);
        ensure!(
            cx,
            arguments[position].replace(value).is_none(),
            span,
            "`{name}` has its argument `{}` twice",
            parameter.name
        );
        next += 1;
    }
    if let Some((parameter, _)) = zip(parameters, &arguments)
        .find(|(it, value)| !it.has('?') && !it.has('*') && value.is_none())
    {
        fail!(cx, span, "`{name}` needs its argument `{}`", parameter.name);
    }
    let call = Intrinsic { name: row.name, arguments };
    rules::check_call(cx, name, row, &call, span).map(|()| (row, call))
}

pub fn intrinsic_function(
    cx: &mut Context,
    name: &str,
    actuals: Vec<Actual>,
    span: Span,
) -> Result<Expr> {
    let (row, call) = matched(cx, name, actuals, span)?;
    if matches!(row.class, Class::Either(_)) {
        ensure!(
            cx,
            call.get(row.parameters.len() - 1).is_none(),
            span,
            "`{name}` has too many arguments"
        );
    }
    if matches!(row.class, Class::Either(_))
        || row.is_vendors
            && !matches!(row.class, Class::Elemental(_))
            && !row.name.starts_with("bessel_")
    {
        definable::forbid_impure(cx, span, "can only call others that are pure")?;
    }
    let (Class::Elemental(result)
    | Class::Transformational(result)
    | Class::Inquiry(result)
    | Class::Either(result)) = row.class
    else {
        fail!(cx, span, "`{name}` is a subroutine, so it needs `call`")
    };
    let mut located = call.get(0).filter(|_| row.name == "loc").cloned();
    while let Some(part) = located {
        part.root().into_iter().for_each(|it| cx.program[it].attributes |= Attributes::LOCATED);
        located = cx.program.selector(&part).cloned();
    }
    let is_discrete = |it: &Expr| it.ty.is_integer() || it.ty.is_text();
    let takes_discrete = call.given().all(is_discrete);
    let value = results::typed_result(cx, row, result, call, span)?;
    let is_in_f95 = match row.class {
        Class::Elemental(_) => takes_discrete && is_discrete(&value),
        Class::Transformational(_) => {
            matches!(row.name, "repeat" | "reshape" | "transfer" | "trim" | "null")
                || row.name.starts_with("selected_")
        }
        _ => true,
    };
    if cx.frame.is_initializer && !is_in_f95 {
        cx.needs(Revision::F2003, span, &format!("`{name}` in an initial value"))?;
    }
    match own_length(cx, &value) {
        Some(length) => {
            let length = values::convert(cx, length, value.ty)?;
            let least = Expr::integer(value.ty, 0, span);
            intrinsic_function(cx, "max", vec![length.into(), least.into()], span)
        }
        None => fold::folded(cx, value),
    }
}

/// For `len(a)` among the bounds of `a` itself, which has no storage yet, the length that it declares.
fn own_length(cx: &Context, call: &Expr) -> Option<Expr> {
    let ExprKind::Intrinsic(Intrinsic { name: "len", arguments }) = &*call.kind else {
        return None;
    };
    let id = arguments[0].as_ref()?.as_symbol()?;
    match (cx.declared.get(&id)?.progress, &cx.program[id].as_object()?.length) {
        (Progress::Started, Length::Explicit(length)) => Some(length.clone()),
        _ => None,
    }
}

pub fn intrinsic_subroutine(
    cx: &mut Context,
    name: &str,
    actuals: Vec<Actual>,
    span: Span,
) -> Result<Intrinsic> {
    let (row, call) = matched(cx, name, actuals, span)?;
    match row.class {
        Class::ElementalSubroutine => {
            let shape = values::common_shape(cx, call.given(), span)?;
            ensure!(
                cx,
                zip(&row.parameters, &call.arguments).all(|(it, value)| !it.has('!')
                    || value.as_ref().is_none_or(|it| it.rank() == shape.len())),
                span,
                "what an elemental call changes must be an array, as its other arguments are"
            );
        }
        Class::Subroutine
            if name == "move_alloc" || name.starts_with("ieee_") || name.starts_with("c_f_") => {}
        Class::Subroutine | Class::Either(_) => {
            definable::forbid_impure(cx, span, "can only call others that are pure")?
        }
        _ => fail!(cx, span, "`{name}` is a function, so it cannot be called"),
    }
    if name.starts_with("ieee_") {
        let unit = cx.program.unit_of(cx.scope);
        cx.program[unit].owns_environment = true;
    }
    Ok(call)
}

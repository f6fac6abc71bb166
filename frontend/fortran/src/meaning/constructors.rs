//! The constructors of arrays and of derived types, from items that are already typed.

use directives::Result;
use source::Span;

use super::arguments::Actual;
use super::characteristics::takes_type;
use super::context::{Context, all};
use super::designators::{described, range_of};
use super::values::is_null;
use super::{foreign, names, pointers, values};
use crate::meaning::fold::elements::{MOST_ELEMENTS, array_like, shape_of, values};
use crate::options::Revision;
use crate::tree::{
    Attributes, Constant, Control, DerivedId, Expr, ExprKind, Item, Program, SymbolId, Type,
};

/// The values of the items, if they are all constants and not too many.
pub fn constants(items: &[Item]) -> Option<Vec<Constant>> {
    let mut all = Vec::new();
    for item in items {
        let Item::Value(value) = item else { return None };
        all.extend(values(value).ok()?);
        if all.len() > MOST_ELEMENTS {
            return None;
        }
    }
    Some(all)
}

/// The first value, the stride and the number of a loop's iterations, if they are constants.
pub fn trips(control: &Control) -> Option<(i128, i128, i128)> {
    range_of(
        &[Some(control.start.clone()), Some(control.end.clone()), control.step.clone()],
        None,
        None,
    )
}

pub fn size_of(items: &[Item]) -> Option<i64> {
    items.iter().try_fold(0_i64, |sum, item| {
        sum.checked_add(match item {
            Item::Value(value) => value.size()?,
            Item::Loop(control, inner) => size_of(inner)?.checked_mul(trips(control)?.1 as i64)?,
        })
    })
}

pub fn first_value_of(items: &[Item]) -> Option<&Expr> {
    match items.first()? {
        Item::Value(value) => Some(value),
        Item::Loop(_, inner) => first_value_of(inner),
    }
}

/// Converts the items to a stated type, or checks that they have that of the first.
fn fit_items(
    cx: &mut Context,
    items: Vec<Item>,
    model: &Expr,
    stated: Option<&Option<Expr>>,
) -> Result<Vec<Item>> {
    let fit_item = |item| {
        Ok(match item {
            Item::Loop(control, inner) => Item::Loop(control, fit_items(cx, inner, model, stated)?),
            Item::Value(value) => {
                values::require_value(cx, &value)?;
                let span = value.span;
                ensure!(
                    cx,
                    !matches!(value.ty, Type::Boz | Type::Unlimited),
                    span,
                    "{} cannot be an item of a constructor",
                    cx.show(value.ty)
                );
                ensure!(
                    cx,
                    value
                        .ty
                        .derived()
                        .is_none_or(|it| !cx.program[it].attributes.contains(Attributes::ABSTRACT)),
                    span,
                    "an item of a constructor cannot have an abstract type"
                );
                if let Some(length) = stated {
                    ensure!(
                        cx,
                        value.ty.is_logical() == model.ty.is_logical(),
                        span,
                        "{} cannot be converted to {}",
                        cx.show(value.ty),
                        cx.show(model.ty)
                    );
                    return values::fit(cx, value, model.ty, length.as_ref()).map(Item::Value);
                }
                ensure!(
                    cx,
                    cx.program.is_same_type(model.ty, value.ty),
                    span,
                    "this is {}, but the first element is {}",
                    cx.show(value.ty),
                    cx.show(model.ty)
                );
                ensure!(
                    cx,
                    model.length.zip(value.length).is_none_or(|(first, own)| first == own),
                    span,
                    "this has another length than the first element; state one, as in `[character(8) :: ...]`"
                );
                Item::Value(value)
            }
        })
    };
    all(items.into_iter().map(fit_item))
}

/// `model` has the elements' type. `stated` holds the length, if the constructor names its type.
pub fn array(
    cx: &mut Context,
    items: Vec<Item>,
    model: Expr,
    stated: Option<Option<Expr>>,
) -> Result<Expr> {
    let items = fit_items(cx, items, &model, stated.as_ref())?;
    if let Some(values) = constants(&items)
        && let Ok(constant) = array_like(&model, shape_of(&[values.len()]), values)
    {
        return Ok(constant);
    }
    Ok(Expr {
        shape: vec![size_of(&items)],
        is_polymorphic: false,
        ..model.like(ExprKind::Array(items, stated.flatten()))
    })
}

fn component_value(cx: &mut Context, component: SymbolId, value: Expr) -> Result<Expr> {
    let (symbol, span) = (cx.program[component].clone(), value.span);
    foreign::check_value(cx, component, span)?;
    ensure!(
        cx,
        !symbol.has(Attributes::PRIVATE) || !names::is_outside_module(cx, symbol.scope),
        span,
        "`{}` is private to its module",
        symbol.name.name
    );
    if symbol.has(Attributes::POINTER) {
        return pointers::check_target(cx, component, &value, false).map(|()| value);
    }
    let Some(object) =
        symbol.as_object().filter(|_| !is_null(&value) || !symbol.has(Attributes::ALLOCATABLE))
    else {
        return Ok(value);
    };
    ensure!(
        cx,
        value.rank() == object.rank() || value.rank() == 0 && !symbol.has(Attributes::ALLOCATABLE),
        span,
        "the component `{}` has the rank {}, but this has the rank {}",
        symbol.name.name,
        object.rank(),
        value.rank()
    );
    values::common_shape(cx, [&described(ExprKind::Named(component), object, span), &value], span)?;
    ensure!(
        cx,
        value.ty != Type::Boz,
        span,
        "a BOZ literal has no type, so it cannot be the value of a component"
    );
    if object.is_polymorphic {
        ensure!(
            cx,
            takes_type(&cx.program, object, value.ty),
            span,
            "{} does not extend {}",
            cx.show(value.ty),
            cx.show(object.ty)
        );
        return values::require_value(cx, &value).map(|()| value);
    }
    let converted = values::convert(cx, value.clone(), object.ty)?;
    // An allocatable may have nothing to convert, so that is left to the assignment.
    let may_be_empty =
        symbol.has(Attributes::ALLOCATABLE) && cx.program.has(&value, Attributes::ALLOCATABLE);
    Ok(if may_be_empty { value } else { converted })
}

pub fn structure(
    cx: &mut Context,
    id: DerivedId,
    actuals: Vec<Actual>,
    span: Span,
) -> Result<Expr> {
    foreign::check_type(cx, id, span)?;
    let (ty, flat) = (Type::Derived(id), cx.program.flattened(id));
    ensure!(
        cx,
        !cx.program[id].attributes.contains(Attributes::ABSTRACT),
        span,
        "{} is abstract, so it has no values of its own",
        cx.show(ty)
    );
    let (mut order, mut given) = (
        flat.iter().map(|it| it.0.clone()).collect::<std::collections::VecDeque<_>>(),
        Vec::<(Vec<u32>, Expr)>::new(),
    );
    for Actual { keyword, value } in actuals {
        let first = flat.first().and_then(|it| cx.program[it.1].as_object()).map(|it| it.ty);
        let is_first = given.is_empty() && value.rank() == 0 && first != Some(value.ty);
        let parent = cx
            .program
            .ancestors(id)
            .position(|it| Type::Derived(it) == value.ty)
            .filter(|&it| it > 0 && is_first);
        let path = match &keyword {
            Some(name) => {
                cx.needs(Revision::F2003, name.span, "a keyword in a constructor")?;
                cx.program.component_path(id, &name.name)
            }
            None if let Some(depth) = parent => {
                order.retain(|path| !path.starts_with(&vec![0; depth]));
                Some(vec![0; depth])
            }
            None => order.pop_front(),
        };
        let Some(path) = path else {
            fail!(cx, value.span, "{} has no component for this", cx.show(ty))
        };
        ensure!(
            cx,
            given.iter().all(|(own, _)| !own.starts_with(&path) && !path.starts_with(own)),
            value.span,
            "this component has a value already"
        );
        let component = component_at(&cx.program, id, &path);
        given.push((path, component_value(cx, component, value)?));
    }
    for (_, symbol) in
        flat.iter().filter(|(path, _)| !given.iter().any(|(own, _)| path.starts_with(own)))
    {
        ensure!(
            cx,
            cx.program.first_value(*symbol).is_some(),
            span,
            "the component `{}` needs a value",
            cx.program[*symbol].name.name
        );
        cx.needs(Revision::F2003, span, "leaving out a component")?;
    }
    let mut constant = Some(cx.program[id].default.clone().unwrap_or(Constant::Zero));
    for (path, value) in &given {
        constant =
            constant.map(|whole| with_field(cx, id, whole, path, value)).transpose()?.flatten();
    }
    Ok(constant.map_or_else(
        || Expr::new(ExprKind::Structure(given), ty, span),
        |it| Expr::constant(ty, it, span),
    ))
}

pub fn component_at(program: &Program, id: DerivedId, path: &[u32]) -> SymbolId {
    let owner = program.ancestors(id).nth(path.len() - 1).unwrap_or(id);
    program[owner].fields[path[path.len() - 1] as usize].0
}

/// A constant record with one component replaced; `None` if the value is not a constant.
fn with_field(
    cx: &mut Context,
    id: DerivedId,
    whole: Constant,
    path: &[u32],
    value: &Expr,
) -> Result<Option<Constant>> {
    let mut fields = match whole {
        Constant::List(fields) => fields.to_vec(),
        _ => vec![Constant::Zero; cx.program[id].fields.len()],
    };
    let position = path[0] as usize;
    let component = cx.program[id].fields[position].0;
    let symbol = cx.program[component].clone();
    let field = match (cx.program[id].parent, &path[1..], symbol.as_object()) {
        (Some(parent), deeper @ [_, ..], _) => {
            with_field(cx, parent, fields[position].clone(), deeper, value)?
        }
        _ if is_null(value) => Some(Constant::Zero),
        // Only a declaration needs a target to be a constant.
        _ if symbol.has(Attributes::POINTER) && cx.order.is_some() => {
            Some(pointers::initial_target(cx, component, value)?)
        }
        (_, _, Some(object))
            if value.as_constant().is_some() && !symbol.has(Attributes::HOLDER) =>
        {
            Some(values::initial_value(cx, value.clone(), object)?)
        }
        _ => None,
    };
    Ok(field.map(|field| {
        fields[position] = field;
        Constant::List(fields.into())
    }))
}

//! Variables and their parts: elements, sections, substrings and components.

use std::iter::zip;

use directives::Result;
use source::Span;

use super::context::Context;
use super::{foreign, names, values};
use crate::meaning::fold::bytes::element_bytes;
use crate::meaning::fold::elements::{
    MOST_ELEMENTS, array_like, count, element, extents, indices_at, integers, lower_bounds,
    position_of, value_at, values, zero,
};
use crate::tree::{
    Attributes, Axis, Constant, DerivedId, Expr, ExprKind, Ident, Location, Object, Program, Shape,
    Subscript, SymbolId, SymbolKind, Type,
};

/// An expression that has an object's type and shape.
pub fn described(kind: ExprKind, object: &Object, span: Span) -> Expr {
    Expr {
        is_polymorphic: object.is_polymorphic,
        shape: object.shape(),
        length: object.fixed_length(),
        ..Expr::new(kind, object.ty, span)
    }
}

/// The value of a named constant or of its component.
fn constant_object(constant: Constant, object: &Object, span: Span) -> Expr {
    let lowers = Vec::from_iter(object.lowers().into_iter().flatten());
    let constant = if constant == Constant::Zero && object.rank() == 0 {
        zero(object.ty, object.fixed_length())
    } else {
        constant
    };
    described(
        if lowers.iter().all(|&it| it == 1) {
            ExprKind::Constant(constant)
        } else {
            ExprKind::Rebased(constant, lowers)
        },
        object,
        span,
    )
}

/// What the name of an object or of a procedure stands for.
pub fn named(cx: &mut Context, id: SymbolId, span: Span) -> Result<Expr> {
    cx.resolve(id)?;
    foreign::check_value(cx, id, span)?;
    names::mention(cx, id);
    if let Some((scope, listed)) = &cx.frame.localities {
        let symbol = &cx.program[id];
        let is_outer = symbol.is_variable()
            && cx.program.is_within(*scope, symbol.scope)
            && symbol.scope != *scope
            || symbol.is_variable() && cx.program[symbol.scope].is_module();
        ensure!(
            cx,
            !is_outer || listed.contains(&id),
            span,
            "`{}` needs a locality, as `default(none)` asks",
            cx.program[id].name.name
        );
    }
    let symbol = &mut cx.program[id];
    match symbol.kind.clone() {
        SymbolKind::Object(object) => {
            match object.initial.clone().filter(|_| symbol.has(Attributes::PARAMETER)) {
                Some(constant) => Ok(constant_object(constant, &object, span)),
                None => {
                    symbol.attributes |= Attributes::USED;
                    Ok(described(ExprKind::Named(id), &object, span))
                }
            }
        }
        SymbolKind::Procedure(_) | SymbolKind::Intrinsic => {
            Ok(Expr::new(ExprKind::Named(id), Type::Procedure(id), span))
        }
        _ => fail!(cx, span, "`{}` has no value", cx.program[id].name.name),
    }
}

/// The indices, from 0, that a subscript picks, if they are constants.
fn picked(subscript: &Subscript, lower: i64, extent: Option<i64>) -> Option<Vec<i128>> {
    let from_zero = |it: i128| it - i128::from(lower);
    match subscript {
        Subscript::Index(index) => Some(integers(index)?.into_iter().map(from_zero).collect()),
        Subscript::Range(parts) => {
            let (first, count, step) = range_of(parts, Some(lower), extent)?;
            (count as usize <= MOST_ELEMENTS)
                .then(|| (0..count).map(|it| from_zero(first + it * step)).collect())
        }
    }
}

/// The first subscript of a range, how many it has, and its stride, if they are constants.
pub fn range_of(
    parts: &[Option<Expr>; 3],
    lower: Option<i64>,
    extent: Option<i64>,
) -> Option<(i128, i128, i128)> {
    let part = |position: usize, usual: Option<i64>| {
        parts[position].as_ref().map_or(usual.map(i128::from), Expr::as_int)
    };
    let (first, last, step) = (
        part(0, lower)?,
        part(1, lower.zip(extent).map(|(lower, extent)| lower + extent - 1))?,
        part(2, Some(1))?,
    );
    Some((
        first,
        (last.checked_sub(first)?.checked_add(step)?).checked_div(step)?.clamp(0, i64::MAX.into()),
        step,
    ))
}

pub fn subscripted(
    cx: &mut Context,
    array: Expr,
    subscripts: Vec<Subscript>,
    span: Span,
) -> Result<Expr> {
    ensure!(
        cx,
        subscripts.len() == array.rank(),
        span,
        "this array has the rank {}, but {} subscripts are given",
        array.rank(),
        subscripts.len()
    );
    ensure!(
        cx,
        array.ty != Type::Unlimited || array.is_polymorphic,
        span,
        "an argument of assumed type can only be passed on, whole"
    );
    let (lowers, mut shape) = (lower_bounds(&cx.program, &array), Shape::new());
    for (dimension, subscript) in subscripts.iter().enumerate() {
        let extent = array.shape[dimension];
        match subscript {
            Subscript::Index(index) => {
                values::require_value(cx, index)?;
                ensure!(
                    cx,
                    matches!(index.ty, Type::Integer(_)),
                    index.span,
                    "a subscript must be an integer, and this is {}",
                    cx.show(index.ty)
                );
                ensure!(cx, index.rank() <= 1, index.span, "a subscript has the rank 1 at most");
                shape.extend(&index.shape);
            }
            Subscript::Range(parts) => {
                ensure!(
                    cx,
                    parts[1].is_some()
                        || dimension + 1 < array.rank()
                        || !values::is_assumed_size(cx, &array),
                    span,
                    "an array of assumed size needs an upper bound here"
                );
                ensure!(
                    cx,
                    parts[2].as_ref().and_then(Expr::as_int) != Some(0),
                    span,
                    "a stride cannot be zero"
                );
                shape.push(if parts.iter().all(Option::is_none) {
                    extent
                } else {
                    range_of(parts, lowers[dimension], extent).map(|it| it.1 as i64)
                });
            }
        }
    }
    let section = Expr {
        shape,
        span,
        ..array.like(ExprKind::Subscripted(array.clone(), subscripts.clone()))
    };
    let picks = (array.as_constant().is_some() && count(&section).is_ok()).then(|| {
        (0..array.rank())
            .map(|it| picked(&subscripts[it], lowers[it]?, array.shape[it]))
            .collect::<Option<Vec<_>>>()
    });
    let Some(picks) = picks.flatten() else { return Ok(section) };
    let (bounds, counts) = (extents(&array), Vec::from_iter(picks.iter().map(Vec::len)));
    let total = counts.iter().product();
    let is_inside = zip(&picks, &bounds)
        .all(|(picks, &extent)| picks.iter().all(|it| (0..extent as i128).contains(it)));
    if total > 0 && !is_inside {
        // It may never run, as in `if (rank > 2) x = sizes(3)`. It is no constant.
        return Ok(section);
    }
    let at = |position| {
        let indices = Vec::from_iter(
            zip(indices_at(position, &counts), &picks).map(|(index, picks)| picks[index] as usize),
        );
        value_at(&array, position_of(&indices, &bounds))
    };
    Ok(array_like(&section, section.shape.clone(), (0..total).map(at).collect()).unwrap_or(section))
}

pub fn substring(
    cx: &mut Context,
    text: Expr,
    ends: [Option<Expr>; 2],
    span: Span,
) -> Result<Expr> {
    let [first, last] = [(&ends[0], Some(1)), (&ends[1], text.length)]
        .map(|(end, usual)| end.as_ref().map_or(usual.map(i128::from), Expr::as_int));
    // One character, as in `text(i:i)`, has a length that is known now.
    let is_one = ends[0].as_ref().is_some_and(|it| {
        ends[1].as_ref() == Some(it)
            && !it.any(&mut |part| matches!(*part.kind, ExprKind::Call(_) | ExprKind::Intrinsic(_)))
    });
    let length = first
        .zip(last)
        .map(|(first, last)| (last - first + 1).max(0) as i64)
        .or(is_one.then_some(1));
    if first.is_some() && length > Some(0) {
        let is_dummy = text.root().is_some_and(|it| cx.program[it].has(Attributes::DUMMY));
        ensure!(
            cx,
            first >= Some(1)
                && (is_dummy || text.length.is_none_or(|whole| last <= Some(whole.into()))),
            span,
            "this substring is outside its text"
        );
    }
    let part = Expr { length, span, ..text.like(ExprKind::Substring(text.clone(), ends)) };
    let (Ok(texts), Some(first), Some(length)) = (values(&text), first, length) else {
        return Ok(part);
    };
    let width = text.ty.width() as usize;
    let cut = |it: Constant| {
        Constant::Text(it.as_text().filter(|_| length > 0).map_or([].into(), |it| {
            it[(first as usize - 1) * width..][..length as usize * width].into()
        }))
    };
    Ok(array_like(&part, part.shape.clone(), texts.into_iter().map(cut).collect()).unwrap_or(part))
}

/// A field of a scalar.
fn field(cx: &Context, record: Expr, position: u32, span: Span) -> Expr {
    let id = record
        .ty
        .derived()
        .map(|it| cx.program[it].fields[position as usize].0)
        .expect("only records have fields");
    let symbol = &cx.program[id];
    let Some(object) = symbol.as_object() else {
        return Expr::new(ExprKind::Field(record, position), Type::Procedure(id), span);
    };
    match record.as_constant().filter(|_| record.rank() == 0 && !symbol.has(Attributes::HOLDER)) {
        Some(Constant::List(fields)) => {
            constant_object(fields[position as usize].clone(), object, span)
        }
        Some(_) => constant_object(Constant::Zero, object, span),
        None => described(ExprKind::Field(record, position), object, span),
    }
}

/// The component that some fields lead to, in a record or in each of an array. `narrow` applies
/// whatever subscripts follow it.
pub fn component(
    cx: &mut Context,
    whole: Expr,
    path: &[u32],
    span: Span,
    narrow: &mut dyn FnMut(&mut Context, Expr) -> Result<Expr>,
) -> Result<Expr> {
    let along = |cx: &Context, whole: &Expr| {
        let (last, parents) = path.split_last().expect("a path has a field");
        let owner = parents.iter().fold(whole.clone(), |record, &position| Expr {
            shape: whole.shape.clone(),
            ..field(cx, record, position, span)
        });
        field(cx, owner, *last, span)
    };
    let own = along(cx, &whole);
    if let Some(component) = cx.program.entity(&own) {
        foreign::check_value(cx, component, span)?;
    }
    let is_holder = cx.program.has(&own, Attributes::HOLDER);
    let part = narrow(cx, own)?;
    if whole.rank() == 0 {
        return Ok(part);
    }
    values::require_value(cx, &whole)?;
    ensure!(
        cx,
        part.rank() == 0 && !is_holder,
        span,
        "the part of each element of an array must be a scalar, and neither allocatable nor a pointer"
    );
    let parts = Expr { shape: whole.shape.clone(), ..part };
    let (Some(_), Ok(count)) = (whole.as_constant(), count(&whole)) else { return Ok(parts) };
    let mut each = Vec::new();
    for position in 0..count {
        let own = along(cx, &element(&whole, position));
        let Some(constant) = narrow(cx, own)?.as_constant().cloned() else { return Ok(parts) };
        each.push(constant);
    }
    Ok(array_like(&parts, parts.shape.clone(), each).unwrap_or(parts))
}

/// `z%re` or `z%im`.
pub fn complex_part(whole: Expr, is_imaginary: bool, span: Span) -> Expr {
    let part = Expr {
        ty: whole.ty.part(),
        span,
        ..whole.like(ExprKind::ComplexPart(whole.clone(), is_imaginary))
    };
    let pick = |it: Constant| {
        if let Constant::Complex(real, imaginary) = it {
            Constant::Real(if is_imaginary { imaginary } else { real })
        } else {
            it
        }
    };
    values(&whole)
        .and_then(|all| array_like(&part, part.shape.clone(), all.into_iter().map(pick).collect()))
        .unwrap_or(part)
}

/// Checks that a component or a binding is not private to another module.
pub fn check_access(cx: &mut Context, id: DerivedId, name: &Ident) -> Result<()> {
    let program = &cx.program;
    let components = program
        .ancestors(id)
        .flat_map(|it| program[it].components())
        .map(|it| &program[it])
        .filter(|it| it.name == *name)
        .map(|it| (it.attributes, it.scope));
    let bindings = program
        .ancestors(id)
        .flat_map(|it| &program[it].bindings)
        .filter(|it| it.name == name.name)
        .map(|it| (it.attributes, it.scope));
    let generics = program[id].generics.iter().filter(|it| it.0 == name.name).map(|it| {
        (
            it.1,
            program
                .ancestors(id)
                .filter(|&it| program[it].generic(&name.name).is_some())
                .last()
                .map_or(cx.scope, |it| program[it].scope),
        )
    });
    // A private binding may override a public one.
    let hidden =
        Vec::from_iter(components.chain(bindings).chain(generics).map(|(attributes, scope)| {
            attributes.contains(Attributes::PRIVATE) && names::is_outside_module(cx, scope)
        }));
    ensure!(
        cx,
        hidden.is_empty() || hidden.contains(&false),
        name.span,
        "`{}` is private to its module",
        name.name
    );
    Ok(())
}

/// Whether a designator is sure to have gaps between its elements.
pub fn has_gaps(cx: &Context, array: &Expr) -> bool {
    if array.size().is_some_and(|it| it < 2) {
        return false;
    }
    match &*array.kind {
        ExprKind::Subscripted(base, subscripts) if base.base().is_none_or(|it| it.rank() == 0) => {
            let mut extents = array.shape.iter();
            let mut is_closed = false;
            zip(subscripts, &base.shape).any(|(subscript, whole)| {
                let Subscript::Range(parts) = subscript else {
                    is_closed |= whole.is_some_and(|it| it > 1);
                    return subscript.is_vector();
                };
                let extent = *extents.next().unwrap_or(&None);
                let is_strided = parts[2].as_ref().and_then(Expr::as_int).is_some_and(|it| it != 1);
                let has_gaps = (is_closed || is_strided)
                    && extent.is_none_or(|it| it > 1)
                    && (extent.is_some() || is_strided);
                is_closed |= extent.zip(*whole).is_some_and(|(own, whole)| own < whole);
                has_gaps
            })
        }
        ExprKind::Field(base, _) if base.rank() > 0 => {
            base.ty.derived().is_some_and(|it| cx.program[it].fields.len() > 1)
        }
        ExprKind::ComplexPart(..) => array.rank() > 0,
        _ => false,
    }
}

/// Where a designator lies in its variable, if constants pick it.
pub fn locate(program: &Program, designator: &Expr) -> Option<Location> {
    let element_bytes = element_bytes(program, designator)?;
    let ty = designator.ty;
    let packed = |whole: &Expr| {
        let mut stride = element_bytes;
        let axis = |(lower, extent): (Option<i64>, &Option<i64>)| {
            Some(Axis {
                lower: lower?,
                extent: (*extent)?,
                stride: {
                    let own = stride;
                    stride = stride.checked_mul((*extent)?)?;
                    own
                },
            })
        };
        zip(lower_bounds(program, whole), &whole.shape).map(axis).collect::<Option<Vec<_>>>()
    };
    if program.entity(designator).is_some_and(|it| program[it].is_described()) {
        return None;
    }
    let Some(base) = designator.base() else {
        return Some(Location {
            symbol: designator.as_symbol()?,
            offset: 0,
            ty,
            element_bytes,
            axes: packed(designator)?,
        });
    };
    let mut at = Location { ty, element_bytes, ..locate(program, base)? };
    match &*designator.kind {
        ExprKind::Field(_, position) => {
            at.offset += program[base.ty.derived()?].fields[*position as usize].1 as i64;
            at.axes.iter_mut().for_each(|it| it.lower = 1);
            if program[program.entity(designator)?].as_object()?.rank() > 0 {
                at.axes.extend(packed(designator)?);
            }
        }
        ExprKind::ComplexPart(_, is_imaginary) => {
            at.offset += i64::from(*is_imaginary) * element_bytes
        }
        ExprKind::Substring(_, ends) => {
            at.offset += (ends[0].as_ref().map_or(Some(1), Expr::as_int)? as i64 - 1) * ty.width()
        }
        ExprKind::Subscripted(_, subscripts) => {
            for (subscript, axis) in
                zip(subscripts, at.axes.split_off(at.axes.len().checked_sub(subscripts.len())?))
            {
                let first = match subscript {
                    Subscript::Index(index) => index.as_int()?,
                    Subscript::Range(parts) => {
                        let (first, count, step) =
                            range_of(parts, Some(axis.lower), Some(axis.extent))?;
                        at.axes.push(Axis {
                            lower: 1,
                            extent: count as i64,
                            stride: axis.stride.checked_mul(step as i64)?,
                        });
                        first
                    }
                };
                at.offset = at.offset.checked_add(
                    (first as i64).checked_sub(axis.lower)?.checked_mul(axis.stride)?,
                )?;
            }
        }
        _ => return None,
    }
    Some(at)
}

//! The transformational functions, on constant arrays.

use hir::{BinaryOp, Comparison};

use super::elements::{
    Failure, Folded, array_like, count, demand, element, extents, indices_at, integer, known,
    position_of, shape_of, value_at, zero,
};
use super::elements::{integers, values};
use super::math::compute;
use super::numbers;
use super::numbers::{arithmetic, compare, converted, selected_kind};
use super::text::text_function;
use crate::library::model::huge;
use crate::tree::{Constant, Expr, Intrinsic, Type};

/// An array of the result's type and these extents, with a value for each list of indices.
fn build(
    result: &Expr,
    extents: &[usize],
    at: impl Fn(Vec<usize>) -> Folded<Constant>,
) -> Folded<Expr> {
    let shaped = Expr { shape: shape_of(extents), ..result.clone() };
    let values = (0..count(&shaped)?)
        .map(|position| at(indices_at(position, extents)))
        .collect::<Folded<_>>()?;
    array_like(result, shaped.shape, values)
}

fn pick(array: &Expr, indices: &[usize]) -> Constant {
    value_at(array, position_of(indices, &extents(array)))
}

fn without(indices: &[usize], dimension: usize) -> Vec<usize> {
    [&indices[..dimension], &indices[dimension + 1..]].concat()
}

fn holds(mask: Option<&Expr>, position: usize) -> bool {
    mask.is_none_or(|mask| value_at(mask, position).as_int() != Some(0))
}

pub fn transform(call: &Intrinsic, result: &Expr) -> Folded<Expr> {
    let scalar = |constant| Ok(Expr::constant(result.ty, constant, result.span));
    if call.name.contains("selected_") {
        return scalar(Constant::Int(selected_kind(call)?));
    }
    let argument = |position| known(call.get(position));
    let array = known(call.given().next())?;
    let (shape, wanted) = (extents(array), extents(result));
    let dimension = |position| integer(call, position).map_or(0, |it| it as usize - 1);
    let vector = |values: Vec<Constant>| array_like(result, shape_of(&[values.len()]), values);
    match call.name {
        "trim" | "repeat" => scalar(text_function(call, result.ty)?),
        "transpose" => build(result, &wanted, |at| Ok(pick(array, &[at[1], at[0]]))),
        "spread" => build(result, &wanted, |at| Ok(pick(array, &without(&at, dimension(1))))),
        "reshape" => {
            let (source, pad) =
                (values(array)?, call.get(2).map(values).transpose()?.unwrap_or_default());
            let order =
                call.get(3).and_then(integers).map_or(Vec::from_iter(0..wanted.len()), |it| {
                    it.iter().map(|&it| it as usize - 1).collect()
                });
            let in_order = |all: &[usize]| Vec::from_iter(order.iter().map(|&it| all[it]));
            build(result, &wanted, |at| {
                let position = position_of(&in_order(&at), &in_order(&wanted));
                known(
                    source
                        .get(position)
                        .or_else(|| pad.get((position - source.len()) % pad.len().max(1)))
                        .cloned(),
                )
            })
        }
        "cshift" | "eoshift" => {
            let along = dimension(if call.name == "cshift" { 2 } else { 3 });
            let extent = shape[along] as i128;
            build(result, &shape, |mut at| {
                let others = without(&at, along);
                let moved = at[along] as i128 + known(pick(argument(1)?, &others).as_int())?;
                if call.name == "eoshift" && !(0..extent).contains(&moved) {
                    return Ok(call
                        .get(2)
                        .map_or(zero(array.ty, array.length), |boundary| pick(boundary, &others)));
                }
                at[along] = moved.rem_euclid(extent) as usize;
                Ok(pick(array, &at))
            })
        }
        "pack" => {
            let mut chosen = Vec::from_iter(
                (0..count(array)?)
                    .filter(|&it| holds(call.get(1), it))
                    .map(|it| value_at(array, it)),
            );
            if let Some(filler) = call.get(2) {
                demand(
                    count(filler)? >= chosen.len(),
                    "the vector of `pack` has too few elements",
                )?;
                chosen.extend(values(filler)?.into_iter().skip(chosen.len()));
            }
            vector(chosen)
        }
        "unpack" => {
            let mut supply = values(array)?.into_iter();
            let at = |position| {
                if holds(call.get(1), position) {
                    supply.next().ok_or(Failure::Invalid(
                        "the vector of `unpack` has too few elements".into(),
                    ))
                } else {
                    Ok(value_at(argument(2)?, position))
                }
            };
            array_like(
                result,
                result.shape.clone(),
                (0..count(result)?).map(at).collect::<Folded<_>>()?,
            )
        }
        "dot_product" | "matmul" => {
            let other = argument(1)?;
            let (rows, terms) = (if array.rank() == 2 { shape[0] } else { 1 }, extents(other)[0]);
            let (add, multiply) = if result.ty.is_logical() {
                (BinaryOp::Or, BinaryOp::And)
            } else {
                (BinaryOp::Add, BinaryOp::Multiply)
            };
            let factor = |position| match value_at(array, position) {
                Constant::Complex(real, imaginary) if call.name == "dot_product" => {
                    Constant::Complex(real, imaginary.negate())
                }
                own => own,
            };
            build(result, &wanted, |at| {
                let position = position_of(&at, &wanted);
                let (row, column) = (position % rows, position / rows);
                let step = |sum: Expr, term| {
                    arithmetic(
                        add,
                        &sum,
                        &arithmetic(
                            multiply,
                            &Expr::constant(array.ty, factor(row + term * rows), array.span),
                            &element(other, term + column * terms),
                        )?,
                    )
                };
                known(
                    (0..terms)
                        .try_fold(
                            Expr::constant(result.ty, zero(result.ty, None), result.span),
                            step,
                        )?
                        .as_constant()
                        .cloned(),
                )
            })
        }
        "bessel_jn" | "bessel_yn" => {
            let (given, first) = (Vec::from_iter(call.given()), known(array.as_int())?);
            let x = known(
                given[given.len() - 1]
                    .as_constant()
                    .filter(|_| given.len() == 3 || result.rank() == 0),
            )?;
            build(result, &wanted, |at| {
                known(compute(
                    call.name.trim_start_matches("bessel_"),
                    &[Constant::Int(first + at.first().map_or(0, |&it| it as i128)), x.clone()],
                ))
            })
        }
        "sum" | "product" | "iall" | "iany" | "iparity" | "all" | "any" | "parity" | "count"
        | "norm2" | "maxval" | "minval" | "maxloc" | "minloc" | "findloc" => {
            reduce(call, array, result)
        }
        _ => Err(Failure::Unknown),
    }
}

fn reduce(call: &Intrinsic, array: &Expr, result: &Expr) -> Folded<Expr> {
    let dim = 1 + usize::from(call.name == "findloc");
    let (mask, shape, is_location) = (
        call.get(dim + 1).filter(|it| it.ty.is_logical()),
        extents(array),
        call.name.ends_with("loc"),
    );
    let chosen =
        |positions: Vec<usize>| Vec::from_iter(positions.into_iter().filter(|&it| holds(mask, it)));
    let subscript = |position: Option<usize>, dimension: usize| {
        Constant::Int(position.map_or(0, |it| indices_at(it, &shape)[dimension] as i128 + 1))
    };
    let Ok(along) = integer(call, dim).map(|it| it as usize - 1) else {
        let line = chosen((0..count(array)?).collect());
        if !is_location {
            return build(result, &[], |_| combine(call.name, array, &line, result));
        }
        let best = locate_in(call, array, &line)?;
        return build(result, &[shape.len()], |at| Ok(subscript(best, at[0])));
    };
    build(result, &without(&shape, along), |at| {
        let line = chosen(
            (0..shape[along])
                .map(|index| position_of(&[&at[..along], &[index], &at[along..]].concat(), &shape))
                .collect(),
        );
        if is_location {
            Ok(subscript(locate_in(call, array, &line)?, along))
        } else {
            combine(call.name, array, &line, result)
        }
    })
}

/// The position of the best element, or of the one that is wanted. Any number is better than a NaN.
fn best_of(is_max: bool, array: &Expr, line: &[usize], takes_last: bool) -> Folded<Option<usize>> {
    let mut best: Option<usize> = None;
    for &position in line {
        let (own, held) = (element(array, position), element(array, best.unwrap_or(position)));
        let is_number = |it| compare(Comparison::Equal, it, it);
        if best.is_none()
            || compare(if is_max { Comparison::Greater } else { Comparison::Less }, &own, &held)?
            || takes_last && compare(Comparison::Equal, &own, &held)?
            || !is_number(&held)? && is_number(&own)?
        {
            best = Some(position);
        }
    }
    Ok(best)
}

fn locate_in(call: &Intrinsic, array: &Expr, line: &[usize]) -> Folded<Option<usize>> {
    let takes_last =
        integer(call, if call.name == "findloc" { 5 } else { 4 }).is_ok_and(|it| it != 0);
    let Some(wanted) = call.get(1).filter(|_| call.name == "findloc") else {
        return best_of(call.name == "maxloc", array, line, takes_last);
    };
    let mut equal = line
        .iter()
        .copied()
        .filter(|&it| compare(Comparison::Equal, &element(array, it), wanted).is_ok_and(|it| it));
    Ok(if takes_last { equal.next_back() } else { equal.next() })
}

fn combine(name: &str, array: &Expr, line: &[usize], result: &Expr) -> Folded<Constant> {
    let (op, identity) = match name {
        "count" => {
            return Ok(Constant::Int(
                line.iter().filter(|&&it| holds(Some(array), it)).count() as i128
            ));
        }
        "norm2" => {
            return line.iter().try_fold(zero(array.ty, None), |norm, &it| {
                known(compute("hypot", &[norm, value_at(array, it)]))
            });
        }
        "maxval" | "minval" => {
            return Ok(match (best_of(name == "maxval", array, line, false)?, huge(array.ty)) {
                (Some(best), _) => value_at(array, best),
                _ if array.ty.is_text() => {
                    let bytes = (known(array.length)? * array.ty.width()) as usize;
                    Constant::Text(vec![if name == "maxval" { 0 } else { u8::MAX }; bytes].into())
                }
                (_, Constant::Int(most)) if name == "maxval" => Constant::Int(!most),
                (_, Constant::Real(most)) if name == "maxval" => Constant::Real(most.negate()),
                (_, most) => most,
            });
        }
        "sum" => (BinaryOp::Add, 0),
        "product" => (BinaryOp::Multiply, 1),
        "iall" => (BinaryOp::And, -1),
        "all" => (BinaryOp::And, 1),
        "iany" | "any" => (BinaryOp::Or, 0),
        _ => (BinaryOp::Xor, 0),
    };
    let start = Expr::constant(
        result.ty,
        converted(&Expr::integer(Type::Integer(4), identity, result.span), result.ty)?,
        result.span,
    );
    known(
        line.iter()
            .try_fold(start, |total, &it| numbers::arithmetic(op, &total, &element(array, it)))?
            .as_constant()
            .cloned(),
    )
}

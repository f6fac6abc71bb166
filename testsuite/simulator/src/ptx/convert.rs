//! Moves, comparisons, and conversions between types and between state spaces.

use rustc_apfloat::Round;

use super::Result;
use super::floating::Edges;
use super::step::Step;
use super::syntax::{Expr, Type};
use crate::code::{Operand, Space, Special, window};
use crate::real::outcome::{self, EQUAL, GREATER, LESS, UNORDERED};
use crate::real::{NEAREST, Real};

pub fn translate(step: &mut Step<'_, '_, '_>) -> Result {
    if step.name == "isspacep" {
        return test_space(step);
    }
    let ty = step.ty()?;
    match step.name {
        "mov" => copy(step, ty),
        "selp" => step.compute(ty, |[a, b, condition]| if condition & 1 == 1 { a } else { b }),
        "setp" => compare(step, ty),
        "cvta" => convert_address(step, ty),
        _ => step.ty().and_then(|from| convert(step, ty, from)),
    }
}

/// Also packs a list of registers into one, or unpacks one.
fn copy(step: &mut Step<'_, '_, '_>, ty: Type) -> Result {
    match (step.operand(0)?, step.operand(1)?) {
        (Expr::List(parts), whole) => {
            let (whole, part) =
                (step.value(whole, ty)?, Type::unsigned(ty.bits / parts.len() as u32));
            for (expr, index) in parts.iter().zip(0..) {
                let result = step.register(expr)?;
                step.code().compute(result, [whole], move |[whole]| whole >> (index * part.bits));
            }
            Ok(())
        }
        (_, Expr::List(parts)) if parts.len() <= 4 => {
            let (part, mut sources) =
                (Type::unsigned(ty.bits / parts.len() as u32), [Operand::Constant(0); 4]);
            for (source, expr) in sources.iter_mut().zip(parts) {
                *source = step.value(expr, part)?;
            }
            let result = step.result()?;
            step.code().compute(result, sources, move |parts| {
                parts.into_iter().rfold(0, |whole: u64, value| {
                    whole.unbounded_shl(part.bits) | part.extend(value)
                })
            });
            Ok(())
        }
        _ => step.compute(ty, |[value]| value),
    }
}

fn compare(step: &mut Step<'_, '_, '_>, ty: Type) -> Result {
    let relation = |word: &str| match word {
        "eq" => Some(EQUAL),
        "ne" => Some(LESS | GREATER),
        "lt" | "lo" => Some(LESS),
        "le" | "ls" => Some(LESS | EQUAL),
        "gt" | "hi" => Some(GREATER),
        "ge" | "hs" => Some(GREATER | EQUAL),
        "num" => Some(LESS | EQUAL | GREATER),
        "nan" => Some(UNORDERED),
        _ => None,
    };
    let Some(wanted) = step.take(|word| {
        relation(word).or_else(|| Some(relation(word.strip_suffix('u')?)? | UNORDERED))
    }) else {
        return step.unknown();
    };
    let (sources, results) = ([step.source(1, ty)?, step.source(2, ty)?], step.operand(0)?.items());
    let logic = step.choice("and or xor");
    let is_plain = logic.is_none() && results.len() == 1;
    let holds = if is_plain { step.result()? } else { step.code().register() };
    match ty.real.map(|real| (real, Edges::of(step))) {
        Some((real, edges)) => step.code().compute(holds, sources, move |operands| {
            let [a, b] = operands.map(|bits| real.read(edges.operand(real, bits)));
            u64::from(outcome::of(a, b) & wanted != 0)
        }),
        None => {
            let (spare, bias) = (64 - ty.bits, u64::from(ty.is_signed) << 63);
            step.code().compute(holds, sources, move |[a, b]| {
                u64::from(outcome::of(a << spare ^ bias, b << spare ^ bias) & wanted != 0)
            })
        }
    }
    if is_plain {
        return Ok(());
    }
    let other =
        if logic.is_some() { step.source(3, Type::PREDICATE)? } else { Operand::Constant(0) };
    let other = step.code().derive([other], |[other]| other);
    let combine: fn(u64, u64) -> u64 = if logic == Some("and") {
        |a, b| a & b
    } else if logic == Some("or") {
        |a, b| a | b
    } else {
        |a, b| a ^ b
    };
    for (expr, negation) in results.iter().zip([0, 1]) {
        let result = step.register(expr)?;
        step.code().compute(result, [Operand::Register(holds), other], move |[holds, other]| {
            combine(holds ^ negation, other)
        });
    }
    Ok(())
}

fn whole(value: f64, round: Round) -> f64 {
    match round {
        Round::TowardZero => value.trunc(),
        Round::TowardNegative => value.floor(),
        Round::TowardPositive => value.ceil(),
        _ => value.round_ties_even(),
    }
}

fn convert(step: &mut Step<'_, '_, '_>, to: Type, from: Type) -> Result {
    let (edges, to_whole, round) = (Edges::of(step), step.rounding("i"), step.rounding(""));
    // `.ftz` touches only single precision.
    let edges_of = |real| Edges { flushes: edges.flushes && real == Real::Single, ..edges };
    match (to.real, from.real, to_whole, round) {
        (None, None, None, None) if edges.saturates => {
            step.compute(from, move |[a]| to.saturate(from.number(a)))
        }
        (None, None, None, None) => step.compute(from, move |[a]| to.extend(from.extend(a))),
        (Some(real), None, None, Some(round)) => step.compute(from, move |[a]| {
            let number = from.number(a);
            edges.result(real, real.of_integer(number.unsigned_abs(), number < 0, round))
        }),
        (None, Some(real), Some(round), None) => {
            let (edges, has_odd_nan) = (edges_of(real), real == Real::Double || to.bits == 64);
            step.compute(from, move |[a]| match whole(real.read(edges.operand(real, a)), round) {
                value if value.is_nan() && has_odd_nan => to.extend(1 << (to.bits - 1)),
                value if value.abs() < 1e18 => to.saturate((value as i64).into()),
                value => to.saturate(value as i128),
            })
        }
        (Some(result), Some(source), ..) => {
            let (inward, outward) = (edges_of(source), edges_of(result));
            let directed = round.filter(|&round| round != NEAREST);
            step.compute(from, move |[a]| {
                let value = source.read(inward.operand(source, a));
                let value = to_whole.map_or(value, |round| whole(value, round));
                outward.result(
                    result,
                    directed
                        .map_or_else(|| result.write(value), |round| result.round(value, round)),
                )
            })
        }
        _ => step.unknown(),
    }
}

/// An address that is converted to a space that it is not in stays wrong, and stops whoever uses it.
fn convert_address(step: &mut Step<'_, '_, '_>, ty: Type) -> Result {
    let base = match step.space() {
        Some(Space::Global) => Operand::Constant(0),
        Some(Space::Shared) => Operand::Constant(window::SHARED),
        Some(Space::Parameter) => Operand::Constant(window::PARAMETER),
        Some(Space::Local) => step.code().read(Special::LocalWindow),
        _ => return step.unknown(),
    };
    let (result, [address], is_inward) = (step.result()?, step.sources(ty)?, step.has("to"));
    step.code().compute(result, [address, base], move |[address, base]| {
        if is_inward { address.wrapping_sub(base) } else { ty.extend(address).wrapping_add(base) }
    });
    Ok(())
}

fn test_space(step: &mut Step<'_, '_, '_>) -> Result {
    let Some(space) = step.space() else { return step.unknown() };
    step.compute(Type::ADDRESS, move |[address]| u64::from(window::space_of(address).0 == space))
}

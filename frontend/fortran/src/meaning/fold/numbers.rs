//! Operators, conversions and numeric functions, on scalar constants.

use std::cmp::Ordering;

use hir::{BinaryOp, Comparison, Float, Real, UnaryOp};

use super::elements::{Failure, Folded, demand, integer, known, operand, truth, zero};
use super::math::{compute, next_after};
use super::text;
use crate::library::model::{INTEGERS, MODELS, Model};
use crate::tree::{Constant, Expr, Intrinsic, Operator, Type, format_of};

fn number(value: &Expr) -> Folded<hir::constant::Constant> {
    known(value.as_constant().and_then(Constant::as_number))
}

fn is_finite(real: Real) -> bool {
    real.with_sign(false).compare(Real::infinity(real.format)).is_some_and(Ordering::is_lt)
}

fn sign_of(real: Real) -> Option<Ordering> {
    real.compare(Real::zero(real.format))
}

pub fn converted(value: &Expr, ty: Type) -> Folded<Constant> {
    match (value.as_int(), ty) {
        (Some(whole), Type::Logical(_)) => Ok(truth(whole != 0)),
        (Some(bits), Type::Real(kind)) if value.ty == Type::Boz => Ok(Constant::Real(
            Real { format: format_of(kind), bits: bits as u128 }.convert(format_of(kind)),
        )),
        _ if !ty.is_plain() => known(value.as_constant().cloned()),
        _ => known(
            number(value)?.convert(&value.ty.scalar(), &ty.scalar()).and_then(Constant::of_number),
        ),
    }
}

fn as_type(value: &Expr, ty: Type) -> Folded<Expr> {
    Ok(Expr::constant(ty, converted(value, ty)?, value.span))
}

pub fn negate(value: &Expr) -> Folded<Constant> {
    known(number(value)?.unary(UnaryOp::Negate, &value.ty.scalar()).and_then(Constant::of_number))
}

pub fn compare(comparison: Comparison, left: &Expr, right: &Expr) -> Folded<bool> {
    if let (Ok(left), Ok(right)) = (text::codes(left), text::codes(right)) {
        return Ok(hir::constant::holds(comparison, Some(text::order(&left, &right))));
    }
    let ty = left.ty.common(right.ty);
    known(number(&as_type(left, ty)?)?.compare(
        comparison,
        &number(&as_type(right, ty)?)?,
        &ty.scalar(),
    ))
}

pub fn arithmetic(op: BinaryOp, left: &Expr, right: &Expr) -> Folded<Expr> {
    let ty = left.ty.common(right.ty);
    demand(
        !matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
            || !ty.is_integer()
            || right.as_int() != Some(0),
        "this divides an integer by zero",
    )?;
    let result =
        number(&as_type(left, ty)?)?.binary(op, number(&as_type(right, ty)?)?, &ty.scalar());
    Ok(Expr::constant(ty, known(result.and_then(Constant::of_number))?, left.span))
}

fn constant_of(value: Expr) -> Folded<Constant> {
    known(value.as_constant().cloned())
}

pub fn operate(operator: Operator, left: &Expr, right: &Expr) -> Folded<Constant> {
    match operator {
        Operator::Arithmetic(op) => constant_of(arithmetic(op, left, right)?),
        Operator::Compare(comparison) => compare(comparison, left, right).map(truth),
        Operator::And => constant_of(arithmetic(BinaryOp::And, left, right)?),
        Operator::Or => constant_of(arithmetic(BinaryOp::Or, left, right)?),
        Operator::Join => text::joined(left, right),
        Operator::Power => {
            let ty = left.ty.common(right.ty);
            match right.as_int() {
                Some(count) => whole_power(as_type(left, ty)?, count),
                None => {
                    demand(
                        !matches!(ty, Type::Real(_))
                            || !compare(
                                Comparison::Less,
                                left,
                                &Expr::integer(Type::Integer(4), 0, left.span),
                            )?
                            || compare(
                                Comparison::Equal,
                                right,
                                &as_type(right, Type::Integer(16))?,
                            )?,
                        "a negative number has no real power",
                    )?;
                    known(compute("pow", &[converted(left, ty)?, converted(right, ty)?]))
                }
            }
        }
    }
}

/// By repeated squaring, as the code that runs does it.
fn whole_power(mut square: Expr, count: i128) -> Folded<Constant> {
    let one = as_type(&Expr::integer(Type::Integer(4), 1, square.span), square.ty)?;
    if let (Some(base), ..0) = (square.as_int(), count) {
        demand(base != 0, "this divides an integer by zero")?;
        return Ok(Constant::Int(if base.abs() > 1 { 0 } else { base.pow((count & 1) as u32) }));
    }
    let (mut rest, mut product) = (count.unsigned_abs(), one.clone());
    while rest > 0 {
        if rest % 2 == 1 {
            product = arithmetic(BinaryOp::Multiply, &product, &square)?;
        }
        (square, rest) = (arithmetic(BinaryOp::Multiply, &square, &square)?, rest / 2);
    }
    constant_of(if count < 0 { arithmetic(BinaryOp::Divide, &one, &product)? } else { product })
}

fn real_function(name: &str, arguments: &[Constant]) -> Folded<Real> {
    known(compute(name, arguments).and_then(|it| it.as_real()))
}

fn magnitude(value: &Expr) -> Folded<Constant> {
    Ok(match *known(value.as_constant())? {
        Constant::Int(whole) => Constant::Int(whole.wrapping_abs()),
        Constant::Real(real) => Constant::Real(real.with_sign(false)),
        Constant::Complex(real, imaginary) => {
            Constant::Real(real_function("hypot", &[real, imaginary].map(Constant::Real))?)
        }
        _ => return Err(Failure::Unknown),
    })
}

/// An elemental function of numbers, whose result has the type `ty`.
pub fn number_function(call: &Intrinsic, ty: Type) -> Folded<Constant> {
    let given = Vec::from_iter(call.given());
    let (x, name) = (given[0], call.name);
    let real =
        |position: usize| known(given.get(position).and_then(|it| it.as_constant()?.as_real()));
    let as_result = |value: Expr| converted(&value, ty);
    let typed = |constant| Expr::constant(x.ty, constant, x.span);
    let is_negative = |it: &Expr| {
        it.as_int().map_or_else(
            || it.as_constant().and_then(Constant::as_real).is_some_and(Real::is_negative),
            |it| it < 0,
        )
    };
    match (name, known(x.as_constant())?) {
        ("abs", _) => magnitude(x),
        ("aimag", &Constant::Complex(_, imaginary)) => Ok(Constant::Real(imaginary)),
        ("conjg", &Constant::Complex(real, imaginary)) => {
            Ok(Constant::Complex(real, imaginary.negate()))
        }
        ("int" | "int2" | "int8" | "long" | "real" | "dble" | "sngl" | "logical", _)
        | ("cmplx" | "dcmplx", Constant::Complex(..)) => converted(x, ty),
        ("cmplx" | "dcmplx" | "complex", _) => {
            let part = |it: Option<&Expr>| {
                known(
                    it.map_or(Ok(zero(ty.part(), None)), |it| converted(it, ty.part()))?.as_real(),
                )
            };
            Ok(Constant::Complex(part(Some(x))?, part(call.get(1))?))
        }
        ("aint" | "anint" | "nint" | "floor" | "ceiling", value) => {
            let function = match name {
                "aint" => "trunc",
                "floor" => name,
                "ceiling" => "ceil",
                _ => "round",
            };
            as_result(typed(known(compute(function, std::slice::from_ref(value)))?))
        }
        ("mod" | "modulo", _) => {
            let divisor = as_type(given[1], ty)?;
            let rest = match ty.is_integer() {
                true => arithmetic(BinaryOp::Remainder, x, &divisor)?,
                false => Expr::constant(
                    ty,
                    known(compute("fmod", &[converted(x, ty)?, converted(&divisor, ty)?]))?,
                    x.span,
                ),
            };
            let is_zero =
                compare(Comparison::Equal, &rest, &Expr::integer(Type::Integer(4), 0, x.span))?;
            if let (true, "modulo", Some(&Constant::Real(zero))) =
                (is_zero, name, rest.as_constant())
            {
                return Ok(Constant::Real(zero.with_sign(is_negative(&divisor))));
            }
            as_result(
                if name == "modulo" && !is_zero && is_negative(&rest) != is_negative(&divisor) {
                    arithmetic(BinaryOp::Add, &rest, &divisor)?
                } else {
                    rest
                },
            )
        }
        ("sign" | "ieee_copy_sign", _) => {
            if is_negative(given[1]) {
                negate(&typed(magnitude(x)?))
            } else {
                magnitude(x)
            }
        }
        ("dim", _) => {
            if compare(Comparison::Greater, x, given[1])? {
                as_result(arithmetic(BinaryOp::Subtract, x, given[1])?)
            } else {
                Ok(zero(ty, None))
            }
        }
        ("dprod", _) => as_result(arithmetic(BinaryOp::Multiply, &as_type(x, ty)?, given[1])?),
        ("max" | "min" | "amax0" | "amin0" | "max1" | "min1", _) => {
            let op = if name.contains("max") { BinaryOp::Max } else { BinaryOp::Min };
            as_result(
                given[1..].iter().try_fold(x.clone(), |best, next| arithmetic(op, &best, next))?,
            )
        }
        ("is_iostat_end" | "is_iostat_eor", &Constant::Int(code)) => {
            Ok(truth(code == if name == "is_iostat_end" { -1 } else { -2 }))
        }
        ("out_of_range", &Constant::Int(whole)) => Ok(truth(
            given[1].ty.is_integer() && hir::constant::wrap(whole, &given[1].ty.scalar()) != whole,
        )),
        ("out_of_range", _) => Ok(truth(match given[1].ty {
            Type::Integer(kind) => {
                let rounds = integer(call, 2).is_ok_and(|it| it != 0);
                let whole = real_function(
                    if rounds { "round" } else { "trunc" },
                    &[Constant::Real(real(0)?)],
                )?;
                let limit = Model::of(x.ty).power_of_two(8 * i32::from(kind) - 1);
                !(whole.compare(limit).is_some_and(Ordering::is_lt)
                    && whole.compare(limit.negate()).is_some_and(Ordering::is_ge))
            }
            mold => is_finite(real(0)?) && !is_finite(known(converted(x, mold)?.as_real())?),
        })),
        ("nearest", _) => {
            let infinity = Real::infinity(real(0)?.format);
            known(
                next_after(real(0)?, infinity.with_sign(real(1)?.is_negative()))
                    .map(Constant::Real),
            )
        }
        ("isnan" | "ieee_is_nan", _) => Ok(truth(sign_of(real(0)?).is_none())),
        ("ieee_is_finite", _) => Ok(truth(is_finite(real(0)?))),
        ("exponent" | "fraction" | "spacing" | "rrspacing" | "scale" | "set_exponent", _) => {
            part_of(name, real(0)?, Model::of(x.ty), given.get(1).and_then(|it| it.as_int()))
        }
        ("sind" | "cosd" | "tand" | "asind" | "acosd" | "atand", _) => {
            in_degrees(name, real(0)?).map(Constant::Real)
        }
        ("cotan" | "cotand", _) => {
            let name = name.trim_start_matches("co");
            let tangent =
                number_function(&Intrinsic { name, arguments: call.arguments.clone() }, ty)?;
            as_result(arithmetic(
                BinaryOp::Divide,
                &Expr::integer(Type::Integer(4), 1, x.span),
                &typed(tangent),
            )?)
        }
        ("atan2d", _) => {
            let angle = |y: Real, x: Real| {
                real_function("atan2", &[y, x].map(|it| Constant::Real(it.convert(Float::Quad))))
            };
            let wide = |it: f64| Real::from_f64(it, Float::Quad);
            let turns = known(
                angle(real(0)?, real(1)?)?.binary(BinaryOp::Divide, angle(wide(0.0), wide(-1.0))?),
            )?;
            Ok(Constant::Real(
                known(turns.binary(BinaryOp::Multiply, wide(180.0)))?.convert(real(0)?.format),
            ))
        }
        ("erfc_scaled", _) => {
            let wide = known(Some(real(0)?.convert(Float::Quad)).filter(|it| it.to_f64() < 100.0))?;
            let growth = real_function(
                "exp",
                &[Constant::Real(known(wide.binary(BinaryOp::Multiply, wide))?)],
            )?;
            Ok(Constant::Real(
                known(
                    growth.binary(
                        BinaryOp::Multiply,
                        real_function("erfc", &[Constant::Real(wide)])?,
                    ),
                )?
                .convert(real(0)?.format),
            ))
        }
        _ if name.starts_with("ieee_") => Err(Failure::Unknown),
        _ => of_library(name, &given, ty),
    }
}

fn of_library(name: &str, given: &[&Expr], ty: Type) -> Folded<Constant> {
    let x = given[0].as_constant().and_then(Constant::as_real).map(Real::to_f64);
    let is_pole = |x: f64| x <= 0.0 && x.fract() == 0.0;
    let is_outside = x.is_some_and(|x| match name {
        "sqrt" => x < 0.0,
        "log" | "log10" => given[0]
            .as_constant()
            .and_then(Constant::as_real)
            .and_then(sign_of)
            .is_some_and(Ordering::is_le),
        "asin" | "acos" => x.abs() > 1.0,
        "acosh" => x < 1.0,
        "atanh" => x.abs() >= 1.0,
        "gamma" | "log_gamma" => is_pole(x),
        _ => false,
    });
    demand(!is_outside, &format!("`{name}` is not defined for this value"))?;
    let function = match name {
        "gamma" => "tgamma",
        "log_gamma" => "lgamma",
        "atan" if given.len() == 2 => "atan2",
        _ => name.trim_start_matches("bessel_"),
    };
    known(compute(
        function,
        &given
            .iter()
            .map(|it| converted(it, if it.ty.is_integer() { it.ty } else { ty }))
            .collect::<Folded<Vec<_>>>()?,
    ))
}

/// The widest format keeps multiples of 30 and 45 degrees exact after rounding.
fn in_degrees(name: &str, x: Real) -> Folded<Real> {
    demand(
        !matches!(name, "asind" | "acosd") || x.to_f64().abs() <= 1.0,
        &format!("`{name}` is not defined for this value"),
    )?;
    let wide = |it: f64| Real::from_f64(it, Float::Quad);
    let of = |name, it| real_function(name, &[Constant::Real(it)]);
    let (stem, degree, given) = (
        name.trim_end_matches('d'),
        known(of("atan", wide(1.0))?.binary(BinaryOp::Divide, wide(45.0)))?,
        x.convert(Float::Quad),
    );
    let result = match stem.starts_with('a') {
        true => known(of(stem, given)?.binary(BinaryOp::Divide, degree))?,
        false => of(
            stem,
            known(
                real_function("fmod", &[given, wide(360.0)].map(Constant::Real))?
                    .binary(BinaryOp::Multiply, degree),
            )?,
        )?,
    };
    Ok(result.convert(x.format))
}

fn part_of(name: &str, x: Real, model: &Model, power: Option<i128>) -> Folded<Constant> {
    let scaled = |x, power: i128| {
        real_function("scalbn", &[Constant::Real(x), Constant::Int(power.clamp(-1 << 20, 1 << 20))])
    };
    known(is_finite(x).then_some(()))?;
    let is_zero = sign_of(x) == Some(Ordering::Equal);
    let exponent = if is_zero {
        0
    } else {
        known(compute("ilogb", &[Constant::Real(x)]).and_then(|it| it.as_int()))? + 1
    };
    let digits = i128::from(model.digits);
    Ok(Constant::Real(match name {
        "exponent" => return Ok(Constant::Int(exponent)),
        "scale" => scaled(x, power.unwrap_or(0))?,
        "rrspacing" => scaled(x.with_sign(false), digits - exponent)?,
        "spacing" => Some(scaled(Real::from_f64(1.0, x.format), exponent - digits)?)
            .filter(|it| !is_zero && it.compare(model.tiny()) == Some(Ordering::Greater))
            .unwrap_or(model.tiny()),
        _ => scaled(x, power.unwrap_or(0) - exponent)?,
    }))
}

/// `selected_int_kind` and its kin.
pub fn selected_kind(call: &Intrinsic) -> Folded<i128> {
    let wanted = |position| integer(call, position).unwrap_or(0);
    Ok(match call.name {
        "selected_char_kind" => {
            let name = known(operand(call, 0)?.as_text())?.trim_ascii_end().to_ascii_lowercase();
            match &name[..] {
                b"default" | b"ascii" => 1,
                b"iso_10646" => 4,
                _ => -1,
            }
        }
        "selected_int_kind" | "selected_logical_kind" => INTEGERS
            .iter()
            .find(|&&(kind, range)| {
                i128::from(if call.name == "selected_int_kind" { range } else { 8 * kind })
                    >= wanted(0)
            })
            .map_or(-1, |it| it.0.into()),
        _ if call.get(2).is_some() && wanted(2) != 2 => -5,
        _ => {
            let offers = |it: &Model| {
                [i128::from(it.precision) >= wanted(0), i128::from(it.range) >= wanted(1)]
            };
            let failure = match offers(&MODELS[MODELS.len() - 1]) {
                [true, _] => -2,
                [false, true] => -1,
                [false, false] => -3,
            };
            MODELS.iter().find(|it| offers(it) == [true; 2]).map_or(failure, |it| it.kind.into())
        }
    })
}

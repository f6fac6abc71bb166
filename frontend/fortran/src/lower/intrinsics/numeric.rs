//! Conversions, arithmetic, and the functions that the math library computes.

use hir::{BinaryOp, Comparison, Expr, ExprKind, Float, Intrinsic, rt};

use super::common;
use super::common::{Call, at_least, conjugated, is_negative, namesake, parts, real};
use crate::lower::context::{Lowering, Value};
use crate::lower::object::negated;
use crate::lower::{array, assign, operators};
use crate::tree::Type;

pub fn absolute(cx: &mut Lowering, call: &Call) -> Value {
    let value = common::kept(cx, &call[0]);
    Value::of(call.ty, common::magnitude(cx, value))
}

pub fn imaginary(_cx: &mut Lowering, call: &Call) -> Value {
    let [_, imaginary] = parts(&call[0].scalar());
    Value::of(call.ty, imaginary)
}

pub fn conjugate(_cx: &mut Lowering, call: &Call) -> Value {
    Value::of(call[0].ty, conjugated(call[0].scalar()))
}

pub fn rounded(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, x) = (call.ty, common::kept(cx, &call[0]));
    if !ty.is_integer() {
        return Value::of(
            ty,
            operators::math(
                cx,
                if call.name == "aint" { rt::math::trunc } else { rt::math::round },
                [x],
            ),
        );
    }
    // Conversion cuts towards zero, and what it cuts off is exact. This needs no call, so it vectorises.
    let whole = cx.keep(x.clone().convert(ty.scalar()));
    let rest = cx.keep(x.clone() - whole.clone().convert(x.ty.clone()));
    let (zero, half) = (real(0.0, &x.ty), real(0.5, &x.ty));
    let (rises, falls) = match call.name {
        "nint" => (at_least(rest.clone(), half.clone()), at_least(negated(half), rest)),
        "floor" => (Expr::bool(false), rest.less_than(zero)),
        _ => (zero.less_than(rest), Expr::bool(false)),
    };
    Value::of(ty, whole + rises.convert(ty.scalar()) - falls.convert(ty.scalar()))
}

fn pair(cx: &mut Lowering, call: &Call) -> (Type, Expr, Expr) {
    let (ty, values) = common::widened(cx, call, call.given());
    (ty, values[0].clone(), values[1].clone())
}

pub fn remainder(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, a, p) = pair(cx, call);

    let rest = if ty.is_integer() {
        a % p.clone()
    } else {
        operators::math(cx, rt::math::fmod, [a, p.clone()])
    };
    if call.name == "mod" {
        return Value::of(ty, rest);
    }
    let rest = cx.keep(rest);
    let has_wrong_sign = (!rest.clone().is_zero())
        .and(is_negative(rest.clone()).binary(BinaryOp::Xor, is_negative(p.clone())));
    let rest = has_wrong_sign.select(rest.clone() + p.clone(), rest);
    // A zero has the divisor's sign too.
    Value::of(
        ty,
        if ty.is_integer() { rest } else { operators::math(cx, rt::math::copysign, [rest, p]) },
    )
}

pub fn sign(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, a, b) = pair(cx, call);
    if !ty.is_integer() {
        return Value::of(call[0].ty, operators::math(cx, rt::math::copysign, [a, b]));
    }
    let differs = is_negative(a.clone()).binary(BinaryOp::Xor, is_negative(b));
    Value::of(call[0].ty, differs.select(negated(a.clone()), a))
}

pub fn difference(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, x, y) = pair(cx, call);
    Value::of(ty, y.clone().less_than(x.clone()).select(x - y, Expr::zero(ty.scalar())))
}

pub fn extreme(cx: &mut Lowering, call: &Call) -> Value {
    let is_max = call.name.contains("max");
    if call.given().any(|value| value.ty.is_text()) {
        return extreme_text(cx, call, if is_max { Comparison::Greater } else { Comparison::Less });
    }
    // An argument that may be absent stands for the first, which never is.
    let first = call[0].scalar();
    let present = |value: &Value| {
        Value::of(
            value.ty,
            value.is_present().select(value.scalar(), first.clone().convert(value.ty.scalar())),
        )
    };
    let given: Vec<_> = call.given().map(present).collect();
    let (_, values) = common::widened(cx, call, given.iter());
    let op = if is_max { BinaryOp::Max } else { BinaryOp::Min };
    let best = values.into_iter().reduce(|best, next| best.binary(op, next)).unwrap_or(first);
    Value::of(call.ty, best)
}

fn extreme_text(cx: &mut Lowering, call: &Call, beats: Comparison) -> Value {
    let length = call.given().map(Value::text_length).reduce(Expr::max);
    let best =
        Value { length: length.clone(), ..array::temporary(cx, call[0].ty, length, Vec::new()) };
    assign::assign(cx, &best, call[0].clone());
    for other in call.given().skip(1) {
        cx.when(other.is_present(), |cx| {
            let is_better = operators::compare(cx, beats, other.clone(), best.clone());
            cx.when(is_better, |cx| assign::assign(cx, &best, other.clone()))
        });
    }
    best
}

pub fn library(cx: &mut Lowering, call: &Call) -> Value {
    let family = match call.name {
        "gamma" => rt::math::tgamma,
        "log_gamma" => rt::math::lgamma,
        name => namesake(name.trim_start_matches("bessel_")),
    };
    let (ty, values) = common::widened(cx, call, call.given());
    Value::of(ty, operators::math(cx, family, values))
}

pub fn arc_tangent(cx: &mut Lowering, call: &Call) -> Value {
    let is_pair = call.given().count() == 2;

    library(cx, &Call { name: if is_pair { "atan2" } else { "atan" }, ..call.clone() })
}

pub fn in_degrees(cx: &mut Lowering, call: &Call) -> Value {
    // A wider type keeps multiples of 30 and 45 degrees exact after rounding.
    let wide =
        hir::Type::Float(if call[0].ty == Type::Real(4) { Float::Double } else { Float::Quad });
    let (x, stem) = (call[0].scalar().convert(wide.clone()), call.name.trim_end_matches('d'));
    let degree = operators::math(cx, rt::math::atan, [real(1.0, &wide)]) / real(45.0, &wide);
    let result = match stem.starts_with('a') {
        true => operators::math(cx, namesake(stem), [x]) / degree,
        false => {
            let reduced = operators::math(cx, rt::math::fmod, [x, real(360.0, &wide)]);
            operators::math(cx, namesake(stem), [reduced * degree])
        }
    };
    Value::of(call[0].ty, result)
}

pub fn cotangent(cx: &mut Lowering, call: &Call) -> Value {
    let tangent = match call.name {
        "cotan" => library(cx, &Call { name: "tan", ..call.clone() }),
        _ => in_degrees(cx, &Call { name: "tand", ..call.clone() }),
    };
    Value::of(call.ty, Value::of(call.ty, Expr::i32(1)).scalar() / tangent.scalar())
}

pub fn angle_in_degrees(cx: &mut Lowering, call: &Call) -> Value {
    let wide = hir::Type::Float(if call.ty == Type::Real(4) { Float::Double } else { Float::Quad });
    let angle = operators::math(
        cx,
        rt::math::atan2,
        [0, 1].map(|at| call[at].scalar().convert(wide.clone())),
    );
    let half_turn = operators::math(cx, rt::math::acos, [real(-1.0, &wide)]);
    Value::of(call.ty, angle / half_turn * real(180.0, &wide))
}

/// `exp(x * x) * erfc(x)`, by its asymptotic series where those factors would lose the product.
pub fn scaled_complement(cx: &mut Lowering, call: &Call) -> Value {
    const SERIES_FROM: f64 = 12.0;
    const TERMS: i32 = 40;
    let ty = if call[0].ty == Type::Real(4) { hir::Type::F64 } else { call[0].ty.scalar() };
    let x = cx.keep(call[0].scalar().convert(ty.clone()));
    let (one, square) = (real(1.0, &ty), x.clone() * x.clone());
    let direct = operators::math(cx, rt::math::exp, [square.clone()])
        * operators::math(cx, rt::math::erfc, [x.clone()]);
    let sum = cx.define(one.clone());
    cx.each(&[Expr::i64(TERMS.into())], |cx, term| {
        let odd = ((Expr::i64(TERMS.into()) - term[0].clone()) * 2 - 1).convert(ty.clone());
        common::set(cx, &sum, one.clone() - odd / (real(2.0, &ty) * square) * sum.clone().load());
    });
    let pi = operators::math(cx, rt::math::acos, [real(-1.0, &ty)]);
    let series = sum.load() / (x.clone() * operators::math(cx, rt::math::sqrt, [pi]));
    Value::of(call[0].ty, x.less_than(real(SERIES_FROM, &ty)).select(direct, series))
}

/// `bessel_jn(n, x)`, which is elemental, or `bessel_jn(n1, n2, x)`, for a range of orders.
pub fn bessel(cx: &mut Lowering, call: &Call) -> Value {
    let stem = call.name.trim_start_matches("bessel_");
    let at = move |cx: &mut Lowering, order: Expr, x: &Value| {
        Value::of(
            x.ty,
            operators::math(cx, namesake(stem), [order.convert(hir::Type::I32), x.scalar()]),
        )
    };
    let given: Vec<_> = call.given().cloned().collect();
    match &given[..] {
        [_, _] => array::elemental(cx, given.clone(), call.ty, None, move |cx, each| {
            at(cx, each[0].scalar(), &each[1])
        }),
        [first, last, x] => {
            let (first, x) = (cx.keep(first.index()), array::pin(cx, x.clone()));
            let count = cx.keep((last.index() - first.clone() + 1).max(Expr::i64(0)));
            Value::lazy(x.ty, None, vec![count], move |cx, index| {
                at(cx, first.clone() + index[0].clone(), &x)
            })
        }
        _ => unreachable!("it has two or three arguments"),
    }
}

/// A number as a value of the type `ty`. A BOZ literal gives a real its bits.
fn as_type(value: &Value, ty: Type) -> Expr {
    match (value.ty, value.as_int(), ty) {
        (Type::Boz, Some(bits), Type::Real(_)) => {
            Expr::new(ExprKind::Float(bits as u128), ty.scalar())
        }
        _ => value.scalar().convert(ty.scalar()),
    }
}

pub fn converted(_: &mut Lowering, call: &Call) -> Value {
    Value::of(call.ty, as_type(&call[0], call.ty))
}

pub fn complex(_: &mut Lowering, call: &Call) -> Value {
    if let Type::Complex(_) = call[0].ty {
        return Value::of(call.ty, call[0].scalar());
    }
    let (part, zero) = (call.ty.part(), Expr::zero(call.ty.part().scalar()));
    let imaginary =
        call.get(1).map_or(zero.clone(), |y| y.is_present().select(as_type(y, part), zero));
    Value::of(
        call.ty,
        Expr::intrinsic(
            Intrinsic::MakeComplex,
            [as_type(&call[0], part), imaginary],
            call.ty.scalar(),
        ),
    )
}

pub fn double_product(_: &mut Lowering, call: &Call) -> Value {
    Value::of(call.ty, as_type(&call[0], call.ty) * as_type(&call[1], call.ty))
}

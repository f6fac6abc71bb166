//! The parts and the classes of a real, and kinds that are chosen at run time.

use hir::{BinaryOp, Comparison, Expr, Real, rt};

use super::common;
use super::common::{Call, at_least, is_negative, namesake, real};
use crate::library::model::Model;
use crate::library::model::{INTEGERS, MODELS};
use crate::lower::context::{Lowering, Value};
use crate::lower::object::negated;
use crate::lower::{array, operators, text};
use crate::tree::Type;

fn is_finite(cx: &mut Lowering, x: &Expr, model: &Model) -> Expr {
    operators::math(cx, rt::math::fabs, [x.clone()])
        .compare_quietly(Comparison::LessEqual, model.huge().expr())
}

pub fn part(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, x) = (call[0].ty, common::kept(cx, &call[0]));
    let model = Model::of(ty);
    // Any larger power overflows or underflows every type.
    let limit = Expr::i64(1 << 20);
    let power = call
        .get(1)
        .map(|power| power.index().min(limit.clone()).max(negated(limit)).convert(hir::Type::I32));
    if let (Some(power), "scale" | "ieee_scalb") = (&power, call.name) {
        return Value::of(ty, operators::math(cx, rt::math::scalbn, [x, power.clone()]));
    }
    let is_finite = self::is_finite(cx, &x, model);
    let found = (x.clone().is_zero().or(!is_finite.clone()))
        .select(Expr::i32(0), operators::math(cx, rt::math::ilogb, [x.clone()]) + 1);
    let exponent = cx.keep(found);
    let result = match call.name {
        "exponent" => {
            return Value::of(call.ty, is_finite.select(exponent, Expr::i32(i32::MAX)));
        }
        "spacing" => {
            let gap = operators::math(
                cx,
                rt::math::scalbn,
                [real(1.0, &x.ty), exponent - i64::from(model.digits)],
            );
            x.is_zero().select(model.tiny().expr(), gap.max(model.tiny().expr()))
        }
        "rrspacing" => {
            let magnitude = operators::math(cx, rt::math::fabs, [x]);
            operators::math(cx, rt::math::scalbn, [magnitude, Expr::i32(model.digits) - exponent])
        }
        _ => operators::math(cx, rt::math::scalbn, [x, power.unwrap_or(Expr::i32(0)) - exponent]),
    };
    Value::of(ty, is_finite.select(result, Real::nan(model.format(), 0, false).expr()))
}

/// Only the mold's type matters.
pub fn out_of_range(cx: &mut Lowering, call: &Call) -> Value {
    let (from, to, ty) = (call[0].ty, call[1].ty, call.ty);
    let rounds = common::is_set(cx, call.get(2));
    array::elemental(cx, vec![call[0].clone()], ty, None, move |cx, each| {
        let x = common::kept(cx, &each[0]);
        let is_outside = match (from, to) {
            (Type::Real(_), Type::Integer(kind)) => {
                let [nearest, cut] = [rt::math::round, rt::math::trunc]
                    .map(|it| operators::math(cx, it, [x.clone()]));
                let (whole, limit) = (
                    cx.keep(rounds.clone().select(nearest, cut)),
                    Model::of(from).power_of_two(8 * i32::from(kind) - 1),
                );
                !at_least(whole.clone(), limit.negate().expr()).and(whole.less_than(limit.expr()))
            }
            (Type::Real(_), _) => {
                let narrow = cx.keep(x.clone().convert(to.scalar()));
                is_finite(cx, &x, Model::of(from)).and(!is_finite(cx, &narrow, Model::of(to)))
            }
            (_, Type::Integer(_)) => {
                !x.clone().convert(to.scalar()).convert(x.ty.clone()).equals(x)
            }
            _ => Expr::bool(false),
        };
        Value::of(ty, is_outside)
    })
}

pub fn nearest(cx: &mut Lowering, call: &Call) -> Value {
    let infinity = Real::infinity(Model::of(call[0].ty).format());
    let towards = is_negative(call[1].scalar()).select(infinity.negate().expr(), infinity.expr());
    Value::of(call[0].ty, operators::math(cx, rt::math::nextafter, [call[0].scalar(), towards]))
}

/// The first kind whose condition holds, or `otherwise`.
fn first_kind(
    call: &Call,
    kinds: impl DoubleEndedIterator<Item = (Expr, i32)>,
    otherwise: Expr,
) -> Value {
    let kind =
        kinds.rev().fold(otherwise, |later, (fits, kind)| fits.select(Expr::i32(kind), later));
    Value::of(call.ty, kind)
}

pub fn integer_kind(_: &mut Lowering, call: &Call) -> Value {
    let wanted = call[0].index();
    let offer = |(kind, range)| if call.name == "selected_int_kind" { range } else { 8 * kind };
    let kinds = INTEGERS.map(|row| (at_least(Expr::i64(offer(row).into()), wanted.clone()), row.0));
    first_kind(call, kinds.into_iter(), Expr::i32(-1))
}

pub fn real_kind(_: &mut Lowering, call: &Call) -> Value {
    let [precision, range, radix] = [(0, 0), (1, 0), (2, 2)].map(|(position, usual)| {
        let given =
            call.get(position).map(|it| it.is_present().select(it.index(), Expr::i64(usual)));
        given.unwrap_or(Expr::i64(usual))
    });
    let offers = |model: &Model| {
        [(model.precision, &precision), (model.range, &range)]
            .map(|(has, wanted)| at_least(Expr::i64(has.into()), wanted.clone()))
    };
    let [has_precision, has_range] = offers(&MODELS[MODELS.len() - 1]);
    let failure =
        has_precision.select(Expr::i32(-2), has_range.select(Expr::i32(-1), Expr::i32(-3)));
    let kinds = MODELS.iter().map(|model| {
        let [has_precision, has_range] = offers(model);
        (has_precision.and(has_range), model.kind.into())
    });
    first_kind(call, [(!radix.equals(Expr::i64(2)), -5)].into_iter().chain(kinds), failure)
}

pub fn character_kind(cx: &mut Lowering, call: &Call) -> Value {
    const LOWER_CASE: i32 = 0x20;
    let (given, mut kinds) = (array::copied(cx, &call[0]), Vec::new());
    let start = array::address(cx, &given);
    cx.each(&[given.text_length()], |cx, at| {
        let byte = start.offset_bytes(at[0].clone()).deref();
        let code = byte.clone().load();
        let is_capital = at_least(code.clone(), code.like(b'A'.into()))
            .and(at_least(code.like(b'Z'.into()), code.clone()));
        common::set_if(
            cx,
            is_capital,
            &byte,
            code.clone().binary(BinaryOp::Or, code.like(LOWER_CASE.into())),
        );
    });
    for (name, kind) in [("default", 1), ("ascii", 1), ("iso_10646", 4)] {
        kinds.push((text::compare_text(cx, &given, &Value::text(name.as_bytes())).is_zero(), kind));
    }
    first_kind(call, kinds.into_iter(), Expr::i32(-1))
}

fn is_nan(x: &Expr) -> Expr {
    x.clone().compare(Comparison::NotEqual, x.clone())
}

pub fn classify(cx: &mut Lowering, call: &Call) -> Value {
    let (model, x) = (Model::of(call[0].ty), common::kept(cx, &call[0]));
    let has_sign =
        is_negative(operators::math(cx, rt::math::copysign, [real(1.0, &x.ty), x.clone()]));
    let holds = match call.name {
        "ieee_is_finite" => is_finite(cx, &x, model),
        "ieee_signbit" => has_sign,
        "ieee_is_negative" => has_sign.and(!is_nan(&x)),
        "ieee_is_normal" => {
            let is_large =
                at_least(operators::math(cx, rt::math::fabs, [x.clone()]), model.tiny().expr());
            is_finite(cx, &x, model).and(is_large.or(x.is_zero()))
        }
        _ => is_nan(&x),
    };
    Value::of(call.ty, holds)
}

pub fn ieee_operation(cx: &mut Lowering, call: &Call) -> Value {
    let (widest, values) = common::widened(cx, call, call.given());
    let (family, ty) = match call.name {
        "ieee_unordered" => return Value::of(call.ty, is_nan(&values[0]).or(is_nan(&values[1]))),
        "ieee_copy_sign" => (rt::math::copysign, call[0].ty),
        "ieee_next_after" => (rt::math::nextafter, call[0].ty),
        "ieee_rem" => (rt::math::remainder, widest),
        name => (namesake(name.trim_start_matches("ieee_")), widest),
    };
    let values: Vec<_> = values.into_iter().map(|value| value.convert(ty.scalar())).collect();
    Value::of(ty, operators::math(cx, family, values))
}

//! The models of numbers: their kinds, their limits, and the parts of a real.

use hir::{BinaryOp, Comparison, Expr, Float, Real, rt};

use super::numeric::real;
use super::{Call, at_least, is_negative};
use crate::Result;
use crate::lower::emit::negated;
use crate::lower::{Constant, Lowering, Type, Value, format_of};

struct Model {
    kind: u8,
    digits: i32,
    most_exponent: i32,
    precision: i32,
    range: i32,
}

const MODELS: [Model; 4] = [
    Model { kind: 4, digits: 24, most_exponent: 128, precision: 6, range: 37 },
    Model { kind: 8, digits: 53, most_exponent: 1024, precision: 15, range: 307 },
    Model { kind: 10, digits: 64, most_exponent: 16384, precision: 18, range: 4931 },
    Model { kind: 16, digits: 113, most_exponent: 16384, precision: 33, range: 4931 },
];

/// Each kind of integer, with its decimal range.
const INTEGERS: [(i32, i32); 5] = [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)];

impl Model {
    fn of(ty: Type) -> &'static Model {
        MODELS.iter().find(|model| Some(model.kind) == ty.kind()).unwrap_or(&MODELS[0])
    }

    fn format(&self) -> Float {
        format_of(self.kind)
    }

    fn power_of_two(&self, exponent: i32) -> Real {
        Real::parse(&format!("0x1p{exponent}"), self.format())
            .expect("the text is a hexadecimal real")
    }

    fn tiny(&self) -> Real {
        Real::smallest_normal(self.format())
    }

    fn huge(&self) -> Real {
        let mantissa =
            self.power_of_two(1).binary(BinaryOp::Subtract, self.power_of_two(1 - self.digits));
        let huge = mantissa.and_then(|mantissa| {
            mantissa.binary(BinaryOp::Multiply, self.power_of_two(self.most_exponent - 1))
        });
        huge.expect("reals subtract and multiply")
    }
}

/// The largest finite value of an integer or real type.
pub fn huge(ty: Type) -> Constant {
    match ty {
        Type::Real(_) => Constant::Real(Model::of(ty).huge()),
        _ => Constant::Int(i128::MAX >> (128 - 8 * u32::from(ty.kind().unwrap_or(16)))),
    }
}

pub fn property(this: &mut Lowering, call: &Call) -> Result<Value> {
    let ty = if call[0].ty == Type::Boz { Type::Integer(16) } else { call[0].ty };
    let (model, kind) = (Model::of(ty), i32::from(ty.kind().unwrap_or(0)));
    let number = match (call.name, ty.is_integer()) {
        ("huge", _) => return Ok(Value::constant(ty, huge(ty))),
        ("tiny", _) => return Ok(Value::constant(ty, Constant::Real(model.tiny()))),
        ("epsilon", _) => {
            return Ok(Value::constant(ty, Constant::Real(model.power_of_two(1 - model.digits))));
        }
        ("bit_size", _) => return Ok(Value::of(ty, Expr::i32(8 * kind))),
        ("kind", _) => kind,
        ("radix", _) => 2,
        ("digits", true) => 8 * kind - 1,
        ("digits", false) => model.digits,
        ("range", true) => {
            INTEGERS.iter().find(|(own, _)| *own == kind).map_or(0, |(_, range)| *range)
        }
        ("range", false) => model.range,
        ("precision", _) => model.precision,
        ("maxexponent", _) => model.most_exponent,
        _ => 3 - model.most_exponent,
    };
    Ok(Value::of(this.default_integer(), Expr::i32(number)))
}

fn is_finite(this: &mut Lowering, x: &Expr, model: &Model) -> Expr {
    this.math(rt::math::fabs, [x.clone()])
        .compare_quietly(Comparison::LessEqual, model.huge().expr())
}

pub fn part(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, x) = (call[0].ty, this.kept(&call[0]));
    let model = Model::of(ty);
    // Any larger power overflows or underflows every type.
    let limit = Expr::i64(1 << 20);
    let power = call.get(1).map(|power| {
        this.index(power).min(limit.clone()).max(negated(limit)).convert(hir::Type::I32)
    });
    if let (Some(power), "scale" | "ieee_scalb") = (&power, call.name) {
        return Ok(Value::of(ty, this.math(rt::math::scalbn, [x, power.clone()])));
    }
    let is_finite = is_finite(this, &x, model);
    let found = (x.clone().is_zero().or(!is_finite.clone()))
        .select(Expr::i32(0), this.math(rt::math::ilogb, [x.clone()]) + 1);
    let exponent = this.keep(found);
    let result = match call.name {
        "exponent" => {
            return Ok(Value::of(
                this.default_integer(),
                is_finite.select(exponent, Expr::i32(i32::MAX)),
            ));
        }
        "spacing" => {
            let gap =
                this.math(rt::math::scalbn, [real(1.0, &x.ty), exponent - i64::from(model.digits)]);
            x.is_zero().select(model.tiny().expr(), gap.max(model.tiny().expr()))
        }
        "rrspacing" => {
            let magnitude = this.math(rt::math::fabs, [x]);
            this.math(rt::math::scalbn, [magnitude, Expr::i32(model.digits) - exponent])
        }
        _ => this.math(rt::math::scalbn, [x, power.unwrap_or(Expr::i32(0)) - exponent]),
    };
    Ok(Value::of(ty, is_finite.select(result, Real::nan(model.format(), 0, false).expr())))
}

pub fn nearest(this: &mut Lowering, call: &Call) -> Result<Value> {
    let infinity = Real::infinity(Model::of(call[0].ty).format());
    let towards =
        is_negative(this.scalar(&call[1])).select(infinity.negate().expr(), infinity.expr());
    Ok(Value::of(call[0].ty, this.math(rt::math::nextafter, [this.scalar(&call[0]), towards])))
}

/// The first kind whose condition holds, or `otherwise`.
fn first_kind(
    this: &Lowering,
    kinds: impl DoubleEndedIterator<Item = (Expr, i32)>,
    otherwise: Expr,
) -> Result<Value> {
    let kind =
        kinds.rev().fold(otherwise, |later, (fits, kind)| fits.select(Expr::i32(kind), later));
    Ok(Value::of(this.default_integer(), kind))
}

pub fn integer_kind(this: &mut Lowering, call: &Call) -> Result<Value> {
    let wanted = this.index(&call[0]);
    let offer = |(kind, range)| if call.name == "selected_int_kind" { range } else { 8 * kind };
    let kinds = INTEGERS.map(|row| (at_least(Expr::i64(offer(row).into()), wanted.clone()), row.0));
    first_kind(this, kinds.into_iter(), Expr::i32(-1))
}

pub fn real_kind(this: &mut Lowering, call: &Call) -> Result<Value> {
    let [precision, range, radix] = [(0, 0), (1, 0), (2, 2)].map(|(position, usual)| {
        let given = call
            .get(position)
            .map(|it| super::is_present(it).select(this.index(it), Expr::i64(usual)));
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
    first_kind(this, [(!radix.equals(Expr::i64(2)), -5)].into_iter().chain(kinds), failure)
}

pub fn character_kind(this: &mut Lowering, call: &Call) -> Result<Value> {
    const LOWER_CASE: i32 = 0x20;
    let (given, mut kinds) = (this.copied(&call[0])?, Vec::new());
    let start = this.address(&given)?;
    this.each(&[given.text_length()], |this, at| {
        let byte = start.offset_bytes(at[0].clone()).deref();
        this.set(
            &byte,
            byte.clone().load().binary(BinaryOp::Or, Expr::int(LOWER_CASE, hir::Type::U8)),
        );
        Ok(())
    })?;
    for name in ["default", "ascii"] {
        kinds.push((this.compare_text(&given, &Value::text(name.as_bytes()))?.is_zero(), 1));
    }
    first_kind(this, kinds.into_iter(), Expr::i32(-1))
}

fn is_nan(x: &Expr) -> Expr {
    x.clone().compare(Comparison::NotEqual, x.clone())
}

pub fn classify(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (model, x) = (Model::of(call[0].ty), this.kept(&call[0]));
    let has_sign = is_negative(this.math(rt::math::copysign, [real(1.0, &x.ty), x.clone()]));
    let holds = match call.name {
        "ieee_is_finite" => is_finite(this, &x, model),
        "ieee_signbit" => has_sign,
        "ieee_is_negative" => has_sign.and(!is_nan(&x)),
        "ieee_is_normal" => {
            let is_large = at_least(this.math(rt::math::fabs, [x.clone()]), model.tiny().expr());
            is_finite(this, &x, model).and(is_large.or(x.is_zero()))
        }
        _ => is_nan(&x),
    };
    this.logical_result(holds)
}

pub fn ieee_operation(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (widest, values) = this.widened(call, call.given())?;
    let (family, ty) = match call.name {
        "ieee_unordered" => return this.logical_result(is_nan(&values[0]).or(is_nan(&values[1]))),
        "ieee_copy_sign" => (rt::math::copysign, call[0].ty),
        "ieee_next_after" => (rt::math::nextafter, call[0].ty),
        "ieee_rem" => (rt::math::remainder, widest),
        name => (super::numeric::namesake(name.trim_start_matches("ieee_")), widest),
    };
    let values: Vec<_> = values.into_iter().map(|value| value.convert(ty.scalar())).collect();
    Ok(Value::of(ty, this.math(family, values)))
}

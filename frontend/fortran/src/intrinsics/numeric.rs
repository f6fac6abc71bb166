//! Conversions, arithmetic, and the functions that the math library computes.

use hir::rt::Precision;
use hir::rt::math::Family;
use hir::{BinaryOp, Expr, ExprKind, Float, Intrinsic, Real, UnaryOp, rt};

use super::{Call, is_negative, is_present};
use crate::Result;
use crate::lower::emit::negated;
use crate::lower::{Lowering, Type, Value};

/// The math library's functions for an intrinsic that shares their name.
pub(super) fn namesake(name: &str) -> &'static Family {
    Family::named(name).expect("the table of intrinsics sends no other name here")
}

/// A constant of a real type.
pub fn real(value: f64, ty: &hir::Type) -> Expr {
    Real::from_f64(value, Float::Double).expr().convert(ty.clone())
}

pub fn parts(complex: &Expr) -> [Expr; 2] {
    let part = match complex.ty {
        hir::Type::Complex(part) => hir::Type::Float(part),
        _ => return [complex.clone(), Expr::zero(complex.ty.clone())],
    };
    [Intrinsic::RealPart, Intrinsic::ImaginaryPart]
        .map(|which| Expr::intrinsic(which, [complex.clone()], part.clone()))
}

pub fn conjugated(value: Expr) -> Expr {
    match value.ty.clone() {
        ty @ hir::Type::Complex(_) => {
            Expr::new(ExprKind::Unary(UnaryOp::Conjugate, Box::new(value)), ty)
        }
        _ => value,
    }
}

impl Lowering {
    /// Calls the family's function for the type of its last real or complex argument.
    pub fn math(&mut self, family: &Family, arguments: impl Into<Vec<Expr>>) -> Expr {
        let arguments = arguments.into();
        let function = arguments.iter().rev().find_map(|argument| match argument.ty {
            hir::Type::Float(format) => Some(family.real(format.precision())),
            hir::Type::Complex(format) => family.complex(format.precision()),
            _ => None,
        });
        self.module.call_prototype(function.unwrap_or(family.real(Precision::Double)), arguments)
    }

    /// The type to which some numbers of one class all convert without loss, and their values in it.
    pub(super) fn widened<'v>(
        &mut self,
        call: &Call,
        values: impl Iterator<Item = &'v Value>,
    ) -> Result<(Type, Vec<Expr>)> {
        let values: Vec<_> = values.collect();
        let types = values.iter().map(|value| value.ty).filter(|&ty| ty != Type::Boz);
        let ty = types.clone().max_by_key(|ty| ty.kind()).unwrap_or(self.default_integer());
        let is_alike =
            types.clone().all(|each| std::mem::discriminant(&each) == std::mem::discriminant(&ty));
        self.require(is_alike, call, "arguments of one type")?;
        Ok((
            ty,
            values.iter().map(|value| self.keep(self.scalar(value).convert(ty.scalar()))).collect(),
        ))
    }

    pub(super) fn magnitude(&mut self, value: Expr) -> Expr {
        match value.ty {
            hir::Type::Int { .. } => {
                is_negative(value.clone()).select(negated(value.clone()), value)
            }
            hir::Type::Complex(_) => self.math(rt::math::hypot, parts(&value)),
            _ => self.math(rt::math::fabs, [value]),
        }
    }
}

fn real_type(ty: Type) -> Type {
    if let Type::Complex(kind) = ty { Type::Real(kind) } else { ty }
}

pub fn absolute(this: &mut Lowering, call: &Call) -> Result<Value> {
    let value = this.kept(&call[0]);
    Ok(Value::of(real_type(call[0].ty), this.magnitude(value)))
}

pub fn imaginary(this: &mut Lowering, call: &Call) -> Result<Value> {
    let [_, imaginary] = parts(&this.scalar(&call[0]));
    Ok(Value::of(real_type(call[0].ty), imaginary))
}

pub fn conjugate(this: &mut Lowering, call: &Call) -> Result<Value> {
    Ok(Value::of(call[0].ty, conjugated(this.scalar(&call[0]))))
}

/// A number as a value of the type `ty`. A BOZ literal gives a real its bits.
fn as_type(this: &Lowering, value: &Value, ty: Type) -> Expr {
    match (value.ty, value.as_int(), ty) {
        (Type::Boz, Some(bits), Type::Real(_)) => {
            Expr::new(ExprKind::Float(bits as u128), ty.scalar())
        }
        _ => this.scalar(value).convert(ty.scalar()),
    }
}

pub fn converted(this: &mut Lowering, call: &Call) -> Result<Value> {
    let usual = match (call.name, call[0].ty) {
        ("int", _) => this.default_integer(),
        ("logical", _) => this.default_logical(),
        ("dble", _) => this.default_double(),
        ("real", Type::Complex(kind)) => Type::Real(kind),
        _ => this.default_real(),
    };
    let ty = this.kind_argument(usual, call, 1)?;
    Ok(Value::of(ty, as_type(this, &call[0], ty)))
}

pub fn complex(this: &mut Lowering, call: &Call) -> Result<Value> {
    let widest =
        call.given().map(|value| value.ty).filter(|ty| !ty.is_integer()).max_by_key(|ty| ty.kind());
    let usual = match call.name {
        "dcmplx" => this.default_double(),
        "complex" => widest.map_or(this.default_real(), real_type),
        _ => this.default_real(),
    };
    let part = this.kind_argument(usual, call, 2)?;
    let ty = Type::Complex(part.kind().unwrap_or(4));
    if let Type::Complex(_) = call[0].ty {
        this.require(call.get(1).is_none(), call, "no `y` where `x` is complex")?;
        return Ok(Value::of(ty, this.scalar(&call[0])));
    }
    let zero = Expr::zero(part.scalar());
    let imaginary =
        call.get(1).map_or(zero.clone(), |y| is_present(y).select(as_type(this, y, part), zero));
    Ok(Value::of(
        ty,
        Expr::intrinsic(
            Intrinsic::MakeComplex,
            [as_type(this, &call[0], part), imaginary],
            ty.scalar(),
        ),
    ))
}

pub fn rounded(this: &mut Lowering, call: &Call) -> Result<Value> {
    let usual = if call.name.starts_with('a') { call[0].ty } else { this.default_integer() };
    let (ty, x) = (this.kind_argument(usual, call, 1)?, this.kept(&call[0]));
    if !ty.is_integer() {
        return Ok(Value::of(
            ty,
            this.math(if call.name == "aint" { rt::math::trunc } else { rt::math::round }, [x]),
        ));
    }
    // Conversion cuts towards zero, and what it cuts off is exact. This needs no call, so it vectorises.
    let whole = this.keep(x.clone().convert(ty.scalar()));
    let rest = this.keep(x.clone() - whole.clone().convert(x.ty.clone()));
    let (zero, half) = (real(0.0, &x.ty), real(0.5, &x.ty));
    let (rises, falls) = match call.name {
        "nint" => {
            (super::at_least(rest.clone(), half.clone()), super::at_least(negated(half), rest))
        }
        "floor" => (Expr::bool(false), rest.less_than(zero)),
        _ => (zero.less_than(rest), Expr::bool(false)),
    };
    Ok(Value::of(ty, whole + rises.convert(ty.scalar()) - falls.convert(ty.scalar())))
}

fn pair(this: &mut Lowering, call: &Call) -> Result<(Type, Expr, Expr)> {
    let (ty, values) = this.widened(call, call.given())?;
    Ok((ty, values[0].clone(), values[1].clone()))
}

pub fn remainder(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, a, p) = pair(this, call)?;
    this.require(p.as_int() != Some(0) || !ty.is_integer(), call, "a divisor that is not zero")?;
    let rest =
        if ty.is_integer() { a % p.clone() } else { this.math(rt::math::fmod, [a, p.clone()]) };
    if call.name == "mod" {
        return Ok(Value::of(ty, rest));
    }
    let rest = this.keep(rest);
    let has_wrong_sign = (!rest.clone().is_zero())
        .and(is_negative(rest.clone()).binary(BinaryOp::Xor, is_negative(p.clone())));
    Ok(Value::of(ty, has_wrong_sign.select(rest.clone() + p, rest)))
}

pub fn sign(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, a, b) = pair(this, call)?;
    if !ty.is_integer() {
        return Ok(Value::of(call[0].ty, this.math(rt::math::copysign, [a, b])));
    }
    let differs = is_negative(a.clone()).binary(BinaryOp::Xor, is_negative(b));
    Ok(Value::of(call[0].ty, differs.select(negated(a.clone()), a)))
}

pub fn difference(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, x, y) = pair(this, call)?;
    Ok(Value::of(ty, y.clone().less_than(x.clone()).select(x - y, Expr::zero(ty.scalar()))))
}

pub fn double_product(this: &mut Lowering, call: &Call) -> Result<Value> {
    let ty = this.default_double();
    Ok(Value::of(ty, as_type(this, &call[0], ty) * as_type(this, &call[1], ty)))
}

pub fn extreme(this: &mut Lowering, call: &Call) -> Result<Value> {
    let is_max = call.name.contains("max");
    if call.given().any(|value| value.ty == Type::Character) {
        return extreme_text(this, call, if is_max { ">" } else { "<" });
    }
    // An argument that may be absent stands for the first, which never is.
    let first = this.scalar(&call[0]);
    let present = |value: &Value| {
        Value::of(
            value.ty,
            is_present(value).select(this.scalar(value), first.clone().convert(value.ty.scalar())),
        )
    };
    let given: Vec<_> = call.given().map(present).collect();
    let (ty, values) = this.widened(call, given.iter())?;
    let op = if is_max { BinaryOp::Max } else { BinaryOp::Min };
    let best = values.into_iter().reduce(|best, next| best.binary(op, next)).unwrap_or(first);
    Ok(match call.name {
        "amax0" | "amin0" => Value::of(this.default_real(), best),
        "max1" | "min1" => Value::of(this.default_integer(), best),
        _ => Value::of(ty, best),
    })
}

fn extreme_text(this: &mut Lowering, call: &Call, beats: &str) -> Result<Value> {
    let length = call.given().map(Value::text_length).reduce(Expr::max);
    let best =
        Value { length: length.clone(), ..this.temporary(Type::Character, length, Vec::new()) };
    this.assign(&best, call[0].clone(), call.span)?;
    for other in call.given().skip(1) {
        this.when(is_present(other), |this| {
            let is_better = this.binary(beats, other.clone(), best.clone(), call.span)?;
            this.when(this.truth(&is_better), |this| this.assign(&best, other.clone(), call.span))
        })?;
    }
    Ok(best)
}

pub fn library(this: &mut Lowering, call: &Call) -> Result<Value> {
    let family = match call.name {
        "gamma" => rt::math::tgamma,
        "log_gamma" => rt::math::lgamma,
        name => namesake(name.trim_start_matches("bessel_")),
    };
    let (ty, values) = this.widened(call, call.given())?;
    Ok(Value::of(ty, this.math(family, values)))
}

pub fn arc_tangent(this: &mut Lowering, call: &Call) -> Result<Value> {
    let is_pair =
        call.given().count() == 2 && call.given().all(|value| matches!(value.ty, Type::Real(_)));
    this.require(is_pair || call.given().count() == 1, call, "one argument, or two that are real")?;
    library(this, &Call { name: if is_pair { "atan2" } else { "atan" }, ..call.clone() })
}

pub fn in_degrees(this: &mut Lowering, call: &Call) -> Result<Value> {
    // A wider type keeps multiples of 30 and 45 degrees exact after rounding.
    let wide =
        hir::Type::Float(if call[0].ty == Type::Real(4) { Float::Double } else { Float::Quad });
    let (x, stem) = (this.scalar(&call[0]).convert(wide.clone()), call.name.trim_end_matches('d'));
    let degree = this.math(rt::math::atan, [real(1.0, &wide)]) / real(45.0, &wide);
    let result = match stem.starts_with('a') {
        true => this.math(namesake(stem), [x]) / degree,
        false => {
            let reduced = this.math(rt::math::fmod, [x, real(360.0, &wide)]);
            this.math(namesake(stem), [reduced * degree])
        }
    };
    Ok(Value::of(call[0].ty, result))
}

/// `exp(x * x) * erfc(x)`, by its asymptotic series where those factors would lose the product.
pub fn scaled_complement(this: &mut Lowering, call: &Call) -> Result<Value> {
    const SERIES_FROM: f64 = 12.0;
    const TERMS: i32 = 40;
    let ty = if call[0].ty == Type::Real(4) { hir::Type::F64 } else { call[0].ty.scalar() };
    let x = this.keep(this.scalar(&call[0]).convert(ty.clone()));
    let (one, square) = (real(1.0, &ty), x.clone() * x.clone());
    let direct =
        this.math(rt::math::exp, [square.clone()]) * this.math(rt::math::erfc, [x.clone()]);
    let sum = this.define(one.clone());
    this.each(&[Expr::i64(TERMS.into())], |this, term| {
        let odd = ((Expr::i64(TERMS.into()) - term[0].clone()) * 2 - 1).convert(ty.clone());
        this.set(&sum, one.clone() - odd / (real(2.0, &ty) * square) * sum.clone().load());
        Ok(())
    })?;
    let pi = this.math(rt::math::acos, [real(-1.0, &ty)]);
    let series = sum.load() / (x.clone() * this.math(rt::math::sqrt, [pi]));
    Ok(Value::of(call[0].ty, x.less_than(real(SERIES_FROM, &ty)).select(direct, series)))
}

/// `bessel_jn(n, x)`, which is elemental, or `bessel_jn(n1, n2, x)`, for a range of orders.
pub fn bessel(this: &mut Lowering, call: &Call) -> Result<Value> {
    let stem = call.name.trim_start_matches("bessel_");
    let at = move |this: &mut Lowering, order: Expr, x: &Value| {
        Ok(Value::of(
            x.ty,
            this.math(namesake(stem), [order.convert(hir::Type::I32), this.scalar(x)]),
        ))
    };
    let given: Vec<_> = call.given().cloned().collect();
    match &given[..] {
        [n, x] if n.ty.is_integer() && matches!(x.ty, Type::Real(_)) => {
            this.elemental(given.clone(), call.span, move |this, each| {
                at(this, this.scalar(&each[0]), &each[1])
            })
        }
        [first, last, x]
            if last.ty.is_integer()
                && matches!(x.ty, Type::Real(_))
                && given.iter().all(|it| it.rank() == 0) =>
        {
            let (first, x) = (this.keep(this.index(first)), this.pin(x.clone()));
            let count = this.keep((this.index(last) - first.clone() + 1).max(Expr::i64(0)));
            Ok(Value::lazy(x.ty, None, vec![count], &[], move |this, index| {
                at(this, first.clone() + index[0].clone(), &x)
            }))
        }
        _ => Err(this.error(
            call.span,
            format!("`{}` needs one or two integer orders, and then a real", call.name),
        )),
    }
}

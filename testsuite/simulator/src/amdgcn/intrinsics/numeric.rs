//! The intrinsics that compute one scalar from others. AMD's approximations give the nearest value.

use std::sync::LazyLock;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use crate::amdgcn::Result;
use crate::amdgcn::arithmetic::to_integer;
use crate::amdgcn::scalars::Element;
use crate::amdgcn::shape::Scalar;
use crate::real::{self, Real};

/// The operations of two operands that a vector can be reduced by.
pub fn combine(name: &str, it: Element<'_>) -> Result<Scalar> {
    let part = it.part;
    match name {
        "add" => it.on_bits(|[a, b]| a.wrapping_add(b)),
        "sub" => it.on_bits(|[a, b]| a.wrapping_sub(b)),
        "mul" => it.on_bits(|[a, b]| a.wrapping_mul(b)),
        "and" => it.on_bits(|[a, b]| a & b),
        "or" => it.on_bits(|[a, b]| a | b),
        "xor" => it.on_bits(|[a, b]| a ^ b),
        "umin" => it.on_bits(|[a, b]| a.min(b)),
        "umax" => it.on_bits(|[a, b]| a.max(b)),
        "smin" => it.on_bits(move |[a, b]| part.signed(a).min(part.signed(b)) as u128),
        "smax" => it.on_bits(move |[a, b]| part.signed(a).max(part.signed(b)) as u128),
        "fadd" => it.on_reals(|[a, b]| a + b),
        "fmul" => it.on_reals(|[a, b]| a * b),
        "fmin" | "minnum" | "minimumnum" => it.on_reals(|[a, b]| real::minimum(a, b)),
        "fmax" | "maxnum" | "maximumnum" => it.on_reals(|[a, b]| real::maximum(a, b)),
        "fminimum" | "minimum" => {
            it.on_reals(
                |[a, b]| if a.is_nan() || b.is_nan() { f64::NAN } else { real::minimum(a, b) },
            )
        }
        "fmaximum" | "maximum" => {
            it.on_reals(
                |[a, b]| if a.is_nan() || b.is_nan() { f64::NAN } else { real::maximum(a, b) },
            )
        }
        _ => Err(format!("the machine has no `llvm.{name}`")),
    }
}

/// Whether `sadd`, `umul` or their kin overflows.
pub fn overflows(name: &str, it: Element<'_>) -> Result<Scalar> {
    type Checked<T> = fn(T, T) -> Option<T>;
    let (signed, unsigned): (Checked<i128>, Checked<u128>) = match &name[1..] {
        "add" => (i128::checked_add, u128::checked_add),
        "sub" => (i128::checked_sub, u128::checked_sub),
        _ => (i128::checked_mul, u128::checked_mul),
    };
    let (part, is_signed) = (it.operands[0].part, name.starts_with('s'));
    it.on_bits(move |[a, b]| {
        u128::from(match is_signed {
            true => signed(part.signed(a), part.signed(b))
                .is_none_or(|exact| part.signed(exact as u128) != exact),
            false => unsigned(a, b).is_none_or(|exact| exact > part.mask()),
        })
    })
}

pub fn element(name: &str, it: Element<'_>) -> Result<Scalar> {
    let (part, from) = (it.part, it.operands.first().map_or(it.part, |first| first.part));
    let (bits, most) = (part.bits, (part.mask() >> 1) as i128);
    match name {
        "abs" => it.on_bits(move |[a]| part.signed(a).unsigned_abs()),
        "ctpop" => it.on_bits(|[a]| a.count_ones().into()),
        "ctlz" => it.on_bits(move |[a]| (a.leading_zeros() - (128 - bits)).into()),
        "cttz" => it.on_bits(move |[a]| a.trailing_zeros().min(bits).into()),
        "bswap" => it.on_bits(move |[a]| a.swap_bytes() >> (128 - bits)),
        "bitreverse" => it.on_bits(move |[a]| a.reverse_bits() >> (128 - bits)),
        "fshl" | "fshr" => {
            let is_left = name == "fshl";
            it.on_bits(move |[high, low, count]| {
                let count = (count % u128::from(bits)) as u32;
                let up = if is_left { count } else { bits - count };
                high.unbounded_shl(up) | low.unbounded_shr(bits - up)
            })
        }
        "uadd.sat" => it.on_bits(move |[a, b]| a.saturating_add(b).min(part.mask())),
        "usub.sat" => it.on_bits(|[a, b]| a.saturating_sub(b)),
        "sadd.sat" => it.on_bits(move |[a, b]| {
            part.signed(a).saturating_add(part.signed(b)).clamp(!most, most) as u128
        }),
        "ssub.sat" => it.on_bits(move |[a, b]| {
            part.signed(a).saturating_sub(part.signed(b)).clamp(!most, most) as u128
        }),
        "ucmp" => it.on_bits(|[a, b]| a.cmp(&b) as i128 as u128),
        "scmp" => it.on_bits(move |[a, b]| from.signed(a).cmp(&from.signed(b)) as i128 as u128),
        "fptosi.sat" => to_integer(it, true),
        "fptoui.sat" => to_integer(it, false),
        "fabs" => it.on_bits(move |[a]| a & most as u128),
        "copysign" => it.on_bits(move |[a, b]| a & most as u128 | b & !most as u128),
        _ => match from.real {
            Some(real) => floating(name, real, it),
            None => combine(name, it),
        },
    }
}

fn floating(name: &str, real: Real, it: Element<'_>) -> Result<Scalar> {
    let read = move |bits: u128| real.read(bits as u64);
    let function: fn(f64) -> f64 = match name {
        "fma" | "fmuladd" => {
            return it.on_bits(move |operands: [u128; 3]| {
                real.multiply_add(operands.map(|bits| bits as u64)).into()
            });
        }
        "ldexp" => {
            let power = it.operands[1].part;
            return it.on_bits(move |[a, count]| {
                real.write(scaled(read(a), power.signed(count).clamp(-9999, 9999) as i32)).into()
            });
        }
        "lround" | "llround" => return it.on_bits(move |[a]| read(a).round() as i128 as u128),
        "lrint" | "llrint" => {
            return it.on_bits(move |[a]| read(a).round_ties_even() as i128 as u128);
        }
        "is.fpclass" | "amdgcn.class" => {
            return it.on_bits(move |[a, classes]| classes >> class(real, a as u64) & 1);
        }
        "amdgcn.frexp.exp" => return it.on_bits(move |[a]| split(read(a)).1 as u128),
        "amdgcn.trig.preop" => {
            return it.on_bits(|[a, segment]| {
                bits_of_two_over_pi(a as u64, segment as u32).to_bits().into()
            });
        }
        "amdgcn.fract" => {
            let below_one = real.read(real.write(1.0) - 1);
            return it.on_reals(move |[a]| {
                if a.is_finite() { (a - a.floor()).min(below_one) } else { f64::NAN }
            });
        }
        "amdgcn.frexp.mant" => |a| split(a).0,
        "amdgcn.rcp" => f64::recip,
        "amdgcn.rsq" => |a| a.sqrt().recip(),
        "sqrt" | "amdgcn.sqrt" => f64::sqrt,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        "trunc" => f64::trunc,
        "round" => f64::round,
        "rint" | "nearbyint" | "roundeven" => f64::round_ties_even,
        // The code generator has these in single precision only.
        _ if real == Real::Double => return combine(name, it),
        "exp" => f64::exp,
        "exp2" | "amdgcn.exp2" => f64::exp2,
        "exp10" => |a| 10_f64.powf(a),
        "log" => f64::ln,
        "log2" | "amdgcn.log" => f64::log2,
        "log10" => f64::log10,
        _ => return combine(name, it),
    };
    it.on_reals(move |[a]| function(a))
}

fn scaled(value: f64, power: i32) -> f64 {
    if power.abs() < 1000 {
        return value * f64::from_bits(((1023 + power) as u64) << 52);
    }
    f64::from_bits(Double::from_bits(value.to_bits().into()).scalbn(power).to_bits() as u64)
}

/// As C's `frexp`.
fn split(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let exponent = Double::from_bits(value.to_bits().into()).ilogb() + 1;
    (scaled(value, -exponent), exponent)
}

/// The bit of a class test: two for NaNs, and then from negative infinity upwards.
fn class(real: Real, bits: u64) -> u32 {
    let value = real.read(bits);
    if value.is_nan() {
        return u32::from(bits & real.write(f64::NAN) == real.write(f64::NAN));
    }
    let magnitude = value.abs();
    let rank = u32::from(magnitude > 0.0)
        + u32::from(magnitude >= real.least_normal())
        + u32::from(value.is_infinite());
    if bits & real.sign() == 0 { 6 + rank } else { 5 - rank }
}

/// `V_TRIG_PREOP_F64`: 53 bits of 2/π, from a place that suits the size of the angle.
fn bits_of_two_over_pi(angle: u64, segment: u32) -> f64 {
    static FRACTION: LazyLock<Vec<bool>> = LazyLock::new(two_over_pi);
    let exponent = (angle >> 52 & 0x7ff) as usize;
    let shift = (segment as usize & 31) * 53 + exponent.saturating_sub(1077);
    let bits = (shift..shift + 53)
        .fold(0_u64, |bits, place| bits << 1 | u64::from(FRACTION.get(place) == Some(&true)));
    scaled(bits as f64, if exponent >= 1968 { 128 } else { 0 } - 53 - shift as i32)
}

/// The first 1,201 bits after the point, with π from Machin's formula.
fn two_over_pi() -> Vec<bool> {
    use num_bigint::BigInt;
    const BITS: u64 = 1201;
    let one = BigInt::from(1) << (BITS + 64);
    let arctangent_of_inverse = |x: i32| -> BigInt {
        let powers = std::iter::successors(Some(&one / x), |power| Some(-power / (x * x)));
        powers
            .take_while(|power| power.bits() > 0)
            .zip((1..).step_by(2))
            .map(|(power, odd)| power / odd)
            .sum()
    };
    let pi = 16 * arctangent_of_inverse(5) - 4 * arctangent_of_inverse(239);
    let quotient: BigInt = (&one << (BITS + 1)) / pi;
    (0..BITS).rev().map(|place| quotient.bit(place)).collect()
}

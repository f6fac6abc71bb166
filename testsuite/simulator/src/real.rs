//! Floating-point formats and rounding. The host's `f64` serves for rounding to nearest, since
//! rounding its result again to a narrower format changes nothing for `+ - * /` and square roots.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Real {
    Half,
    Single,
    Double,
}

pub const NEAREST: Round = Round::NearestTiesToEven;

/// Runs a block with `$format` as the exact type of this format.
macro_rules! exactly {
    ($real:expr, $format:ident => $value:expr) => {
        match $real {
            Real::Half => exactly!(@ Half, $format, $value),
            Real::Single => exactly!(@ Single, $format, $value),
            Real::Double => exactly!(@ Double, $format, $value),
        }
    };
    (@ $type:ty, $format:ident, $value:expr) => {{
        type $format = $type;
        let value: $format = $value;
        value.to_bits() as u64
    }};
}

impl Real {
    pub fn bits(self) -> u32 {
        match self {
            Real::Half => 16,
            Real::Single => 32,
            Real::Double => 64,
        }
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn least_normal(self) -> f64 {
        match self {
            Real::Half => 1.0 / 16384.0,
            Real::Single => f32::MIN_POSITIVE.into(),
            Real::Double => f64::MIN_POSITIVE,
        }
    }

    #[inline(always)]
    pub fn read(self, bits: u64) -> f64 {
        match self {
            Real::Half => widen_half(bits),
            Real::Single => f32::from_bits(bits as u32).into(),
            Real::Double => f64::from_bits(bits),
        }
    }

    #[inline(always)]
    pub fn write(self, value: f64) -> u64 {
        match self {
            Real::Half => self.round(value, NEAREST),
            Real::Single => (value as f32).to_bits().into(),
            Real::Double => value.to_bits(),
        }
    }

    #[inline(never)]
    pub fn round(self, value: f64, round: Round) -> u64 {
        let value = Double::from_bits(value.to_bits().into());
        exactly!(self, F => value.convert_r(round, &mut false).value)
    }

    pub fn of_integer(self, magnitude: u128, is_negative: bool, round: Round) -> u64 {
        if magnitude < 1 << 53 && round == NEAREST {
            let value = magnitude as u64 as f64;
            return self.write(if is_negative { -value } else { value });
        }
        exactly!(self, F => match is_negative {
            true => -F::from_u128_r(magnitude, -round).value,
            false => F::from_u128_r(magnitude, round).value,
        })
    }

    #[inline(always)]
    pub fn multiply_add(self, [a, b, c]: [u64; 3]) -> u64 {
        let single = |bits| f32::from_bits(bits as u32);
        match self {
            Real::Half => self.multiply_add_rounded([a, b, c], NEAREST),
            Real::Single => single(a).mul_add(single(b), single(c)).to_bits().into(),
            Real::Double => self.read(a).mul_add(self.read(b), self.read(c)).to_bits(),
        }
    }

    #[inline(never)]
    pub fn multiply_add_rounded(self, operands: [u64; 3], round: Round) -> u64 {
        exactly!(self, F => {
            let [a, b, c] = operands.map(|bits| F::from_bits(bits.into()));
            a.mul_add_r(b, c, round).value
        })
    }

    pub fn multiply_rounded(self, a: u64, b: u64, round: Round) -> u64 {
        exactly!(self, F => F::from_bits(a.into()).mul_r(F::from_bits(b.into()), round).value)
    }

    pub fn divide_rounded(self, a: u64, b: u64, round: Round) -> u64 {
        exactly!(self, F => F::from_bits(a.into()).div_r(F::from_bits(b.into()), round).value)
    }

    pub fn root_rounded(self, a: u64, round: Round) -> u64 {
        let quad = |bits| -> Quad {
            Double::from_bits(self.read(bits).to_bits().into()).convert(&mut false).value
        };
        let root = self.write(self.read(a).sqrt());
        let square = (quad(root) * quad(root)).value;
        match round {
            Round::TowardPositive if square < quad(a) => root + 1,
            Round::TowardZero | Round::TowardNegative if square > quad(a) => root - 1,
            _ => root,
        }
    }

    /// Makes a subnormal number a zero of the same sign.
    pub fn flush(self, bits: u64) -> u64 {
        if self.read(bits).abs() < self.least_normal() { bits & self.sign() } else { bits }
    }
}

#[inline(never)]
fn widen_half(bits: u64) -> f64 {
    let wide: Double = Half::from_bits((bits as u16).into()).convert(&mut false).value;
    f64::from_bits(wide.to_bits() as u64)
}

/// The lesser, where a number wins over a NaN and -0 is below +0.
pub fn minimum(a: f64, b: f64) -> f64 {
    if a == b { f64::from_bits(a.to_bits() | b.to_bits()) } else { a.min(b) }
}

pub fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}

/// The outcomes of a comparison, as bits.
pub mod outcome {
    pub const EQUAL: u64 = 1;
    pub const GREATER: u64 = 2;
    pub const LESS: u64 = 4;
    pub const UNORDERED: u64 = 8;

    #[inline(always)]
    pub fn of<T: PartialOrd>(a: T, b: T) -> u64 {
        let ordered = u64::from(a == b) | u64::from(a > b) << 1 | u64::from(a < b) << 2;
        if ordered == 0 { UNORDERED } else { ordered }
    }
}

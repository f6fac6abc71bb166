//! Floating-point constants in each of the target's formats, computed in software so that they do
//! not depend on the compiling machine.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert, Round};

use crate::{BinaryOp, Expr, ExprKind, Float, Type};

/// Two are `==` if they have the same bits. [`Real::compare`] compares their values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Real {
    pub format: Float,
    pub bits: u128,
}

/// Evaluates `$body` with `$type` naming the software type of a format.
macro_rules! in_format {
    ($format:expr, $type:ident => $body:expr) => {
        in_format!($format, $type, $body, Half Half, Single Single, Double Double, Extended X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $type:ident, $body:expr, $($variant:ident $software:ident),*) => {
        match $format {$(
            Float::$variant => {
                type $type = $software;
                $body
            }
        )*}
    };
}

impl Real {
    pub fn zero(format: Float) -> Real {
        Real { format, bits: 0 }
    }

    pub fn infinity(format: Float) -> Real {
        Real { format, bits: in_format!(format, F => F::INFINITY.to_bits()) }
    }

    pub fn nan(format: Float, payload: u128, is_signaling: bool) -> Real {
        let payload = Some(payload);
        let bits = in_format!(format, F => {
            if is_signaling { F::snan(payload) } else { F::qnan(payload) }.to_bits()
        });
        Real { format, bits }
    }

    pub fn smallest_normal(format: Float) -> Real {
        Real { format, bits: in_format!(format, F => F::smallest_normalized().to_bits()) }
    }

    /// Reads a decimal or hexadecimal constant that has no suffix.
    pub fn parse(text: &str, format: Float) -> Option<Real> {
        let round = Round::NearestTiesToEven;
        let bits = in_format!(format, F => F::from_str_r(text, round).ok()?.value.to_bits());
        Some(Real { format, bits })
    }

    pub fn from_integer(value: i128, is_signed: bool, format: Float) -> Real {
        let bits = in_format!(format, F => {
            if is_signed { F::from_i128(value) } else { F::from_u128(value as u128) }.value.to_bits()
        });
        Real { format, bits }
    }

    /// Truncates towards zero, and saturates.
    pub fn to_integer(self, bits: u8, is_signed: bool) -> i128 {
        in_format!(self.format, F => {
            let real = F::from_bits(self.bits);
            if is_signed { real.to_i128(bits.into()).value } else { real.to_u128(bits.into()).value as i128 }
        })
    }

    pub fn convert(self, format: Float) -> Real {
        // Every value of every format is exact in the widest.
        let wide = self.widened();
        let bits =
            in_format!(format, F => FloatConvert::<F>::convert(wide, &mut false).value.to_bits());
        Real { format, bits }
    }

    pub fn from_f64(value: f64, format: Float) -> Real {
        Real { format: Float::Double, bits: value.to_bits().into() }.convert(format)
    }

    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(Float::Double).bits as u64)
    }

    fn widened(self) -> Quad {
        in_format!(self.format, F => F::from_bits(self.bits).convert(&mut false).value)
    }

    pub fn negate(self) -> Real {
        Real { bits: in_format!(self.format, F => (-F::from_bits(self.bits)).to_bits()), ..self }
    }

    pub fn with_sign(self, is_negative: bool) -> Real {
        if self.is_negative() == is_negative { self } else { self.negate() }
    }

    pub fn binary(self, op: BinaryOp, other: Real) -> Option<Real> {
        let bits = in_format!(self.format, F => {
            let (left, right) = (F::from_bits(self.bits), F::from_bits(other.bits));
            let result = match op {
                BinaryOp::Add => left + right,
                BinaryOp::Subtract => left - right,
                BinaryOp::Multiply => left * right,
                BinaryOp::Divide => left / right,
                _ => return None,
            };
            result.value.to_bits()
        });
        Some(Real { bits, ..self })
    }

    /// `None` if either is a NaN.
    pub fn compare(self, other: Real) -> Option<Ordering> {
        self.widened().partial_cmp(&other.widened())
    }

    pub fn is_negative(self) -> bool {
        self.widened().is_negative()
    }

    pub fn expr(self) -> Expr {
        Expr::new(ExprKind::Float(self.bits), Type::Float(self.format))
    }
}

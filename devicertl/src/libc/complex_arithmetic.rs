//! Complex products and quotients, which keep an infinite result infinite as C's Annex G asks.

use super::math::target::{ilogb, ldexp};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Complex<T = f64> {
    pub re: T,
    pub im: T,
}

pub const fn complex(re: f64, im: f64) -> Complex {
    Complex { re, im }
}

impl Complex<f32> {
    pub fn widened(self) -> Complex {
        complex(self.re as f64, self.im as f64)
    }
}

impl Complex {
    pub fn narrowed(self) -> Complex<f32> {
        Complex { re: self.re as f32, im: self.im as f32 }
    }

    pub fn is_infinite(self) -> bool {
        self.re.is_infinite() || self.im.is_infinite()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    fn is_lost(self) -> bool {
        self.re.is_nan() && self.im.is_nan()
    }

    pub fn conjugate(self) -> Complex {
        complex(self.re, -self.im)
    }

    pub fn times(self, other: Complex) -> Complex {
        complex(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }

    pub fn scaled(self, factor: f64) -> Complex {
        complex(self.re * factor, self.im * factor)
    }

    fn shifted(self, exponent: i32) -> Complex {
        complex(ldexp(self.re, exponent), ldexp(self.im, exponent))
    }

    /// A finite number that points the same way. An infinite part becomes 1, and a NaN 0.
    fn direction(self) -> Complex {
        let part = |part: f64| {
            if part.is_infinite() {
                1.0_f64.copysign(part)
            } else if part.is_nan() || self.is_infinite() {
                0.0_f64.copysign(part)
            } else {
                part
            }
        };
        complex(part(self.re), part(self.im))
    }

    /// The power of two that the larger part is near.
    fn exponent(self) -> i32 {
        let larger = self.re.abs().max(self.im.abs());
        if larger.is_finite() && larger != 0.0 { ilogb(larger) } else { 0 }
    }
}

fn quotient(dividend: Complex, divisor: Complex) -> Complex {
    // With both operands near 1, no step overflows unless the result does.
    let (above, below) = (dividend.exponent(), divisor.exponent());
    let unit = divisor.shifted(-below);
    let norm = unit.re * unit.re + unit.im * unit.im;
    let product = dividend.shifted(-above).times(unit.conjugate());
    let result = complex(product.re / norm, product.im / norm).shifted(above - below);
    if !result.is_lost() {
        result
    } else if norm == 0.0 {
        dividend.scaled(f64::INFINITY.copysign(divisor.re))
    } else if dividend.is_infinite() && divisor.is_finite() {
        dividend.direction().times(unit.conjugate()).scaled(f64::INFINITY)
    } else if divisor.is_infinite() && dividend.is_finite() {
        dividend.times(divisor.direction().conjugate()).scaled(0.0)
    } else {
        result
    }
}

/// Between these, the plain formula for a quotient neither overflows nor underflows.
fn is_moderate(z: Complex) -> bool {
    let size = z.re.abs() + z.im.abs();
    size > 1e-100 && size < 1e100
}

library! {
    fn __muldc3(a: f64, b: f64, c: f64, d: f64) -> Complex {
        let (left, right) = (complex(a, b), complex(c, d));
        let product = left.times(right);
        if product.is_lost() && (left.is_infinite() || right.is_infinite()) {
            return left.direction().times(right.direction()).scaled(f64::INFINITY);
        }
        product
    }

    fn __divdc3(a: f64, b: f64, c: f64, d: f64) -> Complex {
        let (dividend, divisor) = (complex(a, b), complex(c, d));
        if !(is_moderate(dividend) && is_moderate(divisor)) {
            return quotient(dividend, divisor);
        }
        let (product, norm) = (dividend.times(divisor.conjugate()), c * c + d * d);
        complex(product.re / norm, product.im / norm)
    }

    fn __mulsc3(a: f32, b: f32, c: f32, d: f32) -> Complex<f32> {
        __muldc3(a as f64, b as f64, c as f64, d as f64).narrowed()
    }

    fn __divsc3(a: f32, b: f32, c: f32, d: f32) -> Complex<f32> {
        __divdc3(a as f64, b as f64, c as f64, d as f64).narrowed()
    }
}

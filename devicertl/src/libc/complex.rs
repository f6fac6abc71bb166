//! `complex.h`. The `float` functions compute in `double`. The inverse functions are built from
//! square roots, so that the sign of a zero chooses the side of a branch cut.

use core::f64::consts::{FRAC_PI_2, LN_2};

use super::complex_arithmetic::{__muldc3, Complex, complex};
use super::math::target::{asinh, atan2, cos, cosh, exp, hypot, log, log1p, sin, sinh, sqrt, tan};

/// Beyond this a square overflows, and 1 is nothing beside the number.
const HUGE: f64 = 1e150;

fn is_huge(z: Complex) -> bool {
    z.re.abs() > HUGE || z.im.abs() > HUGE
}

fn times_i(z: Complex) -> Complex {
    complex(-z.im, z.re)
}

fn over_i(z: Complex) -> Complex {
    complex(z.im, -z.re)
}

/// A product in which a zero stays zero, however large the other factor.
fn absorbing(factor: f64, other: f64) -> f64 {
    if factor == 0.0 { factor * 1.0_f64.copysign(other) } else { factor * other }
}

/// The square roots of `1 - z` and `1 + z`.
fn roots(z: Complex) -> (Complex, Complex) {
    (csqrt(complex(1.0 - z.re, -z.im)), csqrt(complex(1.0 + z.re, z.im)))
}

library! {
    fn creal(z: Complex) -> f64 { z.re }
    fn cimag(z: Complex) -> f64 { z.im }
    fn conj(z: Complex) -> Complex { z.conjugate() }
    fn cabs(z: Complex) -> f64 { hypot(z.re, z.im) }
    fn carg(z: Complex) -> f64 { atan2(z.im, z.re) }
    fn csin(z: Complex) -> Complex { over_i(csinh(times_i(z))) }
    fn ccos(z: Complex) -> Complex { ccosh(times_i(z)) }
    fn ctan(z: Complex) -> Complex { over_i(ctanh(times_i(z))) }
    fn casinh(z: Complex) -> Complex { over_i(casin(times_i(z))) }
    fn catan(z: Complex) -> Complex { over_i(catanh(times_i(z))) }

    fn cproj(z: Complex) -> Complex {
        if z.is_infinite() { complex(f64::INFINITY, 0.0_f64.copysign(z.im)) } else { z }
    }

    fn cexp(z: Complex) -> Complex {
        if z.re.is_infinite() && !z.im.is_finite() {
            return if z.re < 0.0 { complex(0.0, 0.0) } else { complex(z.re, f64::NAN) };
        }
        // The modulus may overflow where neither part does.
        let (first, second) = if z.re > 700.0 { (exp(z.re / 2.0), exp(z.re / 2.0)) } else { (exp(z.re), 1.0) };
        complex(cos(z.im) * first * second, absorbing(absorbing(sin(z.im), first), second))
    }

    fn clog(z: Complex) -> Complex {
        let (x, y) = (z.re.abs(), z.im.abs());
        let (larger, smaller) = if x < y { (y, x) } else { (x, y) };
        let re = if larger > 0.7 && larger < 1.25 {
            0.5 * log1p((larger - 1.0) * (larger + 1.0) + smaller * smaller)
        } else if is_huge(z) {
            log(cabs(z.scaled(0.5))) + LN_2
        } else {
            log(cabs(z))
        };
        complex(re, carg(z))
    }

    fn csqrt(z: Complex) -> Complex {
        if z.im.is_infinite() {
            return complex(f64::INFINITY, z.im);
        }
        if z.re == 0.0 && z.im == 0.0 {
            return complex(0.0, z.im);
        }
        // The root of the scale is exact, and the sum below stays in the normal range.
        let size = z.re.abs() + z.im.abs();
        let root = if size > HUGE { 0.5 } else if size < 1.0 / HUGE { (1_u64 << 54) as f64 } else { 1.0 };
        let scaled = z.scaled(root * root);
        let larger = sqrt(0.5 * (scaled.re.abs() + cabs(scaled))) / root;
        let smaller = z.im.abs() / (2.0 * larger);
        if z.re >= 0.0 { complex(larger, smaller.copysign(z.im)) } else { complex(smaller, larger.copysign(z.im)) }
    }

    fn cpow(base: Complex, power: Complex) -> Complex {
        if power.re == 0.0 && power.im == 0.0 {
            return complex(1.0, 0.0);
        }
        let logarithm = clog(base);
        cexp(__muldc3(power.re, power.im, logarithm.re, logarithm.im))
    }

    fn csinh(z: Complex) -> Complex {
        complex(absorbing(sinh(z.re), cos(z.im)), absorbing(sin(z.im), cosh(z.re)))
    }

    fn ccosh(z: Complex) -> Complex {
        complex(cosh(z.re) * cos(z.im), absorbing(sin(z.im), sinh(z.re)))
    }

    fn ctanh(z: Complex) -> Complex {
        if z.re.abs() > 22.0 {
            let turn = if z.im.is_finite() { sin(z.im) * cos(z.im) } else { 0.0 };
            return complex(1.0_f64.copysign(z.re), 4.0 * turn * exp(-2.0 * z.re.abs()));
        }
        let (tangent, sine) = (tan(z.im), sinh(z.re));
        let secant_squared = 1.0 + tangent * tangent;
        let divisor = 1.0 + secant_squared * sine * sine;
        complex(secant_squared * sqrt(1.0 + sine * sine) * sine / divisor, tangent / divisor)
    }

    fn casin(z: Complex) -> Complex {
        if is_huge(z) {
            return complex(atan2(z.re, z.im.abs()), (clog(z).re + LN_2).copysign(z.im));
        }
        let (minus, plus) = roots(z);
        complex(atan2(z.re, minus.times(plus).re), asinh(minus.conjugate().times(plus).im))
    }

    fn cacos(z: Complex) -> Complex {
        if is_huge(z) {
            return complex(carg(z).abs(), -(clog(z).re + LN_2).copysign(z.im));
        }
        let (minus, plus) = roots(z);
        complex(2.0 * atan2(minus.re, plus.re), asinh(plus.conjugate().times(minus).im))
    }

    fn cacosh(z: Complex) -> Complex {
        let angle = cacos(z);
        complex(angle.im.abs(), angle.re.copysign(z.im))
    }

    fn catanh(z: Complex) -> Complex {
        if is_huge(z) {
            let size = cabs(z);
            let re = if size.is_infinite() { 0.0_f64.copysign(z.re) } else { z.re / size / size };
            return complex(re, FRAC_PI_2.copysign(z.im));
        }
        let (x, y) = (z.re.abs(), z.im);
        let re = if x == 1.0 {
            0.5 * (log(hypot(2.0, y)) - log(y.abs()))
        } else {
            0.25 * log1p(4.0 * x / ((1.0 - x) * (1.0 - x) + y * y))
        };
        complex(re.copysign(z.re), 0.5 * atan2(2.0 * y, (1.0 - x) * (1.0 + x) - y * y))
    }

    fn crealf(z: Complex<f32>) -> f32 { z.re }
    fn cimagf(z: Complex<f32>) -> f32 { z.im }
    fn cabsf(z: Complex<f32>) -> f32 { cabs(z.widened()) as f32 }
    fn cargf(z: Complex<f32>) -> f32 { carg(z.widened()) as f32 }

    fn cpowf(base: Complex<f32>, power: Complex<f32>) -> Complex<f32> {
        cpow(base.widened(), power.widened()).narrowed()
    }
}

macro_rules! through_double {
    ($($single:ident = $double:ident),*) => {$(
        library! { fn $single(z: Complex<f32>) -> Complex<f32> { $double(z.widened()).narrowed() } }
    )*};
}

through_double! {
    conjf = conj, cprojf = cproj, cexpf = cexp, clogf = clog, csqrtf = csqrt,
    csinf = csin, ccosf = ccos, ctanf = ctan, csinhf = csinh, ccoshf = ccosh, ctanhf = ctanh,
    casinf = casin, cacosf = cacos, catanf = catan,
    casinhf = casinh, cacoshf = cacosh, catanhf = catanh
}

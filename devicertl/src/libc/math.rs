//! The parts of `math.h` that the vendors' libraries lack or spell differently, over the functions
//! that the device link takes from the target.

/// The target's own functions.
pub mod target {
    macro_rules! unary {
        ($($name:ident)*) => { unsafe extern "C" { $(pub safe fn $name(x: f64) -> f64;)* } };
    }

    unary!(asinh cos cosh exp j0 j1 log log1p rint round sin sinh sqrt tan trunc y0 y1);

    unsafe extern "C" {
        pub safe fn sinf(x: f32) -> f32;
        pub safe fn cosf(x: f32) -> f32;
        pub safe fn atan2(y: f64, x: f64) -> f64;
        pub safe fn fmod(x: f64, y: f64) -> f64;
        pub safe fn hypot(x: f64, y: f64) -> f64;
        pub safe fn remainder(x: f64, y: f64) -> f64;
        pub safe fn ldexp(x: f64, exponent: i32) -> f64;
        pub safe fn ilogb(x: f64) -> i32;
    }
}

use target::{
    cos, cosf, fmod, ilogb, j0, j1, ldexp, remainder, rint, round, sin, sinf, trunc, y0, y1,
};

// A `double` holds every `float`, and these results exactly, so most `float` forms only convert.
library! {
    unsafe fn sincos(x: f64, sine: *mut f64, cosine: *mut f64) {
        (*sine, *cosine) = (sin(x), cos(x));
    }

    unsafe fn sincosf(x: f32, sine: *mut f32, cosine: *mut f32) {
        (*sine, *cosine) = (sinf(x), cosf(x));
    }

    unsafe fn frexp(x: f64, exponent: *mut i32) -> f64 {
        *exponent = if x == 0.0 || !x.is_finite() { 0 } else { ilogb(x) + 1 };
        ldexp(x, -*exponent)
    }

    unsafe fn frexpf(x: f32, exponent: *mut i32) -> f32 {
        frexp(x as f64, exponent) as f32
    }

    unsafe fn modf(x: f64, whole: *mut f64) -> f64 {
        *whole = trunc(x);
        (if x.is_infinite() { 0.0 } else { x - *whole }).copysign(x)
    }

    unsafe fn modff(x: f32, whole: *mut f32) -> f32 {
        let mut wide = 0.0;
        let fraction = modf(x as f64, &raw mut wide);
        *whole = wide as f32;
        fraction as f32
    }

    /// Gives the three low bits of the quotient that the standard asks for.
    unsafe fn remquo(x: f64, y: f64, quotient: *mut i32) -> f64 {
        let (reduced, divisor) = (fmod(x.abs(), 8.0 * y.abs()), y.abs());
        let low = rint(reduced / divisor - remainder(reduced, divisor) / divisor) as i32 & 7;
        *quotient = if x.is_sign_negative() == y.is_sign_negative() { low } else { -low };
        remainder(x, y)
    }

    unsafe fn remquof(x: f32, y: f32, quotient: *mut i32) -> f32 {
        remquo(x as f64, y as f64, quotient) as f32
    }

    fn scalbln(x: f64, exponent: i64) -> f64 {
        const BEYOND_ANY: i64 = 1 << 16;
        let is_beyond = exponent.unsigned_abs() > BEYOND_ANY as u64;
        ldexp(x, if is_beyond { exponent.signum() * BEYOND_ANY } else { exponent } as i32)
    }

    fn scalblnf(x: f32, exponent: i64) -> f32 { scalbln(x as f64, exponent) as f32 }
    fn lrint(x: f64) -> i64 { rint(x) as i64 }
    fn lrintf(x: f32) -> i64 { lrint(x as f64) }
    fn llrint(x: f64) -> i64 { lrint(x) }
    fn llrintf(x: f32) -> i64 { lrint(x as f64) }
    fn lround(x: f64) -> i64 { round(x) as i64 }
    fn lroundf(x: f32) -> i64 { lround(x as f64) }
    fn llround(x: f64) -> i64 { lround(x) }
    fn llroundf(x: f32) -> i64 { lround(x as f64) }
    fn nan(_payload: *const u8) -> f64 { f64::NAN }
    fn nanf(_payload: *const u8) -> f32 { f32::NAN }
    fn finite(x: f64) -> i32 { x.is_finite() as i32 }
    fn finitef(x: f32) -> i32 { x.is_finite() as i32 }
    fn jnf(order: i32, x: f32) -> f32 { jn(order, x as f64) as f32 }
    fn ynf(order: i32, x: f32) -> f32 { yn(order, x as f64) as f32 }

    fn jn(order: i32, x: f64) -> f64 {
        let (degree, size) = (order.unsigned_abs(), x.abs());
        let value = if degree < 2 || size >= degree as f64 || size.is_nan() {
            recur_upwards(degree, size, j0(size), j1(size))
        } else {
            recur_downwards(degree, size)
        };
        if degree % 2 == 1 && (order < 0) != x.is_sign_negative() { -value } else { value }
    }

    fn yn(order: i32, x: f64) -> f64 {
        let value = recur_upwards(order.unsigned_abs(), x, y0(x), y1(x));
        if order < 0 && order % 2 != 0 { -value } else { value }
    }
}

/// Bessel's recurrence, from the functions of order 0 and 1.
fn recur_upwards(order: u32, x: f64, mut current: f64, mut next: f64) -> f64 {
    let mut reached = 0;
    while reached < order && current.is_finite() {
        reached += 1;
        (current, next) = (next, 2.0 * reached as f64 / x * next - current);
    }
    current
}

/// Below the order, J decays and only the downward recurrence is stable. It runs on the ratios of
/// neighbouring orders, which cannot overflow, from far enough above for the start not to matter.
fn recur_downwards(order: u32, x: f64) -> f64 {
    let mut degree = order as u64 + 20 + target::sqrt(160.0 * order as f64) as u64;
    let (mut ratio, mut product) = (0.0, 1.0);
    while degree >= 2 {
        ratio = x / (2.0 * degree as f64 - x * ratio);
        if degree <= order as u64 {
            product *= ratio;
        }
        degree -= 1;
    }
    // J0 and J1 are never both near a zero.
    let (zeroth, first) = (j0(x), j1(x));
    product * if first.abs() > zeroth.abs() { first } else { zeroth * x / (2.0 - x * ratio) }
}

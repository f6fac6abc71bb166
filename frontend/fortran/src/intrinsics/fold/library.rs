//! The math library's functions on constants. Each is computed by the C library in the widest
//! format and then rounded, so a narrower result is the closest one in all but the rarest cases.

use std::arch::x86_64::__m128i;
use std::cmp::Ordering;
use std::sync::LazyLock;

use hir::constant::Constant;
use hir::rt::{Precision, math};
use hir::{Float, Real, Type};
use libloading::Library;

/// A `_Float128` travels in one vector register, as this type does.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Quad(__m128i);

#[derive(Clone, Copy)]
#[repr(C)]
struct Complex(Quad, Quad);

fn widen(real: Real) -> Quad {
    // SAFETY: both types are any sixteen bytes.
    unsafe { std::mem::transmute::<u128, Quad>(real.convert(Float::Quad).bits) }
}

fn narrow(quad: Quad, format: Float) -> Real {
    // SAFETY: both types are any sixteen bytes.
    Real { format: Float::Quad, bits: unsafe { std::mem::transmute::<Quad, u128>(quad) } }
        .convert(format)
}

/// The next number of `from`'s own format towards `to`.
fn next_after(from: Real, to: Real) -> Option<Real> {
    let is_zero = from.compare(Real::zero(from.format))?.is_eq();
    match from.compare(to).filter(|_| from.format != Float::Extended)? {
        Ordering::Equal => Some(to),
        order if is_zero => Some(Real { bits: 1, ..from }.with_sign(order.is_gt())),
        order if order.is_gt() == from.is_negative() => Some(Real { bits: from.bits + 1, ..from }),
        _ => Some(Real { bits: from.bits - 1, ..from }),
    }
}

pub fn call(name: &str, arguments: &[Constant], result: &Type) -> Option<Constant> {
    // SAFETY: the math library runs no initialiser that could disturb this process.
    static LIBRARY: LazyLock<Option<Library>> =
        LazyLock::new(|| unsafe { Library::new("libm.so.6") }.ok());
    let widest = math::in_precision(name, Precision::Quad)?;
    macro_rules! apply {
        ($($argument:expr => $ty:ty),+; $result:ty) => {
            // SAFETY: the arguments and the result are those of the call that was lowered, with each
            // real widened, which is the signature of the function for the widest format.
            unsafe { LIBRARY.as_ref()?.get::<unsafe extern "C" fn($($ty),+) -> $result>(widest.name).ok()?($($argument),+) }
        };
    }
    let complex = |real, imaginary| Complex(widen(real), widen(imaginary));
    let (wide, format) = match (arguments, result) {
        (&[Constant::Real(from), Constant::Real(to)], _)
            if widest == math::nextafter.real(Precision::Quad) =>
        {
            return next_after(from, to).map(Constant::Real);
        }
        (&[Constant::Real(x)], &Type::I32) => {
            return Some(Constant::Int(apply!(widen(x) => Quad; i32).into()));
        }
        (_, &Type::Complex(part)) => {
            let Complex(real, imaginary) = match *arguments {
                [Constant::Complex(a, b)] => apply!(complex(a, b) => Complex; Complex),
                [Constant::Complex(a, b), Constant::Complex(c, d)] => {
                    apply!(complex(a, b) => Complex, complex(c, d) => Complex; Complex)
                }
                _ => return None,
            };
            return Some(Constant::Complex(narrow(real, part), narrow(imaginary, part)));
        }
        (&[Constant::Real(x)], _) => (apply!(widen(x) => Quad; Quad), x.format),
        (&[Constant::Real(x), Constant::Real(y)], _) => {
            (apply!(widen(x) => Quad, widen(y) => Quad; Quad), x.format)
        }
        // Integers and reals are passed apart, so their order does not matter.
        (&[Constant::Real(x), Constant::Int(n)] | &[Constant::Int(n), Constant::Real(x)], _) => {
            (apply!(widen(x) => Quad, n as i32 => i32; Quad), x.format)
        }
        _ => return None,
    };
    Some(Constant::Real(narrow(wide, format)))
}

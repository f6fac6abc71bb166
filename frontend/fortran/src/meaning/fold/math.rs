//! The math library's functions on constants. Each is computed by the C library in the widest
//! format and then rounded, so a narrower result is the closest one in all but the rarest cases.

use std::cmp::Ordering;
use std::sync::LazyLock;

use hir::{Float, Real};

use crate::tree::Constant;
use std::arch::x86_64::__m128i;

use hir::rt::Precision;
use hir::rt::math::Family;
use libloading::Library;

/// A `_Float128` travels in one vector register, as this type does.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Quad(__m128i);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Complex(Quad, Quad);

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
pub fn next_after(from: Real, to: Real) -> Option<Real> {
    let is_zero = from.compare(Real::zero(from.format))?.is_eq();
    match from.compare(to).filter(|_| from.format != Float::Extended)? {
        Ordering::Equal => Some(to),
        order if is_zero => Some(Real { bits: 1, ..from }.with_sign(order.is_gt())),
        order if order.is_gt() == from.is_negative() => Some(Real { bits: from.bits + 1, ..from }),
        _ => Some(Real { bits: from.bits - 1, ..from }),
    }
}

/// The function of this name for these arguments. Its result has the format of the last real.
pub fn compute(name: &str, arguments: &[Constant]) -> Option<Constant> {
    // SAFETY: the math library runs no initialiser that could disturb this process.
    static LIBRARY: LazyLock<Option<Library>> =
        LazyLock::new(|| unsafe { Library::new("libm.so.6") }.ok());
    let family = Family::named(name)?;
    let widest = match arguments {
        [Constant::Complex(..), ..] => family.complex(Precision::Quad)?,
        _ => family.real(Precision::Quad),
    };
    macro_rules! apply {
        ($($argument:expr => $ty:ty),+; $result:ty) => {
            // SAFETY: each caller gives the arguments that its function takes, and with each real
            // widened, they make the signature of the function for the widest format.
            unsafe { LIBRARY.as_ref()?.get::<unsafe extern "C" fn($($ty),+) -> $result>(widest.name).ok()?($($argument),+) }
        };
    }
    let complex = |real, imaginary| Complex(widen(real), widen(imaginary));
    let pair = |Complex(real, imaginary), format| {
        Constant::Complex(narrow(real, format), narrow(imaginary, format))
    };
    let real = |wide, format| Constant::Real(narrow(wide, format));
    Some(match *arguments {
        [Constant::Real(x)] if name == "ilogb" => {
            Constant::Int(apply!(widen(x) => Quad; i32).into())
        }
        [Constant::Complex(a, b)] => pair(apply!(complex(a, b) => Complex; Complex), a.format),
        [Constant::Complex(a, b), Constant::Complex(c, d)] => {
            pair(apply!(complex(a, b) => Complex, complex(c, d) => Complex; Complex), a.format)
        }
        [Constant::Real(x)] => real(apply!(widen(x) => Quad; Quad), x.format),
        [Constant::Real(x), Constant::Real(y)] => {
            real(apply!(widen(x) => Quad, widen(y) => Quad; Quad), y.format)
        }
        // Integers and reals are passed apart, so their order does not matter.
        [Constant::Real(x), Constant::Int(n)] | [Constant::Int(n), Constant::Real(x)] => {
            real(apply!(widen(x) => Quad, n as i32 => i32; Quad), x.format)
        }
        _ => return None,
    })
}

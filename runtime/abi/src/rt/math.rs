//! The C math library, which has each function once for each precision.

use super::{Precision, Prototype, Scalar};

/// `sinf`, `sin`, `sinl` and `sinf128`, with `csinf` and the rest if there are such.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Family {
    real: [Prototype; 4],
    complex: Option<[Prototype; 4]>,
}

impl Family {
    /// The family whose function for `double` has this name.
    pub fn named(name: &str) -> Option<&'static Family> {
        FAMILIES.iter().find(|family| family.real(Precision::Double).name == name)
    }

    pub fn real(&self, precision: Precision) -> Prototype {
        self.real[precision as usize]
    }

    pub fn complex(&self, precision: Precision) -> Option<Prototype> {
        self.complex.map(|members| members[precision as usize])
    }

    pub fn members(&self) -> impl Iterator<Item = &Prototype> {
        self.real.iter().chain(self.complex.iter().flatten())
    }
}

/// The function that does the same as the one of this name, in another precision.
pub fn in_precision(name: &str, precision: Precision) -> Option<Prototype> {
    let mut rows = FAMILIES.iter().flat_map(|it| [Some(&it.real), it.complex.as_ref()]).flatten();
    rows.find(|row| row.iter().any(|it| it.name == name)).map(|row| row[precision as usize])
}

/// `T` is the real or complex type at hand.
macro_rules! operand {
    (T, $class:ident, $precision:ident) => {
        Scalar::$class(Precision::$precision)
    };
    ($ty:ident, $class:ident, $precision:ident) => {
        scalar!($ty)
    };
}

macro_rules! members {
    ($class:ident $name:ident $parameters:tt $result:ident) => {
        [
            members!(Single "f" $class $name $parameters $result),
            members!(Double "" $class $name $parameters $result),
            members!(Extended "l" $class $name $parameters $result),
            members!(Quad "f128" $class $name $parameters $result),
        ]
    };
    ($precision:ident $suffix:literal $class:ident $name:ident ($($ty:ident),*) $result:ident) => {
        Prototype {
            name: concat!(stringify!($name), $suffix),
            parameters: &[$(operand!($ty, $class, $precision)),*],
            is_variadic: false,
            result: operand!($result, $class, $precision),
        }
    };
}

macro_rules! families {
    (@complex () $($signature:tt)*) => { None };
    (@complex ($name:ident) $($signature:tt)*) => { Some(members!(Complex $name $($signature)*)) };
    ($(fn $parameters:tt -> $result:ident: $($name:ident $(/ $complex:ident)?),+;)*) => {
        $($(
            pub const $name: &Family = &Family {
                real: members!(Real $name $parameters $result),
                complex: families!(@complex ($($complex)?) $parameters $result),
            };
        )+)*
        pub const FAMILIES: &[Family] = &[$($(*$name),+),*];
    };
}

families! {
    fn(T) -> T: acos / cacos, acosh / cacosh, asin / casin, asinh / casinh, atan / catan,
        atanh / catanh, cos / ccos, cosh / ccosh, exp / cexp, log / clog, sin / csin, sinh / csinh,
        sqrt / csqrt, tan / ctan, tanh / ctanh;
    fn(T) -> T: cbrt, ceil, cospi, erf, erfc, exp10, exp2, expm1, fabs, floor, j0, j1, lgamma, log10,
        log1p, log2, logb, nearbyint, rint, round, roundeven, sinpi, tgamma, trunc, y0, y1;
    fn(T, T) -> T: atan2, copysign, fdim, fmax, fmin, fmod, hypot, nextafter, pow / cpow, remainder;
    fn(T, T, T) -> T: fma;
    fn(T) -> i32: ilogb;
    fn(T, i32) -> T: ldexp, scalbn;
    fn(i32, T) -> T: jn, yn;
}

//! `long double` in software, with the x87's results to the bit. The device link turns each
//! operation on the type into a call of one of these, which pass numbers as their bits. The
//! padding above those may hold anything.

/// A binary floating type.
#[derive(Clone, Copy)]
struct Format {
    precision: u32,
    exponent_bits: u32,
}

const EXTENDED: Format = Format { precision: 64, exponent_bits: 15 };
const SIGN: u128 = 1 << 79;

/// The outcomes of a comparison, as the bits of LLVM's predicates.
const EQUAL: u32 = 1;
const GREATER: u32 = 2;
const LESS: u32 = 4;
const UNORDERED: u32 = 8;

#[derive(Clone, Copy)]
enum Class {
    Finite,
    Infinite,
    Nan,
}

/// A finite one is `significand * 2^exponent`.
#[derive(Clone, Copy)]
struct Number {
    class: Class,
    is_negative: bool,
    significand: u128,
    exponent: i32,
}

const NAN: Number = Number { class: Class::Nan, ..finite(true, 0, 0) };

const fn finite(is_negative: bool, significand: u128, exponent: i32) -> Number {
    Number { class: Class::Finite, is_negative, significand, exponent }
}

fn infinite(is_negative: bool) -> Number {
    Number { class: Class::Infinite, ..finite(is_negative, 1, 0) }
}

impl Format {
    /// Only the x87's format stores the leading bit.
    fn stored_bits(self) -> u32 {
        self.precision - (self.precision != EXTENDED.precision) as u32
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn unpack(self, bits: u128) -> Number {
        let leading = 1 << (self.precision - 1);
        let fraction = bits & (leading - 1);
        let is_negative = bits >> (self.stored_bits() + self.exponent_bits) & 1 == 1;
        let biased = (bits >> self.stored_bits()) as i32 & (2 * self.bias() + 1);
        let unit = 1 - self.bias() - self.precision as i32;
        match biased {
            0 => finite(is_negative, fraction, unit + 1),
            _ if biased <= 2 * self.bias() => {
                finite(is_negative, leading | fraction, unit + biased)
            }
            _ if fraction == 0 => infinite(is_negative),
            _ => Number { is_negative, ..NAN },
        }
    }

    /// Rounds to the nearest, and a tie to even.
    #[inline(never)]
    fn pack(self, number: Number) -> u128 {
        let leading = 1 << (self.precision - 1);
        let least = 1 - self.bias();
        let top = number.exponent + 127 - number.significand.leading_zeros() as i32;
        let mut exponent = if top < least { least } else { top };
        let mut significand =
            rounded(number.significand, exponent + 1 - self.precision as i32 - number.exponent);
        if significand == 2 * leading {
            (significand, exponent) = (leading, exponent + 1);
        }
        let (biased, significand) = match number.class {
            Class::Nan => (2 * self.bias() + 1, leading | leading >> 1),
            Class::Finite if significand < leading => (0, significand),
            Class::Finite if exponent <= self.bias() => (exponent + self.bias(), significand),
            _ => (2 * self.bias() + 1, leading),
        };
        let head = (number.is_negative as u128) << self.exponent_bits | biased as u128;
        head << self.stored_bits() | significand & ((1 << self.stored_bits()) - 1)
    }
}

fn rounded(value: u128, dropped: i32) -> u128 {
    if value == 0 || dropped > 128 {
        return 0;
    }
    if dropped <= 0 {
        return value << -dropped;
    }
    let halves = value >> (dropped - 1);
    let is_tie = halves << (dropped - 1) == value;
    (halves >> 1) + (halves & 1 == 1 && (!is_tie || halves & 2 != 0)) as u128
}

/// With a significand of exactly 64 bits, or zero with an exponent below all others.
fn operand(bits: u128) -> Number {
    let number = EXTENDED.unpack(bits);
    let shift = number.significand.leading_zeros() - 64;
    Number {
        significand: number.significand << shift,
        exponent: number.exponent - shift as i32,
        ..number
    }
}

impl Number {
    fn is_zero(self) -> bool {
        matches!(self.class, Class::Finite) && self.significand == 0
    }

    fn plus(self, other: Number) -> Number {
        match (self.class, other.class) {
            (Class::Nan, _) | (Class::Infinite, Class::Finite) => return self,
            (_, Class::Nan) | (Class::Finite, Class::Infinite) => return other,
            (Class::Infinite, _) => {
                return if self.is_negative == other.is_negative { self } else { NAN };
            }
            (Class::Finite, Class::Finite) => {}
        }
        const GUARD: i32 = 62;
        let (high, low) =
            if self.exponent >= other.exponent { (self, other) } else { (other, self) };
        let gap =
            if high.exponent - low.exponent > 127 { 127 } else { high.exponent - low.exponent };
        let wide = low.significand << GUARD;
        let aligned = wide >> gap | (wide >> gap << gap != wide) as u128;
        let signed = |number: Number, size: u128| {
            if number.is_negative { -(size as i128) } else { size as i128 }
        };
        let sum = signed(high, high.significand << GUARD) + signed(low, aligned);
        let is_negative = sum < 0 || (self.is_negative && other.is_negative);
        finite(is_negative, sum.unsigned_abs(), high.exponent - GUARD)
    }

    fn times(self, other: Number) -> Number {
        let is_negative = self.is_negative != other.is_negative;
        match (self.class, other.class) {
            (Class::Nan, _) => self,
            (_, Class::Nan) => other,
            (Class::Finite, Class::Finite) => finite(
                is_negative,
                self.significand * other.significand,
                self.exponent + other.exponent,
            ),
            _ if self.is_zero() || other.is_zero() => NAN,
            _ => infinite(is_negative),
        }
    }

    fn over(self, other: Number) -> Number {
        let is_negative = self.is_negative != other.is_negative;
        match (self.class, other.class) {
            (Class::Nan, _) => self,
            (_, Class::Nan) => other,
            (Class::Infinite, Class::Infinite) => NAN,
            (Class::Infinite, _) => infinite(is_negative),
            (_, Class::Infinite) => finite(is_negative, 0, 0),
            _ if other.is_zero() && self.is_zero() => NAN,
            _ if other.is_zero() => infinite(is_negative),
            _ => {
                const STEPS: i32 = 68;
                let (mut quotient, mut rest, mut step) = (0, self.significand, 0);
                while step < STEPS {
                    let fits = rest >= other.significand;
                    rest = (if fits { rest - other.significand } else { rest }) << 1;
                    quotient = quotient << 1 | fits as u128;
                    step += 1;
                }
                finite(
                    is_negative,
                    quotient << 1 | (rest != 0) as u128,
                    self.exponent - other.exponent - STEPS,
                )
            }
        }
    }

    fn root(self) -> Number {
        if self.is_negative && !self.is_zero() {
            return NAN;
        }
        if self.is_zero() || !matches!(self.class, Class::Finite) {
            return self;
        }
        let shift = 64 - (self.exponent & 1);
        let square = self.significand << shift;
        let (mut root, mut bit) = (0, 1_u128 << 63);
        while bit != 0 {
            root |= if (root | bit) * (root | bit) <= square { bit } else { 0 };
            bit >>= 1;
        }
        let rest = square - root * root;
        let quarters = root << 2 | ((rest > root) as u128) << 1 | (rest != 0) as u128;
        finite(false, quarters, (self.exponent - shift) / 2 - 2)
    }
}

/// Takes out a power of two, which leaves `m` near 1, and sums `2 atanh((m - 1) / (m + 1))`.
fn logarithm(positive: Number) -> u128 {
    const ROOT_OF_TWO: u128 = 0xb504_f333_f9de_6484;
    const LOG_OF_TWO: Number = finite(false, 0xb172_17f7_d1cf_79ac, -64);
    let integer = |value: i32| EXTENDED.pack(finite(value < 0, value.unsigned_abs() as u128, 0));
    let exponent = if positive.significand > ROOT_OF_TWO { -64 } else { -63 };
    let rest = EXTENDED.pack(Number { exponent, ..positive });
    let ratio =
        __extended_divide(__extended_add(rest, integer(-1)), __extended_add(rest, integer(1)));
    let (square, mut sum) = (__extended_multiply(ratio, ratio), 0);
    let mut odd = if rank(ratio) == 0 { 1 } else { 27 };
    while odd > 0 {
        let coefficient = __extended_divide(integer(2), integer(odd));
        sum = __extended_multiply_add(sum, square, coefficient);
        odd -= 2;
    }
    let (power, fraction) =
        (integer(positive.exponent - exponent), __extended_multiply(sum, ratio));
    __extended_multiply_add(power, EXTENDED.pack(LOG_OF_TWO), fraction)
}

/// Apart from NaNs, numbers are in the order of these.
fn rank(bits: u128) -> i128 {
    let size = (bits & (SIGN - 1)) as i128;
    if bits & SIGN == 0 { size } else { -size }
}

fn is_nan(bits: u128) -> bool {
    matches!(EXTENDED.unpack(bits).class, Class::Nan)
}

library! {
    #[inline(never)]
    fn __extended_add(left: u128, right: u128) -> u128 {
        EXTENDED.pack(operand(left).plus(operand(right)))
    }

    #[inline(never)]
    fn __extended_multiply(left: u128, right: u128) -> u128 {
        EXTENDED.pack(operand(left).times(operand(right)))
    }

    #[inline(never)]
    fn __extended_divide(left: u128, right: u128) -> u128 {
        EXTENDED.pack(operand(left).over(operand(right)))
    }

    fn __extended_subtract(left: u128, right: u128) -> u128 { __extended_add(left, right ^ SIGN) }
    fn __extended_negate(bits: u128) -> u128 { bits ^ SIGN }

    fn __extended_compare(left: u128, right: u128, predicate: u32) -> bool {
        let outcome = match rank(left) - rank(right) {
            _ if is_nan(left) || is_nan(right) => UNORDERED,
            ..0 => LESS,
            0 => EQUAL,
            1.. => GREATER,
        };
        outcome & predicate != 0
    }

    /// The mask is that of `llvm.is.fpclass`: two bits for NaNs, then the classes in rising order.
    fn __extended_is_class(bits: u128, mask: u32) -> bool {
        let number = EXTENDED.unpack(bits);
        let distance = match number.class {
            Class::Nan => return mask >> (bits >> 62 & 1) & 1 == 1,
            Class::Infinite => 3,
            Class::Finite => (number.significand != 0) as u32 + (number.significand >> 63) as u32,
        };
        mask >> (if number.is_negative { 5 - distance } else { 6 + distance }) & 1 == 1
    }

    fn __extended_from_float(bits: u128, precision: u32, exponent_bits: u32) -> u128 {
        EXTENDED.pack(Format { precision, exponent_bits }.unpack(bits))
    }

    fn __extended_to_float(bits: u128, precision: u32, exponent_bits: u32) -> u128 {
        Format { precision, exponent_bits }.pack(EXTENDED.unpack(bits))
    }

    fn __extended_bits(bits: u128) -> u128 { bits }

    // These three also convert between `__int128` and the other floating types.
    fn __extended_from_unsigned(value: u128, precision: u32, exponent_bits: u32) -> u128 {
        Format { precision, exponent_bits }.pack(finite(false, value, 0))
    }

    /// The integer has this many bits, and zeros above them.
    fn __extended_from_signed(value: u128, width: u32, precision: u32, exponent_bits: u32) -> u128 {
        let value = (value << (128 - width)) as i128 >> (128 - width);
        Format { precision, exponent_bits }.pack(finite(value < 0, value.unsigned_abs(), 0))
    }

    fn __extended_to_integer(bits: u128, precision: u32, exponent_bits: u32) -> u128 {
        let number = Format { precision, exponent_bits }.unpack(bits);
        let size = match number.exponent {
            -127..0 => number.significand >> -number.exponent,
            0..128 => number.significand << number.exponent,
            _ => 0,
        };
        if number.is_negative { size.wrapping_neg() } else { size }
    }

    fn __extended_multiply_add(a: u128, b: u128, c: u128) -> u128 {
        __extended_add(__extended_multiply(a, b), c)
    }

    #[inline(never)]
    fn sqrtl(bits: u128) -> u128 { EXTENDED.pack(operand(bits).root()) }

    /// Unlike the others, it may differ from the host's in the last bits. libstdc++'s distributions
    /// of random numbers need it.
    #[inline(never)]
    fn logl(bits: u128) -> u128 {
        let number = operand(bits);
        match number.class {
            _ if number.is_zero() => EXTENDED.pack(infinite(true)),
            _ if number.is_negative => EXTENDED.pack(NAN),
            Class::Finite => logarithm(number),
            _ => bits,
        }
    }

    fn fabsl(bits: u128) -> u128 { bits & !SIGN }
    fn copysignl(size: u128, sign: u128) -> u128 { size & !SIGN | sign & SIGN }

    fn fminl(left: u128, right: u128) -> u128 {
        if is_nan(left) || __extended_compare(left, right, GREATER) { right } else { left }
    }

    fn fmaxl(left: u128, right: u128) -> u128 {
        if is_nan(left) || __extended_compare(left, right, LESS) { right } else { left }
    }
}

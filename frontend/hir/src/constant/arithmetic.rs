//! What each operation yields for constant operands. `None` means that only a run can tell.

use std::cmp::Ordering;

use crate::{BinaryOp, Comparison, Expr, Float, Intrinsic, Real, Referent, Type, UnaryOp};

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// An integer, Boolean or pointer, as [`wrap`] leaves it.
    Int(i128),
    Real(Real),
    Complex(Real, Real),
    Vector(Vec<Constant>),
    /// An address that the linker knows, and a number of bytes to add.
    Address(Referent, i64),
}

/// The value that an integer, Boolean or pointer of this type holds. The greatest unsigned 128-bit
/// values read as negative.
pub fn wrap(value: i128, ty: &Type) -> i128 {
    match *ty {
        Type::Bool => i128::from(value != 0),
        Type::Int { bits, signed: true } => value << (128 - bits) >> (128 - bits),
        Type::Int { bits, signed: false } => value & (u128::MAX >> (128 - bits)) as i128,
        _ => i128::from(value as u64),
    }
}

/// An overflow wraps, and a shift by the width or more moves every bit out. `None` for a division
/// by zero.
pub fn integer_binary(left: i128, op: BinaryOp, right: i128, ty: &Type) -> Option<i128> {
    let bits = if let Type::Int { bits, .. } = ty { *bits } else { 8 };
    let shift = u8::try_from(right).ok().filter(|&shift| shift < bits);
    let value = match (op, ty.is_signed()) {
        (BinaryOp::Add, _) => left.wrapping_add(right),
        (BinaryOp::Subtract, _) => left.wrapping_sub(right),
        (BinaryOp::Multiply, _) => left.wrapping_mul(right),
        (BinaryOp::Divide, true) => left.checked_div(right)?,
        (BinaryOp::Divide, false) => (left as u128).checked_div(right as u128)? as i128,
        (BinaryOp::Remainder, true) => left.checked_rem(right)?,
        (BinaryOp::Remainder, false) => (left as u128).checked_rem(right as u128)? as i128,
        (BinaryOp::ShiftLeft, _) => shift.map_or(0, |shift| left << shift),
        (BinaryOp::ShiftRight, true) => left >> shift.unwrap_or(127),
        (BinaryOp::ShiftRight, false) => shift.map_or(0, |shift| (left as u128 >> shift) as i128),
        (BinaryOp::And, _) => left & right,
        (BinaryOp::Or, _) => left | right,
        (BinaryOp::Xor, _) => left ^ right,
        (BinaryOp::Min, true) => left.min(right),
        (BinaryOp::Min, false) => (left as u128).min(right as u128) as i128,
        (BinaryOp::Max, true) => left.max(right),
        (BinaryOp::Max, false) => (left as u128).max(right as u128) as i128,
    };
    Some(wrap(value, ty))
}

/// Whether a comparison holds for operands in this order. `None` is for two that differ and have
/// no order, as a NaN does from all.
pub fn holds(comparison: Comparison, order: Option<Ordering>) -> bool {
    order.map_or(comparison == Comparison::NotEqual, |order| match comparison {
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterEqual => order.is_ge(),
    })
}

impl Constant {
    pub fn zero(ty: &Type) -> Option<Constant> {
        Constant::Int(0).convert(&Type::I32, ty)
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Constant::Int(value) = *self { Some(value) } else { None }
    }

    pub fn as_real(&self) -> Option<Real> {
        if let Constant::Real(real) = *self { Some(real) } else { None }
    }

    /// The literal for a scalar that is no address.
    pub fn literal(&self, ty: &Type) -> Option<Expr> {
        match self {
            Constant::Int(value) => Some(Expr::int(*value, ty.clone())),
            Constant::Real(real) => Some(real.expr()),
            Constant::Complex(real, imaginary) => {
                let parts = [real.expr(), imaginary.expr()];
                Some(Expr::intrinsic(Intrinsic::MakeComplex, parts, ty.clone()))
            }
            Constant::Vector(_) | Constant::Address(..) => None,
        }
    }

    /// This pointer, so many bytes further on.
    pub fn moved(self, bytes: i128) -> Option<Constant> {
        match self {
            Constant::Int(address) => {
                Some(Constant::Int(wrap(address.wrapping_add(bytes), &Type::U64)))
            }
            Constant::Address(referent, offset) => {
                Some(Constant::Address(referent, offset.wrapping_add(bytes as i64)))
            }
            _ => None,
        }
    }

    pub fn unary(self, op: UnaryOp, ty: &Type) -> Option<Constant> {
        use {Constant::*, UnaryOp::*};
        Some(match (op, self) {
            (Not, Int(value)) if *ty == Type::Bool => Int(value ^ 1),
            (Not, Int(value)) => Int(wrap(!value, ty)),
            (Negate, Int(value)) => Int(wrap(value.wrapping_neg(), ty)),
            (Negate, Real(real)) => Real(real.negate()),
            (Negate, Complex(real, imaginary)) => Complex(real.negate(), imaginary.negate()),
            (Conjugate, Complex(real, imaginary)) => Complex(real, imaginary.negate()),
            (_, Vector(lanes)) => vector(lanes, |lane| lane.unary(op, ty.element()?))?,
            _ => return None,
        })
    }

    pub fn binary(self, op: BinaryOp, right: Constant, ty: &Type) -> Option<Constant> {
        use {BinaryOp::*, Constant::*};
        Some(match (self, op, right) {
            (Int(left), _, Int(right)) => Int(integer_binary(left, op, right, ty)?),
            (Real(left), Min | Max, Real(right)) => {
                let beats = if op == Min { Comparison::Less } else { Comparison::Greater };
                Real(if holds(beats, right.compare(left)) { right } else { left })
            }
            (Real(left), _, Real(right)) => Real(left.binary(op, right)?),
            (Complex(a, b), Add | Subtract, Complex(c, d)) => {
                Complex(a.binary(op, c)?, b.binary(op, d)?)
            }
            (Complex(a, b), Multiply | Divide, Complex(c, d)) => {
                complex_product([a, b], op, [c, d])?
            }
            (Vector(left), _, Vector(right)) => {
                vector(std::iter::zip(left, right), |(a, b)| a.binary(op, b, ty.element()?))?
            }
            (Address(left, from), Subtract, Address(right, to)) if left == right => {
                Int(wrap(i128::from(from) - i128::from(to), ty))
            }
            (address, Add, Int(bytes)) | (Int(bytes), Add, address) => address.moved(bytes)?,
            (address, Subtract, Int(bytes)) => address.moved(-bytes)?,
            _ => return None,
        })
    }

    /// Compares two values of type `ty`. An address is taken to be that of an object, so not null.
    pub fn compare(&self, comparison: Comparison, right: &Constant, ty: &Type) -> Option<bool> {
        use Constant::*;
        let equal = |a: &crate::Real, b: &crate::Real| a.compare(*b).filter(|order| order.is_eq());
        let order = match (self, right) {
            (Int(left), Int(right)) if ty.is_signed() => Some(left.cmp(right)),
            (Int(left), Int(right)) => Some((*left as u128).cmp(&(*right as u128))),
            (Real(left), Real(right)) => left.compare(*right),
            (Complex(a, b), Complex(c, d)) => equal(a, c).and(equal(b, d)),
            (Address(left, from), Address(right, to)) if left == right => Some(from.cmp(to)),
            (Address(..), Int(0)) => Some(Ordering::Greater),
            (Int(0), Address(..)) => Some(Ordering::Less),
            _ => return None,
        };
        Some(holds(comparison, order))
    }

    /// A float that an integer type cannot hold becomes the nearest that it can.
    pub fn convert(self, from: &Type, to: &Type) -> Option<Constant> {
        use Constant::*;
        Some(match (self, to) {
            (Int(value), Type::Bool | Type::Int { .. } | Type::Pointer(_)) => Int(wrap(value, to)),
            (value, Type::Bool) => {
                Int(value.compare(Comparison::NotEqual, &Constant::zero(from)?, from)?.into())
            }
            (Vector(lanes), _) => {
                vector(lanes, |lane| lane.convert(from.element()?, to.element()?))?
            }
            (scalar, Type::Vector(element, lanes)) => {
                Vector(vec![scalar.convert(from, element)?; *lanes as usize])
            }
            (Complex(real, imaginary), &Type::Complex(format)) => {
                Complex(real.convert(format), imaginary.convert(format))
            }
            (Complex(real, _), _) => Real(real).convert(&Type::Float(real.format), to)?,
            (scalar, &Type::Complex(format)) => {
                let real = scalar.convert(from, &Type::Float(format))?.as_real()?;
                Complex(real, crate::Real::zero(format))
            }
            (Int(value), &Type::Float(format)) => {
                Real(crate::Real::from_integer(value, from.is_signed(), format))
            }
            (Real(real), &Type::Float(format)) => Real(real.convert(format)),
            (Real(real), &Type::Int { bits, signed }) => Int(real.to_integer(bits, signed)),
            (address @ Address(..), Type::Pointer(_) | Type::Int { bits: 64, .. }) => address,
            _ => return None,
        })
    }

    pub fn intrinsic(intrinsic: Intrinsic, operands: Vec<Constant>, ty: &Type) -> Option<Constant> {
        use {Constant::*, Intrinsic::*};
        let spare = if let Type::Int { bits, .. } = ty { 128 - u32::from(*bits) } else { 0 };
        let count = |count: u32| Int(count.min(128 - spare).into());
        Some(match (intrinsic, &operands[..]) {
            (MakeVector, _) => Vector(operands),
            (MakeComplex, &[Real(real), Real(imaginary)]) => Complex(real, imaginary),
            (RealPart, &[Complex(part, _)]) | (ImaginaryPart, &[Complex(_, part)]) => Real(part),
            (Expect, [value, _]) => value.clone(),
            (Named("fabs"), [Real(real)]) => Real(real.with_sign(false)),
            (Named("copysign"), [Real(real), Real(sign)]) => {
                Real(real.with_sign(sign.is_negative()))
            }
            (Named("ctlz"), [Int(value), _]) => count((value << spare).leading_zeros()),
            (Named("cttz"), [Int(value), _]) => count(value.trailing_zeros()),
            (Named("ctpop"), [Int(value)]) => count((value << spare).count_ones()),
            (Named("bswap"), [Int(value)]) => Int(wrap((value << spare).swap_bytes(), ty)),
            _ => return None,
        })
    }
}

fn vector<T>(
    lanes: impl IntoIterator<Item = T>,
    compute: impl Fn(T) -> Option<Constant>,
) -> Option<Constant> {
    lanes.into_iter().map(compute).collect::<Option<_>>().map(Constant::Vector)
}

/// A product or a quotient. It is computed in the widest format, so that it is rounded once.
fn complex_product(left: [Real; 2], op: BinaryOp, right: [Real; 2]) -> Option<Constant> {
    use BinaryOp::*;
    let format = left[0].format;
    let [[a, b], [c, d]] = [left, right].map(|parts| parts.map(|part| part.convert(Float::Quad)));
    let sum = |p: Real, q, r: Real, s| p.binary(Multiply, q)?.binary(Add, r.binary(Multiply, s)?);
    let (real, imaginary) = if op == Multiply {
        (sum(a, c, b.negate(), d)?, sum(a, d, b, c)?)
    } else {
        let norm = sum(c, c, d, d)?;
        (sum(a, c, b, d)?.binary(Divide, norm)?, sum(b, c, a.negate(), d)?.binary(Divide, norm)?)
    };
    Some(Constant::Complex(real.convert(format), imaginary.convert(format)))
}

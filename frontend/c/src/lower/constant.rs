//! Evaluates constant expressions, once they are lowered. As in GNU C, whatever can be computed
//! counts as a constant, the value of a `const` object included.

use std::cmp::Ordering;

use hir::{
    Access, BinaryOp, Comparison, Expr, ExprKind, Intrinsic, Place, PlaceKind, Referent, Type,
    UnaryOp,
};

use super::Lowering;
use crate::{Result, ast, with_stack};
use hir::Real;

#[derive(Clone, Debug)]
pub enum Constant {
    /// Wrapped to its type. The greatest unsigned 128-bit values read as negative.
    Int(i128),
    Real(Real),
    /// The two parts of a complex number, or the lanes of a vector.
    Parts(Vec<Constant>),
    /// An address that the linker knows, and a number of bytes to add.
    Address(Referent, i64),
}

/// Whether `expr` is a number as it stands.
pub fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Zero => true,
        ExprKind::Intrinsic(Intrinsic::MakeComplex, parts) => parts.iter().all(is_literal),
        _ => false,
    }
}

pub fn wrap(value: i128, ty: &Type) -> i128 {
    Expr::int(value, ty.clone()).as_int().unwrap_or(value as u64 as i128)
}

/// The type of a vector's lanes or of a complex number's parts, and how many they are.
pub fn parts_of(ty: &Type) -> Option<(Type, u32)> {
    match ty {
        Type::Complex(format) => Some((Type::Float(*format), 2)),
        Type::Vector(element, lanes) => Some((Type::clone(element), *lanes)),
        _ => None,
    }
}

impl Constant {
    fn zero(ty: &Type) -> Option<Constant> {
        Some(match (ty, parts_of(ty)) {
            (_, Some((part, count))) => {
                Constant::Parts(vec![Constant::zero(&part)?; count as usize])
            }
            (Type::Float(format), _) => Constant::Real(Real::zero(*format)),
            (Type::Bool | Type::Int { .. } | Type::Pointer(_), _) => Constant::Int(0),
            _ => return None,
        })
    }

    pub fn as_int(&self) -> Option<i128> {
        match self {
            Constant::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_real(&self) -> Option<Real> {
        match self {
            Constant::Real(real) => Some(*real),
            _ => None,
        }
    }

    /// The literal for a scalar that is no address.
    pub fn literal(&self, ty: &Type) -> Option<Expr> {
        match (self, ty) {
            (Constant::Int(value), _) => Some(Expr::int(*value, ty.clone())),
            (Constant::Real(real), _) => Some(real.expr()),
            (Constant::Parts(parts), Type::Complex(_)) => {
                let parts = [parts[0].as_real()?.expr(), parts[1].as_real()?.expr()];
                Some(Expr::intrinsic(Intrinsic::MakeComplex, parts, ty.clone()))
            }
            _ => None,
        }
    }

    fn moved(self, bytes: i128) -> Option<Constant> {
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

    fn unary(self, op: UnaryOp, ty: &Type) -> Option<Constant> {
        Some(match (op, self) {
            (UnaryOp::Not, Constant::Int(value)) if *ty == Type::Bool => Constant::Int(value ^ 1),
            (UnaryOp::Not, Constant::Int(value)) => Constant::Int(wrap(!value, ty)),
            (UnaryOp::Negate, Constant::Int(value)) => {
                Constant::Int(wrap(value.wrapping_neg(), ty))
            }
            (UnaryOp::Negate, Constant::Real(real)) => Constant::Real(real.negate()),
            (UnaryOp::Conjugate, Constant::Parts(mut parts)) => {
                parts[1] = Constant::Real(parts[1].as_real()?.negate());
                Constant::Parts(parts)
            }
            (_, Constant::Parts(parts)) => {
                let (part, _) = parts_of(ty)?;
                Constant::Parts(
                    parts.into_iter().map(|each| each.unary(op, &part)).collect::<Option<_>>()?,
                )
            }
            _ => return None,
        })
    }

    fn binary(self, op: BinaryOp, right: Constant, ty: &Type) -> Option<Constant> {
        use {BinaryOp::*, Constant::*};
        match (self, op, right) {
            (Int(left), _, Int(right)) => integer_binary(left, op, right, ty).map(Int),
            (Real(left), _, Real(right)) => left.binary(op, right).map(Real),
            (Parts(left), Multiply | Divide, Parts(right)) if matches!(ty, Type::Complex(_)) => {
                complex_product(&left, op, &right)
            }
            (Parts(left), _, Parts(right)) => {
                let (part, _) = parts_of(ty)?;
                let each =
                    std::iter::zip(left, right).map(|(left, right)| left.binary(op, right, &part));
                each.collect::<Option<_>>().map(Parts)
            }
            (Address(left, from), Subtract, Address(right, to)) if left == right => {
                Some(Int(wrap(i128::from(from) - i128::from(to), ty)))
            }
            (address, Add, Int(bytes)) | (Int(bytes), Add, address) => address.moved(bytes),
            (address, Subtract, Int(bytes)) => address.moved(-bytes),
            _ => None,
        }
    }
}

fn integer_binary(left: i128, op: BinaryOp, right: i128, ty: &Type) -> Option<i128> {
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
        (BinaryOp::Min | BinaryOp::Max, _) => return None,
    };
    Some(wrap(value, ty))
}

/// A product or a quotient. It is computed in the widest format, so that it is rounded once.
fn complex_product(left: &[Constant], op: BinaryOp, right: &[Constant]) -> Option<Constant> {
    use BinaryOp::*;
    let format = left[0].as_real()?.format;
    let wide = |part: &Constant| Some(part.as_real()?.convert(hir::Float::Quad));
    let (a, b, c, d) = (wide(&left[0])?, wide(&left[1])?, wide(&right[0])?, wide(&right[1])?);
    let sum = |p: Real, q, r: Real, s| p.binary(Multiply, q)?.binary(Add, r.binary(Multiply, s)?);
    let parts = if op == Multiply {
        [sum(a, c, b.negate(), d)?, sum(a, d, b, c)?]
    } else {
        let norm = sum(c, c, d, d)?;
        [sum(a, c, b, d)?.binary(Divide, norm)?, sum(b, c, a.negate(), d)?.binary(Divide, norm)?]
    };
    // Infinities that turned into NaNs are recovered at run time.
    parts[0].compare(parts[0]).or(parts[1].compare(parts[1]))?;
    Some(Constant::Parts(parts.map(|part| Constant::Real(part.convert(format))).into()))
}

fn holds(comparison: Comparison, order: Option<Ordering>) -> bool {
    order.map_or(comparison == Comparison::NotEqual, |order| match comparison {
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterEqual => order.is_ge(),
    })
}

fn intrinsic(intrinsic: Intrinsic, operands: Vec<Constant>, ty: &Type) -> Option<Constant> {
    use {Constant::*, Intrinsic::*};
    let spare = if let Type::Int { bits, .. } = ty { 128 - u32::from(*bits) } else { 0 };
    let count = |count: u32| Int(count.min(128 - spare).into());
    Some(match (intrinsic, &operands[..]) {
        (MakeComplex | MakeVector, _) => Parts(operands),
        (RealPart, [Parts(parts)]) => parts[0].clone(),
        (ImaginaryPart, [Parts(parts)]) => parts[1].clone(),
        (Expect, [value, _]) => value.clone(),
        (Named("fabs"), [Real(real)]) => Real(real.with_sign(false)),
        (Named("copysign"), [Real(real), Real(sign)]) => Real(real.with_sign(sign.is_negative())),
        (Named("ctlz"), [Int(value), _]) => count((value << spare).leading_zeros()),
        (Named("cttz"), [Int(value), _]) => count(value.trailing_zeros()),
        (Named("ctpop"), [Int(value)]) => count((value << spare).count_ones()),
        (Named("bswap"), [Int(value)]) => Int(wrap((value << spare).swap_bytes(), ty)),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub fn integer_constant(&mut self, expr: &ast::Expr) -> Result<i128> {
        let value = self.value(expr)?;
        let constant = self.fold_integer(&value.expr).filter(|_| value.ty.is_integer());
        constant.ok_or_else(|| self.error(expr.span, "this must be an integer constant"))
    }

    pub fn fold_integer(&self, expr: &Expr) -> Option<i128> {
        self.evaluate(expr)?.as_int()
    }

    /// Replaces an operation on literals with its result.
    pub fn folded(&self, expr: Expr) -> Expr {
        let has_literal_operands = match &expr.kind {
            ExprKind::Unary(_, operand)
            | ExprKind::Convert(operand)
            | ExprKind::Bitcast(operand) => is_literal(operand),
            ExprKind::Binary(_, operands) | ExprKind::Compare(_, operands) => {
                operands.iter().all(is_literal)
            }
            ExprKind::Intrinsic(_, operands) => operands.iter().all(is_literal),
            _ => false,
        };
        let waits_for_environment = (self.module.uses_float_environment
            || self.options.rounding_math)
            && self.function.is_some()
            && !self.is_in_static_initializer
            && matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Convert(_))
            && matches!(expr.ty, Type::Float(_) | Type::Complex(_));
        (has_literal_operands && !waits_for_environment)
            .then(|| self.evaluate(&expr)?.literal(&expr.ty))
            .flatten()
            .unwrap_or(expr)
    }

    pub fn evaluate(&self, expr: &Expr) -> Option<Constant> {
        let ty = &expr.ty;
        with_stack(|| match &expr.kind {
            ExprKind::Int(value) => Some(Constant::Int(wrap(*value, ty))),
            ExprKind::Float(bits) => {
                let Type::Float(format) = *ty else { return None };
                Some(Constant::Real(Real { format, bits: *bits }))
            }
            ExprKind::Zero => Constant::zero(ty),
            ExprKind::Load(place) if !place.access.contains(Access::VOLATILE) => {
                let known =
                    place.as_variable().and_then(|variable| self.known_values.get(&variable));
                known.cloned().or_else(|| self.stored_constant(place))
            }
            ExprKind::Address(place) => self.constant_address(place),
            ExprKind::Function(function) => {
                Some(Constant::Address(Referent::Function(*function), 0))
            }
            ExprKind::LabelAddress(label) => {
                Some(Constant::Address(Referent::Label(self.function.as_ref()?.id, *label), 0))
            }
            ExprKind::Unary(op, operand) => self.evaluate(operand)?.unary(*op, ty),
            ExprKind::Binary(op, operands) => {
                self.evaluate(&operands[0])?.binary(*op, self.evaluate(&operands[1])?, ty)
            }
            ExprKind::Compare(comparison, operands) if *ty == Type::Bool => {
                let (left, right) = (self.evaluate(&operands[0])?, self.evaluate(&operands[1])?);
                Some(Constant::Int(
                    holds(*comparison, self.order(&left, &right, &operands[0].ty)?).into(),
                ))
            }
            ExprKind::Convert(operand) => {
                self.convert_constant(self.evaluate(operand)?, &operand.ty, ty)
            }
            ExprKind::Bitcast(operand) => {
                self.reinterpret(&self.evaluate(operand)?, &operand.ty, ty)
            }
            ExprKind::Offset(operands) => {
                self.element_address(self.evaluate(&operands[0])?, &operands[1], ty.element()?)
            }
            ExprKind::Conditional(operands) => {
                self.evaluate(&operands[if self.fold_integer(&operands[0])? != 0 { 1 } else { 2 }])
            }
            ExprKind::Call(call) if self.is_in_static_initializer => self.math_constant(call, ty),
            ExprKind::Intrinsic(which, operands) => intrinsic(
                *which,
                operands.iter().map(|each| self.evaluate(each)).collect::<Option<_>>()?,
                ty,
            ),
            _ => None,
        })
    }

    /// The inner `None` is for values that differ and have no order.
    fn order(&self, left: &Constant, right: &Constant, ty: &Type) -> Option<Option<Ordering>> {
        use Constant::*;
        Some(match (left, right) {
            (Int(left), Int(right)) if ty.is_signed() => Some(left.cmp(right)),
            (Int(left), Int(right)) => Some((*left as u128).cmp(&(*right as u128))),
            (Real(left), Real(right)) => left.compare(*right),
            (Parts(left), Parts(right)) => {
                let equal = |part: usize| {
                    Some(self.order(&left[part], &right[part], ty)?.filter(|order| order.is_eq()))
                };
                equal(0)?.and(equal(1)?)
            }
            (Address(left, from), Address(right, to)) if left == right => Some(from.cmp(to)),
            (Address(referent, _), Int(0)) | (Int(0), Address(referent, _))
                if !self.is_weak(*referent) =>
            {
                None
            }
            _ => return None,
        })
    }

    fn convert_constant(&self, constant: Constant, from: &Type, to: &Type) -> Option<Constant> {
        use Constant::*;
        Some(match (constant, to) {
            (constant, Type::Bool) => Int(holds(
                Comparison::NotEqual,
                self.order(&constant, &Constant::zero(from)?, from)?,
            )
            .into()),
            (Parts(parts), _) => {
                let (from, _) = parts_of(from)?;
                let Some((to, _)) = parts_of(to) else {
                    return self.convert_constant(parts[0].clone(), &from, to);
                };
                Parts(
                    parts
                        .into_iter()
                        .map(|part| self.convert_constant(part, &from, &to))
                        .collect::<Option<_>>()?,
                )
            }
            (scalar, Type::Complex(format)) => {
                let part = Type::Float(*format);
                Parts(vec![self.convert_constant(scalar, from, &part)?, Constant::zero(&part)?])
            }
            (scalar, Type::Vector(element, lanes)) => {
                Parts(vec![self.convert_constant(scalar, from, element)?; *lanes as usize])
            }
            (Int(value), Type::Float(format)) => {
                Real(hir::Real::from_integer(value, from.is_signed(), *format))
            }
            (Int(value), Type::Int { .. } | Type::Pointer(_)) => Int(wrap(value, to)),
            (Real(real), Type::Float(format)) => Real(real.convert(*format)),
            (Real(real), Type::Int { bits, signed }) => Int(real.to_integer(*bits, *signed)),
            (address @ Address(..), Type::Pointer(_) | Type::Int { bits: 64, .. }) => address,
            _ => return None,
        })
    }

    pub(super) fn constant_address(&self, place: &Place) -> Option<Constant> {
        with_stack(|| match &place.kind {
            PlaceKind::Var(variable) => {
                let is_fixed =
                    self.module[*variable].global.as_ref()?.extent == hir::Extent::Program;
                is_fixed.then_some(Constant::Address(Referent::Variable(*variable), 0))
            }
            PlaceKind::Deref(pointer) => self.evaluate(pointer),
            PlaceKind::Field(base, position) => {
                let Type::Record(record) = base.ty else { return None };
                self.constant_address(base)?
                    .moved(self.module[record].fields[*position as usize].offset.into())
            }
            PlaceKind::Index(base, index) => {
                self.element_address(self.constant_address(base)?, index, &place.ty)
            }
            PlaceKind::Described(..) | PlaceKind::Element(..) => None,
        })
    }

    fn element_address(&self, first: Constant, index: &Expr, element: &Type) -> Option<Constant> {
        first.moved(self.fold_integer(index)?.wrapping_mul(self.module.size_of(element)?.into()))
    }

    /// A weak symbol may be missing, or be replaced by another file's.
    pub(super) fn is_weak(&self, referent: Referent) -> bool {
        let symbol = match referent {
            Referent::Variable(variable) => {
                self.module[variable].global.as_ref().map(|global| &global.symbol)
            }
            Referent::Function(function) => Some(&self.module[function].symbol),
            Referent::Label(..) => None,
        };
        symbol.is_some_and(|symbol| symbol.linkage == hir::Linkage::Weak)
    }
}

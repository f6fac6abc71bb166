//! Intrinsic operators and conversions, which fold their constants.

use hir::{BinaryOp, Comparison, Expr, Real, Stmt};
use source::Span;

use super::emit::negated;
use super::{Constant, Lowering, Type, Value, format_of};
use crate::Result;

/// A greater constant power is computed by a loop.
const MOST_EXPANDED_POWER: i128 = 1 << 16;

#[derive(Clone, Copy)]
enum Operation {
    Arithmetic(BinaryOp),
    Power,
    Compare(Comparison),
    And,
    Or,
    Join,
}

fn operation(operator: &str, left: Type, right: Type) -> Option<Operation> {
    let is_ordered = |ty: Type| ty.is_numeric() && !matches!(ty, Type::Complex(_));
    let (numbers, texts, logicals) = (
        left.is_numeric() && right.is_numeric(),
        left == Type::Character && right == left,
        left.is_logical() && right.is_logical(),
    );
    let ordered = texts || is_ordered(left) && is_ordered(right);
    Some(match operator {
        "+" if numbers => Operation::Arithmetic(BinaryOp::Add),
        "-" if numbers => Operation::Arithmetic(BinaryOp::Subtract),
        "*" if numbers => Operation::Arithmetic(BinaryOp::Multiply),
        "/" if numbers => Operation::Arithmetic(BinaryOp::Divide),
        "**" if numbers => Operation::Power,
        "//" if texts => Operation::Join,
        "==" if numbers || texts => Operation::Compare(Comparison::Equal),
        "/=" if numbers || texts => Operation::Compare(Comparison::NotEqual),
        "<" if ordered => Operation::Compare(Comparison::Less),
        "<=" if ordered => Operation::Compare(Comparison::LessEqual),
        ">" if ordered => Operation::Compare(Comparison::Greater),
        ">=" if ordered => Operation::Compare(Comparison::GreaterEqual),
        ".eqv." if logicals => Operation::Compare(Comparison::Equal),
        ".neqv." if logicals => Operation::Compare(Comparison::NotEqual),
        ".and." if logicals => Operation::And,
        ".or." if logicals => Operation::Or,
        _ => return None,
    })
}

/// The type in which two numbers or two logicals meet.
pub fn common_type(left: Type, right: Type) -> Type {
    match (left, right) {
        (Type::Integer(first), Type::Integer(second)) => Type::Integer(first.max(second)),
        (Type::Logical(first), Type::Logical(second)) => Type::Logical(first.max(second)),
        (Type::Real(first), Type::Real(second)) => Type::Real(first.max(second)),
        (Type::Real(first) | Type::Complex(first), Type::Real(second) | Type::Complex(second)) => {
            Type::Complex(first.max(second))
        }
        (Type::Boz, other) | (other, Type::Boz) | (Type::Integer(_), other) | (other, _) => other,
    }
}

fn fold(op: BinaryOp, left: &Constant, right: &Constant) -> Option<Constant> {
    use BinaryOp::*;
    Some(match (left, right) {
        (&Constant::Int(left), &Constant::Int(right)) => Constant::Int(match op {
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Multiply => left.wrapping_mul(right),
            _ => left.checked_div(right)?,
        }),
        (Constant::Real(left), Constant::Real(right)) => Constant::Real(left.binary(op, *right)?),
        (Constant::Complex(a, b), Constant::Complex(c, d)) => {
            // The widest format makes for one rounding.
            let (format, [a, b, c, d]) =
                (a.format, [a, b, c, d].map(|part| part.convert(hir::Float::Quad)));
            let sum =
                |p: Real, q, r: Real, s| p.binary(Multiply, q)?.binary(Add, r.binary(Multiply, s)?);
            let (real, imaginary) = match op {
                Multiply => (sum(a, c, b.negate(), d)?, sum(a, d, b, c)?),
                Divide => (
                    sum(a, c, b, d)?.binary(op, sum(c, c, d, d)?)?,
                    sum(b, c, a.negate(), d)?.binary(op, sum(c, c, d, d)?)?,
                ),
                _ => (a.binary(op, c)?, b.binary(op, d)?),
            };
            Constant::Complex(real.convert(format), imaginary.convert(format))
        }
        _ => return None,
    })
}

impl Lowering {
    /// Converts among numbers, or among logicals. Any other type converts only to itself.
    pub fn convert(&mut self, value: Value, ty: Type, span: Span) -> Result<Value> {
        if self.is_same_type(value.ty, ty) {
            return Ok(value);
        }
        let is_whole = |ty: Type| ty.is_logical() || ty.is_integer();
        if !(value.ty.is_numeric() && ty.is_numeric() || is_whole(value.ty) && is_whole(ty)) {
            return Err(self.type_error(span, "{} cannot be converted to {}", &[value.ty, ty]));
        }
        self.elemental(vec![value], span, move |this, scalars| Ok(this.converted(&scalars[0], ty)))
    }

    fn converted(&self, value: &Value, ty: Type) -> Value {
        let format = format_of(ty.kind().unwrap_or(8));
        let (real, imaginary) = match (value.as_constant(), ty) {
            (Some(&Constant::Int(bits)), Type::Real(_)) if value.ty == Type::Boz => {
                (Real { format, bits: bits as u128 }, Real::zero(format))
            }
            (Some(&Constant::Int(whole)), Type::Real(_) | Type::Complex(_)) => {
                (Real::from_integer(whole, true, format), Real::zero(format))
            }
            (Some(&Constant::Real(real)), _) => (real, Real::zero(format)),
            (Some(&Constant::Complex(real, imaginary)), _) => (real, imaginary),
            _ if ty.is_logical() => return Value::of(ty, self.truth(value)),
            _ => return Value::of(ty, self.scalar(value)),
        };
        let constant = match ty {
            Type::Real(_) => Constant::Real(real.convert(format)),
            Type::Complex(_) => Constant::Complex(real.convert(format), imaginary.convert(format)),
            _ => Constant::Int(real.to_integer(ty.kind().unwrap_or(16) * 8, true)),
        };
        Value::constant(ty, constant)
    }

    pub fn unary(&mut self, operator: &str, operand: Value, span: Span) -> Result<Value> {
        let ty = operand.ty;
        let negates = match operator {
            "+" | "-" if ty.is_numeric() => operator == "-",
            ".not." if ty.is_logical() => false,
            _ => return self.defined_operation(operator, vec![operand], span),
        };
        self.elemental(vec![operand], span, move |this, scalars| {
            Ok(match scalars[0].as_constant() {
                _ if ty.is_logical() => Value::of(ty, !this.truth(&scalars[0])),
                Some(_) if !negates => scalars[0].clone(),
                Some(Constant::Real(real)) => Value::constant(ty, Constant::Real(real.negate())),
                Some(Constant::Complex(real, imaginary)) => {
                    Value::constant(ty, Constant::Complex(real.negate(), imaginary.negate()))
                }
                _ if negates => Value::of(ty, negated(this.scalar(&scalars[0]))),
                _ => Value::of(ty, this.scalar(&scalars[0])),
            })
        })
    }

    pub fn binary(
        &mut self,
        operator: &str,
        left: Value,
        right: Value,
        span: Span,
    ) -> Result<Value> {
        let conforms = left.rank() == right.rank() || left.rank() * right.rank() == 0;
        let Some(operation) = operation(operator, left.ty, right.ty)
            .filter(|_| conforms || self.specifics(&format!("operator({operator})")).is_empty())
        else {
            return self.defined_operation(operator, vec![left, right], span);
        };
        let ty = common_type(left.ty, right.ty);
        self.elemental(vec![left, right], span, move |this, scalars| {
            let (left, right) = (&scalars[0], &scalars[1]);
            Ok(match operation {
                Operation::Arithmetic(op) => {
                    this.arithmetic(op, &this.converted(left, ty), &this.converted(right, ty))
                }
                Operation::Power => this.power(this.converted(left, ty), right),
                Operation::Compare(comparison) => Value::of(
                    if ty.is_logical() { ty } else { this.default_logical() },
                    this.compare(comparison, left, right, ty)?,
                ),
                Operation::And => Value::of(ty, this.truth(left).and(this.truth(right))),
                Operation::Or => Value::of(ty, this.truth(left).or(this.truth(right))),
                Operation::Join => this.join(left, right)?,
            })
        })
    }

    fn arithmetic(&self, op: BinaryOp, left: &Value, right: &Value) -> Value {
        match left
            .as_constant()
            .zip(right.as_constant())
            .and_then(|(left, right)| fold(op, left, right))
        {
            Some(Constant::Int(value)) => Value::of(left.ty, Expr::int(value, left.ty.scalar())),
            Some(constant) => Value::constant(left.ty, constant),
            None => Value::of(left.ty, self.scalar(left).binary(op, self.scalar(right))),
        }
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        left: &Value,
        right: &Value,
        ty: Type,
    ) -> Result<Expr> {
        let by_sign = |sign: Expr| sign.compare(comparison, Expr::i32(0));
        if ty == Type::Character {
            return self.compare_text(left, right).map(by_sign);
        }
        if ty.is_logical() {
            return Ok(self
                .truth(left)
                .convert(hir::Type::I32)
                .compare(comparison, self.truth(right).convert(hir::Type::I32)));
        }
        let (left, right) = (self.converted(left, ty), self.converted(right, ty));
        let order = match left.as_constant().zip(right.as_constant()) {
            Some((Constant::Int(left), Constant::Int(right))) => Some(left.cmp(right)),
            Some((Constant::Real(left), Constant::Real(right))) => left.compare(*right),
            Some((Constant::Complex(a, b), Constant::Complex(c, d))) => {
                a.compare(*c).zip(b.compare(*d)).map(|(real, imaginary)| real.then(imaginary))
            }
            _ => None,
        };
        Ok(order.map_or_else(
            || self.scalar(&left).compare(comparison, self.scalar(&right)),
            |order| by_sign(Expr::i32(order as i32)),
        ))
    }

    fn power(&mut self, base: Value, exponent: &Value) -> Value {
        let ty = base.ty;
        if exponent.ty.is_integer() {
            return self.whole_power(base, exponent);
        }
        let exponent = self.converted(exponent, ty);
        if let (Some(Constant::Real(base)), Some(Constant::Real(exponent)), Type::Real(..=8)) =
            (base.as_constant(), exponent.as_constant(), ty)
        {
            return Value::constant(
                ty,
                Constant::Real(Real::from_f64(base.to_f64().powf(exponent.to_f64()), base.format)),
            );
        }
        let call = self.math(hir::rt::math::pow, [self.scalar(&base), self.scalar(&exponent)]);
        Value::of(ty, self.keep(call))
    }

    /// By repeated squaring.
    fn whole_power(&mut self, base: Value, exponent: &Value) -> Value {
        let ty = base.ty;
        let one = self.converted(&Value::of(Type::Integer(4), Expr::i32(1)), ty);
        let mut square = self.pin(base);
        if let Some(count) = exponent
            .as_int()
            .filter(|count| count.abs() <= MOST_EXPANDED_POWER && (*count >= 0 || !ty.is_integer()))
        {
            let (mut rest, mut product) = (count.abs(), None::<Value>);
            while rest > 0 {
                if rest % 2 == 1 {
                    product = Some(product.map_or(square.clone(), |product| {
                        self.arithmetic(BinaryOp::Multiply, &product, &square)
                    }));
                }
                rest /= 2;
                if rest > 0 {
                    square = self.pin(self.arithmetic(BinaryOp::Multiply, &square, &square));
                }
            }
            let product = product.unwrap_or(one.clone());
            return if count < 0 {
                self.arithmetic(BinaryOp::Divide, &one, &product)
            } else {
                product
            };
        }
        // Integers wrap here, as the last square is not used and may overflow.
        let working = if let hir::Type::Int { bits, .. } = ty.scalar() {
            hir::Type::Int { bits, signed: false }
        } else {
            ty.scalar()
        };
        let (count, base) = (self.keep(self.index(exponent)), self.scalar(&square));
        let [product, square] = [self.scalar(&one), base.clone()]
            .map(|start| self.define(start.convert(working.clone())));
        let rest = self.define(count.clone());
        let times_square =
            |place: &hir::Place| place.clone().assign(place.clone().load() * square.clone().load());
        let body = vec![
            Stmt::when(!(rest.clone().load() % 2).is_zero(), vec![times_square(&product)]),
            times_square(&square),
            rest.clone().assign(rest.clone().load() / 2),
        ];
        self.emit(Stmt::repeat(!rest.load().is_zero(), body, Vec::new()));
        let product = product.load().convert(ty.scalar());
        let inverse = match ty.is_integer() {
            true => base
                .clone()
                .equals(base.like(1))
                .or(base.clone().equals(base.like(-1)))
                .select(product.clone(), base.like(0)),
            false => self.scalar(&one) / product.clone(),
        };
        Value::of(ty, count.less_than(Expr::i64(0)).select(inverse, product))
    }
}

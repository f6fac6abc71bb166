//! Intrinsic operators and conversions, which fold their constants.

use hir::constant::Constant as Number;
use hir::{BinaryOp, Comparison, Expr, Real, Stmt, UnaryOp};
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

/// The constant that an operation yields, if its operands are constants.
fn folded(ty: Type, operation: impl FnOnce(&hir::Type) -> Option<Number>) -> Option<Value> {
    Constant::of_number(operation(&ty.scalar())?).map(|constant| Value::constant(ty, constant))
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
        match (value.as_int(), ty) {
            (_, Type::Logical(_)) => Value::of(ty, self.truth(value)),
            (Some(bits), Type::Real(kind)) if value.ty == Type::Boz => {
                let real = Real { format: format_of(kind), bits: bits as u128 };
                Value::constant(ty, Constant::Real(real.convert(real.format)))
            }
            _ => folded(ty, |to| value.as_number()?.convert(&value.ty.scalar(), to))
                .unwrap_or_else(|| Value::of(ty, self.scalar(value))),
        }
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
                _ if negates => folded(ty, |ty| scalars[0].as_number()?.unary(UnaryOp::Negate, ty))
                    .unwrap_or_else(|| Value::of(ty, negated(this.scalar(&scalars[0])))),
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
        folded(left.ty, |ty| left.as_number()?.binary(op, right.as_number()?, ty))
            .unwrap_or_else(|| Value::of(left.ty, self.scalar(left).binary(op, self.scalar(right))))
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        left: &Value,
        right: &Value,
        ty: Type,
    ) -> Result<Expr> {
        if ty == Type::Character {
            return self
                .compare_text(left, right)
                .map(|sign| sign.compare(comparison, Expr::i32(0)));
        }
        if ty.is_logical() {
            return Ok(self
                .truth(left)
                .convert(hir::Type::I32)
                .compare(comparison, self.truth(right).convert(hir::Type::I32)));
        }
        let (left, right) = (self.converted(left, ty), self.converted(right, ty));
        let known = || left.as_number()?.compare(comparison, &right.as_number()?, &ty.scalar());
        Ok(known().map_or_else(
            || self.scalar(&left).compare(comparison, self.scalar(&right)),
            Expr::bool,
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
        // Only 1 and -1 have a whole inverse.
        let if_unit = |base: Expr, power: Expr| {
            let is_unit = base.clone().equals(base.like(1)).or(base.clone().equals(base.like(-1)));
            is_unit.select(power, base.like(0))
        };
        if let Some(count @ ..0) = exponent.as_int().filter(|_| ty.is_integer()) {
            let power = self.scalar(if count % 2 == 0 { &one } else { &square });
            return Value::of(ty, if_unit(self.scalar(&square), power));
        }
        if let Some(count) = exponent.as_int().filter(|count| count.abs() <= MOST_EXPANDED_POWER) {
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
            true => if_unit(base, product.clone()),
            false => self.scalar(&one) / product.clone(),
        };
        Value::of(ty, count.less_than(Expr::i64(0)).select(inverse, product))
    }
}

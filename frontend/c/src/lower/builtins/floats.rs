//! Builtins on floating-point and complex numbers.

use hir::{Block, Comparison, Expr, Intrinsic, Real};

use super::call::{Use, intrinsic};
use crate::check::arithmetic::unary_expr;
use crate::check::{conversions, objects};
use crate::library::stems;
use crate::literal::{self, Literal};
use crate::lower::Lowering;
use crate::operand::Value;
use crate::types::{Float, Kind, Type};
use crate::{Result, ast};

#[derive(Clone, Copy)]
pub enum Builtin {
    Infinity(Float),
    Nan {
        format: Float,
        is_signaling: bool,
    },
    Magnitude(Float),
    CopySign(Float),
    Part {
        format: Float,
        is_imaginary: bool,
    },
    Conjugate(Float),
    MakeComplex,
    Is(Class),
    /// 1 or -1 for an infinity, and otherwise 0.
    InfinitySign,
    Classify,
    Compare(Comparison),
    LessOrGreater,
    Unordered,
}

#[derive(Clone, Copy)]
pub enum Class {
    Nan,
    Infinite,
    Finite,
    Normal,
    Negative,
}

pub fn named(name: &str) -> Option<Builtin> {
    stems(name).find_map(|(stem, format)| {
        Some(match stem {
            "inf" | "huge_val" => Builtin::Infinity(format),
            "nan" | "nans" => Builtin::Nan { format, is_signaling: stem == "nans" },
            "fabs" => Builtin::Magnitude(format),
            "copysign" => Builtin::CopySign(format),
            "creal" | "cimag" => Builtin::Part { format, is_imaginary: stem == "cimag" },
            "conj" => Builtin::Conjugate(format),
            "complex" => Builtin::MakeComplex,
            "isnan" => Builtin::Is(Class::Nan),
            "isinf" => Builtin::Is(Class::Infinite),
            "isfinite" | "finite" => Builtin::Is(Class::Finite),
            "isnormal" => Builtin::Is(Class::Normal),
            "signbit" => Builtin::Is(Class::Negative),
            "isinf_sign" => Builtin::InfinitySign,
            "fpclassify" => Builtin::Classify,
            "isgreater" => Builtin::Compare(Comparison::Greater),
            "isgreaterequal" => Builtin::Compare(Comparison::GreaterEqual),
            "isless" => Builtin::Compare(Comparison::Less),
            "islessequal" => Builtin::Compare(Comparison::LessEqual),
            "islessgreater" => Builtin::LessOrGreater,
            "isunordered" => Builtin::Unordered,
            _ => return None,
        })
    })
}

fn is(class: Class, number: &Expr, format: Float) -> Expr {
    let apply = |name, operands: Vec<Expr>| {
        Expr::intrinsic(Intrinsic::Named(name), operands, number.ty.clone())
    };
    let magnitude_is = |comparison, bound: Real| {
        apply("fabs", vec![number.clone()]).compare_quietly(comparison, bound.expr())
    };
    match class {
        Class::Nan => number.clone().compare(Comparison::NotEqual, number.clone()),
        Class::Infinite => magnitude_is(Comparison::Equal, Real::infinity(format)),
        Class::Finite => magnitude_is(Comparison::Less, Real::infinity(format)),
        Class::Normal => is(Class::Finite, number, format)
            .and(magnitude_is(Comparison::GreaterEqual, Real::smallest_normal(format))),
        Class::Negative => {
            let one = Real::from_integer(1, true, format).expr();
            apply("copysign", vec![one, number.clone()]).less_than(Real::zero(format).expr())
        }
    }
}

impl Lowering<'_> {
    pub(super) fn float_builtin(
        &mut self,
        builtin: Builtin,
        call: Use,
        out: &mut Block,
    ) -> Result<Value> {
        Ok(match builtin {
            Builtin::Infinity(format) => {
                self.exactly::<0>(call).map(|_| Value::real(Real::infinity(format)))?
            }
            Builtin::Nan { format, is_signaling } => {
                let [ast::Expr { kind: ast::ExprKind::String(text), .. }] = self.exactly(call)?
                else {
                    return Err(self
                        .unit
                        .unsupported(call.span, "a NaN whose payload is not a string literal"));
                };
                let payload =
                    if let Ok(Literal::Integer(payload, _)) = literal::number(&text.to_string()) {
                        payload
                    } else {
                        0
                    };
                Value::real(Real::nan(format, payload as u128, is_signaling))
            }
            Builtin::Magnitude(format) => {
                let ty = Type::from(Kind::Float(format));
                intrinsic(Intrinsic::Named("fabs"), self.all_converted::<1>(call, &ty)?, ty)
            }
            Builtin::CopySign(format) => {
                let ty = Type::from(Kind::Float(format));
                intrinsic(Intrinsic::Named("copysign"), self.all_converted::<2>(call, &ty)?, ty)
            }
            Builtin::Part { format, is_imaginary } => {
                let which =
                    if is_imaginary { Intrinsic::ImaginaryPart } else { Intrinsic::RealPart };
                intrinsic(
                    which,
                    self.all_converted::<1>(call, &Kind::Complex(format).into())?,
                    Kind::Float(format).into(),
                )
            }
            Builtin::Conjugate(format) => {
                let ([number], ty) = (self.exactly(call)?, Kind::Complex(format).into());
                Value {
                    expr: unary_expr(hir::UnaryOp::Conjugate, self.converted(number, &ty)?.expr),
                    ty,
                }
            }
            Builtin::MakeComplex => {
                let parts = self.exactly::<2>(call)?;
                let (parts, format) = self.floats(parts, out)?;
                intrinsic(Intrinsic::MakeComplex, parts, Kind::Complex(format).into())
            }
            Builtin::Is(class) => {
                let number = self.exactly::<1>(call)?;
                let (number, format) = self.floats(number, out)?;
                Value::truth(is(class, &number[0], format))
            }
            Builtin::InfinitySign => {
                let number = self.exactly::<1>(call)?;
                let (number, format) = self.floats(number, out)?;
                let sign =
                    is(Class::Negative, &number[0], format).select(Expr::i32(-1), Expr::i32(1));
                Value {
                    expr: is(Class::Infinite, &number[0], format).select(sign, Expr::i32(0)),
                    ty: Type::int(),
                }
            }
            Builtin::Classify => {
                let [answers @ .., number] = self.exactly::<6>(call)?;
                let (number, format) = self.floats(std::slice::from_ref(number), out)?;
                let [nan, infinite, normal, subnormal, zero] =
                    answers.each_ref().map(|answer| self.converted(answer, &Type::int()));
                let mut expr = number[0].clone().is_zero().select(zero?.expr, subnormal?.expr);
                for (class, answer) in
                    [(Class::Normal, normal), (Class::Infinite, infinite), (Class::Nan, nan)]
                {
                    expr = is(class, &number[0], format).select(answer?.expr, expr);
                }
                Value { expr, ty: Type::int() }
            }
            Builtin::Compare(_) | Builtin::LessOrGreater | Builtin::Unordered => {
                let pair = self.exactly::<2>(call)?;
                let (pair, format) = self.floats(pair, out)?;
                let holds =
                    |comparison| pair[0].clone().compare_quietly(comparison, pair[1].clone());
                Value::truth(match builtin {
                    Builtin::Compare(comparison) => holds(comparison),
                    Builtin::LessOrGreater => {
                        holds(Comparison::Less).or(holds(Comparison::Greater))
                    }
                    _ => is(Class::Nan, &pair[0], format).or(is(Class::Nan, &pair[1], format)),
                })
            }
        })
    }

    pub(super) fn all_converted<const COUNT: usize>(
        &mut self,
        call: Use,
        ty: &Type,
    ) -> Result<Vec<Expr>> {
        self.exactly::<COUNT>(call)?
            .iter()
            .map(|argument| Ok(self.converted(argument, ty)?.expr))
            .collect()
    }

    /// Real arguments in their common floating type, each cheap to repeat.
    fn floats(&mut self, arguments: &[ast::Expr], out: &mut Block) -> Result<(Vec<Expr>, Float)> {
        let values: Vec<_> =
            arguments.iter().map(|argument| self.value(argument)).collect::<Result<_>>()?;
        let format =
            values.iter().filter_map(|value| value.ty.as_float()).max().unwrap_or(Float::Double);
        let each = std::iter::zip(values, arguments).map(|(value, argument)| {
            let value =
                conversions::convert(self.unit, value, &Kind::Float(format).into(), argument.span)?;
            Ok(objects::repeatable(self.unit, value, out).expr)
        });
        Ok((each.collect::<Result<_>>()?, format))
    }
}

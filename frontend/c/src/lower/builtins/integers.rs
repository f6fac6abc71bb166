//! Builtins that count or move bits, and arithmetic that reports overflow.

use hir::{BinaryOp, Block, Comparison, Expr, Intrinsic};

use super::call::{Use, intrinsic};
use crate::Result;
use crate::check::arithmetic::wrapping;
use crate::check::objects;
use crate::lower::Lowering;
use crate::operand::Value;
use crate::types::{Integer, Type};

#[derive(Clone, Copy)]
pub enum Builtin {
    Count(Count, Integer),
    /// An intrinsic that reorders the bits of one operand.
    Permute(&'static str, Integer),
    /// A funnel shift of a value with itself.
    Rotate(&'static str, Integer),
    /// The operands are converted to `ty`, if there is one. A predicate stores nothing.
    Overflow {
        op: BinaryOp,
        ty: Option<Integer>,
        is_predicate: bool,
    },
}

#[derive(Clone, Copy)]
pub enum Count {
    LeadingZeros,
    TrailingZeros,
    Ones,
    Parity,
    FirstSet,
    RedundantSigns,
}

/// Takes the `l` or `ll` from the end of a name, and gives the signed type that it stands for.
fn by_rank(name: &str) -> impl Iterator<Item = (&str, Integer)> {
    let ranks = [("", Integer::Int), ("l", Integer::Long), ("ll", Integer::LongLong)];
    ranks.into_iter().filter_map(move |(suffix, ty)| Some((name.strip_suffix(suffix)?, ty)))
}

fn operation(name: &str) -> Option<BinaryOp> {
    match name {
        "add" => Some(BinaryOp::Add),
        "sub" => Some(BinaryOp::Subtract),
        "mul" => Some(BinaryOp::Multiply),
        _ => None,
    }
}

pub fn named(name: &str) -> Option<Builtin> {
    if let Some((stem, tail @ ("" | "_p"))) = name.split_once("_overflow") {
        let is_predicate = tail == "_p";
        if let Some(op) = operation(stem) {
            return Some(Builtin::Overflow { op, ty: None, is_predicate });
        }
        let (op, ty) = by_rank(stem.strip_prefix(['s', 'u'])?)
            .find_map(|(stem, ty)| Some((operation(stem)?, ty)))?;
        let ty = Some(if stem.starts_with('u') { ty.to_unsigned() } else { ty });
        return (!is_predicate).then_some(Builtin::Overflow { op, ty, is_predicate });
    }
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if let Ok(bits @ (8 | 16 | 32 | 64 | 128)) = name[stem.len()..].parse() {
        let ty = Integer::with_bits(bits, false);
        return match stem {
            "bswap" if bits > 8 => Some(Builtin::Permute("bswap", ty)),
            "bitreverse" => Some(Builtin::Permute("bitreverse", ty)),
            "rotateleft" => Some(Builtin::Rotate("fshl", ty)),
            "rotateright" => Some(Builtin::Rotate("fshr", ty)),
            _ => None,
        };
    }
    by_rank(name).find_map(|(stem, ty)| {
        let count = match stem {
            "clz" => Count::LeadingZeros,
            "ctz" => Count::TrailingZeros,
            "popcount" => Count::Ones,
            "parity" => Count::Parity,
            "ffs" => Count::FirstSet,
            "clrsb" => Count::RedundantSigns,
            _ => return None,
        };
        Some(Builtin::Count(count, ty))
    })
}

fn count(count: Count, value: Expr, bits: u8) -> Expr {
    let ty = value.ty.clone();
    let apply =
        |name, operands: Vec<Expr>| Expr::intrinsic(Intrinsic::Named(name), operands, ty.clone());
    // The second operand says that zero is left undefined.
    let zeros = |name, value, is_partial| apply(name, vec![value, Expr::bool(is_partial)]);
    match count {
        Count::LeadingZeros => zeros("ctlz", value, true),
        Count::TrailingZeros => zeros("cttz", value, true),
        Count::Ones => apply("ctpop", vec![value]),
        Count::Parity => {
            apply("ctpop", vec![value]).binary(BinaryOp::And, Expr::int(1, ty.clone()))
        }
        Count::FirstSet => {
            value.clone().is_zero().select(value.like(0), zeros("cttz", value, true) + 1)
        }
        Count::RedundantSigns => {
            let signs = value.clone().binary(BinaryOp::ShiftRight, value.like(i64::from(bits) - 1));
            zeros("ctlz", value.binary(BinaryOp::Xor, signs), false) - 1
        }
    }
}

/// Whether `ty` has every value that `value` may have.
fn fits(value: &Value, ty: Integer) -> bool {
    let Some(own) = value.ty.as_integer() else { return false };
    match value.expr.as_int().filter(|_| own.bits() < 128) {
        Some(constant) => ty.holds(constant),
        None if own.is_signed() == ty.is_signed() => own.bits() <= ty.bits(),
        None => ty.is_signed() && own.bits() < ty.bits(),
    }
}

impl Lowering<'_> {
    pub(super) fn integer_builtin(
        &mut self,
        builtin: Builtin,
        call: Use,
        out: &mut Block,
    ) -> Result<Value> {
        match builtin {
            Builtin::Count(which, ty) => {
                let [value] = self.exactly(call)?;
                let value = self.converted(value, &ty.into())?;
                let counted =
                    count(which, objects::repeatable(self.unit, value, out).expr, ty.bits());
                Ok(Value { expr: counted.convert(hir::Type::I32), ty: Type::int() })
            }
            Builtin::Permute(name, ty) => Ok(intrinsic(
                Intrinsic::Named(name),
                self.all_converted::<1>(call, &ty.into())?,
                ty.into(),
            )),
            Builtin::Rotate(name, ty) => {
                let mut operands = self.all_converted::<2>(call, &ty.into())?;
                let value = self.unit.module.keep(out, operands.remove(0));
                Ok(intrinsic(
                    Intrinsic::Named(name),
                    [value.clone(), value, operands.remove(0)],
                    ty.into(),
                ))
            }
            Builtin::Overflow { op, ty, is_predicate } => {
                self.overflow(op, ty, is_predicate, call, out)
            }
        }
    }

    fn overflow(
        &mut self,
        op: BinaryOp,
        fixed: Option<Integer>,
        is_predicate: bool,
        call: Use,
        out: &mut Block,
    ) -> Result<Value> {
        let [left, right, last] = self.exactly(call)?;
        let [left, right] = [left, right].map(|operand| {
            let value = match fixed {
                Some(ty) => self.converted(operand, &ty.into())?,
                None => self.integer(operand)?,
            };
            Ok(objects::keep(self.unit, value, out))
        });
        let (left, right, destination) = (left?, right?, self.value(last)?);
        let result =
            if is_predicate { Some(&destination.ty) } else { destination.ty.pointee() }.cloned();
        let Some((result, integer)) = result
            .and_then(|ty| Some((ty.clone(), ty.as_integer().filter(|&ty| ty != Integer::Bool)?)))
        else {
            return Err(self.unit.type_error(
                last.span,
                "{} cannot receive an integer result",
                &[&destination.ty],
            ));
        };
        // The operation is done in a type that holds the operands and every result.
        let holds_results =
            |ty: Integer| ty == integer || ty.is_signed() && ty.bits() > integer.bits();
        let mut candidates = [integer, Integer::Long, Integer::Int128].into_iter();
        let Some(wide) =
            candidates.find(|&ty| holds_results(ty) && fits(&left, ty) && fits(&right, ty))
        else {
            return Err(self.unit.unsupported(
                call.span,
                "an overflow check that mixes 128-bit types of both signs",
            ));
        };
        let [left, right] = [left, right].map(|operand| operand.convert(&wide.into()).expr);
        let exact = self.unit.module.keep(out, wrapping(op, left.clone(), right.clone()));
        let narrowed = exact.clone().convert(result.lowered());
        let is_cut =
            narrowed.clone().convert(exact.ty.clone()).compare(Comparison::NotEqual, exact);
        out.push(if is_predicate {
            destination.expr.eval()
        } else {
            objects::at(self.unit, destination.expr, result).place.assign(narrowed)
        });
        let expr = Expr::intrinsic(Intrinsic::Overflows(op), [left, right], hir::Type::Bool)
            .binary(BinaryOp::Or, is_cut);
        Ok(Value { expr, ty: Integer::Bool.into() })
    }
}

//! GNU vectors.

use hir::{Block, Expr, ExprKind, Intrinsic};
use source::Span;

use super::operators::Operation;
use super::{Lowering, Lvalue, Value};
use crate::Result;
use crate::ast::{self, BinaryOp};
use crate::types::{Integer, Kind, Type};

fn shape(ty: &Type) -> Option<(Type, u32)> {
    match ty.kind() {
        Kind::Vector(element, lanes) => Some((element.clone(), *lanes)),
        _ => None,
    }
}

fn from_lanes(lanes: Vec<Expr>, element: Type) -> Value {
    let ty = Type::from(Kind::Vector(element, lanes.len() as u32));
    Value { expr: Expr::intrinsic(Intrinsic::MakeVector, lanes, ty.lowered()), ty }
}

impl Lowering<'_> {
    pub(super) fn vector_binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        span: Span,
    ) -> Result<Value> {
        let ty = if left.ty.is_vector() { left.ty.clone() } else { right.ty.clone() };
        let operands = shape(&ty).and_then(|shape| {
            Some((shape, self.as_vector(&left, &ty)?, self.as_vector(&right, &ty)?))
        });
        let Some(((element, lanes), first, second)) = operands else {
            return Err(self.wrong_operands(op, &left.ty, &right.ty, span));
        };
        match Operation::from(op) {
            Operation::Arithmetic(op) => Ok(Value { expr: first.binary(op, second), ty }),
            Operation::Integer(op) | Operation::Shift(op) if element.is_integer() => {
                Ok(Value { expr: first.binary(op, second), ty })
            }
            Operation::Compare(comparison) => {
                let ty = Type::from(Kind::Vector(
                    Integer::with_bits(self.size_of(&element) * 8, true).into(),
                    lanes,
                ));
                Ok(Value {
                    expr: Expr::new(
                        ExprKind::Compare(comparison, Box::new([first, second])),
                        ty.lowered(),
                    ),
                    ty,
                })
            }
            _ => Err(self.wrong_operands(op, &left.ty, &right.ty, span)),
        }
    }

    /// A scalar in every lane, or a vector that differs from `ty` in its sign at most.
    fn as_vector(&self, value: &Value, ty: &Type) -> Option<Expr> {
        let (element, lanes) = shape(ty)?;
        let Some((own, own_lanes)) = shape(&value.ty) else {
            let fits = value.ty.is_integer() || value.ty.is_real() && !element.is_integer();
            return fits.then(|| self.coerce(value.clone(), &element).expr.convert(ty.lowered()));
        };
        let is_alike = own_lanes == lanes
            && own.as_float() == element.as_float()
            && self.size_of(&own) == self.size_of(&element);
        is_alike.then(|| value.expr.clone().bitcast(ty.lowered()))
    }

    /// Evaluates a vector into a temporary.
    fn stored_vector(
        &mut self,
        value: Value,
        span: Span,
        out: &mut Block,
    ) -> Result<(Lvalue, Type, u32)> {
        let (element, lanes) = shape(&value.ty)
            .ok_or_else(|| self.type_error(span, "expected a vector, found {}", &[&value.ty]))?;
        let variable = self.module.define(out, value.expr);
        Ok((self.variable(variable, value.ty), element, lanes))
    }

    fn lane(&self, vector: &Lvalue, index: Expr) -> Expr {
        self.element(vector.clone(), index).place.load()
    }

    pub(super) fn convert_vector(
        &mut self,
        value: Value,
        ty: Type,
        span: Span,
        out: &mut Block,
    ) -> Result<Value> {
        let (source, _, lanes) = self.stored_vector(value, span, out)?;
        let Some((element, _)) = shape(&ty).filter(|(_, count)| *count == lanes) else {
            return Err(self.type_error(span, "{} cannot be converted to {}", &[&source.ty, &ty]));
        };
        let each = (0..lanes)
            .map(|lane| self.lane(&source, Expr::i64(lane.into())).convert(element.lowered()));
        Ok(from_lanes(each.collect(), element))
    }

    /// Picks lanes of one vector, or of two that lie end to end, by a vector of positions.
    pub(super) fn shuffle(
        &mut self,
        sources: &[ast::Expr],
        mask: &ast::Expr,
        out: &mut Block,
    ) -> Result<Value> {
        let (vectors, element, lanes) = self.shuffled(sources, out)?;
        let positions = self.value(mask)?;
        let (positions, position_type, count) = self.stored_vector(positions, mask.span, out)?;
        if count != lanes || !position_type.is_integer() {
            return Err(self.error(mask.span, format!("expected a vector of {lanes} integers")));
        }
        let each = (0..lanes).map(|lane| {
            self.picked(&vectors, lanes, self.lane(&positions, Expr::i64(lane.into())))
        });
        Ok(from_lanes(each.collect(), element))
    }

    /// Picks lanes of two vectors by constants.
    pub(super) fn shuffle_by_constants(
        &mut self,
        sources: &[ast::Expr],
        positions: &[ast::Expr],
        out: &mut Block,
    ) -> Result<Value> {
        let (vectors, element, lanes) = self.shuffled(sources, out)?;
        if !positions.len().is_power_of_two() {
            return Err(
                self.error(sources[0].span, "the number of a vector's lanes is a power of two")
            );
        }
        let each = positions.iter().map(|position| {
            let index = self.integer_constant(position)?;
            Ok(self.picked(&vectors, lanes, Expr::int(index, hir::Type::I64)))
        });
        Ok(from_lanes(each.collect::<Result<_>>()?, element))
    }

    fn shuffled(
        &mut self,
        sources: &[ast::Expr],
        out: &mut Block,
    ) -> Result<(Vec<Lvalue>, Type, u32)> {
        let first = self.value(&sources[0])?;
        let (first, element, lanes) = self.stored_vector(first, sources[0].span, out)?;
        let mut vectors = vec![first];
        if let Some(source) = sources.get(1) {
            let second = self.converted(source, &vectors[0].ty)?;
            vectors.push(self.stored_vector(second, source.span, out)?.0);
        }
        Ok((vectors, element, lanes))
    }

    fn picked(&self, vectors: &[Lvalue], lanes: u32, position: Expr) -> Expr {
        let position = position.convert(hir::Type::I64);
        let masked = |mask: u32| {
            self.folded(position.clone().binary(hir::BinaryOp::And, Expr::i64(mask.into())))
        };
        let first = self.lane(&vectors[0], masked(lanes - 1));
        match vectors.get(1) {
            Some(second) => {
                masked(lanes).is_zero().select(first, self.lane(second, masked(lanes - 1)))
            }
            None => first,
        }
    }
}

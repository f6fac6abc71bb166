//! C's constant expressions, once they are lowered. As in GNU C, whatever can be computed counts as
//! one. `hir` computes; this adds the values of `const` objects, labels and calls of the math library.

use hir::constant::{Constant, Evaluator, is_weak};
use hir::{Access, Expr, ExprKind, Intrinsic, Piece, Place, Referent, Type};

use super::Lowering;
use crate::{Result, ast};

/// Whether `expr` is a number as it stands.
pub fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Zero => true,
        ExprKind::Intrinsic(Intrinsic::MakeComplex, parts) => parts.iter().all(is_literal),
        _ => false,
    }
}

impl Evaluator for &Lowering<'_> {
    fn module(&self) -> &hir::Module {
        &self.module
    }

    fn evaluate(&mut self, expr: &Expr) -> Option<Constant> {
        match &expr.kind {
            ExprKind::Load(place) if !place.access.contains(Access::VOLATILE) => {
                let known = place.as_variable().and_then(|it| self.known_values.get(&it));
                let stored =
                    || hir::image::read(&self.module, &self.stored_pieces(place)?, &place.ty);
                known.cloned().or_else(stored)
            }
            ExprKind::LabelAddress(label) => {
                Some(Constant::Address(Referent::Label(self.function.as_ref()?.id, *label), 0))
            }
            ExprKind::Call(call) if self.is_in_static_initializer => {
                self.math_constant(call, &expr.ty)
            }
            _ => self.operation(expr),
        }
    }
}

impl Lowering<'_> {
    pub fn integer_constant(&mut self, expr: &ast::Expr) -> Result<i128> {
        let value = self.value(expr)?;
        let constant = self.fold_integer(&value.expr).filter(|_| value.ty.is_integer());
        constant.ok_or_else(|| self.error(expr.span, "this must be an integer constant"))
    }

    pub fn fold_integer(&self, expr: &Expr) -> Option<i128> {
        self.constant(expr)?.as_int()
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
            .then(|| self.constant(&expr)?.literal(&expr.ty))
            .flatten()
            .unwrap_or(expr)
    }

    pub fn constant(mut self: &Self, expr: &Expr) -> Option<Constant> {
        self.evaluate(expr)
    }

    /// What a place in a constant object holds.
    pub(super) fn stored_pieces(mut self: &Self, place: &Place) -> Option<Vec<Piece>> {
        let Constant::Address(referent @ Referent::Variable(id), offset) = self.address(place)?
        else {
            return None;
        };
        let variable = &self.module[id];
        let is_fixed = variable.is_constant
            || self.is_in_static_initializer && self.static_literals.contains(&id);
        let (offset, size) = (u64::try_from(offset).ok()?, self.module.size_of(&place.ty)?);
        let is_inside = offset + size <= self.module.size_of(&variable.ty)?;
        let pieces = variable.global.as_ref()?.initializer.as_ref()?;
        let is_readable = is_fixed
            && is_inside
            && !is_weak(&self.module, referent)
            && self.module.bit_field(place).is_none();
        is_readable.then(|| hir::image::slice(pieces, offset, size))?
    }
}

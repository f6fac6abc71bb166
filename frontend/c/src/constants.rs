//! C's constant expressions, once they are lowered. As in GNU C, whatever can be computed counts
//! as one. `hir` computes; this adds the values of `const` objects, labels and common math calls.

use hir::constant::{Constant, Evaluator, is_weak};
use hir::image::{read, slice};
use hir::{Access, Expr, ExprKind, Float, Intrinsic, Piece, Place, Real, Referent, Type};

use crate::library::{math_value, stems};
use crate::unit::Unit;

/// Whether `expr` is a number as it stands.
fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Zero => true,
        ExprKind::Intrinsic(Intrinsic::MakeComplex, parts) => parts.iter().all(is_literal),
        _ => false,
    }
}

struct Folder<'u, 'a> {
    unit: &'u Unit<'a>,
}

impl Evaluator for Folder<'_, '_> {
    fn module(&self) -> &hir::Module {
        &self.unit.module
    }

    fn evaluate(&mut self, expr: &Expr) -> Option<Constant> {
        match &expr.kind {
            ExprKind::Load(place) if !place.access.contains(Access::VOLATILE) => {
                let known = place.as_variable().and_then(|it| self.unit.known.values.get(&it));
                let stored = || read(self.module(), &stored_pieces(self.unit, place)?, &place.ty);
                known.cloned().or_else(stored)
            }
            ExprKind::LabelAddress(label) => {
                Some(Constant::Address(Referent::Label(self.unit.known.function?, *label), 0))
            }
            ExprKind::Call(call) if self.unit.known.is_in_static_initializer => {
                math_constant(self.unit, call, &expr.ty)
            }
            _ => self.operation(expr),
        }
    }
}

pub fn value(unit: &Unit, expr: &Expr) -> Option<Constant> {
    Folder { unit }.evaluate(expr)
}

pub fn integer(unit: &Unit, expr: &Expr) -> Option<i128> {
    value(unit, expr)?.as_int()
}

/// Replaces an operation on literals with its result.
pub fn folded(unit: &Unit, expr: Expr) -> Expr {
    let has_literal_operands = match &expr.kind {
        ExprKind::Unary(_, operand) | ExprKind::Convert(operand) | ExprKind::Bitcast(operand) => {
            is_literal(operand)
        }
        ExprKind::Binary(_, operands) | ExprKind::Compare(_, operands) => {
            operands.iter().all(is_literal)
        }
        ExprKind::Intrinsic(_, operands) => operands.iter().all(is_literal),
        _ => false,
    };
    let waits_for_environment = (unit.module.uses_float_environment || unit.options.rounding_math)
        && unit.known.function.is_some()
        && !unit.known.is_in_static_initializer
        && matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Convert(_))
        && matches!(expr.ty, Type::Float(_) | Type::Complex(_));
    (has_literal_operands && !waits_for_environment)
        .then(|| value(unit, &expr)?.literal(&expr.ty))
        .flatten()
        .unwrap_or(expr)
}

/// What a place in a constant object holds.
pub fn stored_pieces(unit: &Unit, place: &Place) -> Option<Vec<Piece>> {
    let Constant::Address(referent @ Referent::Variable(id), offset) =
        Folder { unit }.address(place)?
    else {
        return None;
    };
    let variable = &unit.module[id];
    let is_fixed = variable.is_constant
        || unit.known.is_in_static_initializer && unit.known.static_literals.contains(&id);
    let (offset, size) = (u64::try_from(offset).ok()?, unit.module.size_of(&place.ty)?);
    let is_inside = offset + size <= unit.module.size_of(&variable.ty)?;
    let pieces = variable.global.as_ref()?.initializer.as_ref()?;
    let is_readable = is_fixed
        && is_inside
        && !is_weak(&unit.module, referent)
        && unit.module.bit_field(place).is_none();
    is_readable.then(|| slice(pieces, offset, size))?
}

/// GCC takes `4 * atan(1.0)` as the initialiser of a static object, and programs rely on it.
fn math_constant(unit: &Unit, call: &hir::Call, ty: &hir::Type) -> Option<Constant> {
    let hir::ExprKind::Function(function) = call.callee.kind else { return None };
    let function = Some(&unit.module[function]).filter(|function| function.body.is_none())?;
    let hir::Type::Float(format @ (Float::Single | Float::Double)) = *ty else { return None };
    let arguments =
        call.arguments.iter().map(|argument| Some(value(unit, argument)?.as_real()?.to_f64()));
    let arguments = arguments.collect::<Option<Vec<_>>>()?;
    let result = stems(&function.symbol.name).find_map(|(stem, _)| math_value(stem, &arguments))?;
    result.is_finite().then(|| Constant::Real(Real::from_f64(result, format)))
}

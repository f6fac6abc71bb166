//! The walk that finds an expression's value, or a place's address.

use super::Constant;
use crate::visit::with_stack;
use crate::{
    BinaryOp, Expr, ExprKind, Extent, Linkage, Module, Place, PlaceKind, Real, Referent, Type,
    VarId,
};

/// A `&Module` is the plainest one: it knows literals, operations and the addresses of globals.
pub trait Evaluator {
    fn module(&self) -> &Module;

    /// Override this to know more, such as loads or calls, and leave the rest to `operation`.
    fn evaluate(&mut self, expr: &Expr) -> Option<Constant> {
        self.operation(expr)
    }

    fn variable_address(&mut self, variable: VarId) -> Option<Constant> {
        let is_fixed = self.module()[variable].global.as_ref()?.extent == Extent::Program;
        is_fixed.then_some(Constant::Address(Referent::Variable(variable), 0))
    }

    fn integer(&mut self, expr: &Expr) -> Option<i128> {
        self.evaluate(expr)?.as_int()
    }

    fn evaluate_all(&mut self, exprs: &[Expr]) -> Option<Vec<Constant>> {
        exprs.iter().map(|expr| self.evaluate(expr)).collect()
    }

    /// The value of an expression that only computes with its operands.
    fn operation(&mut self, expr: &Expr) -> Option<Constant> {
        let ty = &expr.ty;
        with_stack(|| match &expr.kind {
            ExprKind::Int(value) => Some(Constant::Int(super::wrap(*value, ty))),
            &ExprKind::Float(bits) if let Type::Float(format) = *ty => {
                Some(Constant::Real(Real { format, bits }))
            }
            ExprKind::Zero => Constant::zero(ty),
            ExprKind::Address(place) => self.address(place),
            ExprKind::Function(function) => {
                Some(Constant::Address(Referent::Function(*function), 0))
            }
            ExprKind::Unary(op, operand) => self.evaluate(operand)?.unary(*op, ty),
            ExprKind::Binary(op, operands) => {
                let left = self.evaluate(&operands[0])?;
                let value = left.binary(*op, self.evaluate(&operands[1])?, ty)?;
                Some(value).filter(|value| !may_hide_infinity(*op, value))
            }
            ExprKind::Compare(comparison, operands) if *ty == Type::Bool => {
                let (left, right) = (self.evaluate(&operands[0])?, self.evaluate(&operands[1])?);
                if may_be_null(self.module(), &left) != may_be_null(self.module(), &right) {
                    return None;
                }
                Some(Constant::Int(left.compare(*comparison, &right, &operands[0].ty)?.into()))
            }
            ExprKind::Convert(operand) => {
                let value = self.evaluate(operand)?;
                if *ty == Type::Bool && may_be_null(self.module(), &value) {
                    return None;
                }
                value.convert(&operand.ty, ty)
            }
            ExprKind::Bitcast(operand) => {
                let value = self.evaluate(operand)?;
                let mut image = crate::Image::default();
                image.put(0, &value, self.module().size_of(&operand.ty)?);
                crate::image::read(self.module(), &image.into_pieces(), ty)
            }
            ExprKind::Offset(operands) => {
                let first = self.evaluate(&operands[0])?;
                element_address(self, first, &operands[1], ty.element()?)
            }
            ExprKind::Conditional(operands) => {
                let chosen = if self.integer(&operands[0])? != 0 { 1 } else { 2 };
                self.evaluate(&operands[chosen])
            }
            ExprKind::Intrinsic(which, operands) => {
                Constant::intrinsic(*which, self.evaluate_all(operands)?, ty)
            }
            _ => None,
        })
    }

    fn address(&mut self, place: &Place) -> Option<Constant> {
        with_stack(|| match &place.kind {
            PlaceKind::Var(variable) => self.variable_address(*variable),
            PlaceKind::Deref(pointer) => self.evaluate(pointer),
            PlaceKind::Field(base, position) if let Type::Record(record) = base.ty => {
                let offset = self.module()[record].fields[*position as usize].offset;
                self.address(base)?.moved(offset.into())
            }
            PlaceKind::Index(base, index) => {
                let first = self.address(base)?;
                element_address(self, first, index, &place.ty)
            }
            _ => None,
        })
    }
}

impl Evaluator for &Module {
    fn module(&self) -> &Module {
        self
    }
}

fn element_address(
    evaluator: &mut (impl Evaluator + ?Sized),
    first: Constant,
    index: &Expr,
    element: &Type,
) -> Option<Constant> {
    let size = evaluator.module().size_of(element)?;
    first.moved(evaluator.integer(index)?.wrapping_mul(size.into()))
}

/// Where a complex product or quotient is all NaN, the code that runs looks again for an infinity.
fn may_hide_infinity(op: BinaryOp, value: &Constant) -> bool {
    let is_nan = |part: &Real| part.compare(*part).is_none();
    matches!(op, BinaryOp::Multiply | BinaryOp::Divide)
        && matches!(value, Constant::Complex(real, imaginary) if is_nan(real) && is_nan(imaginary))
}

fn may_be_null(module: &Module, value: &Constant) -> bool {
    matches!(*value, Constant::Address(referent, _) if is_weak(module, referent))
}

/// A weak symbol may be missing, or be replaced by another file's.
pub fn is_weak(module: &Module, referent: Referent) -> bool {
    let symbol = match referent {
        Referent::Variable(variable) => module[variable].global.as_ref().map(|it| &it.symbol),
        Referent::Function(function) => Some(&module[function].symbol),
        Referent::Label(..) => None,
    };
    symbol.is_some_and(|symbol| symbol.linkage == Linkage::Weak)
}

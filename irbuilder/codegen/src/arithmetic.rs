//! Operators on integers, floats, pointers and vectors.

use hir::{BinaryOp, Comparison, Type, UnaryOp};
use inkwell::values::InstructionOpcode as Op;
use inkwell::{FloatPredicate, IntPredicate};

use crate::generator::Generator;
use crate::ir::Value;
use crate::types::lane;

impl<'ctx> Generator<'_, 'ctx> {
    pub fn unary(&mut self, op: UnaryOp, value: Value<'ctx>, ty: &Type) -> Value<'ctx> {
        match (op, lane(ty)) {
            (_, Type::Complex(_)) => {
                let [real, imaginary] = self.parts(value);
                let real = if op == UnaryOp::Negate { self.ir.negate_float(real) } else { real };
                self.ir.tuple(&[real, self.ir.negate_float(imaginary)])
            }
            (UnaryOp::Negate, Type::Float(_)) => self.ir.negate_float(value),
            (UnaryOp::Negate, _) => self.ir.binary(Op::Sub, value.get_type().const_zero(), value),
            (UnaryOp::Not, _) => self.ir.not(value),
            (UnaryOp::Conjugate, _) => value,
        }
    }

    pub fn arithmetic(
        &mut self,
        op: BinaryOp,
        a: Value<'ctx>,
        b: Value<'ctx>,
        ty: &Type,
    ) -> Value<'ctx> {
        if let Type::Complex(part) = ty {
            return self.complex_arithmetic(op, a, b, *part);
        }
        let pick = |float, signed, unsigned| match lane(ty) {
            Type::Float(_) => float,
            Type::Int { signed: true, .. } => signed,
            _ => unsigned,
        };
        let opcode = match op {
            BinaryOp::Add => pick(Op::FAdd, Op::Add, Op::Add),
            BinaryOp::Subtract => pick(Op::FSub, Op::Sub, Op::Sub),
            BinaryOp::Multiply => pick(Op::FMul, Op::Mul, Op::Mul),
            BinaryOp::Divide => pick(Op::FDiv, Op::SDiv, Op::UDiv),
            BinaryOp::Remainder => pick(Op::FRem, Op::SRem, Op::URem),
            BinaryOp::ShiftLeft => Op::Shl,
            BinaryOp::ShiftRight => pick(Op::LShr, Op::AShr, Op::LShr),
            BinaryOp::And => Op::And,
            BinaryOp::Or => Op::Or,
            BinaryOp::Xor => Op::Xor,
            BinaryOp::Min => return self.ir.select(self.compare(Comparison::Less, b, a, ty), b, a),
            BinaryOp::Max => {
                return self.ir.select(self.compare(Comparison::Greater, b, a, ty), b, a);
            }
        };
        // Narrow integers only meet here in place of C's `int`, whose narrowing wraps.
        let is_exact = matches!(ty, Type::Int { bits: 32.., signed: true })
            && !self.frame.signed_overflow_wraps;
        match opcode {
            Op::Add | Op::Sub | Op::Mul if is_exact => self.ir.exact(opcode, a, b),
            _ => self.ir.binary(opcode, a, b),
        }
    }

    /// Yields an `i1`, or a vector of them.
    pub fn compare(
        &self,
        comparison: Comparison,
        a: Value<'ctx>,
        b: Value<'ctx>,
        ty: &Type,
    ) -> Value<'ctx> {
        use {FloatPredicate as F, IntPredicate as I};
        let (float, signed, unsigned) = match comparison {
            Comparison::Equal => (F::OEQ, I::EQ, I::EQ),
            Comparison::NotEqual => (F::UNE, I::NE, I::NE),
            Comparison::Less => (F::OLT, I::SLT, I::ULT),
            Comparison::LessEqual => (F::OLE, I::SLE, I::ULE),
            Comparison::Greater => (F::OGT, I::SGT, I::UGT),
            Comparison::GreaterEqual => (F::OGE, I::SGE, I::UGE),
        };
        match lane(ty) {
            Type::Complex(_) => {
                let (a, b) = (self.parts(a), self.parts(b));
                let [real, imaginary] =
                    [0, 1].map(|part| self.ir.compare_floats(float, a[part], b[part]));
                let join = if comparison == Comparison::NotEqual { Op::Or } else { Op::And };
                self.ir.binary(join, real, imaginary)
            }
            Type::Float(_) => self.ir.compare_floats(float, a, b),
            Type::Int { signed: true, .. } => self.ir.compare(signed, a, b),
            _ => self.ir.compare(unsigned, a, b),
        }
    }
}

//! Complex arithmetic, with the infinities of C's Annex G.

use hir::{BinaryOp, Float, Signature, Type};
use inkwell::FloatPredicate;
use inkwell::values::InstructionOpcode::{self as Op, FAdd, FDiv, FMul, FSub};

use crate::expr::Operand;
use crate::generator::Generator;
use crate::ir::Value;

impl<'ctx> Generator<'_, 'ctx> {
    pub fn parts(&self, complex: Value<'ctx>) -> [Value<'ctx>; 2] {
        [0, 1].map(|part| self.ir.member(complex, part))
    }

    pub fn complex_arithmetic(
        &mut self,
        op: BinaryOp,
        x: Value<'ctx>,
        y: Value<'ctx>,
        part: Float,
    ) -> Value<'ctx> {
        if part == Float::Half {
            let (narrow, wide) = (Type::Complex(part), Type::Complex(Float::Single));
            let [x, y] = [x, y].map(|operand| self.convert(operand, &narrow, &wide));
            let result = self.complex_arithmetic(op, x, y, Float::Single);
            return self.convert(result, &wide, &narrow);
        }
        let ([a, b], [c, d]) = (self.parts(x), self.parts(y));
        match op {
            BinaryOp::Multiply => self.complex_product([a, b, c, d], part),
            BinaryOp::Divide if self.options.fast_math => {
                let scale = self.products(FAdd, [c, c, d, d]);
                let parts = [self.products(FAdd, [a, c, b, d]), self.products(FSub, [b, c, a, d])];
                self.ir.tuple(&parts.map(|part| self.ir.binary(FDiv, part, scale)))
            }
            BinaryOp::Divide if !self.options.recovers_infinities => {
                self.scaled_quotient([a, b, c, d])
            }
            BinaryOp::Divide => self.complex_routine("div", [a, b, c, d], part),
            _ => {
                let opcode = if op == BinaryOp::Add { FAdd } else { FSub };
                self.ir.tuple(&[self.ir.binary(opcode, a, c), self.ir.binary(opcode, b, d)])
            }
        }
    }

    /// `a * b`, joined with `c * d`.
    fn products(&self, join: Op, [a, b, c, d]: [Value<'ctx>; 4]) -> Value<'ctx> {
        self.ir.binary(join, self.ir.binary(FMul, a, b), self.ir.binary(FMul, c, d))
    }

    /// Smith's method, which divides by the divisor's larger part first, so that no square overflows.
    fn scaled_quotient(&self, [a, b, c, d]: [Value<'ctx>; 4]) -> Value<'ctx> {
        let ir = &self.ir;
        let negated = |x: Value<'ctx>| {
            Value::from(crate::ir::built(ir.builder.build_float_neg(x.into_float_value(), "")))
        };
        let is_less = |x, y| ir.compare_floats(FloatPredicate::OLT, x, y);
        let magnitude = |x| ir.select(is_less(x, negated(x)), negated(x), x);
        // Multiplying both numbers by -i makes the real part the larger.
        let turns = is_less(magnitude(c), magnitude(d));
        let [a, b, c, d] = [(b, a), (negated(a), b), (d, c), (negated(c), d)]
            .map(|(turned, plain)| ir.select(turns, turned, plain));
        let ratio = ir.binary(FDiv, d, c);
        let scaled = |op, x, y| ir.binary(op, x, ir.binary(FMul, y, ratio));
        let divisor = scaled(FAdd, c, d);
        ir.tuple(
            &[scaled(FAdd, a, b), scaled(FSub, b, a)].map(|part| ir.binary(FDiv, part, divisor)),
        )
    }

    /// The plain formula is right unless both its parts are NaNs, which may hide an infinity.
    fn complex_product(&mut self, [a, b, c, d]: [Value<'ctx>; 4], part: Float) -> Value<'ctx> {
        let parts = [self.products(FSub, [a, c, b, d]), self.products(FAdd, [a, d, b, c])];
        let plain = self.ir.tuple(&parts);
        if self.options.fast_math || !self.options.recovers_infinities {
            return plain;
        }
        let [first, second] =
            parts.map(|part| self.ir.compare_floats(FloatPredicate::UNO, part, part));
        let is_lost = self.expect(self.ir.binary(Op::And, first, second), self.ir.bool(false));
        let [keep, recover, join] = ["plain", "recover", "join"].map(|name| self.ir.block(name));
        self.ir.branch(is_lost, recover, keep);
        let mut arrivals = Vec::new();
        self.ir.enter(recover);
        let recovered = self.complex_routine("mul", [a, b, c, d], part);
        self.ir.bring(recovered, join, &mut arrivals);
        self.ir.enter(keep);
        self.ir.bring(plain, join, &mut arrivals);
        self.ir.enter(join);
        self.ir.phi(plain.get_type(), &arrivals)
    }

    /// Calls the support library's `__muldc3` or one of its kin.
    fn complex_routine(
        &mut self,
        operation: &str,
        parts: [Value<'ctx>; 4],
        part: Float,
    ) -> Value<'ctx> {
        let mode = match part {
            Float::Half | Float::Single => 's',
            Float::Double => 'd',
            Float::Extended => 'x',
            Float::Quad => 't',
        };
        let (parameters, result) = (vec![Type::Float(part); 4], Type::Complex(part));
        let signature = Signature { parameters, result, is_variadic: false };
        let convention = self.convention(&signature, &[], false);
        let routine = self.library_function(&format!("__{operation}{mode}c3"), convention.ty);
        let arguments = signature.parameters.iter().zip(parts.map(Operand::Scalar));
        let result = self.call_with(routine, &convention, arguments, &signature.result, None, None);
        self.scalar_of(result, &signature.result)
    }
}

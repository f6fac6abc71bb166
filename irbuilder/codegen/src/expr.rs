//! Expressions: their dispatch, conditions, and the copying of values.

use hir::{Expr, ExprKind, Place, Referent, Type, UnaryOp};
use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode;

use crate::generator::Generator;
use crate::ir::{Address, Value};
use crate::place::Location;

/// What an expression yields.
#[derive(Clone, Copy)]
pub enum Operand<'ctx> {
    Nothing,
    /// A complex number is a tuple of its parts.
    Scalar(Value<'ctx>),
    /// An aggregate, which must be copied before anything can change it.
    Memory(Address<'ctx>),
}

impl<'ctx> From<Option<Value<'ctx>>> for Operand<'ctx> {
    fn from(value: Option<Value<'ctx>>) -> Self {
        value.map_or(Operand::Nothing, Operand::Scalar)
    }
}

impl<'ctx> Generator<'_, 'ctx> {
    pub fn scalar(&mut self, expr: &Expr) -> Value<'ctx> {
        let operand = self.evaluate(expr);
        self.scalar_of(operand, &expr.ty)
    }

    pub fn scalar_of(&self, operand: Operand<'ctx>, ty: &Type) -> Value<'ctx> {
        match operand {
            Operand::Scalar(value) => value,
            // Verified hir gets here only after an error has been reported.
            _ => self.ir.undefined(self.value_type(ty)),
        }
    }

    fn both(&mut self, operands: &[Expr; 2]) -> (Value<'ctx>, Value<'ctx>) {
        (self.scalar(&operands[0]), self.scalar(&operands[1]))
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Operand<'ctx> {
        hir::visit::with_stack(|| self.evaluate_here(expr))
    }

    fn evaluate_here(&mut self, expr: &Expr) -> Operand<'ctx> {
        let ty = &expr.ty;
        Operand::Scalar(match &expr.kind {
            ExprKind::Int(value) => self.integer(*value, ty),
            ExprKind::Float(bits) => self.float(*bits, ty),
            ExprKind::Zero if *ty == Type::Void => return Operand::Nothing,
            ExprKind::Zero if ty.is_aggregate() => {
                let zeros = self.temporary(ty);
                self.evaluate_into(expr, zeros);
                return Operand::Memory(zeros);
            }
            ExprKind::Zero => self.value_type(ty).const_zero(),
            ExprKind::Load(place) => {
                let location = self.locate(place);
                return self.read(ty, location);
            }
            ExprKind::Address(place) => self.locate(place).address.value(),
            ExprKind::Function(function) => self.referent(Referent::Function(*function)).into(),
            ExprKind::LabelAddress(label) => self.own_label_address(*label).into(),
            ExprKind::SizeOf(measured) => self.size(measured),
            ExprKind::Unary(op, operand) => {
                let operand = self.scalar(operand);
                self.unary(*op, operand, ty)
            }
            ExprKind::Binary(op, operands) => {
                let (a, b) = self.both(operands);
                self.arithmetic(*op, a, b, ty)
            }
            ExprKind::Compare(comparison, operands) => {
                let (a, b) = self.both(operands);
                let holds = self.compare(*comparison, a, b, &operands[0].ty);
                self.ir.cast(InstructionOpcode::SExt, holds, self.value_type(ty))
            }
            ExprKind::Convert(operand) if *ty == Type::Void => {
                self.evaluate(operand);
                return Operand::Nothing;
            }
            ExprKind::Convert(operand) if ty.is_aggregate() => return self.evaluate(operand),
            ExprKind::Convert(operand) => {
                let value = self.scalar(operand);
                self.convert(value, &operand.ty, ty)
            }
            ExprKind::Bitcast(operand) => {
                let value = self.scalar(operand);
                self.reinterpret(value, &operand.ty, ty)
            }
            ExprKind::Offset(operands) => {
                let (pointer, count) = self.both(operands);
                self.offset(pointer, operands[0].ty.element().unwrap_or(&Type::U8), count)
            }
            ExprKind::Conditional(operands) => return self.conditional(operands, ty),
            ExprKind::Call(call) => return self.call(call, None),
            ExprKind::Intrinsic(intrinsic, operands) => {
                return self.intrinsic(*intrinsic, operands, ty);
            }
            ExprKind::Atomic(atomic) => return self.atomic(atomic),
            ExprKind::Sequence(stmts, value) => {
                stmts.iter().for_each(|stmt| self.statement(stmt));
                return self.evaluate(value);
            }
        })
    }

    fn integer(&self, value: i128, ty: &Type) -> Value<'ctx> {
        match ty {
            Type::Bool => self.ir.bool(value != 0),
            Type::Pointer(_) => self.ir.cast(
                InstructionOpcode::IntToPtr,
                self.ir.i64(value as u64),
                self.ir.pointer_type(),
            ),
            _ => self.ir.int(self.value_type(ty), value),
        }
    }

    fn float(&self, bits: u128, ty: &Type) -> Value<'ctx> {
        let bits = self.ir.int(self.ir.int_type(self.significant_bits(ty)), bits as i128);
        self.ir.cast(InstructionOpcode::BitCast, bits, self.value_type(ty))
    }

    fn significant_bits(&self, ty: &Type) -> u64 {
        if *ty == Type::Float(hir::Float::Extended) { 80 } else { 8 * self.fixed_size(ty) }
    }

    /// Branches on a Boolean. `&&`, `||` and `!` become control flow and yield no value.
    pub fn branch_on(&mut self, test: &Expr, then: BasicBlock<'ctx>, otherwise: BasicBlock<'ctx>) {
        hir::visit::with_stack(|| match &test.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.branch_on(inner, otherwise, then),
            ExprKind::Conditional(operands) => {
                let [first, arms @ ..] = &**operands;
                let blocks = arms.each_ref().map(|arm| match arm.as_int() {
                    Some(0) => otherwise,
                    Some(_) => then,
                    None => self.ir.block("test"),
                });
                self.branch_on(first, blocks[0], blocks[1]);
                for (arm, block) in
                    arms.iter().zip(blocks).filter(|(arm, _)| arm.as_int().is_none())
                {
                    self.ir.enter(block);
                    if self.ir.is_dead() {
                        self.ir.unreachable();
                    } else {
                        self.branch_on(arm, then, otherwise);
                    }
                }
            }
            _ => {
                let value = self.scalar(test);
                self.ir.branch(value, then, otherwise);
            }
        });
    }

    fn conditional(&mut self, operands: &[Expr; 3], ty: &Type) -> Operand<'ctx> {
        let [test, arms @ ..] = operands;
        let copy = ty.is_aggregate().then(|| self.temporary(ty));
        let [then, otherwise, join] = ["then", "else", "join"].map(|name| self.ir.block(name));
        self.branch_on(test, then, otherwise);
        let mut arrivals = Vec::new();
        for (arm, block) in arms.iter().zip([then, otherwise]) {
            self.ir.enter(block);
            match copy {
                _ if self.ir.is_dead() => {}
                Some(copy) => self.evaluate_into(arm, copy),
                None if *ty == Type::Void => drop(self.evaluate(arm)),
                None => {
                    let value = self.scalar(arm);
                    self.ir.bring(value, join, &mut arrivals);
                    continue;
                }
            }
            self.ir.jump(join);
        }
        self.ir.enter(join);
        match copy {
            Some(copy) => Operand::Memory(copy),
            None if *ty == Type::Void => Operand::Nothing,
            None => Operand::Scalar(self.ir.phi(self.value_type(ty), &arrivals)),
        }
    }

    pub fn read(&mut self, ty: &Type, from: Location<'ctx>) -> Operand<'ctx> {
        match ty {
            Type::Void | Type::Function(_) => Operand::Nothing,
            _ if ty.is_aggregate() => Operand::Memory(from.address),
            _ => Operand::Scalar(self.load(ty, from)),
        }
    }

    pub fn write(&mut self, operand: Operand<'ctx>, ty: &Type, to: Location<'ctx>) {
        match operand {
            Operand::Nothing => {}
            Operand::Scalar(value) => self.store(value, ty, to),
            Operand::Memory(from) => {
                let bytes = self.size(ty);
                self.copy_bytes("memcpy", to.address, from, bytes);
            }
        }
    }

    /// An operand as an object in memory, which is only to be read.
    pub fn spill(&mut self, operand: Operand<'ctx>, ty: &Type) -> Address<'ctx> {
        match operand {
            Operand::Memory(address) => address,
            _ => self.copy_of(operand, ty),
        }
    }

    pub fn copy_of(&mut self, operand: Operand<'ctx>, ty: &Type) -> Address<'ctx> {
        let copy = self.temporary(ty);
        self.write(operand, ty, copy.into());
        copy
    }

    /// Builds a value in storage that the expression cannot reach.
    pub fn evaluate_into(&mut self, expr: &Expr, to: Address<'ctx>) {
        let operand = match &expr.kind {
            ExprKind::Zero if expr.ty.is_aggregate() => return self.clear(to, &expr.ty),
            ExprKind::Call(call) => self.call(call, Some(to)),
            _ => self.evaluate(expr),
        };
        if !matches!(operand, Operand::Memory(from) if from.pointer == to.pointer) {
            self.write(operand, &expr.ty, to.into());
        }
    }

    pub fn assign(&mut self, place: &Place, value: &Expr) {
        if matches!(value.kind, ExprKind::Zero) && place.ty.is_aggregate() {
            let to = self.locate(place).address;
            return self.clear(to, &place.ty);
        }
        let operand = self.assigning(place, value, |this| this.evaluate(value));
        let to = self.locate(place);
        self.write(operand, &value.ty, to);
    }

    fn clear(&mut self, object: Address<'ctx>, ty: &Type) {
        let bytes = self.size(ty);
        self.fill_bytes(object, self.ir.int_type(8).const_zero(), bytes);
    }

    pub fn fill_bytes(&mut self, to: Address<'ctx>, byte: Value<'ctx>, bytes: Value<'ctx>) {
        let byte = self.ir.resize(byte, self.ir.int_type(8), false);
        let arguments = [to.value(), byte, bytes, self.ir.bool(to.is_volatile)];
        if let Some(call) = self.call_intrinsic("memset", &arguments, None) {
            call.set_alignment_attribute(AttributeLoc::Param(0), to.align);
            self.describe_call(call, [(0, to.description)]);
        }
    }

    /// `how` is `memcpy` or `memmove`.
    pub fn copy_bytes(
        &mut self,
        how: &'static str,
        to: Address<'ctx>,
        from: Address<'ctx>,
        bytes: Value<'ctx>,
    ) {
        let is_volatile = self.ir.bool(to.is_volatile || from.is_volatile);
        if let Some(call) =
            self.call_intrinsic(how, &[to.value(), from.value(), bytes, is_volatile], None)
        {
            call.set_alignment_attribute(AttributeLoc::Param(0), to.align);
            call.set_alignment_attribute(AttributeLoc::Param(1), from.align);
            self.describe_call(call, [(0, to.description), (1, from.description)]);
        }
    }
}

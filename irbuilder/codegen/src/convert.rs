//! Conversions between scalar types.

use std::cmp::Ordering;

use hir::{Comparison, Float, Type};
use inkwell::values::InstructionOpcode as Op;

use crate::generator::Generator;
use crate::ir::Value;
use crate::types::lane;

impl<'ctx> Generator<'_, 'ctx> {
    pub fn convert(&self, value: Value<'ctx>, from: &Type, to: &Type) -> Value<'ctx> {
        let target = self.value_type(to);
        match (from, to) {
            (Type::Bool, Type::Bool) | (Type::Pointer(_), Type::Pointer(_)) => value,
            (_, Type::Bool) => {
                self.compare(Comparison::NotEqual, value, value.get_type().const_zero(), from)
            }
            (Type::Complex(from), Type::Complex(to)) => {
                let (from, to) = (Type::Float(*from), Type::Float(*to));
                self.ir.tuple(&self.parts(value).map(|part| self.convert(part, &from, &to)))
            }
            (Type::Complex(part), _) => {
                self.convert(self.ir.member(value, 0), &Type::Float(*part), to)
            }
            (_, Type::Complex(part)) => {
                let real = self.convert(value, from, &Type::Float(*part));
                self.ir.tuple(&[real, real.get_type().const_zero()])
            }
            (Type::Vector(..), Type::Vector(..)) => self.convert_numbers(value, from, to),
            (_, Type::Vector(element, lanes)) => {
                self.ir.vector(target, &vec![self.convert(value, from, element); *lanes as usize])
            }
            (Type::Pointer(_), _) => {
                // GCC extends a pointer's sign.
                let address = self.ir.cast(Op::PtrToInt, value, self.ir.int_type(64));
                self.convert(address, &Type::I64, to)
            }
            (_, Type::Pointer(_)) => {
                self.ir.cast(Op::IntToPtr, self.convert(value, from, &Type::I64), target)
            }
            _ => self.convert_numbers(value, from, to),
        }
    }

    /// Among integers and floats, or vectors of them.
    fn convert_numbers(&self, value: Value<'ctx>, from: &Type, to: &Type) -> Value<'ctx> {
        let (source, target) = (lane(from), lane(to));
        let bits = |ty: &Type| if *ty == Type::Bool { 1 } else { 8 * self.fixed_size(ty) };
        let by_order = |order, widen, narrow| match order {
            Ordering::Less => widen,
            Ordering::Equal => Op::BitCast,
            Ordering::Greater => narrow,
        };
        let op = match (source, target) {
            (Type::Float(source), Type::Float(target)) => {
                by_order(Float::cmp(source, target), Op::FPExt, Op::FPTrunc)
            }
            (Type::Float(_), _) if target.is_signed() => Op::FPToSI,
            (Type::Float(_), _) => Op::FPToUI,
            (_, Type::Float(_)) if source.is_signed() => Op::SIToFP,
            (_, Type::Float(_)) => Op::UIToFP,
            _ => {
                let widen = if source.is_signed() { Op::SExt } else { Op::ZExt };
                by_order(bits(source).cmp(&bits(target)), widen, Op::Trunc)
            }
        };
        self.ir.cast(op, value, self.value_type(to))
    }

    /// The same bits in another type.
    pub fn reinterpret(&mut self, value: Value<'ctx>, from: &Type, to: &Type) -> Value<'ctx> {
        let is_plain = |ty: &Type| match ty {
            Type::Float(float) => *float != Float::Extended,
            other => matches!(other, Type::Int { .. } | Type::Vector(..)),
        };
        if is_plain(from) && is_plain(to) {
            return self.ir.cast(Op::BitCast, value, self.value_type(to));
        }
        let slot = self.stack_slot(self.fixed_size(from), self.hir.align_of(from));
        self.store(value, from, slot.into());
        self.load(to, slot.into())
    }
}

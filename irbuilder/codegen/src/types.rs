//! LLVM's types for hir's, and the sizes of types.
//!
//! Only scalars have a type of their own. Records are bytes, and fields are found by offset, so no
//! layout is decided twice.

use hir::{Float, Length, Type};
use inkwell::values::InstructionOpcode;

use crate::generator::Generator;
use crate::ir::{Ty, Value};

impl<'ctx> Generator<'_, 'ctx> {
    pub fn float_type(&self, float: Float) -> Ty<'ctx> {
        let context = self.ir.context;
        Ty::from(match float {
            Float::Half => context.f16_type(),
            Float::Single => context.f32_type(),
            Float::Double => context.f64_type(),
            Float::Extended => context.x86_f80_type(),
            Float::Quad => context.f128_type(),
        })
    }

    /// The type of a value in a register.
    pub fn value_type(&self, ty: &Type) -> Ty<'ctx> {
        match ty {
            Type::Bool => self.ir.int_type(1),
            _ => self.memory_type(ty),
        }
    }

    /// The type of an object of fixed size.
    pub fn memory_type(&self, ty: &Type) -> Ty<'ctx> {
        match ty {
            Type::Int { bits, .. } => self.ir.int_type((*bits).into()),
            Type::Bool | Type::Void | Type::Function(_) => self.ir.int_type(8),
            Type::Float(float) => self.float_type(*float),
            Type::Complex(part) => self.ir.tuple_type(&[self.float_type(*part); 2]),
            Type::Pointer(_) => self.ir.pointer_type(),
            Type::Vector(lane, lanes) => self.ir.vector_type(self.memory_type(lane), *lanes),
            Type::Array(element, Length::Fixed(length)) => {
                self.ir.array_type(self.memory_type(element), *length)
            }
            Type::Array(..) | Type::Record(_) | Type::Descriptor(_) => {
                self.ir.bytes_type(self.fixed_size(ty))
            }
        }
    }

    /// The size of a type that has no variable length.
    pub fn fixed_size(&self, ty: &Type) -> u64 {
        self.hir.size_of(ty).unwrap_or(0)
    }

    /// The size of any type, as an `i64`.
    pub fn size(&mut self, ty: &Type) -> Value<'ctx> {
        let (None, Type::Array(element, length)) = (self.hir.size_of(ty), ty) else {
            return self.ir.i64(self.fixed_size(ty));
        };
        let length = match *length {
            Length::Fixed(length) => self.ir.i64(length),
            Length::Variable(length) => self.variable_value(length),
            Length::Unknown => self.ir.i64(0),
        };
        let element = self.size(element);
        self.ir.exact(InstructionOpcode::Mul, length, element)
    }
}

/// The type of a vector's lanes, or any other type itself.
pub fn lane(ty: &Type) -> &Type {
    match ty {
        Type::Vector(lane, _) => lane,
        other => other,
    }
}

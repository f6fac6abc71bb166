//! A terse instruction builder over inkwell's, which takes any first-class value and cannot fail.

mod control;
mod memory;
mod metadata;
mod strict;

use std::num::NonZeroU32;

use inkwell::attributes::Attribute;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::types::{BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{
    BasicValue, BasicValueEnum, CallSiteValue, FastMathFlags, FunctionValue, InstructionOpcode,
    InstructionValue, PointerValue,
};
use inkwell::{AddressSpace, FloatPredicate, IntPredicate};

pub use memory::Address;
pub use metadata::Metadata;

pub type Value<'ctx> = BasicValueEnum<'ctx>;
pub type Ty<'ctx> = BasicTypeEnum<'ctx>;

pub struct Ir<'ctx> {
    pub context: &'ctx Context,
    pub builder: Builder<'ctx>,
    /// Stands at the end of the entry block.
    slots: Builder<'ctx>,
    function: Option<FunctionValue<'ctx>>,
    /// The latest block that nothing can reach.
    dead: Option<BasicBlock<'ctx>>,
    math_flags: FastMathFlags,
    /// The function at hand may run under other rounding modes, or have its exceptions tested.
    is_strict: bool,
}

/// inkwell refuses only an unplaced builder or ill-typed operands, and verified hir yields neither.
pub fn built<T>(result: Result<T, BuilderError>) -> T {
    result.expect("verified hir translates to well-formed instructions")
}

impl<'ctx> Ir<'ctx> {
    pub fn new(context: &'ctx Context, math_flags: FastMathFlags) -> Self {
        let (builder, slots) = (context.create_builder(), context.create_builder());
        Ir { context, builder, slots, function: None, dead: None, math_flags, is_strict: false }
    }

    pub fn int_type(&self, bits: u64) -> Ty<'ctx> {
        let bits = NonZeroU32::new(bits as u32).unwrap_or(NonZeroU32::MIN);
        self.context
            .custom_width_int_type(bits)
            .expect("integers are far narrower than the limit")
            .into()
    }

    pub fn pointer_type(&self) -> Ty<'ctx> {
        self.context.ptr_type(AddressSpace::default()).into()
    }

    pub fn array_type(&self, element: Ty<'ctx>, length: u64) -> Ty<'ctx> {
        use inkwell::types::AsTypeRef;
        // SAFETY: the element is a live, sized type. inkwell's own method stops at 32-bit lengths.
        unsafe { Ty::new(llvm_sys::core::LLVMArrayType2(element.as_type_ref(), length)) }
    }

    pub fn bytes_type(&self, length: u64) -> Ty<'ctx> {
        self.array_type(self.int_type(8), length)
    }

    pub fn vector_type(&self, element: Ty<'ctx>, lanes: u32) -> Ty<'ctx> {
        match element {
            Ty::FloatType(float) => float.vec_type(lanes).into(),
            other => other.into_int_type().vec_type(lanes).into(),
        }
    }

    pub fn tuple_type(&self, members: &[Ty<'ctx>]) -> Ty<'ctx> {
        self.context.struct_type(members, false).into()
    }

    /// The type in which a call yields these values: none, the only one, or a tuple.
    pub fn results_type(&self, results: &[Ty<'ctx>]) -> Option<Ty<'ctx>> {
        match results {
            [] => None,
            [only] => Some(*only),
            several => Some(self.tuple_type(several)),
        }
    }

    pub fn function_type(
        &self,
        result: Option<Ty<'ctx>>,
        parameters: &[Ty<'ctx>],
        is_variadic: bool,
    ) -> FunctionType<'ctx> {
        let parameters: Vec<_> = parameters.iter().map(|&ty| ty.into()).collect();
        match result {
            Some(result) => result.fn_type(&parameters, is_variadic),
            None => self.context.void_type().fn_type(&parameters, is_variadic),
        }
    }

    /// The type of a function that takes these very arguments.
    pub fn type_of_call(
        &self,
        result: Option<Ty<'ctx>>,
        arguments: &[Value<'ctx>],
    ) -> FunctionType<'ctx> {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.get_type()).collect();
        self.function_type(result, &parameters, false)
    }

    /// `value`, wrapped to an integer type.
    pub fn int(&self, ty: Ty<'ctx>, value: i128) -> Value<'ctx> {
        let words = [value as u64, (value >> 64) as u64];
        ty.into_int_type().const_int_arbitrary_precision(&words).into()
    }

    pub fn bool(&self, value: bool) -> Value<'ctx> {
        self.int(self.int_type(1), value.into())
    }

    pub fn i32(&self, value: u32) -> Value<'ctx> {
        self.int(self.int_type(32), value.into())
    }

    pub fn i64(&self, value: u64) -> Value<'ctx> {
        self.int(self.int_type(64), value.into())
    }

    /// A value that may be anything, and is harmless to copy.
    pub fn undefined(&self, ty: Ty<'ctx>) -> Value<'ctx> {
        use inkwell::types::AsTypeRef;
        // SAFETY: every live first-class type has an undefined value.
        unsafe { Value::new(llvm_sys::core::LLVMGetUndef(ty.as_type_ref())) }
    }

    pub fn attribute(&self, name: &str, value: u64) -> Attribute {
        self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value)
    }

    pub fn type_attribute(&self, name: &str, ty: Ty<'ctx>) -> Attribute {
        use inkwell::types::AnyType;
        let kind = Attribute::get_named_enum_kind_id(name);
        self.context.create_type_attribute(kind, ty.as_any_type_enum())
    }

    pub fn binary(&self, op: InstructionOpcode, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        self.strict_binary(op, a, b)
            .unwrap_or_else(|| self.with_math_flags(built(self.builder.build_binop(op, a, b, ""))))
    }

    /// An addition, subtraction or multiplication whose signed overflow is undefined.
    pub fn exact(&self, op: InstructionOpcode, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        let result = self.binary(op, a, b);
        if let Some(instruction) = result.as_instruction_value() {
            instruction.set_no_signed_wrap_flag(true).expect("the operation can overflow");
        }
        result
    }

    pub fn not(&self, value: Value<'ctx>) -> Value<'ctx> {
        match value {
            Value::VectorValue(lanes) => built(self.builder.build_not(lanes, "")).into(),
            other => built(self.builder.build_not(other.into_int_value(), "")).into(),
        }
    }

    pub fn negate_float(&self, value: Value<'ctx>) -> Value<'ctx> {
        self.with_math_flags(match value {
            Value::VectorValue(lanes) => built(self.builder.build_float_neg(lanes, "")).into(),
            other => built(self.builder.build_float_neg(other.into_float_value(), "")).into(),
        })
    }

    /// Lets the optimiser take the liberties that the options allow with a new float operation.
    pub fn with_math_flags(&self, value: Value<'ctx>) -> Value<'ctx> {
        let instruction = value.as_instruction_value();
        if let Some(instruction) = instruction.filter(|found| found.can_use_fast_math_flags()) {
            instruction.set_fast_math_flags(self.math_flags).expect("the operation takes flags");
        }
        value
    }

    pub fn compare(&self, test: IntPredicate, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        let builder = &self.builder;
        match a {
            Value::VectorValue(a) => {
                built(builder.build_int_compare(test, a, b.into_vector_value(), "")).into()
            }
            Value::PointerValue(a) => {
                built(builder.build_int_compare(test, a, b.into_pointer_value(), "")).into()
            }
            _ => built(builder.build_int_compare(test, a.into_int_value(), b.into_int_value(), ""))
                .into(),
        }
    }

    pub fn compare_floats(
        &self,
        test: FloatPredicate,
        a: Value<'ctx>,
        b: Value<'ctx>,
    ) -> Value<'ctx> {
        if let Some(strict) = self.strict_compare(test, a, b) {
            return strict;
        }
        let builder = &self.builder;
        self.with_math_flags(match a {
            Value::VectorValue(a) => {
                built(builder.build_float_compare(test, a, b.into_vector_value(), "")).into()
            }
            _ => {
                let (a, b) = (a.into_float_value(), b.into_float_value());
                built(builder.build_float_compare(test, a, b, "")).into()
            }
        })
    }

    pub fn select(&self, test: Value<'ctx>, then: Value<'ctx>, other: Value<'ctx>) -> Value<'ctx> {
        self.with_math_flags(built(match test {
            Value::VectorValue(lanes) => self.builder.build_select(lanes, then, other, ""),
            _ => self.builder.build_select(test.into_int_value(), then, other, ""),
        }))
    }

    pub fn cast(&self, op: InstructionOpcode, value: Value<'ctx>, ty: Ty<'ctx>) -> Value<'ctx> {
        self.strict_cast(op, value, ty)
            .unwrap_or_else(|| built(self.builder.build_cast(op, value, ty, "")))
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value<'ctx>, ty: Ty<'ctx>, is_signed: bool) -> Value<'ctx> {
        let (value, ty) = (value.into_int_value(), ty.into_int_type());
        built(self.builder.build_int_cast_sign_flag(value, ty, is_signed, "")).into()
    }

    pub fn tuple(&self, members: &[Value<'ctx>]) -> Value<'ctx> {
        let types: Vec<_> = members.iter().map(|member| member.get_type()).collect();
        let blank = self.tuple_type(&types).into_struct_type().get_poison();
        let filled = (0..).zip(members).fold(blank, |tuple, (position, &member)| {
            built(self.builder.build_insert_value(tuple, member, position, "")).into_struct_value()
        });
        filled.into()
    }

    pub fn member(&self, tuple: Value<'ctx>, position: u32) -> Value<'ctx> {
        built(self.builder.build_extract_value(tuple.into_struct_value(), position, ""))
    }

    /// Takes apart a value of a [`Self::results_type`].
    pub fn results(&self, value: Value<'ctx>, count: usize) -> Vec<Value<'ctx>> {
        match count {
            1 => vec![value],
            _ => (0..count as u32).map(|position| self.member(value, position)).collect(),
        }
    }

    pub fn vector(&self, ty: Ty<'ctx>, lanes: &[Value<'ctx>]) -> Value<'ctx> {
        let blank = ty.into_vector_type().get_poison();
        let filled = (0..).zip(lanes).fold(blank, |vector, (position, &lane)| {
            let position = self.i32(position).into_int_value();
            built(self.builder.build_insert_element(vector, lane, position, ""))
        });
        filled.into()
    }

    pub fn call(
        &self,
        ty: FunctionType<'ctx>,
        callee: PointerValue<'ctx>,
        arguments: &[Value<'ctx>],
    ) -> CallSiteValue<'ctx> {
        let arguments: Vec<_> = arguments.iter().map(|&argument| argument.into()).collect();
        self.mark_call(built(self.builder.build_indirect_call(ty, callee, &arguments, "")))
    }
}

/// The instruction that computes a value which is no constant.
pub fn instruction(value: Value<'_>) -> InstructionValue<'_> {
    value.as_instruction_value().expect("memory operations are never folded")
}

/// The value of an integer of up to 64 bits, if it is a constant.
pub fn constant(value: Value<'_>) -> Option<u64> {
    value.into_int_value().get_zero_extended_constant()
}

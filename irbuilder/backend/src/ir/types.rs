//! Types, and the constants that they make.

use inkwell::AddressSpace;
use inkwell::types::{BasicType, BasicTypeEnum};
use llvm_sys::{LLVMTypeKind, core};

use super::handle::{Type, Value};

pub(super) fn space(number: u32) -> AddressSpace {
    number.try_into().expect("address spaces have small numbers")
}

impl Type {
    pub fn kind(self) -> LLVMTypeKind {
        // SAFETY: every type has a kind.
        unsafe { core::LLVMGetTypeKind(self.0) }
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMVoidTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMVectorTypeKind
    }

    /// The type of a vector's lanes, or of anything else the type itself.
    pub fn scalar(self) -> Type {
        if self.is_vector() { self.parts()[0] } else { self }
    }

    /// The types of an aggregate's members, or of a function's result and parameters.
    pub fn parts(self) -> Vec<Type> {
        // SAFETY: every type has such a list, perhaps empty, and there is room for all of it.
        unsafe {
            let mut parts = vec![self.0; core::LLVMGetNumContainedTypes(self.0) as usize];
            core::LLVMGetSubtypes(self.0, parts.as_mut_ptr());
            parts.into_iter().map(Type).collect()
        }
    }

    pub fn vector(self, lanes: u32) -> Type {
        Type::of(match self.as_basic() {
            BasicTypeEnum::FloatType(float) => float.vec_type(lanes),
            other => other.into_int_type().vec_type(lanes),
        })
    }

    pub fn array(self, length: u64) -> Type {
        Type::of(self.as_basic().array_type(length.try_into().expect("a pass's arrays are short")))
    }

    /// The type of a function that returns this one.
    pub fn function(self, parameters: &[Type], is_variadic: bool) -> Type {
        let parameters = Vec::from_iter(parameters.iter().map(|ty| ty.as_basic().into()));
        Type::of(match self.is_void() {
            true => self.as_any().into_void_type().fn_type(&parameters, is_variadic),
            false => self.as_basic().fn_type(&parameters, is_variadic),
        })
    }

    pub fn result(self) -> Type {
        let result = self.as_any().into_function_type().get_return_type();
        result.map_or_else(|| Type::of(self.context().void_type()), Type::of)
    }

    pub fn parameters(self) -> Vec<Type> {
        self.as_any().into_function_type().get_param_types().into_iter().map(Type::of).collect()
    }

    pub fn is_variadic(self) -> bool {
        self.as_any().into_function_type().is_var_arg()
    }

    /// A pointer in the given address space, in this type's context.
    pub fn pointer_in(self, number: u32) -> Type {
        Type::of(self.context().ptr_type(space(number)))
    }

    pub fn int(self, value: u64) -> Value {
        Value::of(self.as_any().into_int_type().const_int(value, false))
    }

    pub fn zero(self) -> Value {
        Value::of(self.as_basic().const_zero())
    }

    pub fn undefined(self) -> Value {
        let ty = Type::of(self.as_basic());
        // SAFETY: each type that a variable can hold has an undefined value.
        Value(unsafe { core::LLVMGetUndef(ty.0) })
    }

    /// A constant array of pointers of this type.
    pub fn array_of(self, elements: &[Value]) -> Value {
        let elements =
            Vec::from_iter(elements.iter().map(|it| it.as_constant().into_pointer_value()));
        Value::of(self.as_any().into_pointer_type().const_array(&elements))
    }

    /// A constant of this structure type.
    pub fn holding(self, fields: &[Value]) -> Value {
        let fields = Vec::from_iter(fields.iter().map(|field| field.as_constant()));
        Value::of(self.as_any().into_struct_type().const_named_struct(&fields))
    }

    /// The pointer of this type that has the integer constant's value.
    pub fn address(self, number: Value) -> Value {
        let pointer = self.as_any().into_pointer_type();
        Value::of(number.as_constant().into_int_value().const_to_pointer(pointer))
    }
}

//! The handles, and their checked views as inkwell's types.
//!
//! A handle is never null, and is *live* until its value is erased, by a method or by one of LLVM's
//! passes, or its module is linked into another. No handle may be used after that. This is LLVM's own
//! rule and inkwell's, and the only one that nothing here checks. A handle of the wrong kind panics.

use inkwell::basic_block::BasicBlock;
use inkwell::context::ContextRef;
use inkwell::types::{AnyTypeEnum, AsTypeRef, BasicTypeEnum};
use inkwell::values::{
    AsValueRef, BasicValueEnum, CallSiteValue, FunctionValue, GlobalValue, InstructionOpcode,
    InstructionValue, IntValue, PointerValue,
};
use llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};
use llvm_sys::{LLVMValueKind, core};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value(pub(super) LLVMValueRef);

/// Lives as long as its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type(pub(super) LLVMTypeRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Block(pub(super) BasicBlock<'static>);

impl Value {
    pub(super) fn of(value: impl AsValueRef) -> Value {
        Value(value.as_value_ref())
    }

    pub(super) fn present(raw: LLVMValueRef) -> Option<Value> {
        (!raw.is_null()).then_some(Value(raw))
    }

    pub fn kind(self) -> LLVMValueKind {
        // SAFETY: every live value has a kind.
        unsafe { core::LLVMGetValueKind(self.0) }
    }

    pub fn is_function(self) -> bool {
        self.kind() == LLVMValueKind::LLVMFunctionValueKind
    }

    pub fn is_variable(self) -> bool {
        self.kind() == LLVMValueKind::LLVMGlobalVariableValueKind
    }

    pub fn is_global(self) -> bool {
        use LLVMValueKind::*;
        matches!(
            self.kind(),
            LLVMFunctionValueKind
                | LLVMGlobalVariableValueKind
                | LLVMGlobalAliasValueKind
                | LLVMGlobalIFuncValueKind
        )
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == LLVMValueKind::LLVMInstructionValueKind
    }

    pub(super) fn as_instruction<'ctx>(self) -> InstructionValue<'ctx> {
        assert!(self.is_instruction(), "an instruction is needed, not {:?}", self.kind());
        // SAFETY: it is an instruction.
        unsafe { InstructionValue::new(self.0) }
    }

    pub(super) fn as_call<'ctx>(self) -> CallSiteValue<'ctx> {
        use InstructionOpcode::{Call, CallBr, Invoke};
        let opcode = self.as_instruction().get_opcode();
        assert!(matches!(opcode, Call | CallBr | Invoke), "a call is needed, not {opcode:?}");
        // SAFETY: LLVM's functions for call sites take all three.
        unsafe { CallSiteValue::new(self.0) }
    }

    pub(super) fn as_function<'ctx>(self) -> FunctionValue<'ctx> {
        // SAFETY: inkwell tests the kind of any live value.
        unsafe { FunctionValue::new(self.0) }.expect("a function is needed")
    }

    /// Only for what all globals have. Inkwell's methods for variables need [`Value::as_variable`].
    pub(super) fn as_global<'ctx>(self) -> GlobalValue<'ctx> {
        assert!(self.is_global(), "a global is needed, not {:?}", self.kind());
        // SAFETY: it is a global.
        unsafe { GlobalValue::new(self.0) }
    }

    pub(super) fn as_variable<'ctx>(self) -> GlobalValue<'ctx> {
        assert!(self.is_variable(), "a variable is needed, not {:?}", self.kind());
        self.as_global()
    }

    /// A function or a variable, which unlike an alias has a section, an alignment and metadata.
    pub(super) fn as_object<'ctx>(self) -> GlobalValue<'ctx> {
        if self.is_function() { self.as_global() } else { self.as_variable() }
    }

    /// What an instruction can compute with.
    pub(super) fn as_basic<'ctx>(self) -> BasicValueEnum<'ctx> {
        // SAFETY: inkwell chooses by the type of any live value, and panics at one that it lacks.
        unsafe { BasicValueEnum::new(self.0) }
    }

    pub(super) fn as_integer<'ctx>(self) -> IntValue<'ctx> {
        self.as_basic().into_int_value()
    }

    pub(super) fn as_pointer<'ctx>(self) -> PointerValue<'ctx> {
        self.as_basic().into_pointer_value()
    }

    pub fn ty(self) -> Type {
        // SAFETY: every live value has a type.
        Type(unsafe { core::LLVMTypeOf(self.0) })
    }

    pub(super) fn context<'ctx>(self) -> ContextRef<'ctx> {
        self.ty().context()
    }
}

impl Type {
    pub(super) fn of(ty: impl AsTypeRef) -> Type {
        Type(ty.as_type_ref())
    }

    pub(super) fn as_any<'ctx>(self) -> AnyTypeEnum<'ctx> {
        // SAFETY: inkwell chooses by the kind of any type, and panics at one that it lacks.
        unsafe { AnyTypeEnum::new(self.0) }
    }

    /// What a variable can hold.
    pub(super) fn as_basic<'ctx>(self) -> BasicTypeEnum<'ctx> {
        self.as_any().try_into().expect("the type of a value is needed")
    }

    pub(super) fn context<'ctx>(self) -> ContextRef<'ctx> {
        // SAFETY: every type has a context, which outlives it and all its values.
        unsafe { ContextRef::new(core::LLVMGetTypeContext(self.0)) }
    }
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use crate::ir::{ModuleExt, Value, parse};

    fn with_function(test: impl FnOnce(Value)) {
        let context = Context::create();
        let module = parse(&context, "define i32 @f(i32 %x) { ret i32 %x }").unwrap();
        test(module.function("f").unwrap());
    }

    #[test]
    #[should_panic = "a call is needed, not Return"]
    fn only_a_call_has_a_callee() {
        with_function(|function| _ = function.first_instruction().callee());
    }

    #[test]
    #[should_panic = "a variable is needed"]
    fn only_a_variable_has_an_initialiser() {
        with_function(|function| _ = function.initializer());
    }

    #[test]
    #[should_panic = "has no operand 1"]
    fn an_operand_must_exist() {
        with_function(|function| _ = function.first_instruction().operand(1));
    }

    #[test]
    fn a_parameter_has_no_operands() {
        with_function(|function| assert_eq!(function.parameters()[0].operands(), []));
    }
}

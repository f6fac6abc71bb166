//! What all values have, constants, and types.

use llvm_sys::prelude::{LLVMContextRef, LLVMTypeRef, LLVMValueRef};
use llvm_sys::{LLVMTypeKind, LLVMValueKind};

use super::{bytes, list, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Type(pub(super) LLVMTypeRef);

impl Value {
    pub(super) fn present(raw: LLVMValueRef) -> Option<Value> {
        (!raw.is_null()).then_some(Value(raw))
    }

    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(core::LLVMGetValueContext(self.0))
    }

    pub fn kind(self) -> LLVMValueKind {
        llvm!(core::LLVMGetValueKind(self.0))
    }

    pub fn is_function(self) -> bool {
        self.kind() == LLVMValueKind::LLVMFunctionValueKind
    }

    pub fn is_variable(self) -> bool {
        self.kind() == LLVMValueKind::LLVMGlobalVariableValueKind
    }

    pub fn is_global(self) -> bool {
        !llvm!(core::LLVMIsAGlobalValue(self.0)).is_null()
    }

    pub fn is_constant(self) -> bool {
        llvm!(core::LLVMIsConstant(self.0)) != 0
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == LLVMValueKind::LLVMInstructionValueKind
    }

    pub fn ty(self) -> Type {
        Type(llvm!(core::LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = llvm!(core::LLVMGetValueName2(self.0, &mut length));
        text(start, length)
    }

    pub fn set_name(self, name: &str) {
        llvm!(core::LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// Of an instruction or a constant.
    pub fn operands(self) -> Vec<Value> {
        let count = llvm!(core::LLVMGetNumOperands(self.0)).max(0) as u32;
        (0..count).map(|index| self.operand(index)).collect()
    }

    pub fn operand(self, index: u32) -> Value {
        Value(llvm!(core::LLVMGetOperand(self.0, index)))
    }

    pub fn set_operand(self, index: u32, operand: Value) {
        llvm!(core::LLVMSetOperand(self.0, index, operand.0));
    }

    /// Each user appears once.
    pub fn users(self) -> Vec<Value> {
        let mut seen = rustc_hash::FxHashSet::default();
        list(llvm!(core::LLVMGetFirstUse(self.0)), |each| llvm!(core::LLVMGetNextUse(each)))
            .map(|each| Value(llvm!(core::LLVMGetUser(each))))
            .filter(|&user| seen.insert(user))
            .collect()
    }

    pub fn replace_uses_with(self, replacement: Value) {
        llvm!(core::LLVMReplaceAllUsesWith(self.0, replacement.0));
    }

    /// Of a global, an `alloca` or an access to memory; 0 if unstated.
    pub fn alignment(self) -> u32 {
        llvm!(core::LLVMGetAlignment(self.0))
    }

    pub fn set_alignment(self, bytes: u32) {
        llvm!(core::LLVMSetAlignment(self.0, bytes));
    }

    /// The C string at the start of a constant variable.
    pub fn as_string(self) -> Option<String> {
        let data = self.is_variable().then(|| self.initializer())??;
        if data.kind() != LLVMValueKind::LLVMConstantDataArrayValueKind {
            return data
                .operands()
                .first()
                .filter(|_| !data.is_global())
                .and_then(|first| first.characters());
        }
        data.characters()
    }

    fn characters(self) -> Option<String> {
        if self.kind() != LLVMValueKind::LLVMConstantDataArrayValueKind {
            return None;
        }
        let mut length = 0;
        let start = llvm!(core::LLVMGetAsString(self.0, &mut length));
        let all = bytes(start, length);
        Some(String::from_utf8_lossy(all.split(|&byte| byte == 0).next()?).into_owned())
    }

    /// The value of an integer constant.
    pub fn as_number(self) -> Option<u64> {
        let is_number = self.kind() == LLVMValueKind::LLVMConstantIntValueKind;
        is_number.then(|| llvm!(core::LLVMConstIntGetZExtValue(self.0)))
    }

    /// A constant pointer, seen from another address space.
    pub fn constant_cast(self, pointer: Type) -> Value {
        Value(llvm!(core::LLVMConstAddrSpaceCast(self.0, pointer.0)))
    }
}

impl Type {
    fn context(self) -> LLVMContextRef {
        llvm!(core::LLVMGetTypeContext(self.0))
    }

    pub fn kind(self) -> LLVMTypeKind {
        llvm!(core::LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMVoidTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMVectorTypeKind
    }

    /// The type of a vector's lanes, or of anything else the type itself.
    pub fn scalar(self) -> Type {
        if self.is_vector() { Type(llvm!(core::LLVMGetElementType(self.0))) } else { self }
    }

    /// The types of an aggregate's members, or of a function's result and parameters.
    pub fn parts(self) -> Vec<Type> {
        let mut parts = vec![self; llvm!(core::LLVMGetNumContainedTypes(self.0)) as usize];
        llvm!(core::LLVMGetSubtypes(self.0, parts.as_mut_ptr().cast()));
        parts
    }

    pub fn vector(self, lanes: u32) -> Type {
        Type(llvm!(core::LLVMVectorType(self.0, lanes)))
    }

    pub fn array(self, length: u64) -> Type {
        Type(llvm!(core::LLVMArrayType2(self.0, length)))
    }

    /// The type of a function that returns this one.
    pub fn function(self, parameters: &[Type], is_variadic: bool) -> Type {
        let (start, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Type(llvm!(core::LLVMFunctionType(self.0, start, count, is_variadic.into())))
    }

    pub fn result(self) -> Type {
        Type(llvm!(core::LLVMGetReturnType(self.0)))
    }

    pub fn parameters(self) -> Vec<Type> {
        let mut types = vec![self; llvm!(core::LLVMCountParamTypes(self.0)) as usize];
        llvm!(core::LLVMGetParamTypes(self.0, types.as_mut_ptr().cast()));
        types
    }

    pub fn is_variadic(self) -> bool {
        llvm!(core::LLVMIsFunctionVarArg(self.0)) != 0
    }

    pub fn int(self, value: u64) -> Value {
        Value(llvm!(core::LLVMConstInt(self.0, value, 0)))
    }

    pub fn zero(self) -> Value {
        Value(llvm!(core::LLVMConstNull(self.0)))
    }

    pub fn undefined(self) -> Value {
        Value(llvm!(core::LLVMGetUndef(self.0)))
    }

    /// A constant array of elements of this type.
    pub fn array_of(self, elements: &[Value]) -> Value {
        let start = elements.as_ptr().cast_mut().cast();
        Value(llvm!(core::LLVMConstArray2(self.0, start, elements.len() as u64)))
    }

    /// A constant of this structure type.
    pub fn holding(self, fields: &[Value]) -> Value {
        let start = fields.as_ptr().cast_mut().cast();
        Value(llvm!(core::LLVMConstNamedStruct(self.0, start, fields.len() as u32)))
    }

    /// The pointer of this type that has the integer constant's value.
    pub fn address(self, number: Value) -> Value {
        Value(llvm!(core::LLVMConstIntToPtr(number.0, self.0)))
    }

    /// A pointer in the given address space, in this type's context.
    pub fn pointer_in(self, space: u32) -> Type {
        Type(llvm!(core::LLVMPointerTypeInContext(self.context(), space)))
    }
}

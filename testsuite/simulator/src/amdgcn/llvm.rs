//! A safe, read-only view of an LLVM module, with only the questions that the reader asks.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::{iter, ptr, slice};

use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMTypeRef, LLVMValueRef};
use llvm_sys::target::{
    LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement, LLVMSizeOfTypeInBits,
    LLVMTargetDataRef,
};
use llvm_sys::{
    LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMIntPredicate, LLVMOpcode, LLVMTypeKind,
    LLVMValueKind,
};

pub struct Module {
    context: LLVMContextRef,
    module: LLVMModuleRef,
}

/// Its methods are each for the kinds of value that LLVM documents, which the reader tests first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(LLVMValueRef, PhantomData<&'m Module>);

#[derive(Clone, Copy)]
pub struct Type<'m>(LLVMTypeRef, PhantomData<&'m Module>);

/// The sizes and offsets of a module's types.
#[derive(Clone, Copy)]
pub struct Layout<'m>(LLVMTargetDataRef, PhantomData<&'m Module>);

/// # Safety
/// The message is one that LLVM has handed over.
unsafe fn own_text(message: *mut c_char) -> String {
    // SAFETY: the caller vouches for the message, which is not used again.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

fn chain<'m>(
    first: LLVMValueRef,
    next: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef,
) -> impl Iterator<Item = Value<'m>> {
    // SAFETY: each caller passes the function that steps through the list which `first` heads.
    iter::successors(Value::new(first), move |value| Value::new(unsafe { next(value.0) }))
}

impl Module {
    /// From bitcode or text.
    pub fn parse(bytes: &[u8]) -> Result<Module, String> {
        // SAFETY: the buffer is a copy that lives until the parse is over, and the results go to locals.
        unsafe {
            let mut owner = Module { context: LLVMContextCreate(), module: ptr::null_mut() };
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bytes.as_ptr().cast(),
                bytes.len(),
                c"image".as_ptr(),
            );
            let mut message = ptr::null_mut();
            let has_failed =
                LLVMParseIRInContext2(owner.context, buffer, &mut owner.module, &mut message) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            if has_failed { Err(own_text(message)) } else { Ok(owner) }
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: the module is live.
        chain(unsafe { LLVMGetFirstFunction(self.module) }, LLVMGetNextFunction)
    }

    pub fn variables(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: the module is live.
        chain(unsafe { LLVMGetFirstGlobal(self.module) }, LLVMGetNextGlobal)
    }

    pub fn layout(&self) -> Layout<'_> {
        // SAFETY: the module is live, and owns the layout.
        Layout(unsafe { LLVMGetModuleDataLayout(self.module) }, PhantomData)
    }

    pub fn scope_named(&self, name: &str) -> u32 {
        // SAFETY: the context is live, and the name has this length.
        unsafe { LLVMGetSyncScopeID(self.context, name.as_ptr().cast(), name.len()) }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the context owns the module, and no value outlives the borrow that it came from.
        unsafe { LLVMContextDispose(self.context) };
    }
}

macro_rules! questions {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $answer:ty = |$own:ident| $body:expr;)*) => {$(
        pub fn $name(self, $($parameter: $type),*) -> $answer {
            let $own = self.0;
            // SAFETY: the module is live while it is borrowed, and the question changes nothing.
            unsafe { $body }
        }
    )*};
}

impl<'m> Value<'m> {
    fn new(value: LLVMValueRef) -> Option<Value<'m>> {
        (!value.is_null()).then_some(Value(value, PhantomData))
    }

    questions! {
        kind() -> LLVMValueKind = |value| LLVMGetValueKind(value);
        ty() -> Type<'m> = |value| Type(LLVMTypeOf(value), PhantomData);
        text() -> String = |value| own_text(LLVMPrintValueToString(value));
        name() -> String = |value| {
            let mut length = 0;
            let start = LLVMGetValueName2(value, &mut length);
            if length == 0 { String::new() } else { String::from_utf8_lossy(slice::from_raw_parts(start.cast(), length)).into() }
        };
        operands() -> Vec<Value<'m>> = |value| (0..LLVMGetNumOperands(value) as u32).map(|index| Value(LLVMGetOperand(value, index), PhantomData)).collect();
        opcode() -> LLVMOpcode = |value| if LLVMIsAInstruction(value).is_null() { LLVMGetConstOpcode(value) } else { LLVMGetInstructionOpcode(value) };
        alignment() -> u64 = |value| LLVMGetAlignment(value).into();

        is_declaration() -> bool = |global| LLVMIsDeclaration(global) != 0;
        stored_type() -> Type<'m> = |global| Type(LLVMGlobalGetValueType(global), PhantomData);
        initializer() -> Option<Value<'m>> = |variable| Value::new(LLVMGetInitializer(variable));
        calling_convention() -> u32 = |function| LLVMGetFunctionCallConv(function);
        parameters() -> Vec<Value<'m>> = |function| chain(LLVMGetFirstParam(function), LLVMGetNextParam).collect();
        parameter_type(index: usize, attribute: &str) -> Option<Type<'m>> = |function| {
            let kind = LLVMGetEnumAttributeKindForName(attribute.as_ptr().cast(), attribute.len());
            let found = LLVMGetEnumAttributeAtIndex(function, index as u32 + 1, kind);
            (!found.is_null()).then(|| Type(LLVMGetTypeAttributeValue(found), PhantomData))
        };
        blocks() -> Vec<Value<'m>> = |function| {
            let mut blocks = vec![ptr::null_mut(); LLVMCountBasicBlocks(function) as usize];
            LLVMGetBasicBlocks(function, blocks.as_mut_ptr());
            blocks.into_iter().map(|block| Value(LLVMBasicBlockAsValue(block), PhantomData)).collect()
        };
        instructions() -> impl Iterator<Item = Value<'m>> = |block| chain(LLVMGetFirstInstruction(LLVMValueAsBasicBlock(block)), LLVMGetNextInstruction);

        element(index: usize) -> Option<Value<'m>> = |constant| Value::new(LLVMGetAggregateElement(constant, index as u32));
        small_integer() -> u64 = |constant| LLVMConstIntGetZExtValue(constant);
        bits_as(bits: u32) -> Value<'m> = |constant| {
            let context = LLVMGetTypeContext(LLVMTypeOf(constant));
            Value(LLVMConstBitCast(constant, LLVMIntTypeInContext(context, bits)), PhantomData)
        };

        successors() -> Vec<Value<'m>> = |terminator| (0..LLVMGetNumSuccessors(terminator)).map(|index| Value(LLVMBasicBlockAsValue(LLVMGetSuccessor(terminator, index)), PhantomData)).collect();
        case_value(successor: usize) -> Value<'m> = |switch| Value(LLVMGetSwitchCaseValue(switch, successor as u32), PhantomData);
        incoming(block: Value<'m>) -> Option<Value<'m>> = |phi| {
            let index = (0..LLVMCountIncoming(phi)).find(|&index| LLVMBasicBlockAsValue(LLVMGetIncomingBlock(phi, index)) == block.0)?;
            Value::new(LLVMGetIncomingValue(phi, index))
        };
        allocated_type() -> Type<'m> = |alloca| Type(LLVMGetAllocatedType(alloca), PhantomData);
        indexed_type() -> Type<'m> = |address| Type(LLVMGetGEPSourceElementType(address), PhantomData);
        indices() -> Vec<u32> = |selection| slice::from_raw_parts(LLVMGetIndices(selection), LLVMGetNumIndices(selection) as usize).to_vec();
        shuffle_mask() -> Vec<i32> = |shuffle| (0..LLVMGetNumMaskElements(shuffle)).map(|index| LLVMGetMaskValue(shuffle, index)).collect();
        integer_predicate() -> LLVMIntPredicate = |comparison| LLVMGetICmpPredicate(comparison);
        real_predicate() -> u64 = |comparison| LLVMGetFCmpPredicate(comparison) as u64;
        is_volatile() -> bool = |access| LLVMGetVolatile(access) != 0;
        ordering() -> LLVMAtomicOrdering = |access| if LLVMIsAAtomicCmpXchgInst(access).is_null() { LLVMGetOrdering(access) } else { LLVMGetCmpXchgSuccessOrdering(access) };
        scope() -> u32 = |atomic| LLVMGetAtomicSyncScopeID(atomic);
        update() -> LLVMAtomicRMWBinOp = |atomic| LLVMGetAtomicRMWBinOp(atomic);
    }
}

impl<'m> Type<'m> {
    questions! {
        kind() -> LLVMTypeKind = |ty| LLVMGetTypeKind(ty);
        address_space() -> u32 = |pointer| LLVMGetPointerAddressSpace(pointer);
        element() -> Type<'m> = |sequence| Type(LLVMGetElementType(sequence), PhantomData);
        array_length() -> u64 = |array| LLVMGetArrayLength2(array);
        vector_length() -> u64 = |vector| LLVMGetVectorSize(vector).into();
        fields() -> Vec<Type<'m>> = |record| (0..LLVMCountStructElementTypes(record)).map(|index| Type(LLVMStructGetTypeAtIndex(record, index), PhantomData)).collect();
    }
}

impl<'m> Layout<'m> {
    questions! {
        bits(ty: Type<'m>) -> u64 = |layout| LLVMSizeOfTypeInBits(layout, ty.0);
        bytes(ty: Type<'m>) -> u64 = |layout| LLVMABISizeOfType(layout, ty.0);
        offset(record: Type<'m>, field: usize) -> u64 = |layout| LLVMOffsetOfElement(layout, record.0, field as u32);
    }
}

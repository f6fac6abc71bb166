//! Inserts instructions.

use llvm_sys::prelude::LLVMBuilderRef;
use llvm_sys::{LLVMAtomicOrdering, LLVMIntPredicate, LLVMOpcode};

use super::{Block, Type, UNNAMED, Value};

pub(crate) struct Builder(LLVMBuilderRef);

impl Builder {
    /// The new instructions take the source position of this one.
    pub fn before(instruction: Value) -> Builder {
        let builder = Builder(llvm!(core::LLVMCreateBuilderInContext(instruction.context())));
        llvm!(core::LLVMPositionBuilderBefore(builder.0, instruction.0));
        let mut position = llvm!(debuginfo::LLVMInstructionGetDebugLoc(instruction.0));
        let scope = llvm!(debuginfo::LLVMGetSubprogram(instruction.parent().0));
        // LLVM requires a position of each call in a function that has debug information.
        if position.is_null() && !scope.is_null() {
            let (context, none) = (instruction.context(), std::ptr::null_mut());
            position =
                llvm!(debuginfo::LLVMDIBuilderCreateDebugLocation(context, 0, 0, scope, none));
        }
        llvm!(core::LLVMSetCurrentDebugLocation2(builder.0, position));
        builder
    }

    /// Adds a block to the body of a function.
    pub fn body_of(function: Value) -> Builder {
        let builder = Builder(llvm!(core::LLVMCreateBuilderInContext(function.context())));
        llvm!(core::LLVMPositionBuilderAtEnd(builder.0, function.append_block().0));
        builder
    }

    pub fn block(&self) -> Block {
        Block(llvm!(core::LLVMGetInsertBlock(self.0)))
    }

    /// Moves an instruction of the same function here.
    pub fn adopt(&self, instruction: Value) {
        llvm!(core::LLVMInstructionRemoveFromParent(instruction.0));
        llvm!(core::LLVMInsertIntoBuilder(self.0, instruction.0));
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        self.call_as(function.value_type(), function, arguments)
    }

    pub fn call_as(&self, signature: Type, callee: Value, arguments: &[Value]) -> Value {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value(llvm!(core::LLVMBuildCall2(self.0, signature.0, callee.0, start, count, UNNAMED)))
    }

    /// In the address space that the module's data layout gives the stack.
    pub fn alloca(&self, ty: Type, count: Option<Value>, alignment: u32) -> Value {
        let count = count.map_or(std::ptr::null_mut(), |count| count.0);
        let slot = Value(llvm!(core::LLVMBuildArrayAlloca(self.0, ty.0, count, UNNAMED)));
        slot.set_alignment(alignment);
        slot
    }

    pub fn load(&self, ty: Type, address: Value) -> Value {
        Value(llvm!(core::LLVMBuildLoad2(self.0, ty.0, address.0, UNNAMED)))
    }

    pub fn store(&self, value: Value, address: Value) {
        llvm!(core::LLVMBuildStore(self.0, value.0, address.0));
    }

    pub fn multiply(&self, left: Value, right: Value) -> Value {
        Value(llvm!(core::LLVMBuildMul(self.0, left.0, right.0, UNNAMED)))
    }

    pub fn and(&self, left: Value, right: Value) -> Value {
        Value(llvm!(core::LLVMBuildAnd(self.0, left.0, right.0, UNNAMED)))
    }

    pub fn element(&self, ty: Type, base: Value, index: Value) -> Value {
        let mut indices = [index.0];
        Value(llvm!(core::LLVMBuildGEP2(self.0, ty.0, base.0, indices.as_mut_ptr(), 1, UNNAMED)))
    }

    pub fn cast_space(&self, address: Value, pointer: Type) -> Value {
        Value(llvm!(core::LLVMBuildAddrSpaceCast(self.0, address.0, pointer.0, UNNAMED)))
    }

    pub fn fill(&self, address: Value, byte: Value, bytes: Value, alignment: u32) {
        llvm!(core::LLVMBuildMemSet(self.0, address.0, byte.0, bytes.0, alignment));
    }

    pub fn copy(&self, destination: Value, source: Value, bytes: Value, alignment: u32) {
        llvm!(core::LLVMBuildMemCpy(
            self.0,
            destination.0,
            alignment,
            source.0,
            alignment,
            bytes.0
        ));
    }

    pub fn copy_overlapping(&self, destination: Value, source: Value, bytes: Value) {
        llvm!(core::LLVMBuildMemMove(self.0, destination.0, 1, source.0, 1, bytes.0));
    }

    /// Truncates an integer, or extends it with zeros.
    pub fn resize(&self, integer: Value, ty: Type) -> Value {
        Value(llvm!(core::LLVMBuildIntCast2(self.0, integer.0, ty.0, 0, UNNAMED)))
    }

    /// The same bits in another type.
    pub fn reinterpret(&self, value: Value, ty: Type) -> Value {
        let cast = llvm!(core::LLVMGetCastOpcode(value.0, 0, ty.0, 0));
        let keeps_bits = matches!(cast, LLVMOpcode::LLVMPtrToInt | LLVMOpcode::LLVMIntToPtr);
        let cast = if keeps_bits { cast } else { LLVMOpcode::LLVMBitCast };
        Value(llvm!(core::LLVMBuildCast(self.0, cast, value.0, ty.0, UNNAMED)))
    }

    pub fn fence(&self, ordering: LLVMAtomicOrdering, scope: u32) {
        llvm!(core::LLVMBuildFenceSyncScope(self.0, ordering, scope, UNNAMED));
    }

    pub fn equal(&self, left: Value, right: Value) -> Value {
        Value(llvm!(core::LLVMBuildICmp(
            self.0,
            LLVMIntPredicate::LLVMIntEQ,
            left.0,
            right.0,
            UNNAMED
        )))
    }

    pub fn insert(&self, whole: Value, part: Value, index: u32) -> Value {
        Value(llvm!(core::LLVMBuildInsertValue(self.0, whole.0, part.0, index, UNNAMED)))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(llvm!(core::LLVMBuildSelect(self.0, condition.0, then.0, otherwise.0, UNNAMED)))
    }

    /// Inserts the instruction that computes a constant expression.
    pub fn expand(&self, constant: Value, operands: &[Value]) -> Option<Value> {
        use llvm_sys::LLVMOpcode::*;
        if constant.kind() != llvm_sys::LLVMValueKind::LLVMConstantExprValueKind {
            return None;
        }
        let first = operands.first()?.0;
        let raw = match llvm!(core::LLVMGetConstOpcode(constant.0)) {
            LLVMGetElementPtr => {
                let ty = llvm!(core::LLVMGetGEPSourceElementType(constant.0));
                let (start, count) = (operands[1..].as_ptr().cast_mut().cast(), operands.len() - 1);
                llvm!(core::LLVMBuildGEP2(self.0, ty, first, start, count as u32, UNNAMED))
            }
            cast @ (LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr | LLVMTrunc | LLVMBitCast) => {
                llvm!(core::LLVMBuildCast(self.0, cast, first, constant.ty().0, UNNAMED))
            }
            binary @ (LLVMAdd | LLVMSub | LLVMXor) => {
                llvm!(core::LLVMBuildBinOp(self.0, binary, first, operands[1].0, UNNAMED))
            }
            _ => return None,
        };
        Some(Value(raw))
    }

    /// Inserts a copy of an instruction of another function, with these operands.
    pub fn repeat(&self, instruction: Value, operands: &[Value]) -> Value {
        let copy = Value(llvm!(core::LLVMInstructionClone(instruction.0)));
        llvm!(debuginfo::LLVMInstructionSetDebugLoc(copy.0, std::ptr::null_mut()));
        (0..).zip(operands).for_each(|(index, &operand)| copy.set_operand(index, operand));
        llvm!(core::LLVMInsertIntoBuilder(self.0, copy.0));
        copy
    }

    /// Goes on in the block of one of two other builders.
    pub fn branch(&self, condition: Value, then: &Builder, otherwise: &Builder) {
        llvm!(core::LLVMBuildCondBr(self.0, condition.0, then.block().0, otherwise.block().0));
    }

    pub fn jump(&self, to: Block) {
        llvm!(core::LLVMBuildBr(self.0, to.0));
    }

    pub fn switch(&self, value: Value, cases: &[(Value, Block)], otherwise: Block) {
        let switch = llvm!(core::LLVMBuildSwitch(self.0, value.0, otherwise.0, cases.len() as u32));
        cases.iter().for_each(|(case, to)| llvm!(core::LLVMAddCase(switch, case.0, to.0)));
    }

    pub fn ret(&self, value: Value) {
        if value.ty().is_void() {
            self.ret_void();
        } else {
            llvm!(core::LLVMBuildRet(self.0, value.0));
        }
    }

    pub fn ret_void(&self) {
        llvm!(core::LLVMBuildRetVoid(self.0));
    }

    pub fn unreachable(&self) {
        llvm!(core::LLVMBuildUnreachable(self.0));
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(core::LLVMDisposeBuilder(self.0));
    }
}

//! Instructions and their blocks.

use inkwell::basic_block::BasicBlock;
use inkwell::values::{AsValueRef, FastMathFlags};
use llvm_sys::{LLVMAtomicOrdering, LLVMOpcode, LLVMValueKind, core};

use super::handle::{Block, Type, Value};
use super::raw;

/// LLVM fixes the numbers of its own kinds of metadata.
const INVARIANT_LOAD: u32 = 6;

impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.0.get_instructions().map(Value::of)
    }

    pub fn first(self) -> Value {
        Value::of(self.0.get_first_instruction().expect("the block is not empty"))
    }

    pub fn terminator(self) -> Value {
        Value::of(self.0.get_terminator().expect("the block is complete"))
    }
}

impl Value {
    /// `None` for a value that is not an instruction.
    pub fn opcode(self) -> Option<LLVMOpcode> {
        // SAFETY: it is an instruction. Every pass asks this of each, so it takes the shortest way.
        self.is_instruction().then(|| unsafe { core::LLVMGetInstructionOpcode(self.0) })
    }

    pub fn is_call(self) -> bool {
        self.opcode() == Some(LLVMOpcode::LLVMCall)
    }

    pub fn is_call_or_invoke(self) -> bool {
        self.is_call() || self.opcode() == Some(LLVMOpcode::LLVMInvoke)
    }

    /// Whether this is a `getelementptr`, as an instruction or a constant.
    pub fn is_offset(self) -> bool {
        let opcode = match self.kind() {
            LLVMValueKind::LLVMConstantExprValueKind => {
                // SAFETY: it is a constant expression.
                Some(unsafe { core::LLVMGetConstOpcode(self.0) })
            }
            _ => self.opcode(),
        };
        opcode == Some(LLVMOpcode::LLVMGetElementPtr)
    }

    pub fn block(self) -> Block {
        Block(self.as_instruction().get_parent().expect("the instruction is in a block"))
    }

    /// The function that holds an instruction.
    pub fn parent(self) -> Value {
        Value::of(self.block().0.get_parent().expect("the block is in a function"))
    }

    pub fn next(self) -> Value {
        Value::of(self.as_instruction().get_next_instruction().expect("it is no terminator"))
    }

    pub fn successors(self) -> Vec<Block> {
        assert!(self.as_instruction().is_terminator(), "only a terminator has successors");
        // SAFETY: it is a terminator, each index is below its count, and each successor is a block.
        unsafe {
            let successor = |index| BasicBlock::new(core::LLVMGetSuccessor(self.0, index));
            (0..core::LLVMGetNumSuccessors(self.0)).filter_map(successor).map(Block).collect()
        }
    }

    pub fn set_successor(self, index: u32, block: Block) {
        assert!((index as usize) < self.successors().len(), "there is no successor {index}");
        // SAFETY: it is a terminator, and has that successor.
        unsafe { core::LLVMSetSuccessor(self.0, index, block.0.as_mut_ptr()) }
    }

    /// Removes an instruction that nothing uses, and so ends its handle's life.
    pub fn erase(self) {
        let instruction = self.as_instruction();
        assert!(instruction.get_first_use().is_none(), "the instruction is still used");
        instruction.erase_from_basic_block();
    }

    /// Erases an instruction, whose users get another value.
    pub fn replace(self, replacement: Value) {
        if !self.ty().is_void() {
            self.replace_uses_with(replacement);
        }
        self.erase();
    }

    pub fn callee(self) -> Value {
        self.operand(self.callee_position())
    }

    pub fn set_callee(self, callee: Value) {
        self.set_operand(self.callee_position(), callee);
    }

    fn callee_position(self) -> u32 {
        Value::of(self.as_call()).operand_count() - 1
    }

    pub fn is_indirect_call(self) -> bool {
        self.is_call() && !self.callee().is_function() && !self.is_assembly()
    }

    pub fn is_assembly(self) -> bool {
        matches!(self.opcode(), Some(LLVMOpcode::LLVMCall | LLVMOpcode::LLVMCallBr))
            && self.callee().kind() == LLVMValueKind::LLVMInlineAsmValueKind
    }

    /// The direct calls of a function.
    pub fn calls(self) -> Vec<Value> {
        self.users().into_iter().filter(|user| user.is_call() && user.callee() == self).collect()
    }

    /// The signature that a call is made with.
    pub fn call_type(self) -> Type {
        Type::of(self.as_call().get_called_fn_type())
    }

    pub fn arguments(self) -> Vec<Value> {
        let mut operands = self.operands();
        operands.truncate(self.as_call().count_arguments() as usize);
        operands
    }

    pub fn allocated_type(self) -> Type {
        Type::of(self.as_instruction().get_allocated_type().expect("it is an `alloca`"))
    }

    /// Whether a call has the fast-math flag that allows an approximate function.
    pub fn may_approximate(self) -> bool {
        let flags = self.as_instruction().get_fast_math_flags();
        flags.is_ok_and(|flags| flags.contains(FastMathFlags::ApproxFunc))
    }

    /// Gives that flag to an operation on floating numbers.
    pub fn allow_approximation(self) {
        let instruction = self.as_instruction();
        let flags = instruction.get_fast_math_flags().expect("it is on floating numbers");
        _ = instruction.set_fast_math_flags(flags | FastMathFlags::ApproxFunc);
    }

    pub fn float_predicate(self) -> u32 {
        let predicate = self.as_instruction().get_fcmp_predicate().expect("it is an `fcmp`");
        Into::<llvm_sys::LLVMRealPredicate>::into(predicate) as u32
    }

    pub fn is_atomic(self) -> bool {
        // SAFETY: LLVM answers this for every instruction.
        unsafe { core::LLVMIsAtomic(self.as_instruction().as_value_ref()) != 0 }
    }

    /// Whether it is a load of memory that does not change.
    pub fn is_invariant(self) -> bool {
        let instruction = self.as_instruction();
        instruction.has_metadata() && instruction.get_metadata(INVARIANT_LOAD).is_some()
    }

    pub fn is_volatile(self) -> bool {
        self.as_instruction().get_volatile().expect("it is an access to memory")
    }

    /// That of a `cmpxchg` is the one for its success.
    pub fn ordering(self) -> LLVMAtomicOrdering {
        if self.opcode() == Some(LLVMOpcode::LLVMAtomicCmpXchg) {
            // SAFETY: it is a `cmpxchg`.
            return unsafe { core::LLVMGetCmpXchgSuccessOrdering(self.0) };
        }
        self.as_instruction().get_atomic_ordering().expect("it is an access or a fence").into()
    }

    pub fn set_ordering(self, ordering: LLVMAtomicOrdering) {
        if self.opcode() == Some(LLVMOpcode::LLVMAtomicCmpXchg) {
            // SAFETY: it is a `cmpxchg`.
            return unsafe { core::LLVMSetCmpXchgSuccessOrdering(self.0, ordering) };
        }
        self.as_instruction().set_atomic_ordering(ordering.into()).expect("the ordering suits it");
    }

    pub fn scope(self) -> u32 {
        assert!(self.is_atomic(), "only an atomic instruction has a scope");
        // SAFETY: it is atomic.
        unsafe { core::LLVMGetAtomicSyncScopeID(self.0) }
    }

    pub fn set_scope(self, scope: u32) {
        assert!(self.is_atomic(), "only an atomic instruction has a scope");
        // SAFETY: it is atomic.
        unsafe { core::LLVMSetAtomicSyncScopeID(self.0, scope) }
    }

    /// Gives a call the fast-math flags of the one that it replaces.
    pub fn inherit_flags(self, original: Value) {
        let (old, new) = (original.as_instruction(), self.as_instruction());
        if let Some(flags) =
            old.get_fast_math_flags().ok().filter(|_| new.can_use_fast_math_flags())
        {
            new.set_fast_math_flags(flags).expect("it takes flags");
        }
    }

    /// The same for the metadata too.
    pub fn inherit_from(self, original: Value) {
        self.inherit_flags(original);
        let mut count = 0;
        // SAFETY: both are instructions, and the list goes straight from LLVM to its reader.
        unsafe {
            let list = core::LLVMInstructionGetAllMetadataOtherThanDebugLoc(original.0, &mut count);
            for (kind, node) in raw::take_metadata(list, count) {
                let node = core::LLVMMetadataAsValue(self.context().raw(), node);
                core::LLVMSetMetadata(self.0, kind, node);
            }
        }
    }
}

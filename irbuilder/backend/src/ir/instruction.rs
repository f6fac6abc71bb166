//! Instructions, their blocks, and the attributes of calls and functions.

use llvm_sys::prelude::{LLVMAttributeRef, LLVMBasicBlockRef};
use llvm_sys::{LLVMAtomicOrdering, LLVMOpcode, LLVMValueKind};

use super::{Builder, Type, Value, list, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Block(pub(super) LLVMBasicBlockRef);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Attribute(LLVMAttributeRef);

/// The part of a function or a call that an attribute describes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Whole,
    Result,
    Parameter(usize),
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Place::Whole => llvm_sys::LLVMAttributeFunctionIndex,
            Place::Result => llvm_sys::LLVMAttributeReturnIndex,
            Place::Parameter(index) => index as u32 + 1,
        }
    }
}

impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        let first = llvm!(core::LLVMGetFirstInstruction(self.0));
        list(first, |each| llvm!(core::LLVMGetNextInstruction(each))).map(Value)
    }

    pub fn first(self) -> Value {
        Value(llvm!(core::LLVMGetFirstInstruction(self.0)))
    }

    pub fn terminator(self) -> Value {
        Value(llvm!(core::LLVMGetBasicBlockTerminator(self.0)))
    }
}

impl Attribute {
    /// Of an attribute such as `byval`.
    pub fn ty(self) -> Type {
        Type(llvm!(core::LLVMGetTypeAttributeValue(self.0)))
    }

    /// Of an attribute such as `align`.
    pub fn number(self) -> u64 {
        llvm!(core::LLVMGetEnumAttributeValue(self.0))
    }
}

/// 0 for a name that is not one of LLVM's own keywords.
fn keyword(name: &str) -> u32 {
    llvm!(core::LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Value {
    /// `None` for a value that is not an instruction.
    pub fn opcode(self) -> Option<LLVMOpcode> {
        self.is_instruction().then(|| llvm!(core::LLVMGetInstructionOpcode(self.0)))
    }

    pub fn is_call(self) -> bool {
        self.opcode() == Some(LLVMOpcode::LLVMCall)
    }

    pub fn block(self) -> Block {
        Block(llvm!(core::LLVMGetInstructionParent(self.0)))
    }

    /// The function that holds an instruction.
    pub fn parent(self) -> Value {
        Value(llvm!(core::LLVMGetBasicBlockParent(self.block().0)))
    }

    /// Of an instruction that is not a terminator.
    pub fn next(self) -> Value {
        Value(llvm!(core::LLVMGetNextInstruction(self.0)))
    }

    /// Of a terminator.
    pub fn successors(self) -> Vec<Block> {
        let count = llvm!(core::LLVMGetNumSuccessors(self.0));
        (0..count).map(|index| Block(llvm!(core::LLVMGetSuccessor(self.0, index)))).collect()
    }

    pub fn set_successor(self, index: u32, block: Block) {
        llvm!(core::LLVMSetSuccessor(self.0, index, block.0));
    }

    /// Moves this instruction and those after it to a new block, which the old one jumps to. The
    /// function has no `phi`.
    pub fn split_block(self) -> Block {
        let (old, new) = (self.block(), Builder::body_of(self.parent()));
        let moved = Vec::from_iter(old.instructions().skip_while(|&each| each != self));
        Builder::before(self).jump(new.block());
        moved.into_iter().for_each(|each| new.adopt(each));
        new.block()
    }

    pub fn erase(self) {
        llvm!(core::LLVMInstructionEraseFromParent(self.0));
    }

    /// Erases an instruction, whose users get another value.
    pub fn replace(self, replacement: Value) {
        if !self.ty().is_void() {
            self.replace_uses_with(replacement);
        }
        self.erase();
    }

    pub fn callee(self) -> Value {
        Value(llvm!(core::LLVMGetCalledValue(self.0)))
    }

    pub fn set_callee(self, callee: Value) {
        self.set_operand(self.operands().len() as u32 - 1, callee);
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
        Type(llvm!(core::LLVMGetCalledFunctionType(self.0)))
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..llvm!(core::LLVMGetNumArgOperands(self.0))).map(|index| self.operand(index)).collect()
    }

    pub fn allocated_type(self) -> Type {
        Type(llvm!(core::LLVMGetAllocatedType(self.0)))
    }

    /// Whether a call has the fast-math flag that allows an approximate function.
    pub fn may_approximate(self) -> bool {
        llvm!(core::LLVMCanValueUseFastMathFlags(self.0)) != 0
            && llvm!(core::LLVMGetFastMathFlags(self.0)) & llvm_sys::LLVMFastMathApproxFunc != 0
    }

    pub fn float_predicate(self) -> u32 {
        llvm!(core::LLVMGetFCmpPredicate(self.0)) as u32
    }

    pub fn is_atomic(self) -> bool {
        llvm!(core::LLVMIsAtomic(self.0)) != 0
    }

    /// Of a load or a store.
    pub fn is_volatile(self) -> bool {
        llvm!(core::LLVMGetVolatile(self.0)) != 0
    }

    /// That of a `cmpxchg` is the one for its success.
    pub fn ordering(self) -> LLVMAtomicOrdering {
        if self.opcode() == Some(LLVMOpcode::LLVMAtomicCmpXchg) {
            return llvm!(core::LLVMGetCmpXchgSuccessOrdering(self.0));
        }
        llvm!(core::LLVMGetOrdering(self.0))
    }

    pub fn set_ordering(self, ordering: LLVMAtomicOrdering) {
        if self.opcode() == Some(LLVMOpcode::LLVMAtomicCmpXchg) {
            return llvm!(core::LLVMSetCmpXchgSuccessOrdering(self.0, ordering));
        }
        llvm!(core::LLVMSetOrdering(self.0, ordering));
    }

    pub fn scope(self) -> u32 {
        llvm!(core::LLVMGetAtomicSyncScopeID(self.0))
    }

    pub fn set_scope(self, scope: u32) {
        llvm!(core::LLVMSetAtomicSyncScopeID(self.0, scope));
    }

    /// Gives a call the fast-math flags and the metadata of the one that it replaces.
    pub fn inherit_from(self, original: Value) {
        if llvm!(core::LLVMCanValueUseFastMathFlags(self.0)) != 0
            && llvm!(core::LLVMCanValueUseFastMathFlags(original.0)) != 0
        {
            let flags = llvm!(core::LLVMGetFastMathFlags(original.0));
            llvm!(core::LLVMSetFastMathFlags(self.0, flags));
        }
        let mut count = 0;
        let entries =
            llvm!(core::LLVMInstructionGetAllMetadataOtherThanDebugLoc(original.0, &mut count));
        for index in 0..count as u32 {
            let kind = llvm!(core::LLVMValueMetadataEntriesGetKind(entries, index));
            let node = llvm!(core::LLVMValueMetadataEntriesGetMetadata(entries, index));
            let node = llvm!(core::LLVMMetadataAsValue(self.context(), node));
            llvm!(core::LLVMSetMetadata(self.0, kind, node));
        }
        llvm!(core::LLVMDisposeValueMetadataEntries(entries));
    }

    pub fn attribute(self, place: Place, name: &str) -> Option<Attribute> {
        let (index, kind) = (place.index(), keyword(name));
        let (key, length) = (name.as_ptr().cast(), name.len() as u32);
        let raw = match (self.is_function(), kind) {
            (true, 0) => llvm!(core::LLVMGetStringAttributeAtIndex(self.0, index, key, length)),
            (true, _) => llvm!(core::LLVMGetEnumAttributeAtIndex(self.0, index, kind)),
            (false, 0) => llvm!(core::LLVMGetCallSiteStringAttribute(self.0, index, key, length)),
            (false, _) => llvm!(core::LLVMGetCallSiteEnumAttribute(self.0, index, kind)),
        };
        (!raw.is_null()).then_some(Attribute(raw))
    }

    pub fn has(self, name: &str) -> bool {
        self.attribute(Place::Whole, name).is_some()
    }

    /// The value of a function's string attribute.
    pub fn setting(self, name: &str) -> Option<String> {
        let mut length = 0;
        let attribute = self.attribute(Place::Whole, name)?;
        let start = llvm!(core::LLVMGetStringAttributeValue(attribute.0, &mut length));
        Some(text(start, length as usize))
    }

    /// Adds a keyword, or a string attribute with no value, to a whole function or call.
    pub fn add(self, name: &str) {
        match keyword(name) {
            0 => self.set(name, ""),
            kind => {
                let raw = llvm!(core::LLVMCreateEnumAttribute(self.context(), kind, 0));
                self.attach(Place::Whole, Attribute(raw));
            }
        }
    }

    /// Lets a debugger or a profiler walk through a function's frame.
    pub fn add_unwind_table(self) {
        const ASYNCHRONOUS: u64 = 2;
        let raw =
            llvm!(core::LLVMCreateEnumAttribute(self.context(), keyword("uwtable"), ASYNCHRONOUS));
        self.attach(Place::Whole, Attribute(raw));
    }

    pub fn add_to(self, place: Place, name: &str) {
        let raw = llvm!(core::LLVMCreateEnumAttribute(self.context(), keyword(name), 0));
        self.attach(place, Attribute(raw));
    }

    pub fn set(self, name: &str, value: &str) {
        let raw = llvm!(core::LLVMCreateStringAttribute(
            self.context(),
            name.as_ptr().cast(),
            name.len() as u32,
            value.as_ptr().cast(),
            value.len() as u32,
        ));
        self.attach(Place::Whole, Attribute(raw));
    }

    pub fn remove(self, place: Place, name: &str) {
        let (index, kind) = (place.index(), keyword(name));
        let (key, length) = (name.as_ptr().cast(), name.len() as u32);
        match (self.is_function(), kind) {
            (true, 0) => llvm!(core::LLVMRemoveStringAttributeAtIndex(self.0, index, key, length)),
            (true, _) => llvm!(core::LLVMRemoveEnumAttributeAtIndex(self.0, index, kind)),
            (false, 0) => {
                llvm!(core::LLVMRemoveCallSiteStringAttribute(self.0, index, key, length))
            }
            (false, _) => llvm!(core::LLVMRemoveCallSiteEnumAttribute(self.0, index, kind)),
        }
    }

    /// Copies the attributes of one part of a function or call to a part of another.
    pub fn copy_attributes(self, from: Place, other: Value, to: Place) {
        let index = from.index();
        let count = if self.is_function() {
            llvm!(core::LLVMGetAttributeCountAtIndex(self.0, index))
        } else {
            llvm!(core::LLVMGetCallSiteAttributeCount(self.0, index))
        };
        let mut found = vec![std::ptr::null_mut(); count as usize];
        if self.is_function() {
            llvm!(core::LLVMGetAttributesAtIndex(self.0, index, found.as_mut_ptr()));
        } else {
            llvm!(core::LLVMGetCallSiteAttributes(self.0, index, found.as_mut_ptr()));
        }
        found.into_iter().for_each(|raw| other.attach(to, Attribute(raw)));
    }

    fn attach(self, place: Place, attribute: Attribute) {
        if self.is_function() {
            llvm!(core::LLVMAddAttributeAtIndex(self.0, place.index(), attribute.0));
        } else {
            llvm!(core::LLVMAddCallSiteAttribute(self.0, place.index(), attribute.0));
        }
    }
}

//! Functions, variables and aliases.

use std::ffi::CStr;

use llvm_sys::{LLVMLinkage, LLVMVisibility};

use super::{Block, Type, UNNAMED, Value, c_text, list};

impl Value {
    /// The type of what a global holds, which for a function is its signature.
    pub fn value_type(self) -> Type {
        Type(llvm!(core::LLVMGlobalGetValueType(self.0)))
    }

    pub fn is_declaration(self) -> bool {
        llvm!(core::LLVMIsDeclaration(self.0)) != 0
    }

    /// Of a function.
    pub fn is_intrinsic(self) -> bool {
        llvm!(core::LLVMGetIntrinsicID(self.0)) != 0
    }

    pub fn linkage(self) -> LLVMLinkage {
        llvm!(core::LLVMGetLinkage(self.0))
    }

    pub fn is_local(self) -> bool {
        matches!(self.linkage(), LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }

    pub fn set_linkage(self, linkage: LLVMLinkage) {
        llvm!(core::LLVMSetLinkage(self.0, linkage));
    }

    pub fn set_visibility(self, visibility: LLVMVisibility) {
        llvm!(core::LLVMSetVisibility(self.0, visibility));
    }

    pub fn section(self) -> String {
        c_text(llvm!(core::LLVMGetSection(self.0)))
    }

    pub fn clear_section(self) {
        llvm!(core::LLVMSetSection(self.0, UNNAMED));
    }

    /// Removes a function or a variable that nothing uses.
    pub fn delete(self) {
        if self.is_function() {
            llvm!(core::LLVMDeleteFunction(self.0));
        } else {
            llvm!(core::LLVMDeleteGlobal(self.0));
        }
    }

    /// Gives this function's or variable's debug information, name and linkage to its successor.
    pub fn hand_over_to(self, successor: Value) {
        let mut count = 0;
        let entries = llvm!(core::LLVMGlobalCopyAllMetadata(self.0, &mut count));
        for index in 0..count as u32 {
            let kind = llvm!(core::LLVMValueMetadataEntriesGetKind(entries, index));
            let node = llvm!(core::LLVMValueMetadataEntriesGetMetadata(entries, index));
            llvm!(core::LLVMGlobalAddMetadata(successor.0, kind, node));
        }
        llvm!(core::LLVMDisposeValueMetadataEntries(entries));
        llvm!(core::LLVMGlobalClearMetadata(self.0));
        let name = self.name();
        self.set_name("");
        successor.set_name(&name);
        successor.set_linkage(self.linkage());
        successor.set_visibility(llvm!(core::LLVMGetVisibility(self.0)));
        successor.set_alignment(self.alignment());
        llvm!(core::LLVMSetUnnamedAddress(
            successor.0,
            llvm_sys::core::LLVMGetUnnamedAddress(self.0)
        ));
    }

    pub fn aliasee(self) -> Value {
        Value(llvm!(core::LLVMAliasGetAliasee(self.0)))
    }

    pub fn initializer(self) -> Option<Value> {
        Value::present(llvm!(core::LLVMGetInitializer(self.0)))
    }

    pub fn set_initializer(self, value: Value) {
        llvm!(core::LLVMSetInitializer(self.0, value.0));
    }

    pub fn is_read_only(self) -> bool {
        llvm!(core::LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn set_read_only(self, is_read_only: bool) {
        llvm!(core::LLVMSetGlobalConstant(self.0, is_read_only.into()));
    }

    pub fn is_thread_local(self) -> bool {
        llvm!(core::LLVMIsThreadLocal(self.0)) != 0
    }

    /// Tells the optimiser that the host may write a variable before any kernel runs.
    pub fn set_externally_initialized(self) {
        llvm!(core::LLVMSetExternallyInitialized(self.0, 1));
    }

    pub fn parameters(self) -> Vec<Value> {
        let count = llvm!(core::LLVMCountParams(self.0));
        (0..count).map(|index| Value(llvm!(core::LLVMGetParam(self.0, index)))).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        let first = llvm!(core::LLVMGetFirstBasicBlock(self.0));
        list(first, |block| llvm!(core::LLVMGetNextBasicBlock(block))).map(Block).collect()
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// Of a function that has a body.
    pub fn first_instruction(self) -> Value {
        let entry = llvm!(core::LLVMGetEntryBasicBlock(self.0));
        Value(llvm!(core::LLVMGetFirstInstruction(entry)))
    }

    pub fn append_block(self) -> Block {
        Block(llvm!(core::LLVMAppendBasicBlockInContext(self.context(), self.0, UNNAMED)))
    }

    /// Runs passes that need no target on one function.
    pub fn run_passes(self, passes: &CStr) {
        let options = llvm!(transforms::pass_builder::LLVMCreatePassBuilderOptions());
        let (passes, target) = (passes.as_ptr(), std::ptr::null_mut());
        let error = llvm!(transforms::pass_builder::LLVMRunPassesOnFunction(
            self.0, passes, target, options
        ));
        llvm!(transforms::pass_builder::LLVMDisposePassBuilderOptions(options));
        assert!(error.is_null(), "LLVM knows the passes");
    }

    pub fn move_body_to(self, successor: Value) {
        for block in self.blocks() {
            llvm!(core::LLVMRemoveBasicBlockFromParent(block.0));
            llvm!(core::LLVMAppendExistingBasicBlock(successor.0, block.0));
        }
    }

    pub fn set_calling_convention(self, convention: u32) {
        llvm!(core::LLVMSetFunctionCallConv(self.0, convention));
    }

    pub fn clear_personality(self) {
        if llvm!(core::LLVMHasPersonalityFn(self.0)) != 0 {
            llvm!(core::LLVMSetPersonalityFn(self.0, std::ptr::null_mut()));
        }
    }
}

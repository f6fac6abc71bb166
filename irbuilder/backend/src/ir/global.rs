//! Functions, variables and aliases.

use std::ffi::CStr;

use inkwell::values::AsValueRef;
use llvm_sys::transforms::pass_builder;
use llvm_sys::{LLVMLinkage, LLVMValueKind, LLVMVisibility, comdat, core};

use super::handle::{Block, Type, Value};
use super::raw;

impl Value {
    /// The type of what a global holds, which for a function is its signature.
    pub fn value_type(self) -> Type {
        Type::of(self.as_global().get_value_type())
    }

    pub fn is_declaration(self) -> bool {
        self.as_global().is_declaration()
    }

    /// Of a function.
    pub fn is_intrinsic(self) -> bool {
        self.as_function().get_intrinsic_id() != 0
    }

    pub fn linkage(self) -> LLVMLinkage {
        self.as_global().get_linkage().into()
    }

    pub fn is_local(self) -> bool {
        matches!(self.linkage(), LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }

    pub fn set_linkage(self, linkage: LLVMLinkage) {
        self.as_global().set_linkage(linkage.into());
    }

    pub fn set_visibility(self, visibility: LLVMVisibility) {
        self.as_global().set_visibility(visibility.into());
    }

    pub fn section(self) -> String {
        self.as_object().get_section().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn set_section(self, name: &str) {
        self.as_object().set_section(Some(name));
    }

    pub fn clear_section(self) {
        self.set_section("");
    }

    /// Of a global, an `alloca`, a load or a store; 0 if unstated.
    pub fn alignment(self) -> u32 {
        if !self.is_instruction() {
            return self.as_object().get_alignment();
        }
        self.as_instruction().get_alignment().expect("the instruction has an alignment")
    }

    pub fn set_alignment(self, bytes: u32) {
        if !self.is_instruction() {
            return self.as_object().set_alignment(bytes);
        }
        self.as_instruction().set_alignment(bytes).expect("the instruction has an alignment");
    }

    /// Removes a function or a variable that nothing uses, and so ends its handle's life.
    pub fn delete(self) {
        let is_dead =
            |user: &Value| user.is_constant() && !user.is_global() && user.users().is_empty();
        assert!(self.users().iter().all(is_dead), "`{}` is still used", self.name());
        // SAFETY: no instruction or global is left that could point at it.
        unsafe {
            if self.is_function() {
                self.as_function().delete()
            } else {
                self.as_variable().delete()
            }
        }
    }

    /// Gives this function's or variable's debug information, name and linkage to its successor.
    pub fn hand_over_to(self, successor: Value) {
        let (old, new, mut count) = (self.as_object(), successor.as_object(), 0);
        // SAFETY: both can have metadata, and the list goes straight from LLVM to its reader.
        unsafe {
            let list = core::LLVMGlobalCopyAllMetadata(old.as_value_ref(), &mut count);
            for (kind, node) in raw::take_metadata(list, count) {
                core::LLVMGlobalAddMetadata(new.as_value_ref(), kind, node);
            }
            core::LLVMGlobalClearMetadata(old.as_value_ref());
        }
        let name = self.name();
        self.set_name("");
        successor.set_name(&name);
        new.set_linkage(old.get_linkage());
        new.set_visibility(old.get_visibility());
        new.set_alignment(old.get_alignment());
        new.set_unnamed_address(old.get_unnamed_address());
    }

    pub fn aliasee(self) -> Value {
        assert_eq!(self.kind(), LLVMValueKind::LLVMGlobalAliasValueKind);
        self.operand(0)
    }

    pub fn initializer(self) -> Option<Value> {
        self.as_variable().get_initializer().map(Value::of)
    }

    pub fn set_initializer(self, value: Value) {
        self.as_variable().set_initializer(&value.as_constant());
    }

    /// Takes a variable's definition away.
    pub fn make_declaration(self) {
        let variable = self.as_variable().as_value_ref();
        // SAFETY: it is a variable, and null stands for no initialiser.
        unsafe { core::LLVMSetInitializer(variable, std::ptr::null_mut()) };
        self.leave_comdat();
        self.set_linkage(LLVMLinkage::LLVMExternalLinkage);
    }

    pub fn leave_comdat(self) {
        // SAFETY: it is a function or a variable, and null stands for no comdat.
        unsafe { comdat::LLVMSetComdat(self.as_object().as_value_ref(), std::ptr::null_mut()) }
    }

    /// Has the linker keep this exactly if it keeps the other.
    pub fn join_comdat_of(self, other: Value) {
        if let Some(comdat) = other.as_object().get_comdat() {
            self.as_object().set_comdat(comdat);
        }
    }

    pub fn is_read_only(self) -> bool {
        self.as_variable().is_constant()
    }

    pub fn set_read_only(self, is_read_only: bool) {
        self.as_variable().set_constant(is_read_only);
    }

    pub fn is_thread_local(self) -> bool {
        self.as_variable().is_thread_local()
    }

    /// Tells the optimiser that the host may write a variable before any kernel runs.
    pub fn set_externally_initialized(self) {
        self.as_variable().set_externally_initialized(true);
    }

    pub fn parameters(self) -> Vec<Value> {
        self.as_function().get_params().into_iter().map(Value::of).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        self.as_function().get_basic_blocks().into_iter().map(Block).collect()
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn first_instruction(self) -> Value {
        Block(self.as_function().get_first_basic_block().expect("the function has a body")).first()
    }

    /// The first instruction after the slots at a function's start.
    pub fn first_statement(self) -> Value {
        let mut code = self.first_instruction().block().instructions();
        let is_slot = |it: &Value| {
            it.opcode() == Some(llvm_sys::LLVMOpcode::LLVMAlloca) && it.operand(0).is_constant()
        };
        code.find(|it| !is_slot(it)).expect("a block has a terminator")
    }

    /// Removes what follows each call that does not return.
    pub fn drop_unreachable_code(self) {
        self.run_passes(c"simplifycfg");
    }

    pub fn append_block(self) -> Block {
        Block(self.context().append_basic_block(self.as_function(), ""))
    }

    /// Runs passes that need no target on one function.
    pub fn run_passes(self, passes: &CStr) {
        let (function, no_target) = (self.as_function().as_value_ref(), std::ptr::null_mut());
        // SAFETY: the options live through the call. LLVM allows the null target, which inkwell
        // does not.
        let error = unsafe {
            let options = pass_builder::LLVMCreatePassBuilderOptions();
            let error = pass_builder::LLVMRunPassesOnFunction(
                function,
                passes.as_ptr(),
                no_target,
                options,
            );
            pass_builder::LLVMDisposePassBuilderOptions(options);
            error
        };
        assert!(error.is_null(), "LLVM knows the passes");
    }

    pub fn move_body_to(self, successor: Value) {
        for Block(block) in self.blocks() {
            block.remove_from_function().expect("the block is in a function");
            successor.as_function().append_existing_basic_block(block);
        }
    }

    pub fn set_calling_convention(self, convention: u32) {
        self.as_function().set_call_conventions(convention);
    }

    pub fn clear_personality(self) {
        if self.as_function().has_personality_function() {
            // SAFETY: it is a function, and null stands for no personality.
            unsafe { core::LLVMSetPersonalityFn(self.0, std::ptr::null_mut()) }
        }
    }
}

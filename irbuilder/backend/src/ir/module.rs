//! A module's symbols and types, and the linking of one module into another.

use abi::rt::{Precision, Prototype, Scalar};
use inkwell::module::Module;
use inkwell::targets::TargetData;
use llvm_sys::transforms::pass_builder;
use llvm_sys::{LLVMLinkage, core};

use super::handle::{Type, Value};
use super::messages::Messages;
use super::types::space;
use crate::Result;

/// Asks the module's own data layout, of which inkwell would parse a copy each time.
fn measure<T>(module: &Module<'_>, question: impl FnOnce(&TargetData) -> T) -> T {
    // SAFETY: the layout lives as long as its module, and is only borrowed here, never freed.
    let layout =
        unsafe { TargetData::new(llvm_sys::target::LLVMGetModuleDataLayout(module.as_mut_ptr())) };
    question(&std::mem::ManuallyDrop::new(layout))
}

pub(crate) trait ModuleExt<'ctx> {
    fn llvm(&self) -> &Module<'ctx>;

    fn functions(&self) -> Vec<Value> {
        self.llvm().get_functions().map(Value::of).collect()
    }

    fn definitions(&self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    fn instructions(&self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    fn variables(&self) -> Vec<Value> {
        self.llvm().get_globals().map(Value::of).collect()
    }

    fn aliases(&self) -> Vec<Value> {
        // SAFETY: the module is live, and each step starts from one of its aliases.
        unsafe {
            let first = Value::present(core::LLVMGetFirstGlobalAlias(self.llvm().as_mut_ptr()));
            std::iter::successors(first, |alias| {
                Value::present(core::LLVMGetNextGlobalAlias(alias.0))
            })
            .collect()
        }
    }

    /// Functions and variables.
    fn globals(&self) -> Vec<Value> {
        [self.functions(), self.variables()].concat()
    }

    /// The symbols that something must still define.
    fn undefined(&self) -> Vec<Value> {
        let is_undefined = |global: &Value| {
            global.is_declaration() && !(global.is_function() && global.is_intrinsic())
        };
        self.globals().into_iter().filter(is_undefined).collect()
    }

    fn function(&self, name: &str) -> Option<Value> {
        self.llvm().get_function(name).map(Value::of)
    }

    fn variable(&self, name: &str) -> Option<Value> {
        self.llvm().get_global(name).map(Value::of)
    }

    fn global(&self, name: &str) -> Option<Value> {
        self.function(name).or_else(|| self.variable(name))
    }

    /// The direct calls of a function of the runtime.
    fn calls_of(&self, function: Prototype) -> Vec<Value> {
        self.function(function.name).map(Value::calls).unwrap_or_default()
    }

    /// LLVM numbers a name that is taken.
    fn new_function(&self, name: &str, signature: Type) -> Value {
        Value::of(self.llvm().add_function(name, signature.as_any().into_function_type(), None))
    }

    fn declare(&self, name: &str, signature: Type) -> Value {
        self.function(name).unwrap_or_else(|| self.new_function(name, signature))
    }

    /// Declares a function of the runtime whose arguments and result each fit a register.
    fn runtime(&self, function: Prototype) -> Value {
        let ty = |scalar: &Scalar| match scalar {
            Scalar::Void => self.void(),
            Scalar::I32 | Scalar::U32 => self.integer(32),
            Scalar::I64 | Scalar::U64 => self.integer(64),
            Scalar::Real(Precision::Single) => Type::of(self.llvm().get_context().f32_type()),
            Scalar::Real(Precision::Double) => Type::of(self.llvm().get_context().f64_type()),
            Scalar::Pointer => self.pointer(),
            _ => unreachable!("`{}` needs the C ABI's rules for {scalar:?}", function.name),
        };
        let parameters = Vec::from_iter(function.parameters.iter().map(ty));
        self.declare(
            function.name,
            ty(&function.result).function(&parameters, function.is_variadic),
        )
    }

    /// In the address space with this number.
    fn new_variable(&self, name: &str, ty: Type, number: u32) -> Value {
        Value::of(self.llvm().add_global(ty.as_basic(), Some(space(number)), name))
    }

    /// A constant C string.
    fn new_text(&self, text: &str) -> Value {
        let data = Value::of(self.llvm().get_context().const_string(text.as_bytes(), true));
        let variable = self.new_variable("ferry.text", data.ty(), 0);
        variable.set_initializer(data);
        variable.set_read_only(true);
        variable.set_linkage(LLVMLinkage::LLVMPrivateLinkage);
        variable
    }

    /// Has a function run when the program starts, before those of a higher priority.
    fn add_constructor(&self, function: Value, priority: u64) {
        let fields = [self.integer(32).int(priority), function, self.pointer().zero()];
        let row = self.llvm().get_context().const_struct(&fields.map(Value::as_constant), false);
        let earlier = self.take_list("llvm.global_ctors").into_iter();
        let rows =
            Vec::from_iter(earlier.map(|it| it.as_constant().into_struct_value()).chain([row]));
        let rows = Value::of(row.get_type().const_array(&rows));
        let list = self.new_variable("llvm.global_ctors", rows.ty(), 0);
        list.set_initializer(rows);
        list.set_linkage(LLVMLinkage::LLVMAppendingLinkage);
    }

    fn void(&self) -> Type {
        Type::of(self.llvm().get_context().void_type())
    }

    fn integer(&self, bits: u32) -> Type {
        let context = self.llvm().get_context();
        let ty = bits.try_into().ok().and_then(|bits| context.custom_width_int_type(bits).ok());
        Type::of(ty.expect("LLVM has integers of this width"))
    }

    fn pointer(&self) -> Type {
        self.void().pointer_in(0)
    }

    fn size_of(&self, ty: Type) -> u64 {
        measure(self.llvm(), |layout| layout.get_abi_size(&ty.as_basic()))
    }

    fn bits_of(&self, ty: Type) -> u32 {
        measure(self.llvm(), |layout| layout.get_bit_size(&ty.as_basic())) as u32
    }

    fn alignment_of(&self, ty: Type) -> u32 {
        measure(self.llvm(), |layout| layout.get_abi_alignment(&ty.as_basic()))
    }

    fn scope_named(&self, name: &str) -> u32 {
        let context = self.llvm().get_context();
        // SAFETY: LLVM reads that many bytes, and registers a name that is new to it.
        unsafe { core::LLVMGetSyncScopeID(context.raw(), name.as_ptr().cast(), name.len()) }
    }

    /// Removes a list such as `llvm.used`, and returns its members.
    fn take_list(&self, name: &str) -> Vec<Value> {
        let Some(list) = self.variable(name) else { return Vec::new() };
        let members = list.initializer().map(Value::operands).unwrap_or_default();
        list.delete();
        members
    }

    /// Puts constructors and destructors in `.init_array` and `.fini_array`. Through its C interface
    /// LLVM would use `.ctors` and `.dtors`, which only GNU ld still turns into those.
    fn place_hooks(&self) {
        const DEFAULT_PRIORITY: u64 = 65535;
        let mut slots = Vec::new();
        for (list, array) in [("llvm.global_ctors", "init"), ("llvm.global_dtors", "fini")] {
            for row in self.take_list(list) {
                let [priority, function, owner] = row.operands()[..] else { continue };
                let section = match priority.as_number().unwrap_or(DEFAULT_PRIORITY) {
                    DEFAULT_PRIORITY => format!(".{array}_array"),
                    priority => format!(".{array}_array.{priority:05}"),
                };

                let slot = self.new_variable("hook", self.pointer(), 0);
                slot.set_initializer(function);
                slot.set_linkage(LLVMLinkage::LLVMPrivateLinkage);
                slot.set_section(&section);
                // Of an inline variable's constructors, the linker keeps one file's.
                if owner.is_variable() || owner.is_function() {
                    slot.join_comdat_of(owner);
                }
                slots.push(slot);
            }
        }
        self.keep(&slots);
    }

    /// Keeps a variable through optimisation, in a section that the linker then drops.
    fn exclude_from_program(&self, name: &str) {
        let Some(variable) = self.variable(name) else { return };
        let context = self.llvm().get_context();
        variable
            .as_variable()
            .set_metadata(context.metadata_node(&[]), context.get_kind_id("exclude"));
        self.keep(&[variable]);
    }

    /// Stops the optimiser from removing these, though nothing uses them.
    fn keep(&self, globals: &[Value]) {
        self.extend_list("llvm.compiler.used", globals);
    }

    /// Adds to a list, which a link joins with those of its name in other modules.
    fn extend_list(&self, name: &str, globals: &[Value]) {
        if globals.is_empty() {
            return;
        }
        let kept = [&self.take_list(name), globals].concat();
        let members = self.pointer().array_of(&kept);
        let list = self.new_variable(name, members.ty(), 0);
        list.set_initializer(members);
        list.set_linkage(LLVMLinkage::LLVMAppendingLinkage);
        list.set_section("llvm.metadata");
    }

    /// Removes the symbols that nothing uses and no other module can need.
    fn drop_unused(&self) {
        let (module, no_target) = (self.llvm().as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: the options live through the call. LLVM allows the null target, which inkwell
        // does not.
        let error = unsafe {
            let options = pass_builder::LLVMCreatePassBuilderOptions();
            let error =
                pass_builder::LLVMRunPasses(module, c"globaldce".as_ptr(), no_target, options);
            pass_builder::LLVMDisposePassBuilderOptions(options);
            error
        };
        assert!(error.is_null(), "LLVM knows the pass");
    }

    /// The linker takes a `linkonce` symbol only if it is used.
    fn offer_lazily(&self) {
        for global in self.globals() {
            if global.linkage() == LLVMLinkage::LLVMExternalLinkage && !global.is_declaration() {
                global.set_linkage(LLVMLinkage::LLVMLinkOnceODRLinkage);
            }
        }
    }

    /// Moves another module's code into this one, whatever machine it was made for.
    fn absorb(&self, other: Module<'ctx>, messages: &Messages<'_>) -> Result<()> {
        assert!(other.get_context() == self.llvm().get_context(), "only one context can be linked");
        other.set_triple(&self.llvm().get_triple());
        other.set_data_layout(&self.llvm().get_data_layout());
        let other = std::mem::ManuallyDrop::new(other).as_mut_ptr();
        // SAFETY: the modules share a context, and LLVM frees the second, which nothing else now owns.
        // Inkwell's method would replace the handler of `messages` with one that dangles afterwards.
        unsafe { llvm_sys::linker::LLVMLinkModules2(self.llvm().as_mut_ptr(), other) };
        messages.check()
    }
}

impl<'ctx> ModuleExt<'ctx> for Module<'ctx> {
    fn llvm(&self) -> &Module<'ctx> {
        self
    }
}

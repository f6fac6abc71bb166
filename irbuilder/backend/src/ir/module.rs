//! Modules: loading, linking, their symbols, and the messages that LLVM gives about them.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_void};
use std::sync::Once;

use abi::rt::{Prototype, Scalar};
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef, LLVMModuleRef};
use llvm_sys::{LLVMDiagnosticHandler, LLVMDiagnosticSeverity, LLVMLinkage};

use super::{Type, UNNAMED, Value, c_text, list};
use crate::{Error, Result};

pub(crate) fn bytes_of(buffer: &MemoryBuffer<'_>) -> Vec<u8> {
    buffer.as_slice().to_vec()
}

pub(crate) fn load<'ctx>(context: &'ctx Context, bitcode: &[u8]) -> Option<Module<'ctx>> {
    let buffer = MemoryBuffer::create_from_memory_range(bitcode, "");
    let mut raw = std::ptr::null_mut();
    let failed =
        llvm!(bit_reader::LLVMParseBitcodeInContext2(context.raw(), buffer.as_mut_ptr(), &mut raw));
    own(raw, failed)
}

/// Reads a library so that a link takes only what the other module uses, and parses no other body.
pub(crate) fn load_lazily<'ctx>(context: &'ctx Context, bitcode: &[u8]) -> Option<Module<'ctx>> {
    // The module owns the buffer from here on.
    let (start, length) = (bitcode.as_ptr().cast(), bitcode.len());
    let buffer = llvm!(core::LLVMCreateMemoryBufferWithMemoryRangeCopy(start, length, UNNAMED));
    let mut raw = std::ptr::null_mut();
    let failed = llvm!(bit_reader::LLVMGetBitcodeModuleInContext2(context.raw(), buffer, &mut raw));
    let module = own(raw, failed)?;
    module.offer_lazily();
    Some(module)
}

pub(crate) fn parse<'ctx>(context: &'ctx Context, text: &str) -> Result<Module<'ctx>> {
    // LLVM's lexer reads the NUL that follows a buffer, which only a copy is sure to have.
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "text");
    context.create_module_from_ir(buffer).map_err(|message| Error::Failed(message.to_string()))
}

/// Parses a library of the backend's own, for a link that takes only what is used.
pub(crate) fn parse_library<'ctx>(context: &'ctx Context, text: &str) -> Result<Module<'ctx>> {
    parse(context, text).inspect(|module| module.offer_lazily())
}

fn own<'ctx>(raw: LLVMModuleRef, failed: i32) -> Option<Module<'ctx>> {
    // SAFETY: LLVM has just made the module, and nothing else owns it.
    (failed == 0).then(|| unsafe { Module::new(raw) })
}

pub(crate) trait ModuleExt {
    fn raw(&self) -> LLVMModuleRef;

    fn raw_context(&self) -> LLVMContextRef {
        llvm!(core::LLVMGetModuleContext(self.raw()))
    }

    fn functions(&self) -> Vec<Value> {
        let first = llvm!(core::LLVMGetFirstFunction(self.raw()));
        list(first, |each| llvm!(core::LLVMGetNextFunction(each))).map(Value).collect()
    }

    fn definitions(&self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    fn instructions(&self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    fn variables(&self) -> Vec<Value> {
        let first = llvm!(core::LLVMGetFirstGlobal(self.raw()));
        list(first, |each| llvm!(core::LLVMGetNextGlobal(each))).map(Value).collect()
    }

    fn aliases(&self) -> Vec<Value> {
        let first = llvm!(core::LLVMGetFirstGlobalAlias(self.raw()));
        list(first, |each| llvm!(core::LLVMGetNextGlobalAlias(each))).map(Value).collect()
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
        let (start, length) = (name.as_ptr().cast(), name.len());
        Value::present(llvm!(core::LLVMGetNamedFunctionWithLength(self.raw(), start, length)))
    }

    fn variable(&self, name: &str) -> Option<Value> {
        let (start, length) = (name.as_ptr().cast(), name.len());
        Value::present(llvm!(core::LLVMGetNamedGlobalWithLength(self.raw(), start, length)))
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
        let name = CString::new(name).unwrap_or_default();
        Value(llvm!(core::LLVMAddFunction(self.raw(), name.as_ptr(), signature.0)))
    }

    fn declare(&self, name: &str, signature: Type) -> Value {
        self.function(name).unwrap_or_else(|| self.new_function(name, signature))
    }

    /// Declares a function of the runtime that deals in integers and pointers.
    fn runtime(&self, function: Prototype) -> Value {
        let ty = |scalar: &Scalar| match scalar {
            Scalar::Void => self.void(),
            Scalar::I32 | Scalar::U32 => self.integer(32),
            Scalar::I64 | Scalar::U64 => self.integer(64),
            Scalar::Pointer => self.pointer(),
            _ => unreachable!("`{}` needs the C ABI's rules for {scalar:?}", function.name),
        };
        let parameters = Vec::from_iter(function.parameters.iter().map(ty));
        self.declare(
            function.name,
            ty(&function.result).function(&parameters, function.is_variadic),
        )
    }

    fn new_variable(&self, name: &str, ty: Type, space: u32) -> Value {
        let name = CString::new(name).unwrap_or_default();
        Value(llvm!(core::LLVMAddGlobalInAddressSpace(self.raw(), ty.0, name.as_ptr(), space)))
    }

    fn void(&self) -> Type {
        Type(llvm!(core::LLVMVoidTypeInContext(self.raw_context())))
    }

    fn integer(&self, bits: u32) -> Type {
        Type(llvm!(core::LLVMIntTypeInContext(self.raw_context(), bits)))
    }

    fn pointer(&self) -> Type {
        self.void().pointer_in(0)
    }

    fn size_of(&self, ty: Type) -> u64 {
        let layout = llvm!(target::LLVMGetModuleDataLayout(self.raw()));
        llvm!(target::LLVMABISizeOfType(layout, ty.0))
    }

    fn bits_of(&self, ty: Type) -> u32 {
        let layout = llvm!(target::LLVMGetModuleDataLayout(self.raw()));
        llvm!(target::LLVMSizeOfTypeInBits(layout, ty.0)) as u32
    }

    fn alignment_of(&self, ty: Type) -> u32 {
        let layout = llvm!(target::LLVMGetModuleDataLayout(self.raw()));
        llvm!(target::LLVMABIAlignmentOfType(layout, ty.0))
    }

    fn scope_named(&self, name: &str) -> u32 {
        llvm!(core::LLVMGetSyncScopeID(self.raw_context(), name.as_ptr().cast(), name.len()))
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
                let [priority, function, ..] = row.operands()[..] else { continue };
                let section = match llvm!(core::LLVMConstIntGetZExtValue(priority.0)) {
                    DEFAULT_PRIORITY => format!(".{array}_array"),
                    priority => format!(".{array}_array.{priority:05}"),
                };
                let section = CString::new(section).unwrap_or_default();
                let slot = self.new_variable("hook", self.pointer(), 0);
                slot.set_initializer(function);
                slot.set_linkage(LLVMLinkage::LLVMPrivateLinkage);
                llvm!(core::LLVMSetSection(slot.0, section.as_ptr()));
                slots.push(slot);
            }
        }
        self.keep(&slots);
    }

    /// Keeps a variable through optimisation, in a section that the linker then drops.
    fn exclude_from_program(&self, name: &str) {
        let Some(variable) = self.variable(name) else { return };
        let context = self.raw_context();
        let kind = llvm!(core::LLVMGetMDKindIDInContext(context, c"exclude".as_ptr(), 7));
        let empty = llvm!(core::LLVMMDNodeInContext2(context, std::ptr::null_mut(), 0));
        llvm!(core::LLVMGlobalSetMetadata(variable.0, kind, empty));
        self.keep(&[variable]);
    }

    /// Stops the optimiser from removing these, though nothing uses them.
    fn keep(&self, globals: &[Value]) {
        if globals.is_empty() {
            return;
        }
        let kept = [&self.take_list("llvm.compiler.used"), globals].concat();
        let members = self.pointer().array_of(&kept);
        let list = self.new_variable("llvm.compiler.used", members.ty(), 0);
        list.set_initializer(members);
        list.set_linkage(LLVMLinkage::LLVMAppendingLinkage);
        llvm!(core::LLVMSetSection(list.0, c"llvm.metadata".as_ptr()));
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
    fn absorb(&self, other: Module<'_>, messages: &Messages) -> Result<()> {
        let other = std::mem::ManuallyDrop::new(other).as_mut_ptr();
        llvm!(core::LLVMSetTarget(other, llvm_sys::core::LLVMGetTarget(self.raw())));
        llvm!(core::LLVMSetDataLayout(other, llvm_sys::core::LLVMGetDataLayoutStr(self.raw())));
        llvm!(linker::LLVMLinkModules2(self.raw(), other));
        messages.check()
    }
}

impl ModuleExt for Module<'_> {
    fn raw(&self) -> LLVMModuleRef {
        self.as_mut_ptr()
    }
}

/// Collects a context's errors while it lives. Without it LLVM would print them and exit.
/// Warnings and remarks, such as a loop that could not be vectorised, are dropped.
pub(crate) struct Messages {
    context: LLVMContextRef,
    errors: Box<RefCell<Vec<String>>>,
    previous: (LLVMDiagnosticHandler, *mut c_void),
}

impl Messages {
    /// The result must be dropped before the module's context.
    pub fn of(module: &Module<'_>) -> Messages {
        static START: Once = Once::new();
        START.call_once(|| llvm!(error_handling::LLVMInstallFatalErrorHandler(Some(give_up))));
        let context = module.raw_context();
        let previous = (
            llvm!(core::LLVMContextGetDiagnosticHandler(context)),
            llvm!(core::LLVMContextGetDiagnosticContext(context)),
        );
        let errors = Box::<RefCell<Vec<String>>>::default();
        let sink = std::ptr::from_ref(&*errors).cast_mut().cast();
        llvm!(core::LLVMContextSetDiagnosticHandler(context, Some(collect), sink));
        Messages { context, errors, previous }
    }

    pub fn check(&self) -> Result<()> {
        let errors = self.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(Error::Failed(errors.join("\n"))) }
    }
}

impl Drop for Messages {
    fn drop(&mut self) {
        llvm!(core::LLVMContextSetDiagnosticHandler(
            self.context,
            self.previous.0,
            self.previous.1
        ));
    }
}

extern "C" fn collect(diagnostic: LLVMDiagnosticInfoRef, sink: *mut c_void) {
    if llvm!(core::LLVMGetDiagInfoSeverity(diagnostic)) != LLVMDiagnosticSeverity::LLVMDSError {
        return;
    }
    let description = llvm!(core::LLVMGetDiagInfoDescription(diagnostic));
    // SAFETY: `Messages` installed this handler with its list, and removes it before that is freed.
    let errors = unsafe { &*sink.cast::<RefCell<Vec<String>>>() };
    errors.borrow_mut().push(c_text(description).trim_end().to_owned());
    llvm!(core::LLVMDisposeMessage(description));
}

/// LLVM cannot go on after a fatal error, and would otherwise abort.
extern "C" fn give_up(reason: *const c_char) {
    eprintln!("error: LLVM cannot generate this code: {}", c_text(reason));
    std::process::exit(1);
}

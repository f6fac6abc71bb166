//! What LLVM says is wrong with a module.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::Once;

use inkwell::context::ContextRef;
use inkwell::module::Module;
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use llvm_sys::{LLVMDiagnosticHandler, LLVMDiagnosticSeverity, core};

use crate::{Error, Result};

/// In a debug build of the compiler, refuses IR that breaks LLVM's rules.
pub(crate) fn verify(module: &Module<'_>, when: &str) -> Result<()> {
    if !cfg!(debug_assertions) {
        return Ok(());
    }
    module.verify().map_err(|problem| {
        Error::Failed(format!("internal error: invalid LLVM IR {when}:\n{}", problem.to_string()))
    })
}

type Errors = RefCell<Vec<String>>;

/// Collects a context's errors while it lives. Without it LLVM would print them and exit.
/// Warnings and remarks, such as a loop that could not be vectorised, are dropped.
pub(crate) struct Messages<'ctx> {
    context: ContextRef<'ctx>,
    errors: Box<Errors>,
    previous: (LLVMDiagnosticHandler, *mut c_void),
}

impl<'ctx> Messages<'ctx> {
    pub fn of(module: &Module<'ctx>) -> Messages<'ctx> {
        static START: Once = Once::new();
        // SAFETY: this is the process's only handler, and it never returns.
        START.call_once(|| unsafe {
            llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(give_up));
        });
        let (context, errors) = (module.get_context(), Box::<Errors>::default());
        let sink = std::ptr::from_ref(&*errors).cast_mut().cast();
        // SAFETY: the box keeps the list in one place until `drop` has removed the handler.
        let previous = unsafe {
            let handler = core::LLVMContextGetDiagnosticHandler(context.raw());
            let previous = (handler, core::LLVMContextGetDiagnosticContext(context.raw()));
            core::LLVMContextSetDiagnosticHandler(context.raw(), Some(collect), sink);
            previous
        };
        Messages { context, errors, previous }
    }

    pub fn check(&self) -> Result<()> {
        let errors = self.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(Error::Failed(errors.join("\n"))) }
    }
}

impl Drop for Messages<'_> {
    fn drop(&mut self) {
        let (handler, sink) = self.previous;
        // SAFETY: the context outlives this, and gets back the pair that it had.
        unsafe { core::LLVMContextSetDiagnosticHandler(self.context.raw(), handler, sink) }
    }
}

extern "C" fn collect(diagnostic: LLVMDiagnosticInfoRef, sink: *mut c_void) {
    // SAFETY: LLVM passes a diagnostic, and the list that `Messages::of` gave it. The description
    // is a new C string, which is ours to free.
    unsafe {
        if core::LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let description = core::LLVMGetDiagInfoDescription(diagnostic);
            let text = CStr::from_ptr(description).to_string_lossy().trim_end().to_owned();
            core::LLVMDisposeMessage(description);
            (*sink.cast::<Errors>()).borrow_mut().push(text);
        }
    }
}

/// LLVM cannot go on after a fatal error, and would otherwise abort.
extern "C" fn give_up(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    eprintln!("error: LLVM cannot generate this code: {reason}");
    std::process::exit(1);
}

//! Modules to and from bitcode and text.

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use llvm_sys::{bit_reader, core};

use super::module::ModuleExt;
use crate::{Error, Result};

/// The module as it stands, which is the form in which objects carry device code.
pub fn bitcode(module: &Module<'_>) -> Vec<u8> {
    module.write_bitcode_to_memory().as_slice().to_vec()
}

pub(crate) fn load<'ctx>(context: &'ctx Context, bitcode: &[u8]) -> Result<Module<'ctx>> {
    let buffer = MemoryBuffer::create_from_memory_range(bitcode, "");
    Module::parse_bitcode_from_buffer(&buffer, context).map_err(|it| Error::Failed(it.to_string()))
}

/// Reads a library so that a link takes only what the other module uses, and parses no other body.
pub(crate) fn load_lazily<'ctx>(context: &'ctx Context, bitcode: &[u8]) -> Option<Module<'ctx>> {
    let (start, length, mut raw) = (bitcode.as_ptr().cast(), bitcode.len(), std::ptr::null_mut());
    // SAFETY: the buffer is a copy, which LLVM takes over. If it succeeds, the module is a new one
    // in this context, and has no other owner.
    let module = unsafe {
        let buffer = core::LLVMCreateMemoryBufferWithMemoryRangeCopy(start, length, c"".as_ptr());
        let failed = bit_reader::LLVMGetBitcodeModuleInContext2(context.raw(), buffer, &mut raw);
        (failed == 0).then(|| Module::new(raw))
    };
    module.inspect(|module| module.offer_lazily())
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

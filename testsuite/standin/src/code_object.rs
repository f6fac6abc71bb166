//! Reads the symbols and the kernel metadata of an AMDGCN code object.

use object::elf::{EM_AMDGPU, ET_DYN, FileHeader64};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol, SymbolKind};
use rmpv::Value;

use crate::fault::{INVALID_IMAGE, NO_BINARY, Result, refusal};
use crate::module::{Kernel, Module};

/// # Safety
/// The address is that of a whole ELF file, or of at least 4 bytes of something else.
pub unsafe fn parse(code: *const u8, architecture: &str) -> Result<Module> {
    // SAFETY: the magic vouches for a header, and its section table ends the file.
    let bytes = unsafe {
        if code.cast::<[u8; 4]>().read() != *b"\x7fELF" {
            return Err(refusal(INVALID_IMAGE));
        }
        let header = code.cast::<FileHeader64<LittleEndian>>().read_unaligned();
        let table =
            header.e_shnum(LittleEndian) as usize * header.e_shentsize(LittleEndian) as usize;
        std::slice::from_raw_parts(code, header.e_shoff(LittleEndian) as usize + table)
    };
    let (target, module) = read(bytes).ok_or(refusal(INVALID_IMAGE))?;
    match target.rsplit("--").next().and_then(|target| target.split(':').next()) {
        Some(target) if target == architecture => Ok(module),
        _ => Err(refusal(NO_BINARY)),
    }
}

fn read(bytes: &[u8]) -> Option<(String, Module)> {
    let file = ElfFile64::<LittleEndian>::parse(bytes).ok()?;
    let header = file.elf_header();
    if header.e_machine(LittleEndian) != EM_AMDGPU || header.e_type(LittleEndian) != ET_DYN {
        return None;
    }
    let mut module = Module::default();
    for symbol in file.dynamic_symbols() {
        // The runtime has nothing to bind an undefined symbol to.
        let name = symbol.name().ok().filter(|name| name.is_empty() || !symbol.is_undefined())?;
        if symbol.kind() == SymbolKind::Data {
            module.variables.insert(name.into(), symbol.size());
        }
    }

    let mut segments = file.elf_program_headers().iter();
    let mut notes = segments.find_map(|segment| segment.notes(LittleEndian, bytes).ok()?)?;
    let metadata = rmpv::decode::read_value(&mut notes.next().ok()??.desc()).ok()?;
    for kernel in metadata["amdhsa.kernels"].as_array()? {
        module.variables.remove(kernel[".symbol"].as_str()?)?;
        module.kernels.insert(kernel[".name"].as_str()?.into(), describe(kernel)?);
    }
    Some((metadata["amdhsa.target"].as_str()?.into(), module))
}

fn describe(kernel: &Value) -> Option<Kernel> {
    let mut parameter_bytes = 0;
    for argument in kernel[".args"].as_array().into_iter().flatten() {
        if !argument[".value_kind"].as_str()?.starts_with("hidden_") {
            parameter_bytes = argument[".offset"].as_u64()? + argument[".size"].as_u64()?;
        }
    }
    let most_threads = kernel[".max_flat_workgroup_size"].as_u64()? as u32;
    Some(Kernel { parameter_bytes: parameter_bytes as usize, most_threads })
}

//! Reads the last LLVM IR of an AMD image into a program, with the meanings that LLVM's language
//! reference and its guide to the AMDGPU back end give.

mod arithmetic;
mod constants;
mod function;
mod intrinsics;
mod llvm;
mod memory;
mod scalars;
mod shape;

use std::collections::HashMap;
use std::ops::Range;

use self::constants::Constants;
pub use self::intrinsics::{DISPATCH_PACKET, HIDDEN_ARGUMENTS};
use self::llvm::{Module, Value};
use crate::memory::Memory;
use crate::program::{Kernel, Program, Vendor};

type Result<T = ()> = std::result::Result<T, String>;

const KERNEL_CONVENTION: u32 = 91;
const SHARED_SPACE: u32 = 3;

/// `arguments` has the places of each kernel's own arguments. They come from the code object, so
/// that a kernel reads them where the machine code would.
pub fn load(
    ir: &[u8],
    memory: &Memory,
    gpu: usize,
    arguments: &HashMap<String, Vec<Range<usize>>>,
) -> Result<Program> {
    let module = Module::parse(ir)?;
    let functions =
        Vec::from_iter(module.functions().filter(|function| !function.is_declaration()));
    let kept = ir.to_vec();
    let quote =
        Box::new(move |function: &str, line| quote(&kept, function, line).unwrap_or_default());
    let mut program = Program::new(memory, gpu, Vendor::Amd, functions.len(), quote);

    let mut constants = Constants::new(module.layout());
    for (index, &function) in functions.iter().enumerate() {
        constants.place(function, program.address_of(index));
    }
    let mut globals = Vec::new();
    for variable in module.variables().filter(|variable| !variable.name().starts_with("llvm.")) {
        let (bytes, Some(initializer)) =
            (module.layout().bytes(variable.stored_type()), variable.initializer())
        else {
            return Err(format!("the module does not define `{}`", variable.name()));
        };
        if variable.ty().address_space() == SHARED_SPACE {
            constants.place(variable, program.add_shared(bytes));
        } else {
            let allocation = program.add_global(memory, bytes)?;
            constants.place(variable, allocation.start);
            program.variables.insert(variable.name(), allocation.clone());
            globals.push((allocation, initializer));
        }
    }
    for (allocation, initializer) in globals {
        constants.store(&allocation, allocation.start, initializer)?;
    }

    let mut kernels = Vec::new();
    for (index, function) in functions.into_iter().enumerate() {
        let name = function.name();
        let lacking = || format!("the code object has no kernel `{name}`");
        let is_kernel = function.calling_convention() == KERNEL_CONVENTION;
        let places = is_kernel.then(|| arguments.get(&name).ok_or_else(lacking)).transpose()?;
        program.functions[index] =
            Some(function::read(&module, &constants, function, places.map(Vec::as_slice))?);
        kernels.extend(places.map(|places| Kernel {
            name,
            parameters: places.clone(),
            function: index,
            ..Kernel::default()
        }));
    }
    program.add_kernels(kernels);
    Ok(program)
}

/// Printing an instruction is slow, so it is done only for a message, from the IR read again.
fn quote(ir: &[u8], name: &str, line: u32) -> Option<String> {
    let module = Module::parse(ir).ok()?;
    let function = module.functions().find(|function| function.name() == name)?;
    let instruction =
        function.blocks().into_iter().flat_map(Value::instructions).nth(line as usize)?;
    Some(format!("LLVM instruction {line} of `{name}`: {}", instruction.text().trim()))
}

//! The host's code, and the sections that carry data in its objects.

use inkwell::module::Module;

use crate::ir::{self, Messages, ModuleExt};
use crate::machine::Machine;
use crate::{Options, Output, Result};

/// Optimises a module and generates its code.
pub fn compile_host(module: &Module<'_>, options: &Options, output: Output) -> Result<Vec<u8>> {
    let messages = Messages::of(module);
    let machine = Machine::host(options)?;
    machine.adopt(module);
    ir::verify(module, "in the host's code")?;
    crate::vector_math::offer(module, &options.processor);
    crate::long_functions::split(&machine, module)?;
    machine.optimize(module)?;
    module.place_hooks();
    let code = machine.emit(module, output)?;
    messages.check()?;
    Ok(code)
}

/// Adds a section that the object file holds and the linker leaves out of a program.
pub fn embed(module: &Module<'_>, section: &str, bytes: &[u8]) {
    let context = module.get_context();
    let data = context.const_string(bytes, false);
    let global = module.add_global(data.get_type(), None, "embedded");
    global.set_initializer(&data);
    global.set_constant(true);
    global.set_linkage(inkwell::module::Linkage::Private);
    global.set_section(Some(section));
    global.set_alignment(1);
    module.exclude_from_program(&global.get_name().to_string_lossy());
}

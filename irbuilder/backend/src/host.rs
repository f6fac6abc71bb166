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
    if options.checks_addresses {
        // Before the optimiser, which must then not widen or hoist a load.
        module.definitions().into_iter().for_each(|function| function.add("sanitize_address"));
    }
    machine.optimize(module)?;
    if options.checks_addresses {
        check_addresses(&machine, module)?;
    }
    module.place_hooks();
    let code = machine.emit(module, output)?;
    messages.check()?;
    Ok(code)
}

/// The pass pads variables, which would spoil a section that is read as one array. It spares those
/// of LLVM's own section.
fn check_addresses(machine: &Machine, module: &Module<'_>) -> Result<()> {
    let mut placed = Vec::from_iter(module.variables().into_iter().map(|it| (it, it.section())));
    placed
        .retain(|(variable, section)| !section.is_empty() && !variable.name().starts_with("llvm."));
    placed.iter().for_each(|(variable, _)| variable.set_section("llvm.metadata"));
    machine.run(module, "asan<use-after-scope>")?;
    placed.iter().for_each(|(variable, section)| variable.set_section(section));
    Ok(())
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

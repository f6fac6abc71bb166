//! Keeps a module within what PTX can say: its names, and the size of a kernel's parameters.

use abi::image::{MOST_PTX_PARAMETERS, ptx_name};
use inkwell::module::Module;

use super::kernels::{Kernel, is_kernel};
use crate::ir::{Builder, ModuleExt, Place};

/// A kernel with too many parameters takes the first, and the address of the others.
pub(super) fn fit_parameters(module: &Module<'_>, kernel: &mut Kernel) {
    let (old, parameters) = (kernel.function, kernel.function.parameters());
    if parameters.len() <= MOST_PTX_PARAMETERS {
        return;
    }
    let signature = module.void().function(&[parameters[0].ty(), module.pointer()], false);
    let new = module.new_function("", signature);
    old.hand_over_to(new);
    old.move_body_to(new);
    old.copy_attributes(Place::Whole, new, Place::Whole);
    new.add_to(Place::Parameter(1), "noalias");
    let (first, others) = (new.parameters()[0], new.parameters()[1]);
    parameters[0].replace_uses_with(first);
    let (builder, word) = (Builder::before(new.first_instruction()), module.integer(64));
    for (parameter, index) in parameters[1..].iter().zip(0..) {
        let address = builder.element(word, others, word.int(index));
        parameter.replace_uses_with(builder.load(parameter.ty(), address));
    }
    old.delete();
    kernel.function = new;
}

pub(super) fn respell_names(module: &Module<'_>) {
    let mut globals = module.globals();
    globals.retain(|global| !(global.is_function() && global.is_intrinsic()));
    let names = Vec::from_iter(globals.iter().map(|global| global.name()));
    // One symbol's new name may be another's old one.
    globals.iter().for_each(|global| global.set_name(""));
    for (global, name) in globals.into_iter().zip(names) {
        let keeps_name = name.is_empty() || (global.is_function() && is_kernel(global));
        global.set_name(&if keeps_name { name } else { ptx_name(&name) });
    }
}
